/* The subnet management agent: it describes the node and its ports. */
#include "core/firmware/firmware.h"
#include "core/operations.h"
#include "model/link.h"

#define MTU_4096 5
#define GUIDS_PER_BLOCK 8
#define PKEYS_PER_BLOCK 32

enum {
	NODE_DESCRIPTION = 0x10,
	NODE_INFO = 0x11,
	GUID_INFO = 0x14,
	PORT_INFO = 0x15,
	PKEY_TABLE = 0x16,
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
		{ 288, 8, port->number },
		{ 296, 24, attr->vendor_id },
	};

	firmware_put_fields(data, fields, ARRAY_SIZE(fields));
}

/* @arrival is the number of the port that the request came in at. */
static void put_port_info(struct rdmasim_port *port, uint32_t arrival, uint8_t *data)
{
	const struct rdmasim_port_attr link = hw_port_link(port->hw);
	/* LinkSpeed ends at QDR. FDR and faster speeds are in LinkSpeedExt, where FDR is 1. */
	uint32_t speed = MIN(link.speed, SPEED_QDR);
	uint32_t extended_speed = (link.speed / SPEED_FDR) & 0xf;
	const struct firmware_field fields[] = {
		{ 64, 64, link.subnet_prefix },
		{ 128, 16, link.lid },
		{ 144, 16, link.sm_lid },
		{ 160, 32, link.cap_mask },
		{ 224, 8, arrival }, /* LocalPortNum */
		{ 232, 8, link.width }, /* LinkWidthEnabled */
		{ 240, 8, link.width }, /* LinkWidthSupported */
		{ 248, 8, link.width }, /* LinkWidthActive */
		{ 256, 4, speed }, /* LinkSpeedSupported */
		{ 260, 4, link.state },
		{ 264, 4, link.phys_state },
		{ 268, 4, RDMASIM_PHYS_POLLING }, /* LinkDownDefaultState */
		{ 277, 3, link.lmc },
		{ 280, 4, speed }, /* LinkSpeedActive */
		{ 284, 4, speed }, /* LinkSpeedEnabled */
		{ 288, 4, MTU_4096 }, /* NeighborMTU */
		{ 292, 4, link.sm_sl },
		{ 296, 4, 1 }, /* VLCap */
		{ 332, 4, MTU_4096 }, /* MTUCap */
		{ 344, 4, 1 }, /* OperationalVLs */
		{ 400, 8, port->fixed.gid_table_size },
		{ 480, 16, link.cap_mask2 },
		{ 496, 4, extended_speed }, /* LinkSpeedExtActive */
		{ 500, 4, extended_speed }, /* LinkSpeedExtSupported */
		{ 507, 5, extended_speed }, /* LinkSpeedExtEnabled */
	};

	firmware_put_fields(data, fields, ARRAY_SIZE(fields));
}

/* Port number 0 stands for the port that the request came in at. */
static uint16_t answer_port_info(struct rdmasim_port *arrival, uint8_t number, uint8_t *data)
{
	struct rdmasim_port *port = number ? device_port(arrival->dev, number) : arrival;

	if (!port)
		return STATUS_BAD_VALUE;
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
	uint32_t modifier = bits_get(request + MAD_MODIFIER, 0, 32);

	if (request[MAD_METHOD] != METHOD_GET)
		return STATUS_BAD_ATTRIBUTE;
	switch (mad_get16(request, MAD_ATTRIBUTE)) {
	case NODE_DESCRIPTION:
		memcpy(data, port->dev->attr.node_desc, RDMASIM_NODE_DESC_SIZE);
		return 0;
	case NODE_INFO:
		put_node_info(port, data);
		return 0;
	case PORT_INFO:
		return answer_port_info(port, modifier & UINT8_MAX, data);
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
