/*
 * A set of patterns, as base/glob.h has them. It finds the patterns that match a text without
 * trying them all. It starts as { 0 }, and its entries are members of the caller's own structs.
 */
#ifndef BASE_GLOB_SET_H
#define BASE_GLOB_SET_H

#include "base/map.h"

struct glob_entry {
	const char *pattern; /* the caller sets this */
	uint64_t key;
	struct glob_entry *next; /* with the same key */
};

struct glob_set {
	struct map chains;
	uint64_t piece_lengths; /* bit n is set if a pattern was filed under a piece of n bytes */
};

struct glob_visitor {
	void (*visit)(struct glob_visitor *visitor, struct glob_entry *entry);
};

/* Returns 0 or -ENOMEM. Several entries may have the same pattern. */
int glob_set_add(struct glob_set *set, struct glob_entry *entry);
void glob_set_remove(struct glob_set *set, struct glob_entry *entry);
void glob_set_free(struct glob_set *set);

/* Visits each entry that matches @text, at least once. */
void glob_set_match(const struct glob_set *set, const char *text, struct glob_visitor *visitor);

/* An entry whose pattern is exactly @text, which has no '*'; or NULL. */
struct glob_entry *glob_set_find(const struct glob_set *set, const char *text);

#endif
