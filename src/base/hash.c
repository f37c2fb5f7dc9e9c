/* The FNV-1a hash. Exported trees store these hashes, so the function must not change. */
#include "base/hash.h"

#define FNV_OFFSET_BASIS UINT64_C(0xcbf29ce484222325)

uint64_t hash_bytes(const void *data, size_t len)
{
	const unsigned char *bytes = data;
	uint64_t hash = FNV_OFFSET_BASIS;

	for (size_t i = 0; i < len; i++)
		hash = (hash ^ bytes[i]) * HASH_FNV_PRIME;
	return hash;
}
