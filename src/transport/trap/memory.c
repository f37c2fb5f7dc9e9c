/*
 * A client's memory. It is reached with process_vm_readv() and process_vm_writev(), or through
 * /proc/TID/mem where those are refused, as in Docker 20.10.
 *
 * A caller can be killed at any time, and its thread id can then go to another process. So the
 * caller must still be waiting after each read, and before each write.
 */
#include <fcntl.h>
#include <limits.h>
#include <sys/uio.h>

#include "transport/trap/client_user.h"
#include "transport/trap/files.h"
#include "transport/trap/listener.h"
#include "transport/trap/mappings.h"
#include "transport/trap/tracer.h"
#include "transport/trap/unreadable.h"

#define PAGE_SIZE_LEAST 4096
#define USUAL_PATH_SIZE 256
#define CALLS_BEFORE_KEEPING 8

enum direction { FROM_CLIENT, TO_CLIENT };

int trap_copy_memory(pid_t tid, bool to_client, const struct client_span *spans, size_t count)
{
	struct iovec local[IOV_MAX], remote[IOV_MAX];
	size_t total = 0;
	ssize_t copied;

	for (size_t i = 0; i < count; i++) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
		void *address = (void *)(uintptr_t)spans[i].address;

		local[i] = (struct iovec){ .iov_base = spans[i].data, .iov_len = spans[i].len };
		remote[i] = (struct iovec){ .iov_base = address, .iov_len = spans[i].len };
		total += spans[i].len;
	}
	if (to_client)
		copied = process_vm_writev(tid, local, count, remote, count, 0);
	else
		copied = process_vm_readv(tid, local, count, remote, count, 0);
	if (copied < 0)
		return last_error();
	if ((size_t)copied != total)
		return -EFAULT;
	return 0;
}

/* The file is opened for each copy, since it would keep the memory from before an exec. */
static int copy_through_proc(const struct trapped_call *trapped, enum direction direction,
			     const struct client_span *spans, size_t count)
{
	AUTO(close) int memory = client_user_open(trapped->call.who.pid, "mem", O_RDWR);

	if (memory < 0)
		return memory;
	if (!trap_caller_waits(trapped))
		return -ESRCH;
	for (const struct client_span *span = spans; span < spans + count; span++) {
		ssize_t copied;

		if (direction == TO_CLIENT)
			copied = pwrite(memory, span->data, span->len, (off_t)span->address);
		else
			copied = pread(memory, span->data, span->len, (off_t)span->address);
		if (copied != (ssize_t)span->len)
			return -EFAULT;
	}
	return 0;
}

static int copy_unchecked(struct call *call, enum direction direction,
			  const struct client_span *spans, size_t count)
{
	const struct trapped_call *trapped = trap_call_of(call);
	int ret;

	if (count == 0)
		return 0;
	if (count > IOV_MAX)
		return -EINVAL;
	if (mappings_would_deadlock(call->who.pid, spans, count))
		return -EFAULT;

	ret = trap_copy_memory(call->who.pid, direction == TO_CLIENT, spans, count);
	if (ret == -EPERM || ret == -EACCES || ret == -ENOSYS)
		ret = copy_through_proc(trapped, direction, spans, count);
	return ret == -EMFILE ? -ENFILE : ret;
}

static bool is_refusal(int code)
{
	return code == -EPERM || code == -EACCES;
}

static int copy(struct call *call, enum direction direction, const struct client_span *spans,
		size_t count)
{
	const struct trapped_call *trapped = trap_call_of(call);
	int ret;

	if (count > 0 && direction == TO_CLIENT && !trap_caller_waits(trapped))
		return -ESRCH;
	ret = copy_unchecked(call, direction, spans, count);
	if (is_refusal(ret))
		trap_complain(trapped->trap, OBSTACLE_NO_ACCESS);
	if (count > 0 && direction == FROM_CLIENT && !trap_caller_waits(trapped))
		return -ESRCH;
	return ret;
}

int trap_read_memory(struct call *call, const struct client_span *spans, size_t count)
{
	return copy(call, FROM_CLIENT, spans, count);
}

int trap_write_memory(struct call *call, const struct client_span *spans, size_t count)
{
	return copy(call, TO_CLIENT, spans, count);
}

/*
 * Reading an open /proc/TID/mem costs a third less than process_vm_readv(), but opening it costs
 * more than either. The tracer tells when an exec or a new thread may have made it stale.
 */
static int get_kept_memory(struct trap *trap, pid_t tid)
{
	struct kept_memory *kept = &trap->memory;

	if (!tracer_fact_holds(trap, &kept->caller, tid)) {
		close_auto(&kept->fd);
		*kept = (struct kept_memory){ .caller = tracer_new_fact(trap, tid), .fd = -1 };
	} else if (kept->calls < CALLS_BEFORE_KEEPING && ++kept->calls == CALLS_BEFORE_KEEPING) {
		kept->fd = client_user_open(tid, "mem", O_RDONLY);
	}
	return kept->fd;
}

static int read_part_of_path(struct call *call, const struct client_span *part)
{
	struct trap *trap = trap_call_of(call)->trap;
	const int kept = get_kept_memory(trap, call->who.pid);
	int ret;

	if (kept >= 0 && !mappings_would_deadlock(call->who.pid, part, 1) &&
	    pread(kept, part->data, part->len, (off_t)part->address) == (ssize_t)part->len)
		return 0;
	ret = copy_unchecked(call, FROM_CLIENT, part, 1);
	/* Where mounts show the files, a path that cannot be read is most likely not ours. */
	if (is_refusal(ret) && trap->options->serves_paths)
		unreadable_note(trap, call->who.pid);
	return ret;
}

/* No part crosses the end of a page, since the next page may be missing. */
int trap_read_path(struct call *call, uint64_t address, char *path)
{
	for (size_t len = 0; len < PATH_MAX;) {
		struct client_span part = { .address = address + len, .data = path + len };
		int ret;

		part.len = MIN(PAGE_SIZE_LEAST - part.address % PAGE_SIZE_LEAST, PATH_MAX - len);
		if (len == 0)
			part.len = MIN(part.len, USUAL_PATH_SIZE);
		ret = read_part_of_path(call, &part);
		if (ret < 0)
			return ret;
		if (memchr(part.data, '\0', part.len))
			return 0;
		len += part.len;
	}
	return -ENAMETOOLONG;
}
