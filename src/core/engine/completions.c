/* Ending work requests: completions, their events, and flushes. */
#include "core/engine/parts.h"

static bool wakes(const struct verbs_cq *cq, const struct completion *completion)
{
	if (cq->arming != CQ_ARMED_SOLICITED)
		return cq->arming == CQ_ARMED;
	if (completion->status == IBV_WC_SUCCESS)
		return completion->solicited;
	return !cq->object.context->rings->failures_are_unsolicited;
}

/* A CQ that has overrun is of no more use, and neither is a QP that completes there. */
static void post(struct verbs_cq *cq, const struct completion *completion)
{
	struct verbs_qp *qp = completion->qp;

	if (completion->status != IBV_WC_SUCCESS)
		verbs_count_failure(completion);
	if (!cq->overrun && engine_rings_of(qp)->complete(cq, completion)) {
		if (wakes(cq, completion)) {
			verbs_notify_cq(cq);
			engine_of(qp)->has_woken_program = true;
		}
		return;
	}
	if (!cq->overrun) {
		cq->overrun = true;
		verbs_raise(&cq->object, IBV_EVENT_CQ_ERR);
	}
	engine_fail_qp(qp);
}

void completions_end_send(struct verbs_qp *qp, const struct send_work *work,
			  enum ibv_wc_status status, uint64_t length)
{
	const struct completion completion = {
		.qp = qp,
		.send = work,
		.status = status,
		.length = length,
	};

	qp->engine->requester = (struct requester){ 0 };
	engine_rings_of(qp)->pop_send(qp, work);
	if (status != IBV_WC_SUCCESS || work->signaled || qp->signals_all)
		post(qp->send_cq, &completion);
}

void completions_end_receive(struct completion *completion)
{
	struct responder *responder = &completion->qp->engine->responder;

	responder->holds_receive = false;
	completion->receive = &responder->receive;
	post(completion->qp->recv_cq, completion);
}

/* The requests of an SRQ stay for its other QPs, but for one that this QP has taken. */
static bool flush_receive(struct verbs_qp *qp)
{
	struct responder *responder = &qp->engine->responder;

	if (!responder->holds_receive &&
	    (qp->srq || !engine_rings_of(qp)->take_receive(qp, &responder->receive)))
		return false;
	completions_end_receive(&(struct completion){ .qp = qp, .status = IBV_WC_WR_FLUSH_ERR });
	return true;
}

bool completions_flush_one(struct verbs_qp *qp)
{
	struct send_work work;

	if (engine_rings_of(qp)->peek_send(qp, &work)) {
		completions_end_send(qp, &work, IBV_WC_WR_FLUSH_ERR, 0);
		return true;
	}
	return qp->attr.qp_state == IBV_QPS_ERR && flush_receive(qp);
}
