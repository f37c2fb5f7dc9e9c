/* The host: its drivers, its list of devices, and its system-wide modes. */
#include "core/host.h"

#include "base/names.h"
#include "core/lifecycle.h"
#include "core/register.h"
#include "core/stats.h"
#include "core/verbs/devices.h"
#include "model/kernel_log.h"
#include "model/sriov.h"

#define CAPABILITIES_MAX 64 /* the bits of device_config.firmware */

void host_init(struct rdmasim_host *host, bool manual_clock)
{
	*host = (struct rdmasim_host){ 0 };
	world_init(&host->world, manual_clock);
}

void host_clear(struct rdmasim_host *host)
{
	while (host->devices.len)
		lifecycle_unplug(host->devices.items[host->devices.len - 1]->adapter);
	for (size_t i = host->world.adapters.len; i > 0; i--)
		lifecycle_unplug(host->world.adapters.items[i - 1]);
	world_clear(&host->world);
	vec_free(&host->world.adapters);
	host->world.adapters_added = 0;

	vec_free(&host->devices);
	vec_free(&host->devices_by_serial);
	vec_free(&host->umads);
	vec_free(&host->uverbs);
	host->next_index = 0;
}

int host_build(struct rdmasim_host *host, const struct host_config *config,
	       struct rdmasim_error *err)
{
	int ret = world_build(&host->world, config, err);

	host->exclusive = config->exclusive;
	if (ret == 0)
		ret = lifecycle_start_host(host, err);
	if (ret < 0)
		host_clear(host);
	else
		sriov_configure_as_described(&host->world);
	return ret;
}

static uint32_t count_hw_counters(const struct adapter *adapter)
{
	uint32_t total = adapter->counters.count;

	each_port(port, adapter)
		total += port->counters.count;
	return total;
}

uint32_t host_hw_counter_total(const struct rdmasim_host *host, const struct adapter *adapter)
{
	if (adapter->serial < host->hw_counter_totals.len)
		return host->hw_counter_totals.items[adapter->serial];
	return count_hw_counters(adapter);
}

int host_adopt(struct rdmasim_host *host, const struct host_config *config,
	       struct rdmasim_error *err)
{
	int ret;

	if (vec_reserve(&host->hw_counter_totals, config->device_count) < 0)
		return error_no_memory(err);
	host->world.clock.origin = real_time();
	ret = host_build(host, config, err);
	if (ret < 0)
		return ret;
	for (uint32_t i = 0; i < config->device_count; i++)
		vec_push(&host->hw_counter_totals,
			 count_hw_counters(host->world.adapters.items[i]));
	vec_each(adapter, &host->world.adapters)
		lifecycle_announce_bind(*adapter);
	netdevs_announce(&host->world);
	vec_each(dev, &host->devices)
		device_announce(*dev);
	kernel_log_boot(&host->world);
	return 0;
}

void host_release(struct rdmasim_host *host)
{
	host_clear(host);
	verbs_release_host(host);
	world_release(&host->world);
	vec_free(&host->drivers);
	vec_free(&host->hw_counter_totals);
	arena_free(&host->driver_copies);
}

uint64_t host_ticks(const struct rdmasim_host *host)
{
	const struct world *world = &host->world;

	return (unsigned __int128)clock_now(&world->clock) * world->config->hz / NS_PER_S;
}

void host_expire_stats(struct rdmasim_host *host)
{
	vec_each(dev, &host->devices) {
		if ((*dev)->stats)
			(*dev)->stats->expired = true;
		each_port(port, *dev)
			if (port->stats)
				port->stats->expired = true;
	}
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
	struct rdmasim_driver whole = { 0 };
	struct rdmasim_driver *copy;
	size_t capabilities = 0;

	memcpy(&whole, driver, MIN(driver->size, sizeof(whole)));
	if (!whole.name || !whole.name_pattern || !whole.probe)
		return error_set(err, -EINVAL,
				 "a driver needs its size, name, name_pattern and probe");
	while (whole.firmware && whole.firmware[capabilities].name)
		capabilities++;
	if (capabilities > CAPABILITIES_MAX)
		return error_set(err, -EINVAL, "%s: more than %d firmware capabilities", whole.name,
				 CAPABILITIES_MAX);
	if (host_find_driver(host, whole.name))
		return error_set(err, -EEXIST, "there is already a driver called %s", whole.name);

	copy = arena_alloc(&host->driver_copies, sizeof(*copy));
	if (!copy || vec_push(&host->drivers, copy) < 0)
		return error_no_memory(err);
	*copy = whole;
	return 0;
}

struct rdmasim_device *host_device_by_index(const struct rdmasim_host *host, uint32_t index)
{
	struct rdmasim_device **found = vec_find(&host->devices, (*it)->index, index);

	return found ? *found : NULL;
}

struct rdmasim_device *host_device_by_serial(const struct rdmasim_host *host, uint32_t serial)
{
	struct rdmasim_device **found = vec_find(&host->devices_by_serial, (*it)->serial, serial);

	return found ? *found : NULL;
}

struct rdmasim_device *host_device_by_name(const struct rdmasim_host *host, const char *name)
{
	id_table_each(const struct adapter, adapter, adapters_called(&host->world, name))
		if (adapter->dev && same(adapter->name, name))
			return adapter->dev;
	return NULL;
}

void host_end_namespace(struct rdmasim_host *host, uint64_t netns)
{
	vec_each(dev, &host->devices)
		if ((*dev)->netns == netns)
			device_move_to_namespace(OWN_CALL(CALL_INSPECT), *dev, NETNS_HOST);
	netns_end(&host->world, netns);
}

int host_set_exclusive(struct rdmasim_host *host, const struct call *call, bool exclusive)
{
	if (host->exclusive == exclusive)
		return 0;
	if (call->who.compat || netns_any_is_separate(&host->world))
		return -EBUSY;
	host->exclusive = exclusive;
	world_emit(&host->world, LAYOUT_CHANGED);
	return 0;
}

void host_set_privileged_qkey(struct rdmasim_host *host, bool on)
{
	host->privileged_qkey = on;
	world_emit(&host->world, VALUES_CHANGED);
}

void rdmasim_host_on_warning(struct rdmasim_host *host,
			     void (*warn)(void *data, const char *message), void *data)
{
	host->world.warn = warn;
	host->world.warn_data = data;
}
