/* What more than one built-in driver needs. */
#include <stdio.h>

#include "drivers/drivers.h"

struct rdmasim_port *driver_next_port(struct rdmasim_port *port)
{
	return rdmasim_device_port(rdmasim_port_device(port), MAX(rdmasim_port_number(port), 1));
}

bool driver_port_is_infiniband(struct rdmasim_port *port)
{
	return rdmasim_port_fixed(port)->protocol == RDMASIM_PROTOCOL_IB;
}

int driver_add_moves(struct rdmasim_port *port, uint32_t bank, const struct driver_move *moves)
{
	for (; moves->event; moves++) {
		uint64_t *counter =
			rdmasim_counter_named(rdmasim_port_device(port), bank, moves->counter);
		int ret = counter ? rdmasim_port_add_move(port, moves->event, counter) : 0;

		if (ret < 0)
			return ret;
	}
	return 0;
}

int driver_add_pma_moves(struct rdmasim_port *port)
{
	uint64_t *pma = rdmasim_port_pma(port);
	int ret = rdmasim_port_add_move(port, "link_down", pma + RDMASIM_PMA_LINK_DOWNED);

	if (ret == 0 && driver_port_is_infiniband(port))
		ret = rdmasim_port_add_move(port, "rx_ce", pma + RDMASIM_PMA_XMIT_WAIT);
	return ret;
}

int driver_show_line(char *page, const char *text)
{
	return snprintf(page, RDMASIM_PAGE_SIZE, "%s\n", text);
}

/* No process holds a context that would have to be cut loose. */
void driver_disassociate(struct rdmasim_device *dev)
{
}

int mellanox_show_hca_type(struct rdmasim_device *dev, char *page)
{
	const struct rdmasim_device_attr *attr = rdmasim_device_hardware(dev);

	if (attr->hca_type)
		return driver_show_line(page, attr->hca_type);
	return snprintf(page, RDMASIM_PAGE_SIZE, "MT%u\n", attr->device_id);
}

int mellanox_show_hw_rev(struct rdmasim_device *dev, char *page)
{
	return driver_show_line(page, rdmasim_device_hardware(dev)->hw_rev ?: "0");
}

int mellanox_show_board_id(struct rdmasim_device *dev, char *page)
{
	return driver_show_line(page, rdmasim_device_hardware(dev)->board_id ?: "");
}
