/* Registration, rename and teardown, and the files that drivers and clients add. */
#include "session/host.h"
#include "support.h"

static const struct {
	struct script script;
	int error;
} fatal[] = {
	{ { .probe = -EIO }, -EIO },
	{ { .no_queries = true }, -EINVAL },
	{ { .no_get_hw_stats = true }, -EINVAL },
	{ { .query_device = -EPROTO }, -EPROTO },
	{ { .get_port_immutable = -ENXIO }, -ENXIO },
	{ { .query_port = -ETIMEDOUT }, -ETIMEDOUT },
	{ { .no_device_set = true }, -ENOMEM },
	{ { .no_descriptors = true }, -ENOMEM },
	{ { .no_port_set = true }, -ENOMEM },
	{ { .device_read = -EOPNOTSUPP }, -EOPNOTSUPP },
	{ { .device_read = -EBUSY }, -EBUSY },
	{ { .port_read = -EIO }, -EIO },
	{ { .port_read = 2 }, -EINVAL },
	{ { .optional_first = true }, -EINVAL },
};

static void a_fatal_outcome_leaves_nothing_and_frees_the_name(void **state)
{
	each_row(row, fatal) {
		const char *empty;

		load_scripted((struct script){ 0 });
		ctl("unplug dev");
		empty = snapshot();
		script = row->script;
		assert_int_equal(try_ctl("plug dev"), row->error);
		assert_contains(last.message, errno_name(row->error));
		assert_int_equal(script.probes, 1);
		assert_int_equal(script.removes, 1);
		assert_string_equal(snapshot(), empty);

		script = (struct script){ 0 };
		ctl("plug dev");
		assert_string_equal(cat("/sys/class/infiniband_mad/umad0/ibdev"), "dev");
	}
}

static void a_fatal_outcome_at_load_takes_the_earlier_devices_along(void **state)
{
	each_row(row, fatal) {
		new_host();
		script = row->script;
		assert_int_equal(rdmasim_host_add_driver(host, &scripted_driver, &last), 0);
		assert_int_equal(try_load("{model: connectx-7}, " SCRIPTED), row->error);
		assert_contains(last.message, "test.yaml:1:");
		assert_int_equal(host->devices.len + host->world.adapters.len, 0);
		assert_int_equal(try_load("{model: connectx-7}"), 0);
	}
}

static void a_short_first_read_of_the_device_set_is_fatal(void **state)
{
	load("{driver: generic, name: dev, hw_counters: {a: 1, b: 2}}");
	ctl("unplug dev");
	ctl("fail dev get_hw_stats short");
	assert_int_equal(try_ctl("plug dev"), -EINVAL);
}

static void a_device_without_ports_is_refused(void **state)
{
	new_host();
	assert_int_equal(try_load("{driver: generic, ports: []}"), -EINVAL);
	assert_contains(last.message, "port");
}

static void a_tolerated_outcome_costs_only_its_directory(void **state)
{
	static const struct {
		struct script script;
		bool device_set, port_sets[2], pma;
	} cases[] = {
		{ { 0 }, true, { true, true }, true },
		{ { .no_device_allocator = true }, false, { true, true }, true },
		{ { .no_port_allocator = true }, true, { false, false }, true },
		{ { .port_read = -EOPNOTSUPP }, true, { true, false }, true },
		{ { .no_history = true }, true, { true, true }, true },
		{ { .no_pma = true }, true, { true, true }, false },
		{ { .pma_fails = true }, true, { true, true }, true },
	};

	each_row(row, cases) {
		load_scripted(row->script);
		assert_int_equal(exists("dev/hw_counters"), row->device_set);
		assert_int_equal(exists("dev/ports/1/hw_counters"), row->port_sets[0]);
		assert_int_equal(exists("dev/ports/2/hw_counters"), row->port_sets[1]);
		assert_int_equal(exists("dev/ports/2/counters"), row->pma);
	}
}

static void one_missing_history_set_costs_every_port_its_qp_counters(void **state)
{
	load_scripted((struct script){ 0 });
	assert_int_equal(script.port_sets, 4);
	assert_int_equal(qp_counter_set_auto_mode(port_of("dev", 1), AUTO_BY_TYPE, false), 0);
	load_scripted((struct script){ .no_history = true });
	assert_int_equal(qp_counter_set_auto_mode(port_of("dev", 1), AUTO_BY_TYPE, false),
			 -EOPNOTSUPP);
}

static void a_switch_has_port_0_and_no_port_set(void **state)
{
	load("{driver: generic, name: dev, node_type: switch}");
	assert_int_equal(entries("dev/ports"), 1);
	assert_string_equal(cat("dev/ports/0/state"), "4: ACTIVE");
	assert_false(exists("dev/ports/0/hw_counters"));
}

static void absent_operations_have_their_defaults(void **state)
{
	load_scripted((struct script){ 0 });
	assert_string_equal(cat("dev/fw_ver"), "");
	assert_string_equal(cat("dev/ports/1/link_layer"), "InfiniBand");
	assert_int_equal(read_error("dev/ports/1/pkeys/0"), -EOPNOTSUPP);
	assert_int_equal(device_set_node_desc(NO_WAIT, device("dev"), "x", 1), -EOPNOTSUPP);
	assert_int_equal(device_add_sub(NO_WAIT, device("dev"), 1, "sub"), -EOPNOTSUPP);
}

static void a_later_batch_of_operations_fills_only_empty_slots(void **state)
{
	struct rdmasim_device_ops older = *rdmasim_hardware_ops();

	load_scripted((struct script){ 0 });
	older.size = offsetof(struct rdmasim_device_ops, query_pkey);
	rdmasim_device_set_ops(device("dev"), &older);
	assert_int_equal(read_error("dev/ports/1/pkeys/0"), -EOPNOTSUPP);
	rdmasim_device_set_ops(device("dev"), rdmasim_hardware_ops());
	assert_int_equal(read_error("dev/ports/1/pkeys/0"), 0);
	script.query_port = -EIO;
	assert_int_equal(read_error("dev/ports/2/state"), -EIO);
}

static void a_driver_needs_a_probe_and_a_free_name(void **state)
{
	struct rdmasim_driver driver = scripted_driver;

	new_host();
	driver.name = "mlx5";
	assert_int_equal(rdmasim_host_add_driver(host, &driver, &last), -EEXIST);
	driver.size = offsetof(struct rdmasim_driver, probe);
	assert_int_equal(rdmasim_host_add_driver(host, &driver, &last), -EINVAL);
}

static void rename_keeps_the_index_and_the_counters(void **state)
{
	load("{model: connectx-7, count: 2}");
	ctl("set mlx5_1/1 counters/symbol_error 7");
	assert_int_equal(set_optional(port_of("mlx5_1", 1), "cc_rx_ce_pkts", true), 0);
	assert_int_equal(device_rename(device("mlx5_1"), "mlx5_0"), -EEXIST);
	assert_int_equal(device_rename(device("mlx5_1"), "fast"), 0);
	assert_false(exists("mlx5_1"));
	assert_int_equal(device("fast")->index, 1);
	assert_int_equal(number("fast/ports/1/counters/symbol_error"), 7);
	assert_int_equal(usage("fast", "flow_counters"), 1);
	assert_string_equal(cat("/sys/class/infiniband_verbs/uverbs1/ibdev"), "fast");
}

static void a_taken_name_is_fatal(void **state)
{
	load("{model: connectx-7, count: 2}");
	ctl("unplug mlx5_0");
	assert_int_equal(device_rename(device("mlx5_1"), "mlx5_0"), 0);
	assert_int_equal(try_ctl("plug mlx5_0"), -ENFILE);
}

static void teardown_frees_character_devices_but_not_the_index(void **state)
{
	load("{model: connectx-8}, {model: connectx-7}");
	assert_int_equal(device_add_sub(NO_WAIT, device("mlx5_0"), 1, "smi0"), 0);
	assert_int_equal(entries("smi0/ports"), 4);
	ctl("unplug mlx5_0");
	assert_false(exists("smi0"));
	assert_false(exists("/sys/class/infiniband_mad/umad0"));
	assert_false(exists("/dev/infiniband/uverbs0"));
	ctl("plug mlx5_0");
	assert_int_equal(device("mlx5_0")->index, 3);
	assert_string_equal(cat("/sys/class/infiniband_mad/umad0/ibdev"), "mlx5_0");
}

static void driver_files_reach_their_own_device_and_port(void **state)
{
	load_scripted((struct script){ 0 });
	assert_int_equal(number("dev/port_count"), 2);
	assert_false(exists("dev/hidden"));
	assert_int_equal(number("dev/ports/1/vendor/number"), 1);
	assert_int_equal(number("dev/ports/2/vendor/number"), 2);
	assert_int_equal(read_error("dev/ports/2/vendor/broken"), -EBADMSG);
}

static void the_connection_manager_chooses_its_ports(void **state)
{
	static const char *const groups[] = { "cm_tx_msgs", "cm_tx_retries", "cm_rx_msgs",
					      "cm_rx_duplicates" };

	load("{model: connectx-7}, {model: hfi1}, {model: rxe}, {model: siw}, {model: efa}");
	each_row(group, groups) {
		assert_int_equal(entries(format("mlx5_0/ports/1/%s", *group)), 11);
		assert_int_equal(number(format("hfi1_0/ports/1/%s/sidr_req", *group)), 0);
		assert_true(exists(format("rxe0/ports/1/%s", *group)));
		assert_false(exists(format("siw0/ports/1/%s", *group)));
		assert_false(exists(format("efa_0/ports/1/%s", *group)));
	}
}

static void the_compat_view_has_no_counters_and_no_port_groups(void **state)
{
	static const struct {
		const char *path;
		int error;
	} cases[] = {
		{ "node_guid", 0 },
		{ "port_count", 0 },
		{ "ports/1/state", 0 },
		{ "ports/1/gids/0", 0 },
		{ "hw_counters", -ENOENT },
		{ "ports/1/hw_counters", -ENOENT },
		{ "ports/1/counters", -ENOENT },
		{ "ports/1/vendor", -ENOENT },
		{ "ports/1/cm_tx_msgs", -ENOENT },
	};
	struct tree_node node;
	struct call call = { .who.compat = true };

	load_scripted((struct script){ 0 });
	each_row(row, cases) {
		const char *path = format("/sys/class/infiniband/dev/%s", row->path);

		assert_true(exists(path));
		assert_int_equal(tree_resolve(host_files(host), &call, path, &node), row->error);
	}
}

/* clang-format off */
SUITE("registration",
	TEST(a_fatal_outcome_leaves_nothing_and_frees_the_name),
	TEST(a_fatal_outcome_at_load_takes_the_earlier_devices_along),
	TEST(a_short_first_read_of_the_device_set_is_fatal),
	TEST(a_device_without_ports_is_refused),
	TEST(a_tolerated_outcome_costs_only_its_directory),
	TEST(one_missing_history_set_costs_every_port_its_qp_counters),
	TEST(a_switch_has_port_0_and_no_port_set),
	TEST(absent_operations_have_their_defaults),
	TEST(a_later_batch_of_operations_fills_only_empty_slots),
	TEST(a_driver_needs_a_probe_and_a_free_name),
	TEST(rename_keeps_the_index_and_the_counters),
	TEST(a_taken_name_is_fatal),
	TEST(teardown_frees_character_devices_but_not_the_index),
	TEST(driver_files_reach_their_own_device_and_port),
	TEST(the_connection_manager_chooses_its_ports),
	TEST(the_compat_view_has_no_counters_and_no_port_groups))
