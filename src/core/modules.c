/* The module's new state is stored first. Then every device is made to agree with it. */
#include "core/modules.h"

#include "core/chardev.h"
#include "core/cm/cm.h"
#include "core/lifecycle.h"
#include "core/verbs/devices.h"

/* A device that no module has registered stands for a driver that is built into the kernel. */
static uint32_t count_devices_without_module(const struct rdmasim_host *host)
{
	uint32_t count = 0;

	vec_each(dev, &host->devices) {
		const struct adapter *adapter = (*dev)->adapter;

		if (!adapter->parent &&
		    kernel_module_of_device(&host->world, adapter->config) == NO_MODULE)
			count++;
	}
	return count;
}

/* Linux would delete the bonds. Here they cannot be deleted, so they hold the module. */
static uint32_t count_bonds(const struct world *world)
{
	uint32_t count = 0;

	id_table_each(const struct netdev, bond, &world->netdevs.bonds)
		count++;
	return count;
}

uint32_t modules_count_users(const struct rdmasim_host *host, uint32_t module)
{
	const struct chardev_driver *umad = host->chardev_drivers[CHARDEV_UMAD];
	const uint32_t holders = __builtin_popcountll(kernel_module_holders(&host->world, module));

	if (module == MOD_IB_UMAD && umad && umad->count_open)
		return holders + umad->count_open(umad);
	if (module == MOD_IB_UVERBS)
		return holders + verbs_count_open(host);
	if (module == MOD_RDMA_UCM && host->cm)
		return holders + host->cm->channels;
	if (module == MOD_IB_CORE)
		return holders + count_devices_without_module(host);
	if (module == MOD_BONDING)
		return holders + count_bonds(&host->world);
	return holders;
}

static void set_modules(struct rdmasim_host *host, uint64_t loaded)
{
	kernel_set_modules(&host->world, loaded);
	netdevs_follow_ipoib(&host->world);
	vec_each(dev, &host->devices) {
		chardev_follow_modules(*dev);
		each_port(port, *dev) {
			port->has_cm_counters = host_has_module(host, MODULE_CM) &&
				port_has_mad(port) && !(*dev)->adapter->parent;
			if (!port->has_cm_counters)
				memset(port->cm_counters, 0, sizeof(port->cm_counters));
		}
	}
}

int modules_load(struct rdmasim_host *host, struct call *call, uint32_t module)
{
	const uint64_t before = host->world.kernel.loaded;
	const uint64_t added = kernel_module_closure(&host->world, module) & ~before;

	if (!added)
		return 0;
	if (lifecycle_wait_to_load(host, call) < 0)
		return -EWAIT;
	if (chardev_reserve_for_all(host) < 0)
		return -ENOMEM;
	set_modules(host, before | added);
	each_module(each, added)
		lifecycle_probe_loaded(host, call, kernel_module_name(&host->world, each));
	return 0;
}

int modules_unload(struct rdmasim_host *host, uint32_t module)
{
	if (!kernel_module_is_loaded(&host->world, module))
		return -ENOENT;
	if (modules_count_users(host, module) > 0)
		return -EWOULDBLOCK;
	set_modules(host, host->world.kernel.loaded & ~kernel_module_bit(module));
	lifecycle_drop_unloaded(host);
	return 0;
}
