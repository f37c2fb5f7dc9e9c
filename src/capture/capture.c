/*
 * A capture writes three drafts of the host file, and loads each draft as a host:
 *
 * 1. The first draft shows which counters and modules the chosen drivers have.
 * 2. The second has the values of those counters, and shows what is left for `files`.
 * 3. The third has `files`, and is the result. So the result is known to load, and it is compared
 *    with the source once more, to note what still differs.
 */
#include "capture/capture.h"

#include "capture/anonymize.h"
#include "capture/anonymize_snapshot.h"
#include "capture/describe.h"
#include "capture/gaps.h"
#include "capture/identify.h"
#include "capture/rules.h"
#include "capture/text/transcript.h"
#include "core/host.h"

/* It starts as { 0 }. */
struct capture_draft {
	struct text yaml;
	struct rdmasim_host *host;
};

static void capture_draft_free_auto(struct capture_draft *draft)
{
	rdmasim_host_free(draft->host);
	text_free(&draft->yaml);
}

/* Reports the failure that the snapshot remembers, if there is one. */
static int check_snapshot(const struct snapshot *snapshot, struct rdmasim_error *err)
{
	if (snapshot->failure)
		return error_set(err, snapshot->failure, "%s", snapshot->cause.message);
	return 0;
}

static int make_draft(const struct inventory *inventory, struct capture_draft *draft,
		      struct rdmasim_error *err)
{
	int ret = check_snapshot(inventory->snapshot, err);

	if (ret < 0)
		return ret;
	draft->host = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
	if (!draft->host || describe_host(inventory, &draft->yaml) < 0)
		return error_no_memory(err);
	draft->host->is_draft = true;
	ret = check_snapshot(inventory->snapshot, err);
	if (ret < 0)
		return ret;
	ret = rdmasim_host_load_text(draft->host, "result", draft->yaml.data, draft->yaml.len, err);
	if (ret < 0)
		return error_prefix(err, -EPROTO, "the source makes no valid host file");
	return 0;
}

static int put_opening_comment(struct snapshot *snapshot, struct text *out)
{
	text_put(out, "# Made by `rdmasim capture");
	if (snapshot->anonymizer)
		text_put(out, " --anonymize");
	text_put(out, "`. Replay it with `rdmasim run --host FILE -- COMMAND`.\n");

	anonymize_notes(snapshot);
	vec_each(note, &snapshot->notes)
		text_printf(out, "# %s\n", *note);
	return snapshot->failure ?: text_status(out);
}

static void discard_draft(struct capture_draft *draft)
{
	capture_draft_free_auto(draft);
	*draft = (struct capture_draft){ 0 };
}

/* A PCI tree or a bond that the loader refuses must not cost the user the devices. */
static int make_first_draft(struct inventory *inventory, struct capture_draft *draft,
			    struct rdmasim_error *err)
{
	struct rdmasim_error refusal;
	int ret = make_draft(inventory, draft, &refusal);

	if (ret != -EPROTO || !inventory_drop_surroundings(inventory))
		return ret < 0 ? error_set(err, ret, "%s", refusal.message) : 0;
	snapshot_note(inventory->snapshot,
		      "bonds and PCI functions without an RDMA device are left out, as with them "
		      "%s",
		      refusal.message);
	discard_draft(draft);
	return make_draft(inventory, draft, err);
}

/* Makes the first draft, and drops any driver that does not give the device back. */
static int try_drivers(struct inventory *inventory, struct capture_draft *draft,
		       struct rdmasim_error *err)
{
	bool has_other_devices = false;
	int ret = make_first_draft(inventory, draft, err);

	if (ret < 0)
		return ret;
	vec_each(device, &inventory->devices) {
		device->simulated = host_device_by_name(draft->host, device->name);
		if (!device->parent)
			identify_check_driver(device);
		inventory_drop_private_counters(inventory->snapshot, device);
	}
	vec_each(device, &inventory->devices)
		if (inventory_check_sub_device(device))
			has_other_devices = true;
	if (!has_other_devices)
		return 0;

	vec_each(device, &inventory->devices)
		device->simulated = NULL;
	discard_draft(draft);
	return try_drivers(inventory, draft, err);
}

static int write_host_file(struct inventory *inventory, struct text *out, struct rdmasim_error *err)
{
	AUTO(capture_draft_free) struct capture_draft with_drivers = { 0 };
	AUTO(capture_draft_free) struct capture_draft with_values = { 0 };
	AUTO(capture_draft_free) struct capture_draft with_files = { 0 };
	struct snapshot *snapshot = inventory->snapshot;
	int ret;

	ret = try_drivers(inventory, &with_drivers, err);
	if (ret < 0)
		return ret;
	inventory_take_extra_modules(inventory, with_drivers.host);

	ret = make_draft(inventory, &with_values, err);
	if (ret < 0)
		return ret;
	rules_find(inventory, with_values.host);

	ret = make_draft(inventory, &with_files, err);
	if (ret < 0)
		return ret;
	gaps_note(inventory, with_files.host);

	ret = check_snapshot(snapshot, err);
	if (ret < 0)
		return ret;
	if (put_opening_comment(snapshot, out) < 0 ||
	    text_append(out, with_files.yaml.data, with_files.yaml.len) < 0)
		return error_no_memory(err);
	return 0;
}

static int explain_no_devices(const struct snapshot *snapshot, struct rdmasim_error *err)
{
	int ret = check_snapshot(snapshot, err);

	if (ret < 0)
		return ret;
	if (snapshot->notes.len)
		return error_set(err, -ENODEV, "no RDMA device is left to capture: %s",
				 snapshot->notes.items[0]);
	if (snapshot->live)
		return error_set(err, -ENODEV,
				 "this machine has no RDMA device in /sys/class/infiniband; to "
				 "read a copy or a text, give --from FILE, or --from - for "
				 "standard input");
	return error_set(err, -ENODEV,
			 "the source holds no RDMA device: it needs sys/class/infiniband, with the "
			 "directories that its links lead to, or the adapters' PCI functions");
}

static int capture_files(struct snapshot *snapshot, const struct capture_options *options,
			 struct text *out, struct rdmasim_error *err)
{
	struct inventory inventory = { .snapshot = snapshot };
	int ret;

	inventory_take(&inventory, options);
	if (inventory.devices.len)
		ret = write_host_file(&inventory, out, err);
	else
		ret = explain_no_devices(snapshot, err);
	inventory_free(&inventory);
	return ret;
}

static int capture_transcript(struct snapshot *snapshot, const struct capture_options *options,
			      struct text *out, struct rdmasim_error *err)
{
	AUTO(text_free) struct text yaml = { 0 };
	int ret = transcript_describe(snapshot, options, &yaml, err);

	if (ret < 0)
		return ret;
	if (put_opening_comment(snapshot, out) < 0 || text_append(out, yaml.data, yaml.len) < 0)
		return error_no_memory(err);
	return 0;
}

int capture_host(struct snapshot *snapshot, const struct capture_options *options, struct text *out,
		 struct rdmasim_error *err)
{
	struct anonymizer anonymizer = { 0 };
	int ret;

	if (options->anonymize)
		snapshot->anonymizer = &anonymizer;
	if (transcript_is_source(snapshot))
		ret = capture_transcript(snapshot, options, out, err);
	else
		ret = capture_files(snapshot, options, out, err);

	snapshot->anonymizer = NULL;
	anonymize_free(&anonymizer);
	return ret;
}
