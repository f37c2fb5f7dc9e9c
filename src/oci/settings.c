/* The script that holds the wrapper's settings. */
#include "oci/settings.h"

#define SCRIPT_MODE 0700

int settings_read(const char *path, struct runtime_settings *settings, struct rdmasim_error *err)
{
	const struct json_object *namespaces;
	int ret = jsonfile_read(path, &settings->document, err);

	if (ret < 0)
		return ret;
	settings->dir = jsonfile_text(settings->document, "directory");
	settings->runtime = jsonfile_text(settings->document, "runtime");
	settings->socket = jsonfile_text(settings->document, "socket");
	settings->required = jsonfile_flag(settings->document, "required");
	settings->idle = jsonfile_flag(settings->document, "idle");
	if (!settings->dir || !settings->runtime || !settings->socket)
		return error_set(err, -EINVAL,
				 "%s lacks its directory, runtime or socket; `rdmasim cri install` "
				 "writes this file",
				 path);

	namespaces = jsonfile_list(settings->document, "except_namespaces");
	for (size_t i = 0; i < jsonfile_length(namespaces); i++) {
		const char *name = json_object_get_string(report_element(namespaces, i));

		if (name && vec_push(&settings->namespaces, name) < 0)
			return error_no_memory(err);
	}
	settings->except_namespaces = settings->namespaces.items;
	settings->except_count = settings->namespaces.len;
	return 0;
}

void settings_free_auto(struct runtime_settings *settings)
{
	json_object_put(settings->document);
	vec_free(&settings->namespaces);
}

/* Returns whether there was memory for it. */
static bool describe(const struct runtime_settings *settings, struct json_object *root)
{
	struct json_object *namespaces =
		report_add(root, "except_namespaces", json_object_new_array());

	for (size_t i = 0; i < settings->except_count; i++)
		if (!jsonfile_add_text(namespaces, NULL, settings->except_namespaces[i]))
			return false;
	return jsonfile_add_text(root, "directory", settings->dir) &&
		jsonfile_add_text(root, "runtime", settings->runtime) &&
		jsonfile_add_text(root, "socket", settings->socket) &&
		jsonfile_add_flag(root, "required", settings->required) &&
		jsonfile_add_flag(root, "idle", settings->idle);
}

int settings_write(const struct runtime_settings *settings, const char *name,
		   struct rdmasim_error *err)
{
	AUTO(report_free) struct json_object *root = json_object_new_object();
	AUTO(text_free) struct text script = { 0 };

	text_printf(&script, "#!%s/" FILE_PROGRAM " oci\n", settings->dir);
	if (!describe(settings, root) || jsonfile_put(&script, root) < 0)
		return error_no_memory(err);
	return files_replace(files_path(settings->dir, name).text, &script, SCRIPT_MODE, err);
}
