/*
 * A FUSE session, and the operations on names and attributes. Rights are checked here and in the
 * tree, not by the kernel, since being the host's administrator has nothing to do with the uid.
 * The shape of the tree is fixed, and each attempt on it fails as it does in sysfs.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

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

	if (!tree->admin && !info)
		ret = changes & (FUSE_SET_ATTR_SIZE | FUSE_SET_ATTR_MTIME_NOW) ? -EACCES : -EPERM;
	else if (changes & FUSE_SET_ATTR_MODE)
		ret = tree->admin && !(inode & STAND_IN_BIT) ?
			tree->ops->chmod(tree, id_of(mount, inode), attr->st_mode) :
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

		if (mount->options.tree->admin)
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
	fuse_reply_err(req, mount_of(req)->options.tree->admin ? EPERM : EACCES);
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

static const struct fuse_lowlevel_ops operations = {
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

/* libfuse tells a request's thread only to its handler; it is the ninth word of the kernel's
 * header. */
static pid_t caller_of(const char *request)
{
	uint32_t tid;

	memcpy(&tid, request + 8 * sizeof(tid), sizeof(tid));
	return (pid_t)tid;
}

static void requests_ready(struct watch *watch, short events)
{
	struct mount *mount = container_of(watch, struct mount, requests);
	ssize_t len = read(watch->fd, mount->buffer, sizeof(mount->buffer));

	if (len > 0) {
		fuse_session_process_buf(mount->session,
					 &(struct fuse_buf){ .size = len, .mem = mount->buffer });
		loop_note_request(mount->loop, watch, caller_of(mount->buffer));
	} else if (len == 0 || errno == ENODEV || errno == ECONNABORTED || errno == EPERM) {
		watch->fd = -1; /* unmounted */
	}
}

static void discard_log(enum fuse_log_level level, const char *format, va_list args)
{
}

int mount_new(struct loop *loop, const struct mount_options *options, const char *mount_flags,
	      struct mount **result, struct rdmasim_error *err)
{
	char *argv[] = { "rdmasim", "-o", (char *)mount_flags, NULL };
	struct fuse_args args = FUSE_ARGS_INIT(mount_flags ? 3 : 1, argv);
	struct tree_node root;
	struct mount *mount;

	if (tree_resolve(options->tree, options->root, &root) < 0)
		return error_set(err, -ENOENT, "the tree has no %s", options->root);
	mount = calloc(1, sizeof(*mount));
	if (!mount)
		return error_no_memory(err);
	mount->loop = loop;
	mount->options = *options;
	mount->root = root.id;
	mount->started = time(NULL);
	mount->guard = -1;
	mount->requests = (struct watch){ -1, POLLIN, requests_ready };
	mount->finished = (struct watch){ -1, POLLIN, entries_finished };
	fuse_set_log_func(discard_log);
	mount->session = fuse_session_new(&args, &operations, sizeof(operations), mount);
	fuse_opt_free_args(&args);
	if (!mount->session) {
		free(mount);
		return error_no_memory(err);
	}
	*result = mount;
	return 0;
}

int mount_watch(struct mount *mount, struct rdmasim_error *err)
{
	mount->requests.fd = fuse_session_fd(mount->session);
	if (fcntl(mount->requests.fd, F_SETFL, O_NONBLOCK) < 0)
		return error_errno(err, "cannot use /dev/fuse");
	if (loop_add(mount->loop, &mount->requests) < 0 ||
	    loop_add(mount->loop, &mount->finished) < 0)
		return error_no_memory(err);
	return 0;
}

int mount_serve(struct loop *loop, int fd, const struct mount_options *options,
		struct mount **result, struct rdmasim_error *err)
{
	AUTO(close) int device = fd;
	struct mount *mount = NULL;
	int ret = mount_new(loop, options, NULL, &mount, err);
	char path[32];

	if (ret < 0)
		return ret;
	snprintf(path, sizeof(path), "/dev/fd/%d", fd);
	if (fuse_session_mount(mount->session, path) < 0) {
		ret = error_set(err, -EIO,
				"libfuse does not take a mounted descriptor; it needs version 3.3");
	} else {
		take_fd(&device);
		ret = mount_watch(mount, err);
	}
	if (ret < 0)
		mount_free(mount);
	else
		*result = mount;
	return ret;
}

/* The second thread may be waiting for a lock that a client holds until it is served. */
static void finish_invalidating(struct mount *mount)
{
	while (mount->thread_runs) {
		struct pollfd fds[] = { { mount->requests.fd, POLLIN, 0 },
					{ mount->finished.fd, POLLIN, 0 } };

		poll(fds, ARRAY_SIZE(fds), -1);
		if (fds[0].revents)
			requests_ready(&mount->requests, fds[0].revents);
		if (fds[1].revents)
			entries_finished(&mount->finished, fds[1].revents);
	}
}

void mount_free(struct mount *mount)
{
	finish_invalidating(mount);
	loop_remove(mount->loop, &mount->requests);
	loop_remove(mount->loop, &mount->finished);
	files_free(mount);
	listings_free(mount);
	entries_free(mount);
	map_free_with_values(&mount->stand_ins);
	if (mount->guard >= 0) {
		fuse_session_unmount(mount->session);
		kill(mount->guard_pid, SIGKILL);
		close(mount->guard);
		TEMP_FAILURE_RETRY(waitpid(mount->guard_pid, NULL, 0));
	}
	fuse_session_destroy(mount->session);
	free(mount);
}
