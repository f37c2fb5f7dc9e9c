/*
 * The firmware's management agents: performance management, and a read-only subnet management
 * agent. Offsets are in bits from the start of the attribute, as in the InfiniBand specification.
 */
#include "base/bits.h"
#include "core/device.h"
#include "core/pma.h"
#include "model/pma.h"

#define SUBNET_DATA_SIZE 64
#define MTU_4096 5

enum {
	NODE_DESCRIPTION = 0x10,
	NODE_INFO = 0x11,
	GUID_INFO = 0x14,
	PORT_INFO = 0x15,
	PKEY_TABLE = 0x16
};

struct field {
	uint16_t bit, width;
	uint64_t value;
};

static void put_fields(uint8_t *data, const struct field *fields, size_t count)
{
	for (size_t i = 0; i < count; i++)
		bits_put(data, fields[i].bit, fields[i].width, fields[i].value);
}

static void put_counters(uint64_t *values, const struct rdmasim_pma_profile *profile, bool wide,
			 uint32_t reset, uint8_t *data)
{
	uint32_t zero = wide ? profile->zero_extended : profile->zero_basic;

	for (int i = 0; i < RDMASIM_PMA_COUNTERS; i++) {
		const struct pma_field *field = &pma_fields[i];
		unsigned int bit = wide ? field->extended_bit : field->bit;

		if (!bit)
			continue;
		if (wide && i > RDMASIM_PMA_XMIT_WAIT && !(profile->cap_mask & PMA_CAP_EXTENDED))
			break;
		if (reset & BIT(wide ? bit / 64 - 1 : (unsigned int)i))
			values[i] = 0;
		if (!(zero & BIT(i)))
			bits_put(data, bit, wide ? 64 : field->width, values[i]);
	}
}

static uint16_t answer_performance(struct rdmasim_port *arrival,
				   const struct rdmasim_pma_profile *profile, const uint8_t *in,
				   uint8_t *data)
{
	uint64_t attribute = bits_get(in + MAD_ATTRIBUTE, 0, 16);
	const uint8_t *asked = in + MAD_DATA;
	bool set = in[MAD_METHOD] == METHOD_SET;
	bool wide = attribute == PMA_PORT_COUNTERS_EXTENDED &&
		(profile->cap_mask & (PMA_CAP_EXTENDED | PMA_CAP_NO_IETF));
	uint32_t select = bits_get(asked, 16, 16) | (wide ? 0 : asked[18] << 16);
	bool selects = set || !profile->ignores_select;
	/* PortSelect has 8 bits, so a port past 255 can only be named by arriving at it. */
	struct rdmasim_port *port = !selects || asked[1] == (uint8_t)arrival->number ?
		arrival :
		device_port(arrival->dev, asked[1]);

	if (attribute == PMA_CLASS_PORT_INFO && !set) {
		const struct field fields[] = {
			{ 0, 8, 1 }, /* BaseVersion */
			{ 8, 8, 1 }, /* ClassVersion */
			{ 16, 16, profile->cap_mask },
			{ 59, 5, 18 }, /* RespTimeValue */
		};

		put_fields(data, fields, ARRAY_SIZE(fields));
		return 0;
	}
	if (attribute != PMA_PORT_COUNTERS && !wide)
		return STATUS_BAD_ATTRIBUTE;
	if (!port)
		return STATUS_BAD_VALUE;

	if (selects) {
		memcpy(data + 1, asked + 1, 3); /* PortSelect and CounterSelect */
		data[18] = select >> 16;
	}
	put_counters(rdmasim_port_pma(profile->source ? profile->source(port) : port), profile,
		     wide, set ? select : 0, data);
	if (set)
		host_changed(port->dev->host, CHANGE_VALUES);
	return 0;
}

static uint64_t gid_half(struct rdmasim_port *port, uint32_t index, unsigned int half)
{
	struct rdmasim_gid gid;

	return port_query_gid(port, index, &gid) < 0 ? 0 : bits_get(gid.raw, half * 64, 64);
}

static void put_node_info(struct rdmasim_port *port, uint8_t *data)
{
	const struct rdmasim_device_attr *attr = &port->dev->hardware.attr;
	const struct field fields[] = {
		{ 0, 8, 1 }, /* BaseVersion */
		{ 8, 8, 1 }, /* ClassVersion */
		{ 16, 8, attr->node_type },
		{ 24, 8, port->dev->port_count },
		{ 32, 64, attr->sys_image_guid },
		{ 96, 64, attr->node_guid },
		{ 160, 64, gid_half(port, 0, 1) },
		{ 224, 16, port->fixed.pkey_table_size },
		{ 240, 16, attr->device_id },
		{ 288, 8, port->number },
		{ 296, 24, attr->vendor_id },
	};

	put_fields(data, fields, ARRAY_SIZE(fields));
}

static void put_port_info(struct rdmasim_port *port, uint32_t arrival, uint8_t *data)
{
	const struct rdmasim_port_attr *attr = &port->hardware.attr;
	uint32_t speed = MIN(attr->speed, 4), extended_speed = attr->speed >> 4 & 0xf;
	const struct field fields[] = {
		{ 64, 64, attr->subnet_prefix },
		{ 128, 16, attr->lid },
		{ 144, 16, attr->sm_lid },
		{ 160, 32, attr->cap_mask },
		{ 224, 8, arrival },
		{ 232, 8, attr->width }, /* enabled */
		{ 240, 8, attr->width }, /* supported */
		{ 248, 8, attr->width }, /* active */
		{ 256, 4, speed }, /* supported */
		{ 260, 4, attr->state },
		{ 264, 4, attr->phys_state },
		{ 268, 4, RDMASIM_PHYS_POLLING }, /* LinkDownDefaultState */
		{ 277, 3, attr->lmc },
		{ 280, 4, speed }, /* active */
		{ 284, 4, speed }, /* enabled */
		{ 288, 4, MTU_4096 }, /* NeighborMTU */
		{ 292, 4, attr->sm_sl },
		{ 296, 4, 1 }, /* VLCap */
		{ 332, 4, MTU_4096 }, /* MTUCap */
		{ 344, 4, 1 }, /* OperationalVLs */
		{ 400, 8, port->fixed.gid_table_size },
		{ 480, 16, attr->cap_mask2 },
		{ 496, 4, extended_speed }, /* active */
		{ 500, 4, extended_speed }, /* supported */
		{ 507, 5, extended_speed }, /* enabled */
	};

	put_fields(data, fields, ARRAY_SIZE(fields));
}

static uint16_t answer_subnet(struct rdmasim_port *port, const uint8_t *in, uint8_t *data)
{
	uint64_t modifier = bits_get(in + MAD_MODIFIER, 0, 32);
	struct rdmasim_port *named = modifier & 0xff ? device_port(port->dev, modifier & 0xff) :
						       port;

	if (in[MAD_METHOD] != METHOD_GET)
		return STATUS_BAD_ATTRIBUTE;
	switch (bits_get(in + MAD_ATTRIBUTE, 0, 16)) {
	case NODE_DESCRIPTION:
		memcpy(data, port->dev->attr.node_desc, RDMASIM_NODE_DESC_SIZE);
		return 0;
	case NODE_INFO:
		put_node_info(port, data);
		return 0;
	case PORT_INFO:
		if (!named)
			return STATUS_BAD_VALUE;
		put_port_info(named, port->number, data);
		return 0;
	case GUID_INFO:
		for (uint32_t i = 0; i < 8 && modifier * 8 + i < port->fixed.gid_table_size; i++)
			bits_put(data, 64 * i, 64, gid_half(port, modifier * 8 + i, 1));
		return 0;
	case PKEY_TABLE:
		for (uint32_t i = 0, first = (modifier & 0xffff) * 32; i < 32; i++) {
			uint16_t pkey;

			if (first + i < port->fixed.pkey_table_size &&
			    port_query_pkey(port, first + i, &pkey) == 0)
				bits_put(data, 16 * i, 16, pkey);
		}
		return 0;
	default:
		return STATUS_BAD_ATTRIBUTE;
	}
}

static struct rdmasim_pma_profile whole_profile(const struct rdmasim_port *port,
						const struct rdmasim_pma_profile *given)
{
	static const uint16_t cap_masks[] = {
		[RDMASIM_PMA_NO_IETF] = PMA_CAP_NO_IETF,
		[RDMASIM_PMA_EXTENDED] = PMA_CAP_EXTENDED,
		[RDMASIM_PMA_OPA] = PMA_CAP_EXTENDED,
	};
	uint32_t kind = port->dev->hardware.attr.pma;
	struct rdmasim_pma_profile profile = { 0 };

	if (given)
		memcpy(&profile, given, MIN(given->size, sizeof(profile)));
	else if (kind < ARRAY_SIZE(cap_masks))
		profile.cap_mask = PMA_CAP_XMIT_WAIT | cap_masks[kind];
	return profile;
}

enum rdmasim_mad_result rdmasim_answer_mad(struct rdmasim_port *port,
					   const struct rdmasim_pma_profile *profile,
					   const uint8_t *in, uint8_t *out)
{
	struct rdmasim_pma_profile whole = whole_profile(port, profile);
	bool subnet = mad_is_subnet(in);
	uint16_t status;

	/* Responses and other classes are for whoever is waiting for them. */
	if ((in[MAD_METHOD] != METHOD_GET && in[MAD_METHOD] != METHOD_SET) ||
	    (!subnet && in[MAD_CLASS] != CLASS_PERFORMANCE))
		return RDMASIM_MAD_IGNORED;

	memcpy(out, in, RDMASIM_MAD_SIZE);
	memset(out + MAD_DATA, 0, subnet ? SUBNET_DATA_SIZE : RDMASIM_MAD_SIZE - MAD_DATA);
	status = subnet ? answer_subnet(port, in, out + MAD_DATA) :
			  answer_performance(port, &whole, in, out + MAD_DATA);
	if (in[MAD_CLASS] == CLASS_SUBNET_DIRECTED)
		status |= STATUS_RETURNING;
	out[MAD_METHOD] = METHOD_GET_RESPONSE;
	bits_put(out + MAD_STATUS, 0, 16, status);
	return RDMASIM_MAD_REPLY;
}
