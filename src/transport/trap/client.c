/* The operations on the process that made a trapped call: its memory and its descriptors. */
#include <limits.h>
#include <sys/uio.h>

#include "transport/caller.h"
#include "transport/trap/listener.h"

/* @copy is process_vm_readv() or process_vm_writev(). */
static int copy_spans(__typeof__(process_vm_readv) *copy, pid_t tid,
		      const struct client_span *spans, size_t count)
{
	struct iovec local[IOV_MAX], remote[IOV_MAX];
	size_t total = 0;
	ssize_t copied;

	if (count == 0)
		return 0;
	if (count > IOV_MAX)
		return -EINVAL;
	for (size_t i = 0; i < count; i++) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
		void *address = (void *)(uintptr_t)spans[i].address;

		local[i] = (struct iovec){ .iov_base = spans[i].data, .iov_len = spans[i].len };
		remote[i] = (struct iovec){ .iov_base = address, .iov_len = spans[i].len };
		total += spans[i].len;
	}
	copied = copy(tid, local, count, remote, count, 0);
	if (copied < 0)
		return last_error();
	if ((size_t)copied != total)
		return -EFAULT;
	return 0;
}

static int read_memory(struct call *call, const struct client_span *spans, size_t count)
{
	return copy_spans(process_vm_readv, call->who.pid, spans, count);
}

static int write_memory(struct call *call, const struct client_span *spans, size_t count)
{
	return copy_spans(process_vm_writev, call->who.pid, spans, count);
}

static int borrow_descriptor(struct call *call, int fd)
{
	return descriptors_borrow(call->who.pid, fd);
}

const struct client_ops trap_client_ops = {
	.is_own_namespace = caller_is_own_namespace,
	.read_memory = read_memory,
	.write_memory = write_memory,
	.borrow_descriptor = borrow_descriptor,
	.give_descriptor = trap_inject,
};
