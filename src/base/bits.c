/* Big-endian bit fields. */
#include "base/bits.h"

uint64_t bits_get(const uint8_t *data, unsigned int bit, unsigned int width)
{
	unsigned int end = bit + width;
	unsigned __int128 value = 0;

	for (unsigned int i = bit / 8; i < howmany(end, 8); i++)
		value = value << 8 | data[i];
	return (value >> (-end % 8)) & (UINT64_MAX >> (64 - width));
}

void bits_put(uint8_t *data, unsigned int bit, unsigned int width, uint64_t value)
{
	unsigned int end = bit + width;
	uint64_t largest = UINT64_MAX >> (64 - width);
	unsigned __int128 bits = (unsigned __int128)MIN(value, largest) << (-end % 8);
	unsigned __int128 mask = (unsigned __int128)largest << (-end % 8);

	for (unsigned int i = howmany(end, 8); i-- > bit / 8; bits >>= 8, mask >>= 8)
		data[i] = (data[i] & ~mask) | bits;
}
