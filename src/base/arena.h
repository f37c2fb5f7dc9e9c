/* Memory that is freed all at once. An arena starts as { 0 }. NULL means out of memory. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/base.h"

struct arena {
	struct arena_block *last;
	size_t total; /* bytes handed out */
};

void *arena_alloc(struct arena *arena, size_t size); /* zeroed */
char *arena_copy(struct arena *arena, const char *data, size_t len); /* adds a NUL */
char *arena_string(struct arena *arena, const char *string);
void arena_free(struct arena *arena);

#define arena_array(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

static inline void arena_free_auto(struct arena *arena)
{
	arena_free(arena);
}

#endif
