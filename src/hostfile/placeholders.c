/* Hiding addresses and surrogate pairs from libyaml. */
#include "hostfile/placeholders.h"

#include "base/parse.h"

#define COLON_PLACEHOLDER "\xef\xb7\x90" /* U+FDD0 */
#define BACKSLASH_PLACEHOLDER "\xef\xb7\x91" /* U+FDD1 */
#define ESCAPE_DIGITS 4

/*
 * Reads an escape such as \uD83D, whose backslash is written as @backslash. Returns the text after
 * it, or NULL if there is no escape.
 */
static const char *read_escape(const char *text, const char *backslash, uint32_t *unit)
{
	const char *letter = after_prefix(text, backslash);
	char digits[ESCAPE_DIGITS + 1];

	if (!letter || *letter != 'u')
		return NULL;
	copy_string(digits, sizeof(digits), letter + 1);
	if (strspn(digits, HEX_DIGITS) != ESCAPE_DIGITS)
		return NULL;
	*unit = strtoul(digits, NULL, 16);
	return letter + 1 + ESCAPE_DIGITS;
}

/* Reads two escapes that form a surrogate pair. Returns their length, or 0 if there is no pair. */
static size_t read_surrogate_pair(const char *text, const char *backslash, uint32_t *character)
{
	const char *second, *end;
	uint32_t high, low;

	second = read_escape(text, backslash, &high);
	if (!second)
		return 0;
	end = read_escape(second, backslash, &low);
	if (!end)
		return 0;
	*character = surrogate_pair(high, low);
	if (*character == 0)
		return 0;
	return end - text;
}

/* Returns the length of the word at @at if it is an address with "::" at an end, or else 0. */
static size_t address_length(const char *text, const char *at)
{
	size_t len;

	if (at == text || !strchr(" \t\n[,", at[-1]))
		return 0;
	len = strspn(at, HEX_DIGITS ":.");
	if (len < strlen("::") || !strchr(" \t\n,]}", at[len]))
		return 0;
	if (after_prefix(at, "::") || after_prefix(at + len - strlen("::"), "::"))
		return len;
	return 0;
}

/* Returns the length of the address or the surrogate pair at @at, or 0 if neither is there. */
static size_t length_to_hide(const char *text, const char *at)
{
	uint32_t character;

	if (*at == '\\')
		return read_surrogate_pair(at, "\\", &character);
	return address_length(text, at);
}

static void append_hidden(struct text *out, const char *text, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		if (text[i] == ':')
			text_put(out, COLON_PLACEHOLDER);
		else if (text[i] == '\\')
			text_put(out, BACKSLASH_PLACEHOLDER);
		else
			text_append(out, &text[i], 1);
	}
}

int placeholders_insert(const char *text, struct text *out)
{
	const char *not_yet_copied = text;
	const char *at = text;

	if (!strstr(text, "::") && !strstr(text, "\\u"))
		return 0;
	/* If the text uses the placeholders itself, they could not be told apart afterwards. */
	if (strstr(text, COLON_PLACEHOLDER) || strstr(text, BACKSLASH_PLACEHOLDER))
		return 0;
	while (*at) {
		size_t len = length_to_hide(text, at);

		if (len > 0) {
			text_append(out, not_yet_copied, at - not_yet_copied);
			append_hidden(out, at, len);
			at += len;
			not_yet_copied = at;
		} else if (at[0] == '\\' && at[1] == '\\') {
			at += 2; /* The second backslash is escaped, so it starts no escape. */
		} else {
			at++;
		}
	}
	if (not_yet_copied != text)
		text_put(out, not_yet_copied);
	return text_status(out);
}

size_t placeholders_restore(char *scalar, size_t len, bool double_quoted)
{
	const char *from = scalar;
	char *to = scalar;

	while (from < scalar + len) {
		uint32_t character = 0;
		size_t pair_len = 0;

		if (double_quoted)
			pair_len = read_surrogate_pair(from, BACKSLASH_PLACEHOLDER, &character);
		if (pair_len > 0) {
			to += utf8_encode(character, to);
			from += pair_len;
		} else if (after_prefix(from, BACKSLASH_PLACEHOLDER)) {
			*to++ = '\\';
			from += strlen(BACKSLASH_PLACEHOLDER);
		} else if (after_prefix(from, COLON_PLACEHOLDER)) {
			*to++ = ':';
			from += strlen(COLON_PLACEHOLDER);
		} else {
			*to++ = *from++;
		}
	}
	*to = '\0';
	return to - scalar;
}
