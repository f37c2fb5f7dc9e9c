/*
 * irdma, without a data path. Its rings are in the program's memory, and are made of little-endian
 * quanta of 32 bytes. A quantum is new if its last bit is set in the first lap, and clear in the
 * second. One error completion makes the provider flush all that its queue holds.
 */
#include <endian.h>
#include <rdma/irdma-abi.h>

#include "core/verbs/query.h"
#include "views/uverbs/providers/failing.h"

#define QUANTUM 32
#define OWNER_BYTE (QUANTUM - 1)
#define OWNER 0x80
#define QUANTA_MAX 32768 /* in a queue */
#define QUANTA_IN_CHUNK 8
#define HARDWARE_PAGE 4096
#define CQ_SIZE_LEAST 4
#define GENERATION_E810 2

#define CQE_FLUSH (UINT64_C(1) << 55 | UINT64_C(1) << 16)
#define CQE_IS_SEND (UINT64_C(1) << 62)
#define CQE_OWNER (UINT64_C(1) << 63)
enum { CAUSE_FLUSH = 1, CAUSE_QP_OPERATION = 4 };
enum { CAN_WRITE_WITH_IMMEDIATE = 1, CAN_SEND_WITH_IMMEDIATE = 2, IS_ROCE = 4 };

struct cqe {
	uint64_t length, qp_handle;
	uint32_t source_qp_number, qp_number;
	uint64_t status;
};

static int get_context(struct driver_data *data)
{
	const struct verbs_limits *limits = verbs_limits_of(data->file->context.dev);

	*(struct irdma_alloc_ucontext_resp *)data->out = (struct irdma_alloc_ucontext_resp){
		.kernel_ver = IRDMA_ABI_VER,
		.hw_rev = GENERATION_E810,
		.max_hw_wq_frags = limits->max_sge,
		.max_hw_read_sges = limits->max_sge_rd,
		.max_hw_inline = limits->max_inline_data,
		.max_hw_rq_quanta = QUANTA_MAX,
		.max_hw_wq_quanta = QUANTA_MAX,
		.max_hw_sq_chunk = QUANTA_IN_CHUNK,
		.min_hw_cq_size = CQ_SIZE_LEAST,
		.max_hw_cq_size = limits->max_cqe + 1,
	};
	return 0;
}

static int alloc_pd(struct driver_data *data, struct verbs_pd *pd)
{
	((struct irdma_alloc_pd_resp *)data->out)->pd_id = pd->object.handle;
	return 0;
}

static int create_ah(struct driver_data *data, struct verbs_ah *ah)
{
	((struct irdma_create_ah_resp *)data->out)->ah_id = ah->object.handle;
	return 0;
}

static int create_cq(struct driver_data *data, struct verbs_cq *cq)
{
	const struct irdma_create_cq_req *request = data->in;
	struct failing_rings *rings;

	if (cq->entries < CQ_SIZE_LEAST)
		return -EINVAL;
	rings = failing_add_rings(data, &cq->object, 0);
	if (!rings)
		return -ENOMEM;
	rings->completions = (struct failing_ring){
		.address = request->user_cq_buf,
		.record = request->user_shadow_area,
		.slots = cq->entries,
		.stride = sizeof(struct cqe),
	};
	*(struct irdma_create_cq_resp *)data->out =
		(struct irdma_create_cq_resp){ .cq_id = cq->object.handle, .cq_size = cq->entries };
	return 0;
}

/* How many quanta the provider sets aside for a request of that size. */
static uint32_t quanta_for(uint32_t sges, uint32_t inline_len)
{
	static const struct {
		uint32_t sges, inline_len, quanta;
	} sizes[] = { { 1, 8, 1 }, { 3, 39, 2 }, { 7, 101, 4 } };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (sges <= sizes[i].sges && inline_len <= sizes[i].inline_len)
			return sizes[i].quanta;
	return QUANTA_IN_CHUNK;
}

/* The provider has replaced the counts of requests by the sizes of its rings. */
static int create_qp(struct driver_data *data, struct verbs_qp *qp)
{
	const struct irdma_create_qp_req *request = data->in;
	const struct ibv_qp_cap *cap = &qp->attr.cap;
	const uint64_t send_quanta = (uint64_t)cap->max_send_wr *
		quanta_for(cap->max_send_sge + 1, cap->max_inline_data);
	const uint64_t receive_quanta = quanta_for(cap->max_recv_sge, 0);
	const bool is_roce = protocol_is_roce(data->file->context.dev->ports[0].fixed.protocol);
	struct failing_rings *rings;

	if (!send_quanta || !cap->max_recv_wr ||
	    MAX(send_quanta, cap->max_recv_wr * receive_quanta) > QUANTA_MAX)
		return -EINVAL;
	rings = failing_add_rings(data, &qp->object, 0);
	if (!rings)
		return -ENOMEM;
	rings->handle = request->user_compl_ctx;
	rings->sends = (struct failing_ring){
		.address = request->user_wqe_bufs,
		.slots = send_quanta,
		.stride = QUANTUM,
	};
	rings->receives = (struct failing_ring){
		.address = request->user_wqe_bufs +
			howmany(send_quanta * QUANTUM, HARDWARE_PAGE) * HARDWARE_PAGE,
		.slots = cap->max_recv_wr,
		.stride = receive_quanta * QUANTUM,
	};
	*(struct irdma_create_qp_resp *)data->out = (struct irdma_create_qp_resp){
		.qp_id = qp->number,
		.actual_sq_size = cap->max_send_wr,
		.actual_rq_size = cap->max_recv_wr,
		.qp_caps = CAN_WRITE_WITH_IMMEDIATE,
	};
	if (is_roce)
		((struct irdma_create_qp_resp *)data->out)->qp_caps |= CAN_SEND_WITH_IMMEDIATE |
			IS_ROCE;
	return 0;
}

static uint32_t count_new(const struct verbs_qp *qp, const struct failing_ring *ring)
{
	uint32_t count = 0;
	uint8_t owner;

	while (count < ring->slots &&
	       failing_read(&qp->object, failing_entry(ring, count) + OWNER_BYTE, &owner, 1) &&
	       !(owner & OWNER) != failing_in_odd_lap(ring, count))
		count++;
	return count;
}

static bool peek_send(struct verbs_qp *qp, struct send_work *work)
{
	uint32_t count = count_new(qp, &failing_rings_of(&qp->object)->sends);

	return count > 0 && failing_send(work, 0, count);
}

static bool take_receive(struct verbs_qp *qp, struct receive_work *work)
{
	uint32_t count = count_new(qp, &failing_rings_of(&qp->object)->receives);

	return count > 0 && failing_receive(qp, work, 0, count);
}

static bool complete(struct verbs_cq *cq, const struct completion *completion)
{
	const struct failing_ring *ring = &failing_rings_of(&cq->object)->completions;
	struct cqe cqe = {
		.qp_handle = htole64(failing_rings_of(&completion->qp->object)->handle),
		.qp_number = htole32(completion->qp->number),
	};
	uint64_t status = CQE_FLUSH;
	uint64_t next_read;

	status |= completion->status == IBV_WC_WR_FLUSH_ERR ? CAUSE_FLUSH : CAUSE_QP_OPERATION;
	if (completion->send)
		status |= CQE_IS_SEND;
	if (failing_in_odd_lap(ring, 0))
		status |= CQE_OWNER;
	cqe.status = htole64(status);
	if (!failing_read(&cq->object, ring->record, &next_read, sizeof(next_read)) ||
	    le64toh(next_read) == (ring->done + 1) % ring->slots)
		return false;
	return failing_post(cq, &cqe, sizeof(cqe), OWNER_BYTE, OWNER);
}

const struct provider irdma_provider = {
	.driver_id = RDMA_DRIVER_IRDMA,
	.rings = {
		.peek_send = peek_send,
		.pop_send = failing_pop_send,
		.take_receive = take_receive,
		.complete = complete,
		.poll_doorbells = failing_poll_doorbells,
		.release = failing_release,
		.takes_no_packets = true,
	},
	.get_context = get_context,
	.alloc_pd = alloc_pd,
	.create_ah = create_ah,
	.create_cq = create_cq,
	.create_qp = create_qp,
};
