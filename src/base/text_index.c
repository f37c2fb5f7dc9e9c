/*
 * A text is filed under its length, and under each of its trigrams: three bytes in a row, where a
 * NUL stands before its start and after its end. Whatever a pattern matches has all the trigrams of
 * the pattern's literal parts, so a search takes the one that the fewest texts have.
 */
#include "base/text_index.h"

#include <limits.h>

#define TRIGRAM_BYTES 3
#define TRIGRAMS (UINT32_C(1) << (TRIGRAM_BYTES * CHAR_BIT))

/* The latest literal bytes of a text or a pattern. */
struct window {
	uint32_t trigram;
	size_t filled;
};

static const struct window at_start = { .filled = 1 };

/* Returns whether the window now holds a whole trigram. */
static bool shift_in(struct window *window, char byte)
{
	window->trigram = (window->trigram << CHAR_BIT | (unsigned char)byte) % TRIGRAMS;
	return ++window->filled >= TRIGRAM_BYTES;
}

static uint64_t key_of_length(size_t len)
{
	return TRIGRAMS + (uint64_t)len;
}

void text_index_add(struct text_index *index, const char *text, uint32_t id, void *item)
{
	struct window window = at_start;
	size_t len;
	int ret;

	if (!index->is_kept)
		return;
	len = strlen(text);
	ret = multimap_add(&index->items, key_of_length(len), id, item);
	for (size_t i = 0; i <= len && ret == 0; i++)
		if (shift_in(&window, text[i]))
			ret = multimap_add(&index->items, window.trigram, id, item);
	if (ret < 0)
		text_index_free(index);
}

void text_index_remove(struct text_index *index, const char *text, uint32_t id, const void *item)
{
	struct window window = at_start;
	size_t len;

	if (!index->is_kept)
		return;
	len = strlen(text);
	multimap_remove(&index->items, key_of_length(len), id, item);
	for (size_t i = 0; i <= len; i++)
		if (shift_in(&window, text[i]))
			multimap_remove(&index->items, window.trigram, id, item);
}

void text_index_free(struct text_index *index)
{
	multimap_free(&index->items);
	index->is_kept = false;
}

/* The ']' that ends the plain set at @open. NULL if there is none, or the set has a class in it. */
static const char *end_of_set(const char *open)
{
	const char *at = open + 1;

	/* Whether '^' negates depends on the environment, so "[^]" may or may not be a set. */
	if (at[0] == '^' && at[1] == ']')
		return NULL;
	if (*at == '!')
		at++;
	if (*at == ']')
		at++;
	at += strcspn(at, "[]/");
	return *at == ']' ? at : NULL;
}

static void keep_shorter(const struct id_table **best, const struct id_table *table)
{
	if (!*best || table->len < (*best)->len)
		*best = table;
}

static const struct id_table *shortest_table(const struct multimap *items, const char *pattern,
					     enum pattern_syntax syntax)
{
	const char *wildcards = syntax == PATTERN_GLOB ? "*" : "*?[";
	const struct id_table *best = NULL;
	struct window window = at_start;
	/* In the locale of a library's user, a '?' or a set may stand for several bytes. */
	bool has_one_length = MB_CUR_MAX == 1;
	size_t len = 0;

	for (const char *at = pattern; *at; at++, len++) {
		if (!strchr(wildcards, *at)) {
			if (shift_in(&window, *at))
				keep_shorter(&best, multimap_get(items, window.trigram));
			continue;
		}
		window.filled = 0;
		if (*at == '*')
			has_one_length = false;
		if (*at == '[')
			at = end_of_set(at);
		if (!at)
			return best;
	}
	if (shift_in(&window, '\0'))
		keep_shorter(&best, multimap_get(items, window.trigram));
	if (has_one_length)
		keep_shorter(&best, multimap_get(items, key_of_length(len)));
	return best;
}

bool text_index_helps(const char *pattern, enum pattern_syntax syntax)
{
	static const struct multimap empty;

	return shortest_table(&empty, pattern, syntax) != NULL;
}

const struct id_table *text_index_search(const struct text_index *index, const char *pattern,
					 enum pattern_syntax syntax)
{
	return index->is_kept ? shortest_table(&index->items, pattern, syntax) : NULL;
}
