/*
 * Recognising SMI sub-devices. The tools show a sub-device as a device with a port for each plane,
 * and with the GUIDs of its parent. A host file describes it in the parent's entry.
 */
#include "capture/text/decide.h"

#define PLANES 4

static const struct told_port *port_one(const struct told_device *device)
{
	return device->ports.len > 1 ? device->ports.items[1] : NULL;
}

static bool is_sub_device(const struct told_device *device)
{
	return after_prefix(device->is.name, "smi") && device->ports.len == PLANES + 1 &&
		port_one(device) && device_has_driver(device, "mlx5");
}

static bool can_be_parent(const struct told_device *device)
{
	return device->ports.len == 2 && device_has_driver(device, "mlx5") &&
		ports_link_layer(port_one(device)) == LINK_LAYER_INFINIBAND;
}

/* Returns 0 if no GUID is known, as in the output of `rdma link`. */
static uint64_t guid_of(const struct told_device *device)
{
	uint64_t port_guid = fact_number(&port_one(device)->is, FACT_PORT_GUID, 0);

	return fact_number(&device->is, FACT_NODE_GUID, port_guid);
}

/* Without GUIDs, the sub-devices go to the parents in order. @next is where that search goes on. */
static struct told_device *next_parent(struct facts *facts, size_t *next)
{
	while (*next < facts->devices.len) {
		struct told_device *device = facts->devices.items[(*next)++];

		if (can_be_parent(device) && !guid_of(device))
			return device;
	}
	return NULL;
}

void sub_devices_find(struct facts *facts)
{
	AUTO(map_free) struct map parents = { 0 };
	size_t next = 0;

	vec_each(device, &facts->devices) {
		models_choose(facts, *device);
		if (can_be_parent(*device) && map_put(&parents, guid_of(*device), *device) < 0)
			snapshot_no_memory(facts->snapshot);
	}
	vec_each(entry, &facts->devices) {
		struct told_device *device = *entry, *parent;
		uint64_t guid;

		if (!is_sub_device(device))
			continue;
		guid = guid_of(device);
		parent = guid ? map_get(&parents, guid) : next_parent(facts, &next);
		if (!parent || parent->sub_device)
			continue;
		parent->sub_device = device;
		device->parent = parent;
		if (!guid)
			notes_about(facts, device->is.name,
				    "taken to be the sub-device of the next InfiniBand device");
	}
}
