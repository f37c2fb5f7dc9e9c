/*
 * From a port's traffic to the frame counts of netdevs. A netdev shows the counts of the port that
 * owns it. A bond has no hardware, so its packets are dealt to its legs that have carrier, in turn,
 * and each of those legs has all of its pauses.
 */
#include "model/adapter.h"
#include "model/ethtool.h"
#include "model/seat.h"

/* Steady pause is made of pauses of this length, which one frame can ask for even at 800 Gb/s. */
#define STEADY_PAUSE_NS 20000

static struct ethtool_counts *counts_of(const struct netdev *netdev)
{
	return netdev->owner->ethtool.counts;
}

static bool carries_traffic(const struct netdev *leg)
{
	return leg->is_present && netdev_has_carrier(leg);
}

/* The bond keeps the totals that have been dealt, so no read changes which leg gets what. */
static void deal_to_legs(struct netdev *bond, enum direction direction,
			 const uint64_t counts[FRAME_COUNTS])
{
	uint64_t *dealt = counts_of(bond)->frames[direction];
	uint32_t seats = 0, seat = 0;

	vec_each(leg, &bond->legs)
		if (carries_traffic(*leg))
			seats++;
	vec_each(leg, &bond->legs) {
		if (!seats || !carries_traffic(*leg))
			continue;
		for (int i = 0; i < FRAME_COUNTS; i++)
			counts_of(*leg)->frames[direction][i] +=
				seat_share_of((struct seat){ seat, seats }, dealt[i], counts[i]);
		seat++;
	}
}

void ethtool_count_frames(struct hw_port *port, enum direction direction,
			  const uint64_t counts[FRAME_COUNTS])
{
	if (!port->ethtool.counts)
		return;
	if (hw_port_owns_netdev(port))
		deal_to_legs(port->netdev, direction, counts);
	for (int i = 0; i < FRAME_COUNTS; i++)
		port->ethtool.counts->frames[direction][i] += counts[i];
}

void ethtool_count_pauses(struct hw_port *port, enum direction direction,
			  const struct pause_counts *counts)
{
	if (!port->ethtool.counts)
		return;
	frames_add_pauses(&port->ethtool.counts->pauses[direction], counts);
	if (!hw_port_owns_netdev(port))
		return;
	vec_each(leg, &port->netdev->legs)
		if (carries_traffic(*leg))
			frames_add_pauses(&counts_of(*leg)->pauses[direction], counts);
}

void ethtool_count_link_down(struct hw_port *port)
{
	if (port->ethtool.counts)
		port->ethtool.counts->link_downs++;
}

/* An XON ends each pause, unless the class is paused all the time. */
void ethtool_count_steady_pause(struct hw_port *port, enum direction direction,
				unsigned int pause_class, uint64_t share, uint64_t nanoseconds)
{
	const uint64_t one_pause = STEADY_PAUSE_NS * SHARE_WHOLE;
	struct pause_counts counts = { 0 };
	struct pause_class *of_class = &counts.of[pause_class];
	unsigned __int128 paused;
	uint64_t *unfinished;

	if (!port->ethtool.counts)
		return;
	unfinished = &port->ethtool.counts->unfinished_pause[direction];
	paused = *unfinished + (unsigned __int128)share * nanoseconds;
	*unfinished = paused % one_pause;

	of_class->xoff = paused / one_pause;
	of_class->xon = share < SHARE_WHOLE ? of_class->xoff : 0;
	of_class->resumes = of_class->xon;
	of_class->nanoseconds = of_class->xoff * STEADY_PAUSE_NS;
	if (pause_class != WHOLE_LINK)
		counts.pfc_frames = of_class->xoff + of_class->xon;
	ethtool_count_pauses(port, direction, &counts);
}
