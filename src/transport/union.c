/*
 * The union of a tree with the machine's own directories. Where both have a name, the tree's entry
 * wins. This process is outside the namespace in which the union is shown, so it reads the
 * machine's entries from the real directories, and they stay current.
 */
#include "transport/union.h"

#include <limits.h>
#include <stdio.h>

#include "base/path.h"
#include "transport/hidden_names.h"
#include "transport/stand_in.h"

struct stand_in {
	mode_t mode;
	char path[]; /* the real entry's path, or an unlisted entry's name */
};

static struct union_tree *union_of(struct tree *tree)
{
	return container_of(tree, struct union_tree, tree);
}

static struct tree *inner_of(struct tree *tree)
{
	return union_of(tree)->options.inner;
}

static mode_t stand_in_mode(mode_t type)
{
	if (S_ISLNK(type))
		return S_IFLNK | 0777;
	if (S_ISDIR(type))
		return S_IFDIR | 0755;
	return S_IFREG | 0444;
}

static uint64_t stand_in_id(const char *path, mode_t type)
{
	return (hash_bytes(path, strlen(path) + 1) + type) | STAND_IN_BIT;
}

/* Describes the stand-in for @path, and makes it if this is its first use. */
static int get_stand_in(struct union_tree *united, const char *path, mode_t type,
			struct tree_node *node)
{
	size_t path_size = strlen(path) + 1;
	uint64_t id = stand_in_id(path, type);
	struct stand_in *stand_in = map_get(&united->stand_ins, id);

	if (!stand_in) {
		stand_in = malloc(sizeof(*stand_in) + path_size);
		if (!stand_in || map_put(&united->stand_ins, id, stand_in) < 0) {
			free(stand_in);
			return -ENOMEM;
		}
		stand_in->mode = stand_in_mode(type);
		memcpy(stand_in->path, path, path_size);
	}
	*node = (struct tree_node){ .id = id, .mode = stand_in->mode };
	return 0;
}

/* The part of the machine's @path that follows the linked directory, or NULL. */
static const char *below_linked_dir(const struct union_options *options, const char *path)
{
	if (!options->linked_dir || !path_is_within(path, options->linked_dir))
		return NULL;
	return path + strlen(options->linked_dir);
}

/* Where this process finds what the machine has at @path for the thread @tid, which may be 0. */
static const char *real_path_of(const struct union_options *options, pid_t tid, const char *path,
				char buffer[PATH_MAX])
{
	if (tid && path_is_within(path, "/proc/net"))
		snprintf(buffer, PATH_MAX, "/proc/%d%s", tid, path + strlen("/proc"));
	else if (options->moved_dir && path_is_within(path, options->moved_dir))
		snprintf(buffer, PATH_MAX, "%s%s", path_of_descriptor(options->moved_to).text,
			 path + strlen(options->moved_dir));
	else
		return path;
	return buffer;
}

/* The name of the machine's virtual interface at @path, or NULL if that is something else. */
static const char *virtual_netdev_of(const char *path)
{
	return after_prefix(path, VIRTUAL_NET_DIR "/");
}

/*
 * A sandbox mounts on the virtual interfaces of its first listing. Those that come later show as
 * links into a hidden copy of their directory.
 */
static bool has_come_late(const struct union_tree *united, const char *path)
{
	return united->has_listed_netdevs && virtual_netdev_of(path) &&
		!map_get(&united->stand_ins, stand_in_id(path, S_IFDIR));
}

static int get_machines_entry(struct union_tree *united, const char *path, mode_t type,
			      struct tree_node *node)
{
	const struct union_options *options = &united->options;
	const bool stays = options->links_only_files && S_ISDIR(type);

	if ((below_linked_dir(options, path) && !stays) || has_come_late(united, path))
		type = S_IFLNK;
	return get_stand_in(united, path, type, node);
}

static int union_stat(struct tree *tree, struct call *call, uint64_t id, struct tree_node *node)
{
	struct tree *inner = inner_of(tree);
	const struct stand_in *stand_in;

	if (!stand_in_is_id(id))
		return inner->ops->stat(inner, call, id, node);
	stand_in = map_get(&union_of(tree)->stand_ins, id);
	if (!stand_in)
		return -ENOENT;
	*node = (struct tree_node){ .id = id, .mode = stand_in->mode };
	return 0;
}

/* Returns whether @dir shows the machine's entries. If so, appends its real path to @path. */
static bool shows_machine(struct union_tree *united, struct call *call, uint64_t dir,
			  struct text *path)
{
	struct tree *inner = united->options.inner;
	struct tree_node node;

	if (!united->options.with_machine)
		return false;
	if (stand_in_is_id(dir)) {
		const struct stand_in *stand_in = map_get(&united->stand_ins, dir);

		return stand_in && below_linked_dir(&united->options, stand_in->path) &&
			text_put(path, stand_in->path) >= 0;
	}
	if (inner->ops->stat(inner, call, dir, &node) < 0 || !node.shared)
		return false;
	if (inner->ops->path(inner, call, dir, path) < 0)
		return false;
	return !after_prefix(basename(text_string(path)), inner->reserved);
}

static bool inner_hides(struct tree *inner, uint64_t dir, const char *name)
{
	return !stand_in_is_id(dir) && tree_hides(inner, dir, name);
}

static bool inner_has(struct tree *inner, struct call *call, uint64_t dir, const char *name,
		      struct tree_node *node)
{
	return !stand_in_is_id(dir) && inner->ops->lookup(inner, call, dir, name, node) == 0;
}

static const struct union_unlisted *find_unlisted(const struct union_options *options, uint64_t dir,
						  const char *name)
{
	if (!options->unlisted || dir != options->unlisted_dir)
		return NULL;
	for (const struct union_unlisted *entry = options->unlisted; entry->name; entry++)
		if (same(entry->name, name))
			return entry;
	return NULL;
}

static int union_lookup(struct tree *tree, struct call *call, uint64_t dir, const char *name,
			struct tree_node *node)
{
	AUTO(text_free) struct text path = { 0 };
	struct union_tree *united = union_of(tree);
	struct tree *inner = united->options.inner;
	const struct union_unlisted *unlisted = find_unlisted(&united->options, dir, name);
	struct call peek = { .who = call->who, .mode = CALL_PEEK };
	char real_path[PATH_MAX];
	struct stat status;

	/* Each sandbox looks for these as it starts, which is no access of its command's. */
	if (unlisted && !unlisted->type)
		return tree_resolve(inner, &peek, unlisted->path, node);
	if (unlisted)
		return get_stand_in(united, name, unlisted->type, node);
	if (inner_has(inner, call, dir, name, node))
		return 0;

	if (inner_hides(inner, dir, name) || !shows_machine(united, call, dir, &path))
		return -ENOENT;
	if (same(name, HIDDEN_VIRTUAL_NET) && same(text_string(&path), VIRTUAL_DIR))
		return get_stand_in(united, VIRTUAL_DIR "/" HIDDEN_VIRTUAL_NET, S_IFDIR, node);
	if (text_printf(&path, "/%s", name) < 0 ||
	    lstat(real_path_of(&united->options, call->who.pid, text_string(&path), real_path),
		  &status) < 0)
		return -ENOENT;
	return get_machines_entry(united, text_string(&path), status.st_mode & S_IFMT, node);
}

/* Lists the entries of the real directory at @path that the inner tree's @dir does not hide. */
static int list_machine(struct union_tree *united, struct call *call, uint64_t dir,
			struct text *path, struct tree_visitor *visitor)
{
	char real_path[PATH_MAX];
	AUTO(closedir)
	DIR *real = opendir(
		real_path_of(&united->options, call->who.pid, text_string(path), real_path));
	struct tree *inner = united->options.inner;
	const size_t dir_len = path->len;
	struct call peek = { .who = call->who, .mode = CALL_PEEK };
	const struct dirent *entry;

	/* A shortage in this process must not make the machine's entries vanish. */
	if (!real && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
		return -ENOMEM;
	if (!real)
		return 0;
	while ((entry = readdir(real))) {
		const char *name = entry->d_name;
		struct tree_node node;
		int ret;

		if (!path_is_file_name(name, strlen(name)) || inner_hides(inner, dir, name) ||
		    inner_has(inner, &peek, dir, name, &node))
			continue;
		text_truncate(path, dir_len);
		if (text_printf(path, "/%s", name) < 0 ||
		    get_machines_entry(united, text_string(path), DTTOIF(entry->d_type), &node) < 0)
			return -ENOMEM;
		ret = visitor->visit(visitor, name, &node);
		if (ret != 0)
			return ret;
	}
	text_truncate(path, dir_len);
	if (same(text_string(path), VIRTUAL_NET_DIR))
		united->has_listed_netdevs = true;
	return 0;
}

static int union_open_directory(struct tree *tree, struct call *call, uint64_t dir)
{
	struct tree *inner = inner_of(tree);

	if (stand_in_is_id(dir))
		return 0;
	return inner->ops->open_directory(inner, call, dir);
}

static int union_list(struct tree *tree, struct call *call, uint64_t dir,
		      struct tree_visitor *visitor)
{
	AUTO(text_free) struct text path = { 0 };
	struct tree *inner = inner_of(tree);
	const int ret = stand_in_is_id(dir) ? 0 : inner->ops->list(inner, call, dir, visitor);

	if (ret != 0)
		return ret;
	if (!shows_machine(union_of(tree), call, dir, &path))
		return 0;
	return list_machine(union_of(tree), call, dir, &path, visitor);
}

static int union_path(struct tree *tree, struct call *call, uint64_t id, struct text *out)
{
	struct union_tree *united = union_of(tree);
	struct tree *inner = united->options.inner;
	const struct stand_in *stand_in = map_get(&united->stand_ins, id);
	int ret;

	if (!stand_in_is_id(id))
		return inner->ops->path(inner, call, id, out);
	if (!stand_in)
		return -ENOENT;
	if (stand_in->path[0] == '/')
		return text_put(out, stand_in->path);
	ret = inner->ops->path(inner, call, united->options.unlisted_dir, out);
	if (ret < 0)
		return ret;
	return text_printf(out, "/%s", stand_in->path);
}

static int union_readlink(struct tree *tree, struct call *call, uint64_t id, struct text *out)
{
	struct tree *inner = inner_of(tree);
	const struct union_options *options = &union_of(tree)->options;
	const struct union_unlisted *unlisted;
	const struct stand_in *stand_in;
	const char *linked;
	char real_path[PATH_MAX], target[PATH_MAX];
	ssize_t len;

	if (!stand_in_is_id(id))
		return inner->ops->readlink(inner, call, id, out);
	stand_in = map_get(&union_of(tree)->stand_ins, id);
	if (!stand_in)
		return -ENOENT;
	unlisted = find_unlisted(options, options->unlisted_dir, stand_in->path);
	if (unlisted)
		return unlisted->path ? text_put(out, unlisted->path) : -EINVAL;
	linked = below_linked_dir(options, stand_in->path);
	if (linked)
		return text_printf(out, "%s%s", options->linked_to, linked);
	linked = virtual_netdev_of(stand_in->path);
	if (linked)
		return text_printf(out, "../" HIDDEN_VIRTUAL_NET "/%s", linked);
	len = readlink(real_path_of(options, call->who.pid, stand_in->path, real_path), target,
		       sizeof(target));
	if (len < 0)
		return last_error();
	return text_append(out, target, len);
}

static int union_open(struct tree *tree, struct call *call, uint64_t id, int flags,
		      struct tree_file **file)
{
	struct tree *inner = inner_of(tree);

	if (stand_in_is_id(id))
		return -EACCES;
	return inner->ops->open(inner, call, id, flags, file);
}

static int union_chmod(struct tree *tree, struct call *call, uint64_t id, mode_t mode)
{
	struct tree *inner = inner_of(tree);

	if (stand_in_is_id(id))
		return -EPERM;
	return inner->ops->chmod(inner, call, id, mode);
}

static int union_content(struct tree *tree, struct call *call, uint64_t id, struct text *out)
{
	struct tree *inner = inner_of(tree);

	if (stand_in_is_id(id))
		return -EACCES;
	return inner->ops->content(inner, call, id, out);
}

static int union_list_spot(struct tree *tree, struct call *call, const struct spot *spot,
			   struct spot_nodes *out)
{
	struct tree *inner = inner_of(tree);

	return inner->ops->list_spot(inner, call, spot, out);
}

static bool union_tells_networks_apart(struct tree *tree)
{
	struct tree *inner = inner_of(tree);

	return inner->ops->tells_networks_apart && inner->ops->tells_networks_apart(inner);
}

void union_init(struct union_tree *united, const struct union_options *options)
{
	static const struct tree_ops ops = {
		.stat = union_stat,
		.lookup = union_lookup,
		.open_directory = union_open_directory,
		.list = union_list,
		.path = union_path,
		.readlink = union_readlink,
		.open = union_open,
		.chmod = union_chmod,
		.content = union_content,
		.list_spot = union_list_spot,
		.tells_networks_apart = union_tells_networks_apart,
	};

	*united = (struct union_tree){ .tree = *options->inner, .options = *options };
	united->tree.ops = &ops;
}

void union_release(struct union_tree *united)
{
	map_free_with_values(&united->stand_ins);
}
