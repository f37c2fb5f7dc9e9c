/*
 * What the files of the engine share. A QP's requester cuts each message into slices, which are
 * runs of packets. The peer's responder takes a slice and replies at once, so nothing is ever in
 * transit, and either QP may change or go between two slices.
 */
#ifndef CORE_ENGINE_PARTS_H
#define CORE_ENGINE_PARTS_H

#include "core/engine/route.h"
#include "core/verbs/count.h"
#include "core/verbs/engine.h"

#define SLICE_BYTES_MAX ((size_t)512 * 1024) /* a multiple of every MTU, and fits a CPU's cache */

/* How far the oldest send request has got. It is zeroed for the next. */
struct requester {
	uint64_t offset; /* the bytes that are done */
	uint32_t retries, rnr_retries; /* of the current slice */
	bool is_admitted; /* model/message_plans.h has counted the message */
	bool awaits_answer; /* the latest try got none */
	uint64_t resume_at; /* the real time of the next try, or 0 */
};

struct responder {
	bool has_heard; /* a packet has come while the QP was in RTR */
	bool holds_receive; /* a send has begun to fill @receive */
	bool is_in_message; /* the latest slice did not end its message */
	bool has_sent_sequence_nak;
	bool has_atomic_result; /* the latest request was an atomic one, and found @atomic_result */
	uint64_t atomic_result;
	struct receive_work receive;
};

struct engine_qp {
	struct verbs_qp *qp;
	uint32_t device_serial;
	bool is_scheduled;
	LIST_LINKS(struct engine_qp) links; /* in engine->schedule */
	uint64_t due; /* the real time of its next turn */
	uint64_t flushed_at; /* the real time of the latest flush, or 0 */
	bool owes_last_wqe_event;
	struct requester requester;
	struct responder responder;
};

struct engine {
	struct rdmasim_host *host;
	struct call call; /* is parked while any QP needs the engine */
	struct multimap qps; /* by number, and then by the device's serial number */
	LIST(, struct engine_qp) schedule; /* the QPs that have work, now or later */
	size_t scheduled;
	size_t polled_qps; /* those whose doorbells must be polled */
	bool was_busy; /* since the latest step */
	uint64_t busy_at; /* the real time of the latest step that found it so */
	bool has_woken_program; /* since the latest step, with a completion event */
	uint64_t awake_until; /* the real time until which that program's next call is expected */
	uint8_t *data; /* SLICE_BYTES_MAX bytes, for the slice at hand */
};

struct slice {
	struct verbs_qp *sender;
	const struct send_work *work;
	struct route route;
	struct packet_run run; /* for a read or an atomic, its sizes are those of the response */
	uint32_t psn;
	uint64_t offset, message_length;
	uint8_t *data; /* the responder fills it for a read or an atomic */
};

struct reply {
	enum {
		REPLY_NONE,
		REPLY_ACK,
		REPLY_NOT_READY,
		REPLY_OUT_OF_SEQUENCE,
		REPLY_NAK,
		REPLY_HELD /* the slice has not left, since a planned fault comes first */
	} kind;
	enum ibv_wc_status status; /* for REPLY_NAK */
	uint8_t rnr_timer; /* for REPLY_NOT_READY */
};

static inline struct engine *engine_of(const struct verbs_qp *qp)
{
	return qp->object.context->host->verbs->engine;
}

static inline const struct verbs_rings *engine_rings_of(const struct verbs_qp *qp)
{
	return qp->object.context->rings;
}

static inline bool engine_takes_packets(const struct verbs_qp *qp)
{
	return engine_rings_of(qp)->peek_send && !engine_rings_of(qp)->takes_no_packets;
}

/* Whether data comes back in the response. */
static inline bool work_fetches(const struct send_work *work)
{
	return work->opcode == WORK_READ || work->opcode == WORK_COMPARE_SWAP ||
		work->opcode == WORK_FETCH_ADD;
}

/*
 * requester.c: carries out one slice of the oldest send request. Returns false if there is none, or
 * if it must wait for requester.resume_at. Adds the bytes that it has copied to *@copied.
 */
bool requester_advance(struct verbs_qp *qp, uint64_t now, size_t *copied);

/* The bytes of payload in a full packet of @qp. */
uint32_t requester_mtu(const struct verbs_qp *qp);

/* wire.c: takes the slice to its QP, or to the members of its group, and brings the reply back. */
struct reply wire_carry(struct slice *slice);

/* responder.c: @qp is one that the slice is addressed to. */
struct reply responder_take(struct verbs_qp *qp, const struct slice *slice);

/* completions.c: the first two end a request. A send is taken out of its queue. */
void completions_end_send(struct verbs_qp *qp, const struct send_work *work,
			  enum ibv_wc_status status, uint64_t length);
void completions_end_receive(struct completion *completion);
/* Flushes one request of a QP that is in SQE or ERR. Returns false if there is none. */
bool completions_flush_one(struct verbs_qp *qp);

#endif
