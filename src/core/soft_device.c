/*
 * Adding and deleting software devices. A new one starts as the built-in model of its type.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/sw/rxe/rxe.c and siw/siw_main.c.
 */
#include "core/soft_device.h"

#include <net/if_arp.h>

#include "core/lifecycle.h"
#include "core/register.h"
#include "model/address.h"
#include "model/interface.h"
#include "model/kernel_modules.h"
#include "model/link.h"

static bool siw_accepts(unsigned int type)
{
	return type == ARPHRD_ETHER || type == ARPHRD_IEEE802 || type == ARPHRD_LOOPBACK ||
		type == ARPHRD_NONE;
}

static int check_interface(const struct rdmasim_host *host, const char *type,
			   const struct interface *interface)
{
	if (same(type, "rxe") && interface->vlan)
		return -EPERM;
	if (same(type, "siw") && !siw_accepts(interface->type))
		return -EINVAL;
	vec_each(dev, &host->devices) {
		const struct device_config *config = (*dev)->adapter->config;

		if (config->link_type && same(config->link_type, type) &&
		    config->ports[0].netdev.index == interface->netdev.index)
			return -EEXIST;
	}
	return 0;
}

/* Slot 0 is the default GID. A RoCE port also gets a GID for each address of the interface. */
static int describe_gids(struct arena *arena, struct port_config *port,
			 const struct interface *interface)
{
	struct gid_slot *gids = arena_array(arena, struct gid_slot, interface->address_count + 1);

	port->fixed.gid_table_size = MAX(port->fixed.gid_table_size, 1);
	if (!gids || port_config_derive_gids(arena, port, 0) < 0)
		return -ENOMEM;
	gids[0] = port->gids[0];
	port->gids = gids;
	if (!protocol_is_roce(port->fixed.protocol))
		return 0;
	for (uint32_t i = 0; i < interface->address_count; i++) {
		struct gid_slot slot = { .index = port->gid_count, .gid.roce_v2 = true };

		memcpy(slot.gid.raw, interface->addresses[i], sizeof(slot.gid.raw));
		if (memcmp(slot.gid.raw, gids[0].gid.raw, sizeof(slot.gid.raw)) != 0)
			gids[port->gid_count++] = slot;
	}
	return 0;
}

static int describe_port(const struct world *world, struct arena *arena, struct port_config *port,
			 const struct interface *interface)
{
	bool is_real = !netdev_find(world, interface->netdev.name);

	port->netdev = interface->netdev;
	port->netdev.borrowed = true;
	port->netdev.address_len = MAC_SIZE;
	link_set_ethernet_speed(interface->mbps, &port->attr);
	/* Some real interfaces, such as a veth, tell their speed without a carrier too. */
	port->gives_rate = is_real;
	if (!interface->running) {
		port->attr.state = RDMASIM_PORT_DOWN;
		port->attr.phys_state = link_phys_state_of(port, port->attr.state);
		if (is_real && !interface->enabled)
			port->attr.phys_state = RDMASIM_PHYS_DISABLED;
	}
	return describe_gids(arena, port, interface);
}

/* Returns NULL if memory is short. */
static struct device_config *describe_device(const struct world *world, struct arena *arena,
					     const struct device_config *model, const char *name,
					     const struct interface *interface)
{
	struct device_config *config = arena_alloc(arena, sizeof(*config));
	struct port_config *port = arena_alloc(arena, sizeof(*port));

	if (!config || !port)
		return NULL;
	*config = *model;
	*port = model->ports[0];
	config->ports = port;
	copy_string(config->name, sizeof(config->name), name);
	config->attr.node_guid = guid_from_mac(interface->netdev.address);
	config->attr.sys_image_guid = config->attr.node_guid;
	if (describe_port(world, arena, port, interface) < 0)
		return NULL;
	return config;
}

int soft_device_add(struct call *call, struct rdmasim_host *host, const char *type,
		    const char *name, const char *interface_name)
{
	AUTO(arena_free) struct arena arena = { 0 };
	struct interface interface = { 0 };
	const struct device_config *model;
	struct device_config *config;
	struct adapter *adapter;
	int ret;

	if (!interface_find(&host->world, interface_name, &interface))
		return -ENODEV;
	ret = host->find_link_model(host, type, &model);
	if (ret == 0)
		ret = check_interface(host, type, &interface);
	if (ret < 0)
		return ret;
	config = describe_device(&host->world, &arena, model, name, &interface);
	if (!config)
		return -ENOMEM;
	adapter = adapter_add_temporary(&host->world, config, &arena);
	ret = device_plug_temporary(host, call, adapter);
	if (ret == 0)
		kernel_autoload(&host->world, adapter);
	return ret;
}

int soft_device_delete(struct rdmasim_device *dev)
{
	struct adapter *adapter = dev->adapter;
	bool from_host_file = !adapter->temporary;

	if (!adapter->config->link_type)
		return -EINVAL;
	lifecycle_unplug(adapter);
	if (from_host_file)
		adapter_remove(adapter);
	return 0;
}
