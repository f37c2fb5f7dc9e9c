/*
 * Noting the gaps. Each place gets a few sentences, and places that get the same sentence share one
 * note, so that eight equal adapters take no more lines than one.
 */
#include "capture/gaps.h"

#include <linux/pci_regs.h>

#include "capture/anonymize_snapshot.h"
#include "capture/compare.h"
#include "capture/rules.h"
#include "capture/valid.h"
#include "core/device.h"

/* So many names that differ only in their numbers are written as one name, with '*'. */
#define ALIKE_PATHS_MIN 4
#define ALIKE_PLACES_MIN 17

#define LIST_LENGTH_MAX 900 /* A longer list is continued in another note. */

typedef VEC(const char *) name_list;

/* A sentence, and the places of one kind that it is true of. */
struct gap {
	enum place_kind kind;
	const char *sentence;
	name_list places;
};

struct gap_finder {
	struct place_visitor visitor;
	struct inventory *inventory;
	struct snapshot *snapshot;
	struct replay replay;
	VEC(struct gap *) gaps;
	struct map gaps_by_sentence;
	struct map bonds_by_leg; /* the name of a bond, by the hash of a netdev's name */
};

static const char *const kind_names[PLACE_KINDS] = {
	[PLACE_DEVICE] = "",
	[PLACE_FUNCTION] = "PCI function ",
	[PLACE_BRIDGE] = "PCI bridge ",
	[PLACE_NETDEV] = "netdev ",
	[PLACE_CHARDEV] = "",
	[PLACE_CLASS] = "class ",
};

/* Each is followed by a list of paths. */
static const char *const difference_sentences[DIFFERENCES] = {
	[ONLY_IN_SOURCE] = "the replay lacks ",
	[ONLY_IN_REPLAY] = "the replay makes up what the source lacks: ",
	[OTHER_CONTENT] = "the replay differs in ",
	[OTHER_MODE] = "the replay has other modes for ",
};

static const char *keep_text(struct snapshot *snapshot, const struct text *text)
{
	if (text->failed)
		snapshot_no_memory(snapshot);
	return snapshot_string(snapshot, text_string(text));
}

/* Lists of names. */

/* The names in a list that differ only in their numbers. */
struct alike_names {
	size_t count;
	bool written;
};

static void put_without_numbers(struct text *out, const char *name)
{
	while (*name) {
		size_t len = strcspn(name, DECIMAL_DIGITS);

		text_append(out, name, len);
		name += len;
		if (*name)
			text_put(out, "*");
		name += strspn(name, DECIMAL_DIGITS);
	}
}

/* Returns NULL on failure. */
static struct alike_names *find_alike(struct map *sets, const char *name)
{
	AUTO(text_free) struct text pattern = { 0 };
	AUTO(free) struct alike_names *alike = NULL;
	uint64_t key;

	put_without_numbers(&pattern, name);
	key = hash_string(text_string(&pattern));
	if (map_get(sets, key))
		return map_get(sets, key);
	alike = calloc(1, sizeof(*alike));
	if (pattern.failed || !alike || map_put(sets, key, alike) < 0)
		return NULL;
	return TAKE(alike);
}

/* Writes @names with commas between them, as one line or as several, and adds those to @lines. */
static void join_names(struct snapshot *snapshot, const name_list *names, size_t alike_min,
		       name_list *lines)
{
	AUTO(text_free) struct text line = { 0 };
	struct map sets = { 0 };

	vec_each(name, names) {
		struct alike_names *alike = find_alike(&sets, *name);

		if (alike)
			alike->count++;
		else
			snapshot_no_memory(snapshot);
	}
	vec_each(name, names) {
		struct alike_names *alike = find_alike(&sets, *name);

		if (!alike || alike->written)
			continue;
		if (line.len && line.len + strlen(*name) > LIST_LENGTH_MAX) {
			snapshot_push(snapshot, lines, keep_text(snapshot, &line));
			text_truncate(&line, 0);
		}
		if (line.len)
			text_put(&line, ", ");
		alike->written = alike->count >= alike_min;
		if (alike->written)
			put_without_numbers(&line, *name);
		else
			text_put(&line, *name);
	}
	if (line.len || line.failed)
		snapshot_push(snapshot, lines, keep_text(snapshot, &line));
	map_free_with_values(&sets);
}

/* Collecting the gaps. */

/* The sentence is @start, followed by @rest. */
static void add_gap(struct gap_finder *finder, const struct compared_place *place,
		    const char *start, const char *rest)
{
	struct snapshot *snapshot = finder->snapshot;
	AUTO(text_free) struct text sentence = { 0 };
	struct gap *gap;
	uint64_t key;

	text_printf(&sentence, "%s%s", start, rest);
	key = hash_string(text_string(&sentence)) + place->kind;
	gap = map_probe(&finder->gaps_by_sentence, struct gap, key,
			it->kind == place->kind && same(it->sentence, text_string(&sentence)));
	if (!gap) {
		gap = snapshot_alloc(snapshot, sizeof(*gap));
		if (!gap)
			return;
		*gap = (struct gap){ .kind = place->kind,
				     .sentence = keep_text(snapshot, &sentence) };
		if (vec_push(&finder->gaps, gap) < 0 ||
		    map_put(&finder->gaps_by_sentence, key, gap) < 0) {
			snapshot_no_memory(snapshot);
			return;
		}
	}
	snapshot_push(snapshot, &gap->places, snapshot_string(snapshot, place->name));
}

/* Writes the note for a path that has a reason of its own, and returns whether it has. */
static bool note_special_path(struct snapshot *snapshot, const struct compared_place *place,
			      const struct compared_path *compared)
{
	const struct item *item = compared->wanted.item;
	int error = item ? item->error : 0;

	if (error == -EFBIG)
		snapshot_note(snapshot, "%s/%s: larger than the limit of %d bytes", place->name,
			      compared->path, FILE_SIZE_MAX);
	else if (error == -EACCES && item->mode & MODE_READ_BITS)
		snapshot_note(snapshot, "%s/%s: this user may not read it", place->name,
			      compared->path);
	else if (compared->needs_rule && !rules_can_hold(compared->path))
		snapshot_note(snapshot, "%s/%s: a host file cannot hold this path", place->name,
			      compared->path);
	else
		return false;
	return true;
}

static void add_paths(struct gap_finder *finder, const struct compared_place *place,
		      const struct comparison *comparison, enum difference difference)
{
	struct snapshot *snapshot = finder->snapshot;
	name_list paths = { 0 }, lines = { 0 };

	vec_each(compared, &comparison->paths) {
		AUTO(text_free) struct text path = { 0 };

		if (compared->difference != difference)
			continue;
		text_printf(&path, "%s%s", compared->path, compared->is_directory ? "/" : "");
		snapshot_push(snapshot, &paths, keep_text(snapshot, &path));
	}
	join_names(snapshot, &paths, ALIKE_PATHS_MIN, &lines);
	vec_each(line, &lines)
		add_gap(finder, place, difference_sentences[difference], *line);
	vec_free(&paths);
	vec_free(&lines);
}

static void add_made_up(struct gap_finder *finder, const struct compared_place *place)
{
	bool comes_with_module = place->kind == PLACE_CHARDEV || place->kind == PLACE_CLASS;

	/* Assumed modules have a note already. */
	if (!comes_with_module || !finder->inventory->modules_are_assumed)
		add_gap(finder, place, "made up by the replay, as the source lacks the files", "");
}

/* An archive may have a directory only because a path leads through it. */
static bool source_has_files(const struct comparison *comparison)
{
	vec_each(compared, &comparison->paths)
		if (compared->difference != ONLY_IN_REPLAY && !compared->is_directory)
			return true;
	return false;
}

static void add_differences(struct gap_finder *finder, const struct compared_place *place)
{
	AUTO(comparison_free) struct comparison comparison = { 0 };

	compare_place(&finder->replay, place, &comparison);
	if (place->kind == PLACE_BRIDGE && !source_has_files(&comparison)) {
		add_made_up(finder, place);
		return;
	}
	vec_each(compared, &comparison.paths)
		if (note_special_path(finder->snapshot, place, compared))
			compared->difference = NO_DIFFERENCE;
	for (enum difference difference = ONLY_IN_SOURCE; difference < DIFFERENCES; difference++)
		add_paths(finder, place, &comparison, difference);
}

/* Gaps that deserve more than a list of files. */

static void index_bonds(struct gap_finder *finder)
{
	struct snapshot *snapshot = finder->snapshot;
	struct item *netdevs = item_child(snapshot, finder->inventory->class_dir, "net");

	each_item(entry, snapshot, netdevs) {
		struct item *dir = item_at(snapshot, netdevs, entry->name);
		const char *leg = item_line(snapshot, dir, "bonding/slaves") ?: "";

		for (; *leg; leg += strspn(leg, " ")) {
			size_t len = strcspn(leg, " ");

			if (map_put(&finder->bonds_by_leg, hash_bytes(leg, len), entry) < 0)
				snapshot_no_memory(snapshot);
			leg += len;
		}
	}
}

static bool is_of_kept_bond(const struct inventory *inventory, const struct item *netdev)
{
	vec_each(device, &inventory->devices)
		for (uint32_t i = 0; i < device->leg_count; i++)
			if (netdev == device->legs[i].dir || netdev == device->ports[0].netdev_dir)
				return true;
	return false;
}

static void add_bond_gaps(struct gap_finder *finder, const struct compared_place *netdev)
{
	struct snapshot *snapshot = finder->snapshot;
	struct item *bond = map_get(&finder->bonds_by_leg, hash_string(netdev->name));
	const char *master = item_link_name(snapshot, netdev->dir, "master");
	const char *legs = item_line(snapshot, netdev->dir, "bonding/slaves");

	if (is_of_kept_bond(finder->inventory, netdev->dir))
		return;
	if (bond)
		add_gap(finder, netdev, "in no bond in the replay, but in the source a leg of ",
			anonymize_item_name(snapshot, bond));
	else if (master)
		add_gap(finder, netdev, "without a master in the replay, but in the source in ",
			inventory_public_name(snapshot, master));
	if (item_child(snapshot, netdev->dir, "bonding"))
		add_gap(finder, netdev,
			"a plain netdev in the replay, but in the source a bond of ",
			legs ?: "other netdevs");
}

static void add_device_gaps(struct gap_finder *finder, const struct compared_place *place)
{
	struct snapshot *snapshot = finder->snapshot;
	const struct found_device *device = place->device;
	struct item *function = device->pci_function;
	bool link_dangles = item_child(snapshot, device->dir, "device") &&
		!item_at(snapshot, device->dir, "device");

	if (link_dangles || (function && !item_child(snapshot, function, "vendor")))
		add_gap(finder, place, "the PCI ids are lost, as the source lacks ",
			"the files of the PCI function");
	if (function && !device->pci_address)
		add_gap(finder, place, "the replay makes up a PCI address, as the source has none",
			"");
	if (strstr(device->source_name, "_bond_") && !device->leg_count)
		add_gap(finder, place, "a plain device in the replay, as the source does not show ",
			"a leg on each function of its card");
}

/* The kernel gives an ordinary user only the header of a function's configuration space. */
static void add_space_gap(struct gap_finder *finder, const struct compared_place *function)
{
	const struct item *config = item_child(finder->snapshot, function->dir, "config");

	if (config && config->len == PCI_STD_HEADER_SIZEOF &&
	    !item_child(finder->snapshot, function->dir, "physfn"))
		add_gap(finder, function, "MaxPayload, MaxReadReq and ACS are made up, ",
			"as only root can read them");
}

static uint64_t count_resources(const struct rdmasim_device *dev)
{
	uint64_t count = 0;

	for (int kind = 0; kind < RESOURCE_KINDS; kind++)
		count += dev->resources[kind].all.len - dev->resources[kind].driver_private;
	return count;
}

static void add_netlink_gaps(struct gap_finder *finder, const struct compared_place *place)
{
	const struct found_device *device = place->device;

	if (!device->netlink.answered)
		return;
	if (device->netlink.index != device->simulated->index)
		add_gap(finder, place, "the replay gives it another index", "");
	if (device->netlink.counted_resources &&
	    device->netlink.resources != count_resources(device->simulated))
		add_gap(finder, place, "the replay lacks the queue pairs and other resources", "");
	each_found_port(port, device) {
		const struct rdmasim_port *simulated = device_port(device->simulated, port->number);

		if (port->netlink.answered && !port->netlink.netdev && simulated &&
		    port_core_netdev(simulated)) {
			add_gap(finder, place, "only in the replay does netlink name a netdev", "");
			break;
		}
	}
}

/* A simulated port has only the modes of a copper cable, and no mode of error correction. */
static bool keeps_link_modes(const struct found_interface *interface)
{
	uint32_t modes[LINK_MODE_WORDS];

	link_modes_of(link_modes_lanes(interface->link_modes), modes);
	return !interface->has_link_modes ||
		memcmp(modes, interface->link_modes, sizeof(modes)) == 0;
}

static void add_link_mode_gaps(struct gap_finder *finder, const struct found_device *device)
{
	const char *sentence = "the replay differs in ethtool's link modes";
	struct compared_place netdev = { .kind = PLACE_NETDEV };

	each_found_port(port, device) {
		netdev.name = port->netdev;
		if (port->netdev && !keeps_link_modes(&port->interface))
			add_gap(finder, &netdev, sentence, "");
	}
	for (uint32_t i = 0; i < device->leg_count; i++) {
		netdev.name = device->legs[i].name;
		if (!keeps_link_modes(&device->legs[i].interface))
			add_gap(finder, &netdev, sentence, "");
	}
}

static void add_gaps_of_place(struct place_visitor *visitor, const struct compared_place *place)
{
	struct gap_finder *finder = container_of(visitor, struct gap_finder, visitor);

	if (place->kind == PLACE_DEVICE) {
		add_device_gaps(finder, place);
		add_netlink_gaps(finder, place);
	}
	if (place->kind == PLACE_FUNCTION)
		add_space_gap(finder, place);
	if (place->kind == PLACE_NETDEV)
		add_bond_gaps(finder, place);

	if (!place->node)
		add_gap(finder, place, "missing from the replay", "");
	else if (!place->dir)
		add_made_up(finder, place);
	else
		add_differences(finder, place);
}

static void note_gap(struct snapshot *snapshot, const struct gap *gap)
{
	/* A PCI address without its numbers would say nothing. */
	bool has_addresses = gap->kind == PLACE_FUNCTION || gap->kind == PLACE_BRIDGE;
	name_list lines = { 0 };

	join_names(snapshot, &gap->places, has_addresses ? SIZE_MAX : ALIKE_PLACES_MIN, &lines);
	vec_each(line, &lines)
		snapshot_note(snapshot, "%s%s: %s", kind_names[gap->kind], *line, gap->sentence);
	vec_free(&lines);
}

void gaps_note(struct inventory *inventory, struct rdmasim_host *host)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct gap_finder finder = {
		.visitor = { .visit = add_gaps_of_place },
		.inventory = inventory,
		.snapshot = snapshot,
	};

	/* The notes so far have the source's names, and those that follow have public names. */
	anonymize_notes(snapshot);
	index_bonds(&finder);
	replay_open(&finder.replay, snapshot, host);
	compare_each_place(inventory, &finder.replay, &finder.visitor);
	vec_each(device, &inventory->devices)
		add_link_mode_gaps(&finder, device);
	vec_each(card, &inventory->cards)
		add_link_mode_gaps(&finder, card);
	for (enum place_kind kind = 0; kind < PLACE_KINDS; kind++)
		vec_each(gap, &finder.gaps)
			if ((*gap)->kind == kind)
				note_gap(snapshot, *gap);
	snapshot->public_notes = snapshot->notes.len;

	vec_each(gap, &finder.gaps)
		vec_free(&(*gap)->places);
	vec_free(&finder.gaps);
	map_free(&finder.gaps_by_sentence);
	map_free(&finder.bonds_by_leg);
	replay_close(&finder.replay);
}
