/* The rings of the rxe driver. Their sizes follow Linux 6.12, drivers/infiniband/sw/rxe. */
#include "views/uverbs/providers/rxe_ring.h"

#define SLOT_SHIFT_MIN 6 /* a cache line */
#define RING_SIZE_MAX (UINT64_C(1) << 31) /* of all its slots; a mapping's size has 32 bits */

static struct rxe_queue_buf *header_of(const struct rxe_ring *ring)
{
	return ring->pages.data;
}

static uint8_t *slot_at(const struct rxe_ring *ring, uint32_t index)
{
	return header_of(ring)->data + (index & ring->mask) * ring->slot_size;
}

static uint32_t programs_index(const struct rxe_ring *ring)
{
	struct rxe_queue_buf *header = header_of(ring);

	if (ring->direction == RING_FROM_PROGRAM)
		return __atomic_load_n(&header->producer_index, __ATOMIC_ACQUIRE) & ring->mask;
	return __atomic_load_n(&header->consumer_index, __ATOMIC_ACQUIRE) & ring->mask;
}

static void set_our_index(struct rxe_ring *ring, uint32_t index)
{
	struct rxe_queue_buf *header = header_of(ring);

	ring->index = index & ring->mask;
	if (ring->direction == RING_FROM_PROGRAM)
		__atomic_store_n(&header->consumer_index, ring->index, __ATOMIC_RELEASE);
	else
		__atomic_store_n(&header->producer_index, ring->index, __ATOMIC_RELEASE);
}

int rxe_ring_init(struct rxe_ring *ring, struct uverbs_file *file,
		  enum rxe_ring_direction direction, uint32_t entries, size_t entry_size)
{
	unsigned int shift = SLOT_SHIFT_MIN;
	uint64_t slots = 1;
	int ret;

	while (((size_t)1 << shift) < entry_size)
		shift++;
	while (slots <= entries)
		slots *= 2;
	if (slots > RING_SIZE_MAX >> shift)
		return -ENOMEM;
	*ring = (struct rxe_ring){ .direction = direction,
				   .slot_size = (size_t)1 << shift,
				   .mask = slots - 1 };
	ret = uverbs_share(file, sizeof(struct rxe_queue_buf) + (slots << shift), &ring->pages);
	if (ret < 0)
		return ret;
	*header_of(ring) =
		(struct rxe_queue_buf){ .log2_elem_size = shift, .index_mask = ring->mask };
	return 0;
}

void rxe_ring_free(struct rxe_ring *ring, struct uverbs_file *file)
{
	uverbs_unshare(file, &ring->pages);
}

struct mminfo rxe_ring_mapping(const struct rxe_ring *ring)
{
	return (struct mminfo){ .offset = ring->pages.offset, .size = ring->pages.len };
}

uint32_t rxe_ring_count(const struct rxe_ring *ring)
{
	if (ring->direction == RING_FROM_PROGRAM)
		return (programs_index(ring) - ring->index) & ring->mask;
	return (ring->index - programs_index(ring)) & ring->mask;
}

void rxe_ring_replace(struct rxe_ring *ring, struct uverbs_file *file, struct rxe_ring *other)
{
	uint32_t held = rxe_ring_count(ring);
	uint32_t count = MIN(held, other->mask);
	uint32_t oldest = ring->index;

	if (ring->direction == RING_TO_PROGRAM) {
		oldest -= held;
		other->index = count;
	}
	for (uint32_t i = 0; i < count; i++)
		memcpy(slot_at(other, i), slot_at(ring, oldest + i), ring->slot_size);
	header_of(other)->producer_index = count;
	rxe_ring_free(ring, file);
	*ring = *other;
}

const uint8_t *rxe_ring_oldest(const struct rxe_ring *ring)
{
	return rxe_ring_count(ring) ? slot_at(ring, ring->index) : NULL;
}

void rxe_ring_pop(struct rxe_ring *ring)
{
	set_our_index(ring, ring->index + 1);
}

void rxe_ring_clear(struct rxe_ring *ring)
{
	set_our_index(ring, programs_index(ring));
}

bool rxe_ring_push(struct rxe_ring *ring, const void *entry, size_t size)
{
	if (rxe_ring_count(ring) == ring->mask)
		return false;
	memcpy(slot_at(ring, ring->index), entry, size);
	set_our_index(ring, ring->index + 1);
	return true;
}
