/* What more than one built-in driver needs. */
#include <stdio.h>

#include "drivers/drivers.h"

struct rdmasim_port *driver_next_port(struct rdmasim_port *port)
{
	/* Port n is at position n - 1, so the next is at n. A switch's port 0 is its only one. */
	uint32_t next_position = MAX(rdmasim_port_number(port), 1);

	return rdmasim_device_port(rdmasim_port_device(port), next_position);
}

bool driver_port_is_infiniband(struct rdmasim_port *port)
{
	return rdmasim_port_get_fixed(port)->protocol == RDMASIM_PROTOCOL_IB;
}

int driver_add_moves(struct rdmasim_port *port, uint32_t owner, const struct driver_move *moves)
{
	for (const struct driver_move *move = moves; move->event; move++) {
		int index =
			rdmasim_hw_counter_find(rdmasim_port_device(port), owner, move->counter);
		int ret;

		if (index < 0)
			continue;
		ret = rdmasim_hw_counter_follow(port, move->event, owner, index);
		if (ret < 0)
			return ret;
	}
	return 0;
}

int driver_add_pma_moves(struct rdmasim_port *port)
{
	int ret = rdmasim_pma_follow(port, "link_down", RDMASIM_PMA_LINK_DOWNED);

	if (ret < 0 || !driver_port_is_infiniband(port))
		return ret;
	return rdmasim_pma_follow(port, "rx_ce", RDMASIM_PMA_XMIT_WAIT);
}

int driver_show_line(char *page, const char *text)
{
	return snprintf(page, RDMASIM_PAGE_SIZE, "%s\n", text);
}

void driver_disassociate(struct rdmasim_device *dev)
{
}

int mellanox_show_hca_type(struct rdmasim_device *dev, char *page)
{
	const struct rdmasim_device_attr *attr = rdmasim_device_get_attr(dev);

	if (attr->hca_type)
		return driver_show_line(page, attr->hca_type);
	return snprintf(page, RDMASIM_PAGE_SIZE, "MT%u\n", attr->device_id);
}

int mellanox_show_hw_rev(struct rdmasim_device *dev, char *page)
{
	return driver_show_line(page, rdmasim_device_get_attr(dev)->hw_rev ?: "0");
}

int mellanox_show_board_id(struct rdmasim_device *dev, char *page)
{
	return driver_show_line(page, rdmasim_device_get_attr(dev)->board_id ?: "");
}
