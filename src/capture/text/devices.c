/* Which devices the result has, and what their facts mean in sysfs. */
#include <ctype.h>
#include <stdio.h>

#include "base/glob.h"
#include "capture/text/decide.h"

#define FRAGMENT_FACTS_MIN 3 /* fewer may be prose */
#define NODE_UNSPECIFIED 7 /* the type of node that EFA has */

/* Devices without a name. */

struct naming {
	struct map by_guid; /* the devices that are kept */
	bool has_named; /* some device has a name */
	bool all_have_guids; /* of those that have a name */
	unsigned int next_number;
};

static bool tells_part(const struct told_device *device)
{
	return device->is.facts[FACT_HCA_TYPE] || device->is.facts[FACT_PART];
}

/* A few labels, such as node_guid and fw_ver, are in other texts too, and in host files. */
static bool is_surely_output(const struct told_device *device)
{
	if (device->fact_count < FRAGMENT_FACTS_MIN)
		return false;
	each_told_port(port, device)
		if (port->is.facts[FACT_STATE] || port->is.facts[FACT_LINK_LAYER])
			return true;
	return tells_part(device);
}

/* Without its name, an output makes a device only if it cannot be about any other device. */
static bool is_device_of_its_own(const struct naming *naming, const struct told_device *device,
				 size_t kept)
{
	uint64_t guid = fact_number(&device->is, FACT_NODE_GUID, 0);

	if (!is_surely_output(device))
		return false;
	if (!naming->has_named && kept == 0)
		return true;
	return guid && tells_part(device) && naming->all_have_guids &&
		!map_get(&naming->by_guid, guid);
}

static void make_up_name(struct facts *facts, struct naming *naming, struct told_device *device)
{
	char name[2 * DEVICE_NAME_SIZE];
	const char *pattern;

	models_choose(facts, device);
	pattern = device->model ? device->model->device->name : "hca";
	do {
		snprintf(name, sizeof(name), "%.*s%u", (int)strcspn(pattern, "%"), pattern,
			 naming->next_number++);
	} while (facts_find_device(facts, name));
	facts_name_device(facts, device, name);
	notes_at(facts, device->is.place,
		 "the start of this output is missing, so the name %s is made up", name);
}

static void add_guid(struct facts *facts, struct naming *naming, struct told_device *device)
{
	uint64_t guid = fact_number(&device->is, FACT_NODE_GUID, 0);
	const struct told_device *other = map_get(&naming->by_guid, guid);

	if (!guid)
		naming->all_have_guids = false;
	else if (other && !after_prefix(device->is.name, "smi"))
		notes_at(facts, device->is.place,
			 "%s has the node GUID of %s, as a renamed device has; "
			 "both are kept",
			 device->is.name, other->is.name);
	else if (!other && map_put(&naming->by_guid, guid, device) < 0)
		snapshot_no_memory(facts->snapshot);
}

static void name_devices(struct facts *facts)
{
	struct naming naming = { .all_have_guids = true };
	size_t kept = 0;

	vec_each(device, &facts->devices) {
		if ((*device)->unnamed)
			continue;
		naming.has_named = true;
		add_guid(facts, &naming, *device);
	}
	vec_each(device, &facts->devices) {
		if (!(*device)->unnamed)
			continue;
		if (!is_device_of_its_own(&naming, *device, kept)) {
			notes_at(facts, (*device)->is.place,
				 "this part of an output is left out, as it names no device");
			continue;
		}
		make_up_name(facts, &naming, *device);
		add_guid(facts, &naming, *device);
		kept++;
	}
	map_free(&naming.by_guid);
}

/* Selecting. */

static bool is_skipped(const struct capture_options *options, const char *name)
{
	for (size_t i = 0; i < options->skip_count; i++)
		if (glob_matches(options->skip[i], name))
			return true;
	return false;
}

static void check_skip_pattern(struct facts *facts, const char *pattern)
{
	vec_each(device, &facts->devices)
		if (!(*device)->unnamed && glob_matches(pattern, (*device)->is.name))
			return;
	snapshot_fail(facts->snapshot, -ENODEV, "there is no device '%.80s' to skip", pattern);
}

/* `rdma` lists devices in the order of their indexes. Those that it does not list follow. */
static int compare_devices(const void *a, const void *b)
{
	const struct told_device *first = *(const struct told_device *const *)a;
	const struct told_device *second = *(const struct told_device *const *)b;
	uint32_t first_index = first->index ?: UINT32_MAX;
	uint32_t second_index = second->index ?: UINT32_MAX;

	if (first_index != second_index)
		return first_index < second_index ? -1 : 1;
	return strverscmp(first->is.name, second->is.name);
}

static void skip_device(struct facts *facts, struct told_device *device)
{
	snapshot_note(facts->snapshot, "%s: skipped", device->is.name);
	if (device->parent)
		device->parent->sub_device = NULL;
	if (device->sub_device)
		device->sub_device->parent = NULL;
}

static void keep_devices(struct facts *facts, const struct capture_options *options)
{
	size_t kept = 0;

	vec_each(entry, &facts->devices) {
		struct told_device *device = *entry;
		bool skipped = options && is_skipped(options, device->is.name);

		if (skipped)
			skip_device(facts, device);
		if (skipped || device->unnamed)
			vec_free(&device->ports);
		else
			facts->devices.items[kept++] = device;
	}
	facts->devices.len = kept;
}

void devices_list(struct facts *facts)
{
	name_devices(facts);
	keep_devices(facts, NULL);
	if (facts->devices.len)
		qsort(facts->devices.items, facts->devices.len, sizeof(struct told_device *),
		      compare_devices);
}

void devices_skip(struct facts *facts, const struct capture_options *options)
{
	for (size_t i = 0; i < options->skip_count; i++)
		check_skip_pattern(facts, options->skip[i]);
	keep_devices(facts, options);
}

/* From libibverbs to sysfs. */

/* Providers pad the numbers of a version with zeros in their own ways. */
static bool is_same_version(const char *first, const char *second)
{
	while (*first && *second) {
		char *first_end, *second_end;

		if (!isdigit((unsigned char)*first) || !isdigit((unsigned char)*second)) {
			if (*first++ != *second++)
				return false;
			continue;
		}
		if (strtoull(first, &first_end, 10) != strtoull(second, &second_end, 10))
			return false;
		first = first_end;
		second = second_end;
	}
	return true;
}

/* For a device without firmware, a provider prints zeros where sysfs has nothing. */
static void settle_fw_ver(struct facts *facts, struct subject *device)
{
	struct fact *verbs = device->facts[FACT_VERBS_FW_VER];
	const struct fact *sysfs = device->facts[FACT_FW_VER];

	if (!verbs || !verbs->text[strspn(verbs->text, "0.")])
		return;
	if (!sysfs)
		device->facts[FACT_FW_VER] = verbs;
	else if (!is_same_version(sysfs->text, verbs->text))
		facts_contradict(facts, device, "fw_ver", sysfs->place, verbs->place);
}

/* Only the drivers of Mellanox and of Omni-Path show hw_ver in the file hw_rev. */
static void settle_hw_rev(struct facts *facts, struct told_device *device)
{
	const struct fact *verbs = device->is.facts[FACT_VERBS_HW_VER];
	char text[sizeof("ffffffff")];

	if (!verbs || device->is.facts[FACT_HW_REV])
		return;
	snprintf(text, sizeof(text), "%x", (uint32_t)verbs->number);
	if (device->pci_vendor == PCI_VENDOR_MELLANOX ||
	    (device->model && same(device->model->name, "hfi1")))
		facts_tell_text(facts, &device->is, FACT_HW_REV, text, verbs->place);
	else if (verbs->number)
		notes_about(facts, device->is.name, "hw_ver is left out, as no file shows it");
}

/* Old versions print only the lower half of the flags. */
static void settle_cap_flags(struct facts *facts, struct told_device *device)
{
	const struct fact *lower = device->is.facts[FACT_VERBS_CAP_FLAGS];
	uint64_t of_model = device->model ? device->model->device->attr.cap_flags : 0;

	if (lower && !device->is.facts[FACT_CAP_FLAGS])
		facts_tell_number(facts, &device->is, FACT_CAP_FLAGS,
				  (of_model & ~(uint64_t)UINT32_MAX) | lower->number, lower->place);
}

/* Old versions of ibv_devinfo print an unspecified link layer, as that of EFA, as InfiniBand. */
static void settle_link_layers(struct told_device *device)
{
	if (fact_number(&device->is, FACT_NODE_TYPE, 0) != NODE_UNSPECIFIED)
		return;
	each_told_port(port, device) {
		struct fact *link_layer = port->is.facts[FACT_LINK_LAYER];

		if (link_layer && link_layer->number == LINK_LAYER_INFINIBAND)
			link_layer->number = LINK_LAYER_UNKNOWN;
	}
}

/* The part number of a Mellanox adapter is its PCI id. */
static void compare_part_with_function(struct facts *facts, struct told_device *device)
{
	const struct fact *part = device->is.facts[FACT_PART];
	const struct fact *id = device->function ? device->function->is.facts[FACT_PCI_DEVICE] :
						   NULL;

	if (part && id && part->number != id->number && device->pci_vendor == PCI_VENDOR_MELLANOX)
		notes_at(facts, part->place,
			 "the part number of %s differs from the PCI id on %s, which is kept",
			 device->is.name, notes_place(facts, id->place));
}

void devices_settle(struct facts *facts, struct told_device *device)
{
	const char *reason = device->parent ? NULL : models_choose(facts, device);

	if (reason && device->model)
		notes_about(facts, device->is.name, "simulated as %s, the nearest model: %s",
			    device->model->name, reason);
	else if (reason)
		notes_about(facts, device->is.name, "simulated by the generic driver: %s", reason);
	if (strstr(device->is.name, "_bond_"))
		notes_about(facts, device->is.name,
			    "the replay has no bonds, so this is a plain device there");
	compare_part_with_function(facts, device);
	settle_link_layers(device);
	settle_fw_ver(facts, &device->is);
	settle_hw_rev(facts, device);
	settle_cap_flags(facts, device);
}
