/* A 64-bit FNV-1a hash. It is meant for tables and for noticing a change, and is not secure. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/base.h"

#define HASH_FNV_PRIME UINT64_C(0x100000001b3)

/* 2^64 divided by the golden ratio. Multiplying by it spreads similar keys far apart. */
#define HASH_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

uint64_t hash_bytes(const void *data, size_t len);

static inline uint64_t hash_string(const char *text)
{
	return hash_bytes(text, strlen(text));
}

/* For a table whose slot is chosen by the low bits. The shifts fold the high bits into those. */
static inline uint64_t hash_number(uint64_t number)
{
	uint64_t mixed = (number ^ (number >> 32)) * HASH_GOLDEN_RATIO;

	return mixed ^ (mixed >> 29);
}

#endif
