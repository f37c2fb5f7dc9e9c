/*
 * What the files of the mlx5 provider share. The program keeps its rings and their doorbell records
 * in its own heap, so each access to them is a system call. Only the UARs, which are the pages of
 * doorbell registers, are mapped on both sides.
 */
#ifndef VIEWS_UVERBS_PROVIDERS_MLX5_H
#define VIEWS_UVERBS_PROVIDERS_MLX5_H

#include <infiniband/mlx5dv.h>
#include <rdma/mlx5-abi.h>

#include "views/uverbs/provider.h"

#define MLX5_RING_MAX 32768 /* entries of a work queue, whose counters have 16 bits */
#define MLX5_SEGMENT 16 /* bytes; a request is made of segments */
#define MLX5_SEND_BYTES_MAX 1024 /* of one request */
#define MLX5_RECEIVE_BYTES_MAX 512
#define MLX5_REGISTER_BYTES 512 /* a send doorbell register, whose halves are used in turn */
#define MLX5_UARS_MAX 1024 /* of one context */
#define MLX5_NUMBER_MASK 0xffffff

/* It is file->state. */
struct mlx5_state {
	VEC(struct mlx5_uar *) uars; /* by page id; a free id has NULL */
	bool has_fixed_uar; /* an older library maps its UAR by itself; it has the page id 0 */
	uint8_t cqe_version;
	struct shared_pages clock;
};

/* A QP or a CQ, as one of those that share a UAR's registers. */
struct mlx5_bell {
	struct verbs_object *object;
	uint64_t record; /* the address of the word that says what the doorbell was for */
	struct mlx5_uar *uar; /* NULL until it is attached */
	size_t position; /* among the UAR's QPs, or its CQs */
};

/* A work queue, with a copy of the requests that are next in turn. */
struct mlx5_ring {
	struct address_space *memory; /* the QP or the SRQ holds it */
	uint64_t buffer, record;
	uint32_t count, stride; /* of its entries; the count is 0 or a power of two */
	uint16_t producer, consumer; /* the producer is as the record last showed it */

	uint8_t *copy;
	uint32_t copy_room, copy_next, copy_end; /* in entries */
};

struct mlx5_qp {
	struct mlx5_ring sends, receives;
	struct mlx5_bell bell;
	uint32_t user_index;
	bool has_signatures; /* each receive request starts with a segment that holds one */
};

static inline struct mlx5_state *mlx5_state_of(const struct verbs_ucontext *context)
{
	return uverbs_file_of(context)->state;
}

/* The adapter's number for a PD, a CQ or an SRQ. It is never 0, so no doorbell is. */
static inline uint32_t mlx5_number_of(const struct verbs_object *object)
{
	return object->handle + 1;
}

/* mlx5_doorbells.c */

extern const struct method mlx5_uar_methods[];

int mlx5_add_fixed_uar(struct uverbs_file *file);
void mlx5_free_uars(struct uverbs_file *file);
bool mlx5_has_uar(const struct mlx5_state *state, uint32_t page_id);
/* The bell has its object and its record. Returns 0, -EINVAL for a bad @page_id, or -ENOMEM. */
int mlx5_attach_bell(struct mlx5_bell *bell, uint32_t page_id);
void mlx5_detach_bell(struct mlx5_bell *bell);
/* Acts on a CQ's record now, if a doorbell that may be for that CQ has not been dealt with. */
void mlx5_catch_up_arming(struct mlx5_bell *bell);
bool mlx5_poll_doorbells(struct verbs_ucontext *context);

/* mlx5_ring.c */

/* Whether the kernel could pin a buffer and the doorbell record that goes with it. */
int mlx5_check_memory(struct address_space *memory, struct memory_range buffer, uint64_t record);
/* The caller has set the members up to @stride. Returns 0 or -ENOMEM. */
int mlx5_ring_init(struct mlx5_ring *ring, size_t bytes_ahead);
void mlx5_ring_free(struct mlx5_ring *ring);
void mlx5_ring_reset(struct mlx5_ring *ring);
void mlx5_ring_read_record(struct mlx5_ring *ring);
/* How many entries are posted, as far as is known. It is at most the ring's count. */
uint32_t mlx5_ring_posted(const struct mlx5_ring *ring);
/* Replaces the copy by as many posted entries as fit, which are taken to start at @index. */
bool mlx5_ring_copy(struct mlx5_ring *ring, uint32_t index);
/* The next @entries in one piece, or NULL if they are not posted or cannot be read. */
const void *mlx5_ring_peek(struct mlx5_ring *ring, uint32_t entries);
void mlx5_ring_pop(struct mlx5_ring *ring, uint32_t entries);

/* mlx5_send.c */

/* @record is the QP's send record, in host order. */
void mlx5_note_sends(struct verbs_qp *qp, uint32_t record);
bool mlx5_peek_send(struct verbs_qp *qp, struct send_work *work);
void mlx5_pop_send(struct verbs_qp *qp, const struct send_work *work);

/* mlx5_receive.c */

int mlx5_create_srq(struct driver_data *data, struct verbs_srq *srq);
void mlx5_release_srq(struct verbs_object *object);
bool mlx5_take_receive(struct verbs_qp *qp, struct receive_work *work);
uint32_t mlx5_count_receives(struct verbs_srq *srq);

/* mlx5_cq.c */

int mlx5_create_cq(struct driver_data *data, struct verbs_cq *cq);
int mlx5_resize_cq(struct driver_data *data, struct verbs_cq *cq, uint32_t entries);
void mlx5_release_cq(struct verbs_object *object);
/* @record is the CQ's arming record, in host order. */
void mlx5_note_arming(struct verbs_cq *cq, uint32_t record);
bool mlx5_complete(struct verbs_cq *cq, const struct completion *completion);

#endif
