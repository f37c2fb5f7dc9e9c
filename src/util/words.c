/* Words, patterns and paths: matching them, and suggesting the one that was meant. */
#include <ctype.h>
#include <limits.h>

#include "util/parse.h"
#include "util/text.h"

#define SUGGESTION_LENGTH_MAX 64

bool same_word(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " -_");
		b += strspn(b, " -_");
		if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
			return false;
		if (!*a)
			return true;
	}
}

const char *name_of(const struct named *table, uint32_t value, const char *otherwise)
{
	for (; table->name; table++)
		if (table->value == value)
			return table->name;
	return otherwise;
}

int parse_named(const char *text, const struct named *table, uint32_t *out,
		struct rdmasim_error *err)
{
	AUTO(text_free) struct text choices = { 0 };

	for (const struct named *row = table; row->name; row++) {
		if (same_word(row->name, text)) {
			*out = row->value;
			return 0;
		}
	}
	/* Only the first name of each value is offered; later ones are other spellings. */
	for (const struct named *row = table; err && row->name; row++)
		if (name_of(table, row->value, NULL) == row->name)
			text_printf(&choices, "%s%s", choices.len ? ", " : "", row->name);
	return error_set(err, -EINVAL, "'%.60s' is none of %s", text, text_string(&choices));
}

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

bool is_listed(const char *const *words, const char *word)
{
	while (*words && !same(*words, word))
		words++;
	return *words;
}

bool glob_matches(const char *pattern, const char *text)
{
	const char *star = NULL, *resume = NULL;

	while (*text) {
		if (*pattern == '*') {
			star = ++pattern;
			resume = text;
		} else if (*pattern == *text) {
			pattern++;
			text++;
		} else if (star && *resume != '/') {
			pattern = star;
			text = ++resume;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

bool is_file_name(const char *name, size_t len)
{
	if (!len || len > NAME_MAX || memchr(name, '/', len) || memchr(name, '\0', len))
		return false;
	return len > 2 || memcmp(name, "..", len) != 0;
}

int check_relative_path(const char *path, struct rdmasim_error *err)
{
	const char *step = path;

	if (strlen(path) > PATH_LENGTH_MAX)
		return error_set(err, -EINVAL, "a path is longer than the limit of %d bytes",
				 PATH_LENGTH_MAX);
	for (int depth = 0; depth < PATH_DEPTH_MAX; depth++) {
		size_t len = strcspn(step, "/");

		if (!is_file_name(step, len))
			return error_set(err, -EINVAL,
					 "'%.80s' is not a path below the device: each step must "
					 "be a name of 1 to %d bytes, and not '.' or '..'",
					 path, NAME_MAX);
		if (!step[len])
			return 0;
		step += len + 1;
	}
	return error_set(err, -EINVAL, "'%.80s' is deeper than the limit of %d steps", path,
			 PATH_DEPTH_MAX);
}
