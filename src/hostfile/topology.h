/* What the files that build the PCI topology share. Functions return as those of loader.h do. */
#ifndef HOSTFILE_TOPOLOGY_H
#define HOSTFILE_TOPOLOGY_H

#include "hostfile/loader.h"

/* One switch of an entry of `pci_switches`. */
struct pci_switch {
	const struct doc *doc;
	struct pci_config upstream;
	uint32_t port_speed, port_width; /* the highest, of each downstream port */
	uint32_t ports, ports_used;
};

/* An entry of `pci_switches`. */
struct switch_group {
	struct pci_switch *switches;
	uint32_t count;
};

/* Unless it says otherwise, the value in each map is a function. */
struct topology {
	struct loader *loader;
	struct host_config *config;
	const struct doc *
		*docs; /* by a function's position: the mapping that it is from, or NULL */
	struct map by_address;
	struct map
		by_bus; /* only the keys matter: buses that are taken, but by derived root ports */
	struct map bridges; /* by the bus behind them, but for derived root ports */
	struct map next_devfns; /* by bus: where the next virtual functions start; see sriov.c */
	struct map first_by_root, first_by_driver; /* keyed by the hash of the name */

	struct map groups; /* each struct switch_group, by the hash of its name */
	VEC(struct switch_group *) groups_in_order;
	uint32_t switch_count;
};

static inline uint64_t topology_bus_key(uint32_t domain, uint32_t bus)
{
	return ((uint64_t)domain << 8) + bus;
}

/* topology.c */

/* @root is the top level of the host file, or NULL. See loader_name_devices() for @entries. */
int topology_build(struct loader *loader, struct host_config *config, const struct doc *root,
		   const struct device_entry **entries);

/* Adds @wanted unless its address is taken. Gives the number of the function at that address. */
int topology_place(struct topology *topology, const struct pci_config *wanted,
		   const struct doc *doc, uint32_t *number);

/* A root port with no link yet. */
struct pci_config topology_root_port(uint32_t domain, uint32_t bus, int32_t numa_node);

/* pci_switches.c: these are called in this order. @copy counts the functions of one entry. */
int switches_load(struct topology *topology, const struct doc *list);
int switches_reserve_port(struct topology *topology, const struct doc *pci, uint32_t copy);
int switches_place(struct topology *topology);
/* Adds the downstream port, and gives @function the address behind it. */
int switches_connect(struct topology *topology, const struct doc *pci, uint32_t copy,
		     struct pci_config *function);

/* pci.c */

/* Reads the keys of `pci` from @map, over what @function holds. @map may have other keys too. */
int loader_read_pci_keys(struct loader *loader, const struct doc *map, struct pci_config *function);

/* Refuses the keys in @names, which NULL ends, as meaningless for @what. */
int loader_refuse_keys(struct loader *loader, const struct doc *map, const char *const *names,
		       const char *what);

/* Fills in the speeds and widths that @pci leaves out. @above is the port above it, or NULL. */
void loader_derive_link(const struct doc *pci, struct pci_config *function,
			const struct pci_config *above);

/* sriov.c */

/* Checks an entry's keys of SR-IOV, and describes its virtual functions but for their identities.
 */
int sriov_load_entry(struct loader *loader, struct device_entry *entry);

/* How many virtual functions `sriov_numvfs` gives each function of an entry that was loaded. */
uint32_t sriov_count_of_entry(struct loader *loader, const struct device_entry *entry);

/* Fills in the offsets, strides and ids of virtual functions, once all functions are placed. */
int sriov_derive(struct topology *topology);

/* bond.c */

/* Reads the entry's `bond` and `rdma`. Its ports, firmware, count and name must be loaded. */
int bond_load_entry(struct loader *loader, struct device_entry *entry);

/* How many legs each device of an entry that was loaded has; 0 if it is no bond. */
uint32_t bond_leg_count(struct loader *loader, const struct device_entry *entry);

/* Appends the legs to config->devices, and their entries to @entries. Both have room. */
int bond_add_legs(struct loader *loader, struct host_config *config,
		  const struct device_entry **entries);

/* Switches a capability of the firmware in *@firmware, if @driver has it. Returns its row or NULL.
 */
const struct rdmasim_capability *loader_switch_capability(const struct rdmasim_driver *driver,
							  const char *name, bool on,
							  uint64_t *firmware);

#endif
