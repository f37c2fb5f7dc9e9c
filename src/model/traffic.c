/*
 * Traffic with a known truth. Every total is a function of rate times time alone, in integers.
 * Catching up counts the difference between that function's values now and at the previous time, so
 * the totals do not depend on how often they are read.
 *
 * Data packets are one-packet RDMA WRITEs over IPv4. A port answers every tenth packet that has a
 * congestion mark (CE) with a congestion notification packet (CNP).
 *
 * Pause frames stop the packets of the other direction: a port that receives them sends less.
 */
#include "model/traffic.h"

#include "model/adapter.h"
#include "model/link.h"
#include "model/packets_pause.h"

#define BIT_NANOSECONDS_PER_BYTE (8 * NS_PER_S)
#define MARKS_PER_CNP 10
#define OPCODE_WRITE_ONLY 0x0a

/* Every packet is of exactly one kind, so no kind's count ever has to go down. */
enum packet_kind { PACKET_PLAIN, PACKET_MARKED, PACKET_CNP, PACKET_KINDS };

/* All the traffic in one direction since it was set. */
struct totals {
	unsigned __int128 bytes, packets, lost;
	unsigned __int128 packets_of[PACKET_KINDS], bytes_of[PACKET_KINDS];
};

int traffic_check(const struct traffic *traffic, const struct rdmasim_port_attr *link,
		  struct rdmasim_error *err)
{
	static const char *const keys[DIRECTIONS] = { [TX] = "tx", [RX] = "rx" };
	uint64_t limit = link_bits_per_second(link);

	for (int direction = TX; direction <= RX; direction++) {
		const struct rate *rate = &traffic->rate[direction];

		if (rate->of_link && rate->amount && !limit)
			return error_set(err, -EINVAL,
					 "%s is a share of the link, which has no valid width",
					 keys[direction]);
		if (!rate->of_link && limit && rate->amount > limit)
			return error_set(err, -EINVAL, "%s is above the link's rate of %g Gb/s",
					 keys[direction], (double)limit / 1e9);
	}
	if (traffic->ce + traffic->cnp > SHARE_WHOLE)
		return error_set(err, -EINVAL, "ce and cnp add up to more than 100%%");
	return 0;
}

int traffic_check_port(const struct traffic *traffic, const struct port_config *port,
		       struct rdmasim_error *err)
{
	if (port->netdev.master[0] && (traffic->rate[TX].amount || traffic->rate[RX].amount))
		return error_set(err, -EINVAL,
				 "a leg can be paused, but its packets are those of its bond; "
				 "give tx and rx to %s",
				 port->netdev.master);
	if (!traffic->pause[TX] && !traffic->pause[RX])
		return 0;
	if (!protocol_is_ethernet(port->fixed.protocol))
		return error_set(err, -EINVAL, "only an Ethernet port has pause frames");
	if (!(port->ethtool.pfc & BIT(traffic->priority)) && !port->ethtool.global_pause)
		return error_set(err, -EINVAL,
				 "priority %u cannot be paused: it is not in the port's "
				 "ethtool.pfc",
				 traffic->priority);
	return 0;
}

void traffic_set(struct hw_port *port, const struct traffic *traffic)
{
	const struct traffic *old = &port->traffic;
	bool only_rates_change = old->size == traffic->size && old->ce == traffic->ce &&
		old->cnp == traffic->cnp && old->loss == traffic->loss;

	traffic_catch_up(port);
	/*
	 * When only the rates change, keep the partial packet, so that packet totals stay exact.
	 * Otherwise packets are counted afresh, and only the partial byte is kept.
	 */
	if (!only_rates_change) {
		port->flow.bit_nanoseconds[TX] %= BIT_NANOSECONDS_PER_BYTE;
		port->flow.bit_nanoseconds[RX] %= BIT_NANOSECONDS_PER_BYTE;
	}
	port->traffic = *traffic;
	port->traffic_qp = NULL;
	world_emit(port->adapter->world, VALUES_CHANGED_OF(port->adapter));
}

static unsigned __int128 share_of(unsigned __int128 whole, uint64_t share)
{
	/* Most shares are 0, and a 128-bit division is slow. */
	if (!share)
		return 0;
	return whole * share / SHARE_WHOLE;
}

uint64_t traffic_bits_per_second(struct hw_port *port, enum direction direction)
{
	const struct rate *rate = &port->traffic.rate[direction];
	struct rdmasim_port_attr link;
	uint64_t paused = port->traffic.pause[direction == TX ? RX : TX];
	uint64_t limit, offered;

	if (!rate->amount || !port->hooks)
		return 0;
	link = hw_port_link(port);
	if (!link_is_active(&link))
		return 0;
	limit = link_bits_per_second(&link);
	offered = rate->of_link ? share_of(limit, rate->amount) : rate->amount;
	if (!limit)
		return offered;
	return MIN(offered, limit - share_of(limit, paused));
}

static void divide_into_kinds(const struct traffic *traffic, unsigned __int128 packets,
			      unsigned __int128 packets_of[PACKET_KINDS])
{
	unsigned __int128 marked = share_of(packets, traffic->ce);
	unsigned __int128 unmarked = packets - marked;
	unsigned __int128 cnps = 0;

	/* CNPs are a share of all packets, but are taken from the unmarked packets alone. */
	if (traffic->cnp)
		cnps = unmarked * traffic->cnp / (SHARE_WHOLE - traffic->ce);
	packets_of[PACKET_MARKED] = marked;
	packets_of[PACKET_CNP] = cnps;
	packets_of[PACKET_PLAIN] = unmarked - cnps;
}

static struct totals totals_after(const struct traffic *traffic, unsigned __int128 bit_nanoseconds)
{
	struct totals totals = { .bytes = bit_nanoseconds / BIT_NANOSECONDS_PER_BYTE };
	unsigned __int128 with_next_packet[PACKET_KINDS];
	uint64_t partial_bytes;

	totals.packets = totals.bytes / traffic->size;
	totals.lost = share_of(totals.packets, traffic->loss);
	divide_into_kinds(traffic, totals.packets, totals.packets_of);

	/* The bytes of the packet that is under way belong to the kind that it will be of. */
	partial_bytes = totals.bytes - totals.packets * traffic->size;
	divide_into_kinds(traffic, totals.packets + 1, with_next_packet);
	for (int kind = 0; kind < PACKET_KINDS; kind++) {
		totals.bytes_of[kind] = totals.packets_of[kind] * traffic->size;
		if (with_next_packet[kind] > totals.packets_of[kind])
			totals.bytes_of[kind] += partial_bytes;
	}
	return totals;
}

/* Shows the packets to the driver, whose steering rules may count them. */
static void steer(struct hw_port *port, const struct rdmasim_packets *packets)
{
	if (packets->count || packets->bytes)
		port->hooks->steer(port->bound, packets);
}

static void steer_kind(struct hw_port *port, enum direction direction, enum packet_kind kind,
		       uint64_t count, uint64_t bytes)
{
	const struct rdmasim_packets packets = {
		.count = count,
		.bytes = bytes,
		.transmit = direction == TX,
		.ce = kind == PACKET_MARKED,
		.ip_version = 4,
		.opcode = kind == PACKET_CNP ? RDMASIM_OPCODE_CNP : OPCODE_WRITE_ONLY,
	};

	steer(port, &packets);
}

static void count_frames(struct hw_port *port, enum direction direction, uint64_t packets,
			 uint64_t bytes)
{
	const struct frame_run run = {
		.count = packets,
		.bytes = bytes,
		.size = port->traffic.size,
		.priority = port->traffic.priority,
	};
	uint64_t counts[FRAME_COUNTS] = { 0 };

	frames_count_run(counts, &run);
	ethtool_count_frames(port, direction, counts);
}

/* Counts what has passed in one direction between two totals. */
static void count_difference(struct hw_port *port, enum direction direction,
			     const struct totals *from, const struct totals *to)
{
	unsigned __int128 bytes = to->bytes - from->bytes;
	unsigned __int128 wrapped_bytes = bytes - (uint64_t)bytes;
	uint64_t packets = to->packets - from->packets;
	uint64_t cnps_sent = to->packets_of[PACKET_MARKED] / MARKS_PER_CNP -
		from->packets_of[PACKET_MARKED] / MARKS_PER_CNP;
	uint64_t events[EVENT_COUNT] = { 0 };
	uint64_t packets_of[PACKET_KINDS];

	for (int kind = 0; kind < PACKET_KINDS; kind++) {
		packets_of[kind] = to->packets_of[kind] - from->packets_of[kind];
		steer_kind(port, direction, kind, packets_of[kind],
			   to->bytes_of[kind] - from->bytes_of[kind]);
	}
	events[EVENT_BYTES + direction] = bytes;
	events[EVENT_IP4_BYTES + direction] = bytes;
	events[EVENT_PACKETS + direction] = packets;
	events[EVENT_IP4_PACKETS + direction] = packets;
	events[EVENT_UNICAST + direction] = packets;
	events[EVENT_WRITE + direction] = packets - packets_of[PACKET_CNP];
	events[EVENT_CE + direction] = packets_of[PACKET_MARKED];
	events[EVENT_CNP + direction] = packets_of[PACKET_CNP];
	events[EVENT_LOSS] = to->lost - from->lost;

	/* A count of bytes wraps at 2^64. What it loses there still counts in the larger units. */
	events[EVENT_WORDS + direction] = wrapped_bytes / BYTES_PER_WORD;
	events[EVENT_FLITS + direction] = wrapped_bytes / BYTES_PER_FLIT;

	/* The CNPs that a port sends in answer come on top of its rate, and have no bytes. */
	steer_kind(port, TX, PACKET_CNP, cnps_sent, 0);
	events[EVENT_CNP + TX] += cnps_sent;

	hw_counters_count_events(port, events);
	count_frames(port, direction, packets, bytes);
}

/* A priority without PFC is paused along with the whole link. */
static void pause_for(struct hw_port *port, enum direction direction, uint64_t elapsed)
{
	const struct traffic *traffic = &port->traffic;
	bool has_pfc = port->config->ethtool.pfc & BIT(traffic->priority);
	struct rdmasim_port_attr link;

	if (!traffic->pause[direction])
		return;
	link = hw_port_link(port);
	if (link_is_active(&link))
		ethtool_count_steady_pause(port, direction,
					   has_pfc ? traffic->priority : WHOLE_LINK,
					   traffic->pause[direction], elapsed);
}

static void flow_for(struct hw_port *port, enum direction direction, uint64_t elapsed)
{
	unsigned __int128 *bit_nanoseconds = &port->flow.bit_nanoseconds[direction];
	uint64_t rate = traffic_bits_per_second(port, direction);
	struct traffic traffic;
	struct totals from, to;

	if (!rate)
		return;
	traffic = port->traffic;
	/* The shares describe received packets only. */
	if (direction == TX) {
		traffic.ce = 0;
		traffic.cnp = 0;
		traffic.loss = 0;
	}
	from = totals_after(&traffic, *bit_nanoseconds);
	*bit_nanoseconds += (unsigned __int128)rate * elapsed;
	to = totals_after(&traffic, *bit_nanoseconds);
	count_difference(port, direction, &from, &to);
}

void traffic_catch_up(struct hw_port *port)
{
	struct world *world = port->adapter->world;
	struct flow *flow = &port->flow;
	struct counting counting;
	uint64_t now;

	/* The driver's hooks run from here, and may themselves read counters. */
	if (!port->hooks || flow->catching_up)
		return;
	now = clock_now(&world->clock);
	if (now <= flow->counted_until)
		return;

	flow->catching_up = true;
	counting = hw_counters_begin(port, port->traffic_qp);
	for (int direction = TX; direction <= RX; direction++) {
		flow_for(port, direction, now - flow->counted_until);
		pause_for(port, direction, now - flow->counted_until);
	}
	flow->counted_until = now;
	hw_counters_end(counting);
	flow->catching_up = false;
}

static void steer_classes(struct hw_port *port, struct rdmasim_packets packets,
			  const struct packet_class by_opcode[OPCODES])
{
	for (int opcode = 0; opcode < OPCODES; opcode++) {
		packets.opcode = opcode;
		packets.count = by_opcode[opcode].count;
		packets.bytes = by_opcode[opcode].bytes;
		steer(port, &packets);
	}
}

static void replay_frames(struct hw_port *port, enum direction direction,
			  const struct packet_summary *summary)
{
	struct rdmasim_port_attr link = hw_port_link(port);
	struct pause_counts pauses = pause_counts_at_rate(summary, link_bits_per_second(&link));

	ethtool_count_frames(port, direction, summary->frames);
	if (protocol_is_ethernet(port->fixed.protocol))
		ethtool_count_pauses(port, direction, &pauses);
}

void traffic_replay(struct hw_port *port, enum direction direction,
		    const struct packet_summary *summary)
{
	static const uint8_t ip_versions[NETWORK_HEADERS] = {
		[NETWORK_IP4] = 4, [NETWORK_IP6] = 6
	};
	uint64_t events[EVENT_COUNT];

	traffic_catch_up(port);
	memcpy(events, summary->events, sizeof(events));
	hw_counters_count_events(port, events);
	replay_frames(port, direction, summary);
	for (int network = 0; network < NETWORK_HEADERS; network++) {
		for (int mark = 0; mark < CONGESTION_MARKS; mark++) {
			const struct rdmasim_packets packets = {
				.transmit = direction == TX,
				.ce = mark == MARK_CE,
				.ip_version = ip_versions[network],
			};

			steer_classes(port, packets, summary->classes[network][mark]);
		}
	}
	world_emit(port->adapter->world, VALUES_CHANGED_OF(port->adapter));
}
