/* Arenas: a chain of blocks, each used from its start. */
#include "base/arena.h"

#define BLOCK_SIZE 8000

struct arena_block {
	struct arena_block *previous;
	size_t used, size;
	_Alignas(8) char data[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
	struct arena_block *block = arena->last;

	size = roundup(size, 8);
	if (!block || size > block->size - block->used) {
		block = calloc(1, sizeof(*block) + MAX(size, BLOCK_SIZE));
		if (!block)
			return NULL;
		block->previous = arena->last;
		block->size = MAX(size, BLOCK_SIZE);
		arena->last = block;
	}
	block->used += size;
	arena->total += size;
	return block->data + block->used - size;
}

char *arena_copy(struct arena *arena, const char *data, size_t len)
{
	char *copy = arena_alloc(arena, len + 1);

	return copy ? memcpy(copy, data, len) : NULL;
}

char *arena_string(struct arena *arena, const char *string)
{
	return arena_copy(arena, string, strlen(string));
}

void arena_free(struct arena *arena)
{
	while (arena->last) {
		struct arena_block *block = arena->last;

		arena->last = block->previous;
		free(block);
	}
	arena->total = 0;
}
