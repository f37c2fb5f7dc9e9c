/*
 * Where a datagram goes. There is no fabric: an InfiniBand port that is not down hears what is sent
 * to its own base LID, a directed route of no hops always works, and the rest times out.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/mad.c and smi.c.
 */
#include <arpa/inet.h>

#include "base/bits.h"
#include "base/time.h"
#include "views/umad/file.h"

#define PERMISSIVE_LID 0xffff
#define HOPS_MAX 63
#define DIRECTED_SOURCE 32
#define DIRECTED_DESTINATION 34
#define INITIAL_PATH 128
#define RETURN_PATH 192

enum route { ROUTE_INVALID, ROUTE_LOST, ROUTE_DIRECT, ROUTE_LOOP };

static uint64_t tid_of(const uint8_t *mad)
{
	return bits_get(mad + MAD_TID, 0, 64);
}

/* Moves the hop pointer on, as the sender's node does. Returns whether the route allows it. */
static bool take_hop(const struct rdmasim_port *port, uint8_t *mad, bool returning,
		     bool ends_direct)
{
	bool is_switch = port->dev->attr.node_type == RDMASIM_NODE_SWITCH;
	unsigned int hops = mad[MAD_HOP_COUNT], pointer = mad[MAD_HOP_POINTER];
	unsigned int first = returning ? hops + 1 : 0, last = returning ? 1 : hops;

	if (hops > HOPS_MAX || pointer > hops + 1)
		return false;
	if (pointer == (returning ? 0 : hops + 1))
		return true;
	mad[MAD_HOP_POINTER] += returning ? -1 : 1;
	if (pointer == last)
		return is_switch || ends_direct;
	return (is_switch || pointer == first) &&
		mad[(returning ? RETURN_PATH : INITIAL_PATH) + mad[MAD_HOP_POINTER]] ==
		port->number;
}

static enum route directed_route(const struct rdmasim_port *port, uint8_t *mad)
{
	bool returning = bits_get(mad + MAD_STATUS, 0, 16) & STATUS_RETURNING;
	uint64_t start =
		bits_get(mad + (returning ? DIRECTED_DESTINATION : DIRECTED_SOURCE), 0, 16);
	uint64_t end = bits_get(mad + (returning ? DIRECTED_SOURCE : DIRECTED_DESTINATION), 0, 16);

	if (start == PERMISSIVE_LID && !take_hop(port, mad, returning, end == PERMISSIVE_LID))
		return ROUTE_INVALID;
	if (!port->dev->ops.process_mad ||
	    mad[MAD_HOP_POINTER] != (returning ? 0 : mad[MAD_HOP_COUNT] + 1))
		return ROUTE_LOST;
	return ROUTE_DIRECT;
}

/* Of the connection manager's class the core takes only Sends, and questions about the class. */
static bool core_accepts(const uint8_t *mad, uint32_t qp)
{
	enum { CLASS_CONNECTION = 0x07, METHOD_SEND = 0x03 };

	if (mad[MAD_CLASS] == CLASS_CONNECTION && mad[MAD_METHOD] != METHOD_SEND &&
	    bits_get(mad + MAD_ATTRIBUTE, 0, 16) != PMA_CLASS_PORT_INFO)
		return false;
	return mad[MAD_BASE_VERSION] == 1 && qp == !mad_is_subnet(mad);
}

static enum route route_of(const struct umad_file *umad, struct packet *packet)
{
	const struct rdmasim_port *port = umad_port(umad);
	const struct rdmasim_port_attr *link = &port->hardware.attr;
	uint32_t qp = ntohl(packet->header.qpn);

	if (packet->mad[MAD_CLASS] == CLASS_SUBNET_DIRECTED)
		return directed_route(port, packet->mad);
	if (!protocol_is_infiniband(port->fixed.protocol) || link->state == RDMASIM_PORT_DOWN ||
	    ntohs(packet->header.lid) != link->lid || !core_accepts(packet->mad, qp) ||
	    (!qp && !port_has_smi(port)))
		return ROUTE_LOST;
	return ROUTE_LOOP;
}

static void receive(struct umad_file *umad, const struct agent *agent, const uint8_t *mad,
		    uint32_t source_qp)
{
	bool direct = mad[MAD_CLASS] == CLASS_SUBNET_DIRECTED;
	struct packet packet = {
		.header = {
			.id = agent - umad->agents,
			.qpn = htonl(source_qp),
			.lid = htons(direct ? PERMISSIVE_LID : umad_port(umad)->hardware.attr.lid),
		},
		.len = RDMASIM_MAD_SIZE,
	};

	memcpy(packet.mad, mad, sizeof(packet.mad));
	if (umad->received.len < QUEUED_MAX)
		vec_push(&umad->received, packet);
}

/*
 * A response goes to the sender that still awaits it, and ends that wait. What loops back has no
 * global route header, so it is no answer to a request that had one.
 */
static void deliver_response(const struct umad_file *from, const uint8_t *mad)
{
	for (struct umad_file *umad = from->host->umad_files; umad; umad = umad->next) {
		if (umad->device_index != from->device_index ||
		    umad->port_number != from->port_number)
			continue;
		vec_each(send, &umad->sends) {
			if (send->deadline == NEVER || mad_is_response(send->packet.mad) ||
			    send->packet.header.grh_present ||
			    tid_of(send->packet.mad) != tid_of(mad) ||
			    send->packet.mad[MAD_CLASS] != mad[MAD_CLASS])
				continue;
			send->deadline = NEVER;
			receive(umad, &umad->agents[send->packet.header.id], mad,
				!mad_is_subnet(mad));
			return;
		}
	}
}

/* What the firmware did not answer is for an agent; failing that, the core refuses it. */
static void deliver_unanswered(struct umad_file *umad, const struct packet *packet, bool refuse)
{
	uint8_t method = packet->mad[MAD_METHOD], refusal[RDMASIM_MAD_SIZE];
	struct umad_file *owner;
	const struct agent *agent;

	if (mad_is_response(packet->mad)) {
		deliver_response(umad, packet->mad);
		return;
	}
	agent = agent_for_request(umad, packet->mad, &owner);
	if (agent) {
		receive(owner, agent, packet->mad, umad->agents[packet->header.id].qp);
	} else if (refuse && (method == METHOD_GET || method == METHOD_SET)) {
		memcpy(refusal, packet->mad, sizeof(refusal));
		refusal[MAD_METHOD] = METHOD_GET_RESPONSE;
		bits_put(refusal + MAD_STATUS, 0, 16, STATUS_BAD_ATTRIBUTE);
		deliver_response(umad, refusal);
	}
}

/* What never leaves the node is done once the firmware has seen it: it has no time-out or retry. */
static int finish_direct(struct umad_file *umad, struct send *send, const struct packet *packet,
			 int result, const uint8_t *reply)
{
	send->deadline = NEVER;
	if (result == RDMASIM_MAD_REPLY)
		receive(umad, &umad->agents[packet->header.id], reply, 0);
	else if (result == RDMASIM_MAD_IGNORED)
		deliver_unanswered(umad, packet, false);
	else
		return -EINVAL;
	return 0;
}

static int transmit(struct umad_file *umad, struct send *send)
{
	struct packet packet = send->packet;
	enum route route = route_of(umad, &packet);
	/* An answer goes back to the sender's QP, which drops the classes of the other one. */
	bool hears = umad->agents[packet.header.id].qp == !mad_is_subnet(packet.mad);
	uint8_t reply[RDMASIM_MAD_SIZE];
	int result;

	send->in_transit = false;
	if (route == ROUTE_INVALID || route == ROUTE_LOST)
		return route == ROUTE_LOST ? 0 : -EINVAL;
	send->call.mode = CALL_MAY_WAIT;
	send->call.attempts.delays = 0;
	umad->host->call = &send->call;
	result = port_process_mad(umad_port(umad), packet.mad, reply);
	umad->host->call = NULL;

	if (result == -EWAIT)
		send->in_transit = true;
	else if (route == ROUTE_DIRECT)
		return finish_direct(umad, send, &packet, result, reply);
	else if (result != RDMASIM_MAD_REPLY)
		deliver_unanswered(umad, &packet, hears && result != RDMASIM_MAD_FAILURE);
	else if (hears)
		deliver_response(umad, reply);
	return 0;
}

static uint64_t timeout_of(const struct send *send)
{
	return send->packet.header.timeout_ms * NS_PER_MS;
}

int umad_send(struct umad_file *umad, struct packet *packet)
{
	struct send send = { .packet = *packet,
			     .retries = packet->header.retries,
			     .deadline = NEVER };
	bool response = mad_is_response(packet->mad);
	int ret;

	if (!response)
		bits_put(send.packet.mad + MAD_TID, 0, 32, umad->agents[packet->header.id].tid);
	vec_each(other, &umad->sends)
		if (!response && !mad_is_response(other->packet.mad) &&
		    tid_of(other->packet.mad) == tid_of(send.packet.mad) &&
		    other->packet.mad[MAD_CLASS] == packet->mad[MAD_CLASS] &&
		    other->deadline != NEVER)
			return -EINVAL;
	if (timeout_of(&send))
		send.deadline = real_time() + timeout_of(&send);
	if (umad->sends.len >= QUEUED_MAX || vec_push(&umad->sends, send) < 0)
		return -ENOMEM;
	ret = transmit(umad, &umad->sends.items[umad->sends.len - 1]);
	if (ret < 0)
		umad->sends.len--;
	return ret;
}

/* The sender gets its own header back, with the start of its datagram. */
static void time_out(struct umad_file *umad, struct send *send)
{
	send->deadline = NEVER;
	send->in_transit = false;
	send->packet.header.status = ETIMEDOUT;
	send->packet.len = MAD_HEADER_SIZE;
	if (umad->received.len < QUEUED_MAX)
		vec_push(&umad->received, send->packet);
}

uint64_t umad_progress(struct umad_file *umad)
{
	uint64_t now = real_time(), next = NEVER;
	size_t kept = 0;

	if (!umad_port(umad))
		return NEVER;
	vec_each(send, &umad->sends) {
		/* However many retries have come due since the last look, one is sent. */
		uint64_t due = now < send->deadline ? 0 :
						      (now - send->deadline) / timeout_of(send) + 1;

		if (send->in_transit || (due && send->retries))
			transmit(umad, send);
		if (!due || send->deadline == NEVER)
			continue;
		if (due > send->retries) {
			time_out(umad, send);
		} else {
			send->retries -= due;
			send->deadline += due * timeout_of(send);
		}
	}
	vec_each(send, &umad->sends) {
		if (send->deadline == NEVER && !send->in_transit)
			continue;
		next = MIN(next,
			   MIN(send->deadline, send->in_transit ? send->call.retry_at : NEVER));
		umad->sends.items[kept++] = *send;
	}
	umad->sends.len = kept;
	return next;
}
