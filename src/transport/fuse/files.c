/*
 * Open files. A read that must wait is parked. The kernel tells of a signal once, and a parked
 * attribute read ends only for a fatal one, as a real read of a stuck driver does at best; so after
 * that word the reader's signals are looked at again and again.
 */
#include <fcntl.h>

#include "base/process.h"
#include "base/time.h"
#include "transport/fuse/mount.h"

#define IOCTL_SIZE_MAX 256

/* The kernel's own answer to an open: this libfuse has no way to ask for a stream. */
struct open_answer {
	uint64_t handle;
	uint32_t flags, padding;
};
enum {
	OPEN_DIRECT_IO = BIT(0),
	OPEN_NONSEEKABLE = BIT(2),
	OPEN_STREAM = BIT(4),
	OPEN_NOFLUSH = BIT(5)
};

struct handle {
	struct tree_file *file;
	struct fuse_pollhandle *waiter; /* someone in poll(), or NULL */
	unsigned int seen; /* the events that they were last told of */
};

struct parked {
	fuse_req_t req;
	struct handle *handle;
	struct call call;
	uint64_t offset;
	size_t size;
	bool nonblocking, signalled;
};

static struct handle *handle_of(fuse_req_t req, const struct fuse_file_info *info)
{
	return map_get(&mount_of(req)->handles, info->fh);
}

static void drop_waiter(struct mount *mount, struct handle *handle)
{
	if (!handle->waiter)
		return;
	fuse_pollhandle_destroy(TAKE(handle->waiter));
	vec_remove_value(&mount->polled, handle);
}

static void handle_close(struct mount *mount, struct handle *handle)
{
	drop_waiter(mount, handle);
	handle->file->ops->close(handle->file);
	map_remove(&mount->handles, (uintptr_t)handle);
	free(handle);
}

void serve_open(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info)
{
	struct mount *mount = mount_of(req);
	struct tree *tree = mount->options.tree;
	struct handle *handle = calloc(1, sizeof(*handle));
	struct open_answer answer = { (uintptr_t)handle, OPEN_DIRECT_IO | OPEN_NOFLUSH, 0 };
	int ret = handle ? -EACCES : -ENOMEM;

	if (handle && !(inode & STAND_IN_BIT))
		ret = tree->ops->open(tree, &mount->call, inode, info->flags, &handle->file);
	if (ret == 0 && map_put(&mount->handles, answer.handle, handle) < 0) {
		handle->file->ops->close(handle->file);
		ret = -ENOMEM;
	}
	if (ret < 0) {
		free(handle);
		fuse_reply_err(req, -ret);
		return;
	}
	if (handle->file->ops->stream)
		answer.flags |= OPEN_STREAM | OPEN_NONSEEKABLE;
	if (fuse_reply_buf(req, (const char *)&answer, sizeof(answer)) < 0)
		handle_close(mount, handle);
}

void serve_release(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info)
{
	handle_close(mount_of(req), handle_of(req, info));
	fuse_reply_err(req, 0);
}

/* Returns whether the read has been answered. */
static bool try_read(struct parked *read)
{
	struct tree_file *file = read->handle->file;
	const void *data = NULL;
	ssize_t len;

	read->call.attempts.delays = 0;
	len = file->ops->read(file, &read->call, read->offset, read->size, read->nonblocking,
			      &data);
	if (len == -EWAIT)
		return false;
	if (len < 0)
		fuse_reply_err(read->req, (int)-len);
	else
		fuse_reply_buf(read->req, data, len);
	return true;
}

static void note_signal(fuse_req_t req, void *data)
{
	((struct parked *)data)->signalled = true;
}

void serve_read(fuse_req_t req, fuse_ino_t inode, size_t size, off_t offset,
		struct fuse_file_info *info)
{
	struct parked read = {
		.req = req,
		.call = { .who = mount_of(req)->options.who, .mode = CALL_MAY_WAIT },
		.handle = handle_of(req, info),
		.offset = offset,
		.size = size,
		.nonblocking = info->flags & O_NONBLOCK,
	};
	struct mount *mount = mount_of(req);
	struct parked *parked;

	if (try_read(&read))
		return;
	parked = malloc(sizeof(*parked));
	if (!parked || vec_push(&mount->parked, parked) < 0) {
		free(parked);
		fuse_reply_err(req, ENOMEM);
		return;
	}
	*parked = read;
	fuse_req_interrupt_func(req, note_signal, parked);
}

void serve_write(fuse_req_t req, fuse_ino_t inode, const char *data, size_t size, off_t offset,
		 struct fuse_file_info *info)
{
	struct tree_file *file = handle_of(req, info)->file;
	ssize_t len = file->ops->write(file, &mount_of(req)->call, data, size);

	if (len < 0)
		fuse_reply_err(req, (int)-len);
	else
		fuse_reply_write(req, len);
}

void serve_ioctl(fuse_req_t req, fuse_ino_t inode, unsigned int command, void *argument,
		 struct fuse_file_info *info, unsigned int flags, const void *in, size_t in_size,
		 size_t out_size)
{
	struct handle *handle = flags & FUSE_IOCTL_DIR ? NULL : handle_of(req, info);
	_Alignas(8) char data[IOCTL_SIZE_MAX] = { 0 };
	int ret = -ENOTTY;

	if (handle && handle->file->ops->ioctl && MAX(in_size, out_size) <= sizeof(data)) {
		if (in_size)
			memcpy(data, in, in_size);
		ret = handle->file->ops->ioctl(handle->file, &mount_of(req)->call, command, data);
	}
	if (ret < 0)
		fuse_reply_err(req, -ret);
	else
		fuse_reply_ioctl(req, ret, data, out_size);
}

void serve_poll(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info,
		struct fuse_pollhandle *waiter)
{
	struct mount *mount = mount_of(req);
	struct handle *handle = handle_of(req, info);
	struct tree_file *file = handle->file;

	handle->seen = file->ops->poll ? file->ops->poll(file) :
					 POLLIN | POLLOUT | POLLRDNORM | POLLWRNORM;
	if (waiter) {
		drop_waiter(mount, handle);
		if (file->ops->poll && vec_push(&mount->polled, handle) == 0)
			handle->waiter = waiter;
		else
			fuse_pollhandle_destroy(waiter);
	}
	/* ENOSYS ends polling for the whole mount: every file is then always ready. */
	if (mount->options.polled)
		fuse_reply_poll(req, handle->seen);
	else
		fuse_reply_err(req, ENOSYS);
}

static uint64_t tick_polled(struct mount *mount)
{
	uint64_t next = NEVER;

	vec_each(each, &mount->polled) {
		struct handle *handle = *each;
		unsigned int events = handle->file->ops->poll(handle->file);

		if (events & ~handle->seen)
			fuse_lowlevel_notify_poll(handle->waiter);
		handle->seen = events;
	}
	return next;
}

static bool tick_parked(struct parked *read, bool changed, uint64_t now)
{
	if ((changed || now >= read->call.retry_at) && try_read(read))
		return true;
	if (!read->signalled ||
	    (!read->call.interruptible && !process_is_dying(fuse_req_ctx(read->req)->pid)))
		return false;
	fuse_reply_err(read->req, EINTR);
	return true;
}

uint64_t mount_tick(struct mount *mount, bool changed)
{
	uint64_t next = tick_polled(mount), now = mount->parked.len ? real_time() : 0;
	size_t kept = 0;

	vec_each(each, &mount->parked) {
		struct parked *read = *each;

		if (tick_parked(read, changed, now)) {
			free(read);
			continue;
		}
		next = MIN(next,
			   MIN(read->call.retry_at,
			       read->signalled ? now + SIGNAL_CHECK_NS : NEVER));
		mount->parked.items[kept++] = read;
	}
	mount->parked.len = kept;
	return next;
}

void files_free(struct mount *mount)
{
	vec_each(read, &mount->parked) {
		fuse_reply_err((*read)->req, ENODEV);
		free(*read);
	}
	map_each(slot, &mount->handles) {
		struct handle *handle = slot->value;

		drop_waiter(mount, handle);
		handle->file->ops->close(handle->file);
	}
	vec_free(&mount->parked);
	vec_free(&mount->polled);
	map_free_with_values(&mount->handles);
}
