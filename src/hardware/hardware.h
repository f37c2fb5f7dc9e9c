/* The hardware of a plugged device: what verbs and traffic change, and what drivers read. */
#ifndef HARDWARE_HARDWARE_H
#define HARDWARE_HARDWARE_H

#include "base/vec.h"
#include "model/events.h"

/* Named 64-bit counters. */
struct bank {
	const struct counters_config *config;
	const struct rdmasim_stat_desc *descs;
	uint64_t *values;
	uint32_t count;
};

struct move {
	enum event event;
	uint64_t *counter;
};

/* How far traffic has got. Kept in bit-nanoseconds, so that no fraction of a byte is lost. */
struct flow {
	uint64_t synced_at;
	unsigned __int128 offered[2]; /* since the traffic was last set */
	uint64_t bytes[2]; /* all that has passed, for the counters in larger units */
};

struct port_hardware {
	struct rdmasim_port_attr attr;
	struct rdmasim_port_immutable fixed;
	struct bank bank;
	uint64_t pma[RDMASIM_PMA_COUNTERS];
	VEC(struct gid_slot) gids; /* in order of index */
	VEC(uint16_t) pkeys; /* those past the end are 0 */
	VEC(struct move) moves;
	struct flow flow;
	uint32_t link_downs, link_ups;
};

struct device_hardware {
	struct rdmasim_device_attr attr;
	struct bank bank;
	bool probed;
};

/* Before the driver's probe, after it, and after its remove. -EINVAL comes with a place. */
int hardware_init(struct rdmasim_device *dev);
int hardware_apply_config(struct rdmasim_device *dev, struct rdmasim_error *err);
void hardware_free(struct rdmasim_device *dev);

/* A port's bank, or the device's for port 0. NULL if there is no such port. */
struct bank *hardware_bank(struct rdmasim_device *dev, uint32_t port);

/* The counter's position, or -EINVAL with a suggestion. */
int bank_find(const struct bank *bank, const char *name, struct rdmasim_error *err);

/* Replaces the port's attributes. Traffic so far is counted, and a change of link is an event. */
void port_set_attr(struct rdmasim_port *port, const struct rdmasim_port_attr *attr);

/* Neither can fail after port_reserve_slots(). */
int port_reserve_slots(struct rdmasim_port *port, uint32_t pkey_index);
void port_set_gid(struct rdmasim_port *port, uint32_t index, const struct rdmasim_gid *gid);
void port_set_pkey(struct rdmasim_port *port, uint32_t index, uint16_t pkey);

/* Whether @upper is a software device on a netdev that belongs to @port. */
bool port_carries(const struct rdmasim_port *port, const struct rdmasim_device *upper);

/* Traffic. */

const struct traffic *port_traffic(const struct rdmasim_port *port);
void port_set_traffic(struct rdmasim_port *port, const struct traffic *traffic);

/* What flows now: nothing unless the port is active, and no more than the link carries. */
uint64_t port_bits_per_second(const struct rdmasim_port *port, enum direction direction);

/* Brings the port's counters up to the present. */
void traffic_sync(struct rdmasim_port *port);

/* Counts @events, which gains those that follow from bytes. */
void port_count_events(struct rdmasim_port *port, uint64_t events[EVENT_COUNT]);
void port_pass_tally(struct rdmasim_port *port, enum direction direction,
		     const struct packet_summary *summary);

#endif
