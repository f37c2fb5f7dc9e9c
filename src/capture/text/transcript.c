/*
 * From a transcript to a host file, in three drafts. Each draft is loaded as a host:
 *
 * 1. The first has no rates and no unassigned LIDs, and shows what the models have by themselves.
 * 2. The second has every fact, and shows which of them a driver would not give back.
 * 3. The third has those facts under `files`, and is the result.
 */
#include "capture/text/transcript.h"

#include <sys/stat.h>

#include "base/textfile.h"
#include "capture/anonymize_snapshot.h"
#include "capture/item.h"
#include "capture/text/decide.h"
#include "capture/text/scan.h"
#include "capture/text/sos.h"

bool transcript_is_source(struct snapshot *snapshot)
{
	struct item *report, *class;

	if (snapshot->paste)
		return true;
	report = snapshot->live ? NULL : sos_find_report(snapshot);
	class = item_at(snapshot, report, "sys/class/infiniband");
	each_item(device, snapshot, class)
		if (item_child(snapshot, item_at(snapshot, class, device->name), "ports"))
			return false;
	return report != NULL;
}

/* Every host file has this key, in block or in flow style. In prose, a word comes before it. */
static bool has_key_devices(const char *text)
{
	for (const char *key = strstr(text, "devices"); key; key = strstr(key + 1, "devices")) {
		const char *start = key, *end = key + strlen("devices");

		while (start > text && strchr(" \"'", start[-1]))
			start--;
		end += strspn(end, " \"'");
		if (*end == ':' && (start == text || strchr("\n{,", start[-1])))
			return true;
	}
	return false;
}

/* A host file may quote a tool in its comments. */
bool transcript_is_in_file(const char *path)
{
	AUTO(text_free) struct text content = { 0 };
	struct snapshot snapshot;
	struct facts facts = { .snapshot = &snapshot };
	struct stat status;
	bool found;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
	    textfile_read(path, &content, NULL) < 0)
		return false;
	if (has_key_devices(text_string(&content)))
		return false;
	snapshot_init(&snapshot, 0, NULL);
	scan_text(&facts, path, text_string(&content), content.len, NULL);
	found = facts.devices_by_name.len > 0;
	facts_free(&facts);
	snapshot_free(&snapshot);
	return found;
}

static void read_source(struct facts *facts)
{
	const struct item *paste = facts->snapshot->paste;
	struct item *report;

	if (paste) {
		scan_text(facts, paste->name, paste->data, paste->len, NULL);
		devices_list(facts);
		sub_devices_find(facts);
		functions_assign(facts);
		return;
	}
	report = sos_find_report(facts->snapshot);
	facts->one_machine = true;
	anonymize_learn_machine(facts->snapshot, item_child(facts->snapshot, report, "sys"));
	sos_read_outputs(facts, report);
	devices_list(facts);
	sub_devices_find(facts);
	sos_connect_netdevs(facts, report);
}

static void explain_no_devices(struct snapshot *snapshot)
{
	const char *note = snapshot->notes.len ? snapshot->notes.items[0] : NULL;

	if (snapshot->paste && snapshot->paste->len == 0)
		snapshot_fail(snapshot, -ENODEV, "%.200s: it is empty", snapshot->paste->name);
	else if (snapshot->paste)
		snapshot_fail(snapshot, -ENODEV,
			      "%.200s: cannot be read as a tar, cpio or zip archive, nor as the "
			      "output of ibstat, ibstatus, ibv_devinfo or `rdma link`%s%s",
			      snapshot->paste->name, note ? ": " : "", note ?: "");
	else
		snapshot_fail(snapshot, -ENODEV, "the sosreport holds no RDMA device: %s",
			      note ?: "it lacks the outputs of sos's plugin infiniband");
}

/* Replaces @yaml with the next draft, and passes its replay to @check unless that is NULL. */
static void make_draft(struct facts *facts, struct text *yaml,
		       void (*check)(struct facts *facts, struct rdmasim_host *replay))
{
	struct rdmasim_host *replay;
	struct rdmasim_error err;

	if (facts->snapshot->failure)
		return;
	text_truncate(yaml, 0);
	replay = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
	if (!replay || write_description(facts, yaml) < 0)
		snapshot_no_memory(facts->snapshot);
	else if (rdmasim_host_load_text(replay, "result", yaml->data, yaml->len, &err) < 0)
		snapshot_fail(facts->snapshot, -EPROTO, "the source makes no valid host file: %s",
			      err.message);
	else if (check)
		check(facts, replay);
	rdmasim_host_free(replay);
}

static void describe(struct facts *facts, const struct capture_options *options, struct text *yaml)
{
	struct snapshot *snapshot = facts->snapshot;

	catalog_load(&facts->catalog, snapshot);
	read_source(facts);
	if (!facts->devices.len) {
		notes_flush(facts);
		explain_no_devices(snapshot);
	}
	devices_skip(facts, options);
	if (!facts->devices.len)
		snapshot_fail(snapshot, -ENODEV,
			      "no RDMA device is left to capture: all are skipped");
	if (snapshot->failure)
		return;

	vec_each(device, &facts->devices) {
		devices_settle(facts, *device);
		ports_settle(facts, *device);
	}
	hide_identities(facts);
	make_draft(facts, yaml, check_defaults);
	make_draft(facts, yaml, check_facts);
	make_draft(facts, yaml, NULL);
	notes_flush(facts);
}

int transcript_describe(struct snapshot *snapshot, const struct capture_options *options,
			struct text *out, struct rdmasim_error *err)
{
	AUTO(text_free) struct text yaml = { 0 };
	struct facts facts = { .snapshot = snapshot };

	describe(&facts, options, &yaml);
	facts_free(&facts);
	if (snapshot->failure)
		return error_set(err, snapshot->failure, "%s", snapshot->cause.message);
	if (text_append(out, yaml.data, yaml.len) < 0)
		return error_no_memory(err);
	return 0;
}
