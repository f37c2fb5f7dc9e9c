/* What the trap gives the views of devices: pipes for events, and the memory of other processes. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/process.h"
#include "base/textfile.h"
#include "support.h"
#include "transport/devices/table.h"

#define MANY_RECORDS 20000 /* more than a pipe holds */
#define LONG_COPY_BYTES 65536
#define GIB (UINT64_C(1) << 30)

struct record {
	uint64_t cookie, serial;
};

struct bench {
	struct loop loop;
	struct wait_queue queue;
	struct device_table *table;
	struct event_pipe *pipe;
	struct address_space *space;
	int fd; /* the client's end of the pipe, or a socket to the child */
	pid_t child;
};

static char buffer[LONG_COPY_BYTES];

static void open_table(struct bench *bench)
{
	*bench = (struct bench){ .fd = -1 };
	bench->table = device_table_new(&bench->loop, &bench->queue);
	assert_non_null(bench->table);
}

static void close_bench(struct bench *bench)
{
	if (bench->child > 0) {
		kill(bench->child, SIGKILL);
		waitpid(bench->child, NULL, 0);
	}
	device_table_free(bench->table);
	event_pipe_release(bench->pipe);
	address_space_release(bench->space);
	close_auto(&bench->fd);
	loop_free(&bench->loop);
}

static void open_pipe(struct bench *bench)
{
	open_table(bench);
	bench->fd = pipes_open(bench->table, sizeof(struct record), &bench->pipe);
	assert_true(bench->fd >= 0);
	assert_int_equal(fcntl(bench->fd, F_SETFL, O_NONBLOCK), 0);
}

static bool post(const struct bench *bench, uint64_t cookie, uint64_t serial)
{
	return bench->pipe->ops->post(bench->pipe, &(struct record){ cookie, serial });
}

static void expect_record(struct bench *bench, uint64_t serial)
{
	struct record record;

	if (read(bench->fd, &record, sizeof(record)) < 0) {
		assert_int_equal(loop_wait(&bench->loop, 0), 0);
		assert_int_equal(read(bench->fd, &record, sizeof(record)), sizeof(record));
	}
	assert_int_equal(record.serial, serial);
}

static void withdrawing_keeps_the_other_records_in_order(void **state)
{
	struct bench bench;
	char byte;

	open_pipe(&bench);
	for (uint64_t i = 0; i < MANY_RECORDS; i++)
		assert_true(post(&bench, i % 2, i));
	expect_record(&bench, 0);
	expect_record(&bench, 1);
	assert_int_equal(bench.pipe->ops->withdraw(bench.pipe, 1), MANY_RECORDS / 2 - 1);
	for (uint64_t i = 2; i < MANY_RECORDS; i += 2)
		expect_record(&bench, i);
	assert_int_equal(read(bench.fd, &byte, 1), -1);
	assert_false(loop_peek(&bench.loop, 0));
	close_bench(&bench);
}

static void a_pipe_hangs_up_after_its_last_record(void **state)
{
	static const uint64_t counts[] = { 2, MANY_RECORDS };

	for (size_t row = 0; row < ARRAY_SIZE(counts); row++) {
		struct bench bench;
		char byte;

		open_pipe(&bench);
		for (uint64_t i = 0; i < counts[row]; i++)
			assert_true(post(&bench, i, i));
		bench.pipe->ops->hang_up(bench.pipe);
		assert_false(post(&bench, 0, 0));
		assert_int_equal(bench.pipe->ops->withdraw(bench.pipe, 0), 1);
		device_table_collect(bench.table);
		assert_int_equal(bench.pipe->users, 2);
		for (uint64_t i = 1; i < counts[row]; i++)
			expect_record(&bench, i);
		assert_int_equal(read(bench.fd, &byte, 1), 0);
		close_bench(&bench);
	}
}

static void the_backlog_has_a_limit(void **state)
{
	struct bench bench;
	size_t posted = 0;

	open_pipe(&bench);
	while (post(&bench, 0, 0))
		posted++;
	assert_in_range(posted, EVENT_PIPE_BACKLOG_MAX, EVENT_PIPE_BACKLOG_MAX + 4 * MANY_RECORDS);
	assert_int_equal(bench.pipe->ops->withdraw(bench.pipe, 0), posted);
	close_bench(&bench);
}

static void a_client_uses_a_pipe_until_its_last_close(void **state)
{
	struct bench bench;
	int copy;

	open_pipe(&bench);
	copy = dup(bench.fd);
	close(take_fd(&bench.fd));
	device_table_collect(bench.table);
	assert_int_equal(bench.pipe->users, 2);
	close(copy);
	/* This raises no SIGPIPE, although the close has not been heard of. */
	post(&bench, 0, 0);
	device_table_collect(bench.table);
	assert_int_equal(bench.pipe->users, 1);
	assert_false(post(&bench, 0, 0));
	close_bench(&bench);
}

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static void run_another_program(void)
{
	execlp("sleep", "sleep", "1000", NULL);
}

static void end_main_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, sleep_for_ever, NULL);
	syscall(SYS_exit, 0);
}

/* Holds the memory of a child, which runs @then once it is told to. */
static void start_child(struct bench *bench, void (*then)(void))
{
	int ends[2];
	char byte;

	open_table(bench);
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
	bench->child = fork();
	if (bench->child == 0) {
		if (read(ends[1], &byte, 1) == 1 && then)
			then();
		_exit(0);
	}
	close(ends[1]);
	bench->fd = ends[0];
	assert_int_equal(spaces_hold_thread(bench->table, bench->child, &bench->space), 0);
}

static void tell_child(const struct bench *bench)
{
	assert_int_equal(write(bench->fd, "", 1), 1);
}

static int check(const struct bench *bench, const void *start, size_t len, bool writable)
{
	const struct memory_range range = { (uintptr_t)start, len };

	return bench->space->ops->check(bench->space, range, writable);
}

/* Short and long copies take different ways. */
static void expect_access(const struct bench *bench, int result)
{
	static const size_t lengths[] = { 8, LONG_COPY_BYTES };
	static char sent[LONG_COPY_BYTES], received[LONG_COPY_BYTES];
	const uint64_t address = (uintptr_t)buffer;

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		memset(sent, sent[0] + 1, lengths[i]);
		assert_int_equal(address_space_write(bench->space, address, sent, lengths[i]),
				 result);
		assert_int_equal(address_space_read(bench->space, address, received, lengths[i]),
				 result);
		if (result == 0)
			assert_memory_equal(sent, received, lengths[i]);
	}
	assert_int_equal(check(bench, buffer, sizeof(buffer), true), result);
}

static void memory_goes_with_its_process(void **state)
{
	struct bench bench;

	start_child(&bench, NULL);
	expect_access(&bench, 0);
	assert_int_equal(address_space_read(bench.space, 0, buffer, 1), -EFAULT);
	assert_int_equal(address_space_read(bench.space, 0, buffer, sizeof(buffer)), -EFAULT);
	assert_int_equal(address_space_read(bench.space, UINT64_MAX, buffer, 2), -EFAULT);
	tell_child(&bench);
	waitpid(bench.child, NULL, 0);
	bench.child = 0;
	expect_access(&bench, -ESRCH);
	close_bench(&bench);
}

static void another_program_has_other_memory(void **state)
{
	AUTO(address_space_release) struct address_space *later = NULL;
	struct bench bench;
	char byte;

	start_child(&bench, run_another_program);
	tell_child(&bench);
	assert_int_equal(read(bench.fd, &byte, 1), 0);
	expect_access(&bench, -ESRCH);
	assert_int_equal(spaces_hold_thread(bench.table, bench.child, &later), 0);
	assert_ptr_not_equal(later, bench.space);
	close_bench(&bench);
}

static bool main_thread_has_ended(pid_t pid)
{
	AUTO(text_free) struct text path = { 0 };
	AUTO(text_free) struct text status = { 0 };

	text_printf(&path, "/proc/%d/status", pid);
	assert_int_equal(textfile_read(text_string(&path), &status, NULL), 0);
	return strstr(text_string(&status), "\nState:\tZ") != NULL;
}

static void memory_outlasts_the_main_thread(void **state)
{
	struct bench bench;

	start_child(&bench, end_main_thread);
	tell_child(&bench);
	while (!main_thread_has_ended(bench.child))
		usleep(1000);
	expect_access(&bench, 0);
	close_bench(&bench);
}

static void a_check_finds_every_page_that_cannot_be_pinned(void **state)
{
	const size_t page = getpagesize(), len = 4 * GIB;
	AUTO(close) int file = memfd_create("short", MFD_CLOEXEC);
	char *start = mmap(NULL, len, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	struct bench bench;

	assert_ptr_not_equal(start, MAP_FAILED);
	open_table(&bench);
	assert_int_equal(spaces_hold_thread(bench.table, getpid(), &bench.space), 0);
	assert_int_equal(check(&bench, start, len, true), 0);
	assert_int_equal(check(&bench, start, SIZE_MAX, false), -EFAULT);

	mprotect(start + 3 * GIB, page, PROT_READ);
	assert_int_equal(check(&bench, start, len, true), -EFAULT);
	assert_int_equal(check(&bench, start, len, false), 0);
	assert_int_equal(check(&bench, start, 3 * GIB, true), 0);

	mprotect(start + 3 * GIB, page, PROT_NONE);
	assert_int_equal(check(&bench, start, len, false), -EFAULT);

	munmap(start + 2 * GIB, page);
	assert_int_equal(check(&bench, start, 3 * GIB, false), -EFAULT);

	assert_int_equal(ftruncate(file, (off_t)page), 0);
	assert_ptr_equal(mmap(start + GIB, 2 * page, PROT_READ, MAP_SHARED | MAP_FIXED, file, 0),
			 start + GIB);
	assert_int_equal(check(&bench, start, GIB + page, false), 0);
	assert_int_equal(check(&bench, start, 2 * GIB, false), -EFAULT);
	munmap(start, len);
	close_bench(&bench);
}

/* clang-format off */
SUITE("devices",
	TEST(withdrawing_keeps_the_other_records_in_order),
	TEST(a_pipe_hangs_up_after_its_last_record),
	TEST(the_backlog_has_a_limit),
	TEST(a_client_uses_a_pipe_until_its_last_close),
	TEST(memory_goes_with_its_process),
	TEST(another_program_has_other_memory),
	TEST(memory_outlasts_the_main_thread),
	TEST(a_check_finds_every_page_that_cannot_be_pinned))
