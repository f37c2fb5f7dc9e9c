/* The module's new state is stored first. Then every device is made to agree with it. */
#include "core/modules.h"

#include "core/chardev.h"

uint32_t modules_count_users(const struct rdmasim_host *host, uint32_t module)
{
	const struct chardev_driver *umad = host->chardev_drivers[CHARDEV_UMAD];
	uint32_t users = __builtin_popcountll(kernel_module_holders(&host->world, module));

	if (module == MOD_IB_UMAD && umad && umad->count_open)
		users += umad->count_open(umad);
	/* A device that no module has registered stands for a driver that is built in. */
	if (module == MOD_IB_CORE)
		vec_each(dev, &host->devices)
			if (!(*dev)->adapter->parent &&
			    kernel_module_of_device(&host->world, (*dev)->adapter->config) ==
				    NO_MODULE)
				users++;
	return users;
}

static void set_modules(struct rdmasim_host *host, uint64_t loaded)
{
	kernel_set_modules(&host->world, loaded);
	vec_each(dev, &host->devices) {
		chardev_follow_modules(*dev);
		each_port(port, *dev)
			port->has_cm_counters = host_has_module(host, MODULE_CM) &&
				port_has_mad(port) && !(*dev)->adapter->parent;
	}
}

int modules_load(struct rdmasim_host *host, struct call *call, uint32_t module)
{
	const uint64_t before = host->world.kernel.loaded;
	const uint64_t added = kernel_module_closure(&host->world, module) & ~before;

	if (!added)
		return 0;
	if (chardev_reserve_for_all(host) < 0)
		return -ENOMEM;
	set_modules(host, before | added);
	return 0;
}

int modules_unload(struct rdmasim_host *host, uint32_t module)
{
	if (!kernel_module_is_loaded(&host->world, module))
		return -ENOENT;
	if (modules_count_users(host, module) > 0)
		return -EWOULDBLOCK;
	set_modules(host, host->world.kernel.loaded & ~kernel_module_bit(module));
	return 0;
}
