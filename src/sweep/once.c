/* The trial of a tool that runs once and ends. Any fault is in place before the tool starts. */
#include "sweep/judge.h"

/* How much longer than its usual run a tool may hold its output open. */
#define OUTPUT_MARGIN NS_PER_S

/* How long a hung tool gets to remove its lock files. */
#define GRACE (200 * NS_PER_MS)

static uint64_t timeout_of(const struct sweep *sweep)
{
	if (sweep->known.timeout)
		return sweep->known.timeout;
	return sweep->options.timeout ?: FIRST_RUN_LIMIT;
}

static int prepare(struct stage *stage)
{
	const struct trial *trial = stage->trial;
	int ret = 0;

	if (trial->stamped && !trial->of)
		ret = stage_note_stamps(stage);
	if (ret == 0)
		ret = stage_stamp(stage, trial->round);
	if (ret == 0 && trial->of)
		ret = stage_set_fault(stage);
	return ret;
}

/* A filter, as in `exec > >(tee log)`, may still be passing the output on when the tool ends. */
static int await_output(struct stage *stage)
{
	const struct speaker *tool = &stage->tool;
	const struct pace *pace = &stage->sweep->known.pace;
	uint64_t deadline = real_time() + pace->answer + OUTPUT_MARGIN;
	bool is_open = true;
	int ret = 0;

	while (ret == 0 && !pace->leaves_output_open && real_time() < deadline) {
		is_open = reader_is_open(&tool->out) || reader_is_open(&tool->err);
		if (!is_open)
			break;
		ret = stage_step(stage, deadline);
	}
	stage->result->summary.pace.leaves_output_open = is_open;
	return ret;
}

static int run_tool(struct stage *stage)
{
	int ret = stage_start_tool(stage);
	uint64_t deadline = stage->started_at + timeout_of(stage->sweep);

	if (stage->trial->of)
		stage_expect_within(stage, stage->sweep->known.pace.answer);
	while (ret == 0 && !stage->run.command_ended && real_time() < deadline)
		ret = stage_step(stage, deadline);
	stage->tool.timed_out = !stage->run.command_ended;
	stage->result->summary.pace.answer = real_time() - stage->started_at;
	return ret == 0 && !stage->tool.timed_out ? await_output(stage) : ret;
}

static int judge_output(struct stage *stage, const char *output)
{
	int ret = judge_lost_devices(stage, &stage->tool, output);

	if (ret == 0)
		ret = judge_values(stage, output, 0, stage->outcome);
	return ret;
}

/* Returns more than 0 if it has set the outcome. */
static int judge(struct stage *stage, const char *output)
{
	const struct sweep_case *one = stage->trial->of;
	int ret = judge_crash(stage);

	if (ret == 0 && stage->tool.timed_out)
		ret = judge_hung(stage, "the command", timeout_of(stage->sweep));
	if (ret == 0 && one)
		ret = judge_output(stage, output);
	if (ret == 0 && (one || stage->tool.status == 0))
		ret = judge_by_check(stage, &stage->tool, one);
	if (ret == 0 && stage->tool.status != 0)
		ret = judge_ending(stage, VERDICT_REPORTED, "the command", &stage->tool);
	return ret;
}

int once_try(struct stage *stage)
{
	struct text *output = &stage->result->texts[TEXT_OUTPUT];
	int ret = prepare(stage);

	if (ret == 0)
		ret = run_tool(stage);
	if (ret == 0)
		ret = judge_read(stage, &stage->tool, output);
	if (ret == 0 && stage->trial->is_first)
		ret = stage_note_accesses(stage, TEXT_ACCESSES);
	if (ret == 0)
		ret = judge(stage, text_string(output));
	if (ret < 0)
		return ret;
	if (ret == 0)
		judge_survived(stage);
	if (stage->trial->of)
		judge_reach(stage);
	if (stage->tool.timed_out)
		stage_end_tool(stage, GRACE);
	return 0;
}
