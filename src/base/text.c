/* Growing byte strings. */
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

static bool reserve(struct text *text, size_t more)
{
	size_t room;
	char *data;

	if (text->failed)
		return false;
	if (text->data && more < text->room - text->len)
		return true;
	room = MAX(MAX(text->room * 2, 64), text->len + more + 1);
	data = realloc(text->data, room);
	if (!data) {
		text->failed = true;
		return false;
	}
	text->data = data;
	text->room = room;
	return true;
}

int text_append(struct text *text, const void *data, size_t len)
{
	if (!reserve(text, len))
		return -ENOMEM;
	if (len)
		memcpy(text->data + text->len, data, len);
	text->len += len;
	text->data[text->len] = '\0';
	return 0;
}

int text_put(struct text *text, const char *string)
{
	return text_append(text, string, strlen(string));
}

int text_printf(struct text *text, const char *format, ...)
{
	size_t needed = 0;

	while (reserve(text, needed)) {
		va_list args;
		int len;

		va_start(args, format);
		len = vsnprintf(text->data + text->len, text->room - text->len, format, args);
		va_end(args);
		needed = MAX(len, 0);
		if (needed < text->room - text->len) {
			text->len += needed;
			return 0;
		}
		text->data[text->len] = '\0';
	}
	return -ENOMEM;
}

int text_read(struct text *text, int fd, size_t limit)
{
	char block[16384];
	ssize_t got;

	while ((got = read(fd, block, sizeof(block))) > 0) {
		if (text->len + got > limit)
			return -EFBIG;
		if (text_append(text, block, got) < 0)
			return -ENOMEM;
	}
	return got < 0 ? last_error() : 0;
}

size_t utf8_length(const char *data, size_t len)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)data;
	size_t count;
	uint32_t code;

	if (bytes[0] < 0x80)
		return 1;
	count = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || count > len)
		return 0;
	code = bytes[0] & (0x7f >> count);
	for (size_t i = 1; i < count; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < least[count] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0;
	return count;
}

int text_put_visible(struct text *text, const char *string)
{
	for (size_t left = strlen(string); left;) {
		const unsigned char *at = (const unsigned char *)string;
		size_t len = utf8_length(string, left);

		if (!len || at[0] < ' ' || at[0] == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0)) {
			text_printf(text, "\\x%02x", at[0]);
			len = 1;
		} else {
			text_append(text, string, len);
		}
		string += len;
		left -= len;
	}
	return text_status(text);
}

void text_truncate(struct text *text, size_t len)
{
	if (len >= text->len)
		return;
	text->len = len;
	text->data[len] = '\0';
}

void text_free(struct text *text)
{
	free(text->data);
	*text = (struct text){ 0 };
}

size_t utf8_encode(uint32_t code, char *out)
{
	size_t len = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;

	for (size_t i = len - 1; i; i--, code >>= 6)
		out[i] = (char)(0x80 | (code & 0x3f));
	out[0] = (char)(len == 1 ? code : (0xf00U >> len) | code);
	return len;
}

uint64_t hash_bytes(const void *data, size_t len)
{
	const unsigned char *bytes = data;
	uint64_t hash = 0xcbf29ce484222325;

	for (size_t i = 0; i < len; i++)
		hash = (hash ^ bytes[i]) * 0x100000001b3;
	return hash;
}
