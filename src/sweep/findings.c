/* One cause is one finding, however many cases show it. */
#include "sweep/cases.h"

static bool share_cause(const struct outcome *a, const struct outcome *b)
{
	return a->verdict == b->verdict && (same(a->site, b->site) || same(a->kind, b->kind));
}

/* Gives the number of @first to each case that a chain of shared causes joins to it. */
static void spread(struct plan *plan, const struct sweep_case *first)
{
	VEC(const struct outcome *) seen = { 0 };
	bool has_grown = vec_push(&seen, &first->outcome) == 0;

	while (has_grown) {
		has_grown = false;
		vec_each(one, &plan->cases) {
			bool joins = false, is_new = true;

			if (one->finding)
				continue;
			vec_each(known, &seen) {
				joins = joins || share_cause(*known, &one->outcome);
				if (same((*known)->site, one->outcome.site) &&
				    same((*known)->kind, one->outcome.kind))
					is_new = false;
			}
			if (!joins)
				continue;
			one->finding = first->finding;
			if (is_new && vec_push(&seen, &one->outcome) == 0)
				has_grown = true;
		}
	}
	vec_free(&seen);
}

size_t findings_group(struct plan *plan)
{
	size_t count = 0;

	vec_each(one, &plan->cases)
		one->finding = 0;
	for (enum verdict verdict = 0; verdict_is_finding(verdict); verdict++) {
		vec_each(one, &plan->cases) {
			if (one->outcome.verdict != verdict || one->finding)
				continue;
			one->finding = ++count;
			spread(plan, one);
		}
	}
	return count;
}

struct sweep_case *findings_first_case(const struct plan *plan, size_t finding)
{
	struct sweep_case *first = NULL;

	vec_each(one, &plan->cases) {
		if (one->finding != finding)
			continue;
		if (!one->known)
			return one;
		if (!first)
			first = one;
	}
	return first;
}

size_t findings_count_new(const struct sweep *sweep)
{
	size_t count = 0;

	for (size_t finding = 1; finding <= sweep->findings; finding++)
		if (!findings_first_case(&sweep->plan, finding)->known)
			count++;
	return count;
}
