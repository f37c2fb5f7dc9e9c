/*
 * The world as a whole: building it, indexing its PCI functions, and announcing what changes in it.
 */
#include "model/world.h"

#include <stdio.h>

#include "base/hash.h"
#include "model/adapter.h"
#include "model/faults.h"
#include "model/kernel_log.h"
#include "model/pci.h"
#include "model/spot.h"
#include "model/traffic.h"

#define COUNTS_ANNOUNCED_EVERY_NS (100 * NS_PER_MS)

void world_init(struct world *world, bool manual_clock)
{
	*world = (struct world){
		.clock = { .manual = manual_clock, .origin = real_time(), .limit = NEVER },
	};
}

static int index_function_under(struct multimap *index, uint64_t key, struct pci_function *function)
{
	if (id_table_get(multimap_get(index, key), function->number))
		return 0;
	return multimap_add(index, key, function->number, function);
}

static int index_function(struct world *world, struct pci_function *function)
{
	const struct pci_config *config = function->config;
	const struct pci_function *relatives[] = { function->bridge ?: function->root_owner,
						   function->physfn, function->driver_owner };
	char bus[sizeof(config->root)];
	const char *names[5] = { config->address };
	size_t count = 1;

	if (pci_is_bridge(function)) {
		snprintf(bus, sizeof(bus), "%04x:%02x", config->domain, config->secondary_bus);
		names[count++] = bus;
	}
	if (function->root_owner == function) {
		names[count++] = config->root;
		names[count++] = config->root + strlen("pci");
	}
	if (function->driver_owner == function)
		names[count++] = config->driver;

	for (size_t i = 0; i < count; i++)
		if (index_function_under(&world->functions_by_name, hash_string(names[i]),
					 function) < 0)
			return -ENOMEM;
	for (size_t i = 0; i < ARRAY_SIZE(relatives); i++)
		if (relatives[i] &&
		    index_function_under(&world->functions_by_relative, relatives[i]->number,
					 function) < 0)
			return -ENOMEM;
	return 0;
}

static void unindex_vf(struct world *world, const struct pci_function *function)
{
	const struct pci_function *relatives[] = { function->bridge ?: function->root_owner,
						   function->physfn, function->driver_owner };

	multimap_remove(&world->functions_by_name, hash_string(function->config->address),
			function->number, function);
	for (size_t i = 0; i < ARRAY_SIZE(relatives); i++)
		if (relatives[i])
			multimap_remove(&world->functions_by_relative, relatives[i]->number,
					function->number, function);
}

const struct id_table *world_functions_called(const struct world *world, const char *name)
{
	return multimap_get(&world->functions_by_name, hash_string(name));
}

const struct id_table *world_functions_under(const struct world *world,
					     const struct pci_function *function)
{
	return multimap_get(&world->functions_by_relative, function->number);
}

int world_add_vf(struct world *world, const struct pci_config *config, struct arena *arena)
{
	struct pci_function *function = pci_functions_append(world, config);

	if (!function)
		return -ENOMEM;
	if (index_function(world, function) < 0) {
		unindex_vf(world, function);
		function->physfn->virtfn_count--;
		*function = (struct pci_function){ 0 };
		world->function_count--;
		return -ENOMEM;
	}
	function->arena = *arena;
	*arena = (struct arena){ 0 };
	return 0;
}

int world_build(struct world *world, const struct host_config *config, struct rdmasim_error *err)
{
	world->config = config;
	if (pci_functions_build(world) < 0 || kernel_build(world) < 0) {
		world_clear(world);
		return error_no_memory(err);
	}

	for (uint32_t i = 0; i < config->function_count; i++) {
		if (index_function(world, &world->functions[i]) < 0) {
			world_clear(world);
			return error_no_memory(err);
		}
	}
	for (uint32_t i = 0; i < config->device_count; i++) {
		struct adapter *adapter;
		int ret = adapter_add(world, &config->devices[i], &adapter, err);

		if (ret < 0) {
			world_clear(world);
			return ret;
		}
	}
	return 0;
}

void world_clear(struct world *world)
{
	/* A sub-device is newer than its parent, and must go first. */
	while (world->adapters.len)
		adapter_remove(world->adapters.items[world->adapters.len - 1]);
	netdevs_free(world);
	kernel_clear(world);
	text_index_free(&world->adapter_names);
	multimap_free(&world->functions_by_name);
	multimap_free(&world->functions_by_relative);
	pci_functions_free(world);
	world->vf_numbering = (struct vf_numbering){ 0 };
	world->config = NULL;
}

void world_release(struct world *world)
{
	world_clear(world);
	wait_cancel(&world->counts_timer);
	wait_cancel(&world->plans_timer);
	vec_free(&world->adapters);
	vec_free(&world->observers);
	region_log_release(&world->reshapes);
	faults_free(TAKE(world->faults));
	hit_log_release(&world->hits);
	kernel_log_release(&world->log);
	numa_release(&world->numa);
	accesses_clear(&world->accesses);
	map_free_with_values(&world->access_names);
}

void world_advance(struct world *world, uint64_t ns)
{
	world->clock.manual_now += ns;
	world_emit(world, TIME_PASSED);
}

int world_observe(struct world *world, struct observer *observer)
{
	return vec_push(&world->observers, observer);
}

void world_unobserve(struct world *world, struct observer *observer)
{
	vec_remove_value(&world->observers, observer);
}

uint32_t world_region_of_function(const struct pci_function *function)
{
	return function->number;
}

/* If the serial number wraps, regions merge, which does no harm. */
uint32_t world_region_of_adapter(const struct adapter *adapter)
{
	if (adapter->function)
		return world_region_of_function(adapter->function);
	return adapter->world->function_room + 1 + adapter->serial;
}

const struct pci_function *world_function_of_region(const struct world *world, uint32_t region)
{
	if (region > world->function_count)
		return NULL;
	return pci_function_by_number(world->functions, region);
}

const struct adapter *world_adapter_of_region(const struct world *world, uint32_t region)
{
	return world_adapter_by_serial(world, region - world->function_room - 1);
}

const struct adapter *world_adapter_by_serial(const struct world *world, uint32_t serial)
{
	struct adapter **found = vec_find(&world->adapters, (*it)->serial, serial);

	return found ? *found : NULL;
}

size_t world_position_of_adapter(const struct adapter *adapter)
{
	return vec_lower_bound(&adapter->world->adapters, (*it)->serial, adapter->serial);
}

/* A netdev that several adapters have may pass from one to another, under its software devices. */
static void log_sharers(struct world *world, const struct netdev *netdev)
{
	if (!netdev || netdev->possible_owners.len < 2)
		return;
	vec_each(port, &netdev->possible_owners)
		region_log_add(&world->reshapes, world_region_of_adapter((*port)->adapter));
	vec_each(port, &netdev->software_ports)
		region_log_add(&world->reshapes, world_region_of_adapter((*port)->adapter));
}

/*
 * A change of a virtual function may show in its physical one. A change of that may show in all its
 * virtual functions, whose regions also hold its links virtfnN.
 */
static void log_relatives(struct world *world, const struct pci_function *function)
{
	if (function->physfn) {
		region_log_add(&world->reshapes, world_region_of_function(function->physfn));
		return;
	}
	for (uint32_t i = 0; i < function->virtfn_count; i++)
		region_log_add(&world->reshapes, world_region_of_function(function->virtfns[i]));
}

static void log_regions(struct world *world, const struct change *change)
{
	if (!change->adapter) {
		region_log_add(&world->reshapes, REGION_ANY);
		return;
	}
	region_log_add(&world->reshapes, world_region_of_adapter(change->adapter));
	if (change->adapter->function)
		log_relatives(world, change->adapter->function);
	each_port(port, change->adapter)
		log_sharers(world, port->netdev);
}

/* The functions of a card share their link with each other, and with the bridge above them. */
static void add_card(struct region_set *set, const struct world *world,
		     const struct pci_function *function)
{
	if (!function->bridge || function->physfn)
		return;
	region_set_add(set, world_region_of_function(function->bridge));
	id_table_each(const struct pci_function, other,
		      world_functions_under(world, function->bridge))
		if (!other->physfn)
			region_set_add(set, world_region_of_function(other));
}

/* A sub-device shows its parent's tables and counters, and a software port its netdev's link. */
static void add_adapter_and_followers(struct region_set *set, const struct adapter *adapter)
{
	const struct adapter *whole = adapter->parent ?: adapter;

	region_set_add(set, world_region_of_adapter(adapter));
	region_set_add(set, world_region_of_adapter(whole));
	for (const struct adapter *child = whole->children; child; child = child->next_child)
		region_set_add(set, world_region_of_adapter(child));
	each_port(port, adapter) {
		if (!hw_port_owns_netdev(port))
			continue;
		vec_each(upper, &port->netdev->software_ports)
			region_set_add(set, world_region_of_adapter((*upper)->adapter));
	}
}

static bool has_traffic(const struct adapter *adapter)
{
	each_port(port, adapter)
		if (port->traffic.rate[TX].amount || port->traffic.rate[RX].amount)
			return true;
	return false;
}

/* The change has added the regions from @first_reshape on to the log. */
static void add_changed_regions(struct region_set *set, const struct world *world,
				const struct change *change, uint64_t first_reshape)
{
	const struct adapter *adapter = change->adapter;

	if (change->is_of_time) {
		vec_each(each, &world->adapters)
			if (has_traffic(*each))
				add_adapter_and_followers(set, *each);
		return;
	}
	if (!adapter)
		set->all = true;
	for (uint64_t number = first_reshape; number < world->reshapes.count && !set->all; number++)
		region_set_add(set, region_log_get(&world->reshapes, number));
	if (!adapter || set->all)
		return;
	add_adapter_and_followers(set, adapter);
	if (change_reshapes_tree(change) && adapter->function)
		add_card(set, world, adapter->function);
}

static void record_spot(struct world *world, const struct change *change)
{
	uint32_t region = world_region_of_adapter(change->adapter);

	if (change_reshapes_tree(change))
		region_log_add_spot(&world->reshapes, region, spot_copy(change->spot));
	list_each(watch, &world->watches, link)
		region_set_add_spot(&watch->changed, region, spot_copy(change->spot));
}

static void record_regions(struct world *world, const struct change *change)
{
	uint64_t first_reshape = world->reshapes.count;

	if (change_reshapes_tree(change))
		log_regions(world, change);
	list_each(watch, &world->watches, link)
		add_changed_regions(&watch->changed, world, change, first_reshape);
}

void world_emit(struct world *world, const struct change *change)
{
	if (change->spot)
		record_spot(world, change);
	else
		record_regions(world, change);
	kernel_log_change(world, change);
	world->waiting.changes++;
	wait_wake(&world->waiting);
	vec_each(observer, &world->observers)
		(*observer)->changed(*observer, change);
}

static void announce_counts(struct call *timer)
{
	struct world *world = container_of(timer, struct world, counts_timer);

	/* Any change wakes the whole queue, and so may end the wait early. */
	if (real_time() < timer->retry_at) {
		wait_park(&world->waiting, timer, announce_counts);
		return;
	}
	vec_each(adapter, &world->adapters) {
		if (!(*adapter)->has_new_counts)
			continue;
		(*adapter)->has_new_counts = false;
		world_emit(world, VALUES_CHANGED_OF(*adapter));
	}
}

void world_announce_counts_soon(struct adapter *adapter)
{
	struct world *world = adapter->world;

	adapter->has_new_counts = true;
	if (wait_is_parked(&world->counts_timer))
		return;
	world->counts_timer.retry_at = real_time() + COUNTS_ANNOUNCED_EVERY_NS;
	wait_park(&world->waiting, &world->counts_timer, announce_counts);
}

void world_warn(struct world *world, const char *format, ...)
{
	struct rdmasim_error message;
	va_list args;

	if (!world->warn)
		return;
	va_start(args, format);
	error_vwrite(&message, format, args);
	va_end(args);
	world->warn(world->warn_data, message.message);
}

bool world_counters_move(struct world *world)
{
	if (world->clock.manual)
		return false;
	vec_each(adapter, &world->adapters)
		each_port(port, *adapter)
			if (traffic_bits_per_second(port, TX) || traffic_bits_per_second(port, RX))
				return true;
	return false;
}
