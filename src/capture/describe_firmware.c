/*
 * A device's `firmware`: the capabilities that its counters show. Most capabilities add a group of
 * counters, and the catalog knows each group. A few capabilities, here called modes, decide instead
 * whether the device and its ports have counters at all, or whether it has a sub-device. Each mode
 * has a test of its own.
 */
#include <stdio.h>

#include "capture/describe.h"

static bool ports_have_counters(struct snapshot *snapshot, const struct found_device *device)
{
	return inventory_port_counters(device)->list.len > 0;
}

static bool has_any_counters(struct snapshot *snapshot, const struct found_device *device)
{
	return device->counters.list.len > 0 || ports_have_counters(snapshot, device);
}

static bool is_switchdev(struct snapshot *snapshot, const struct found_device *device)
{
	return device->switchdev;
}

static bool all_representors_count(struct snapshot *snapshot, const struct found_device *device)
{
	return !device->switchdev || ports_have_counters(snapshot, device);
}

static bool is_vf_without_counters(struct snapshot *snapshot, const struct found_device *device)
{
	return !device->counters.dir && item_child(snapshot, device->pci_function, "physfn");
}

static bool has_sub_device(struct snapshot *snapshot, const struct found_device *device)
{
	return device->sub_device != NULL;
}

/* A row applies to any driver that has a capability of that name. */
static const struct {
	const char *capability;
	bool (*is_on)(struct snapshot *snapshot, const struct found_device *device);
} modes[] = {
	{ .capability = "max_qp_cnt", .is_on = has_any_counters },
	{ .capability = "switchdev", .is_on = is_switchdev },
	{ .capability = "q_counter_other_vport", .is_on = all_representors_count },
	{ .capability = "diag_per_port", .is_on = ports_have_counters },
	{ .capability = "vf", .is_on = is_vf_without_counters },
	{ .capability = "multiplane", .is_on = has_sub_device },
};

static bool is_mode(const struct catalog_capability *capability)
{
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
		if (same(modes[i].capability, capability->name))
			return true;
	return false;
}

/* Whether the source would list the capability's counters if the firmware had the capability. */
static bool would_show(const struct catalog_capability *capability,
		       const struct found_device *device, const struct found_counters *counters)
{
	if (!capability->counters.len || !counters->list.len)
		return false;
	/* Only netlink lists optional counters, and it lists none for a representor. */
	if (capability->counters_are_optional)
		return counters->from_netlink && !device->switchdev;
	return true;
}

static bool has_counter_of(const struct catalog_capability *capability,
			   const struct found_counters *counters)
{
	vec_each(name, &capability->counters) {
		char on_representor[NAME_MAX + 1];

		snprintf(on_representor, sizeof(on_representor), REPRESENTOR_COUNTER_PREFIX "%s",
			 *name);
		if (inventory_find_counter(counters, *name) ||
		    inventory_find_counter(counters, on_representor))
			return true;
	}
	return false;
}

static void put_capability(const struct mapping *firmware,
			   const struct catalog_capability *capability, bool on)
{
	/* The driver defines these keys. The table of keys has only their help. */
	if (on != capability->on_by_default)
		document_put(firmware->document, firmware->node, capability->name,
			     document_bool(firmware->document, on));
}

void describe_firmware(const struct inventory *inventory, const struct found_device *device,
		       const struct mapping *entry)
{
	const struct mapping firmware = mapping_new(entry->document, KEYS_FIRMWARE, STYLE_FLOW);
	const struct found_counters *counters = &device->counters;

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		const struct catalog_capability *mode =
			catalog_find_capability(device->driver, modes[i].capability);

		if (mode)
			put_capability(&firmware, mode,
				       modes[i].is_on(inventory->snapshot, device));
	}

	if (!counters->list.len)
		counters = inventory_port_counters(device);
	vec_each(capability, &device->driver->capabilities)
		if (!is_mode(capability) && would_show(capability, device, counters))
			put_capability(&firmware, capability, has_counter_of(capability, counters));
	mapping_put_unless_empty(entry, "firmware", firmware.node);
}
