/* What belongs to the machine as a whole: its NUMA nodes, and the modules around the RDMA core. */
#include <ctype.h>

#include "capture/inventory.h"
#include "capture/source.h"
#include "capture/valid.h"
#include "core/host.h"
#include "model/kernel_modules.h"
#include "model/numa.h"

/* The file `online` is a list such as 0-1,4, which ends in the highest node. */
static uint32_t count_numa_nodes(const struct inventory *inventory)
{
	const char *list =
		item_line(inventory->snapshot, inventory->sys_dir, "devices/system/node/online");
	size_t start = list ? strlen(list) : 0;

	if (!start)
		return 0;
	while (start && isdigit((unsigned char)list[start - 1]))
		start--;
	return MIN(strtoul(list + start, NULL, 10), NUMA_NODES_MAX - 1) + 1;
}

/* Returns "" for the driver that comes with Linux, and NULL if the source does not tell. */
static const char *find_mlx5_version(const struct inventory *inventory)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *module = item_at(snapshot, inventory->sys_dir, "module/mlx5_core");

	if (item_child(snapshot, module, "version"))
		return item_line(snapshot, module, "version");
	return item_child(snapshot, module, "initstate") ? "" : NULL;
}

void inventory_take_machine(struct inventory *inventory)
{
	inventory->numa_nodes = count_numa_nodes(inventory);
	inventory->mlx5_version = find_mlx5_version(inventory);
}

/* Modules. A line of /proc/modules has a name, a size, a count and a list of the module's users. */

/* Returns the rest of the module's line, or NULL. */
static const char *find_line(const char *list, const char *name)
{
	for (const char *line = list; *line; line += strspn(line, "\n")) {
		const char *rest = after_prefix(line, name);

		if (rest && *rest == ' ')
			return rest;
		line += strcspn(line, "\n");
	}
	return NULL;
}

/* Writes such lines from /sys/module, where only a module that is not built in has `initstate`. */
static void list_modules_of_sysfs(const struct inventory *inventory, struct text *list)
{
	struct snapshot *snapshot = inventory->snapshot;

	each_item(module, snapshot, item_child(snapshot, inventory->sys_dir, "module")) {
		if (!item_child(snapshot, module, "initstate"))
			continue;
		text_printf(list, "%s 0 0 ", module->name);
		each_item(user, snapshot, item_child(snapshot, module, "holders"))
			text_printf(list, "%s,", user->name);
		text_put(list, "\n");
	}
}

static void read_module_list(const struct inventory *inventory, struct text *list)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *file = item_at(snapshot, inventory->sys_dir, "../proc/modules");
	mode_t mode;

	if (snapshot->live) {
		reader_read(&snapshot->reader, "/proc/modules", &mode, list);
	} else if (file && file->type == S_IFREG) {
		source_load(snapshot, file);
		text_append(list, file->data ?: "", file->len);
	}
	if (!find_line(text_string(list), "ib_core")) {
		text_truncate(list, 0);
		list_modules_of_sysfs(inventory, list);
	}
	if (list->failed)
		snapshot_no_memory(snapshot);
}

static bool is_module_name(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && *at != '_')
			return false;
	return *name && strlen(name) <= MODULE_NAME_MAX;
}

static void offer_module(struct inventory *inventory, const struct world *draft, const char *name)
{
	struct snapshot *snapshot = inventory->snapshot;

	if (!is_module_name(name) ||
	    kernel_module_is_loaded(draft, kernel_module_find(draft, name)))
		return;
	vec_each(known, &inventory->extra_modules)
		if (same(*known, name))
			return;
	if (inventory->extra_modules.len == EXTRA_MODULES_MAX)
		snapshot_note(snapshot, "module %s: past the limit of %d further modules", name,
			      EXTRA_MODULES_MAX);
	else
		snapshot_push(snapshot, &inventory->extra_modules, snapshot_string(snapshot, name));
}

static void offer_users(struct inventory *inventory, const struct world *draft, const char *line)
{
	/* These are the size and the count. */
	line += strspn(line, " " DECIMAL_DIGITS);
	while (*line && !isspace((unsigned char)*line)) {
		size_t len = strcspn(line, ", \n");
		char name[NAME_MAX + 1];

		copy_string(name, MIN(len + 1, sizeof(name)), line);
		offer_module(inventory, draft, name);
		line += len;
		line += strspn(line, ",");
	}
}

static void note_made_up_modules(struct snapshot *snapshot, const struct world *draft,
				 const char *list)
{
	AUTO(text_free) struct text names = { 0 };

	each_module(module, draft->kernel.loaded) {
		const char *name = kernel_module_name(draft, module);

		if (!find_line(list, name))
			text_printf(&names, "%s%s", names.len ? ", " : "", name);
	}
	if (names.len)
		snapshot_note(snapshot, "only the replay has the modules %s", text_string(&names));
}

void inventory_take_extra_modules(struct inventory *inventory, const struct rdmasim_host *draft)
{
	/* Every user of these is kept. */
	static const char *const used[] = { "ib_core", "ib_uverbs", "rdma_cm", "mlx5_core" };
	/* Health checks look for these, though they do not use the RDMA core. */
	static const char *const companions[] = { "gdrdrv", "knem", "nvidia_fs", "xpmem" };
	AUTO(text_free) struct text text = { 0 };
	const char *list;

	read_module_list(inventory, &text);
	list = text_string(&text);
	if (!find_line(list, "ib_core"))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(used); i++)
		offer_users(inventory, &draft->world, find_line(list, used[i]) ?: "");
	for (size_t i = 0; i < ARRAY_SIZE(companions); i++)
		if (find_line(list, companions[i]))
			offer_module(inventory, &draft->world, companions[i]);
	note_made_up_modules(inventory->snapshot, &draft->world, list);
}
