/* What holds after any sequence of changes. A failure prints its seed and its step. */
#include "ask.h"

#define SEEDS 8
#define STEPS 150
#define DEVICES                                                                 \
	"{model: connectx-7, name: dev0}, "                                     \
	"{model: connectx-6-dx, name: dev1, firmware: {rdma_counters: true}}, " \
	"{model: connectx-3, name: dev2, ports: [{}, {}]}, {model: e810, name: dev3}"

/* These are for draw_action(). Many are refused, which is part of the test. */
static const char *const actions[] = {
	"advance #ms",
	"advance #us",
	"link @/* up",
	"link @/1 up width=1X",
	"link @/1 down",
	"link @/* init",
	"set @/1 lid 1#",
	"set */2 sm_lid #",
	"traffic @/* tx=#Mb/s rx=#Mb/s size=1# ce=#% cnp=#% loss=#%",
	"traffic */1 rx=#Mb/s ce=3#% cnp=1#%",
	"traffic @/1 off",
	"add @/1 counters/symbol_error #",
	"add @/1 counters/multicast_rcv_packets #",
	"add @/1 hw_counters/out_of_buffer #",
	"qp create @/1 RC:user",
	"qp create @/1 UD:user count=3",
	"qp add @ 10# out_of_buffer #",
	"qp destroy @ 10#",
	"plug *",
};

/* An action, or one of the things that an administrator does over netlink. */
static void take_step(uint64_t *seed, const char *name)
{
	struct rdmasim_device *dev = host_device_by_name(host, name);
	uint32_t draw = next_random(seed) % 40, qpn = 100 + next_random(seed) % 6, id;
	struct rdmasim_port *port = dev ? dev->ports : NULL;

	if (!dev || draw > 12)
		try_ctl(draw_action(actions, ARRAY_SIZE(actions), seed, name));
	else if (draw == 0)
		ctl(format("unplug %s", name));
	else if (draw < 6)
		stats_switch(NO_WAIT, port, port->stats->count - 1 - next_random(seed) % 7,
			     draw > 1);
	else if (draw < 8)
		qp_counter_set_auto_mode(port, qpn % 4, qpn % 8 >= 4);
	else if (draw < 11)
		qp_counter_bind_new(NO_WAIT, port, qpn, &id);
	else if (port->qp_counters.len)
		qp_counter_unbind(NO_WAIT, port, qpn, port->qp_counters.items[0]->id);
}

static void compare_link(struct rdmasim_port *port)
{
	uint64_t link = file_value(port, "state"), lid = file_value(port, "lid");

	ask_netlink(port, RDMA_NLDEV_CMD_PORT_GET);
	assert_agree(mnl_attr_get_u8(answered(RDMA_NLDEV_ATTR_PORT_STATE)), link);
	assert_agree(mnl_attr_get_u8(answered(RDMA_NLDEV_ATTR_PORT_PHYS_STATE)),
		     file_value(port, "phys_state"));
	if (!port_has_smi(port))
		return;
	assert_agree(mnl_attr_get_u32(answered(RDMA_NLDEV_ATTR_LID)), lid);
	assert_agree(ask_umad(port, 0x81, 0x15, 128, 16), lid);
	assert_agree(ask_umad(port, 0x81, 0x15, 144, 16), file_value(port, "sm_lid"));
	assert_agree(ask_umad(port, 0x81, 0x15, 260, 4), link);
	if (link == RDMASIM_PORT_DOWN)
		return;
	assert_agree(ask_umad(port, 4, 0x12, 32, 16), file_value(port, "counters/symbol_error"));
	assert_agree(ask_umad(port, 4, 0x12, 56, 8), file_value(port, "counters/link_downed"));
	assert_agree(ask_umad(port, 4, 0x1d, 64, 64), file_value(port, "counters/port_xmit_data"));
	assert_agree(ask_umad(port, 4, 0x1d, 256, 64),
		     file_value(port, "counters/port_rcv_packets"));
}

/* The files are read first, since netlink's read would refresh them. */
static void compare_counters(struct rdmasim_port *port)
{
	uint64_t files[64] = { 0 };
	const struct nlattr *nest, *entry, *attr;
	uint32_t seen = 0;

	for (uint32_t i = 0; i < port->stats->ordinary; i++)
		files[i] = file_value(port, format("hw_counters/%s", port->stats->descs[i].name));
	ask_netlink(port, RDMA_NLDEV_CMD_STAT_GET);
	nest = answered(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	mnl_attr_for_each_nested(entry, nest)
		mnl_attr_for_each_nested(attr, entry)
			if (attr->nla_type == RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE &&
			    seen < port->stats->ordinary)
				assert_agree(mnl_attr_get_u64(attr), files[seen++]);
	assert_agree(seen, port->stats->ordinary);
}

static void compare_views(struct rdmasim_port *port)
{
	ctl("advance 11ms");
	compare_link(port);
	compare_counters(port);
}

/* By device index and port, so that a plug starts afresh. The rates are too low for a wrap. */
static uint64_t highest[4 * STEPS][2][128];

static void check_rise(struct rdmasim_port *port, size_t slot, uint64_t value)
{
	uint64_t *before = &highest[port->dev->index][port->number - 1][slot];

	assert_agree(MAX(value, *before), value);
	*before = value;
}

static void check_totals(struct rdmasim_port *port)
{
	for (int i = 0; i < RDMASIM_PMA_COUNTERS; i++)
		check_rise(port, i, rdmasim_pma_get(port, i));
	for (uint32_t i = 0; i < port->stats->count; i++) {
		if (rdmasim_stats_enabled(port->stats, i))
			check_rise(port, 32 + i, total(port, port->stats->descs[i].name));
		else
			highest[port->dev->index][port->number - 1][32 + i] = 0;
	}
}

static void check_after_each_step(void (*check)(struct rdmasim_port *port))
{
	for (uint64_t first = 1; first <= SEEDS; first++) {
		uint64_t seed = first;

		memset(highest, 0, sizeof(highest));
		load(DEVICES);
		for (int step = 0; step < STEPS; step++) {
			where = format("seed %" PRIu64 ", step %d", first, step);
			take_step(&seed, format("dev%" PRIu64, next_random(&seed) % 6 % 4));
			assert_agree(entries("/sys/class/infiniband"), host->devices.len);
			vec_each(dev, &host->devices)
				each_port(port, *dev)
					check(port);
		}
		end_test(NULL);
	}
}

static void sysfs_netlink_and_umad_agree(void **state)
{
	check_after_each_step(compare_views);
}

static void no_total_drops(void **state)
{
	check_after_each_step(check_totals);
}

static void a_long_gid_table_keeps_every_gid_in_its_slot(void **state)
{
	enum { SLOTS = 9000, STRIDE = 3 };

	load(format("{driver: generic, name: dev, ports: [{gid_table_size: %d}]}", SLOTS));
	for (int slot = SLOTS - STRIDE; slot >= 0; slot -= STRIDE)
		ctl(format("set dev/1 gids/%d fe80::%x", slot, slot));
	for (int slot = 0; slot < SLOTS; slot++) {
		const char *gid = format("fe80:0000:0000:0000:0000:0000:0000:%04x", slot);

		if (slot % STRIDE)
			gid = "0000:0000:0000:0000:0000:0000:0000:0000";
		assert_string_equal(cat(format("dev/ports/1/gids/%d", slot)), gid);
	}
}

/* clang-format off */
SUITE("properties",
	TEST(sysfs_netlink_and_umad_agree),
	TEST(a_long_gid_table_keeps_every_gid_in_its_slot),
	TEST(no_total_drops))
