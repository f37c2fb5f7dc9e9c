/*
 * How the engine reaches the queues that a provider shares with a program. Requests and completions
 * here are free of any vendor's format.
 *
 * The program can write anything to its rings at any time. A provider copies before it checks, and
 * gives out only counts that fit these structs. The engine checks keys, lengths and opcodes.
 */
#ifndef CORE_VERBS_RINGS_H
#define CORE_VERBS_RINGS_H

#include "core/verbs/verbs.h"

#define WORK_SGES_MAX 64
#define WORK_INLINE_MAX 1024

enum work_opcode {
	WORK_MALFORMED, /* or unknown; it ends in IBV_WC_LOC_QP_OP_ERR */
	WORK_NOTHING,
	WORK_SEND,
	WORK_WRITE,
	WORK_READ,
	WORK_COMPARE_SWAP,
	WORK_FETCH_ADD,
	WORK_BIND_WINDOW,
	WORK_INVALIDATE,
};

/* What a send or a write carries beside its data. */
enum work_extra { EXTRA_NONE, EXTRA_IMMEDIATE, EXTRA_INVALIDATE };

struct send_work {
	/* Only the provider reads these. They come back in the completion. */
	uint64_t id;
	uint32_t native_opcode, slots;

	enum work_opcode opcode;
	bool signaled, solicited;
	bool is_atomic; /* a write of one aligned word, which only RC offers */
	enum work_extra extra;
	/* Immediate data, in network order; or the key to invalidate, also for WORK_INVALIDATE. */
	uint32_t extra_value;

	uint64_t remote_address;
	uint32_t rkey;
	uint64_t compare_add, swap;
	struct verbs_bind bind;

	/* For a UD QP. The engine ignores path.port_num, and uses the QP's port. */
	struct ibv_ah_attr path;
	uint32_t remote_qpn, remote_qkey;

	/* The message is the inline bytes, and then the memory of the SGEs. */
	uint32_t inline_len, sge_count;
	struct ibv_sge sges[WORK_SGES_MAX];
	uint8_t inline_data[WORK_INLINE_MAX];
};

struct receive_work {
	uint64_t id; /* only the provider reads it */
	bool malformed; /* it ends in IBV_WC_LOC_QP_OP_ERR */
	uint32_t sge_count;
	struct ibv_sge sges[WORK_SGES_MAX];
};

/* The header by which a message came. */
enum work_header { HEADER_LRH, HEADER_GRH, HEADER_UDP4, HEADER_UDP6 };

struct completion {
	struct verbs_qp *qp;
	const struct send_work *send; /* exactly one of these two is set */
	const struct receive_work *receive;
	enum ibv_wc_status status;
	uint32_t length; /* of the message; for a UD receive, with the 40 bytes before it */

	/* The rest is for a receive that has succeeded. */
	enum work_opcode opcode; /* WORK_SEND or WORK_WRITE */
	enum work_extra extra;
	uint32_t extra_value;
	bool solicited;
	enum work_header header; /* on a UD QP, any but HEADER_LRH has filled the 40 bytes */
	uint32_t source_qpn;
	uint16_t source_lid, pkey_index;
	uint8_t service_level, path_bits;
};

/* Why a QP refuses a request that has come to it. */
enum refusal {
	REFUSAL_OPERATION, /* the QP does not allow it, or it is an atomic at an odd address */
	REFUSAL_REMOTE_KEY,
	REFUSAL_PACKET_LENGTH, /* the two QPs have different MTUs */
	REFUSAL_INVALIDATION,
	REFUSAL_SHORT_RECEIVE,
	REFUSAL_RECEIVE_KEY,
	REFUSAL_MALFORMED_RECEIVE,
	REFUSALS
};

struct refusal_statuses {
	enum ibv_wc_status sender, receiver;
};

/*
 * Without peek_send() a provider has no data path, and the engine leaves its QPs alone. Any of the
 * optional members may be NULL.
 */
struct verbs_rings {
	/* Copies the oldest send request, if there is one, and leaves it in the queue. */
	bool (*peek_send)(struct verbs_qp *qp, struct send_work *work);
	/* Takes that request out. It comes before the request's completion, if it has one. */
	void (*pop_send)(struct verbs_qp *qp, const struct send_work *work);
	/* Takes the oldest receive request of the QP, or of its SRQ, if there is one. */
	bool (*take_receive)(struct verbs_qp *qp, struct receive_work *work);
	/* How many receive requests the SRQ holds. */
	uint32_t (*count_receives)(struct verbs_srq *srq);
	/* Returns false if the CQ is full. The engine then honours cq->arming. */
	bool (*complete)(struct verbs_cq *cq, const struct completion *completion);

	/*
	 * Optional, for doorbells that are stores to memory. Calls engine_ring() for the QPs that
	 * may have new sends, and raises the events of CQs that have been armed. Returns whether it
	 * has found anything. The engine calls it often while the context has a QP that has left
	 * RESET.
	 */
	bool (*poll_doorbells)(struct verbs_ucontext *context);
	/* Optional. The QP has gone back to RESET, so its queues start anew. */
	void (*reset)(struct verbs_qp *qp);
	/* Optional. Frees object->rings, which may be NULL, as the object is destroyed. */
	void (*release)(struct verbs_object *object);

	/* A UD, or UC, QP whose send fails enters SQE, as InfiniBand specifies, and not ERR. */
	bool has_send_queue_error;
	/* No packet reaches its QPs: the rings serve only to fail requests and to flush them. */
	bool takes_no_packets;

	/* These are for a device that departs from what InfiniBand specifies. */
	const struct refusal_statuses *refusals; /* REFUSALS rows, or NULL */
	bool responds_without_events; /* neither for a refusal, nor for the first packet in RTR */
	bool failures_are_unsolicited;
	bool drops_long_datagrams; /* and its QP goes on, whether the MTU or the receive is short */
	bool always_tells_of_draining;
};

#endif
