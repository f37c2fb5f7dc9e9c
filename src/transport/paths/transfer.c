/* Reads and writes. One that must wait keeps its node, even if another thread closes it. */
#include <sys/syscall.h>
#include <sys/uio.h>

#include "transport/paths/open_node.h"
#include "transport/trap/descriptors.h"

#define WRITE_SIZE_MAX 65536 /* a longer write is cut short; sysfs takes only a page anyway */
#define AT_FILES_OFFSET (-1)

enum transfer_kind {
	READS = 0,
	WRITES = BIT(0),
	HAS_VECTOR = BIT(1),
};

struct transfer {
	struct trap_progress progress;
	struct open_node *open;
	int fd;
	bool is_write;
	int64_t offset; /* or AT_FILES_OFFSET */
	size_t size, span_count;
	struct client_span spans[]; /* their data is set for each copy */
};

/* Points the spans at the @size bytes of @data, and copies those to or from the client. */
static int copy(struct transfer *transfer, struct call *call, const void *data, size_t size)
{
	size_t count = 0;

	for (size_t at = 0; at < size; at += transfer->spans[count++].len) {
		transfer->spans[count].data = (char *)data + at;
		transfer->spans[count].len = MIN(transfer->spans[count].len, size - at);
	}
	if (transfer->is_write)
		return call->client->read_memory(call, transfer->spans, count);
	return call->client->write_memory(call, transfer->spans, count);
}

static ssize_t try_read(struct transfer *transfer, struct call *call, uint64_t offset)
{
	struct tree_file *file = transfer->open->file;
	const bool nonblocking = file->ops->stream &&
		descriptors_is_nonblocking(call->who.pid, transfer->fd);
	const void *data = NULL;
	const struct caller reader = call->who;
	ssize_t len;
	int ret;

	/* A file in another process's directory of /proc shows what that process sees. */
	if (transfer->open->subject) {
		call->who.pid = transfer->open->subject;
		call->who.netns = 0;
	}
	tree_find_network(transfer->open->paths->tree, &call->who);
	len = file->ops->read(file, call, offset, transfer->size, nonblocking, &data);
	call->who = reader;
	if (len <= 0)
		return len;
	ret = copy(transfer, call, data, len);
	return ret < 0 ? ret : len;
}

static ssize_t try_write(struct transfer *transfer, struct call *call, uint64_t offset)
{
	struct tree_file *file = transfer->open->file;
	const size_t size = MIN(transfer->size, WRITE_SIZE_MAX);
	AUTO(free) char *data = calloc(1, size);
	const int ret = data ? copy(transfer, call, data, size) : -ENOMEM;

	tree_find_network(transfer->open->paths->tree, &call->who);
	return ret < 0 ? ret : file->ops->write(file, call, offset, data, size);
}

static int64_t try_transfer(struct trap_progress *progress, struct call *call)
{
	struct transfer *transfer = container_of(progress, struct transfer, progress);
	struct open_node *open = transfer->open;
	const bool moves_offset = transfer->offset == AT_FILES_OFFSET;
	const uint64_t offset = moves_offset ? open->offset : (uint64_t)transfer->offset;
	ssize_t len;

	if (transfer->size == 0)
		return 0;
	if (transfer->is_write)
		len = try_write(transfer, call, offset);
	else
		len = try_read(transfer, call, offset);
	if (len > 0 && moves_offset && !open_node_is_stream(open))
		open->offset += len;
	open_node_show_events(open);
	return len;
}

static void free_transfer(struct trap_progress *progress)
{
	struct transfer *transfer = container_of(progress, struct transfer, progress);

	open_node_release(transfer->open);
	free(transfer);
}

static int check_node(const struct open_node *open, bool is_write, int64_t offset)
{
	if (open->flags & O_PATH)
		return -EBADF;
	if (offset != AT_FILES_OFFSET && open_node_is_stream(open))
		return -ESPIPE;
	/* sysfs allows pwrite() only on a file that is open for writing. */
	if (offset != AT_FILES_OFFSET && is_write && open->file && !open_node_may(open, O_WRONLY))
		return -ESPIPE;
	if (!open_node_may(open, is_write ? O_WRONLY : O_RDONLY))
		return -EBADF;
	return open->file ? 0 : -EISDIR;
}

static int read_vector(struct transfer *transfer, struct call *call, uint64_t address)
{
	struct iovec vector[IOV_MAX];
	int ret = call_read_memory(call, address, vector, transfer->span_count * sizeof(*vector));

	for (size_t i = 0; ret == 0 && i < transfer->span_count; i++) {
		if (vector[i].iov_len > SSIZE_MAX)
			return -EINVAL;
		transfer->spans[i] = (struct client_span){ .address = (uintptr_t)vector[i].iov_base,
							   .len = vector[i].iov_len };
		transfer->size = add_saturating(transfer->size, vector[i].iov_len);
	}
	return ret;
}

static int64_t start_transfer(struct trap_service *service, struct call *call, const uint64_t *args,
			      unsigned int kind, int64_t offset)
{
	struct open_node *open = open_node_of(service, call);
	const size_t span_count = (kind & HAS_VECTOR) ? args[2] : 1;
	struct transfer *transfer;
	int ret = check_node(open, kind & WRITES, offset);

	if (ret < 0)
		return ret;
	if (span_count > IOV_MAX)
		return -EINVAL;
	transfer = malloc(sizeof(*transfer) + span_count * sizeof(*transfer->spans));
	if (!transfer)
		return -ENOMEM;
	*transfer = (struct transfer){
		.progress = { .retry = try_transfer, .free = free_transfer },
		.open = open,
		.fd = (int)args[0],
		.is_write = kind & WRITES,
		.offset = offset,
		.span_count = span_count,
	};
	open->users++;
	trap_keep_progress(call, &transfer->progress);
	if (kind & HAS_VECTOR) {
		ret = read_vector(transfer, call, args[1]);
	} else {
		transfer->spans[0] = (struct client_span){ .address = args[1], .len = args[2] };
		transfer->size = args[2];
	}
	return ret < 0 ? ret : try_transfer(&transfer->progress, call);
}

/* How each call takes its offset, if it has one. It is always the fourth argument. */
enum offset_kind { NO_OFFSET, OFFSET, OFFSET_OR_MINUS_ONE };

static const struct {
	int nr;
	unsigned int kind;
	enum offset_kind offset;
} transfer_calls[] = {
	{ SYS_read, READS, NO_OFFSET },
	{ SYS_write, WRITES, NO_OFFSET },
	{ SYS_pread64, READS, OFFSET },
	{ SYS_pwrite64, WRITES, OFFSET },
	{ SYS_readv, READS | HAS_VECTOR, NO_OFFSET },
	{ SYS_writev, WRITES | HAS_VECTOR, NO_OFFSET },
	{ SYS_preadv, READS | HAS_VECTOR, OFFSET },
	{ SYS_pwritev, WRITES | HAS_VECTOR, OFFSET },
	{ SYS_preadv2, READS | HAS_VECTOR, OFFSET_OR_MINUS_ONE },
	{ SYS_pwritev2, WRITES | HAS_VECTOR, OFFSET_OR_MINUS_ONE },
};

int64_t paths_on_transfer(struct trap_service *service, struct call *call, const uint64_t *args)
{
	int64_t offset = (int64_t)args[3];
	size_t i = 0;

	while (transfer_calls[i].nr != trap_rule_of(call)->nr)
		i++;
	if (transfer_calls[i].offset == NO_OFFSET)
		offset = AT_FILES_OFFSET;
	else if (offset < (transfer_calls[i].offset == OFFSET ? 0 : AT_FILES_OFFSET))
		return -EINVAL;
	return start_transfer(service, call, args, transfer_calls[i].kind, offset);
}
