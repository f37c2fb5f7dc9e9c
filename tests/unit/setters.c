/* The getters and setters of <rdmasim/driver.h>, and the deprecated pointers that they replace. */
#include "support.h"

static void set_state(struct rdmasim_port *port, uint32_t state)
{
	struct rdmasim_port_attr attr = *rdmasim_port_get_attr(port);

	attr.state = state;
	rdmasim_port_set_attr(port, &attr, sizeof(attr));
}

static void a_link_set_by_a_driver_keeps_its_traffic_and_counts_its_fall(void **state)
{
	uint64_t changes;

	load("{model: connectx-7, name: dev, ports: [{traffic: {tx: 8Gb/s}}]}");
	ctl("advance 1s");
	changes = host->world.waiting.changes;
	set_state(port_of("dev", 1), RDMASIM_PORT_DOWN);
	assert_true(host->world.waiting.changes > changes);
	ctl("advance 1s");
	assert_string_equal(cat("dev/ports/1/state"), "1: DOWN");
	assert_int_equal(number("dev/ports/1/counters/port_xmit_data"), 250000000);
	assert_int_equal(number("dev/ports/1/counters/link_downed"), 1);
}

static void take_link_down(struct rdmasim_port *port, const struct rdmasim_packets *packets)
{
	set_state(port, RDMASIM_PORT_DOWN);
}

static void a_change_that_a_driver_makes_while_traffic_is_counted_is_announced(void **state)
{
	uint64_t changes;

	load("{model: connectx-7, name: dev, ports: [{traffic: {tx: 8Gb/s}}]}");
	ctl("advance 1s");
	changes = host->world.waiting.changes;
	cat("dev/ports/1/counters/port_xmit_data");
	assert_int_equal(host->world.waiting.changes, changes);

	device("dev")->ops.steer = take_link_down;
	ctl("advance 1s");
	changes = host->world.waiting.changes;
	cat("dev/ports/1/counters/port_xmit_data");
	assert_true(host->world.waiting.changes > changes);
}

static void a_smaller_struct_leaves_the_later_members_alone(void **state)
{
	const struct rdmasim_port_attr port_attr = { .state = RDMASIM_PORT_INIT };
	const struct rdmasim_device_attr device_attr = { .node_guid = 5 };

	load("{model: connectx-7, name: dev, fw_ver: 1.2.3, ports: [{lid: 9}]}");
	rdmasim_port_set_attr(port_of("dev", 1), &port_attr,
			      offsetof(struct rdmasim_port_attr, phys_state));
	rdmasim_device_set_attr(device("dev"), &device_attr,
				offsetof(struct rdmasim_device_attr, sys_image_guid));
	assert_string_equal(cat("dev/ports/1/state"), "2: INIT");
	assert_int_equal(number("dev/ports/1/lid"), 9);
	assert_int_equal(rdmasim_device_get_attr(device("dev"))->node_guid, 5);
	assert_string_equal(cat("dev/fw_ver"), "1.2.3");
}

static void the_fixed_attributes_cannot_change_after_the_probe(void **state)
{
	const struct rdmasim_port_immutable fixed = { .gid_table_size = 3 };

	load("{model: connectx-7, name: dev, ports: [{gid_table_size: 8}]}");
	assert_int_equal(rdmasim_port_set_fixed(port_of("dev", 1), &fixed, sizeof(fixed)), -EBUSY);
	assert_int_equal(rdmasim_port_get_fixed(port_of("dev", 1))->gid_table_size, 8);
}

static void counters_are_reached_by_index(void **state)
{
	struct rdmasim_device *dev;
	struct rdmasim_port *port;

	load("{driver: generic, name: dev, pma: extended, ports: [{hw_counters: {a: 1, b: 2}}]}");
	dev = device("dev");
	port = port_of("dev", 1);
	assert_int_equal(rdmasim_hw_counter_count(dev, 1), 2);
	assert_int_equal(rdmasim_hw_counter_find(dev, 1, "b"), 1);
	assert_string_equal(rdmasim_hw_counter_name(dev, 1, 1), "b");
	assert_int_equal(rdmasim_hw_counter_set(dev, 1, 1, 40), 0);
	assert_int_equal(rdmasim_hw_counter_add(dev, 1, 1, 1), 0);
	assert_int_equal(rdmasim_hw_counter_follow(port, "link_down", 1, 1), 0);
	assert_int_equal(rdmasim_pma_set(port, RDMASIM_PMA_SYMBOL_ERROR, 6), 0);
	assert_int_equal(rdmasim_pma_follow(port, "link_down", RDMASIM_PMA_SYMBOL_ERROR), 0);
	ctl("link dev/1 down");
	ctl("advance 1s");
	assert_int_equal(rdmasim_hw_counter_get(dev, 1, 1), 42);
	assert_int_equal(number("dev/ports/1/hw_counters/b"), 42);
	assert_int_equal(rdmasim_pma_get(port, RDMASIM_PMA_SYMBOL_ERROR), 7);
	assert_int_equal(number("dev/ports/1/counters/symbol_error"), 7);
}

static void a_counter_that_does_not_exist_is_refused(void **state)
{
	struct rdmasim_device *dev;
	struct rdmasim_port *port;

	load("{driver: generic, name: dev, ports: [{hw_counters: {a: 1}}]}");
	dev = device("dev");
	port = port_of("dev", 1);
	assert_int_equal(rdmasim_hw_counter_find(dev, 1, "b"), -ENOENT);
	assert_int_equal(rdmasim_hw_counter_find(dev, 2, "a"), -ENOENT);
	assert_null(rdmasim_hw_counter_name(dev, 1, 1));
	assert_int_equal(rdmasim_hw_counter_get(dev, 0, 0), 0);
	assert_int_equal(rdmasim_hw_counter_set(dev, 2, 0, 1), -EINVAL);
	assert_int_equal(rdmasim_hw_counter_follow(port, "link_down", 1, 1), -EINVAL);
	assert_int_equal(rdmasim_hw_counter_follow(port, "no_such_event", 1, 0), -EINVAL);
	assert_int_equal(rdmasim_pma_set(port, RDMASIM_PMA_COUNTERS, 1), -EINVAL);
	assert_int_equal(rdmasim_stats_set(port->stats, 1, 1), -EINVAL);
}

static void the_deprecated_pointers_still_reach_the_hardware(void **state)
{
	struct rdmasim_device *dev;
	struct rdmasim_port *port;

	load("{driver: generic, name: dev, pma: extended, ports: [{hw_counters: {a: 1, b: 2}}]}");
	dev = device("dev");
	port = port_of("dev", 1);
	rdmasim_device_hardware(dev)->fw_ver = "9.9";
	rdmasim_port_hardware(port)->lid = 77;
	rdmasim_port_pma(port)[RDMASIM_PMA_SYMBOL_ERROR] = 3;
	rdmasim_counter_values(dev, 1)[0] = 10;
	assert_int_equal(
		rdmasim_port_add_move(port, "link_down", rdmasim_counter_named(dev, 1, "b")), 0);
	ctl("link dev/1 down");
	ctl("advance 1s");
	assert_string_equal(cat("dev/fw_ver"), "9.9");
	assert_int_equal(number("dev/ports/1/lid"), 77);
	assert_int_equal(number("dev/ports/1/counters/symbol_error"), 3);
	assert_int_equal(number("dev/ports/1/hw_counters/a"), 10);
	assert_int_equal(number("dev/ports/1/hw_counters/b"), 3);
	assert_ptr_equal(rdmasim_port_fixed(port), rdmasim_port_get_fixed(port));
	rdmasim_stats_load(port->stats, (const uint64_t[]){ 4, 5 }, 1, 2);
	assert_int_equal(rdmasim_stats_values(port->stats)[1], 5);
}

static void structs_without_a_size_are_read_as_the_first_release_s(void **state)
{
	static const struct rdmasim_device_ops ops = { .steer = take_link_down };
	static const struct rdmasim_pma_profile profile = { .cap_mask = 0x1234 };
	uint8_t request[RDMASIM_MAD_SIZE] = { 1, 4, 1, 1, [17] = 1 }; /* Get ClassPortInfo */
	uint8_t reply[RDMASIM_MAD_SIZE];

	load("{driver: generic, name: dev}");
	rdmasim_device_set_ops(device("dev"), &ops);
	assert_true(device("dev")->ops.steer == take_link_down);
	rdmasim_answer_mad(port_of("dev", 1), &profile, request, reply);
	assert_memory_equal(reply + 66, "\x12\x34", 2);
}

/* The pointer is taken once, as a driver may do in its probe, or afresh for each write. */
static void a_link_changed_through_the_pointer_keeps_its_traffic_and_counts_its_fall(void **state)
{
	for (int afresh = 0; afresh <= 1; afresh++) {
		static const uint32_t states[] = { RDMASIM_PORT_DOWN, RDMASIM_PORT_ACTIVE,
						   RDMASIM_PORT_DOWN };
		struct rdmasim_port_attr *attr = NULL;

		load("{model: connectx-6-dx, ports: [{netdev: eth0, traffic: {tx: 4000B/s}}]}");
		if (!afresh)
			attr = rdmasim_port_hardware(port_of("mlx5_0", 1));
		each_row(next, states) {
			ctl("advance 1s");
			if (afresh)
				attr = rdmasim_port_hardware(port_of("mlx5_0", 1));
			attr->state = *next;
		}
		assert_int_equal(number("mlx5_0/ports/1/counters/link_downed"), 2);
		assert_int_equal(number("/sys/class/net/eth0/carrier_changes"), 4);
		ctl("advance 1s");
		assert_int_equal(number("mlx5_0/ports/1/counters/port_xmit_data"), 2000);
	}
}

/* clang-format off */
SUITE("setters",
	TEST(a_link_set_by_a_driver_keeps_its_traffic_and_counts_its_fall),
	TEST(a_change_that_a_driver_makes_while_traffic_is_counted_is_announced),
	TEST(a_smaller_struct_leaves_the_later_members_alone),
	TEST(the_fixed_attributes_cannot_change_after_the_probe),
	TEST(counters_are_reached_by_index),
	TEST(a_counter_that_does_not_exist_is_refused),
	TEST(structs_without_a_size_are_read_as_the_first_release_s),
	TEST(a_link_changed_through_the_pointer_keeps_its_traffic_and_counts_its_fall),
	TEST(the_deprecated_pointers_still_reach_the_hardware))
