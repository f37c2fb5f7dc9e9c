/*
 * mlx4, without a data path. Its rings are in the program's memory, and are big-endian. An entry of
 * the send queue or of a CQ is new if its top bit is clear in the first lap, and set in the second.
 */
#include <endian.h>
#include <rdma/mlx4-abi.h>

#include "views/uverbs/providers/failing.h"

#define QP_NUMBERS (1U << 24)
#define OWNER 0x80
#define SEGMENT_SIZE 16
#define LOG_SEND_SLOTS_MAX 17
#define LOG_SEND_STRIDE_MAX 11
#define INLINE_RECEIVE_MAX 4096
#define CONSUMED_MASK 0xffffff

enum { CQE_IS_SEND = 0x40, CQE_ERROR = 0x1e };
enum { SYNDROME_QP_OPERATION = 0x02, SYNDROME_FLUSH = 0x05 };

struct error_cqe {
	uint32_t qp_number;
	uint32_t reserved[5];
	uint16_t wqe_index;
	uint8_t vendor_syndrome, syndrome;
	uint8_t reserved2[3];
	uint8_t owner_opcode;
};

static int get_context(struct driver_data *data)
{
	*(struct mlx4_ib_alloc_ucontext_resp *)data->out = (struct mlx4_ib_alloc_ucontext_resp){
		.qp_tab_size = QP_NUMBERS,
		.cqe_size = sizeof(struct error_cqe),
	};
	return 0;
}

/* Zeros would read as a new entry, so the one after the newest is always marked as old. */
static bool mark_as_old(const struct verbs_object *object, const struct failing_ring *ring,
			uint32_t ahead, size_t owner_byte)
{
	const uint8_t owner = failing_in_odd_lap(ring, ahead) ? OWNER : 0;

	return failing_write(object, failing_entry(ring, ahead) + owner_byte, &owner, 1);
}

static int create_cq(struct driver_data *data, struct verbs_cq *cq)
{
	const struct mlx4_ib_create_cq *request = data->in;
	struct failing_rings *rings = failing_add_rings(data, &cq->object, 0);

	if (!rings)
		return -ENOMEM;
	rings->completions = (struct failing_ring){
		.address = request->buf_addr,
		.record = request->db_addr,
		.slots = failing_round_up(cq->entries + 1),
		.stride = sizeof(struct error_cqe),
	};
	cq->entries = rings->completions.slots - 1;
	((struct mlx4_ib_create_cq_resp *)data->out)->cqn = cq->object.handle;
	if (!mark_as_old(&cq->object, &rings->completions, 0,
			 offsetof(struct error_cqe, owner_opcode)))
		return -EFAULT;
	return 0;
}

static int create_srq(struct driver_data *data, struct verbs_srq *srq)
{
	srq->attr.max_wr = failing_round_up(srq->attr.max_wr + 1) - 1;
	((struct mlx4_ib_create_srq_resp *)data->out)->srqn = srq->object.handle;
	return 0;
}

static void reset(struct verbs_qp *qp)
{
	struct failing_rings *rings = failing_rings_of(&qp->object);

	rings->sends.done = rings->receives.done = 0;
	mark_as_old(&qp->object, &rings->sends, 0, 0);
}

static int create_qp(struct driver_data *data, struct verbs_qp *qp)
{
	const struct mlx4_ib_create_qp *request = data->in;
	struct ibv_qp_cap *cap = &qp->attr.cap;
	struct failing_rings *rings;

	if (request->log_sq_bb_count > LOG_SEND_SLOTS_MAX ||
	    request->log_sq_stride > LOG_SEND_STRIDE_MAX ||
	    request->inl_recv_sz > INLINE_RECEIVE_MAX)
		return -EINVAL;
	rings = failing_add_rings(data, &qp->object, 0);
	if (!rings)
		return -ENOMEM;
	rings->sends = (struct failing_ring){
		.address = request->buf_addr,
		.slots = BIT(request->log_sq_bb_count),
		.stride = BIT(request->log_sq_stride),
	};
	if (!qp->srq) {
		cap->max_recv_wr = failing_round_up(cap->max_recv_wr);
		cap->max_recv_sge = failing_round_up(cap->max_recv_sge);
		rings->receives.record = request->db_addr;
		rings->receives.slots = cap->max_recv_wr;
		rings->receives.stride = failing_round_up(
			MAX(cap->max_recv_sge * SEGMENT_SIZE, request->inl_recv_sz));
	}
	/* The queue with the larger entries comes first. */
	if (rings->receives.stride > rings->sends.stride)
		rings->sends.address += (uint64_t)rings->receives.slots * rings->receives.stride;
	return mark_as_old(&qp->object, &rings->sends, 0, 0) ? 0 : -EFAULT;
}

static bool peek_send(struct verbs_qp *qp, struct send_work *work)
{
	const struct failing_ring *ring = &failing_rings_of(&qp->object)->sends;
	uint8_t owner;

	if (!failing_read(&qp->object, failing_entry(ring, 0), &owner, 1) ||
	    !(owner & OWNER) != failing_in_odd_lap(ring, 0))
		return false;
	return failing_send(work, ring->done, 1);
}

static bool take_receive(struct verbs_qp *qp, struct receive_work *work)
{
	const struct failing_ring *ring = &failing_rings_of(&qp->object)->receives;
	uint32_t posted;

	if (!failing_read(&qp->object, ring->record, &posted, sizeof(posted)) ||
	    (uint16_t)be32toh(posted) == (uint16_t)ring->done)
		return false;
	return failing_receive(qp, work, ring->done, 1);
}

static bool complete(struct verbs_cq *cq, const struct completion *completion)
{
	const struct failing_ring *ring = &failing_rings_of(&cq->object)->completions;
	const size_t owner_byte = offsetof(struct error_cqe, owner_opcode);
	struct error_cqe cqe = {
		.qp_number = htobe32(completion->qp->number),
		.wqe_index = htobe16(completion->send ? completion->send->id : 0),
		.syndrome = completion->status == IBV_WC_WR_FLUSH_ERR ? SYNDROME_FLUSH :
									SYNDROME_QP_OPERATION,
		.owner_opcode = CQE_ERROR,
	};
	uint32_t consumed;

	if (completion->send)
		cqe.owner_opcode |= CQE_IS_SEND;
	if (!failing_in_odd_lap(ring, 0))
		cqe.owner_opcode |= OWNER;
	if (!failing_read(&cq->object, ring->record, &consumed, sizeof(consumed)) ||
	    ((ring->done - be32toh(consumed)) & CONSUMED_MASK) >= cq->entries)
		return false;
	return mark_as_old(&cq->object, ring, 1, owner_byte) &&
		failing_post(cq, &cqe, sizeof(cqe), owner_byte, OWNER);
}

const struct provider mlx4_provider = {
	.driver_id = RDMA_DRIVER_MLX4,
	.rings = {
		.peek_send = peek_send,
		.pop_send = failing_pop_send,
		.take_receive = take_receive,
		.complete = complete,
		.poll_doorbells = failing_poll_doorbells,
		.reset = reset,
		.release = failing_release,
		.takes_no_packets = true,
	},
	.get_context = get_context,
	.create_cq = create_cq,
	.create_srq = create_srq,
	.create_qp = create_qp,
};
