/*
 * Warnings about values that are valid, but are probably not what was meant. A host file may
 * describe what no real host has, to try a tool on it, so the file loads as it is written.
 */
#include "hostfile/naming.h"
#include "hostfile/settings.h"
#include "model/netdev.h"

struct doubts {
	struct loader *loader;
	const struct host_config *config;
	struct map warned; /* the values, by their addresses; counts and anchors repeat them */
};

static void doubts_free_auto(struct doubts *doubts)
{
	map_free(&doubts->warned);
}

/* If memory is short, the warning may come again. */
static void warn_once(struct doubts *doubts, const struct doc *value, struct rdmasim_error *cause)
{
	if (map_get(&doubts->warned, (uintptr_t)value))
		return;
	map_put(&doubts->warned, (uintptr_t)value, (void *)value);
	loader_warn(doubts->loader, value->place, cause);
}

/* @pci has the keys of a PCI function, or is NULL. */
static void check_function(struct doubts *doubts, const struct doc *pci)
{
	const struct doc *node = doc_get(pci, "numa_node"), *class_code = doc_get(pci, "class");
	struct rdmasim_error cause;

	if (node && node->kind == DOC_TEXT &&
	    setting_check_numa_node(doubts->config, node->text, &cause) < 0)
		warn_once(doubts, node, &cause);
	if (class_code && class_code->kind == DOC_TEXT &&
	    setting_check_class(class_code->text, &cause) < 0)
		warn_once(doubts, class_code, &cause);
}

static void check_functions(struct doubts *doubts, const struct doc *list)
{
	for (uint32_t i = 0; list && i < list->len; i++)
		check_function(doubts, list->items[i]);
}

/* @netdev is a name, a mapping or NULL. Returns NULL if it gives no name. */
static const struct doc *name_in(const struct doc *netdev)
{
	const struct doc *name = doc_get(netdev, "name") ?: netdev;

	return name && name->kind == DOC_TEXT && name->len ? name : NULL;
}

static void check_name(struct doubts *doubts, const struct doc *name)
{
	struct rdmasim_error cause;

	if (!name)
		return;
	if (same(name->text, "lo"))
		error_write(&cause,
			    "lo is the loopback interface, so no card's netdev is called so");
	else if (!netdev_name_is_valid(name->text))
		error_write(&cause, "the kernel would refuse '%s' as a netdev's name", name->text);
	else
		return;
	warn_once(doubts, name, &cause);
}

static void check_shared_name(struct doubts *doubts, const struct doc *name)
{
	struct rdmasim_error cause;

	if (!name || naming_is_pattern(name->text))
		return;
	error_write(&cause,
		    "with count, these ports all share the one netdev %s; to give each its own, "
		    "put %%d in the name",
		    name->text);
	warn_once(doubts, name, &cause);
}

static void check_mtu(struct doubts *doubts, const struct netdev_config *config,
		      const struct doc *mtu)
{
	/* The limit is that of a card's netdev of this kind, with no MTU that raises it. */
	const struct netdev_config kind = { .address_len = config->address_len };
	const struct netdev usual = { .described = &kind, .config = &kind };
	uint32_t most = netdev_max_mtu(&usual);
	struct rdmasim_error cause;

	if (!mtu || config->borrowed || config->mtu <= most)
		return;
	error_write(&cause, "a real driver refuses an MTU of %u; it takes at most %u", config->mtu,
		    most);
	warn_once(doubts, mtu, &cause);
}

static void check_port(struct doubts *doubts, const struct device_config *device,
		       const struct device_entry *entry, uint32_t position)
{
	const struct netdev_config *config = &device->ports[position].netdev;
	const struct doc *port = entry->port_docs[position];
	const struct doc *netdev = doc_get(port, "netdev");
	const struct doc *ethtool = loader_get_own(device, port, "ethtool");
	struct rdmasim_error cause;

	if (ethtool && !config->name[0]) {
		error_write(&cause,
			    "ethtool has no effect on a port without a netdev; add 'netdev'");
		warn_once(doubts, ethtool, &cause);
	}
	/* A software device may run on any interface, and several may run on one. */
	if (!config->name[0] || device->link_type)
		return;
	check_name(doubts, name_in(netdev));
	check_mtu(doubts, config, doc_get(netdev, "mtu"));
	if (entry->count > 1 || (position > 0 && entry->port_docs[position - 1] == port))
		check_shared_name(doubts, name_in(netdev));
}

static void check_device(struct doubts *doubts, const struct device_config *device,
			 const struct device_entry *entry)
{
	const struct doc *bond = doc_get(entry->doc, "bond");
	const struct doc *legs = doc_get(bond, "netdevs");

	check_function(doubts, doc_get(entry->doc, "pci"));
	for (uint32_t i = 0; i < device->port_count; i++)
		check_port(doubts, device, entry, i);
	check_name(doubts, name_in(bond));
	for (uint32_t i = 0; legs && i < legs->len; i++)
		check_name(doubts, name_in(legs->items[i]));
}

void loader_warn_of_doubts(struct loader *loader, const struct host_config *config,
			   const struct doc *root, const struct device_entry **entries)
{
	AUTO(doubts_free) struct doubts doubts = { .loader = loader, .config = config };

	check_functions(&doubts, doc_get(root, "pci_switches"));
	check_functions(&doubts, doc_get(root, "pci_functions"));
	for (uint32_t i = 0; i < config->device_count; i++) {
		bool is_copy = i > 0 && entries[i] == entries[i - 1];

		if (!is_copy && !config->devices[i].bond)
			check_device(&doubts, &config->devices[i], entries[i]);
	}
}
