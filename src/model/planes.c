/*
 * How planes follow their whole port.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/hw/mlx5/main.c and mad.c.
 */
#include "model/planes.h"

#include "model/adapter.h"
#include "model/link.h"
#include "model/pma.h"
#include "model/seat.h"

#define each_plane(plane, whole) \
	for (struct hw_port *plane = (whole)->planes; plane; plane = plane->next_plane)

/* The pointer to @plane in the list of @whole, or else the pointer that ends the list. */
static struct hw_port **place_of(struct hw_port *whole, const struct hw_port *plane)
{
	struct hw_port **place = &whole->planes;

	while (*place && *place != plane)
		place = &(*place)->next_plane;
	return place;
}

void planes_join(struct hw_port *port)
{
	struct hw_port *whole;

	if (!port->adapter->parent)
		return;
	whole = &port->adapter->parent->ports[0];
	hw_port_catch_up(whole);
	port->whole = whole;
	*place_of(whole, port) = port;
	for (int which = 0; which < RDMASIM_PMA_COUNTERS; which++)
		if (!pma_counts_traffic(which))
			port->pma[which] = whole->pma[which];
}

void planes_leave(struct hw_port *port)
{
	if (!port->whole)
		return;
	*place_of(port->whole, port) = port->next_plane;
	port->next_plane = NULL;
	port->whole = NULL;
}

void planes_limit_state(const struct hw_port *port, struct rdmasim_port_attr *attr)
{
	const struct hw_port *whole = port->whole;

	if (!whole || link_is_active(&whole->attr) || attr->state <= whole->attr.state)
		return;
	attr->state = whole->attr.state;
	attr->phys_state = whole->attr.phys_state;
}

void planes_follow_link(struct hw_port *whole, const struct rdmasim_port_attr *before)
{
	bool state_changed = whole->attr.state != before->state ||
		whole->attr.phys_state != before->phys_state;

	each_plane(plane, whole) {
		struct rdmasim_port_attr attr = whole->attr;

		attr.width = plane->attr.width;
		attr.cap_mask = plane->attr.cap_mask;
		if (!state_changed) {
			attr.state = plane->attr.state;
			attr.phys_state = plane->attr.phys_state;
		}
		hw_port_set_attr(plane, &attr);
	}
}

void planes_follow_pma(struct hw_port *whole, enum rdmasim_pma_counter which)
{
	if (pma_counts_traffic(which))
		return;
	each_plane(plane, whole)
		plane->pma[which] = whole->pma[which];
}

static void count_share(const struct hw_port *whole, struct hw_port *plane, struct seat seat,
			const uint64_t events[EVENT_COUNT])
{
	uint64_t share[EVENT_COUNT] = { 0 };

	for (int direction = TX; direction <= RX; direction++) {
		const struct plane_turns *turns = &whole->flow.turns[direction];
		uint64_t unicast =
			seat_share_of(seat, turns->unicast, events[EVENT_UNICAST + direction]);
		uint64_t multicast =
			seat_share_of(seat, turns->multicast, events[EVENT_MULTICAST + direction]);

		share[EVENT_BYTES + direction] =
			seat_share_of(seat, turns->bytes, events[EVENT_BYTES + direction]);
		share[EVENT_UNICAST + direction] = unicast;
		share[EVENT_MULTICAST + direction] = multicast;
		share[EVENT_PACKETS + direction] = unicast + multicast;
	}
	/* Congestion counts as waiting time, which every plane shows for the whole port. */
	share[EVENT_RX_CE] = events[EVENT_RX_CE];
	hw_counters_count_events(plane, share);
}

void planes_count_events(struct hw_port *whole, const uint64_t events[EVENT_COUNT])
{
	struct seat seat = { 0 };

	each_plane(plane, whole)
		if (link_is_active(&plane->attr))
			seat.count++;
	if (!seat.count)
		return;
	each_plane(plane, whole) {
		if (!link_is_active(&plane->attr))
			continue;
		count_share(whole, plane, seat, events);
		seat.position++;
	}
	for (int direction = TX; direction <= RX; direction++) {
		struct plane_turns *turns = &whole->flow.turns[direction];

		turns->bytes += events[EVENT_BYTES + direction];
		turns->unicast += events[EVENT_UNICAST + direction];
		turns->multicast += events[EVENT_MULTICAST + direction];
	}
}
