/*
 * Comparing a device in the source with its simulation. Both trees are walked together. An `item`
 * is always of the source, and a `node` is always of the simulation. Symbolic links in the source
 * count as absent.
 */
#include "capture/compare.h"

#include <stdio.h>

#include "base/glob.h"
#include "session/host.h"

#define ADDED_FILE_MODE 0444 /* what a file gets if only `files` has it, and gives it no mode */

enum verdict { EQUAL, DIFFERENT, ONLY_LACKS_NEWLINE };

struct walk {
	struct snapshot *snapshot;
	const struct found_device *device;
	struct tree *simulation;
	struct text path; /* of what is being compared, below the device */
	struct comparison *result;
};

/* Goes through a simulated directory, to find the entries that the source lacks. */
struct absence_finder {
	struct tree_visitor visitor;
	struct walk *walk;
	struct item *source_dir;
};

/* The kernel's driver model gives these to every device. They have nothing to do with RDMA. */
static bool is_ignored(const char *path, const char *name)
{
	return same(name, "uevent") || same(name, "power") || same(path, "device") ||
		same(path, "subsystem");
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

/* Adds the current path to the result. @item is what the path must give, and may be NULL. */
static void record(struct walk *walk, const struct item *item, const struct tree_node *node,
		   enum verdict verdict)
{
	mode_t simulated_mode = node ? node->mode & MODE_READ_WRITE_BITS : ADDED_FILE_MODE;
	struct compared_path compared = {
		.path = arena_string(&walk->result->strings, text_string(&walk->path)),
		.wanted = { .item = item, .only_lacks_newline = verdict == ONLY_LACKS_NEWLINE },
		.simulated = node != NULL,
		.differs = verdict != EQUAL,
	};

	if (item && item->mode && item->mode != simulated_mode) {
		compared.wanted.mode = item->mode;
		compared.differs = true;
	}
	if (!compared.path || vec_push(&walk->result->paths, compared) < 0)
		snapshot_no_memory(walk->snapshot);
}

static int read_simulated(struct walk *walk, const struct tree_node *node, struct text *content)
{
	struct tree *simulation = walk->simulation;

	return simulation->ops->content(simulation, OWN_CALL(CALL_PEEK), node->id, content);
}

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
	int simulated_error = read_simulated(walk, node, &simulated);
	bool live = walk->snapshot->live;

	/* A copy cannot hold an errno, so a read that failed has left an empty file. */
	if (!live && simulated_error < 0 && !file->len && !file->error)
		return EQUAL;
	if (file->error || simulated_error < 0)
		return file->error == simulated_error ? EQUAL : DIFFERENT;
	/* Every port shows the same counters here, and they moved between one read and the next. */
	if (live && walk->device->switchdev &&
	    glob_matches("ports/*/counters/*", text_string(&walk->path)))
		return EQUAL;
	return compare_contents(file, &simulated);
}

/* Judges a path that the simulation has and that the source lacks. */
static enum verdict judge_absence(struct walk *walk, const struct tree_node *node)
{
	AUTO(text_free) struct text simulated = { 0 };

	if (walk->snapshot->live)
		return DIFFERENT;
	if (always_exists(text_string(&walk->path)))
		return EQUAL;
	/* A read that failed may have left no file at all in the copy. */
	if (S_ISREG(node->mode) && read_simulated(walk, node, &simulated) < 0)
		return EQUAL;
	return DIFFERENT;
}

/* Judges the directory itself, and not what is in it. */
static enum verdict judge_directory(struct walk *walk, struct item *dir,
				    const struct tree_node *node)
{
	bool empty = !item_first_child(walk->snapshot, dir);

	if (node)
		return dir->error ? DIFFERENT : EQUAL;
	/* The rules for its files will add the directory too, unless it has no files. */
	return empty ? DIFFERENT : EQUAL;
}

static void compare_children(struct walk *walk, struct item *dir, const struct tree_node *node);

/* @node is NULL if the simulation lacks the path. */
static void compare_item(struct walk *walk, struct item *item, const struct tree_node *node)
{
	if (node && item->type != (node->mode & S_IFMT)) {
		/* A rule cannot change the type of a path, so the path is removed. */
		record(walk, NULL, node, DIFFERENT);
	} else if (item->type == S_IFREG) {
		item_read(walk->snapshot, item);
		record(walk, item, node, node ? compare_files(walk, item, node) : DIFFERENT);
	} else {
		record(walk, item, node, judge_directory(walk, item, node));
		if (!item->error)
			compare_children(walk, item, node);
	}
}

/* Appends a step to the walk's path. Returns whether the new path is to be compared. */
static bool step_into(struct walk *walk, const char *name)
{
	if (walk->path.len)
		text_put(&walk->path, "/");
	if (text_put(&walk->path, name) < 0)
		snapshot_no_memory(walk->snapshot);
	return !walk->snapshot->failure && !is_ignored(text_string(&walk->path), name);
}

static int record_if_absent(struct tree_visitor *visitor, const char *name,
			    const struct tree_node *node)
{
	struct absence_finder *finder = container_of(visitor, struct absence_finder, visitor);
	struct walk *walk = finder->walk;
	const struct item *item = item_child(walk->snapshot, finder->source_dir, name);
	size_t dir_path_len = walk->path.len;

	if (item && item->type != S_IFLNK)
		return 0;
	if (step_into(walk, name))
		record(walk, NULL, node, judge_absence(walk, node));
	text_truncate(&walk->path, dir_path_len);
	return 0;
}

static void compare_child(struct walk *walk, struct item *item, const struct tree_node *dir_node)
{
	struct tree *simulation = walk->simulation;
	size_t dir_path_len = walk->path.len;
	const struct tree_node *node = NULL;
	struct tree_node found;

	if (dir_node &&
	    simulation->ops->lookup(simulation, OWN_CALL(CALL_PEEK), dir_node->id, item->name,
				    &found) == 0)
		node = &found;
	if (step_into(walk, item->name))
		compare_item(walk, item, node);
	text_truncate(&walk->path, dir_path_len);
}

static void compare_children(struct walk *walk, struct item *dir, const struct tree_node *node)
{
	struct tree *simulation = walk->simulation;
	struct absence_finder finder = {
		.visitor = { .visit = record_if_absent },
		.walk = walk,
		.source_dir = dir,
	};

	each_item(child, walk->snapshot, dir)
		if (child->type != S_IFLNK)
			compare_child(walk, child, node);
	if (node)
		simulation->ops->list(simulation, OWN_CALL(CALL_PEEK), node->id, &finder.visitor);
}

void compare_device(struct snapshot *snapshot, const struct found_device *device,
		    struct rdmasim_host *host, struct comparison *result)
{
	struct walk walk = {
		.snapshot = snapshot,
		.device = device,
		.simulation = host_files(host),
		.result = result,
	};
	char path[PATH_MAX];
	struct tree_node node;

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s", device->name);
	if (tree_resolve(walk.simulation, OWN_CALL(CALL_PEEK), path, &node) == 0)
		compare_children(&walk, device->dir, &node);
	text_free(&walk.path);
}
