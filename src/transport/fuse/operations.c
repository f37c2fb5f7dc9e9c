/*
 * The table of FUSE operations, and the operations on attributes and names. What a caller may do is
 * decided in transport/permissions.c and in the tree.
 */
#include <limits.h>
#include <sys/statvfs.h>

#include "transport/fuse/mount.h"
#include "transport/permissions.h"

/* Returns 0 if the file cannot be read. */
static off_t measure(fuse_req_t req, uint64_t id)
{
	AUTO(text_free) struct text content = { 0 };
	struct tree *tree = mount_of(req)->options.tree;
	struct call call = mount_make_call(req, CALL_PEEK);

	return tree->ops->content(tree, &call, id, &content) < 0 ? 0 : (off_t)content.len;
}

/* On FUSE, sendfile() stops at a file's size. So a file that has none in /proc gets its true one.
 */
struct fuse_entry_param mount_describe(fuse_req_t req, const struct tree_node *node)
{
	const struct mount *mount = mount_of(req);
	struct fuse_entry_param entry = {
		.ino = node->id,
		.attr = tree_node_status(node, mount->options.uid, mount->options.gid,
					 mount->started),
		.attr_timeout = node->seeks_records || node->in_proc ? 0 : CACHE_SECONDS,
		.entry_timeout = node->uncached ? 0 : CACHE_SECONDS,
	};

	if (node->in_proc && S_ISREG(node->mode))
		entry.attr.st_size = measure(req, node->id);
	return entry;
}

static void on_init(void *data, struct fuse_conn_info *connection)
{
	/* Without atomic O_TRUNC, a truncating open would be let through and refused only later. */
	connection->want = connection->capable &
		(FUSE_CAP_ATOMIC_O_TRUNC | FUSE_CAP_READDIRPLUS | FUSE_CAP_CACHE_SYMLINKS);
	/* This also bounds how many of a reader's pages the kernel pins for one request. */
	connection->max_write = WRITE_SIZE_MAX;
}

static void on_forget(fuse_req_t req, fuse_ino_t inode, uint64_t lookups)
{
	mount_forget_entry(mount_of(req), inode, lookups);
	fuse_reply_none(req);
}

static void on_getattr(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info)
{
	struct mount *mount = mount_of(req);
	struct tree *tree = mount->options.tree;
	struct call call = mount_make_call(req, CALL_NO_WAIT);
	uint64_t id = mount_id_of(mount, inode);
	struct fuse_entry_param entry;
	struct tree_node node;

	/* A file that is still open after its device has gone keeps its attributes. */
	if (tree->ops->stat(tree, &call, id, &node) < 0 &&
	    mount_recall_entry(mount, id, &node) < 0) {
		fuse_reply_err(req, ENOENT);
		return;
	}
	entry = mount_describe(req, &node);
	if (!mount_answer_seek_to_end(req, info, entry.attr))
		fuse_reply_attr(req, &entry.attr, entry.attr_timeout);
}

static void on_setattr(fuse_req_t req, fuse_ino_t inode, struct stat *attributes, int to_set,
		       struct fuse_file_info *info)
{
	struct mount *mount = mount_of(req);
	struct call call = mount_make_call(req, CALL_NO_WAIT);
	const struct attribute_change change = {
		.on_open_file = info != NULL,
		.needs_write_access = to_set & (FUSE_SET_ATTR_SIZE | FUSE_SET_ATTR_MTIME_NOW),
		.sets_mode = to_set & FUSE_SET_ATTR_MODE,
		.mode = attributes->st_mode,
	};
	const uint64_t changes_before = mount->options.queue->changes;
	int ret = permissions_change_attributes(mount->options.tree, &call,
						mount_id_of(mount, inode), &change);

	if (ret < 0)
		fuse_reply_err(req, -ret);
	else if (mount->options.queue->changes != changes_before)
		mount_answer_setattr(req, inode);
	else
		on_getattr(req, inode, NULL);
}

static void on_access(fuse_req_t req, fuse_ino_t inode, int wanted)
{
	struct mount *mount = mount_of(req);
	struct call call = mount_make_call(req, CALL_NO_WAIT);
	uint64_t id = mount_id_of(mount, inode);

	fuse_reply_err(req, -permissions_check_access(mount->options.tree, &call, id, wanted));
}

static void on_readlink(fuse_req_t req, fuse_ino_t inode)
{
	AUTO(text_free) struct text target = { 0 };
	struct tree *tree = mount_of(req)->options.tree;
	struct call call = mount_make_call(req, CALL_NO_WAIT);
	int ret = tree->ops->readlink(tree, &call, inode, &target);

	if (ret < 0)
		fuse_reply_err(req, -ret);
	else
		fuse_reply_readlink(req, text_string(&target));
}

static void on_statfs(fuse_req_t req, fuse_ino_t inode)
{
	const struct statvfs status = {
		.f_bsize = TREE_BLOCK_BYTES,
		.f_frsize = TREE_BLOCK_BYTES,
		.f_namemax = NAME_MAX,
	};

	fuse_reply_statfs(req, &status);
}

static void refuse(fuse_req_t req, enum entry_change change)
{
	struct call call = mount_make_call(req, CALL_NO_WAIT);

	fuse_reply_err(req, -permissions_refuse_entry_change(&call, change));
}

static void on_create(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode,
		      struct fuse_file_info *info)
{
	refuse(req, ENTRY_CREATE_FILE);
}

static void on_mknod(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode, dev_t device)
{
	refuse(req, S_ISREG(mode) ? ENTRY_CREATE_FILE : ENTRY_CREATE_OTHER);
}

static void on_mkdir(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode)
{
	refuse(req, ENTRY_CREATE_OTHER);
}

static void on_symlink(fuse_req_t req, const char *target, fuse_ino_t parent, const char *name)
{
	refuse(req, ENTRY_CREATE_OTHER);
}

static void on_link(fuse_req_t req, fuse_ino_t inode, fuse_ino_t parent, const char *name)
{
	refuse(req, ENTRY_HARD_LINK);
}

static void on_remove(fuse_req_t req, fuse_ino_t parent, const char *name)
{
	refuse(req, ENTRY_REMOVE);
}

static void on_rename(fuse_req_t req, fuse_ino_t parent, const char *name, fuse_ino_t new_parent,
		      const char *new_name, unsigned int flags)
{
	refuse(req, ENTRY_RENAME);
}

const struct fuse_lowlevel_ops mount_operations = {
	.init = on_init,
	.forget = on_forget,
	.getattr = on_getattr,
	.setattr = on_setattr,
	.access = on_access,
	.readlink = on_readlink,
	.statfs = on_statfs,

	.lookup = mount_on_lookup,
	.opendir = mount_on_opendir,
	.readdir = mount_on_readdir,
	.readdirplus = mount_on_readdirplus,
	.releasedir = mount_on_releasedir,

	.open = mount_on_open,
	.read = mount_on_read,
	.write = mount_on_write,
	.ioctl = mount_on_ioctl,
	.poll = mount_on_poll,
	.lseek = mount_on_lseek,
	.release = mount_on_release,

	.create = on_create,
	.mknod = on_mknod,
	.mkdir = on_mkdir,
	.symlink = on_symlink,
	.link = on_link,
	.unlink = on_remove,
	.rmdir = on_remove,
	.rename = on_rename,
};
