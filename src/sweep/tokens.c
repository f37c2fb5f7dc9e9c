/* Splitting output into tokens. Blanks part tokens, and are not kept. */
#include "sweep/tokens.h"

#include <ctype.h>
#include <float.h>
#include <stdio.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define GROUP_DIGITS 3
#define HEX_WORD_LEAST 4
#define NUMBER_LENGTH_MAX 63
#define EXCERPT_BEFORE 100
#define EXCERPT_AFTER 40
#define ESCAPE '\033'

/* @at follows an ESCAPE. Returns the end of that sequence, which never passes the end of a line. */
static const char *skip_escape(const char *at, const char *end)
{
	/* The final character of a control sequence is from '@' on, and of any other from '0' on.
	 */
	char least_final = '0';

	if (at < end && *at == ']') {
		/* A title or a link ends with a bell, or with another sequence. */
		while (at < end && (unsigned char)*at >= ' ')
			at++;
		return at < end && *at == '\a' ? at + 1 : at;
	}
	if (at < end && *at == '[') {
		least_final = '@';
		at++;
	}
	while (at < end && *at >= ' ' && *at < least_final)
		at++;
	return at < end && *at >= least_final ? at + 1 : at;
}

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
		if (*data++ == '\0')
			text_put(out, " ");
		else
			data = skip_escape(data, end);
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

/* The length of the separator of thousands at @at, within a number; or 0. */
static size_t separator_at(const char *at, const struct notation *notation)
{
	const char *group = notation->separator ? after_prefix(at, notation->separator) : NULL;

	if (!group || !is_digit(at[-1]) || strspn(group, DIGITS) != GROUP_DIGITS)
		return 0;
	return group - at;
}

bool notation_may_apply(const struct notation *notation, const char *text)
{
	if (notation->binary)
		return strpbrk(text, "kKM");
	if (!notation->separator)
		return true;
	for (const char *at = text; *at; at++)
		if (is_digit(*at) && separator_at(at + 1, notation) > 0)
			return true;
	return false;
}

static const char *end_of_number(const char *start, const struct notation *notation)
{
	bool has_point = false;

	for (const char *at = start + 1;; at++) {
		size_t separator = separator_at(at, notation);

		if (separator > 0) {
			at += separator;
		} else if (*at == '.' && is_digit(at[-1]) && is_digit(at[1])) {
			has_point = true;
		} else if ((*at == '+' || *at == '-') && is_digit(at[1])) {
			/* "1e+05" and "1.2e-05" are numbers, unlike "12e-34" within a UUID. */
			if (tolower((unsigned char)at[-1]) != 'e' || (*at == '-' && !has_point))
				return at;
		} else if (!is_word_character(*at)) {
			return at;
		}
	}
}

/* Returns the length of the unit of size at @at and sets *@factor, or returns 0. */
static size_t size_unit_at(const char *at, const struct notation *notation, double *factor)
{
	static const char prefixes[] = { 'K', 'M', 'G' };
	const char *prefix = memchr(prefixes, *at == 'k' ? 'K' : *at, sizeof(prefixes));
	const char *end = at;
	double step = notation->binary ? 1024 : 1000;

	if (prefix && *++end == 'i') {
		step = 1024;
		end++;
	}
	if (*end == 'B')
		end++;
	if (end == at || is_word_character(*end))
		return 0;
	*factor = 1;
	for (const char *each = prefixes; prefix && each <= prefix; each++)
		*factor *= step;
	return end - at;
}

/* What the last digit before the exponent is worth, in the decimal number from @digits to @end. */
static double last_digit_worth(const char *digits, const char *end)
{
	char one[NUMBER_LENGTH_MAX + 1];
	size_t mantissa = strspn(digits, "-." DIGITS);

	copy_string(one, end - digits + 1, digits);
	for (size_t i = 0; i < mantissa && one[i]; i++)
		if (one[i] != '.')
			one[i] = i + 1 < mantissa ? '0' : '1';
	return strtod(one, NULL);
}

static void read_number(struct token *token, const char *start, const struct notation *notation)
{
	const char *end = end_of_number(start, notation);
	char digits[NUMBER_LENGTH_MAX + 1];
	double factor = 1;
	size_t len = 0;
	char *unit;

	token->kind = TOKEN_NOISE;
	token->len = end - start;
	if (token->len > NUMBER_LENGTH_MAX)
		return;
	for (const char *at = start; at < end; at++) {
		if (at > start)
			at += separator_at(at, notation);
		digits[len++] = *at;
	}
	digits[len] = '\0';
	token->value = strtod(digits, &unit);
	if (strpbrk(unit, DIGITS))
		return;
	token->kind = TOKEN_NUMBER;
	if (*unit)
		size_unit_at(unit, notation, &factor);
	else if (*end == ' ' && size_unit_at(end + 1, notation, &factor) > 0)
		token->len += 1 + size_unit_at(end + 1, notation, &factor);
	if (strpbrk(digits, "xX"))
		return;
	if (factor > 1 || digits + strcspn(digits, "eE") < unit)
		token->slack = (float)MIN(last_digit_worth(digits, unit) * factor, FLT_MAX);
	token->value *= factor;
}

/* Reads a whole word of hexadecimal digits as a number. Returns whether it is one. */
static bool read_hexadecimal(struct token *token, const char *start)
{
	size_t len = strspn(start, HEX_DIGITS);

	if (len == 0 || is_word_character(start[len]))
		return false;
	token->kind = TOKEN_NUMBER;
	token->len = len;
	token->value = (double)strtoull(start, NULL, 16);
	return true;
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
static struct token read_token(const char *text, const char *start, const struct notation *notation)
{
	struct token token = { .offset = start - text, .len = 1, .kind = TOKEN_SIGN };
	const char *end = start + 1;

	if (notation->hexadecimal && read_hexadecimal(&token, start))
		return token;
	if (*start == '\n') {
		token.kind = TOKEN_LINE_END;
	} else if (starts_number(text, start)) {
		read_number(&token, start, notation);
	} else if (is_word_character(*start)) {
		while (is_word_character(*end))
			end++;
		token.len = end - start;
		token.kind = is_calendar_word(start, token.len) ? TOKEN_NOISE : TOKEN_WORD;
	}
	return token;
}

int tokens_split(struct tokens *tokens, const char *text, struct notation notation)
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
		token = read_token(text, at, &notation);
		token.hash = hash_bytes(at, token.len);
		if (vec_push(&tokens->list, token) < 0)
			return -ENOMEM;
		at += token.len;
	}
	last.offset = at - text;
	return vec_push(&tokens->list, last);
}

bool token_is_hexadecimal(const struct tokens *tokens, const struct token *token)
{
	return token->kind == TOKEN_WORD && token->len >= HEX_WORD_LEAST &&
		strspn(tokens->text + token->offset, HEX_DIGITS) == token->len;
}

int tokens_bag_words(const struct tokens *tokens, struct bag *bag)
{
	vec_each(token, &tokens->list)
		if (token->kind == TOKEN_WORD && vec_push(&bag->hashes, token->hash) < 0)
			return -ENOMEM;
	bag_sort(bag);
	return 0;
}

static bool is_inside_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

struct excerpt tokens_excerpt(const struct tokens *tokens, const struct token *token)
{
	const char *at = tokens->text + token->offset;
	const char *start = at, *end = at;
	struct excerpt excerpt;
	bool is_cut_before;

	while (start > tokens->text && start[-1] != '\n' && at - start < EXCERPT_BEFORE)
		start--;
	is_cut_before = start > tokens->text && start[-1] != '\n';
	while (start < at && (isspace((unsigned char)*start) || is_inside_character(*start)))
		start++;
	while (*end && *end != '\n' && end - at < EXCERPT_AFTER)
		end++;
	while (end > at && is_inside_character(*end))
		end--;
	snprintf(excerpt.text, sizeof(excerpt.text), "%s%.*s%s", is_cut_before ? "..." : "",
		 (int)(end - start), start, *end && *end != '\n' ? "..." : "");
	return excerpt;
}
