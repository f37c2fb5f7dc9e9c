/* Warnings that an action has taken effect, but that readers of files will not see it. */
#ifndef CONTROL_UNSEEN_H
#define CONTROL_UNSEEN_H

#include "control/action.h"

/*
 * A hash of the hardware counters behind those hw_counters/ of the targets that are cached on a
 * manual clock. If an action changes the hash, the cache hides the action.
 */
uint64_t unseen_cached_counters(const struct action *action);

/* If a target's hw_counters/ is cached on a manual clock, says how far to advance. */
void unseen_warn_of_cache(const struct action *action);

/*
 * Warns if a file rule overrides or hides a file that shows @key, which is a path or a key of
 * @target as `set` takes it.
 */
void unseen_warn_of_rule(const struct action *action, const struct target *target, const char *key);

/* The action of some fault that is in place and waits or counts reads of files; or NULL. */
const char *unseen_in_plain_files(const struct world *world);

#endif
