/*
 * After any sequence of actions, sysfs, netlink, umad, the netdev and `status` agree about each
 * port. The host has the devices whose drivers report something other than what their links were
 * given.
 */
#include <json.h>

#include "ask.h"
#include "core/soft_device.h"

#define SEEDS 6
#define STEPS 120
#define DEVICE_COUNT 9
#define DEVICES                                                                                  \
	"{model: connectx-7, name: dev0, ports: [{netdev: ib0}]}, "                              \
	"{model: connectx-7, name: dev1, ports: [{protocol: roce, netdev: eth1}]}, "             \
	"{model: connectx-6-dx, name: dev2, ports: [{state: DOWN}]}, "                           \
	"{model: connectx-6-dx, name: dev3, firmware: {multi_port: true, peers_joined: false}, " \
	"ports: [{}, {}]}, "                                                                     \
	"{model: connectx-7, name: dev4, firmware: {multi_port: true, peers_joined: false}, "    \
	"ports: [{}, {}]}, "                                                                     \
	"{model: connectx-6-dx, name: dev5, firmware: {switchdev: true}, ports: [{}, {}]}, "     \
	"{model: connectx-3, name: dev6, ports: [{}, {protocol: roce}]}, "                       \
	"{model: e810, name: dev7}, {model: rxe, name: dev8, ports: [{netdev: eth1}]}"

/* Many of these are refused, which is part of the test. */
static const char *const actions[] = {
	"link @/* up",
	"link @/* down",
	"link @/2 up",
	"link */1 down",
	"link */* up",
	"link @/1 init",
	"link @/1 disabled",
	"link @/1 up width=#",
	"link @/* up speed=HDR",
	"link @/1 down rate=25Gb/s",
	"set @/* state #",
	"set @/1 phys_state #",
	"set @/* rate #0Gb/s",
	"set @/* lid 1#",
	"traffic @/* tx=#0%",
	"traffic */* tx=50%",
	"advance #ms",
	"unplug @",
	"plug *",
};

static const char *port_file(const struct rdmasim_port *port, const char *name)
{
	return cat(format("%s/ports/%u/%s", port->dev->name, port->number, name));
}

/* "ACTIVE" for "4: ACTIVE". */
static const char *name_after_code(const char *text)
{
	return text + strcspn(text, " ") + 1;
}

/* The rate that sysfs shows, in Mb/s. 0 if it shows none. */
static uint64_t sysfs_mbps(const struct rdmasim_port *port)
{
	if (read_error(format("%s/ports/%u/rate", port->dev->name, port->number)) < 0)
		return 0;
	return (uint64_t)(strtod(port_file(port, "rate"), NULL) * 1000);
}

static void compare_text(const char *what, const char *found, const char *expected)
{
	if (!found || !same(found, expected))
		fail_msg("%s: %s is '%s', and sysfs says '%s'", where, what, found ?: "null",
			 expected);
}

static void compare_netlink(struct rdmasim_port *port)
{
	ask_netlink(port, RDMA_NLDEV_CMD_PORT_GET);
	assert_agree(mnl_attr_get_u8(answered(RDMA_NLDEV_ATTR_PORT_STATE)),
		     file_value(port, "state"));
	assert_agree(mnl_attr_get_u8(answered(RDMA_NLDEV_ATTR_PORT_PHYS_STATE)),
		     file_value(port, "phys_state"));
}

static void compare_umad(struct rdmasim_port *port)
{
	enum { DIRECTED = 0x81, PORT_INFO = 0x15 };

	if (!port_has_smi(port))
		return;
	assert_agree(ask_umad(port, DIRECTED, PORT_INFO, 128, 16), file_value(port, "lid"));
	assert_agree(ask_umad(port, DIRECTED, PORT_INFO, 260, 4), file_value(port, "state"));
	assert_agree(ask_umad(port, DIRECTED, PORT_INFO, 264, 4), file_value(port, "phys_state"));
}

static void compare_netdev(struct rdmasim_port *port)
{
	bool active = file_value(port, "state") == RDMASIM_PORT_ACTIVE;
	uint64_t mbps = active ? sysfs_mbps(port) : 0;
	const char *netdev;

	if (!rdmasim_port_netdev(port))
		return;
	netdev = format("/sys/class/net/%s", rdmasim_port_netdev(port));
	if (!hw_port_owns_netdev(port->hw)) {
		/* A software port may be taken down alone, but cannot be up alone. */
		if (file_value(port, "state") != RDMASIM_PORT_DOWN && exists(netdev))
			assert_agree(number(format("%s/carrier", netdev)), 1);
		return;
	}
	assert_agree(number(format("%s/carrier", netdev)), active);
	compare_text("operstate", cat(format("%s/operstate", netdev)), active ? "up" : "down");
	compare_text("speed", cat(format("%s/speed", netdev)),
		     mbps ? format("%" PRIu64, mbps) : "-1");
}

static const char *text_of(const struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

static void compare_status(struct rdmasim_port *port, const struct json_object *status)
{
	uint64_t sent =
		json_object_get_uint64(json_object_object_get(status, "tx_bits_per_second"));
	bool active = file_value(port, "state") == RDMASIM_PORT_ACTIVE;

	compare_text("state", text_of(status, "state"), name_after_code(port_file(port, "state")));
	compare_text("phys_state", text_of(status, "phys_state"),
		     name_after_code(port_file(port, "phys_state")));
	if (sysfs_mbps(port))
		compare_text("rate", text_of(status, "rate"), port_file(port, "rate"));
	else
		assert_null(text_of(status, "rate"));
	assert_agree(MIN(sent, active ? sysfs_mbps(port) * 1000000 : 0), sent);
}

static void compare_all_ports(void)
{
	struct json_object *status = json_tokener_parse(ctl("status --json"));
	const struct json_object *devices = json_object_object_get(status, "devices");

	for (size_t i = 0; i < json_object_array_length(devices); i++) {
		const struct json_object *listed = json_object_array_get_idx(devices, i);
		const struct json_object *ports = json_object_object_get(listed, "ports");
		struct rdmasim_device *dev = host_device_by_name(host, text_of(listed, "name"));

		for (uint32_t j = 0; dev && j < dev->port_count; j++) {
			compare_netlink(&dev->ports[j]);
			compare_umad(&dev->ports[j]);
			compare_netdev(&dev->ports[j]);
			compare_status(&dev->ports[j], json_object_array_get_idx(ports, j));
		}
	}
	json_object_put(status);
}

static void every_view_agrees_about_every_port(void **state)
{
	for (uint64_t first = 1; first <= SEEDS; first++) {
		uint64_t seed = first;

		load(DEVICES);
		assert_int_equal(soft_device_add(NO_WAIT, host, "siw", "soft", "eth1"), 0);
		for (int step = 0; step < STEPS; step++) {
			const char *name = format("dev%" PRIu64, next_random(&seed) % DEVICE_COUNT);
			const char *action = draw_action(actions, ARRAY_SIZE(actions), &seed, name);

			where = format("seed %" PRIu64 ", step %d, %s", first, step, action);
			try_ctl(action);
			compare_all_ports();
		}
		end_test(NULL);
	}
}

static void a_port_that_its_driver_holds_down_carries_nothing(void **state)
{
	load(DEVICES);
	ctl("link dev3/2 up");
	ctl("traffic dev3/2 rx=1Gb/s");
	ctl("advance 1s");
	assert_string_equal(cat("dev3/ports/2/state"), "1: DOWN");
	assert_int_equal(number("dev3/ports/2/hw_counters/rx_write_requests"), 0);
	assert_int_equal(number(format("/sys/class/net/%s/carrier_changes",
				       rdmasim_port_netdev(port_of("dev3", 2)))),
			 0);
}

static void a_fault_on_the_query_hides_the_link_only_from_those_who_query(void **state)
{
	load(DEVICES);
	ctl("link dev1/1 down");
	ctl("fail dev1 query_port EIO");
	assert_int_equal(read_error("dev1/ports/1/rate"), -EIO);
	assert_contains(ctl("status"), "dev1/1   roce          DOWN       40 Gb/sec (4X QDR)");
	assert_string_equal(cat("/sys/class/net/eth1/operstate"), "down");
}

static void a_netdev_outlives_the_device_that_had_it(void **state)
{
	load("{model: e810, name: lower, ports: [{netdev: eth0}]}, {model: siw, name: upper, "
	     "ports: [{netdev: eth0}]}");
	ctl("unplug lower");
	assert_false(exists("upper"));
	ctl("plug upper");
	assert_string_equal(rdmasim_port_netdev(port_of("upper", 1)), "eth0");
}

static void a_software_port_stays_down_while_its_netdev_has_no_carrier(void **state)
{
	load(DEVICES);
	ctl("link dev1/1 down");
	ctl("link dev8/1 up");
	assert_string_equal(cat("dev8/ports/1/state"), "1: DOWN");
	ctl("unplug dev8");
	ctl("plug dev8");
	assert_string_equal(cat("dev8/ports/1/state"), "1: DOWN");
	ctl("link dev1/1 up");
	assert_string_equal(cat("dev8/ports/1/state"), "4: ACTIVE");
}

static void a_netdev_counts_each_change_of_its_carrier(void **state)
{
	load(DEVICES);
	assert_int_equal(number("/sys/class/net/ib0/carrier_changes"), 1);
	ctl("link dev0/1 init");
	assert_int_equal(number("/sys/class/net/ib0/carrier_down_count"), 1);
	ctl("link dev0/1 down");
	ctl("link dev0/1 init");
	assert_int_equal(number("/sys/class/net/ib0/carrier_changes"), 2);
	ctl("link dev0/1 up");
	assert_int_equal(number("/sys/class/net/ib0/carrier_up_count"), 2);
}

/* Such a driver reports a link only once it has been told of one, and has GIDs of its own. */
static bool told_of_link;

static void hear_of_link(struct rdmasim_port *port)
{
	told_of_link = true;
}

static int report_link_once_told(struct rdmasim_port *port, struct rdmasim_port_attr *attr)
{
	*attr = *rdmasim_port_get_attr(port);
	if (!told_of_link)
		attr->state = RDMASIM_PORT_DOWN;
	return 0;
}

static int report_own_gid(struct rdmasim_port *port, uint32_t index, struct rdmasim_gid *gid)
{
	*gid = (struct rdmasim_gid){ .raw = { 1 }, .roce_v2 = true, .netdev = "its_own" };
	return 0;
}

static void a_driver_is_told_of_a_link_before_it_is_asked_about_it(void **state)
{
	load("{driver: generic, name: dev, ports: [{state: DOWN}]}");
	told_of_link = false;
	device("dev")->ops.query_port = report_link_once_told;
	device("dev")->ops.link_came_up = hear_of_link;
	ctl("link dev/1 up");
	assert_string_equal(cat("dev/ports/1/state"), "4: ACTIVE");
}

static void a_new_gid_keeps_the_type_and_netdev_that_the_driver_reports(void **state)
{
	struct rdmasim_gid stored;

	load("{driver: generic, name: dev, ports: [{protocol: roce, gid_table_size: 4}]}");
	device("dev")->ops.query_gid = report_own_gid;
	ctl("set dev/1 gids/3 fe80::1");
	stored = hw_port_gid(port_of("dev", 1)->hw, 3);
	assert_true(stored.roce_v2);
	assert_string_equal(stored.netdev, "its_own");
}

/* clang-format off */
SUITE("agreement",
	TEST(every_view_agrees_about_every_port),
	TEST(a_port_that_its_driver_holds_down_carries_nothing),
	TEST(a_fault_on_the_query_hides_the_link_only_from_those_who_query),
	TEST(a_netdev_outlives_the_device_that_had_it),
	TEST(a_software_port_stays_down_while_its_netdev_has_no_carrier),
	TEST(a_netdev_counts_each_change_of_its_carrier),
	TEST(a_driver_is_told_of_a_link_before_it_is_asked_about_it),
	TEST(a_new_gid_keeps_the_type_and_netdev_that_the_driver_reports))
