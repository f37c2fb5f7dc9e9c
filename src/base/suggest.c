/* Suggestions for a mistyped word. The valid word at the least edit distance is suggested. */
#include "base/suggest.h"

#include <ctype.h>

#include "base/text.h"

/* Only this many characters of a word are compared. */
#define COMPARED_LENGTH_MAX 64

/* A word is near if it is within two edits, or within one edit for every three characters. */
#define EDITS_ALWAYS_NEAR 2
#define CHARACTERS_PER_EDIT 3

/*
 * This is the Levenshtein distance. Only one row of the usual table is kept: row[j] is the distance
 * from the part of @a read so far to the first j characters of @b.
 */
size_t suggestion_distance(const char *a, const char *b)
{
	size_t a_len = strnlen(a, COMPARED_LENGTH_MAX);
	size_t b_len = strnlen(b, COMPARED_LENGTH_MAX);
	size_t row[COMPARED_LENGTH_MAX + 1] = { 0 };

	for (size_t j = 0; j <= b_len; j++)
		row[j] = j;
	for (size_t i = 0; i < a_len; i++) {
		size_t diagonal = row[0];

		row[0] = i + 1;
		for (size_t j = 1; j <= b_len; j++) {
			size_t by_insertion_or_deletion = MIN(row[j], row[j - 1]) + 1;
			size_t by_substitution = diagonal;

			if (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]))
				by_substitution++;
			diagonal = row[j];
			row[j] = MIN(by_substitution, by_insertion_or_deletion);
		}
	}
	return row[b_len];
}

static size_t choices_kept(const struct suggestion *suggestion)
{
	return MIN(suggestion->offered, SUGGESTION_CHOICES);
}

void suggestion_offer(struct suggestion *suggestion, const char *word)
{
	size_t distance = suggestion_distance(suggestion->typed, word);
	size_t kept = choices_kept(suggestion);

	if (!suggestion->best || distance < suggestion->distance) {
		suggestion->best = word;
		suggestion->distance = distance;
	}
	/* A table may have several rows for one word, and the word is to be listed once. */
	if (kept > 0 && same(suggestion->first[kept - 1], word))
		return;
	if (kept < SUGGESTION_CHOICES)
		suggestion->first[kept] = word;
	suggestion->offered++;
}

void suggestion_offer_all(struct suggestion *suggestion, const char *const *words)
{
	for (const char *const *word = words; *word; word++)
		suggestion_offer(suggestion, *word);
}

static bool best_is_near(const struct suggestion *suggestion)
{
	size_t typed_len = strlen(suggestion->typed);
	size_t longer_len = MAX(typed_len, strlen(suggestion->best));

	/* A word is no suggestion if reaching it takes as many edits as were typed characters. */
	if (suggestion->distance >= typed_len)
		return false;
	if (suggestion->distance <= EDITS_ALWAYS_NEAR)
		return true;
	return suggestion->distance <= MIN(longer_len, COMPARED_LENGTH_MAX) / CHARACTERS_PER_EDIT;
}

int suggestion_error(const struct suggestion *suggestion, const char *what,
		     struct rdmasim_error *err)
{
	AUTO(text_free) struct text choices = { 0 };

	if (!suggestion->best)
		return error_set(err, -EINVAL, "unknown %s '%.80s'; there is none here", what,
				 suggestion->typed);
	if (best_is_near(suggestion))
		return error_set(err, -EINVAL, "unknown %s '%.80s'; did you mean '%s'?", what,
				 suggestion->typed, suggestion->best);

	for (size_t i = 0; i < choices_kept(suggestion); i++) {
		if (i > 0)
			text_put(&choices, ", ");
		text_printf(&choices, "%.64s", suggestion->first[i]);
	}
	if (suggestion->offered > SUGGESTION_CHOICES)
		text_put(&choices, " and others");
	return error_set(err, -EINVAL, "unknown %s '%.80s'; choose from %s", what,
			 suggestion->typed, text_string(&choices));
}
