/*
 * Traffic with a known truth. Every total is a function of rate x time alone, in integers. A sync
 * counts the difference between that function now and at the last sync, so totals do not depend on
 * how often they are read, and nothing runs between reads.
 *
 * Data packets are one-packet RDMA WRITEs over IPv4. A port answers every tenth CE mark with a CNP.
 */
#include "core/device.h"
#include "hardware/adapter.h"

#define BIT_NS_PER_BYTE (8 * NS_PER_S)
#define MARKS_PER_CNP 10
#define OPCODE_WRITE_ONLY 0x0a
#define PACKET_SIZE_MAX (1 << 30)

const char *const traffic_keys[] = { "tx", "rx", "size", "ce", "cnp", "loss", NULL };

int traffic_parse(struct traffic *traffic, const char *key, const char *text,
		  struct rdmasim_error *err)
{
	struct suggestion suggestion = { .typed = key };
	uint64_t size;

	if (same(key, "tx") || same(key, "rx"))
		return parse_rate(text, &traffic->rate[same(key, "tx") ? TX : RX], err);
	if (same(key, "ce"))
		return parse_share(text, &traffic->ce, err);
	if (same(key, "cnp"))
		return parse_share(text, &traffic->cnp, err);
	if (same(key, "loss"))
		return parse_share(text, &traffic->loss, err);
	if (same(key, "size")) {
		if (parse_number(text, PACKET_SIZE_MAX, &size, err) < 0)
			return -EINVAL;
		traffic->size = size;
		return size ? 0 : error_set(err, -EINVAL, "a packet has at least 1 byte");
	}
	for (const char *const *each = traffic_keys; *each; each++)
		suggestion_offer(&suggestion, *each);
	return suggestion_error(&suggestion, "key", err);
}

int traffic_check(const struct traffic *traffic, const struct rdmasim_port_attr *link,
		  struct rdmasim_error *err)
{
	uint64_t limit = link_bits_per_second(link);

	for (int direction = TX; direction <= RX; direction++) {
		const struct rate *rate = &traffic->rate[direction];

		if (rate->of_link && rate->amount && !limit)
			return error_set(err, -EINVAL,
					 "%s is a share of the link, which has no valid width",
					 traffic_keys[direction]);
		if (!rate->of_link && limit && rate->amount > limit)
			return error_set(err, -EINVAL, "%s is above the link's rate of %g Gb/s",
					 traffic_keys[direction], (double)limit / 1e9);
	}
	if (traffic->ce + traffic->cnp > SHARE_WHOLE)
		return error_set(err, -EINVAL, "ce and cnp add up to more than 100%%");
	return 0;
}

const struct traffic *port_traffic(const struct rdmasim_port *port)
{
	return &port->dev->adapter->traffic[port - port->dev->ports];
}

void port_set_traffic(struct rdmasim_port *port, const struct traffic *traffic)
{
	traffic_sync(port);
	port->dev->adapter->traffic[port - port->dev->ports] = *traffic;
	port->hardware.flow.offered[TX] %= BIT_NS_PER_BYTE;
	port->hardware.flow.offered[RX] %= BIT_NS_PER_BYTE;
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

/* Adds the totals for this much traffic to @events, times @sign, modulo 2^64. */
static void add_totals(uint64_t *events, const struct traffic *traffic,
		       const unsigned __int128 offered[2], uint64_t sign)
{
	unsigned __int128 bytes[2] = { offered[TX] / BIT_NS_PER_BYTE,
				       offered[RX] / BIT_NS_PER_BYTE };
	unsigned __int128 packets[2] = { bytes[TX] / traffic->size, bytes[RX] / traffic->size };
	unsigned __int128 marks = share_of(packets[RX], traffic->ce);
	unsigned __int128 cnps[2] = { marks / MARKS_PER_CNP, share_of(packets[RX], traffic->cnp) };

	for (int direction = TX; direction <= RX; direction++) {
		uint64_t *event = events + direction;

		event[EVENT_BYTES] += sign * bytes[direction];
		event[EVENT_IP4_BYTES] += sign * bytes[direction];
		event[EVENT_PACKETS] += sign * packets[direction];
		event[EVENT_IP4_PACKETS] += sign * packets[direction];
		event[EVENT_UNICAST] += sign * packets[direction];
		event[EVENT_CNP] += sign * cnps[direction];
		event[EVENT_WRITE] +=
			sign * (packets[direction] - (direction == RX ? cnps[RX] : 0));
	}
	events[EVENT_RX_CE] += sign * marks;
	events[EVENT_LOSS] += sign * share_of(packets[RX], traffic->loss);
}

static void steer(struct rdmasim_port *port, const struct rdmasim_packets *packets)
{
	if (packets->count || packets->bytes)
		port->dev->ops.steer(port, packets);
}

static void steer_traffic(struct rdmasim_port *port, const uint64_t *events, uint64_t size)
{
	for (int direction = TX; direction <= RX; direction++) {
		const uint64_t *event = events + direction;
		struct rdmasim_packets plain = {
			.transmit = direction == TX,
			.ip_version = 4,
			.opcode = OPCODE_WRITE_ONLY,
		};
		struct rdmasim_packets marked = plain, cnps = plain;

		marked.ce = true;
		marked.count = event[EVENT_CE];
		marked.bytes = marked.count * size;
		cnps.opcode = RDMASIM_OPCODE_CNP;
		cnps.count = event[EVENT_CNP];
		/* The CNPs that a port sends come on top of its rate, and take up none of it. */
		cnps.bytes = direction == RX ? cnps.count * size : 0;
		plain.count = event[EVENT_WRITE] - marked.count;
		plain.bytes = event[EVENT_BYTES] - marked.bytes - cnps.bytes;
		steer(port, &plain);
		steer(port, &marked);
		steer(port, &cnps);
	}
}

void traffic_sync(struct rdmasim_port *port)
{
	const struct traffic *traffic = port_traffic(port);
	struct flow *flow = &port->hardware.flow;
	uint64_t now = host_now(port->dev->host), elapsed = now - flow->synced_at, rates[2];

	if (now <= flow->synced_at)
		return;
	flow->synced_at = now;
	rates[TX] = port_bits_per_second(port, TX);
	rates[RX] = port_bits_per_second(port, RX);
	if (!rates[TX] && !rates[RX])
		return;

	uint64_t events[EVENT_COUNT] = { 0 };

	add_totals(events, traffic, flow->offered, UINT64_MAX);
	flow->offered[TX] += (unsigned __int128)rates[TX] * elapsed;
	flow->offered[RX] += (unsigned __int128)rates[RX] * elapsed;
	add_totals(events, traffic, flow->offered, 1);
	port_count_events(port, events);
	if (port->dev->ops.steer)
		steer_traffic(port, events, traffic->size);
}

void port_pass_tally(struct rdmasim_port *port, enum direction direction, const struct tally *tally)
{
	static const uint8_t ip_versions[] = { 0, 4, 6 };
	uint64_t events[EVENT_COUNT];

	traffic_sync(port);
	memcpy(events, tally->events, sizeof(events));
	port_count_events(port, events);
	for (size_t i = 0; port->dev->ops.steer && i < ARRAY_SIZE(ip_versions) * 2 * 256; i++) {
		size_t version = i / 512, ce = i / 256 % 2, opcode = i % 256;

		steer(port,
		      &(struct rdmasim_packets){
			      .count = tally->classes[version][ce][opcode].count,
			      .bytes = tally->classes[version][ce][opcode].bytes,
			      .transmit = direction == TX,
			      .ce = ce,
			      .ip_version = ip_versions[version],
			      .opcode = opcode,
		      });
	}
}
