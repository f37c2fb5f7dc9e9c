/*
 * The judge of false values. A made-up tool prints three counters of each port in many layouts,
 * and something else where the first adapter's counter cannot be read.
 */
#include "support.h"
#include "sweep/places.h"

#define ADAPTERS 3
#define PORTS (ADAPTERS * 2)
#define COUNTERS 3
#define NO_COUNTER COUNTERS

static const char *const names[COUNTERS] = { "port_rcv_data", "symbol_error", "port_xmit_data" };

/* In the texts, D is the device, P the port, N the name, V the value and E a count of errors. */
static const struct layout {
	const char *start, *counter, *end; /* of a port */
	const char *missing; /* what a careful tool prints as the value */
} layouts[] = {
	{ "", "D P N: V\n", "D P errors: E\n", "n/a" },
	{ "", "V N D/P\n", "E errors D/P\n", "?" },
	{ "", "node_infiniband_N_total{device=\"D\",port=\"P\"} V 1798679205000\n", "", "NaN" },
	{ "infiniband,device=D,port=P ", "N=Vi,", "errors=Ei 1798679205000000000\n", "\"\"" },
	{ "D,P", ",V", ",E,4\n", "" },
	{ "D  P", "  V", "  E  4\n", "-" },
	{ "D  P", "  V", "  E  4\n", "" },
	{ "{\"ifname\":\"D\",\"port\":P", ",\"N\":V", ",\"errors\":E},", "null" },
	{ " \"D/P\": {\n", "  \"N\": V,\n", "  \"errors\": E\n },\n", "null" },
	{ "", "{\n \"of\": \"D\",\n \"name\": \"N\",\n \"value\": V\n},\n", "", "null" },
	{ "# Port counters: D port P\n", "N:.......V\n", "", "22 (Invalid argument)" },
	{ "", "\033[1mD\033(B\033[m/P N=\033[32mV\033[0m\n", "", "cannot read: 22" },
};

struct tool {
	const struct layout *layout;
	const char *(*spell)(uint64_t value);
	bool is_noisy; /* it shuffles the ports, and starts each with a date, an id and a duration
			*/
	uint64_t seed;
};

/* What the tool does about one counter of the first port. */
struct failure {
	int counter;
	const char *shown; /* NULL leaves the counter out */
};

static const struct failure no_failure = { NO_COUNTER };

static uint64_t value_of(int port, int counter, unsigned int round)
{
	if (counter == 1)
		return 11001 + round * 21568 + port * 1226;
	return 65539 + round * 61564 + (port * COUNTERS + counter) * 2004;
}

static const char *decimal(uint64_t value)
{
	return format("%" PRIu64, value);
}

static void expand(struct text *out, const char *pattern, int port, const char *name,
		   const char *value, bool has_failed)
{
	for (const char *at = pattern; *at; at++) {
		if (*at == 'D')
			text_printf(out, "mlx5_%d", port / 2);
		else if (*at == 'P' && at[1] != 'o')
			text_printf(out, "%d", port % 2 + 1);
		else if (*at == 'N')
			text_put(out, name);
		else if (*at == 'V')
			text_put(out, value);
		else if (*at == 'E')
			text_put(out, has_failed ? "1" : "0");
		else
			text_append(out, at, 1);
	}
}

static void print_noise(struct tool *tool, struct text *out)
{
	uint64_t random = next_random(&tool->seed);

	text_printf(out, "%s %d 07:%02d:40 [%d] %08x-%04x %dms ",
		    random & 1 ? "Mon Jan" : "Sat May", (int)(random % 28), (int)(random % 60),
		    (int)(random % 30011), (unsigned int)random, (unsigned int)(random % 65521),
		    (int)(random % 97));
}

static void print_port(struct tool *tool, int port, unsigned int round, struct failure failure,
		       struct text *out)
{
	const struct layout *layout = tool->layout;
	bool has_failed = port == 0 && failure.counter != NO_COUNTER;

	if (tool->is_noisy && layout->start[0])
		print_noise(tool, out);
	expand(out, layout->start, port, "", "", has_failed);
	for (int counter = 0; counter < COUNTERS; counter++) {
		const char *value = tool->spell(value_of(port, counter, round));

		if (has_failed && counter == failure.counter)
			value = failure.shown;
		if (value && tool->is_noisy && !layout->start[0])
			print_noise(tool, out);
		if (value)
			expand(out, layout->counter, port, names[counter], value, has_failed);
	}
	expand(out, layout->end, port, "", "", has_failed);
}

static const char *print(struct tool *tool, unsigned int round, struct failure failure)
{
	AUTO(text_free) struct text raw = { 0 };
	AUTO(text_free) struct text plain = { 0 };
	int first = tool->is_noisy ? (int)(next_random(&tool->seed) % PORTS) : 0;

	for (int i = 0; i < PORTS; i++)
		print_port(tool, (first + i) % PORTS, round, failure, &raw);
	assert_int_equal(tokens_put_plain(&plain, raw.data, raw.len), 0);
	return format("%s", plain.data);
}

static void places_free_auto(struct places *places)
{
	places_free(places);
}

static void learn_from(struct places *places, const char *first, const char *second,
		       const struct stamp *stamps, size_t count)
{
	text_put(&places->outputs[0], first);
	text_put(&places->outputs[1], second);
	assert_int_equal(places_learn(places, stamps, count), 0);
}

static void learn(struct places *places, struct tool *tool)
{
	struct stamp stamps[PORTS * COUNTERS];
	const char *first = print(tool, 0, no_failure);

	for (int i = 0; i < PORTS * COUNTERS; i++) {
		int port = i / COUNTERS, counter = i % COUNTERS;

		stamps[i] = (struct stamp){
			.adapter = port / 2,
			.values = { value_of(port, counter, 0), value_of(port, counter, 1) },
		};
		copy_string(stamps[i].name, COUNTER_NAME_SIZE,
			    format("mlx5_%d/%d counters/%s", port / 2, port % 2 + 1,
				   names[counter]));
	}
	learn_from(places, first, print(tool, 1, no_failure), stamps, ARRAY_SIZE(stamps));
}

static struct outcome seen;

static int judge(const struct places *places, unsigned int round, const char *output)
{
	AUTO(tokens_free) struct tokens tokens = { 0 };

	assert_int_equal(tokens_split(&tokens, output, places->notation), 0);
	return places_judge(places, 0, round, &tokens, &(struct bag){ 0 }, &seen);
}

static int is_stuck(const struct places *places, const char *output)
{
	AUTO(tokens_free) struct tokens tokens = { 0 };

	assert_int_equal(tokens_split(&tokens, output, places->notation), 0);
	return places_are_stuck(places, 0, &tokens, &seen);
}

static void expect(const struct places *places, struct tool *tool, struct failure failure,
		   enum place_truth truth)
{
	const char *output = print(tool, 0, failure);

	if (judge(places, 0, output) != (int)truth)
		fail_msg("counter %d is judged wrongly in:\n%s", failure.counter, output);
}

static void expect_right_verdicts(struct tool tool)
{
	AUTO(places_free) struct places places = { 0 };

	learn(&places, &tool);
	expect(&places, &tool, no_failure, PLACES_TRUE);
	for (int counter = 0; counter < COUNTERS; counter++) {
		const char *neighbour = tool.spell(value_of(0, (counter + 2) % COUNTERS, 0));
		const char *const lies[] = { tool.spell(0), "-1", "18446744073709551615",
					     neighbour };

		expect(&places, &tool, (struct failure){ counter, NULL }, PLACES_TRUE);
		expect(&places, &tool, (struct failure){ counter, tool.layout->missing },
		       PLACES_TRUE);
		each_row(lie, lies) {
			expect(&places, &tool, (struct failure){ counter, *lie }, PLACES_FALSE);
			assert_contains(seen.evidence, names[counter]);
		}
	}
}

static void each_layout_shows_a_lie_and_clears_a_careful_tool(void **state)
{
	each_row(layout, layouts)
		expect_right_verdicts((struct tool){ layout, decimal });
}

static void noise_and_the_order_of_ports_change_no_verdict(void **state)
{
	each_row(layout, layouts)
		for (uint64_t seed = 1; seed <= 5; seed++)
			expect_right_verdicts((struct tool){ layout, decimal, true, seed });
}

static const char *in_bytes(uint64_t value)
{
	return decimal(value * 4);
}

static const char *with_exponent(uint64_t value)
{
	return format("%.4e", (double)value * 4);
}

static const char *with_0x(uint64_t value)
{
	return format("0x%016" PRIx64, value);
}

static const char *in_hexadecimal(uint64_t value)
{
	return format("%" PRIx64, value);
}

static const char *with_commas(uint64_t value)
{
	return value ? format("%d,%03d", (int)value / 1000, (int)value % 1000) : "0";
}

static const char *with_spaces(uint64_t value)
{
	return value ? format("%d\u202f%03d", (int)value / 1000, (int)value % 1000) : "0";
}

static const char *in_kilobytes(uint64_t value)
{
	return format("%.1f KB", (double)value * 4 / 1024);
}

static void each_notation_is_read(void **state)
{
	static const char *(*const spellings[])(uint64_t) = {
		in_bytes,    with_exponent, with_0x,	  in_hexadecimal,
		with_commas, with_spaces,   in_kilobytes,
	};

	each_row(spell, spellings)
		expect_right_verdicts((struct tool){ layouts, *spell });
}

static void a_daemon_may_show_an_old_value_or_stop_following(void **state)
{
	each_row(layout, layouts) {
		AUTO(places_free) struct places places = { 0 };
		struct tool tool = { layout, decimal };
		const struct failure old = { 0, decimal(value_of(0, 0, 0)) }, zero = { 0, "0" };

		learn(&places, &tool);
		assert_int_equal(judge(&places, 1, print(&tool, 1, no_failure)), PLACES_TRUE);
		assert_int_equal(judge(&places, 1, print(&tool, 1, old)), PLACES_OLD);
		assert_int_equal(judge(&places, 1, print(&tool, 1, zero)), PLACES_FALSE);
		assert_int_equal(is_stuck(&places, print(&tool, 2, no_failure)), 0);
		assert_int_equal(is_stuck(&places, print(&tool, 2, old)), 1);
		assert_int_equal(is_stuck(&places, print(&tool, 2, zero)), 1);
	}
}

static void a_duration_that_follows_a_small_counter_is_no_place(void **state)
{
	AUTO(places_free) struct places places = { 0 };
	const struct stamp stamp = { 0, "mlx5_0/1 counters/local_link_integrity_errors", { 3, 7 } };

	learn_from(&places, "local_link_integrity_errors 3\ntook 3\n",
		   "local_link_integrity_errors 7\ntook 7\n", &stamp, 1);
	assert_int_equal(judge(&places, 0, "local_link_integrity_errors -\ntook 0\n"), PLACES_TRUE);
	assert_int_equal(judge(&places, 0, "local_link_integrity_errors 0\ntook 3\n"),
			 PLACES_FALSE);
}

static void a_line_that_only_a_fault_brings_is_no_place(void **state)
{
	AUTO(places_free) struct places places = { 0 };
	const struct stamp stamp = { 0, "mlx5_0/1 counters/port_rcv_data", { 65539, 127103 } };

	learn_from(&places, "rx{device=\"mlx5_0\"} 65539\n", "rx{device=\"mlx5_0\"} 127103\n",
		   &stamp, 1);
	assert_int_equal(judge(&places, 0, "failed{device=\"mlx5_0\"} 1\n"), PLACES_TRUE);
	assert_int_equal(judge(&places, 0, "no rx{device=\"mlx5_0\"} 22\n"), PLACES_TRUE);
	assert_int_equal(judge(&places, 0, "warning\nrx{device=\"mlx5_0\"} 0\n"), PLACES_FALSE);
}

/* clang-format off */
SUITE("sweep_values",
	TEST(each_layout_shows_a_lie_and_clears_a_careful_tool),
	TEST(noise_and_the_order_of_ports_change_no_verdict),
	TEST(each_notation_is_read),
	TEST(a_daemon_may_show_an_old_value_or_stop_following),
	TEST(a_duration_that_follows_a_small_counter_is_no_place),
	TEST(a_line_that_only_a_fault_brings_is_no_place))
