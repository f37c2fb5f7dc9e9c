/*
 * The key `files`: whatever is left when a device's description is simulated and compared with the
 * source, path by path. So a description needs only to be close, and the replay is still exact.
 */
#include <stdio.h>

#include "base/glob.h"
#include "base/path.h"
#include "capture/survey.h"
#include "session/host.h"

#define PATTERN_WORK_MAX 20000000 /* matches tried for one device; the rest stays spelled out */

struct comparison {
	struct survey *survey;
	struct snapshot *snapshot;
	struct found_device *device;
	struct tree *tree;
	struct text path;
	struct arena paths;
	VEC(struct difference) all;
	uint64_t work;
};

struct listing {
	struct tree_visitor visitor;
	struct comparison *comparison;
	struct item *dir;
};

static bool matches_any(const char *const *patterns, const char *path)
{
	while (*patterns && !glob_matches(*patterns, path))
		patterns++;
	return *patterns;
}

/* What the driver model gives every device. */
static bool is_ignored(const char *path, const char *name)
{
	return same(name, "uevent") || same(name, "power") || same(path, "device") ||
		same(path, "subsystem");
}

/* The core gives these to every device, so a copy that lacks one is merely incomplete. */
static bool always_exists(const char *path)
{
	static const char *const paths[] = {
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
		NULL,
	};

	return matches_any(paths, path);
}

enum verdict { EQUAL, DIFFERENT, TRIMMED };

static void record(struct comparison *c, const struct item *wanted, const struct tree_node *node,
		   enum verdict verdict)
{
	mode_t usual = node ? node->mode & 0666 : 0444;
	struct difference difference = {
		.path = arena_string(&c->paths, text_string(&c->path)),
		.wanted = wanted,
		.mode = wanted && wanted->mode != usual ? wanted->mode : 0,
		.simulated = node,
		.trimmed = verdict == TRIMMED,
	};

	difference.differs = verdict != EQUAL || difference.mode;
	if (!difference.path || vec_push(&c->all, difference) < 0)
		snapshot_no_memory(c->snapshot);
}

static enum verdict compare_file(struct comparison *c, const struct item *file,
				 const struct tree_node *node)
{
	AUTO(text_free) struct text shown = { 0 };
	int ret = c->tree->ops->content(c->tree, OWN_CALL(CALL_PEEK), node->id, &shown);

	/* A copy cannot hold an errno: a read that failed left an empty file, or none. */
	if (!c->snapshot->live && ret < 0 && (!file || (!file->len && !file->error)))
		return EQUAL;
	if (!file || file->error || ret < 0)
		return file && file->error == ret ? EQUAL : DIFFERENT;
	/* These are one set of counters, read many times over while it moves. */
	if (c->snapshot->live && c->device->switchdev &&
	    glob_matches("ports/*/counters/*", c->path.data))
		return EQUAL;
	if (shown.len < file->len || memcmp(text_string(&shown), file->data, file->len) != 0)
		return DIFFERENT;
	if (shown.len == file->len)
		return EQUAL;
	return file->len && same(shown.data + file->len, "\n") ? TRIMMED : DIFFERENT;
}

static void compare_directory(struct comparison *c, struct item *dir, const struct tree_node *node);

static void compare(struct comparison *c, struct item *item, const struct tree_node *node)
{
	if (!item) {
		bool gone = (c->snapshot->live || !always_exists(c->path.data)) &&
			(!S_ISREG(node->mode) || compare_file(c, NULL, node) != EQUAL);

		record(c, NULL, node, gone ? DIFFERENT : EQUAL);
	} else if (node && item->type != (node->mode & S_IFMT)) {
		record(c, NULL, node, DIFFERENT);
	} else if (item_read(c->snapshot, item)) {
		record(c, item, node, node ? compare_file(c, item, node) : DIFFERENT);
	} else {
		bool empty = !item_first(c->snapshot, item);

		record(c, item, node, (node ? item->error : empty) ? DIFFERENT : EQUAL);
		if (!item->error)
			compare_directory(c, item, node);
	}
}

static void compare_child(struct comparison *c, const char *name, struct item *item,
			  const struct tree_node *node)
{
	size_t len = c->path.len;

	if (text_printf(&c->path, "%s%s", len ? "/" : "", name) < 0)
		snapshot_no_memory(c->snapshot);
	else if (!is_ignored(c->path.data, name) && !c->snapshot->failure)
		compare(c, item, node);
	text_truncate(&c->path, len);
}

static int visit_simulated(struct tree_visitor *visitor, const char *name,
			   const struct tree_node *node)
{
	struct listing *listing = container_of(visitor, struct listing, visitor);
	struct item *item = item_child(listing->comparison->snapshot, listing->dir, name);

	if (!item || item->type == S_IFLNK)
		compare_child(listing->comparison, name, NULL, node);
	return 0;
}

static void compare_directory(struct comparison *c, struct item *dir, const struct tree_node *node)
{
	struct listing listing = { { visit_simulated }, c, dir };
	struct tree *tree = c->tree;

	each_item(item, c->snapshot, dir) {
		struct tree_node child;
		bool simulated = node &&
			tree->ops->lookup(tree, OWN_CALL(CALL_PEEK), node->id, item->name,
					  &child) == 0;

		if (item->type != S_IFLNK)
			compare_child(c, item->name, item, simulated ? &child : NULL);
	}
	if (node)
		tree->ops->list(tree, OWN_CALL(CALL_PEEK), node->id, &listing.visitor);
}

static void compare_device(struct comparison *c, struct survey *survey, struct found_device *device,
			   struct rdmasim_host *host)
{
	char path[32 + DEVICE_NAME_SIZE];
	struct tree_node node;

	*c = (struct comparison){ survey, survey->snapshot, device };
	c->tree = host_files(host);
	snprintf(path, sizeof(path), "/sys/class/infiniband/%s", device->name);
	if (tree_resolve(c->tree, OWN_CALL(CALL_PEEK), path, &node) == 0)
		compare_directory(c, device->dir, &node);
	text_free(&c->path);
}

static bool same_rule(const struct difference *a, const struct difference *b)
{
	const struct item *x = a->wanted, *y = b->wanted;

	if (!x || !y)
		return x == y;
	if (a->trimmed || b->trimmed)
		return a->trimmed == b->trimmed && a->mode == b->mode;
	return a->mode == b->mode && x->type == y->type && x->error == y->error &&
		x->len == y->len && !memcmp(x->data, y->data, x->len);
}

/*
 * A pattern adds no file, and must match nothing that is right already. It may match a few paths
 * that need another rule, since theirs will come later and win.
 */
static bool use_pattern(struct comparison *c, const struct difference *first, const char *pattern)
{
	struct difference rule = *first;
	size_t served = 0, matched = 0;

	vec_each(other, &c->all) {
		c->work++;
		if (!glob_matches(pattern, other->path))
			continue;
		if (!other->differs)
			return false;
		matched++;
		served += other->simulated && same_rule(first, other);
	}
	if (served < 3 || 2 * served <= matched)
		return false;
	vec_each(other, &c->all)
		if (other->simulated && glob_matches(pattern, other->path) &&
		    same_rule(&rule, other))
			other->differs = false;
	rule.path = survey_keep(c->survey, pattern);
	survey_push(c->survey, &c->device->rules, rule);
	return true;
}

enum blur { BLUR_ALL, BLUR_TAIL, BLUR_NOTHING, BLURS };

static void put_step(struct text *pattern, const char *step, size_t len, enum blur blur)
{
	bool ascii = !(*step & 0x80);

	text_append(pattern, step, blur == BLUR_NOTHING ? len : blur == BLUR_TAIL && ascii);
	text_put(pattern, blur == BLUR_NOTHING ? "" : "*");
}

/* Tries patterns for the port's number and for the last step, the widest first. */
static bool generalise(struct comparison *c, struct difference *difference)
{
	const char *path = difference->path, *last = strrchr(path, '/');
	const char *port = after_prefix(path, "ports/"), *rest = port ? strchr(port, '/') : NULL;
	AUTO(text_free) struct text pattern = { 0 };

	for (int i = 0; last && i < BLURS * BLURS - 1 && c->work < PATTERN_WORK_MAX; i++) {
		text_truncate(&pattern, 0);
		if (rest && c->device->port_count > 1) {
			text_put(&pattern, "ports/");
			put_step(&pattern, port, rest - port, i % BLURS);
			text_append(&pattern, rest, last + 1 - rest);
		} else if (i % BLURS == BLUR_NOTHING) {
			text_append(&pattern, path, last + 1 - path);
		} else {
			continue;
		}
		put_step(&pattern, last + 1, strlen(last + 1), i / BLURS);
		if (!pattern.failed && use_pattern(c, difference, pattern.data))
			return true;
	}
	return false;
}

void find_rules(struct survey *survey, struct found_device *device, struct rdmasim_host *host)
{
	struct comparison c;

	compare_device(&c, survey, device, host);
	vec_each(difference, &c.all) {
		const char *path = difference->path;

		if (!difference->differs || strchr(path, '*') || !is_text(path, strlen(path)) ||
		    path_check_relative(path, NULL) < 0)
			continue;
		if (!difference->simulated || !generalise(&c, difference)) {
			difference->path = survey_keep(survey, path);
			survey_push(survey, &device->rules, *difference);
		}
		difference->differs = false;
	}
	if (device->rules.len > FILE_RULES_MAX)
		snapshot_fail(survey->snapshot, -EFBIG,
			      "%s has more than the limit of %d irregular files; --skip leaves it "
			      "out",
			      device->source_name, FILE_RULES_MAX);
	vec_free(&c.all);
	arena_free(&c.paths);
}

void note_remaining(struct survey *survey, struct found_device *device, struct rdmasim_host *host)
{
	struct comparison c;

	compare_device(&c, survey, device, host);
	vec_each(difference, &c.all) {
		const struct item *item = difference->wanted;

		if (item && item->error == -EFBIG)
			snapshot_note(c.snapshot, "%s/%s: larger than the limit of %d bytes",
				      device->source_name, difference->path, FILE_SIZE_MAX);
		else if (difference->differs && !(item && item->error && difference->simulated))
			snapshot_note(c.snapshot, "%s/%s: a host file cannot hold this path",
				      device->source_name, difference->path);
	}
	vec_free(&c.all);
	arena_free(&c.paths);
}
