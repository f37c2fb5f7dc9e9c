/* The report as JUnit's XML: a test for each case, which fails if it is a new finding. */
#include "sweep/reports.h"

static void put_escaped(struct text *out, const char *text)
{
	static const struct {
		const char *from, *to;
	} escapes[] = {
		{ "&", "&amp;" },
		{ "<", "&lt;" },
		{ ">", "&gt;" },
		{ "\"", "&quot;" },
		/* U+FFFE and U+FFFF are sound UTF-8, but XML has no way to hold them. */
		{ "\xef\xbf\xbe", "\\xef\\xbf\\xbe" },
		{ "\xef\xbf\xbf", "\\xef\\xbf\\xbf" },
	};
	AUTO(text_free) struct text visible = { 0 };
	const char *at;

	text_put_visible(&visible, text);
	for (at = text_string(&visible); *at;) {
		size_t i = 0;

		while (i < ARRAY_SIZE(escapes) && !after_prefix(at, escapes[i].from))
			i++;
		if (i == ARRAY_SIZE(escapes)) {
			text_append(out, at++, 1);
		} else {
			text_put(out, escapes[i].to);
			at += strlen(escapes[i].from);
		}
	}
}

static void put_attribute(struct text *out, const char *name, const char *value)
{
	text_printf(out, " %s=\"", name);
	put_escaped(out, value);
	text_put(out, "\"");
}

static bool fails(const struct sweep_case *one)
{
	return one->finding && !one->known;
}

static bool is_skipped(const struct sweep_case *one)
{
	return one->known || one->outcome.verdict == VERDICT_NOT_REACHED;
}

static void put_case(struct text *out, const struct report *report, const struct sweep_case *one)
{
	const char *verdict = verdict_names[one->outcome.verdict];
	AUTO(text_free) struct text message = { 0 };
	AUTO(text_free) struct text line = { 0 };

	text_printf(&message, "%s%s: %s", verdict, one->known ? ", as in the baseline" : "",
		    one->outcome.evidence);
	reproduce_put(&line, report, one);

	text_put(out, "    <testcase");
	put_attribute(out, "classname", one->fault->name);
	put_attribute(out, "name", one->action);
	text_put(out, ">\n      ");
	if (fails(one)) {
		text_put(out, "<failure");
		put_attribute(out, "type", verdict);
		put_attribute(out, "message", text_string(&message));
		text_put(out, ">");
		put_escaped(out, one->fault->summary);
		text_put(out, "\n");
		put_escaped(out, text_string(&line));
		text_put(out, "</failure>");
	} else if (is_skipped(one)) {
		text_put(out, "<skipped");
		put_attribute(out, "message", text_string(&message));
		text_put(out, "/>");
	} else {
		text_put(out, "<system-out>");
		put_escaped(out, text_string(&message));
		text_put(out, "</system-out>");
	}
	text_put(out, "\n    </testcase>\n");
}

static void put_remarks(struct text *out, const struct sweep *sweep)
{
	const char *remarks[REMARKS_MAX];
	size_t count = remarks_find(sweep, remarks);

	if (count == 0)
		return;
	text_put(out, "    <system-out>");
	for (size_t i = 0; i < count; i++) {
		put_escaped(out, remarks[i]);
		text_put(out, "\n");
	}
	text_put(out, "</system-out>\n");
}

int report_as_junit(const struct report *report, struct text *out)
{
	const struct sweep *sweep = report->sweep;
	AUTO(text_free) struct text name = { 0 };
	size_t failures = 0, skipped = 0;

	vec_each(one, &sweep->plan.cases) {
		if (fails(one))
			failures++;
		if (is_skipped(one))
			skipped++;
	}
	text_put(&name, "rdmasim sweep: ");
	reproduce_put_command(&name, sweep->options.argv);

	text_put(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite");
	put_attribute(out, "name", text_string(&name));
	text_printf(out,
		    " tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\" time=\"%.3f\">\n",
		    sweep->plan.cases.len, failures, skipped, (double)sweep->took / NS_PER_S);
	vec_each(one, &sweep->plan.cases)
		put_case(out, report, one);
	put_remarks(out, sweep);
	return text_put(out, "  </testsuite>\n</testsuites>\n");
}
