/* Verdicts from what a process has printed, and from how it has ended. */
#include "sweep/judge.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/exit_status.h"
#include "control/counter_values.h"
#include "sweep/crash.h"

#define LAST_WORDS_MAX 200

static int put_plain(struct text *out, struct reader *reader)
{
	reader_drain(reader);
	if (text_status(&reader->text) < 0)
		return -ENOMEM;
	return tokens_put_plain(out, text_string(&reader->text), reader->text.len);
}

int judge_read(struct stage *stage, struct speaker *speaker, struct text *out)
{
	text_truncate(out, 0);
	if (put_plain(out, &speaker->out) < 0)
		return error_no_memory(stage->err);
	if (out->len > 0 && out->data[out->len - 1] != '\n')
		text_put(out, "\n");
	if (put_plain(out, &speaker->err) < 0)
		return error_no_memory(stage->err);
	return 0;
}

int judge_crash(struct stage *stage)
{
	AUTO(text_free) struct text printed = { 0 };
	const char *healthy_site = stage->sweep->known.healthy_crash;
	struct outcome crash;
	int ret = judge_read(stage, &stage->tool, &printed);

	if (ret < 0)
		return ret;
	if (crash_in_text(text_string(&printed), &crash)) {
		if (!stage->trial->of) {
			copy_string(stage->result->summary.healthy_crash, CAUSE_SIZE, crash.site);
		} else if (!healthy_site[0] || !same(crash.site, healthy_site)) {
			*stage->outcome = crash;
			return 1;
		}
	}
	if (stage->orphans_crash)
		return crash_in_status(stage->orphans_crash, stage->outcome);
	return stage->run.command_ended && crash_in_status(stage->tool.status, stage->outcome);
}

int judge_lost_devices(struct stage *stage, const struct speaker *speaker, const char *output)
{
	const struct sweep *sweep = stage->sweep;
	int ret;

	if (speaker->out.cut || speaker->err.cut)
		return 0;
	ret = named_are_lost(&sweep->known.named, sweep->host, output, stage->outcome);
	return ret < 0 ? error_no_memory(stage->err) : ret;
}

static int bag_other_values(const struct world *world, const struct adapter *faulty,
			    struct bag *values)
{
	AUTO(counter_rows_free) struct counter_rows rows = { 0 };

	vec_each(adapter, &world->adapters) {
		if (*adapter == faulty)
			continue;
		if (counter_rows_add(&rows, *adapter) < 0 ||
		    counter_rows_add_netdevs(&rows, *adapter) < 0)
			return -ENOMEM;
	}
	vec_each(row, &rows.list)
		if (vec_push(&values->hashes, row->value) < 0)
			return -ENOMEM;
	bag_sort(values);
	return 0;
}

int judge_values(struct stage *stage, const char *output, unsigned int round,
		 struct outcome *outcome)
{
	const struct places *places = &stage->sweep->known.places;
	const struct sweep_case *one = stage->trial->of;
	const struct adapter *faulty = one->device->adapter;
	AUTO(tokens_free) struct tokens tokens = { 0 };
	AUTO(bag_free) struct bag others = { 0 };
	int truth;

	if (!stage->trial->stamped || !one->fault->hides_counters)
		return PLACES_TRUE;
	if (tokens_split(&tokens, output, places->notation) < 0)
		return error_no_memory(stage->err);
	/* A tool that shows the first working device, as perfquery does, moves on to the next. */
	if (!named_in(output, faulty->name) &&
	    bag_other_values(&stage->sweep->host->world, faulty, &others) < 0)
		return error_no_memory(stage->err);
	truth = places_judge(places, one->device->position, round, &tokens, &others, outcome);
	return truth < 0 ? error_no_memory(stage->err) : truth;
}

static uint64_t check_timeout(const struct sweep *sweep)
{
	return MAX(sweep->known.timeout, FIRST_RUN_LIMIT);
}

int judge_by_check(struct stage *stage, const struct speaker *speaker, const struct sweep_case *one)
{
	char status[sizeof("-2147483648")];
	const struct {
		const char *name, *value;
	} variables[] = {
		{ "RDMASIM_ACTION", one ? one->action : "" },
		{ "RDMASIM_FAULT", one ? one->fault->name : "" },
		{ "RDMASIM_STATUS", status },
	};
	int ret = 0;

	if (!stage->sweep->options.check)
		return 0;
	snprintf(status, sizeof(status), "%d", shell_exit_status(speaker->status));
	for (size_t i = 0; i < ARRAY_SIZE(variables) && ret == 0; i++)
		if (setenv(variables[i].name, variables[i].value, 1) < 0)
			ret = error_no_memory(stage->err);
	if (ret == 0)
		ret = stage_run_check(stage, &speaker->out.text, check_timeout(stage->sweep));
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		unsetenv(variables[i].name);
	if (ret < 0 || speaker_has_succeeded(&stage->check))
		return ret;
	return judge_ending(stage, VERDICT_CHECK_FAILED, "the check", &stage->check);
}

/* Appends @lead and the last line of @printed that is not blank. Returns whether there is one. */
static bool put_last_words(struct text *out, const char *lead, const struct text *printed)
{
	const char *start = text_string(printed);
	const char *end = start + printed->len;
	const char *line;

	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	if (end == start)
		return false;
	line = memrchr(start, '\n', end - start);
	line = line ? line + 1 : start;
	text_put(out, lead);
	tokens_put_plain(out, line, MIN(end - line, LAST_WORDS_MAX));
	return true;
}

int judge_ending(struct stage *stage, enum verdict verdict, const char *who,
		 const struct speaker *speaker)
{
	AUTO(text_free) struct text words = { 0 };

	if (speaker->timed_out)
		text_put(&words, "did not end");
	else if (WIFSIGNALED(speaker->status))
		text_printf(&words, "was killed by signal %d", WTERMSIG(speaker->status));
	else
		text_printf(&words, "exited with %d", WEXITSTATUS(speaker->status));
	/* A complaint is likely to be the cause, and the end of a report is not. */
	if (!put_last_words(&words, ": ", &speaker->err.text))
		put_last_words(&words, ", and its last line was: ", &speaker->out.text);
	return outcome_set(stage->outcome, verdict, "%s %s", who, text_string(&words));
}

int judge_hung(struct stage *stage, const char *who, uint64_t timeout)
{
	const struct sweep_case *one = stage->trial->of;

	outcome_set(stage->outcome, VERDICT_HUNG, "%s did not end within %g s", who,
		    (double)(timeout - timeout % NS_PER_MS) / NS_PER_S);
	/* A wait for the driver has another cause than a loop that never ends. */
	copy_string(stage->outcome->site, CAUSE_SIZE,
		    one && case_is_delay(one) ? "a wait" : "a loop");
	copy_string(stage->outcome->kind, CAUSE_SIZE, stage->outcome->site);
	return 1;
}

void judge_survived(struct stage *stage)
{
	outcome_set(stage->outcome, VERDICT_SURVIVED,
		    "the command met the fault, and no judge found anything wrong");
}

static bool output_has_changed(const struct stage *stage)
{
	const struct knowledge *known = &stage->sweep->known;
	const char *output = text_string(&stage->result->texts[TEXT_OUTPUT]);

	if (stage->sweep->options.probe || known->output_varies)
		return false;
	if (stage->trial->stamped)
		return !same(output, text_string(&known->places.outputs[0]));
	return hash_string(output) != known->output_hash;
}

/*
 * A tool that asks for a netdev or a module which has gone is answered by the machine, and leaves
 * no record. So a fault that counts no hits is also met if the tool behaves differently under it.
 * Misbehaviour may come from another case, so it counts only in a trial that runs alone, and its
 * doubt has the healthy host tried again.
 */
static bool shows_fault(struct stage *stage)
{
	struct outcome *outcome = stage->outcome;

	if (stage->record)
		return false;
	if (outcome->verdict == VERDICT_SURVIVED || outcome->verdict == VERDICT_CHECK_FAILED)
		return output_has_changed(stage);
	outcome->doubtful = true;
	return stage->trial->alone;
}

void judge_reach(struct stage *stage)
{
	struct outcome *outcome = stage->outcome;

	if (stage_fault_is_hit(stage) || shows_fault(stage))
		return;
	if (outcome->verdict == VERDICT_SURVIVED) {
		outcome_set(outcome, VERDICT_NOT_REACHED, "the command never met the fault");
		return;
	}
	outcome_set(outcome, VERDICT_NOT_REACHED, "the command never met the fault, yet %s",
		    outcome->evidence);
	outcome->doubtful = true;
}
