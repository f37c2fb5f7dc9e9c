/*
 * Scenarios, and the action `advance`. The clock stops at each step's time until the step has been
 * taken, so a step acts at exactly that time, however late the process gets to it.
 */
#include "base/textfile.h"
#include "control/action.h"

#define STEPS_MAX 100000
#define REPLAYS_MAX 1000
#define WARNINGS_MAX 20
#define YEARS_MAX 500
#define TIME_MAX (NS_PER_S * 86400 * 365 * YEARS_MAX)

struct step {
	uint64_t time; /* from the scenario's start */
	uint32_t line;
	struct words words;
	uint32_t time_words; /* how many of the words give the time; the action follows them */
	bool sets_fault; /* it did in the rehearsal */
	struct packet_summary *summary; /* for a `replay` */
};

struct scenario {
	char *name;
	VEC(struct step) steps; /* in the order in which they are taken */
	size_t next;
	size_t replays;
	uint64_t start; /* the simulated time at which it was loaded */
};

static void step_free_auto(struct step *step)
{
	words_free(&step->words);
	free(step->summary);
}

void scenario_free(struct scenario *scenario)
{
	vec_each(step, &scenario->steps)
		step_free_auto(step);
	vec_free(&scenario->steps);
	free(scenario->name);
	free(scenario);
}
DEFINE_AUTO(scenario_free, struct scenario)

static struct action_line action_of(const struct step *step)
{
	return (struct action_line){
		.words = step->words.list.items + step->time_words,
		.count = step->words.list.len - step->time_words,
		.summary = step->summary,
		.scheduled = true,
	};
}

/* The time may be one word, "2.5s", or two, "2.5 s". */
static int parse_time(struct step *step, struct rdmasim_error *err)
{
	AUTO(text_free) struct text joined = { 0 };
	const char *const *words = step->words.list.items;
	size_t count = step->words.list.len;

	if (count > 2 && text_printf(&joined, "%s %s", words[0], words[1]) == 0 &&
	    parse_duration(joined.data, &step->time, NULL) == 0) {
		step->time_words = 2;
		return 0;
	}
	if (parse_duration(words[0], &step->time, err) < 0)
		return error_prefix(err, -EINVAL, "a line starts with its time");
	if (count == 1)
		return error_set(err, -EINVAL, "an action must follow the time");
	step->time_words = 1;
	return 0;
}

/* A relative path is looked for beside the scenario first. @buffer may come to hold the result. */
static const char *locate_capture(const struct scenario *scenario, const char *path,
				  struct text *buffer)
{
	const char *slash = strrchr(scenario->name, '/');

	if (slash && *path != '/') {
		int directory_len = (int)(slash - scenario->name);

		if (text_printf(buffer, "%.*s/%s", directory_len, scenario->name, path) == 0 &&
		    access(buffer->data, F_OK) == 0)
			return buffer->data;
	}
	/* In a scenario, "-" is a file's name and not standard input. */
	return same(path, "-") ? "./-" : path;
}

/* The capture of a `replay` is read now, so that it is checked with the rest of the scenario. */
static int read_packets(struct scenario *scenario, struct step *step, struct rdmasim_error *err)
{
	AUTO(text_free) struct text buffer = { 0 };
	struct action_line line = action_of(step);
	enum direction direction;
	const char *path;

	if (!action_is_replay(&line, &direction, &path))
		return 0;
	if (++scenario->replays > REPLAYS_MAX)
		return error_set(err, -E2BIG, "there are more than the limit of %d replays",
				 REPLAYS_MAX);
	step->summary = calloc(1, sizeof(*step->summary));
	if (!step->summary)
		return error_no_memory(err);
	return replay_read(locate_capture(scenario, path, &buffer), direction, step->summary, NULL,
			   err);
}

static int add_line(struct scenario *scenario, const char *line, size_t len, uint32_t number,
		    struct rdmasim_error *err)
{
	AUTO(step_free) struct step step = { .line = number };
	int ret = words_split(line, len, &step.words, err);

	if (ret < 0 || !step.words.list.len)
		return ret;
	if (scenario->steps.len == STEPS_MAX)
		return error_set(err, -E2BIG, "there are more than the limit of %d steps",
				 STEPS_MAX);
	ret = parse_time(&step, err);
	if (ret == 0)
		ret = read_packets(scenario, &step, err);
	if (ret < 0)
		return ret;
	if (vec_push(&scenario->steps, step) < 0)
		return error_no_memory(err);
	step = (struct step){ 0 }; /* the scenario owns it now */
	return 0;
}

static int by_time_and_line(const void *a, const void *b)
{
	const struct step *left = a, *right = b;

	if (left->time != right->time)
		return left->time < right->time ? -1 : 1;
	return left->line < right->line ? -1 : 1;
}

static int read_steps(struct scenario *scenario, const char *data, size_t len,
		      struct rdmasim_error *err)
{
	AUTO(text_free) struct text text = { 0 };
	struct place place = { .file = scenario->name, .line = 1 };
	int ret = textfile_decode(scenario->name, data, len, &text, err);

	if (ret < 0)
		return ret;
	for (const char *line = text_string(&text); *line; place.line++) {
		const char *end = strchrnul(line, '\n');

		ret = add_line(scenario, line, end - line, place.line, err);
		if (ret < 0)
			return error_locate(err, ret, place);
		line = *end ? end + 1 : end;
	}
	if (scenario->steps.len)
		qsort(scenario->steps.items, scenario->steps.len, sizeof(struct step),
		      by_time_and_line);
	return 0;
}

/* A step does not wait for delays, and what it prints is dropped. @warning may be NULL. */
static int take_step(struct control *control, const struct scenario *scenario,
		     const struct step *step, struct rdmasim_error *warning,
		     struct rdmasim_error *err)
{
	AUTO(text_free) struct text output = { 0 };
	struct place place = { .file = scenario->name, .line = step->line };
	struct action_line line = action_of(step);

	line.warning = warning;
	if (control_execute(control, OWN_CALL(CALL_NO_WAIT), &line, &output, err) < 0)
		return error_locate(err, -EINVAL, place);
	return 0;
}

/* Each is rehearsed once. One that is refused here is reported when it is really taken. */
static void rehearse_first_actions(struct control *rehearsal)
{
	for (size_t i = 0; i < rehearsal->first_action_count; i++) {
		const char *text = rehearsal->first_actions[i];
		AUTO(words_free) struct words words = { 0 };
		AUTO(text_free) struct text output = { 0 };
		struct action_line line = { .scheduled = true };
		struct rdmasim_error err;

		if (words_split(text, strlen(text), &words, &err) < 0)
			continue;
		line.words = words.list.items;
		line.count = words.list.len;
		control_execute(rehearsal, OWN_CALL(CALL_NO_WAIT), &line, &output, &err);
	}
	rehearsal->first_action_count = 0;
}

/* The first actions come in only once a step needs them, so they spoil no scenario that is good. */
static int rehearse_step(struct control *rehearsal, const struct scenario *scenario,
			 struct step *step, struct rdmasim_error *warning,
			 struct rdmasim_error *err)
{
	const struct hit_log *hits = &rehearsal->host->world.hits;
	uint32_t records_before = hits->records_made;
	int ret = take_step(rehearsal, scenario, step, warning, err);

	if (ret < 0 && step->time > 0 && rehearsal->first_action_count) {
		rehearse_first_actions(rehearsal);
		records_before = hits->records_made;
		ret = take_step(rehearsal, scenario, step, warning, err);
	}
	step->sets_fault = hits->records_made != records_before;
	return ret;
}

/* The steps' warnings are given now, to the user of @real, and not when the steps are taken. */
static int rehearse(struct control *rehearsal, struct world *real, struct scenario *scenario,
		    struct rdmasim_error *err)
{
	struct world *world = &rehearsal->host->world;
	unsigned int warnings = 0;

	rehearsal->is_rehearsal = true;
	vec_each(step, &scenario->steps) {
		struct rdmasim_error warning;
		bool may_warn = real->warn && warnings < WARNINGS_MAX;

		warning.message[0] = '\0';
		world_advance(world, step->time - world->clock.manual_now);
		if (rehearse_step(rehearsal, scenario, step, may_warn ? &warning : NULL, err) < 0)
			return -EINVAL;
		if (!warning.message[0])
			continue;
		world_warn(real, "%s:%u: %s", scenario->name, step->line, warning.message);
		if (++warnings == WARNINGS_MAX)
			world_warn(real, "%s: no more warnings are given", scenario->name);
	}
	return 0;
}

static void stop_clock_at_next_step(struct control *control)
{
	const struct scenario *scenario = control->scenario;
	struct clock *clock = &control->host->world.clock;

	if (scenario->next == scenario->steps.len)
		clock->limit = NEVER;
	else
		clock->limit = scenario->start + scenario->steps.items[scenario->next].time;
}

int scenario_load(struct control *control, struct control *rehearsal, const char *name,
		  const char *data, size_t len, struct rdmasim_error *err)
{
	AUTO(scenario_free) struct scenario *scenario = calloc(1, sizeof(*scenario));
	int ret;

	if (scenario)
		scenario->name = strdup(name);
	if (!scenario || !scenario->name)
		return error_no_memory(err);
	ret = read_steps(scenario, data, len, err);
	if (ret == 0)
		ret = rehearse(rehearsal, &control->host->world, scenario, err);
	if (ret < 0)
		return ret;
	scenario->start = clock_now(&control->host->world.clock);
	control->scenario = TAKE(scenario);
	stop_clock_at_next_step(control);
	/* A server that is asleep must learn when the first step is due. */
	world_emit(&control->host->world, VALUES_CHANGED);
	return 0;
}

uint64_t scenario_run_due(struct control *control)
{
	struct scenario *scenario = control->scenario;
	struct world *world = &control->host->world;
	const struct clock *clock = &world->clock;

	while (scenario && clock->limit != NEVER && clock_now(clock) == clock->limit) {
		const struct step *step = &scenario->steps.items[scenario->next++];
		struct rdmasim_error err;

		if (take_step(control, scenario, step, NULL, &err) < 0)
			world_warn(world, "%s", err.message);
		stop_clock_at_next_step(control);
	}
	if (clock->manual)
		return NEVER;
	return add_saturating(clock->origin, clock->limit);
}

bool scenario_pending_step(const struct control *control, size_t n, struct action_line *line,
			   struct place *place)
{
	const struct scenario *scenario = control->scenario;
	const struct step *step;

	if (!scenario || n >= scenario->steps.len - scenario->next)
		return false;
	step = &scenario->steps.items[scenario->next + n];
	*line = action_of(step);
	*place = (struct place){ .file = scenario->name, .line = step->line };
	return true;
}

bool scenario_pending_step_sets_fault(const struct control *control, size_t n)
{
	const struct scenario *scenario = control->scenario;

	return scenario->steps.items[scenario->next + n].sets_fault;
}

int action_advance(struct action *action)
{
	struct world *world = &action->control->host->world;
	uint64_t ns;

	if (parse_duration(action->rest, &ns, action->err) < 0)
		return -EINVAL;
	if (!world->clock.manual)
		return error_set(action->err, -EINVAL,
				 "only a manual clock can be advanced; use --clock manual");
	if (ns > TIME_MAX - world->clock.manual_now)
		return error_set(action->err, -EOVERFLOW,
				 "the clock would pass its limit of %d years", YEARS_MAX);
	world_advance(world, ns);
	scenario_run_due(action->control);
	return 0;
}
