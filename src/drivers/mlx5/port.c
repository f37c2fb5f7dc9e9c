/* mlx5: what a port reports about its link, in each of the device's modes. */
#include "drivers/mlx5/mlx5.h"

#define PERMISSIVE_LID 0xffff

/* Bits of a port's capability mask. */
#define CAP_IS_SM BIT(1)
#define CAP_SM_DISABLED BIT(10)
#define CAP_CONNECTION_MANAGER BIT(16)

bool mlx5_port_joined(struct rdmasim_port *port)
{
	return !mlx5_of(port)->multi_port || rdmasim_port_number(port) == 1 ||
		rdmasim_device_firmware(rdmasim_port_device(port), "peers_joined");
}

struct rdmasim_port *mlx5_uplink(struct rdmasim_device *dev)
{
	return rdmasim_device_port(dev, rdmasim_device_port_count(dev) - 1);
}

static void hold_down(struct rdmasim_port_attr *attr)
{
	attr->state = RDMASIM_PORT_DOWN;
	attr->phys_state = RDMASIM_PHYS_DISABLED;
}

/* A port whose function has not joined has no firmware to ask, and shows the first port's rate. */
int mlx5_query_port(struct rdmasim_port *port, struct rdmasim_port_attr *attr)
{
	const struct rdmasim_device_ops *hardware = rdmasim_hardware_ops();
	struct rdmasim_port_attr first;

	hardware->query_port(port, attr);
	if (mlx5_port_joined(port))
		return 0;
	hardware->query_port(rdmasim_device_port(rdmasim_port_device(port), 0), &first);
	hold_down(attr);
	attr->width = first.width;
	attr->speed = first.speed;
	return 0;
}

/*
 * Without a link, InfiniBand firmware reports no speed, which reads as SDR. On Ethernet the driver
 * puts 4X QDR in its place. A representor has no link of its own to lose.
 */
static void set_up_down_state(struct rdmasim_port *port)
{
	if (driver_port_is_infiniband(port)) {
		rdmasim_port_set_down_rate(port, WIDTH_4X, SPEED_SDR);
		rdmasim_port_set_unassigned_lid(port, PERMISSIVE_LID);
	} else if (!mlx5_of(port)->switchdev || port == mlx5_uplink(rdmasim_port_device(port))) {
		rdmasim_port_set_down_rate(port, WIDTH_4X, SPEED_QDR);
	}
}

/* A sub-device has a port for each plane. The planes share the four lanes of the parent's port. */
static void make_plane(struct rdmasim_port_attr *attr, struct rdmasim_port_immutable *fixed)
{
	attr->width = WIDTH_1X;
	attr->cap_mask &= ~(CAP_SM_DISABLED | CAP_CONNECTION_MANAGER);
	fixed->no_smi = false;
}

static void make_raw_ethernet(struct rdmasim_port_attr *attr, struct rdmasim_port_immutable *fixed)
{
	fixed->protocol = RDMASIM_PROTOCOL_RAW_ETHERNET;
	fixed->gid_table_size = 0;
	fixed->pkey_table_size = MIN(fixed->pkey_table_size, 1);
	attr->cap_mask = 0;
}

int mlx5_set_up_port(struct rdmasim_port *port)
{
	struct rdmasim_device *dev = rdmasim_port_device(port);
	struct rdmasim_port_immutable fixed = *rdmasim_port_get_fixed(port);
	struct rdmasim_port_attr attr = *rdmasim_port_get_attr(port);
	bool infiniband = driver_port_is_infiniband(port);

	if (!mlx5_port_joined(port))
		hold_down(&attr);
	if (rdmasim_device_is_sub(dev))
		make_plane(&attr, &fixed);
	else if (infiniband && rdmasim_device_firmware(dev, "multiplane"))
		attr.cap_mask = (attr.cap_mask | CAP_SM_DISABLED) & ~CAP_IS_SM;
	if (mlx5_of(port)->switchdev || (!infiniband && !rdmasim_device_firmware(dev, "roce")))
		make_raw_ethernet(&attr, &fixed);
	rdmasim_port_set_attr(port, &attr, sizeof(attr));
	rdmasim_port_set_fixed(port, &fixed, sizeof(fixed));
	set_up_down_state(port);
	return mlx5_set_up_pma(port);
}
