/*
 * Faults come from actions, which have records, and from the rules that a person wrote into the
 * host file. Such a rule is one fault, however many devices share it.
 */
#include "control/missed.h"

#include "base/names.h"
#include "control/faults.h"
#include "control/report.h"

/* A rule of the host file, and the first adapter that has it. */
struct written_rule {
	const struct adapter *adapter;
	const struct file_rule *rule;
	struct described_hits state;
};

struct written_rules {
	VEC(struct written_rule) list;
	struct map by_place;
};

struct missed_lines {
	struct text *out;
	size_t count;
};

static void written_rules_free_auto(struct written_rules *rules)
{
	vec_free(&rules->list);
	map_free(&rules->by_place);
}

/* Gives the rules that are in place, and those that were lifted after the moment @since. */
static int find_written_rules(const struct world *world, uint64_t since,
			      struct written_rules *found)
{
	vec_each(each, &world->adapters) {
		const struct adapter *adapter = *each;

		for (uint32_t i = 0; i < adapter->config->file_count; i++) {
			const struct file_rule *rule = &adapter->config->files[i];
			struct written_rule written = { .adapter = adapter, .rule = rule };

			if (!rule->written_at.file || map_get(&found->by_place, hits_key_of(rule)))
				continue;
			written.state = hits_of_described(&world->hits, rule);
			if (written.state.lifted_at <= since &&
			    !file_rules_hold_described(adapter, rule->pattern))
				continue;
			if (map_put(&found->by_place, hits_key_of(rule), found) < 0 ||
			    vec_push(&found->list, written) < 0)
				return -ENOMEM;
		}
	}
	return 0;
}

/* Appends the rule in the words of the action `file`, but without its content. */
static void put_rule(struct text *out, const struct written_rule *written)
{
	const struct file_rule *rule = written->rule;
	const char *const words[] = { "file", written->adapter->name, rule->pattern,
				      file_effect_name(rule->effect) };

	words_put(out, words, ARRAY_SIZE(words));
	if (rule->effect == FILE_ERROR)
		text_printf(out, " %s", errno_name(rule->error));
	if (rule->effect == FILE_TEXT)
		text_put(out, " ...");
}

static void put_place(struct text *out, struct place place)
{
	text_printf(out, "%s:%u", place.file, place.line);
}

static struct json_object *report_fault(struct json_object *faults, const char *action,
					struct hit_count hits)
{
	struct json_object *object = report_add(faults, NULL, json_object_new_object());

	report_add_text(object, "action", action);
	report_add_number(object, "hits", hits.count);
	return object;
}

int missed_report_hits(const struct control *control, struct json_object *faults)
{
	const struct world *world = &control->host->world;
	AUTO(written_rules_free) struct written_rules rules = { 0 };

	id_table_each(const struct fault_record, record, &world->hits.records)
		report_fault(faults, record->action, record->hits);
	if (find_written_rules(world, world->hits.moment, &rules) < 0)
		return -ENOMEM;
	vec_each(written, &rules.list) {
		AUTO(text_free) struct text action = { 0 };
		AUTO(text_free) struct text place = { 0 };

		put_rule(&action, written);
		put_place(&place, written->rule->written_at);
		if (action.failed || place.failed)
			return -ENOMEM;
		report_add_text(report_fault(faults, action.data, written->state.hits), "place",
				place.data);
	}
	return 0;
}

uint64_t missed_begin(struct control *control)
{
	struct hit_log *log = &control->host->world.hits;

	log->mark = log->moment;
	return log->mark;
}

/* @place may have no file, and @remark may be NULL. */
static void add_line(struct missed_lines *lines, struct place place, const char *action,
		     const char *remark)
{
	struct rdmasim_error line;

	if (++lines->count > MISSED_LISTED_MAX)
		return;
	/* A message spells out control characters, so each fault stays on one line. */
	error_write(&line, "%.300s", action);
	if (place.file)
		error_prepend(&line, "%s:%u", place.file, place.line);
	text_put(lines->out, line.message);
	if (remark)
		text_printf(lines->out, " (%s)", remark);
	text_put(lines->out, "\n");
}

static void list_records(const struct hit_log *log, uint64_t since, struct missed_lines *lines)
{
	const struct place nowhere = { 0 };

	id_table_each(const struct fault_record, record, &log->records)
		if (fault_record_is_missed(record, since))
			add_line(lines, nowhere, record->action, NULL);
	vec_each(record, &log->lifted)
		if (fault_record_is_missed(*record, since))
			add_line(lines, nowhere, (*record)->action, "lifted or replaced");
}

static int list_written_rules(const struct world *world, uint64_t since, struct missed_lines *lines)
{
	AUTO(written_rules_free) struct written_rules rules = { 0 };

	if (find_written_rules(world, since, &rules) < 0)
		return -ENOMEM;
	vec_each(written, &rules.list) {
		AUTO(text_free) struct text action = { 0 };

		if (written->state.hits.latest > since)
			continue;
		put_rule(&action, written);
		if (action.failed)
			return -ENOMEM;
		add_line(lines, written->rule->written_at, action.data, NULL);
	}
	return 0;
}

static int list_steps(const struct control *control, struct missed_lines *lines)
{
	struct action_line step;
	struct place place;

	for (size_t n = 0; scenario_pending_step(control, n, &step, &place); n++) {
		AUTO(text_free) struct text action = { 0 };

		if (!scenario_pending_step_sets_fault(control, n))
			continue;
		words_put(&action, step.words, step.count);
		if (action.failed)
			return -ENOMEM;
		add_line(lines, place, action.data, "its time had not come");
	}
	return 0;
}

int missed_list(const struct control *control, uint64_t since, bool with_steps, struct text *out)
{
	const struct world *world = &control->host->world;
	struct missed_lines lines = { .out = out };

	list_records(&world->hits, since, &lines);
	if (list_written_rules(world, since, &lines) < 0)
		return -ENOMEM;
	if (with_steps && list_steps(control, &lines) < 0)
		return -ENOMEM;
	if (lines.count > MISSED_LISTED_MAX)
		text_printf(out, "and %zu more\n", lines.count - MISSED_LISTED_MAX);
	if (world->hits.forgotten_at > since)
		text_printf(out, "and lifted faults beyond the %d that are remembered\n",
			    LIFTED_RECORDS_MAX);
	return out->failed ? -ENOMEM : 0;
}
