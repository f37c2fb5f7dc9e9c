/* The report as JSON, which also serves as a baseline. Its keys only ever grow in number. */
#include "control/report.h"
#include "sweep/cases.h"
#include "sweep/reports.h"

static void add_fault(struct json_object *object, const struct known_fault *fault)
{
	struct json_object *sources;

	report_add_text(object, "fault", fault->name);
	report_add_text(object, "summary", fault->summary);
	sources = report_add(object, "sources", json_object_new_array());
	for (const char *const *source = fault->sources; *source; source++)
		report_add_text(sources, NULL, *source);
}

static void add_case(struct json_object *list, const struct report *report,
		     const struct sweep_case *one)
{
	struct json_object *object = report_add(list, NULL, json_object_new_object());
	AUTO(text_free) struct text line = { 0 };

	reproduce_put(&line, report, one);
	report_add_text(object, "action", one->action);
	report_add_text(object, "verdict", verdict_names[one->outcome.verdict]);
	report_add_text(object, "evidence", one->outcome.evidence);
	report_add_text(object, "reproduce", text_string(&line));
	add_fault(object, one->fault);
	report_add(object, "finding", one->finding ? json_object_new_uint64(one->finding) : NULL);
	report_add(object, "known", json_object_new_boolean(one->known));
}

static int put_json(struct text *out, struct json_object *root)
{
	const int flags = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
		JSON_C_TO_STRING_NOSLASHESCAPE;
	const char *text = json_object_to_json_string_ext(root, flags);

	return root && text ? text_printf(out, "%s\n", text) : -ENOMEM;
}

int report_as_json(const struct report *report, struct text *out)
{
	const struct sweep *sweep = report->sweep;
	AUTO(report_free) struct json_object *root = json_object_new_object();
	struct json_object *cases = report_add(root, "cases", json_object_new_array());
	struct json_object *findings = report_add(root, "findings", json_object_new_array());
	struct json_object *remarks = report_add(root, "remarks", json_object_new_array());
	const char *sentences[REMARKS_MAX];
	size_t count = remarks_find(sweep, sentences);

	for (size_t i = 0; i < count; i++)
		report_add_text(remarks, NULL, sentences[i]);
	vec_each(one, &sweep->plan.cases)
		add_case(cases, report, one);
	for (size_t finding = 1; finding <= sweep->findings; finding++)
		add_case(findings, report, findings_first_case(&sweep->plan, finding));
	return put_json(out, root);
}

int report_faults_as_json(const struct known_faults *catalog, struct text *out)
{
	AUTO(report_free) struct json_object *root = json_object_new_object();
	struct json_object *faults = report_add(root, "faults", json_object_new_array());

	each_known_fault(fault, catalog)
	{
		struct json_object *object = report_add(faults, NULL, json_object_new_object());

		add_fault(object, fault);
		report_add_text(object, "action", fault->action);
	}
	return put_json(out, root);
}
