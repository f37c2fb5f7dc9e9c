/*
 * The provider for soft-RoCE. Its queues are rings in shared pages, and its doorbell is the command
 * POST_SEND. Observable behaviour follows Linux 6.12, drivers/infiniband/sw/rxe.
 */
#include <rdma/ib_user_ioctl_verbs.h>

#include "views/uverbs/providers/rxe_ring.h"

#define CQE_SIZE 72 /* the kernel's own form of a completion shares the slot, and is the larger */
/* The driver passes on the kernel's own flag, which libibverbs reads as IBV_WC_IP_CSUM_OK. */
#define WC_WITH_INVALIDATE BIT(2)

/* So a slot, whose size is a power of two, always has room for a word after a request. */
_Static_assert(sizeof(struct rxe_send_wqe) > 128 && sizeof(struct rxe_send_wqe) <= 248, "has room");

/* What object->rings points to. A CQ and an SRQ have only the first, as has a QP with an SRQ. */
struct rxe_rings {
	struct rxe_ring main, receives;
};

static struct rxe_rings *rings_of(const struct verbs_object *object)
{
	return object->rings;
}

/* The ring of a CQ or an SRQ, or the send queue of a QP. */
static struct rxe_ring *ring_of(const struct verbs_object *object)
{
	return &rings_of(object)->main;
}

/* Work requests. */

/* What each opcode asks for, and how its completion names it. */
static const struct send_kind {
	enum work_opcode opcode;
	enum work_extra extra;
	enum ibv_wc_opcode completion;
} send_kinds[] = {
	[IBV_WR_RDMA_WRITE] = { WORK_WRITE, EXTRA_NONE, IBV_WC_RDMA_WRITE },
	[IBV_WR_RDMA_WRITE_WITH_IMM] = { WORK_WRITE, EXTRA_IMMEDIATE, IBV_WC_RDMA_WRITE },
	[IBV_WR_SEND] = { WORK_SEND, EXTRA_NONE, IBV_WC_SEND },
	[IBV_WR_SEND_WITH_IMM] = { WORK_SEND, EXTRA_IMMEDIATE, IBV_WC_SEND },
	[IBV_WR_RDMA_READ] = { WORK_READ, EXTRA_NONE, IBV_WC_RDMA_READ },
	[IBV_WR_ATOMIC_CMP_AND_SWP] = { WORK_COMPARE_SWAP, EXTRA_NONE, IBV_WC_COMP_SWAP },
	[IBV_WR_ATOMIC_FETCH_AND_ADD] = { WORK_FETCH_ADD, EXTRA_NONE, IBV_WC_FETCH_ADD },
	[IBV_WR_LOCAL_INV] = { WORK_INVALIDATE, EXTRA_NONE, IBV_WC_LOCAL_INV },
	[IBV_WR_BIND_MW] = { WORK_BIND_WINDOW, EXTRA_NONE, IBV_WC_BIND_MW },
	[IBV_WR_SEND_WITH_INV] = { WORK_SEND, EXTRA_INVALIDATE, IBV_WC_SEND },
	[IBV_WR_ATOMIC_WRITE] = { WORK_WRITE, EXTRA_NONE, IBV_WC_ATOMIC_WRITE },
};

static struct send_kind send_kind_of(uint32_t opcode)
{
	if (opcode >= ARRAY_SIZE(send_kinds))
		return (struct send_kind){ .opcode = WORK_MALFORMED };
	return send_kinds[opcode];
}

/* An address handle's number is its handle plus 1. With 0, the request holds the path itself. */
static bool read_destination(const struct verbs_qp *qp, const struct rxe_send_wr *wr,
			     struct send_work *work)
{
	const struct rxe_global_route *route = &wr->wr.ud.av.grh;
	const struct verbs_ah *ah;

	work->remote_qpn = wr->wr.ud.remote_qpn;
	work->remote_qkey = wr->wr.ud.remote_qkey;
	if (!wr->wr.ud.ah_num) {
		work->path.is_global = true;
		memcpy(work->path.grh.dgid.raw, route->dgid.raw, sizeof(route->dgid.raw));
		work->path.grh.flow_label = route->flow_label;
		work->path.grh.sgid_index = route->sgid_index;
		work->path.grh.hop_limit = route->hop_limit;
		work->path.grh.traffic_class = route->traffic_class;
		return true;
	}
	ah = verbs_find(qp->object.context, VERBS_AH, wr->wr.ud.ah_num - 1);
	if (!ah || ah->pd != qp->pd)
		return false;
	work->path = ah->attr;
	return true;
}

/* @data is what follows the request in its slot. The QP's capacities are those of the slot. */
static bool read_sges(const struct verbs_qp *qp, const struct rxe_send_wqe *wqe,
		      const uint8_t *data, struct send_work *work)
{
	if (wqe->dma.num_sge > MIN(qp->attr.cap.max_send_sge, WORK_SGES_MAX))
		return false;
	work->sge_count = wqe->dma.num_sge;
	memcpy(work->sges, data, work->sge_count * sizeof(struct ibv_sge));
	return work->sge_count || !wqe->dma.length;
}

static bool read_message(const struct verbs_qp *qp, const struct rxe_send_wqe *wqe,
			 const uint8_t *data, struct send_work *work)
{
	/* The word of an atomic write is in the request, even if the QP takes no inline data. */
	if (work->is_atomic) {
		work->inline_len = sizeof(uint64_t);
		memcpy(work->inline_data, data, work->inline_len);
		return wqe->dma.length == work->inline_len;
	}
	if (!(wqe->wr.send_flags & IBV_SEND_INLINE))
		return read_sges(qp, wqe, data, work);
	if (wqe->dma.length > MIN(qp->attr.cap.max_inline_data, WORK_INLINE_MAX))
		return false;
	work->inline_len = wqe->dma.length;
	memcpy(work->inline_data, data, work->inline_len);
	return true;
}

/* Reads what depends on the opcode. Returns false if the request is malformed. */
static bool read_operands(const struct verbs_qp *qp, const struct rxe_send_wqe *wqe,
			  const uint8_t *data, struct send_work *work)
{
	const struct rxe_send_wr *wr = &wqe->wr;

	switch (work->opcode) {
	case WORK_SEND:
		if (qp->type == IBV_QPT_UD && !read_destination(qp, wr, work))
			return false;
		return read_message(qp, wqe, data, work);
	case WORK_WRITE:
	case WORK_READ:
		work->remote_address = wr->wr.rdma.remote_addr;
		work->rkey = wr->wr.rdma.rkey;
		if (work->opcode == WORK_READ)
			return read_sges(qp, wqe, data, work);
		return read_message(qp, wqe, data, work);
	case WORK_COMPARE_SWAP:
	case WORK_FETCH_ADD:
		work->remote_address = wr->wr.atomic.remote_addr;
		work->rkey = wr->wr.atomic.rkey;
		work->compare_add = wr->wr.atomic.compare_add;
		work->swap = wr->wr.atomic.swap;
		return read_sges(qp, wqe, data, work);
	case WORK_BIND_WINDOW:
		work->bind = (struct verbs_bind){
			.mw_key = wr->wr.mw.mw_rkey,
			.mr_key = wr->wr.mw.mr_lkey,
			.new_key = wr->wr.mw.rkey,
			.access = wr->wr.mw.access,
			.address = wr->wr.mw.addr,
			.length = wr->wr.mw.length,
		};
		return true;
	default:
		return true;
	}
}

/* Copies from a ring, so that the compiler cannot read the ring again in place of the copy. */
static void copy_once(void *to, const void *from, size_t size)
{
	memcpy(to, from, size);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static bool peek_send(struct verbs_qp *qp, struct send_work *work)
{
	const uint8_t *slot = rxe_ring_oldest(ring_of(&qp->object));
	struct rxe_send_wqe wqe;
	struct send_kind kind;

	if (!slot)
		return false;
	copy_once(&wqe, slot, sizeof(wqe));
	kind = send_kind_of(wqe.wr.opcode);
	memset(work, 0, offsetof(struct send_work, sges));
	work->id = wqe.wr.wr_id;
	work->native_opcode = wqe.wr.opcode;
	work->opcode = kind.opcode;
	work->signaled = qp->signals_all || (wqe.wr.send_flags & IBV_SEND_SIGNALED);
	work->solicited = wqe.wr.send_flags & IBV_SEND_SOLICITED;
	work->is_atomic = wqe.wr.opcode == IBV_WR_ATOMIC_WRITE;
	work->extra = kind.extra;
	work->extra_value = wqe.wr.ex.imm_data;
	if (!read_operands(qp, &wqe, slot + sizeof(wqe), work))
		work->opcode = WORK_MALFORMED;
	return true;
}

static void pop_send(struct verbs_qp *qp, const struct send_work *work)
{
	rxe_ring_pop(ring_of(&qp->object));
}

static bool take_receive(struct verbs_qp *qp, struct receive_work *work)
{
	struct rxe_ring *ring = &rings_of(&qp->object)->receives;
	uint32_t max_sge = qp->attr.cap.max_recv_sge;
	struct rxe_recv_wqe wqe;
	const uint8_t *slot;

	if (qp->srq) {
		ring = ring_of(&qp->srq->object);
		max_sge = qp->srq->attr.max_sge;
	}
	slot = rxe_ring_oldest(ring);
	if (!slot)
		return false;
	copy_once(&wqe, slot, sizeof(wqe));
	work->id = wqe.wr_id;
	work->malformed = wqe.dma.num_sge > MIN(max_sge, WORK_SGES_MAX);
	work->sge_count = work->malformed ? 0 : wqe.dma.num_sge;
	memcpy(work->sges, slot + sizeof(wqe), work->sge_count * sizeof(struct ibv_sge));
	rxe_ring_pop(ring);
	return true;
}

static uint32_t count_receives(struct verbs_srq *srq)
{
	return rxe_ring_count(ring_of(&srq->object));
}

/* Completions. One that reports a failure holds only its id, its status and its QP. */

static void describe_send(const struct completion *completion, struct ib_uverbs_wc *wc)
{
	struct send_kind kind = send_kind_of(completion->send->native_opcode);

	wc->opcode = kind.completion;
	wc->byte_len = completion->length;
	if (kind.extra == EXTRA_IMMEDIATE)
		wc->wc_flags = IBV_WC_WITH_IMM;
}

static void describe_receive(const struct completion *completion, struct ib_uverbs_wc *wc)
{
	wc->opcode = completion->opcode == WORK_WRITE ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV;
	wc->byte_len = completion->length;
	wc->port_num = completion->qp->attr.port_num;
	/* The driver sets this flag on every type of QP. */
	wc->wc_flags = IBV_WC_GRH;
	if (completion->extra == EXTRA_IMMEDIATE)
		wc->wc_flags |= IBV_WC_WITH_IMM;
	if (completion->extra == EXTRA_INVALIDATE)
		wc->wc_flags |= WC_WITH_INVALIDATE;
	if (completion->extra != EXTRA_NONE)
		wc->ex.imm_data = completion->extra_value;
	if (completion->qp->type == IBV_QPT_UD)
		wc->src_qp = completion->source_qpn;
}

/* If a request fails before it has been sent, the driver flushes it with the rest of its queue. */
static enum ibv_wc_status status_of(const struct completion *completion)
{
	const struct send_work *send = completion->send;
	bool fetches;

	if (!send)
		return completion->status;
	fetches = send->opcode == WORK_READ || send->opcode == WORK_COMPARE_SWAP ||
		send->opcode == WORK_FETCH_ADD;
	if (completion->status == IBV_WC_LOC_QP_OP_ERR ||
	    completion->status == IBV_WC_MW_BIND_ERR ||
	    (completion->status == IBV_WC_LOC_PROT_ERR && !fetches))
		return IBV_WC_WR_FLUSH_ERR;
	return completion->status;
}

static bool complete(struct verbs_cq *cq, const struct completion *completion)
{
	bool succeeded = completion->status == IBV_WC_SUCCESS;
	struct ib_uverbs_wc wc = {
		.wr_id = completion->send ? completion->send->id : completion->receive->id,
		.status = status_of(completion),
		.qp_num = completion->qp->number,
	};

	if (succeeded && completion->send)
		describe_send(completion, &wc);
	else if (succeeded)
		describe_receive(completion, &wc);
	return rxe_ring_push(ring_of(&cq->object), &wc, sizeof(wc));
}

/* The life of the rings. */

static void reset(struct verbs_qp *qp)
{
	rxe_ring_clear(ring_of(&qp->object));
	if (!qp->srq)
		rxe_ring_clear(&rings_of(&qp->object)->receives);
}

static void release(struct verbs_object *object)
{
	struct rxe_rings *rings = TAKE(object->rings);

	if (!rings)
		return;
	rxe_ring_free(&rings->main, uverbs_file_of(object->context));
	rxe_ring_free(&rings->receives, uverbs_file_of(object->context));
	free(rings);
}

static int add_rings(struct verbs_object *object, enum rxe_ring_direction direction,
		     uint32_t entries, size_t entry_size)
{
	object->rings = calloc(1, sizeof(struct rxe_rings));
	if (!object->rings)
		return -ENOMEM;
	return rxe_ring_init(ring_of(object), uverbs_file_of(object->context), direction, entries,
			     entry_size);
}

static int query_device(struct driver_data *data)
{
	return data->in_len || data->out_len ? -EINVAL : 0;
}

static int create_ah(struct driver_data *data, struct verbs_ah *ah)
{
	struct rxe_create_ah_resp *response = data->out;

	/* An older provider has no room for a number, and puts the path into each request. */
	if (data->out_len >= sizeof(*response))
		response->ah_num = ah->object.handle + 1;
	return 0;
}

static int create_cq(struct driver_data *data, struct verbs_cq *cq)
{
	struct rxe_create_cq_resp *response = data->out;
	int ret;

	if (data->out_len < sizeof(*response))
		return -EINVAL;
	ret = add_rings(&cq->object, RING_TO_PROGRAM, cq->entries, CQE_SIZE);
	if (ret < 0)
		return ret;
	cq->entries = ring_of(&cq->object)->mask;
	response->mi = rxe_ring_mapping(ring_of(&cq->object));
	return 0;
}

static int resize_cq(struct driver_data *data, struct verbs_cq *cq, uint32_t entries)
{
	struct rxe_resize_cq_resp *response = data->out;
	struct rxe_ring *ring = ring_of(&cq->object);
	struct rxe_ring resized;
	int ret;

	if (data->out_len < sizeof(*response) || entries < rxe_ring_count(ring))
		return -EINVAL;
	ret = rxe_ring_init(&resized, data->file, RING_TO_PROGRAM, entries, ring->slot_size);
	if (ret < 0)
		return ret;
	rxe_ring_replace(ring, data->file, &resized);
	cq->entries = ring->mask;
	response->mi = rxe_ring_mapping(ring);
	return 0;
}

static size_t receive_size(uint32_t max_sge)
{
	return sizeof(struct rxe_recv_wqe) + max_sge * sizeof(struct ibv_sge);
}

static int create_srq(struct driver_data *data, struct verbs_srq *srq)
{
	struct rxe_create_srq_resp *response = data->out;
	int ret;

	if (data->out_len < sizeof(*response))
		return -EINVAL;
	ret = add_rings(&srq->object, RING_FROM_PROGRAM, srq->attr.max_wr,
			receive_size(srq->attr.max_sge));
	if (ret < 0)
		return ret;
	srq->attr.max_wr = ring_of(&srq->object)->mask;
	response->mi = rxe_ring_mapping(ring_of(&srq->object));
	response->srq_num = srq->object.resource->id;
	return 0;
}

/* The command has no response, so the driver's part says where to write the new mapping. */
static int resize_srq(struct driver_data *data, struct verbs_srq *srq, uint32_t max_wr)
{
	const struct rxe_modify_srq_cmd *request = data->in;
	struct rxe_ring *ring = ring_of(&srq->object);
	struct rxe_ring resized;
	struct mminfo mapping;
	int ret;

	if (data->in_len < sizeof(*request))
		return -EINVAL;
	ret = rxe_ring_init(&resized, data->file, RING_FROM_PROGRAM, max_wr, ring->slot_size);
	if (ret < 0)
		return ret;
	mapping = rxe_ring_mapping(&resized);
	ret = call_write_memory(data->call, request->mmap_info_addr, &mapping, sizeof(mapping));
	if (ret == 0 && resized.mask < rxe_ring_count(ring))
		ret = -EINVAL;
	if (ret < 0) {
		rxe_ring_free(&resized, data->file);
		return ret;
	}
	rxe_ring_replace(ring, data->file, &resized);
	srq->attr.max_wr = ring->mask;
	return 0;
}

/* SGEs and inline data share one space in a request, so each gets the room of the larger. */
static int add_send_queue(struct verbs_qp *qp, struct rxe_create_qp_resp *response)
{
	struct ibv_qp_cap *cap = &qp->attr.cap;
	size_t room = MAX(cap->max_send_sge * sizeof(struct ibv_sge), cap->max_inline_data);
	int ret = add_rings(&qp->object, RING_FROM_PROGRAM, cap->max_send_wr,
			    sizeof(struct rxe_send_wqe) + room);

	if (ret < 0)
		return ret;
	cap->max_send_wr = ring_of(&qp->object)->mask;
	cap->max_send_sge = MIN(room / sizeof(struct ibv_sge), WORK_SGES_MAX);
	cap->max_inline_data = MIN(room, WORK_INLINE_MAX);
	response->sq_mi = rxe_ring_mapping(ring_of(&qp->object));
	return 0;
}

static int add_receive_queue(struct verbs_qp *qp, struct rxe_create_qp_resp *response)
{
	struct rxe_ring *ring = &rings_of(&qp->object)->receives;
	struct ibv_qp_cap *cap = &qp->attr.cap;
	int ret = rxe_ring_init(ring, uverbs_file_of(qp->object.context), RING_FROM_PROGRAM,
				cap->max_recv_wr, receive_size(cap->max_recv_sge));

	if (ret < 0)
		return ret;
	cap->max_recv_wr = ring->mask;
	response->rq_mi = rxe_ring_mapping(ring);
	return 0;
}

static int create_qp(struct driver_data *data, struct verbs_qp *qp)
{
	struct rxe_create_qp_resp *response = data->out;
	int ret;

	if (data->in_len || data->out_len < sizeof(*response))
		return -EINVAL;
	ret = add_send_queue(qp, response);
	if (ret == 0 && !qp->srq)
		ret = add_receive_queue(qp, response);
	return ret;
}

/* The driver keeps only the global route and the port of a path, and calls every path global. */
static struct ibv_ah_attr path_as_kept(const struct ibv_ah_attr *path)
{
	return (struct ibv_ah_attr){ .grh = path->grh, .is_global = 1, .port_num = path->port_num };
}

static void query_qp(const struct verbs_qp *qp, struct ibv_qp_attr *attr)
{
	attr->cur_qp_state = qp->attr.cur_qp_state;
	attr->ah_attr = path_as_kept(&attr->ah_attr);
	attr->alt_ah_attr = path_as_kept(&attr->alt_ah_attr);
}

/* The driver acknowledges a send even if it cannot invalidate the key. */
static const struct refusal_statuses refusals[REFUSALS] = {
	[REFUSAL_OPERATION] = { IBV_WC_REM_INV_REQ_ERR, IBV_WC_WR_FLUSH_ERR },
	[REFUSAL_REMOTE_KEY] = { IBV_WC_REM_ACCESS_ERR, IBV_WC_REM_ACCESS_ERR },
	[REFUSAL_PACKET_LENGTH] = { IBV_WC_REM_INV_REQ_ERR, IBV_WC_REM_INV_REQ_ERR },
	[REFUSAL_INVALIDATION] = { IBV_WC_SUCCESS, IBV_WC_REM_INV_REQ_ERR },
	[REFUSAL_SHORT_RECEIVE] = { IBV_WC_REM_OP_ERR, IBV_WC_LOC_QP_OP_ERR },
	[REFUSAL_RECEIVE_KEY] = { IBV_WC_REM_OP_ERR, IBV_WC_LOC_QP_OP_ERR },
	[REFUSAL_MALFORMED_RECEIVE] = { IBV_WC_REM_OP_ERR, IBV_WC_LOC_QP_OP_ERR },
};

const struct provider rxe_provider = {
	.driver_id = RDMA_DRIVER_RXE,
	.rings = {
		.peek_send = peek_send,
		.pop_send = pop_send,
		.take_receive = take_receive,
		.count_receives = count_receives,
		.complete = complete,
		.reset = reset,
		.release = release,
		.refusals = refusals,
		.responds_without_events = true,
		.failures_are_unsolicited = true,
		.drops_long_datagrams = true,
		.always_tells_of_draining = true,
	},
	.has_post_send = true,
	.query_device = query_device,
	.create_ah = create_ah,
	.create_cq = create_cq,
	.create_srq = create_srq,
	.create_qp = create_qp,
	.query_qp = query_qp,
	.resize_cq = resize_cq,
	.resize_srq = resize_srq,
};
