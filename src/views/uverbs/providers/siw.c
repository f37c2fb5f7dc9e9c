/*
 * siw, without a data path. Its rings are shared pages. The writer of an entry sets SIW_WQE_VALID,
 * and its reader clears it. The doorbell is the command POST_SEND.
 */
#include <rdma/siw-abi.h>
#include <unistd.h>

#include "views/uverbs/providers/failing.h"

/* How both kinds of request begin. */
struct request_head {
	uint64_t id;
	uint16_t flags;
	uint8_t sge_count, opcode;
};

static int get_context(struct driver_data *data)
{
	((struct siw_uresp_alloc_ctx *)data->out)->dev_id = data->file->context.dev->index;
	return 0;
}

static int reg_mr(struct driver_data *data, struct verbs_mr *mr)
{
	((struct siw_uresp_reg_mr *)data->out)->stag = mr->region.key;
	return 0;
}

static int create_cq(struct driver_data *data, struct verbs_cq *cq)
{
	const uint32_t slots = failing_round_up(cq->entries);
	struct failing_rings *rings = failing_add_rings(
		data, &cq->object, slots * sizeof(struct siw_cqe) + sizeof(struct siw_cq_ctrl));

	if (!rings)
		return -ENOMEM;
	rings->completions.slots = slots;
	rings->completions.stride = sizeof(struct siw_cqe);
	cq->entries = slots;
	*(struct siw_uresp_create_cq *)data->out = (struct siw_uresp_create_cq){
		.cq_id = cq->object.handle,
		.num_cqe = slots,
		.cq_key = rings->pages.offset,
	};
	return 0;
}

static int create_srq(struct driver_data *data, struct verbs_srq *srq)
{
	const uint32_t slots = failing_round_up(srq->attr.max_wr);
	struct failing_rings *rings =
		failing_add_rings(data, &srq->object, slots * sizeof(struct siw_rqe));

	if (!rings)
		return -ENOMEM;
	*(struct siw_uresp_create_srq *)data->out =
		(struct siw_uresp_create_srq){ .num_rqe = slots, .srq_key = rings->pages.offset };
	return 0;
}

static int create_qp(struct driver_data *data, struct verbs_qp *qp)
{
	const size_t page = getpagesize();
	const uint32_t sends = failing_round_up(qp->attr.cap.max_send_wr);
	const uint32_t receives = failing_round_up(qp->attr.cap.max_recv_wr);
	const size_t receives_at = howmany(sends * sizeof(struct siw_sqe), page) * page;
	struct failing_rings *rings;

	rings = failing_add_rings(data, &qp->object,
				  receives_at + receives * sizeof(struct siw_rqe));
	if (!rings)
		return -ENOMEM;
	rings->sends = (struct failing_ring){ .slots = sends, .stride = sizeof(struct siw_sqe) };
	rings->receives = (struct failing_ring){
		.address = receives_at,
		.slots = receives,
		.stride = sizeof(struct siw_rqe),
	};
	*(struct siw_uresp_create_qp *)data->out = (struct siw_uresp_create_qp){
		.qp_id = qp->number,
		.num_sqe = sends,
		.num_rqe = receives,
		.sq_key = rings->pages.offset,
		.rq_key = rings->pages.offset + receives_at,
	};
	return 0;
}

/* The flags are read first, since the program writes them last. */
static bool peek(const struct verbs_qp *qp, const struct failing_ring *ring,
		 struct request_head *head)
{
	const uint64_t address = failing_entry(ring, 0);
	uint16_t flags;

	return failing_read(&qp->object, address + offsetof(struct request_head, flags), &flags,
			    sizeof(flags)) &&
		(flags & SIW_WQE_VALID) && failing_read(&qp->object, address, head, sizeof(*head));
}

static void hand_back(const struct verbs_qp *qp, const struct failing_ring *ring)
{
	const uint16_t flags = 0;

	failing_write(&qp->object, failing_entry(ring, 0) + offsetof(struct request_head, flags),
		      &flags, sizeof(flags));
}

static bool peek_send(struct verbs_qp *qp, struct send_work *work)
{
	struct request_head head;

	if (!peek(qp, &failing_rings_of(&qp->object)->sends, &head))
		return false;
	failing_send(work, head.id, 1);
	work->native_opcode = head.opcode < SIW_NUM_OPCODES ? head.opcode : SIW_OP_SEND;
	return true;
}

static void pop_send(struct verbs_qp *qp, const struct send_work *work)
{
	hand_back(qp, &failing_rings_of(&qp->object)->sends);
	failing_pop_send(qp, work);
}

static bool take_receive(struct verbs_qp *qp, struct receive_work *work)
{
	const struct failing_ring *ring = &failing_rings_of(&qp->object)->receives;
	struct request_head head;

	if (!peek(qp, ring, &head))
		return false;
	hand_back(qp, ring);
	return failing_receive(qp, work, head.id, 1);
}

static bool complete(struct verbs_cq *cq, const struct completion *completion)
{
	const struct failing_ring *ring = &failing_rings_of(&cq->object)->completions;
	const size_t owner_byte = offsetof(struct siw_cqe, flags);
	const struct siw_cqe cqe = {
		.id = completion->send ? completion->send->id : completion->receive->id,
		.flags = SIW_WQE_VALID,
		.opcode = completion->send ? completion->send->native_opcode : SIW_OP_RECEIVE,
		.status = completion->status == IBV_WC_WR_FLUSH_ERR ? SIW_WC_WR_FLUSH_ERR :
								      SIW_WC_LOC_QP_OP_ERR,
		.qp_id = completion->qp->number,
	};
	uint8_t unread;

	if (!failing_read(&cq->object, failing_entry(ring, 0) + owner_byte, &unread, 1) || unread)
		return false;
	return failing_post(cq, &cqe, sizeof(cqe), owner_byte, SIW_WQE_VALID);
}

const struct provider siw_provider = {
	.driver_id = RDMA_DRIVER_SIW,
	.rings = {
		.peek_send = peek_send,
		.pop_send = pop_send,
		.take_receive = take_receive,
		.complete = complete,
		.release = failing_release,
		.takes_no_packets = true,
	},
	.has_post_send = true,
	.get_context = get_context,
	.reg_mr = reg_mr,
	.create_cq = create_cq,
	.create_srq = create_srq,
	.create_qp = create_qp,
};
