/*
 * `rdma link add`: a device of the model rxe or siw, on a simulated netdev or on one of the
 * machine's. Its link, rate and GIDs are those of the interface at that moment.
 */
#include <ifaddrs.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netpacket/packet.h>
#include <stdio.h>

#include "base/textfile.h"
#include "core/device.h"
#include "hardware/adapter.h"
#include "model/address.h"
#include "model/link.h"

#define ADDRESSES_MAX 64

struct interface {
	struct netdev_config netdev;
	unsigned int type; /* ARPHRD_* */
	bool enabled, running, vlan;
	uint64_t mbps;
	uint8_t addresses[ADDRESSES_MAX][16];
	uint32_t address_count;
};

static void add_address(struct interface *interface, const void *address, size_t len)
{
	uint8_t gid[16] = { [10] = 0xff, [11] = 0xff };

	memcpy(gid + sizeof(gid) - len, address, len);
	for (uint32_t i = 0; i < interface->address_count; i++)
		if (!memcmp(interface->addresses[i], gid, sizeof(gid)))
			return;
	if (interface->address_count < ADDRESSES_MAX)
		memcpy(interface->addresses[interface->address_count++], gid, sizeof(gid));
}

static void describe_port(const struct rdmasim_port *port, struct interface *interface)
{
	interface->netdev = *port_netdev(port);
	interface->type = interface->netdev.address_len == 6 ? ARPHRD_ETHER : ARPHRD_INFINIBAND;
	interface->enabled = interface->running = link_is_active(&port->hardware.attr);
	interface->mbps = link_bits_per_second(&port->hardware.attr) / 1000000;
	vec_each(slot, &port->hardware.gids)
		if (protocol_is_roce(port->fixed.protocol) && !gid_is_empty(&slot->gid) &&
		    !slot->gid.netdev[0])
			add_address(interface, slot->gid.raw, sizeof(slot->gid.raw));
}

static bool find_simulated(struct rdmasim_host *host, const char *name, struct interface *interface)
{
	vec_each(dev, &host->devices) {
		each_port(port, *dev) {
			const struct netdev_config *netdev = port_netdev(port);

			if (netdev && !netdev->borrowed && same(netdev->name, name)) {
				describe_port(port, interface);
				return true;
			}
		}
	}
	return false;
}

static const char *read_attribute(const char *name, const char *attribute, struct text *text)
{
	char path[80];

	snprintf(path, sizeof(path), "/sys/class/net/%s/%s", name, attribute);
	text_truncate(text, 0);
	textfile_read(path, text, NULL);
	return text_string(text);
}

static void take_entry(const struct ifaddrs *entry, struct interface *interface)
{
	const void *address = entry->ifa_addr;
	const struct sockaddr_ll *link = address;

	interface->enabled = entry->ifa_flags & IFF_UP;
	interface->running = entry->ifa_flags & IFF_RUNNING;
	if (!address)
		return;
	if (entry->ifa_addr->sa_family == AF_INET)
		add_address(interface, &((const struct sockaddr_in *)address)->sin_addr, 4);
	if (entry->ifa_addr->sa_family == AF_INET6)
		add_address(interface, &((const struct sockaddr_in6 *)address)->sin6_addr, 16);
	if (entry->ifa_addr->sa_family == AF_PACKET) {
		interface->type = link->sll_hatype;
		memcpy(interface->netdev.address, link->sll_addr, MIN(link->sll_halen, 6));
	}
}

static bool find_real(const char *name, struct interface *interface)
{
	AUTO(text_free) struct text text = { 0 };
	struct ifaddrs *list;

	interface->netdev.index = if_nametoindex(name);
	if (!interface->netdev.index || getifaddrs(&list) < 0)
		return false;
	copy_string(interface->netdev.name, sizeof(interface->netdev.name), name);
	interface->netdev.address_len = 6;
	interface->type = ARPHRD_NONE;
	for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next)
		if (same(entry->ifa_name, name))
			take_entry(entry, interface);
	freeifaddrs(list);
	interface->vlan = strstr(read_attribute(name, "uevent", &text), "DEVTYPE=vlan\n");
	interface->mbps = MAX(strtol(read_attribute(name, "speed", &text), NULL, 10), 0);
	return true;
}

static int check_interface(struct rdmasim_host *host, const char *type,
			   const struct interface *interface)
{
	if (same(type, "rxe") && interface->vlan)
		return -EPERM;
	if (same(type, "siw") && interface->type != ARPHRD_ETHER &&
	    interface->type != ARPHRD_IEEE802 && interface->type != ARPHRD_LOOPBACK &&
	    interface->type != ARPHRD_NONE)
		return -EINVAL;
	vec_each(dev, &host->devices) {
		const struct device_config *config = (*dev)->config;

		if (config->link_type && same(config->link_type, type) &&
		    config->ports[0].netdev.index == interface->netdev.index)
			return -EEXIST;
	}
	return 0;
}

static int fit_port(struct arena *arena, struct port_config *port,
		    const struct interface *interface)
{
	struct gid_slot *gids = arena_array(arena, struct gid_slot, interface->address_count + 1);
	bool roce = protocol_is_roce(port->fixed.protocol);

	port->netdev = interface->netdev;
	port->netdev.borrowed = true;
	port->netdev.address_len = 6;
	link_set_ethernet_speed(interface->mbps, &port->attr);
	if (!interface->running) {
		port->attr.state = RDMASIM_PORT_DOWN;
		port->attr.phys_state = roce && interface->enabled ? RDMASIM_PHYS_POLLING :
								     RDMASIM_PHYS_DISABLED;
	}
	port->fixed.gid_table_size = MAX(port->fixed.gid_table_size, 1);
	if (!gids || port_config_derive_gids(arena, port, 0) < 0)
		return -ENOMEM;
	gids[0] = port->gids[0];
	port->gids = gids;
	for (uint32_t i = 0; roce && i < interface->address_count; i++) {
		if (!memcmp(interface->addresses[i], gids[0].gid.raw, 16))
			continue;
		gids[port->gid_count] = (struct gid_slot){ port->gid_count, { .roce_v2 = true } };
		memcpy(gids[port->gid_count++].gid.raw, interface->addresses[i], 16);
	}
	return 0;
}

int soft_link_add(struct rdmasim_host *host, const char *type, const char *name, const char *netdev)
{
	AUTO(arena_free) struct arena arena = { 0 };
	const struct device_config *model = NULL;
	struct interface interface = { 0 };
	struct device_config *config = arena_alloc(&arena, sizeof(*config));
	struct port_config *port = arena_alloc(&arena, sizeof(*port));
	struct adapter *adapter;
	int ret;

	if (!find_simulated(host, netdev, &interface) && !find_real(netdev, &interface))
		return -ENODEV;
	for (uint32_t i = 0; i < host->config->link_model_count; i++)
		if (same(host->config->link_models[i].link_type, type))
			model = &host->config->link_models[i];
	if (!model)
		return -EINVAL;
	if (!config || !port)
		return -ENOMEM;
	*config = *model;
	*port = model->ports[0];
	config->ports = port;
	config->attr.node_guid = config->attr.sys_image_guid =
		guid_from_mac(interface.netdev.address);
	ret = check_interface(host, type, &interface) ?: fit_port(&arena, port, &interface);
	if (ret < 0)
		return ret;
	copy_string(config->name, sizeof(config->name), name);
	adapter = adapter_new_temporary(host, config, &arena);
	ret = adapter ? device_plug(adapter, (struct place){ 0 }, NULL) : -ENOMEM;
	if (ret < 0 && adapter)
		adapter_destroy(adapter);
	return ret;
}
