/* Big-endian fields of 1 to 64 bits, at any offset in a buffer. Bit 0 is the top bit of byte 0. */
#ifndef BASE_BITS_H
#define BASE_BITS_H

#include "base/base.h"

uint64_t bits_get(const uint8_t *data, unsigned int bit, unsigned int width);

/* A value that does not fit is stored as the largest value that does. */
void bits_put(uint8_t *data, unsigned int bit, unsigned int width, uint64_t value);

#endif
