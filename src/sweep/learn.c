/*
 * The healthy runs. The first runs alone. Two more run side by side, which shows the noise in the
 * output, and whether copies of the tool disturb each other. Stamped runs then show where the
 * output gives each counter. Those run alone, and then once more side by side, since copies that
 * share a file show it only when they have different things to write.
 */
#include "sweep/learn.h"

#include <sys/wait.h>

#include "sweep/pool.h"
#include "transport/sandbox/sandbox.h"

#define TRIALS_AT_ONCE 2

/* The default time-out is the least one and these multiples of the pace, in whole seconds. */
#define TIMEOUT_LEAST (10 * NS_PER_S)
#define TIMEOUT_ANSWERS 10
#define TIMEOUT_PERIODS 3

struct lesson {
	struct pool pool;
	struct trial_result results[TRIALS_AT_ONCE]; /* by the round of their trials */
	size_t count;
};

static void lesson_free_auto(struct lesson *lesson)
{
	for (size_t i = 0; i < TRIALS_AT_ONCE; i++)
		trial_result_free_auto(&lesson->results[i]);
}

static int keep_result(struct pool *pool, const struct trial *trial, struct trial_result *result,
		       struct rdmasim_error *err)
{
	container_of(pool, struct lesson, pool)->results[trial->round] = *result;
	*result = (struct trial_result){ 0 };
	return 0;
}

/* Runs @count trials like @model, with the rounds from 0 on. Forgets any earlier results. */
static int take_lesson(struct lesson *lesson, struct sweep *sweep, struct trial model, size_t count,
		       struct rdmasim_error *err)
{
	int ret = 0;

	lesson_free_auto(lesson);
	*lesson = (struct lesson){
		.pool = { .sweep = sweep, .jobs = TRIALS_AT_ONCE, .finished = keep_result },
		.count = count,
	};
	for (model.round = 0; model.round < count && ret == 0; model.round++)
		ret = pool_add(&lesson->pool, model, false, err);
	return ret < 0 ? ret : pool_run(&lesson->pool, err);
}

static int explain_failure(const struct sweep *sweep, const struct outcome *outcome,
			   struct rdmasim_error *err)
{
	const char *subject = outcome->verdict == VERDICT_CRASHED ? "the command was " : "";
	const char *advice = "";

	if (outcome->verdict == VERDICT_HUNG && !sweep->options.probe)
		advice = ". If it is a daemon, give --probe; if it is slow, a longer --timeout";
	return error_set(err, -EINVAL, "even on the healthy host, %s%s%s", subject,
			 outcome->evidence, advice);
}

/* Returns 0 if all the trials went well, and else why the first of them did not. */
static int check_lesson(const struct lesson *lesson, struct rdmasim_error *err)
{
	for (size_t i = 0; i < lesson->count; i++) {
		const struct trial_summary *summary = &lesson->results[i].summary;

		if (summary->code < 0)
			return error_set(err, summary->code, "%s", summary->err.message);
		if (summary->outcome.verdict != VERDICT_SURVIVED)
			return explain_failure(lesson->pool.sweep, &summary->outcome, err);
	}
	return 0;
}

static int learn_text(struct sweep *sweep, const struct text *output, struct rdmasim_error *err)
{
	struct knowledge *known = &sweep->known;

	if (named_learn(&known->named, &sweep->host->world, text_string(output)) < 0 ||
	    (sweep->options.probe && usual_learn(&known->usual, text_string(output)) < 0))
		return error_no_memory(err);
	return 0;
}

static uint64_t default_timeout(const struct pace *pace)
{
	uint64_t extra = TIMEOUT_ANSWERS * pace->answer + TIMEOUT_PERIODS * pace->period;

	return TIMEOUT_LEAST + (extra + NS_PER_S / 2) / NS_PER_S * NS_PER_S;
}

/* A stock container allows no new network, and its daemons must then take turns. */
static bool can_make_network(void)
{
	const pid_t pid = fork();
	int status = 0;

	if (pid == 0)
		_exit(sandbox_enter_network(NULL) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
	if (pid > 0)
		TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	return status == 0;
}

/* A daemon that needs the machine's network fails in one of its own. */
static int run_first(struct lesson *lesson, struct sweep *sweep, struct rdmasim_error *err)
{
	const struct trial first = { .is_first = true };
	struct knowledge *known = &sweep->known;
	int ret;

	known->own_network = sweep->options.probe && !sweep->options.serial && can_make_network();
	ret = take_lesson(lesson, sweep, first, 1, err);
	if (ret == 0 && known->own_network && check_lesson(lesson, NULL) < 0) {
		known->own_network = false;
		ret = take_lesson(lesson, sweep, first, 1, err);
	}
	return ret < 0 ? ret : check_lesson(lesson, err);
}

int learn_refuse_unused(struct rdmasim_error *err)
{
	return error_set(err, -ENODEV,
			 "the command has used no RDMA device, so no fault could reach it");
}

int learn_touches(struct sweep *sweep, struct rdmasim_error *err)
{
	AUTO(lesson_free) struct lesson lesson = { 0 };
	const struct trial_result *result = &lesson.results[0];
	struct knowledge *known = &sweep->known;
	int ret = run_first(&lesson, sweep, err);

	if (ret < 0)
		return ret;
	known->pace = result->summary.pace;
	known->timeout = sweep->options.timeout ?: default_timeout(&known->pace);
	known->side_by_side = !sweep->options.serial;
	if (sweep->options.probe && (!known->own_network || result->summary.probe_leaves_network))
		known->side_by_side = false;
	copy_string(known->healthy_crash, CAUSE_SIZE, result->summary.healthy_crash);

	if (touches_read(&known->touches, sweep->host, text_string(&result->texts[TEXT_ACCESSES]),
			 text_string(&result->texts[TEXT_ACCESSES_AT_START])) < 0)
		return error_no_memory(err);
	known->uses_several_devices = known->touches.has_several_devices;
	if (touches_choose_devices(&known->touches) < 0 ||
	    touches_add_modules(&known->touches, sweep->host, !sweep->options.probe) < 0)
		return error_no_memory(err);
	if (known->touches.devices.len == 0)
		return learn_refuse_unused(err);
	known->output_hash = hash_string(text_string(&result->texts[TEXT_OUTPUT]));
	return learn_text(sweep, &result->texts[TEXT_OUTPUT], err);
}

/* Whether each output of the lesson names the devices that the first output has named. */
static bool names_all(const struct sweep *sweep, const struct lesson *lesson)
{
	for (size_t i = 0; i < lesson->count; i++) {
		const char *output = text_string(&lesson->results[i].texts[TEXT_OUTPUT]);
		struct outcome unused;

		if (named_are_lost(&sweep->known.named, sweep->host, output, &unused) != 0)
			return false;
	}
	return true;
}

static int learn_noise(struct sweep *sweep, struct rdmasim_error *err)
{
	AUTO(lesson_free) struct lesson lesson = { 0 };
	struct knowledge *known = &sweep->known;
	int ret = 0;

	if (known->side_by_side) {
		ret = take_lesson(&lesson, sweep, (struct trial){ 0 }, TRIALS_AT_ONCE, err);
		known->side_by_side = check_lesson(&lesson, NULL) == 0 && names_all(sweep, &lesson);
	}
	if (ret == 0 && !known->side_by_side)
		ret = take_lesson(&lesson, sweep, (struct trial){ 0 }, 1, err);
	if (ret == 0)
		ret = check_lesson(&lesson, err);
	for (size_t i = 0; i < lesson.count && ret == 0; i++) {
		const struct text *output = &lesson.results[i].texts[TEXT_OUTPUT];

		if (hash_string(text_string(output)) != known->output_hash)
			known->output_varies = true;
		ret = learn_text(sweep, output, err);
	}
	return ret;
}

static struct text take_text(struct trial_result *result, enum trial_text which)
{
	struct text text = result->texts[which];

	result->texts[which] = (struct text){ 0 };
	return text;
}

static int learn_places(struct sweep *sweep, struct rdmasim_error *err)
{
	AUTO(lesson_free) struct lesson lesson = { 0 };
	const struct text *stamps = &lesson.results[0].texts[TEXT_STAMPS];
	struct knowledge *known = &sweep->known;
	struct text *outputs = known->places.outputs;
	const bool is_daemon = sweep->options.probe;
	const struct trial stamped = { .stamped = true, .alone = true };
	int ret = take_lesson(&lesson, sweep, stamped, is_daemon ? 1 : STAMP_ROUNDS, err);

	if (ret < 0)
		return ret;
	known->minds_stamps = check_lesson(&lesson, NULL) < 0 || !names_all(sweep, &lesson);
	if (is_daemon && known->minds_stamps)
		return 0;
	outputs[0] = take_text(&lesson.results[0], TEXT_OUTPUT);
	if (is_daemon)
		outputs[1] = take_text(&lesson.results[0], TEXT_NEXT_OUTPUT);
	else
		outputs[1] = take_text(&lesson.results[1], TEXT_OUTPUT);
	if (places_learn(&known->places, (const struct stamp *)stamps->data,
			 stamps->len / sizeof(struct stamp)) < 0)
		return error_no_memory(err);
	for (size_t round = 0; round < STAMP_ROUNDS && is_daemon && ret == 0; round++)
		ret = learn_text(sweep, &outputs[round], err);
	return ret;
}

/* Returns an enum place_truth or -ENOMEM. */
static int judge_all_places(const struct knowledge *known, const struct text *output,
			    unsigned int round)
{
	AUTO(tokens_free) struct tokens tokens = { 0 };
	const struct bag no_others = { 0 };
	struct outcome unused;
	int truth = PLACES_TRUE;

	if (tokens_split(&tokens, text_string(output), known->places.notation) < 0)
		return -ENOMEM;
	vec_each(device, &known->touches.devices)
		if (truth == PLACES_TRUE)
			truth = places_judge(&known->places, device->position, round, &tokens,
					     &no_others, &unused);
	return truth;
}

/* Two copies that are shown different values must each print their own. */
static int learn_sharing(struct sweep *sweep, struct rdmasim_error *err)
{
	AUTO(lesson_free) struct lesson lesson = { 0 };
	struct knowledge *known = &sweep->known;
	int ret;

	if (sweep->options.probe || !known->side_by_side || known->places.list.len == 0)
		return 0;
	ret = take_lesson(&lesson, sweep, (struct trial){ .stamped = true }, STAMP_ROUNDS, err);
	for (size_t round = 0; round < lesson.count && ret == 0; round++) {
		int truth =
			judge_all_places(known, &lesson.results[round].texts[TEXT_OUTPUT], round);

		if (truth < 0)
			return error_no_memory(err);
		if (truth != PLACES_TRUE)
			known->side_by_side = false;
	}
	return ret;
}

int learn_output(struct sweep *sweep, struct rdmasim_error *err)
{
	int ret = learn_noise(sweep, err);

	if (ret == 0)
		ret = learn_places(sweep, err);
	return ret < 0 ? ret : learn_sharing(sweep, err);
}
