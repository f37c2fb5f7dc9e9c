/*
 * What verbs do becomes the same events as steady traffic and replayed captures, so every counter
 * that follows those follows programs too. Counts do not depend on any clock.
 */
#include "core/verbs/count.h"

#include <infiniband/opcode.h>

#include "model/adapter.h"

#define DSCP_PRIORITY_SHIFT 5 /* in the traffic class: eight DSCP values share a priority */
#define ECN_BITS 2
#define NO_EVENT EVENT_COUNT

/* The operations in the base transport headers of one kind of message. */
struct operations {
	uint8_t first, middle, last, only;
};

/* clang-format off */
#define SEVERAL(name, suffix) \
	{ IBV_OPCODE_##name##_FIRST, IBV_OPCODE_##name##_MIDDLE, \
	  IBV_OPCODE_##name##_LAST##suffix, IBV_OPCODE_##name##_ONLY##suffix }
#define SINGLE(name) { IBV_OPCODE_##name, IBV_OPCODE_##name, IBV_OPCODE_##name, IBV_OPCODE_##name }
/* clang-format on */

/* A message counts once as @event, on its first packet. */
static const struct message_rule {
	enum event event;
	struct operations operations;
} message_rules[] = {
	[MESSAGE_SEND] = { EVENT_SEND, SEVERAL(SEND, ) },
	[MESSAGE_WRITE] = { EVENT_WRITE, SEVERAL(RDMA_WRITE, ) },
	[MESSAGE_READ_REQUEST] = { EVENT_READ, SINGLE(RDMA_READ_REQUEST) },
	[MESSAGE_READ_RESPONSE] = { EVENT_READ_RESPONSE, SEVERAL(RDMA_READ_RESPONSE, ) },
	[MESSAGE_COMPARE_SWAP] = { EVENT_ATOMIC, SINGLE(COMPARE_SWAP) },
	[MESSAGE_FETCH_ADD] = { EVENT_ATOMIC, SINGLE(FETCH_ADD) },
	[MESSAGE_ATOMIC_RESPONSE] = { NO_EVENT, SINGLE(ATOMIC_ACKNOWLEDGE) },
};

static struct operations operations_of(const struct packet_run *run)
{
	/* libibverbs has no names for these two. */
	enum { IBV_OPCODE_SEND_LAST_INVALIDATE = 0x16, IBV_OPCODE_SEND_ONLY_INVALIDATE };

	if (run->kind == MESSAGE_SEND && run->extra == EXTRA_IMMEDIATE)
		return (struct operations)SEVERAL(SEND, _WITH_IMMEDIATE);
	if (run->kind == MESSAGE_SEND && run->extra == EXTRA_INVALIDATE)
		return (struct operations)SEVERAL(SEND, _INVALIDATE);
	if (run->kind == MESSAGE_WRITE && run->extra == EXTRA_IMMEDIATE)
		return (struct operations)SEVERAL(RDMA_WRITE, _WITH_IMMEDIATE);
	return message_rules[run->kind].operations;
}

static uint8_t transport_of(enum ibv_qp_type service)
{
	if (service == IBV_QPT_UD)
		return IBV_OPCODE_UD;
	return service == IBV_QPT_UC ? IBV_OPCODE_UC : IBV_OPCODE_RC;
}

static uint8_t ip_version_of(enum work_header header)
{
	if (header == HEADER_UDP4)
		return 4;
	return header == HEADER_UDP6 ? 6 : 0;
}

/* The DSCP decides if the packets have one, and otherwise the service level does. */
static unsigned int priority_of(const struct packet_run *run)
{
	if (ip_version_of(run->header) && run->traffic_class >> ECN_BITS)
		return run->traffic_class >> DSCP_PRIORITY_SHIFT;
	return run->service_level % PRIORITIES;
}

/* A run of packets on its way through a port. */
struct passage {
	struct hw_port *port;
	enum direction direction;
	const struct packet_run *run;
	uint64_t frames[FRAME_COUNTS];
};

/* Shows @count packets, of one operation and of @size bytes each, to steering and the link layer.
 */
static void pass(struct passage *passage, uint8_t operation, uint64_t count, uint64_t size)
{
	const struct packet_run *run = passage->run;
	const struct rdmasim_packets packets = {
		.count = count,
		.bytes = count * size,
		.transmit = passage->direction == TX,
		.ip_version = ip_version_of(run->header),
		.opcode = transport_of(run->service) | operation,
	};
	const struct frame_run frames = {
		.count = count,
		.bytes = packets.bytes,
		.size = size,
		.priority = priority_of(run),
		.multicast = run->multicast,
	};

	if (!count)
		return;
	passage->port->hooks->steer(passage->port->bound, &packets);
	frames_count_run(passage->frames, &frames);
}

static void pass_run(struct hw_port *port, enum direction direction, const struct packet_run *run)
{
	struct passage passage = { .port = port, .direction = direction, .run = run };
	const struct operations operations = operations_of(run);
	uint64_t full = run->packets;

	if (run->ends) {
		bool is_alone = run->starts && run->packets == 1;

		full--;
		pass(&passage, is_alone ? operations.only : operations.last, 1,
		     run->bytes - full * run->mtu);
	}
	if (run->starts && full) {
		full--;
		pass(&passage, operations.first, 1, run->mtu);
	}
	pass(&passage, operations.middle, full, run->mtu);
	ethtool_count_frames(port, direction, passage.frames);
}

static void list_events(const struct packet_run *run, enum direction direction,
			uint64_t events[EVENT_COUNT])
{
	enum event of_message = message_rules[run->kind].event;

	events[EVENT_BYTES + direction] = run->bytes;
	events[EVENT_PACKETS + direction] = run->packets;
	events[(run->multicast ? EVENT_MULTICAST : EVENT_UNICAST) + direction] = run->packets;
	if (run->header == HEADER_UDP4) {
		events[EVENT_IP4_BYTES + direction] = run->bytes;
		events[EVENT_IP4_PACKETS + direction] = run->packets;
	} else if (run->header == HEADER_UDP6) {
		events[EVENT_IP6_BYTES + direction] = run->bytes;
		events[EVENT_IP6_PACKETS + direction] = run->packets;
	}
	if (run->starts && of_message != NO_EVENT)
		events[of_message + direction] = 1;
	if (run->ends && direction == RX && run->kind == MESSAGE_WRITE &&
	    run->extra == EXTRA_IMMEDIATE)
		events[EVENT_RX_WRITE_IMMEDIATE] = 1;
}

/* The port in which the QP counts, or NULL. */
static struct hw_port *port_of(const struct verbs_qp *qp)
{
	const struct rdmasim_port *port = verbs_qp_port(qp);

	return port && port->hw->hooks ? port->hw : NULL;
}

static void count_events(struct hw_port *port, struct verbs_qp *qp, uint64_t events[EVENT_COUNT])
{
	struct counting counting = hw_counters_begin(port, qp->object.resource);

	hw_counters_count_events(port, events);
	hw_counters_end(counting);
	world_announce_counts_soon(port->adapter);
}

void verbs_count_packets(struct verbs_qp *qp, enum direction direction,
			 const struct packet_run *run)
{
	struct hw_port *port = port_of(qp);
	uint64_t events[EVENT_COUNT] = { 0 };
	struct counting counting;

	if (!port || !run->packets)
		return;
	counting = hw_counters_begin(port, qp->object.resource);
	pass_run(port, direction, run);
	hw_counters_end(counting);
	list_events(run, direction, events);
	count_events(port, qp, events);
}

void verbs_count_datagram(struct rdmasim_port *port, enum direction direction,
			  enum work_header header)
{
	const struct packet_run run = {
		.service = IBV_QPT_UD,
		.kind = MESSAGE_SEND,
		.header = header,
		.starts = true,
		.ends = true,
		.mtu = RDMASIM_MAD_SIZE,
		.packets = 1,
		.bytes = RDMASIM_MAD_SIZE,
	};
	uint64_t events[EVENT_COUNT] = { 0 };
	struct counting counting;

	if (!port->hw->hooks)
		return;
	list_events(&run, direction, events);
	counting = hw_counters_begin(port->hw, NULL);
	pass_run(port->hw, direction, &run);
	hw_counters_count_events(port->hw, events);
	hw_counters_end(counting);
	world_announce_counts_soon(port->hw->adapter);
}

void verbs_count_incident(struct verbs_qp *qp, enum incident incident)
{
	static const enum event event_of[] = {
		[INCIDENT_SENT_RNR_NAK] = EVENT_RNR_NAK,
		[INCIDENT_DROPPED_NO_BUFFER] = EVENT_NO_BUFFER,
		[INCIDENT_GOT_RNR_NAK] = EVENT_RX_RNR_NAK,
		[INCIDENT_ACK_TIMEOUT] = EVENT_ACK_TIMEOUT,
		[INCIDENT_OUT_OF_SEQUENCE] = EVENT_LOSS,
		[INCIDENT_GOT_SEQUENCE_NAK] = EVENT_RX_SEQUENCE_NAK,
		[INCIDENT_DUPLICATE] = EVENT_DUPLICATE,
		[INCIDENT_REFUSED_ACCESS] = EVENT_TX_ACCESS_NAK,
	};
	struct hw_port *port = port_of(qp);
	uint64_t events[EVENT_COUNT] = { 0 };

	if (!port)
		return;
	if (incident == INCIDENT_BAD_PKEY)
		port->bad_pkeys++;
	else if (incident == INCIDENT_BAD_QKEY)
		port->bad_qkeys++;
	else
		events[event_of[incident]] = 1;
	if (incident == INCIDENT_OUT_OF_SEQUENCE && qp->type == IBV_QPT_RC)
		events[EVENT_SEQUENCE_NAK] = 1;
	count_events(port, qp, events);
}

void verbs_count_failure(const struct completion *completion)
{
	static const struct {
		bool is_send;
		enum ibv_wc_status status;
		enum event event;
	} causes[] = {
		{ true, IBV_WC_WR_FLUSH_ERR, EVENT_SEND_FLUSH },
		{ true, IBV_WC_RETRY_EXC_ERR, EVENT_RETRIES_EXCEEDED },
		{ true, IBV_WC_RNR_RETRY_EXC_ERR, EVENT_RNR_RETRIES_EXCEEDED },
		{ true, IBV_WC_REM_ACCESS_ERR, EVENT_RX_ACCESS_NAK },
		{ true, IBV_WC_REM_INV_REQ_ERR, EVENT_RX_INVALID_NAK },
		{ false, IBV_WC_WR_FLUSH_ERR, EVENT_RECEIVE_FLUSH },
		{ false, IBV_WC_LOC_LEN_ERR, EVENT_RECEIVE_TOO_LONG },
	};
	struct hw_port *port = port_of(completion->qp);
	bool is_send = completion->send != NULL;
	uint64_t events[EVENT_COUNT] = { 0 };

	if (!port)
		return;
	events[is_send ? EVENT_SEND_ERROR : EVENT_RECEIVE_ERROR] = 1;
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (causes[i].is_send == is_send && causes[i].status == completion->status)
			events[causes[i].event] = 1;
	count_events(port, completion->qp, events);
}
