/*
 * What the providers without a data path share. Their programs make every object, and post requests
 * as on the real adapter, mostly without a system call. So that none waits for ever, the first send
 * ends in IBV_WC_LOC_QP_OP_ERR, and the QP then flushes. Of a request, only its place and its id
 * are read.
 */
#ifndef VIEWS_UVERBS_PROVIDERS_FAILING_H
#define VIEWS_UVERBS_PROVIDERS_FAILING_H

#include "views/uverbs/provider.h"

#define FAILING_ENTRY_MAX 32 /* bytes in a completion */

/* Addresses are offsets in the object's shared pages if it has any, and else the program's own. */
struct failing_ring {
	uint64_t address;
	uint64_t record; /* the address of the program's count of entries, if it keeps one */
	uint32_t slots, stride;
	uint64_t done; /* how many entries have been taken, or given */
};

/* The rings of a QP, a CQ or an SRQ. */
struct failing_rings {
	struct shared_pages pages;
	uint64_t handle; /* the program's pointer to its QP, which some completions carry */
	struct failing_ring sends, receives, completions;
};

static inline struct failing_rings *failing_rings_of(const struct verbs_object *object)
{
	return object->rings;
}

/* The address of the entry that is @ahead entries after the next one. */
static inline uint64_t failing_entry(const struct failing_ring *ring, uint32_t ahead)
{
	return ring->address + (ring->done + ahead) % ring->slots * ring->stride;
}

/* Whether that entry is in the first lap of the ring, or the third, and so on. */
static inline bool failing_in_odd_lap(const struct failing_ring *ring, uint32_t ahead)
{
	return (ring->done + ahead) / ring->slots % 2 == 0;
}

/* The least power of two that is not below @count, which is at most 2^31. */
uint32_t failing_round_up(uint32_t count);

/*
 * Gives a new object empty rings, with @shared_len bytes of shared pages. Returns NULL if memory is
 * short. For the host's first QP of a driver, it warns that no data will move.
 */
struct failing_rings *failing_add_rings(struct driver_data *data, struct verbs_object *object,
					size_t shared_len);

/* Each returns false if the bytes are out of reach. */
bool failing_read(const struct verbs_object *object, uint64_t address, void *data, size_t len);
bool failing_write(const struct verbs_object *object, uint64_t address, const void *data,
		   size_t len);

/* Describes a send that is bound to fail, and takes @slots entries. Returns true. */
bool failing_send(struct send_work *work, uint64_t id, uint32_t slots);

/* Takes a receive request of @slots entries. Returns true. */
bool failing_receive(struct verbs_qp *qp, struct receive_work *work, uint64_t id, uint32_t slots);

/*
 * Writes the CQ's next entry, of @len bytes. The bit @owner_bit of its byte @owner_byte hands the
 * entry over, and so is written last. Whether the program has armed the CQ is not known, so an
 * event always follows.
 */
bool failing_post(struct verbs_cq *cq, const void *entry, size_t len, size_t owner_byte,
		  uint8_t owner_bit);

/* Members of struct verbs_rings. */
void failing_pop_send(struct verbs_qp *qp, const struct send_work *work);
bool failing_poll_doorbells(struct verbs_ucontext *context);
void failing_release(struct verbs_object *object);

extern const struct provider bnxt_re_provider, efa_provider, hfi1_provider, irdma_provider,
	mlx4_provider, siw_provider;

#endif
