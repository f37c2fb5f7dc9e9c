/*
 * A YAML document as a tree of text. Scalars stay as they were typed. Aliases and merge keys are
 * already resolved, and the keys of a mapping are unique. A tree never changes once it is built,
 * so trees can share their subtrees.
 */
#ifndef HOSTFILE_DOC_H
#define HOSTFILE_DOC_H

#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"

#define DOC_DEPTH_MAX 32
#define DOC_NODES_MAX 500000 /* with every alias expanded */
#define DOC_TEXT_MAX (32 << 20) /* bytes in scalars, with every alias expanded */
#define DOC_ANCHORS_MAX 10000

#define NO_BREAK_SPACE "\xc2\xa0" /* Text that is copied from a web page often has these. */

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

/* Returns the key's value, which may be a DOC_NULL. NULL if @map is no mapping or lacks the key. */
const struct doc *doc_find(const struct doc *map, const char *key);

/* Like doc_find(), but also returns NULL for a key whose value is null. */
const struct doc *doc_get(const struct doc *map, const char *key);

/*
 * Lays @over on top of @base. Two mappings merge key by key, and any other value of @over, even
 * null, replaces that of @base. Returns NULL if memory is short.
 */
const struct doc *doc_merge(struct arena *arena, const struct doc *base, const struct doc *over);

/* A mapping that is being built. Whoever starts it gives @pairs room for every key. */
struct doc_draft {
	struct doc_pair *pairs;
	uint32_t len;
	struct map index;
};

/* Finds the pair with @key, or adds one that has no value yet. Returns NULL if memory is short. */
struct doc_pair *doc_draft_pair(struct doc_draft *draft, const struct doc *key);

static inline void doc_draft_free_auto(struct doc_draft *draft)
{
	map_free(&draft->index);
}

#define doc_each_pair(pair, map) \
	for (const struct doc_pair *pair = (map)->pairs; pair < (map)->pairs + (map)->len; pair++)

#endif
