/* The sending half of a QP: checking a request, cutting it into slices, and trying them again. */
#include "core/engine/buffer.h"
#include "core/engine/parts.h"
#include "core/verbs/query.h"

#define ATOMIC_BYTES 8
#define ACK_TIMEOUT_UNIT_NS UINT64_C(4096)
#define ACK_TIMEOUT_MAX 31
#define RNR_RETRY_FOREVER 7
#define RNR_TIMER_UNIT_NS (10 * NS_PER_US)
#define RNR_TIMER_CODES 32

enum { ON_RC = BIT(IBV_QPT_RC), ON_UC = BIT(IBV_QPT_UC), ON_UD = BIT(IBV_QPT_UD) };

static const struct {
	uint32_t services; /* that offer it */
	enum message_kind message;
} opcodes[] = {
	[WORK_NOTHING] = { ON_RC | ON_UC | ON_UD },
	[WORK_SEND] = { ON_RC | ON_UC | ON_UD, MESSAGE_SEND },
	[WORK_WRITE] = { ON_RC | ON_UC, MESSAGE_WRITE },
	[WORK_READ] = { ON_RC, MESSAGE_READ_REQUEST },
	[WORK_COMPARE_SWAP] = { ON_RC, MESSAGE_COMPARE_SWAP },
	[WORK_FETCH_ADD] = { ON_RC, MESSAGE_FETCH_ADD },
	[WORK_BIND_WINDOW] = { ON_RC | ON_UC },
	[WORK_INVALIDATE] = { ON_RC | ON_UC },
};

static bool is_offered(const struct verbs_qp *qp, const struct send_work *work)
{
	if (qp->type > IBV_QPT_UD || !(opcodes[work->opcode].services & BIT(qp->type)))
		return false;
	if (work->is_atomic || (work->opcode == WORK_SEND && work->extra == EXTRA_INVALIDATE))
		return qp->type == IBV_QPT_RC;
	return !work_fetches(work) || work->inline_len == 0;
}

static struct buffer local_buffer(const struct verbs_qp *qp, const struct send_work *work)
{
	return (struct buffer){
		.qp = qp,
		.pd = qp->pd,
		.sges = work->sges,
		.count = work->sge_count,
		.access = work_fetches(work) ? IBV_ACCESS_LOCAL_WRITE : 0,
	};
}

uint32_t requester_mtu(const struct verbs_qp *qp)
{
	enum ibv_mtu mtu = qp->attr.path_mtu;

	if (qp->type == IBV_QPT_UD)
		mtu = verbs_active_mtu(verbs_qp_port(qp));
	return 128U << MIN(MAX(mtu, IBV_MTU_256), IBV_MTU_4096);
}

/* The codes count in steps of a half and a third by turns, and 0 comes after 31. */
static uint64_t rnr_delay(uint8_t code)
{
	const uint32_t step = code % RNR_TIMER_CODES ?: RNR_TIMER_CODES;

	if (step == 1)
		return RNR_TIMER_UNIT_NS;
	return ((2 + step % 2) * RNR_TIMER_UNIT_NS) << (step / 2 - 1);
}

/* The state changes first, so that a program which sees the completion finds the QP failed. */
static void finish(struct verbs_qp *qp, const struct send_work *work, enum ibv_wc_status status,
		   uint64_t length)
{
	const bool keeps_receiving = qp->type != IBV_QPT_RC &&
		engine_rings_of(qp)->has_send_queue_error;

	if (status != IBV_WC_SUCCESS && qp->attr.qp_state != IBV_QPS_ERR)
		verbs_set_qp_state(qp, keeps_receiving ? IBV_QPS_SQE : IBV_QPS_ERR);
	completions_end_send(qp, work, status, length);
}

static void fail(const struct slice *slice, enum ibv_wc_status status)
{
	finish(slice->sender, slice->work, status, slice->message_length);
}

/* Carries out a request that sends no packet. Returns false if it is not one. */
static bool finish_locally(struct verbs_qp *qp, const struct send_work *work)
{
	enum ibv_wc_status status = IBV_WC_SUCCESS;

	if (!is_offered(qp, work)) {
		status = IBV_WC_LOC_QP_OP_ERR;
	} else if (work->opcode == WORK_BIND_WINDOW) {
		if (!verbs_bind_window(qp, &work->bind))
			status = IBV_WC_MW_BIND_ERR;
	} else if (work->opcode == WORK_INVALIDATE) {
		if (!verbs_invalidate_key(qp, work->extra_value))
			status = IBV_WC_LOC_QP_OP_ERR;
	} else if (work->opcode != WORK_NOTHING) {
		return false;
	}
	finish(qp, work, status, 0);
	return true;
}

/* The program may have shortened the request since the previous slice. */
static bool has_valid_length(const struct slice *slice)
{
	const struct verbs_qp *qp = slice->sender;

	if (slice->offset > slice->message_length)
		return false;
	if (work_fetches(slice->work) && slice->work->opcode != WORK_READ)
		return slice->message_length == ATOMIC_BYTES;
	if (qp->type == IBV_QPT_UD)
		return slice->message_length <= slice->run.mtu;
	return slice->message_length <= verbs_limits_of(qp->object.context->dev)->max_msg_sz;
}

static struct slice next_slice(struct verbs_qp *qp, const struct send_work *work)
{
	const struct buffer buffer = local_buffer(qp, work);
	const uint64_t length = work->inline_len + buffer_length(&buffer);
	const uint64_t offset = qp->engine->requester.offset;
	const uint64_t bytes = MIN(length - MIN(offset, length), SLICE_BYTES_MAX);
	const uint32_t mtu = requester_mtu(qp);

	return (struct slice){
		.sender = qp,
		.work = work,
		.psn = qp->attr.sq_psn,
		.offset = offset,
		.message_length = length,
		.data = engine_of(qp)->data,
		.run = { .service = qp->type,
			 .kind = opcodes[work->opcode].message,
			 .extra = work->extra,
			 .starts = offset == 0,
			 .ends = offset + bytes == length,
			 .multicast = qp->type == IBV_QPT_UD &&
				 work->remote_qpn == VERBS_MULTICAST_QPN,
			 .mtu = mtu,
			 .packets = MAX(howmany(bytes, mtu), 1),
			 .bytes = bytes },
	};
}

/* The inline bytes all lie in the first slice. */
static bool gather(const struct slice *slice)
{
	const struct send_work *work = slice->work;
	const struct buffer buffer = local_buffer(slice->sender, work);
	const size_t inline_len = slice->run.starts ? work->inline_len : 0;

	if (slice->run.starts && !buffer_is_open(&buffer, 0, buffer_length(&buffer)))
		return false;
	memcpy(slice->data, work->inline_data, inline_len);
	return buffer_read(&buffer, slice->offset + inline_len - work->inline_len,
			   slice->data + inline_len, slice->run.bytes - inline_len) == 0;
}

static bool scatter(const struct slice *slice)
{
	const struct buffer buffer = local_buffer(slice->sender, slice->work);

	if (slice->run.starts && !buffer_is_open(&buffer, 0, slice->message_length))
		return false;
	return buffer_write(&buffer, slice->offset, slice->data, slice->run.bytes) == 0;
}

static void pass_slice(const struct slice *slice)
{
	struct verbs_qp *qp = slice->sender;

	if (work_fetches(slice->work) && !scatter(slice)) {
		fail(slice, IBV_WC_LOC_PROT_ERR);
		return;
	}
	qp->attr.sq_psn = (slice->psn + slice->run.packets) & VERBS_PSN_MASK;
	qp->engine->requester = (struct requester){ .offset = slice->offset + slice->run.bytes };
	if (slice->run.ends)
		finish(qp, slice->work, IBV_WC_SUCCESS, slice->message_length);
}

/* A time-out of 0 never ends. */
static void await_answer(struct verbs_qp *qp, uint64_t now)
{
	struct requester *requester = &qp->engine->requester;

	requester->awaits_answer = true;
	requester->resume_at = NEVER;
	if (qp->attr.timeout)
		requester->resume_at =
			now + (ACK_TIMEOUT_UNIT_NS << MIN(qp->attr.timeout, ACK_TIMEOUT_MAX));
}

/* Returns whether another try may follow. Adapters count only the time-outs that one does. */
static bool may_try(struct verbs_qp *qp)
{
	struct requester *requester = &qp->engine->requester;

	if (!requester->awaits_answer)
		return true;
	requester->awaits_answer = false;
	if (requester->retries++ >= qp->attr.retry_cnt)
		return false;
	verbs_count_incident(qp, INCIDENT_ACK_TIMEOUT);
	return true;
}

static void await_receiver(const struct slice *slice, uint8_t timer, uint64_t now)
{
	struct verbs_qp *qp = slice->sender;
	struct requester *requester = &qp->engine->requester;

	verbs_count_incident(qp, INCIDENT_GOT_RNR_NAK);
	if (qp->attr.rnr_retry != RNR_RETRY_FOREVER &&
	    requester->rnr_retries++ >= qp->attr.rnr_retry)
		fail(slice, IBV_WC_RNR_RETRY_EXC_ERR);
	else
		requester->resume_at = now + rnr_delay(timer);
}

static void take_reply(const struct slice *slice, struct reply reply, uint64_t now)
{
	switch (reply.kind) {
	case REPLY_ACK:
		pass_slice(slice);
		break;
	case REPLY_NAK:
		fail(slice, reply.status);
		break;
	case REPLY_NOT_READY:
		await_receiver(slice, reply.rnr_timer, now);
		break;
	case REPLY_OUT_OF_SEQUENCE:
		verbs_count_incident(slice->sender, INCIDENT_GOT_SEQUENCE_NAK);
		await_answer(slice->sender, now);
		break;
	case REPLY_HELD:
		slice->sender->engine->requester.resume_at = now + 1;
		break;
	case REPLY_NONE:
		await_answer(slice->sender, now);
		break;
	}
}

static void send_slice(struct slice *slice, uint64_t now)
{
	struct verbs_qp *qp = slice->sender;

	if (!has_valid_length(slice)) {
		const bool is_dropped = qp->type == IBV_QPT_UD &&
			engine_rings_of(qp)->drops_long_datagrams;

		fail(slice, is_dropped ? IBV_WC_SUCCESS : IBV_WC_LOC_LEN_ERR);
	} else if (!may_try(qp)) {
		fail(slice, IBV_WC_RETRY_EXC_ERR);
	} else if (!work_fetches(slice->work) && !gather(slice)) {
		fail(slice, IBV_WC_LOC_PROT_ERR);
	} else {
		const struct reply reply = wire_carry(slice);

		if (qp->type == IBV_QPT_RC || reply.kind == REPLY_HELD)
			take_reply(slice, reply, now);
		else
			pass_slice(slice);
	}
}

bool requester_advance(struct verbs_qp *qp, uint64_t now, size_t *copied)
{
	struct requester *requester = &qp->engine->requester;
	struct send_work work;
	struct slice slice;

	if (now < requester->resume_at)
		return false;
	requester->resume_at = 0;
	if (!engine_rings_of(qp)->peek_send(qp, &work)) {
		*requester = (struct requester){ 0 };
		return false;
	}
	if (finish_locally(qp, &work))
		return true;
	slice = next_slice(qp, &work);
	*copied += slice.run.bytes;
	send_slice(&slice, now);
	return requester->resume_at == 0;
}
