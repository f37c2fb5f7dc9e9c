/*
 * Describing new virtual functions. Each takes after its physical function, and has one port. Its
 * GUID, which is also its port's, follows from its index, and its MAC address from its GUID.
 */
#include <stdio.h>

#include "base/bits.h"
#include "model/adapter.h"
#include "model/address.h"
#include "model/sriov.h"

#define IPOIB_GID_OFFSET 4

static bool address_is_taken(const struct world *world, const char *address)
{
	id_table_each(const struct pci_function, other, world_functions_called(world, address))
		if (same(other->config->address, address))
			return true;
	return false;
}

/* Takes the first free address from @devfn on. Returns false if the bus has none. */
static bool take_address(const struct world *world, struct pci_config *config, uint64_t devfn)
{
	for (; devfn <= PCI_DEVFN_MAX; devfn++) {
		config->devfn = devfn;
		pci_config_name(config);
		if (!address_is_taken(world, config->address))
			return true;
	}
	return false;
}

static uint64_t devfn_of_vf(const struct pci_config *physical, uint32_t index)
{
	return physical->devfn + physical->vf_offset + (uint64_t)physical->vf_stride * index;
}

/* Finds out, before anything is made, whether the bus and the host have room for all. */
static int check_room(const struct world *world, const struct pci_function *physical,
		      uint32_t count, struct rdmasim_error *err)
{
	size_t more = count - physical->virtfn_count;
	struct pci_config trial = *physical->config;

	for (uint32_t index = physical->virtfn_count; index < count; index++)
		if (!take_address(world, &trial,
				  MAX(trial.devfn + 1, devfn_of_vf(physical->config, index))))
			return error_set(err, -ENOMEM,
					 "the bus of %s has room for only %u of its virtual "
					 "functions",
					 physical->config->address, index);
	if (world->adapters.len + more > DEVICES_MAX ||
	    world->function_count + more > world->function_room)
		return error_set(err, -ENOMEM, "a host has at most %d devices", DEVICES_MAX);
	return 0;
}

static int add_function(struct world *world, struct pci_function *physical)
{
	AUTO(arena_free) struct arena arena = { 0 };
	struct pci_config *config = arena_alloc(&arena, sizeof(*config));

	if (!config)
		return -ENOMEM;
	*config = *physical->config;
	config->device = config->vf_device;
	config->physfn = physical->number;
	config->total_vfs = 0;
	config->num_vfs = 0;
	config->bound = true;
	config->is_of_bond = false;
	config->multifunction = false;
	take_address(world, config, devfn_of_vf(physical->config, physical->virtfn_count));
	return world_add_vf(world, config, &arena);
}

static bool name_is_taken(const struct world *world, const char *name)
{
	id_table_each(const struct adapter, other, adapters_called(world, name))
		if (same(other->name, name) || same(other->config->name, name))
			return true;
	return false;
}

/* Gives the lowest free number of @pattern, which holds %d. */
static void name_device(struct world *world, const char *pattern, struct device_config *device)
{
	struct vf_numbering *numbering = &world->vf_numbering;
	const char *mark = strstr(pattern, "%d");

	if (!numbering->name_pattern || !same(numbering->name_pattern, pattern))
		numbering->next_name = 0;
	numbering->name_pattern = pattern;
	do
		snprintf(device->name, sizeof(device->name), "%.*s%u%s", (int)(mark - pattern),
			 pattern, numbering->next_name++, mark + strlen("%d"));
	while (name_is_taken(world, device->name));
}

/* The length of @name without an ending such as np0, which names a physical port. */
static int stem_length(const char *name)
{
	size_t len = strlen(name);

	while (len > 0 && strchr("0123456789", name[len - 1]))
		len--;
	if (len > strlen("np") && after_prefix(name + len - strlen("np"), "np"))
		return (int)(len - strlen("np"));
	return (int)strlen(name);
}

/* The name is as systemd makes it, such as ens1v0 for ens1np0; or else the kernel's own. */
static void name_netdev(const struct world *world, const char *physical, uint32_t index,
			struct netdev_config *netdev)
{
	size_t len = snprintf(netdev->name, sizeof(netdev->name), "%.*sv%u", stem_length(physical),
			      physical, index);

	for (uint32_t number = netdev->index;
	     len >= sizeof(netdev->name) || netdev_find(world, netdev->name); number++)
		len = snprintf(netdev->name, sizeof(netdev->name), "eth%u", number);
}

static void describe_netdev(struct world *world, const struct device_config *physical,
			    uint32_t index, struct port_config *port)
{
	const struct netdev_config *model = &physical->ports[physical->vfs.uplink].netdev;
	struct netdev_config *netdev = &port->netdev;

	*netdev = (struct netdev_config){ 0 };
	if (!model->name[0])
		return;
	netdev->index = world->config->next_ifindex + world->vf_numbering.netdevs++;
	netdev->mtu = model->mtu;
	netdev->up = true;
	name_netdev(world, model->name, index, netdev);
	netdev->address_len = model->address_len;
	if (netdev->address_len == MAC_SIZE)
		bits_put(netdev->address, 0, MAC_SIZE * NBBY,
			 mac_of_guid(physical->vfs.first_guid + index));
	else
		memcpy(netdev->address, model->address, IPOIB_GID_OFFSET);
}

/* The counters are the same, but start at 0. Returns 0 or -ENOMEM. */
static int clear_counters(struct arena *arena, struct counters_config *counters)
{
	struct counter_value *values;

	if (!counters->count)
		return 0;
	values = arena_array(arena, struct counter_value, counters->count);
	if (!values)
		return -ENOMEM;
	for (uint32_t i = 0; i < counters->count; i++)
		values[i].place = counters->values[i].place;
	counters->values = values;
	return 0;
}

static int describe_port(struct arena *arena, struct port_config *port, uint64_t guid)
{
	port->traffic = (struct traffic){ .size = port->traffic.size };
	memset(port->pma, 0, sizeof(port->pma));
	port->counters_ext.has_start = 0;
	/* In switchdev mode only the physical function gives up RoCE. */
	if (port->fixed.protocol == RDMASIM_PROTOCOL_RAW_ETHERNET)
		port->fixed.protocol = RDMASIM_PROTOCOL_ROCE;
	port->gid_count = 0;
	port->fixed.gid_table_size =
		MAX(port->fixed.gid_table_size, port_config_default_gid_count(port));
	if (port_config_derive_gids(arena, port, guid) < 0)
		return -ENOMEM;
	if (port->netdev.address_len > MAC_SIZE && port->gid_count)
		memcpy(port->netdev.address + IPOIB_GID_OFFSET, port->gids[0].gid.raw,
		       sizeof(port->gids[0].gid.raw));
	return clear_counters(arena, &port->counters);
}

/* Keeps the rules of the model, and drops those that the host file gives the physical function. */
static int keep_model_files(struct arena *arena, struct device_config *device)
{
	const struct file_rule *all = device->files;
	const uint32_t count = device->file_count;

	device->file_count = 0;
	if (!count)
		return 0;
	device->files = arena_array(arena, struct file_rule, count);
	if (!device->files)
		return -ENOMEM;
	for (uint32_t i = 0; i < count; i++)
		if (!all[i].written_at.file)
			device->files[device->file_count++] = all[i];
	return 0;
}

/* Of the adapters on a bond's first function, the leg is the function's own. */
static struct adapter *own_adapter(const struct pci_function *function)
{
	return function->adapters->legs ?: function->adapters;
}

static int add_adapter(struct world *world, struct pci_function *vf)
{
	const struct device_config *physical = own_adapter(vf->physfn)->config;
	const struct device_config *model = adapter_whole(vf->physfn->adapters)->config;
	struct device_config *device = arena_alloc(&vf->arena, sizeof(*device));
	struct port_config *port = arena_alloc(&vf->arena, sizeof(*port));
	uint64_t guid = physical->vfs.first_guid + vf->virtfn;
	struct adapter *adapter;

	if (!device || !port)
		return -ENOMEM;
	*device = *model;
	*port = model->ports[model->vfs.uplink];
	device->ports = port;
	device->port_count = 1;
	device->function = vf->number;
	device->firmware = model->vfs.firmware;
	device->smi_device = NULL;
	device->vfs = (struct vfs_config){ 0 };
	name_device(world, model->vfs.name_pattern, device);
	describe_netdev(world, physical, vf->virtfn, port);

	device->attr.device_id = vf->config->device;
	device->attr.node_guid = guid;
	if (port->netdev.address_len == MAC_SIZE &&
	    (device->attr.features & RDMASIM_FEATURE_MAC_GUID))
		device->attr.node_guid = guid_from_mac(port->netdev.address);
	if (describe_port(&vf->arena, port, guid) < 0 ||
	    clear_counters(&vf->arena, &device->counters) < 0 ||
	    keep_model_files(&vf->arena, device) < 0)
		return -ENOMEM;
	return adapter_add(world, device, &adapter, NULL);
}

int sriov_make_vfs(struct world *world, struct pci_function *physical, uint32_t count,
		   struct rdmasim_error *err)
{
	if (count > physical->virtfn_count && check_room(world, physical, count, err) < 0)
		return -ENOMEM;
	for (uint32_t i = 0; i < count; i++) {
		struct pci_function *vf;

		if (i == physical->virtfn_count && add_function(world, physical) < 0)
			return error_no_memory(err);
		vf = physical->virtfns[i];
		if (vf->number > world->config->function_count &&
		    !adapter_next_of(world, vf, NULL) && add_adapter(world, vf) < 0)
			return error_no_memory(err);
	}
	return 0;
}
