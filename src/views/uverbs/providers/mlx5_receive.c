/*
 * The receive queues of mlx5. A request is a list of pointers, which an invalid key may end early.
 * A QP's own queue is a ring. An SRQ is a list, in which each request starts with the index of the
 * next. Posting rings no doorbell, so the record is read whenever a queue seems to be empty.
 */
#include "views/uverbs/providers/mlx5.h"

#define SRQ_STRIDE_MIN 32
#define SRQ_BYTES_AHEAD 4096

_Static_assert(MLX5_RECEIVE_BYTES_MAX / MLX5_SEGMENT <= WORK_SGES_MAX, "any request fits");

struct mlx5_srq {
	struct mlx5_ring ring;
	uint32_t next; /* the index of the oldest request */
};

int mlx5_create_srq(struct driver_data *data, struct verbs_srq *srq)
{
	const struct mlx5_ib_create_srq *in = data->in;
	struct mlx5_ib_create_srq_resp *out = data->out;
	struct address_space *memory = srq->object.memory;
	uint64_t count = round_up_to_power((uint64_t)srq->attr.max_wr + 1);
	uint64_t stride = round_up_to_power(((uint64_t)srq->attr.max_sge + 1) * MLX5_SEGMENT);

	stride = MAX(stride, SRQ_STRIDE_MIN);
	if (in->reserved0 || in->reserved1 || count > MLX5_RING_MAX ||
	    stride > MLX5_RECEIVE_BYTES_MAX)
		return -EINVAL;

	int ret = mlx5_check_memory(memory, (struct memory_range){ in->buf_addr, count * stride },
				    in->db_addr);

	if (ret < 0)
		return ret;

	struct mlx5_srq *rings = calloc(1, sizeof(*rings));

	if (!rings)
		return -ENOMEM;
	srq->object.rings = rings;
	rings->ring = (struct mlx5_ring){ .memory = memory,
					  .buffer = in->buf_addr,
					  .record = in->db_addr,
					  .count = count,
					  .stride = stride };
	srq->attr.max_wr = count - 1;
	out->srqn = mlx5_number_of(&srq->object);
	return mlx5_ring_init(&rings->ring, SRQ_BYTES_AHEAD);
}

void mlx5_release_srq(struct verbs_object *object)
{
	struct mlx5_srq *rings = object->rings;

	mlx5_ring_free(&rings->ring);
}

/* Reads the pointers of a request, which start at the offset @first. */
static void read_pointers(const uint8_t *request, size_t first, size_t end,
			  struct receive_work *work)
{
	work->malformed = false;
	work->sge_count = 0;
	for (size_t offset = first; offset < end; offset += MLX5_SEGMENT) {
		struct mlx5_wqe_data_seg pointer;

		memcpy(&pointer, request + offset, sizeof(pointer));
		if (be32toh(pointer.lkey) == MLX5_INVALID_LKEY)
			return;
		work->sges[work->sge_count++] = (struct ibv_sge){
			.addr = be64toh(pointer.addr),
			.length = be32toh(pointer.byte_count),
			.lkey = be32toh(pointer.lkey),
		};
	}
}

static bool has_requests(struct mlx5_ring *ring)
{
	if (ring->count && !mlx5_ring_posted(ring))
		mlx5_ring_read_record(ring);
	return mlx5_ring_posted(ring) > 0;
}

static bool take_own(struct mlx5_qp *rings, struct receive_work *work)
{
	struct mlx5_ring *ring = &rings->receives;
	const uint8_t *request = has_requests(ring) ? mlx5_ring_peek(ring, 1) : NULL;

	if (!request)
		return false;
	work->id = ring->consumer;
	read_pointers(request, rings->has_signatures ? MLX5_SEGMENT : 0, ring->stride, work);
	mlx5_ring_pop(ring, 1);
	return true;
}

/*
 * A list mostly runs in the order of its buffer, so the entries after the oldest request are copied
 * with it. They serve for as long as the links lead to them.
 */
static bool take_shared(struct mlx5_srq *rings, struct receive_work *work)
{
	struct mlx5_ring *ring = &rings->ring;
	struct mlx5_wqe_srq_next_seg link;

	if (!has_requests(ring) ||
	    (ring->copy_next == ring->copy_end && !mlx5_ring_copy(ring, rings->next)))
		return false;

	const uint8_t *request = mlx5_ring_peek(ring, 1);
	uint32_t neighbour = (rings->next + 1) & (ring->count - 1);

	memcpy(&link, request, sizeof(link));
	work->id = rings->next;
	read_pointers(request, sizeof(link), ring->stride, work);
	mlx5_ring_pop(ring, 1);
	rings->next = be16toh(link.next_wqe_index) & (ring->count - 1);
	if (rings->next != neighbour)
		ring->copy_next = ring->copy_end;
	return true;
}

bool mlx5_take_receive(struct verbs_qp *qp, struct receive_work *work)
{
	if (qp->srq)
		return take_shared(qp->srq->object.rings, work);
	return take_own(qp->object.rings, work);
}

uint32_t mlx5_count_receives(struct verbs_srq *srq)
{
	struct mlx5_srq *rings = srq->object.rings;

	mlx5_ring_read_record(&rings->ring);
	return mlx5_ring_posted(&rings->ring);
}
