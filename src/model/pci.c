/* Making the table of PCI functions, and changing them. */
#include "model/pci.h"

#include "model/world.h"

struct pci_function *pci_function_by_number(struct pci_function *table, uint32_t number)
{
	return number ? &table[number - 1] : NULL;
}

struct pci_function *pci_functions_new(const struct host_config *config)
{
	size_t count = MAX(config->function_count, 1);
	struct pci_function *table = calloc(count, sizeof(*table) + sizeof(struct pci_config));
	struct pci_config *changed;

	if (!table)
		return NULL;
	/* Few functions ever change. The room for that lies apart, so that its pages stay unused.
	 */
	changed = (struct pci_config *)(table + count);
	for (uint32_t i = 0; i < config->function_count; i++) {
		const struct pci_config *described = &config->functions[i];

		table[i] = (struct pci_function){
			.config = described,
			.described = described,
			.changed = &changed[i],
			.number = i + 1,
			.bridge = pci_function_by_number(table, described->bridge),
			.physfn = pci_function_by_number(table, described->physfn),
			.root_owner = pci_function_by_number(table, described->root_owner),
			.driver_owner = pci_function_by_number(table, described->driver_owner),
		};
	}
	for (uint32_t i = 0; i < config->function_count; i++)
		if (table[i].physfn)
			table[i].virtfn = table[i].physfn->virtfn_count++;
	return table;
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

void pci_forget_changes(struct world *world, struct pci_function *function)
{
	struct pci_function *bridge = function->bridge;
	const struct id_table *behind;

	if (pci_is_present(function) || function->config == function->described)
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
