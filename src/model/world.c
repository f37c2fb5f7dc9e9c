/* The world as a whole: building it, and announcing what changes in it. */
#include "model/world.h"

#include "model/adapter.h"
#include "model/pci.h"
#include "model/traffic.h"

void world_init(struct world *world, bool manual_clock)
{
	*world = (struct world){
		.clock = { .manual = manual_clock, .origin = real_time(), .limit = NEVER },
	};
}

int world_build(struct world *world, const struct host_config *config, struct rdmasim_error *err)
{
	world->functions = pci_functions_new(config);
	if (!world->functions)
		return error_no_memory(err);
	world->config = config;
	world->clock.origin = real_time();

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
	free(TAKE(world->functions));
	world->config = NULL;
}

void world_release(struct world *world)
{
	world_clear(world);
	vec_free(&world->adapters);
	vec_free(&world->observers);
	map_free_with_values(&world->access_names);
}

void world_advance(struct world *world, uint64_t ns)
{
	world->clock.manual_now += ns;
	world_emit(world, VALUES_CHANGED);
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
