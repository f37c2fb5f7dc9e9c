/*
 * The hardware of a port: its link, its tables, its counters and its traffic.
 *
 * @attr holds what the host file and actions have given the link, with the rate that it has while
 * it is up. A driver may report something else, such as another rate for a link that is down. So
 * whoever wants the state of the link asks hw_port_link(), which asks the driver, as sysfs does.
 */
#ifndef MODEL_PORT_H
#define MODEL_PORT_H

#include "model/counters.h"
#include "model/netdev.h"
#include "model/world.h"

struct resource;

/* How the hardware reaches the driver that is bound to it. */
struct hw_port_hooks {
	/* Replaces *@attr by what the driver reports, if it reports anything. */
	void (*report_link)(struct rdmasim_port *bound, struct rdmasim_port_attr *attr);
	void (*link_came_up)(struct rdmasim_port *bound);
	void (*steer)(struct rdmasim_port *bound, const struct rdmasim_packets *packets);
	/* Returns whether the QP's own counter has taken @delta, in place of the port's @index. */
	bool (*count_on_qp)(struct rdmasim_port *bound, struct resource *qp, uint32_t index,
			    uint64_t delta);

	/* These stand for the adapter's events, and need a device. They change nothing. */
	void (*link_changed)(struct rdmasim_port *bound, const struct rdmasim_port_attr *before,
			     const struct rdmasim_port_attr *after);
	void (*gids_changed)(struct rdmasim_port *bound);
	void (*pkeys_changed)(struct rdmasim_port *bound);
};

/* How far the port's traffic has been counted. */
struct flow {
	uint64_t counted_until; /* simulated time */
	/* Rate times time since the traffic was set. Its unit loses no fraction of a byte. */
	unsigned __int128 bit_nanoseconds[DIRECTIONS];
	uint64_t bytes[DIRECTIONS]; /* all that have passed since the plug */
	struct plane_turns {
		uint64_t bytes, unicast, multicast; /* all that have been dealt to planes */
	} turns[DIRECTIONS];
	bool catching_up; /* traffic_catch_up() is running */
};

struct hw_port {
	struct adapter *adapter;
	const struct port_config *config;
	uint32_t number; /* from 1, except that the one port of a switch is 0 */
	bool has_driver; /* between netdevs_appear() and netdevs_vanish() */
	struct netdev *netdev; /* or NULL */
	struct traffic traffic; /* what is offered to the port; it outlasts an unplug */

	/* A plug sets these back to what the host file says. */
	struct rdmasim_port_attr attr;
	struct rdmasim_port_immutable fixed;
	VEC(struct gid_slot) gids; /* in order of index */
	VEC(uint16_t) pkeys; /* the slots past the end are 0 */
	uint64_t pma[RDMASIM_PMA_COUNTERS];
	uint64_t ext_offsets[COUNTERS_EXT_FILES]; /* each file of counters_ext/, less its counter */
	struct flow flow;
	uint64_t bad_pkeys, bad_qkeys; /* packets that were dropped for their keys */
	struct ethtool_state ethtool;
	struct lanes down_rate; /* shown while the link is down; zeros keep the rate */
	bool keeps_rate; /* it has had no link yet, and the host file says what it shows until then
			  */
	bool awaits_lid; /* no subnet manager has reached it yet, and it shows @unassigned_lid */
	uint32_t unassigned_lid;

	/* These are empty while no driver is bound. */
	struct hw_counters counters;
	VEC(struct move) moves;
	const struct hw_port_hooks *hooks;
	struct rdmasim_port *bound;
	bool asking_driver; /* hooks->report_link() is running */
	struct resource *traffic_qp; /* the QP that @traffic passes through, or NULL */
	struct resource *counting_qp; /* see hw_counters_begin() */

	/* See model/planes.h. */
	struct hw_port *planes; /* the first, or NULL */
	struct hw_port *whole, *next_plane; /* NULL unless this is a plane */

	/* See model/port_pointer.h. */
	bool watched;
	struct rdmasim_port_attr known_attr; /* @attr without the writes that are not noticed yet */
	struct observer watcher;
};

/* Sets the port to what the host file describes. Returns 0 or -ENOMEM. */
int hw_port_reset(struct hw_port *port);
void hw_port_release(struct hw_port *port);

/* Traffic flows, and changes of the link are counted, only between these two. */
void hw_port_bind(struct hw_port *port, const struct hw_port_hooks *hooks,
		  struct rdmasim_port *bound);
void hw_port_unbind(struct hw_port *port);

/*
 * Until a subnet manager first configures the port, it shows @lid, and no LID of a subnet manager.
 * What the host file itself gives is shown all the same.
 */
void hw_port_await_lid(struct hw_port *port, uint32_t lid);

/* Whether the port shows @down_rate, and not the rate in @attr, while its link is down. */
static inline bool hw_port_has_down_rate(const struct hw_port *port)
{
	return port->down_rate.width && !port->keeps_rate;
}

/* What the hardware answers when a driver asks it about the link. */
struct rdmasim_port_attr hw_port_query(struct hw_port *port);

/* Brings the port's counters up to the present. */
void hw_port_catch_up(struct hw_port *port);

/* The state of the link now, as every view shows it. */
struct rdmasim_port_attr hw_port_link(struct hw_port *port);

/*
 * Replaces the port's attributes. The traffic so far is counted first. A link that goes up or down
 * is an event, and the software devices on the port's netdev follow its state and speed. A software
 * port stays down while its netdev has no carrier.
 */
void hw_port_set_attr(struct hw_port *port, const struct rdmasim_port_attr *attr);

/* Whether @port has a simulated netdev whose carrier is this port's link. */
static inline bool hw_port_owns_netdev(const struct hw_port *port)
{
	return port->netdev && port->netdev->owner == port;
}

/* An empty slot gives zeros. A plane has the tables of its whole port. */
struct rdmasim_gid hw_port_gid(const struct hw_port *port, uint32_t index);
uint16_t hw_port_pkey(const struct hw_port *port, uint32_t index);

/* Each makes room, so that the setter below cannot fail. Returns 0 or -ENOMEM. */
int hw_port_reserve_gid(struct hw_port *port);
int hw_port_reserve_pkey(struct hw_port *port, uint32_t index);

void hw_port_set_gid(struct hw_port *port, uint32_t index, const struct rdmasim_gid *gid);
void hw_port_set_pkey(struct hw_port *port, uint32_t index, uint16_t pkey);

#endif
