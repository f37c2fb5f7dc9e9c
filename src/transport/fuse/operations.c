/*
 * The table of operations, and those on names and attributes. Rights are checked here and in the
 * tree, not by the kernel, since being the host's administrator has nothing to do with the uid.
 * The shape of the tree is fixed, and each attempt on it fails as it does in sysfs.
 */
#include <sys/statvfs.h>

#include "transport/fuse/mount.h"

static void serve_init(void *data, struct fuse_conn_info *connection)
{
	/* Without atomic O_TRUNC, a truncating open would be let through and refused only later. */
	connection->want = connection->capable &
		(FUSE_CAP_ATOMIC_O_TRUNC | FUSE_CAP_READDIRPLUS | FUSE_CAP_CACHE_SYMLINKS);
	/* This also bounds how many of a reader's pages the kernel pins for one request. */
	connection->max_write = WRITE_SIZE_MAX;
}

static void serve_forget(fuse_req_t req, fuse_ino_t inode, uint64_t count)
{
	entry_forget(mount_of(req), inode, count);
	fuse_reply_none(req);
}

static void serve_getattr(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info)
{
	struct mount *mount = mount_of(req);
	uint64_t id = id_of(mount, inode);
	struct fuse_entry_param entry;
	struct tree_node node;

	/* A file that is still open after its device has gone keeps its attributes. */
	if (union_stat(mount, id, &node) < 0 && entry_last_known(mount, id, &node) < 0) {
		fuse_reply_err(req, ENOENT);
		return;
	}
	describe_node(mount, &node, &entry);
	fuse_reply_attr(req, &entry.attr, CACHE_SECONDS);
}

/* An administrator may change a mode. Sizes, owners and times are accepted and stay as they are. */
static void serve_setattr(fuse_req_t req, fuse_ino_t inode, struct stat *attr, int changes,
			  struct fuse_file_info *info)
{
	struct mount *mount = mount_of(req);
	struct tree *tree = mount->options.tree;
	int ret = 0;

	if (!mount->options.who.admin && !info)
		ret = changes & (FUSE_SET_ATTR_SIZE | FUSE_SET_ATTR_MTIME_NOW) ? -EACCES : -EPERM;
	else if (changes & FUSE_SET_ATTR_MODE)
		ret = mount->options.who.admin && !(inode & STAND_IN_BIT) ?
			tree->ops->chmod(tree, &mount->call, id_of(mount, inode), attr->st_mode) :
			-EPERM;
	if (ret < 0)
		fuse_reply_err(req, -ret);
	else
		serve_getattr(req, inode, info);
}

static void serve_access(fuse_req_t req, fuse_ino_t inode, int wanted)
{
	struct mount *mount = mount_of(req);
	struct tree_node node;
	int ret = union_stat(mount, id_of(mount, inode), &node);

	if (ret == 0) {
		mode_t allowed = node.mode & S_IRWXO;

		if (mount->options.who.admin)
			allowed |= R_OK | W_OK;
		ret = wanted & ~allowed ? -EACCES : 0;
	}
	fuse_reply_err(req, -ret);
}

static void serve_readlink(fuse_req_t req, fuse_ino_t inode)
{
	AUTO(text_free) struct text target = { 0 };
	int ret = union_readlink(mount_of(req), inode, &target);

	if (ret < 0)
		fuse_reply_err(req, -ret);
	else
		fuse_reply_readlink(req, text_string(&target));
}

static void refuse(fuse_req_t req)
{
	fuse_reply_err(req, mount_of(req)->options.who.admin ? EPERM : EACCES);
}

static void serve_create(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode,
			 struct fuse_file_info *info)
{
	fuse_reply_err(req, EACCES);
}

static void serve_mknod(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode,
			dev_t device)
{
	if (S_ISREG(mode))
		fuse_reply_err(req, EACCES);
	else
		refuse(req);
}

static void serve_mkdir(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode)
{
	refuse(req);
}

static void serve_remove(fuse_req_t req, fuse_ino_t parent, const char *name)
{
	refuse(req);
}

static void serve_symlink(fuse_req_t req, const char *target, fuse_ino_t parent, const char *name)
{
	refuse(req);
}

static void serve_rename(fuse_req_t req, fuse_ino_t parent, const char *name, fuse_ino_t new_parent,
			 const char *new_name, unsigned int flags)
{
	refuse(req);
}

static void serve_link(fuse_req_t req, fuse_ino_t inode, fuse_ino_t parent, const char *name)
{
	fuse_reply_err(req, EPERM);
}

static void serve_statfs(fuse_req_t req, fuse_ino_t inode)
{
	fuse_reply_statfs(req,
			  &(struct statvfs){ .f_bsize = 4096, .f_frsize = 4096, .f_namemax = 255 });
}

const struct fuse_lowlevel_ops mount_operations = {
	.init = serve_init,
	.lookup = serve_lookup,
	.forget = serve_forget,
	.getattr = serve_getattr,
	.setattr = serve_setattr,
	.access = serve_access,
	.readlink = serve_readlink,
	.statfs = serve_statfs,
	.opendir = serve_opendir,
	.readdir = serve_readdir,
	.readdirplus = serve_readdirplus,
	.releasedir = serve_releasedir,
	.open = serve_open,
	.read = serve_read,
	.write = serve_write,
	.ioctl = serve_ioctl,
	.poll = serve_poll,
	.release = serve_release,
	.create = serve_create,
	.mknod = serve_mknod,
	.mkdir = serve_mkdir,
	.unlink = serve_remove,
	.rmdir = serve_remove,
	.symlink = serve_symlink,
	.rename = serve_rename,
	.link = serve_link,
};
