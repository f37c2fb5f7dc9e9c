/* One copy of each of many equal strings, which goes with its last user. It starts as { 0 }. */
#ifndef BASE_STRING_POOL_H
#define BASE_STRING_POOL_H

#include "base/map.h"

struct string_pool {
	struct map chains;
};

/* Returns the pool's copy of @string, or NULL if memory is short. */
const char *string_pool_hold(struct string_pool *pool, const char *string);

/* Undoes one string_pool_hold(), which has returned @copy. Does nothing for NULL. */
void string_pool_drop(struct string_pool *pool, const char *copy);

/* Frees all the copies, however many users they have. */
void string_pool_free(struct string_pool *pool);

#endif
