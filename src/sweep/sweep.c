/* The steps of a sweep, in order. */
#include "sweep/sweep.h"

#include "base/time.h"
#include "session/sigchld.h"
#include "sweep/cases.h"
#include "sweep/learn.h"

static int take_steps(struct sweep *sweep, struct rdmasim_error *err)
{
	const struct sweep_options *options = &sweep->options;
	int ret = known_faults_load(&sweep->catalog, err);

	/* An action has several words. */
	if (ret == 0 && options->only && !strchr(options->only, ' '))
		ret = known_faults_check_name(&sweep->catalog, options->only, err);
	if (ret == 0)
		ret = learn_touches(sweep, err);
	if (ret == 0)
		ret = plan_make(&sweep->plan, &sweep->catalog, &sweep->known.touches,
				options->probe != NULL, err);
	if (ret == 0 && options->only)
		ret = plan_keep_only(&sweep->plan, options->only, err);
	if (ret == 0)
		ret = learn_output(sweep, err);
	if (ret == 0)
		ret = cases_try(sweep, err);
	if (ret == 0 && sweep->plan.cases.len == 0 && sweep->known.touches.are_guesses)
		return learn_refuse_unused(err);
	if (ret == 0 && sweep->plan.cases.len == 0)
		return error_set(err, -ENOENT, "no fault applies to what the command uses");
	return ret;
}

int sweep_run(struct sweep *sweep, struct rdmasim_error *err)
{
	int ret;

	sweep->began_at = real_time();
	accesses_reset(&sweep->host->world);
	sigchld_hold();
	ret = take_steps(sweep, err);
	sigchld_release();
	if (ret == 0)
		sweep->findings = findings_group(&sweep->plan);
	sweep->took = real_time() - sweep->began_at;
	return ret;
}

void sweep_free(struct sweep *sweep)
{
	struct knowledge *known = &sweep->known;

	text_free(&sweep->shown);
	plan_free(&sweep->plan);
	places_free(&known->places);
	usual_free(&known->usual);
	vec_free(&known->named.list);
	touches_free(&known->touches);
	known_faults_free_auto(&sweep->catalog);
}
