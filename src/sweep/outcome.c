/* The verdicts' names, and writing an outcome. */
#include "sweep/outcome.h"

#include <stdarg.h>
#include <stdio.h>

const char *const verdict_names[VERDICTS] = {
	[VERDICT_CRASHED] = "crashed",
	[VERDICT_HUNG] = "hung",
	[VERDICT_LOST_DEVICES] = "lost-devices",
	[VERDICT_FALSE_VALUE] = "false-value",
	[VERDICT_NOT_RECOVERED] = "not-recovered",
	[VERDICT_CHECK_FAILED] = "check-failed",
	[VERDICT_REPORTED] = "reported",
	[VERDICT_SURVIVED] = "survived",
	[VERDICT_NOT_REACHED] = "not-reached",
};

bool outcome_set(struct outcome *outcome, enum verdict verdict, const char *format, ...)
{
	/* The arguments may point into @outcome. */
	struct outcome written = { .verdict = verdict };
	va_list args;

	va_start(args, format);
	vsnprintf(written.evidence, sizeof(written.evidence), format, args);
	va_end(args);
	*outcome = written;
	return true;
}

void outcome_prefix(struct outcome *outcome, const char *prefix)
{
	struct outcome longer;

	outcome_set(&longer, outcome->verdict, "%s: %s", prefix, outcome->evidence);
	copy_string(outcome->evidence, sizeof(outcome->evidence), longer.evidence);
}
