/*
 * The kernel's modules: which exist, which use which, and which are loaded. A module is known by
 * its number, which stays the same until a reset. This file only keeps the state; core/modules.h
 * loads and unloads a module with all that it brings.
 */
#ifndef MODEL_KERNEL_MODULES_H
#define MODEL_KERNEL_MODULES_H

#include "model/world.h"

/* In the order in which they are loaded, so each comes after those that it uses. */
enum known_module {
	MOD_MLXFW,
	MOD_MLX5_CORE,
	MOD_MLX4_CORE,
	MOD_BNXT_EN,
	MOD_ICE,
	MOD_BONDING,
	MOD_IB_CORE,
	MOD_IB_UVERBS,
	MOD_MLX5_IB,
	MOD_MLX4_IB,
	MOD_BNXT_RE,
	MOD_IRDMA,
	MOD_EFA,
	MOD_RDMAVT,
	MOD_HFI1,
	MOD_IB_QIB,
	MOD_IB_UMAD,
	MOD_IB_CM,
	MOD_IB_IPOIB,
	MOD_IW_CM,
	MOD_RDMA_CM,
	MOD_RDMA_UCM,
	MOD_RDMA_RXE,
	MOD_SIW,
	MOD_NVIDIA,
	MOD_NVIDIA_PEERMEM,
	KNOWN_MODULES
};

#define NO_MODULE MODULES_MAX

static inline uint64_t kernel_module_bit(uint32_t module)
{
	return module < MODULES_MAX ? UINT64_C(1) << module : 0;
}

/* Declares @module as the number of each member of @set in turn, from the lowest. */
#define each_module(module, set)                                  \
	for (uint32_t module = 0; module < MODULES_MAX; module++) \
		if ((set)&kernel_module_bit(module))

static inline bool kernel_module_is_loaded(const struct world *world, uint32_t module)
{
	return (world->kernel.loaded & kernel_module_bit(module)) != 0;
}

/* Whether the modules are loaded that stand behind @modules, as the key `modules` gives them. */
bool kernel_has_modules(const struct world *world, enum module modules);

/* Both are true if no module provides the driver. */
bool kernel_has_pci_driver(const struct world *world, const char *name);
bool kernel_has_rdma_driver(const struct world *world, const struct adapter *adapter);

/* Modules are numbered from 0 up to this count, loaded or not. */
uint32_t kernel_module_count(const struct world *world);

/* Returns the module's number, or NO_MODULE. As to modprobe, '-' and '_' are the same. */
uint32_t kernel_module_find(const struct world *world, const char *name);

const char *kernel_module_name(const struct world *world, uint32_t module);
uint32_t kernel_module_size(uint32_t module);
const char *kernel_module_version(const struct world *world, uint32_t module); /* or NULL */

/* The module that registers the RDMA devices of @config, or NO_MODULE. */
uint32_t kernel_module_of_device(const struct world *world, const struct device_config *config);

/* The loaded modules that use @module. */
uint64_t kernel_module_holders(const struct world *world, uint32_t module);

/*
 * The modules that loading @module brings in: itself and all that it needs. A PCI driver also
 * brings the RDMA driver of the host's adapters, as udev would.
 */
uint64_t kernel_module_closure(const struct world *world, uint32_t module);

/* Whether the module is the simulated host's, so that one of the machine's must not show. */
bool kernel_module_hides_machines(const struct world *world, const char *name);

/* Whether a host that needs the module has it without `extra_modules`. */
bool kernel_module_is_implied(const char *name);

/* Loads the driver of a software device that has been made on request, as the kernel would have. */
void kernel_autoload(struct world *world, const struct adapter *adapter);

/* Stores which modules are loaded, and announces that. */
void kernel_set_modules(struct world *world, uint64_t loaded);

#endif
