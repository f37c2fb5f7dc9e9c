/* Suggestions, chosen by edit distance. */
#include "base/suggest.h"

#include <ctype.h>

#include "base/text.h"

#define SUGGESTION_LENGTH_MAX 64

static size_t edit_distance(const char *a, const char *b)
{
	size_t row[SUGGESTION_LENGTH_MAX + 1] = { 0 }, len = strnlen(b, SUGGESTION_LENGTH_MAX);

	for (size_t j = 0; j <= len; j++)
		row[j] = j;
	for (size_t i = 0; a[i] && i < SUGGESTION_LENGTH_MAX; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= len; j++) {
			bool differ = tolower((unsigned char)a[i]) !=
				tolower((unsigned char)b[j - 1]);
			size_t cost = MIN(diagonal + differ, MIN(row[j], row[j - 1]) + 1);

			diagonal = row[j];
			row[j] = cost;
		}
	}
	return row[len];
}

void suggestion_offer(struct suggestion *suggestion, const char *word)
{
	size_t distance = edit_distance(suggestion->typed, word);
	size_t count = MIN(suggestion->offered, SUGGESTION_CHOICES);

	if (!suggestion->best || distance < suggestion->distance) {
		suggestion->best = word;
		suggestion->distance = distance;
	}
	/* A table may have several rows for one word. */
	if (count && same(suggestion->first[count - 1], word))
		return;
	if (count < SUGGESTION_CHOICES)
		suggestion->first[count] = word;
	suggestion->offered++;
}

void suggestion_offer_all(struct suggestion *suggestion, const char *const *words)
{
	while (*words)
		suggestion_offer(suggestion, *words++);
}

static bool is_near(const struct suggestion *suggestion)
{
	size_t longer = MAX(strlen(suggestion->typed), strlen(suggestion->best));

	return suggestion->distance < strlen(suggestion->typed) &&
		suggestion->distance <= MAX(2, MIN(longer, SUGGESTION_LENGTH_MAX) / 3);
}

int suggestion_error(const struct suggestion *suggestion, const char *what,
		     struct rdmasim_error *err)
{
	AUTO(text_free) struct text choices = { 0 };

	if (!suggestion->best)
		return error_set(err, -EINVAL, "unknown %s '%.80s'; there is none here", what,
				 suggestion->typed);
	if (is_near(suggestion))
		return error_set(err, -EINVAL, "unknown %s '%.80s'; did you mean '%s'?", what,
				 suggestion->typed, suggestion->best);
	for (size_t i = 0; i < MIN(suggestion->offered, SUGGESTION_CHOICES); i++)
		text_printf(&choices, "%s%.64s", i ? ", " : "", suggestion->first[i]);
	return error_set(err, -EINVAL, "unknown %s '%.80s'; choose from %s%s", what,
			 suggestion->typed, text_string(&choices),
			 suggestion->offered > SUGGESTION_CHOICES ? " and others" : "");
}
