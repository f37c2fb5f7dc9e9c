/* Making the table of PCI functions, and changing them. */
#include "model/pci.h"

#include <stdio.h>

#include "model/kernel_modules.h"
#include "model/world.h"

struct pci_function *pci_function_by_number(struct pci_function *table, uint32_t number)
{
	return number ? &table[number - 1] : NULL;
}

void pci_config_name(struct pci_config *config)
{
	snprintf(config->address, sizeof(config->address), "%04x:%02x:%02x.%x",
		 config->domain & PCI_DOMAIN_MAX, config->bus_number & PCI_BUS_MAX,
		 PCI_SLOT(config->devfn), PCI_FUNC(config->devfn));
}

struct pci_function *pci_functions_append(struct world *world, const struct pci_config *config)
{
	struct pci_function *table = world->functions;
	struct pci_function *function = &table[world->function_count];
	struct pci_function *physfn = pci_function_by_number(table, config->physfn);
	/* Few functions ever change. The room for that lies apart, so its pages stay unused. */
	struct pci_config *changed = (struct pci_config *)(table + world->function_room);

	if (physfn) {
		size_t size = (physfn->virtfn_count + 1) * sizeof(struct pci_function *);
		struct pci_function **virtfns = realloc(physfn->virtfns, size);

		if (!virtfns)
			return NULL;
		physfn->virtfns = virtfns;
		virtfns[physfn->virtfn_count] = function;
	}
	*function = (struct pci_function){
		.config = config,
		.described = config,
		.changed = &changed[world->function_count],
		.number = world->function_count + 1,
		.described_vfs = config->num_vfs,
		.virtfn = physfn ? physfn->virtfn_count++ : 0,
		.bridge = pci_function_by_number(table, config->bridge),
		.physfn = physfn,
		.region_follows_address = physfn && physfn->region_follows_address,
		.root_owner = pci_function_by_number(table, config->root_owner),
		.driver_owner = pci_function_by_number(table, config->driver_owner),
	};
	world->function_count++;
	return function;
}

/*
 * With more than adapters and root ports, the table's order depends on how the host file describes
 * the tree. Regions in the order of addresses do not, and they keep the bridges' windows apart.
 */
static bool regions_follow_addresses(const struct host_config *config)
{
	for (uint32_t i = 0; i < config->function_count; i++) {
		const struct pci_config *function = &config->functions[i];

		if (!function->has_adapters && (function->bridge || !function->secondary_bus))
			return true;
	}
	return false;
}

int pci_functions_build(struct world *world)
{
	const struct host_config *config = world->config;
	/* A function's virtual functions are on its own bus. */
	size_t spare = MIN((size_t)config->device_count * PCI_DEVFN_MAX, DEVICES_MAX);
	bool follows_address = regions_follow_addresses(config);

	world->function_room = config->function_count ? config->function_count + spare : 0;
	world->functions = calloc(MAX(world->function_room, 1),
				  sizeof(struct pci_function) + sizeof(struct pci_config));
	if (!world->functions)
		return -ENOMEM;
	/* A physical function comes before its virtual ones. */
	for (uint32_t i = 0; i < config->function_count; i++) {
		struct pci_function *function = pci_functions_append(world, &config->functions[i]);

		if (!function)
			return -ENOMEM;
		function->region_follows_address = follows_address;
		if (function->physfn)
			function->physfn->described_vfs =
				MAX(function->physfn->described_vfs, function->virtfn + 1);
	}
	return 0;
}

void pci_functions_free(struct world *world)
{
	for (uint32_t i = 0; i < world->function_count; i++) {
		struct pci_function *function = &world->functions[i];

		free(function->driver_override);
		pci_space_forget(function);
		free(function->virtfns);
		arena_free(&function->arena);
	}
	free(TAKE(world->functions));
	world->function_count = 0;
	world->function_room = 0;
}

static struct pci_config *writable(struct pci_function *function)
{
	if (function->config == function->described)
		*function->changed = *function->described;
	function->config = function->changed;
	return function->changed;
}

static bool same_link(const struct pci_config *a, const struct pci_config *b)
{
	return a->link_speed == b->link_speed && a->max_link_speed == b->max_link_speed &&
		a->link_width == b->link_width && a->max_link_width == b->max_link_width &&
		a->root_port_max_link_speed == b->root_port_max_link_speed &&
		a->root_port_max_link_width == b->root_port_max_link_width;
}

static void copy_link(struct pci_function *function, const struct pci_config *from)
{
	struct pci_config *to = writable(function);

	to->link_speed = from->link_speed;
	to->link_width = from->link_width;
	to->max_link_speed = from->max_link_speed;
	to->max_link_width = from->max_link_width;
	to->root_port_max_link_speed = from->root_port_max_link_speed;
	to->root_port_max_link_width = from->root_port_max_link_width;
}

static bool is_physical_behind(const struct pci_function *function,
			       const struct pci_function *bridge)
{
	return bridge && function->bridge == bridge && !function->physfn;
}

static void share_link(struct world *world, const struct pci_function *function)
{
	const struct pci_config *card = function->config;
	struct pci_config *slot = writable(function->bridge);

	slot->link_speed = card->link_speed;
	slot->link_width = card->link_width;
	slot->max_link_speed = card->root_port_max_link_speed;
	slot->max_link_width = card->root_port_max_link_width;
	id_table_each(struct pci_function, other, world_functions_under(world, function->bridge))
		if (is_physical_behind(other, function->bridge))
			copy_link(other, card);
}

/* A link is never better than either of its ends. Whichever has not been changed gives way. */
static void keep_in_order(uint32_t *link, uint32_t old_link, uint32_t *card, uint32_t *slot)
{
	if (*link == old_link) {
		*link = MIN(*link, MIN(*card, *slot));
		return;
	}
	*card = MAX(*card, *link);
	*slot = MAX(*slot, *link);
}

void pci_change(struct world *world, struct pci_function *function, const struct pci_config *wanted)
{
	const struct pci_config old = *function->config;
	struct pci_config *config = writable(function);

	*config = *wanted;
	keep_in_order(&config->link_speed, old.link_speed, &config->max_link_speed,
		      &config->root_port_max_link_speed);
	keep_in_order(&config->link_width, old.link_width, &config->max_link_width,
		      &config->root_port_max_link_width);
	if (!same_link(config, &old) && is_physical_behind(function, function->bridge))
		share_link(world, function);
	/* Files may come or go, such as those for virtual functions. */
	world_emit(world, LAYOUT_CHANGED_OF(function->adapters));
}

static void forget_changes(struct world *world, struct pci_function *function)
{
	struct pci_function *bridge = function->bridge;
	const struct id_table *behind;

	if (function->config == function->described)
		return;
	function->config = function->described;
	if (!is_physical_behind(function, bridge) || bridge->config == bridge->described)
		return;

	behind = world_functions_under(world, bridge);
	id_table_each(struct pci_function, other, behind) {
		if (is_physical_behind(other, bridge) && pci_is_present(other)) {
			copy_link(function, other->config);
			return;
		}
	}
	bridge->config = bridge->described;
	id_table_each(struct pci_function, other, behind)
		if (is_physical_behind(other, bridge))
			other->config = other->described;
}

void pci_leave_bus(struct world *world, struct pci_function *function)
{
	function->bound = false;
	function->no_autoprobe = false;
	free(TAKE(function->driver_override));
	function->vf_settings = (struct vf_settings){ 0 };
	if (function->physfn)
		function->physfn->vfs_present--;
	pci_space_forget(function);
	forget_changes(world, function);
}

bool pci_driver_is_loaded(const struct world *world, const struct pci_function *function)
{
	return !function->config->driver || kernel_has_pci_driver(world, function->config->driver);
}

const char *pci_why_no_driver(const struct world *world, const struct pci_function *function)
{
	const char *override = function->driver_override;

	if (!pci_driver_is_loaded(world, function))
		return "its driver's module is not loaded";
	if (override && !same(override, function->config->driver ?: ""))
		return "its driver_override names another driver";
	if (!override && function->physfn && function->physfn->no_autoprobe)
		return "sriov_drivers_autoprobe is off on its physical function";
	return NULL;
}

bool pci_binds_on_arrival(const struct world *world, const struct pci_function *function)
{
	return function->described->bound && !pci_why_no_driver(world, function);
}

void pci_set_bound(struct world *world, struct pci_function *function, bool bound)
{
	function->bound = bound;
	world_emit(world, LAYOUT_CHANGED_OF(function->adapters));
}

int pci_set_override(struct world *world, struct pci_function *function, const char *name,
		     size_t len)
{
	char *copy = len ? strndup(name, len) : NULL;

	if (len && !copy)
		return -ENOMEM;
	free(function->driver_override);
	function->driver_override = copy;
	world_emit(world, VALUES_CHANGED_OF(function->adapters));
	return 0;
}

void pci_set_autoprobe(struct world *world, struct pci_function *function, bool on)
{
	function->no_autoprobe = !on;
	world_emit(world, VALUES_CHANGED_OF(function->adapters));
}
