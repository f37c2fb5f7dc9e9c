/* Dealing things in turn, like cards: a port's traffic to its planes, or a bond's to its legs. */
#ifndef MODEL_SEAT_H
#define MODEL_SEAT_H

#include "base/base.h"

/* One of the @count that things are dealt to. */
struct seat {
	uint32_t position, count;
};

/* How many of @amount things @seat gets, after @dealt others. So no read changes the totals. */
static inline uint64_t seat_share_of(struct seat seat, uint64_t dealt, uint64_t amount)
{
	uint32_t next = dealt % seat.count;
	uint32_t wait = (seat.position + seat.count - next) % seat.count;
	uint64_t share = amount / seat.count;

	return wait < amount % seat.count ? share + 1 : share;
}

#endif
