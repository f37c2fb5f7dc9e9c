/*
 * A finding stands only if the next trial of its case repeats it. Where a verdict was not repeated,
 * trials may have disturbed each other. The first case of each finding must then also hold alone.
 *
 * A case with no finding may get a second look, in which it is tried in another way. A daemon is
 * started with the fault in place. A tool that minds stamps is stamped, for false values alone.
 */
#include "sweep/cases.h"

#include "sweep/pool.h"

/* A tool that gives another verdict each time is not tried for ever. */
#define TRIALS_MAX 5

/* The trials of one case so far. */
struct history {
	unsigned int trials;
	unsigned int batch; /* the results of earlier batches no longer count */
	unsigned int pending; /* how many trials of this batch have no result yet */
	unsigned int verdicts; /* a bit for each finding that they have given */
	bool held_alone;
	bool done;
	bool is_second_look;
	struct sweep_case first_look; /* the case as the first look has left it */
};

struct examiner {
	struct pool pool;
	struct history *histories; /* by the position of the case */
	size_t done;
	bool unsteady; /* some verdict was not repeated */
	const struct sweep_case *suspect; /* the case that may have left the tool broken */
	enum verdict suspects_verdict;
};

static bool has_places(const struct sweep *sweep, const struct sweep_case *one)
{
	if (!one->fault->hides_counters && !sweep->options.probe)
		return false;
	return places_exist_for(&sweep->known.places, one->device->position);
}

static struct history *history_of(const struct examiner *examiner, const struct sweep_case *one)
{
	return &examiner->histories[one - examiner->pool.sweep->plan.cases.items];
}

/*
 * Starts a new batch. A delay goes first and is tried twice at once, so that a hang costs the sweep
 * one time-out, during which the other cases run.
 */
static int add_trial(struct examiner *examiner, struct sweep_case *one, bool alone,
		     struct rdmasim_error *err)
{
	struct history *history = history_of(examiner, one);
	const struct trial trial = {
		.of = one,
		.stamped = one->stamped,
		.alone = alone || !examiner->pool.sweep->known.side_by_side,
		.batch = ++history->batch,
	};
	int ret = 0;

	history->pending = case_is_delay(one) && !trial.alone && history->trials == 0 ? 2 : 1;
	for (unsigned int i = 0; i < history->pending && ret == 0; i++)
		ret = pool_add(&examiner->pool, trial, case_is_delay(one) || history->trials > 0,
			       err);
	return ret;
}

static int conclude(struct examiner *examiner, struct history *history)
{
	struct sweep *sweep = examiner->pool.sweep;

	if (!history->done)
		examiner->done++;
	history->done = true;
	history->batch++;
	sweep->progress->report(sweep->progress, examiner->done, sweep->plan.cases.len);
	return 0;
}

static int take_second_look(struct examiner *examiner, struct sweep_case *one,
			    struct rdmasim_error *err)
{
	const struct sweep *sweep = examiner->pool.sweep;
	struct history *history = history_of(examiner, one);
	const struct sweep_case first_look = *one;

	if (sweep->options.probe && !one->at_start && one->fault->when != FOR_DAEMONS)
		one->at_start = true;
	else if (!sweep->options.probe && !one->stamped && has_places(sweep, one))
		one->stamped = true;
	else
		return conclude(examiner, history);
	*history = (struct history){
		.batch = history->batch,
		.is_second_look = true,
		.first_look = first_look,
	};
	return add_trial(examiner, one, false, err);
}

static int weigh_finding(struct examiner *examiner, const struct trial *trial,
			 const struct outcome *outcome, struct rdmasim_error *err)
{
	struct sweep_case *one = trial->of;
	struct history *history = history_of(examiner, one);

	if (history->verdicts & BIT(outcome->verdict)) {
		one->outcome = *outcome;
		history->held_alone = trial->alone;
		return conclude(examiner, history);
	}
	examiner->unsteady = examiner->unsteady || history->verdicts != 0;
	if (history->trials >= TRIALS_MAX) {
		outcome_set(&one->outcome, VERDICT_SURVIVED, "no two runs gave the same finding");
		return conclude(examiner, history);
	}
	history->verdicts |= BIT(outcome->verdict);
	if (history->pending > 0)
		return 0;
	return add_trial(examiner, one, trial->alone || history->trials > 1, err);
}

static int weigh_harmless(struct examiner *examiner, struct sweep_case *one,
			  const struct outcome *outcome, struct rdmasim_error *err)
{
	struct history *history = history_of(examiner, one);

	one->outcome = *outcome;
	if (history->is_second_look &&
	    (!one->at_start || outcome->verdict >= history->first_look.outcome.verdict))
		*one = history->first_look;
	if (history->verdicts != 0) {
		examiner->unsteady = true;
		outcome_set(&one->outcome, one->outcome.verdict,
			    "%s; an earlier run gave %s, but only once", one->outcome.evidence,
			    verdict_names[ffs((int)history->verdicts) - 1]);
	}
	if (history->is_second_look || history->done)
		return conclude(examiner, history);
	return take_second_look(examiner, one, err);
}

/* Whether the tool may be failing on the healthy host by now, and not because of the fault. */
static bool may_be_broken(const struct history *history, const struct outcome *outcome)
{
	unsigned int abrupt_ends = history->verdicts & (BIT(VERDICT_CRASHED) | BIT(VERDICT_HUNG));

	return outcome->doubtful || (abrupt_ends && !(abrupt_ends & BIT(outcome->verdict)));
}

static int weigh(struct examiner *examiner, const struct trial *trial,
		 const struct outcome *outcome, struct rdmasim_error *err)
{
	struct sweep_case *one = trial->of;
	struct history *history = history_of(examiner, one);
	bool is_for_values = history->is_second_look && !one->at_start;

	history->trials++;
	history->pending--;
	if (outcome->doubtful && !trial->alone) {
		examiner->unsteady = true;
		return add_trial(examiner, one, true, err);
	}
	if (may_be_broken(history, outcome) &&
	    pool_add(&examiner->pool, (struct trial){ .alone = true }, true, err) < 0)
		return -ENOMEM;
	if (verdict_is_finding(outcome->verdict) &&
	    (!is_for_values || outcome->verdict == VERDICT_FALSE_VALUE))
		return weigh_finding(examiner, trial, outcome, err);
	return weigh_harmless(examiner, one, outcome, err);
}

/* A crash or a hang is the likeliest to have left a lock behind. */
static void note_suspect(struct examiner *examiner, const struct sweep_case *one,
			 enum verdict verdict)
{
	if (verdict == VERDICT_NOT_REACHED ||
	    (examiner->suspect && examiner->suspects_verdict <= VERDICT_HUNG &&
	     verdict > VERDICT_HUNG))
		return;
	examiner->suspect = one;
	examiner->suspects_verdict = verdict;
}

static int check_health(const struct examiner *examiner, const struct trial_summary *summary,
			struct rdmasim_error *err)
{
	if (summary->code < 0)
		return error_set(err, summary->code, "%s", summary->err.message);
	if (summary->outcome.verdict == VERDICT_SURVIVED)
		return 0;
	error_write(err,
		    "the command now fails on the healthy host too (%.300s). If a run has left a "
		    "lock, a pid file or a socket behind, sweep a script that removes it first",
		    summary->outcome.evidence);
	if (examiner->suspect)
		error_prepend(err, "`%.200s` gave the verdict %s", examiner->suspect->action,
			      verdict_names[examiner->suspects_verdict]);
	return -EINVAL;
}

static int take_result(struct pool *pool, const struct trial *trial, struct trial_result *result,
		       struct rdmasim_error *err)
{
	struct examiner *examiner = container_of(pool, struct examiner, pool);
	const struct trial_summary *summary = &result->summary;
	struct text *shown = &pool->sweep->shown;

	if (!trial->of)
		return check_health(examiner, summary, err);
	if (trial->batch != history_of(examiner, trial->of)->batch)
		return 0;
	if (summary->refused) {
		trial->of->refused = true;
		outcome_set(&trial->of->outcome, VERDICT_NOT_REACHED, "%s", summary->err.message);
		return conclude(examiner, history_of(examiner, trial->of));
	}
	if (summary->code < 0)
		return error_set(err, summary->code, "under `%.200s`: %s", trial->of->action,
				 summary->err.message);
	if (!history_of(examiner, trial->of)->is_second_look ||
	    verdict_is_finding(summary->outcome.verdict)) {
		text_truncate(shown, 0);
		text_put(shown, text_string(&result->texts[TEXT_OUTPUT]));
	}
	if (summary->misses_latecomer)
		pool->sweep->known.misses_latecomer = true;
	note_suspect(examiner, trial->of, summary->outcome.verdict);
	return weigh(examiner, trial, &summary->outcome, err);
}

/* Where a first case does not hold alone, the next case of its finding takes its place. */
static int confirm_alone(struct examiner *examiner, struct rdmasim_error *err)
{
	struct plan *plan = &examiner->pool.sweep->plan;
	bool has_doubt = true;
	int ret = 0;

	while (has_doubt && ret == 0) {
		size_t findings = findings_group(plan);

		has_doubt = false;
		for (size_t finding = 1; finding <= findings && ret == 0; finding++) {
			struct sweep_case *one = findings_first_case(plan, finding);

			if (history_of(examiner, one)->held_alone)
				continue;
			has_doubt = true;
			ret = add_trial(examiner, one, true, err);
		}
		if (ret == 0)
			ret = pool_run(&examiner->pool, err);
	}
	return ret;
}

static void drop_void_cases(struct plan *plan)
{
	size_t kept = 0;

	vec_each(one, &plan->cases)
		if (!one->refused &&
		    !(one->is_guess && one->outcome.verdict == VERDICT_NOT_REACHED))
			plan->cases.items[kept++] = *one;
	plan->cases.len = kept;
}

int cases_try(struct sweep *sweep, struct rdmasim_error *err)
{
	const size_t count = sweep->plan.cases.len;
	AUTO(free) struct history *histories = calloc(count + 1, sizeof(*histories));
	struct examiner examiner = {
		.pool = { .sweep = sweep, .jobs = sweep->options.jobs, .finished = take_result },
		.histories = histories,
	};
	int ret = 0;

	if (!histories)
		return error_no_memory(err);
	vec_each(one, &sweep->plan.cases) {
		one->stamped = !sweep->known.minds_stamps && has_places(sweep, one);
		if (ret == 0)
			ret = add_trial(&examiner, one, false, err);
	}
	sweep->progress->report(sweep->progress, 0, count);
	if (ret == 0)
		ret = pool_run(&examiner.pool, err);
	if (ret == 0 && examiner.unsteady)
		ret = confirm_alone(&examiner, err);
	drop_void_cases(&sweep->plan);
	return ret;
}
