/*
 * Reading the PMA counters. Nothing is cached, and the status in a reply is not looked at.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/sysfs.c.
 */
#include "core/pma.h"

#include "core/mad.h"
#include "core/operations.h"
#include "model/pma.h"

#define CLASS_PORT_INFO_CAP_MASK 2 /* a byte offset in the attribute */

static int get_attribute(struct call *call, struct rdmasim_port *port, uint16_t attribute,
			 uint8_t *reply)
{
	uint8_t request[RDMASIM_MAD_SIZE] = {
		[MAD_BASE_VERSION] = 1,
		[MAD_CLASS] = CLASS_PERFORMANCE,
		[MAD_CLASS_VERSION] = 1,
		[MAD_METHOD] = METHOD_GET,
	};
	int ret;

	mad_put16(request, MAD_ATTRIBUTE, attribute);
	if (attribute != ATTRIBUTE_CLASS_PORT_INFO)
		request[MAD_DATA + PMA_PORT_SELECT] = port->number;
	ret = driver_process_mad(call, port, request, reply);
	if (ret < 0)
		return ret;
	return ret == RDMASIM_MAD_REPLY ? 0 : -EINVAL;
}

void pma_choose_table(struct call *call, struct rdmasim_port *port)
{
	uint8_t reply[RDMASIM_MAD_SIZE];
	int ret = get_attribute(call, port, ATTRIBUTE_CLASS_PORT_INFO, reply);
	uint16_t capabilities = 0;

	if (ret == 0)
		capabilities = mad_get16(reply, MAD_DATA + CLASS_PORT_INFO_CAP_MASK);
	if (ret == -ENOSYS)
		port->pma_table = PMA_TABLE_NONE;
	else if (capabilities & PMA_CAP_EXTENDED)
		port->pma_table = PMA_TABLE_EXTENDED;
	else if (capabilities & PMA_CAP_NO_IETF)
		port->pma_table = PMA_TABLE_NO_IETF;
	else
		port->pma_table = PMA_TABLE_BASIC;
}

size_t pma_file_count(const struct rdmasim_port *port)
{
	if (port->pma_table == PMA_TABLE_EXTENDED)
		return RDMASIM_PMA_COUNTERS;
	return RDMASIM_PMA_UNICAST_XMIT_PACKETS; /* all before the unicast and multicast counters */
}

int pma_read(struct call *call, struct rdmasim_port *port, enum rdmasim_pma_counter which,
	     uint64_t *value)
{
	const struct pma_field *field = &pma_fields[which];
	uint16_t attribute = PMA_PORT_COUNTERS;
	unsigned int bit = field->bit, width = field->width;
	uint8_t reply[RDMASIM_MAD_SIZE];
	int ret;

	if (field->extended_bit && port->pma_table != PMA_TABLE_BASIC) {
		attribute = PMA_PORT_COUNTERS_EXTENDED;
		bit = field->extended_bit;
		width = 64;
	}
	ret = get_attribute(call, port, attribute, reply);
	if (ret < 0)
		return ret;
	/* PortCounters has no field for unicast and multicast packets. */
	*value = width > 0 ? bits_get(reply + MAD_DATA, bit, width) : 0;
	return 0;
}

int pma_read_ext(struct call *call, struct rdmasim_port *port, uint32_t file, uint64_t *value)
{
	enum rdmasim_pma_counter which = pma_ext_files[file].counter;

	if (port->pma_table != PMA_TABLE_NONE) {
		int ret = pma_read(call, port, which, value);

		if (ret < 0)
			return ret;
	}
	/* Old kernels have 32 bits in counters/, and all 64 only here. */
	if (port->pma_table != PMA_TABLE_EXTENDED)
		*value = hw_counters_pma(port->hw)[which];
	*value += port->hw->ext_offsets[file];
	return 0;
}
