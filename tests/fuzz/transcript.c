/*
 * Pasted text and the outputs in a sosreport. Whatever they hold, the result must be a host file
 * that loads, or a refusal in one line.
 *
 * An input of odd length is anonymized. An input that starts with a form feed is a sosreport. Each
 * form feed there is followed by a line with a path, and then by the content of that file. For a
 * symbolic link, the line is PATH>TARGET.
 */
#include "capture/capture.h"
#include "capture/source.h"
#include "fuzz.h"

static void add_member(struct snapshot *snapshot, char *member)
{
	char *separator = member + strcspn(member, "\n>");
	mode_t type = *separator == '>' ? S_IFLNK : S_IFREG;
	const char *data = separator + 1;

	if (!*separator)
		return;
	*separator = '\0';
	snapshot_add(snapshot, member, type, data, strcspn(data, type == S_IFLNK ? "\n" : ""));
}

static void add_report(struct snapshot *snapshot, const uint8_t *data, size_t size)
{
	AUTO(text_free) struct text copy = { 0 };
	char *rest;

	REQUIRE(text_append(&copy, data, size) == 0);
	snapshot_add(snapshot, "sos_commands", S_IFDIR, "", 0);
	rest = copy.data;
	while (rest)
		add_member(snapshot, strsep(&rest, "\f"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct capture_options options = { .anonymize = size % 2 == 1 };
	AUTO(text_free) struct text host_file = { 0 };
	struct snapshot snapshot;
	struct rdmasim_error err;
	int ret;

	snapshot_init(&snapshot, NS_PER_S, NULL);
	if (size && data[0] == '\f')
		add_report(&snapshot, data, size);
	else
		source_set_text(&snapshot, "text", size ? (const char *)data : "", size);

	/* Capture loads its own result, and gives -EPROTO if the loader refuses it. */
	ret = capture_host(&snapshot, &options, &host_file, &err);
	if (ret < 0)
		check_message(&err, "");
	if (ret == -EPROTO && !strstr(err.message, "limit")) {
		fprintf(stderr, "%s\n", err.message);
		abort();
	}
	snapshot_free(&snapshot);
	return 0;
}
