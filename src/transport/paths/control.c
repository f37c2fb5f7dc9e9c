/* The other calls on an open file. Those that are not trapped do no harm to a socket. */
#include <sys/ioctl.h>

#include "transport/paths/open_node.h"
#include "transport/trap/descriptors.h"

#define IOCTL_SIZE_MAX 256
#define IOCTL_SIZE(command) (((command) >> 16) & 0x1fff) /* on every machine that we run on */
#define FLAGS_FOR_OPEN_ALONE (O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC)

/* To sysfs a file is all data, up to its size. */
static int64_t find_offset(const struct open_node *open, int64_t offset, int whence)
{
	const int64_t size = open->node.size;
	int64_t sum;

	switch (whence) {
	case SEEK_SET:
		return offset < 0 ? -EINVAL : offset;
	case SEEK_CUR:
	case SEEK_END:
		if (__builtin_add_overflow(whence == SEEK_CUR ? (int64_t)open->offset : size,
					   offset, &sum))
			return -EINVAL;
		return sum < 0 ? -EINVAL : sum;
	case SEEK_DATA:
		return (uint64_t)offset < (uint64_t)size ? offset : -ENXIO;
	case SEEK_HOLE:
		return (uint64_t)offset < (uint64_t)size ? size : -ENXIO;
	default:
		return -EINVAL;
	}
}

static int seek_stream(struct open_node *open, int64_t offset, int whence)
{
	int ret;

	if (!open->file->ops->seek || offset != 0)
		return -ESPIPE;
	ret = open->file->ops->seek(open->file, whence);
	open_node_show_events(open);
	return ret;
}

int64_t paths_on_lseek(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct open_node *open = open_node_of(service, call);
	int64_t offset;

	if (open->flags & O_PATH)
		return -EBADF;
	if (open_node_is_stream(open))
		return seek_stream(open, (int64_t)args[1], (int)args[2]);
	offset = find_offset(open, (int64_t)args[1], (int)args[2]);
	if (offset >= 0)
		open->offset = offset;
	return offset;
}

/* An ioctl that fails may write to its argument too. */
int64_t paths_on_ioctl(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct open_node *open = open_node_of(service, call);
	const unsigned int command = args[1];
	const size_t size = IOCTL_SIZE(command);
	struct call at_once = call_without_waiting(call);
	_Alignas(8) char before[IOCTL_SIZE_MAX] = { 0 }, data[IOCTL_SIZE_MAX];
	int ret;

	if (command == FIOCLEX || command == FIONCLEX || command == FIONBIO)
		return TRAP_LET_THROUGH;
	if (!open->file || !open->file->ops->ioctl || size > sizeof(data))
		return (open->flags & O_PATH) ? -EBADF : -ENOTTY;
	if (size > 0 && call_read_memory(call, args[2], before, size) < 0)
		return -EFAULT;
	memcpy(data, before, sizeof(data));
	ret = open->file->ops->ioctl(open->file, &at_once, command, data);
	open_node_show_events(open);
	if (memcmp(data, before, size) != 0 && call_write_memory(call, args[2], data, size) < 0)
		return -EFAULT;
	return ret;
}

/* F_SETFL is not trapped, so O_NONBLOCK is the socket's. */
int64_t paths_on_get_flags(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const int flags = open_node_of(service, call)->flags & ~(FLAGS_FOR_OPEN_ALONE | O_NONBLOCK);

	return descriptors_is_nonblocking(call->who.pid, (int)args[0]) ? flags | O_NONBLOCK : flags;
}

int64_t paths_on_fsync(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct open_node *open = open_node_of(service, call);

	if (open->flags & O_PATH)
		return -EBADF;
	return open_node_is_stream(open) ? -EINVAL : 0;
}

int64_t paths_on_flistxattr(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return (open_node_of(service, call)->flags & O_PATH) ? -EBADF : 0;
}

/* These calls would bypass the tree. Programs take EINVAL as a sign to use read() and write(). */
int64_t paths_on_splice(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return -EINVAL;
}
