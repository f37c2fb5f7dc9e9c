/* The host: its clock, its drivers, and its list of devices. */
#include "core/host.h"

#include "base/names.h"
#include "base/text.h"
#include "base/time.h"
#include "core/device.h"
#include "hardware/adapter.h"

void host_init(struct rdmasim_host *host, bool manual_clock)
{
	*host = (struct rdmasim_host){
		.clock = { .manual = manual_clock, .origin = real_time(), .limit = NEVER },
	};
}

static void remove_adapters(struct rdmasim_host *host)
{
	while (host->adapters.len)
		adapter_destroy(host->adapters.items[host->adapters.len - 1]);
	free(TAKE(host->function_users));
	host->next_index = 0;
	host->config = NULL;
}

int host_adopt(struct rdmasim_host *host, const struct host_config *config,
	       struct rdmasim_error *err)
{
	int ret = 0;

	host->function_users = calloc(config->function_count + 1, sizeof(*host->function_users));
	if (!host->function_users)
		return error_no_memory(err);
	host->config = config;
	host->exclusive = config->exclusive;
	host->clock.origin = real_time();

	for (uint32_t i = 0; i < config->device_count && ret == 0; i++) {
		struct adapter *adapter;

		ret = adapter_add(host, &config->devices[i], &adapter, err);
		if (ret == 0)
			ret = device_plug(adapter, config->devices[i].place, err);
	}
	if (ret < 0)
		remove_adapters(host);
	return ret;
}

void host_release(struct rdmasim_host *host)
{
	remove_adapters(host);
	vec_free(&host->drivers);
	vec_free(&host->adapters);
	vec_free(&host->devices);
	vec_free(&host->umads);
	vec_free(&host->uverbs);
	vec_free(&host->world.observers);
	map_free_with_values(&host->access_names);
	arena_free(&host->driver_copies);
}

uint64_t host_now(const struct rdmasim_host *host)
{
	const struct clock *clock = &host->clock;
	uint64_t now = clock->manual ? clock->manual_now : real_time() - clock->origin;

	return MIN(now, clock->limit);
}

uint64_t host_ticks(const struct rdmasim_host *host)
{
	return (unsigned __int128)host_now(host) * host->config->hz / NS_PER_S;
}

const struct rdmasim_driver *host_find_driver(const struct rdmasim_host *host, const char *name)
{
	vec_each(driver, &host->drivers)
		if (same_word((*driver)->name, name))
			return *driver;
	return NULL;
}

int rdmasim_host_add_driver(struct rdmasim_host *host, const struct rdmasim_driver *driver,
			    struct rdmasim_error *err)
{
	struct rdmasim_driver whole = { 0 }, *copy;
	size_t capabilities = 0;

	memcpy(&whole, driver, MIN(driver->size, sizeof(whole)));
	if (!whole.name || !whole.name_pattern || !whole.probe)
		return error_set(err, -EINVAL,
				 "a driver needs its size, name, name_pattern and probe");
	while (whole.firmware && whole.firmware[capabilities].name)
		capabilities++;
	if (capabilities > 64)
		return error_set(err, -EINVAL, "%s: more than 64 firmware capabilities",
				 whole.name);
	if (host_find_driver(host, whole.name))
		return error_set(err, -EEXIST, "there is already a driver called %s", whole.name);

	copy = arena_alloc(&host->driver_copies, sizeof(*copy));
	if (!copy || vec_push(&host->drivers, copy) < 0)
		return error_no_memory(err);
	*copy = whole;
	return 0;
}

size_t host_device_position(const struct rdmasim_host *host, uint32_t index)
{
	return vec_lower_bound(&host->devices, (*it)->index, index);
}

struct rdmasim_device *host_device_by_index(const struct rdmasim_host *host, uint32_t index)
{
	struct rdmasim_device **found = vec_find(&host->devices, (*it)->index, index);

	return found ? *found : NULL;
}

struct rdmasim_device *host_device_by_name(const struct rdmasim_host *host, const char *name)
{
	uint64_t hash = hash_string(name);

	vec_each(dev, &host->devices)
		if ((*dev)->name_hash == hash && same((*dev)->name, name))
			return *dev;
	return NULL;
}

int world_observe(struct world *world, struct observer *observer)
{
	return vec_push(&world->observers, observer);
}

void world_unobserve(struct world *world, struct observer *observer)
{
	vec_remove_value(&world->observers, observer);
}

void world_emit(struct world *world, const struct change *change)
{
	world->waiting.changes++;
	wait_wake(&world->waiting);
	vec_each(observer, &world->observers)
		(*observer)->changed(*observer, change);
}

bool world_counters_move(struct world *world)
{
	struct rdmasim_host *host = container_of(world, struct rdmasim_host, world);

	vec_each(dev, &host->devices)
		each_port(port, *dev)
			if (port_bits_per_second(port, TX) || port_bits_per_second(port, RX))
				return !host->clock.manual;
	return false;
}

void world_warn(struct world *world, const char *format, ...)
{
	struct rdmasim_host *host = container_of(world, struct rdmasim_host, world);
	struct rdmasim_error visible;
	va_list args;

	if (!host->warn)
		return;
	va_start(args, format);
	error_vwrite(&visible, format, args);
	va_end(args);
	host->warn(host->warn_data, visible.message);
}

void rdmasim_host_on_warning(struct rdmasim_host *host,
			     void (*warn)(void *data, const char *message), void *data)
{
	host->warn = warn;
	host->warn_data = data;
}
