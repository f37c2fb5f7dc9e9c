/* The subnet management agent: it describes the node and its ports. */
#include "core/firmware/firmware.h"
#include "core/operations.h"
#include "model/link.h"

#define MELLANOX_OUI 0x0002c9
#define MTU_4096 5
#define GUIDS_PER_BLOCK 8
#define PKEYS_PER_BLOCK 32

enum {
	NODE_DESCRIPTION = 0x10,
	NODE_INFO = 0x11,
	GUID_INFO = 0x14,
	PORT_INFO = 0x15,
	PKEY_TABLE = 0x16,
	MELLANOX_PORT_INFO = 0xff90,
};

/* A port's GUID is the second half of the GID in the same slot. */
static uint64_t port_guid(struct rdmasim_port *port, uint32_t index)
{
	struct rdmasim_gid gid;

	if (driver_query_gid(OWN_CALL(CALL_INSPECT), port, index, &gid) < 0)
		return 0;
	return bits_get(gid.raw, 64, 64);
}

static void put_node_info(struct rdmasim_port *port, uint8_t *data)
{
	const struct rdmasim_device_attr *attr = &port->dev->adapter->attr;
	const struct firmware_field fields[] = {
		{ 0, 8, 1 }, /* BaseVersion */
		{ 8, 8, 1 }, /* ClassVersion */
		{ 16, 8, attr->node_type },
		{ 24, 8, port->dev->port_count },
		{ 32, 64, attr->sys_image_guid },
		{ 96, 64, attr->node_guid },
		{ 160, 64, port_guid(port, 0) },
		{ 224, 16, port->fixed.pkey_table_size },
		{ 240, 16, attr->device_id },
		{ 256, 32, (uint32_t)strtoul(attr->hw_rev ?: "0", NULL, 16) },
		{ 288, 8, port->number },
		{ 296, 24, attr->vendor_id },
	};

	firmware_put_fields(data, fields, ARRAY_SIZE(fields));
}

/* A set of speeds, as the attributes spread it over their fields. */
struct speed_fields {
	uint32_t basic; /* LinkSpeed: SDR, DDR and QDR */
	uint32_t extended; /* LinkSpeedExt: FDR, EDR, HDR and NDR */
	uint32_t extended2; /* LinkSpeedExt2: XDR */
	uint32_t fdr10; /* only in Mellanox's own attribute */
};

/* For software that knows no later field, a speed that is too high for a field is its highest. */
static struct speed_fields spread_speeds(uint32_t speeds)
{
	if (speeds & SPEED_XDR)
		speeds |= SPEED_NDR;
	if (speeds >= SPEED_FDR10)
		speeds |= SPEED_QDR;
	return (struct speed_fields){
		.basic = speeds & (SPEED_SDR | SPEED_DDR | SPEED_QDR),
		.extended = (speeds & (SPEED_FDR | SPEED_EDR | SPEED_HDR | SPEED_NDR)) / SPEED_FDR,
		.extended2 = (speeds & SPEED_XDR) / SPEED_XDR,
		.fdr10 = (speeds & SPEED_FDR10) / SPEED_FDR10,
	};
}

/*
 * What the port supports, all of which is enabled. That stays when a link comes up narrower or
 * slower. It always includes the rate of the description, and the rate that the link has now.
 */
static struct lanes supported_lanes(const struct hw_port *port,
				    const struct rdmasim_port_attr *link)
{
	const struct port_config *config = port->whole ? port->whole->config : port->config;

	return (struct lanes){
		.width = config->supported.width | config->attr.width | link->width,
		.speed = config->supported.speed | config->attr.speed | link->speed,
	};
}

/* @arrival is the number of the port that the request came in at. */
static void put_port_info(struct rdmasim_port *port, uint32_t arrival, uint8_t *data)
{
	const struct rdmasim_port_attr link = hw_port_link(port->hw);
	const struct lanes supported = supported_lanes(port->hw, &link);
	const struct speed_fields speeds = spread_speeds(supported.speed);
	const struct speed_fields active = spread_speeds(link.speed);
	const struct firmware_field fields[] = {
		{ 64, 64, link.subnet_prefix },
		{ 128, 16, link.lid },
		{ 144, 16, link.sm_lid },
		{ 160, 32, link.cap_mask },
		{ 224, 8, arrival }, /* LocalPortNum */
		{ 232, 8, supported.width }, /* LinkWidthEnabled */
		{ 240, 8, supported.width }, /* LinkWidthSupported */
		{ 248, 8, link.width }, /* LinkWidthActive */
		{ 256, 4, speeds.basic }, /* LinkSpeedSupported */
		{ 260, 4, link.state },
		{ 264, 4, link.phys_state },
		{ 268, 4, RDMASIM_PHYS_POLLING }, /* LinkDownDefaultState */
		{ 277, 3, link.lmc },
		{ 280, 4, active.basic }, /* LinkSpeedActive */
		{ 284, 4, speeds.basic }, /* LinkSpeedEnabled */
		{ 288, 4, MTU_4096 }, /* NeighborMTU */
		{ 292, 4, link.sm_sl },
		{ 296, 4, 1 }, /* VLCap */
		{ 332, 4, MTU_4096 }, /* MTUCap */
		{ 344, 4, 1 }, /* OperationalVLs */
		{ 368, 16, MIN(port->hw->bad_pkeys, UINT16_MAX) }, /* P_KeyViolations */
		{ 384, 16, MIN(port->hw->bad_qkeys, UINT16_MAX) }, /* Q_KeyViolations */
		{ 400, 8, port->fixed.gid_table_size },
		{ 449, 2, active.extended2 }, /* LinkSpeedExtActive2 */
		{ 451, 2, speeds.extended2 }, /* LinkSpeedExtSupported2 */
		{ 453, 3, speeds.extended2 }, /* LinkSpeedExtEnabled2 */
		{ 480, 16, link.cap_mask2 },
		{ 496, 4, active.extended }, /* LinkSpeedExtActive */
		{ 500, 4, speeds.extended }, /* LinkSpeedExtSupported */
		{ 507, 5, speeds.extended }, /* LinkSpeedExtEnabled */
	};

	firmware_put_fields(data, fields, ARRAY_SIZE(fields));
}

/* ibportstate asks every ConnectX-3, -5 and -6 for this, and gives up without an answer. */
static void put_mellanox_port_info(struct rdmasim_port *port, uint8_t *data)
{
	const struct rdmasim_port_attr link = hw_port_link(port->hw);
	const struct speed_fields speeds = spread_speeds(supported_lanes(port->hw, &link).speed);
	const struct firmware_field fields[] = {
		{ 56, 8, speeds.fdr10 }, /* LinkSpeedSupported */
		{ 88, 8, speeds.fdr10 }, /* LinkSpeedEnabled */
		{ 120, 8, spread_speeds(link.speed).fdr10 }, /* LinkSpeedActive */
	};

	firmware_put_fields(data, fields, ARRAY_SIZE(fields));
}

/* Port number 0 stands for the port that the request came in at. */
static uint16_t answer_port_info(struct rdmasim_port *arrival, uint16_t attribute, uint8_t number,
				 uint8_t *data)
{
	struct rdmasim_port *port = number ? device_port(arrival->dev, number) : arrival;

	if (attribute == MELLANOX_PORT_INFO && arrival->dev->attr.vendor_id != MELLANOX_OUI)
		return STATUS_BAD_ATTRIBUTE;
	if (!port)
		return STATUS_BAD_VALUE;
	if (attribute == MELLANOX_PORT_INFO)
		put_mellanox_port_info(port, data);
	else
		put_port_info(port, arrival->number, data);
	return 0;
}

static void put_guid_block(struct rdmasim_port *port, uint64_t block, uint8_t *data)
{
	uint64_t first = block * GUIDS_PER_BLOCK;

	for (uint32_t i = 0; i < GUIDS_PER_BLOCK && first + i < port->fixed.gid_table_size; i++)
		bits_put(data, 64 * i, 64, port_guid(port, first + i));
}

static void put_pkey_block(struct rdmasim_port *port, uint16_t block, uint8_t *data)
{
	uint32_t first = block * PKEYS_PER_BLOCK;

	for (uint32_t i = 0; i < PKEYS_PER_BLOCK && first + i < port->fixed.pkey_table_size; i++) {
		uint16_t pkey;

		if (driver_query_pkey(OWN_CALL(CALL_INSPECT), port, first + i, &pkey) == 0)
			bits_put(data, 16 * i, 16, pkey);
	}
}

uint16_t firmware_answer_subnet(struct rdmasim_port *port, const uint8_t *request, uint8_t *data)
{
	uint16_t attribute = mad_get16(request, MAD_ATTRIBUTE);
	uint32_t modifier = bits_get(request + MAD_MODIFIER, 0, 32);

	if (request[MAD_METHOD] != METHOD_GET)
		return STATUS_BAD_ATTRIBUTE;
	switch (attribute) {
	case NODE_DESCRIPTION:
		memcpy(data, port->dev->attr.node_desc, RDMASIM_NODE_DESC_SIZE);
		return 0;
	case NODE_INFO:
		put_node_info(port, data);
		return 0;
	case PORT_INFO:
	case MELLANOX_PORT_INFO:
		return answer_port_info(port, attribute, modifier & UINT8_MAX, data);
	case GUID_INFO:
		put_guid_block(port, modifier, data);
		return 0;
	case PKEY_TABLE:
		put_pkey_block(port, modifier & UINT16_MAX, data);
		return 0;
	default:
		return STATUS_BAD_ATTRIBUTE;
	}
}
