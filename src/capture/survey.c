/* Finding the devices in a snapshot, with their ports, counters and character devices. */
#include "capture/survey.h"

#include <ctype.h>
#include <stdio.h>

#include "base/glob.h"
#include "model/codes.h"

const char *survey_keep(struct survey *survey, const char *text)
{
	char *copy = snapshot_alloc(survey->snapshot, strlen(text) + 1);

	return copy ? memcpy(copy, text, strlen(text) + 1) : "";
}

const char *survey_name(struct survey *survey, const char *name)
{
	AUTO(text_free) struct text scrubbed = { 0 };

	if (!survey->snapshot->aliases)
		return survey_keep(survey, name);
	if (anonymize_text(survey->snapshot->aliases, name, &scrubbed) < 0)
		snapshot_no_memory(survey->snapshot);
	return survey_keep(survey, text_string(&scrubbed));
}

static bool holds_devices(struct snapshot *snapshot, struct item *dir)
{
	each_item(entry, snapshot, dir) {
		struct item *device = item_at(snapshot, dir, entry->name);

		if (item_child(snapshot, device, "ports") ||
		    item_child(snapshot, device, "node_guid"))
			return true;
	}
	return false;
}

/* The source may start at any level above the devices, and may be wrapped in one folder. */
static struct item *locate(struct snapshot *snapshot)
{
	static const char *const places[] = { "sys/class/infiniband", "class/infiniband",
					      "infiniband", "." };
	struct item *root = &snapshot->root;

	if (snapshot->live)
		return item_at(snapshot, root, "class/infiniband");
	for (size_t i = 0; i < ARRAY_SIZE(places) - snapshot->partial; i++) {
		bool unmistakable = strchr(places[i], '/');
		struct item *dir = item_at(snapshot, root, places[i]);

		if (dir && (unmistakable || holds_devices(snapshot, dir)))
			return dir;
		each_item(wrapper, snapshot, root) {
			dir = item_at(snapshot, wrapper, places[i]);
			if (dir && (unmistakable || holds_devices(snapshot, dir)))
				return dir;
		}
	}
	return NULL;
}

static uint32_t numbers_end(struct snapshot *snapshot, struct item *dir, uint32_t limit)
{
	uint32_t end = 0;

	each_item(entry, snapshot, dir) {
		const char *name = entry->name;

		if (!name[strspn(name, "0123456789")] && strtoul(name, NULL, 10) < limit)
			end = MAX(end, strtoul(name, NULL, 10) + 1);
	}
	return end;
}

uint32_t table_size(struct snapshot *snapshot, struct item *dir)
{
	return numbers_end(snapshot, dir, TABLE_SIZE_MAX);
}

static void find_ports(struct snapshot *snapshot, struct found_device *device)
{
	struct item *ports = item_child(snapshot, device->dir, "ports");
	uint32_t end = numbers_end(snapshot, ports, PORTS_MAX + 1);
	const char *type = item_line(snapshot, device->dir, "node_type");

	if (!type || code_parse(type, node_type_names, &device->node_type, NULL) < 0 ||
	    (device->node_type == RDMASIM_NODE_SWITCH && end > 1))
		device->node_type = RDMASIM_NODE_CA;
	device->ports = snapshot_alloc(snapshot, MAX(end, 1) * sizeof(*device->ports));
	device->port_count = device->ports ? MAX(end, 2) - 1 : 0;
	each_found_port(port, device) {
		char name[16];

		port->number = port - device->ports + (device->node_type != RDMASIM_NODE_SWITCH);
		snprintf(name, sizeof(name), "%u", port->number);
		port->dir = item_child(snapshot, ports, name);
	}
}

/* A copy may lack the link `device`, and still have the device in its place below the function. */
static struct item *find_function(struct snapshot *snapshot, struct item *dir)
{
	struct item *function = item_at(snapshot, dir, "device");

	if (!function && dir->parent && same(dir->parent->name, "infiniband"))
		function = dir->parent->parent;
	if (function && is_pci_address(function->name, strlen(function->name)))
		return function;
	return item_child(snapshot, function, "vendor") ? function : NULL;
}

static bool is_skipped(const struct capture_options *options, const char *name)
{
	for (size_t i = 0; i < options->skip_count; i++)
		if (glob_matches(options->skip[i], name))
			return true;
	return false;
}

/* A mistyped name would get the very device read that was to be left alone. */
static void check_skips(struct survey *survey, const struct capture_options *options)
{
	for (size_t i = 0; i < options->skip_count; i++) {
		bool found = false;

		each_item(entry, survey->snapshot, survey->devices_dir)
			found |= glob_matches(options->skip[i], entry->name);
		if (!found)
			snapshot_fail(survey->snapshot, -ENODEV,
				      "there is no device '%.80s' to skip", options->skip[i]);
	}
}

static void add_device(struct survey *survey, const char *name)
{
	struct snapshot *snapshot = survey->snapshot;
	struct found_device device = {
		.source_name = name,
		.name = survey_name(survey, name),
		.dir = item_at(snapshot, survey->devices_dir, name),
		.index = UINT32_MAX,
	};
	size_t len = strlen(device.name);

	if (!device.dir) {
		snapshot_note(snapshot, "%s: left out, as its link leads to nothing in the source",
			      name);
	} else if (len >= DEVICE_NAME_SIZE || !is_text(device.name, len) || strchr(name, '%')) {
		snapshot_note(snapshot, "%s: left out, as no device can have that name", name);
	} else if (survey->devices.len == DEVICES_MAX) {
		snapshot_fail(snapshot, -EFBIG, "there are more than the limit of %d devices",
			      DEVICES_MAX);
	} else if (device.dir->type == S_IFDIR) {
		item_line(snapshot, device.dir, "node_desc"); /* the host's name, before its uses */
		device.function = find_function(snapshot, device.dir);
		find_ports(snapshot, &device);
		survey_push(survey, &survey->devices, device);
	}
}

/* Notes what one entry of infiniband_verbs or infiniband_mad says about its device. */
static void take_client(struct survey *survey, struct item *dir, const char *name)
{
	struct snapshot *snapshot = survey->snapshot;
	struct item *client = item_at(snapshot, dir, name);
	const char *owner = item_line(snapshot, client, "ibdev");
	uint64_t number = 0;

	item_number(snapshot, client, "port", PORTS_MAX, &number);
	vec_each(device, &survey->devices) {
		if (!owner || !same(device->source_name, owner))
			continue;
		if (after_prefix(name, "uverbs")) {
			device->has_uverbs = survey->verbs_listed = true;
			item_number(snapshot, client, "abi_version", UINT32_MAX,
				    &device->uverbs_abi);
		}
		each_found_port(port, device) {
			port->has_umad |= port->number == number && after_prefix(name, "umad");
			port->has_issm |= port->number == number && after_prefix(name, "issm");
		}
	}
}

static void take_clients(struct survey *survey, const char *class, enum module module)
{
	struct snapshot *snapshot = survey->snapshot;
	struct item *dir = item_at(snapshot, survey->classes, class);

	/* That a copy lacks a class says nothing about the machine. */
	if (dir || !snapshot->live)
		survey->modules |= module;
	each_item(entry, snapshot, dir)
		take_client(survey, dir, entry->name);
	for (size_t i = 0; !dir && i < survey->devices.len; i++) {
		struct item *own = item_child(snapshot, survey->devices.items[i].function, class);

		each_item(entry, snapshot, own)
			take_client(survey, own, entry->name);
	}
}

const struct found_counter *find_counter(const struct counter_set *set, const char *name)
{
	vec_each(counter, &set->all)
		if (same(counter->name, name))
			return counter;
	return NULL;
}

const struct counter_set *first_port_counters(const struct found_device *device)
{
	each_found_port(port, device)
		if (port->counters.all.len)
			return &port->counters;
	return &device->ports[0].counters;
}

/* Without netlink's list, a counter is any file that holds a number, or whose read failed. */
static void take_counters(struct survey *survey, struct item *owner, struct counter_set *set)
{
	struct snapshot *snapshot = survey->snapshot;

	set->dir = item_child(snapshot, owner, "hw_counters");
	vec_each(counter, &set->all)
		item_number(snapshot, set->dir, counter->name, UINT64_MAX, &counter->value);
	each_item(file, snapshot, set->ordered ? NULL : set->dir) {
		struct found_counter counter = { file->name };

		if (same(file->name, "lifespan") || !is_text(file->name, strlen(file->name)) ||
		    !item_read(snapshot, file) || set->all.len == COUNTERS_MAX)
			continue;
		if (item_number(snapshot, set->dir, file->name, UINT64_MAX, &counter.value) ||
		    (file->error && file->error != -EACCES))
			survey_push(survey, &set->all, counter);
	}
}

/* The default of 10 ms shows as 12 with 250 ticks a second, where all are multiples of 4. */
static void weigh_lifespan(struct survey *survey, const struct counter_set *set, bool *other)
{
	uint64_t ms;

	if (!item_number(survey->snapshot, set->dir, "lifespan", LIFESPAN_MAX_MS, &ms))
		return;
	*other |= ms % 4 != 0;
	survey->hz = *other ? 1000 : ms == 12 ? 250 : survey->hz;
}

static void take_devices(struct survey *survey)
{
	bool other_hz = false;

	vec_each(device, &survey->devices) {
		take_counters(survey, device->dir, &device->counters);
		weigh_lifespan(survey, &device->counters, &other_hz);
		each_found_port(port, device) {
			take_counters(survey, port->dir, &port->counters);
			weigh_lifespan(survey, &port->counters, &other_hz);
			if (item_child(survey->snapshot, port->dir, "cm_rx_msgs"))
				survey->modules |= MODULE_CM;
		}
	}
}

static int by_index(const void *a, const void *b)
{
	const struct found_device *x = a, *y = b;

	return x->index != y->index ? (x->index > y->index) - (x->index < y->index) :
				      strverscmp(x->source_name, y->source_name);
}

void survey_host(struct survey *survey, const struct capture_options *options)
{
	struct snapshot *snapshot = survey->snapshot;

	survey->hz = 1000;
	survey->devices_dir = locate(snapshot);
	survey->classes = survey->devices_dir ? survey->devices_dir->parent : NULL;
	check_skips(survey, options);
	each_item(entry, snapshot, survey->devices_dir) {
		if (is_skipped(options, entry->name))
			snapshot_note(snapshot, "%s: skipped", entry->name);
		else
			add_device(survey, entry->name);
	}
	if (!survey->devices.len || snapshot->failure)
		return;
	take_clients(survey, "infiniband_verbs", MODULE_UVERBS);
	take_clients(survey, "infiniband_mad", MODULE_UMAD);
	if (!snapshot->live || access("/dev/infiniband/rdma_cm", F_OK) == 0)
		survey->modules |= MODULE_RDMA_CM;
	if (snapshot->live)
		ask_netlink(survey);
	qsort(survey->devices.items, survey->devices.len, sizeof(struct found_device), by_index);
	take_devices(survey);
	recognise_drivers(survey);
}

void survey_free(struct survey *survey)
{
	vec_each(device, &survey->devices) {
		each_found_port(port, device)
			vec_free(&port->counters.all);
		vec_free(&device->counters.all);
		vec_free(&device->rules);
	}
	vec_free(&survey->devices);
	vec_free(&survey->models);
}
