/*
 * Where packets go. Every port reaches every other port of its link layer while both are ACTIVE: on
 * InfiniBand by LID, and on Ethernet by GID.
 */
#ifndef CORE_ENGINE_ROUTE_H
#define CORE_ENGINE_ROUTE_H

#include "core/verbs/rings.h"

#define GRH_BYTES 40

/* What the headers of a QP's packets say. */
struct route {
	const struct ibv_ah_attr *path;
	bool is_ethernet;
	enum work_header header;
	uint16_t source_lid, pkey;
	union ibv_gid source_gid; /* unless @header is HEADER_LRH */
};

/* Returns false if nothing can leave the QP's port by @path, which must outlast the route. */
bool route_start(const struct verbs_qp *qp, const struct ibv_ah_attr *path, struct route *route);

/* Whether the route's packets arrive at the port of @qp. */
bool route_leads_to(const struct route *route, const struct verbs_qp *qp);

/* The same for packets to the multicast group of @member. */
bool route_leads_to_member(const struct route *route, const struct verbs_membership *member);

/* Whether the P_Keys of the route and of @qp let them talk. */
bool route_shares_partition(const struct route *route, const struct verbs_qp *qp);

/* The low bits of the LID by which the route knows the port of @qp. */
uint8_t route_path_bits(const struct route *route, const struct verbs_qp *qp);

/* Writes the header that a UD QP finds before a datagram of @len bytes. */
void route_write_header(const struct route *route, size_t len, bool has_immediate,
			uint8_t header[GRH_BYTES]);

#endif
