/*
 * bnxt_re, without a data path. Its rings are in the program's memory, and are little-endian. After
 * an error the provider flushes the send queue by itself, and after a terminal completion both
 * queues. So until its next reset, a QP has at most one send and one receive request here.
 */
#include <endian.h>
#include <rdma/bnxt_re-abi.h>
#include <unistd.h>

#include "core/verbs/query.h"
#include "views/uverbs/providers/failing.h"

#define CQE_PHASE 0x01
enum { CQE_SEND = 0x00, CQE_TERMINAL = 0x1c };
enum { STATUS_QP_OPERATION = 0x03, STATUS_FLUSH = 0x0b };

struct cqe {
	uint64_t qp_handle; /* the provider clears it as it reads the entry */
	uint64_t reserved[2];
	uint8_t type, status;
	uint8_t reserved2[6];
};

static int get_context(struct driver_data *data)
{
	const struct rdmasim_device *dev = data->file->context.dev;

	*(struct bnxt_re_uctx_resp *)data->out = (struct bnxt_re_uctx_resp){
		.dev_id = dev->index,
		.max_qp = verbs_limits_of(dev)->max_qp,
		.pg_size = getpagesize(),
		.cqe_sz = sizeof(struct cqe),
		.max_cqd = verbs_limits_of(dev)->max_cqe,
	};
	return 0;
}

/* The provider maps the first page of the file by itself. The doorbells go on the second. */
static int alloc_pd(struct driver_data *data, struct verbs_pd *pd)
{
	*(struct bnxt_re_pd_resp *)data->out =
		(struct bnxt_re_pd_resp){ .pdid = pd->object.handle, .dbr = getpagesize() };
	return 0;
}

static int create_cq(struct driver_data *data, struct verbs_cq *cq)
{
	const struct bnxt_re_cq_req *request = data->in;
	const uint32_t most = verbs_limits_of(data->file->context.dev)->max_cqe + 1;
	struct failing_rings *rings = failing_add_rings(data, &cq->object, 0);

	if (!rings)
		return -ENOMEM;
	rings->completions = (struct failing_ring){
		.address = request->cq_va,
		.slots = MIN(failing_round_up(cq->entries + 1), most),
		.stride = sizeof(struct cqe),
	};
	cq->entries = rings->completions.slots;
	*(struct bnxt_re_cq_resp *)data->out =
		(struct bnxt_re_cq_resp){ .cqid = cq->object.handle, .phase = CQE_PHASE };
	return 0;
}

static int create_srq(struct driver_data *data, struct verbs_srq *srq)
{
	((struct bnxt_re_srq_resp *)data->out)->srqid = srq->object.handle;
	return 0;
}

static int create_qp(struct driver_data *data, struct verbs_qp *qp)
{
	const struct bnxt_re_qp_req *request = data->in;
	struct failing_rings *rings;

	rings = failing_add_rings(data, &qp->object, 0);
	if (!rings)
		return -ENOMEM;
	rings->handle = request->qp_handle;
	rings->sends.address = request->qpsva;
	((struct bnxt_re_qp_resp *)data->out)->qpid = qp->number;
	return 0;
}

/* The first word of a request holds its size, and so is never zero. */
static bool peek_send(struct verbs_qp *qp, struct send_work *work)
{
	const struct failing_rings *rings = failing_rings_of(&qp->object);
	uint32_t header;

	if (rings->sends.done || rings->receives.done ||
	    !failing_read(&qp->object, rings->sends.address, &header, sizeof(header)))
		return false;
	return header != 0 && failing_send(work, 0, 1);
}

static bool take_receive(struct verbs_qp *qp, struct receive_work *work)
{
	return !failing_rings_of(&qp->object)->receives.done && failing_receive(qp, work, 0, 1);
}

static void reset(struct verbs_qp *qp)
{
	struct failing_rings *rings = failing_rings_of(&qp->object);
	const uint32_t header = 0;

	rings->sends.done = rings->receives.done = 0;
	failing_write(&qp->object, rings->sends.address, &header, sizeof(header));
}

static bool post(struct verbs_cq *cq, const struct verbs_qp *qp, uint8_t type, uint8_t status)
{
	const struct failing_ring *ring = &failing_rings_of(&cq->object)->completions;
	struct cqe cqe = {
		.qp_handle = htole64(failing_rings_of(&qp->object)->handle),
		.type = type,
		.status = status,
	};
	uint64_t unread;

	if (failing_in_odd_lap(ring, 0))
		cqe.type |= CQE_PHASE;
	if (!failing_read(&cq->object, failing_entry(ring, 0), &unread, sizeof(unread)) || unread)
		return false;
	return failing_post(cq, &cqe, sizeof(cqe), offsetof(struct cqe, type), CQE_PHASE);
}

static bool complete(struct verbs_cq *cq, const struct completion *completion)
{
	struct verbs_qp *qp = completion->qp;

	if (completion->send)
		return post(cq, qp, CQE_SEND,
			    completion->status == IBV_WC_WR_FLUSH_ERR ? STATUS_FLUSH :
									STATUS_QP_OPERATION);
	/* A program may watch only the CQ of its sends, which has not heard of the error yet. */
	if (qp->send_cq != cq && !failing_rings_of(&qp->object)->sends.done &&
	    post(qp->send_cq, qp, CQE_TERMINAL, 0))
		verbs_notify_cq(qp->send_cq);
	return post(cq, qp, CQE_TERMINAL, 0);
}

const struct provider bnxt_re_provider = {
	.driver_id = RDMA_DRIVER_BNXT_RE,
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
	.alloc_pd = alloc_pd,
	.create_cq = create_cq,
	.create_srq = create_srq,
	.create_qp = create_qp,
};
