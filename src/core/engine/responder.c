/* The receiving half of a QP: the order of packets, receive requests, and remote access. */
#include "core/engine/buffer.h"
#include "core/engine/parts.h"

#define ATOMIC_BYTES 8
#define PSN_WINDOW 0x800000 /* a PSN that is further ahead than this counts as behind */

/* What becomes of a slice. */
struct verdict {
	enum { ACCEPTED, NO_RECEIVE, OWNER_GONE, REFUSED } kind;
	enum refusal refusal;
};

/* As InfiniBand specifies them. */
static const struct refusal_statuses standard_statuses[REFUSALS] = {
	[REFUSAL_OPERATION] = { IBV_WC_REM_INV_REQ_ERR, IBV_WC_WR_FLUSH_ERR },
	[REFUSAL_REMOTE_KEY] = { IBV_WC_REM_ACCESS_ERR, IBV_WC_LOC_ACCESS_ERR },
	[REFUSAL_PACKET_LENGTH] = { IBV_WC_REM_INV_REQ_ERR, IBV_WC_LOC_LEN_ERR },
	[REFUSAL_INVALIDATION] = { IBV_WC_REM_INV_REQ_ERR, IBV_WC_LOC_PROT_ERR },
	[REFUSAL_SHORT_RECEIVE] = { IBV_WC_REM_INV_REQ_ERR, IBV_WC_LOC_LEN_ERR },
	[REFUSAL_RECEIVE_KEY] = { IBV_WC_REM_OP_ERR, IBV_WC_LOC_PROT_ERR },
	[REFUSAL_MALFORMED_RECEIVE] = { IBV_WC_REM_OP_ERR, IBV_WC_LOC_QP_OP_ERR },
};

static const struct verdict accepted = { .kind = ACCEPTED };

static struct verdict refused(enum refusal refusal)
{
	return (struct verdict){ .kind = REFUSED, .refusal = refusal };
}

/* The QPs of a process that has just ended are as good as gone, and answer nothing. */
static struct verdict verdict_of_copy(int ret, enum refusal refusal)
{
	if (ret == -ESRCH)
		return (struct verdict){ .kind = OWNER_GONE };
	return ret < 0 ? refused(refusal) : accepted;
}

static void check_srq_limit(struct verbs_srq *srq, const struct verbs_rings *rings)
{
	if (!srq->attr.srq_limit || rings->count_receives(srq) >= srq->attr.srq_limit)
		return;
	srq->attr.srq_limit = 0;
	verbs_raise(&srq->object, IBV_EVENT_SRQ_LIMIT_REACHED);
}

/* A UC message that was cut off leaves its receive request to the next. */
static struct verdict hold_receive(struct verbs_qp *qp)
{
	struct responder *responder = &qp->engine->responder;
	const struct verbs_rings *rings = engine_rings_of(qp);

	if (!responder->holds_receive) {
		if (!rings->take_receive(qp, &responder->receive))
			return (struct verdict){ .kind = NO_RECEIVE };
		responder->holds_receive = true;
		if (qp->srq)
			check_srq_limit(qp->srq, rings);
	}
	return responder->receive.malformed ? refused(REFUSAL_MALFORMED_RECEIVE) : accepted;
}

static size_t room_before_message(const struct verbs_qp *qp)
{
	return qp->type == IBV_QPT_UD ? GRH_BYTES : 0;
}

static int write_header(const struct buffer *buffer, const struct slice *slice)
{
	uint8_t header[GRH_BYTES];

	route_write_header(&slice->route, slice->message_length,
			   slice->work->extra == EXTRA_IMMEDIATE, header);
	return buffer_write(buffer, 0, header, sizeof(header));
}

static struct verdict fill_receive(struct verbs_qp *qp, const struct slice *slice)
{
	const struct receive_work *receive = &qp->engine->responder.receive;
	const struct buffer buffer = {
		.qp = qp,
		.pd = qp->srq ? qp->srq->pd : qp->pd,
		.sges = receive->sges,
		.count = receive->sge_count,
		.access = IBV_ACCESS_LOCAL_WRITE,
	};
	const size_t start = room_before_message(qp);
	int ret = 0;

	if (buffer_length(&buffer) < start + slice->message_length)
		return refused(REFUSAL_SHORT_RECEIVE);
	if (slice->run.starts && !buffer_is_open(&buffer, start, slice->message_length))
		return refused(REFUSAL_RECEIVE_KEY);
	if (start && slice->route.header != HEADER_LRH)
		ret = write_header(&buffer, slice);
	if (ret == 0)
		ret = buffer_write(&buffer, start + slice->offset, slice->data, slice->run.bytes);
	return verdict_of_copy(ret, REFUSAL_RECEIVE_KEY);
}

/* A connected QP wants each packet of a message full but the last, and none longer. */
static bool fits_mtu(const struct verbs_qp *qp, const struct slice *slice)
{
	if (qp->type == IBV_QPT_UD || work_fetches(slice->work) ||
	    slice->run.mtu == requester_mtu(qp))
		return true;
	return slice->message_length <= MIN(slice->run.mtu, requester_mtu(qp));
}

static struct verdict take_send(struct verbs_qp *qp, const struct slice *slice)
{
	struct verdict verdict = hold_receive(qp);

	if (verdict.kind == ACCEPTED && !fits_mtu(qp, slice))
		return refused(REFUSAL_PACKET_LENGTH);
	if (verdict.kind == ACCEPTED)
		verdict = fill_receive(qp, slice);
	if (verdict.kind == ACCEPTED && slice->run.ends && slice->work->extra == EXTRA_INVALIDATE &&
	    !verbs_invalidate_key(qp, slice->work->extra_value))
		return refused(REFUSAL_INVALIDATION);
	return verdict;
}

static uint32_t right_for(enum work_opcode opcode)
{
	if (opcode == WORK_WRITE)
		return IBV_ACCESS_REMOTE_WRITE;
	return opcode == WORK_READ ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_ATOMIC;
}

/* No other request comes between the read and the write, but the program's own CPU may. */
static struct verdict do_atomic(struct verbs_qp *qp, const struct buffer *target,
				const struct slice *slice)
{
	struct responder *responder = &qp->engine->responder;
	const struct send_work *work = slice->work;
	uint64_t before, after;
	int ret;

	if (work->remote_address % ATOMIC_BYTES != 0)
		return refused(REFUSAL_OPERATION);
	ret = buffer_read(target, 0, &before, sizeof(before));
	if (ret < 0)
		return verdict_of_copy(ret, REFUSAL_REMOTE_KEY);
	if (work->opcode == WORK_FETCH_ADD)
		after = before + work->compare_add;
	else
		after = before == work->compare_add ? work->swap : before;
	if (after != before)
		ret = buffer_write(target, 0, &after, sizeof(after));
	memcpy(slice->data, &before, sizeof(before));
	responder->atomic_result = before;
	responder->has_atomic_result = true;
	return verdict_of_copy(ret, REFUSAL_REMOTE_KEY);
}

static bool consumes_receive(const struct slice *slice)
{
	if (!slice->run.ends)
		return false;
	return slice->work->opcode == WORK_SEND ||
		(slice->work->opcode == WORK_WRITE && slice->work->extra == EXTRA_IMMEDIATE);
}

/* A request for no bytes needs no valid key. */
static struct verdict take_remote_access(struct verbs_qp *qp, const struct slice *slice)
{
	const struct send_work *work = slice->work;
	const struct ibv_sge range = { work->remote_address, slice->message_length, work->rkey };
	const struct buffer target = { .qp = qp,
				       .pd = qp->pd,
				       .sges = &range,
				       .count = 1,
				       .access = right_for(work->opcode) };
	const bool fits = fits_mtu(qp, slice);
	const bool is_open = buffer_is_open(&target, 0, slice->message_length);
	struct verdict verdict = accepted;
	int ret;

	if (!(qp->attr.qp_access_flags & target.access) ||
	    (work_fetches(work) && qp->attr.max_dest_rd_atomic == 0))
		return refused(REFUSAL_OPERATION);
	/* A write's first packet is checked before its last one takes a receive request. */
	if (consumes_receive(slice) && ((fits && is_open) || slice->run.packets == 1))
		verdict = hold_receive(qp);
	if (verdict.kind != ACCEPTED)
		return verdict;
	if (!fits)
		return refused(REFUSAL_PACKET_LENGTH);
	if (!is_open)
		return refused(REFUSAL_REMOTE_KEY);
	if (work->is_atomic && work->remote_address % ATOMIC_BYTES != 0)
		return refused(REFUSAL_OPERATION);

	if (work->opcode == WORK_WRITE)
		ret = buffer_write(&target, slice->offset, slice->data, slice->run.bytes);
	else if (work->opcode == WORK_READ)
		ret = buffer_read(&target, slice->offset, slice->data, slice->run.bytes);
	else
		return do_atomic(qp, &target, slice);
	return verdict_of_copy(ret, REFUSAL_REMOTE_KEY);
}

static void complete_receive(struct verbs_qp *qp, const struct slice *slice)
{
	completions_end_receive(&(struct completion){
		.qp = qp,
		.length = room_before_message(qp) + slice->message_length,
		.opcode = slice->work->opcode,
		.extra = slice->work->extra,
		.extra_value = slice->work->extra_value,
		.solicited = slice->work->solicited,
		.header = slice->route.header,
		.source_qpn = slice->sender->number,
		.source_lid = slice->route.source_lid,
		.pkey_index = qp->attr.pkey_index,
		.service_level = slice->route.path->sl,
		.path_bits = route_path_bits(&slice->route, qp),
	});
}

/* An unreliable service drops a request that only its sender has got wrong. */
static bool is_dropped(const struct verbs_qp *qp, enum refusal refusal)
{
	if (qp->type == IBV_QPT_RC)
		return false;
	if (qp->type == IBV_QPT_UD && refusal == REFUSAL_SHORT_RECEIVE)
		return engine_rings_of(qp)->drops_long_datagrams;
	return refusal == REFUSAL_OPERATION || refusal == REFUSAL_REMOTE_KEY ||
		refusal == REFUSAL_PACKET_LENGTH;
}

/* A QP keeps its own receive request for the next message, but none goes back to an SRQ. */
static void drop(struct verbs_qp *qp, enum refusal refusal)
{
	const enum ibv_wc_status status = refusal == REFUSAL_REMOTE_KEY ? IBV_WC_REM_ACCESS_ERR :
									  IBV_WC_REM_INV_REQ_ERR;

	if (qp->srq && qp->engine->responder.holds_receive)
		completions_end_receive(&(struct completion){ .qp = qp, .status = status });
}

/* The program learns of the error from its receive request, or else from an event. */
static struct reply refuse(struct verbs_qp *qp, enum refusal refusal)
{
	const struct verbs_rings *rings = engine_rings_of(qp);
	const struct refusal_statuses *statuses = &(rings->refusals ?: standard_statuses)[refusal];

	if (refusal == REFUSAL_REMOTE_KEY)
		verbs_count_incident(qp, INCIDENT_REFUSED_ACCESS);
	if (is_dropped(qp, refusal)) {
		drop(qp, refusal);
		return (struct reply){ .kind = REPLY_NONE };
	}

	verbs_set_qp_state(qp, IBV_QPS_ERR);
	if (qp->engine->responder.holds_receive)
		completions_end_receive(
			&(struct completion){ .qp = qp, .status = statuses->receiver });
	else if (!rings->responds_without_events)
		verbs_raise(&qp->object,
			    refusal == REFUSAL_REMOTE_KEY ? IBV_EVENT_QP_ACCESS_ERR :
							    IBV_EVENT_QP_REQ_ERR);
	return (struct reply){ .kind = REPLY_NAK, .status = statuses->sender };
}

static struct reply say_not_ready(struct verbs_qp *qp)
{
	if (qp->type != IBV_QPT_RC) {
		verbs_count_incident(qp, INCIDENT_DROPPED_NO_BUFFER);
		return (struct reply){ .kind = REPLY_NONE };
	}
	verbs_count_incident(qp, INCIDENT_SENT_RNR_NAK);
	return (struct reply){ .kind = REPLY_NOT_READY, .rnr_timer = qp->attr.min_rnr_timer };
}

static uint32_t psn_after(const struct slice *slice)
{
	return (slice->psn + slice->run.packets) & VERBS_PSN_MASK;
}

static struct reply carry_out(struct verbs_qp *qp, const struct slice *slice)
{
	struct responder *responder = &qp->engine->responder;
	struct verdict verdict;

	responder->has_sent_sequence_nak = false;
	responder->has_atomic_result = false;
	if (slice->work->opcode == WORK_SEND)
		verdict = take_send(qp, slice);
	else
		verdict = take_remote_access(qp, slice);
	if (verdict.kind == NO_RECEIVE)
		return say_not_ready(qp);
	if (verdict.kind == OWNER_GONE)
		return (struct reply){ .kind = REPLY_NONE };
	if (verdict.kind == REFUSED)
		return refuse(qp, verdict.refusal);

	if (qp->type != IBV_QPT_UD)
		qp->attr.rq_psn = psn_after(slice);
	responder->is_in_message = !slice->run.ends;
	if (consumes_receive(slice))
		complete_receive(qp, slice);
	return (struct reply){ .kind = REPLY_ACK };
}

/*
 * The slice that came last is answered again, since its answer may have been lost. An answer to any
 * other would name a PSN that the requester has not sent, and the requester would ignore it.
 */
static struct reply answer_duplicate(struct verbs_qp *qp, const struct slice *slice)
{
	const struct responder *responder = &qp->engine->responder;
	bool can_answer = psn_after(slice) == qp->attr.rq_psn;

	verbs_count_incident(qp, INCIDENT_DUPLICATE);
	if (slice->work->opcode == WORK_READ) {
		can_answer = can_answer && take_remote_access(qp, slice).kind == ACCEPTED;
	} else if (work_fetches(slice->work)) {
		can_answer = can_answer && responder->has_atomic_result;
		memcpy(slice->data, &responder->atomic_result, ATOMIC_BYTES);
	}
	return (struct reply){ .kind = can_answer ? REPLY_ACK : REPLY_NONE };
}

/* A gap is reported once. */
static struct reply answer_gap(struct verbs_qp *qp)
{
	struct responder *responder = &qp->engine->responder;

	if (responder->has_sent_sequence_nak)
		return (struct reply){ .kind = REPLY_NONE };
	responder->has_sent_sequence_nak = true;
	verbs_count_incident(qp, INCIDENT_OUT_OF_SEQUENCE);
	return (struct reply){ .kind = REPLY_OUT_OF_SEQUENCE };
}

static struct reply take_reliably(struct verbs_qp *qp, const struct slice *slice)
{
	const uint32_t ahead = (slice->psn - qp->attr.rq_psn) & VERBS_PSN_MASK;

	if (ahead >= PSN_WINDOW)
		return answer_duplicate(qp, slice);
	if (ahead > 0)
		return answer_gap(qp);
	if (slice->run.starts == qp->engine->responder.is_in_message)
		return refuse(qp, REFUSAL_OPERATION);
	return carry_out(qp, slice);
}

struct reply responder_take(struct verbs_qp *qp, const struct slice *slice)
{
	const bool continues = qp->engine->responder.is_in_message && slice->psn == qp->attr.rq_psn;

	if (qp->type != IBV_QPT_UD && qp->attr.qp_state == IBV_QPS_RTR &&
	    !qp->engine->responder.has_heard && !engine_rings_of(qp)->responds_without_events) {
		qp->engine->responder.has_heard = true;
		verbs_raise(&qp->object, IBV_EVENT_COMM_EST);
	}
	if (qp->type == IBV_QPT_RC)
		return take_reliably(qp, slice);
	/* A message that has lost a slice is lost as a whole. */
	if (!slice->run.starts && !continues)
		return (struct reply){ .kind = REPLY_NONE };
	return carry_out(qp, slice);
}
