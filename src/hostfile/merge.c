/* Looking keys up in a document, and laying one document over another. */
#include "base/text.h"
#include "hostfile/doc.h"

const struct doc *doc_find(const struct doc *map, const char *key)
{
	if (!map || map->kind != DOC_MAP)
		return NULL;
	doc_each_pair(pair, map)
		if (same(pair->key->text, key))
			return pair->value;
	return NULL;
}

const struct doc *doc_get(const struct doc *map, const char *key)
{
	const struct doc *value = doc_find(map, key);

	return value && value->kind != DOC_NULL ? value : NULL;
}

struct doc_pair *draft_pair(struct draft *draft, const struct doc *key)
{
	uint64_t hash = hash_bytes(key->text, key->len);
	struct doc_pair *pair =
		map_probe(&draft->index, struct doc_pair, hash, same(it->key->text, key->text));

	if (pair)
		return pair;
	pair = &draft->pairs[draft->len++];
	*pair = (struct doc_pair){ .key = key };
	return map_put(&draft->index, hash, pair) < 0 ? NULL : pair;
}

static bool lay_over(struct arena *arena, struct draft *draft, const struct doc *map)
{
	doc_each_pair(pair, map) {
		struct doc_pair *slot = draft_pair(draft, pair->key);

		if (!slot)
			return false;
		*slot = (struct doc_pair){ pair->key, doc_merge(arena, slot->value, pair->value) };
		if (!slot->value)
			return false;
	}
	return true;
}

const struct doc *doc_merge(struct arena *arena, const struct doc *base, const struct doc *over)
{
	AUTO(draft_free) struct draft draft = { 0 };
	struct doc *merged;

	if (!base || base == over || base->kind != DOC_MAP || over->kind != DOC_MAP)
		return over;
	merged = arena_alloc(arena, sizeof(*merged));
	draft.pairs = arena_array(arena, struct doc_pair, base->len + over->len);
	if (!merged || !draft.pairs || !lay_over(arena, &draft, base) ||
	    !lay_over(arena, &draft, over))
		return NULL;
	*merged = (struct doc){ DOC_MAP, draft.len, over->place, .pairs = draft.pairs };
	return merged;
}
