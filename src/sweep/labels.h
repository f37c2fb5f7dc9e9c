/*
 * A label is the text before a token, which says what the token is. It is made of segments, each of
 * which starts with a line or with a steady word. In a label, numbers and words that are not steady
 * are all alike. Labels are compared by a hash, their key.
 */
#ifndef SWEEP_LABELS_H
#define SWEEP_LABELS_H

#include "base/map.h"
#include "sweep/tokens.h"

struct token_label {
	uint64_t key;
	uint32_t at; /* the token that it labels */
	uint32_t segment; /* the earliest segment in it */
};

struct segment {
	uint64_t hash;
	uint32_t first; /* token */
};

/* It starts as { 0 }. */
struct labels {
	VEC(struct segment) segments;
	VEC(struct token_label) list; /* in the order of the tokens, and each of one segment */
};

/* Labels the numbers, or with @all every token. Returns 0 or -ENOMEM. */
int labels_find(struct labels *labels, const struct tokens *tokens, const struct bag *steady_words,
		bool all);

/* Takes one more segment into @label. Returns false at the start of the output. */
bool label_extend(struct token_label *label, const struct labels *labels);

static inline uint32_t label_first_token(const struct token_label *label,
					 const struct labels *labels)
{
	return labels->segments.items[label->segment].first;
}

static inline void labels_free_auto(struct labels *labels)
{
	vec_free(&labels->segments);
	vec_free(&labels->list);
}

/* Labels to look for. It starts as { 0 }. */
struct label_set {
	struct map whole, begun; /* their keys, and the keys that they had before each extension */
};

/* Adds what @label becomes when it is extended to @segment. Returns 0 or -ENOMEM. */
int label_set_add(struct label_set *set, const struct labels *labels, struct token_label label,
		  uint32_t segment);
void label_set_free(struct label_set *set);

static inline void label_set_free_auto(struct label_set *set)
{
	label_set_free(set);
}

/* A token that has a certain label. */
struct sighting {
	uint64_t key;
	const struct token *token;
};

/* It starts as { 0 }. */
struct sightings {
	VEC(struct sighting) list; /* sorted by key, and then by value */
	struct bag values; /* of the numbers among them, by value_hash() */
};

/* Finds the tokens that have one of the labels in @set. Returns 0 or -ENOMEM. */
int sightings_find(struct sightings *sightings, const struct tokens *tokens,
		   const struct labels *labels, const struct label_set *set);

/* Call it after pushing sightings by hand. */
void sightings_sort(struct sightings *sightings);

/* Returns the first sighting of @key and sets *@count. */
const struct sighting *sightings_of(const struct sightings *sightings, uint64_t key, size_t *count);

/* Returns a number that has the label @key and is @value, but for rounding; or NULL. */
const struct token *sightings_show(const struct sightings *sightings, uint64_t key, double value);

static inline void sightings_free_auto(struct sightings *sightings)
{
	vec_free(&sightings->list);
	bag_free_auto(&sightings->values);
}

static inline uint64_t value_hash(double value)
{
	return hash_bytes(&value, sizeof(value));
}

#endif
