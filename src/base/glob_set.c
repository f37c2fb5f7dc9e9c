/*
 * A pattern without '*' is filed under its own hash. Any other pattern is filed under the hash of
 * one piece of the text between its stars, since whatever it matches must contain that piece. A
 * search looks up the whole text, and each part of it that is as long as some piece.
 */
#include "base/glob_set.h"

#include "base/glob.h"
#include "base/hash.h"

#define PIECE_LENGTH_MAX 63

struct piece {
	uint64_t key;
	size_t len;
};

/* Counting stops at @most. */
static size_t chain_length(const struct glob_set *set, uint64_t key, size_t most)
{
	const struct glob_entry *entry = map_get(&set->chains, key);
	size_t length = 0;

	for (; entry && length < most; entry = entry->next)
		length++;
	return length;
}

/* The best piece is the one that the fewest other patterns are filed under. */
static struct piece choose_piece(const struct glob_set *set, const char *pattern)
{
	struct piece best = { .key = hash_bytes("", 0) };
	size_t fewest = SIZE_MAX;

	for (pattern += strspn(pattern, "*"); *pattern; pattern += strspn(pattern, "*")) {
		const char *end = strchrnul(pattern, '*');
		size_t len = MIN((size_t)(end - pattern), PIECE_LENGTH_MAX);
		uint64_t key = hash_bytes(end - len, len);
		size_t others = chain_length(set, key, fewest);

		if (others < fewest) {
			best = (struct piece){ .key = key, .len = len };
			fewest = others;
		}
		pattern = end;
	}
	return best;
}

int glob_set_add(struct glob_set *set, struct glob_entry *entry)
{
	struct glob_entry *first;

	if (strchr(entry->pattern, '*')) {
		struct piece piece = choose_piece(set, entry->pattern);

		entry->key = piece.key;
		set->piece_lengths |= UINT64_C(1) << piece.len;
	} else {
		entry->key = hash_string(entry->pattern);
	}
	first = map_get(&set->chains, entry->key);
	if (!first) {
		entry->next = NULL;
		return map_put(&set->chains, entry->key, entry);
	}
	entry->next = first->next;
	first->next = entry;
	return 0;
}

void glob_set_remove(struct glob_set *set, struct glob_entry *entry)
{
	struct glob_entry *before = map_get(&set->chains, entry->key);

	if (before != entry) {
		while (before->next != entry)
			before = before->next;
		before->next = entry->next;
		return;
	}
	/* The removal makes room, so putting the rest of the chain back cannot fail. */
	map_remove(&set->chains, entry->key);
	if (entry->next)
		map_put(&set->chains, entry->key, entry->next);
	if (!set->chains.len)
		glob_set_free(set);
}

void glob_set_free(struct glob_set *set)
{
	map_free(&set->chains);
	set->piece_lengths = 0;
}

static void match_chain(const struct glob_set *set, uint64_t key, const char *text,
			struct glob_visitor *visitor)
{
	for (struct glob_entry *entry = map_get(&set->chains, key); entry; entry = entry->next)
		if (glob_matches(entry->pattern, text))
			visitor->visit(visitor, entry);
}

void glob_set_match(const struct glob_set *set, const char *text, struct glob_visitor *visitor)
{
	size_t text_len = strlen(text);

	match_chain(set, hash_bytes(text, text_len), text, visitor);
	if (set->piece_lengths & 1)
		match_chain(set, hash_bytes("", 0), text, visitor);
	for (size_t len = 1; len <= MIN(text_len, PIECE_LENGTH_MAX); len++) {
		if (!(set->piece_lengths & UINT64_C(1) << len))
			continue;
		for (size_t start = 0; start + len <= text_len; start++)
			match_chain(set, hash_bytes(text + start, len), text, visitor);
	}
}

struct glob_entry *glob_set_find(const struct glob_set *set, const char *text)
{
	struct glob_entry *entry = map_get(&set->chains, hash_string(text));

	while (entry && !same(entry->pattern, text))
		entry = entry->next;
	return entry;
}
