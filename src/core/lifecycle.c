/*
 * Plugging, binding and registering, and the way back. On the way up, a batch notes each step, so
 * that a failure can undo them all before anything is announced. Observable behaviour follows
 * Linux 6.12, drivers/base/dd.c, drivers/pci/iov.c and mlx5's main.c, sriov.c and lag/lag.c.
 */
#include "core/lifecycle.h"

#include "core/register.h"
#include "core/smi_device.h"
#include "model/kernel_modules.h"
#include "model/sriov.h"

struct step {
	struct adapter *adapter;
	enum adapter_state before;
};

struct batch {
	struct rdmasim_host *host;
	struct call *call;
	struct rdmasim_error *err;
	bool is_load; /* sub-devices then come later, and errors name the host file's line */
	VEC(struct step) steps;
	size_t first_device; /* the position in host->devices of the first that it registers */
	uint32_t first_index;
};

static struct batch batch_begin(struct rdmasim_host *host, struct call *call,
				struct rdmasim_error *err)
{
	return (struct batch){ .host = host,
			       .call = call,
			       .err = err,
			       .first_device = host->devices.len,
			       .first_index = host->next_index };
}

static int note_step(struct batch *batch, struct adapter *adapter)
{
	const struct step step = { .adapter = adapter, .before = adapter_state(adapter) };

	return vec_push(&batch->steps, step) < 0 ? error_no_memory(batch->err) : 0;
}

static void announce(struct adapter *adapter, enum change_kind kind)
{
	/* The legs of a bond speak for its PCI functions. */
	if (adapter->function && !adapter->legs && !adapter->world->rebuilding)
		world_emit(adapter->world, &(struct change){ .kind = kind, .adapter = adapter });
}

void lifecycle_announce_bind(struct adapter *adapter)
{
	if (!adapter->bound || adapter->announced || adapter->parent)
		return;
	adapter->announced = true;
	announce(adapter, CHANGE_BIND);
}

/* Takes only @adapter and its sub-devices down to @state. */
static void lower(struct adapter *adapter, enum adapter_state state)
{
	if (adapter->dev && state < ADAPTER_REGISTERED)
		device_unregister(adapter->dev);
	if (adapter->bound && state < ADAPTER_BOUND) {
		adapter_unbind(adapter);
		if (adapter->announced)
			announce(adapter, CHANGE_UNBIND);
		adapter->announced = false;
	}
	if (adapter->plugged && state < ADAPTER_PLUGGED)
		adapter_unplug(adapter);
}

static void undo(struct batch *batch)
{
	struct rdmasim_host *host = batch->host;

	for (size_t i = batch->steps.len; i > 0; i--)
		lower(batch->steps.items[i - 1].adapter, batch->steps.items[i - 1].before);
	/* What is left are sub-devices that came back to a parent which was there before. */
	while (host->devices.len > batch->first_device)
		device_unplug_sub(host->devices.items[host->devices.len - 1]);
	host->next_index = batch->first_index;
}

/* Announces the batch's work, or undoes it if @status is an error. Returns @status. */
static int batch_end(struct batch *batch, int status)
{
	if (status < 0) {
		undo(batch);
	} else if (!batch->is_load) {
		vec_each(step, &batch->steps)
			lifecycle_announce_bind(step->adapter);
		for (size_t i = batch->first_device; i < batch->host->devices.len; i++)
			device_announce(batch->host->devices.items[i]);
	}
	vec_free(&batch->steps);
	return status;
}

/* A bond lasts while any of its legs has a driver. */
static bool has_driver(const struct adapter *adapter)
{
	each_leg(leg, adapter) if (leg->function->bound) return true;
	return !adapter->function || adapter->function->bound;
}

/* A bond has its RDMA device only while all its legs have a driver. */
static bool may_have_device(const struct adapter *adapter)
{
	each_leg(leg, adapter) if (!leg->bound) return false;
	return !adapter->config->no_rdma && kernel_has_rdma_driver(adapter->world, adapter);
}

/* Takes a plugged adapter as far up as its drivers allow. */
static int start(struct batch *batch, struct adapter *adapter)
{
	const struct place place = batch->is_load ? adapter->config->place : (struct place){ 0 };
	int ret;

	if (adapter->dev || !has_driver(adapter))
		return 0;
	ret = note_step(batch, adapter);
	if (ret < 0)
		return ret;
	if (!adapter->bound)
		adapter_bind(adapter);
	if (!may_have_device(adapter)) {
		adapter_run_without_device(adapter);
		return 0;
	}
	ret = device_register(batch->host, batch->call, adapter, place, batch->err);
	if (ret < 0 || batch->is_load)
		return ret;
	return smi_device_register(batch->call, adapter->dev, batch->err);
}

static int start_function(struct batch *batch, struct pci_function *function)
{
	int ret = 0;

	for (struct adapter *adapter = function->adapters; adapter && ret == 0;
	     adapter = adapter->next_on_function) {
		if (!adapter->legs)
			ret = start(batch, adapter);
		if (adapter->bond && ret == 0)
			ret = start(batch, adapter->bond);
	}
	return ret;
}

static int put_on_bus(struct batch *batch, struct adapter *adapter, bool with_driver)
{
	struct pci_function *function = adapter->function;
	bool arrives = function && !pci_is_present(function);

	if (note_step(batch, adapter) < 0 || adapter_plug(adapter) < 0)
		return error_no_memory(batch->err);
	if (arrives)
		function->bound = with_driver && pci_binds_on_arrival(adapter->world, function);
	return 0;
}

/* Plugs the adapter with its legs. */
static int plug_card(struct batch *batch, struct adapter *adapter, bool with_driver)
{
	int ret;

	if (adapter->plugged)
		return 0;
	ret = put_on_bus(batch, adapter, with_driver);
	for (struct adapter *leg = adapter->legs; leg && ret == 0; leg = leg->next_leg)
		ret = put_on_bus(batch, leg, with_driver);
	for (struct adapter *leg = adapter->legs; leg && ret == 0; leg = leg->next_leg)
		ret = start(batch, leg);
	return ret < 0 ? ret : start(batch, adapter);
}

static struct pci_function *physfn_of(const struct adapter *adapter)
{
	return adapter->function ? adapter->function->physfn : NULL;
}

/* Plugs the virtual functions of the description, but for those that were unplugged by name. */
static int plug_described_vfs(struct batch *batch, struct adapter *adapter)
{
	struct pci_function *physical = adapter->function;
	struct world *world = adapter->world;
	int ret;

	if (!physical || !physical->bound || !physical->described_vfs)
		return 0;
	ret = sriov_make_vfs(world, physical, physical->described_vfs, batch->err);
	if (ret < 0)
		return batch->is_load ? error_locate(batch->err, ret, adapter->config->place) : ret;
	for (uint32_t i = 0; i < physical->described_vfs; i++) {
		each_adapter_of(vf, world, physical->virtfns[i])
		{
			ret = vf->unplugged_by_name ? 0 : plug_card(batch, vf, true);
			if (ret < 0)
				return ret;
		}
	}
	return 0;
}

/* Sub-devices come after all devices, as on a real host, where a service adds them. */
static int load_adapters(struct batch *batch)
{
	struct world *world = &batch->host->world;
	const uint32_t count = world->config->device_count;
	int ret = 0;

	for (uint32_t i = 0; ret == 0 && i < count; i++) {
		struct adapter *adapter = world->adapters.items[i];

		/* A host file may list a virtual function before its physical one. */
		if (!physfn_of(adapter) || pci_binds_on_arrival(world, physfn_of(adapter)))
			ret = plug_card(batch, adapter, true);
	}
	for (uint32_t i = 0; ret == 0 && i < count; i++)
		ret = plug_described_vfs(batch, world->adapters.items[i]);
	for (uint32_t i = 0; ret == 0 && i < count; i++)
		if (world->adapters.items[i]->dev)
			ret = smi_device_register(batch->call, world->adapters.items[i]->dev,
						  batch->err);
	return ret;
}

int lifecycle_start_host(struct rdmasim_host *host, struct rdmasim_error *err)
{
	struct call *call = OWN_CALL(CALL_PEEK);
	struct batch batch = batch_begin(host, call, err);
	struct world *world = &host->world;

	batch.is_load = true;
	for (uint32_t i = 0; i < world->function_count; i++)
		if (pci_is_present(&world->functions[i]))
			world->functions[i].bound =
				pci_binds_on_arrival(world, &world->functions[i]);
	return batch_end(&batch, load_adapters(&batch));
}

/* A registration cannot stop half way, so all the waiting comes first. */
static int wait_for_function(struct call *call, struct world *world,
			     const struct pci_function *function)
{
	each_adapter_of(adapter, world,
			function) if (!adapter_whole(adapter)->dev &&
				      device_wait_to_plug(call, adapter_whole(adapter)) <
					      0) return -EWAIT;
	return 0;
}

static int wait_for_vfs(struct call *call, struct world *world, const struct pci_function *physical,
			size_t count)
{
	for (size_t i = 0; i < MIN(count, physical->virtfn_count); i++)
		if (wait_for_function(call, world, physical->virtfns[i]) < 0)
			return -EWAIT;
	return 0;
}

static int wait_to_plug(struct call *call, struct adapter *adapter)
{
	const struct pci_function *function = adapter->function;

	if (device_wait_to_plug(call, adapter_whole(adapter)) < 0)
		return -EWAIT;
	return function ? wait_for_vfs(call, adapter->world, function, function->described_vfs) : 0;
}

/* A sub-device may have come back with its parent already. */
static int plug_sub_device(struct batch *batch, struct adapter *adapter)
{
	const struct adapter *parent = adapter->parent;

	if (adapter->dev)
		return 0;
	if (!parent->dev)
		return error_set(batch->err, -ENODEV, "%s is a sub-device of %s, which is %s",
				 adapter->name, parent->name, adapter_state_text(parent));
	return smi_device_register(batch->call, parent->dev, batch->err);
}

static bool awaits_physfn(const struct adapter *adapter)
{
	return physfn_of(adapter) && !physfn_of(adapter)->bound;
}

static int plug_with_vfs(struct batch *batch, struct adapter *adapter)
{
	int ret;

	if (adapter->parent)
		return plug_sub_device(batch, adapter);
	if (awaits_physfn(adapter))
		return error_set(batch->err, -ENODEV,
				 "%s is a virtual function of %s, which has no driver bound",
				 adapter->name, physfn_of(adapter)->config->address);
	adapter = adapter_whole(adapter);
	ret = plug_card(batch, adapter, true);
	for (struct adapter *leg = adapter->legs; leg && ret == 0; leg = leg->next_leg)
		ret = plug_described_vfs(batch, leg);
	return ret < 0 ? ret : plug_described_vfs(batch, adapter);
}

int lifecycle_plug(struct rdmasim_host *host, struct call *call, struct adapter *const *adapters,
		   size_t count, struct rdmasim_error *err)
{
	struct batch batch = batch_begin(host, call, err);
	int ret = 0;

	for (size_t i = 0; i < count; i++)
		if (wait_to_plug(call, adapters[i]) < 0)
			return -EWAIT;
	for (size_t i = 0; i < count && ret == 0; i++)
		if (!awaits_physfn(adapters[i]))
			ret = plug_with_vfs(&batch, adapters[i]);
	for (size_t i = 0; i < count && ret == 0; i++)
		if (!adapters[i]->plugged)
			ret = plug_with_vfs(&batch, adapters[i]);
	for (size_t i = 0; i < count && ret == 0; i++)
		adapters[i]->unplugged_by_name = false;
	return batch_end(&batch, ret);
}

static void remove_vfs(const struct pci_function *physical)
{
	for (size_t i = physical->virtfn_count; i > 0; i--)
		while (physical->virtfns[i - 1]->adapters)
			lifecycle_unplug(physical->virtfns[i - 1]->adapters);
}

/* Unbinds the adapter, after all that runs on it. */
static void stop(struct adapter *adapter)
{
	struct adapter *dependant;

	while ((dependant = adapter_newest_dependant(adapter)))
		lifecycle_unplug(dependant);
	lower(adapter, ADAPTER_PLUGGED);
}

/* Whether the adapter's function leaves the bus with it. Several devices may share a function. */
static bool is_last_on_function(const struct adapter *adapter)
{
	if (!adapter->function)
		return false;
	for (const struct adapter *other = adapter->function->adapters; other;
	     other = other->next_on_function)
		if (other != adapter && !other->parent)
			return false;
	return true;
}

void lifecycle_unplug(struct adapter *adapter)
{
	if (!adapter->plugged)
		return;
	if (adapter->parent) {
		device_unplug_sub(adapter->dev);
		return;
	}
	adapter = adapter_whole(adapter);
	each_leg(leg, adapter) remove_vfs(leg->function);
	if (is_last_on_function(adapter))
		remove_vfs(adapter->function);
	stop(adapter);
	each_leg(leg, adapter)
	{
		stop(leg);
		adapter_unplug(leg);
	}
	adapter_unplug(adapter);
	if (adapter->temporary)
		adapter_remove(adapter);
}

static int check_bind(const struct world *world, const struct pci_function *function,
		      struct rdmasim_error *err)
{
	const char *address = function->config->address;
	const char *refusal = pci_why_no_driver(world, function);

	if (refusal)
		return error_set(err, -ENODEV, "%s cannot be bound: %s", address, refusal);
	if (function->bound)
		return error_set(err, -EBUSY, "%s is already bound", address);
	return 0;
}

int lifecycle_bind(struct rdmasim_host *host, struct call *call,
		   struct pci_function *const *functions, size_t count, struct rdmasim_error *err)
{
	struct batch batch = batch_begin(host, call, err);
	int ret = 0;

	for (size_t i = 0; i < count; i++) {
		ret = check_bind(&host->world, functions[i], err);
		if (ret < 0)
			return ret;
		if (wait_for_function(call, &host->world, functions[i]) < 0)
			return -EWAIT;
	}
	for (size_t i = 0; i < count && ret == 0; i++) {
		pci_set_bound(&host->world, functions[i], true);
		ret = start_function(&batch, functions[i]);
	}
	for (size_t i = 0; i < count && ret < 0; i++)
		pci_set_bound(&host->world, functions[i], false);
	return batch_end(&batch, ret);
}

void lifecycle_unbind(struct world *world, struct pci_function *function)
{
	if (!function->bound)
		return;
	remove_vfs(function);
	pci_set_bound(world, function, false);
	each_adapter_of(adapter, world, function)
	{
		if (adapter->legs || !adapter->plugged)
			continue;
		if (adapter->bond && has_driver(adapter->bond))
			lower(adapter->bond, ADAPTER_BOUND);
		else if (adapter->bond)
			stop(adapter->bond);
		stop(adapter);
	}
}

static void warn_of_failure(struct rdmasim_host *host, int status, const struct rdmasim_error *err)
{
	if (status < 0)
		world_warn(&host->world, "%s", err->message);
}

static int plug_vf(struct rdmasim_host *host, struct call *call, struct adapter *adapter,
		   bool with_driver)
{
	struct rdmasim_error err;
	struct batch batch = batch_begin(host, call, &err);
	int ret = batch_end(&batch, plug_card(&batch, adapter, with_driver));

	warn_of_failure(host, ret, &err);
	return ret;
}

static int add_vfs(struct rdmasim_host *host, struct call *call, struct pci_function *physical,
		   uint32_t count, struct rdmasim_error *err)
{
	struct world *world = &host->world;
	int ret;

	if (wait_for_vfs(call, world, physical, count) < 0)
		return -EWAIT;
	ret = sriov_make_vfs(world, physical, count, err);
	if (ret < 0)
		return ret;
	for (uint32_t i = 0; i < count; i++) {
		each_adapter_of(adapter, world, physical->virtfns[i])
		{
			adapter->unplugged_by_name = false;
			if (plug_vf(host, call, adapter, true) == 0 ||
			    plug_vf(host, call, adapter, false) == 0)
				continue;
			remove_vfs(physical);
			return error_no_memory(err);
		}
	}
	return 0;
}

int lifecycle_check_vfs(const struct pci_function *physical, uint32_t count,
			struct rdmasim_error *err)
{
	if (count > physical->config->total_vfs)
		return error_set(err, -ERANGE, "it can have at most %u virtual functions",
				 physical->config->total_vfs);
	if (count == physical->vfs_present)
		return 0;
	if (!physical->bound || !physical->adapters)
		return error_set(err, -ENOENT, "it has no driver that makes virtual functions");
	if (count && physical->vfs_present)
		return error_set(err, -EBUSY,
				 "it has %u virtual functions; set the number to 0 first",
				 physical->vfs_present);
	return 0;
}

int lifecycle_set_vfs(struct rdmasim_host *host, struct call *call, struct pci_function *physical,
		      uint32_t count, struct rdmasim_error *err)
{
	int ret = lifecycle_check_vfs(physical, count, err);

	if (ret < 0 || count == physical->vfs_present)
		return ret;
	if (count)
		return add_vfs(host, call, physical, count, err);
	remove_vfs(physical);
	return 0;
}

/* What goes with a device is newer, so it has a higher position than the device itself. */
void lifecycle_drop_unloaded(struct rdmasim_host *host)
{
	struct world *world = &host->world;

	for (size_t i = host->devices.len; i > 0; i = MIN(i - 1, host->devices.len)) {
		struct adapter *adapter = host->devices.items[i - 1]->adapter;

		if (kernel_has_rdma_driver(world, adapter))
			continue;
		if (adapter->temporary || adapter->parent)
			lifecycle_unplug(adapter);
		else
			lower(adapter, ADAPTER_BOUND);
	}
	for (uint32_t i = 0; i < world->function_count; i++)
		if (!pci_driver_is_loaded(world, &world->functions[i]))
			lifecycle_unbind(world, &world->functions[i]);
}

int lifecycle_wait_to_load(struct rdmasim_host *host, struct call *call)
{
	vec_each(adapter, &host->world.adapters)
		if ((*adapter)->plugged && !(*adapter)->dev &&
		    device_wait_to_plug(call, *adapter) < 0)
			return -EWAIT;
	return 0;
}

void lifecycle_probe_loaded(struct rdmasim_host *host, struct call *call, const char *module)
{
	struct call unwaiting = call_without_waiting(call);
	struct world *world = &host->world;
	struct rdmasim_error err;

	for (uint32_t i = 0; i < world->function_count; i++) {
		struct pci_function *function = &world->functions[i];
		const char *driver = function->config->driver;

		if (driver && same(driver, module) && pci_is_present(function) &&
		    check_bind(world, function, NULL) == 0)
			warn_of_failure(host, lifecycle_bind(host, &unwaiting, &function, 1, &err),
					&err);
	}
	/* The list may grow by sub-devices meanwhile. */
	for (size_t i = 0; i < world->adapters.len; i++) {
		struct adapter *adapter = world->adapters.items[i];
		struct batch batch = batch_begin(host, &unwaiting, &err);

		if (adapter_state(adapter) == ADAPTER_BOUND)
			warn_of_failure(host, batch_end(&batch, start(&batch, adapter)), &err);
	}
}
