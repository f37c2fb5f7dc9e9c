/* What a sweep could not do, so that one with no finding is not taken for more than it is. */
#include "sweep/reports.h"

static bool reaches_any(const struct plan *plan)
{
	vec_each(one, &plan->cases)
		if (one->outcome.verdict != VERDICT_NOT_REACHED)
			return true;
	return false;
}

size_t remarks_find(const struct sweep *sweep, const char *remarks[REMARKS_MAX])
{
	const struct knowledge *known = &sweep->known;
	bool lacks_places = known->places.list.len == 0 &&
		touches_include_counters(&known->touches);
	const struct {
		bool holds;
		const char *text;
	} all[REMARKS_MAX] = {
		{ !reaches_any(&sweep->plan),
		  "Not judged: anything, since the command met none of the faults." },
		{ !named_are_several(&known->named),
		  "Not judged: lost-devices, since the output does not name two devices." },
		{ lacks_places && known->minds_stamps,
		  "Not judged: false-value, since the command fails when error counters are not "
		  "0." },
		{ lacks_places && !known->minds_stamps,
		  "Not judged: false-value, since the output gives no counter as it is." },
		{ known->pace.reads_only_once,
		  "Not judged: not-recovered, since the daemon read the devices only at its start. "
		  "If it reads seldom, give a --timeout above its interval." },
		{ known->misses_latecomer,
		  "A device that came after the daemon's start was not in the output within the "
		  "time-out. The daemon may look for devices only at its start." },
		{ !known->side_by_side && !sweep->options.serial,
		  "The cases ran one at a time, since two copies of the command could disturb each "
		  "other." },
	};
	size_t count = 0;

	for (size_t i = 0; i < REMARKS_MAX; i++)
		if (all[i].holds)
			remarks[count++] = all[i].text;
	return count;
}
