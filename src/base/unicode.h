/* Single characters in UTF-8 and UTF-16. */
#ifndef BASE_UNICODE_H
#define BASE_UNICODE_H

#include "base/base.h"

#define UTF8_LENGTH_MAX 4

/* Returns the length of the character at the start of @data, or 0 if it is not well-formed. */
size_t utf8_length(const char *data, size_t len);

/* Writes the character @code as 1 to UTF8_LENGTH_MAX bytes, and returns how many. */
size_t utf8_encode(uint32_t code, char *out);

/* Returns the character that two UTF-16 units make together, or 0 if they are not a pair. */
uint32_t surrogate_pair(uint32_t high, uint32_t low);

#endif
