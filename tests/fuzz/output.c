/*
 * The sweep's judges of a tool's output. Form feeds part an input into three outputs: the two
 * stamped rounds, and one under a fault. Whatever they hold, a healthy output is never a finding.
 */
#include "fuzz.h"
#include "sweep/crash.h"
#include "sweep/named.h"
#include "sweep/places.h"
#include "sweep/usual.h"

static const struct stamp stamps[] = {
	{ 0, "mlx5_0/1 counters/port_rcv_data", { 65539, 127103 } },
	{ 0, "mlx5_0/1 counters/symbol_error", { 1021, 22589 } },
	{ 0, "mlx5_0/1 counters/link_downed", { 23, 101 } },
	{ 1, "mlx5_1/1 counters/port_rcv_data", { 70003, 131007 } },
	{ 1, "mlx5_1/1 counters/local_link_integrity_errors", { 3, 7 } },
};

static int judge_values(const struct places *places, unsigned int round, const char *output)
{
	AUTO(tokens_free) struct tokens tokens = { 0 };
	uint64_t value = stamps[3].values[0];
	const struct bag others = { .hashes = { .items = &value, .len = 1 } };
	struct outcome outcome;

	REQUIRE(tokens_split(&tokens, output, places->notation) == 0);
	REQUIRE(places_are_stuck(places, 0, &tokens, &outcome) >= 0);
	return places_judge(places, 0, round, &tokens, &others, &outcome);
}

static void judge(struct places *places, const char *faulty)
{
	struct usual usual = { 0 };
	struct outcome outcome;

	REQUIRE(places_learn(places, stamps, ARRAY_SIZE(stamps)) == 0);
	for (unsigned int round = 0; round < STAMP_ROUNDS; round++)
		REQUIRE(usual_learn(&usual, text_string(&places->outputs[round])) == 0);
	for (unsigned int round = 0; round < STAMP_ROUNDS; round++) {
		const char *healthy = text_string(&places->outputs[round]);

		REQUIRE(judge_values(places, round, healthy) == PLACES_TRUE);
		REQUIRE(judge_values(places, round, faulty) >= 0);
		REQUIRE(usual_is_back(&usual, healthy, "mlx5_0", &outcome) == 1);
		crash_in_text(healthy, &outcome);
	}
	REQUIRE(usual_is_back(&usual, faulty, "mlx5_0", &outcome) >= 0);
	REQUIRE(!named_in(faulty, "mlx5_0") || strstr(faulty, "mlx5_0"));
	crash_in_text(faulty, &outcome);
	usual_free(&usual);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(text_free) struct text plain = { 0 };
	struct places places = { 0 };
	char *rest;

	REQUIRE(tokens_put_plain(&plain, size ? (const char *)data : "", size) == 0);
	rest = plain.data;
	for (size_t round = 0; round < STAMP_ROUNDS; round++)
		REQUIRE(text_put(&places.outputs[round], strsep(&rest, "\f") ?: "") == 0);
	judge(&places, rest ?: "");
	places_free(&places);
	return 0;
}
