/* mlx5: the port's PMA counters. */
#include "drivers/mlx5/mlx5.h"

/* The firmware's PMA has QP1Dropped, PortXmitWait, no sampling, and extended counters. */
#define FIRMWARE_PMA_CAPABILITIES 0x5a00

/* Byte offsets in a datagram. */
#define MAD_CLASS 1
#define MAD_PORT_SELECT 65

#define CLASS_PERFORMANCE 0x04

/* The hardware has no total of packets. In each direction, it reports unicast plus multicast. */
static const struct packet_counters {
	enum rdmasim_pma_counter total, unicast, multicast;
} directions[] = {
	{ RDMASIM_PMA_XMIT_PACKETS, RDMASIM_PMA_UNICAST_XMIT_PACKETS,
	  RDMASIM_PMA_MULTICAST_XMIT_PACKETS },
	{ RDMASIM_PMA_RCV_PACKETS, RDMASIM_PMA_UNICAST_RCV_PACKETS,
	  RDMASIM_PMA_MULTICAST_RCV_PACKETS },
};

/* The port whose counters answer for @port. In switchdev mode that is always the uplink. */
static struct rdmasim_port *answering_port(struct rdmasim_port *port)
{
	struct rdmasim_device *dev = rdmasim_port_device(port);

	if (mlx5_of(port)->switchdev)
		return mlx5_uplink(dev);
	if (!mlx5_port_joined(port))
		return rdmasim_device_port(dev, 0);
	return port;
}

/* A query that names no port, as `perfquery LID` sends, is for the port that it arrives at. */
static enum rdmasim_mad_result answer_as_firmware(struct rdmasim_port *port, const uint8_t *in,
						  uint8_t *out)
{
	static const struct rdmasim_pma_profile firmware = {
		.size = sizeof(firmware),
		.cap_mask = FIRMWARE_PMA_CAPABILITIES,
		.source = answering_port,
	};
	uint8_t request[RDMASIM_MAD_SIZE];

	memcpy(request, in, sizeof(request));
	if (request[MAD_CLASS] == CLASS_PERFORMANCE && request[MAD_PORT_SELECT] == 0)
		request[MAD_PORT_SELECT] = rdmasim_port_number(port);
	return rdmasim_answer_mad(port, &firmware, request, out);
}

/*
 * With the capability vport_counters the driver plays the PMA, and without it the firmware does.
 * But a datagram from an InfiniBand link never gets as far as the driver. For sysfs the two agents
 * give the same values, so on InfiniBand the firmware answers all.
 */
enum rdmasim_mad_result mlx5_process_mad(struct rdmasim_port *port, const uint8_t *in, uint8_t *out)
{
	static const struct rdmasim_pma_profile from_vport = {
		.size = sizeof(from_vport),
		.cap_mask = MELLANOX_DRIVER_PMA_CAPABILITIES,
		.zero_basic = PMA_TRAFFIC_COUNTERS,
		.source = answering_port,
		.ignores_select = true,
	};
	struct rdmasim_device *dev = rdmasim_port_device(port);
	bool by_driver = rdmasim_device_firmware(dev, "vport_counters");
	bool is_extended = by_driver || rdmasim_device_get_attr(dev)->pma == RDMASIM_PMA_EXTENDED;

	if (driver_port_is_infiniband(port) && is_extended)
		return answer_as_firmware(port, in, out);
	return rdmasim_answer_mad(port, by_driver ? &from_vport : NULL, in, out);
}

void mlx5_pma_changed(struct rdmasim_port *port, enum rdmasim_pma_counter which, uint64_t delta)
{
	for (size_t i = 0; i < ARRAY_SIZE(directions); i++) {
		const struct packet_counters *counters = &directions[i];
		uint64_t total = rdmasim_pma_get(port, counters->total);
		uint64_t multicast = rdmasim_pma_get(port, counters->multicast);

		if (which == counters->unicast || which == counters->multicast) {
			rdmasim_pma_set(port, counters->total, total + delta);
		} else if (which == counters->total) {
			multicast = MIN(multicast, total);
			rdmasim_pma_set(port, counters->multicast, multicast);
			rdmasim_pma_set(port, counters->unicast, total - multicast);
		}
	}
}

int mlx5_set_up_pma(struct rdmasim_port *port)
{
	/* The host file may give the unicast and multicast counts without their total. */
	for (size_t i = 0; i < ARRAY_SIZE(directions); i++) {
		const struct packet_counters *counters = &directions[i];
		uint64_t sum = rdmasim_pma_get(port, counters->unicast) +
			rdmasim_pma_get(port, counters->multicast);

		if (rdmasim_pma_get(port, counters->total) == 0)
			rdmasim_pma_set(port, counters->total, sum);
	}
	return driver_add_pma_moves(port);
}
