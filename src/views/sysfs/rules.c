/*
 * How a node meets file rules and the gate. Both know it by its path below a device. All that is in
 * the directory of a PCI function counts as below `device/`, except for the RDMA devices' own
 * directories. So a node has one such path, whichever way a reader has come.
 */
#include "views/sysfs/node.h"

struct adapter *node_rule_path(const struct node *node, struct text *path)
{
	char buffer[NODE_NAME_SIZE];
	struct adapter *adapter;
	struct node parent;

	if (!node->dev && !node->function)
		return NULL;
	if (node->dev && node_is_added(node)) {
		text_put(path, node_added_path(node));
		return node->dev->adapter;
	}
	if (node->dev && node->kind == N_CLASS_DEVICE && node->group == CLASS_DEVICE_RDMA)
		return node->dev->adapter;
	if (node->function && node->kind == N_FUNCTION) {
		if (node->function->adapters)
			text_put(path, "device");
		return node->function->adapters;
	}

	parent = node_parent(node);
	adapter = node_rule_path(&parent, path);
	if (!adapter)
		return NULL;
	if (path->len)
		text_put(path, "/");
	text_put(path, node_name(node, buffer));
	return node->dev ? node->dev->adapter : adapter;
}

/* An adapter that shares in all the rules that can apply to @node, or NULL. */
static const struct adapter *nearby_adapter(const struct node *node)
{
	const struct pci_function *function = node->function;

	if (node->dev)
		return node->dev->adapter;
	/*
	 * The link virtfnN is known by the function that it leads to, and not by the one it is in.
	 */
	if (node->kind == N_VIRTFN)
		function = function->physfn;
	return function ? function->adapters : NULL;
}

bool node_is_near_rules(const struct node *node)
{
	const struct adapter *adapter = nearby_adapter(node);

	return adapter && file_rules_exist(adapter);
}

/* A rule for `device` is for the link, and not for the directory that the link leads to. */
static bool may_have_rule(const struct node *node)
{
	return node->call->mode != CALL_INSPECT && node->kind != N_FUNCTION &&
		node_is_near_rules(node);
}

/* Appends the path of @node and returns its adapter, if a rule could decide about the node. */
static const struct adapter *ruled_path(const struct node *node, struct text *path)
{
	const struct adapter *adapter = may_have_rule(node) ? node_rule_path(node, path) : NULL;

	return path->len && !path->failed ? adapter : NULL;
}

const struct file_rule *node_described_rule(const struct node *node)
{
	AUTO(text_free) struct text path = { 0 };
	const struct adapter *adapter = ruled_path(node, &path);

	return adapter ? file_rules_find_described(adapter, path.data) : NULL;
}

void node_use_mode(const struct node *node)
{
	const struct file_rule *rule = node_described_rule(node);

	if (rule && rule->mode)
		file_rule_use(rule, &(struct rule_use){ .call = node->call });
}

uint64_t node_begin_use(const struct node *dir)
{
	return call_is_recorded(dir->call) ? ++dir->host->world.hits.walks : 0;
}

static bool concerns_name(const struct rule_use *use, const struct file_rule *rule)
{
	return rule->effect == FILE_ABSENT || rule->effect == FILE_DIRECTORY;
}

/* The rule that makes @node itself absent, or NULL. */
static const struct file_rule *hiding_rule(const struct node *node, uint64_t walk)
{
	const struct rule_use use = { .call = node->call, .walk = walk, .concerns = concerns_name };
	AUTO(text_free) struct text path = { 0 };
	const struct adapter *adapter = ruled_path(node, &path);
	const struct file_rule *rule;

	if (!adapter || node_holds_rdma_devices(node))
		return NULL;
	if (walk)
		rule = file_rules_use(adapter, path.data, &use);
	else
		rule = file_rules_find(adapter, path.data);
	return rule && rule->effect == FILE_ABSENT ? rule : NULL;
}

/*
 * The link in /sys/class goes with the class device that it leads to. A lookup that finds the link
 * is no use, since the lookup of its target follows.
 */
static bool link_is_hidden(const struct node *link, const struct walk *walk)
{
	struct node target = node_as(link, N_CLASS_DEVICE);
	struct node glue = node_parent(&target);
	uint64_t listing = walk->wanted ? 0 : walk->use;
	const struct file_rule *rule = hiding_rule(&glue, listing) ?: hiding_rule(&target, listing);

	if (rule && walk->wanted && walk->use)
		file_rule_use(rule, &(struct rule_use){ .call = link->call, .walk = walk->use });
	return rule != NULL;
}

bool node_is_hidden(const struct node *node, const struct walk *walk)
{
	if (!may_have_rule(node))
		return false;
	if (node->kind == N_CLASS_LINK)
		return link_is_hidden(node, walk);
	return hiding_rule(node, walk->use) != NULL;
}

static bool may_be_hidden(const struct node *node)
{
	const struct adapter *adapter = nearby_adapter(node);

	return adapter && file_rules_may_hide(adapter);
}

bool node_counts_lookups(const struct node *node)
{
	AUTO(text_free) struct text path = { 0 };
	const struct adapter *adapter = may_be_hidden(node) ? ruled_path(node, &path) : NULL;

	return adapter && !node_holds_rdma_devices(node) &&
		file_rules_count_lookups(adapter, path.data);
}

/* The PCI function's directory stays whatever the rules say, as does that of its RDMA devices. */
static bool always_stays(const char *path)
{
	return same(path, "device") || same(path, "device/infiniband");
}

static void go_up(struct text *path)
{
	const char *slash = strrchr(path->data, '/');

	text_truncate(path, slash ? slash - path->data : 0);
}

static const struct file_rule *hiding_rule_at(const struct adapter *adapter, const char *path)
{
	const struct file_rule *rule;

	if (always_stays(path))
		return NULL;
	rule = file_rules_find(adapter, path);
	return rule && rule->effect == FILE_ABSENT ? rule : NULL;
}

static const struct file_rule *cut_off_by(const struct node *node)
{
	AUTO(text_free) struct text path = { 0 };
	const struct adapter *adapter = may_be_hidden(node) ? ruled_path(node, &path) : NULL;

	while (adapter && path.len) {
		const struct file_rule *rule = hiding_rule_at(adapter, path.data);

		if (rule)
			return rule;
		go_up(&path);
	}
	return NULL;
}

bool node_goes_at_read(const struct node *node, uint64_t triggers_met)
{
	AUTO(text_free) struct text path = { 0 };
	const struct adapter *adapter = may_be_hidden(node) ? ruled_path(node, &path) : NULL;

	for (; adapter && path.len; go_up(&path))
		if (!always_stays(path.data) &&
		    file_rules_use_coming_absence(adapter, path.data, node->call, triggers_met))
			return true;
	return false;
}

bool node_is_cut_off(const struct node *node)
{
	return cut_off_by(node) != NULL;
}

int node_for_use(struct rdmasim_host *host, struct call *call, uint64_t id, struct node *node)
{
	const struct file_rule *rule;
	struct node hidden;

	if (node_from_id(host, call, id, node) == 0)
		return 0;
	if (node_from_id(host, OWN_CALL(CALL_INSPECT), id, &hidden) < 0)
		return -ENOENT;
	hidden.call = call;
	rule = cut_off_by(&hidden);
	if (rule)
		file_rule_use(rule, &(struct rule_use){ .call = call });
	return -ENOENT;
}

/* Gives the point the path that `accesses` shows, which starts at the root if rules have none. */
static struct fault_point point_of(const struct node *node, struct text *path)
{
	struct fault_point point = { .world = &node->host->world };

	point.adapter = node_rule_path(node, path);
	if (point.adapter)
		return point;
	node_path(node, path);
	if (node->dev)
		point.adapter = node->dev->adapter;
	return point;
}

/* `run` itself lists the upper directories that the machine has too, when it covers them. */
static bool is_listed_at_start(const struct node *node)
{
	if (node->kind == N_CLASS || node->kind == N_PCI_DEVICES ||
	    (node->kind == N_GLUE && node->function))
		return false;
	return node_type_of(node->kind)->shared;
}

static int pass(const struct node *node, enum access_kind kind, const struct file_rule **rule,
		int (*through)(struct call *call, struct fault_point point))
{
	AUTO(text_free) struct text path = { 0 };
	struct fault_point point;

	if (is_listed_at_start(node) || (!call_is_recorded(node->call) && !may_have_rule(node)))
		return 0;
	point = point_of(node, &path);
	if (path.failed)
		return 0;
	point.kind = kind;
	point.name = path.len ? path.data : ".";
	if (path.len && path.data[0] != '/' && may_have_rule(node))
		point.rule = rule;
	return through(node->call, point);
}

int node_gate(const struct node *node, enum access_kind kind, const struct file_rule **rule)
{
	return pass(node, kind, rule, gate);
}

int node_wait_to_list(const struct node *dir)
{
	const struct file_rule *rule = NULL;

	return pass(dir, ACCESS_LIST, &rule, gate_wait);
}

/* Where the machine has entries too, a name that the tree lacks may still be found. */
static bool machine_may_have(const struct node *dir, const char *name)
{
	bool is_of_class = dir->kind == N_CLASS || dir->kind == N_GLUE;

	if (!node_type_of(dir->kind)->shared || after_prefix(name, SYSFS_RESERVED))
		return false;
	if (dir->kind == N_GLUE && dir->function)
		return false;
	return !is_of_class || dir->group == CLASS_NET;
}

void node_record_missing(const struct node *dir, const char *name)
{
	AUTO(text_free) struct text path = { 0 };
	struct fault_point point;

	if (!call_is_recorded(dir->call) || machine_may_have(dir, name))
		return;
	point = point_of(dir, &path);
	if (text_printf(&path, "%s%s", path.len ? "/" : "", name) < 0)
		return;
	point.kind = ACCESS_MISSING;
	point.name = path.data;
	gate(dir->call, point);
}
