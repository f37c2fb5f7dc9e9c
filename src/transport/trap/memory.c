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
#include "transport/trap/listener.h"
#include "transport/trap/mappings.h"

enum direction { FROM_CLIENT, TO_CLIENT };

static int copy_directly(pid_t tid, enum direction direction, const struct client_span *spans,
			 size_t count)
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
	if (direction == TO_CLIENT)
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

static int copy(struct call *call, enum direction direction, const struct client_span *spans,
		size_t count)
{
	const struct trapped_call *trapped = trap_call_of(call);
	int ret;

	if (count == 0)
		return 0;
	if (count > IOV_MAX)
		return -EINVAL;
	if (mappings_would_deadlock(call->who.pid, spans, count))
		return -EFAULT;
	if (direction == TO_CLIENT && !trap_caller_waits(trapped))
		return -ESRCH;

	ret = copy_directly(call->who.pid, direction, spans, count);
	if (ret == -EPERM || ret == -EACCES || ret == -ENOSYS)
		ret = copy_through_proc(trapped, direction, spans, count);
	if (ret == -EPERM || ret == -EACCES)
		trap_complain(trapped, OBSTACLE_NO_ACCESS);
	if (ret == -EMFILE)
		return -ENFILE;

	if (direction == FROM_CLIENT && !trap_caller_waits(trapped))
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
