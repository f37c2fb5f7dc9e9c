/* The action `reset`: after any sequence of changes, the host is a fresh one. */
#include "ask.h"

#include <rdma/ib_user_mad.h>

#include "core/chardev.h"
#include "core/soft_device.h"
#include "session/host.h"

#define SEEDS 12
#define ROUNDS 3
#define STEPS 60
#define TABLES "gid_table_size: 4, pkey_table_size: 4"
#define DEVICES                                                                      \
	"{model: connectx-8, name: dev0, smi_device: dev5, ports: [{" TABLES "}]}, " \
	"{model: connectx-6-dx, name: dev1, ports: [{netdev: eth1, " TABLES "}], "   \
	" files: {fw_ver: pinned, extra: {error: EIO}}}, "                           \
	"{model: connectx-3, name: dev2, ports: [{count: 2, " TABLES "}]}, "         \
	"{model: rxe, name: dev3, ports: [{netdev: eth1, " TABLES "}]}, "            \
	"{model: connectx-8, name: dev4, ports: [{counters_ext: true, " TABLES "}]}"

/* These are for draw_action(). Many are refused. */
static const char *const actions[] = {
	"link @/1 down",
	"link @/* up width=1X",
	"link @/1 init",
	"set @/1 lid 1#",
	"set @/1 gids/2 fe80::#",
	"set @/1 pkeys/1 #",
	"set @/1 lifespan #0",
	"set @ fw_ver #",
	"set @ hca_type #",
	"set @ name dev#",
	"set @ pci/current_link_width #",
	"set @ pci/sriov_totalvfs #",
	"stamp @",
	"traffic @/1 rx=#Mb/s ce=#%",
	"advance #s",
	"qp create @/1 RC:user count=2",
	"qp add @ 10# out_of_buffer #",
	"mr create @",
	"fail @ query_port EIO",
	"fail @ get_hw_stats EIO",
	"delay @ process_mad forever",
	"file @ * off",
	"file @ new/# text #",
	"file @/1 counters absent",
	"file @ device/vendor error EIO",
	"unplug @",
	"plug *",
};

/* What an administrator does over netlink or in sysfs. */
static void administer(struct rdmasim_device *dev, uint64_t *seed)
{
	struct rdmasim_port *port = dev->ports;
	uint32_t id;

	switch (next_random(seed) % 13) {
	case 0:
		if (port->stats)
			stats_switch(NO_WAIT, port, port->stats->count - 1, true);
		break;
	case 1:
		qp_counter_set_auto_mode(port, AUTO_BY_TYPE, false);
		break;
	case 2:
		qp_counter_bind_new(NO_WAIT, port, 100, &id);
		break;
	case 3:
		device_add_sub(NO_WAIT, dev, RDMASIM_SUB_DEVICE_SMI, "dev6");
		break;
	case 4:
		device_delete_sub(dev);
		break;
	case 5:
		soft_device_add(NO_WAIT, host, "siw", "dev7", "eth1");
		break;
	case 6:
		soft_device_delete(dev);
		break;
	case 7:
		host_set_exclusive(host, NO_WAIT, true);
		device_move_to_namespace(NO_WAIT, dev, false);
		break;
	case 8:
		host_set_privileged_qkey(host, true);
		break;
	case 9:
		device_set_dim(dev, !dev->dim);
		break;
	case 10:
		device_set_node_desc(NO_WAIT, dev, "written", 7);
		break;
	case 11:
		device_set_file_mode(dev, host_control(host)->device_directory(dev), 0700);
		break;
	default:
		read_error(format("%s/ports/1/hw_counters/rx_write_requests", dev->name));
	}
}

static void take_step(uint64_t *seed)
{
	const char *name = format("dev%" PRIu64, next_random(seed) % 8);
	struct rdmasim_device *dev = host_device_by_name(host, name);

	if (dev && next_random(seed) % 3 == 0)
		administer(dev, seed);
	else
		try_ctl(draw_action(actions, ARRAY_SIZE(actions), seed, name));
}

static void put_answer(struct text *out, const struct rdmasim_port *port, int command,
		       uint16_t flags)
{
	AUTO(text_free) struct text answers = { 0 };

	assert_int_equal(send_request(NO_WAIT, start_request(port, command, flags), &answers), 0);
	text_printf(out, "command %d: %zu %" PRIx64 "\n", command, answers.len,
		    hash_bytes(text_string(&answers), answers.len));
}

/* All files, all of netlink, and what a new QP gets. Only the time is left out. */
static const char *look(void)
{
	static const int queries[] = { RDMA_NLDEV_CMD_SYS_GET, RDMA_NLDEV_CMD_STAT_GET,
				       RDMA_NLDEV_CMD_STAT_GET_STATUS };
	static const int dumps[] = {
		RDMA_NLDEV_CMD_GET,	   RDMA_NLDEV_CMD_PORT_GET,   RDMA_NLDEV_CMD_RES_GET,
		RDMA_NLDEV_CMD_RES_QP_GET, RDMA_NLDEV_CMD_RES_MR_GET, RDMA_NLDEV_CMD_RES_PD_GET,
	};
	AUTO(text_free) struct text out = { 0 };
	const char *files = snapshot();
	const char *time = strstr(files, "\"time_ns\"");

	text_printf(&out, "%.*s%s", (int)(time - files), files, strchr(time, ','));
	text_put(&out, ctl("accesses --all"));
	text_put(&out, ctl("qp create dev1/1 RC:user"));
	vec_each(dev, &host->devices) {
		each_port(port, *dev) {
			text_printf(&out, "mode %d\n", port->qp_counter_mode);
			each_row(command, queries)
				put_answer(&out, port, *command, 0);
			each_row(command, dumps)
				put_answer(&out, port, *command, NLM_F_DUMP);
		}
	}
	return format("%s", out.data);
}

static void after_any_changes_the_host_is_a_fresh_one(void **state)
{
	const char *fresh;

	load(DEVICES);
	fresh = look();
	for (uint64_t first = 1; first <= SEEDS; first++) {
		uint64_t seed = first;

		load(DEVICES);
		for (int round = 0; round < ROUNDS; round++) {
			for (int step = 0; step < STEPS; step++)
				take_step(&seed);
			ctl("reset");
			if (!same(look(), fresh))
				fail_msg("seed %" PRIu64 ", round %d", first, round);
		}
	}
}

static const char *heard;

static void hear(struct observer *observer, const struct change *change)
{
	static const char *const kinds[] = { [CHANGE_REGISTER] = "register",
					     [CHANGE_UNREGISTER] = "unregister",
					     [CHANGE_RENAME] = "rename",
					     [CHANGE_NETDEV_ATTACH] = "attach" };

	if (change->dev)
		heard = format("%s%s %u %s, ", heard, kinds[change->kind], change->dev->index,
			       change->dev->name);
}

static const char *events_of_reset(void)
{
	struct observer observer = { .changed = hear };

	heard = "";
	assert_int_equal(world_observe(&host->world, &observer), 0);
	ctl("reset");
	world_unobserve(&host->world, &observer);
	return heard;
}

static void listeners_hear_only_of_the_differences(void **state)
{
	load(DEVICES);
	ctl("link */* down");
	assert_string_equal(events_of_reset(), "");

	ctl("unplug dev2,dev3");
	ctl("plug dev2");
	ctl("set dev4 name dev3");
	assert_int_equal(soft_device_add(NO_WAIT, host, "siw", "dev7", "eth1"), 0);
	assert_string_equal(events_of_reset(),
			    "unregister 7 dev7, unregister 6 dev2, rename 4 dev4, register 2 dev2, "
			    "register 3 dev3, attach 3 dev3, ");
	assert_string_equal(events_of_reset(), "");
}

static int register_agent(struct tree_file *umad)
{
	struct ib_user_mad_reg_req request = { .qpn = 1 };

	return umad->ops->ioctl(umad, NO_WAIT, IB_USER_MAD_REGISTER_AGENT, &request);
}

static void a_umad_device_stays_open_only_if_its_device_has_stayed(void **state)
{
	struct tree_file *stayed, *left;

	load(DEVICES);
	assert_int_equal(chardev_open(CHARDEV_UMAD, device("dev1"), port_of("dev1", 1), &stayed),
			 0);
	assert_int_equal(chardev_open(CHARDEV_UMAD, device("dev2"), port_of("dev2", 1), &left), 0);
	ctl("unplug dev2");
	ctl("reset");
	assert_int_equal(register_agent(stayed), 0);
	assert_int_equal(register_agent(left), -EPIPE);
	stayed->ops->close(stayed);
	left->ops->close(left);
}

static void the_clock_and_the_scenario_go_on(void **state)
{
	static const char scenario[] = "1s link dev/1 down\n2s reset\n4s set dev/1 lid 9";

	load("{model: connectx-7, name: dev, ports: [{traffic: {rx: 32b/s}}]}");
	assert_int_equal(host_load_scenario_text(host, "s", scenario, strlen(scenario), &last), 0);
	ctl("advance 3s");
	assert_string_equal(cat("dev/ports/1/state"), "4: ACTIVE");
	assert_int_equal(number("dev/ports/1/counters/port_rcv_data"), 1);
	ctl("reset");
	ctl("advance 2s");
	assert_int_equal(number("dev/ports/1/counters/port_rcv_data"), 2);
	assert_int_equal(number("dev/ports/1/lid"), 9);
}

static void a_driver_that_fails_leaves_the_host_as_it_was(void **state)
{
	const char *before;

	load_scripted((struct script){ 0 });
	ctl("file dev more text here");
	ctl("fail dev/1 query_port EIO");
	before = snapshot();
	script.probe = -EIO;
	assert_int_equal(try_ctl("reset"), -EIO);
	assert_string_equal(snapshot(), before);
	script.probe = 0;
	ctl("reset");
	assert_false(exists("dev/more"));
	assert_int_equal(script.probes, script.removes + 1);
}

/* clang-format off */
SUITE("reset",
	TEST(after_any_changes_the_host_is_a_fresh_one),
	TEST(listeners_hear_only_of_the_differences),
	TEST(a_umad_device_stays_open_only_if_its_device_has_stayed),
	TEST(the_clock_and_the_scenario_go_on),
	TEST(a_driver_that_fails_leaves_the_host_as_it_was))
