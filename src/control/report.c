/* Building and reading the JSON of a report. */
#include "control/report.h"

struct json_object *report_add(struct json_object *parent, const char *key,
			       struct json_object *child)
{
	int ret = -1;

	if (parent && key)
		ret = json_object_object_add(parent, key, child);
	else if (parent)
		ret = json_object_array_add(parent, child);
	if (ret < 0)
		json_object_put(TAKE(child));
	return child;
}

/* A name may hold any bytes. Control characters and invalid UTF-8 are written as \xNN. */
void report_add_text(struct json_object *parent, const char *key, const char *text)
{
	AUTO(text_free) struct text visible = { 0 };

	if (!text) {
		report_add(parent, key, NULL);
		return;
	}
	text_put_visible(&visible, text);
	report_add(parent, key, json_object_new_string(text_string(&visible)));
}

void report_add_number(struct json_object *parent, const char *key, uint64_t number)
{
	report_add(parent, key, json_object_new_uint64(number));
}

struct json_object *report_member(const struct json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

const char *report_text(const struct json_object *object, const char *key)
{
	return json_object_get_string(report_member(object, key)) ?: "-";
}

struct json_object *report_element(const struct json_object *array, size_t index)
{
	return array ? json_object_array_get_idx(array, index) : NULL;
}

int report_print_json(struct action *action, struct json_object *root)
{
	const char *text = json_object_to_json_string_ext(
		root, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);

	if (!root || !text)
		return error_no_memory(action->err);
	return text_printf(action->out, "%s\n", text);
}
