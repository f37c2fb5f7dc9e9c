/*
 * A capture in three rounds, each of which is loaded as a host. The first shows which counters the
 * chosen drivers have; the second, with their values, shows what is left for `files`; the third is
 * the result, which is thus known to load, and is compared with the source once more.
 */
#include "base/names.h"
#include "capture/survey.h"
#include "model/codes.h"

enum round { BARE, VALUES, RESULT, ROUNDS };

static int describe_kernel(struct survey *survey)
{
	struct document *document = &survey->document;
	int map = new_map(document, FLOW), modules = new_list(document, FLOW);

	if (survey->hz != 1000)
		put(document, map, "hz", new_word(document, "%u", survey->hz));
	if (survey->exclusive)
		put(document, map, "netns", new_text(document, "exclusive"));
	for (uint32_t module = 1; module <= survey->modules; module <<= 1)
		if (survey->modules & module)
			append(document, modules,
			       new_text(document, name_of(module_names, module, NULL)));
	put(document, map, "modules", survey->modules == ALL_MODULES ? 0 : modules);
	return unless_empty(document, map);
}

static int describe_host(struct survey *survey, struct text *text)
{
	struct document *document = &survey->document;
	int root, devices;

	document_begin(document);
	root = new_map(document, BLOCK);
	devices = new_list(document, BLOCK);
	put(document, root, "version", new_word(document, "1"));
	put(document, root, "kernel", describe_kernel(survey));
	vec_each(device, &survey->devices)
		append(document, devices, describe_device(survey, device));
	put(document, root, "devices", devices);
	text_truncate(text, 0);
	return document_finish(document, text);
}

static void learn(struct survey *survey, enum round round, struct found_device *device,
		  struct rdmasim_host *host)
{
	if (round == VALUES) {
		find_rules(survey, device, host);
	} else if (round == RESULT) {
		note_remaining(survey, device, host);
	} else {
		device->trial = host_device_by_name(host, device->name);
		if (device->driver && !driver_fits(device)) {
			device->driver = DRIVER_GENERIC;
			device->switchdev = false;
		}
	}
}

static int run_rounds(struct survey *survey, struct text *text, struct rdmasim_error *err)
{
	struct rdmasim_host *hosts[ROUNDS] = { 0 };
	int ret = 0;

	for (enum round round = BARE; round < ROUNDS && ret == 0 && !survey->snapshot->failure;
	     round++) {
		hosts[round] = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
		if (!hosts[round] || describe_host(survey, text) < 0)
			ret = error_no_memory(err);
		else if (rdmasim_host_load_text(hosts[round], "result", text->data, text->len,
						err) < 0)
			ret = error_prefix(err, -EPROTO, "the source makes no valid host file");
		for (size_t i = 0; ret == 0 && i < survey->devices.len; i++)
			learn(survey, round, &survey->devices.items[i], hosts[round]);
	}
	for (enum round round = BARE; round < ROUNDS; round++)
		rdmasim_host_free(hosts[round]);
	return ret;
}

static int explain_absence(const struct survey *survey, struct rdmasim_error *err)
{
	const struct snapshot *snapshot = survey->snapshot;

	if (snapshot->note_count)
		return error_set(err, -ENODEV, "no RDMA device is left to capture: %.*s",
				 (int)strcspn(text_string(&snapshot->notes), "\n"),
				 text_string(&snapshot->notes));
	if (snapshot->live)
		return error_set(err, -ENODEV,
				 "this machine has no RDMA device in /sys/class/infiniband");
	return error_set(err, -ENODEV,
			 "the source holds no RDMA device: it needs sys/class/infiniband or a part "
			 "of that path, with the directories that its links lead to");
}

static int write_result(struct snapshot *snapshot, const struct text *body, struct text *out)
{
	AUTO(text_free) struct text notes = { 0 };
	const char *line = text_string(&snapshot->notes);

	if (snapshot->aliases) {
		if (anonymize_text(snapshot->aliases, line, &notes) < 0)
			return -ENOMEM;
		line = text_string(&notes);
	}
	text_printf(out,
		    "# Made by `rdmasim capture%s`. Replay it with `rdmasim run --host FILE -- "
		    "COMMAND`.\n",
		    snapshot->aliases ? " --anonymize" : "");
	for (const char *end; (end = strchr(line, '\n')); line = end + 1)
		text_printf(out, "# %.*s\n", (int)(end - line), line);
	return text_append(out, text_string(body), body->len);
}

int capture_host(struct snapshot *snapshot, const struct capture_options *options, struct text *out,
		 struct rdmasim_error *err)
{
	AUTO(text_free) struct text body = { 0 };
	struct survey survey = { .snapshot = snapshot };
	struct aliases aliases = { 0 };
	int ret;

	snapshot->aliases = options->anonymize ? &aliases : NULL;
	survey_host(&survey, options);
	ret = survey.devices.len ? run_rounds(&survey, &body, err) : explain_absence(&survey, err);
	if (snapshot->failure)
		ret = error_set(err, snapshot->failure, "%s", snapshot->cause.message);
	if (ret == 0 && write_result(snapshot, &body, out) < 0)
		ret = error_no_memory(err);
	snapshot->aliases = NULL;
	aliases_free(&aliases);
	survey_free(&survey);
	return ret;
}
