/* A record is a JSON file that has the container's id for its name. */
#include "oci/records.h"

#include "base/path.h"
#include "oci/files.h"
#include "oci/jsonfile.h"

#define RECORD_MODE 0600

static struct file_path path_of(const char *dir, const char *id)
{
	return files_path(files_path(dir, FILE_RECORDS).text, id);
}

int records_write(const char *dir, const char *id, const char *bundle, const struct record *record,
		  struct rdmasim_error *err)
{
	AUTO(report_free) struct json_object *root = json_object_new_object();
	AUTO(text_free) struct text json = { 0 };

	if (!jsonfile_add_text(root, "bundle", bundle) ||
	    !report_add(root, "host", json_object_new_uint64(record->host)) ||
	    !jsonfile_add_flag(root, "admin", record->who.admin) ||
	    !jsonfile_add_flag(root, "compat", record->who.compat) || jsonfile_put(&json, root) < 0)
		return error_no_memory(err);
	return files_replace(path_of(dir, id).text, &json, RECORD_MODE, err);
}

struct record records_read(const char *dir, const char *id)
{
	AUTO(report_free) struct json_object *root = NULL;

	if (jsonfile_read(path_of(dir, id).text, &root, NULL) < 0)
		return (struct record){ 0 };
	return (struct record){
		.host = json_object_get_uint64(report_member(root, "host")),
		.who.admin = jsonfile_flag(root, "admin"),
		.who.compat = jsonfile_flag(root, "compat"),
	};
}

void records_forget(const char *dir, const char *id)
{
	unlink(path_of(dir, id).text);
}

/* A record that cannot be read may be a draft which is being written. */
static bool has_ended(const char *dir, const char *id)
{
	AUTO(report_free) struct json_object *root = NULL;

	if (jsonfile_read(path_of(dir, id).text, &root, NULL) < 0)
		return false;
	return access(report_text(root, "bundle"), F_OK) < 0 && errno == ENOENT;
}

void records_forget_ended(const char *dir)
{
	AUTO(closedir) DIR *records = opendir(files_path(dir, FILE_RECORDS).text);
	const struct dirent *entry;

	while (records && (entry = readdir(records))) {
		const char *id = entry->d_name;

		if (path_is_file_name(id, strlen(id)) && has_ended(dir, id))
			records_forget(dir, id);
	}
}
