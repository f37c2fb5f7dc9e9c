/*
 * An index of items by their texts, which finds the few that a pattern may match without trying it
 * on all. It starts as { 0 }, and is then not kept: adding and removing do nothing, and cost
 * nothing. Its owner fills it at the first search. If memory is short, it is no longer kept.
 */
#ifndef BASE_TEXT_INDEX_H
#define BASE_TEXT_INDEX_H

#include "base/multimap.h"

struct text_index {
	bool is_kept; /* the owner sets this, and then adds every item */
	struct multimap items;
};

enum pattern_syntax {
	PATTERN_GLOB, /* as in base/glob.h */
	PATTERN_FNMATCH, /* as in fnmatch(3), with FNM_NOESCAPE */
};

/* An item may be added under several texts. No two items may have the same @id. */
void text_index_add(struct text_index *index, const char *text, uint32_t id, void *item);
void text_index_remove(struct text_index *index, const char *text, uint32_t id, const void *item);
void text_index_free(struct text_index *index);

/* Whether an index can rule out any text for @pattern. It cannot for "*". */
bool text_index_helps(const char *pattern, enum pattern_syntax syntax);

/*
 * A table of all the items that @pattern matches, and perhaps of others. An item may be there
 * several times in a row. Returns NULL if the index is not kept, or cannot help.
 */
const struct id_table *text_index_search(const struct text_index *index, const char *pattern,
					 enum pattern_syntax syntax);

#endif
