/* An open /dev/kmsg. Observable behaviour follows Linux 6.12, kernel/printk/printk.c. */
#include <fcntl.h>
#include <poll.h>

#include "model/kernel_log.h"
#include "views/sysfs/node.h"

#define KMSG "/dev/kmsg"

struct kmsg {
	struct tree_file file;
	struct world *world;
	uint64_t next; /* the record that a read gives */
	struct text record; /* as it was last read */
};

static struct kmsg *kmsg_of(struct tree_file *file)
{
	return container_of(file, struct kmsg, file);
}

static ssize_t kmsg_read(struct tree_file *file, struct call *call, uint64_t offset, size_t size,
			 bool nonblocking, const void **data)
{
	struct kmsg *kmsg = kmsg_of(file);
	const struct kernel_log *log = &kmsg->world->log;

	gate(call, (struct fault_point){ .world = kmsg->world, .kind = ACCESS_READ, .name = KMSG });
	if (kmsg->next < log->first) {
		kmsg->next = log->first;
		return -EPIPE;
	}
	if (kmsg->next == log->next) {
		if (nonblocking || call->mode != CALL_MAY_WAIT)
			return -EAGAIN;
		call->retry_at = NEVER;
		call->interruptible = true;
		return -EWAIT;
	}
	text_free(&kmsg->record);
	if (kernel_log_put_kmsg(log, kmsg->next, &kmsg->record) < 0)
		return -ENOMEM;
	/* A record that does not fit is lost to this reader. */
	kmsg->next++;
	*data = kmsg->record.data;
	return kmsg->record.len > size ? -EINVAL : (ssize_t)kmsg->record.len;
}

static ssize_t kmsg_write(struct tree_file *file, struct call *call, uint64_t offset,
			  const void *data, size_t size)
{
	struct world *world = kmsg_of(file)->world;
	const int ret = kernel_log_write(world, data, size);

	gate(call, (struct fault_point){ .world = world, .kind = ACCESS_WRITE, .name = KMSG });
	if (ret < 0)
		return ret;
	if (!world->log.has_told_of_writes)
		world_warn(world,
			   "what is written to /dev/kmsg goes to the simulated kernel's log, "
			   "and not to the machine's");
	world->log.has_told_of_writes = true;
	return (ssize_t)size;
}

static unsigned int kmsg_poll(struct tree_file *file)
{
	const struct kmsg *kmsg = kmsg_of(file);
	const struct kernel_log *log = &kmsg->world->log;

	if (kmsg->next < log->first)
		return POLLIN | POLLRDNORM | POLLERR | POLLPRI;
	return kmsg->next < log->next ? POLLIN | POLLRDNORM : 0;
}

static int kmsg_seek(struct tree_file *file, int whence)
{
	struct kmsg *kmsg = kmsg_of(file);
	const struct kernel_log *log = &kmsg->world->log;

	if (whence == SEEK_SET)
		kmsg->next = log->first;
	else if (whence == SEEK_DATA)
		kmsg->next = MAX(log->cleared, log->first);
	else if (whence == SEEK_END)
		kmsg->next = log->next;
	else
		return -EINVAL;
	return 0;
}

static void kmsg_close(struct tree_file *file)
{
	text_free(&kmsg_of(file)->record);
	free(kmsg_of(file));
}

/* The simulated kernel has dmesg_restrict set, as Debian's has. */
int kmsg_open(const struct node *node, int flags, struct tree_file **file)
{
	static const struct tree_file_ops ops = {
		.stream = true,
		.read = kmsg_read,
		.write = kmsg_write,
		.close = kmsg_close,
		.poll = kmsg_poll,
		.seek = kmsg_seek,
	};
	struct world *world = &node->host->world;
	struct kmsg *kmsg;

	if (!node->call->who.admin)
		return (flags & O_ACCMODE) == O_RDONLY ? -EPERM : -EACCES;
	kmsg = malloc(sizeof(*kmsg));
	if (!kmsg)
		return -ENOMEM;
	*kmsg = (struct kmsg){ .file.ops = &ops, .world = world, .next = world->log.first };
	*file = &kmsg->file;
	return 0;
}

/* Only regular files can be served from user space. */
const struct node_type sysfs_kmsg_types[] = {
	{ .kind = N_KMSG,
	  .mode = FILE_RW,
	  .parent = N_DEV,
	  .name = "kmsg",
	  .size_of = node_no_size },
	{ 0 },
};
