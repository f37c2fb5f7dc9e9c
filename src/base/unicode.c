/* Checking and encoding UTF-8, and joining the surrogates of UTF-16. */
#include "base/unicode.h"

#define CODE_MAX 0x10ffff

/* Each byte of a UTF-8 character after the first has the form 10xxxxxx. */
#define CONTINUATION_MARK 0x80
#define CONTINUATION_PAYLOAD 0x3f
#define CONTINUATION_BITS 6

/* UTF-16 writes a character from FIRST_PAIRED_CODE up as a high and a low surrogate. */
#define FIRST_PAIRED_CODE 0x10000
#define HIGH_SURROGATES 0xd800
#define LOW_SURROGATES 0xdc00
#define SURROGATES_END 0xe000
#define SURROGATE_BITS 10

/* The forms of a UTF-8 character, by their length in bytes. */
static const struct {
	uint8_t mark; /* the high bits of the first byte */
	uint8_t payload; /* the other bits of the first byte, as a mask */
	uint32_t least_code; /* a smaller character must be written in a shorter form */
} forms[UTF8_LENGTH_MAX + 1] = {
	[1] = { .mark = 0x00, .payload = 0x7f, .least_code = 0 },
	[2] = { .mark = 0xc0, .payload = 0x1f, .least_code = 0x80 },
	[3] = { .mark = 0xe0, .payload = 0x0f, .least_code = 0x800 },
	[4] = { .mark = 0xf0, .payload = 0x07, .least_code = 0x10000 },
};

/* Returns the length of a character that starts with @byte, or 0 if no character starts so. */
static size_t announced_length(uint8_t byte)
{
	for (size_t length = 1; length <= UTF8_LENGTH_MAX; length++)
		if ((byte & ~forms[length].payload) == forms[length].mark)
			return length;
	return 0;
}

size_t utf8_length(const char *data, size_t len)
{
	const uint8_t *bytes = (const uint8_t *)data;
	size_t length = announced_length(bytes[0]);
	uint32_t code;

	if (length <= 1)
		return length;
	if (length > len)
		return 0;

	code = bytes[0] & forms[length].payload;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & ~CONTINUATION_PAYLOAD) != CONTINUATION_MARK)
			return 0;
		code = (code << CONTINUATION_BITS) | (bytes[i] & CONTINUATION_PAYLOAD);
	}
	if (code < forms[length].least_code || code > CODE_MAX)
		return 0;
	if (code >= HIGH_SURROGATES && code < SURROGATES_END)
		return 0;
	return length;
}

size_t utf8_encode(uint32_t code, char *out)
{
	size_t length = UTF8_LENGTH_MAX;

	while (code < forms[length].least_code)
		length--;
	for (size_t i = length - 1; i > 0; i--) {
		out[i] = (char)(CONTINUATION_MARK | (code & CONTINUATION_PAYLOAD));
		code >>= CONTINUATION_BITS;
	}
	out[0] = (char)(forms[length].mark | code);
	return length;
}

uint32_t surrogate_pair(uint32_t high, uint32_t low)
{
	if (high < HIGH_SURROGATES || high >= LOW_SURROGATES)
		return 0;
	if (low < LOW_SURROGATES || low >= SURROGATES_END)
		return 0;
	return FIRST_PAIRED_CODE + ((high - HIGH_SURROGATES) << SURROGATE_BITS) +
		(low - LOW_SURROGATES);
}
