/*
 * Reading a work queue that lies in the program's memory. A posted entry belongs to the adapter, so
 * several are copied at once, and later requests cost no system call.
 */
#include "views/uverbs/providers/mlx5.h"

#define RECORD_BYTES 8

int mlx5_check_memory(struct address_space *memory, struct memory_range buffer, uint64_t record)
{
	if (buffer.address > UINT64_MAX - buffer.len || record > UINT64_MAX - RECORD_BYTES)
		return -EINVAL;
	if (buffer.len && memory->ops->check(memory, buffer, true) < 0)
		return -EFAULT;
	if (memory->ops->check(memory, (struct memory_range){ record, RECORD_BYTES }, false) < 0)
		return -EFAULT;
	return 0;
}

int mlx5_ring_init(struct mlx5_ring *ring, size_t bytes_ahead)
{
	if (!ring->count)
		return 0;
	ring->copy_room = MIN(ring->count, bytes_ahead / ring->stride);
	ring->copy = calloc(ring->copy_room, ring->stride);
	return ring->copy ? 0 : -ENOMEM;
}

void mlx5_ring_free(struct mlx5_ring *ring)
{
	free(ring->copy);
}

void mlx5_ring_reset(struct mlx5_ring *ring)
{
	ring->producer = 0;
	ring->consumer = 0;
	ring->copy_next = 0;
	ring->copy_end = 0;
}

void mlx5_ring_read_record(struct mlx5_ring *ring)
{
	uint32_t record;

	if (address_space_read(ring->memory, ring->record, &record, sizeof(record)) == 0)
		ring->producer = be32toh(record);
}

uint32_t mlx5_ring_posted(const struct mlx5_ring *ring)
{
	uint16_t posted = ring->producer - ring->consumer;

	return MIN(posted, ring->count);
}

bool mlx5_ring_copy(struct mlx5_ring *ring, uint32_t index)
{
	size_t entries = MIN(mlx5_ring_posted(ring), ring->copy_room);
	size_t first = index & (ring->count - 1);
	size_t before_end = MIN(entries, ring->count - first);
	struct memory_range ranges[] = {
		{ ring->buffer + first * ring->stride, before_end * ring->stride },
		{ ring->buffer, (entries - before_end) * ring->stride },
	};

	ring->copy_next = 0;
	ring->copy_end = 0;
	if (!entries ||
	    ring->memory->ops->read(ring->memory, ranges, ranges[1].len ? 2 : 1, ring->copy) < 0)
		return false;
	ring->copy_end = entries;
	return true;
}

const void *mlx5_ring_peek(struct mlx5_ring *ring, uint32_t entries)
{
	if (entries > mlx5_ring_posted(ring))
		return NULL;
	if (ring->copy_next + entries > ring->copy_end)
		mlx5_ring_copy(ring, ring->consumer);
	if (ring->copy_next + entries > ring->copy_end)
		return NULL;
	return ring->copy + (size_t)ring->copy_next * ring->stride;
}

void mlx5_ring_pop(struct mlx5_ring *ring, uint32_t entries)
{
	ring->consumer += entries;
	ring->copy_next = MIN(ring->copy_next + entries, ring->copy_end);
}
