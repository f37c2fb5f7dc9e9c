/* Splitting output into tokens. Blanks part tokens, and are not kept. */
#include "sweep/tokens.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define GROUP_DIGITS 3
#define UNIT_LENGTH_MAX 3
#define NUMBER_LENGTH_MAX 63
#define EXCERPT_BEFORE 100
#define EXCERPT_AFTER 40
#define ESCAPE '\033'

int tokens_put_plain(struct text *out, const char *data, size_t len)
{
	const char *end = data + len;

	while (data < end) {
		const char *run = data;

		while (data < end && *data != ESCAPE && *data != '\0')
			data++;
		text_append(out, run, data - run);
		if (data == end)
			break;
		if (*data++ == '\0') {
			text_put(out, " ");
		} else if (data < end && *data == '[') {
			/* A control sequence ends with its first character from '@' on. */
			do
				data++;
			while (data < end && *data >= ' ' && *data < '@');
			if (data < end)
				data++;
		}
	}
	return text_status(out);
}

static bool is_digit(char character)
{
	return isdigit((unsigned char)character);
}

static bool is_word_character(char character)
{
	return isalnum((unsigned char)character) || character == '_' || (character & 0x80);
}

/* Whether the sign at @at belongs to the number that begins at @start. */
static bool continues_number(const char *start, const char *at, bool grouped)
{
	if (!is_digit(at[1]))
		return false;
	if (*at == '.')
		return is_digit(at[-1]);
	if (*at == ',')
		return grouped && is_digit(at[-1]) && strspn(at + 1, DIGITS) == GROUP_DIGITS;
	if (*at != '+' && *at != '-')
		return false;
	/* An exponent has a sign only after a plain mantissa, unlike "12e-34" within a UUID. */
	return tolower((unsigned char)at[-1]) == 'e' && memchr(start, '.', at - start);
}

static void read_number(struct token *token, const char *start)
{
	char digits[NUMBER_LENGTH_MAX + 1];
	size_t len = 0;
	char *unit;

	token->kind = TOKEN_NOISE;
	if (token->len > NUMBER_LENGTH_MAX)
		return;
	for (size_t i = 0; i < token->len; i++)
		if (start[i] != ',')
			digits[len++] = start[i];
	digits[len] = '\0';
	token->value = strtod(digits, &unit);
	if (strlen(unit) <= UNIT_LENGTH_MAX && !strpbrk(unit, DIGITS))
		token->kind = TOKEN_NUMBER;
}

/* These change while a sweep goes on, but too seldom for its healthy runs to show it. */
static bool is_calendar_word(const char *word, size_t len)
{
	static const char *const names[] = {
		"AM",	    "PM",     "Monday",	 "Tuesday",   "Wednesday", "Thursday", "Friday",
		"Saturday", "Sunday", "January", "February",  "March",	   "April",    "May",
		"June",	    "July",   "August",	 "September", "October",   "November", "December",
	};
	const size_t short_form = 3;

	if (!isupper((unsigned char)*word))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if ((len == short_form || len == strlen(names[i])) &&
		    strncmp(word, names[i], len) == 0)
			return true;
	return false;
}

static bool starts_number(const char *text, const char *at)
{
	if (*at == '-' && (at == text || !is_word_character(at[-1])))
		return is_digit(at[1]);
	return is_digit(*at);
}

/* Reads the token at @start, which is no blank and not the end of @text. */
static struct token read_token(const char *text, const char *start, bool grouped)
{
	struct token token = { .offset = start - text, .len = 1, .kind = TOKEN_SIGN };
	const char *end = start + 1;

	if (*start == '\n') {
		token.kind = TOKEN_LINE_END;
	} else if (starts_number(text, start)) {
		while (*end && (is_word_character(*end) || continues_number(start, end, grouped)))
			end++;
		token.len = end - start;
		read_number(&token, start);
	} else if (is_word_character(*start)) {
		while (is_word_character(*end))
			end++;
		token.len = end - start;
		token.kind = is_calendar_word(start, token.len) ? TOKEN_NOISE : TOKEN_WORD;
	}
	token.hash = hash_bytes(start, token.len);
	return token;
}

int tokens_split(struct tokens *tokens, const char *text, bool grouped)
{
	struct token last = { .kind = TOKEN_LINE_END, .hash = hash_string("\n") };
	const char *at = text;

	tokens->text = text;
	tokens->list.len = 0;
	if (vec_push(&tokens->list, (struct token){ .kind = TOKEN_START }) < 0)
		return -ENOMEM;
	for (;;) {
		struct token token;

		at += strspn(at, " \t\r");
		if (!*at)
			break;
		token = read_token(text, at, grouped);
		if (vec_push(&tokens->list, token) < 0)
			return -ENOMEM;
		at += token.len;
	}
	last.offset = at - text;
	return vec_push(&tokens->list, last);
}

int tokens_bag_words(const struct tokens *tokens, struct bag *bag)
{
	vec_each(token, &tokens->list)
		if (token->kind == TOKEN_WORD && vec_push(&bag->hashes, token->hash) < 0)
			return -ENOMEM;
	bag_sort(bag);
	return 0;
}

const char *tokens_excerpt(const struct tokens *tokens, const struct token *token, int *len)
{
	const char *at = tokens->text + token->offset;
	const char *start = at, *end = at;

	while (start > tokens->text && start[-1] != '\n' && at - start < EXCERPT_BEFORE)
		start--;
	while (start < at && isspace((unsigned char)*start))
		start++;
	while (*end && *end != '\n' && end - at < EXCERPT_AFTER)
		end++;
	*len = (int)(end - start);
	return start;
}
