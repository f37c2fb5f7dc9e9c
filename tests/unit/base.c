/* The containers, and the parsers of values as people type them. */
#include "base/glob.h"
#include "base/path.h"
#include "support.h"

static void a_map_agrees_with_an_array_under_random_changes(void **state)
{
	AUTO(map_free) struct map map = { 0 };
	static char values[2];
	char *truth[300] = { 0 };
	size_t live = 0, visited = 0;
	uint64_t seed = 1;

	map_remove(&map, 7);
	for (int step = 0; step < 5000; step++) {
		uint64_t key = next_random(&seed) % ARRAY_SIZE(truth),
			 draw = next_random(&seed) % 3;

		live += (draw < 2) - (truth[key] != NULL);
		truth[key] = draw < 2 ? &values[draw] : NULL;
		if (truth[key])
			assert_int_equal(map_put(&map, key << 40, truth[key]), 0);
		else
			map_remove(&map, key << 40);
		assert_int_equal(map.len, live);
		for (key = 0; step % 50 == 0 && key < ARRAY_SIZE(truth); key++)
			assert_ptr_equal(map_get(&map, key << 40), truth[key]);
	}
	map_each(slot, &map)
		visited += slot->value == truth[slot->key >> 40];
	assert_int_equal(visited, live);
}

static void a_vec_keeps_its_order(void **state)
{
	VEC(int) vec = { 0 };

	assert_int_equal(vec_lower_bound(&vec, *it, 5), 0);
	for (int i = 0; i < 101; i++) {
		int value = i * 37 % 101;

		assert_int_equal(vec_insert(&vec, vec_lower_bound(&vec, *it, value), value), 0);
	}
	vec_remove(&vec, 0);
	vec_remove_value(&vec, 100);
	vec_remove_value(&vec, 1000);
	assert_int_equal(vec.len, 99);
	vec_each(item, &vec)
		assert_int_equal(*item, item - vec.items + 1);
	vec_free(&vec);
	assert_int_equal(vec.len, 0);
}

static int parse_any_number(const char *text, uint64_t *out, struct rdmasim_error *err)
{
	return parse_number(text, UINT64_MAX, out, err);
}

static int parse_bits(const char *text, uint64_t *out, struct rdmasim_error *err)
{
	struct rate rate;
	int ret = parse_rate(text, &rate, err);

	*out = rate.amount;
	return ret;
}

static void values_are_exact_or_refused_with_the_cause(void **state)
{
	static const struct {
		int (*parse)(const char *text, uint64_t *out, struct rdmasim_error *err);
		const char *text;
		uint64_t value;
		const char *cause;
	} cases[] = {
		{ parse_any_number, "010", 10 },
		{ parse_any_number, "0X1a", 26 },
		{ parse_any_number, "18446744073709551615", UINT64_MAX },
		{ parse_any_number, "18446744073709551616", .cause = "above the limit" },
		{ parse_any_number, "", .cause = "whole number" },
		{ parse_any_number, "0x", .cause = "whole number" },
		{ parse_any_number, "-1", .cause = "whole number" },
		{ parse_duration, "2.5s", 2500000000 },
		{ parse_duration, "0.1 ms", 100000 },
		{ parse_duration, "365d", 31536000000000000 },
		{ parse_duration, "0", 0 },
		{ parse_duration, "5", .cause = "not a duration" },
		{ parse_duration, "36501d", .cause = "100 years" },
		{ parse_share, "0.07", 70000000 },
		{ parse_share, "100%", SHARE_WHOLE },
		{ parse_share, "1.01", .cause = "more than 100%" },
		{ parse_bits, "100Gb/s", 100000000000 },
		{ parse_bits, "12.5GB/s", 100000000000 },
		{ parse_bits, "1.1 kbit/s", 1100 },
		{ parse_bits, "1GB", .cause = "ambiguous" },
		{ parse_bits, "100", .cause = "not a rate" },
		{ parse_guid, "0002:c903:00a1:b2c0", 0x0002c90300a1b2c0 },
		{ parse_guid, "0002:c903:00a1", .cause = "not a GUID" },
	};

	each_row(row, cases) {
		uint64_t value = 0;

		assert_int_equal(row->parse(row->text, &value, &last), row->cause ? -EINVAL : 0);
		if (row->cause)
			assert_contains(last.message, row->cause);
		else
			assert_int_equal(value, row->value);
	}
}

static void a_star_stops_at_a_slash(void **state)
{
	assert_true(glob_matches("mlx*_*", "mlx5_10"));
	assert_true(glob_matches("ports/*/rate*", "ports/12/rate"));
	assert_false(glob_matches("ports/*", "ports/1/rate"));
	assert_false(glob_matches("mlx5_?", "mlx5_0"));
}

static void a_relative_path_stays_below_its_directory(void **state)
{
	static const char *const bad[] = { "", "/a", "a/", "a//b", "..", "a/../b", "./a" };

	each_row(path, bad)
		assert_int_equal(path_check_relative(*path, &last), -EINVAL);
	assert_int_equal(path_check_relative("a/.../b c", &last), 0);
}

/* clang-format off */
SUITE("base",
	TEST(a_map_agrees_with_an_array_under_random_changes),
	TEST(a_vec_keeps_its_order),
	TEST(values_are_exact_or_refused_with_the_cause),
	TEST(a_star_stops_at_a_slash),
	TEST(a_relative_path_stays_below_its_directory))
