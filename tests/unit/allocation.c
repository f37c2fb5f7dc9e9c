/*
 * A failure of any one allocation leaves no trace, and the same call then works. The linker sends
 * the library's allocations here; a leak is for LeakSanitizer to find.
 */
#include "fake_client.h"

static long countdown; /* the allocation that brings it to 0 fails */

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses the names */
#define WRAP(type, name, parameters, arguments)                                        \
	type __real_##name parameters;                                                 \
	__attribute__((used)) type __wrap_##name parameters;                           \
	type __wrap_##name parameters                                                  \
	{                                                                              \
		return countdown && --countdown == 0 ? NULL : __real_##name arguments; \
	}
WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *old, size_t size), (old, size))
WRAP(char *, strdup, (const char *text), (text))
WRAP(char *, strndup, (const char *text, size_t len), (text, len))
/* NOLINTEND(bugprone-reserved-identifier) */

#define SMALL "ports: [{gid_table_size: 2, pkey_table_size: 2, count: 2}]"

static const char *line; /* for run_line() */

static const char *whole_state(void)
{
	const char *state = snapshot();

	vec_each(dev, &host->devices) {
		for (int kind = 0; kind < RESOURCE_KINDS; kind++)
			state = format("%s %zu", state, (*dev)->resources[kind].all.len);
		state = format("%s %zu %d", state, (*dev)->qp_counters_by_id.len,
			       (*dev)->ports->qp_counter_mode);
	}
	return state;
}

/* A failure that the core tolerates, such as that of a history set, lets @attempt succeed. */
static void fail_each_allocation(void (*prepare)(void), int (*attempt)(void))
{
	int refusals = 0;

	for (long nth = 1;; nth++) {
		const char *before;
		bool reached;
		int ret;

		end_test(NULL);
		prepare();
		before = whole_state();
		countdown = nth;
		ret = attempt();
		reached = !countdown;
		countdown = 0;
		if (!reached) {
			assert_int_equal(ret, 0);
			break;
		}
		if (ret == 0)
			continue;
		refusals++;
		if (ret != -ENOMEM || !same(whole_state(), before))
			fail_msg("%s, allocation %ld: %d (%s), or a trace", line, nth, ret,
				 last.message);
		assert_int_equal(attempt(), 0);
	}
	assert_true(refusals > 0);
}

static void prepare_unplugged(void)
{
	load("{driver: mlx5, " SMALL "}, {driver: mlx4, " SMALL "}, {driver: generic, name: odd, "
	     "hw_counters: {a: 0}, ports: [{protocol: roce, moves: {loss: [hw_counters/a]}}]}");
	ctl("unplug *");
}

static void prepare_plugged(void)
{
	load("{driver: mlx5, firmware: {multiplane: true}, " SMALL "}");
	ctl("qp create mlx5_0/1 RC");
}

static int run_line(void)
{
	return try_ctl(line);
}

static int enable(void)
{
	return set_optional(port_of("mlx5_0", 1), "cc_rx_ce_pkts", true);
}

static int bind_qp(void)
{
	uint32_t id;

	return qp_counter_bind_new(NO_WAIT, port_of("mlx5_0", 1), 100, &id);
}

static int add_sub_device(void)
{
	return device_add_sub(NO_WAIT, device("mlx5_0"), 1, "smi0");
}

static void a_registration_is_whole_or_not_at_all(void **state)
{
	line = "plug *";
	fail_each_allocation(prepare_unplugged, run_line);
	line = "a sub-device";
	fail_each_allocation(prepare_plugged, add_sub_device);
}

static void an_enable_is_whole_or_not_at_all(void **state)
{
	line = "enable";
	fail_each_allocation(prepare_plugged, enable);
}

static void a_bind_is_whole_or_not_at_all(void **state)
{
	line = "bind";
	fail_each_allocation(prepare_plugged, bind_qp);
}

static void a_verb_is_whole_or_not_at_all(void **state)
{
	static const char *const lines[] = {
		"file */* new/file text x",
		"set */* gids/1 fe80::1 RoCE v2",
		"set */* pkeys/1 0x8001",
		"traffic */* tx=1Gb/s",
		"delay * query_port 1s",
		"fail * netlink:PORT_GET EIO after=1 times=2",
		"fail - netlink:SYS_GET EIO",
		"file */* rate delay 1s",
		"unplug * after=3",
		"advance 1s",
		"file */* rate off",
		"link */* up rate=56 Gb/sec (4X FDR)",
		"qp create */* RC count=2",
		"mr create * count=100",
		"reset",
	};

	each_row(each, lines) {
		line = *each;
		fail_each_allocation(prepare_plugged, run_line);
	}
}

/* Makes one object of each kind that needs more than its own memory. */
static int make_objects(struct fake_client *client)
{
	const struct verbs_region region = fake_region(client, 0, 1, 0);
	const struct verbs_qp_plan plan = fake_qp_plan(client, IBV_QPT_UD);
	const union ibv_gid group = { .raw = { 0xff } };
	struct verbs_mr *mr;
	struct verbs_mw *mw;
	struct verbs_qp *qp;
	int ret = verbs_alloc_mw(client->pd, IBV_MW_TYPE_1, &mw);

	if (ret == 0)
		ret = verbs_reg_mr(NO_WAIT, &region, &mr);
	if (ret == 0)
		ret = verbs_create_qp(NO_WAIT, &plan, &qp);
	if (ret == 0)
		ret = verbs_attach_multicast(qp, &group, 0);
	return ret;
}

static void a_programs_object_is_whole_or_not_at_all(void **state)
{
	int ret = -ENOMEM;

	for (long nth = 1; ret != 0; nth++) {
		load("{model: rxe, name: soft, ports: [{netdev: a}]}");
		AUTO(fake_client_close) struct fake_client *client = fake_client_open("soft", NULL);
		const struct verbs_device *verbs = device("soft")->verbs;
		const uint32_t *counts = verbs->counts;

		countdown = nth;
		ret = make_objects(client);
		countdown = 0;
		assert_true(ret == -ENOMEM || (ret == 0 && nth > 1));
		assert_int_equal(verbs->qps.len, counts[VERBS_QP]);
		assert_int_equal(verbs->regions.len, counts[VERBS_MW] + counts[VERBS_MR]);
		assert_int_equal(client->pd->object.users, verbs->regions.len + verbs->qps.len);
		assert_int_equal(device("soft")->resources[RDMASIM_RES_MR].all.len,
				 counts[VERBS_MR]);
	}
}

/* clang-format off */
SUITE("allocation",
	TEST(a_registration_is_whole_or_not_at_all),
	TEST(an_enable_is_whole_or_not_at_all),
	TEST(a_bind_is_whole_or_not_at_all),
	TEST(a_programs_object_is_whole_or_not_at_all),
	TEST(a_verb_is_whole_or_not_at_all))
