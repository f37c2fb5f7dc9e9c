/* The steps that the healthy trials and the cases of a daemon share. */
#include "sweep/daemon.h"

#define REST_LEAST (5 * NS_PER_MS)
#define REST_MOST (700 * NS_PER_MS)
#define REST_SHARE 4 /* a pause is this small a part of the wait so far */

/* A reading is over when no device is used for this long. Some daemons never pause. */
#define QUIET (30 * NS_PER_MS)
#define READING_MOST NS_PER_S

#define LAG_MARGIN (100 * NS_PER_MS)
#define PERIODS_OF_PATIENCE 3

bool daemon_is_gone(const struct stage *stage)
{
	if (!stage->run.command_ended)
		return false;
	return stage->tool.status != 0 || !run_is_active(&stage->run);
}

const char *daemon_output(const struct stage *stage)
{
	return text_string(&stage->result->texts[TEXT_OUTPUT]);
}

uint64_t daemon_patience(const struct sweep *sweep)
{
	const struct knowledge *known = &sweep->known;

	if (known->timeout == 0)
		return MAX(sweep->options.timeout, DAEMON_START_LIMIT);
	return known->timeout + PERIODS_OF_PATIENCE * (known->pace.start + known->pace.period);
}

uint64_t daemon_lag(const struct pace *pace)
{
	return pace->period > 0 ? pace->period + LAG_MARGIN : 0;
}

int daemon_ask(struct stage *stage)
{
	uint64_t timeout = stage->sweep->known.timeout ?: daemon_patience(stage->sweep);
	int ret = stage_run_probe(stage, timeout, false);

	if (ret == 0)
		ret = judge_read(stage, &stage->probe, &stage->result->texts[TEXT_OUTPUT]);
	if (ret == 0)
		ret = judge_crash(stage);
	if (ret == 0 && stage->probe.timed_out)
		ret = judge_hung(stage, "the probe", timeout);
	return ret;
}

int daemon_rest(struct stage *stage, uint64_t since)
{
	uint64_t usual = MAX(real_time() - since, stage->sweep->known.pace.period) / REST_SHARE;

	return stage_pause(stage, MIN(MAX(usual, REST_LEAST), REST_MOST));
}

int daemon_ask_again(struct stage *stage, uint64_t since)
{
	int ret = daemon_rest(stage, since);

	return ret == 0 ? daemon_ask(stage) : ret;
}

int daemon_start(struct stage *stage)
{
	int ret = stage_start_tool(stage);
	uint64_t deadline = stage->started_at + daemon_patience(stage->sweep);

	while (ret == 0) {
		ret = daemon_ask_again(stage, stage->started_at);
		if (speaker_has_succeeded(&stage->probe) || daemon_is_gone(stage) ||
		    real_time() >= deadline)
			break;
	}
	return ret;
}

static int await_quiet(struct stage *stage)
{
	uint64_t deadline = real_time() + READING_MOST;
	uint64_t uses;
	int ret;

	do {
		uses = stage_uses(stage);
		ret = stage_pause(stage, QUIET);
	} while (ret == 0 && stage_uses(stage) > uses && real_time() < deadline);
	return ret;
}

int daemon_await_reading(struct stage *stage, uint64_t uses, uint64_t deadline)
{
	uint64_t since = real_time();
	int ret = 0;

	while (ret == 0 && stage_uses(stage) <= uses) {
		if (daemon_is_gone(stage) || real_time() >= deadline)
			return 0;
		ret = daemon_rest(stage, since);
		/* A daemon with a cache reads only when it is asked. */
		if (ret == 0 && stage_uses(stage) <= uses)
			ret = daemon_ask(stage);
	}
	return ret == 0 ? await_quiet(stage) : ret;
}

int daemon_refresh(struct stage *stage, const struct pace *pace, uint64_t lag)
{
	uint64_t deadline = real_time() + PERIODS_OF_PATIENCE * daemon_lag(pace);
	int ret = 0;

	if (pace->period > 0)
		ret = daemon_await_reading(stage, stage_uses(stage), deadline);
	if (ret == 0)
		ret = stage_pause(stage, lag);
	return ret == 0 ? daemon_ask(stage) : ret;
}

int daemon_judge_silence(struct stage *stage, enum verdict verdict)
{
	if (daemon_is_gone(stage))
		return judge_ending(stage, verdict, "the daemon", &stage->tool);
	return judge_ending(stage, verdict, "the probe", &stage->probe);
}
