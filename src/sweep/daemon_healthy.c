/* The trial of a daemon on the healthy host. The first one measures when the daemon reads. */
#include "sweep/daemon.h"

/*
 * A daemon reads on demand if, this often, it reads during a probe and not in the pause before. The
 * pauses grow, so that no timer can keep step with them.
 */
#define DEMAND_TESTS 3
#define DEMAND_PAUSE (50 * NS_PER_MS)

/* Where a probe cannot reach the daemon, one that tries again and again is not waited for long. */
#define ELSEWHERE_TIMEOUT NS_PER_S

/* A daemon that ends within the first grace later gets a multiple of its time, and the margin. */
#define FIRST_GRACE (5 * NS_PER_S)
#define GRACE_FACTOR 3
#define GRACE_MARGIN NS_PER_S

static int require_answer(struct stage *stage)
{
	if (speaker_has_succeeded(&stage->probe) && !daemon_is_gone(stage))
		return 0;
	return daemon_judge_silence(stage, VERDICT_REPORTED);
}

static int test_demand(struct stage *stage, struct pace *pace, bool *on_demand)
{
	int ret = 0;

	*on_demand = true;
	for (int test = 0; test < DEMAND_TESTS && *on_demand && ret == 0; test++) {
		uint64_t before = stage_uses(stage), asked_at;

		ret = stage_pause(stage, (test + 1) * MAX(2 * pace->answer, DEMAND_PAUSE));
		*on_demand = stage_uses(stage) == before;
		asked_at = real_time();
		if (ret == 0)
			ret = daemon_ask(stage);
		pace->answer = MAX(pace->answer, real_time() - asked_at);
		*on_demand = *on_demand && stage_uses(stage) > before;
	}
	return ret;
}

/* Gives how long it took until the next reading was over, or 0 if there was none. */
static int time_reading(struct stage *stage, uint64_t *took)
{
	uint64_t uses = stage_uses(stage), since = real_time();
	int ret = daemon_await_reading(stage, uses, since + daemon_patience(stage->sweep));

	*took = stage_uses(stage) > uses ? real_time() - since : 0;
	return ret;
}

/* The first reading after the start may still belong to the start, and may come early. */
static int measure_period(struct stage *stage, struct pace *pace)
{
	uint64_t first, second = 0;
	int ret = time_reading(stage, &first);

	if (ret == 0)
		ret = stage_note_accesses(stage, TEXT_ACCESSES_AT_START);
	if (ret == 0 && first > 0)
		ret = time_reading(stage, &second);
	pace->reads_only_once = second == 0;
	if (!pace->reads_only_once)
		pace->period = MAX(first, second);
	return ret;
}

static uint64_t counter_uses(const struct stage *stage)
{
	return touches_count_counter_uses(&stage->sweep->host->world);
}

/* Some daemons read counters less often than states. They have not been read since @uses. */
static int measure_counters(struct stage *stage, struct pace *pace, uint64_t uses)
{
	uint64_t since = real_time();
	int ret = 0;

	while (ret == 0 && counter_uses(stage) == uses && !daemon_is_gone(stage) &&
	       real_time() - since < daemon_patience(stage->sweep))
		ret = daemon_ask_again(stage, since);
	if (counter_uses(stage) > uses)
		pace->period = real_time() - stage->started_at;
	return ret;
}

static int measure(struct stage *stage, struct pace *pace)
{
	bool on_demand = false;
	uint64_t first_counter_uses;
	int ret;

	pace->start = real_time() - stage->started_at;
	ret = daemon_await_reading(stage, 0, real_time() + daemon_patience(stage->sweep));
	pace->reads_only_node = stage_uses(stage) == 0;
	first_counter_uses = counter_uses(stage);
	if (ret == 0)
		ret = test_demand(stage, pace, &on_demand);
	if (ret != 0 || stage_uses(stage) == 0)
		return ret;
	if (on_demand)
		ret = stage_note_accesses(stage, TEXT_ACCESSES_AT_START);
	else
		ret = measure_period(stage, pace);
	if (ret == 0 && !pace->reads_only_once && first_counter_uses > 0 &&
	    counter_uses(stage) == first_counter_uses)
		ret = measure_counters(stage, pace, first_counter_uses);
	return ret;
}

static int test_network(struct stage *stage)
{
	int ret = stage_run_probe(stage, ELSEWHERE_TIMEOUT, true);

	stage->result->summary.probe_leaves_network = speaker_has_succeeded(&stage->probe);
	return ret;
}

static int show_round(struct stage *stage, const struct pace *pace)
{
	int ret = daemon_refresh(stage, pace, daemon_lag(pace));

	if (ret == 0)
		ret = require_answer(stage);
	if (ret == 0)
		ret = judge_by_check(stage, &stage->probe, NULL);
	return ret;
}

/* The output of the first round ends up in TEXT_OUTPUT, and that of the second in the next text. */
static int show_next_round(struct stage *stage, const struct pace *pace)
{
	struct text *texts = stage->result->texts;
	struct text first = texts[TEXT_OUTPUT];
	int ret = stage_stamp(stage, 1);

	texts[TEXT_OUTPUT] = (struct text){ 0 };
	if (ret == 0)
		ret = show_round(stage, pace);
	texts[TEXT_NEXT_OUTPUT] = texts[TEXT_OUTPUT];
	texts[TEXT_OUTPUT] = first;
	return ret;
}

static int observe(struct stage *stage, struct pace *pace)
{
	const struct trial *trial = stage->trial;
	int ret = daemon_start(stage);

	if (ret == 0)
		ret = require_answer(stage);
	if (ret == 0 && trial->is_first)
		ret = measure(stage, pace);
	else if (ret == 0)
		ret = daemon_await_reading(stage, 0, real_time() + daemon_patience(stage->sweep));
	if (ret == 0)
		ret = show_round(stage, pace);
	if (ret == 0 && trial->stamped)
		ret = show_next_round(stage, pace);
	if (ret == 0 && trial->is_first)
		ret = stage_note_accesses(stage, TEXT_ACCESSES);
	if (ret == 0 && trial->is_first && stage->sweep->known.own_network)
		ret = test_network(stage);
	return ret;
}

static void measure_end(struct stage *stage, struct pace *pace)
{
	uint64_t since = real_time();

	if (stage_end_tool(stage, MAX(stage->sweep->options.timeout, FIRST_GRACE)))
		pace->grace = GRACE_FACTOR * (real_time() - since) + GRACE_MARGIN;
}

int daemon_learn(struct stage *stage)
{
	struct pace *pace = &stage->result->summary.pace;
	int ret = 0;

	*pace = stage->sweep->known.pace;
	if (stage->trial->stamped)
		ret = stage_note_stamps(stage);
	if (ret == 0)
		ret = stage_stamp(stage, 0);
	if (ret == 0)
		ret = observe(stage, pace);
	if (ret < 0)
		return ret;
	if (ret == 0)
		judge_survived(stage);
	if (stage->trial->is_first)
		measure_end(stage, pace);
	else
		stage_end_tool(stage, pace->grace);
	return 0;
}
