/* The names of the events, as `moves:` in a host file gives them. */
#include "model/events.h"

#define EVENT_NAMES(upper, lower) \
	{ "tx_" #lower, EVENT_##upper }, { "rx_" #lower, EVENT_RX_##upper },
#define EVENT_NAME(upper, lower) { #lower, EVENT_##upper },
const struct named event_names[] = {
	PACKET_EVENTS(EVENT_NAMES) /* */
	{ "loss", EVENT_LOSS },
	{ "duplicate", EVENT_DUPLICATE },
	{ "link_down", EVENT_LINK_DOWN },
	{ "link_up", EVENT_LINK_UP },
	QP_EVENTS(EVENT_NAME) /* */
	{ 0 },
};
