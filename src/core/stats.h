/* Stats sets: the core's copy of a device's, a port's or a QP counter's hardware counters. */
#ifndef CORE_STATS_H
#define CORE_STATS_H

#include "core/device.h"

struct rdmasim_stats {
	const struct rdmasim_stat_desc *descs;
	uint32_t count;
	uint32_t ordinary; /* how many come before the optional ones */
	uint64_t lifespan, timestamp; /* in ticks */
	bool *disabled;
	uint64_t values[];
};

/* The driver's allocators, through the adapter's faults. NULL is "nothing". */
struct rdmasim_stats *stats_alloc_device(struct rdmasim_device *dev);
struct rdmasim_stats *stats_alloc_port(struct rdmasim_port *port);
void stats_free(struct rdmasim_stats *stats);

/* Registration's check and full read of a set, which may be NULL. */
int stats_first_read(struct rdmasim_device *dev, struct rdmasim_stats *stats, uint32_t port);

/*
 * One counter as sysfs shows it: from the cache while the lifespan lasts. With @peek, from the
 * hardware, leaving the cache as it is. May give -EWAIT.
 */
int device_stat_read(struct rdmasim_device *dev, uint32_t index, bool peek, uint64_t *value);
int port_stat_read(struct rdmasim_port *port, uint32_t index, bool peek, uint64_t *value);

/* Netlink's read, which ignores the lifespan. Returns how many to list. May give -EWAIT. */
int port_stats_refresh(struct rdmasim_port *port);

/* Switches one optional counter. May give -EWAIT. */
int port_stat_switch(struct rdmasim_port *port, uint32_t index, bool enable);

uint32_t stats_lifespan_ms(const struct rdmasim_host *host, const struct rdmasim_stats *stats);
void stats_set_lifespan(const struct rdmasim_host *host, struct rdmasim_stats *stats, uint32_t ms);

#endif
