/*
 * Sending the connection manager's messages, sending them again, and counting them. As in the
 * kernel, a message that waits for an answer counts as sent only when the wait ends.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/cm.c.
 */
#include "core/cm/parts.h"
#include "core/verbs/count.h"

#define RETRIES_MAX 15
#define RESPONSE_TIMEOUT 20
#define MRA_SERVICE_TIMEOUT 24
#define EXPONENT_OF_A_MILLISECOND 8 /* roughly */
#define EXPONENT_MAX 31
#define EARLY_REQUEST_NS (200 * NS_PER_MS)

static uint64_t to_ns(uint8_t exponent)
{
	const int shift = MIN(exponent, EXPONENT_MAX) - EXPONENT_OF_A_MILLISECOND;

	return NS_PER_MS << MAX(shift, 0);
}

static enum work_header header_of(const struct rdmasim_port *port,
				  const struct ib_user_path_rec *path)
{
	struct in6_addr destination;

	if (!cm_is_roce(port))
		return path->hop_limit ? HEADER_GRH : HEADER_LRH;
	memcpy(&destination, path->dgid, sizeof(destination));
	return IN6_IS_ADDR_V4MAPPED(&destination) ? HEADER_UDP4 : HEADER_UDP6;
}

/* A RoCE port sends from, and receives for, only the addresses in its table of GIDs. */
static bool carries(struct rdmasim_port *port, const uint8_t *gid)
{
	return !cm_is_roce(port) || cm_find_gid(port, gid) >= 0;
}

/* @to may be NULL. */
static void transmit(struct rdmasim_port *from, struct rdmasim_port *to,
		     const struct cm_message *message)
{
	const enum work_header header = header_of(from, &message->path);

	if (!cm_port_is_active(from) || !carries(from, message->path.sgid))
		return;
	verbs_count_datagram(from, TX, header);
	if (!cm_reaches(from, to) || !port_has_mad(to) || !carries(to, message->path.dgid))
		return;
	verbs_count_datagram(to, RX, header);
	to->cm_counters[CM_RECEIVED][message->kind]++;
	device_changed(to->dev);
	cm_receive(to, from, message);
}

static void count_sent(struct rdmasim_port *port, enum cm_message_kind kind, uint32_t retries)
{
	port->cm_counters[CM_SENT][kind] += 1 + retries;
	port->cm_counters[CM_RETRIED][kind] += retries;
	device_changed(port->dev);
}

struct cm_message cm_message_from(const struct cm_id *id, enum cm_message_kind kind)
{
	return (struct cm_message){
		.kind = kind,
		.key = id->connection.key,
		.from_passive = id->connection.is_passive,
		.terms = id->connection.own,
		.path = id->path,
	};
}

void cm_send(struct cm_id *id, const struct cm_message *message)
{
	count_sent(id->port, message->kind, 0);
	transmit(id->port, cm_port_at(id->cm, id->peer), message);
}

struct ib_user_path_rec cm_reverse_path(const struct ib_user_path_rec *path)
{
	struct ib_user_path_rec reverse = *path;

	memcpy(reverse.sgid, path->dgid, sizeof(reverse.sgid));
	memcpy(reverse.dgid, path->sgid, sizeof(reverse.dgid));
	reverse.slid = path->dlid;
	reverse.dlid = path->slid;
	return reverse;
}

void cm_answer(struct rdmasim_port *port, struct rdmasim_port *asker,
	       const struct cm_message *question, enum cm_message_kind kind, uint32_t status)
{
	const struct cm_message answer = {
		.kind = kind,
		.key = question->key,
		.from_passive = !question->from_passive,
		.status = status,
		.path = cm_reverse_path(&question->path),
	};
	const bool is_refusal = kind == CM_REJ || kind == CM_SIDR_REP;

	/* The kernel counts the answer to a duplicate as a message and as a retry of it. */
	count_sent(port, kind, is_refusal ? 0 : 1);
	transmit(port, asker, &answer);
}

static uint64_t patience(const struct cm_id *id)
{
	const struct cm_connection *connection = &id->connection;

	if (connection->answer_is_promised)
		return to_ns(MRA_SERVICE_TIMEOUT) + to_ns(connection->ack_timeout);
	if (connection->is_passive || id->qp_type == IBV_QPT_UD)
		return to_ns(RESPONSE_TIMEOUT);
	return to_ns(RESPONSE_TIMEOUT) + 2 * to_ns(id->path.packet_life_time);
}

/* The answer may free the message that waits, so a copy is sent. */
static void try_once(struct cm_id *id, uint64_t now)
{
	const struct cm_message message = *id->connection.unanswered;

	cm_set_deadline(id, now + patience(id));
	transmit(id->port, cm_port_at(id->cm, id->peer), &message);
}

/*
 * A real client needs milliseconds to make its QP, and programs such as perftest rely on their
 * server listening by then. So a request that finds no listener stays on its way for a while.
 */
static bool is_early(struct cm_id *id, const struct cm_message *message)
{
	struct rdmasim_port *peer = cm_port_at(id->cm, id->peer);
	bool is_served;

	if ((message->kind != CM_REQ && message->kind != CM_SIDR_REQ) ||
	    !cm_reaches(id->port, peer))
		return false;
	cm_find_listener(id->cm, peer, message->service, &(union cm_address){ 0 }, &is_served);
	return !is_served;
}

void cm_deliver_early_request(struct cm_id *id)
{
	if (!id->connection.is_early)
		return;
	id->connection.is_early = false;
	try_once(id, real_time());
}

/* Each delivery may add an id, so they are visited by number. */
void cm_deliver_awaited_requests(struct cm_host *cm)
{
	for (size_t i = 0; cm->timers.first && i < cm->ids.len; i++) {
		struct cm_id *id = cm->ids.items[i];

		if (id && id->connection.is_early && !is_early(id, id->connection.unanswered))
			cm_deliver_early_request(id);
	}
}

int cm_send_until_answered(struct cm_id *id, enum cm_phase phase, const struct cm_message *message)
{
	struct cm_message *copy = malloc(sizeof(*copy));

	if (!copy)
		return -ENOMEM;
	*copy = *message;
	cm_set_phase(id, phase);
	id->connection.unanswered = copy;
	id->connection.is_early = is_early(id, message);
	if (id->connection.is_early)
		cm_set_deadline(id, real_time() + EARLY_REQUEST_NS);
	else
		try_once(id, real_time());
	return 0;
}

void cm_set_phase(struct cm_id *id, enum cm_phase phase)
{
	struct cm_connection *connection = &id->connection;

	if (connection->unanswered)
		count_sent(id->port, connection->unanswered->kind, connection->retries);
	free(TAKE(connection->unanswered));
	connection->retries = 0;
	connection->answer_is_promised = false;
	connection->is_early = false;
	connection->phase = phase;
	if (phase == PHASE_TIMEWAIT)
		cm_set_deadline(id, real_time() + to_ns(connection->ack_timeout));
	else
		cm_set_deadline(id, NEVER);
}

void cm_wait_longer(struct cm_id *id)
{
	id->connection.answer_is_promised = true;
	cm_set_deadline(id, real_time() + patience(id));
}

void cm_time_out(struct cm_id *id, uint64_t now)
{
	struct cm_connection *connection = &id->connection;

	if (connection->is_early) {
		cm_deliver_early_request(id);
	} else if (connection->phase == PHASE_TIMEWAIT) {
		cm_set_phase(id, PHASE_OVER);
		if (id->state == ID_DISCONNECT)
			cm_post(id, CM_TIMEWAIT_EXIT, 0);
	} else if (connection->retries < RETRIES_MAX) {
		connection->retries++;
		try_once(id, now);
	} else if (connection->phase == PHASE_DREQ_SENT) {
		cm_set_phase(id, PHASE_TIMEWAIT);
		cm_report_disconnection(id, -ETIMEDOUT);
	} else {
		cm_set_phase(id, PHASE_OVER);
		cm_post(id, CM_UNREACHABLE, -ETIMEDOUT);
	}
}
