/* Reading and writing JSON documents through json-c. */
#include "oci/jsonfile.h"

#include "base/textfile.h"

int jsonfile_read(const char *path, struct json_object **root, struct rdmasim_error *err)
{
	AUTO(report_free) struct json_object *parsed = NULL;
	AUTO(text_free) struct text text = { 0 };
	enum json_tokener_error failure;
	const char *json;
	int ret = textfile_read(path, &text, err);

	if (ret < 0)
		return ret;
	json = text_string(&text);
	if (after_prefix(json, "#!"))
		json += strcspn(json, "\n");
	parsed = json_tokener_parse_verbose(json, &failure);
	if (failure != json_tokener_success)
		return error_set(err, -EINVAL, "%s is not JSON: %s", path,
				 json_tokener_error_desc(failure));
	if (!json_object_is_type(parsed, json_type_object))
		return error_set(err, -EINVAL, "%s holds no JSON object", path);
	*root = TAKE(parsed);
	return 0;
}

int jsonfile_put(struct text *out, struct json_object *root)
{
	const char *json = json_object_to_json_string_ext(root, JSON_C_TO_STRING_NOSLASHESCAPE);

	return json ? text_printf(out, "%s\n", json) : -ENOMEM;
}

static struct json_object *member_of_type(const struct json_object *object, const char *key,
					  enum json_type type)
{
	struct json_object *member = report_member(object, key);

	return json_object_is_type(member, type) ? member : NULL;
}

struct json_object *jsonfile_list(const struct json_object *object, const char *key)
{
	return member_of_type(object, key, json_type_array);
}

const char *jsonfile_text(const struct json_object *object, const char *key)
{
	return json_object_get_string(member_of_type(object, key, json_type_string));
}

bool jsonfile_flag(const struct json_object *object, const char *key)
{
	return json_object_get_boolean(member_of_type(object, key, json_type_boolean));
}

bool jsonfile_list_has(const struct json_object *object, const char *key, const char *word)
{
	const struct json_object *list = jsonfile_list(object, key);

	for (size_t i = 0; i < jsonfile_length(list); i++) {
		const char *item = json_object_get_string(report_element(list, i));

		if (item && same(item, word))
			return true;
	}
	return false;
}

bool jsonfile_add_text(struct json_object *parent, const char *key, const char *text)
{
	struct json_object *string = json_object_new_string(text);

	return string && report_add(parent, key, string);
}

bool jsonfile_add_flag(struct json_object *parent, const char *key, bool flag)
{
	struct json_object *boolean = json_object_new_boolean(flag);

	return boolean && report_add(parent, key, boolean);
}
