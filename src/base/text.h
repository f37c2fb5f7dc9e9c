/*
 * A growing byte string. It starts as { 0 }. A failed allocation is remembered, so a run of
 * appends needs one check: each append, and text_status(), returns 0 or -ENOMEM.
 */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/base.h"
#include "base/hash.h"
#include "base/unicode.h"

struct text {
	char *data; /* NUL-terminated, or NULL while empty */
	size_t len;
	size_t room; /* how many bytes are allocated */
	bool failed; /* an allocation has failed */
};

int text_append(struct text *text, const void *data, size_t len);
int text_put(struct text *text, const char *string);
PRINTF(2, 3) int text_printf(struct text *text, const char *format, ...);

/* Appends @string with control characters and broken UTF-8 spelled as \xNN. */
int text_put_visible(struct text *text, const char *string);

/*
 * Appends what is left to read from @fd. Returns 0, -ENOMEM, a negative errno from read(), or
 * -EFBIG if the text would grow longer than @limit.
 */
int text_read(struct text *text, int fd, size_t limit);

/* Shortens the text to @len bytes, unless it is that short already. */
void text_truncate(struct text *text, size_t len);
void text_free(struct text *text);

static inline const char *text_string(const struct text *text)
{
	return text->data ? text->data : "";
}

static inline int text_status(const struct text *text)
{
	return text->failed ? -ENOMEM : 0;
}

static inline void text_free_auto(struct text *text)
{
	text_free(text);
}

#endif
