/*
 * A growing byte string. It starts as { 0 }. A failed allocation is remembered, so a run of
 * appends needs one check: each append, and text_status(), returns 0 or -ENOMEM.
 */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/base.h"

struct text {
	char *data; /* NUL-terminated, or NULL while empty */
	size_t len, room;
	bool failed;
};

int text_append(struct text *text, const void *data, size_t len);
int text_put(struct text *text, const char *string);
PRINTF(2, 3) int text_printf(struct text *text, const char *format, ...);

/* Appends @string with control characters and broken UTF-8 spelled as \xNN. */
int text_put_visible(struct text *text, const char *string);

/* Appends the rest of @fd. Returns 0, any errno of read(), or -EFBIG rather than pass @limit. */
int text_read(struct text *text, int fd, size_t limit);

void text_truncate(struct text *text, size_t len);
void text_free(struct text *text);

static inline const char *text_string(const struct text *text)
{
	return text->data ?: "";
}

static inline int text_status(const struct text *text)
{
	return text->failed ? -ENOMEM : 0;
}

static inline void text_free_auto(struct text *text)
{
	text_free(text);
}

/* The length of the well-formed UTF-8 character at the start of @data, or 0. */
size_t utf8_length(const char *data, size_t len);

/* Writes the character as 1 to 4 bytes, and returns how many. */
size_t utf8_encode(uint32_t code, char *out);

/* The character that two UTF-16 units make together, or 0 if they are no pair. */
static inline uint32_t surrogate_pair(uint32_t high, uint32_t low)
{
	if (high >> 10 != 0x36 || low >> 10 != 0x37)
		return 0;
	return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

/* A 64-bit FNV-1a hash: for tables and for noticing change, not for secrets. */
uint64_t hash_bytes(const void *data, size_t len);

static inline uint64_t hash_string(const char *text)
{
	return hash_bytes(text, strlen(text));
}

#endif
