/* The simulated kernel: its modules, its log, and the network namespaces of RDMA devices. */
#include <fcntl.h>

#include "core/modules.h"
#include "model/kernel_log.h"
#include "session/host.h"
#include "support.h"

#define ROCE "{model: connectx-7, ports: [{protocol: roce, netdev: rail0}]}"
#define POD 4026532000

static const char *record(uint64_t number)
{
	AUTO(text_free) struct text text = { 0 };

	assert_int_equal(kernel_log_put_kmsg(&host->world.log, number, &text), 0);
	return format("%s", text_string(&text));
}

static const char *latest(void)
{
	return record(host->world.log.next - 1);
}

static struct tree_file *open_kmsg(void)
{
	struct tree *tree = host_files(host);
	struct tree_file *file = NULL;
	struct tree_node node;

	assert_int_equal(tree_resolve(tree, NO_WAIT, "/dev/kmsg", &node), 0);
	assert_int_equal(tree->ops->open(tree, NO_WAIT, node.id, O_RDWR, &file), 0);
	return file;
}

static ssize_t read_kmsg(struct tree_file *file, size_t size)
{
	const void *data;

	return file->ops->read(file, NO_WAIT, 0, size, true, &data);
}

static void a_record_has_the_time_of_the_hosts_clock(void **state)
{
	load(ROCE);
	host->world.clock.origin = 0;
	ctl("advance 1500ms");
	ctl("log <3>late");
	assert_string_equal(latest(), "3,3,1500000,-;late\n");
	ctl("link rail0 down");
	assert_contains(latest(), "6,4,1500000,-;mlx5_core ");
	assert_contains(latest(), " rail0: Link down\n SUBSYSTEM=pci\n DEVICE=+pci:");
}

static void a_reader_that_falls_behind_gets_epipe_once(void **state)
{
	struct tree_file *file;
	size_t count = 0;

	load(ROCE);
	file = open_kmsg();
	for (size_t i = 0; i < LOG_RECORDS_MAX + 5; i++)
		assert_int_equal(kernel_log_add(&host->world, LEVEL_INFO, NULL, "line"), 0);
	assert_int_equal(read_kmsg(file, 100), -EPIPE);
	while (read_kmsg(file, 100) > 0)
		count++;
	assert_int_equal(count, LOG_RECORDS_MAX);
	assert_int_equal(read_kmsg(file, 100), -EAGAIN);
	file->ops->close(file);
}

static void kmsg_refuses_a_short_buffer_and_a_long_line(void **state)
{
	static const char long_line[LOG_TEXT_MAX + 1] = "x";
	struct tree_file *file;

	load(ROCE);
	file = open_kmsg();
	assert_int_equal(read_kmsg(file, 10), -EINVAL);
	assert_int_equal(file->ops->seek(file, SEEK_END), 0);
	assert_int_equal(file->ops->write(file, NO_WAIT, 0, long_line, sizeof(long_line)), -EINVAL);
	assert_int_equal(read_kmsg(file, 100), -EAGAIN);
	file->ops->close(file);
}

static void a_failed_operation_is_logged_only_when_a_program_meets_it(void **state)
{
	uint64_t before;

	load(ROCE);
	ctl("fail mlx5_0 get_hw_stats ETIMEDOUT");
	ctl("advance 1s");
	before = host->world.log.next;
	ctl("status");
	assert_int_equal(host->world.log.next, before);
	assert_int_equal(read_error("mlx5_0/ports/1/hw_counters/out_of_buffer"), -ETIMEDOUT);
	assert_int_equal(host->world.log.next, before + 2);
	assert_contains(latest(), "QUERY_Q_COUNTER(0x773) timeout. Will cause a leak");
}

static void an_event_for_another_driver_logs_nothing(void **state)
{
	uint64_t before;

	load(ROCE ", {model: connectx-3}");
	before = host->world.log.next;
	assert_int_equal(try_ctl("log mlx5_0,mlx4_0 overheated"), -EOPNOTSUPP);
	assert_int_equal(host->world.log.next, before);
}

static void a_reset_starts_the_log_afresh_and_loads_the_modules_again(void **state)
{
	const struct kernel_log *log;

	load(ROCE);
	log = &host->world.log;
	ctl("log before");
	ctl("module unload mlx5_ib");
	ctl("module load nvidia_peermem");
	ctl("reset");
	assert_int_equal(log->next - log->first, 3);
	assert_contains(record(log->first), "firmware version");
	assert_true(exists("mlx5_0"));
	assert_false(exists("/sys/module/nvidia_peermem"));
}

static void every_module_can_go_and_one_load_brings_what_it_needs(void **state)
{
	const struct world *world;

	load(ROCE);
	world = &host->world;
	for (uint32_t end = kernel_module_count(world); end > 0; end--)
		if (kernel_module_is_loaded(world, end - 1))
			assert_int_equal(modules_unload(host, end - 1), 0);
	assert_false(exists("/sys/class/infiniband"));
	assert_int_equal(try_ctl("module unload ib_core"), -ENOENT);

	ctl("module load mlx5-ib");
	assert_string_equal(cat("mlx5_0/ports/1/state"), "4: ACTIVE");
	assert_string_equal(cat("/sys/module/ib_core/refcnt"), "2");
	assert_true(exists("/dev/infiniband/uverbs0"));
	assert_false(exists("/dev/infiniband/umad0"));
}

static void a_refused_unload_changes_nothing(void **state)
{
	const char *before;

	load(ROCE);
	before = snapshot();
	assert_int_equal(try_ctl("module unload ib_core"), -EBUSY);
	assert_int_not_equal(try_ctl("module unload ib_cor"), 0);
	assert_contains(last.message, "did you mean 'ib_core'");
	assert_string_equal(snapshot(), before);
}

static void a_moved_device_is_seen_only_in_its_namespace_until_that_ends(void **state)
{
	const struct call pod = { .who = { .netns = POD, .compat = true } };
	const struct call other_pod = { .who = { .netns = POD + 1, .compat = true } };
	struct rdmasim_device *dev;

	load(ROCE);
	dev = device("mlx5_0");
	assert_int_equal(device_move_to_namespace(NO_WAIT, dev, POD), -EOPNOTSUPP);
	assert_false(netns_any_is_separate(&host->world));
	assert_int_equal(host_set_exclusive(host, NO_WAIT, true), 0);
	assert_int_equal(device_move_to_namespace(NO_WAIT, dev, POD), 0);
	assert_true(device_visible(dev, &pod));
	assert_false(device_visible(dev, &other_pod));
	assert_false(exists("mlx5_0"));
	assert_string_equal(ctl("get mlx5_0/1 counters/symbol_error"), "0\n");

	host_end_namespace(host, POD);
	assert_true(exists("mlx5_0"));
	assert_false(device_visible(dev, &pod));
}

/* clang-format off */
SUITE("kernel",
	TEST(a_record_has_the_time_of_the_hosts_clock),
	TEST(a_reader_that_falls_behind_gets_epipe_once),
	TEST(kmsg_refuses_a_short_buffer_and_a_long_line),
	TEST(a_failed_operation_is_logged_only_when_a_program_meets_it),
	TEST(an_event_for_another_driver_logs_nothing),
	TEST(a_reset_starts_the_log_afresh_and_loads_the_modules_again),
	TEST(every_module_can_go_and_one_load_brings_what_it_needs),
	TEST(a_refused_unload_changes_nothing),
	TEST(a_moved_device_is_seen_only_in_its_namespace_until_that_ends))
