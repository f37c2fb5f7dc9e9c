/*
 * efa, without a data path. Its rings are shared pages, and are little-endian. Each doorbell is on
 * a page of its own, and holds the low 16 bits of the program's count of entries.
 */
#include <endian.h>
#include <rdma/efa-abi.h>
#include <unistd.h>

#include "core/verbs/query.h"
#include "views/uverbs/providers/failing.h"

#define SEND_SIZE 64
#define SEND_SIZE_MAX 128
#define SENDS_LEAST 32
#define SLOTS_MAX 65536
#define LAST_SEGMENT BIT(31)

enum { CQE_PHASE = 0x01, CQE_IS_SEND = 0x02, CQE_IS_RECEIVE = 0x04 };
enum { STATUS_FLUSHED = 1, STATUS_QP_ERROR = 2 };

struct receive_segment {
	uint64_t address;
	uint16_t id, length;
	uint32_t key_and_flags;
};

struct cqe_head {
	uint16_t id;
	uint8_t status, flags;
	uint16_t qp_number, length;
};

static int get_context(struct driver_data *data)
{
	const struct verbs_limits *limits = verbs_limits_of(data->file->context.dev);

	*(struct efa_ibv_alloc_ucontext_resp *)data->out = (struct efa_ibv_alloc_ucontext_resp){
		.cmds_supp_udata_mask = EFA_USER_CMDS_SUPP_UDATA_QUERY_DEVICE |
			EFA_USER_CMDS_SUPP_UDATA_CREATE_AH,
		.sub_cqs_per_cq = 1,
		.inline_buf_size = limits->max_inline_data,
		.max_llq_size = MIN(limits->max_qp_wr, SLOTS_MAX) * SEND_SIZE,
		.min_sq_wr = MIN(limits->max_qp_wr, SENDS_LEAST),
	};
	return 0;
}

static int query_device(struct driver_data *data)
{
	const struct verbs_limits *limits = verbs_limits_of(data->file->context.dev);

	*(struct efa_ibv_ex_query_device_resp *)data->out = (struct efa_ibv_ex_query_device_resp){
		.max_sq_wr = limits->max_qp_wr,
		.max_rq_wr = limits->max_qp_wr,
		.max_sq_sge = limits->max_sge,
		.max_rq_sge = limits->max_sge,
		.device_caps = EFA_QUERY_DEVICE_CAPS_CQ_NOTIFICATIONS,
	};
	return 0;
}

static int alloc_pd(struct driver_data *data, struct verbs_pd *pd)
{
	((struct efa_ibv_alloc_pd_resp *)data->out)->pdn = pd->object.handle;
	return 0;
}

static int create_ah(struct driver_data *data, struct verbs_ah *ah)
{
	((struct efa_ibv_create_ah_resp *)data->out)->efa_address_handle = ah->object.handle;
	return 0;
}

static int create_cq(struct driver_data *data, struct verbs_cq *cq)
{
	const struct efa_ibv_create_cq *request = data->in;
	const size_t page = getpagesize();
	const size_t len = (size_t)cq->entries * request->cq_entry_size;
	struct failing_rings *rings;

	if (request->num_sub_cqs != 1 || request->cq_entry_size < sizeof(struct cqe_head) ||
	    request->cq_entry_size > FAILING_ENTRY_MAX || !len)
		return -EINVAL;
	rings = failing_add_rings(data, &cq->object, page + len);
	if (!rings)
		return -ENOMEM;
	rings->completions = (struct failing_ring){
		.address = page,
		.slots = cq->entries,
		.stride = request->cq_entry_size,
	};
	*(struct efa_ibv_create_cq_resp *)data->out = (struct efa_ibv_create_cq_resp){
		.comp_mask = EFA_CREATE_CQ_RESP_DB_OFF,
		.db_mmap_key = rings->pages.offset,
		.q_mmap_key = rings->pages.offset + page,
		.q_mmap_size = len,
		.cq_idx = cq->object.handle,
	};
	return 0;
}

/* The pages hold the two doorbells, then the send queue, and then the receive queue. */
static int create_qp(struct driver_data *data, struct verbs_qp *qp)
{
	const struct efa_ibv_create_qp *request = data->in;
	const size_t page = getpagesize();
	const uint32_t sends = MAX(qp->attr.cap.max_send_wr, 1);
	const uint32_t segments = MAX(request->rq_ring_size / sizeof(struct receive_segment), 1);
	const size_t receives_at = 2 * page + howmany((size_t)request->sq_ring_size, page) * page;
	struct failing_rings *rings;

	if (request->sq_ring_size / sends > SEND_SIZE_MAX || MAX(sends, segments) > SLOTS_MAX)
		return -EINVAL;
	rings = failing_add_rings(data, &qp->object, receives_at + request->rq_ring_size);
	if (!rings)
		return -ENOMEM;
	rings->sends = (struct failing_ring){
		.address = 2 * page,
		.slots = sends,
		.stride = request->sq_ring_size / sends,
	};
	rings->receives = (struct failing_ring){
		.record = page,
		.address = receives_at,
		.slots = segments,
		.stride = sizeof(struct receive_segment),
	};
	*(struct efa_ibv_create_qp_resp *)data->out = (struct efa_ibv_create_qp_resp){
		.sq_db_mmap_key = rings->pages.offset + rings->sends.record,
		.rq_db_mmap_key = rings->pages.offset + rings->receives.record,
		.llq_desc_mmap_key = rings->pages.offset + rings->sends.address,
		.rq_mmap_key = rings->pages.offset + rings->receives.address,
		.rq_mmap_size = request->rq_ring_size,
	};
	return 0;
}

/* How many entries the program is ahead of us, or we of it. */
static uint16_t lead_of(const struct verbs_object *object, const struct failing_ring *ring)
{
	uint16_t count;

	if (!failing_read(object, ring->record, &count, sizeof(count)))
		return 0;
	return le16toh(count) - ring->done;
}

static bool peek_send(struct verbs_qp *qp, struct send_work *work)
{
	const struct failing_ring *ring = &failing_rings_of(&qp->object)->sends;
	uint16_t id;

	return lead_of(&qp->object, ring) > 0 &&
		failing_read(&qp->object, failing_entry(ring, 0), &id, sizeof(id)) &&
		failing_send(work, id, 1);
}

/* A request has an entry for each of its SGEs. */
static bool take_receive(struct verbs_qp *qp, struct receive_work *work)
{
	const struct failing_ring *ring = &failing_rings_of(&qp->object)->receives;
	const uint32_t posted = MIN(lead_of(&qp->object, ring), WORK_SGES_MAX);
	struct receive_segment segment;

	for (uint32_t i = 0; i < posted; i++) {
		if (!failing_read(&qp->object, failing_entry(ring, i), &segment, sizeof(segment)))
			return false;
		if (le32toh(segment.key_and_flags) & LAST_SEGMENT)
			return failing_receive(qp, work, segment.id, i + 1);
	}
	return false;
}

static void reset(struct verbs_qp *qp)
{
	struct failing_rings *rings = failing_rings_of(&qp->object);
	const uint32_t zero = 0;

	rings->sends.done = rings->receives.done = 0;
	failing_write(&qp->object, rings->sends.record, &zero, sizeof(zero));
	failing_write(&qp->object, rings->receives.record, &zero, sizeof(zero));
}

static bool complete(struct verbs_cq *cq, const struct completion *completion)
{
	const struct failing_ring *ring = &failing_rings_of(&cq->object)->completions;
	const uint16_t unread = -lead_of(&cq->object, ring);
	struct cqe_head cqe = {
		.id = completion->send ? completion->send->id : completion->receive->id,
		.status = completion->status == IBV_WC_WR_FLUSH_ERR ? STATUS_FLUSHED :
								      STATUS_QP_ERROR,
		.flags = completion->send ? CQE_IS_SEND : CQE_IS_RECEIVE,
		.qp_number = htole16(completion->qp->number),
	};

	if (failing_in_odd_lap(ring, 0))
		cqe.flags |= CQE_PHASE;
	return unread < ring->slots &&
		failing_post(cq, &cqe, sizeof(cqe), offsetof(struct cqe_head, flags), CQE_PHASE);
}

const struct provider efa_provider = {
	.driver_id = RDMA_DRIVER_EFA,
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
	.query_device = query_device,
	.alloc_pd = alloc_pd,
	.create_ah = create_ah,
	.create_cq = create_cq,
	.create_qp = create_qp,
};
