/*
 * Scenarios, and the verb `advance`. The clock stops at each step's time until the step is taken,
 * so a step acts at exactly that time, however late the process gets to it.
 */
#include "base/progress.h"
#include "base/textfile.h"
#include "control/action.h"

#define STEPS_MAX 100000
#define REPLAYS_MAX 1000
#define TIME_MAX (NS_PER_S * 86400 * 365 * 500)

struct step {
	uint64_t time;
	uint32_t line;
	uint32_t first; /* the verb's first word, after those of the time */
	struct words words;
	struct packet_summary *summary;
};

struct scenario {
	char *name;
	VEC(struct step) steps;
	size_t next, replays;
	uint64_t start;
};

static void step_free(struct step *step)
{
	words_free(&step->words);
	free(step->summary);
}

void scenario_free(struct scenario *scenario)
{
	vec_each(step, &scenario->steps)
		step_free(step);
	vec_free(&scenario->steps);
	free(scenario->name);
	free(scenario);
}
DEFINE_AUTO(scenario_free, struct scenario)

static struct action_line order_of(const struct step *step)
{
	return (struct action_line){ step->words.list.items + step->first,
				     step->words.list.len - step->first, step->summary, true };
}

/* "2.5s", or "2.5 s". */
static int parse_time(struct step *step, struct rdmasim_error *err)
{
	AUTO(text_free) struct text joined = { 0 };
	const char *const *words = step->words.list.items;

	step->first = 2;
	if (step->words.list.len > 2 && text_printf(&joined, "%s %s", words[0], words[1]) == 0 &&
	    parse_duration(joined.data, &step->time, NULL) == 0)
		return 0;
	step->first = 1;
	if (parse_duration(words[0], &step->time, err) < 0)
		return error_prefix(err, -EINVAL, "a line starts with its time");
	return step->words.list.len > 1 ? 0 :
					  error_set(err, -EINVAL, "an action must follow the time");
}

/* The file is read now, so that it is checked, and is looked for beside the scenario first. */
static int read_packets(struct scenario *scenario, struct step *step, struct rdmasim_error *err)
{
	AUTO(text_free) struct text beside = { 0 };
	const char *slash = strrchr(scenario->name, '/'), *path;
	struct action_line order = order_of(step);
	enum direction direction;

	if (!action_is_replay(&order, &direction, &path))
		return 0;
	if (++scenario->replays > REPLAYS_MAX)
		return error_set(err, -E2BIG, "there are more than the limit of %d replays",
				 REPLAYS_MAX);
	if (slash && *path != '/' &&
	    text_printf(&beside, "%.*s/%s", (int)(slash - scenario->name), scenario->name, path) ==
		    0 &&
	    access(beside.data, F_OK) == 0)
		path = beside.data;
	step->summary = calloc(1, sizeof(*step->summary));
	if (!step->summary)
		return error_no_memory(err);
	return replay_read(same(path, "-") ? "./-" : path, direction, step->summary, NULL, err);
}

static int add_line(struct scenario *scenario, const char *line, size_t len, uint32_t number,
		    struct rdmasim_error *err)
{
	struct step step = { .line = number };
	int ret = words_split(line, len, &step.words, err);

	if (ret == 0 && step.words.list.len) {
		if (scenario->steps.len == STEPS_MAX)
			ret = error_set(err, -E2BIG, "there are more than the limit of %d steps",
					STEPS_MAX);
		ret = ret ?: parse_time(&step, err) ?: read_packets(scenario, &step, err);
		if (ret == 0 && vec_push(&scenario->steps, step) == 0)
			return 0;
		ret = ret ?: error_no_memory(err);
	}
	step_free(&step);
	return ret < 0 ? error_locate(err, ret, ((struct place){ scenario->name, number, 0 })) : 0;
}

static int by_time(const void *a, const void *b)
{
	const struct step *left = a, *right = b;

	if (left->time != right->time)
		return left->time < right->time ? -1 : 1;
	return left->line < right->line ? -1 : 1;
}

static int take_step(struct control *control, const struct scenario *scenario,
		     const struct step *step, struct rdmasim_error *err)
{
	AUTO(text_free) struct text unseen = { 0 };
	struct place place = { scenario->name, step->line, 0 };
	struct action_line order = order_of(step);
	int ret = control_execute(control, OWN_CALL(CALL_NO_WAIT), &order, &unseen, err);

	return ret < 0 ? error_locate(err, -EINVAL, place) : 0;
}

static int rehearse(const struct control *control, const struct scenario *scenario,
		    struct rdmasim_error *err)
{
	const struct rdmasim_host *host = control->host;
	struct rdmasim_host copy;
	int ret;

	host_init(&copy, true);
	ret = host_adopt(&copy, host->config, err);
	for (size_t i = 0; ret == 0 && i < scenario->steps.len; i++) {
		copy.clock.manual_now = scenario->steps.items[i].time;
		ret = take_step(&(struct control){ &copy, .static_files = control->static_files },
				scenario, &scenario->steps.items[i], err);
	}
	host_release(&copy);
	return ret;
}

static void set_limit(struct control *control)
{
	struct rdmasim_host *host = control->host;
	const struct scenario *scenario = control->scenario;

	host->clock.limit = scenario->next == scenario->steps.len ?
		NEVER :
		scenario->start + scenario->steps.items[scenario->next].time;
}

int scenario_load(struct control *control, const char *name, const char *data, size_t len,
		  struct rdmasim_error *err)
{
	AUTO(scenario_free) struct scenario *scenario = calloc(1, sizeof(*scenario));
	AUTO(text_free) struct text text = { 0 };
	uint32_t number = 1;
	int ret;

	if (!scenario || !(scenario->name = strdup(name)))
		return error_no_memory(err);
	ret = textfile_decode(name, data, len, &text, err);
	for (const char *line = text_string(&text); ret == 0 && *line; number++) {
		size_t length = strcspn(line, "\n");

		ret = add_line(scenario, line, length, number, err);
		line += length + !!line[length];
	}
	if (ret == 0 && scenario->steps.len)
		qsort(scenario->steps.items, scenario->steps.len, sizeof(struct step), by_time);
	ret = ret ?: rehearse(control, scenario, err);
	if (ret < 0)
		return ret;
	scenario->start = host_now(control->host);
	control->scenario = TAKE(scenario);
	set_limit(control);
	return 0;
}

uint64_t scenario_run_due(struct control *control)
{
	struct rdmasim_host *host = control->host;
	struct scenario *scenario = control->scenario;
	struct call *call = TAKE(host->call);

	while (scenario && host->clock.limit != NEVER && host_now(host) == host->clock.limit) {
		struct rdmasim_error err;

		if (take_step(control, scenario, &scenario->steps.items[scenario->next++], &err) <
		    0)
			world_warn(&host->world, "%s", err.message);
		set_limit(control);
	}
	host->call = call;
	return host->clock.manual ? NEVER : add_saturating(host->clock.origin, host->clock.limit);
}

int verb_advance(struct action *action)
{
	struct clock *clock = &action->host->clock;
	uint64_t ns;

	if (parse_duration(action->rest, &ns, action->err) < 0)
		return -EINVAL;
	if (!clock->manual)
		return error_set(action->err, -EINVAL,
				 "only a manual clock can be advanced; use --clock manual");
	if (ns > TIME_MAX - clock->manual_now)
		return error_set(action->err, -EOVERFLOW,
				 "the clock would pass its limit of 500 years");
	clock->manual_now += ns;
	host_changed(action->host, CHANGE_VALUES);
	scenario_run_due(action->control);
	return 0;
}

int action_read_packets(const struct action_line *order, struct progress *progress,
			struct packet_summary **summary, struct rdmasim_error *err)
{
	enum direction direction;
	const char *path;

	if (!action_is_replay(order, &direction, &path))
		return 0;
	*summary = calloc(1, sizeof(**summary));
	return *summary ? replay_read(path, direction, *summary, progress, err) :
			  error_no_memory(err);
}
