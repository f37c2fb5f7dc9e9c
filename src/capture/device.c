/* A device's entry in the host file. A value that the loader would refuse is left to `files`. */
#include "base/names.h"
#include "capture/survey.h"
#include "model/codes.h"

#define MELLANOX_OUI 0x0002c9

static void describe_identity(struct survey *survey, const struct found_device *device, int map)
{
	static const struct {
		const char *name;
		size_t longest;
		bool empty_is_default;
	} labels[] = {
		{ "node_desc", RDMASIM_NODE_DESC_SIZE, true },
		{ "fw_ver", RDMASIM_FW_VER_SIZE - 1, true },
		{ "hca_type", LABEL_LENGTH_MAX, false },
		{ "hw_rev", LABEL_LENGTH_MAX, false },
		{ "board_id", LABEL_LENGTH_MAX, false },
	};
	struct document *document = &survey->document;
	const char *node = item_line(survey->snapshot, device->dir, "node_guid") ?: "";
	const char *image = item_line(survey->snapshot, device->dir, "sys_image_guid") ?: "";
	bool iwarp = device->ports[0].protocol == RDMASIM_PROTOCOL_IWARP;
	const char *type = name_of(node_type_names, device->node_type, NULL);
	uint64_t guid;

	if (device->node_type != (iwarp ? RDMASIM_NODE_RNIC : RDMASIM_NODE_CA))
		put(document, map, "node_type",
		    new_text(document, type) ?: new_word(document, "%u", device->node_type));
	if (parse_guid(node, &guid, NULL) == 0)
		put(document, map, "node_guid", new_text(document, node));
	if (!same(node, image) && parse_guid(image, &guid, NULL) == 0)
		put(document, map, "sys_image_guid", new_text(document, image));
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		const char *text = item_line(survey->snapshot, device->dir, labels[i].name);

		if (text && strlen(text) <= labels[i].longest &&
		    (*text || !labels[i].empty_is_default))
			put(document, map, labels[i].name, new_text(document, text));
	}
	if (device->driver)
		put(document, map, "vendor_id", new_word(document, "0x%06x", MELLANOX_OUI));
	if (device->cap_flags)
		put(document, map, "device_cap_flags",
		    new_word(document, "0x%" PRIx64, device->cap_flags));
}

static int describe_pci_speed(struct survey *survey, struct item *function, const char *name)
{
	static const double rates[] = { 2.5, 5, 8, 16, 32, 64 };
	double rate = strtod(item_line(survey->snapshot, function, name) ?: "", NULL);

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++)
		if (rate == rates[i])
			return new_word(&survey->document, "%.1f", rate);
	return 0;
}

/* A physical function is in a host only with a device of its own. */
static const char *physfn_of(struct survey *survey, struct item *function)
{
	struct item *physical = item_at(survey->snapshot, function, "physfn");

	if (!physical || item_child(survey->snapshot, physical, "physfn"))
		return NULL;
	vec_each(other, &survey->devices)
		if (other->function == physical)
			return other->name;
	return NULL;
}

static int describe_pci(struct survey *survey, struct item *function)
{
	static const struct {
		const char *name;
		uint32_t max;
		int hex_digits;
	} numbers[] = {
		{ "vendor", UINT16_MAX, 4 },
		{ "device", UINT16_MAX, 4 },
		{ "subsystem_vendor", UINT16_MAX, 4 },
		{ "subsystem_device", UINT16_MAX, 4 },
		{ "class", 0xffffff, 6 },
		{ "revision", UINT8_MAX, 2 },
		{ "sriov_totalvfs", UINT16_MAX },
		{ "max_link_width", 32 },
		{ "current_link_width", 32 },
		{ "numa_node", 1023 },
	};
	static const char *const speeds[] = { "max_link_speed", "current_link_speed" };
	struct document *document = &survey->document;
	const char *driver = item_link_name(survey->snapshot, function, "driver");
	int map = new_map(document, FLOW);
	uint64_t value;

	if (is_pci_address(function->name, strlen(function->name)))
		put(document, map, "address", new_text(document, function->name));
	if (driver && strlen(driver) < DEVICE_NAME_SIZE)
		put(document, map, "driver", new_text(document, driver));
	put(document, map, "physfn", new_text(document, physfn_of(survey, function)));
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (!item_number(survey->snapshot, function, numbers[i].name, numbers[i].max,
				 &value) ||
		    (!value && !same(numbers[i].name, "numa_node")))
			continue;
		put(document, map, numbers[i].name,
		    new_word(document, numbers[i].hex_digits ? "0x%0*" PRIx64 : "%*" PRIu64,
			     numbers[i].hex_digits, value));
	}
	for (size_t i = 0; i < ARRAY_SIZE(speeds); i++)
		put(document, map, speeds[i], describe_pci_speed(survey, function, speeds[i]));
	return map;
}

/* The generic driver needs every name, in order; while all are 0, a list of them does. */
static int list_counters(struct document *document, const struct counter_set *set, bool optional)
{
	int list = new_list(document, FLOW), map = new_map(document, FLOW);
	bool zeros = true;

	vec_each(counter, &set->all)
		zeros &= counter->optional != optional || !counter->value;
	vec_each(counter, &set->all) {
		if (counter->optional == optional && zeros)
			append(document, list, new_text(document, counter->name));
		else if (counter->optional == optional)
			put(document, map, counter->name,
			    new_word(document, "%" PRIu64, counter->value));
	}
	return unless_empty(document, zeros ? list : map);
}

static int list_values(struct document *document, const struct counter_set *set,
		       struct rdmasim_device *dev, uint32_t port)
{
	int map = new_map(document, FLOW);

	for (uint32_t i = 0; i < rdmasim_hw_counter_count(dev, port); i++) {
		const struct found_counter *counter =
			find_counter(set, rdmasim_hw_counter_name(dev, port, i));

		if (counter && counter->value)
			put(document, map, counter->name,
			    new_word(document, "%" PRIu64, counter->value));
	}
	return unless_empty(document, map);
}

void describe_counters(struct survey *survey, const struct found_device *device,
		       const struct found_port *port, int map)
{
	const struct counter_set *set = port ? &port->counters : &device->counters;
	struct rdmasim_device *trial = device->trial;
	struct document *document = &survey->document;
	uint64_t ms;

	if (port && !port->number)
		return;
	if (item_number(survey->snapshot, set->dir, "lifespan", LIFESPAN_MAX_MS, &ms) &&
	    ms != (survey->hz == 250 ? 12 : 10))
		put(document, map, "lifespan", new_word(document, "%" PRIu64, ms));
	if (device->driver && trial)
		put(document, map, "hw_counters",
		    list_values(document, set, trial, port ? port->number : 0));
	if (device->driver)
		return;
	/* A driver has counters on all of its ports or on none. */
	if (port && !set->all.len)
		set = first_port_counters(device);
	put(document, map, "hw_counters", list_counters(document, set, false));
	put(document, map, "optional_counters", list_counters(document, set, true));
	if (port)
		put(document, map, "moves", describe_moves(survey, device, set));
}

int describe_device(struct survey *survey, const struct found_device *device)
{
	struct document *document = &survey->document;
	int map = new_map(document, BLOCK);

	put(document, map, "name", new_text(document, device->name));
	describe_driver(survey, device, map);
	describe_identity(survey, device, map);
	describe_abilities(survey, device, map);
	if (device->function)
		put(document, map, "pci", describe_pci(survey, device->function));
	describe_counters(survey, device, NULL, map);
	put(document, map, "ports", describe_ports(survey, device));
	put(document, map, "files", describe_rules(survey, device));
	return map;
}
