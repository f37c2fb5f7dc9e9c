/*
 * Big-endian bit fields. A field of 64 bits that does not start on a byte boundary touches nine
 * bytes, so the bytes are gathered in a 128-bit integer.
 */
#include "base/bits.h"

#include <limits.h>

/* Where a field lies in its buffer. */
struct field {
	unsigned int first_byte;
	unsigned int end_byte; /* the byte after the last one that the field touches */
	unsigned int bits_after; /* how many bits of the last byte follow the field */
	uint64_t largest; /* the largest value that fits */
};

static struct field locate_field(unsigned int bit, unsigned int width)
{
	unsigned int end_bit = bit + width;

	return (struct field){
		.first_byte = bit / CHAR_BIT,
		.end_byte = howmany(end_bit, CHAR_BIT),
		.bits_after = roundup(end_bit, CHAR_BIT) - end_bit,
		.largest = UINT64_MAX >> (UINT64_WIDTH - width),
	};
}

uint64_t bits_get(const uint8_t *data, unsigned int bit, unsigned int width)
{
	struct field field = locate_field(bit, width);
	unsigned __int128 bytes = 0;

	for (unsigned int i = field.first_byte; i < field.end_byte; i++)
		bytes = (bytes << CHAR_BIT) | data[i];
	return (bytes >> field.bits_after) & field.largest;
}

void bits_put(uint8_t *data, unsigned int bit, unsigned int width, uint64_t value)
{
	struct field field = locate_field(bit, width);
	unsigned __int128 bits = (unsigned __int128)MIN(value, field.largest) << field.bits_after;
	unsigned __int128 mask = (unsigned __int128)field.largest << field.bits_after;

	for (unsigned int end = field.end_byte; end > field.first_byte; end--) {
		uint8_t *byte = &data[end - 1];

		*byte = (*byte & ~mask) | bits;
		bits >>= CHAR_BIT;
		mask >>= CHAR_BIT;
	}
}
