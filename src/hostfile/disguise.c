/* Hiding addresses and surrogate pairs from libyaml. */
#include "hostfile/disguise.h"

#include "base/parse.h"

#define COLON "\xef\xb7\x90" /* U+FDD0 */
#define BACKSLASH "\xef\xb7\x91" /* U+FDD1 */
#define UNIT_LENGTH 5 /* uD83D */

/* Reads an escape such as "uD83D" after @mark. Returns the rest, or NULL. */
static const char *read_unit(const char *text, const char *mark, uint32_t *unit)
{
	char digits[UNIT_LENGTH];

	text = text ? after_prefix(text, mark) : NULL;
	if (!text || *text != 'u')
		return NULL;
	copy_string(digits, sizeof(digits), text + 1);
	*unit = strtoul(digits, NULL, 16);
	return strspn(digits, HEX_DIGITS) == UNIT_LENGTH - 1 ? text + UNIT_LENGTH : NULL;
}

/* Reads a surrogate pair, with @mark for its backslashes. Returns the rest, or NULL. */
static const char *read_pair(const char *text, const char *mark, uint32_t *code)
{
	uint32_t high = 0, low = 0;

	text = read_unit(read_unit(text, mark, &high), mark, &low);
	*code = surrogate_pair(high, low);
	return *code ? text : NULL;
}

/* The length of the word at @at if it looks like an address with "::" at an end, else 0. */
static size_t address_length(const char *text, const char *at)
{
	size_t len = at > text && strchr(" \t\n[,", at[-1]) ? strspn(at, HEX_DIGITS ":.") : 0;

	if (len < 2 || !strchr(" \t\n,]}", at[len]))
		return 0;
	return after_prefix(at, "::") || after_prefix(at + len - 2, "::") ? len : 0;
}

static void put_swapped(struct text *out, const char *text, size_t len, char plain,
			const char *mark)
{
	for (size_t i = 0; i < len; i++)
		if (text[i] == plain)
			text_put(out, mark);
		else
			text_append(out, &text[i], 1);
}

int disguise(const char *text, struct text *out)
{
	const char *copied = text;
	uint32_t code;

	if ((!strstr(text, "::") && !strstr(text, "\\u")) || strstr(text, COLON) ||
	    strstr(text, BACKSLASH))
		return 0;
	for (const char *at = text; *at;) {
		const char *pair_end = *at == '\\' ? read_pair(at, "\\", &code) : NULL;
		size_t len = pair_end ? (size_t)(pair_end - at) : address_length(text, at);

		if (!len) {
			at += at[0] == '\\' && at[1] == '\\' ? 2 : 1;
			continue;
		}
		text_append(out, copied, at - copied);
		put_swapped(out, at, len, pair_end ? '\\' : ':', pair_end ? BACKSLASH : COLON);
		copied = at += len;
	}
	if (copied != text)
		text_put(out, copied);
	return out->failed ? -ENOMEM : 0;
}

size_t undisguise(char *scalar, size_t len, bool escapes)
{
	char *to = scalar;

	for (const char *at = scalar, *rest; at < scalar + len; at = rest) {
		uint32_t code;

		if (escapes && (rest = read_pair(at, BACKSLASH, &code))) {
			to += utf8_encode(code, to);
		} else if ((rest = after_prefix(at, BACKSLASH))) {
			*to++ = '\\';
		} else if ((rest = after_prefix(at, COLON))) {
			*to++ = ':';
		} else {
			*to++ = *at;
			rest = at + 1;
		}
	}
	*to = '\0';
	return to - scalar;
}
