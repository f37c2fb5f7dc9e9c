/* The report for people. Whatever comes from the tool or the user is made safe for a terminal. */
#include "sweep/cases.h"
#include "sweep/reports.h"

#define INDENT "    "
#define OTHER_FAULTS_SHOWN 5

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static void put_line(struct text *out, const char *label, const char *text)
{
	text_printf(out, INDENT "%-11s", label);
	text_put_visible(out, text);
	text_put(out, "\n");
}

static void put_output(struct text *out, const char *output)
{
	while (*output) {
		size_t len = strcspn(output, "\n");
		AUTO(free) char *line = strndup(output, len);

		for (char *tab = line; tab && (tab = strchr(tab, '\t'));)
			*tab = ' ';
		text_put(out, "| ");
		text_put_visible(out, line ?: "");
		text_put(out, "\n");
		output += len + (output[len] ? 1 : 0);
	}
}

/* The cases of one fault are next to each other in the plan. */
static void put_other_faults(struct text *out, const struct plan *plan,
			     const struct sweep_case *first)
{
	const struct known_fault *previous = NULL;
	AUTO(text_free) struct text names = { 0 };
	size_t count = 0;

	vec_each(one, &plan->cases) {
		if (one->finding != first->finding || one->known || one->fault == first->fault ||
		    one->fault == previous)
			continue;
		previous = one->fault;
		if (count++ < OTHER_FAULTS_SHOWN)
			text_printf(&names, "%s%s", names.len > 0 ? ", " : "", one->fault->name);
	}
	if (count > OTHER_FAULTS_SHOWN)
		text_printf(&names, " and %zu more", count - OTHER_FAULTS_SHOWN);
	if (count > 0)
		put_line(out, "also under", text_string(&names));
}

static void put_finding(struct text *out, const struct report *report,
			const struct sweep_case *first)
{
	const struct plan *plan = &report->sweep->plan;
	size_t count = 0;

	vec_each(one, &plan->cases)
		if (one->finding == first->finding && !one->known)
			count++;
	text_printf(out, "%s, in %zu %scase%s\n", verdict_names[first->outcome.verdict], count,
		    report->has_baseline ? "new " : "", plural(count));
	put_line(out, "fault", first->action);
	put_line(out, "", first->fault->summary);
	put_line(out, "seen", first->outcome.evidence);
	put_other_faults(out, plan, first);
	text_put(out, INDENT "reproduce it:\n" INDENT INDENT);
	reproduce_put(out, report, first);
	text_put(out, "\n\n");
}

/* With --only, the cases that are no findings are few enough to be shown. */
static void put_harmless_cases(struct text *out, const struct plan *plan)
{
	vec_each(one, &plan->cases) {
		if (one->finding)
			continue;
		text_printf(out, "%s\n", verdict_names[one->outcome.verdict]);
		put_line(out, "fault", one->action);
		put_line(out, "seen", one->outcome.evidence);
		text_put(out, "\n");
	}
}

static void put_devices(struct text *out, const struct sweep *sweep)
{
	const char *separator = " ";

	vec_each(device, &sweep->known.touches.devices) {
		vec_each(one, &sweep->plan.cases) {
			if (one->device != device)
				continue;
			text_put(out, separator);
			text_put_visible(out, device->adapter->name);
			separator = ", ";
			break;
		}
	}
}

static void put_totals(struct text *out, const struct sweep *sweep)
{
	const char *separator = ":";

	text_printf(out, "%zu case%s on", sweep->plan.cases.len, plural(sweep->plan.cases.len));
	put_devices(out, sweep);
	text_printf(out, " in %.1f s", (double)sweep->took / NS_PER_S);
	for (enum verdict verdict = 0; verdict < VERDICTS; verdict++) {
		size_t count = 0;

		vec_each(one, &sweep->plan.cases)
			if (one->outcome.verdict == verdict)
				count++;
		if (count == 0)
			continue;
		text_printf(out, "%s %zu %s", separator, count, verdict_names[verdict]);
		separator = ",";
	}
	text_put(out, ".\n");
}

static void put_remarks(struct text *out, const struct sweep *sweep)
{
	const char *remarks[REMARKS_MAX];
	size_t count = remarks_find(sweep, remarks);

	for (size_t i = 0; i < count; i++)
		text_printf(out, "%s\n", remarks[i]);
}

static void put_conclusion(struct text *out, const struct report *report)
{
	size_t all = report->sweep->findings, new = findings_count_new(report->sweep);
	const char *kind = report->has_baseline ? "new " : "";

	if (new == 0)
		text_printf(out, "No %sfindings", kind);
	else
		text_printf(out, "%zu %sfinding%s", new, kind, plural(new));
	if (all > new)
		text_printf(out, "; the baseline has the other %zu", all - new);
	text_put(out, ".\n");
}

int report_for_people(const struct report *report, struct text *out)
{
	const struct sweep *sweep = report->sweep;

	if (sweep->options.only && sweep->plan.cases.len == 1 && sweep->shown.len > 0) {
		put_output(out, text_string(&sweep->shown));
		text_put(out, "\n");
	}
	if (sweep->options.only)
		put_harmless_cases(out, &sweep->plan);
	for (size_t finding = 1; finding <= sweep->findings; finding++) {
		const struct sweep_case *first = findings_first_case(&sweep->plan, finding);

		if (!first->known)
			put_finding(out, report, first);
	}
	put_totals(out, sweep);
	put_remarks(out, sweep);
	put_conclusion(out, report);
	return text_status(out);
}

int report_faults_for_people(const struct known_faults *catalog, struct text *out)
{
	each_known_fault(fault, catalog)
	{
		text_printf(out, "%s%s\n", fault == catalog->rows ? "" : "\n", fault->name);
		text_printf(out, INDENT "%s\n", fault->summary);
		put_line(out, "action", fault->action);
		for (const char *const *source = fault->sources; *source; source++)
			put_line(out, source == fault->sources ? "evidence" : "", *source);
	}
	return text_status(out);
}
