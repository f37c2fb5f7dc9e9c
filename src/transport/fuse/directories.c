/*
 * Looking up and listing. Neither is ever parked: it would block the directory for everyone, and
 * for invalidation. Missing names are not cached, so a new entry needs no invalidation.
 */
#include "base/arena.h"
#include "transport/fuse/mount.h"

struct listed {
	const char *name;
	struct tree_node node;
};

/* An open directory: what it held when it was last read from the start. */
struct listing {
	struct tree_visitor visitor;
	struct arena names;
	VEC(struct listed) entries;
	uint64_t generation;
};

void describe_node(const struct mount *mount, const struct tree_node *node,
		   struct fuse_entry_param *entry)
{
	/* A link count of 1 tells tools that walk trees to infer nothing about subdirectories. */
	*entry = (struct fuse_entry_param){
		.ino = node->id,
		.attr_timeout = CACHE_SECONDS,
		.entry_timeout = CACHE_SECONDS,
		.attr = {
			.st_ino = node->id, .st_mode = node->mode, .st_nlink = 1, .st_size = node->size,
			.st_rdev = node->device, .st_blksize = 4096, .st_uid = mount->options.uid,
			.st_gid = mount->options.gid, .st_atim.tv_sec = mount->started,
			.st_mtim.tv_sec = mount->started, .st_ctim.tv_sec = mount->started,
		},
	};
}

void serve_lookup(fuse_req_t req, fuse_ino_t parent, const char *name)
{
	struct mount *mount = mount_of(req);
	uint64_t dir = id_of(mount, parent);
	struct fuse_entry_param entry;
	struct tree_node node;
	int ret = union_lookup(mount, dir, name, &node) ?: entry_remember(mount, dir, name, &node);

	if (ret < 0) {
		fuse_reply_err(req, -ret);
		return;
	}
	describe_node(mount, &node, &entry);
	if (fuse_reply_entry(req, &entry) < 0)
		entry_forget(mount, node.id, 1);
}

static int add_listed(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	struct listing *listing = container_of(visitor, struct listing, visitor);
	const char *copy = arena_string(&listing->names, name);

	return copy ? vec_push(&listing->entries, (struct listed){ copy, *node }) : -ENOMEM;
}

static void listing_clear(struct listing *listing)
{
	arena_free(&listing->names);
	vec_free(&listing->entries);
}

static int listing_fill(struct mount *mount, uint64_t dir, struct listing *listing)
{
	const struct tree_node self = { .id = dir, .mode = S_IFDIR };
	int ret;

	listing_clear(listing);
	listing->generation = mount->generation;
	ret = add_listed(&listing->visitor, ".", &self);
	ret = ret ?: add_listed(&listing->visitor, "..", &self);
	ret = ret ?: union_list(mount, dir, &listing->visitor);
	if (ret < 0)
		listing_clear(listing);
	return ret;
}

static void listing_close(struct mount *mount, uint64_t handle)
{
	struct listing *listing = map_get(&mount->listings, handle);

	map_remove(&mount->listings, handle);
	listing_clear(listing);
	free(listing);
}

void serve_opendir(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info)
{
	struct mount *mount = mount_of(req);
	struct listing *listing = calloc(1, sizeof(*listing));

	info->fh = (uintptr_t)listing;
	if (!listing || map_put(&mount->listings, info->fh, listing) < 0) {
		free(listing);
		fuse_reply_err(req, ENOMEM);
		return;
	}
	listing->visitor.visit = add_listed;
	if (fuse_reply_open(req, info) < 0)
		listing_close(mount, info->fh);
}

static void list(fuse_req_t req, fuse_ino_t inode, size_t size, off_t offset, uint64_t handle,
		 bool plus)
{
	struct mount *mount = mount_of(req);
	struct listing *listing = map_get(&mount->listings, handle);
	uint64_t dir = id_of(mount, inode);
	char buffer[32768];
	size_t used = 0;
	int ret = offset && listing->entries.len ? 0 : listing_fill(mount, dir, listing);

	size = MIN(size, sizeof(buffer));
	for (size_t i = offset; ret == 0 && i < listing->entries.len; i++) {
		struct listed *listed = &listing->entries.items[i];
		struct fuse_entry_param entry;
		bool dot = i < 2;
		size_t len;

		/* What has gone since the listing began must not be handed to the cache again. */
		if (!dot && listing->generation != mount->generation &&
		    union_lookup(mount, dir, listed->name, &listed->node) < 0)
			continue;
		describe_node(mount, &listed->node, &entry);
		entry.ino = dot ? 0 : entry.ino;
		len = plus ? fuse_add_direntry_plus(req, buffer + used, size - used, listed->name,
						    &entry, (off_t)i + 1) :
			     fuse_add_direntry(req, buffer + used, size - used, listed->name,
					       &entry.attr, (off_t)i + 1);
		if (len > size - used)
			break;
		if (plus && !dot)
			ret = entry_remember(mount, dir, listed->name, &listed->node);
		used += ret == 0 ? len : 0;
	}
	if (ret < 0 && !used)
		fuse_reply_err(req, -ret);
	else
		fuse_reply_buf(req, buffer, used);
}

void serve_readdir(fuse_req_t req, fuse_ino_t inode, size_t size, off_t offset,
		   struct fuse_file_info *info)
{
	list(req, inode, size, offset, info->fh, false);
}

void serve_readdirplus(fuse_req_t req, fuse_ino_t inode, size_t size, off_t offset,
		       struct fuse_file_info *info)
{
	list(req, inode, size, offset, info->fh, true);
}

void serve_releasedir(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info)
{
	listing_close(mount_of(req), info->fh);
	fuse_reply_err(req, 0);
}

void listings_free(struct mount *mount)
{
	map_each(slot, &mount->listings)
		listing_clear(slot->value);
	map_free_with_values(&mount->listings);
}
