/*
 * Stats sets. A stats set is the core's copy of the hardware counters of a device, a port or a QP
 * counter. The driver refreshes it when asked. Sysfs does not ask again until its lifespan is over.
 */
#ifndef CORE_STATS_H
#define CORE_STATS_H

#include "base/text_index.h"
#include "core/device.h"

struct rdmasim_stats {
	const struct adapter *adapter; /* whose counters these are */
	const struct rdmasim_stat_desc *descs;
	uint32_t count;
	uint32_t ordinary; /* how many counters come before the optional ones */
	uint64_t lifespan; /* in ticks */
	uint64_t refreshed_at; /* the tick at which all of it was last refreshed */
	bool expired; /* whatever its lifespan, until it is next refreshed */
	bool *disabled; /* by index; only an optional counter can be disabled */
	uint16_t *by_name; /* the indexes of the ordinary counters in order of name, or NULL */
	struct text_index *by_parts; /* their descs, once a pattern has had to search many */
	uint64_t values[];
};

void stats_free(struct rdmasim_stats *stats);

/* The index of the ordinary counter called @name, or else stats->ordinary. */
uint32_t stats_find_ordinary(struct rdmasim_stats *stats, const char *name);

/* As text_index_search(), for the descs of the ordinary counters. */
const struct id_table *stats_search_ordinary(struct rdmasim_stats *stats, const char *pattern);

/* Copies the values from @first up to @end out of @hardware, each cut to its counter's width. */
void stats_copy_in(struct rdmasim_stats *stats, const uint64_t *hardware, size_t first, size_t end);

/* Registration's check of a new set, and its first refresh. */
int stats_first_read(struct call *call, struct rdmasim_device *dev, struct rdmasim_stats *stats,
		     uint32_t port);

/*
 * One counter as sysfs shows it: from the set while its lifespan lasts. A CALL_PEEK or CALL_INSPECT
 * reads the hardware instead, and leaves the set as it is. A port's value includes its QP counters.
 * Both functions may give -EWAIT.
 */
int stats_read_device(struct call *call, struct rdmasim_device *dev, uint32_t index,
		      uint64_t *value);
int stats_read_port(struct call *call, struct rdmasim_port *port, uint32_t index, uint64_t *value);

/* Netlink's read, which ignores the lifespan. Returns how many counters to list, or an errno. */
int stats_refresh_port(struct call *call, struct rdmasim_port *port);

/* Enables or disables one optional counter. May give -EWAIT. */
int stats_switch(struct call *call, struct rdmasim_port *port, uint32_t index, bool enable);

/* Waits once for each optional counter that is not as @wanted says. Returns 0 or -EWAIT. */
int stats_wait_to_switch(struct call *call, struct rdmasim_port *port, const bool *wanted);

/* For how long sysfs will still answer from the set alone, in nanoseconds; or 0. */
uint64_t stats_cached_for(const struct rdmasim_host *host, const struct rdmasim_stats *stats);

uint32_t stats_lifespan_ms(const struct rdmasim_host *host, const struct rdmasim_stats *stats);
void stats_set_lifespan(struct rdmasim_host *host, struct rdmasim_stats *stats, uint32_t ms);

#endif
