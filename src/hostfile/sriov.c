/* The keys of SR-IOV. The virtual functions of `sriov_numvfs` are made by model/sriov_make.c. */
#include "hostfile/naming.h"
#include "hostfile/topology.h"

#define NUMBER_ROOM 8 /* in a name, for the number of a virtual function's device */

/* The first of these that can take a number; a driver from outside may have a plain name. */
static const char *choose_name_pattern(const struct device_entry *entry)
{
	const struct device_config *device = &entry->config;
	bool has_own = device->no_rdma ||
		(doc_get(entry->doc, "name") && !doc_get(entry->doc, "bond"));
	const char *const patterns[] = { has_own ? entry->name_pattern : "",
					 device->driver->name_pattern };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (naming_is_pattern(patterns[i]) &&
		    strlen(patterns[i]) < DEVICE_NAME_SIZE - NUMBER_ROOM)
			return patterns[i];
	return "vf%d";
}

int sriov_load_entry(struct loader *loader, struct device_entry *entry)
{
	static const char *const only_physical[] = { "bond", "multi_port", "multiplane" };
	struct device_config *device = &entry->config;
	struct vfs_config *vfs = &device->vfs;
	uint32_t count;

	if (loader_get_u32(loader, doc_get(entry->doc, "pci"), KEYS_PCI, "sriov_numvfs", &count) <
	    0)
		return -EINVAL;
	vfs->firmware = device->firmware;
	loader_switch_capability(device->driver, "switchdev", false, &vfs->firmware);
	/* In switchdev mode the last port is the uplink, and the others are representors. */
	if (vfs->firmware != device->firmware)
		vfs->uplink = device->port_count - 1;
	for (size_t i = 0; i < ARRAY_SIZE(only_physical); i++)
		loader_switch_capability(device->driver, only_physical[i], false, &vfs->firmware);
	loader_switch_capability(device->driver, "vf", true, &vfs->firmware);
	vfs->name_pattern = arena_string(loader->keep, choose_name_pattern(entry));
	return vfs->name_pattern ? 0 : loader_no_memory(loader);
}

uint32_t sriov_count_of_entry(struct loader *loader, const struct device_entry *entry)
{
	uint32_t count = 0;

	loader_get_u32(loader, doc_get(entry->doc, "pci"), KEYS_PCI, "sriov_numvfs", &count);
	return count;
}

/* What the host file lists of one function's virtual functions. */
struct listed_vfs {
	uint32_t count;
	const struct pci_config *first, *second;
};

/* The distance in routing ids from @from on to @to, or 0 if @to is not after it. */
static uint32_t distance(const struct pci_config *from, const struct pci_config *to)
{
	int steps;

	if (!from || !to || from->domain != to->domain)
		return 0;
	steps = (int)(to->bus_number << 8 | to->devfn) - (int)(from->bus_number << 8 | from->devfn);
	return MAX(steps, 0);
}

static int check_counts(struct loader *loader, const struct doc *pci,
			const struct pci_config *function, const struct listed_vfs *listed)
{
	const struct doc *count = doc_get(pci, "sriov_numvfs");

	if (!function->bound && (function->num_vfs || listed->count))
		return loader_error(loader, doc_get(pci, "bound")->place,
				    "a function without a driver has no virtual functions");
	if (!count)
		return 0;
	if (function->physfn && function->num_vfs)
		return loader_error(loader, count->place, "a virtual function has none of its own");
	if (function->num_vfs > function->total_vfs)
		return loader_error(loader, count->place,
				    "sriov_numvfs is %u, but sriov_totalvfs allows only %u",
				    function->num_vfs, function->total_vfs);
	if (function->num_vfs < listed->count)
		return loader_error(loader, count->place,
				    "sriov_numvfs is %u, but %u functions name this as their "
				    "physfn",
				    function->num_vfs, listed->count);
	return 0;
}

/*
 * The virtual functions of a bus follow all its physical ones. *@next_devfn is where those of this
 * function start, and is moved past them.
 */
static void derive_layout(struct pci_config *function, const struct listed_vfs *listed,
			  uint32_t *next_devfn)
{
	if (!function->vf_offset)
		function->vf_offset = distance(function, listed->first) ?:
			*next_devfn - function->devfn;
	if (!function->vf_stride)
		function->vf_stride = distance(listed->first, listed->second) ?: 1;
	if (!function->vf_device)
		function->vf_device = listed->first ? listed->first->device : function->device;
	*next_devfn = MIN(*next_devfn + function->total_vfs, PCI_DEVFN_MAX + 1);
}

/* Each bus keeps its next free devfn in the place of one of its functions. */
static int find_next_devfn(struct map *buses, const struct pci_config *function, uint32_t *spare,
			   uint32_t **next)
{
	uint64_t key = topology_bus_key(function->domain, function->bus_number);

	*next = map_get(buses, key);
	if (*next)
		return 0;
	*next = spare;
	return map_put(buses, key, spare);
}

int sriov_derive(struct topology *topology)
{
	struct loader *loader = topology->loader;
	struct pci_config *functions = topology->config->functions;
	const uint32_t count = topology->config->function_count;
	struct listed_vfs *listed = arena_array(&loader->scratch, struct listed_vfs, count);
	uint32_t *devfns = arena_array(&loader->scratch, uint32_t, count);
	uint32_t **next_devfns = arena_array(&loader->scratch, uint32_t *, count);

	if (!listed || !devfns || !next_devfns)
		return loader_no_memory(loader);
	for (uint32_t i = 0; i < count; i++) {
		struct listed_vfs *of_physical;

		if (!functions[i].physfn) {
			if (find_next_devfn(&topology->next_devfns, &functions[i], &devfns[i],
					    &next_devfns[i]) < 0)
				return loader_no_memory(loader);
			*next_devfns[i] = MAX(*next_devfns[i], functions[i].devfn + 1);
			continue;
		}
		of_physical = &listed[functions[i].physfn - 1];
		if (of_physical->count == 0)
			of_physical->first = &functions[i];
		else if (of_physical->count == 1)
			of_physical->second = &functions[i];
		of_physical->count++;
	}
	for (uint32_t i = 0; i < count; i++) {
		if (check_counts(loader, topology->docs[i], &functions[i], &listed[i]) < 0)
			return -EINVAL;
		if (!functions[i].physfn)
			derive_layout(&functions[i], &listed[i], next_devfns[i]);
	}
	return 0;
}
