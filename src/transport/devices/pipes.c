/*
 * Event pipes. The client reads from a real pipe. What the pipe has no room for waits in a backlog,
 * and only then does the loop watch the pipe. Records are written whole, and never out of order.
 */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "base/path.h"
#include "transport/devices/table.h"
#include "transport/trap/descriptors.h"

struct served_pipe {
	struct event_pipe pipe;
	struct device_table *table; /* NULL once the client has closed the pipe */
	uint64_t key;
	struct closing closing;
	struct watch writer; /* it can read too; its fd is -1 once a hang-up has taken effect */
	int reader; /* -1 until a hang-up takes effect */
	bool is_in_loop;
	bool hung_up;

	VEC(char) backlog;
	size_t written; /* how many bytes at the start of the backlog have gone into the pipe */
};

static struct served_pipe *served_pipe_of(struct event_pipe *pipe)
{
	return container_of(pipe, struct served_pipe, pipe);
}

static int reopen(int fd, int access)
{
	return open(path_of_descriptor(fd).text, access | O_NONBLOCK | O_CLOEXEC);
}

int pipes_make(uint64_t *key)
{
	AUTO(close) int read_end = -1;
	struct stat status;
	int ends[2], both;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -ENFILE;
	read_end = ends[0];
	close(ends[1]);
	if (fstat(read_end, &status) < 0)
		return last_error();
	*key = status.st_ino | DESCRIPTORS_PIPE_BIT;
	both = reopen(read_end, O_RDWR);
	return both < 0 ? -ENFILE : both;
}

static size_t bytes_waiting(const struct served_pipe *served)
{
	return served->backlog.len - served->written;
}

/* If the loop has no room for the watch, the backlog moves with the next record. */
static void watch_for_room(struct served_pipe *served, bool wanted)
{
	if (wanted && !served->is_in_loop) {
		served->is_in_loop = loop_add(served->table->loop, &served->writer) == 0;
	} else if (!wanted && served->is_in_loop) {
		loop_remove(served->table->loop, &served->writer);
		served->is_in_loop = false;
	}
}

/* With no writer left, the client reads the end of the file. Records can still be withdrawn. */
static void stop_writing(struct served_pipe *served)
{
	if (served->reader < 0)
		served->reader = reopen(served->writer.fd, O_RDONLY);
	close(take_fd(&served->writer.fd));
}

static void write_backlog(struct served_pipe *served)
{
	/* A write of up to PIPE_BUF bytes is never cut short. */
	const size_t most = PIPE_BUF - PIPE_BUF % served->pipe.record_size;

	while (bytes_waiting(served) > 0) {
		const ssize_t len = write(served->writer.fd,
					  served->backlog.items + served->written,
					  MIN(bytes_waiting(served), most));

		if (len <= 0)
			break;
		served->written += len;
	}
	if (served->written > 0 && served->written >= bytes_waiting(served)) {
		memmove(served->backlog.items, served->backlog.items + served->written,
			bytes_waiting(served));
		served->backlog.len -= served->written;
		served->written = 0;
	}
	watch_for_room(served, bytes_waiting(served) > 0);
	if (served->hung_up && bytes_waiting(served) == 0)
		stop_writing(served);
}

static void pipe_has_room(struct watch *writer, short events)
{
	write_backlog(container_of(writer, struct served_pipe, writer));
}

static bool post(struct event_pipe *pipe, const void *record)
{
	struct served_pipe *served = served_pipe_of(pipe);

	if (!served->table || served->hung_up ||
	    bytes_waiting(served) / pipe->record_size >= EVENT_PIPE_BACKLOG_MAX ||
	    vec_reserve(&served->backlog, pipe->record_size) < 0)
		return false;
	memcpy(served->backlog.items + served->backlog.len, record, pipe->record_size);
	served->backlog.len += pipe->record_size;
	if (!served->is_in_loop)
		write_backlog(served);
	return true;
}

/* Moves what the pipe holds to the start of the backlog. */
static void take_back_unread(struct served_pipe *served)
{
	const size_t waiting = bytes_waiting(served);
	int unread = 0;
	ssize_t len;
	char *start;

	if (ioctl(served->writer.fd, FIONREAD, &unread) < 0 || unread <= 0 ||
	    vec_reserve(&served->backlog, unread) < 0)
		return;
	start = served->backlog.items;
	memmove(start + unread, start + served->written, waiting);
	/* The client may have read some more by now. */
	len = read(served->writer.fd, start, unread);
	len = MAX(len, 0);
	memmove(start + len, start + unread, waiting);
	served->written = 0;
	served->backlog.len = len + waiting;
}

/* The backlog starts with a part of a record if the client has read the other part. */
static uint32_t drop_from_backlog(struct served_pipe *served, uint64_t cookie)
{
	const size_t size = served->pipe.record_size;
	size_t kept = served->written + bytes_waiting(served) % size;
	uint32_t dropped = 0;

	for (size_t at = kept; at < served->backlog.len; at += size) {
		const char *record = served->backlog.items + at;

		if (memcmp(record, &cookie, sizeof(cookie)) == 0) {
			dropped++;
			continue;
		}
		memmove(served->backlog.items + kept, record, size);
		kept += size;
	}
	served->backlog.len = kept;
	return dropped;
}

static uint32_t withdraw(struct event_pipe *pipe, uint64_t cookie)
{
	struct served_pipe *served = served_pipe_of(pipe);
	uint32_t dropped;

	if (!served->table)
		return 0;
	if (served->writer.fd < 0)
		served->writer.fd = reopen(served->reader, O_RDWR);
	if (served->writer.fd < 0)
		return 0;
	take_back_unread(served);
	dropped = drop_from_backlog(served, cookie);
	write_backlog(served);
	return dropped;
}

static void hang_up(struct event_pipe *pipe)
{
	struct served_pipe *served = served_pipe_of(pipe);

	served->hung_up = true;
	if (served->writer.fd >= 0)
		write_backlog(served);
}

static void close_ends(struct served_pipe *served)
{
	close_auto(&served->writer.fd);
	close_auto(&served->reader);
	served->writer.fd = -1;
	served->reader = -1;
}

static void free_pipe(struct event_pipe *pipe)
{
	struct served_pipe *served = served_pipe_of(pipe);

	close_ends(served);
	free(served);
}

static void client_has_closed(struct closing *closing)
{
	struct served_pipe *served = container_of(closing, struct served_pipe, closing);

	watch_for_room(served, false);
	map_remove(&served->table->pipes, served->key);
	served->table = NULL;
	vec_free(&served->backlog);
	close_ends(served);
	event_pipe_release(&served->pipe);
}

int pipes_open(struct device_table *table, size_t record_size, struct event_pipe **pipe)
{
	static const struct event_pipe_ops ops = {
		.post = post,
		.withdraw = withdraw,
		.hang_up = hang_up,
		.free = free_pipe,
	};
	AUTO(event_pipe_release) struct event_pipe *held = NULL;
	AUTO(close) int clients_end = -1;
	struct served_pipe *served;

	if (record_size < sizeof(uint64_t) || record_size > PIPE_BUF)
		return -EINVAL;
	served = malloc(sizeof(*served));
	if (!served)
		return -ENOMEM;
	*served = (struct served_pipe){
		.pipe = { .ops = &ops, .record_size = record_size, .users = 1 },
		.table = table,
		.closing.closed = client_has_closed,
		.writer = { .events = POLLOUT, .ready = pipe_has_room },
		.reader = -1,
	};
	held = &served->pipe;
	served->writer.fd = pipes_make(&served->key);
	if (served->writer.fd < 0)
		return served->writer.fd;
	clients_end =
		closings_reopen(&table->closings, &served->closing, served->writer.fd, O_RDONLY);
	if (clients_end < 0)
		return clients_end;

	/* From here on the client is a user. Closing its end ends that use. */
	event_pipe_hold(held);
	if (map_put(&table->pipes, served->key, served) < 0)
		return -ENOMEM;
	*pipe = TAKE(held);
	return take_fd(&clients_end);
}

int pipes_give(struct device_table *table, struct call *call, size_t record_size,
	       struct event_pipe **pipe)
{
	AUTO(event_pipe_release) struct event_pipe *held = NULL;
	AUTO(close) int clients_end = pipes_open(table, record_size, &held);
	int number;

	if (clients_end < 0)
		return closings_explain(call, clients_end);
	number = trap_add_descriptor(call, clients_end);
	if (number >= 0)
		*pipe = TAKE(held);
	return number;
}

struct event_pipe *pipes_find(const struct device_table *table, struct call *call, int fd)
{
	struct served_pipe *served = map_get(&table->pipes, trap_identify(call, fd));

	return served ? &served->pipe : NULL;
}
