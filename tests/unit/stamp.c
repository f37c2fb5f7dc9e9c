/* The action `stamp`: each of its promises, on every model. */
#include "support.h"

#include "control/counter_values.h"
#include "hostfile/hostfile.h"
#include "model/pma.h"

#define ROUNDS 3
#define MIXED                                                                                 \
	"{model: connectx-7, count: 2}, {model: connectx-3, ports: [{}, {}]}, {model: efa}, " \
	"{model: connectx-6-dx, ports: [{counters_ext: true}]}"

static struct counter_rows rows_of_host(void)
{
	struct counter_rows rows = { 0 };

	vec_each(adapter, &host->world.adapters)
		assert_int_equal(counter_rows_add(&rows, *adapter), 0);
	return rows;
}

static unsigned int width_of(const struct counter_row *row)
{
	const char *name = after_prefix(row->path, "counters/");

	return name ? pma_fields[pma_find(name, NULL)].width ?: 32 : 32;
}

static bool is_total(const struct counter_row *row)
{
	return !after_prefix(row->path, "hw_counters/") &&
		(strstr(row->path, "/port_xmit_packets") || strstr(row->path, "/port_rcv_packets"));
}

static void check_value(const struct counter_row *row, uint64_t limit)
{
	unsigned int width = width_of(row);

	assert_in_range(row->value, width >= 16 ? 1000 : 2, MIN(limit, (1ULL << width) - 2));
	assert_int_equal(row->value % (is_total(row) ? 4 : 2), is_total(row) ? 2 : 1);
}

/* Returns how many counters there are. */
static size_t check_rounds(uint64_t limit)
{
	AUTO(counter_rows_free) struct counter_rows before = { 0 }, first = { 0 };
	struct map seen = { 0 };

	for (int round = 0; round < ROUNDS; round++) {
		struct counter_rows rows;

		ctl(format("stamp * %d", round));
		rows = rows_of_host();
		for (size_t i = 0; i < rows.list.len; i++) {
			const struct counter_row *row = &rows.list.items[i];

			check_value(row, limit);
			if (round > 0) {
				assert_int_not_equal(row->value, before.list.items[i].value);
				assert_int_not_equal(row->value, first.list.items[i].value);
			}
			if (width_of(row) < 16)
				continue;
			assert_true(round == 0 || row->value > before.list.items[i].value);
			assert_null(map_get(&seen, row->value));
			assert_int_equal(map_put(&seen, row->value, &seen), 0);
		}
		if (round == 0)
			first = rows_of_host();
		vec_free(&before.list);
		before = rows;
	}
	map_free(&seen);
	return first.list.len;
}

static void every_model_gets_values_that_keep_the_promises(void **state)
{
	size_t counters = 0;

	for (const struct builtin *model = builtin_models; model->name; model++) {
		load(format("{model: %s, count: 8}", model->name));
		counters += check_rounds(249999);
	}
	assert_true(counters > 3000);
	load("{model: connectx-7, count: 256}");
	assert_true(check_rounds(249999) > 12000);
	load(MIXED ", {model: connectx-8, smi_device: smi0}");
	assert_true(check_rounds(249999) > 300);
}

static void a_large_host_still_gets_values_of_their_own(void **state)
{
	load("{model: connectx-7, count: 1700}");
	check_rounds(UINT32_MAX);
}

static void narrow_fields_differ_within_a_port_and_as_far_as_they_can_on_the_host(void **state)
{
	load("{model: connectx-7, count: 40}");
	for (int round = 0; round < ROUNDS; round++) {
		AUTO(counter_rows_free) struct counter_rows rows = { 0 };
		size_t per_port;

		ctl(format("stamp * %d", round));
		rows = rows_of_host();
		per_port = rows.list.len / 40;
		for (size_t i = 0; i < rows.list.len; i++) {
			/* The odd values of 4 bits last for 3 ports, and those of 8 bits for 29. */
			size_t ports = width_of(&rows.list.items[i]) == 4 ? 3 : 29;
			size_t from = i < ports * per_port ? 0 : i - i % per_port;

			for (size_t other = from; other < i; other++)
				assert_true(rows.list.items[other].value !=
					    rows.list.items[i].value);
		}
	}
}

static void values_do_not_depend_on_the_targets_or_on_what_came_before(void **state)
{
	const char *all;

	load(MIXED);
	ctl("stamp * 1");
	all = ctl("get * ports/*/*counters*/*");

	load(MIXED);
	ctl("traffic mlx5_*/1 rx=50% tx=10% ce=1%");
	ctl("advance 1s");
	ctl("unplug mlx5_0");
	ctl("stamp mlx4_0/2 1");
	ctl("stamp mlx4_0/1,efa_0 1");
	ctl("stamp mlx5_2,mlx5_1/1 1");
	ctl("plug mlx5_0");
	ctl("stamp mlx5_0 1");
	ctl("advance 1s");
	assert_string_equal(ctl("get * ports/*/*counters*/*"), all);
}

static void only_the_targets_change(void **state)
{
	const char *status;

	load(MIXED);
	status = ctl("status");
	ctl("stamp mlx4_0/1");
	assert_true(number("mlx4_0/ports/1/hw_counters/rq_num_oos") > 1000);
	assert_int_equal(number("mlx4_0/ports/2/hw_counters/rq_num_oos"), 0);
	assert_int_equal(number("mlx4_0/hw_counters/rq_num_oos"), 0);
	assert_int_equal(number("mlx5_0/ports/1/counters/symbol_error"), 0);
	assert_string_equal(ctl("status"), status);
}

static void the_next_read_shows_the_listed_values(void **state)
{
	AUTO(counter_rows_free) struct counter_rows rows = { 0 };
	const char *accesses;

	load(MIXED);
	cat("mlx4_0/hw_counters/rq_num_lle");
	cat("mlx4_0/ports/2/hw_counters/rq_num_lle");
	assert_string_equal(warning_of("stamp mlx4_0"), "");
	accesses = ctl("accesses --all");
	assert_int_equal(counter_rows_add(&rows, device("mlx4_0")->adapter), 0);
	assert_string_equal(ctl("accesses --all"), accesses);
	assert_int_equal(rows.list.len, 2 * (21 + 23) + 25);
	vec_each(row, &rows.list) {
		const char *port = row->of_device ? "" : format("ports/%u/", row->port);

		assert_int_equal(number(format("mlx4_0/%s%s", port, row->path)), row->value);
	}
}

static void qp_counters_add_nothing_and_optional_counters_are_stamped(void **state)
{
	struct rdmasim_port *port;
	uint64_t plain;
	uint32_t id;
	long qpn;

	load("{model: connectx-6-dx}");
	port = port_of("mlx5_0", 1);
	assert_int_equal(set_optional(port, "cc_rx_ce_pkts", true), 0);
	ctl("stamp mlx5_0");
	assert_true(total(port, "cc_rx_ce_pkts") > 1000);
	plain = total(port, "out_of_buffer");
	qpn = strtol(ctl("qp create mlx5_0/1 RC"), NULL, 10);
	assert_int_equal(qp_counter_bind_new(NO_WAIT, port, qpn, &id), 0);
	ctl(format("qp add mlx5_0 %ld out_of_buffer 1000000", qpn));
	assert_int_equal(total(port, "out_of_buffer"), plain + 1000000);
	ctl("stamp mlx5_0");
	assert_int_equal(total(port, "out_of_buffer"), plain);
}

#define RAILS "model: connectx-7, ports: [{protocol: roce, netdev: {name: 'rail%d'}}]"

/* The others show what one of these, or the RDMA device, has counted. */
static bool is_own_counter(const struct counter_row *row)
{
	const char *name = after_prefix(row->path, "ethtool/");
	enum measure measure;

	if (!name)
		return !same(row->path, "statistics/rx_missed_errors");
	measure = ethtool_find(ethtool_counters(netdev_find(&host->world, row->netdev)), name, NULL)
			  ->source.measure;
	return measure != MEASURE_STATISTIC && measure != MEASURE_OUT_OF_BUFFER;
}

static void check_netdevs(void)
{
	struct map seen = { 0 };

	for (int round = 0; round < ROUNDS; round++) {
		AUTO(counter_rows_free) struct counter_rows rows = { 0 };
		size_t of_rdma;

		ctl(format("stamp * %d", round));
		rows = rows_of_host();
		of_rdma = rows.list.len;
		vec_each(adapter, &host->world.adapters)
			assert_int_equal(counter_rows_add_netdevs(&rows, *adapter), 0);
		assert_true(rows.list.len > of_rdma + 600);
		vec_each(row, &rows.list) {
			if (row->netdev ? !is_own_counter(row) : width_of(row) < 16)
				continue;
			assert_true(!row->netdev || row->value > 250000);
			assert_null(map_get(&seen, row->value));
			assert_int_equal(map_put(&seen, row->value, &seen), 0);
		}
	}
	map_free(&seen);
}

static void netdevs_get_values_that_no_other_counter_has(void **state)
{
	load("{count: 8, " RAILS "}");
	check_netdevs();
	load("{count: 2, " RAILS "}, {model: connectx-7, count: 600}");
	check_netdevs();
}

static void a_netdevs_values_depend_on_nothing_that_came_before(void **state)
{
	const char *counters, *statistics;

	load("{count: 2, " RAILS "}");
	ctl("stamp * 1");
	counters = ctl("get rail1 ethtool/*");
	statistics = ctl("get rail1 statistics/*");

	load("{count: 2, " RAILS "}");
	ctl("traffic rail1 rx=50% pause=10%");
	ctl("add rail1 ethtool/rx_crc_errors_phy 7");
	ctl("advance 1s");
	ctl("unbind mlx5_0");
	ctl("stamp mlx5_1 2");
	ctl("stamp rail1 1");
	ctl("advance 1s");
	assert_string_equal(ctl("get rail1 ethtool/*"), counters);
	assert_string_equal(ctl("get rail1 statistics/*"), statistics);
}

static void a_round_past_the_last_is_refused(void **state)
{
	load(MIXED);
	assert_int_equal(try_ctl("stamp * 3"), -EINVAL);
	assert_contains(last.message, "0, 1 or 2");
}

/* clang-format off */
SUITE("stamp",
	TEST(every_model_gets_values_that_keep_the_promises),
	TEST(a_large_host_still_gets_values_of_their_own),
	TEST(narrow_fields_differ_within_a_port_and_as_far_as_they_can_on_the_host),
	TEST(values_do_not_depend_on_the_targets_or_on_what_came_before),
	TEST(only_the_targets_change),
	TEST(the_next_read_shows_the_listed_values),
	TEST(qp_counters_add_nothing_and_optional_counters_are_stamped),
	TEST(netdevs_get_values_that_no_other_counter_has),
	TEST(a_netdevs_values_depend_on_nothing_that_came_before),
	TEST(a_round_past_the_last_is_refused))
