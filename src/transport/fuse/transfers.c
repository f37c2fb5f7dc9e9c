/*
 * Reads, writes and the opening of directories, which are parked if they must wait.
 *
 * A wait on a delayed driver or file ends only for a fatal signal, as a real call into a stuck
 * driver does at best. The kernel reports only the first signal that a waiting client gets, and
 * does not say which it is. From that report on, the client's pending signals are checked at
 * intervals.
 *
 * The kernel holds a file's lock during a write. While a write is parked, a chmod(), an unlink() or
 * a truncating open() of that file therefore waits in the kernel, out of the server's reach. Two
 * writes can share the lock, but only if neither of them appends or follows a truncation.
 *
 * A write or a chmod() that has changed the host is answered only once the change has settled, so
 * that its author finds it under other mounts and in plain files too.
 */
#include <fcntl.h>

#include "base/process.h"
#include "transport/fuse/mount.h"
#include "transport/timer.h"

/*
 * Settling may need a lock that the kernel holds until the request is answered. That takes another
 * change at the same moment, and then the request is answered after this time.
 */
#define SETTLE_WAIT_MAX_NS NS_PER_S

/* Such a request. It is on the stack for its first attempt, and is copied if it must wait. */
struct transfer {
	fuse_req_t req;
	struct mount *mount;
	struct open_file *open; /* NULL if it opens a directory */
	fuse_ino_t directory;
	struct call call;
	bool is_write;
	size_t size;
	uint64_t offset;
	bool nonblocking; /* of a read */
	const char *data; /* of a write */
	struct timer timer; /* for the check of signals, or for the end of the wait for settling */

	/* A request that is done, and whose answer waits for the host to settle. */
	bool is_done;
	fuse_ino_t changed_inode; /* of a setattr(), which is neither a read nor a write */
};

static void free_parked(struct transfer *transfer)
{
	wait_cancel(&transfer->call);
	timer_stop(&transfer->timer);
	vec_remove_value(&transfer->mount->parked, transfer);
	free(transfer);
}

static void send_answer(const struct transfer *done)
{
	if (done->is_write)
		fuse_reply_write(done->req, done->size);
	else
		mount_operations.getattr(done->req, done->changed_inode, NULL);
}

static void answer_parked(struct transfer *done)
{
	send_answer(done);
	free_parked(done);
}

static void on_settled(struct call *call)
{
	answer_parked(container_of(call, struct transfer, call));
}

static void on_not_settled(struct timer *timer)
{
	answer_parked(container_of(timer, struct transfer, timer));
}

/* Takes a copy of @done. Without memory for that, the answer is sent at once. */
static void answer_when_settled(struct transfer done)
{
	struct mount *mount = mount_of(done.req);
	struct transfer *parked = malloc(sizeof(*parked));

	/* A signal no longer matters, and the function for it belongs to an earlier transfer. */
	fuse_req_interrupt_func(done.req, NULL, NULL);
	if (!parked || vec_push(&mount->parked, parked) < 0) {
		free(parked);
		send_answer(&done);
		return;
	}
	*parked = done;
	parked->mount = mount;
	parked->is_done = true;
	wait_until_settled(mount->options.queue, &parked->call, on_settled);
	timer_start(mount->options.queue, &parked->timer, real_time() + SETTLE_WAIT_MAX_NS,
		    on_not_settled);
}

void mount_answer_setattr(fuse_req_t req, fuse_ino_t inode)
{
	answer_when_settled((struct transfer){ .req = req, .changed_inode = inode });
}

static int attempt_opendir(struct transfer *transfer)
{
	struct tree *tree = transfer->mount->options.tree;
	uint64_t dir = mount_id_of(transfer->mount, transfer->directory);
	int ret = tree->ops->open_directory(tree, &transfer->call, dir);

	if (ret == 0)
		mount_open_listing(transfer->req, transfer->directory);
	else if (ret != -EWAIT)
		fuse_reply_err(transfer->req, -ret);
	return ret;
}

static ssize_t attempt_on_file(struct transfer *transfer)
{
	struct tree_file *file = transfer->open->file;
	const struct wait_queue *queue = transfer->mount->options.queue;
	const uint64_t changes_before = queue->changes;
	const void *data_read = NULL;
	ssize_t len;

	if (transfer->is_write)
		len = file->ops->write(file, &transfer->call, transfer->offset, transfer->data,
				       transfer->size);
	else
		len = file->ops->read(file, &transfer->call, transfer->offset, transfer->size,
				      transfer->nonblocking, &data_read);
	if (len == -EWAIT)
		return len;

	if (len > 0)
		transfer->open->has_moved = true;
	if (len < 0)
		fuse_reply_err(transfer->req, (int)-len);
	else if (transfer->is_write && queue->changes != changes_before)
		answer_when_settled(
			(struct transfer){ .req = transfer->req, .is_write = true, .size = len });
	else if (transfer->is_write)
		fuse_reply_write(transfer->req, len);
	else
		fuse_reply_buf(transfer->req, data_read, len);
	/* A poller must learn that the file has been drained, or it would miss the next event. */
	mount_update_poller(transfer->open);
	return len;
}

/* Answers the request, unless the result is -EWAIT. */
static ssize_t attempt(struct transfer *transfer)
{
	return transfer->open ? attempt_on_file(transfer) : attempt_opendir(transfer);
}

static void fail_parked(struct transfer *transfer, int error)
{
	fuse_reply_err(transfer->req, error);
	free_parked(transfer);
}

static void resume(struct call *call)
{
	struct transfer *transfer = container_of(call, struct transfer, call);

	if (attempt(transfer) == -EWAIT)
		wait_park(transfer->mount->options.queue, call, resume);
	else
		free_parked(transfer);
}

static void check_signals(struct timer *timer)
{
	struct transfer *transfer = container_of(timer, struct transfer, timer);

	if (transfer->call.interruptible || process_is_dying(transfer->call.who.pid))
		fail_parked(transfer, EINTR);
	else
		timer_start(timer->queue, timer, real_time() + PROCESS_SIGNAL_CHECK_NS,
			    check_signals);
}

/* libfuse holds the request's lock during this call, so the request is answered afterwards. */
static void on_signal(fuse_req_t req, void *data)
{
	struct transfer *transfer = data;

	timer_start(mount_of(req)->options.queue, &transfer->timer, 0, check_signals);
}

static void park(const struct transfer *first_attempt)
{
	struct mount *mount = first_attempt->mount;
	size_t data_size = first_attempt->is_write ? first_attempt->size : 0;
	struct transfer *transfer = malloc(sizeof(*transfer) + data_size);

	if (!transfer || vec_push(&mount->parked, transfer) < 0) {
		free(transfer);
		fuse_reply_err(first_attempt->req, ENOMEM);
		return;
	}
	*transfer = *first_attempt;
	/* The next request overwrites the buffer that holds a write's data. */
	if (transfer->is_write)
		transfer->data = memcpy(transfer + 1, first_attempt->data, data_size);
	wait_park(mount->options.queue, &transfer->call, resume);
	fuse_req_interrupt_func(transfer->req, on_signal, transfer);
}

void mount_on_opendir(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info)
{
	struct transfer opening = {
		.req = req,
		.mount = mount_of(req),
		.directory = inode,
		.call = mount_make_call(req, CALL_MAY_WAIT),
	};

	if (attempt(&opening) == -EWAIT)
		park(&opening);
}

void mount_on_read(fuse_req_t req, fuse_ino_t inode, size_t size, off_t offset,
		   struct fuse_file_info *info)
{
	struct transfer read = {
		.req = req,
		.mount = mount_of(req),
		.open = mount_open_file(req, info),
		.call = mount_make_call(req, CALL_MAY_WAIT),
		.size = size,
		.offset = offset,
		.nonblocking = info->flags & O_NONBLOCK,
	};

	mount_notice_rewind(read.open, offset);
	if (attempt(&read) == -EWAIT)
		park(&read);
}

void mount_on_write(fuse_req_t req, fuse_ino_t inode, const char *data, size_t size, off_t offset,
		    struct fuse_file_info *info)
{
	struct transfer write = {
		.req = req,
		.mount = mount_of(req),
		.open = mount_open_file(req, info),
		.call = mount_make_call(req, CALL_MAY_WAIT),
		.is_write = true,
		.size = size,
		.offset = offset,
		.data = data,
	};

	if (attempt(&write) == -EWAIT)
		park(&write);
}

void mount_fail_transfers(struct mount *mount)
{
	while (mount->parked.len > 0) {
		struct transfer *transfer = mount->parked.items[mount->parked.len - 1];

		if (transfer->is_done)
			answer_parked(transfer);
		else
			fail_parked(transfer, ENODEV);
	}
	vec_free(&mount->parked);
}
