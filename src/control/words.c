/* Splitting a line into words, and joining words into a line. */
#include <ctype.h>

#include "control/faults.h"

/* The line is read at @from, and its words are written at @to. */
struct splitter {
	const char *from, *end;
	char *to;
};

void words_free(struct words *words)
{
	vec_free(&words->list);
	free(TAKE(words->storage));
}

/* A quote opens only at the start of a word or of an option's value, so "it's" needs no care. */
static bool opens_quote(const struct splitter *splitter, const char *word)
{
	if (*splitter->from != '"' && *splitter->from != '\'')
		return false;
	return splitter->to == word || splitter->to[-1] == '=';
}

/* The character that a backslash and the next character stand for, or 0 if they are no escape. */
static char escaped_character(const struct splitter *splitter)
{
	if (splitter->from[0] != '\\' || splitter->from + 1 == splitter->end)
		return 0;
	switch (splitter->from[1]) {
	case 'n':
		return '\n';
	case 't':
		return '\t';
	case '"':
	case '\\':
		return splitter->from[1];
	default:
		return 0;
	}
}

/* Returns false if a quote is left open. */
static bool copy_word(struct splitter *splitter)
{
	const char *word = splitter->to;
	char quote = 0;

	for (; splitter->from < splitter->end; splitter->from++) {
		char character = *splitter->from;

		if (!quote && isspace((unsigned char)character))
			break;
		if (quote && character == quote) {
			quote = 0;
		} else if (!quote && opens_quote(splitter, word)) {
			quote = character;
		} else if (quote == '"' && escaped_character(splitter)) {
			*splitter->to++ = escaped_character(splitter);
			splitter->from++;
		} else {
			*splitter->to++ = character;
		}
	}
	*splitter->to++ = '\0';
	return !quote;
}

int words_split(const char *line, size_t len, struct words *words, struct rdmasim_error *err)
{
	struct splitter splitter = { .from = line, .end = line + len };

	if (len > ACTION_LENGTH_MAX)
		return error_set(err, -EUSAGE, "a line is longer than the limit of %d KiB",
				 ACTION_LENGTH_MAX >> 10);
	words->storage = malloc(len + 1);
	if (!words->storage)
		return error_no_memory(err);
	splitter.to = words->storage;
	for (;;) {
		while (splitter.from < splitter.end && isspace((unsigned char)*splitter.from))
			splitter.from++;
		if (splitter.from == splitter.end || *splitter.from == '#')
			return 0;
		if (words->list.len == ACTION_WORDS_MAX)
			return error_set(err, -EUSAGE, "a line has more than the limit of %d words",
					 ACTION_WORDS_MAX);
		if (vec_push(&words->list, splitter.to) < 0)
			return error_no_memory(err);
		if (!copy_word(&splitter))
			return error_set(err, -EUSAGE, "a quote is not closed");
	}
}

static bool needs_quotes(const char *word)
{
	return !*word || strchr("#\"'", *word) || strpbrk(word, " \t\n\v\f\r") ||
		strstr(word, "=\"") || strstr(word, "='");
}

static void put_quoted(struct text *out, const char *word)
{
	text_put(out, "\"");
	for (; *word; word++) {
		if (*word == '\n')
			text_put(out, "\\n");
		else if (*word == '\t')
			text_put(out, "\\t");
		else if (*word == '"' || *word == '\\')
			text_printf(out, "\\%c", *word);
		else
			text_append(out, word, 1);
	}
	text_put(out, "\"");
}

void words_put(struct text *out, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (i > 0)
			text_put(out, " ");
		if (needs_quotes(words[i]))
			put_quoted(out, words[i]);
		else
			text_put(out, words[i]);
	}
}
