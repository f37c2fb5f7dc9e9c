/*
 * Where a datagram goes. There is no fabric. An InfiniBand port that is not down hears what is sent
 * to its own base LID, a directed route of no hops always works, and everything else is lost.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/mad.c and smi.c.
 */
#include <arpa/inet.h>

#include "views/umad/file.h"

#define HOPS_MAX 63

/* Byte offsets in a directed datagram. Each path lists a port's number for each hop, from hop 1. */
enum { DIRECTED_SOURCE = 32, DIRECTED_DESTINATION = 34, INITIAL_PATH = 128, RETURN_PATH = 192 };

/* A directed route, as the datagram follows it: outwards, or back. */
struct journey {
	unsigned int start_lid, end_lid, path; /* byte offsets */
	unsigned int first, last; /* the hop pointer at the first hop and at the last */
	unsigned int arrived; /* the hop pointer after the last hop */
	int step;
};

static struct journey journey_of(const uint8_t *mad)
{
	unsigned int hops = mad[MAD_HOP_COUNT];

	if (mad_get16(mad, MAD_STATUS) & STATUS_RETURNING)
		return (struct journey){
			.start_lid = DIRECTED_DESTINATION,
			.end_lid = DIRECTED_SOURCE,
			.path = RETURN_PATH,
			.first = hops + 1,
			.last = 1,
			.arrived = 0,
			.step = -1,
		};
	return (struct journey){
		.start_lid = DIRECTED_SOURCE,
		.end_lid = DIRECTED_DESTINATION,
		.path = INITIAL_PATH,
		.first = 0,
		.last = hops,
		.arrived = hops + 1,
		.step = 1,
	};
}

/* Moves the hop pointer on. Returns whether the route lets the datagram be sent from @port. */
static bool take_hop(const struct rdmasim_port *port, const struct journey *journey, uint8_t *mad)
{
	bool is_switch = port->dev->attr.node_type == RDMASIM_NODE_SWITCH;
	unsigned int hops = mad[MAD_HOP_COUNT];
	unsigned int pointer = mad[MAD_HOP_POINTER];

	if (hops > HOPS_MAX || pointer > hops + 1)
		return false;
	if (pointer == journey->arrived)
		return true;
	mad[MAD_HOP_POINTER] += journey->step;

	/* Only a switch passes a datagram on, along the path or by LID after the last hop. */
	if (pointer == journey->last)
		return is_switch || mad_get16(mad, journey->end_lid) == PERMISSIVE_LID;
	if (pointer != journey->first && !is_switch)
		return false;
	return mad[journey->path + mad[MAD_HOP_POINTER]] == port->number;
}

static enum route directed_route(const struct rdmasim_port *port, uint8_t *mad)
{
	struct journey journey = journey_of(mad);
	bool starts_directed = mad_get16(mad, journey.start_lid) == PERMISSIVE_LID;

	if (starts_directed && !take_hop(port, &journey, mad))
		return ROUTE_INVALID;
	if (!port->dev->ops.process_mad || mad[MAD_HOP_POINTER] != journey.arrived)
		return ROUTE_LOST;
	return ROUTE_DIRECT;
}

/* The checks that the core makes on a datagram which arrives at queue pair @qp. */
static bool core_accepts(const struct rdmasim_port *port, const uint8_t *mad, uint32_t qp)
{
	/* Of the connection manager's class, it takes only Sends and questions about the class. */
	if (mad[MAD_CLASS] == CLASS_CONNECTION && mad[MAD_METHOD] != METHOD_SEND &&
	    mad_get16(mad, MAD_ATTRIBUTE) != ATTRIBUTE_CLASS_PORT_INFO)
		return false;
	if (qp == MAD_QP_SUBNET && !port_has_smi(port))
		return false;
	return mad[MAD_BASE_VERSION] == 1 && qp == mad_qp(mad);
}

enum route umad_route(struct rdmasim_port *port, struct packet *packet)
{
	struct rdmasim_port_attr link;

	if (packet->mad[MAD_CLASS] == CLASS_SUBNET_DIRECTED)
		return directed_route(port, packet->mad);
	if (!protocol_is_infiniband(port->fixed.protocol))
		return ROUTE_LOST;
	link = hw_port_link(port->hw);
	if (link.state == RDMASIM_PORT_DOWN || ntohs(packet->header.lid) != link.lid)
		return ROUTE_LOST;
	if (!core_accepts(port, packet->mad, ntohl(packet->header.qpn)))
		return ROUTE_LOST;
	return ROUTE_LOOP;
}
