/*
 * Joining multicast groups. A join only tells the program the group's address; librdmacm then
 * attaches the QP. Observable behaviour follows Linux 6.12, drivers/infiniband/core/cma.c.
 */
#include "base/bits.h"
#include "core/cm/parts.h"
#include "core/verbs/objects.h"

#define ENOTSUPP 524 /* the kernel's own errno, which reaches programs here */
#define FIRST_GROUP_LID 0xc001 /* the one before it is IPoIB's broadcast group's */
#define GROUP_LIDS 0x3ffe

/* The first four bytes of a group's GID on InfiniBand, with a link-local scope. */
#define IPV4_GROUP_START 0xff12401b
#define IPV6_GROUP_START 0xff12601b
#define ASSIGNED_GROUP_START 0xff12a01b /* of a GID that the subnet administrator has chosen */
#define SCOPE_BITS 0x000f0000

static void put_be32(uint8_t *to, uint32_t value)
{
	const uint32_t big = htonl(value);

	memcpy(to, &big, sizeof(big));
}

/* As RFC 4391 maps IP groups. RDMA_PS_UDP has groups of its own, apart from IPoIB's. */
static union ibv_gid infiniband_group(const struct cm_id *id, const union cm_address *group)
{
	union ibv_gid gid = cm_address_gid(group);
	uint32_t start = group->family == AF_INET ? IPV4_GROUP_START : IPV6_GROUP_START;

	if (cm_address_is_any(group)) {
		gid = (union ibv_gid){ 0 };
		put_be32(gid.raw + 12, id->cm->last_join);
		start = ASSIGNED_GROUP_START;
	} else if (group->family == CM_AF_IB ||
		   (bits_get(gid.raw, 0, 32) | SCOPE_BITS) == (ASSIGNED_GROUP_START | SCOPE_BITS)) {
		return gid;
	}
	if (start == IPV4_GROUP_START) {
		gid.raw[10] = gid.raw[11] = 0;
		gid.raw[12] &= 0x0f;
	}
	put_be32(gid.raw, start);
	if (id->port_space == RDMA_PS_UDP && start != ASSIGNED_GROUP_START)
		gid.raw[3] = 0x01;
	gid.raw[4] = id->pkey >> 8;
	gid.raw[5] = (uint8_t)id->pkey;
	return gid;
}

/* Groups may share a LID, as they do under OpenSM. Their GIDs tell them apart. */
static uint16_t lid_of_group(const union ibv_gid *gid)
{
	uint32_t rest = 0;

	for (size_t i = 0; i < sizeof(gid->raw); i++)
		rest = (rest << 8 | gid->raw[i]) % GROUP_LIDS;
	return FIRST_GROUP_LID + rest;
}

static int find_group(const struct cm_id *id, const union cm_address *group,
		      struct ib_uverbs_ah_attr *ah)
{
	struct ib_user_path_rec path = { .hop_limit = ROCE_HOP_LIMIT };
	union ibv_gid source, destination;
	int ret;

	cm_read_gids(id, &source, &destination);
	if (cm_is_roce(id->port)) {
		if (cm_address_is_zero(group))
			return -EINVAL;
		if (!cm_netdev_of(id))
			return -ENODEV;
		if (group->family != AF_INET)
			return -ENOTSUPP;
		destination = cm_address_gid(group);
	} else if (cm_is_infiniband(id->port)) {
		if (!cm_port_is_active(id->port))
			return -EADDRNOTAVAIL;
		destination = infiniband_group(id, group);
		path.dlid = htons(lid_of_group(&destination));
	} else {
		return -ENOSYS;
	}
	memcpy(path.sgid, source.raw, sizeof(path.sgid));
	memcpy(path.dgid, destination.raw, sizeof(path.dgid));
	ret = cm_make_ah(id, &path, ah);
	if (cm_is_infiniband(id->port))
		ah->grh.hop_limit = 0;
	return ret;
}

static struct cm_join *add_join(struct cm_id *id, uint64_t cookie)
{
	struct cm_host *cm = id->cm;
	struct cm_join *join = NULL;

	if (cm->joins.len < CM_JOINS_MAX)
		join = calloc(1, sizeof(*join));
	if (!join || map_put(&cm->joins, cm->last_join, join) < 0) {
		free(join);
		return NULL;
	}
	join->id = id;
	join->number = cm->last_join;
	join->cookie = cookie;
	join->is_registered = cm_is_infiniband(id->port);
	if (join->is_registered)
		cm->registered_joins++;
	list_append(&id->joins, join, in_id);
	return join;
}

int cm_join(struct cm_id *id, const union cm_address *group, uint64_t cookie, struct cm_join **join)
{
	struct ib_uverbs_ah_attr ah;
	struct cm_event *event;
	int ret;

	if ((id->state != ID_ADDR_BOUND && id->state != ID_ADDR_RESOLVED) ||
	    id->qp_type != IBV_QPT_UD)
		return -EINVAL;
	do
		id->cm->last_join++;
	while (map_get(&id->cm->joins, id->cm->last_join));
	ret = find_group(id, group, &ah);
	if (ret < 0)
		return ret;
	*join = add_join(id, cookie);
	if (!*join)
		return -ENOMEM;
	id->qkey = id->qkey ?: cm_default_qkey(id);
	event = cm_post_for_join(*join, CM_MULTICAST_JOIN, 0);
	if (event) {
		event->body.param.ud.qp_num = VERBS_MULTICAST_QPN;
		event->body.param.ud.qkey = id->qkey;
		event->body.param.ud.ah_attr = ah;
	}
	return 0;
}

static void unregister(struct cm_join *join)
{
	if (join->is_registered)
		join->id->cm->registered_joins--;
	join->is_registered = false;
}

void cm_leave(struct cm_join *join)
{
	unregister(join);
	cm_withdraw_events_of_join(join);
	map_remove(&join->id->cm->joins, join->number);
	list_remove(&join->id->joins, join, in_id);
	free(join);
}

void cm_check_joins(struct cm_host *cm)
{
	if (!cm->registered_joins)
		return;
	map_each(slot, &cm->joins) {
		struct cm_join *join = slot->value;

		if (!join->is_registered || !join->id->port || cm_port_is_active(join->id->port))
			continue;
		unregister(join);
		cm_post_for_join(join, CM_MULTICAST_ERROR, -ENETRESET);
	}
}
