/* The measures of a netdev's frame counts, which its named counters show. */
#include "model/ethtool_drivers.h"
#include "model/netdev.h"

#define EVENT_OF(measure, direction) (DIRECTIONS * (measure) + (direction))
#define BOTH_WAYS(name, measure)                  \
	{ "tx_" name, EVENT_OF(measure, TX) },    \
	{                                         \
		"rx_" name, EVENT_OF(measure, RX) \
	}

const struct named ethtool_measure_names[] = {
	BOTH_WAYS("packets", MEASURE_PACKETS),
	BOTH_WAYS("bytes", MEASURE_BYTES),
	BOTH_WAYS("unicast", MEASURE_UNICAST),
	BOTH_WAYS("unicast_bytes", MEASURE_UNICAST_BYTES),
	BOTH_WAYS("multicast", MEASURE_MULTICAST),
	BOTH_WAYS("multicast_bytes", MEASURE_MULTICAST_BYTES),
	BOTH_WAYS("frames", MEASURE_FRAMES),
	BOTH_WAYS("frame_bytes", MEASURE_FRAME_BYTES),
	BOTH_WAYS("multicast_frames", MEASURE_MULTICAST_FRAMES),
	BOTH_WAYS("control_frames", MEASURE_CONTROL_FRAMES),
	BOTH_WAYS("pfc_frames", MEASURE_PFC_FRAMES),
	BOTH_WAYS("pauses", MEASURE_PAUSES),
	BOTH_WAYS("xoff", MEASURE_XOFF),
	BOTH_WAYS("xon", MEASURE_XON),
	BOTH_WAYS("resumes", MEASURE_RESUMES),
	BOTH_WAYS("pause_time", MEASURE_PAUSE_TIME),
	{ "link_down", EVENT_OF(MEASURE_LINK_DOWN, TX) },
	{ 0 },
};

struct ethtool_source ethtool_statistic_source(const char *name)
{
	for (const struct named *row = netdev_statistic_names; row->name; row++)
		if (same(row->name, name))
			return (struct ethtool_source){ .measure = MEASURE_STATISTIC,
							.slot = row->value };
	return (struct ethtool_source){ 0 };
}

/* The kernel's rules for statistics make these errors a part of a total. */
void ethtool_add_to_statistic(uint64_t *statistics, unsigned int which, uint64_t delta)
{
	static const struct {
		unsigned int part, total;
	} totals[] = {
		{ STATISTIC_OF(rx_length_errors), STATISTIC_OF(rx_errors) },
		{ STATISTIC_OF(rx_crc_errors), STATISTIC_OF(rx_errors) },
		{ STATISTIC_OF(rx_frame_errors), STATISTIC_OF(rx_errors) },
		{ STATISTIC_OF(tx_aborted_errors), STATISTIC_OF(tx_errors) },
		{ STATISTIC_OF(tx_carrier_errors), STATISTIC_OF(tx_errors) },
	};

	statistics[which] += delta;
	for (size_t i = 0; i < ARRAY_SIZE(totals); i++) {
		uint64_t *total = &statistics[totals[i].total];

		if (totals[i].part != which)
			continue;
		/* A part that is set back may never have been counted in the total. */
		if ((int64_t)delta < 0 && *total < -delta)
			*total = 0;
		else
			*total += delta;
	}
}

uint64_t ethtool_measure(const struct ethtool_counts *counts, struct ethtool_source source,
			 unsigned int checksum_size)
{
	const uint64_t *frames = counts->frames[source.direction];
	const struct pause_counts *pauses = &counts->pauses[source.direction];
	uint64_t packets = frames[FRAMES_UNICAST] + frames[FRAMES_MULTICAST];
	uint64_t bytes = frames[FRAMES_UNICAST_BYTES] + frames[FRAMES_MULTICAST_BYTES];
	uint64_t control_frames =
		pauses->pfc_frames + pauses->of[WHOLE_LINK].xoff + pauses->of[WHOLE_LINK].xon;
	unsigned int slot = source.slot;

	switch (source.measure) {
	case MEASURE_PACKETS:
		return packets;
	case MEASURE_BYTES:
		return bytes;
	case MEASURE_UNICAST:
		return frames[FRAMES_UNICAST];
	case MEASURE_UNICAST_BYTES:
		return frames[FRAMES_UNICAST_BYTES];
	case MEASURE_MULTICAST:
		return frames[FRAMES_MULTICAST];
	case MEASURE_MULTICAST_BYTES:
		return frames[FRAMES_MULTICAST_BYTES];
	case MEASURE_MULTICAST_FRAMES:
		return frames[FRAMES_MULTICAST] + control_frames;
	case MEASURE_CONTROL_FRAMES:
		return control_frames;
	case MEASURE_PFC_FRAMES:
		return pauses->pfc_frames;
	case MEASURE_FRAMES_OF_SIZE:
		/* A pause frame has the least size. */
		return frames[FRAMES_OF_SIZE + slot] + (slot == 0 ? control_frames : 0);
	case MEASURE_FRAMES:
		if (slot == WHOLE_LINK)
			return packets + control_frames;
		return frames[FRAMES_OF_PRIORITY + slot];
	case MEASURE_FRAME_BYTES:
		if (slot == WHOLE_LINK)
			return bytes + packets * checksum_size + control_frames * PAUSE_FRAME_SIZE;
		return frames[FRAMES_BYTES_OF_PRIORITY + slot] +
			frames[FRAMES_OF_PRIORITY + slot] * checksum_size;
	case MEASURE_PAUSES:
		return pauses->of[slot].xoff + pauses->of[slot].xon;
	case MEASURE_XOFF:
		return pauses->of[slot].xoff;
	case MEASURE_XON:
		return pauses->of[slot].xon;
	case MEASURE_RESUMES:
		return pauses->of[slot].resumes;
	case MEASURE_PAUSE_TIME:
		return pauses->of[slot].nanoseconds / NS_PER_US;
	case MEASURE_LINK_DOWN:
		return counts->link_downs;
	default:
		return 0;
	}
}
