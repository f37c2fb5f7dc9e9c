/* Open files: opening and closing them, ioctl() and poll(). */
#include "transport/fuse/mount.h"
#include "transport/served_files.h"

#define IOCTL_SIZE_MAX 256
#define EVENTS_ALWAYS_READY (POLLIN | POLLOUT | POLLRDNORM | POLLWRNORM)

/* This is the kernel's struct fuse_open_out. libfuse 3.14 has no way to ask for a stream. */
struct open_answer {
	uint64_t handle;
	uint32_t flags;
	uint32_t padding;
};

/* These are the kernel's FOPEN_* flags. */
enum {
	OPEN_DIRECT_IO = BIT(0),
	OPEN_NONSEEKABLE = BIT(2),
	OPEN_STREAM = BIT(4),
	OPEN_NOFLUSH = BIT(5),
	OPEN_PARALLEL_DIRECT_WRITES = BIT(6), /* Linux ignores it before 6.2 */
};

static void drop_poller(struct open_file *open)
{
	wait_cancel(&open->poll_call);
	if (open->poller)
		fuse_pollhandle_destroy(TAKE(open->poller));
}

static void free_file(struct open_file *open)
{
	drop_poller(open);
	served_files_remove(open->inode);
	open->file->ops->close(open->file);
	free(open);
}

static void close_file(struct open_file *open)
{
	map_remove(&open->mount->files, (uintptr_t)open);
	free_file(open);
}

static int open_node(fuse_req_t req, fuse_ino_t inode, int flags, struct open_file **result)
{
	AUTO(free) struct open_file *open = calloc(1, sizeof(*open));
	struct mount *mount = mount_of(req);
	struct tree *tree = mount->options.tree;
	struct call call = mount_make_call(req, CALL_NO_WAIT);
	int ret;

	if (!open)
		return -ENOMEM;
	open->mount = mount;
	open->inode = inode;
	ret = tree->ops->open(tree, &call, mount_id_of(mount, inode), flags, &open->file);
	if (ret < 0)
		return ret;
	if (served_files_add(inode) < 0) {
		open->file->ops->close(open->file);
		return -ENOMEM;
	}
	if (map_put(&mount->files, (uintptr_t)open, open) < 0) {
		free_file(TAKE(open));
		return -ENOMEM;
	}
	*result = TAKE(open);
	return 0;
}

void mount_on_open(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info)
{
	struct open_answer answer = {
		.flags = OPEN_DIRECT_IO | OPEN_NOFLUSH | OPEN_PARALLEL_DIRECT_WRITES,
	};
	struct open_file *open;
	int ret = open_node(req, inode, info->flags, &open);

	if (ret < 0) {
		fuse_reply_err(req, -ret);
		return;
	}
	answer.handle = (uintptr_t)open;
	if (open->file->ops->stream && !open->file->ops->seek)
		answer.flags |= OPEN_STREAM | OPEN_NONSEEKABLE;
	if (fuse_reply_buf(req, (const char *)&answer, sizeof(answer)) < 0)
		close_file(open);
}

void mount_on_release(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info)
{
	close_file(mount_open_file(req, info));
	fuse_reply_err(req, 0);
}

void mount_on_ioctl(fuse_req_t req, fuse_ino_t inode, unsigned int command, void *argument,
		    struct fuse_file_info *info, unsigned int flags, const void *in, size_t in_size,
		    size_t out_size)
{
	struct call call = mount_make_call(req, CALL_NO_WAIT);
	_Alignas(8) char data[IOCTL_SIZE_MAX] = { 0 };
	struct open_file *open = NULL;
	int ret;

	if (!(flags & FUSE_IOCTL_DIR))
		open = mount_open_file(req, info);
	if (!open || !open->file->ops->ioctl || MAX(in_size, out_size) > sizeof(data)) {
		fuse_reply_err(req, ENOTTY);
		return;
	}
	if (in_size > 0)
		memcpy(data, in, in_size);
	ret = open->file->ops->ioctl(open->file, &call, command, data);
	/* An ioctl that fails may write to its argument too, so an errno is sent as its result. */
	fuse_reply_ioctl(req, ret, data, out_size);
	mount_update_poller(open);
}

void mount_update_poller(struct open_file *open)
{
	unsigned int events;

	if (!open->poller)
		return;
	events = open->file->ops->poll(open->file);
	if (events & ~open->known_events)
		fuse_lowlevel_notify_poll(open->poller);
	open->known_events = events;
}

/* The poller stays after it has been told, because an epoll set does not register a second time. */
static void resume_poller(struct call *call)
{
	struct open_file *open = container_of(call, struct open_file, poll_call);

	mount_update_poller(open);
	wait_park(open->mount->options.queue, call, resume_poller);
}

/* Takes @poller, in place of any earlier one. */
static void set_poller(fuse_req_t req, struct open_file *open, struct fuse_pollhandle *poller)
{
	drop_poller(open);
	if (!open->file->ops->poll) {
		fuse_pollhandle_destroy(poller);
		return;
	}
	open->poller = poller;
	open->poll_call = mount_make_call(req, CALL_MAY_WAIT);
	open->poll_call.retry_at = NEVER; /* the queue is woken when the file's events change */
	wait_park(open->mount->options.queue, &open->poll_call, resume_poller);
}

void mount_on_poll(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info,
		   struct fuse_pollhandle *poller)
{
	struct open_file *open = mount_open_file(req, info);

	if (open->file->ops->poll)
		open->known_events = open->file->ops->poll(open->file);
	else
		open->known_events = EVENTS_ALWAYS_READY;
	if (poller)
		set_poller(req, open, poller);

	/* ENOSYS ends polling for the whole mount. Every file then counts as always ready. */
	if (open->mount->options.polled)
		fuse_reply_poll(req, open->known_events);
	else
		fuse_reply_err(req, ENOSYS);
}

void mount_free_files(struct mount *mount)
{
	map_each(slot, &mount->files)
		free_file(slot->value);
	map_free(&mount->files);
}
