/* A change of layout alters no entry outside the regions that it logs. FUSE relies on that. */
#include "support.h"
#include "views/sysfs/sysfs.h"

#define SMALL "gid_table_size: 2, pkey_table_size: 2"
#define DEVICES                                                                            \
	"{model: connectx-7, name: pf, ports: [{protocol: roce, netdev: a, " SMALL "}]},"  \
	"{model: connectx-7, name: vf, pci: {physfn: pf}, ports: [{" SMALL "}]},"          \
	"{model: connectx-7, name: vf2, pci: {physfn: pf}, ports: [{" SMALL "}]},"         \
	"{model: connectx-7, name: one, ports: [{protocol: roce, netdev: b, " SMALL "}]}," \
	"{model: connectx-7, name: two, ports: [{protocol: roce, netdev: b, " SMALL "}]}," \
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

static bool is_logged_since(uint64_t first, uint32_t region)
{
	const struct region_log *log = view.tree.reshapes;

	for (uint64_t number = first; number < log->count; number++) {
		uint32_t changed = region_log_get(log, number);

		if (changed == region || changed == REGION_ANY || region == REGION_ANY)
			return true;
	}
	return false;
}

/* Returns how many entries were outside the logged regions. */
static size_t check_unlogged(uint64_t first, const char *action)
{
	size_t checked = 0;

	vec_each(known, &cache.entries) {
		struct tree_node now;

		if (is_logged_since(first, known->node.region))
			continue;
		checked++;
		if (view.tree.ops->lookup(&view.tree, OWN_CALL(CALL_PEEK), known->dir, known->name,
					  &now) < 0 ||
		    now.id != known->node.id || now.mode != known->node.mode)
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
	uint64_t first;

	load(DEVICES);
	sysfs_init(&view, host);
	first = view.tree.reshapes->count;
	ctl("file vf/1 state error EIO");
	assert_true(is_logged_since(first, world_region_of_adapter(device("vf")->adapter)));
	assert_false(is_logged_since(first, world_region_of_adapter(device("vf2")->adapter)));
}

/* clang-format off */
SUITE("regions",
	TEST(no_entry_outside_the_logged_regions_changes),
	TEST(a_change_of_a_virtual_function_leaves_its_siblings_alone))
