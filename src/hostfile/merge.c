/* Looking keys up in a document, and laying one document over another. */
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

const struct doc *doc_merge(struct arena *arena, const struct doc *base, const struct doc *over)
{
	struct doc_pair *pairs;
	struct doc *merged;

	if (!base || base->kind != DOC_MAP || over->kind != DOC_MAP)
		return over;
	merged = arena_alloc(arena, sizeof(*merged));
	pairs = arena_array(arena, struct doc_pair, base->len + over->len);
	if (!merged || !pairs)
		return NULL;
	*merged = (struct doc){ DOC_MAP, base->len, over->place, .pairs = pairs };
	memcpy(pairs, base->pairs, base->len * sizeof(*pairs));
	doc_each_pair(pair, over) {
		uint32_t at = 0;

		while (at < base->len && !same(pairs[at].key->text, pair->key->text))
			at++;
		if (at == base->len)
			at = merged->len++;
		pairs[at].key = pair->key;
		pairs[at].value = doc_merge(arena, pairs[at].value, pair->value);
		if (!pairs[at].value)
			return NULL;
	}
	return merged;
}
