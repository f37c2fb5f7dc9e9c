/* From a line to words, and from words to options. */
#include <ctype.h>
#include <stdio.h>

#include "control/action.h"

void words_free(struct words *words)
{
	vec_free(&words->list);
	free(TAKE(words->storage));
}

/* A quote opens only at the start of a word or of an option's value, so "it's" needs no care. */
static bool opens_quote(const char *at, const char *word, const char *to)
{
	return (*at == '"' || *at == '\'') && (to == word || to[-1] == '=');
}

/* Copies one word to @to. Returns where the line goes on, or NULL if a quote is left open. */
static const char *copy_word(const char *at, const char *end, char **to)
{
	const char *word = *to;
	char quote = 0;

	for (; at < end && (quote || !isspace((unsigned char)*at)); at++) {
		if (quote && *at == quote) {
			quote = 0;
		} else if (!quote && opens_quote(at, word, *to)) {
			quote = *at;
		} else if (quote == '"' && *at == '\\' && at + 1 < end && strchr("\"\\nt", at[1])) {
			at++;
			*(*to)++ = (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : *at);
		} else {
			*(*to)++ = *at;
		}
	}
	*(*to)++ = '\0';
	return quote ? NULL : at;
}

int words_split(const char *line, size_t len, struct words *words, struct rdmasim_error *err)
{
	const char *end = line + len;
	char *to;

	if (len > ACTION_LENGTH_MAX)
		return error_set(err, -EUSAGE, "a line is longer than the limit of %d KiB",
				 ACTION_LENGTH_MAX >> 10);
	words->storage = to = malloc(len + 1);
	if (!to)
		return error_no_memory(err);
	for (const char *at = line;;) {
		while (at < end && isspace((unsigned char)*at))
			at++;
		if (at == end || *at == '#')
			return 0;
		if (words->list.len == ACTION_WORDS_MAX)
			return error_set(err, -EUSAGE, "a line has more than the limit of %d words",
					 ACTION_WORDS_MAX);
		if (vec_push(&words->list, to) < 0)
			return error_no_memory(err);
		at = copy_word(at, end, &to);
		if (!at)
			return error_set(err, -EUSAGE, "a quote is not closed");
	}
}

int next_option(struct action *action, size_t *at, struct option *option)
{
	const char *word, *equals;
	size_t len;

	if (*at == action->count)
		return 0;
	word = action->args[(*at)++];
	equals = strchr(word, '=');
	if (!equals)
		return error_set(action->err, -EINVAL, "'%.60s' is not of the form KEY=VALUE",
				 word);
	copy_string(option->key, MIN(sizeof(option->key), (size_t)(equals - word) + 1), word);
	for (char *letter = option->key; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	len = snprintf(option->value, sizeof(option->value), "%s", equals + 1);
	while (len < sizeof(option->value) && *at < action->count &&
	       !strchr(action->args[*at], '='))
		len += snprintf(option->value + len, sizeof(option->value) - len, " %s",
				action->args[(*at)++]);
	if (len >= sizeof(option->value))
		return error_set(action->err, -EINVAL, "the value of %s is too long", option->key);

	for (size_t i = 0; action->args[i] != word; i++)
		if (!strncasecmp(action->args[i], word, equals - word + 1))
			return error_set(action->err, -EINVAL, "%s is given twice", option->key);
	return 1;
}
