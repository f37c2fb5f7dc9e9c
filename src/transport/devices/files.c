/* Open files: the memfd or pipe that stands for each, and what a view may ask of the transport. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/random.h"
#include "transport/devices/table.h"
#include "transport/trap/descriptors.h"
#include "transport/trap/obstacles.h"

#define MEMFD_NAME_SIZE 32
#define MEMFD_SIZE_AMPLE (UINT64_C(1) << 30) /* a smaller one earns a warning */

static int hold_memory(struct device_file *file, struct call *call, struct address_space **space)
{
	return spaces_hold(file->carrier->table, call, space);
}

static int give_pipe(struct device_file *file, struct call *call, size_t record_size,
		     struct event_pipe **pipe)
{
	return pipes_give(file->carrier->table, call, record_size, pipe);
}

static struct event_pipe *find_pipe(struct device_file *file, struct call *call, int fd)
{
	return pipes_find(file->carrier->table, call, fd);
}

static struct device_file *find_file(struct device_file *file, struct call *call, int fd)
{
	const struct device_carrier *found =
		map_get(&file->carrier->table->files, trap_identify(call, fd));

	return found ? found->file : NULL;
}

static bool is_nonblocking(struct device_file *file, struct call *call)
{
	return descriptors_is_nonblocking(call->who.pid, trap_socket_number(call));
}

static void *map_pages(struct device_file *file, uint64_t offset, size_t len)
{
	const struct device_carrier *carrier = file->carrier;
	void *pages;

	if (add_saturating(offset, len) > carrier->size)
		return NULL;
	pages = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_SHARED, carrier->fd, (off_t)offset);
	return pages == MAP_FAILED ? NULL : pages;
}

static void unmap_pages(struct device_file *file, uint64_t offset, void *pages, size_t len,
			bool discard)
{
	munmap(pages, len);
	if (discard)
		fallocate(file->carrier->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  (off_t)offset, (off_t)roundup(len, (size_t)getpagesize()));
}

static void show_readable(struct device_file *file, bool readable)
{
	struct device_carrier *carrier = file->carrier;
	char byte = 0;

	if (readable && !carrier->is_readable) {
		carrier->is_readable = write(carrier->fd, &byte, 1) == 1;
	} else if (!readable && carrier->is_readable) {
		while (read(carrier->fd, &byte, 1) == 1)
			continue;
		carrier->is_readable = false;
	}
}

static const struct device_carrier_ops carrier_ops = {
	.hold_memory = hold_memory,
	.give_pipe = give_pipe,
	.find_pipe = find_pipe,
	.find_file = find_file,
	.is_nonblocking = is_nonblocking,
	.map = map_pages,
	.unmap = unmap_pages,
	.show_readable = show_readable,
};

/* The view may still use the carrier while it closes the file. */
static void carrier_free(struct device_carrier *carrier)
{
	map_remove(&carrier->table->files, carrier->key);
	trap_remove_file(&carrier->known_to_trap);
	carrier->file->ops->close(carrier->file);
	close_auto(&carrier->fd);
	free(carrier);
}

/* A command that a delay holds on the file ends too. */
static void client_has_closed(struct closing *closing)
{
	struct device_carrier *carrier = container_of(closing, struct device_carrier, closing);

	wait_wake(carrier->table->queue);
	carrier_free(carrier);
}

/* Its size is sealed, so that no page can fault. One above the limit would raise SIGXFSZ. */
static int make_memfd(struct device_carrier *carrier)
{
	struct rlimit limit = { .rlim_cur = RLIM_INFINITY };
	char name[MEMFD_NAME_SIZE];
	AUTO(close) int fd = -1;

	carrier->key = descriptors_memfd_key(random_number());
	snprintf(name, sizeof(name), DESCRIPTORS_MEMFD_PREFIX "%016" PRIx64, carrier->key);
	fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0)
		return -ENFILE;
	getrlimit(RLIMIT_FSIZE, &limit);
	carrier->size = MIN(DEVICE_MEMORY_SIZE, limit.rlim_cur);
	if (ftruncate(fd, (off_t)carrier->size) < 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
		return -ENOMEM;
	return take_fd(&fd);
}

/*
 * Returns the descriptor that the client is to get. A write() that escapes the trap fails on either
 * kind: the pipe is open for reading, and the memfd cannot be appended to.
 */
static int make_clients_end(struct device_carrier *carrier, int flags)
{
	const bool is_mapped = carrier->file->ops->kind == DEVICE_MAPPED;
	const int access = is_mapped ? O_RDWR | O_APPEND : O_RDONLY;

	carrier->fd = is_mapped ? make_memfd(carrier) : pipes_make(&carrier->key);
	if (carrier->fd < 0)
		return carrier->fd;
	return closings_reopen(&carrier->table->closings, &carrier->closing, carrier->fd,
			       access | (flags & O_NONBLOCK));
}

int files_give(const struct devices_options *options, struct call *call, struct device_file *file,
	       const struct stat *status, int flags)
{
	struct device_carrier *carrier = malloc(sizeof(*carrier));
	AUTO(close) int clients_end = -1;
	int ret;

	if (!carrier) {
		file->ops->close(file);
		return -ENOMEM;
	}
	*carrier = (struct device_carrier){
		.table = options->table,
		.file = file,
		.closing.closed = client_has_closed,
		.status = *status,
		.opened_by = options,
	};
	carrier->status.st_rdev = file->number;
	file->carrier = carrier;
	file->carrier_ops = &carrier_ops;
	clients_end = make_clients_end(carrier, flags);
	if (clients_end < 0) {
		carrier_free(carrier);
		return closings_explain(call, clients_end);
	}

	/* If the client gets no copy, closing ours closes the file. */
	if (map_put(&options->table->files, carrier->key, carrier) < 0)
		return -ENOMEM;
	if (file->ops->kind == DEVICE_MAPPED) {
		trap_expect_polling(call, &carrier->known_to_trap);
		if (carrier->size < MEMFD_SIZE_AMPLE)
			trap_tell(call, OBSTACLE_SMALL_FILES_FOR_VERBS);
	}
	ret = trap_add_file(call, carrier->key, &carrier->known_to_trap);
	return ret < 0 ? ret : trap_give_device(call, clients_end, flags & O_CLOEXEC);
}

void files_forget_trap(const struct devices_options *options)
{
	map_each(slot, &options->table->files) {
		struct device_carrier *carrier = slot->value;

		if (carrier->opened_by != options)
			continue;
		trap_remove_file(&carrier->known_to_trap);
		carrier->opened_by = NULL;
	}
}

struct device_table *device_table_new(struct loop *loop, struct wait_queue *queue)
{
	struct device_table *table = malloc(sizeof(*table));

	if (!table)
		return NULL;
	*table = (struct device_table){ .loop = loop, .queue = queue };
	closings_init(&table->closings, loop);
	return table;
}

void device_table_free(struct device_table *table)
{
	closings_release(&table->closings);
	map_free(&table->files);
	map_free(&table->pipes);
	spaces_forget_table(table);
	free(table);
}

void device_table_collect(struct device_table *table)
{
	closings_collect(&table->closings);
}
