/*
 * Traffic with a known truth. Every total is a function of rate x time alone, in integers. A sync
 * counts the difference between that function now and at the last sync, so totals do not depend on
 * how often they are read, and nothing runs between reads.
 *
 * Data packets are one-packet RDMA WRITEs over IPv4. A port answers every tenth CE mark with a CNP.
 */
#include "model/traffic.h"
#include "core/device.h"
#include "hardware/adapter.h"
#include "model/link.h"

#define BIT_NS_PER_BYTE (8 * NS_PER_S)
#define MARKS_PER_CNP 10
#define OPCODE_WRITE_ONLY 0x0a

int traffic_check(const struct traffic *traffic, const struct rdmasim_port_attr *link,
		  struct rdmasim_error *err)
{
	uint64_t limit = link_bits_per_second(link);

	for (int direction = TX; direction <= RX; direction++) {
		const struct rate *rate = &traffic->rate[direction];

		if (rate->of_link && rate->amount && !limit)
			return error_set(err, -EINVAL,
					 "%s is a share of the link, which has no valid width",
					 direction == TX ? "tx" : "rx");
		if (!rate->of_link && limit && rate->amount > limit)
			return error_set(err, -EINVAL, "%s is above the link's rate of %g Gb/s",
					 direction == TX ? "tx" : "rx", (double)limit / 1e9);
	}
	if (traffic->ce + traffic->cnp > SHARE_WHOLE)
		return error_set(err, -EINVAL, "ce and cnp add up to more than 100%%");
	return 0;
}

const struct traffic *port_traffic(const struct rdmasim_port *port)
{
	return &port->dev->adapter->traffic[port - port->dev->ports];
}

/* A change of rate alone loses no fraction of a packet or of a share; any other, none of a byte. */
void port_set_traffic(struct rdmasim_port *port, const struct traffic *traffic)
{
	struct traffic *now = &port->dev->adapter->traffic[port - port->dev->ports];

	traffic_sync(port);
	if (now->size != traffic->size || now->ce != traffic->ce || now->cnp != traffic->cnp ||
	    now->loss != traffic->loss) {
		port->hardware.flow.offered[TX] %= BIT_NS_PER_BYTE;
		port->hardware.flow.offered[RX] %= BIT_NS_PER_BYTE;
	}
	*now = *traffic;
}

static unsigned __int128 share_of(unsigned __int128 whole, uint64_t share)
{
	return share ? whole * share / SHARE_WHOLE : 0;
}

uint64_t port_bits_per_second(const struct rdmasim_port *port, enum direction direction)
{
	const struct rate *rate = &port_traffic(port)->rate[direction];
	uint64_t limit;

	if (!rate->amount || !link_is_active(&port->hardware.attr))
		return 0;
	limit = link_bits_per_second(&port->hardware.attr);
	if (rate->of_link)
		return share_of(limit, rate->amount);
	return limit ? MIN(rate->amount, limit) : rate->amount;
}

/* Every packet is of exactly one kind, so that the count of none ever steps back. */
enum kind { PLAIN, MARKED, CNP, KINDS };

/* One direction's traffic since it was set. */
struct totals {
	unsigned __int128 bytes, packets, lost;
	unsigned __int128 of_kind[KINDS], bytes_of_kind[KINDS];
};

static void sort_packets(const struct traffic *traffic, unsigned __int128 packets,
			 unsigned __int128 of_kind[KINDS])
{
	of_kind[MARKED] = share_of(packets, traffic->ce);
	packets -= of_kind[MARKED];
	of_kind[CNP] = traffic->cnp ? packets * traffic->cnp / (SHARE_WHOLE - traffic->ce) : 0;
	of_kind[PLAIN] = packets - of_kind[CNP];
}

static struct totals totals_of(const struct traffic *traffic, unsigned __int128 offered)
{
	struct totals totals = { .bytes = offered / BIT_NS_PER_BYTE };
	unsigned __int128 next[KINDS];
	uint64_t begun;

	totals.packets = totals.bytes / traffic->size;
	totals.lost = share_of(totals.packets, traffic->loss);
	begun = totals.bytes - totals.packets * traffic->size;
	sort_packets(traffic, totals.packets, totals.of_kind);
	sort_packets(traffic, totals.packets + 1, next);
	for (int kind = 0; kind < KINDS; kind++)
		totals.bytes_of_kind[kind] = totals.of_kind[kind] * traffic->size +
			(next[kind] > totals.of_kind[kind] ? begun : 0);
	return totals;
}

static void steer(struct rdmasim_port *port, const struct rdmasim_packets *packets)
{
	if (port->dev->ops.steer && (packets->count || packets->bytes))
		port->dev->ops.steer(port, packets);
}

static void steer_kind(struct rdmasim_port *port, enum direction direction, enum kind kind,
		       uint64_t count, uint64_t bytes)
{
	const struct rdmasim_packets packets = {
		.count = count,
		.bytes = bytes,
		.transmit = direction == TX,
		.ce = kind == MARKED,
		.ip_version = 4,
		.opcode = kind == CNP ? RDMASIM_OPCODE_CNP : OPCODE_WRITE_ONLY,
	};

	steer(port, &packets);
}

/* Steers what passes in one direction between two totals, and adds its events to @events. */
static void pass_between(struct rdmasim_port *port, enum direction direction,
			 const struct totals *from, const struct totals *to, uint64_t *events)
{
	unsigned __int128 bytes = to->bytes - from->bytes;
	uint64_t *event = events + direction, packets = to->packets - from->packets;
	uint64_t answers =
		to->of_kind[MARKED] / MARKS_PER_CNP - from->of_kind[MARKED] / MARKS_PER_CNP;
	uint64_t of_kind[KINDS];

	for (int kind = 0; kind < KINDS; kind++) {
		of_kind[kind] = to->of_kind[kind] - from->of_kind[kind];
		steer_kind(port, direction, kind, of_kind[kind],
			   to->bytes_of_kind[kind] - from->bytes_of_kind[kind]);
	}
	/* The CNPs that a port sends come on top of its rate, and take up none of it. */
	steer_kind(port, TX, CNP, answers, 0);
	events[EVENT_CNP + TX] += answers;
	events[EVENT_LOSS] += to->lost - from->lost;

	event[EVENT_BYTES] = event[EVENT_IP4_BYTES] = bytes;
	event[EVENT_PACKETS] = event[EVENT_IP4_PACKETS] = event[EVENT_UNICAST] = packets;
	event[EVENT_WRITE] = packets - of_kind[CNP];
	event[EVENT_CE] = of_kind[MARKED];
	event[EVENT_CNP] += of_kind[CNP];
	/* Bytes past 2^64 wrap, but still count in the larger units. */
	event[EVENT_WORDS] = (bytes - event[EVENT_BYTES]) / 4;
	event[EVENT_FLITS] = (bytes - event[EVENT_BYTES]) / 8;
}

static void flow_for(struct rdmasim_port *port, enum direction direction, uint64_t elapsed)
{
	unsigned __int128 *offered = &port->hardware.flow.offered[direction];
	uint64_t rate = port_bits_per_second(port, direction);

	if (!rate)
		return;

	struct traffic traffic = *port_traffic(port);
	uint64_t events[EVENT_COUNT] = { 0 };
	struct totals from, to;

	if (direction == TX)
		traffic.ce = traffic.cnp = traffic.loss = 0;
	from = totals_of(&traffic, *offered);
	*offered += (unsigned __int128)rate * elapsed;
	to = totals_of(&traffic, *offered);
	pass_between(port, direction, &from, &to, events);
	port_count_events(port, events);
}

void traffic_sync(struct rdmasim_port *port)
{
	struct flow *flow = &port->hardware.flow;
	uint64_t now = host_now(port->dev->host), elapsed = now - flow->synced_at;

	if (now <= flow->synced_at)
		return;
	flow->synced_at = now;
	flow_for(port, TX, elapsed);
	flow_for(port, RX, elapsed);
}

void port_pass_tally(struct rdmasim_port *port, enum direction direction,
		     const struct packet_summary *summary)
{
	static const uint8_t ip_versions[] = { 0, 4, 6 };
	uint64_t events[EVENT_COUNT];

	traffic_sync(port);
	memcpy(events, summary->events, sizeof(events));
	port_count_events(port, events);
	for (size_t i = 0; i < ARRAY_SIZE(ip_versions) * 2 * 256; i++) {
		size_t version = i / 512, ce = i / 256 % 2, opcode = i % 256;

		steer(port,
		      &(struct rdmasim_packets){
			      .count = summary->classes[version][ce][opcode].count,
			      .bytes = summary->classes[version][ce][opcode].bytes,
			      .transmit = direction == TX,
			      .ce = ce,
			      .ip_version = ip_versions[version],
			      .opcode = opcode,
		      });
	}
}
