/*
 * A YAML document as a tree of text. Scalars stay as typed. Aliases and merge keys are already
 * resolved, keys are unique, and nothing changes once it is built, so subtrees are shared.
 */
#ifndef HOSTFILE_DOC_H
#define HOSTFILE_DOC_H

#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"

#define DOC_DEPTH_MAX 32
#define DOC_NODES_MAX 500000 /* with every alias expanded */
#define DOC_TEXT_MAX (32 << 20) /* bytes in scalars, likewise */
#define DOC_ANCHORS_MAX 10000

#define NO_BREAK_SPACE "\xc2\xa0" /* what copying from a web page leaves */

enum doc_kind { DOC_NULL, DOC_TEXT, DOC_LIST, DOC_MAP };

struct doc_pair {
	const struct doc *key, *value;
};

struct doc {
	enum doc_kind kind;
	uint32_t len; /* bytes, items or pairs */
	struct place place;
	union {
		const char *text; /* NUL-terminated, but may hold NULs */
		const struct doc *const *items;
		const struct doc_pair *pairs;
	};
};

/* @text is in UTF-8. @file must outlive the document; everything else is put in @arena. */
int doc_parse(struct arena *arena, const char *file, const char *text, const struct doc **root,
	      struct rdmasim_error *err);

/* A key's value, which may be a DOC_NULL; NULL if @map is not a mapping or lacks the key. */
const struct doc *doc_find(const struct doc *map, const char *key);

/* The same, with null taken as absent. */
const struct doc *doc_get(const struct doc *map, const char *key);

/* Mappings merge key by key; anything else, null too, replaces. NULL if memory is short. */
const struct doc *doc_merge(struct arena *arena, const struct doc *base, const struct doc *over);

/* A mapping that is being built. Whoever starts it gives @pairs room for every key. */
struct draft {
	struct doc_pair *pairs;
	uint32_t len;
	struct map index;
};

/* The pair that has @key; a new one has no value yet. NULL if memory is short. */
struct doc_pair *draft_pair(struct draft *draft, const struct doc *key);

static inline void draft_free_auto(struct draft *draft)
{
	map_free(&draft->index);
}

#define doc_each_pair(pair, map) \
	for (const struct doc_pair *pair = (map)->pairs; pair < (map)->pairs + (map)->len; pair++)

#endif
