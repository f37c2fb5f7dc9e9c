/* File rules: one that is accepted fires, by whichever path a reader comes. */
#include "support.h"

#include "base/glob.h"
#include "base/glob_set.h"
#include "hostfile/hostfile.h"
#include "session/host.h"

#define ROCE "{model: connectx-6-dx, pci: {address: '41:00.0'}, ports: [{netdev: eth7}]}"
#define FUNCTION "/sys/bus/pci/devices/0000:41:00.0"

/* A walk over all the paths below one device. */
struct sweep {
	const char *device;
	struct text path;
	bool through_other_link; /* than the device's own `device` */
	size_t fired, refused;
};

static int stop_at_first(struct tree_visitor *visitor, const char *name,
			 const struct tree_node *node)
{
	return 1;
}

/* What a reader gets from the entry itself: a link is not followed. */
static void observe(const char *path, struct text *seen)
{
	AUTO(free) char *directory = strdup(path);
	struct call *call = OWN_CALL(CALL_PEEK);
	struct tree *tree = host_files(host);
	char *name = strrchr(directory, '/');
	struct tree_node node;
	int ret;

	*name++ = '\0';
	text_truncate(seen, 0);
	ret = tree_resolve(tree, call, directory, &node);
	if (ret == 0)
		ret = tree->ops->lookup(tree, call, node.id, name, &node);
	if (ret == 0 && S_ISLNK(node.mode))
		ret = tree->ops->readlink(tree, call, node.id, seen);
	else if (ret == 0 && S_ISDIR(node.mode))
		ret = tree->ops->list(tree, call, node.id, &(struct tree_visitor){ stop_at_first });
	else if (ret == 0)
		ret = tree->ops->content(tree, call, node.id, seen);
	if (ret < 0)
		text_printf(seen, "<%s>", errno_name(ret));
}

static bool is_out_of_reach(const struct sweep *sweep, const char *form, mode_t mode)
{
	const char *path = sweep->path.data;

	if (sweep->through_other_link || after_prefix(path, "device/infiniband/"))
		return true;
	if (same(form, "absent"))
		return same(path, "device/infiniband");
	if (!(mode & 0444))
		return true;
	if (same(form, "error"))
		return S_ISLNK(mode);
	return !S_ISREG(mode);
}

static void try_each_form(struct sweep *sweep, mode_t mode)
{
	static const struct {
		const char *form, *value, *seen;
	} forms[] = {
		{ "text", "forced", "forced\n" },
		{ "raw", "forced", "forced" },
		{ "error", "EKEYREVOKED", "<EKEYREVOKED>" },
		{ "absent", NULL, "<ENOENT>" },
	};
	AUTO(text_free) struct text path = { 0 };
	AUTO(text_free) struct text healthy = { 0 };
	AUTO(text_free) struct text before = { 0 };
	AUTO(text_free) struct text after = { 0 };
	const char *off[] = { "file", sweep->device, sweep->path.data, "off", NULL };

	text_printf(&path, "/sys/class/infiniband/%s/%s", sweep->device, sweep->path.data);
	observe(path.data, &healthy);
	each_row(row, forms) {
		const char *on[] = { "file", sweep->device, off[2], row->form, row->value, NULL };
		bool refused;

		observe(path.data, &before);
		refused = rdmasim_host_control_words(host, on, NULL, &last) < 0;
		if (refused != is_out_of_reach(sweep, row->form, mode))
			fail_msg("%s %s: %s", path.data, row->form,
				 refused ? last.message : "accepted");
		observe(path.data, &after);
		if (refused) {
			assert_string_equal(text_string(&after), text_string(&before));
			sweep->refused++;
			continue;
		}
		if (!same(text_string(&after), row->seen))
			fail_msg("%s %s: %s", path.data, row->form, text_string(&after));
		sweep->fired++;
	}
	if (sweep->through_other_link || rdmasim_host_control_words(host, off, NULL, &last) < 0)
		return;
	observe(path.data, &after);
	assert_string_equal(text_string(&after), text_string(&healthy));
}

struct entry {
	const char *name;
	mode_t mode;
};

/* The entries are collected first, because rules must not change during a listing. */
struct entries {
	struct tree_visitor visitor;
	VEC(struct entry) all;
};

static int collect(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	struct entries *found = container_of(visitor, struct entries, visitor);

	return vec_push(&found->all, (struct entry){ format("%s", name), node->mode });
}

static void sweep_directory(struct sweep *sweep)
{
	const char *path =
		format("/sys/class/infiniband/%s/%s", sweep->device, text_string(&sweep->path));
	struct entries found = { .visitor.visit = collect };
	const size_t directory_len = sweep->path.len;
	struct tree *tree = host_files(host);
	struct tree_node node;

	assert_int_equal(tree_resolve(tree, OWN_CALL(CALL_PEEK), path, &node), 0);
	assert_int_equal(tree->ops->list(tree, OWN_CALL(CALL_PEEK), node.id, &found.visitor), 0);
	vec_each(entry, &found.all) {
		bool goes_deeper = !S_ISREG(entry->mode) && !sweep->through_other_link &&
			!after_prefix(text_string(&sweep->path), "device/infiniband");

		text_printf(&sweep->path, "%s%s", directory_len ? "/" : "", entry->name);
		try_each_form(sweep, entry->mode);
		if (goes_deeper && exists(format("%s/%s", sweep->device, sweep->path.data))) {
			sweep->through_other_link = S_ISLNK(entry->mode) &&
				!same(sweep->path.data, "device");
			sweep_directory(sweep);
			sweep->through_other_link = false;
		}
		text_truncate(&sweep->path, directory_len);
	}
	vec_free(&found.all);
}

static void sweep_host(void)
{
	vec_each(dev, &host->devices) {
		struct sweep sweep = { .device = (*dev)->name };

		sweep_directory(&sweep);
		text_free(&sweep.path);
		assert_true(sweep.fired > 100 && sweep.refused > 10);
	}
}

static void a_rule_on_any_path_of_any_built_in_device_fires_or_is_refused(void **state)
{
	for (const struct builtin *model = builtin_models; model->name; model++) {
		load(format("{model: %s}", model->name));
		sweep_host();
	}
	for (const struct builtin *builtin = builtin_hosts; builtin->name; builtin++) {
		new_host();
		assert_int_equal(rdmasim_host_load(host, builtin->name, &last), 0);
		sweep_host();
	}
}

static void a_rule_holds_by_every_path_to_its_file(void **state)
{
	static const struct {
		const char *path, *other;
	} cases[] = {
		{ "device/net/eth7/operstate", "/sys/class/net/eth7/operstate" },
		{ "device/net/eth7/statistics/rx_bytes", FUNCTION "/net/eth7/statistics/rx_bytes" },
		{ "device/net/eth7/new", "/sys/class/net/eth7/new" },
		{ "device/infiniband_verbs/uverbs0/dev",
		  "/sys/class/infiniband_verbs/uverbs0/dev" },
		{ "device/infiniband_mad/umad0/port", "/sys/class/infiniband_mad/umad0/port" },
		{ "device/numa_node", "/sys/class/net/eth7/device/numa_node" },
		{ "fw_ver", FUNCTION "/infiniband/mlx5_0/fw_ver" },
	};

	each_row(row, cases) {
		load(ROCE);
		ctl(format("file mlx5_0 %s text forced", row->path));
		assert_string_equal(cat(row->other), "forced");
		load(format("{model: connectx-6-dx, pci: {address: '41:00.0'}, ports: [{netdev: "
			    "eth7}], files: {%s: {error: EIO}}}",
			    row->path));
		assert_int_equal(read_error(row->other), -EIO);
	}
}

static void a_hidden_class_device_leaves_its_class(void **state)
{
	load(ROCE);
	ctl("file mlx5_0 device/net absent");
	assert_int_equal(entries("/sys/class/net"), 0);
	ctl("file mlx5_0 device/* absent");
	assert_int_equal(entries(FUNCTION), 1);
	assert_true(exists("mlx5_0/fw_ver"));
}

static void the_devices_of_one_function_share_its_rules(void **state)
{
	size_t count;

	load(ROCE ", {driver: generic, name: second, pci: {address: '41:00.0'}}");
	count = entries(FUNCTION);
	ctl("file second device/vendor text 2");
	assert_string_equal(cat("mlx5_0/device/vendor"), "2");
	ctl("file mlx5_0 device/vendor text 1");
	assert_string_equal(cat("second/device/vendor"), "1");
	ctl("file mlx5_0 device/new/a text a");
	ctl("file second device/new/b text b");
	assert_int_equal(entries(FUNCTION), count + 1);
	assert_int_equal(entries(FUNCTION "/new"), 2);
	ctl("unplug mlx5_0");
	assert_string_equal(cat(FUNCTION "/vendor"), "2");
	assert_string_equal(cat(FUNCTION "/new/b"), "b");
	assert_false(exists(FUNCTION "/new/a"));
}

static void a_rule_that_cannot_fire_is_refused_with_the_reason(void **state)
{
	static const struct {
		const char *line, *cause;
	} cases[] = {
		{ "file mlx5_0/1 raet absent", "the nearest real path is mlx5_0/ports/1/rate" },
		{ "file mlx5_0/1 rate/x text 5", "'ports/1/rate' is a file" },
		{ "file mlx5_0 device/driver error EIO", "is a link" },
		{ "file mlx5_0 device/driver/new text 5", "follow no link" },
		{ "file mlx5_0 device/infiniband/mlx5_0/fw_ver text 5", "as the target" },
	};
	const char *before;

	load(ROCE);
	before = snapshot();
	each_row(row, cases) {
		assert_true(try_ctl(row->line) < 0);
		assert_contains(last.message, row->cause);
		assert_string_equal(snapshot(), before);
	}
}

static void a_rule_that_seems_mistyped_is_accepted_and_names_the_nearest_path(void **state)
{
	static const struct {
		const char *line, *nearest;
	} cases[] = {
		{ "file mlx5_*/1 raet absent", "mlx5_0/ports/1/rate" },
		{ "file mlx5_*/1 countrs/* error EIO", "mlx5_0/ports/1/counters/" },
		{ "file mlx5_0/1 counters/symbl* error EIO",
		  "mlx5_0/ports/1/counters/symbol_error" },
		{ "file mlx5_0/1 raet error EINVAL", "mlx5_0/ports/1/rate" },
		{ "file mlx5_0/1 raet text 5", "mlx5_0/ports/1/rate" },
		{ "file mlx5_0 rate error EINVAL", "mlx5_0/ports/1/rate" },
		{ "file mlx5_0 rate text 5", "mlx5_0/ports/1/rate" },
		{ "file mlx5_0/1 fw_ver error EIO", "mlx5_0/fw_ver" },
		{ "file mlx5_0 operstate error EIO", "mlx5_0/device/net/eth7/operstate" },
		{ "file mlx5_0 device/net/eth0/mtu text 1", "mlx5_0/device/net/eth7/mtu" },
		{ "file mlx4_0/2 gid/7 error EIO", "mlx4_0/ports/2/gids/7" },
		{ "file eth7 operstate text down", "mlx5_0/device/net/eth7/operstate" },
		{ "file mlx5_0/1 symbol_error text 5", "mlx5_0/ports/1/counters/symbol_error" },
		{ "file mlx5_0,mlx4_0 hw_counters absent", "mlx5_0/ports/1/hw_counters" },
		{ "file mlx5_0 vendor_extension text 5", NULL },
		{ "file */2 rate absent", NULL },
		{ "file * hw_counters/* error EIO", NULL },
	};

	each_row(row, cases) {
		load(ROCE ", {model: connectx-3, ports: [{}, {}]}");
		if (row->nearest)
			assert_contains(warning_of(row->line),
					format("nearest real path is %s", row->nearest));
		else
			assert_string_equal(warning_of(row->line), "");
	}
}

static void a_rule_for_an_unplugged_device_is_checked_at_the_plug(void **state)
{
	load(ROCE);
	ctl("unplug mlx5_0");
	ctl("file mlx5_0/1 raet absent");
	assert_contains(warning_of("plug mlx5_0"), "mlx5_0/ports/1/rate");
}

static void a_rule_below_a_hidden_directory_warns_and_fires_once_that_is_back(void **state)
{
	static const struct {
		const char *line, *cause;
	} cases[] = {
		{ "file mlx5_*/1 counters/* error EIO", "hidden by the rule" },
		{ "file mlx5_0/1 counters/link_downed text 5",
		  "hidden by the rule for 'ports/1/counters'" },
		{ "file mlx5_0 a/gone/b text 5", "'a/gone' and all in it are hidden" },
	};

	load(ROCE);
	ctl("file mlx5_0/1 counters absent");
	ctl("file mlx5_0 */gone absent");
	each_row(row, cases)
		assert_contains(warning_of(row->line), row->cause);
	assert_false(exists("mlx5_0/ports/1/counters/link_downed"));
	ctl("file mlx5_0/1 counters off");
	assert_string_equal(cat("mlx5_0/ports/1/counters/link_downed"), "5");
	assert_int_equal(read_error("mlx5_0/ports/1/counters/symbol_error"), -EIO);
}

static void an_action_only_shadows_the_files_of_a_model_and_of_a_host_file(void **state)
{
	const char *healthy;

	load("{model: hfi1, files: {fw_ver: 1.2.3, extra: {directory: true}}}");
	healthy = snapshot();
	ctl("file hfi1_0 nctxts error EIO");
	ctl("file hfi1_0 fw_ver error EIO");
	ctl("file hfi1_0 fw_ver text 4");
	ctl("file hfi1_0 extra absent");
	assert_int_equal(read_error("hfi1_0/nctxts"), -EIO);
	assert_string_equal(cat("hfi1_0/fw_ver"), "4");
	assert_true(try_ctl("file hfi1_0 chip_reset error EIO") < 0);
	assert_contains(last.message, "no read permission");
	ctl("file hfi1_0 *s* error EIO");
	assert_int_equal(read_error("hfi1_0/chip_reset"), -EACCES);
	ctl("file hfi1_0 fw_ver off");
	assert_string_equal(cat("hfi1_0/fw_ver"), "1.2.3");
	ctl("file hfi1_0 * off");
	assert_string_equal(snapshot(), healthy);
}

static void off_without_an_action_lifts_a_host_file_s_rule_but_not_a_model_s_file(void **state)
{
	const char *plain;

	load("{model: hfi1}");
	plain = snapshot();
	load("{model: hfi1, files: {fw_ver: 1.2.3, node_desc: {error: EIO}, extra: 1}}");
	ctl("file hfi1_0 extra off");
	assert_false(exists("hfi1_0/extra"));
	ctl("file hfi1_0 nctxts off");
	ctl("file hfi1_0 * off");
	assert_string_equal(snapshot(), plain);
}

static void off_drops_what_its_pattern_selects_and_no_neighbour(void **state)
{
	static const char *const paths[] = { "x/f1_b/c", "x/f",	    "x/f2_a",
					     "x/f1_a",	 "x/f10_a", "x/f1" };

	load(ROCE);
	each_row(path, paths)
		ctl(format("file mlx5_0 %s text a", *path));
	ctl("file mlx5_0 x/f1_* off");
	assert_int_equal(entries("mlx5_0/x"), 4);
	ctl("file mlx5_0 x/f1 off");
	assert_int_equal(entries("mlx5_0/x"), 3);
	ctl("file mlx5_0 */*_a off");
	assert_int_equal(entries("mlx5_0/x"), 1);
	assert_true(exists("mlx5_0/x/f"));
}

static void off_finds_its_rules_among_many(void **state)
{
	load(ROCE);
	for (int i = 0; i < 200; i++)
		ctl(format("file mlx5_0 x/f%d_/aaaa text a", i));
	ctl("file mlx5_0 */*7_/aaaa off");
	assert_int_equal(entries("mlx5_0/x"), 180);
	ctl("file mlx5_0 */f19* off");
	assert_int_equal(entries("mlx5_0/x"), 170);
	ctl("file mlx5_0 x/f19_/aaaa text again");
	ctl("file mlx5_0 x/f19_/aaaa text replaced");
	ctl("file mlx5_0 x/f19_/aaaa delay 1ms");
	ctl("file mlx5_0 */f19*/* delay off");
	assert_null(strstr(ctl("status"), "1ms"));
	assert_string_equal(cat("mlx5_0/x/f19_/aaaa"), "replaced");
	ctl("file mlx5_0 x/*19_/* off");
	assert_int_equal(entries("mlx5_0/x"), 169);
	ctl("file mlx5_0 */*/*aaa off");
	assert_false(exists("mlx5_0/x"));
}

static void a_mistyped_action_is_given_back_corrected(void **state)
{
	const char *advice = "`file mlx5_0 device/net/eth7/operstate text down`";

	load(ROCE);
	assert_contains(warning_of("file eth7 operstate text down"), advice);
	assert_contains(warning_of("file eth7 device/net/eth7/operstate text down"), advice);
	assert_string_equal(warning_of("file mlx5_0 device/net/eth7/operstate text down"), "");
	assert_contains(warning_of("file mlx5_0 rate text $(a b)"),
			"`file mlx5_0 ports/1/rate text ...`");
	assert_contains(warning_of("file mlx5_0 state error EIO"),
			"`file mlx5_0 ports/1/state error EIO`");
	assert_true(try_ctl("file mlx5_0 fw_vre absent") < 0);
	assert_contains(last.message, "`file mlx5_0 fw_ver absent`");
}

static void enoent_for_a_listing_warns_that_tools_will_not_see_it(void **state)
{
	load(ROCE);
	assert_contains(warning_of("file mlx5_0 ports error ENOENT"), "`absent` removes it");
	assert_string_equal(warning_of("file mlx5_0 ports error EIO"), "");
	assert_string_equal(warning_of("file mlx5_0 fw_ver error ENOENT"), "");
}

static void off_frees_the_paths_that_a_rule_added(void **state)
{
	load(ROCE);
	for (int i = 0; i < ADDED_PATHS_MAX / 4; i++) {
		ctl(format("file mlx5_0 d%d/e/e/e/e text x", i));
		ctl(format("file mlx5_0 d%d/e/e/e/e off", i));
	}
	ctl("file mlx5_0 a text 1");
	ctl("file mlx5_0 a/b text 2");
	assert_string_equal(cat("mlx5_0/a/b"), "2");
	ctl("file mlx5_0 a/b off");
	assert_string_equal(cat("mlx5_0/a"), "1");
}

static void the_limit_on_rules_counts_each_port_and_allows_a_replacement(void **state)
{
	load("{model: connectx-3, ports: [{}, {}]}");
	for (int i = 1; i < FILE_RULES_MAX; i++)
		ctl(format("file mlx4_0 x/%d text x", i));
	assert_int_equal(try_ctl("file mlx4_0/* new text x"), -ENOSPC);
	assert_false(exists("mlx4_0/ports/1/new"));
	ctl("file mlx4_0/1 new text x");
	ctl("file mlx4_0/1 new text y");
	assert_int_equal(entries("mlx4_0/x"), FILE_RULES_MAX - 1);
}

struct marks {
	struct glob_visitor visitor;
	struct glob_entry entries[200];
	bool visited[200];
};

static void mark(struct glob_visitor *visitor, struct glob_entry *entry)
{
	struct marks *marks = container_of(visitor, struct marks, visitor);

	marks->visited[entry - marks->entries] = true;
}

static const char *random_text(uint64_t *seed, const char *alphabet)
{
	char text[8] = "";
	size_t len = 1 + next_random(seed) % (sizeof(text) - 1);

	for (size_t i = 0; i < len; i++)
		text[i] = alphabet[next_random(seed) % strlen(alphabet)];
	return format("%s", text);
}

static void a_set_of_patterns_finds_what_trying_each_would(void **state)
{
	struct marks marks = { .visitor.visit = mark };
	const size_t count = ARRAY_SIZE(marks.entries);
	struct glob_set set = { 0 };
	uint64_t seed = 1;

	for (size_t round = 0; round < 10 * count; round++) {
		struct glob_entry *entry = &marks.entries[round % count];
		const char *text = random_text(&seed, "ab/");

		if (entry->pattern)
			glob_set_remove(&set, entry);
		entry->pattern = random_text(&seed, "ab/*");
		assert_int_equal(glob_set_add(&set, entry), 0);
		memset(marks.visited, 0, sizeof(marks.visited));
		glob_set_match(&set, text, &marks.visitor);
		for (size_t i = 0; i < MIN(round + 1, count); i++)
			assert_int_equal(marks.visited[i],
					 glob_matches(marks.entries[i].pattern, text));
	}
	glob_set_free(&set);
}

/* clang-format off */
SUITE("file_rules",
	TEST(a_rule_on_any_path_of_any_built_in_device_fires_or_is_refused),
	TEST(a_rule_holds_by_every_path_to_its_file),
	TEST(a_hidden_class_device_leaves_its_class),
	TEST(the_devices_of_one_function_share_its_rules),
	TEST(a_rule_that_cannot_fire_is_refused_with_the_reason),
	TEST(a_rule_that_seems_mistyped_is_accepted_and_names_the_nearest_path),
	TEST(a_rule_for_an_unplugged_device_is_checked_at_the_plug),
	TEST(a_rule_below_a_hidden_directory_warns_and_fires_once_that_is_back),
	TEST(an_action_only_shadows_the_files_of_a_model_and_of_a_host_file),
	TEST(off_without_an_action_lifts_a_host_file_s_rule_but_not_a_model_s_file),
	TEST(off_drops_what_its_pattern_selects_and_no_neighbour),
	TEST(off_finds_its_rules_among_many),
	TEST(a_mistyped_action_is_given_back_corrected),
	TEST(enoent_for_a_listing_warns_that_tools_will_not_see_it),
	TEST(off_frees_the_paths_that_a_rule_added),
	TEST(the_limit_on_rules_counts_each_port_and_allows_a_replacement),
	TEST(a_set_of_patterns_finds_what_trying_each_would))
