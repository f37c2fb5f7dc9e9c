/* The action `accesses`: what programs have used of each device, and of the host. */
#include "control/report.h"

struct access_options {
	bool all, json, reset;
};

#define NO_DEVICE "-"

static const struct {
	const char *prefix; /* goes before the name */
	bool only_with_all;
} kinds[] = {
	[ACCESS_READ] = { .prefix = "" },
	[ACCESS_QUERY] = { .prefix = "" },
	[ACCESS_LIST] = { .prefix = "list:" },
	[ACCESS_MISSING] = { .prefix = "missing:" },
	[ACCESS_COMMAND] = { .prefix = "", .only_with_all = true },
	[ACCESS_WRITE] = { .prefix = "write:", .only_with_all = true },
	[ACCESS_OPERATION] = { .prefix = "driver:", .only_with_all = true },
};

static int parse_options(struct action *action, struct access_options *options)
{
	for (size_t i = 0; i < action->arg_count; i++) {
		if (same(action->args[i], "--all"))
			options->all = true;
		else if (same(action->args[i], "--json"))
			options->json = true;
		else if (same(action->args[i], "--reset"))
			options->reset = true;
		else
			return action_usage_error(action);
	}
	if (options->json && options->reset)
		return action_usage_error(action);
	return 0;
}

static int compare_accesses(const void *left, const void *right)
{
	const struct access *a = left, *b = right;
	int order = strcmp(kinds[a->kind].prefix, kinds[b->kind].prefix);

	if (order == 0)
		order = strcmp(a->name, b->name);
	if (order == 0)
		order = (int)a->port - (int)b->port;
	if (order == 0)
		order = (int)a->kind - (int)b->kind;
	return order;
}

static void add_access(struct json_object *list, const char *device, const struct access *access)
{
	struct json_object *object = report_add(list, NULL, json_object_new_object());
	AUTO(text_free) struct text what = { 0 };

	text_printf(&what, "%s%s", kinds[access->kind].prefix, access->name);
	report_add_text(object, "device", device);
	if (access->port)
		report_add_number(object, "port", access->port);
	report_add_text(object, "what", text_string(&what));
	report_add_number(object, "count", access->count);
}

static int add_accesses(struct json_object *list, const char *device,
			const struct accesses *accesses, bool all)
{
	AUTO(free) struct access *sorted = calloc(accesses->len + 1, sizeof(*sorted));
	size_t count = 0;

	if (!sorted)
		return -ENOMEM;
	each_access(access, accesses)
		if (all || !kinds[access->kind].only_with_all)
			sorted[count++] = *access;
	qsort(sorted, count, sizeof(*sorted), compare_accesses);
	for (size_t i = 0; i < count; i++)
		add_access(list, device, &sorted[i]);
	return 0;
}

static void put_lines(struct text *out, const struct json_object *list)
{
	const struct json_object *access;

	for (size_t i = 0; (access = report_element(list, i)); i++) {
		text_put(out, report_text(access, "device"));
		if (report_member(access, "port"))
			text_printf(out, "/%s", report_text(access, "port"));
		text_printf(out, " %s %s\n", report_text(access, "what"),
			    report_text(access, "count"));
	}
}

int action_accesses(struct action *action)
{
	AUTO(report_free) struct json_object *list = json_object_new_array();
	struct world *world = &action->control->host->world;
	struct access_options options = { 0 };
	int ret = parse_options(action, &options);

	if (ret < 0)
		return ret;
	if (options.reset) {
		accesses_reset(world);
		return 0;
	}
	vec_each(adapter, &world->adapters)
		if (add_accesses(list, (*adapter)->name, &(*adapter)->accesses, options.all) < 0)
			return error_no_memory(action->err);
	if (add_accesses(list, NO_DEVICE, &world->accesses, options.all) < 0)
		return error_no_memory(action->err);
	if (options.json)
		return report_print_json(action, list);
	put_lines(action->out, list);
	return 0;
}
