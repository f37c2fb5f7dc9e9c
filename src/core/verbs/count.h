/*
 * Counting what verbs do: in the port, its hardware counters and its netdev, and in the QP's own
 * counter. Bytes are those of the payload. An acknowledgement is no packet.
 */
#ifndef CORE_VERBS_COUNT_H
#define CORE_VERBS_COUNT_H

#include "core/verbs/rings.h"

enum message_kind {
	MESSAGE_SEND,
	MESSAGE_WRITE,
	MESSAGE_READ_REQUEST,
	MESSAGE_READ_RESPONSE,
	MESSAGE_COMPARE_SWAP,
	MESSAGE_FETCH_ADD,
	MESSAGE_ATOMIC_RESPONSE,
};

/* Consecutive packets of one message. All are full but the message's last. */
struct packet_run {
	enum ibv_qp_type service;
	enum message_kind kind;
	enum work_extra extra;
	enum work_header header;
	bool starts, ends; /* the run has the message's first packet, and its last */
	bool multicast;
	uint8_t service_level, traffic_class;
	uint32_t mtu; /* in bytes */
	uint64_t packets, bytes;
};

/* What can go wrong on a QP, beside its completions. */
enum incident {
	INCIDENT_SENT_RNR_NAK, /* a message found no receive request, and was refused */
	INCIDENT_DROPPED_NO_BUFFER, /* the same on a UC or UD QP, which drops it */
	INCIDENT_GOT_RNR_NAK,
	INCIDENT_ACK_TIMEOUT, /* a request got no answer, and is tried again */
	INCIDENT_OUT_OF_SEQUENCE, /* a request came with too high a PSN */
	INCIDENT_GOT_SEQUENCE_NAK,
	INCIDENT_DUPLICATE, /* a request came with too low a PSN */
	INCIDENT_REFUSED_ACCESS, /* a request that came had a bad key, range or right */
	INCIDENT_BAD_PKEY,
	INCIDENT_BAD_QKEY,
};

/* None of these changes a QP or calls the engine. */
void verbs_count_packets(struct verbs_qp *qp, enum direction direction,
			 const struct packet_run *run);
void verbs_count_incident(struct verbs_qp *qp, enum incident incident);
/* For each completion whose status is not success. */
void verbs_count_failure(const struct completion *completion);

/* A management datagram of the kernel's own, which has no program's QP. */
void verbs_count_datagram(struct rdmasim_port *port, enum direction direction,
			  enum work_header header);

#endif
