/* Adding adapters to the world, plugging them, and taking them out again. */
#include "model/adapter.h"

#include "base/hash.h"
#include "model/faults.h"
#include "model/sriov.h"

/* An adapter is always in the index under these two names. They may be the same. */
static bool is_lasting_name(const struct adapter *adapter, const char *name)
{
	return same(name, adapter->config->name) ||
		(adapter->function && same(name, adapter->function->config->address));
}

static int index_name(struct adapter *adapter, const char *name)
{
	struct world *world = adapter->world;

	if (multimap_add(&world->adapters_by_name, hash_string(name), adapter->serial, adapter) < 0)
		return -ENOMEM;
	text_index_add(&world->adapter_names, name, adapter->serial, adapter);
	return 0;
}

static void unindex_name(struct adapter *adapter, const char *name)
{
	struct world *world = adapter->world;

	multimap_remove(&world->adapters_by_name, hash_string(name), adapter->serial, adapter);
	text_index_remove(&world->adapter_names, name, adapter->serial, adapter);
}

static int index_lasting_names(struct adapter *adapter)
{
	if (index_name(adapter, adapter->config->name) < 0)
		return -ENOMEM;
	if (!adapter->function || same(adapter->config->name, adapter->function->config->address))
		return 0;
	return index_name(adapter, adapter->function->config->address);
}

int adapter_set_name(struct adapter *adapter, const char *name)
{
	if (!is_lasting_name(adapter, name) && index_name(adapter, name) < 0)
		return -ENOMEM;
	if (!is_lasting_name(adapter, adapter->name))
		unindex_name(adapter, adapter->name);
	copy_string(adapter->name, sizeof(adapter->name), name);
	return 0;
}

const struct id_table *adapters_called(const struct world *world, const char *name)
{
	return multimap_get(&world->adapters_by_name, hash_string(name));
}

static void add_names(struct text_index *index, struct adapter *adapter)
{
	const char *first_name = adapter->config->name;

	text_index_add(index, first_name, adapter->serial, adapter);
	if (adapter->function && !same(first_name, adapter->function->config->address))
		text_index_add(index, adapter->function->config->address, adapter->serial, adapter);
	if (!is_lasting_name(adapter, adapter->name))
		text_index_add(index, adapter->name, adapter->serial, adapter);
}

const struct id_table *adapters_called_like(struct world *world, const char *pattern)
{
	struct text_index *index = &world->adapter_names;

	if (!index->is_kept && text_index_helps(pattern, PATTERN_FNMATCH)) {
		index->is_kept = true;
		vec_each(adapter, &world->adapters)
			add_names(index, *adapter);
	}
	return text_index_search(index, pattern, PATTERN_FNMATCH);
}

static void adapter_free(struct adapter *adapter)
{
	unindex_name(adapter, adapter->name);
	unindex_name(adapter, adapter->config->name);
	if (adapter->function)
		unindex_name(adapter, adapter->function->config->address);
	each_port(port, adapter)
		hw_port_release(port);
	file_rules_free(&adapter->file_rules);
	accesses_clear(&adapter->accesses);
	vec_each(label, &adapter->labels)
		free(label->text);
	vec_free(&adapter->labels);
	arena_free(&adapter->arena);
	faults_free(adapter->faults);
	free(adapter);
}
DEFINE_AUTO(adapter_free, struct adapter)

static int init_ports(struct adapter *adapter)
{
	const struct device_config *config = adapter->config;
	bool is_switch = config->attr.node_type == RDMASIM_NODE_SWITCH;

	for (uint32_t i = 0; i < adapter->port_count; i++) {
		struct hw_port *port = &adapter->ports[i];

		port->adapter = adapter;
		port->config = &config->ports[i];
		port->number = is_switch ? 0 : i + 1;
		port->traffic = port->config->traffic;
		port->counters.config = &port->config->counters;
		if (netdev_attach(port) < 0)
			return -ENOMEM;
	}
	return 0;
}

static void join_bond(struct adapter *leg)
{
	struct adapter **place;

	leg->bond = leg->world->adapters.items[leg->config->bond - 1];
	place = &leg->bond->legs;
	while (*place)
		place = &(*place)->next_leg;
	*place = leg;
}

int adapter_add(struct world *world, const struct device_config *config, struct adapter **added,
		struct rdmasim_error *err)
{
	size_t size = sizeof(struct adapter) + config->port_count * sizeof(struct hw_port);
	AUTO(adapter_free) struct adapter *adapter = calloc(1, size);
	int ret;

	if (!adapter)
		return error_no_memory(err);
	adapter->world = world;
	adapter->config = config;
	adapter->serial = world->adapters_added++;
	adapter->function = pci_function_by_number(world->functions, config->function);
	adapter->counters.config = &config->counters;
	adapter->port_count = config->port_count;
	copy_string(adapter->name, sizeof(adapter->name), config->name);
	if (index_lasting_names(adapter) < 0 || init_ports(adapter) < 0)
		return error_no_memory(err);
	ret = file_rules_load(adapter, err);
	if (ret < 0)
		return error_locate(err, ret, config->place);
	if (vec_push(&world->adapters, adapter) < 0)
		return error_no_memory(err);
	if (config->bond)
		join_bond(adapter);
	*added = TAKE(adapter);
	return 0;
}

struct adapter *adapter_add_temporary(struct world *world, const struct device_config *config,
				      struct arena *arena)
{
	struct adapter *adapter;

	if (world->adapters.len >= DEVICES_MAX || adapter_add(world, config, &adapter, NULL) < 0)
		return NULL;
	adapter->temporary = true;
	adapter->arena = *arena;
	*arena = (struct arena){ 0 };
	return adapter;
}

/* A child shares its parent's identity and PCI function. Its ports start as the parent's first. */
int adapter_add_child(struct adapter *parent, const struct device_config *own, uint32_t port_count,
		      struct adapter **added, struct rdmasim_error *err)
{
	AUTO(arena_free) struct arena arena = { 0 };
	struct device_config *config = arena_alloc(&arena, sizeof(*config));
	struct port_config *ports = arena_array(&arena, struct port_config, port_count);
	const struct hw_port *first = &parent->ports[0];
	struct adapter *child;
	int ret;

	if (!config || !ports)
		return error_no_memory(err);
	if (parent->world->adapters.len >= DEVICES_MAX)
		return error_set(err, -ENOMEM, "a host has at most %d devices", DEVICES_MAX);
	for (uint32_t i = 0; i < port_count; i++) {
		ports[i] = (struct port_config){
			.fixed = first->config->fixed,
			.attr = first->attr,
			.gids = first->config->gids,
			.gid_count = first->config->gid_count,
			.pkeys = first->config->pkeys,
			.pkey_count = first->config->pkey_count,
		};
	}
	*config = *parent->config;
	config->attr = parent->attr;
	copy_string(config->name, sizeof(config->name), own->name);
	config->place = own->place;
	config->counters.count = 0;
	config->files = own->files;
	config->file_count = own->file_count;
	config->ports = ports;
	config->port_count = port_count;

	ret = adapter_add(parent->world, config, &child, err);
	if (ret < 0)
		return ret;
	child->arena = arena;
	arena = (struct arena){ 0 };
	child->parent = parent;
	child->next_child = parent->children;
	parent->children = child;
	*added = child;
	return 0;
}

void adapter_remove(struct adapter *adapter)
{
	for (struct adapter *child = TAKE(adapter->children), *next; child; child = next) {
		next = child->next_child;
		child->parent = NULL;
		adapter_remove(child);
	}
	if (adapter->parent) {
		struct adapter **place = &adapter->parent->children;

		while (*place != adapter)
			place = &(*place)->next_child;
		*place = adapter->next_child;
	}
	vec_remove_value(&adapter->world->adapters, adapter);
	adapter_free(adapter);
}

/* The pointer to @adapter in its function's list, or else the pointer that ends the list. */
static struct adapter **place_on_function(struct adapter *adapter)
{
	struct adapter **place = &adapter->function->adapters;

	while (*place && *place != adapter)
		place = &(*place)->next_on_function;
	return place;
}

static void start_as_parent_is(struct adapter *child)
{
	child->attr = child->parent->attr;
	each_port(port, child)
		port->attr = child->parent->ports[0].attr;
}

int adapter_plug(struct adapter *adapter)
{
	struct pci_function *function = adapter->function;

	adapter->attr = adapter->config->attr;
	adapter->verbs = adapter->config->verbs ? *adapter->config->verbs :
						  (struct verbs_config){ 0 };
	each_port(port, adapter)
		if (hw_port_reset(port) < 0)
			return -ENOMEM;
	if (adapter->parent)
		start_as_parent_is(adapter);
	sriov_take_link(adapter);
	adapter->plugged = true;
	if (function && function->physfn && !pci_is_present(function))
		function->physfn->vfs_present++;
	if (function)
		*place_on_function(adapter) = adapter;
	world_emit(adapter->world, LAYOUT_CHANGED_OF(adapter));
	return 0;
}

void adapter_unplug(struct adapter *adapter)
{
	adapter->plugged = false;
	if (adapter->function) {
		*place_on_function(adapter) = TAKE(adapter->next_on_function);
		if (!pci_is_present(adapter->function))
			pci_leave_bus(adapter->world, adapter->function);
	}
	world_emit(adapter->world, LAYOUT_CHANGED_OF(adapter));
}

void adapter_bind(struct adapter *adapter)
{
	adapter->bound = true;
	sriov_apply_identity(adapter);
	netdevs_appear(adapter);
	world_emit(adapter->world, LAYOUT_CHANGED_OF(adapter));
}

void adapter_unbind(struct adapter *adapter)
{
	each_port(port, adapter) {
		hw_port_catch_up(port);
		hw_port_unbind(port);
	}
	adapter->bound = false;
	netdevs_vanish(adapter);
	world_emit(adapter->world, LAYOUT_CHANGED_OF(adapter));
}

static void report_nothing(struct rdmasim_port *bound, struct rdmasim_port_attr *attr)
{
}

static void ignore_link(struct rdmasim_port *bound)
{
}

static void steer_nothing(struct rdmasim_port *bound, const struct rdmasim_packets *packets)
{
}

static const struct hw_port_hooks hooks_without_device = {
	.report_link = report_nothing,
	.link_came_up = ignore_link,
	.steer = steer_nothing,
};

void adapter_run_without_device(struct adapter *adapter)
{
	each_port(port, adapter)
		if (!port->hooks)
			hw_port_bind(port, &hooks_without_device, NULL);
}

void adapter_drop_device(struct adapter *adapter)
{
	each_port(port, adapter) {
		bool was_running = port->hooks != NULL;

		hw_port_unbind(port);
		if (was_running)
			port->hooks = &hooks_without_device;
	}
	hw_counters_clear(&adapter->counters);
}

enum adapter_state adapter_state(const struct adapter *adapter)
{
	if (adapter->dev)
		return ADAPTER_REGISTERED;
	if (adapter->bound)
		return ADAPTER_BOUND;
	return adapter->plugged ? ADAPTER_PLUGGED : ADAPTER_UNPLUGGED;
}

const char *adapter_state_text(const struct adapter *adapter)
{
	static const char *const texts[] = {
		[ADAPTER_UNPLUGGED] = "unplugged",
		[ADAPTER_PLUGGED] = "not bound to a driver",
		[ADAPTER_BOUND] = "without an RDMA device",
		[ADAPTER_REGISTERED] = "plugged",
	};

	return texts[adapter_state(adapter)];
}

struct adapter *adapter_next_of(const struct world *world, const struct pci_function *function,
				const struct adapter *previous)
{
	const struct id_table *called = adapters_called(world, function->config->address);
	struct adapter *next = id_table_at_least(called, previous ? previous->serial + 1 : 0);

	while (next && (next->function != function || next->parent))
		next = id_table_at_least(called, next->serial + 1);
	return next;
}

char *adapter_label(struct adapter *adapter, size_t offset)
{
	struct label added = { .offset = offset };

	vec_each(label, &adapter->labels)
		if (label->offset == offset)
			return label->text;
	added.text = calloc(1, LABEL_SIZE);
	if (added.text && vec_push(&adapter->labels, added) < 0)
		free(TAKE(added.text));
	return added.text;
}

struct hw_port *adapter_port(struct adapter *adapter, uint32_t number)
{
	uint32_t position;

	if (!adapter->port_count)
		return NULL;
	position = number - adapter->ports[0].number;
	return position < adapter->port_count ? &adapter->ports[position] : NULL;
}

/* The newest other software device on the netdev of @port, if the netdev goes with that port. */
static struct adapter *newest_on_netdev(const struct hw_port *port)
{
	if (!hw_port_owns_netdev(port) || netdev_outlasts(port->netdev, port->adapter))
		return NULL;
	for (size_t i = port->netdev->software_ports.len; i > 0; i--) {
		struct adapter *upper = port->netdev->software_ports.items[i - 1]->adapter;

		if (upper->plugged && upper != port->adapter)
			return upper;
	}
	return NULL;
}

struct adapter *adapter_newest_dependant(const struct adapter *adapter)
{
	struct adapter *newest = adapter->children;

	while (newest && !newest->plugged)
		newest = newest->next_child;
	each_port(port, adapter) {
		struct adapter *upper = newest_on_netdev(port);

		if (upper && (!newest || upper->serial > newest->serial))
			newest = upper;
	}
	return newest;
}
