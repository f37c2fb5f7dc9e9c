/* Actions: their targets, their effects, and that a refusal changes nothing. */
#include "support.h"

#include "hostfile/hostfile.h"

#define DEVICES "{model: connectx-7, count: 2}, {model: connectx-3, ports: [{}, {}]}, {model: efa}"

static void a_refusal_names_its_cause_and_changes_nothing(void **state)
{
	static const struct {
		const char *line, *cause;
	} cases[] = {
		{ "", "action" },
		{ "lnk mlx5_0/1 up", "did you mean 'link'" },
		{ "qp craete mlx5_0/1 RC", "did you mean 'create'" },
		{ "link mlx5_0/1", "usage: link" },
		{ "link mlx5_0 down", "mlx5_0/1" },
		{ "link mlx5_0/2 down", "has no port 2" },
		{ "link mlx5_7/1 down", "unknown device" },
		{ "link mlx5_0/1 down width=3X", "width" },
		{ "link 'mlx5_0/1 down", "quote" },
		{ "set */1 hw_counters/out_of_buffer 1", "mlx4_0/1: unknown counter" },
		{ "add */* counters/symbol_error 1", "efa_0/1: it has no PMA" },
		{ "add mlx5_0/1 counters/symbol_error -1", "whole number" },
		{ "set mlx5_0/1 lid 0x100000000", "limit" },
		{ "set */1 gids/100 fe80::1", "slots" },
		{ "set mlx5_0/1 gids/1 fe80::1 type=v9", "v9" },
		{ "set mlx5_0/1 pkeys/1 0x10000", "limit" },
		{ "set mlx5_0/1 symbol_error 5", "write counters/symbol_error" },
		{ "set mlx5_0/1 out_of_buffer 5", "write hw_counters/out_of_buffer" },
		{ "set mlx5_0/1 counters/out_of_buffer 5", "write hw_counters/out_of_buffer" },
		{ "add efa_0 counters/keep_alive_rcvd 5", "write hw_counters/keep_alive_rcvd" },
		{ "add mlx5_0/1 hw_counters/symbol_error 5", "write counters/symbol_error" },
		{ "add efa_0/1 hw_counters/symbol_error 5", "unknown counter" },
		{ "add mlx5_0/1 counters/symbol_errors 5", "did you mean 'symbol_error'" },
		{ "get mlx5_0/1 counters/out_of_buffer", "hw_counters/out_of_buffer" },
		{ "traffic mlx5_0/1 100Gb/s", "tx=100Gb/s" },
		{ "set mlx5_0/1 protocol roce", "fixed" },
		{ "set mlx5_0/1 fw_ver 1", "belongs to the device; write mlx5_0" },
		{ "set mlx5_0 state DOWN", "belongs to a port; write mlx5_0/1" },
		{ "set mlx5_0/1,mlx5_1 lid 9", "write mlx5_1/1" },
		{ "add mlx5_0 counters/symbol_error 1", "write mlx5_0/1" },
		{ "add efa_0 counters/symbol_error 1", "no PMA" },
		{ "add mlx5_0 hw_counters/out_of_buffer 1", "write mlx5_0/1" },
		{ "set mlx5_0 numa_node 1", "write pci/numa_node" },
		{ "set mlx5_0 fw_vers 1", "did you mean 'fw_ver'" },
		{ "set mlx5_0 pci/numa_nod 1", "did you mean 'numa_node'" },
		{ "set mlx5_0 pci/current_link_width 33", "limit" },
		{ "set mlx5_0 pci/address 42:00.0", "cannot move" },
		{ "set mlx5_0 model efa", "in the host file" },
		{ "set mlx5_0 node_guid x", "node_guid" },
		{ "set * node_type switch", "switch" },
		{ "set mlx5_0 name mlx5_1", "another device" },
		{ "set mlx5_* name one", "only one" },
		{ "set mlx5_0 name a/b", "cannot be" },
		{ "set mlx5_0/1 lifespan 10001", "limit" },
		{ "traffic */1 tx=100Gb/s", "mlx4_0/1: tx is above the link's rate of 56" },
		{ "traffic mlx5_0/1 tx=1Gb/s tx=2Gb/s", "twice" },
		{ "traffic mlx5_0/1 ce=60% cnp=50%", "100%" },
		{ "traffic mlx5_0/1 size=0", "at least 1" },
		{ "fail * query_port EWHAT", "unknown errno" },
		{ "fail * query_port short", "only get_hw_stats" },
		{ "fail mlx4_0/1 alloc_hw_device_stats EIO", "name no port" },
		{ "delay * query_port soon", "duration" },
		{ "file * ../x text y", "not a path" },
		{ "file mlx5_0 nothing absent", "no file matches" },
		{ "file * hw_counters text y", "no regular file" },
		{ "qp create */1 DCI", "mlx4_0/1: its driver has no QPs" },
		{ "qp create mlx5_0/1 RC pd=77", "no pd 77" },
		{ "mr create mlx5_0 page_faults=5", "odp=explicit" },
		{ "qp destroy mlx5_0 100", "no qp 100" },
		{ "pd destroy mlx5_0 0", "that an action made" },
		{ "cm_id create mlx5_0/1 src=300.0.0.1", "not an address" },
		{ "replay mlx5_0/1 rx /dev/null", "no pcap" },
		{ "plug mlx5_0", "already plugged" },
		{ "unplug mlx5_0/1", "whole device" },
		{ "advance -1s", "duration" },
		{ "status --yaml", "usage" },
	};
	const char *before;

	load(DEVICES);
	before = snapshot();
	each_row(row, cases) {
		assert_true(try_ctl(row->line) < 0);
		assert_contains(last.message, row->cause);
		assert_string_equal(snapshot(), before);
	}
}

static void a_wildcard_reaches_exactly_what_it_matches(void **state)
{
	load(DEVICES);
	ctl("link mlx5_*/1 down");
	ctl("add */2 counters/link_downed 5");
	assert_int_equal(number("mlx5_0/ports/1/counters/link_downed"), 1);
	assert_int_equal(number("mlx5_1/ports/1/counters/link_downed"), 1);
	assert_int_equal(number("mlx4_0/ports/1/counters/link_downed"), 0);
	assert_int_equal(number("mlx4_0/ports/2/counters/link_downed"), 5);
	ctl("unplug mlx5_0");
	ctl("link */* up"); /* passes over what is unplugged */
	ctl("plug *");
	assert_int_equal(entries("/sys/class/infiniband"), 4);
}

static void fail_if_announced(struct observer *observer, const struct change *change)
{
	assert_null(change->dev);
}

static void a_refused_plug_announces_nothing_and_uses_no_index(void **state)
{
	struct observer observer = { .changed = fail_if_announced };

	load(DEVICES);
	ctl("unplug *");
	ctl("fail mlx4_0/2 query_port EBADMSG");
	assert_int_equal(world_observe(&host->world, &observer), 0);
	assert_int_equal(try_ctl("plug *"), -EIO);
	assert_contains(last.message, "EBADMSG");
	assert_int_equal(try_ctl("plug mlx4_0"), -EIO);
	world_unobserve(&host->world, &observer);
	assert_int_equal(entries("/sys/class/infiniband"), 0);
	ctl("plug mlx5_1");
	assert_int_equal(device("mlx5_1")->index, 4);
	assert_string_equal(cat("/sys/class/infiniband_mad/umad0/ibdev"), "mlx5_1");
}

static void a_plug_that_fails_at_its_sub_device_announces_nothing(void **state)
{
	struct observer observer = { .changed = fail_if_announced };
	uint32_t next_index;

	load("{model: connectx-8, smi_device: {name: smi0}}");
	next_index = host->next_index;
	ctl("unplug mlx5_0");
	ctl("fail mlx5_0 add_sub_dev EIO");
	assert_int_equal(world_observe(&host->world, &observer), 0);
	assert_true(try_ctl("plug mlx5_0") < 0);
	world_unobserve(&host->world, &observer);
	ctl("fail mlx5_0 add_sub_dev off");
	ctl("plug mlx5_0");
	assert_int_equal(device("smi0")->index, next_index + 1);
	assert_true(device("smi0")->announced);
}

static void an_action_that_nothing_would_show_gives_a_warning(void **state)
{
	static const struct {
		const char *first, *line, *warning;
	} cases[] = {
		{ NULL, "fail efa_0 process_mad EIO", "efa_0: this fault cannot fire" },
		{ NULL, "delay mlx4_0/1 modify_hw_stat 1s", "cannot fire" },
		{ NULL, "fail mlx5_0,efa_0 counter_bind_qp EIO", "efa_0: this fault cannot fire" },
		{ "unplug efa_0", "fail efa_0 add_sub_dev EIO", "cannot fire" },
		{ NULL, "fail efa_0 process_mad off", "" },
		{ NULL, "fail * process_mad EIO", "" },
		{ "unplug mlx5_0", "fail mlx5_0 alloc_hw_port_stats EIO", "" },
		{ NULL, "mr create mlx5_0 page_faults=5 odp=explicit", "" },
		{ NULL, "qp create mlx5_0/1 UD remote=7", "RC or UC" },
		{ NULL, "add old/1 counters/unicast_rcv_packets 1", "no file shows this" },
		{ NULL, "add old/1 hw_counters/extra 1", "optional counter that is off" },
		{ "set mlx5_0/1 counters/link_downed 255", "add mlx5_0/1 counters/link_downed 1",
		  "still reads 255" },
		{ "file mlx5_0/1 counters/* text 0", "add mlx5_0/1 counters/link_downed 1",
		  "`file mlx5_0 'ports/1/counters/*' off`" },
		{ "file mlx5_0/1 hw_counters absent", "add mlx5_0/1 hw_counters/out_of_buffer 1",
		  "file rule" },
		{ "file mlx5_0/1 state text 4: ACTIVE", "link mlx5_0/1 down", "file rule" },
		{ "file mlx5_0/1 rate error EIO", "set mlx5_0/1 width 1X", "file rule" },
		{ "file mlx5_0 fw_ver text 1", "set mlx5_0 fw_ver 2", "file rule" },
		{ "file mlx5_0 device/numa_node text 1", "set mlx5_0 pci/numa_node 2",
		  "file rule" },
		{ "file mlx5_0 fw_ver text 1", "link mlx5_0/1 down", "" },
	};

	each_row(row, cases) {
		const char *warning;

		load(DEVICES ", {driver: generic, name: old, pma: basic, ports: [{hw_counters: "
			     "[a], optional_counters: [extra]}]}");
		if (row->first)
			ctl(row->first);
		warning = warning_of(row->line);
		assert_contains(warning, row->warning);
		assert_int_equal(!*warning, !*row->warning);
	}
}

/* Each model takes each key, and a plug brings the host file's value back. */
static void a_key_of_a_device_shows_in_its_file(void **state)
{
	static const struct {
		const char *key, *value, *path, *text;
	} cases[] = {
		{ "fw_ver", "1.2.3 beta", "fw_ver", "1.2.3 beta" },
		{ "board_id", "B7", "board_id", "B7" },
		{ "hca_type", "H7", "hca_type", "H7" },
		{ "node_desc", "x", "node_desc", "x" },
		{ "node_guid", "0x1122334455667788", "node_guid", "1122:3344:5566:7788" },
		{ "sys_image_guid", "0x9", "sys_image_guid", "0000:0000:0000:0009" },
		{ "node_type", "router", "node_type", "3: router" },
		{ "pci/numa_node", "7", "device/numa_node", "7" },
		{ "pci/revision", "9", "device/revision", "0x09" },
		{ "pci/sriov_totalvfs", "3", "device/sriov_totalvfs", "3" },
		{ "pci/current_link_width", "1", "device/current_link_width", "1" },
		{ "pci/current_link_width", "32", "device/max_link_width", "32" },
		{ "pci/current_link_speed", "2.5", "device/../current_link_speed",
		  "2.5 GT/s PCIe" },
	};

	for (const struct builtin *model = builtin_models; model->name; model++) {
		load(format("{model: %s, name: dev}", model->name));
		each_row(row, cases) {
			const char *line = format("set dev %s %s", row->key, row->value);
			const char *path = format("dev/%s", row->path);
			const char *before = exists(path) ? cat(path) : NULL;

			if (after_prefix(row->key, "pci/") && !exists("dev/device")) {
				assert_int_equal(try_ctl(line), -ENOENT);
				continue;
			}
			assert_string_equal(warning_of(line), "");
			assert_string_equal(cat(path), row->text);
			ctl("unplug dev");
			ctl("plug dev");
			if (before)
				assert_string_equal(cat(path), before);
			else
				assert_false(exists(path));
		}
	}
}

static void the_functions_of_a_card_share_its_pcie_link(void **state)
{
	load("{model: connectx-7, pci: {address: '41:00.0'}}, {model: connectx-7, pci: {address: "
	     "'41:00.1'}}");
	ctl("set mlx5_1 pci/max_link_width 4");
	assert_int_equal(number("mlx5_0/device/current_link_width"), 4);
	assert_int_equal(number("mlx5_0/device/../current_link_width"), 4);
	assert_int_equal(number("mlx5_0/device/../max_link_width"), 16);
	ctl("unplug mlx5_1");
	ctl("plug mlx5_1");
	assert_int_equal(number("mlx5_1/device/current_link_width"), 4);
	ctl("set mlx5_0 pci/root_port_max_link_speed 16");
	assert_string_equal(cat("mlx5_1/device/current_link_speed"), "16.0 GT/s PCIe");
	assert_string_equal(cat("mlx5_1/device/../max_link_speed"), "16.0 GT/s PCIe");
	assert_string_equal(cat("mlx5_1/device/max_link_speed"), "32.0 GT/s PCIe");
	ctl("unplug *");
	ctl("plug *");
	assert_int_equal(number("mlx5_1/device/current_link_width"), 16);
	assert_int_equal(number("mlx5_0/device/../current_link_width"), 16);
}

static void a_netdev_stays_while_any_device_that_can_have_it_does(void **state)
{
	static const char *const pairs[][2] = { { "rxe", "siw" }, { "e810", "e810" } };

	each_row(models, pairs) {
		load(format("{model: %s, name: a, ports: [{netdev: eth0}]}, {model: %s, name: b, "
			    "ports: [{netdev: eth0}]}, {model: rxe, name: c, ports: [{netdev: "
			    "eth0}]}",
			    (*models)[0], (*models)[1]));
		ctl("unplug a");
		assert_string_equal(cat("/sys/class/net/eth0/operstate"), "up");
		ctl("link eth0 down");
		assert_string_equal(cat("b/ports/1/state"), "1: DOWN");
		assert_string_equal(cat("c/ports/1/state"), "1: DOWN");
		ctl("link eth0 up");
		ctl("plug a");
		ctl("link a/1 down");
		assert_string_equal(cat("/sys/class/net/eth0/operstate"), "down");
		assert_string_equal(cat("c/ports/1/state"), "1: DOWN");
		ctl("unplug *");
		assert_int_equal(entries("/sys/class/net"), 0);
	}
}

static void a_action_shows_in_its_file(void **state)
{
	static const struct {
		const char *line, *path, *text;
	} cases[] = {
		{ "link mlx5_0/1 init", "ports/1/state", "2: INIT" },
		{ "link mlx5_0/1 down", "ports/1/phys_state", "2: Polling" },
		{ "link mlx5_0/1 up width=2X speed=HDR", "ports/1/rate", "100 Gb/sec (2X HDR)" },
		{ "set mlx5_0/1 state 3: ARMED", "ports/1/state", "3: ARMED" },
		{ "set mlx5_0/1 lid 26", "ports/1/lid", "0x1a" },
		{ "set mlx5_0/1 pkeys/9 0x8001", "ports/1/pkeys/9", "0x8001" },
		{ "set mlx5_0/1 gids/2 192.0.2.1", "ports/1/gids/2",
		  "0000:0000:0000:0000:0000:ffff:c000:0201" },
		{ "file mlx5_0/1 counters/* text N/A (no PMA)", "ports/1/counters/link_downed",
		  "N/A (no PMA)" },
		{ "file mlx5_0 new/file raw \"a\\tb  #c\"", "new/file", "a\tb  #c" },
		{ "file mlx5_0 fw_ver text it's # a comment", "fw_ver", "it's" },
	};

	each_row(row, cases) {
		load(DEVICES);
		ctl(row->line);
		assert_string_equal(cat(format("mlx5_0/%s", row->path)), row->text);
	}
}

static void faults_and_file_rules_outlast_an_unplug_until_they_are_off(void **state)
{
	load(DEVICES);
	ctl("file mlx4_0 board_id absent");
	ctl("file mlx4_0/2 rate error EINVAL");
	ctl("fail mlx4_0/1 process_mad EIO");
	ctl("unplug mlx4_0");
	ctl("plug mlx4_0");
	assert_false(exists("mlx4_0/board_id"));
	assert_int_equal(read_error("mlx4_0/ports/2/rate"), -EINVAL);
	assert_int_equal(read_error("mlx4_0/ports/1/counters/symbol_error"), -EINVAL);
	assert_int_equal(read_error("mlx4_0/ports/2/counters/symbol_error"), 0);
	ctl("file mlx4_0 board_id off");
	ctl("file mlx4_0/* * off");
	ctl("fail mlx4_0 process_mad off");
	assert_true(exists("mlx4_0/board_id"));
	assert_int_equal(read_error("mlx4_0/ports/2/rate"), 0);
	assert_int_equal(read_error("mlx4_0/ports/1/counters/symbol_error"), 0);
}

static void a_resource_in_use_stays_and_an_implied_one_goes_with_its_user(void **state)
{
	load("{model: efa}");
	assert_string_equal(ctl("pd create efa_0"), "0\n");
	assert_string_equal(ctl("qp create efa_0/1 UD pd=0 count=2"), "100\n101\n");
	assert_int_equal(try_ctl("pd destroy efa_0 0"), -EBUSY);
	ctl("qp destroy efa_0 100");
	ctl("qp destroy efa_0 101");
	assert_int_equal(device("efa_0")->resources[RDMASIM_RES_CQ].all.len, 0);
	ctl("pd destroy efa_0 0");
}

static void accesses_counts_reads_until_it_is_reset(void **state)
{
	load(DEVICES);
	cat("mlx5_1/ports/1/state");
	cat("mlx5_1/ports/1/state");
	assert_string_equal(ctl("accesses"), "mlx5_1 ports/1/state 2\n");
	assert_string_equal(ctl("accesses --json"),
			    "[{\"device\":\"mlx5_1\",\"what\":\"ports/1/state\",\"count\":2}]\n");
	ctl("accesses --reset");
	assert_string_equal(ctl("accesses"), "");
}

static void a_change_that_a_file_rule_hides_warns_of_that_rule(void **state)
{
	static const char *const cases[][2] = {
		{ "ports/1/state", "link dev/1 down" },
		{ "ports/1/phys_state", "link dev/1 down" },
		{ "ports/1/rate", "link dev/1 up width=1X" },
		{ "ports/1/rate", "set dev/1 width 1X" },
		{ "device/net/eth0/operstate", "link dev/1 down" },
		{ "device/net/eth0/carrier", "set dev/1 state DOWN" },
		{ "ports/1/gids/10", "set dev/1 gids/0xa fe80::1" },
		{ "ports/1/pkeys/0", "set dev/1 pkeys/0 0x8001" },
		{ "ports/1/counters/symbol_error", "add dev/1 counters/symbol_error 1" },
		{ "ports/1/hw_counters/out_of_buffer", "set dev/1 hw_counters/out_of_buffer 1" },
		{ "ports/1/hw_counters/lifespan", "set dev/1 lifespan 5" },
		{ "fw_ver", "set dev fw_ver 1" },
		{ "device/numa_node", "set dev pci/numa_node 1" },
		{ "device/numa_node", "set dev device/numa_node 1" },
	};

	load("{model: connectx-6-dx, name: dev, ports: [{netdev: eth0}]}");
	each_row(row, cases) {
		const char *path = (*row)[0], *change = (*row)[1];

		ctl(format("file dev %s text pinned", path));
		assert_contains(warning_of(change), format("`file dev '%s' off`", path));
		ctl("reset");
		assert_string_equal(warning_of(change), "");
		ctl("reset");
	}
}

/* clang-format off */
SUITE("actions",
	TEST(a_change_that_a_file_rule_hides_warns_of_that_rule),
	TEST(a_refusal_names_its_cause_and_changes_nothing),
	TEST(a_wildcard_reaches_exactly_what_it_matches),
	TEST(a_refused_plug_announces_nothing_and_uses_no_index),
	TEST(a_plug_that_fails_at_its_sub_device_announces_nothing),
	TEST(an_action_that_nothing_would_show_gives_a_warning),
	TEST(a_key_of_a_device_shows_in_its_file),
	TEST(the_functions_of_a_card_share_its_pcie_link),
	TEST(a_netdev_stays_while_any_device_that_can_have_it_does),
	TEST(a_action_shows_in_its_file),
	TEST(faults_and_file_rules_outlast_an_unplug_until_they_are_off),
	TEST(a_resource_in_use_stays_and_an_implied_one_goes_with_its_user),
	TEST(accesses_counts_reads_until_it_is_reset))
