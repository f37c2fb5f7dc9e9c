/*
 * What ethtool tells about a netdev: its driver, and that driver's named counters.
 *
 * Traffic adds only to a netdev's frame counts. A named counter is one *measure* of those counts,
 * plus an offset that the host file and actions give. The list of names is built when it is first
 * needed, so a host that never asks pays nothing for it.
 */
#ifndef MODEL_ETHTOOL_H
#define MODEL_ETHTOOL_H

#include "base/error.h"
#include "base/names.h"
#include "base/vec.h"
#include "model/frames.h"
#include "model/traffic_config.h"

struct adapter;
struct hw_port;
struct netdev;

#define ETHTOOL_TEXT_SIZE 32 /* of a counter's name, and of each text about the driver */
#define ETHTOOL_COUNTERS_MAX 8192 /* that a host file lists for one port */
#define ETHTOOL_CHANNELS_MAX 256

enum measure {
	MEASURE_NONE, /* only actions change the counter */

	/* RDMA packets, and their bytes without the frame's checksum. */
	MEASURE_PACKETS,
	MEASURE_BYTES,
	MEASURE_UNICAST,
	MEASURE_UNICAST_BYTES,
	MEASURE_MULTICAST,
	MEASURE_MULTICAST_BYTES,

	/* All that is on the wire, pause frames too, and its bytes with the checksum. */
	MEASURE_MULTICAST_FRAMES,
	MEASURE_CONTROL_FRAMES,
	MEASURE_PFC_FRAMES,
	MEASURE_FRAMES_OF_SIZE, /* the slot is a size class */

	/* The slot of these is a priority, or WHOLE_LINK. */
	MEASURE_FRAMES,
	MEASURE_FRAME_BYTES,
	MEASURE_PAUSES,
	MEASURE_XOFF,
	MEASURE_XON,
	MEASURE_RESUMES,
	MEASURE_PAUSE_TIME, /* in microseconds */

	/* These have no direction. The last two are kept elsewhere, and changed there. */
	MEASURE_LINK_DOWN,
	MEASURE_OUT_OF_BUFFER, /* the RDMA device's counter of that name */
	MEASURE_STATISTIC, /* the slot is a position in struct rtnl_link_stats64 */
};

struct ethtool_source {
	uint8_t measure; /* enum measure */
	uint8_t direction;
	uint8_t slot;
};

struct ethtool_counter {
	char name[ETHTOOL_TEXT_SIZE];
	struct ethtool_source source;
	uint64_t offset; /* in a description, the value at which the counter starts */
};

struct ethtool_list {
	VEC(struct ethtool_counter) counters;
};

struct ethtool_config {
	const char *driver, *version, *firmware; /* each is NULL unless it is given */
	struct ethtool_counter *counters;
	uint32_t counter_count, channels;
	uint8_t pfc; /* bit n is set if priority n can be paused */
	bool global_pause;
	bool only_listed; /* @counters are all that there are */
};

/* What has passed a netdev since it appeared. */
struct ethtool_counts {
	uint64_t frames[DIRECTIONS][FRAME_COUNTS];
	struct pause_counts pauses[DIRECTIONS];
	/* The time of steady pause, in nanoseconds times shares, that makes no whole pause yet. */
	uint64_t unfinished_pause[DIRECTIONS];
	uint64_t link_downs;
};

struct ethtool_state {
	struct ethtool_counts *counts; /* NULL unless the port has a simulated netdev */
	struct ethtool_list list;
	bool has_list;
};

/* ethtool.c: the counters of a netdev that is present. Its owner keeps them. */

/* The port starts as it is described. Returns 0 or -ENOMEM. */
int ethtool_reset(struct hw_port *port);
void ethtool_release(struct hw_port *port);

/* The netdev's counters, of which there may be none. NULL if memory is short. */
struct ethtool_list *ethtool_counters(struct netdev *netdev);

/* Returns NULL if there is no such counter, with a suggestion in @err, which may be NULL. */
struct ethtool_counter *ethtool_find(const struct ethtool_list *list, const char *name,
				     struct rdmasim_error *err);

/* Counts the traffic up to the present. Call it before ethtool_value(). */
void ethtool_catch_up(const struct netdev *netdev);
uint64_t ethtool_value(const struct netdev *netdev, const struct ethtool_counter *counter);

/* Adds @delta, modulo 2^64. Whatever else shows the same counter changes with it. */
void ethtool_add(struct netdev *netdev, struct ethtool_counter *counter, uint64_t delta);

/* What the driver adds to one of the netdev's statistics from a counter of the RDMA device. */
uint64_t ethtool_statistic_extra(const struct netdev *netdev, unsigned int which);

/* The adapter's hardware counter @name has changed. Announces the netdevs that show it too. */
void ethtool_follow_counter(struct adapter *adapter, const char *name);

/* ethtool_measures.c */

/* The measures that `moves` can name. Each value is twice the measure, plus the direction. */
extern const struct named ethtool_measure_names[];

static inline bool measure_has_priorities(enum measure measure)
{
	return measure >= MEASURE_FRAMES && measure <= MEASURE_PAUSE_TIME;
}

/* For a measure up to MEASURE_LINK_DOWN. Each frame has @checksum_size bytes of checksum. */
uint64_t ethtool_measure(const struct ethtool_counts *counts, struct ethtool_source source,
			 unsigned int checksum_size);

/* Adds @delta to one of a netdev's statistics, and to the total of errors that includes it. */
void ethtool_add_to_statistic(uint64_t *statistics, unsigned int which, uint64_t delta);

/* The source that is the statistic called @name, or else MEASURE_NONE. */
struct ethtool_source ethtool_statistic_source(const char *name);

/* ethtool_feed.c: what passes a port counts on its netdev, or on the legs of its bond. */

void ethtool_count_frames(struct hw_port *port, enum direction direction,
			  const uint64_t counts[FRAME_COUNTS]);
void ethtool_count_pauses(struct hw_port *port, enum direction direction,
			  const struct pause_counts *counts);
void ethtool_count_link_down(struct hw_port *port);

/* Counts the pause frames that keep @pause_class paused for @share of @nanoseconds. */
void ethtool_count_steady_pause(struct hw_port *port, enum direction direction,
				unsigned int pause_class, uint64_t share, uint64_t nanoseconds);

#endif
