/* Finding and reading the outputs in a sosreport. A file is named after its command. */
#include "capture/text/sos.h"

#include "base/glob.h"
#include "capture/item.h"
#include "capture/source.h"
#include "capture/text/scan.h"
#include "capture/valid.h"

#define COMMANDS "sos_commands"
#define RDMA_PLUGIN "infiniband"

/* The order is that of reading. Where two outputs differ, the first counts. */
enum output_kind {
	OUTPUT_IBSTAT,
	OUTPUT_VERBS,
	OUTPUT_RDMA,
	OUTPUT_PERFQUERY,
	OUTPUT_LSPCI,
	OUTPUT_UDEV,
	OUTPUT_IP,
	OUTPUT_KINDS
};

static const struct {
	const char *plugin, *file; /* patterns */
	enum output_kind kind;
} outputs[] = {
	{ RDMA_PLUGIN, "ibstat*", OUTPUT_IBSTAT },
	{ RDMA_PLUGIN, "ibv_devinfo*", OUTPUT_VERBS },
	{ "*", "rdma_*link*", OUTPUT_RDMA },
	{ "*", "rdma_*dev*", OUTPUT_RDMA },
	{ RDMA_PLUGIN, "perfquery*", OUTPUT_PERFQUERY },
	{ "pci", "lspci_-n*", OUTPUT_LSPCI },
	{ "hardware", "lspci*", OUTPUT_LSPCI },
	{ "devices", "udevadm_info_--export-db", OUTPUT_UDEV },
	{ "networking", "ip_-d_address", OUTPUT_IP },
	{ "networking", "ip_address", OUTPUT_IP },
};

/* Returns OUTPUT_KINDS for a file that is not read. */
static enum output_kind kind_of(const char *plugin, const char *file)
{
	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++)
		if (glob_matches(outputs[i].plugin, plugin) && glob_matches(outputs[i].file, file))
			return outputs[i].kind;
	return OUTPUT_KINDS;
}

bool sos_wants_member(const char *path)
{
	const char *rest = strstr(path, COMMANDS "/");
	char plugin[NAME_MAX + 1];

	if (!rest)
		return false;
	rest += strlen(COMMANDS "/");
	return snapshot_next_step(&rest, plugin) && kind_of(plugin, rest) != OUTPUT_KINDS;
}

struct item *sos_find_report(struct snapshot *snapshot)
{
	struct item *report = NULL;

	if (item_child(snapshot, &snapshot->root, COMMANDS))
		return &snapshot->root;
	each_item(wrapper, snapshot, &snapshot->root) {
		if (!item_child(snapshot, wrapper, COMMANDS))
			continue;
		if (report)
			snapshot_fail(snapshot, -EINVAL,
				      "the source holds the sosreports %.80s and %.80s; give one "
				      "at a time",
				      report->name, wrapper->name);
		report = wrapper;
	}
	return report;
}

static bool read_output(struct facts *facts, struct item *file, struct text *content)
{
	int ret = source_read_whole(facts->snapshot, file, content);

	if (ret == -ENOMEM)
		snapshot_no_memory(facts->snapshot);
	else if (ret == -EFBIG)
		snapshot_note(facts->snapshot, "%s: passed over, as it is larger than %d MiB",
			      file->name, SOURCE_TEXT_MIB_MAX);
	else if (ret < 0)
		snapshot_note(facts->snapshot, "%s: passed over: %s", file->name, strerror(-ret));
	return ret == 0;
}

void sos_open_output(struct lines *lines, struct facts *facts, struct item *file)
{
	AUTO(text_free) struct text content = { 0 };

	*lines = (struct lines){ .facts = facts };
	if (file && file->type == S_IFREG && read_output(facts, file, &content))
		lines_open(lines, facts, file->name, text_string(&content), content.len);
}

/* The file of `perfquery -C mlx5_0 -P 1` is perfquery_-C_mlx5_0_-P_1. Returns NULL for another. */
static struct told_port *find_queried_port(struct facts *facts, const char *file)
{
	const char *start = strstr(file, "_-C_");
	const char *end = start ? strstr(start + strlen("_-C_"), "_-P_") : NULL;
	const struct told_device *device;
	char name[NAME_MAX + 1];
	uint64_t number;

	if (!end || parse_number(end + strlen("_-P_"), PORTS_MAX, &number, NULL) < 0)
		return NULL;
	start += strlen("_-C_");
	copy_string(name, end - start + 1, start);
	device = facts_find_device(facts, name);
	return device && number < device->ports.len ? device->ports.items[number] : NULL;
}

static void scan_output(struct facts *facts, struct item *file)
{
	AUTO(text_free) struct text content = { 0 };

	if (!read_output(facts, file, &content))
		return;
	if (!scan_text(facts, file->name, text_string(&content), content.len,
		       find_queried_port(facts, file->name)))
		notes_about(facts, file->name, "the command failed, or found no adapter");
}

struct told_function *sos_function_in(struct facts *facts, const char *path, const char *class,
				      struct place place)
{
	char step[NAME_MAX + 1], previous[NAME_MAX + 1] = "";

	while (snapshot_next_step(&path, step)) {
		if (same(step, class) && valid_pci_address(previous, strlen(previous)))
			return facts_function(facts, previous, place);
		copy_string(previous, sizeof(previous), step);
	}
	return NULL;
}

/* A device's line is "P: /devices/pci0000:80/0000:81:00.0/infiniband/mlx5_0". */
static void read_udev(struct facts *facts, struct item *file)
{
	AUTO(lines_close) struct lines lines = { 0 };
	const char *line;

	sos_open_output(&lines, facts, file);
	while ((line = lines_next(&lines))) {
		const char *path = after_prefix(line, "P: /");
		struct told_device *device = path ? facts_find_device(facts, basename(path)) : NULL;

		if (!device || device->function)
			continue;
		device->function = sos_function_in(facts, path, "infiniband", lines.place);
		if (device->function)
			device->function->taken = true;
	}
}

static void read_outputs_of_kind(struct facts *facts, struct item *plugin, enum output_kind kind)
{
	each_item(file, facts->snapshot, plugin) {
		if (file->type != S_IFREG || kind_of(plugin->name, file->name) != kind)
			continue;
		if (kind == OUTPUT_UDEV)
			read_udev(facts, file);
		else
			scan_output(facts, file);
	}
}

/* The list says nothing about a kernel that has the RDMA core built in. */
static void read_modules(struct facts *facts, struct item *report)
{
	static const struct named modules[] = {
		{ "ib_umad ", MODULE_UMAD },
		{ "ib_uverbs ", MODULE_UVERBS },
		{ "ib_cm ", MODULE_CM },
		{ "rdma_ucm ", MODULE_RDMA_CM },
		{ 0 },
	};
	AUTO(lines_close) struct lines lines = { 0 };
	uint32_t missing = ALL_MODULES;
	bool core_is_module = false;
	const char *line;

	sos_open_output(&lines, facts, item_at(facts->snapshot, report, "proc/modules"));
	while ((line = lines_next(&lines))) {
		if (after_prefix(line, "ib_core "))
			core_is_module = true;
		for (const struct named *module = modules; module->name; module++)
			if (after_prefix(line, module->name))
				missing &= ~module->value;
	}
	if (core_is_module)
		facts->missing_modules = missing;
}

void sos_read_outputs(struct facts *facts, struct item *report)
{
	struct snapshot *snapshot = facts->snapshot;
	struct item *commands = item_child(snapshot, report, COMMANDS);

	for (enum output_kind kind = OUTPUT_IBSTAT; kind <= OUTPUT_UDEV; kind++)
		each_item(plugin, snapshot, commands)
			read_outputs_of_kind(facts, plugin, kind);

	read_modules(facts, report);

	/* ibv_devices repeats what the other tools say. */
	each_item(file, snapshot, item_child(snapshot, commands, RDMA_PLUGIN))
		if (kind_of(RDMA_PLUGIN, file->name) == OUTPUT_KINDS &&
		    !same(file->name, "ibv_devices"))
			notes_about(facts, file->name,
				    "not read, as a host file describes no fabric");
}
