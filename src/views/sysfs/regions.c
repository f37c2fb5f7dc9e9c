/* The entrances of a region in /sys: those of its PCI function, and those of its devices. */
#include "views/sysfs/regions.h"

struct entrances {
	struct walk walk;
	struct text *paths;
};

static int put_path(struct walk *walk, const char *name, const struct node *node)
{
	struct text *paths = container_of(walk, struct entrances, walk)->paths;

	node_path(node, paths);
	return text_append(paths, "", 1);
}

static void offer_device(struct node child, const struct adapter *adapter, struct walk *walk)
{
	class_devices_offer_netdevs(child, adapter, walk);
	child.dev = adapter->dev;
	if (!child.dev)
		return;
	class_devices_offer_own(node_as(&child, N_CLASS_LINK), walk);
	if (!adapter->function)
		class_devices_offer_own(node_as(&child, N_CLASS_DEVICE), walk);
}

int sysfs_list_entrances(struct rdmasim_host *host, struct call *call, uint32_t region,
			 struct text *paths)
{
	struct entrances list = { .walk = { .without_rules = true, .visit = put_path },
				  .paths = paths };
	const struct pci_function *function = world_function_of_region(&host->world, region);
	const struct node child = { .host = host, .call = call };
	const struct adapter *adapter;

	if (function) {
		pci_offer_entrances(node_of_function(&child, N_FUNCTION, function), &list.walk);
		for (adapter = function->adapters; adapter; adapter = adapter->next_on_function)
			offer_device(child, adapter, &list.walk);
	} else {
		adapter = world_adapter_of_region(&host->world, region);
		if (adapter)
			offer_device(child, adapter, &list.walk);
	}
	return text_status(paths);
}
