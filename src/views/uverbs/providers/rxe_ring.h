/*
 * A ring that the rxe driver shares with a program: a header with two indexes, and a power of two
 * of slots, one of which stays empty. The program can overwrite all of it. So we keep our own copy
 * of the geometry and of the index that we advance, and mask the other index at each reading.
 */
#ifndef VIEWS_UVERBS_PROVIDERS_RXE_RING_H
#define VIEWS_UVERBS_PROVIDERS_RXE_RING_H

#include <netinet/in.h> /* The next header needs it to come first. */
#include <rdma/rdma_user_rxe.h>

#include "views/uverbs/provider.h"

enum rxe_ring_direction { RING_FROM_PROGRAM, RING_TO_PROGRAM };

/* It starts as { 0 }. Only rxe_ring_free() takes it in that state. */
struct rxe_ring {
	struct shared_pages pages;
	enum rxe_ring_direction direction;
	size_t slot_size;
	uint32_t mask; /* which is also how many entries it holds */
	uint32_t index; /* the consumer's or the producer's, whichever is ours */
};

/* Makes room for at least @entries of @entry_size bytes. Returns 0 or -ENOMEM. */
int rxe_ring_init(struct rxe_ring *ring, struct uverbs_file *file,
		  enum rxe_ring_direction direction, uint32_t entries, size_t entry_size);
void rxe_ring_free(struct rxe_ring *ring, struct uverbs_file *file);

/* What the program must map. */
struct mminfo rxe_ring_mapping(const struct rxe_ring *ring);

uint32_t rxe_ring_count(const struct rxe_ring *ring);

/* Moves as many of the entries of @ring as fit to the new ring @other, and takes its place. */
void rxe_ring_replace(struct rxe_ring *ring, struct uverbs_file *file, struct rxe_ring *other);

/* For RING_FROM_PROGRAM. The first gives the oldest slot, or NULL; copy from it before any check.
 */
const uint8_t *rxe_ring_oldest(const struct rxe_ring *ring);
void rxe_ring_pop(struct rxe_ring *ring);
void rxe_ring_clear(struct rxe_ring *ring);

/* For RING_TO_PROGRAM. Returns false if the ring is full. */
bool rxe_ring_push(struct rxe_ring *ring, const void *entry, size_t size);

#endif
