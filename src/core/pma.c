/*
 * The files of counters/. Nothing is cached, and the status in a reply is not looked at.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/sysfs.c.
 */
#include "core/pma.h"

#include "base/bits.h"
#include "model/pma.h"

static int get(struct rdmasim_port *port, uint16_t attribute, uint8_t *reply)
{
	uint8_t request[RDMASIM_MAD_SIZE] = {
		[MAD_BASE_VERSION] = 1,
		[MAD_CLASS] = CLASS_PERFORMANCE,
		[MAD_CLASS_VERSION] = 1,
		[MAD_METHOD] = METHOD_GET,
	};
	int ret;

	bits_put(request + MAD_ATTRIBUTE, 0, 16, attribute);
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
	uint64_t mask = ret < 0 ? 0 : bits_get(reply + MAD_DATA, 16, 16);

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
	*value = wide ? bits_get(reply + MAD_DATA, field->extended_bit, 64) :
			bits_get(reply + MAD_DATA, field->bit, field->width);
	return 0;
}
