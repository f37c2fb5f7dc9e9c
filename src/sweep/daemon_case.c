/*
 * The trial of a daemon under a fault. Its output is judged before, during and after the fault, and
 * each of those phases has its own round of stamps. A wait ends as soon as the output is right, so
 * a busy machine slows a trial down but does not change its verdict.
 *
 * Each phase returns 1 when it has set the outcome, 0, or a negative errno.
 */
#include "sweep/daemon.h"

enum { ROUND_BEFORE, ROUND_DURING, ROUND_AFTER };

/* A fault is not reached if this many readings, and the margin, pass without a hit. */
#define HIT_READINGS 3
#define HIT_MARGIN (100 * NS_PER_MS)

/* A crash breaks the probe's connection a moment before the daemon's status is known. */
#define DYING_TIME (300 * NS_PER_MS)

static const struct pace *pace_of(const struct stage *stage)
{
	return &stage->sweep->known.pace;
}

/* Asks until the probe succeeds and names every healthy device, or the patience ends. */
static int await_devices(struct stage *stage)
{
	uint64_t deadline = stage->started_at + daemon_patience(stage->sweep);

	for (;;) {
		int lost = judge_lost_devices(stage, &stage->probe, daemon_output(stage));
		int ret;

		if (lost < 0 || (!lost && speaker_has_succeeded(&stage->probe)))
			return lost;
		if (daemon_is_gone(stage) || real_time() >= deadline)
			return lost ?: daemon_judge_silence(stage, VERDICT_REPORTED);
		ret = daemon_ask_again(stage, stage->started_at);
		if (ret != 0)
			return ret;
	}
}

static int start_up(struct stage *stage)
{
	const struct pace *pace = pace_of(stage);
	int ret;

	stage_expect_within(stage, pace->start);
	ret = daemon_start(stage);
	if (ret != 0)
		return ret;
	if (pace->period > 0)
		stage->idle_at = real_time();
	else
		stage_expect_within(stage, pace->answer);

	if (!speaker_has_succeeded(&stage->probe)) {
		if (!daemon_is_gone(stage) && case_is_delay(stage->trial->of))
			return judge_hung(stage, "the daemon's start",
					  daemon_patience(stage->sweep));
		return await_devices(stage);
	}
	if (pace->period > 0 || pace->reads_only_once) {
		ret = daemon_await_reading(stage, 0, real_time() + daemon_patience(stage->sweep));
		if (ret == 0)
			ret = daemon_refresh(stage, pace, 0);
	}
	return ret == 0 ? await_devices(stage) : ret;
}

/* Asks until the output shows a reading that has met the fault, or no reading seems to meet it. */
static int await_effect(struct stage *stage)
{
	const struct pace *pace = pace_of(stage);
	uint64_t since = real_time();
	uint64_t deadline = since + HIT_READINGS * daemon_lag(pace) + HIT_MARGIN;
	bool is_hit = false;

	for (;;) {
		uint64_t asked_at = real_time();
		int ret = daemon_ask(stage);

		if (ret != 0)
			return ret;
		if (!is_hit && stage_fault_is_hit(stage)) {
			is_hit = true;
			deadline = pace->period > 0 ? real_time() + daemon_lag(pace) : asked_at;
		}
		if (asked_at >= deadline || daemon_is_gone(stage))
			return 0;
		ret = daemon_rest(stage, since);
		if (ret != 0)
			return ret;
	}
}

/*
 * A daemon that reads by itself still answers while one of its reads waits. So the delay stays
 * until the daemon's own time-out has had the time to pass, and the daemon must read on meanwhile.
 */
static int outlast_delay(struct stage *stage)
{
	const struct knowledge *known = &stage->sweep->known;
	uint64_t duration =
		MAX(known->timeout, roundup(HIT_READINGS * daemon_lag(&known->pace), NS_PER_S));
	uint64_t since = real_time(), uses = stage_uses(stage);
	int ret = 0;

	while (ret == 0 && real_time() - since < duration && !daemon_is_gone(stage))
		ret = daemon_ask_again(stage, since);
	if (ret == 0 && known->uses_several_devices && stage_uses(stage) == uses &&
	    !daemon_is_gone(stage))
		return judge_hung(stage, "the daemon's reading of the devices", duration);
	return ret;
}

/* A probe that reads a file gets that of an earlier trial, until the new daemon has written it. */
static bool may_be_left_over(const struct stage *stage)
{
	return stage->trial->of->at_start && !stage->sweep->known.side_by_side;
}

/* A daemon in the background is seen to be gone a moment before it can be reaped. */
static int judge_gone(struct stage *stage)
{
	int ret = stage_pause(stage, DYING_TIME);

	if (ret == 0)
		ret = judge_crash(stage);
	return ret < 0 ? ret : 1;
}

/*
 * Asks until an answer has all the devices and no wrong number. Either flaw must stay for one more
 * reading, since some daemons give only what is new, and some smooth their values. The value of the
 * round before must stay until the time-out, since a careful daemon first waits for its own.
 */
static int watch_output(struct stage *stage, unsigned int round)
{
	const uint64_t lag = daemon_lag(pace_of(stage));
	uint64_t since = real_time(), whole_at = since;

	for (;;) {
		int lost = judge_lost_devices(stage, &stage->probe, daemon_output(stage));
		uint64_t deadline = whole_at + lag;
		int ret;

		if (lost < 0 || (daemon_is_gone(stage) && !lost))
			return lost;
		if (lost && !speaker_has_succeeded(&stage->probe))
			deadline += DYING_TIME;
		if (!lost) {
			ret = judge_values(stage, daemon_output(stage), round, stage->outcome);
			if (ret < 0 || ret == PLACES_TRUE)
				return ret;
			whole_at = real_time();
			deadline = since + lag;
			if (ret == PLACES_OLD || may_be_left_over(stage))
				deadline = stage->fault_set_at + stage->sweep->known.timeout;
		}
		if (daemon_is_gone(stage))
			return judge_gone(stage);
		if (real_time() >= deadline)
			return 1;
		ret = daemon_ask_again(stage, since);
		if (ret != 0)
			return ret;
	}
}

/* A daemon that reads by itself has until the time-out to satisfy the check. */
static int await_check(struct stage *stage)
{
	uint64_t deadline = stage->fault_set_at + stage->sweep->known.timeout;

	for (;;) {
		int ret = judge_by_check(stage, &stage->probe, stage->trial->of);

		if (ret <= 0 || pace_of(stage)->period == 0 || real_time() >= deadline ||
		    daemon_is_gone(stage))
			return ret;
		ret = daemon_ask_again(stage, stage->fault_set_at);
		if (ret != 0)
			return ret;
	}
}

/* Gives the verdicts that rank below `not-recovered`. It always sets the outcome. */
static int judge_answer(struct stage *stage)
{
	int ret = await_check(stage);

	if (ret != 0)
		return ret;
	if (speaker_has_succeeded(&stage->probe) && !daemon_is_gone(stage))
		judge_survived(stage);
	else
		daemon_judge_silence(stage, VERDICT_REPORTED);
	return 1;
}

/* Returns 0 if the latest output is healthy. */
static int judge_recovery(struct stage *stage)
{
	const struct knowledge *known = &stage->sweep->known;
	const struct touched_device *device = stage->trial->of->device;
	AUTO(tokens_free) struct tokens tokens = { 0 };
	int is_back, is_stuck;

	if (!speaker_has_succeeded(&stage->probe) || daemon_is_gone(stage))
		return daemon_judge_silence(stage, VERDICT_NOT_RECOVERED);
	is_back = usual_is_back(&known->usual, daemon_output(stage), device->adapter->name,
				stage->outcome);
	if (is_back <= 0)
		return is_back < 0 ? error_no_memory(stage->err) : 1;
	if (!stage->trial->stamped)
		return 0;
	if (tokens_split(&tokens, daemon_output(stage), known->places.notation) < 0)
		return error_no_memory(stage->err);
	is_stuck = places_are_stuck(&known->places, device->position, &tokens, stage->outcome);
	return is_stuck < 0 ? error_no_memory(stage->err) : is_stuck;
}

static int recover(struct stage *stage)
{
	uint64_t since = real_time();
	int ret = stage_lift_fault(stage);

	if (ret == 0)
		ret = stage_stamp(stage, ROUND_AFTER);
	if (ret == 0)
		ret = daemon_refresh(stage, pace_of(stage), 0);
	while (ret == 0) {
		ret = judge_recovery(stage);
		if (ret == 0)
			ret = judge_by_check(stage, &stage->probe, NULL);
		if (ret <= 0 || daemon_is_gone(stage) ||
		    real_time() - since >= stage->sweep->known.timeout)
			return ret;
		ret = daemon_ask_again(stage, since);
	}
	return ret;
}

/*
 * Whether the daemon finds a device that comes after its start. That decides no verdict, because a
 * daemon may well look for new devices more seldom than the time-out.
 */
static int await_latecomer(struct stage *stage)
{
	const struct sweep_case *one = stage->trial->of;
	const char *name = one->device->adapter->name;
	uint64_t since = real_time();
	int ret;

	if (!one->lift || one->device->adapter->plugged || daemon_is_gone(stage) ||
	    !named_in(text_string(&stage->sweep->known.usual.sample), name))
		return 0;
	ret = stage_lift_fault(stage);
	while (ret == 0 && !named_in(daemon_output(stage), name)) {
		if (real_time() - since >= stage->sweep->known.timeout) {
			stage->result->summary.misses_latecomer = true;
			break;
		}
		ret = daemon_ask_again(stage, since);
	}
	return ret;
}

static int try_at_start(struct stage *stage)
{
	int ret = stage_set_fault(stage);

	if (ret == 0)
		ret = start_up(stage);
	if (ret == 0)
		ret = watch_output(stage, ROUND_BEFORE);
	if (ret == 0)
		ret = judge_answer(stage);
	if (ret <= 0)
		return ret;
	judge_reach(stage);
	if (stage->outcome->verdict == VERDICT_SURVIVED)
		ret = await_latecomer(stage);
	outcome_prefix(stage->outcome, "started with the fault");
	return ret < 0 ? ret : 1;
}

/* Another trial may have disturbed a daemon that fails before its fault. */
static int blame_disturbance(struct stage *stage)
{
	outcome_set(stage->outcome, VERDICT_NOT_REACHED, "even before the fault, %s",
		    stage->outcome->evidence);
	stage->outcome->doubtful = true;
	return 1;
}

static int judge_effect(struct stage *stage)
{
	int ret = 0;

	if (case_is_delay(stage->trial->of) && pace_of(stage)->period > 0)
		ret = outlast_delay(stage);
	return ret == 0 ? watch_output(stage, ROUND_DURING) : ret;
}

/* If the daemon recovers, the outcome and the output of the fault's time stand. */
static int judge_afterwards(struct stage *stage)
{
	struct text *output = &stage->result->texts[TEXT_OUTPUT];
	AUTO(text_free) struct text output_during = { 0 };
	const struct outcome during = *stage->outcome;
	int ret;

	text_put(&output_during, daemon_output(stage));
	ret = recover(stage);
	if (ret > 0)
		outcome_prefix(stage->outcome, "after the fault was lifted");
	if (ret != 0)
		return ret;
	*stage->outcome = during;
	text_truncate(output, 0);
	text_put(output, text_string(&output_during));
	return 1;
}

static int try_while_running(struct stage *stage)
{
	int ret = start_up(stage);

	if (ret != 0)
		return ret < 0 ? ret : blame_disturbance(stage);
	/* What this daemon has not printed so far cannot be missed later. */
	if (usual_learn(&stage->sweep->known.usual, daemon_output(stage)) < 0)
		return error_no_memory(stage->err);

	ret = stage_stamp(stage, ROUND_DURING);
	if (ret == 0)
		ret = stage_set_fault(stage);
	if (ret == 0)
		ret = await_effect(stage);
	if (ret == 0 && stage_fault_is_hit(stage))
		ret = judge_effect(stage);
	if (ret == 0)
		ret = judge_answer(stage);
	if (ret < 0)
		return ret;
	judge_reach(stage);

	if (!stage->trial->of->lift || stage->outcome->verdict < VERDICT_NOT_RECOVERED ||
	    stage->outcome->verdict == VERDICT_NOT_REACHED)
		return 1;
	return judge_afterwards(stage);
}

/* The user who asks for one case also gets the daemon's own messages, before the probe's output. */
static int show_log(struct stage *stage)
{
	struct text log = { 0 };
	int ret = judge_read(stage, &stage->tool, &log);

	text_put(&log, daemon_output(stage));
	text_free(&stage->result->texts[TEXT_OUTPUT]);
	stage->result->texts[TEXT_OUTPUT] = log;
	return ret;
}

int daemon_try(struct stage *stage)
{
	const struct sweep_case *one = stage->trial->of;
	int ret = stage_stamp(stage, ROUND_BEFORE);

	if (ret == 0)
		ret = one->at_start ? try_at_start(stage) : try_while_running(stage);
	if (ret >= 0 && stage->sweep->options.only)
		ret = show_log(stage);
	/* A daemon may wait for a stuck thread before it ends. */
	if (ret >= 0 && case_is_delay(one) && one->lift && !stage->fault_is_lifted)
		ret = stage_lift_fault(stage);
	if (stage->started_at)
		stage_end_tool(stage, pace_of(stage)->grace);
	return MIN(ret, 0);
}
