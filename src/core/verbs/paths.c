/*
 * Paths, address handles and multicast groups. Observable behaviour follows Linux 6.12,
 * drivers/infiniband/core/verbs.c and addr.c, on a host that has no router.
 */
#include "core/verbs/parts.h"
#include "model/link.h"
#include "model/netdev_addresses.h"

#define DEFAULT_HOP_LIMIT 64
#define IP4_IN_GID 12 /* where a GID holds an IPv4 address */
#define FIRST_MULTICAST_LID 0xc000
#define PERMISSIVE_LID 0xffff
#define MEMBERSHIPS_MAX 65536 /* on one device */

static struct in6_addr address_of(const union ibv_gid *gid)
{
	struct in6_addr address;

	memcpy(&address, gid->raw, sizeof(address));
	return address;
}

static bool is_ip4(const union ibv_gid *gid)
{
	const struct in6_addr address = address_of(gid);

	return IN6_IS_ADDR_V4MAPPED(&address);
}

static bool is_link_local(const union ibv_gid *gid)
{
	return gid->global.subnet_prefix == htobe64(UINT64_C(0xfe80) << 48);
}

static bool is_multicast(const union ibv_gid *gid)
{
	if (is_ip4(gid))
		return IN_MULTICAST((uint32_t)gid->raw[IP4_IN_GID] << 24);
	return gid->raw[0] == 0xff;
}

static bool same_gid(const union ibv_gid *a, const union ibv_gid *b)
{
	return memcmp(a->raw, b->raw, sizeof(a->raw)) == 0;
}

/* The kernel reads its cache of the table, so no fault applies. */
static int read_gid(struct rdmasim_port *port, uint32_t index, struct ibv_gid_entry *entry)
{
	return verbs_query_gid(OWN_CALL(CALL_INSPECT), port, index, entry);
}

int verbs_check_path(struct rdmasim_device *dev, const struct ibv_ah_attr *path)
{
	struct rdmasim_port *port = device_port(dev, path->port_num);
	struct ibv_gid_entry source;

	if (!port)
		return -EINVAL;
	if (!path->is_global)
		return protocol_is_roce(port->fixed.protocol) ? -EINVAL : 0;
	return read_gid(port, path->grh.sgid_index, &source);
}

static bool has_gid(struct rdmasim_port *port, const union ibv_gid *gid)
{
	vec_each(slot, &port->hw->gids) {
		struct ibv_gid_entry entry;

		if (read_gid(port, slot->index, &entry) == 0 && same_gid(&entry.gid, gid))
			return true;
	}
	return false;
}

static bool is_active(struct rdmasim_port *port)
{
	const struct rdmasim_port_attr link = hw_port_link(port->hw);

	return link_is_active(&link);
}

/* Returns the RoCE port that has @gid, and an active one before any other; or NULL. */
static struct rdmasim_port *find_neighbour(const struct rdmasim_host *host,
					   const union ibv_gid *gid)
{
	struct rdmasim_port *found = NULL;

	vec_each(dev, &host->devices) {
		each_port(port, *dev) {
			if (!protocol_is_roce(port->fixed.protocol) || !has_gid(port, gid))
				continue;
			if (is_active(port))
				return port;
			found = port;
		}
	}
	return found;
}

/* With no route to an IPv4 address, the kernel still asks for it on the port's own netdev. */
static bool is_on_link(const struct rdmasim_port *port, const union ibv_gid *gid)
{
	struct ip_address wanted = { .family = AF_INET6 };

	if (is_ip4(gid) || is_link_local(gid))
		return true;
	if (!port->hw->netdev)
		return false;
	memcpy(wanted.local, gid->raw, sizeof(gid->raw));
	vec_each(own, &port->hw->netdev->ip_addresses) {
		wanted.prefix_len = own->prefix_len;
		if (ip_address_shares_subnet(own, &wanted))
			return true;
	}
	return false;
}

/* The kernel waits a second for a neighbour that does not answer. This gives up at once. */
static int reach(struct rdmasim_port *port, const union ibv_gid *gid)
{
	struct rdmasim_port *neighbour;

	if (has_gid(port, gid))
		return 0;
	neighbour = find_neighbour(port->dev->host, gid);
	if (neighbour && is_active(neighbour) && is_active(port))
		return 0;
	return neighbour || is_on_link(port, gid) ? -ETIMEDOUT : -ENETUNREACH;
}

int verbs_resolve_path(struct rdmasim_device *dev, struct ibv_ah_attr *path)
{
	struct rdmasim_port *port = device_port(dev, path->port_num);
	const union ibv_gid *destination = &path->grh.dgid;
	struct ibv_gid_entry source;
	int ret;

	if (!protocol_is_roce(port->fixed.protocol) || is_multicast(destination))
		return 0;
	ret = read_gid(port, path->grh.sgid_index, &source);
	if (ret != 0)
		return ret;
	/* Such a GID holds the MAC address itself. */
	if (source.gid_type == IBV_GID_TYPE_ROCE_V1 && is_link_local(destination))
		return 0;
	if (is_ip4(&source.gid) != is_ip4(destination))
		return -EINVAL;
	path->grh.hop_limit = DEFAULT_HOP_LIMIT;
	return reach(port, destination);
}

int verbs_create_ah(struct verbs_pd *pd, const struct ibv_ah_attr *attr, struct verbs_ah **ah)
{
	struct verbs_ucontext *context = pd->object.context;
	struct ibv_ah_attr path = *attr;
	struct verbs_object *object;
	int ret = verbs_check_path(context->dev, &path);

	if (ret == 0)
		ret = verbs_resolve_path(context->dev, &path);
	if (ret == 0)
		ret = verbs_add_object(context, VERBS_AH, sizeof(**ah), NULL, &object);
	if (ret != 0)
		return ret;
	*ah = container_of(object, struct verbs_ah, object);
	(*ah)->pd = pd;
	(*ah)->attr = path;
	verbs_hold(&pd->object);
	return 0;
}

/* Multicast groups. Each membership counts as a user of its QP. */

/* Ethernet has no LIDs. A QP in RESET may yet go to any port. */
static bool takes_multicast_lid(const struct verbs_qp *qp, uint16_t lid)
{
	each_port(port, qp->object.context->dev)
		if (!protocol_is_infiniband(port->fixed.protocol) &&
		    (qp->attr.qp_state == IBV_QPS_RESET || port == verbs_qp_port(qp)))
			return true;
	return lid >= FIRST_MULTICAST_LID && lid != PERMISSIVE_LID;
}

static uint32_t count_members(const struct verbs_device *device, const union ibv_gid *gid)
{
	uint32_t count = 0;

	vec_each(member, &device->memberships)
		if (same_gid(&member->gid, gid))
			count++;
	return count;
}

static struct verbs_membership *find_membership(const struct verbs_qp *qp, const union ibv_gid *gid,
						uint16_t lid)
{
	vec_each(member, &qp->object.context->dev->verbs->memberships)
		if (member->qp == qp && member->lid == lid && same_gid(&member->gid, gid))
			return member;
	return NULL;
}

int verbs_attach_multicast(struct verbs_qp *qp, const union ibv_gid *gid, uint16_t lid)
{
	const struct verbs_limits *limits = verbs_limits_of(qp->object.context->dev);
	const struct verbs_membership membership = { .qp = qp, .gid = *gid, .lid = lid };
	struct verbs_device *device = qp->object.context->dev->verbs;
	uint32_t members;

	if (!limits->max_mcast_grp)
		return -EOPNOTSUPP;
	if (find_membership(qp, gid, lid))
		return 0;
	if (!is_multicast(gid) || qp->type != IBV_QPT_UD || !takes_multicast_lid(qp, lid))
		return -EINVAL;
	members = count_members(device, gid);
	if ((!members && device->groups >= limits->max_mcast_grp) ||
	    members >= limits->max_mcast_qp_attach ||
	    device->memberships.len >= MIN(limits->max_total_mcast_qp_attach, MEMBERSHIPS_MAX))
		return -ENOMEM;
	if (vec_push(&device->memberships, membership) < 0)
		return -ENOMEM;
	if (!members)
		device->groups++;
	verbs_hold(&qp->object);
	return 0;
}

static void leave_group(struct verbs_device *device, size_t position)
{
	const struct verbs_membership left = device->memberships.items[position];

	vec_remove(&device->memberships, position);
	if (!count_members(device, &left.gid))
		device->groups--;
	verbs_drop(&left.qp->object);
}

int verbs_detach_multicast(struct verbs_qp *qp, const union ibv_gid *gid, uint16_t lid)
{
	struct verbs_device *device = qp->object.context->dev->verbs;
	const struct verbs_membership *membership = find_membership(qp, gid, lid);

	if (!verbs_limits_of(qp->object.context->dev)->max_mcast_grp)
		return -EOPNOTSUPP;
	if (!membership)
		return -EINVAL;
	leave_group(device, membership - device->memberships.items);
	return 0;
}

void verbs_leave_all_groups(struct verbs_qp *qp)
{
	struct verbs_device *device = qp->object.context->dev->verbs;

	for (size_t end = device->memberships.len; end > 0 && qp->object.users; end--)
		if (device->memberships.items[end - 1].qp == qp)
			leave_group(device, end - 1);
}
