/* Looking keys up in a document, and laying one document over another. */
#include "hostfile/doc.h"

#include "base/text.h"

/* Comparing the first letters saves most calls of strcmp(), which shortens every start. */
const struct doc *doc_find(const struct doc *map, const char *key)
{
	if (!map || map->kind != DOC_MAP)
		return NULL;
	doc_each_pair(pair, map)
		if (pair->key->text[0] == key[0] && same(pair->key->text, key))
			return pair->value;
	return NULL;
}

const struct doc *doc_get(const struct doc *map, const char *key)
{
	const struct doc *value = doc_find(map, key);

	if (!value || value->kind == DOC_NULL)
		return NULL;
	return value;
}

struct doc_pair *doc_draft_pair(struct doc_draft *draft, const struct doc *key)
{
	uint64_t hash = hash_bytes(key->text, key->len);
	struct doc_pair *pair =
		map_probe(&draft->index, struct doc_pair, hash, same(it->key->text, key->text));

	if (pair)
		return pair;
	pair = &draft->pairs[draft->len++];
	*pair = (struct doc_pair){ .key = key };
	if (map_put(&draft->index, hash, pair) < 0)
		return NULL;
	return pair;
}

/* Merges each pair of @map over what the draft has for its key. Returns 0 or -ENOMEM. */
static int lay_over(struct arena *arena, struct doc_draft *draft, const struct doc *map)
{
	doc_each_pair(pair, map) {
		struct doc_pair *merged = doc_draft_pair(draft, pair->key);

		if (!merged)
			return -ENOMEM;
		merged->key = pair->key;
		merged->value = doc_merge(arena, merged->value, pair->value);
		if (!merged->value)
			return -ENOMEM;
	}
	return 0;
}

const struct doc *doc_merge(struct arena *arena, const struct doc *base, const struct doc *over)
{
	AUTO(doc_draft_free) struct doc_draft draft = { 0 };
	struct doc *merged;

	if (!base || base == over || base->kind != DOC_MAP || over->kind != DOC_MAP)
		return over;
	merged = arena_alloc(arena, sizeof(*merged));
	draft.pairs = arena_array(arena, struct doc_pair, base->len + over->len);
	if (!merged || !draft.pairs)
		return NULL;
	if (lay_over(arena, &draft, base) < 0 || lay_over(arena, &draft, over) < 0)
		return NULL;
	*merged = (struct doc){
		.kind = DOC_MAP,
		.len = draft.len,
		.place = over->place,
		.pairs = draft.pairs,
	};
	return merged;
}
