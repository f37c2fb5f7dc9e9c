/* The counters of a device and of its ports: those of the PMA, and the hardware counters. */
#include "capture/describe.h"
#include "model/pma.h"

#define DEVICE_COUNTERS 0 /* The driver API takes this in place of a port's number. */

enum counter_kind { ORDINARY_COUNTERS, OPTIONAL_COUNTERS };

/* The PMA's counters, in the directory `counters`. */

static uint32_t find_pma_kind(struct snapshot *snapshot, const struct found_device *device)
{
	uint32_t kind = RDMASIM_PMA_NONE;

	each_found_port(port, device) {
		struct item *dir = item_child(snapshot, port->dir, "counters");

		if (dir && port->protocol == RDMASIM_PROTOCOL_OPA)
			return RDMASIM_PMA_OPA;
		each_item(file, snapshot, dir) {
			uint64_t value = 0;

			item_number(snapshot, dir, file->name, UINT64_MAX, &value);
			/* Only an extended PMA counts unicast and multicast packets. */
			if (strstr(file->name, "cast_"))
				return RDMASIM_PMA_EXTENDED;
			/* No counter of a basic PMA has more than 32 bits. */
			if (value > UINT32_MAX)
				kind = RDMASIM_PMA_NO_IETF;
			else if (kind == RDMASIM_PMA_NONE)
				kind = RDMASIM_PMA_BASIC;
		}
	}
	return kind;
}

void describe_pma_kind(const struct inventory *inventory, const struct found_device *device,
		       const struct mapping *entry)
{
	const struct catalog_driver *driver = device->driver;
	uint32_t kind = find_pma_kind(inventory->snapshot, device);

	if (kind == RDMASIM_PMA_NONE)
		return;
	if (driver && (!driver->obeys_pma_key || kind == driver->default_pma))
		return;
	mapping_put_name(entry, "pma", kind);
}

/* In switchdev mode every port shows the same values, and the last port is the one to hold them. */
static struct item *find_pma_dir(struct snapshot *snapshot, const struct found_device *device,
				 const struct found_port *port)
{
	if (!device->switchdev)
		return item_child(snapshot, port->dir, "counters");
	if (port->number != device->port_count)
		return NULL;
	each_found_port(other, device) {
		struct item *dir = item_child(snapshot, other->dir, "counters");

		if (item_first_child(snapshot, dir))
			return dir;
	}
	return NULL;
}

static void describe_pma_values(struct snapshot *snapshot, struct item *dir,
				const struct mapping *entry)
{
	struct document *document = entry->document;
	int values = document_map(document, STYLE_FLOW);

	for (int i = 0; i < RDMASIM_PMA_COUNTERS; i++) {
		const char *name = pma_fields[i].name;
		uint64_t value;

		if (item_number(snapshot, dir, name, UINT64_MAX, &value) && value)
			document_put(document, values, name, document_number(document, value));
	}
	mapping_put_unless_empty(entry, "counters", values);
}

void describe_planes(struct snapshot *snapshot, const struct found_device *sub_device,
		     const struct mapping *entry)
{
	struct document *document = entry->document;
	int planes = document_list(document, STYLE_BLOCK);
	bool has_values = false;

	/* The first draft shows how many planes the driver makes. */
	if (!sub_device->simulated)
		return;
	each_found_port(port, sub_device) {
		const struct mapping plane = mapping_new(document, KEYS_PLANE, STYLE_FLOW);

		describe_pma_values(snapshot, item_child(snapshot, port->dir, "counters"), &plane);
		document_append(document, planes, plane.node);
		if (document_unless_empty(document, plane.node) != NO_NODE)
			has_values = true;
	}
	if (has_values)
		mapping_put(entry, "planes", planes);
}

/* The hardware counters, in the directory `hw_counters`. */

static void describe_lifespan(const struct inventory *inventory,
			      const struct found_counters *counters, const struct mapping *entry)
{
	uint64_t ms;

	if (inventory_lifespan(inventory->snapshot, counters, &ms) &&
	    ms != inventory_default_lifespan(inventory->hz))
		mapping_put(entry, "lifespan", document_number(entry->document, ms));
}

/* A driver of the catalog names its own counters, so only values other than 0 are written. */
static void describe_driver_counters(const struct found_device *device, uint32_t port_number,
				     const struct found_counters *counters,
				     const struct mapping *entry)
{
	struct document *document = entry->document;
	int values;

	/* The first draft has no values. Its purpose is to find out the driver's names. */
	if (!device->simulated)
		return;
	values = document_map(document, STYLE_FLOW);
	for (size_t i = 0; i < rdmasim_hw_counter_count(device->simulated, port_number); i++) {
		const char *name = rdmasim_hw_counter_name(device->simulated, port_number, i);
		const struct found_counter *counter = inventory_find_counter(counters, name);

		if (counter && counter->value)
			document_put(document, values, name,
				     document_number(document, counter->value));
	}
	mapping_put_unless_empty(entry, "hw_counters", values);
}

static bool is_of_kind(const struct found_counter *counter, enum counter_kind kind)
{
	return counter->optional == (kind == OPTIONAL_COUNTERS);
}

static bool are_all_zero(const struct found_counters *counters, enum counter_kind kind)
{
	vec_each(counter, &counters->list)
		if (is_of_kind(counter, kind) && counter->value)
			return false;
	return true;
}

/* Returns a mapping from names to values, or just a list of the names if every value is 0. */
static int list_counters(struct document *document, const struct found_counters *counters,
			 enum counter_kind kind)
{
	int node;

	if (are_all_zero(counters, kind)) {
		node = document_list(document, STYLE_FLOW);
		vec_each(counter, &counters->list)
			if (is_of_kind(counter, kind))
				document_append(document, node,
						document_text(document, counter->name));
	} else {
		node = document_map(document, STYLE_FLOW);
		vec_each(counter, &counters->list)
			if (is_of_kind(counter, kind))
				document_put(document, node, counter->name,
					     document_number(document, counter->value));
	}
	return node;
}

/* The generic driver needs the name of every counter, in order. */
static void describe_generic_counters(const struct found_counters *counters,
				      const struct mapping *entry)
{
	mapping_put_unless_empty(entry, "hw_counters",
				 list_counters(entry->document, counters, ORDINARY_COUNTERS));
	mapping_put_unless_empty(entry, "optional_counters",
				 list_counters(entry->document, counters, OPTIONAL_COUNTERS));
}

void describe_device_counters(const struct inventory *inventory, const struct found_device *device,
			      const struct mapping *entry)
{
	describe_lifespan(inventory, &device->counters, entry);
	if (device->driver)
		describe_driver_counters(device, DEVICE_COUNTERS, &device->counters, entry);
	else
		describe_generic_counters(&device->counters, entry);
}

void describe_port_counters(const struct inventory *inventory, const struct found_device *device,
			    const struct found_port *port, const struct mapping *entry)
{
	const struct found_counters *counters = &port->counters;
	struct snapshot *snapshot = inventory->snapshot;

	describe_pma_values(snapshot, find_pma_dir(snapshot, device, port), entry);
	/* The port of a switch has no hardware counters. */
	if (device->node_type == RDMASIM_NODE_SWITCH)
		return;
	describe_lifespan(inventory, counters, entry);
	if (device->driver) {
		describe_driver_counters(device, port->number, counters, entry);
		return;
	}
	/* A driver has counters on all of its ports, or on none of them. */
	if (!counters->list.len)
		counters = inventory_port_counters(device);
	describe_generic_counters(counters, entry);
	describe_moves(inventory, device, counters, entry);
}
