/*
 * A change alters nothing outside the regions or the spot that it names. FUSE relies on that for
 * the layout, and plain files rely on it for everything.
 */
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>

#include "ask.h"
#include "base/glob.h"
#include "core/qp_counter.h"
#include "session/attachment.h"
#include "session/directory.h"
#include "views/sysfs/sysfs.h"

#define SMALL "gid_table_size: 2, pkey_table_size: 2"
#define DEVICES                                                                            \
	"{model: connectx-7, name: pf, ports: [{protocol: roce, netdev: a, " SMALL "}]},"  \
	"{model: connectx-7, name: vf, pci: {physfn: pf}, ports: [{" SMALL "}]},"          \
	"{model: connectx-7, name: vf2, pci: {physfn: pf}, ports: [{" SMALL "}]},"         \
	"{model: connectx-7, name: one, ports: [{protocol: roce, netdev: b, " SMALL "}]}," \
	"{model: connectx-7, name: two, ports: [{protocol: roce, netdev: b, " SMALL "}]}," \
	"{model: rxe, name: upper, ports: [{netdev: b, " SMALL "}]},"                      \
	"{model: siw, name: left, ports: [{netdev: c}]},"                                  \
	"{model: siw, name: right, ports: [{netdev: c}]},"                                 \
	"{driver: generic, name: virtual, ports: [{protocol: ib}]},"                       \
	"{model: rxe, name: soft, ports: [{netdev: a, " SMALL "}]}"

struct known {
	uint64_t dir;
	const char *name;
	struct tree_node node;
};

static struct sysfs view;
static struct {
	struct tree_visitor visitor;
	uint64_t dir;
	VEC(struct known) entries;
} cache;

static int remember(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	return vec_push(&cache.entries, (struct known){ cache.dir, format("%s", name), *node });
}

static void list(uint64_t dir)
{
	cache.dir = dir;
	view.tree.ops->list(&view.tree, OWN_CALL(CALL_PEEK), dir, &cache.visitor);
}

static void remember_all(void)
{
	cache.visitor.visit = remember;
	list(view.tree.root);
	for (size_t i = 0; i < cache.entries.len; i++)
		if (S_ISDIR(cache.entries.items[i].node.mode))
			list(cache.entries.items[i].node.id);
}

/* The changes that the log has gained, as FUSE reads them. */
struct logged {
	struct region_set regions;
	struct spot_nodes nodes;
};

static void logged_free_auto(struct logged *logged)
{
	region_set_clear(&logged->regions);
	spot_nodes_free_auto(&logged->nodes);
}

static void read_log(uint64_t first, struct logged *logged)
{
	const struct region_log *log = view.tree.reshapes;

	for (uint64_t number = first; number < log->count; number++) {
		const struct spot *spot = region_log_get_spot(log, number);

		if (!spot ||
		    view.tree.ops->list_spot(&view.tree, OWN_CALL(CALL_PEEK), spot,
					     &logged->nodes) < 0)
			region_set_add(&logged->regions, region_log_get(log, number));
	}
}

static bool is_logged(const struct logged *logged, const struct tree_node *node)
{
	vec_each(id, &logged->nodes.ids)
		if (*id == node->id)
			return true;
	return node->region == REGION_ANY || region_set_has(&logged->regions, node->region);
}

/* Returns how many entries were outside the logged regions and spots. */
static size_t check_unlogged(uint64_t first, const char *action)
{
	AUTO(logged_free) struct logged logged = { 0 };
	size_t checked = 0;

	read_log(first, &logged);
	vec_each(known, &cache.entries) {
		struct tree_node now;

		if (is_logged(&logged, &known->node))
			continue;
		checked++;
		if (view.tree.ops->lookup(&view.tree, OWN_CALL(CALL_PEEK), known->dir, known->name,
					  &now) < 0 ||
		    now.id != known->node.id || now.mode != known->node.mode ||
		    now.uncached != known->node.uncached)
			fail_msg("'%s' changed %s", action, known->name);
	}
	vec_free(&cache.entries);
	return checked;
}

static void no_entry_outside_the_logged_regions_changes(void **state)
{
	static const char *const actions[] = {
		"unplug vf",
		"plug vf",
		"unplug vf*",
		"plug vf2",
		"plug vf",
		"file pf device/virtfn0 absent",
		"file pf device/net absent",
		"file pf * off",
		"file vf device/physfn absent",
		"file pf device/added text 1",
		"unplug pf",
		"plug pf",
		"plug soft",
		"unplug one",
		"plug one",
		"unplug two",
		"unplug left",
		"plug left",
		"unplug right",
		"file virtual ports absent",
		"unplug virtual",
		"unplug soft",
		"plug *",
	};
	size_t checked = 0;

	load(DEVICES);
	sysfs_init(&view, host);
	each_row(action, actions) {
		uint64_t first = view.tree.reshapes->count;

		remember_all();
		ctl(*action);
		checked += check_unlogged(first, *action);
	}
	assert_true(checked > 1000);
}

static void a_change_of_a_virtual_function_leaves_its_siblings_alone(void **state)
{
	AUTO(logged_free) struct logged logged = { 0 };
	uint64_t first;

	load(DEVICES);
	sysfs_init(&view, host);
	first = view.tree.reshapes->count;
	ctl("set vf name vf_");
	read_log(first, &logged);
	assert_true(
		region_set_has(&logged.regions, world_region_of_adapter(device("vf_")->adapter)));
	assert_false(
		region_set_has(&logged.regions, world_region_of_adapter(device("vf2")->adapter)));
}

/* The second device has enough counters for an index, and files that the description changes. */
#define RULED_DEVICES                                                                        \
	"{model: connectx-7, name: multi, firmware: {multi_port: true},"                     \
	" ports: [{protocol: roce, count: 2, " SMALL "}]},"                                  \
	"{driver: generic, name: many, hw_counters: [own], ports: [{protocol: ib, count: 2," \
	" gid_table_size: 12, pkey_table_size: 2, hw_counters: [%s]}],"                      \
	" files: {x/1/y: a, 'ports/*/pkeys/1': null, fw_ver: {text: a, mode: '0600'}}}"
#define MANY 70
#define RULE_STEPS 400

static void load_ruled_devices(void)
{
	const char *counters = "c0";

	for (int i = 1; i < MANY; i++)
		counters = format("%s, c%d", counters, i);
	load(format(RULED_DEVICES, counters));
	for (int i = 0; i < MANY; i++)
		ctl(format("file many z/f%d text a", i));
}

static const char *const rule_paths[] = {
	"x",
	"x/1",
	"x/2",
	"x/1/y",
	"x/2/y",
	"x/*",
	"x/*/y",
	"x*",
	"*",
	"*/1",
	"z",
	"z/f#",
	"z/f1#",
	"z/f#/y",
	"z/f1*",
	"z/*f2#",
	"z/f*",
	"fw_ver",
	"hw_counters",
	"ports/1",
	"ports/*/pkeys/1",
	"ports/2/pkeys/1",
	"ports/1/gids/1*",
	"ports/2/gid_attrs",
	"ports/1/hw_counters/c1*",
	"ports/*/hw_counters/*c#",
	"ports/1/hw_counters/c#",
	"ports/1/hw_counters/c1x",
	"ports/1/x/y",
	"device",
	"device/x",
	"device/x/y",
	"*/x/*",
	"device/vendor",
	"device/net",
	"device/net/*",
	"device/net/*/mtu",
	"device/infiniband_mad/umad*",
	"device/infiniband_verbs",
	"device/infiniband",
};

static const char *const rule_actions[] = {
	"file @ text #",
	"file @ text #",
	"file @ absent",
	"file @ error EIO",
	"file @ off",
	"file @ off",
	"file @ absent times=2",
	"file @ absent after=2",
	"file @ times=1 text #",
};

static const char *draw_rule(uint64_t *seed)
{
	const char *name = next_random(seed) % 2 ? "many" : "multi";
	const char *path = draw_action(rule_paths, ARRAY_SIZE(rule_paths), seed, name);

	return draw_action(rule_actions, ARRAY_SIZE(rule_actions), seed,
			   format("%s %s", name, path));
}

/* $RDMASIM_TEST_SEED chooses other actions. */
static uint64_t first_seed(void)
{
	return strtoull(getenv("RDMASIM_TEST_SEED") ?: "1", NULL, 10);
}

/* Uses the files that rules count, as a program would, so that rules become due and are spent. */
static void use_known_files(void)
{
	vec_each(known, &cache.entries) {
		AUTO(text_free) struct text content = { 0 };
		struct tree_node node;

		if (view.tree.ops->lookup(&view.tree, OWN_CALL(CALL_NO_WAIT), known->dir,
					  known->name, &node) == 0 &&
		    S_ISREG(node.mode))
			view.tree.ops->content(&view.tree, OWN_CALL(CALL_NO_WAIT), node.id,
					       &content);
	}
}

static void no_entry_outside_the_logged_spots_changes_with_any_rules(void **state)
{
	uint64_t seed = first_seed();
	size_t checked = 0;

	load_ruled_devices();
	sysfs_init(&view, host);
	for (int step = 0; step < RULE_STEPS; step++) {
		uint64_t first = view.tree.reshapes->count;
		const char *actions = "";

		remember_all();
		do {
			const char *action = draw_rule(&seed);

			try_ctl(action);
			actions = format("%s%s; ", actions, action);
		} while (next_random(&seed) % 3 == 0);
		if (step % 4 == 0)
			use_known_files();
		checked += check_unlogged(first, actions);
	}
	assert_true(checked > 100 * (size_t)RULE_STEPS);
}

static void a_spent_rule_that_uncovers_an_absence_is_logged(void **state)
{
	uint64_t first;

	load(DEVICES);
	sysfs_init(&view, host);
	ctl("file pf fw_v* absent");
	ctl("file pf fw_ver times=1 text 1");
	first = view.tree.reshapes->count;
	remember_all();
	use_known_files();
	assert_true(check_unlogged(first, "a read") > 0);
}

static void a_rule_concerns_only_the_files_that_it_matches(void **state)
{
	AUTO(logged_free) struct logged logged = { 0 };
	uint64_t first;

	load_ruled_devices();
	sysfs_init(&view, host);
	first = view.tree.reshapes->count;
	ctl("file many z/f1* absent");
	read_log(first, &logged);
	assert_false(logged.regions.all);
	assert_int_equal(logged.regions.regions.len, 0);
	assert_int_equal(logged.nodes.ids.len, 11);
}

struct matches {
	struct tree_visitor visitor;
	const char *pattern;
	const char *names;
	size_t visited;
};

static int add_match(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	struct matches *matches = container_of(visitor, struct matches, visitor);

	matches->visited++;
	if (glob_matches(matches->pattern, name))
		matches->names = format("%s %s", matches->names, name);
	return 0;
}

static void a_listing_with_a_pattern_is_shorter_and_has_every_match(void **state)
{
	static const struct {
		const char *dir, *pattern;
	} cases[] = {
		{ "z", "f1*" },
		{ "z", "*f2" },
		{ "z", "*f1111*" },
		{ "z", "*69" },
		{ "ports/1/hw_counters", "c1*" },
		{ "ports/2/hw_counters", "*c6" },
		{ "ports/1/hw_counters", "li*" },
		{ "ports/1/gids", "1*" },
		{ "ports/1/gids", "11*" },
	};

	load_ruled_devices();
	sysfs_init(&view, host);
	each_row(row, cases) {
		struct matches all = { .visitor.visit = add_match,
				       .pattern = row->pattern,
				       .names = "" };
		struct matches some = all;
		struct call *call = OWN_CALL(CALL_PEEK);
		struct tree_node dir;

		some.visitor.pattern = row->pattern;
		assert_int_equal(tree_resolve(&view.tree, call,
					      format("/sys/class/infiniband/many/%s", row->dir),
					      &dir),
				 0);
		view.tree.ops->list(&view.tree, call, dir.id, &all.visitor);
		view.tree.ops->list(&view.tree, call, dir.id, &some.visitor);
		assert_string_equal(some.names, all.names);
		assert_true(some.visited < all.visited / 2);
		/* The index is kept from now on, and must follow. */
		ctl("file many z/f11111 text a");
		try_ctl("file many z/f12 off");
	}
}

#define PLAIN_STEPS 150
#define PLAIN_DEVICES                                                                           \
	DEVICES ",{model: connectx-8, name: xdr, smi_device: smi, ports: [{" SMALL "}]},"       \
		"{model: connectx-7, name: f0, pci: {address: '0001:03:00.0'}, ports: [{" SMALL \
		"}]},"                                                                          \
		"{model: connectx-7, name: f1, pci: {address: '0001:03:00.1'}, ports: [{" SMALL \
		"}]}"

static const char *const plain_names[] = {
	"pf",  "vf",  "vf2", "one", "two",   "virtual", "soft",
	"xdr", "smi", "f0",  "f1",  "upper", "left",	"right"
};

/* These are for draw_action(). Many are refused for some devices. */
static const char *const plain_actions[] = {
	"link @/1 down",
	"link @/1 up",
	"link @/1 up width=1X",
	"link @/1 init",
	"set @/1 lid 1#",
	"set @/1 gids/1 fe80::#",
	"set @/1 pkeys/1 #",
	"set @/1 counters/port_rcv_errors #",
	"set @/1 hw_counters/lifespan #",
	"set @ fw_ver 1.2.#",
	"set @ node_desc node#",
	"set @ name new#",
	"set new# name @",
	"set @ pci/current_link_width 4",
	"set @ pci/current_link_width 8",
	"set @ pci/numa_node #",
	"add @/1 counters/symbol_error #",
	"add @/1 hw_counters/out_of_buffer #",
	"traffic @/1 tx=#Mb/s rx=#Mb/s",
	"advance #ms",
	"stamp @",
	"qp create @/1 RC:user",
	"qp add @ 100 out_of_buffer #",
	"file @ added/# text #",
	"file @ device/current_link_width text #",
	"file @ device/virtfn0 absent",
	"file @ device/net absent",
	"file @ device/infiniband_mad absent",
	"file @/1 counters absent",
	"file @/1 state error EIO",
	"file @ * off",
	"fail @ query_port EIO",
	"fail @ query_port off",
	"unplug @",
	"unplug new#",
	"plug @",
	"plug *",
	"reset",
};

/* The copy of the tree that nftw() is walking, and the one that it is compared with. */
static struct {
	const char *walked, *other;
} copies;

static void read_entry(const char *path, const struct stat *status, struct text *out)
{
	AUTO(close) int fd = -1;
	char target[PATH_MAX];
	ssize_t len;

	text_printf(out, "%o ", status->st_mode);
	if (S_ISLNK(status->st_mode)) {
		len = readlink(path, target, sizeof(target));
		assert_true(len > 0);
		text_append(out, target, len);
	} else if (S_ISREG(status->st_mode)) {
		fd = open(path, O_RDONLY | O_CLOEXEC);
		assert_true(text_read(out, fd, 1 << 20) >= 0);
	}
}

static int compare_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	const char *below = path + strlen(copies.walked);
	AUTO(text_free) struct text other_path = { 0 };
	AUTO(text_free) struct text ours = { 0 };
	AUTO(text_free) struct text theirs = { 0 };
	struct stat other;

	if (same(below, "/sys/.rdmasim"))
		return 0;
	text_printf(&other_path, "%s%s", copies.other, below);
	if (lstat(other_path.data, &other) < 0)
		fail_msg("%s: only %s has %s", where, copies.walked, below);
	read_entry(path, status, &ours);
	read_entry(other_path.data, &other, &theirs);
	if (ours.len != theirs.len || memcmp(ours.data, theirs.data, ours.len) != 0)
		fail_msg("%s: %s is '%s', and '%s' in %s", where, path, ours.data, theirs.data,
			 copies.other);
	return 0;
}

static void assert_within(const char *walked, const char *other)
{
	copies.walked = walked;
	copies.other = other;
	assert_int_equal(nftw(walked, compare_entry, 16, FTW_PHYS), 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

static void remove_tree(const char *path)
{
	assert_int_equal(nftw(path, remove_entry, 16, FTW_PHYS | FTW_DEPTH), 0);
}

static void compare_plain_with_exports(const char *(*draw)(uint64_t *seed))
{
	uint64_t seed = first_seed();
	char work[] = "/dev/shm/rdmasim-regions-XXXXXX";
	struct mirror_serve_options options;
	struct audience audience = { 0 };
	struct transport *transport;
	const char *plain, *fresh;
	size_t accepted = 0;

	assert_non_null(mkdtemp(work));
	plain = format("%s/plain", work);
	fresh = format("%s/fresh", work);
	audience.host = host;
	options = directory_plain_options(&audience, (struct caller){ .admin = true });
	assert_non_null(options.files.list_entrances);
	assert_int_equal(mirror_serve(plain, &options, &transport, &last), 0);

	for (int step = 0; step < PLAIN_STEPS; step++) {
		where = draw(&seed);
		if (try_ctl(where) < 0)
			continue;
		accepted++;
		/* Some refreshes follow several actions, as after a scenario's steps. */
		if (next_random(&seed) % 4 == 0)
			continue;
		transport->ops->changed(transport, true);
		assert_int_equal(transport->ops->check(transport, &last), 0);
		assert_int_equal(attachment_export(host, fresh, &last), 0);
		assert_within(plain, fresh);
		assert_within(fresh, plain);
		remove_tree(fresh);
	}
	assert_true(accepted > PLAIN_STEPS / 3);
	transport->ops->free(transport);
	remove_tree(work);
}

static const char *draw_any_action(uint64_t *seed)
{
	const char *name = plain_names[next_random(seed) % ARRAY_SIZE(plain_names)];

	return draw_action(plain_actions, ARRAY_SIZE(plain_actions), seed, name);
}

static void plain_files_equal_a_fresh_export_after_any_actions(void **state)
{
	load(PLAIN_DEVICES);
	compare_plain_with_exports(draw_any_action);
}

static const char *draw_rule_or_count(uint64_t *seed)
{
	static const char *const actions[] = {
		"add many hw_counters/own #",
		"add many/1 hw_counters/c# 1",
		"set many/2 hw_counters/c1# 1#",
		"add multi/1 hw_counters/rx_icrc_encapsulated 1",
		"add multi/2 hw_counters/out_of_buffer 1",
		"qp add multi 100 out_of_buffer 1",
		"set many fw_ver #",
		"file multi device/vendor text #",
		"set many/2 gids/# fe80::#",
		"set multi/1 gids/1 fe80::#",
		"set multi/1 gids/1 off",
		"set many/1 pkeys/0 #",
	};

	if (next_random(seed) % 2)
		return draw_rule(seed);
	return draw_action(actions, ARRAY_SIZE(actions), seed, "");
}

static void plain_files_equal_a_fresh_export_after_any_rules_and_counts(void **state)
{
	load_ruled_devices();
	assert_int_equal(qp_counter_set_auto_mode(&device("multi")->ports[0], AUTO_BY_PID, false),
			 0);
	ctl("qp create multi/1 RC:user");
	compare_plain_with_exports(draw_rule_or_count);
}

static void a_change_of_values_concerns_only_the_devices_that_show_it(void **state)
{
	static const char *const on_the_link[] = { "pf", "vf", "vf2", "soft" };
	struct region_watch watch = { 0 };

	load(DEVICES);
	list_append(&host->world.watches, &watch, link);
	ctl("link pf/1 down");
	ctl("qp create pf/1 RC count=1000");
	ctl("advance 1s");
	list_remove(&host->world.watches, &watch, link);
	assert_false(watch.changed.all);
	assert_int_equal(watch.changed.regions.len, ARRAY_SIZE(on_the_link));
	each_row(name, on_the_link)
		assert_true(region_set_has(&watch.changed,
					   world_region_of_adapter(device(*name)->adapter)));
	region_set_clear(&watch.changed);
}

/* clang-format off */
SUITE("regions",
	TEST(no_entry_outside_the_logged_regions_changes),
	TEST(no_entry_outside_the_logged_spots_changes_with_any_rules),
	TEST(a_spent_rule_that_uncovers_an_absence_is_logged),
	TEST(a_rule_concerns_only_the_files_that_it_matches),
	TEST(a_listing_with_a_pattern_is_shorter_and_has_every_match),
	TEST(plain_files_equal_a_fresh_export_after_any_actions),
	TEST(plain_files_equal_a_fresh_export_after_any_rules_and_counts),
	TEST(a_change_of_values_concerns_only_the_devices_that_show_it),
	TEST(a_change_of_a_virtual_function_leaves_its_siblings_alone))
