/* Growing byte strings. */
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

#define ROOM_MIN 64
#define READ_BLOCK_SIZE 16384

#define ASCII_DELETE 0x7f

/* In UTF-8, the C1 control characters are the byte 0xc2 and then a byte below 0xa0. */
#define C1_FIRST_BYTE 0xc2
#define C1_SECOND_BYTE_END 0xa0

/* Makes room for @more bytes and a NUL. Returns false if this or an earlier allocation failed. */
static bool reserve(struct text *text, size_t more)
{
	size_t room;
	char *data;

	if (text->failed)
		return false;
	if (text->data && more < text->room - text->len)
		return true;
	room = MAX(text->room * 2, ROOM_MIN);
	room = MAX(room, text->len + more + 1);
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
	if (len > 0)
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

	/* The first attempt uses the room that is left, and tells how much room is needed. */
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
	char block[READ_BLOCK_SIZE];
	ssize_t got;

	while ((got = read(fd, block, sizeof(block))) > 0) {
		if (text->len + got > limit)
			return -EFBIG;
		if (text_append(text, block, got) < 0)
			return -ENOMEM;
	}
	if (got < 0)
		return last_error();
	return 0;
}

/* @character must be well-formed UTF-8. */
static bool is_control_character(const char *character)
{
	const uint8_t *bytes = (const uint8_t *)character;

	if (bytes[0] < ' ' || bytes[0] == ASCII_DELETE)
		return true;
	return bytes[0] == C1_FIRST_BYTE && bytes[1] < C1_SECOND_BYTE_END;
}

int text_put_visible(struct text *text, const char *string)
{
	const char *end = string + strlen(string);
	const char *at = string;

	while (at < end) {
		size_t len = utf8_length(at, end - at);

		if (len == 0 || is_control_character(at)) {
			text_printf(text, "\\x%02x", (unsigned char)*at);
			at++;
		} else {
			text_append(text, at, len);
			at += len;
		}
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
