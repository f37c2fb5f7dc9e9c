/* The action `get`: the truth, whatever is in a reader's way, and no trace. */
#include "support.h"

#include "hostfile/hostfile.h"

#define DEVICES "{model: connectx-7, count: 2}, {model: connectx-6-dx}, {model: efa}"

/* A counter's name may hold spaces, and any other file's value. */
static const char *path_in(const char *line)
{
	const char *whole = format("%.*s", (int)strcspn(line, "\n"), line);
	const char *end = strstr(whole, "hw_counters/") ? strrchr(whole, ' ') : strchr(whole, ' ');

	return format("%.*s", (int)(end - whole), whole);
}

static void every_file_of_every_model_has_the_value_that_a_reader_gets(void **state)
{
	static const char *const patterns[] = { "*", "*/*", "*/*/*", "*/*/*/*", "*/*/*/*/*" };
	size_t compared = 0;

	for (const struct builtin *model = builtin_models; model->name; model++) {
		load(format("{model: %s, name: it}", model->name));
		ctl("stamp it");
		each_row(pattern, patterns) {
			const char *line = ctl(format("get it %s", *pattern));

			for (; *line; line = strchr(line, '\n') + 1) {
				const char *path = path_in(line);
				const char *value = ctl(format("get it '%s'", path));
				const char *file = format("it/%s", path);

				if (after_prefix(value, "../") || same(path, "device/config") ||
				    same(path, "device/vpd"))
					continue;
				assert_string_equal(value, format("%s\n", cat(file)));
				compared++;
			}
		}
	}
	assert_true(compared > 3000);
}

static void whatever_set_takes_comes_back(void **state)
{
	static const struct {
		const char *where, *value;
	} cases[] = {
		{ "mlx5_0 fw_ver", "1.2.3" },
		{ "mlx5_0 node_guid", "0002:c903:0000:0001" },
		{ "mlx5_0 vendor_id", "0x2c8" },
		{ "mlx5_0 device_id", "0x1234" },
		{ "mlx5_0 device_cap_flags", "0x100000001" },
		{ "mlx5_0 driver_id", "7" },
		{ "mlx5_0 uverbs_abi", "3" },
		{ "efa_0 board_id", "no file has it" },
		{ "mlx5_0 pci/current_link_width", "8" },
		{ "mlx5_0 device/numa_node", "-1" },
		{ "mlx5_0 pci/root_port_max_link_width", "4" },
		{ "mlx5_0 pci/root_port_max_link_speed", "8.0 GT/s" },
		{ "efa_0 lifespan", "30" },
		{ "mlx5_0/1 lifespan", "20" },
		{ "mlx5_0/1 width", "2X" },
		{ "mlx5_0/1 speed", "HDR" },
		{ "mlx5_0/1 state", "2: INIT" },
		{ "mlx5_0/1 cap_mask2", "0x32" },
		{ "mlx5_0/1 subnet_prefix", "fec0:0000:0000:0001" },
		{ "mlx5_0/1 pkeys/3", "0x8001" },
		{ "mlx5_0/1 counters/port_xmit_data", "18446744073709551615" },
		{ "mlx5_0/1 hw_counters/out_of_buffer", "5" },
		{ "mlx5_2/1 hw_counters/cc_rx_ce_pkts", "9" },
	};

	load(DEVICES);
	each_row(row, cases) {
		ctl(format("set %s %s", row->where, row->value));
		assert_string_equal(ctl(format("get %s", row->where)), format("%s\n", row->value));
	}
}

static void no_cache_fault_or_rule_is_in_the_way_and_no_trace_is_left(void **state)
{
	static const char *const obstacles[] = {
		"fail mlx5_0 get_hw_stats EIO",
		"fail mlx5_0 query_port EIO",
		"fail mlx5_0 process_mad EIO",
		"delay mlx5_0 query_port forever",
		"file mlx5_0 fw_ver text lie",
		"file mlx5_0/1 counters absent",
		"file mlx5_0 device/numa_node error EIO",
		"file mlx5_0/1 hw_counters/* raw ''",
		"file mlx5_0 made/up text 1",
		"file mlx5_0 device/vendor text 0x1234",
	};
	const char *status, *before;

	load(DEVICES);
	assert_int_equal(number("mlx5_0/ports/1/hw_counters/rx_write_requests"), 0);
	ctl("set mlx5_0/1 hw_counters/rx_write_requests 7");
	assert_string_equal(ctl("get mlx5_0/1 hw_counters/rx_write_requests"), "7\n");
	assert_int_equal(number("mlx5_0/ports/1/hw_counters/rx_write_requests"), 0);

	before = format("%s%s%s%s", ctl("get mlx5_0 *"), ctl("get mlx5_0 */*"),
			ctl("get mlx5_0/1 *"), ctl("get mlx5_0/1 */*"));
	each_row(obstacle, obstacles)
		ctl(*obstacle);
	ctl("accesses --reset");
	status = ctl("status --json");
	assert_string_equal(format("%s%s%s%s", ctl("get mlx5_0 *"), ctl("get mlx5_0 */*"),
				   ctl("get mlx5_0/1 *"), ctl("get mlx5_0/1 */*")),
			    before);
	assert_int_equal(try_ctl("get mlx5_0 made/up"), -ENOENT);
	assert_string_equal(ctl("accesses --all"), "");
	assert_string_equal(ctl("status --json"), status);
}

static void the_text_of_the_description_is_the_truth(void **state)
{
	load("{model: connectx-7, files: {fw_ver: pinned, extra/file: \"a\\nb\", "
	     "broken: {error: EIO}, node_desc: {error: EIO}}, node_desc: beneath}");
	ctl("file mlx5_0 fw_ver text lie");
	ctl("file mlx5_0 extra/file absent");
	assert_string_equal(ctl("get mlx5_0 fw_ver"), "pinned\n");
	assert_string_equal(ctl("get mlx5_0 extra/file"), "a\nb\n");
	assert_string_equal(ctl("get * extra/*"), "mlx5_0 extra/file a\nmlx5_0 extra/file b\n");
	assert_string_equal(ctl("get mlx5_0 node_desc"), "beneath\n");
	assert_int_equal(try_ctl("get mlx5_0 broken"), -ENODATA);
	assert_contains(last.message, "EIO");
}

static void a_pattern_or_a_list_names_each_target(void **state)
{
	load(DEVICES);
	ctl("set mlx5_1/1 counters/symbol_error 4");
	assert_string_equal(ctl("get */1 counters/symbol_error"),
			    "mlx5_0/1 0\nmlx5_1/1 4\nmlx5_2/1 0\n");
	assert_string_equal(ctl("get mlx5_[1]/1 counters/symbol_error"), "mlx5_1/1 4\n");
	assert_string_equal(ctl("get mlx5_1,mlx5_1 name"), "mlx5_1 mlx5_1\n");
	assert_string_equal(ctl("get mlx5_1/1 counters/sym*"), "counters/symbol_error 4\n");
}

static void a_wrong_path_names_the_nearest_real_one(void **state)
{
	static const struct {
		const char *line, *cause;
	} cases[] = {
		{ "get mlx5_0/1 counters/symbol_errors", "mlx5_0/ports/1/counters/symbol_error" },
		{ "get mlx5_0/1 counters/out_of_buffer", "ports/1/hw_counters/out_of_buffer" },
		{ "get mlx5_0/1 widht", "did you mean 'width'" },
		{ "get mlx5_0 width", "write mlx5_0/1" },
		{ "get mlx5_0/1 fw_ver", "belongs to the device" },
		{ "get mlx5_0 pci/numa_nod", "device/numa_node" },
		{ "get mlx5_0/1 counters", "is a directory" },
		{ "get mlx5_2/1 gid_attrs/types/5", "EINVAL" },
		{ "get mlx5_0 device/driver/bind", "leads out" },
		{ "get mlx5_0 ../mlx5_1/fw_ver", ".." },
		{ "get mlx5_0/1,efa_0/1 counters/symbol_error", "efa_0/1: no file" },
		{ "get * nothing*", "no file matches" },
	};

	load(DEVICES);
	each_row(row, cases) {
		assert_true(try_ctl(row->line) < 0);
		assert_contains(last.message, row->cause);
	}
}

/* clang-format off */
SUITE("get",
	TEST(every_file_of_every_model_has_the_value_that_a_reader_gets),
	TEST(whatever_set_takes_comes_back),
	TEST(no_cache_fault_or_rule_is_in_the_way_and_no_trace_is_left),
	TEST(the_text_of_the_description_is_the_truth),
	TEST(a_pattern_or_a_list_names_each_target),
	TEST(a_wrong_path_names_the_nearest_real_one))
