/* The keys of a port's `traffic`. */
#include "model/traffic.h"
#include "hostfile/keys/rows.h"

const struct key keys_of_traffic[] = {
	{
		.name = "tx",
		.type = KEY_TRAFFIC_RATE,
		FIELD(struct traffic, rate[TX]),
		.help = "How fast the port sends.",
	},
	{
		.name = "rx",
		.type = KEY_TRAFFIC_RATE,
		FIELD(struct traffic, rate[RX]),
		.help = "How fast the port receives.",
	},
	{
		.name = "size",
		.type = KEY_NUMBER,
		.min = 1,
		.max = 1 << 30,
		DEFAULT(TRAFFIC_DEFAULT_PACKET_SIZE),
		.too_small = "a packet has at least 1 byte",
		FIELD(struct traffic, size),
		.help = "The number of bytes in a packet.",
	},
	{
		.name = "ce",
		.type = KEY_SHARE,
		FIELD(struct traffic, ce),
		.help = "The share of received packets that are marked Congestion Experienced.",
	},
	{
		.name = "cnp",
		.type = KEY_SHARE,
		FIELD(struct traffic, cnp),
		.help = "The share of received packets that are congestion notifications (CNPs).",
	},
	{
		.name = "loss",
		.type = KEY_SHARE,
		FIELD(struct traffic, loss),
		.help = "The share of received packets that are out of sequence.",
	},
	{
		.name = "priority",
		.type = KEY_NUMBER,
		.max = PRIORITIES - 1,
		DEFAULT(TRAFFIC_DEFAULT_PRIORITY),
		FIELD(struct traffic, priority),
		.help = "The priority of the packets, and of the pauses.",
	},
	{
		.name = "pause",
		.type = KEY_SHARE,
		FIELD(struct traffic, pause[RX]),
		.help = "The share of time for which the port is paused by the frames that it "
			"receives. It sends only in the rest of the time.",
	},
	{
		.name = "tx_pause",
		.type = KEY_SHARE,
		FIELD(struct traffic, pause[TX]),
		.help = "The share of time for which the port pauses its peer. It receives only in "
			"the rest of the time.",
	},
	{ 0 },
};
