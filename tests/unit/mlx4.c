/* mlx4: diagnostic counters by kind of function, and who answers for the PMA. */
#include "support.h"

#define BASIC                                                                                \
	"rq_num_lle sq_num_lle rq_num_lqpoe sq_num_lqpoe rq_num_lpe sq_num_lpe rq_num_wrfe " \
	"sq_num_wrfe sq_num_mwbe sq_num_bre sq_num_rire rq_num_rire sq_num_rae rq_num_rae "  \
	"sq_num_roe sq_num_tree sq_num_rree rq_num_rnr sq_num_rnr rq_num_oos sq_num_oos"
#define EXTENDED " rq_num_dup sq_num_to"
#define DEVICE_ONLY " num_cqovf rq_num_udsdprd"

static void the_device_set_covers_all_ports(void **state)
{
	load("{model: connectx-3, ports: [{}, {}]}");
	assert_string_equal(stat_names(device("mlx4_0")->stats), BASIC EXTENDED DEVICE_ONLY);
	assert_string_equal(stat_names(port_of("mlx4_0", 2)->stats), BASIC EXTENDED);
	ctl("traffic mlx4_0/1 rx=1MB/s size=1000 loss=1%");
	ctl("traffic mlx4_0/2 rx=1MB/s size=1000 loss=2%");
	ctl("advance 1s");
	assert_int_equal(number("mlx4_0/hw_counters/rq_num_oos"), 30);
	assert_int_equal(number("mlx4_0/ports/2/hw_counters/rq_num_oos"), 20);
	ctl("add mlx4_0/2 hw_counters/rq_num_oos 0xffffffff");
	assert_int_equal(total(port_of("mlx4_0", 2), "rq_num_oos"), 19);
}

static void without_diag_per_port_the_device_still_registers(void **state)
{
	load("{model: connectx-3, firmware: {diag_per_port: false}}");
	assert_string_equal(stat_names(device("mlx4_0")->stats), BASIC DEVICE_ONLY);
	assert_false(exists("mlx4_0/ports/1/hw_counters"));
	assert_int_equal(number("mlx4_0/ports/1/counters/symbol_error"), 0);
	assert_int_equal(stats_refresh_port(NO_WAIT, port_of("mlx4_0", 1)), -EINVAL);
	ctl("unplug mlx4_0");
	ctl("fail mlx4_0 alloc_hw_port_stats ENOMEM");
	ctl("plug mlx4_0"); /* there is no allocator to fail */
}

static void a_virtual_function_has_no_sets_and_a_fixed_description(void **state)
{
	load("{model: connectx-3, firmware: {vf: true}}");
	assert_false(exists("mlx4_0/hw_counters"));
	assert_false(exists("mlx4_0/ports/1/hw_counters"));
	assert_int_equal(device_set_node_desc(NO_WAIT, device("mlx4_0"), "x", 1), -EOPNOTSUPP);
}

static void an_allocator_that_gives_nothing_loses_the_device(void **state)
{
	static const char *const allocators[] = { "alloc_hw_port_stats", "alloc_hw_device_stats" };

	each_row(allocator, allocators) {
		const char *empty;

		load("{model: connectx-3}");
		ctl("unplug mlx4_0");
		ctl(format("fail mlx4_0 %s EIO", *allocator));
		empty = snapshot();
		assert_int_equal(try_ctl("plug mlx4_0"), -ENOMEM);
		assert_string_equal(snapshot(), empty);
		assert_int_equal(entries("/sys/class/infiniband"), 0);
	}
}

static void the_driver_s_own_pma_has_only_data_and_packets(void **state)
{
	static const struct {
		const char *keys;
		bool firmware;
	} cases[] = {
		{ "ports: [{protocol: ib}]", true },
		{ "ports: [{protocol: roce}]", false },
		{ "firmware: {vf: true}", false },
	};

	each_row(row, cases) {
		load(format("{model: connectx-3, %s}", row->keys));
		ctl("set mlx4_0/1 counters/symbol_error 1");
		ctl("traffic mlx4_0/1 tx=4096B/s");
		ctl("advance 1s");
		assert_int_equal(number("mlx4_0/ports/1/counters/port_xmit_data"), 1024);
		assert_int_equal(number("mlx4_0/ports/1/counters/port_xmit_packets"), 1);
		assert_int_equal(number("mlx4_0/ports/1/counters/symbol_error"), row->firmware);
		assert_int_equal(number("mlx4_0/ports/1/counters/unicast_xmit_packets"),
				 row->firmware);
	}
}

/* clang-format off */
SUITE("mlx4",
	TEST(the_device_set_covers_all_ports),
	TEST(without_diag_per_port_the_device_still_registers),
	TEST(a_virtual_function_has_no_sets_and_a_fixed_description),
	TEST(an_allocator_that_gives_nothing_loses_the_device),
	TEST(the_driver_s_own_pma_has_only_data_and_packets))
