/*
 * The machine's own entries in a shared directory, beside the tree's, which win. This process is
 * outside the mount's namespace, so it reads them from the real directory, and they stay current.
 */
#include <fcntl.h>
#include <limits.h>

#include "base/parse.h"
#include "base/path.h"
#include "transport/fuse/mount.h"

struct stand_in {
	mode_t mode;
	char path[];
};

static mode_t stand_in_mode(mode_t type)
{
	if (S_ISLNK(type))
		return S_IFLNK | 0777;
	return S_ISDIR(type) ? S_IFDIR | 0755 : S_IFREG | 0444;
}

static int stand_in_for(struct mount *mount, const char *path, mode_t type, struct tree_node *node)
{
	size_t size = strlen(path) + 1;
	uint64_t id = (hash_bytes(path, size) + type) | STAND_IN_BIT;
	struct stand_in *stand_in = map_get(&mount->stand_ins, id);

	if (!stand_in) {
		stand_in = malloc(sizeof(*stand_in) + size);
		if (!stand_in || map_put(&mount->stand_ins, id, stand_in) < 0) {
			free(stand_in);
			return -ENOMEM;
		}
		stand_in->mode = stand_in_mode(type);
		memcpy(stand_in->path, path, size);
	}
	*node = (struct tree_node){ .id = id, .mode = stand_in->mode };
	return 0;
}

int union_stat(struct mount *mount, uint64_t id, struct tree_node *node)
{
	const struct stand_in *stand_in = map_get(&mount->stand_ins, id);

	if (!(id & STAND_IN_BIT))
		return mount->options.tree->ops->stat(mount->options.tree, &mount->call, id, node);
	if (stand_in)
		*node = (struct tree_node){ .id = id, .mode = stand_in->mode };
	return stand_in ? 0 : -ENOENT;
}

static bool is_reserved(const struct mount *mount, const char *name)
{
	return after_prefix(name, mount->options.tree->reserved);
}

/* Gives the real path of @dir, if the machine's entries are shown in it. */
static bool machine_path(struct mount *mount, uint64_t dir, struct text *path)
{
	struct tree *tree = mount->options.tree;
	struct tree_node node;

	return mount->options.with_machine &&
		tree->ops->stat(tree, &mount->call, dir, &node) == 0 && node.shared &&
		tree->ops->path(tree, &mount->call, dir, path) == 0 &&
		!is_reserved(mount, basename(text_string(path)));
}

int union_lookup(struct mount *mount, uint64_t dir, const char *name, struct tree_node *node)
{
	AUTO(text_free) struct text path = { 0 };
	struct tree *tree = mount->options.tree;
	struct stat status;

	if (dir & STAND_IN_BIT)
		return -ENOENT;
	if (dir == mount->root && same(name, mount->options.unlisted_dir ?: ""))
		return stand_in_for(mount, name, S_IFDIR, node);
	if (dir == mount->root && same(name, mount->options.unlisted_file ?: ""))
		return stand_in_for(mount, name, S_IFREG, node);
	if (tree->ops->lookup(tree, &mount->call, dir, name, node) == 0)
		return 0;
	if (is_reserved(mount, name) || !machine_path(mount, dir, &path) ||
	    text_printf(&path, "/%s", name) < 0 || lstat(path.data, &status) < 0)
		return -ENOENT;
	return stand_in_for(mount, path.data, status.st_mode & S_IFMT, node);
}

int union_list(struct mount *mount, uint64_t dir, struct tree_visitor *visitor)
{
	AUTO(text_free) struct text path = { 0 };
	AUTO(closedir) DIR *real = NULL;
	struct tree *tree = mount->options.tree;
	int ret = dir & STAND_IN_BIT ? 0 : tree->ops->list(tree, &mount->call, dir, visitor);
	size_t len;

	if (ret || (dir & STAND_IN_BIT) || !machine_path(mount, dir, &path))
		return ret;
	len = path.len;
	real = opendir(text_string(&path));
	for (const struct dirent *entry; real && ret == 0 && (entry = readdir(real));) {
		const char *name = entry->d_name;
		struct tree_node node;

		if (!path_is_file_name(name, strlen(name)) || is_reserved(mount, name) ||
		    tree->ops->lookup(tree, &mount->call, dir, name, &node) == 0)
			continue;
		text_truncate(&path, len);
		ret = text_printf(&path, "/%s", name);
		ret = ret ?: stand_in_for(mount, path.data, DTTOIF(entry->d_type), &node);
		ret = ret ?: visitor->visit(visitor, name, &node);
	}
	return ret;
}

int union_readlink(struct mount *mount, uint64_t id, struct text *out)
{
	const struct stand_in *stand_in = map_get(&mount->stand_ins, id);
	char target[PATH_MAX];
	ssize_t len;

	if (!stand_in)
		return id & STAND_IN_BIT ?
			-ENOENT :
			mount->options.tree->ops->readlink(mount->options.tree, &mount->call, id,
							   out);
	len = readlink(stand_in->path, target, sizeof(target));
	return len < 0 ? last_error() : text_append(out, target, len);
}
