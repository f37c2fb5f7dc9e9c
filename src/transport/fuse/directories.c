/*
 * Looking up names and listing directories. Neither is ever parked, because that would block the
 * directory for every client and for invalidation; a slow directory waits when it is opened. The
 * kernel is not allowed to cache that a name is missing, so a new entry needs no invalidation.
 */
#include "base/arena.h"
#include "transport/fuse/mount.h"

#define DOT_ENTRIES 2 /* every listing begins with "." and ".." */
#define PAGE_SIZE_MAX 32768

struct listed_entry {
	const char *name;
	struct tree_node node;
};

/* An open directory. It holds the entries that it had when it was last read from the start. */
struct listing {
	struct tree_visitor visitor;
	uint64_t dir;
	struct arena names;
	VEC(struct listed_entry) entries;
	uint64_t generation; /* the mount's, when the entries were collected */
};

/* The answer to one request for a part of a listing. */
struct page {
	fuse_req_t req;
	bool with_attributes; /* the kernel caches each entry, as if it had looked the name up */
	char *buffer;
	size_t size, used;
};

/* One step of a program's path is one lookup for the tree, even where the kernel asks twice. */
static int look_up(struct mount *mount, struct call *call, uint64_t dir, const char *name,
		   struct tree_node *node)
{
	struct failed_lookup *failed = &mount->failed_lookup;
	struct tree *tree = mount->options.tree;
	int ret;

	if (failed->dir == dir && failed->pid == call->who.pid &&
	    failed->name_hash == hash_string(name)) {
		failed->dir = 0;
		return -ENOENT;
	}
	ret = tree->ops->lookup(tree, call, dir, name, node);
	if (ret == -ENOENT && mount_lose_entry(mount, node->id))
		*failed = (struct failed_lookup){ .pid = call->who.pid,
						  .dir = dir,
						  .name_hash = hash_string(name) };
	return ret;
}

void mount_on_lookup(fuse_req_t req, fuse_ino_t parent, const char *name)
{
	struct mount *mount = mount_of(req);
	struct call call = mount_make_call(req, CALL_NO_WAIT);
	uint64_t dir = mount_id_of(mount, parent);
	struct fuse_entry_param entry;
	struct tree_node node = { 0 };
	int ret = look_up(mount, &call, dir, name, &node);

	if (ret == 0)
		ret = mount_remember_entry(mount, dir, name, &node);
	if (ret < 0) {
		fuse_reply_err(req, -ret);
		return;
	}
	entry = mount_describe(req, &node);
	if (fuse_reply_entry(req, &entry) < 0)
		mount_forget_entry(mount, node.id, 1);
}

static int collect_entry(struct tree_visitor *visitor, const char *name,
			 const struct tree_node *node)
{
	struct listing *listing = container_of(visitor, struct listing, visitor);
	struct listed_entry entry = { .name = arena_string(&listing->names, name), .node = *node };

	if (!entry.name)
		return -ENOMEM;
	return vec_push(&listing->entries, entry);
}

static void listing_clear(struct listing *listing)
{
	arena_free(&listing->names);
	vec_free(&listing->entries);
}

static int listing_fill(struct mount *mount, struct call *call, struct listing *listing)
{
	const struct tree_node self = { .id = listing->dir, .mode = S_IFDIR };
	struct tree *tree = mount->options.tree;
	int ret = -ENOMEM;

	listing_clear(listing);
	listing->generation = mount->generation;
	if (collect_entry(&listing->visitor, ".", &self) == 0 &&
	    collect_entry(&listing->visitor, "..", &self) == 0)
		ret = tree->ops->list(tree, call, listing->dir, &listing->visitor);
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

void mount_open_listing(fuse_req_t req, fuse_ino_t inode)
{
	struct mount *mount = mount_of(req);
	struct listing *listing = calloc(1, sizeof(*listing));
	const struct fuse_file_info info = { .fh = (uintptr_t)listing };

	if (!listing || map_put(&mount->listings, info.fh, listing) < 0) {
		free(listing);
		fuse_reply_err(req, ENOMEM);
		return;
	}
	listing->visitor.visit = collect_entry;
	listing->dir = mount_id_of(mount, inode);
	if (fuse_reply_open(req, &info) < 0)
		listing_close(mount, info.fh);
}

/* Adds the listing's entry at @position. Returns 0, -ENOSPC if the page is full, or -ENOMEM. */
static int page_add(struct page *page, const struct listing *listing, size_t position)
{
	const struct listed_entry *listed = &listing->entries.items[position];
	const bool is_dot = position < DOT_ENTRIES;
	const off_t next_position = (off_t)position + 1;
	struct mount *mount = mount_of(page->req);
	struct fuse_entry_param entry = mount_describe(page->req, &listed->node);
	char *end = page->buffer + page->used;
	size_t room = page->size - page->used;
	size_t len;

	/* An inode number of 0 keeps the kernel from caching the entry. */
	if (is_dot)
		entry.ino = 0;
	if (page->with_attributes)
		len = fuse_add_direntry_plus(page->req, end, room, listed->name, &entry,
					     next_position);
	else
		len = fuse_add_direntry(page->req, end, room, listed->name, &entry.attr,
					next_position);
	if (len > room)
		return -ENOSPC;
	if (page->with_attributes && !is_dot &&
	    mount_remember_entry(mount, listing->dir, listed->name, &listed->node) < 0)
		return -ENOMEM;
	page->used += len;
	return 0;
}

static int page_fill(struct page *page, struct listing *listing, size_t start)
{
	struct mount *mount = mount_of(page->req);
	struct tree *tree = mount->options.tree;
	struct call call = mount_make_call(page->req, CALL_NO_WAIT);
	int ret;

	if (start == 0 || listing->entries.len == 0) {
		ret = listing_fill(mount, &call, listing);
		if (ret < 0)
			return ret;
	}
	call.mode = CALL_PEEK;
	for (size_t position = start; position < listing->entries.len; position++) {
		struct listed_entry *listed = &listing->entries.items[position];

		/* An entry that has gone since the listing began must not be cached again. */
		if (position >= DOT_ENTRIES && listing->generation != mount->generation &&
		    tree->ops->lookup(tree, &call, listing->dir, listed->name, &listed->node) < 0)
			continue;
		ret = page_add(page, listing, position);
		if (ret == -ENOSPC)
			break;
		if (ret < 0)
			return ret;
	}
	return 0;
}

static void answer_with_page(fuse_req_t req, size_t size, off_t offset,
			     const struct fuse_file_info *info, bool with_attributes)
{
	char buffer[PAGE_SIZE_MAX];
	struct page page = {
		.req = req,
		.with_attributes = with_attributes,
		.buffer = buffer,
		.size = MIN(size, sizeof(buffer)),
	};
	int ret = page_fill(&page, map_get(&mount_of(req)->listings, info->fh), offset);

	if (ret < 0 && page.used == 0)
		fuse_reply_err(req, -ret);
	else
		fuse_reply_buf(req, buffer, page.used);
}

void mount_on_readdir(fuse_req_t req, fuse_ino_t inode, size_t size, off_t offset,
		      struct fuse_file_info *info)
{
	answer_with_page(req, size, offset, info, false);
}

void mount_on_readdirplus(fuse_req_t req, fuse_ino_t inode, size_t size, off_t offset,
			  struct fuse_file_info *info)
{
	answer_with_page(req, size, offset, info, true);
}

void mount_on_releasedir(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info)
{
	listing_close(mount_of(req), info->fh);
	fuse_reply_err(req, 0);
}

void mount_free_listings(struct mount *mount)
{
	map_each(slot, &mount->listings)
		listing_clear(slot->value);
	map_free_with_values(&mount->listings);
}
