/*
 * The table of known modules, and the modules that a description gives. Which module uses which
 * follows Linux 6.12, less the modules of other subsystems. The sizes of the RDMA core's modules,
 * bonding and rdma_rxe are those of Debian's 6.12; the others are assumed.
 */
#include "model/kernel_modules.h"

#include "model/adapter.h"
#include "model/address.h"
#include "model/pci.h"

#define OTHER_MODULE_SIZE 16384

#define MOD(name) (UINT64_C(1) << MOD_##name)
#define VERBS (MOD(IB_CORE) | MOD(IB_UVERBS))

static const struct known {
	const char *name;
	uint32_t size;
	uint64_t needs;
	uint64_t uses; /* these only if they are loaded */
	uint64_t serves; /* an RDMA driver: the PCI driver on whose functions it makes devices */
} known[KNOWN_MODULES] = {
	[MOD_MLXFW] = { "mlxfw", 36864 },
	[MOD_MLX5_CORE] = { "mlx5_core", 2547712, MOD(MLXFW) },
	[MOD_MLX4_CORE] = { "mlx4_core", 442368 },
	[MOD_BNXT_EN] = { "bnxt_en", 450560 },
	[MOD_ICE] = { "ice", 1441792 },
	[MOD_BONDING] = { "bonding", 258048 },
	[MOD_IB_CORE] = { "ib_core", 528384 },
	[MOD_IB_UVERBS] = { "ib_uverbs", 204800, MOD(IB_CORE) },
	[MOD_MLX5_IB] = { "mlx5_ib", 495616, VERBS | MOD(MLX5_CORE), .serves = MOD(MLX5_CORE) },
	[MOD_MLX4_IB] = { "mlx4_ib", 258048, VERBS | MOD(MLX4_CORE), .serves = MOD(MLX4_CORE) },
	[MOD_BNXT_RE] = { "bnxt_re", 217088, VERBS | MOD(BNXT_EN), .serves = MOD(BNXT_EN) },
	[MOD_IRDMA] = { "irdma", 430080, VERBS | MOD(ICE), .serves = MOD(ICE) },
	[MOD_EFA] = { "efa", 98304, VERBS },
	[MOD_RDMAVT] = { "rdmavt", 135168, VERBS },
	[MOD_HFI1] = { "hfi1", 1142784, VERBS | MOD(RDMAVT) },
	[MOD_IB_QIB] = { "ib_qib", 446464, MOD(IB_CORE) | MOD(RDMAVT) },
	[MOD_IB_UMAD] = { "ib_umad", 40960, MOD(IB_CORE) },
	[MOD_IB_CM] = { "ib_cm", 155648, MOD(IB_CORE) },
	[MOD_IB_IPOIB] = { "ib_ipoib", 155648, MOD(IB_CORE) | MOD(IB_CM) },
	[MOD_IW_CM] = { "iw_cm", 61440, MOD(IB_CORE) },
	[MOD_RDMA_CM] = { "rdma_cm", 155648, MOD(IB_CORE) | MOD(IB_CM) | MOD(IW_CM) },
	[MOD_RDMA_UCM] = { "rdma_ucm", 36864, VERBS | MOD(RDMA_CM) },
	[MOD_RDMA_RXE] = { "rdma_rxe", 192512, VERBS },
	[MOD_SIW] = { "siw", 212992, MOD(IB_CORE) },
	[MOD_NVIDIA] = { "nvidia", 54390784 },
	/* It does not bring nvidia in, which would hide the driver of a real GPU. */
	[MOD_NVIDIA_PEERMEM] = { "nvidia_peermem", 16384, MOD(IB_CORE), .uses = MOD(NVIDIA) },
};

/* The modules that a description loads by `modules` alone. */
#define BY_KEY (MOD(IB_UMAD) | MOD(IB_UVERBS) | MOD(IB_CM) | MOD(RDMA_CM) | MOD(RDMA_UCM))

static const struct {
	enum module flag;
	enum known_module decides;
	uint64_t loads;
} flags[] = {
	{ MODULE_UMAD, MOD_IB_UMAD, MOD(IB_UMAD) },
	{ MODULE_UVERBS, MOD_IB_UVERBS, MOD(IB_UVERBS) },
	{ MODULE_CM, MOD_IB_CM, MOD(IB_CM) | MOD(IB_IPOIB) },
	{ MODULE_RDMA_CM, MOD_RDMA_UCM, MOD(RDMA_UCM) | MOD(RDMA_CM) | MOD(IW_CM) },
};

bool kernel_has_modules(const struct world *world, enum module modules)
{
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if ((modules & flags[i].flag) && !kernel_module_is_loaded(world, flags[i].decides))
			return false;
	return true;
}

uint32_t kernel_module_count(const struct world *world)
{
	return KNOWN_MODULES + world->kernel.others.len;
}

const char *kernel_module_name(const struct world *world, uint32_t module)
{
	if (module < KNOWN_MODULES)
		return known[module].name;
	return world->kernel.others.items[module - KNOWN_MODULES].name;
}

static bool is_spelling_of(const char *typed, const char *name)
{
	for (; *name; name++, typed++)
		if (*typed != *name && !(*typed == '-' && *name == '_'))
			return false;
	return *typed == '\0';
}

uint32_t kernel_module_find(const struct world *world, const char *name)
{
	for (uint32_t module = 0; module < kernel_module_count(world); module++)
		if (is_spelling_of(name, kernel_module_name(world, module)))
			return module;
	return NO_MODULE;
}

uint32_t kernel_module_size(uint32_t module)
{
	return module < KNOWN_MODULES ? known[module].size : OTHER_MODULE_SIZE;
}

const char *kernel_module_version(const struct world *world, uint32_t module)
{
	const char *version = world->config->kernel.mlx5_version ?: MLX5_DEFAULT_VERSION;

	return module == MOD_MLX5_CORE && version[0] ? version : NULL;
}

static const char *pci_driver_of(const struct world *world, const struct device_config *config)
{
	if (!config->function)
		return "";
	return world->functions[config->function - 1].described->driver ?: "";
}

static uint64_t needs_of(const struct world *world, uint32_t module)
{
	if (module < KNOWN_MODULES)
		return known[module].needs;
	return world->kernel.others.items[module - KNOWN_MODULES].is_driver ? MOD(IB_CORE) : 0;
}

/* A PCI driver that no RDMA driver serves registers the devices by itself, as efa does. */
uint32_t kernel_module_of_device(const struct world *world, const struct device_config *config)
{
	uint32_t pci_driver;

	if (config->link_type)
		return same(config->link_type, "rxe") ? MOD_RDMA_RXE : MOD_SIW;
	pci_driver = kernel_module_find(world, pci_driver_of(world, config));
	for (uint32_t module = 0; module < KNOWN_MODULES; module++)
		if (known[module].serves & kernel_module_bit(pci_driver))
			return module;
	return pci_driver;
}

static bool is_loaded_or_none(const struct world *world, uint32_t module)
{
	return module == NO_MODULE || kernel_module_is_loaded(world, module);
}

bool kernel_has_pci_driver(const struct world *world, const char *name)
{
	return is_loaded_or_none(world, kernel_module_find(world, name ?: ""));
}

bool kernel_has_rdma_driver(const struct world *world, const struct adapter *adapter)
{
	const struct device_config *config = (adapter->parent ?: adapter)->config;

	return kernel_module_is_loaded(world, MOD_IB_CORE) &&
		is_loaded_or_none(world, kernel_module_of_device(world, config));
}

uint64_t kernel_module_holders(const struct world *world, uint32_t module)
{
	uint64_t holders = 0;

	each_module(other, world->kernel.loaded) {
		uint64_t used = needs_of(world, other);

		if (other < KNOWN_MODULES)
			used |= known[other].uses;
		if (used & kernel_module_bit(module))
			holders |= kernel_module_bit(other);
	}
	return holders;
}

static uint64_t with_needs(const struct world *world, uint32_t module)
{
	uint64_t set = kernel_module_bit(module);

	if (module == NO_MODULE)
		return 0;
	each_module(needed, needs_of(world, module))
		set |= with_needs(world, needed);
	return set;
}

uint64_t kernel_module_closure(const struct world *world, uint32_t module)
{
	uint64_t set = with_needs(world, module);

	for (uint32_t other = 0; other < KNOWN_MODULES; other++)
		if ((known[other].serves & kernel_module_bit(module)) &&
		    (world->kernel.ever_loaded & kernel_module_bit(other)))
			set |= with_needs(world, other);
	return set;
}

bool kernel_module_hides_machines(const struct world *world, const char *name)
{
	const uint32_t module = kernel_module_find(world, name);

	if (module == NO_MODULE)
		return false;
	return (world->kernel.ever_loaded & kernel_module_bit(module)) ||
		(needs_of(world, module) & MOD(IB_CORE));
}

bool kernel_module_is_implied(const char *name)
{
	for (uint32_t module = 0; module < MOD_NVIDIA; module++)
		if (is_spelling_of(name, known[module].name))
			return true;
	return false;
}

void kernel_set_modules(struct world *world, uint64_t loaded)
{
	if (loaded == world->kernel.loaded)
		return;
	world->kernel.loaded = loaded;
	world->kernel.ever_loaded |= loaded;
	world_emit(world, LAYOUT_CHANGED);
}

void kernel_autoload(struct world *world, const struct adapter *adapter)
{
	const uint32_t module = kernel_module_of_device(world, adapter->config);

	kernel_set_modules(world, world->kernel.loaded | MOD(IB_CORE) | kernel_module_bit(module));
}

/* A driver whose name no module could have, or for which there is no room, counts as built in. */
static int add_other(struct world *world, const char *name, bool is_driver)
{
	struct other_module other = { .is_driver = is_driver };

	if (!name[0] || strlen(name) > MODULE_NAME_MAX || strpbrk(name, " \t\n,") ||
	    kernel_module_count(world) == MODULES_MAX ||
	    kernel_module_find(world, name) != NO_MODULE)
		return 0;
	copy_string(other.name, sizeof(other.name), name);
	for (char *dash = other.name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return vec_push(&world->kernel.others, other);
}

static uint64_t modules_of_netdev(const struct netdev_config *netdev)
{
	if (!netdev->name[0])
		return 0;
	if (netdev->is_bond)
		return MOD(BONDING);
	return netdev->address_len == MAC_SIZE ? 0 : MOD(IB_IPOIB);
}

/* `modules` has the last word on its own modules, even where a driver would need one of them. */
static uint64_t modules_of_description(const struct world *world)
{
	const struct host_config *config = world->config;
	uint64_t set = MOD(IB_CORE);

	for (uint32_t i = 0; i < config->device_count; i++) {
		const struct device_config *device = &config->devices[i];

		set |= with_needs(world, kernel_module_of_device(world, device));
		for (uint32_t j = 0; j < device->port_count; j++)
			set |= modules_of_netdev(&device->ports[j].netdev);
	}
	for (uint32_t i = 0; i < config->function_count; i++)
		if (config->functions[i].driver)
			set |= with_needs(world,
					  kernel_module_find(world, config->functions[i].driver));
	set &= ~BY_KEY;
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (config->modules & flags[i].flag)
			set |= flags[i].loads;
	for (uint32_t i = 0; i < config->kernel.extra_module_count; i++)
		set |= with_needs(world,
				  kernel_module_find(world, config->kernel.extra_modules[i]));
	return set;
}

int kernel_build(struct world *world)
{
	const struct host_config *config = world->config;
	struct kernel *kernel = &world->kernel;
	const uint32_t room_for_drivers = MODULES_MAX - config->kernel.extra_module_count;
	int ret = 0;

	for (uint32_t i = 0; ret == 0 && i < config->device_count; i++)
		if (kernel_module_count(world) < room_for_drivers)
			ret = add_other(world, pci_driver_of(world, &config->devices[i]), true);
	for (uint32_t i = 0; ret == 0 && i < config->kernel.extra_module_count; i++)
		ret = add_other(world, config->kernel.extra_modules[i], false);
	if (ret < 0)
		return ret;
	kernel->loaded = modules_of_description(world);
	kernel->ever_loaded = kernel->loaded;
	return 0;
}

void kernel_clear(struct world *world)
{
	vec_free(&world->kernel.others);
	world->kernel = (struct kernel){ 0 };
}
