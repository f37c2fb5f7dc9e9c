/* From the report of `accesses` to the devices that get faults, and what is touched of each. */
#include "sweep/touches.h"

#include <ctype.h>

#include "control/report.h"
#include "core/device.h"
#include "model/kernel_modules.h"
#include "model/pci.h"

/* A device that the tool looks at this many times as closely stands for its model better. */
#define MUCH_MORE 2

#define MODULE_PREFIX "module:"

/* The accesses that are no reads of a file. */
static const struct {
	const char *prefix;
	bool is_part_of_what;
	bool is_use;
} kinds[] = {
	{ .prefix = "list:", .is_use = true },
	{ .prefix = "write:" },
	{ .prefix = "netlink:", .is_use = true, .is_part_of_what = true },
	{ .prefix = "ethtool:", .is_use = true, .is_part_of_what = true },
	{ .prefix = "rtnetlink:", .is_use = true, .is_part_of_what = true },
	{ .prefix = "ioctl:", .is_use = true, .is_part_of_what = true },
	{ .prefix = "umad", .is_use = true, .is_part_of_what = true },
	{ .prefix = "driver:" },
	{ .prefix = "missing:" },
};

enum subject { OF_NO_NODE, OF_MODULES, OF_NETDEVS, OF_LOG };

/*
 * The accesses that belong to no device, but show something of each. A dump of addresses is not
 * among them, since libc makes one whenever it looks a host's name up.
 */
static const struct {
	const char *prefix;
	enum subject subject;
} node_accesses[] = {
	{ "/proc/modules", OF_MODULES },
	{ "/sys/module/", OF_MODULES },
	{ "/proc/net/", OF_NETDEVS },
	{ "/sys/class/net", OF_NETDEVS },
	{ "rtnetlink:GETLINK", OF_NETDEVS },
	{ "rtnetlink:GETSTATS", OF_NETDEVS },
	{ "/dev/kmsg", OF_LOG },
	{ "syslog", OF_LOG },
};

static enum subject subject_of(const char *access)
{
	const char *name = after_prefix(access, "list:") ?: access;

	for (size_t i = 0; i < ARRAY_SIZE(node_accesses); i++)
		if (after_prefix(name, node_accesses[i].prefix))
			return node_accesses[i].subject;
	return OF_NO_NODE;
}

static bool is_of_node(const char *access)
{
	return subject_of(access) != OF_NO_NODE;
}

static uint64_t key_of(const struct json_object *access)
{
	uint64_t key = hash_string(report_text(access, "device"));

	key = key * HASH_FNV_PRIME + hash_string(report_text(access, "port"));
	return key * HASH_FNV_PRIME + hash_string(report_text(access, "what"));
}

static uint64_t count_of(const struct json_object *access)
{
	return json_object_get_uint64(report_member(access, "count"));
}

static bool names_host(const struct json_object *access)
{
	return same(report_text(access, "device"), "-");
}

/* Moves a leading "ports/N/" from the touch's @what to its @port. */
static void split_port(struct touch *touch)
{
	const char *number = after_prefix(touch->what, "ports/");
	unsigned long port;
	char *end;

	if (!number || !isdigit((unsigned char)*number))
		return;
	port = strtoul(number, &end, 10);
	if (*end != '/')
		return;
	touch->port = port;
	touch->what = end + 1;
}

static int add_touch(struct touches *touches, struct touched_device *device,
		     const struct json_object *access, const struct map *at_start)
{
	const struct json_object *earlier = map_get(at_start, key_of(access));
	const struct json_object *port = report_member(access, "port");
	struct touch touch = {
		.access = arena_string(&touches->arena, report_text(access, "what")),
		.port = port ? json_object_get_uint64(port) : NO_PORT,
		.count = count_of(access),
		.is_read = true,
		.only_at_start = earlier && count_of(earlier) == count_of(access),
	};
	bool is_use = true;

	if (!touch.access)
		return -ENOMEM;
	touch.what = touch.access;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const char *rest = after_prefix(touch.access, kinds[i].prefix);

		if (!rest)
			continue;
		touch.is_read = false;
		is_use = kinds[i].is_use;
		if (!kinds[i].is_part_of_what)
			touch.what = rest;
	}
	if (names_host(access) && is_of_node(touch.access)) {
		touch.is_of_node = true;
		touch.is_read = false;
		is_use = false;
	}
	split_port(&touch);
	if (is_use)
		device->uses += touch.count;
	if (!touch.is_of_node)
		device->own_count++;
	return vec_push(&device->list, touch);
}

/* A leg stands for its bond. Returns NULL for a name that no device had at the start. */
static struct adapter *find_adapter(struct rdmasim_host *host, const char *name)
{
	id_table_each(struct adapter, adapter, adapters_called(&host->world, name)) {
		struct adapter *whole = adapter_whole(adapter);

		if (same(adapter->name, name) && whole->dev)
			return whole;
	}
	return NULL;
}

/* Adds the device unless it is there. Returns NULL if memory is short. */
static struct touched_device *find_device(struct touches *touches, struct adapter *adapter)
{
	const struct touched_device device = { .adapter = adapter,
					       .position = world_position_of_adapter(adapter) };
	size_t at = vec_lower_bound(&touches->devices, it->position, device.position);
	bool is_there = at < touches->devices.len && touches->devices.items[at].adapter == adapter;

	if (!is_there && vec_insert(&touches->devices, at, device) < 0)
		return NULL;
	return &touches->devices.items[at];
}

static int add_touch_of(struct touches *touches, struct adapter *adapter,
			const struct json_object *access, const struct map *at_start)
{
	struct touched_device *device = find_device(touches, adapter);

	return device ? add_touch(touches, device, access, at_start) : -ENOMEM;
}

static bool has_netdev(const struct adapter *adapter)
{
	each_port(port, adapter)
		if (hw_port_owns_netdev(port) && port->netdev->is_present)
			return true;
	return false;
}

static int add_to_every_device(struct touches *touches, struct rdmasim_host *host,
			       const struct json_object *access, const struct map *at_start)
{
	bool needs_netdev = subject_of(report_text(access, "what")) == OF_NETDEVS;

	vec_each(dev, &host->devices) {
		if (needs_netdev && !has_netdev((*dev)->adapter))
			continue;
		if (add_touch_of(touches, (*dev)->adapter, access, at_start) < 0)
			return -ENOMEM;
	}
	return 0;
}

int touches_read(struct touches *touches, struct rdmasim_host *host, const char *all,
		 const char *at_start)
{
	AUTO(report_free) struct json_object *list = json_tokener_parse(all);
	AUTO(report_free)
	struct json_object *start_list = json_tokener_parse(*at_start ? at_start : "[]");
	AUTO(map_free) struct map start = { 0 };
	struct json_object *access;
	bool has_module = false;

	if (!list || !start_list)
		return -ENOMEM;
	for (size_t i = 0; (access = report_element(start_list, i)); i++)
		if (map_put(&start, key_of(access), access) < 0)
			return -ENOMEM;
	for (size_t i = 0; (access = report_element(list, i)); i++) {
		struct adapter *adapter = find_adapter(host, report_text(access, "device"));

		if (adapter && count_of(access) > 0 &&
		    add_touch_of(touches, adapter, access, &start) < 0)
			return -ENOMEM;
	}
	touches->has_several_devices = touches->devices.len > 1;

	for (size_t i = 0; (access = report_element(list, i)); i++) {
		const char *what = report_text(access, "what");
		bool is_module = after_prefix(what, "/sys/module/") != NULL;

		/* One of the modules' many files stands for them all. */
		if (!names_host(access) || !count_of(access) || !is_of_node(what) ||
		    (is_module && has_module))
			continue;
		has_module = has_module || is_module;
		touches->has_module = touches->has_module || subject_of(what) == OF_MODULES;
		if (add_to_every_device(touches, host, access, &start) < 0)
			return -ENOMEM;
	}
	return 0;
}

static const char *model_of(const struct touched_device *device)
{
	const struct device_config *config = device->adapter->config;

	return config->model ?: config->driver->name;
}

static bool is_same_model(const struct touched_device *a, const struct touched_device *b)
{
	return same(model_of(a), model_of(b));
}

/* A bit for each protocol of the device's ports, and one if it is a virtual function. */
static uint32_t variant_of(const struct touched_device *device)
{
	const struct pci_function *function = device->adapter->function;
	uint32_t variant = function && function->physfn ? BIT(31) : 0;

	each_port(port, device->adapter)
		variant |= BIT(port->fixed.protocol);
	return variant;
}

static bool is_same_variant(const struct touched_device *a, const struct touched_device *b)
{
	return is_same_model(a, b) && variant_of(a) == variant_of(b);
}

static bool has_active_port(const struct touched_device *device)
{
	each_port(port, device->adapter)
		if (hw_port_link(port).state == RDMASIM_PORT_ACTIVE)
			return true;
	return false;
}

static bool is_better(const struct touched_device *device, const struct touched_device *chosen)
{
	if (device->own_count > MUCH_MORE * chosen->own_count)
		return true;
	return device->own_count >= chosen->own_count && has_active_port(device) &&
		!has_active_port(chosen);
}

/* Marks what an earlier device of the same model has had touched too. */
static int mark_covered(const struct touches *touches, struct touched_device *device)
{
	AUTO(map_free) struct map covered = { 0 };

	for (const struct touched_device *earlier = touches->devices.items; earlier < device;
	     earlier++) {
		if (!is_same_model(earlier, device))
			continue;
		vec_each(touch, &earlier->list)
			if (map_put(&covered, hash_string(touch->access), touch) < 0)
				return -ENOMEM;
	}
	vec_each(touch, &device->list)
		touch->is_covered = map_get(&covered, hash_string(touch->access));
	return 0;
}

int touches_choose_devices(struct touches *touches)
{
	struct touched_device *devices = touches->devices.items;
	size_t kept = 0;

	for (size_t i = 0; i < touches->devices.len; i++) {
		struct touched_device device = devices[i];
		size_t at = 0;

		while (at < kept && !is_same_variant(&devices[at], &device))
			at++;
		if (at == kept) {
			devices[kept++] = device;
		} else if (is_better(&device, &devices[at])) {
			vec_free(&devices[at].list);
			devices[at] = device;
		} else {
			vec_free(&device.list);
		}
	}
	touches->devices.len = kept;
	vec_each(device, &touches->devices)
		if (mark_covered(touches, device) < 0)
			return -ENOMEM;
	return 0;
}

static int add_module(struct touches *touches, struct rdmasim_host *host, const char *name)
{
	AUTO(text_free) struct text access = { 0 };
	struct touch touch = {
		.port = NO_PORT,
		.count = 1,
		.is_of_node = true,
		.is_guess = !touches->has_module,
	};

	if (text_printf(&access, MODULE_PREFIX "%s", name) < 0)
		return -ENOMEM;
	touch.access = arena_string(&touches->arena, text_string(&access));
	if (!touch.access)
		return -ENOMEM;
	touch.what = touch.access + strlen(MODULE_PREFIX);
	if (touches->devices.len == 0) {
		touches->are_guesses = true;
		if (!find_device(touches, host->devices.items[0]->adapter))
			return -ENOMEM;
	}
	return vec_push(&touches->devices.items[0].list, touch);
}

/* The loss of an adapter's driver would keep a tool from all its devices. */
static bool is_extra_module(const struct world *world, uint32_t module)
{
	vec_each(adapter, &world->adapters)
		if (kernel_module_of_device(world, (*adapter)->config) == module)
			return false;
	return kernel_module_is_loaded(world, module) &&
		!kernel_module_is_implied(kernel_module_name(world, module));
}

int touches_add_modules(struct touches *touches, struct rdmasim_host *host, bool may_guess)
{
	if (host->devices.len == 0 || (!touches->has_module && !may_guess))
		return 0;
	for (uint32_t module = 0; module < kernel_module_count(&host->world); module++) {
		const char *name = kernel_module_name(&host->world, module);

		if (is_extra_module(&host->world, module) && add_module(touches, host, name) < 0)
			return -ENOMEM;
	}
	return 0;
}

void touches_free(struct touches *touches)
{
	vec_each(device, &touches->devices)
		vec_free(&device->list);
	vec_free(&touches->devices);
	arena_free(&touches->arena);
}

uint64_t touches_count_uses(const struct world *world)
{
	uint64_t uses = 0;

	vec_each(adapter, &world->adapters)
		each_access(used, &(*adapter)->accesses)
			uses += used->count;
	return uses;
}

uint64_t touches_count_node_uses(const struct world *world)
{
	uint64_t uses = 0;

	each_access(used, &world->accesses)
		if (is_of_node(used->name))
			uses += used->count;
	return uses;
}

static bool gives_counters(const char *access)
{
	static const char *const parts[] = {
		"counters/", "counters_ext/", "STAT_GET", "statistics/", "STATS", "/proc/net/dev",
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (strstr(access, parts[i]))
			return true;
	return false;
}

uint64_t touches_count_counter_uses(const struct world *world)
{
	uint64_t uses = 0;

	vec_each(adapter, &world->adapters)
		each_access(used, &(*adapter)->accesses)
			if (gives_counters(used->name))
				uses += used->count;
	return uses;
}

bool touches_include_counters(const struct touches *touches)
{
	vec_each(device, &touches->devices)
		vec_each(touch, &device->list)
			if (gives_counters(touch->access))
				return true;
	return false;
}
