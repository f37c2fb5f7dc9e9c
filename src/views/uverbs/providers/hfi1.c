/*
 * hfi1, without a data path. A send is the command POST_SEND, which is refused. Receive queues and
 * CQs are shared pages: the position of the writer, that of the reader, and then the entries.
 */
#include <rdma/ib_user_verbs.h>

#include "views/uverbs/providers/failing.h"

#define RECEIVE_HEAD_SIZE 16 /* the id and the count of SGEs, before the SGEs */

enum { WRITER_AT = 0, READER_AT = 4, ENTRIES_AT = 8 };

/* One slot always stays empty. The whole response is the offset of the pages. */
static struct failing_rings *share(struct driver_data *data, struct verbs_object *object,
				   struct failing_ring ring)
{
	struct failing_rings *rings =
		failing_add_rings(data, object, ENTRIES_AT + (size_t)ring.slots * ring.stride);

	if (rings)
		*(uint64_t *)data->out = rings->pages.offset;
	return rings;
}

static int create_cq(struct driver_data *data, struct verbs_cq *cq)
{
	const struct failing_ring ring = {
		.address = ENTRIES_AT,
		.slots = cq->entries + 1,
		.stride = sizeof(struct ib_uverbs_wc),
	};
	struct failing_rings *rings = share(data, &cq->object, ring);

	if (!rings)
		return -ENOMEM;
	rings->completions = ring;
	return 0;
}

static int share_receives(struct driver_data *data, struct verbs_object *object, uint32_t requests,
			  uint32_t sges)
{
	const struct failing_ring ring = {
		.address = ENTRIES_AT,
		.slots = requests + 1,
		.stride = RECEIVE_HEAD_SIZE + sges * sizeof(struct ibv_sge),
	};
	struct failing_rings *rings = share(data, object, ring);

	if (!rings)
		return -ENOMEM;
	rings->receives = ring;
	return 0;
}

static int create_srq(struct driver_data *data, struct verbs_srq *srq)
{
	return share_receives(data, &srq->object, srq->attr.max_wr, srq->attr.max_sge);
}

/* The driver takes a request for inline data, and grants none. */
static int create_qp(struct driver_data *data, struct verbs_qp *qp)
{
	qp->attr.cap.max_inline_data = 0;
	return share_receives(data, &qp->object, qp->attr.cap.max_recv_wr,
			      qp->attr.cap.max_recv_sge);
}

static bool is_at(const struct verbs_object *object, uint64_t address, uint32_t position)
{
	uint32_t stored;

	return !failing_read(object, address, &stored, sizeof(stored)) || stored == position;
}

static bool move_to(const struct verbs_object *object, uint64_t address, uint32_t position)
{
	return failing_write(object, address, &position, sizeof(position));
}

static bool peek_send(struct verbs_qp *qp, struct send_work *work)
{
	return false;
}

static bool take_receive(struct verbs_qp *qp, struct receive_work *work)
{
	const struct failing_ring *ring = &failing_rings_of(&qp->object)->receives;
	uint64_t id;

	if (is_at(&qp->object, WRITER_AT, ring->done % ring->slots) ||
	    !failing_read(&qp->object, failing_entry(ring, 0), &id, sizeof(id)))
		return false;
	failing_receive(qp, work, id, 1);
	return move_to(&qp->object, READER_AT, ring->done % ring->slots);
}

static void reset(struct verbs_qp *qp)
{
	failing_rings_of(&qp->object)->receives.done = 0;
	move_to(&qp->object, WRITER_AT, 0);
	move_to(&qp->object, READER_AT, 0);
}

static bool complete(struct verbs_cq *cq, const struct completion *completion)
{
	struct failing_ring *ring = &failing_rings_of(&cq->object)->completions;
	const uint32_t next = (ring->done + 1) % ring->slots;
	const struct ib_uverbs_wc entry = {
		.wr_id = completion->receive->id,
		.status = completion->status,
		.opcode = IBV_WC_RECV,
		.qp_num = completion->qp->number,
	};

	if (is_at(&cq->object, READER_AT, next) ||
	    !failing_write(&cq->object, failing_entry(ring, 0), &entry, sizeof(entry)))
		return false;
	ring->done++;
	return move_to(&cq->object, WRITER_AT, next);
}

const struct provider hfi1_provider = {
	.driver_id = RDMA_DRIVER_HFI1,
	.rings = {
		.peek_send = peek_send,
		.pop_send = failing_pop_send,
		.take_receive = take_receive,
		.complete = complete,
		.reset = reset,
		.release = failing_release,
		.takes_no_packets = true,
	},
	.create_cq = create_cq,
	.create_srq = create_srq,
	.create_qp = create_qp,
};
