/* Text files as editors save them. */
#ifndef BASE_TEXTFILE_H
#define BASE_TEXTFILE_H

#include "base/error.h"
#include "base/text.h"

#define TEXTFILE_SIZE_MAX (8 << 20)
#define BYTE_ORDER_MARK_IN_UTF8 "\xef\xbb\xbf"

/* Appends the file's bytes to @out. Returns -EFBIG if they are more than TEXTFILE_SIZE_MAX. */
int textfile_read(const char *path, struct text *out, struct rdmasim_error *err);

/*
 * Turns UTF-8 or UTF-16, with or without a byte-order mark and with any line ending, into UTF-8
 * whose lines end in '\n'. @name is the file's name, for error messages.
 */
int textfile_decode(const char *name, const char *data, size_t len, struct text *out,
		    struct rdmasim_error *err);

#endif
