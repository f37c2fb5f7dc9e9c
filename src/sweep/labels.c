/* Making labels, and finding them again in one pass over an output. */
#include "sweep/labels.h"

#define ANY_VALUE 1

static uint64_t mix(uint64_t hash, uint64_t more)
{
	return hash_number(hash + HASH_GOLDEN_RATIO) ^ more;
}

static bool is_steady(const struct token *token, const struct bag *steady_words)
{
	return token->kind == TOKEN_WORD && bag_count(steady_words, token->hash) > 0;
}

/* The steady words from @token to the end of its line. */
static uint64_t hash_words_after(const struct token *token, const struct bag *steady_words)
{
	uint64_t hash = 0;

	for (; token->kind != TOKEN_LINE_END; token++)
		if (is_steady(token, steady_words))
			hash = mix(hash, token->hash);
	return hash;
}

/* A token before the first steady word of its line is also labelled by the words after it. */
int labels_find(struct labels *labels, const struct tokens *tokens, const struct bag *steady_words,
		bool all)
{
	struct segment segment = { .hash = hash_string("\n") };
	uint64_t words_after = 0;

	/* The first line starts as any other does, after a segment for the start of the output. */
	if (vec_push(&labels->segments, (struct segment){ 0 }) < 0)
		return -ENOMEM;
	for (uint32_t at = 1; at < tokens->list.len; at++) {
		const struct token *token = &tokens->list.items[at];
		bool is_steady_word = is_steady(token, steady_words);
		struct token_label label = { .at = at, .segment = labels->segments.len };

		if (!is_steady_word && (at == 1 || token[-1].kind == TOKEN_LINE_END))
			words_after = hash_words_after(token, steady_words);
		label.key = mix(segment.hash, words_after);
		if ((all || token->kind == TOKEN_NUMBER) && vec_push(&labels->list, label) < 0)
			return -ENOMEM;

		if (is_steady_word || token->kind == TOKEN_LINE_END) {
			if (vec_push(&labels->segments, segment) < 0)
				return -ENOMEM;
			segment = (struct segment){ .hash = token->hash, .first = at };
			words_after = 0;
		} else if (token->kind == TOKEN_SIGN) {
			segment.hash = mix(segment.hash, token->hash);
		} else {
			segment.hash = mix(segment.hash, ANY_VALUE);
		}
	}
	return 0;
}

bool label_extend(struct token_label *label, const struct labels *labels)
{
	uint64_t hash;

	if (label->segment == 0)
		return false;
	hash = labels->segments.items[--label->segment].hash;
	label->key = mix(label->key, hash);
	return true;
}

int label_set_add(struct label_set *set, const struct labels *labels, struct token_label label,
		  uint32_t segment)
{
	for (; label.segment > segment; label_extend(&label, labels))
		if (map_put(&set->begun, label.key, set) < 0)
			return -ENOMEM;
	return map_put(&set->whole, label.key, set);
}

void label_set_free(struct label_set *set)
{
	map_free(&set->whole);
	map_free(&set->begun);
}

static int compare_sightings(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	if (a->key != b->key)
		return a->key < b->key ? -1 : 1;
	if (a->token->value != b->token->value)
		return a->token->value < b->token->value ? -1 : 1;
	return (int)(a->token - b->token);
}

void sightings_sort(struct sightings *sightings)
{
	if (sightings->list.len > 0)
		qsort(sightings->list.items, sightings->list.len, sizeof(struct sighting),
		      compare_sightings);
	bag_sort(&sightings->values);
}

static int sight(struct sightings *sightings, const struct token *token, struct token_label label,
		 const struct labels *labels, const struct label_set *set)
{
	size_t before = sightings->list.len;

	do {
		if (map_get(&set->whole, label.key) &&
		    vec_push(&sightings->list, (struct sighting){ label.key, token }) < 0)
			return -ENOMEM;
	} while (map_get(&set->begun, label.key) && label_extend(&label, labels));

	if (sightings->list.len == before || token->kind != TOKEN_NUMBER)
		return 0;
	return vec_push(&sightings->values.hashes, value_hash(token->value));
}

int sightings_find(struct sightings *sightings, const struct tokens *tokens,
		   const struct labels *labels, const struct label_set *set)
{
	vec_each(label, &labels->list)
		if (sight(sightings, &tokens->list.items[label->at], *label, labels, set) < 0)
			return -ENOMEM;
	sightings_sort(sightings);
	return 0;
}

const struct sighting *sightings_of(const struct sightings *sightings, uint64_t key, size_t *count)
{
	size_t first = vec_lower_bound(&sightings->list, it->key, key);

	*count = vec_lower_bound(&sightings->list, it->key > key, true) - first;
	return *count > 0 ? sightings->list.items + first : NULL;
}

static bool is_before(const struct sighting *sighting, uint64_t key, double value)
{
	return sighting->key < key || (sighting->key == key && sighting->token->value < value);
}

/* A rounded number may lie on either side of the value. */
const struct token *sightings_show(const struct sightings *sightings, uint64_t key, double value)
{
	size_t above = vec_lower_bound(&sightings->list, !is_before(it, key, value), true);

	for (size_t i = above > 0 ? above - 1 : 0; i <= above && i < sightings->list.len; i++) {
		const struct sighting *near = &sightings->list.items[i];

		if (near->key == key && token_shows(near->token, value))
			return near->token;
	}
	return NULL;
}
