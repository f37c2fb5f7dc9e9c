/* The performance management agent (PMA): it reads and resets a port's PMA counters. */
#include "core/firmware/firmware.h"
#include "model/pma.h"

#define EXTENDED_WIDTH 64

/* The size in the first release, which is taken if a driver has left `size` out. */
#define FIRST_PROFILE_SIZE (offsetof(struct rdmasim_pma_profile, ignores_select) + sizeof(bool))

static struct rdmasim_pma_profile complete_profile(const struct rdmasim_port *port,
						   const struct rdmasim_pma_profile *given)
{
	static const uint16_t cap_masks[] = {
		[RDMASIM_PMA_NO_IETF] = PMA_CAP_NO_IETF,
		[RDMASIM_PMA_EXTENDED] = PMA_CAP_EXTENDED,
		[RDMASIM_PMA_OPA] = PMA_CAP_EXTENDED,
	};
	uint32_t kind = port->dev->adapter->attr.pma;
	struct rdmasim_pma_profile profile = { 0 };

	if (given)
		memcpy(&profile, given, MIN(given->size ?: FIRST_PROFILE_SIZE, sizeof(profile)));
	else if (kind < ARRAY_SIZE(cap_masks))
		profile.cap_mask = PMA_CAP_XMIT_WAIT | cap_masks[kind];
	return profile;
}

static void put_class_port_info(const struct rdmasim_pma_profile *profile, uint8_t *data)
{
	const struct firmware_field fields[] = {
		{ 0, 8, 1 }, /* BaseVersion */
		{ 8, 8, 1 }, /* ClassVersion */
		{ 16, 16, profile->cap_mask },
		{ 59, 5, 18 }, /* RespTimeValue */
	};

	firmware_put_fields(data, fields, ARRAY_SIZE(fields));
}

/*
 * Packets are unicast plus multicast. So a reset of the total clears both parts, and a reset of
 * one part takes its count off the total.
 */
static void reset_counter(struct rdmasim_port *port, enum rdmasim_pma_counter which)
{
	uint64_t value = rdmasim_pma_get(port, which);

	hw_counters_reset_pma(port->hw, which);
	for (int direction = TX; direction <= RX; direction++) {
		enum rdmasim_pma_counter total = RDMASIM_PMA_XMIT_PACKETS + direction;
		enum rdmasim_pma_counter unicast = RDMASIM_PMA_UNICAST_XMIT_PACKETS + direction;
		enum rdmasim_pma_counter multicast = RDMASIM_PMA_MULTICAST_XMIT_PACKETS + direction;
		uint64_t packets = rdmasim_pma_get(port, total);

		if (which == total) {
			hw_counters_reset_pma(port->hw, unicast);
			hw_counters_reset_pma(port->hw, multicast);
		} else if (which == unicast || which == multicast) {
			rdmasim_pma_set(port, total, packets - MIN(value, packets));
		}
	}
}

/* Bit n of @reset clears counter n. */
static void reset_port_counters(struct rdmasim_port *port, uint32_t reset)
{
	for (int which = 0; which < RDMASIM_PMA_COUNTERS; which++)
		if (pma_fields[which].width && (reset & BIT(which)))
			reset_counter(port, which);
}

/* Without the IETF's counters, PortCountersExtended ends before those of unicast and multicast. */
static int end_of_extended(const struct rdmasim_pma_profile *profile)
{
	if (profile->cap_mask & PMA_CAP_EXTENDED)
		return RDMASIM_PMA_COUNTERS;
	return RDMASIM_PMA_UNICAST_XMIT_PACKETS;
}

/* Bit n of @reset clears the attribute's n-th counter. */
static void reset_extended_counters(struct rdmasim_port *port,
				    const struct rdmasim_pma_profile *profile, uint32_t reset)
{
	unsigned int position = 0;

	for (int which = 0; which < end_of_extended(profile); which++) {
		if (!pma_fields[which].extended_bit)
			continue;
		if (reset & BIT(position))
			reset_counter(port, which);
		position++;
	}
}

/* Time stands still meanwhile, so that no packet is counted in a total and missed in its parts. */
static void reset_counters(struct rdmasim_port *port, const struct rdmasim_pma_profile *profile,
			   bool extended, uint32_t reset)
{
	struct clock *clock = &port->dev->host->world.clock;
	uint64_t limit = clock->limit;

	clock->limit = clock_now(clock);
	if (extended)
		reset_extended_counters(port, profile, reset);
	else
		reset_port_counters(port, reset);
	clock->limit = limit;
}

static void put_port_counters(struct rdmasim_port *port, const struct rdmasim_pma_profile *profile,
			      uint8_t *data)
{
	const uint64_t *values = hw_counters_pma(port->hw);

	for (int which = 0; which < RDMASIM_PMA_COUNTERS; which++) {
		const struct pma_field *field = &pma_fields[which];

		if (field->width && !(profile->zero_basic & BIT(which)))
			bits_put(data, field->bit, field->width, values[which]);
	}
}

static void put_extended_counters(struct rdmasim_port *port,
				  const struct rdmasim_pma_profile *profile, uint8_t *data)
{
	const uint64_t *values = hw_counters_pma(port->hw);

	for (int which = 0; which < end_of_extended(profile); which++) {
		const struct pma_field *field = &pma_fields[which];

		if (field->extended_bit && !(profile->zero_extended & BIT(which)))
			bits_put(data, field->extended_bit, EXTENDED_WIDTH, values[which]);
	}
}

/* PortSelect has 8 bits, so a port past 255 can be named only by a datagram that arrives at it. */
static struct rdmasim_port *selected_port(struct rdmasim_port *arrival, uint8_t port_select)
{
	if (port_select == (uint8_t)arrival->number)
		return arrival;
	return device_port(arrival->dev, port_select);
}

static uint16_t answer_counters(struct rdmasim_port *port,
				const struct rdmasim_pma_profile *profile, bool extended,
				const uint8_t *request, uint8_t *data)
{
	const uint8_t *asked = request + MAD_DATA;
	bool is_set = request[MAD_METHOD] == METHOD_SET;
	uint32_t reset = 0;

	if (is_set || !profile->ignores_select) {
		port = selected_port(port, asked[PMA_PORT_SELECT]);
		if (!port)
			return STATUS_BAD_VALUE;
		data[PMA_PORT_SELECT] = asked[PMA_PORT_SELECT];
		mad_put16(data, PMA_COUNTER_SELECT, mad_get16(asked, PMA_COUNTER_SELECT));
		if (!extended)
			data[PMA_COUNTER_SELECT_2] = asked[PMA_COUNTER_SELECT_2];
	}
	if (is_set)
		reset = mad_get16(data, PMA_COUNTER_SELECT) | data[PMA_COUNTER_SELECT_2] << 16;
	if (profile->source)
		port = profile->source(port);
	if (reset)
		reset_counters(port, profile, extended, reset);
	if (extended)
		put_extended_counters(port, profile, data);
	else
		put_port_counters(port, profile, data);
	return 0;
}

uint16_t firmware_answer_performance(struct rdmasim_port *port,
				     const struct rdmasim_pma_profile *profile,
				     const uint8_t *request, uint8_t *data)
{
	struct rdmasim_pma_profile complete = complete_profile(port, profile);

	switch (mad_get16(request, MAD_ATTRIBUTE)) {
	case ATTRIBUTE_CLASS_PORT_INFO:
		if (request[MAD_METHOD] == METHOD_SET)
			return STATUS_BAD_ATTRIBUTE;
		put_class_port_info(&complete, data);
		return 0;
	case PMA_PORT_COUNTERS:
		return answer_counters(port, &complete, false, request, data);
	case PMA_PORT_COUNTERS_EXTENDED:
		if (!(complete.cap_mask & (PMA_CAP_EXTENDED | PMA_CAP_NO_IETF)))
			return STATUS_BAD_ATTRIBUTE;
		return answer_counters(port, &complete, true, request, data);
	default:
		return STATUS_BAD_ATTRIBUTE;
	}
}
