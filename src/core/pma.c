/*
 * The files of counters/. Nothing is cached, and the status in a reply is not looked at.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/sysfs.c.
 */
#include "core/pma.h"

const struct pma_field pma_fields[RDMASIM_PMA_COUNTERS] = {
	{ "symbol_error", 32, 16, 0 },
	{ "link_error_recovery", 48, 8, 0 },
	{ "link_downed", 56, 8, 0 },
	{ "port_rcv_errors", 64, 16, 0 },
	{ "port_rcv_remote_physical_errors", 80, 16, 0 },
	{ "port_rcv_switch_relay_errors", 96, 16, 0 },
	{ "port_xmit_discards", 112, 16, 0 },
	{ "port_xmit_constraint_errors", 128, 8, 0 },
	{ "port_rcv_constraint_errors", 136, 8, 0 },
	{ "local_link_integrity_errors", 152, 4, 0 },
	{ "excessive_buffer_overrun_errors", 156, 4, 0 },
	{ "VL15_dropped", 176, 16, 0 },
	{ "port_xmit_data", 192, 32, 64 },
	{ "port_rcv_data", 224, 32, 128 },
	{ "port_xmit_packets", 256, 32, 192 },
	{ "port_rcv_packets", 288, 32, 256 },
	{ "port_xmit_wait", 320, 32, 0 },
	{ "unicast_xmit_packets", 0, 0, 320 },
	{ "unicast_rcv_packets", 0, 0, 384 },
	{ "multicast_xmit_packets", 0, 0, 448 },
	{ "multicast_rcv_packets", 0, 0, 512 },
};

int pma_find(const char *name, struct rdmasim_error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (int i = 0; i < RDMASIM_PMA_COUNTERS; i++)
		if (same(pma_fields[i].name, name))
			return i;
	for (int i = 0; i < RDMASIM_PMA_COUNTERS; i++)
		suggestion_offer(&suggestion, pma_fields[i].name);
	return suggestion_error(&suggestion, "PMA counter", err);
}

static int get(struct rdmasim_port *port, uint16_t attribute, uint8_t *reply)
{
	uint8_t request[RDMASIM_MAD_SIZE] = {
		[MAD_BASE_VERSION] = 1,
		[MAD_CLASS] = CLASS_PERFORMANCE,
		[MAD_CLASS_VERSION] = 1,
		[MAD_METHOD] = METHOD_GET,
	};
	int ret;

	field_put(request + MAD_ATTRIBUTE, 0, 16, attribute);
	if (attribute != PMA_CLASS_PORT_INFO)
		request[MAD_DATA + 1] = port->number;
	ret = port_process_mad(port, request, reply);
	if (ret < 0)
		return ret;
	return ret == RDMASIM_MAD_REPLY ? 0 : -EINVAL;
}

void pma_choose_table(struct rdmasim_port *port)
{
	uint8_t reply[RDMASIM_MAD_SIZE];
	int ret = get(port, PMA_CLASS_PORT_INFO, reply);
	uint64_t mask = ret < 0 ? 0 : field_get(reply + MAD_DATA, 16, 16);

	if (ret == -ENOSYS)
		port->pma_table = PMA_TABLE_NONE;
	else if (mask & PMA_CAP_EXTENDED)
		port->pma_table = PMA_TABLE_EXTENDED;
	else
		port->pma_table = mask & PMA_CAP_NO_IETF ? PMA_TABLE_NO_IETF : PMA_TABLE_BASIC;
}

size_t pma_file_count(const struct rdmasim_port *port)
{
	return port->pma_table == PMA_TABLE_EXTENDED ? RDMASIM_PMA_COUNTERS :
						       RDMASIM_PMA_UNICAST_XMIT_PACKETS;
}

int pma_read(struct rdmasim_port *port, enum rdmasim_pma_counter which, uint64_t *value)
{
	const struct pma_field *field = &pma_fields[which];
	bool wide = field->extended_bit && port->pma_table != PMA_TABLE_BASIC;
	uint8_t reply[RDMASIM_MAD_SIZE];
	int ret = get(port, wide ? PMA_PORT_COUNTERS_EXTENDED : PMA_PORT_COUNTERS, reply);

	if (ret < 0)
		return ret;
	*value = wide ? field_get(reply + MAD_DATA, field->extended_bit, 64) :
			field_get(reply + MAD_DATA, field->bit, field->width);
	return 0;
}
