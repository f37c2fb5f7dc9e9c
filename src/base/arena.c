/* An arena is a chain of blocks. Memory is handed out from the newest block, front to back. */
#include "base/arena.h"

#define BLOCK_SIZE 8000
#define ALIGNMENT 8

struct arena_block {
	struct arena_block *previous;
	size_t used;
	size_t size;
	_Alignas(ALIGNMENT) char data[];
};

static struct arena_block *add_block(struct arena *arena, size_t size)
{
	struct arena_block *block = calloc(1, sizeof(*block) + size);

	if (!block)
		return NULL;
	block->previous = arena->last;
	block->size = size;
	arena->last = block;
	return block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	struct arena_block *block = arena->last;
	size_t padded = roundup(size, ALIGNMENT);
	void *memory;

	if (!block || padded > block->size - block->used) {
		block = add_block(arena, MAX(padded, BLOCK_SIZE));
		if (!block)
			return NULL;
	}
	memory = block->data + block->used;
	block->used += padded;
	arena->total += padded;
	return memory;
}

char *arena_copy(struct arena *arena, const char *data, size_t len)
{
	char *copy = arena_alloc(arena, len + 1);

	if (!copy)
		return NULL;
	return memcpy(copy, data, len);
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
