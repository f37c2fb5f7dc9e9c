/*
 * Binding and listening. Each network namespace has its own port numbers in each port space.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/cma.c.
 */
#include <endian.h>

#include "base/random.h"
#include "core/cm/parts.h"

#define FIRST_UNPRIVILEGED_PORT 1024
#define FIRST_EPHEMERAL_PORT 32768
#define EPHEMERAL_PORTS 28232

static uint32_t service_id(uint16_t port_space, uint16_t port)
{
	return (uint32_t)port_space << SERVICE_PORT_BITS | port;
}

static bool share_namespace(const struct cm_id *a, const struct cm_id *b)
{
	const struct world *world = &a->cm->host->world;
	const uint64_t netns = netns_of_caller(world, &a->owner);

	if (netns != netns_of_caller(world, &b->owner))
		return false;
	return netns != NETNS_HOST || a->owner.compat == b->owner.compat;
}

/* Whether the id may hold @service beside those that hold it already. */
static int check_service(const struct cm_id *id, uint32_t service, bool reuses)
{
	id_table_each(const struct cm_id, other, multimap_get(&id->cm->bound, service)) {
		if (other == id || !share_namespace(id, other) || (reuses && other->reuses_address))
			continue;
		if (id->one_family && other->one_family &&
		    id->source.family != other->source.family)
			continue;
		if (cm_address_is_any(&id->source) || cm_address_is_any(&other->source))
			return -EADDRNOTAVAIL;
		if (cm_address_equals(&id->source, &other->source))
			return -EADDRINUSE;
	}
	return 0;
}

static bool is_unused(const struct cm_id *id, uint32_t service)
{
	id_table_each(const struct cm_id, other, multimap_get(&id->cm->bound, service))
		if (share_namespace(id, other))
			return false;
	return true;
}

/* Returns a port number, or a negative errno. */
static int choose_port(const struct cm_id *id, uint16_t port_space)
{
	const uint16_t wanted = cm_address_port(&id->source);
	uint32_t start;

	if (wanted && wanted < FIRST_UNPRIVILEGED_PORT && !id->owner.admin)
		return -EACCES;
	if (wanted)
		return check_service(id, service_id(port_space, wanted), id->reuses_address) ?:
											       wanted;
	start = random_number() % EPHEMERAL_PORTS;
	for (uint32_t i = 0; i < EPHEMERAL_PORTS; i++) {
		const uint16_t port = FIRST_EPHEMERAL_PORT + (start + i) % EPHEMERAL_PORTS;

		if (is_unused(id, service_id(port_space, port)))
			return port;
	}
	return -EADDRNOTAVAIL;
}

/* An address of AF_IB names a port space in its service id, which this completes. 0 is none. */
static uint16_t choose_port_space(struct cm_id *id)
{
	static const uint16_t spaces[] = { RDMA_PS_IB, RDMA_PS_TCP, RDMA_PS_UDP };
	struct ib_address *address = &id->source.ib;
	const uint64_t mask = be64toh(address->service_mask) & SERVICE_SPACE_MASK;

	if (id->source.family != CM_AF_IB)
		return id->port_space;
	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++) {
		if ((id->port_space != RDMA_PS_IB && id->port_space != spaces[i]) ||
		    (be64toh(address->service) & mask) != (service_id(spaces[i], 0) & mask))
			continue;
		address->service = htobe64(service_id(spaces[i], cm_address_port(&id->source)));
		address->service_mask |= htobe64(SERVICE_SPACE_MASK);
		return spaces[i];
	}
	return 0;
}

static int take_service(struct cm_id *id)
{
	const uint16_t port_space = choose_port_space(id);
	int port;

	if (!port_space)
		return -EPROTONOSUPPORT;
	port = choose_port(id, port_space);
	if (port < 0)
		return port;
	if (multimap_add(&id->cm->bound, service_id(port_space, port), id->number, id) < 0)
		return -ENOMEM;
	id->bound_service = service_id(port_space, port);
	cm_address_set_port(&id->source, port);
	return 0;
}

void cm_release_service(struct cm_id *id)
{
	if (id->bound_service)
		multimap_remove(&id->cm->bound, id->bound_service, id->number, id);
	id->bound_service = 0;
}

int cm_attach_by_netdev(struct cm_id *id, const struct netdev *netdev)
{
	struct rdmasim_port *port = cm_port_of_netdev(netdev, &id->source);

	if (id->port_space == RDMA_PS_IPOIB && !netdev_is_ipoib(netdev))
		return -EINVAL;
	if (!port || !cm_sees_device(id, port->dev))
		return -ENODEV;
	cm_attach(id, port, netdev);
	return 0;
}

static int attach_by_source(struct cm_id *id)
{
	const struct netdev *netdev;

	if (id->source.family == CM_AF_IB) {
		struct rdmasim_port *port = cm_port_with_gid(id, &id->source.ib.gid);

		if (!port)
			return -ENODEV;
		cm_attach(id, port, NULL);
		id->source_gid = id->source.ib.gid;
		id->pkey = ntohs(id->source.ib.pkey);
		return 0;
	}
	netdev = cm_netdev_with(id, &id->source);
	if (!netdev)
		return cm_address_is_link_local(&id->source) ? -ENODEV : -EADDRNOTAVAIL;
	return cm_attach_by_netdev(id, netdev);
}

int cm_bind(struct cm_id *id, const union cm_address *address)
{
	int ret = 0;

	if (id->state != ID_IDLE)
		return -EINVAL;
	if (cm_address_is_link_local(address) && !address->ip6.sin6_scope_id)
		return -EINVAL;
	id->source = *address;
	if (!id->family_is_chosen)
		id->one_family = address->family == AF_INET;
	if (!cm_address_is_any(address))
		ret = attach_by_source(id);
	if (ret < 0)
		return ret;
	id->destination.family = address->family;
	ret = take_service(id);
	if (ret < 0) {
		id->port = NULL;
		id->netdev = 0;
		return ret;
	}
	id->state = ID_ADDR_BOUND;
	if (id->port)
		cm_list_on(id, id->port->dev);
	return 0;
}

bool cm_listens_on_all(const struct cm_id *id, const struct rdmasim_device *dev)
{
	if (id->state != ID_LISTEN || id->port || !cm_serves_device(dev))
		return false;
	return id->source.family != CM_AF_IB || port_has_mad(&dev->ports[0]);
}

int cm_listen(struct cm_id *id, uint32_t backlog)
{
	int ret = 0;

	if (id->state != ID_ADDR_BOUND)
		ret = cm_bind(id, &(union cm_address){ .ib.family = AF_INET });
	/* A listener shares its address with nobody, whatever it has allowed. */
	if (ret == 0 && id->reuses_address)
		ret = check_service(id, id->bound_service, false);
	if (ret < 0)
		return ret;
	id->reuses_address = false;
	id->backlog = backlog > 0 ? MIN(backlog, CM_BACKLOG_MAX) : CM_BACKLOG_MAX;
	cm_set_state(id, ID_LISTEN);
	vec_each(dev, &id->cm->host->devices)
		if (cm_listens_on_all(id, *dev))
			cm_list_on(id, *dev);
	cm_deliver_awaited_requests(id->cm);
	return 0;
}

/* @local has no family if the request names no IP address. */
static bool listens_for(const struct cm_id *id, const struct rdmasim_port *port,
			const union cm_address *local)
{
	const struct netdev *netdev = port->hw->netdev;

	if (id->source.family == CM_AF_IB)
		return !id->port || id->port == port;
	if (!local->family || !netdev || !cm_sees_netdev(id, netdev))
		return false;
	if (cm_address_is_any(&id->source))
		return !id->one_family || id->source.family == local->family;
	return cm_address_equals(&id->source, local);
}

struct cm_id *cm_find_listener(struct cm_host *cm, struct rdmasim_port *port, uint64_t service,
			       const union cm_address *local, bool *is_served)
{
	*is_served = false;
	if (service > UINT32_MAX)
		return NULL;
	id_table_each(struct cm_id, id, multimap_get(&cm->bound, service)) {
		if (id->state != ID_LISTEN || (id->port && id->port->dev != port->dev))
			continue;
		*is_served = true;
		if (listens_for(id, port, local))
			return id;
	}
	return NULL;
}
