/* containerd's configuration: an edit must scan again, and undoing it must give the file back. */
#include "cri/config.h"
#include "cri/marks.h"
#include "cri/toml.h"
#include "fuzz.h"

static void edit_and_undo(const struct text *original, bool as_default)
{
	AUTO(config_edit_free)
	struct config_edit edit = { .file = "config.toml", .dir = "/d", .as_default = as_default };
	AUTO(text_free) struct text undone = { 0 };
	AUTO(toml_free) struct toml edited = { 0 };
	struct rdmasim_error err;

	if (config_add_wrapper(&edit, original, &err) < 0) {
		check_message(&err, "config.toml:");
		return;
	}
	if (toml_scan(&edited, edit.file, edit.text.data, &err) < 0)
		REQUIRE(strstr(err.message, "the limit of"));
	REQUIRE(config_check_unwrapped(edit.file, edit.text.data, NULL) < 0);
	REQUIRE(marks_undo(edit.file, &edit.text, &undone, NULL) == 0);
	REQUIRE(same(text_string(&undone), text_string(original)));
	config_check_dump(&edit, edit.text.data, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(text_free) struct text file = { 0 };
	AUTO(text_free) struct text original = { 0 };
	struct rdmasim_error err;

	text_append(&file, size ? (const char *)data : "", size);
	if (marks_undo("config.toml", &file, &original, &err) < 0) {
		check_message(&err, "config.toml:");
		return 0;
	}
	/* A line that was marked twice is still marked. */
	if (strstr(text_string(&original), "# rdmasim "))
		return 0;
	edit_and_undo(&original, false);
	edit_and_undo(&original, true);
	return 0;
}
