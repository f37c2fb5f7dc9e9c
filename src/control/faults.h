/* What the actions that set faults share: `fail`, `delay`, `file` and `unplug`. */
#ifndef CONTROL_FAULTS_H
#define CONTROL_FAULTS_H

#include "control/action.h"
#include "model/faults.h"

#define USES_MAX UINT64_C(1000000000000)

/* options.c: whether @word is an `after=` or a `times=`, with any value. */
bool window_is_option(const char *word);

/* Reads the args from @first up to @end, which must be such options, into @window. */
int window_parse(struct action *action, size_t first, size_t end, struct use_window *window);

/* The position of the first KEY=VALUE among the args from @first on, or the count of args. */
size_t window_position(const struct action *action, size_t first);

static inline bool window_is_limited(struct use_window window)
{
	return window.after || window.times;
}

/* faults.c: reads `forever`, `off` or a duration from the args from @first up to @end. */
int action_parse_delay(struct action *action, size_t first, size_t end, uint64_t *delay);

/* The triggers that an action has made for its targets, in their order. It starts as { 0 }. */
struct triggers {
	VEC(struct trigger *) list;
};

/* Makes a record of the action's words, with @count triggers. Returns 0 or -ENOMEM. */
int triggers_make(struct action *action, struct use_window window, size_t count,
		  struct triggers *triggers);
void triggers_free_auto(struct triggers *triggers);

/* message_plans.c: whether the action has the option after_messages=. */
bool action_waits_for_messages(const struct action *action);

/* Gives each target @plan, or calls it off, by that option, which must be args[@position]. */
int action_plan_for_messages(struct action *action, size_t position, struct message_plan plan);

/* For a fault that only verbs can meet. */
void action_warn_without_verbs(struct action *action);

/* words.c: appends the words as a line that words_split() takes apart again. */
void words_put(struct text *out, const char *const *words, size_t count);

#endif
