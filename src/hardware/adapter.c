/* Adapters: making and removing them, their faults, and the record of accesses. */
#include "hardware/adapter.h"

#include "base/names.h"
#include "base/text.h"
#include "base/time.h"
#include "core/device.h"

const struct named operation_names[] = {
	{ "get_hw_stats", OP_GET_HW_STATS },
	{ "modify_hw_stat", OP_MODIFY_HW_STAT },
	{ "query_port", OP_QUERY_PORT },
	{ "process_mad", OP_PROCESS_MAD },
	{ "alloc_hw_port_stats", OP_ALLOC_PORT_STATS },
	{ "alloc_hw_device_stats", OP_ALLOC_DEVICE_STATS },
	{ 0 },
};

static void adapter_free(struct adapter *adapter)
{
	vec_each(rule, &adapter->files)
		file_rule_free(rule);
	vec_each(path, &adapter->added_paths)
		free(*path);
	vec_free(&adapter->files);
	vec_free(&adapter->added_paths);
	map_free(&adapter->added_by_hash);
	vec_free(&adapter->accesses);
	arena_free(&adapter->arena);
	free(adapter->faults);
	free(adapter->traffic);
	free(adapter);
}
DEFINE_AUTO(adapter_free, struct adapter)

int adapter_add(struct rdmasim_host *host, const struct device_config *config,
		struct adapter **added, struct rdmasim_error *err)
{
	AUTO(adapter_free) struct adapter *adapter = calloc(1, sizeof(*adapter));

	if (!adapter)
		return error_no_memory(err);
	adapter->host = host;
	adapter->config = config;
	copy_string(adapter->name, sizeof(adapter->name), config->name);
	adapter->faults = calloc(config->port_count + 1, sizeof(*adapter->faults));
	adapter->traffic = calloc(MAX(config->port_count, 1), sizeof(*adapter->traffic));
	if (!adapter->faults || !adapter->traffic)
		return error_no_memory(err);
	for (uint32_t i = 0; i < config->port_count; i++)
		adapter->traffic[i] = config->ports[i].traffic;
	for (uint32_t i = 0; i < config->file_count; i++) {
		struct file_rule copy;
		int ret = adapter_prepare_file(adapter, &config->files[i], &copy);

		if (ret < 0) {
			adapter_file_error(ret, err);
			return error_locate(err, ret, config->place);
		}
		vec_push(&adapter->files, copy);
	}
	if (vec_push(&host->adapters, adapter) < 0)
		return error_no_memory(err);
	*added = TAKE(adapter);
	return 0;
}

struct adapter *adapter_new(struct rdmasim_host *host, const struct device_config *config)
{
	struct adapter *adapter;

	return adapter_add(host, config, &adapter, NULL) < 0 ? NULL : adapter;
}

struct adapter *adapter_new_temporary(struct rdmasim_host *host, const struct device_config *config,
				      struct arena *arena)
{
	bool full = host->adapters.len >= DEVICES_MAX;
	struct adapter *adapter = full ? NULL : adapter_new(host, config);

	if (adapter) {
		adapter->temporary = true;
		adapter->arena = *arena;
		*arena = (struct arena){ 0 };
	}
	return adapter;
}

/* A sub-device shares its parent's identity and function. Each port starts like the parent's. */
struct adapter *adapter_new_sub(struct rdmasim_device *parent, const char *name, uint32_t ports)
{
	AUTO(arena_free) struct arena arena = { 0 };
	struct device_config *config = arena_alloc(&arena, sizeof(*config));
	const struct port_config *first = parent->ports[0].config;
	struct adapter *adapter;

	if (!config)
		return NULL;
	*config = *parent->config;
	copy_string(config->name, sizeof(config->name), name);
	config->counters.count = config->file_count = 0;
	config->port_count = ports;
	config->ports = arena_array(&arena, struct port_config, ports);
	if (!config->ports)
		return NULL;
	for (uint32_t i = 0; i < ports; i++) {
		config->ports[i] = (struct port_config){
			.fixed = first->fixed,
			.attr = parent->ports[0].hardware.attr,
			.gids = first->gids,
			.gid_count = first->gid_count,
			.pkeys = first->pkeys,
			.pkey_count = first->pkey_count,
		};
	}
	adapter = adapter_new_temporary(parent->host, config, &arena);
	if (adapter)
		adapter->parent = parent;
	return adapter;
}

void adapter_destroy(struct adapter *adapter)
{
	if (adapter->dev)
		device_unplug(adapter->dev);
	vec_remove_value(&adapter->host->adapters, adapter);
	adapter_free(adapter);
}

int fault_wait(struct adapter *adapter, uint32_t port, enum operation op)
{
	struct call *call = adapter->host->call;
	uint64_t delay = adapter->faults[port].delay[op], now;

	if (!delay || !call || call->mode != CALL_MAY_WAIT)
		return 0;
	now = real_time();
	call->attempts.first_wait = call->attempts.first_wait ?: now;
	call->attempts.delays = add_saturating(call->attempts.delays, delay);
	call->retry_at = add_saturating(call->attempts.first_wait, call->attempts.delays);
	return now < call->retry_at ? -EWAIT : 0;
}

int fault_check(struct rdmasim_device *dev, uint32_t port, enum operation op)
{
	return fault_wait(dev->adapter, port, op) ?: dev->adapter->faults[port].error[op];
}

static const char *intern(struct map *names, const char *what)
{
	uint64_t key = hash_string(what);
	char *name = map_probe(names, char, key, same(it, what));

	if (name)
		return name;
	name = strdup(what);
	if (name && map_put(names, key, name) < 0)
		free(TAKE(name));
	return name;
}

void adapter_note_access(struct adapter *adapter, const char *what)
{
	const char *name = intern(&adapter->host->access_names, what);
	size_t at = vec_lower_bound(&adapter->accesses, (uintptr_t)it->what, (uintptr_t)name);

	if (at < adapter->accesses.len && adapter->accesses.items[at].what == name)
		adapter->accesses.items[at].count++;
	else if (name)
		vec_insert(&adapter->accesses, at, (struct access){ name, 1 });
}
