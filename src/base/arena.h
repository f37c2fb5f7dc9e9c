/*
 * An arena hands out memory that is freed all at once. It starts as { 0 }. The functions that
 * allocate return NULL when memory runs out.
 */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/base.h"

struct arena {
	struct arena_block *last;
	size_t total; /* how many bytes have been handed out */
};

/* Returns zeroed memory, aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size);

/* Copies @len bytes, and adds a NUL after them. */
char *arena_copy(struct arena *arena, const char *data, size_t len);
char *arena_string(struct arena *arena, const char *string);

/* Frees everything that was handed out. The arena can then be used again. */
void arena_free(struct arena *arena);

#define arena_array(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

static inline void arena_free_auto(struct arena *arena)
{
	arena_free(arena);
}

#endif
