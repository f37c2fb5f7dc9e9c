/*
 * The address spaces of clients. An open /proc/PID/mem stands for the memory that the process had
 * then, and reaches nothing once that has gone, by an exit or an exec. Short copies use that file.
 *
 * It moves one page at a time, so long copies use process_vm_readv() and process_vm_writev(). Those
 * know only the process's id, so the file is asked whether the memory is still there: after a read,
 * and before a write. They are refused in some containers, and fail once the main thread has ended.
 * The file then does all the work.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>

#include "base/process.h"
#include "transport/devices/table.h"
#include "transport/trap/client_user.h"
#include "transport/trap/mappings.h"
#include "transport/trap/obstacles.h"

/* Up to these sizes, the file needs no more time than the two other calls. */
#define SHORT_COPY_BYTES 4096
#define SHORT_COPY_RANGES 2

enum direction { FROM_CLIENT, TO_CLIENT };

struct client_space {
	struct address_space space;
	struct device_table *table; /* NULL unless the table has this space */
	int memory; /* /proc/PID/mem */
	bool only_file_works;
};

static struct client_space *client_space_of(struct address_space *space)
{
	return container_of(space, struct client_space, space);
}

/* A read gives an error at an address that is not mapped, but 0 if the memory has gone. */
static bool has_gone(const struct client_space *client)
{
	char byte;

	return pread(client->memory, &byte, 1, 0) == 0;
}

static int copy_through_file(const struct client_space *client, enum direction direction,
			     const struct client_span *spans, size_t count)
{
	for (const struct client_span *span = spans; span < spans + count; span++) {
		ssize_t copied;

		if (direction == TO_CLIENT)
			copied =
				pwrite(client->memory, span->data, span->len, (off_t)span->address);
		else
			copied = pread(client->memory, span->data, span->len, (off_t)span->address);
		if (copied != (ssize_t)span->len)
			return copied == 0 ? -ESRCH : -EFAULT;
	}
	return 0;
}

static int copy_by_id(struct client_space *client, enum direction direction,
		      const struct client_span *spans, size_t count)
{
	const bool writes = direction == TO_CLIENT;
	int ret;

	if (writes && has_gone(client))
		return -ESRCH;
	ret = trap_copy_memory(client->space.pid, writes, spans, count);
	if ((!writes || ret < 0) && has_gone(client))
		return -ESRCH;
	if (ret == 0 || ret == -EFAULT)
		return ret;
	client->only_file_works = ret != -ENOMEM;
	return copy_through_file(client, direction, spans, count);
}

static int copy(struct address_space *space, enum direction direction,
		const struct memory_range *ranges, size_t count, char *data)
{
	struct client_space *client = client_space_of(space);
	struct client_span spans[MEMORY_RANGES_MAX];
	size_t total = 0;

	if (count > MEMORY_RANGES_MAX)
		return -EFAULT;
	for (size_t i = 0; i < count; i++) {
		spans[i] = (struct client_span){ ranges[i].address, data + total, ranges[i].len };
		total += ranges[i].len;
	}
	if (total == 0)
		return 0;
	if (mappings_would_deadlock(space->pid, spans, count))
		return -EFAULT;
	if (client->only_file_works || (total <= SHORT_COPY_BYTES && count <= SHORT_COPY_RANGES))
		return copy_through_file(client, direction, spans, count);
	return copy_by_id(client, direction, spans, count);
}

static int read_ranges(struct address_space *space, const struct memory_range *ranges, size_t count,
		       void *data)
{
	return copy(space, FROM_CLIENT, ranges, count, data);
}

static int write_ranges(struct address_space *space, const struct memory_range *ranges,
			size_t count, const void *data)
{
	return copy(space, TO_CLIENT, ranges, count, (void *)data);
}

/*
 * Follows the lines of /proc/TID/maps, which are sorted and start with START-END RIGHTS. The last
 * byte in each mapping is read too, since it may lie beyond a file's end, or be a device's.
 * Returns -ENOENT if the thread has ended, and so shows no mapping at all.
 */
static int check_mappings(struct address_space *space, FILE *maps, struct memory_range range,
			  bool writable)
{
	const uint64_t range_end = range.address + range.len;
	AUTO(free) char *line = NULL;
	uint64_t next = range.address;
	size_t room = 0;

	if (getline(&line, &room, maps) <= 0)
		return -ENOENT;
	do {
		char *rest, byte;
		const uint64_t start = strtoull(line, &rest, 16);
		const uint64_t end = strtoull(rest + 1, &rest, 16);

		if (end <= next)
			continue;
		if (start > next || (writable ? rest[2] != 'w' : rest[1] != 'r'))
			return -EFAULT;
		next = MIN(end, range_end);
		if (address_space_read(space, next - 1, &byte, 1) < 0)
			return -EFAULT;
	} while (next < range_end && getline(&line, &room, maps) > 0);
	return next == range_end ? 0 : -EFAULT;
}

static int check_in_thread(struct address_space *space, pid_t tid, struct memory_range range,
			   bool writable)
{
	AUTO(close) int fd = client_user_open(tid, "maps", O_RDONLY);
	FILE *maps = fdopen(fd, "r");
	int ret;

	if (!maps)
		return -ENOENT;
	take_fd(&fd);
	ret = check_mappings(space, maps, range, writable);
	fclose(maps);
	return ret;
}

static int check_in_other_threads(struct address_space *space, struct memory_range range,
				  bool writable)
{
	AUTO(close) int fd = client_user_open(space->pid, "task", O_RDONLY | O_DIRECTORY);
	AUTO(closedir) DIR *threads = fdopendir(fd);

	if (threads)
		take_fd(&fd);
	for (pid_t tid = process_next_id(threads); tid != 0; tid = process_next_id(threads)) {
		const int ret = check_in_thread(space, tid, range, writable);

		if (ret != -ENOENT)
			return ret;
	}
	return -EFAULT;
}

static int check_range(struct address_space *space, struct memory_range range, bool writable)
{
	int ret;

	if (range.len > UINT64_MAX - range.address)
		return -EFAULT;
	if (range.len == 0)
		return 0;
	ret = check_in_thread(space, space->pid, range, writable);
	if (ret == -ENOENT)
		ret = check_in_other_threads(space, range, writable);
	return has_gone(client_space_of(space)) ? -ESRCH : ret;
}

static void leave_table(struct client_space *client)
{
	if (client->table)
		map_remove(&TAKE(client->table)->spaces, client->space.pid);
}

static void free_space(struct address_space *space)
{
	struct client_space *client = client_space_of(space);

	leave_table(client);
	close(client->memory);
	free(client);
}

static int add_space(struct device_table *table, pid_t tid, pid_t pid, struct address_space **space)
{
	static const struct address_space_ops ops = {
		.read = read_ranges,
		.write = write_ranges,
		.check = check_range,
		.free = free_space,
	};
	AUTO(close) int memory = client_user_open(tid, "mem", O_RDWR);
	AUTO(free) struct client_space *client = malloc(sizeof(*client));

	if (memory == -EMFILE || memory == -ENFILE)
		return -ENFILE;
	if (memory < 0)
		return -EACCES;
	if (!client || map_put(&table->spaces, pid, client) < 0)
		return -ENOMEM;
	*client = (struct client_space){
		.space = { .ops = &ops, .pid = pid, .users = 1 },
		.table = table,
		.memory = take_fd(&memory),
	};
	*space = &TAKE(client)->space;
	return 0;
}

int spaces_hold_thread(struct device_table *table, pid_t tid, struct address_space **space)
{
	const pid_t pid = process_id(tid);
	struct client_space *known = map_get(&table->spaces, pid);

	if (pid == 0)
		return -ESRCH;
	if (known && !has_gone(known)) {
		*space = address_space_hold(&known->space);
		return 0;
	}
	if (known)
		leave_table(known);
	return add_space(table, tid, pid, space);
}

/* Unless the caller still waits afterwards, its id may have been another process's. */
int spaces_hold(struct device_table *table, struct call *call, struct address_space **space)
{
	AUTO(address_space_release) struct address_space *held = NULL;
	const int ret = spaces_hold_thread(table, call->who.pid, &held);

	if (ret == -EACCES)
		trap_tell(call, OBSTACLE_NO_ACCESS_FOR_VERBS);
	if (ret < 0)
		return ret;
	if (!trap_call_is_waiting(call))
		return -ESRCH;
	*space = TAKE(held);
	return 0;
}

void spaces_forget_table(struct device_table *table)
{
	map_each(slot, &table->spaces) {
		struct client_space *client = slot->value;

		client->table = NULL;
	}
	map_free(&table->spaces);
}
