/*
 * Comparing one place in the source with the same place in the replay. Both trees are walked
 * together. An `item` is always of the source, and a `node` is always of the replay.
 */
#include "capture/compare.h"

#include <linux/pci_regs.h>

#include "base/glob.h"
#include "capture/anonymize_snapshot.h"
#include "capture/source.h"

#define ADDED_FILE_MODE 0444 /* what a file gets if only `files` has it, and gives it no mode */

enum verdict { EQUAL, DIFFERENT, ONLY_LACKS_NEWLINE };

/*
 * What is done about a path. A PCI function has files, such as `rom` and `resource0`, whose read
 * reaches the hardware. So only KEEP reads a file that the replay does not have.
 */
enum treatment {
	KEEP, /* `files` puts any difference right */
	AMEND, /* the same, but only if the replay has the path */
	AMEND_UNLESS_PRIVATE, /* AMEND, or NOTE_LENGTH if the result is anonymized */
	NOTE_LENGTH, /* only a difference in length is noted */
	NOTE, /* a difference is noted */
	NOTE_ORIGINAL, /* the same, and the content is not anonymized before it is compared */
	LIST, /* a directory whose entries are noted one by one */
	NAME_ONLY, /* only its absence from either side is noted */
	PASS_OVER, /* it is a place of its own */
};

/* The first row that matches a path decides. Without such a row, its directory decides. */
static const struct {
	enum place_kind kind;
	enum treatment treatment;
	const char *pattern;
} treatments[] = {
	{ PLACE_DEVICE, NAME_ONLY, "device" },
	{ PLACE_DEVICE, NAME_ONLY, "subsystem" },

	{ PLACE_FUNCTION, PASS_OVER, "infiniband_mad" },
	{ PLACE_FUNCTION, PASS_OVER, "infiniband_verbs" },
	{ PLACE_FUNCTION, LIST, "infiniband" },
	{ PLACE_FUNCTION, LIST, "net" },
	{ PLACE_FUNCTION, NOTE_ORIGINAL, "config" },
	{ PLACE_FUNCTION, NOTE_ORIGINAL, "resource" },
	{ PLACE_FUNCTION, AMEND_UNLESS_PRIVATE, "vpd" },
	{ PLACE_FUNCTION, NOTE, "sriov_numvfs" }, /* It must agree with the links virtfnN. */
	{ PLACE_FUNCTION, KEEP, "mlx4_port*" },

	{ PLACE_BRIDGE, PASS_OVER, "*:*:*.*" },
	{ PLACE_BRIDGE, NOTE_ORIGINAL, "config" },
	{ PLACE_BRIDGE, NOTE_ORIGINAL, "resource" },

	{ PLACE_NETDEV, NOTE, "ifindex" }, /* It must agree with netlink. */
	{ PLACE_NETDEV, NOTE, "iflink" },
	{ PLACE_NETDEV, NOTE, "carrier_*" }, /* These must go on counting. */
	{ PLACE_NETDEV, NOTE, "statistics" },
	{ PLACE_NETDEV, AMEND_UNLESS_PRIVATE, "ifalias" },
	{ PLACE_NETDEV, KEEP, "mode" },
	{ PLACE_NETDEV, KEEP, "pkey" },
	{ PLACE_NETDEV, KEEP, "umcast" },
	{ PLACE_NETDEV, KEEP, "phys_*" },

	{ PLACE_CLASS, NOTE, "abi_version" },
};

static const enum treatment usual_treatments[PLACE_KINDS] = {
	[PLACE_DEVICE] = KEEP,	[PLACE_FUNCTION] = AMEND, [PLACE_BRIDGE] = NOTE,
	[PLACE_NETDEV] = AMEND, [PLACE_CHARDEV] = NOTE,	  [PLACE_CLASS] = PASS_OVER,
};

struct walk {
	struct snapshot *snapshot;
	struct replay *replay;
	const struct compared_place *place;
	struct text path; /* of what is being compared, below the place */
	enum treatment treatment; /* of that path */
	struct comparison *result;
};

/* The kernel's driver model gives these to every device. They have nothing to do with RDMA. */
static bool is_of_driver_model(const char *name)
{
	return same(name, "uevent") || same(name, "power") || same(name, "subsystem");
}

static enum treatment find_treatment(const struct walk *walk, const char *name,
				     enum treatment of_directory)
{
	for (size_t i = 0; i < ARRAY_SIZE(treatments); i++) {
		if (treatments[i].kind != walk->place->kind ||
		    !glob_matches(treatments[i].pattern, text_string(&walk->path)))
			continue;
		if (treatments[i].treatment == AMEND_UNLESS_PRIVATE)
			return walk->snapshot->anonymizer ? NOTE_LENGTH : AMEND;
		return treatments[i].treatment;
	}
	if (is_of_driver_model(name) && of_directory != PASS_OVER)
		return NOTE;
	return of_directory == LIST ? NAME_ONLY : of_directory;
}

static bool takes_rule(const struct walk *walk, const struct tree_node *node)
{
	if (!walk->place->device)
		return false;
	return walk->treatment == KEEP || (walk->treatment == AMEND && node);
}

/* The RDMA core gives these to every device, so a copy that lacks one is merely incomplete. */
static bool always_exists(const char *path)
{
	static const char *const patterns[] = {
		"node_*",
		"sys_image_guid",
		"ports/*/*state",
		"ports/*/*lid",
		"ports/*/sm_sl",
		"ports/*/cap_mask",
		"ports/*/rate",
		"ports/*/link_layer",
		"ports/*/gids",
		"ports/*/gids/*",
		"ports/*/pkeys",
		"ports/*/pkeys/*",
		"ports/*/gid_attrs",
		"ports/*/lid_mask_count",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (glob_matches(patterns[i], path))
			return true;
	return false;
}

/* Whether a path that the source does not have was missing on the machine too. */
static bool is_really_absent(const struct walk *walk)
{
	if (walk->snapshot->live)
		return true;
	return walk->place->kind == PLACE_DEVICE && !always_exists(text_string(&walk->path));
}

static void record(struct walk *walk, struct compared_path compared)
{
	compared.path = arena_string(&walk->result->strings, text_string(&walk->path));
	if (!compared.path || vec_push(&walk->result->paths, compared) < 0)
		snapshot_no_memory(walk->snapshot);
}

/* Records a path whose difference, if any, no rule is to put right. */
static void record_without_rule(struct walk *walk, mode_t mode, enum difference difference)
{
	record(walk,
	       (struct compared_path){ .is_directory = S_ISDIR(mode), .difference = difference });
}

/* Records a file or a directory that must become like @item. */
static void record_item(struct walk *walk, const struct item *item, const struct tree_node *node,
			enum verdict verdict)
{
	mode_t simulated_mode = node ? node->mode & MODE_READ_WRITE_BITS : ADDED_FILE_MODE;
	bool other_mode = item->mode && item->mode != simulated_mode;
	struct compared_path compared = {
		.is_directory = item->type == S_IFDIR,
		.wanted = { .item = item, .only_lacks_newline = verdict == ONLY_LACKS_NEWLINE },
	};

	if (verdict != EQUAL)
		compared.difference = node ? OTHER_CONTENT : ONLY_IN_SOURCE;
	else if (other_mode)
		compared.difference = OTHER_MODE;
	compared.needs_rule = compared.difference != NO_DIFFERENCE && takes_rule(walk, node);
	/* A rule would stop a file such as `carrier` from changing, and a mode is not worth that.
	 */
	if (compared.difference == OTHER_MODE && walk->treatment != KEEP)
		compared.needs_rule = false;
	/* The file's mode has refused this user. That is no fault, and root must not meet it. */
	if (item->error == -EACCES && item->mode & MODE_READ_BITS && !(item->mode & S_IROTH))
		compared.needs_rule = false;
	if (other_mode)
		compared.wanted.mode = item->mode;
	/* Without a mode, the loader takes a rule that adds a failing file for a typing error. */
	else if (!node && item->error && item->type == S_IFREG)
		compared.wanted.mode = ADDED_FILE_MODE;
	record(walk, compared);
}

/* Files. */

static enum verdict compare_contents(const struct item *file, const struct text *simulated)
{
	if (simulated->len < file->len ||
	    memcmp(text_string(simulated), file->data, file->len) != 0)
		return DIFFERENT;
	if (simulated->len == file->len)
		return EQUAL;
	if (file->len && same(simulated->data + file->len, "\n"))
		return ONLY_LACKS_NEWLINE;
	return DIFFERENT;
}

static enum verdict compare_files(struct walk *walk, const struct item *file,
				  const struct tree_node *node)
{
	AUTO(text_free) struct text simulated = { 0 };
	int simulated_error = replay_content(walk->replay, node, &simulated);
	const char *path = text_string(&walk->path);
	bool live = walk->snapshot->live;

	/* A copy cannot hold an errno, so a read that failed has left an empty file. */
	if (!live && simulated_error < 0 && !file->len && !file->error)
		return EQUAL;
	if (file->error || simulated_error < 0)
		return file->error == simulated_error ? EQUAL : DIFFERENT;
	/* Every port shows the same counters here, and they moved between one read and the next. */
	if (live && glob_matches("ports/*/counters/*", path) && walk->place->device &&
	    walk->place->device->switchdev)
		return EQUAL;
	if (walk->treatment == NOTE_LENGTH)
		return file->len == simulated.len ? EQUAL : DIFFERENT;
	/* An ordinary user gets only the start of a PCI function's configuration space. */
	if (walk->treatment == NOTE_ORIGINAL && file->len >= PCI_STD_HEADER_SIZEOF &&
	    same(path, "config"))
		text_truncate(&simulated, file->len);
	return compare_contents(file, &simulated);
}

/* A netdev's file that is empty in a copy is a failed read, unless it is empty in the replay too.
 */
static void restore_netdev_error(struct walk *walk, struct item *file, const struct tree_node *node)
{
	AUTO(text_free) struct text simulated = { 0 };

	if (file->len || file->error ||
	    (node && replay_content(walk->replay, node, &simulated) == 0 && !simulated.len))
		return;
	file->error = after_prefix(file->name, "phys_") ? -EOPNOTSUPP : -EINVAL;
}

static void compare_file(struct walk *walk, struct item *file, const struct tree_node *node)
{
	if (!node && !takes_rule(walk, node)) {
		record_without_rule(walk, file->type, ONLY_IN_SOURCE);
		return;
	}
	if (walk->treatment == NOTE_ORIGINAL || walk->treatment == NOTE_LENGTH)
		source_load(walk->snapshot, file);
	else
		item_read(walk->snapshot, file);
	if (walk->place->kind == PLACE_NETDEV && walk->treatment != NOTE && !walk->snapshot->live)
		restore_netdev_error(walk, file, node);
	record_item(walk, file, node, node ? compare_files(walk, file, node) : DIFFERENT);
}

/* Links are equal if they lead to the same name. No rule can make a link. */
static void compare_link(struct walk *walk, struct item *link, const struct tree_node *node)
{
	const char *name = item_link_name(walk->snapshot, link->parent, link->name);
	AUTO(text_free) struct text target = { 0 };
	enum difference difference = OTHER_CONTENT;

	if (!node)
		difference = ONLY_IN_SOURCE;
	else if (name && replay_content(walk->replay, node, &target) == 0 &&
		 same(name, basename(text_string(&target))))
		difference = NO_DIFFERENCE;
	record_without_rule(walk, link->type, difference);
}

/* Directories. */

static void compare_children(struct walk *walk, struct item *dir, const struct tree_node *node);

static void compare_directory(struct walk *walk, struct item *dir, const struct tree_node *node)
{
	bool empty, differs;

	if (!node && !takes_rule(walk, node) && walk->treatment != LIST) {
		record_without_rule(walk, dir->type, ONLY_IN_SOURCE);
		return;
	}
	empty = !item_first_child(walk->snapshot, dir);
	/* The files of a directory that the replay lacks stand for it, unless it has none. */
	differs = node ? dir->error != 0 : empty;
	record_item(walk, dir, node, differs ? DIFFERENT : EQUAL);
	if (!dir->error)
		compare_children(walk, dir, node);
}

/* Nobody needs to know which of the files in `power` differ. */
static void compare_as_whole(struct walk *walk, struct item *dir, const struct tree_node *node)
{
	struct comparison *result = walk->result;
	size_t first = result->paths.len;
	enum difference difference = NO_DIFFERENCE;

	compare_children(walk, dir, node);
	for (size_t i = first; i < result->paths.len; i++)
		if (result->paths.items[i].difference != NO_DIFFERENCE)
			difference = OTHER_CONTENT;
	result->paths.len = first;
	record_without_rule(walk, dir->type, difference);
}

/* No rule can change the type of a path, so the path is removed from the replay if that may be. */
static void compare_other_types(struct walk *walk, const struct item *item,
				const struct tree_node *node)
{
	bool removable = !S_ISLNK(node->mode) && (item->type != S_IFLNK || is_really_absent(walk));

	record(walk,
	       (struct compared_path){ .difference = OTHER_CONTENT,
				       .needs_rule = removable && takes_rule(walk, node) });
}

/* @node is NULL if the replay lacks the path. */
static void compare_item(struct walk *walk, struct item *item, const struct tree_node *node)
{
	if (walk->treatment == NAME_ONLY)
		record_without_rule(walk, item->type, node ? NO_DIFFERENCE : ONLY_IN_SOURCE);
	else if (node && item->type != (node->mode & S_IFMT))
		compare_other_types(walk, item, node);
	else if (item->type == S_IFLNK)
		compare_link(walk, item, node);
	else if (item->type == S_IFDIR && node && same(item->name, "power"))
		compare_as_whole(walk, item, node);
	else if (item->type == S_IFDIR)
		compare_directory(walk, item, node);
	else
		compare_file(walk, item, node);
}

static void compare_absent(struct walk *walk, const struct tree_node *node)
{
	AUTO(text_free) struct text simulated = { 0 };
	struct compared_path compared = {
		.is_directory = S_ISDIR(node->mode),
		.difference = ONLY_IN_REPLAY,
		.needs_rule = takes_rule(walk, node) && is_really_absent(walk) &&
			!S_ISLNK(node->mode),
	};

	/* A read that failed may have left no file at all in a copy. */
	if (!walk->snapshot->live && S_ISREG(node->mode) &&
	    replay_content(walk->replay, node, &simulated) < 0)
		record_without_rule(walk, node->mode, NO_DIFFERENCE);
	else
		record(walk, compared);
}

/* Either @item or @entry may be NULL. */
static void compare_child(struct walk *walk, const char *name, struct item *item,
			  const struct replay_entry *entry)
{
	enum treatment of_directory = walk->treatment;
	size_t dir_path_len = walk->path.len;

	if (walk->path.len)
		text_put(&walk->path, "/");
	if (text_put(&walk->path, name) < 0)
		snapshot_no_memory(walk->snapshot);
	walk->treatment = find_treatment(walk, name, of_directory);

	if (!walk->snapshot->failure && walk->treatment != PASS_OVER) {
		if (item)
			compare_item(walk, item, entry ? &entry->node : NULL);
		else if (walk->snapshot->live || !is_of_driver_model(name))
			compare_absent(walk, &entry->node);
	}
	walk->treatment = of_directory;
	text_truncate(&walk->path, dir_path_len);
}

static void compare_children(struct walk *walk, struct item *dir, const struct tree_node *node)
{
	AUTO(replay_entries_free) struct replay_entries entries = { 0 };

	if (node)
		replay_list(walk->replay, node, &entries);
	each_item(child, walk->snapshot, dir) {
		/* A name that the replay has anyway stays, even if the host is called `ports`. */
		const char *name = child->name;
		struct replay_entry *entry = replay_find(&entries, "", name);

		if (!entry) {
			name = anonymize_item_name(walk->snapshot, child);
			entry = replay_find(&entries, "", name);
		}
		if (entry)
			entry->matched = true;
		compare_child(walk, name, child, entry);
	}
	vec_each(entry, &entries.list)
		if (!(*entry)->matched)
			compare_child(walk, (*entry)->name, NULL, *entry);
}

void compare_place(struct replay *replay, const struct compared_place *place,
		   struct comparison *result)
{
	struct walk walk = {
		.snapshot = replay->snapshot,
		.replay = replay,
		.place = place,
		.treatment = usual_treatments[place->kind],
		.result = result,
	};

	compare_children(&walk, place->dir, place->node);
	text_free(&walk.path);
}
