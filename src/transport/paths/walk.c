/*
 * Where both have a name, the tree's entry wins. A shared directory also has the machine's entries.
 *
 * The server follows the machine's links only to learn whether they lead into the tree. Once a path
 * has been in the tree, the walk ends at the machine's first name, and the client follows the rest
 * by itself.
 */
#include "transport/paths/walk.h"

#include <linux/openat2.h>

#include "base/path.h"
#include "transport/paths/graft.h"
#include "transport/paths/open_node.h"
#include "transport/paths/proc_link.h"
#include "transport/trap/client_user.h"
#include "transport/trap/descriptors.h"

#define LINKS_MAX 40 /* as in the kernel */

/* A step gives this, 0 or a negative errno. */
#define WALK_IS_OVER 1

struct walker {
	struct paths *paths;
	struct call *call;
	const struct walk_request *request;
	struct location *place; /* as far as the walk has come; it is PLACE_NODE or PLACE_MACHINE */
	size_t len; /* of place->path */
	size_t start_len; /* of the start's path, above which RESOLVE_BENEATH forbids to go */
	const char *rest; /* what is left of the path */
	unsigned int links;
	char spliced[2 * PATH_MAX]; /* the rest, once a link's target has been put before it */
};

static void cut_path(struct walker *walker, size_t len)
{
	walker->len = len;
	walker->place->path[len] = '\0';
}

static int extend_path(struct walker *walker, const char *name)
{
	const size_t len = strlen(name);

	if (walker->len + 1 + len >= PATH_MAX)
		return -ENAMETOOLONG;
	walker->place->path[walker->len] = '/';
	memcpy(walker->place->path + walker->len + 1, name, len + 1);
	walker->len += 1 + len;
	return 0;
}

/* Copies the first name in *@path to @name, and moves *@path behind it. Returns its length. */
static size_t take_name(const char **path, char name[NAME_MAX + 1])
{
	size_t len;

	*path += strspn(*path, "/");
	len = strcspn(*path, "/");
	copy_string(name, MIN(len, NAME_MAX) + 1, *path);
	*path += len;
	return len;
}

bool walk_find_root(struct paths *paths, struct call *call, struct location *place)
{
	if (place->root < 0)
		place->root = machine_open_root(&paths->machine, call->who.pid);
	if (place->root == -EACCES)
		trap_note_unreadable(call);
	return place->root >= 0;
}

static bool sees_tree(struct paths *paths, struct call *call, struct location *place)
{
	place->concerns_tree = true;
	return walk_find_root(paths, call, place);
}

/* The machine's own directories of a reserved name are hidden with all that they hold. */
static void hide_reserved(const struct tree *tree, const char *name, struct tree_node *node)
{
	if (after_prefix(name, tree->reserved))
		node->shared = false;
}

/* Finds out what is at place->path, which has no links. */
static void locate(struct walker *walker)
{
	struct tree *tree = walker->paths->tree;
	struct location *place = walker->place;
	struct call peek = paths_peek(walker->call);
	const char *rest = place->path;
	char name[NAME_MAX + 1];

	place->kind = PLACE_MACHINE;
	tree->ops->stat(tree, &peek, tree->root, &place->node);
	while (take_name(&rest, name) > 0) {
		if (tree->ops->lookup(tree, &peek, place->node.id, name, &place->node) < 0 ||
		    !S_ISDIR(place->node.mode) || !sees_tree(walker->paths, walker->call, place))
			return;
		hide_reserved(tree, name, &place->node);
	}
	place->kind = PLACE_NODE;
}

static int go_to_node(struct walker *walker, uint64_t id, const struct tree_node *as_opened)
{
	AUTO(text_free) struct text path = { 0 };
	struct tree *tree = walker->paths->tree;
	struct location *place = walker->place;
	struct call peek = paths_peek(walker->call);

	place->kind = PLACE_NODE;
	place->concerns_tree = true;
	place->left_machine = true;
	place->is_gone = tree->ops->stat(tree, &peek, id, &place->node) < 0;
	if (place->is_gone) {
		place->node = *as_opened;
		place->node.shared = false;
		cut_path(walker, 0);
		return 0;
	}
	if (tree->ops->path(tree, &peek, id, &path) < 0)
		return -ENOMEM;
	copy_string(place->path, PATH_MAX, text_string(&path));
	walker->len = strlen(place->path);
	hide_reserved(tree, strrchr(place->path, '/') + 1, &place->node);
	return 0;
}

/* Goes to a node that a link in /proc names, or else to a path that has no links. */
static int jump(struct walker *walker, const char *target)
{
	const struct open_node *open =
		map_get(&walker->paths->open_nodes, descriptors_inode_in_link(target));
	uint64_t id;

	if (open)
		return go_to_node(walker, open->node.id, &open->node);
	if (paths_is_our_directory(walker->paths, target, &id))
		return go_to_node(walker, id,
				  &(struct tree_node){ .id = id, .mode = S_IFDIR | 0755 });
	copy_string(walker->place->path, PATH_MAX, target);
	walker->len = strlen(walker->place->path);
	locate(walker);
	return 0;
}

bool walk_starts_in_tree(const struct paths *paths, const char *target)
{
	uint64_t id;

	return map_get(&paths->open_nodes, descriptors_inode_in_link(target)) ||
		paths_is_our_directory(paths, target, &id);
}

static int go_to_root(struct walker *walker)
{
	if (walker->request->resolve & RESOLVE_BENEATH)
		return -EXDEV;
	cut_path(walker, (walker->request->resolve & RESOLVE_IN_ROOT) ? walker->start_len : 0);
	locate(walker);
	return 0;
}

/* The walk stands in the directory that has the link. */
static int follow_link(struct walker *walker, const char *target)
{
	const size_t target_len = strlen(target), rest_size = strlen(walker->rest) + 1;

	if (++walker->links > LINKS_MAX || (walker->request->resolve & RESOLVE_NO_SYMLINKS))
		return -ELOOP;
	if (target_len + rest_size > sizeof(walker->spliced))
		return -ENAMETOOLONG;
	memmove(walker->spliced + target_len, walker->rest, rest_size);
	/* NOLINTNEXTLINE(bugprone-not-null-terminated-result): the rest follows */
	memcpy(walker->spliced, target, target_len);
	walker->rest = walker->spliced;
	return target[0] == '/' ? go_to_root(walker) : 0;
}

/* A slash at the end makes the kernel follow a link in any case. */
static bool follows_this_link(const struct walker *walker)
{
	return walker->rest[0] != '\0' || !walker->request->keeps_link;
}

static bool is_at_end(const struct walker *walker)
{
	return walker->rest[strspn(walker->rest, "/")] == '\0';
}

/* Leaves the rest of the path to the kernel. */
static int end_on_machine(struct walker *walker)
{
	walker->place->kind = PLACE_MACHINE;
	if (walker->len + strlen(walker->rest) >= PATH_MAX)
		return -ENAMETOOLONG;
	copy_string(walker->place->path + walker->len, PATH_MAX - walker->len, walker->rest);
	return WALK_IS_OVER;
}

/* Whether the walk must reach the end, since the client's own call would lack RESOLVE_* flags. */
static bool must_finish(const struct walker *walker)
{
	return walker->place->left_machine && walker->request->resolve != 0;
}

static int end_at_proc_link(struct walker *walker, const char *target)
{
	const bool had_left = walker->place->left_machine;
	const int ret = jump(walker, target);

	walker->place->kind = PLACE_PROC_LINK;
	walker->place->left_machine = had_left;
	return ret < 0 ? ret : WALK_IS_OVER;
}

static int step_in_proc(struct walker *walker)
{
	const pid_t reader = walker->call->who.pid;
	struct location *place = walker->place;
	struct proc_link link;
	char target[PATH_MAX];
	const char *path;

	place->concerns_tree = true;
	if (must_finish(walker))
		return -ELOOP;
	if (!proc_link_parse(place->path, reader, &link) ||
	    client_user_read_link(link.tid, link.name, target, sizeof(target)) < 0)
		return 0;
	if (walker->request->resolve & ~RESOLVE_CACHED)
		return end_on_machine(walker);
	if (walk_starts_in_tree(walker->paths, target))
		return follows_this_link(walker) ? jump(walker, target) :
						   end_at_proc_link(walker, target);
	if (!follows_this_link(walker) || is_at_end(walker) || target[0] != '/')
		return end_on_machine(walker);
	path = proc_link_below_root(target, reader);
	if (path && walk_find_root(walker->paths, walker->call, place) &&
	    proc_link_leads_to(&link, place->root, path))
		return jump(walker, path);
	return end_on_machine(walker);
}

static int end_at_graft(struct walker *walker, const struct tree_node *node)
{
	const int ret = go_to_node(walker, node->id, node);

	if (ret < 0)
		return ret;
	return walker->rest[0] == '\0' || S_ISDIR(node->mode) ? WALK_IS_OVER : -ENOTDIR;
}

static int step_on_machine(struct walker *walker, const char *name)
{
	struct location *place = walker->place;
	const size_t dir_len = walker->len;
	struct tree_node grafted;
	struct machine_file file;
	int ret = extend_path(walker, name);

	if (ret < 0)
		return ret;
	place->kind = PLACE_MACHINE;
	if (place->left_machine && !must_finish(walker))
		return end_on_machine(walker);
	if (is_at_end(walker) && graft_find(walker->paths, walker->call, place, &grafted))
		return end_at_graft(walker, &grafted);
	if (path_is_within(place->path, "/proc"))
		return step_in_proc(walker);

	walk_find_root(walker->paths, walker->call, place);
	ret = machine_look(&walker->paths->machine, place->root, place->path, &file);
	if (ret < 0)
		return must_finish(walker) && ret != -ENOENT ? ret : end_on_machine(walker);
	if (file.is_mount_point && (walker->request->resolve & RESOLVE_NO_XDEV))
		return -EXDEV;
	if (file.type == S_IFDIR)
		return 0;
	if (file.type != S_IFLNK || !follows_this_link(walker))
		return end_on_machine(walker);
	place->came_from_elsewhere = true;
	cut_path(walker, dir_len);
	locate(walker);
	return follow_link(walker, file.target);
}

static bool machine_has_directory(struct walker *walker)
{
	struct location *place = walker->place;
	const bool has_it = walk_find_machines_directory(walker->paths, walker->call, place);

	if (has_it)
		close(take_fd(&place->machine_fd));
	return has_it;
}

/* Whether a name that the tree lacks is the machine's business, even if that lacks it too. */
static bool is_left_to_machine(struct walker *walker, const char *name)
{
	if (walker->len == 0)
		return true;
	if (!walker->place->node.shared ||
	    tree_hides(walker->paths->tree, walker->place->node.id, name))
		return false;
	/* The errno for making a file tells a missing directory from a missing name. */
	return !is_at_end(walker) || same(walker->place->path, "/dev") ||
		machine_has_directory(walker);
}

static int step_to_missing_name(struct walker *walker, const char *name)
{
	struct location *place = walker->place;

	if (is_left_to_machine(walker, name))
		return step_on_machine(walker, name);
	place->left_machine = true;
	if (!is_at_end(walker))
		return -ENOENT;
	place->kind = PLACE_MISSING;
	return WALK_IS_OVER;
}

static int step_in_tree(struct walker *walker, const char *name)
{
	AUTO(text_free) struct text target = { 0 };
	struct tree *tree = walker->paths->tree;
	struct location *place = walker->place;
	struct tree_node node;
	int ret;

	if (tree->ops->lookup(tree, walker->call, place->node.id, name, &node) < 0)
		return step_to_missing_name(walker, name);
	if (walker->len == 0 && (walker->request->resolve & RESOLVE_NO_XDEV))
		return -EXDEV;
	if (walker->len == 0 && !sees_tree(walker->paths, walker->call, place))
		return extend_path(walker, name) < 0 ? -ENAMETOOLONG : end_on_machine(walker);
	hide_reserved(tree, name, &node);
	if (!node.shared)
		place->left_machine = true;
	if (!S_ISLNK(node.mode) || !follows_this_link(walker)) {
		place->node = node;
		return extend_path(walker, name);
	}
	ret = tree->ops->readlink(tree, walker->call, node.id, &target);
	return ret < 0 ? ret : follow_link(walker, text_string(&target));
}

bool walk_find_machines_directory(struct paths *paths, struct call *call, struct location *place)
{
	if (place->kind == PLACE_NODE && place->node.shared && sees_tree(paths, call, place))
		place->machine_fd = machine_open_directory(place->root, place->path);
	return place->machine_fd >= 0;
}

static int step_up(struct walker *walker)
{
	const uint64_t resolve = walker->request->resolve;
	struct location *place = walker->place;
	const char *last_slash = strrchr(place->path, '/');

	if (path_is_within(place->path, "/proc") && !same(place->path, "/proc"))
		return extend_path(walker, "..") < 0 ? -ENAMETOOLONG : end_on_machine(walker);
	if (walker->len == walker->start_len && (resolve & RESOLVE_BENEATH))
		return -EXDEV;
	if (walker->len == walker->start_len && (resolve & RESOLVE_IN_ROOT))
		return 0;
	if (!last_slash)
		return 0;
	if (place->kind == PLACE_MACHINE)
		place->came_from_elsewhere = true;
	if (last_slash == place->path && place->kind == PLACE_NODE && (resolve & RESOLVE_NO_XDEV))
		return -EXDEV;
	if (place->kind == PLACE_NODE && !place->left_machine)
		place->left_machine = !machine_has_directory(walker);
	cut_path(walker, last_slash - place->path);
	/* Links in the tree begin with several of these steps, and only the last one counts. */
	if (!place->left_machine || resolve != 0 || !after_prefix(walker->rest, "/../") ||
	    walker->len == 0)
		locate(walker);
	return 0;
}

static int step(struct walker *walker)
{
	const struct location *place = walker->place;
	char name[NAME_MAX + 1];
	size_t len;

	if (walker->rest[0] == '\0')
		return WALK_IS_OVER;
	if (place->kind == PLACE_NODE && !S_ISDIR(place->node.mode))
		return -ENOTDIR;
	if (place->kind == PLACE_MACHINE && is_at_end(walker))
		return end_on_machine(walker);
	len = take_name(&walker->rest, name);
	if (len > NAME_MAX)
		return -ENAMETOOLONG;
	if (len == 0 || same(name, "."))
		return 0;
	if (place->is_gone)
		return -ENOENT;
	if (same(name, ".."))
		return step_up(walker);
	if (place->kind == PLACE_NODE)
		return step_in_tree(walker, name);
	return step_on_machine(walker, name);
}

int walk_path(struct paths *paths, struct call *call, const struct walk_request *request,
	      struct location *place)
{
	struct walker walker;
	int ret = 0;

	tree_find_network(paths->tree, &call->who);
	/* The buffer is left as it is, since clearing it would cost more than most walks. */
	memset(&walker, 0, offsetof(struct walker, spliced));
	walker.paths = paths;
	walker.call = call;
	walker.request = request;
	walker.place = place;
	walker.rest = request->path;

	if (request->start)
		ret = jump(&walker, request->start);
	walker.start_len = walker.len;
	if (ret == 0 && request->path[0] == '/')
		ret = go_to_root(&walker);
	while (ret == 0)
		ret = step(&walker);
	return ret < 0 ? ret : 0;
}
