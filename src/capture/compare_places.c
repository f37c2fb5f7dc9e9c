/* Pairing the places of the source with those of the replay. */
#include "capture/anonymize_snapshot.h"
#include "capture/compare.h"
#include "capture/valid.h"

struct pairing {
	struct inventory *inventory;
	struct snapshot *snapshot;
	struct replay *replay;
	struct place_visitor *visitor;
	struct map visited_bridges; /* the source's, by their items */
};

static struct replay_entry *find(struct pairing *pairing, const char *class_name, const char *name)
{
	return replay_find(&pairing->replay->index, class_name, name);
}

/* @entry is the place in the replay, or NULL. Several devices may lead to the same entry. */
static void visit(struct pairing *pairing, struct compared_place place, struct replay_entry *entry)
{
	if (entry) {
		if (entry->matched)
			return;
		entry->matched = true;
		place.name = entry->name;
		place.node = &entry->node;
	}
	if (place.dir && place.dir->type != S_IFDIR)
		place.dir = NULL;
	if (place.dir || place.node)
		pairing->visitor->visit(pairing->visitor, &place);
}

static void visit_bridges(struct pairing *pairing, const struct item *function)
{
	for (struct item *dir = function->parent; dir; dir = dir->parent) {
		const struct compared_place place = { PLACE_BRIDGE, dir->name, .dir = dir };

		if (!valid_pci_address(dir->name, strlen(dir->name)) ||
		    map_get(&pairing->visited_bridges, (uintptr_t)dir))
			continue;
		if (map_put(&pairing->visited_bridges, (uintptr_t)dir, dir) < 0)
			snapshot_no_memory(pairing->snapshot);
		visit(pairing, place, find(pairing, REPLAY_PCI, dir->name));
	}
}

static void visit_netdev(struct pairing *pairing, struct found_device *device,
			 const struct found_port *port)
{
	struct compared_place place = { PLACE_NETDEV, port->netdev, .dir = port->netdev_dir };

	/* The first port that names a netdev owns it, and its rules reach it through the function.
	 */
	if (device->pci_function && device->dir && !device->leg_count)
		place.device = device;
	visit(pairing, place, find(pairing, "net", port->netdev));
}

/* No device's `files` reach this function. */
static void visit_function(struct pairing *pairing, enum place_kind kind, struct item *dir)
{
	const struct compared_place place = { kind, dir->name, .dir = dir };

	visit(pairing, place, find(pairing, REPLAY_PCI, dir->name));
}

static void visit_legs(struct pairing *pairing, const struct found_device *device)
{
	for (uint32_t i = 0; i < device->leg_count; i++) {
		const struct found_leg *leg = &device->legs[i];
		const struct compared_place place = { PLACE_NETDEV, leg->name, .dir = leg->dir };

		visit_function(pairing, PLACE_FUNCTION, leg->function);
		visit(pairing, place, find(pairing, "net", leg->name));
	}
}

static void visit_card(struct pairing *pairing, struct found_device *card)
{
	visit_function(pairing, PLACE_FUNCTION, card->pci_function);
	visit_bridges(pairing, card->pci_function);
	each_found_port(port, card)
		if (port->netdev)
			visit_netdev(pairing, card, port);
}

static void visit_device(struct pairing *pairing, struct found_device *device)
{
	struct replay_entry *entry = find(pairing, "infiniband", device->name);
	struct compared_place place = { PLACE_DEVICE, device->name, device->dir, .device = device };

	visit(pairing, place, entry);
	if (entry && entry->parent) {
		place.kind = PLACE_FUNCTION;
		place.dir = device->pci_function;
		visit(pairing, place, entry->parent);
	}
	each_found_port(port, device)
		if (port->netdev)
			visit_netdev(pairing, device, port);
	visit_legs(pairing, device);
}

/* @entry is in class/net. If a port has this netdev, it has been visited already. */
static void visit_other_netdev(struct pairing *pairing, struct item *entry)
{
	const struct compared_place place = {
		.kind = PLACE_NETDEV,
		.name = anonymize_item_name(pairing->snapshot, entry),
		.dir = item_at(pairing->snapshot, entry->parent, entry->name),
	};

	visit(pairing, place, find(pairing, "net", place.name));
}

/* These are the classes beside `infiniband`, such as infiniband_mad and infiniband_srp. */
static void visit_classes(struct pairing *pairing)
{
	AUTO(replay_entries_free) struct replay_entries classes = { 0 };
	struct item *class_dir = pairing->inventory->class_dir;
	struct tree_node node;

	if (tree_resolve(pairing->replay->tree, OWN_CALL(CALL_PEEK), "/sys/class", &node) == 0)
		replay_list(pairing->replay, &node, &classes);
	each_item(dir, pairing->snapshot, class_dir) {
		struct compared_place place = { PLACE_CLASS, .dir = dir };

		if (!after_prefix(dir->name, "infiniband_"))
			continue;
		place.name = inventory_public_name(pairing->snapshot, dir->name);
		visit(pairing, place, replay_find(&classes, "", dir->name));
	}
	vec_each(entry, &classes.list)
		if (after_prefix((*entry)->name, "infiniband_"))
			visit(pairing, (struct compared_place){ .kind = PLACE_CLASS }, *entry);
}

static enum place_kind kind_of_unmatched(const struct replay_entry *entry)
{
	if (same(entry->class_name, REPLAY_PCI))
		return PLACE_BRIDGE;
	if (same(entry->class_name, "net"))
		return PLACE_NETDEV;
	return PLACE_CHARDEV;
}

void compare_each_place(struct inventory *inventory, struct replay *replay,
			struct place_visitor *visitor)
{
	struct pairing pairing = {
		.inventory = inventory,
		.snapshot = inventory->snapshot,
		.replay = replay,
		.visitor = visitor,
	};

	vec_each(device, &inventory->devices)
		visit_device(&pairing, device);
	vec_each(device, &inventory->devices)
		if (device->pci_function)
			visit_bridges(&pairing, device->pci_function);
	vec_each(card, &inventory->cards)
		visit_card(&pairing, card);
	vec_each(function, &inventory->functions) {
		visit_function(&pairing, function->secondary_bus ? PLACE_BRIDGE : PLACE_FUNCTION,
			       function->dir);
		visit_bridges(&pairing, function->dir);
	}
	vec_each(entry, &inventory->other_netdevs)
		visit_other_netdev(&pairing, *entry);
	vec_each(chardev, &inventory->chardevs) {
		const struct compared_place place = { PLACE_CHARDEV, chardev->name,
						      .dir = chardev->dir };

		if (chardev->dir)
			visit(&pairing, place, find(&pairing, chardev->class_name, chardev->name));
	}
	visit_classes(&pairing);
	vec_each(entry, &replay->index.list)
		visit(&pairing, (struct compared_place){ .kind = kind_of_unmatched(*entry) },
		      *entry);
	map_free(&pairing.visited_bridges);
}
