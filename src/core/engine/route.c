/* Addresses, partitions and headers. Ports are read as every view shows them, but with no fault. */
#include "core/engine/route.h"

#include <netinet/ip.h>

#include "core/operations.h"
#include "model/link.h"

#define LMC_MAX 7
#define PKEY_FULL_MEMBER 0x8000

#define DATAGRAM_HEADER_BYTES 20 /* the base and the datagram transport headers */
#define IMMEDIATE_BYTES 4
#define ICRC_BYTES 4
#define UDP_BYTES 8
#define NEXT_HEADER_TRANSPORT 0x1b
#define IP4_IN_GID 12 /* where a GID holds an IPv4 address */

static bool is_ethernet(const struct rdmasim_port *port)
{
	return protocol_is_ethernet(port->fixed.protocol);
}

static uint32_t path_bits_mask(const struct rdmasim_port_attr *link)
{
	return BIT(MIN(link->lmc, LMC_MAX)) - 1;
}

static uint16_t pkey_of(const struct verbs_qp *qp)
{
	uint16_t pkey;

	driver_query_pkey(OWN_CALL(CALL_INSPECT), verbs_qp_port(qp), qp->attr.pkey_index, &pkey);
	return pkey;
}

/* Returns false for an empty slot. */
static bool read_gid(struct rdmasim_port *port, uint32_t index, struct rdmasim_gid *gid)
{
	static const uint8_t empty[sizeof(gid->raw)];

	return index < port->fixed.gid_table_size &&
		driver_query_gid(OWN_CALL(CALL_INSPECT), port, index, gid) == 0 &&
		memcmp(gid->raw, empty, sizeof(empty)) != 0;
}

static enum work_header header_for(const struct rdmasim_port *port, const struct rdmasim_gid *gid)
{
	struct in6_addr address;

	if (!is_ethernet(port) || !gid->roce_v2)
		return HEADER_GRH;
	memcpy(&address, gid->raw, sizeof(address));
	return IN6_IS_ADDR_V4MAPPED(&address) ? HEADER_UDP4 : HEADER_UDP6;
}

bool route_start(const struct verbs_qp *qp, const struct ibv_ah_attr *path, struct route *route)
{
	struct rdmasim_port *port = verbs_qp_port(qp);
	struct rdmasim_port_attr link;
	struct rdmasim_gid gid;

	if (!port)
		return false;
	link = hw_port_link(port->hw);
	if (!link_is_active(&link))
		return false;
	*route = (struct route){
		.path = path,
		.is_ethernet = is_ethernet(port),
		.header = HEADER_LRH,
		.pkey = pkey_of(qp),
	};
	if (!route->is_ethernet)
		route->source_lid = link.lid | (path->src_path_bits & path_bits_mask(&link));
	if (!route->is_ethernet && !path->is_global)
		return true;

	if (!read_gid(port, path->grh.sgid_index, &gid))
		return false;
	route->header = header_for(port, &gid);
	memcpy(route->source_gid.raw, gid.raw, sizeof(gid.raw));
	return true;
}

static bool has_destination_gid(struct rdmasim_port *port, const struct route *route)
{
	vec_each(slot, &port->hw->gids) {
		struct rdmasim_gid gid;

		if (read_gid(port, slot->index, &gid) && header_for(port, &gid) == route->header &&
		    memcmp(gid.raw, route->path->grh.dgid.raw, sizeof(gid.raw)) == 0)
			return true;
	}
	return false;
}

/* Whether @port, which may be NULL, is on the route's network. Sets *@link if so. */
static bool is_reachable(const struct route *route, struct rdmasim_port *port,
			 struct rdmasim_port_attr *link)
{
	if (!port || is_ethernet(port) != route->is_ethernet)
		return false;
	*link = hw_port_link(port->hw);
	return link_is_active(link);
}

bool route_leads_to(const struct route *route, const struct verbs_qp *qp)
{
	struct rdmasim_port *port = verbs_qp_port(qp);
	struct rdmasim_port_attr link;

	if (!is_reachable(route, port, &link))
		return false;
	if (!route->is_ethernet && (route->path->dlid ^ link.lid) & ~path_bits_mask(&link))
		return false;
	return route->header == HEADER_LRH || has_destination_gid(port, route);
}

bool route_leads_to_member(const struct route *route, const struct verbs_membership *member)
{
	struct rdmasim_port_attr link;

	if (route->header == HEADER_LRH ||
	    memcmp(member->gid.raw, route->path->grh.dgid.raw, sizeof(member->gid.raw)) != 0)
		return false;
	return is_reachable(route, verbs_qp_port(member->qp), &link);
}

bool route_shares_partition(const struct route *route, const struct verbs_qp *qp)
{
	const uint16_t pkey = pkey_of(qp);
	const uint16_t partition = pkey & ~PKEY_FULL_MEMBER;

	return partition != 0 && partition == (route->pkey & ~PKEY_FULL_MEMBER) &&
		((pkey | route->pkey) & PKEY_FULL_MEMBER);
}

uint8_t route_path_bits(const struct route *route, const struct verbs_qp *qp)
{
	const struct rdmasim_port_attr link = hw_port_link(verbs_qp_port(qp)->hw);

	return route->is_ethernet ? 0 : route->path->dlid & path_bits_mask(&link);
}

static uint16_t checksum(const struct iphdr *ip)
{
	uint16_t words[sizeof(*ip) / sizeof(uint16_t)];
	uint32_t sum = 0;

	memcpy(words, ip, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		sum += words[i];
	while (sum > UINT16_MAX)
		sum = (sum & UINT16_MAX) + (sum >> 16);
	return ~sum;
}

/* An IPv4 header takes the second half of the room. */
static void write_ip4_header(const struct route *route, size_t transport_len,
			     uint8_t header[GRH_BYTES])
{
	struct iphdr ip = {
		.version = IPVERSION,
		.ihl = sizeof(ip) / sizeof(uint32_t),
		.tos = route->path->grh.traffic_class,
		.tot_len = htobe16(sizeof(ip) + UDP_BYTES + transport_len),
		.frag_off = htobe16(IP_DF),
		.ttl = route->path->grh.hop_limit,
		.protocol = IPPROTO_UDP,
	};

	memcpy(&ip.saddr, route->source_gid.raw + IP4_IN_GID, sizeof(ip.saddr));
	memcpy(&ip.daddr, route->path->grh.dgid.raw + IP4_IN_GID, sizeof(ip.daddr));
	ip.check = checksum(&ip);
	memset(header, 0, GRH_BYTES - sizeof(ip));
	memcpy(header + GRH_BYTES - sizeof(ip), &ip, sizeof(ip));
}

/* A GRH has the layout of an IPv6 header. */
static void write_grh(const struct route *route, size_t transport_len, uint8_t header[GRH_BYTES])
{
	const struct ibv_global_route *global = &route->path->grh;
	const bool has_udp = route->header == HEADER_UDP6;
	const struct ibv_grh grh = {
		.version_tclass_flow = htobe32(6U << 28 | (uint32_t)global->traffic_class << 20 |
					       (global->flow_label & 0xfffff)),
		.paylen = htobe16(transport_len + (has_udp ? UDP_BYTES : 0)),
		.next_hdr = has_udp ? IPPROTO_UDP : NEXT_HEADER_TRANSPORT,
		.hop_limit = global->hop_limit,
		.sgid = route->source_gid,
		.dgid = global->dgid,
	};

	memcpy(header, &grh, GRH_BYTES);
}

void route_write_header(const struct route *route, size_t len, bool has_immediate,
			uint8_t header[GRH_BYTES])
{
	const size_t transport_len = DATAGRAM_HEADER_BYTES + (has_immediate ? IMMEDIATE_BYTES : 0) +
		roundup(len, sizeof(uint32_t)) + ICRC_BYTES;

	if (route->header == HEADER_UDP4)
		write_ip4_header(route, transport_len, header);
	else
		write_grh(route, transport_len, header);
}
