/* The fuzzer's program: its calls, and what a transport would do for its files. */
#include "program.h"

#define MAPPED_BYTES_MAX ((size_t)1 << 20) /* of one mapping */
#define PATCHES_MAX 7

struct program program;

static int read_memory(struct call *call, const struct client_span *spans, size_t count)
{
	int ret = 0;

	for (size_t i = 0; i < count && ret == 0; i++)
		ret = address_space_read(&program.memory->space, spans[i].address, spans[i].data,
					 spans[i].len);
	return ret;
}

static int write_memory(struct call *call, const struct client_span *spans, size_t count)
{
	int ret = 0;

	for (size_t i = 0; i < count && ret == 0; i++)
		ret = address_space_write(&program.memory->space, spans[i].address, spans[i].data,
					  spans[i].len);
	return ret;
}

static int hold_memory(struct device_file *file, struct call *call, struct address_space **space)
{
	*space = address_space_hold(&program.memory->space);
	return 0;
}

static int give_pipe(struct device_file *file, struct call *call, size_t record_size,
		     struct event_pipe **pipe)
{
	struct fake_pipe *made = fake_pipe_new(record_size);

	REQUIRE(vec_push(&program.pipes, made) == 0);
	*pipe = event_pipe_hold(&made->pipe);
	return PROGRAM_FILES + (int)program.pipes.len - 1;
}

static struct event_pipe *find_pipe(struct device_file *file, struct call *call, int fd)
{
	if (fd < PROGRAM_FILES || (size_t)fd - PROGRAM_FILES >= program.pipes.len)
		return NULL;
	return &program.pipes.items[fd - PROGRAM_FILES]->pipe;
}

static struct device_file *find_file(struct device_file *file, struct call *call, int fd)
{
	return fd >= 0 && fd < PROGRAM_FILES ? program.files[fd] : NULL;
}

static bool is_nonblocking(struct device_file *file, struct call *call)
{
	return file == program.files[0];
}

/* Each mapping is a block of the heap, so that the sanitizer guards its ends. */
static void *map(struct device_file *file, uint64_t offset, size_t len)
{
	struct mapping mapping = { .file = file, .offset = offset, .len = len };

	REQUIRE(offset + len <= DEVICE_MEMORY_SIZE);
	if (len > MAPPED_BYTES_MAX)
		return NULL;
	mapping.data = calloc(1, len);
	REQUIRE(vec_push(&program.mappings, mapping) == 0);
	return mapping.data;
}

static void unmap(struct device_file *file, uint64_t offset, void *pages, size_t len, bool discard)
{
	size_t i = 0;

	while (i < program.mappings.len && program.mappings.items[i].data != pages)
		i++;
	REQUIRE(i < program.mappings.len && program.mappings.items[i].len == len &&
		program.mappings.items[i].offset == offset);
	vec_remove(&program.mappings, i);
	free(pages);
}

static void show_readable(struct device_file *file, bool readable)
{
	REQUIRE(file->ops->kind == DEVICE_POLLED);
}

static struct call new_call(void)
{
	static const struct client_ops client = { .read_memory = read_memory,
						  .write_memory = write_memory };

	return (struct call){ .client = &client, .mode = CALL_MAY_WAIT };
}

void program_start(const char *host_text)
{
	program =
		(struct program){ .host = described_host(host_text), .memory = fake_memory_new() };
}

static void close_file(int fd)
{
	struct device_file *file = TAKE(program.files[fd]);

	if (file)
		file->ops->close(file);
}

void program_end(void)
{
	for (int fd = 0; fd < PROGRAM_FILES; fd++)
		close_file(fd);
	wait_run_due(&program.host->world.waiting);
	REQUIRE(program.mappings.len == 0 && program.memory->space.users == 1);
	vec_each(pipe, &program.pipes) {
		REQUIRE((*pipe)->pipe.users == 1);
		event_pipe_release(&(*pipe)->pipe);
	}
	vec_free(&program.pipes);
	vec_free(&program.mappings);
	address_space_release(&program.memory->space);
	rdmasim_host_free(program.host);
}

void program_open(int fd, struct device_opener *opener, const char *name)
{
	static const struct device_carrier_ops carrier_ops = {
		.hold_memory = hold_memory,
		.give_pipe = give_pipe,
		.find_pipe = find_pipe,
		.find_file = find_file,
		.is_nonblocking = is_nonblocking,
		.map = map,
		.unmap = unmap,
		.show_readable = show_readable,
	};
	struct call call = new_call();

	close_file(fd);
	if (opener->open(opener, &call, name, &program.files[fd]) == 0)
		program.files[fd]->carrier_ops = &carrier_ops;
}

int64_t program_write(int fd, size_t len)
{
	struct device_file *file = program.files[fd];
	struct call call = new_call();
	int64_t ret = file ? file->ops->write(file, &call, COMMAND_ADDRESS, len) : -EBADF;

	REQUIRE(ret < 0 || (size_t)ret == len);
	return ret;
}

int64_t program_ioctl(int fd, uint32_t command)
{
	struct device_file *file = program.files[fd];
	struct call call = new_call();
	int64_t ret = file ? file->ops->ioctl(file, &call, command, COMMAND_ADDRESS) : -EBADF;

	REQUIRE(ret <= 0);
	return ret;
}

void *program_bytes(uint64_t address)
{
	return program.memory->bytes + (address - FAKE_MEMORY_BASE);
}

void *program_pages(int fd, uint64_t offset)
{
	vec_each(mapping, &program.mappings)
		if (mapping->file == program.files[fd] && mapping->offset == offset)
			return mapping->data;
	return NULL;
}

void program_disturb(uint8_t choice)
{
	static const char *const actions[] = {
		"unplug mlx5_0",
		"unplug mlx5_1",
		"unplug *",
		"plug *",
		"link */* down",
		"link mlx5_1/1 down",
		"link */* up",
		"advance 1s",
		"fail */* query_port EIO",
		"fail * create_qp ENOMEM",
		"fail * modify_qp EIO",
		"delay * reg_mr forever",
		"delay */* query_port forever",
		"qp error mlx5_0 2",
		"qp error rxe0 17",
		"qp create mlx5_1/1 rc:user count=3",
		"qp destroy mlx5_0 2",
	};

	rdmasim_host_control(program.host, actions[choice % ARRAY_SIZE(actions)], NULL, NULL);
}

void patch(struct input *input, void *data, size_t len)
{
	for (uint8_t count = take_byte(input) & PATCHES_MAX; count > 0; count--) {
		size_t at = take_byte(input);

		if (len > UINT8_MAX + 1)
			at |= (size_t)take_byte(input) << 8;
		((uint8_t *)data)[at % len] = take_byte(input);
	}
}
