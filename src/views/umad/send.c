/*
 * The life of a sent datagram: the firmware takes it, its response is delivered, or it is sent
 * again and at last times out. The write returns at once, and the send waits in the host's queue.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/mad.c.
 */
#include <arpa/inet.h>

#include "core/operations.h"
#include "views/umad/file.h"

static uint64_t tid_of(const uint8_t *mad)
{
	return bits_get(mad + MAD_TID, 0, 64);
}

static const struct agent *sender_of(const struct send *send)
{
	return &send->file->agents[send->packet.header.id];
}

static uint64_t timeout_of(const struct send *send)
{
	return send->packet.header.timeout_ms * NS_PER_MS;
}

/* Whether @send is a request that still awaits a response with the id and class of @mad. */
static bool awaits_transaction(const struct send *send, const uint8_t *mad)
{
	return send->deadline != NEVER && !mad_is_response(send->packet.mad) &&
		tid_of(send->packet.mad) == tid_of(mad) &&
		send->packet.mad[MAD_CLASS] == mad[MAD_CLASS];
}

static void receive(struct umad_file *umad, const struct agent *agent, const uint8_t *mad,
		    uint32_t source_qp)
{
	struct packet packet = { .len = RDMASIM_MAD_SIZE };
	uint16_t source_lid = PERMISSIVE_LID;

	if (mad[MAD_CLASS] != CLASS_SUBNET_DIRECTED)
		source_lid = hw_port_link(umad_port(umad)->hw).lid;
	packet.header.id = agent - umad->agents;
	packet.header.qpn = htonl(source_qp);
	packet.header.lid = htons(source_lid);
	memcpy(packet.mad, mad, sizeof(packet.mad));
	umad_queue(umad, &packet);
}

/* A response goes to the sender that still awaits it, and ends that wait. */
static void deliver_response(const struct umad_file *from, const uint8_t *mad)
{
	vec_each(file, &from->view->files) {
		if (!umad_same_port(*file, from))
			continue;
		id_table_each(struct send, send,
			      multimap_get(&(*file)->sends_by_tid, tid_of(mad))) {
			/*
			 * A response that loops back has no global route header, and so matches
			 * only a request that had none.
			 */
			if (!awaits_transaction(send, mad) || send->packet.header.grh_present)
				continue;
			send->deadline = NEVER;
			receive(*file, sender_of(send), mad, mad_qp(mad));
			return;
		}
	}
}

/* Passes on what the firmware did not answer. Returns false for a request that no agent wants. */
static bool deliver_to_agent(const struct send *send, const uint8_t *mad)
{
	const struct agent *agent;
	struct umad_file *owner;

	if (mad_is_response(mad)) {
		deliver_response(send->file, mad);
		return true;
	}
	agent = umad_agent_for(send->file, mad, &owner);
	if (agent)
		receive(owner, agent, mad, sender_of(send)->qp);
	return agent != NULL;
}

/* The core itself answers a Get or a Set that nobody else wants. */
static void refuse(const struct send *send, const uint8_t *mad)
{
	uint8_t refusal[RDMASIM_MAD_SIZE];

	if (mad[MAD_METHOD] != METHOD_GET && mad[MAD_METHOD] != METHOD_SET)
		return;
	memcpy(refusal, mad, sizeof(refusal));
	refusal[MAD_METHOD] = METHOD_GET_RESPONSE;
	mad_put16(refusal, MAD_STATUS, STATUS_BAD_ATTRIBUTE);
	deliver_response(send->file, refusal);
}

/* A datagram that never leaves the node is done once the firmware has seen it. It has no retry. */
static int finish_direct(struct send *send, const uint8_t *mad, int result, const uint8_t *reply)
{
	send->deadline = NEVER;
	if (result == RDMASIM_MAD_REPLY)
		receive(send->file, sender_of(send), reply, MAD_QP_SUBNET);
	else if (result == RDMASIM_MAD_IGNORED)
		deliver_to_agent(send, mad);
	else
		return -EINVAL;
	return 0;
}

static void finish_loop(struct send *send, const uint8_t *mad, int result, const uint8_t *reply)
{
	/*
	 * The answer goes to the sender's queue pair, which takes only classes that belong to it.
	 */
	bool hears_answer = sender_of(send)->qp == mad_qp(mad);

	if (result == RDMASIM_MAD_REPLY) {
		if (hears_answer)
			deliver_response(send->file, reply);
		return;
	}
	if (!deliver_to_agent(send, mad) && hears_answer && result != RDMASIM_MAD_FAILURE)
		refuse(send, mad);
}

static int transmit(struct send *send)
{
	struct rdmasim_port *port = umad_port(send->file);
	struct packet packet = send->packet; /* routing changes the datagram */
	enum route route = umad_route(port, &packet);
	uint8_t reply[RDMASIM_MAD_SIZE];
	int result;

	send->delayed = false;
	if (route == ROUTE_INVALID)
		return -EINVAL;
	if (route == ROUTE_LOST)
		return 0;
	result = driver_process_mad(&send->call, port, packet.mad, reply);
	if (result == -EWAIT)
		send->delayed = true;
	else if (route == ROUTE_DIRECT)
		return finish_direct(send, packet.mad, result, reply);
	else
		finish_loop(send, packet.mad, result, reply);
	return 0;
}

/* The sender gets its own header back, with the start of its datagram. */
static void time_out(struct send *send)
{
	send->deadline = NEVER;
	send->delayed = false;
	send->packet.header.status = ETIMEDOUT;
	send->packet.len = MAD_HEADER_SIZE;
	umad_queue(send->file, &send->packet);
}

static void drop_send(struct send *send)
{
	struct umad_file *umad = send->file;

	wait_cancel(&send->call);
	id_table_remove(&umad->sends, send->serial, send);
	multimap_remove(&umad->sends_by_tid, tid_of(send->packet.mad), send->serial, send);
	free(send);
}

/* Goes through a file's sends, oldest first, while some are dropped. *@serial starts as 0. */
static struct send *next_send(const struct umad_file *umad, uint32_t *serial)
{
	struct send *send = id_table_at_least(&umad->sends, *serial);

	if (send)
		*serial = send->serial + 1;
	return send;
}

void umad_drop_sends(struct umad_file *umad, const struct agent *agent)
{
	struct send *send;
	uint32_t serial = 0;

	while ((send = next_send(umad, &serial)))
		if (!agent || sender_of(send) == agent)
			drop_send(send);
}

static void resume_send(struct call *call);

static void park_or_drop(struct send *send)
{
	if (send->deadline == NEVER && !send->delayed) {
		drop_send(send);
		return;
	}
	if (!send->delayed || send->deadline < send->call.retry_at)
		send->call.retry_at = send->deadline;
	send->file->first_deadline = MIN(send->file->first_deadline, send->deadline);
	wait_park(&send->file->view->host->world.waiting, &send->call, resume_send);
}

static uint64_t timeouts_passed(const struct send *send)
{
	uint64_t now = real_time();

	if (now < send->deadline)
		return 0;
	return (now - send->deadline) / timeout_of(send) + 1;
}

static void resume_send(struct call *call)
{
	struct send *send = container_of(call, struct send, call);
	uint64_t timeouts = timeouts_passed(send);

	if (!umad_port(send->file)) {
		drop_send(send);
		return;
	}
	/* If the server is late and several retries are due, only one is sent. */
	if (send->delayed || (timeouts && send->retries_left))
		transmit(send);
	if (send->deadline != NEVER && timeouts > send->retries_left) {
		time_out(send);
	} else if (send->deadline != NEVER) {
		send->retries_left -= timeouts;
		send->deadline += timeouts * timeout_of(send);
	}
	park_or_drop(send);
}

void umad_expire_sends(struct umad_file *umad)
{
	uint64_t now = real_time();
	struct send *send;
	uint32_t serial = 0;

	if (now < umad->first_deadline)
		return;
	umad->first_deadline = NEVER;
	while ((send = next_send(umad, &serial))) {
		if (now >= send->deadline)
			wait_resume(&send->call);
		else
			umad->first_deadline = MIN(umad->first_deadline, send->deadline);
	}
}

static bool transaction_is_open(const struct umad_file *umad, const uint8_t *mad)
{
	id_table_each(const struct send, send, multimap_get(&umad->sends_by_tid, tid_of(mad)))
		if (awaits_transaction(send, mad))
			return true;
	return false;
}

static int list_send(struct send *send)
{
	struct umad_file *umad = send->file;

	/* The highest serial number is left out, so that next_send() never wraps around. */
	send->serial = umad->next_serial;
	umad->next_serial = (umad->next_serial + 1) % UINT32_MAX;
	if (id_table_add(&umad->sends, send->serial, send) < 0)
		return -ENOMEM;
	return multimap_add(&umad->sends_by_tid, tid_of(send->packet.mad), send->serial, send);
}

int umad_send(struct umad_file *umad, const struct call *call, const struct packet *packet)
{
	AUTO(free) struct send *send = malloc(sizeof(*send));
	struct send *listed;
	int ret;

	if (!send)
		return -ENOMEM;
	*send = (struct send){
		.file = umad,
		.packet = *packet,
		.call = { .who = call->who, .mode = CALL_MAY_WAIT },
		.retries_left = packet->header.retries,
		.deadline = NEVER,
	};
	if (!mad_is_response(packet->mad)) {
		bits_put(send->packet.mad + MAD_TID, 0, 32, sender_of(send)->tid);
		if (transaction_is_open(umad, send->packet.mad))
			return -EINVAL;
	}
	if (timeout_of(send))
		send->deadline = real_time() + timeout_of(send);
	if (umad->sends.len >= QUEUED_MAX)
		return -ENOMEM;

	listed = TAKE(send);
	ret = list_send(listed);
	if (ret == 0)
		ret = transmit(listed);
	if (ret < 0)
		drop_send(listed);
	else
		park_or_drop(listed);
	return ret;
}
