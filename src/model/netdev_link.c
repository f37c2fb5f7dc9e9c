/* A netdev's carrier, and the links that it follows or that follow it. */
#include "model/netdev_link.h"

#include "model/adapter.h"
#include "model/link.h"

static void put_state(const struct hw_port *port, struct rdmasim_port_attr *attr, bool active)
{
	attr->state = active ? RDMASIM_PORT_ACTIVE : RDMASIM_PORT_DOWN;
	attr->phys_state = link_phys_state_of(port->config, attr->state);
}

static void set_state(struct hw_port *port, bool active)
{
	struct rdmasim_port_attr attr = port->attr;

	put_state(port, &attr, active);
	hw_port_set_attr(port, &attr);
}

/* The port whose link a software port follows, or NULL. */
static const struct hw_port *port_beneath(const struct hw_port *port)
{
	const struct hw_port *owner = port->netdev ? port->netdev->owner : NULL;

	return port->adapter->config->link_type && owner != port ? owner : NULL;
}

static bool holds_link_down(const struct netdev *netdev)
{
	return !netdev->config->up && protocol_is_ethernet(netdev->owner->config->fixed.protocol);
}

static bool must_be_down(const struct hw_port *port)
{
	const struct netdev *netdev = port->netdev;

	/* A virtual netdev comes back with whichever of its ports is plugged first. */
	if (port_beneath(port) && !netdev->is_present)
		return !netdev->is_virtual;
	if (port_beneath(port))
		return !netdev_has_carrier(netdev);
	if (!hw_port_owns_netdev(port) || !netdev->is_present)
		return false;
	return holds_link_down(netdev) || (netdev->legs.len && !netdev_legs_with_carrier(netdev));
}

void netdev_limit_link(const struct hw_port *port, struct rdmasim_port_attr *wanted)
{
	if (wanted->state != RDMASIM_PORT_DOWN && must_be_down(port))
		put_state(port, wanted, false);
}

/* A software port has the speed of the simulated netdev beneath it, unless the file gives one. */
static void take_netdev_rate(const struct hw_port *port, struct rdmasim_port_attr *attr)
{
	const struct hw_port *owner = port_beneath(port);

	if (!owner || port->config->gives_rate || !owner->has_driver)
		return;
	if (owner->adapter->config->link_type) {
		attr->width = owner->attr.width;
		attr->speed = owner->attr.speed;
		return;
	}
	link_set_ethernet_speed(link_bits_per_second(&owner->attr) / BITS_PER_MEGABIT, attr);
}

void netdev_start_port(struct hw_port *port)
{
	if (!port_beneath(port))
		return;
	netdev_limit_link(port, &port->attr);
	take_netdev_rate(port, &port->attr);
}

static void update_software_rates(const struct netdev *netdev)
{
	vec_each(each, &netdev->software_ports) {
		struct rdmasim_port_attr attr = (*each)->attr;

		take_netdev_rate(*each, &attr);
		hw_port_set_attr(*each, &attr);
	}
}

/* Lets the software ports on @netdev, and the bond that it is a leg of, follow its carrier. */
static void update_followers(const struct netdev *netdev)
{
	struct netdev *bond = netdev->master;

	vec_each(port, &netdev->software_ports)
		set_state(*port, netdev->is_present && netdev_has_carrier(netdev));
	if (bond && bond->is_present)
		set_state(bond->owner, netdev_legs_with_carrier(bond) > 0);
}

/* A netdev starts without carrier, so one whose link is up has counted that change. */
static void start_counting(struct netdev *netdev)
{
	netdev->carrier_ups = netdev_has_carrier(netdev) ? 1 : 0;
	netdev->carrier_downs = 0;
}

/* The driver may report a link that differs from the hardware's. */
void netdev_port_bound(struct hw_port *port)
{
	struct netdev *netdev = port->netdev;

	if (!hw_port_owns_netdev(port))
		return;
	if (port->bound && !netdev->is_probed) {
		netdev->is_probed = true;
		start_counting(netdev);
	}
	if (!netdev->software_ports.len)
		return;
	update_software_rates(netdev);
	if (!netdev_has_carrier(netdev) ||
	    (!netdev->is_virtual && !netdev_outlasts(netdev, port->adapter)))
		update_followers(netdev);
}

static void count_carrier_change(struct netdev *netdev)
{
	if (netdev_has_carrier(netdev))
		netdev->carrier_ups++;
	else
		netdev->carrier_downs++;
	netdev_emit((struct netdev_event){ NETDEV_CARRIER_CHANGED, netdev }, false);
	update_followers(netdev);
}

void netdev_follow_link(struct netdev *netdev, bool was_active,
			const struct rdmasim_port_attr *given_before)
{
	const struct rdmasim_port_attr *given = &netdev->owner->attr;

	if (!netdev->is_present)
		return;
	if (netdev_has_carrier(netdev) != (was_active && netdev->config->up))
		count_carrier_change(netdev);
	if (given->width != given_before->width || given->speed != given_before->speed)
		update_software_rates(netdev);
}

void netdev_start_link(struct netdev *netdev)
{
	struct hw_port *port = netdev->owner;

	if (netdev->legs.len)
		put_state(port, &port->attr, true);
	netdev->has_signal = link_is_up(&port->attr);
	netdev_limit_link(port, &port->attr);
	netdev->is_probed = false;
	start_counting(netdev);
	if (netdev->master)
		update_followers(netdev);
}

void netdev_end_link(struct netdev *netdev)
{
	if (holds_link_down(netdev) && netdev->has_signal)
		put_state(netdev->owner, &netdev->owner->attr, true);
	if (!netdev->is_virtual)
		update_followers(netdev);
}

void netdev_store_up(struct netdev *netdev, bool up)
{
	struct hw_port *port = netdev->owner;
	bool had_carrier = netdev_has_carrier(netdev);

	if (up == netdev->config->up)
		return;
	if (netdev_master(netdev))
		hw_port_catch_up(netdev->master->owner);
	netdev->settings.up = up;
	if (netdev_has_carrier(netdev) != had_carrier)
		count_carrier_change(netdev);
	if (!protocol_is_ethernet(port->config->fixed.protocol))
		return;
	if (!up)
		netdev->has_signal = link_is_up(&port->attr);
	if (netdev->has_signal || netdev->legs.len)
		set_state(port, up);
}

void netdev_change_cable(struct hw_port *port, const struct rdmasim_port_attr *attr)
{
	if (hw_port_owns_netdev(port)) {
		port->netdev->has_signal = link_is_up(attr);
		vec_each(leg, &port->netdev->legs)
			if ((*leg)->is_present)
				netdev_change_cable((*leg)->owner, attr);
	}
	hw_port_set_attr(port, attr);
}
