/* A port's link and tables. */
#include "model/port.h"

#include "base/bits.h"
#include "model/adapter.h"
#include "model/address.h"
#include "model/link.h"
#include "model/netdev_link.h"
#include "model/planes.h"
#include "model/port_pointer.h"
#include "model/spot.h"
#include "model/sriov.h"
#include "model/traffic.h"

#define SPARSE_GIDS_MAX 2048

int hw_port_reset(struct hw_port *port)
{
	const struct port_config *config = port->config;

	port->gids.len = 0;
	port->pkeys.len = 0;
	if (vec_reserve(&port->gids, config->gid_count) < 0 ||
	    vec_reserve(&port->pkeys, config->pkey_count) < 0)
		return -ENOMEM;
	for (uint32_t i = 0; i < config->gid_count; i++)
		vec_push(&port->gids, config->gids[i]);
	for (uint32_t i = 0; i < config->pkey_count; i++)
		vec_push(&port->pkeys, config->pkeys[i]);

	port->attr = config->attr;
	netdev_start_port(port);
	port->down_rate = config->down_rate;
	port->keeps_rate = config->gives_rate && !link_is_up(&config->attr);
	port->awaits_lid = false;
	port->fixed = config->fixed;
	port->flow = (struct flow){ 0 };
	port->bad_pkeys = 0;
	port->bad_qkeys = 0;
	memcpy(port->pma, config->pma, sizeof(port->pma));
	return ethtool_reset(port);
}

void hw_port_release(struct hw_port *port)
{
	hw_port_unbind(port);
	netdev_detach(port);
	ethtool_release(port);
	vec_free(&port->gids);
	vec_free(&port->pkeys);
}

void hw_port_bind(struct hw_port *port, const struct hw_port_hooks *hooks,
		  struct rdmasim_port *bound)
{
	port->hooks = hooks;
	port->bound = bound;
	port->known_attr = port->attr;
	planes_join(port);
	port->flow.counted_until = clock_now(&port->adapter->world->clock);
	netdev_port_bound(port);
}

void hw_port_unbind(struct hw_port *port)
{
	planes_leave(port);
	port_pointer_forget(port);
	port->hooks = NULL;
	port->bound = NULL;
	hw_counters_clear(&port->counters);
	vec_free(&port->moves);
}

void hw_port_await_lid(struct hw_port *port, uint32_t lid)
{
	if (link_is_configured(&port->attr) || !protocol_is_infiniband(port->fixed.protocol))
		return;
	/* A plane has the LIDs of its whole port, whatever they are. */
	if (port->adapter->parent)
		return;
	port->awaits_lid = true;
	port->unassigned_lid = lid;
	if (!port->config->gives_lid)
		port->attr.lid = lid;
	if (!port->config->gives_sm_lid)
		port->attr.sm_lid = 0;
}

/* The subnet manager gives the port the LIDs of its description, unless an action gave others. */
static void assign_lids(struct hw_port *port, struct rdmasim_port_attr *attr)
{
	if (attr->lid == port->unassigned_lid)
		attr->lid = port->config->attr.lid;
	if (!attr->sm_lid)
		attr->sm_lid = port->config->attr.sm_lid;
	port->awaits_lid = false;
}

struct rdmasim_port_attr hw_port_query(struct hw_port *port)
{
	struct rdmasim_port_attr attr = port->attr;

	if (!link_is_up(&attr) && hw_port_has_down_rate(port)) {
		attr.width = port->down_rate.width;
		attr.speed = port->down_rate.speed;
	}
	return attr;
}

void hw_port_catch_up(struct hw_port *port)
{
	port_pointer_notice(port);
	if (port->whole)
		traffic_catch_up(port->whole);
	traffic_catch_up(port);
}

struct rdmasim_port_attr hw_port_link(struct hw_port *port)
{
	struct rdmasim_port_attr link;

	port_pointer_notice(port);
	link = port->attr;
	/* A driver that reads a counter while it answers comes back here, through the traffic. */
	if (port->hooks && !port->asking_driver) {
		port->asking_driver = true;
		port->hooks->report_link(port->bound, &link);
		port->asking_driver = false;
	}
	return link;
}

static void count_link_change(struct hw_port *port, bool came_up)
{
	uint64_t events[EVENT_COUNT] = { 0 };

	events[came_up ? EVENT_LINK_UP : EVENT_LINK_DOWN] = 1;
	hw_counters_count_events(port, events);
}

/* On InfiniBand a GID is the port's subnet prefix, followed by one of its GUIDs. */
static void put_prefix_in_gids(struct hw_port *port, uint64_t prefix)
{
	vec_each(slot, &port->gids)
		if (!gid_is_empty(&slot->gid))
			bits_put(slot->gid.raw, 0, 64, prefix);
}

static void store_attr(struct hw_port *port, const struct rdmasim_port_attr *attr)
{
	if (attr->subnet_prefix != port->attr.subnet_prefix &&
	    protocol_is_infiniband(port->fixed.protocol))
		put_prefix_in_gids(port, attr->subnet_prefix);
	port->attr = *attr;
	if (port->awaits_lid && link_is_configured(attr))
		assign_lids(port, &port->attr);
	if (link_is_up(attr))
		port->keeps_rate = false;
	port->known_attr = port->attr;
}

void hw_port_set_attr(struct hw_port *port, const struct rdmasim_port_attr *attr)
{
	struct rdmasim_port_attr wanted = *attr;
	struct rdmasim_port_attr given_before, before, after;
	bool gets_link;

	port_pointer_notice(port);
	netdev_limit_link(port, &wanted);
	planes_limit_state(port, &wanted);
	if (memcmp(&port->attr, &wanted, sizeof(wanted)) == 0)
		return;
	if (!port->hooks && !(port->has_driver && hw_port_owns_netdev(port))) {
		store_attr(port, &wanted);
		return;
	}
	hw_port_catch_up(port);
	/* A bond's traffic so far has passed the legs that had carrier. */
	if (hw_port_owns_netdev(port) && netdev_master(port->netdev))
		hw_port_catch_up(port->netdev->master->owner);
	given_before = port->attr;
	before = hw_port_link(port);
	gets_link = link_is_up(&wanted) && !link_is_up(&port->attr);
	store_attr(port, &wanted);
	/* The driver is told first, because what it reports may depend on having been told. */
	if (gets_link && port->hooks)
		port->hooks->link_came_up(port->bound);
	after = hw_port_link(port);

	if (port->hooks && port->bound)
		port->hooks->link_changed(port->bound, &before, &after);
	if (link_is_up(&after) != link_is_up(&before))
		count_link_change(port, link_is_up(&after));
	if (hw_port_owns_netdev(port))
		netdev_follow_link(port->netdev, link_is_active(&before), &given_before);
	planes_follow_link(port, &given_before);
	sriov_follow_link(port, &given_before);
	world_emit(port->adapter->world, VALUES_CHANGED_OF(port->adapter));
}

struct rdmasim_gid hw_port_gid(const struct hw_port *port, uint32_t index)
{
	const struct hw_port *holder = port->whole ?: port;
	const struct gid_slot *slot = vec_find(&holder->gids, it->index, index);

	return slot ? slot->gid : (struct rdmasim_gid){ 0 };
}

uint16_t hw_port_pkey(const struct hw_port *port, uint32_t index)
{
	const struct hw_port *holder = port->whole ?: port;

	return index < holder->pkeys.len ? holder->pkeys.items[index] : 0;
}

/* Adds an entry for each empty slot below @size, which is above every index in the table. */
static int list_empty_gid_slots(struct hw_port *port, uint32_t size)
{
	size_t listed = port->gids.len;

	if (vec_reserve(&port->gids, size - listed) < 0)
		return -ENOMEM;
	for (uint32_t index = size; index-- > 0;) {
		if (listed > 0 && port->gids.items[listed - 1].index == index)
			port->gids.items[index] = port->gids.items[--listed];
		else
			port->gids.items[index] = (struct gid_slot){ .index = index };
	}
	port->gids.len = size;
	return 0;
}

int hw_port_reserve_gid(struct hw_port *port)
{
	struct hw_port *holder = port->whole ?: port;
	uint32_t size = holder->fixed.gid_table_size;
	size_t listed = holder->gids.len;

	/* An insertion moves the entries after it, so a long list gets all its entries at once. */
	if (listed >= SPARSE_GIDS_MAX && listed < size &&
	    holder->gids.items[listed - 1].index < size && list_empty_gid_slots(holder, size) < 0)
		return -ENOMEM;
	return vec_reserve(&holder->gids, 1);
}

int hw_port_reserve_pkey(struct hw_port *port, uint32_t index)
{
	struct hw_port *holder = port->whole ?: port;

	if (index < holder->pkeys.len)
		return 0;
	return vec_reserve(&holder->pkeys, index + 1 - holder->pkeys.len);
}

/* Planes are ports of another adapter, and show the same tables. */
static void announce_slot(const struct hw_port *port, const char *table, uint32_t index)
{
	if (port->whole || port->planes)
		world_emit(port->adapter->world, VALUES_CHANGED_OF(port->adapter));
	else
		spot_announce_values(port->adapter, "ports/%u/%s/%u", port->number, table, index);
}

void hw_port_set_gid(struct hw_port *port, uint32_t index, const struct rdmasim_gid *gid)
{
	struct hw_port *holder = port->whole ?: port;
	size_t position = vec_lower_bound(&holder->gids, it->index, index);
	const struct gid_slot slot = { .index = index, .gid = *gid };
	const struct rdmasim_gid old = hw_port_gid(port, index);
	const bool differs = memcmp(old.raw, gid->raw, sizeof(old.raw)) != 0 ||
		old.roce_v2 != gid->roce_v2;

	if (position < holder->gids.len && holder->gids.items[position].index == index)
		holder->gids.items[position] = slot;
	else
		vec_insert(&holder->gids, position, slot);
	announce_slot(port, "gids", index);
	announce_slot(port, "gid_attrs/*", index);
	if (differs && holder->bound)
		holder->hooks->gids_changed(holder->bound);
}

void hw_port_set_pkey(struct hw_port *port, uint32_t index, uint16_t pkey)
{
	struct hw_port *holder = port->whole ?: port;
	const bool differs = hw_port_pkey(port, index) != pkey;

	while (holder->pkeys.len <= index)
		holder->pkeys.items[holder->pkeys.len++] = 0;
	holder->pkeys.items[index] = pkey;
	announce_slot(port, "pkeys", index);
	if (differs && holder->bound)
		holder->hooks->pkeys_changed(holder->bound);
}
