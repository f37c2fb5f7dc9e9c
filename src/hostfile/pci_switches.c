/*
 * The key `pci_switches`. A switch takes a run of buses: one for its root port, one for its
 * upstream port, one for its downstream ports, and one behind each of those.
 */
#include "hostfile/topology.h"

#define FIRST_SWITCH_BUS 0x80
#define BUSES_ABOVE_FUNCTIONS 3
#define PORTS_PER_SWITCH_MAX (PCI_SLOT_MAX + 1)

/* These are the ids and the link of a Broadcom PEX890xx. */
#define SWITCH_VENDOR 0x1000
#define SWITCH_DEVICE 0xc030
#define SWITCH_GENERATION 5
#define SWITCH_LANES 16

static int read_switch(struct loader *loader, const struct doc *doc, struct pci_switch *one)
{
	static const char *const meaningless[] = {
		"address",	"switch",	   "physfn",	   "driver",
		"bound",	"sriov_totalvfs",  "sriov_numvfs", "sriov_offset",
		"sriov_stride", "sriov_vf_device", NULL,
	};
	struct pci_config *upstream = &one->upstream;
	int ret;

	*one = (struct pci_switch){ .doc = doc, .upstream = topology_root_port(0, 0, -1) };
	upstream->vendor = SWITCH_VENDOR;
	upstream->device = SWITCH_DEVICE;
	upstream->max_link_speed = SWITCH_GENERATION;
	upstream->max_link_width = SWITCH_LANES;
	if (loader_check_keys(loader, doc, "a switch", KEYS_PCI_SWITCH) < 0 ||
	    loader_refuse_keys(loader, doc, meaningless, "a switch") < 0 ||
	    loader_get_u32(loader, doc, KEYS_PCI_SWITCH, "downstream_max_link_speed",
			   &one->port_speed) < 0 ||
	    loader_get_u32(loader, doc, KEYS_PCI_SWITCH, "downstream_max_link_width",
			   &one->port_width) < 0)
		return -EINVAL;
	ret = loader_read_pci_keys(loader, doc, upstream);
	one->port_speed = one->port_speed ?: upstream->max_link_speed;
	one->port_width = one->port_width ?: upstream->max_link_width;
	return ret;
}

static int name_group(struct topology *topology, const struct doc *doc, struct switch_group *group)
{
	struct loader *loader = topology->loader;
	const struct doc *name = doc_get(doc, "name");

	if (!name)
		return loader_error(loader, doc->place, "a switch needs a 'name'");
	if (loader_check_text(loader, key_find(KEYS_PCI_SWITCH, "name"), name) < 0)
		return -EINVAL;
	if (map_get(&topology->groups, hash_string(name->text)))
		return loader_error(loader, name->place, "another switch is called '%s'",
				    name->text);
	if (map_put(&topology->groups, hash_string(name->text), group) < 0 ||
	    vec_push(&topology->groups_in_order, group) < 0)
		return loader_no_memory(loader);
	return 0;
}

static int load_group(struct topology *topology, const struct doc *doc)
{
	struct loader *loader = topology->loader;
	struct switch_group *group = arena_alloc(&loader->scratch, sizeof(*group));
	struct pci_switch first;
	int ret = read_switch(loader, doc, &first);

	if (ret < 0)
		return ret;
	if (!group)
		return loader_no_memory(loader);
	if (loader_get_u32(loader, doc, KEYS_PCI_SWITCH, "count", &group->count) < 0)
		return -EINVAL;
	topology->switch_count += group->count;
	if (topology->switch_count > PCI_SWITCHES_MAX)
		return loader_error(loader, doc->place,
				    "the host has more than the limit of %d switches",
				    PCI_SWITCHES_MAX);
	group->switches = arena_array(&loader->scratch, struct pci_switch, group->count);
	if (!group->switches)
		return loader_no_memory(loader);
	for (uint32_t i = 0; i < group->count; i++)
		group->switches[i] = first;
	return name_group(topology, doc, group);
}

int switches_load(struct topology *topology, const struct doc *list)
{
	int ret = 0;

	if (!list)
		return 0;
	if (loader_expect(topology->loader, list, DOC_LIST, "pci_switches") < 0)
		return -EINVAL;
	for (uint32_t i = 0; i < list->len && ret == 0; i++)
		ret = load_group(topology, list->items[i]);
	return ret;
}

static struct pci_switch *find_switch(const struct topology *topology, const struct doc *name,
				      uint32_t copy)
{
	struct switch_group *group = map_get(&topology->groups, hash_string(name->text));

	return group ? &group->switches[copy % group->count] : NULL;
}

int switches_reserve_port(struct topology *topology, const struct doc *pci, uint32_t copy)
{
	static const char *const derived[] = { "address", "physfn", "secondary_bus", NULL };
	const struct doc *name = doc_get(pci, "switch");
	struct loader *loader = topology->loader;
	struct pci_switch *one;

	if (!name)
		return 0;
	if (loader_expect(loader, name, DOC_TEXT, "switch") < 0 ||
	    loader_refuse_keys(loader, pci, derived, "a function that names a switch") < 0)
		return -EINVAL;
	one = find_switch(topology, name, copy);
	if (!one) {
		struct suggestion suggestion = { .typed = name->text };

		vec_each(group, &topology->groups_in_order)
			suggestion_offer(&suggestion,
					 doc_get((*group)->switches[0].doc, "name")->text);
		return loader_unknown_word(loader, name, "switch", &suggestion);
	}
	if (++one->ports > PORTS_PER_SWITCH_MAX)
		return loader_error(loader, name->place,
				    "a switch '%s' has more than the limit of %d ports", name->text,
				    PORTS_PER_SWITCH_MAX);
	return 0;
}

/* Moves *@domain and *@bus on to the first run of @count free buses. */
static void find_buses(const struct topology *topology, uint32_t count, uint32_t *domain,
		       uint32_t *bus)
{
	for (uint32_t free_buses = 0; free_buses < count;) {
		if (*bus + count > PCI_BUS_MAX + 1) {
			(*domain)++;
			*bus = FIRST_SWITCH_BUS;
			free_buses = 0;
		} else if (map_get(&topology->by_bus,
				   topology_bus_key(*domain, *bus + free_buses))) {
			*bus += free_buses + 1;
			free_buses = 0;
		} else {
			free_buses++;
		}
	}
}

static int place_switch(struct topology *topology, struct pci_switch *one, uint32_t domain,
			uint32_t bus)
{
	struct pci_config root_port = topology_root_port(domain, bus, one->upstream.numa_node);
	uint32_t number;
	int ret;

	one->upstream.domain = domain;
	one->upstream.bus_number = bus + 1;
	one->upstream.secondary_bus = bus + 2;
	ret = topology_place(topology, &root_port, one->doc, &number);
	if (ret == 0)
		ret = topology_place(topology, &one->upstream, one->doc, &number);
	for (uint32_t i = 0; i < one->ports && ret == 0; i++)
		if (map_put(&topology->by_bus,
			    topology_bus_key(domain, bus + BUSES_ABOVE_FUNCTIONS + i), one) < 0)
			return loader_no_memory(topology->loader);
	return ret;
}

int switches_place(struct topology *topology)
{
	uint32_t domain = 0, bus = FIRST_SWITCH_BUS;

	vec_each(group, &topology->groups_in_order) {
		for (uint32_t i = 0; i < (*group)->count; i++) {
			struct pci_switch *one = &(*group)->switches[i];
			uint32_t count = BUSES_ABOVE_FUNCTIONS + one->ports;
			int ret;

			/* A function on the bus after the run needs the last for its root port. */
			find_buses(topology, count + 1, &domain, &bus);
			ret = place_switch(topology, one, domain, bus);
			if (ret < 0)
				return ret;
			bus += count;
		}
	}
	return 0;
}

int switches_connect(struct topology *topology, const struct doc *pci, uint32_t copy,
		     struct pci_config *function)
{
	struct pci_switch *one = find_switch(topology, doc_get(pci, "switch"), copy);
	const struct doc *numa_node = doc_get(pci, "numa_node");
	struct pci_config port = one->upstream;
	uint32_t number;

	port.bus_number = one->upstream.secondary_bus;
	port.devfn = PCI_DEVFN(one->ports_used, 0);
	port.secondary_bus = port.bus_number + 1 + one->ports_used++;
	port.max_link_speed = one->port_speed;
	port.max_link_width = one->port_width;

	function->domain = port.domain;
	function->bus_number = port.secondary_bus;
	function->devfn = 0;
	/* The switch's node outranks a model's. */
	if (port.numa_node >= 0 && (!numa_node || numa_node->place.file != one->doc->place.file))
		function->numa_node = port.numa_node;
	return topology_place(topology, &port, one->doc, &number);
}
