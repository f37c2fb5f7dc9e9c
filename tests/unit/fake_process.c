/* The memory and the pipes of a program that exists only inside a test or a fuzzer. */
#include "fake_process.h"

#include <unistd.h>

/* Memory. */

static struct fake_memory *memory_of(struct address_space *space)
{
	return container_of(space, struct fake_memory, space);
}

static int check_range(struct address_space *space, struct memory_range range, bool writable)
{
	const uint64_t offset = range.address - FAKE_MEMORY_BASE;

	if (memory_of(space)->has_gone)
		return -ESRCH;
	if (offset > FAKE_MEMORY_SIZE || range.len > FAKE_MEMORY_SIZE - offset)
		return -EFAULT;
	return writable && memory_of(space)->read_only ? -EFAULT : 0;
}

static int read_ranges(struct address_space *space, const struct memory_range *ranges, size_t count,
		       void *data)
{
	uint8_t *to = data;

	for (const struct memory_range *range = ranges; range < ranges + count; range++) {
		int ret = check_range(space, *range, false);

		if (ret < 0)
			return ret;
		memcpy(to, memory_of(space)->bytes + (range->address - FAKE_MEMORY_BASE),
		       range->len);
		to += range->len;
	}
	return 0;
}

static int write_ranges(struct address_space *space, const struct memory_range *ranges,
			size_t count, const void *data)
{
	const uint8_t *from = data;

	for (const struct memory_range *range = ranges; range < ranges + count; range++) {
		int ret = check_range(space, *range, true);

		if (ret < 0)
			return ret;
		memcpy(memory_of(space)->bytes + (range->address - FAKE_MEMORY_BASE), from,
		       range->len);
		from += range->len;
	}
	return 0;
}

static void free_memory(struct address_space *space)
{
	free(memory_of(space));
}

struct fake_memory *fake_memory_new(void)
{
	static const struct address_space_ops ops = {
		.read = read_ranges,
		.write = write_ranges,
		.check = check_range,
		.free = free_memory,
	};
	struct fake_memory *memory = calloc(1, sizeof(*memory));

	if (!memory)
		abort();
	memory->space = (struct address_space){ .ops = &ops, .pid = getpid(), .users = 1 };
	return memory;
}

/* Pipes. */

static struct fake_pipe *pipe_of(struct event_pipe *pipe)
{
	return container_of(pipe, struct fake_pipe, pipe);
}

static bool post(struct event_pipe *pipe, const void *record)
{
	struct ib_uverbs_async_event_desc copy = { 0 };

	memcpy(&copy, record, pipe->record_size);
	return !pipe_of(pipe)->hung_up && vec_push(&pipe_of(pipe)->records, copy) == 0;
}

static uint32_t withdraw(struct event_pipe *pipe, uint64_t cookie)
{
	struct fake_pipe *fake = pipe_of(pipe);
	const size_t before = fake->records.len;

	for (size_t end = before; end > 0; end--)
		if (fake->records.items[end - 1].element == cookie)
			vec_remove(&fake->records, end - 1);
	return before - fake->records.len;
}

static void hang_up(struct event_pipe *pipe)
{
	pipe_of(pipe)->hung_up = true;
}

static void free_pipe(struct event_pipe *pipe)
{
	vec_free(&pipe_of(pipe)->records);
	free(pipe_of(pipe));
}

struct fake_pipe *fake_pipe_new(size_t record_size)
{
	static const struct event_pipe_ops ops = {
		.post = post,
		.withdraw = withdraw,
		.hang_up = hang_up,
		.free = free_pipe,
	};
	struct fake_pipe *pipe = calloc(1, sizeof(*pipe));

	if (!pipe)
		abort();
	pipe->pipe = (struct event_pipe){ .ops = &ops, .record_size = record_size, .users = 1 };
	return pipe;
}

bool fake_pipe_read(struct fake_pipe *pipe, struct ib_uverbs_async_event_desc *record)
{
	if (!pipe->records.len)
		return false;
	*record = pipe->records.items[0];
	vec_remove(&pipe->records, 0);
	return true;
}
