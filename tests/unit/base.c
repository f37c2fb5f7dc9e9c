/* The containers, and the parsers of values as people type them. */
#include <fnmatch.h>

#include "base/glob.h"
#include "base/list.h"
#include "base/multimap.h"
#include "base/path.h"
#include "base/string_pool.h"
#include "base/text_index.h"
#include "support.h"

#define KEY_COUNT 300

/* The keys differ only in their high bits, which a weak hash would ignore. */
#define KEY_SHIFT 40

static void assert_map_holds(const struct map *map, char *const truth[KEY_COUNT])
{
	for (uint64_t index = 0; index < KEY_COUNT; index++)
		assert_ptr_equal(map_get(map, index << KEY_SHIFT), truth[index]);
}

static void a_map_agrees_with_an_array_under_random_changes(void **state)
{
	AUTO(map_free) struct map map = { 0 };
	static char first, second;
	char *const choices[] = { &first, &second, NULL }; /* NULL removes the key. */
	char *truth[KEY_COUNT] = { 0 };
	size_t live = 0;
	size_t visited = 0;
	uint64_t seed = 1;

	map_remove(&map, 7);
	for (int step = 0; step < 5000; step++) {
		uint64_t index = next_random(&seed) % KEY_COUNT;
		char *value = choices[next_random(&seed) % ARRAY_SIZE(choices)];

		if (truth[index])
			live--;
		truth[index] = value;
		if (value) {
			assert_int_equal(map_put(&map, index << KEY_SHIFT, value), 0);
			live++;
		} else {
			map_remove(&map, index << KEY_SHIFT);
		}
		assert_int_equal(map.len, live);
		if (step % 50 == 0)
			assert_map_holds(&map, truth);
	}
	map_each(slot, &map) {
		assert_ptr_equal(slot->value, truth[slot->key >> KEY_SHIFT]);
		visited++;
	}
	assert_int_equal(visited, live);
}

#define ID_COUNT 3000 /* enough for several blocks */

static void assert_table_holds(const struct id_table *table, char *const truth[ID_COUNT])
{
	struct id_cursor cursor = { .table = table };
	const char *highest = NULL;
	uint32_t after_previous = 0;
	size_t position = 0;

	for (uint32_t id = 0; id < ID_COUNT; id++) {
		struct id_cursor sought = id_table_seek(table, position);

		highest = truth[id] ?: highest;
		assert_ptr_equal(id_table_get(table, id), truth[id]);
		assert_ptr_equal(id_table_at_most(table, id), highest);
		if (!truth[id])
			continue;
		assert_ptr_equal(id_table_at_least(table, after_previous), truth[id]);
		after_previous = id + 1;
		assert_ptr_equal(id_cursor_next(&cursor), truth[id]);
		assert_ptr_equal(id_cursor_next(&sought), truth[id]);
		position++;
	}
	assert_null(id_cursor_next(&cursor));
	assert_int_equal(table->len, position);
}

static void an_id_table_agrees_with_an_array_as_it_fills_and_empties(void **state)
{
	static char items[ID_COUNT];
	char *truth[ID_COUNT] = { 0 };
	struct id_table table = { 0 };
	uint64_t seed = 1;

	for (int step = 0; step < 4 * ID_COUNT; step++) {
		uint32_t id = next_random(&seed) % ID_COUNT;

		if (!truth[id]) {
			truth[id] = &items[id];
			assert_int_equal(id_table_add(&table, id, truth[id]), 0);
		} else if (step % 4 == 0) {
			id_table_remove(&table, id, TAKE(truth[id]));
		}
		if (step % 500 == 0)
			assert_table_holds(&table, truth);
	}
	for (uint32_t step = 0; step < ID_COUNT; step++) {
		uint32_t id = (step + ID_COUNT / 3) % ID_COUNT;

		id_table_remove(&table, id, TAKE(truth[id]));
		if (step % 250 == 0)
			assert_table_holds(&table, truth);
	}
	assert_table_holds(&table, truth);
	assert_null(table.blocks.items);
}

static void a_table_of_few_items_finds_them_too(void **state)
{
	static char *truth[ID_COUNT];
	static char items[3];
	struct id_table table = { 0 };
	uint64_t seed = 5;

	for (int step = 0; step < 100; step++) {
		uint32_t which = next_random(&seed) % ARRAY_SIZE(items);
		uint32_t id = 2 * which + 1;

		if (truth[id]) {
			id_table_remove(&table, id, TAKE(truth[id]));
		} else {
			truth[id] = &items[which];
			assert_int_equal(id_table_add(&table, id, truth[id]), 0);
		}
		assert_table_holds(&table, truth);
	}
	id_table_free(&table);
}

static void a_pooled_string_goes_with_its_last_user(void **state)
{
	struct string_pool pool = { 0 };
	const char *first = string_pool_hold(&pool, "state");

	assert_ptr_equal(string_pool_hold(&pool, format("%s", "state")), first);
	assert_string_equal(string_pool_hold(&pool, "rate"), "rate");
	string_pool_drop(&pool, first);
	assert_string_equal(first, "state");
	assert_int_equal(pool.chains.len, 2);
	string_pool_drop(&pool, first);
	assert_int_equal(pool.chains.len, 1);
	string_pool_free(&pool);
}

static void a_multimap_keeps_each_keys_items_in_order(void **state)
{
	struct multimap map = { 0 };
	const char *order = "";

	assert_int_equal(multimap_add(&map, 7, 2, "b"), 0);
	assert_int_equal(multimap_add(&map, 8, 1, "x"), 0);
	assert_int_equal(multimap_add(&map, 7, 3, "c"), 0);
	assert_int_equal(multimap_add(&map, 7, 1, "a"), 0);
	multimap_remove(&map, 7, 3, "another item");
	multimap_remove(&map, 8, 1, id_table_get(multimap_get(&map, 8), 1));
	id_table_each(const char, item, multimap_get(&map, 7))
		order = format("%s%s", order, item);
	assert_string_equal(order, "abc");
	assert_int_equal(multimap_get(&map, 8)->len, 0);
	assert_int_equal(map.tables.len, 1);
	multimap_free(&map);
}

static void a_vec_keeps_its_order(void **state)
{
	VEC(int) vec = { 0 };

	assert_int_equal(vec_lower_bound(&vec, *it, 5), 0);
	/* This inserts each number from 0 to 100 once, in a scrambled order. */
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

static int parse_bit_rate(const char *text, uint64_t *out, struct rdmasim_error *err)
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
		const char *cause; /* a part of the error message, or NULL if the text is valid */
	} cases[] = {
		{ .parse = parse_any_number, .text = "010", .value = 10 },
		{ .parse = parse_any_number, .text = "0X1a", .value = 26 },
		{ .parse = parse_any_number, .text = "18446744073709551615", .value = UINT64_MAX },
		{ .parse = parse_any_number,
		  .text = "18446744073709551616",
		  .cause = "above the limit" },
		{ .parse = parse_any_number, .text = "", .cause = "whole number" },
		{ .parse = parse_any_number, .text = "0x", .cause = "whole number" },
		{ .parse = parse_any_number, .text = "-1", .cause = "whole number" },
		{ .parse = parse_duration, .text = "2.5s", .value = 2500000000 },
		{ .parse = parse_duration, .text = "0.1 ms", .value = 100000 },
		{ .parse = parse_duration, .text = "365d", .value = 31536000000000000 },
		{ .parse = parse_duration, .text = "0", .value = 0 },
		{ .parse = parse_duration, .text = "5", .cause = "not a duration" },
		{ .parse = parse_duration, .text = "36501d", .cause = "100 years" },
		{ .parse = parse_share, .text = "0.07", .value = 70000000 },
		{ .parse = parse_share, .text = "100%", .value = SHARE_WHOLE },
		{ .parse = parse_share, .text = "1.01", .cause = "more than 100%" },
		{ .parse = parse_bit_rate, .text = "100Gb/s", .value = 100000000000 },
		{ .parse = parse_bit_rate, .text = "12.5GB/s", .value = 100000000000 },
		{ .parse = parse_bit_rate, .text = "1.1 kbit/s", .value = 1100 },
		{ .parse = parse_bit_rate, .text = "1GB", .cause = "ambiguous" },
		{ .parse = parse_bit_rate, .text = "100", .cause = "not a rate" },
		{ .parse = parse_guid, .text = "0002:c903:00a1:b2c0", .value = 0x0002c90300a1b2c0 },
		{ .parse = parse_guid, .text = "0002:c903:00a1", .cause = "not a GUID" },
	};

	each_row(row, cases) {
		uint64_t value = 0;
		int ret = row->parse(row->text, &value, &last);

		if (row->cause) {
			assert_int_equal(ret, -EINVAL);
			assert_contains(last.message, row->cause);
		} else {
			assert_int_equal(ret, 0);
			assert_int_equal(value, row->value);
		}
	}
}

static void a_star_stops_at_a_slash(void **state)
{
	assert_true(glob_matches("mlx*_*", "mlx5_10"));
	assert_true(glob_matches("ports/*/rate*", "ports/12/rate"));
	assert_false(glob_matches("ports/*", "ports/1/rate"));
	assert_false(glob_matches("mlx5_?", "mlx5_0"));
}

static const char *draw_text(uint64_t *seed, const char *alphabet)
{
	char text[9] = "";

	for (size_t len = 1 + next_random(seed) % (sizeof(text) - 1); len > 0; len--)
		text[len - 1] = alphabet[next_random(seed) % strlen(alphabet)];
	return format("%s", text);
}

/* The texts at odd positions have been removed from @index. */
static void assert_no_match_is_missed(const struct text_index *index, const char *texts[KEY_COUNT],
				      const char *pattern, enum pattern_syntax syntax)
{
	const struct id_table *found = text_index_search(index, pattern, syntax);

	assert_int_equal(found != NULL, text_index_helps(pattern, syntax));
	for (uint32_t i = 0; found && i < KEY_COUNT; i++) {
		bool matches = glob_matches(pattern, texts[i]);

		if (syntax == PATTERN_FNMATCH)
			matches = fnmatch(pattern, texts[i], FNM_PATHNAME | FNM_NOESCAPE) == 0;
		if (i % 2)
			assert_null(id_table_get(found, i));
		else if (matches && !id_table_get(found, i))
			fail_msg("'%s' matches '%s'", pattern, texts[i]);
	}
}

static void a_text_index_gives_all_that_a_pattern_matches(void **state)
{
	struct text_index index = { .is_kept = true };
	const char *texts[KEY_COUNT];
	uint64_t seed = 1;

	for (uint32_t i = 0; i < KEY_COUNT; i++) {
		texts[i] = draw_text(&seed, "aaaabbbb/[]");
		text_index_add(&index, texts[i], i, &texts[i]);
	}
	for (uint32_t i = 1; i < KEY_COUNT; i += 2)
		text_index_remove(&index, texts[i], i, &texts[i]);
	for (int round = 0; round < 20000; round++) {
		const char *pattern = draw_text(&seed, "aaabbb/**??[[]]!^");

		assert_no_match_is_missed(&index, texts, pattern, PATTERN_GLOB);
		assert_no_match_is_missed(&index, texts, pattern, PATTERN_FNMATCH);
	}
	text_index_free(&index);
}

static void a_text_index_gives_few_others(void **state)
{
	static const char *const patterns[] = { "mlx5_123?", "*_1234", "*123*", "mlx5_[0-7]" };
	struct text_index index = { .is_kept = true };

	for (uint32_t i = 0; i < 4000; i++)
		text_index_add(&index, format("mlx5_%u", i), i, &index);
	each_row(pattern, patterns)
		assert_in_range(text_index_search(&index, *pattern, PATTERN_FNMATCH)->len, 1, 14);
	text_index_free(&index);
}

static void a_relative_path_stays_below_its_directory(void **state)
{
	static const char *const bad[] = { "", "/a", "a/", "a//b", "..", "a/../b", "./a" };

	each_row(path, bad)
		assert_int_equal(path_check_relative(*path, &last), -EINVAL);
	assert_int_equal(path_check_relative("a/.../b c", &last), 0);
}

struct letter {
	char value;
	LIST_LINKS(struct letter) links;
};
LIST(letters, struct letter);

static void assert_spells(const struct letters *list, const char *word)
{
	const struct letter *previous = NULL;

	list_each(letter, list, links) {
		assert_int_equal(letter->value, *word++);
		assert_ptr_equal(letter->links.previous, previous);
		previous = letter;
	}
	assert_string_equal(word, "");
	assert_ptr_equal(list->last, previous);
}

static void a_list_keeps_its_order_wherever_an_item_is_removed(void **state)
{
	struct letter letters[] = { { 'a' }, { 'b' }, { 'c' }, { 'd' } };
	struct letters list = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(letters); i++)
		list_append(&list, &letters[i], links);
	list_remove(&list, &letters[1], links);
	assert_spells(&list, "acd");
	list_remove(&list, &letters[3], links);
	list_remove(&list, &letters[0], links);
	assert_spells(&list, "c");
	list_remove(&list, &letters[2], links);
	assert_spells(&list, "");
	list_append(&list, &letters[1], links);
	assert_spells(&list, "b");
}

/* clang-format off */
SUITE("base",
	TEST(a_map_agrees_with_an_array_under_random_changes),
	TEST(an_id_table_agrees_with_an_array_as_it_fills_and_empties),
	TEST(a_table_of_few_items_finds_them_too),
	TEST(a_pooled_string_goes_with_its_last_user),
	TEST(a_multimap_keeps_each_keys_items_in_order),
	TEST(a_vec_keeps_its_order),
	TEST(a_list_keeps_its_order_wherever_an_item_is_removed),
	TEST(values_are_exact_or_refused_with_the_cause),
	TEST(a_star_stops_at_a_slash),
	TEST(a_text_index_gives_all_that_a_pattern_matches),
	TEST(a_text_index_gives_few_others),
	TEST(a_relative_path_stays_below_its_directory))
