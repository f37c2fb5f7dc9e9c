/* How a node meets its adapter's file rules and gate: both know it by its path below the device. */
#include "model/gate.h"
#include "views/sysfs/node.h"

static void put_step(const struct node *node, struct text *path)
{
	char buffer[NODE_NAME_SIZE];

	if (path->len)
		text_put(path, "/");
	text_put(path, node_name(node, buffer));
}

/* Returns false if @node is not in the directory of an RDMA device, nor that directory itself. */
static bool put_path_below_device(const struct node *node, struct text *path)
{
	struct node parent;

	if (!node->dev)
		return false;
	if (node->kind == N_CLASS_DEVICE)
		return node->group == CLASS_DEVICE_RDMA;
	parent = node_parent(node);
	if (!put_path_below_device(&parent, path))
		return false;
	put_step(node, path);
	return true;
}

/* A PCI function's files count as below its first device, which reaches them through `device`. */
static struct adapter *put_path_of_function_file(const struct node *node, struct text *path)
{
	vec_each(dev, &node->host->devices) {
		if ((*dev)->adapter->function != node->function)
			continue;
		text_put(path, "device");
		if (node->kind == N_FUNCTION_ATTR)
			put_step(node, path);
		return (*dev)->adapter;
	}
	return NULL;
}

struct adapter *node_rule_path(const struct node *node, struct text *path)
{
	if (node_is_added(node)) {
		text_put(path, node->dev->adapter->file_rules.added_paths.items[node->item]);
		return node->dev->adapter;
	}
	if (node->kind == N_FUNCTION || node->kind == N_FUNCTION_ATTR)
		return put_path_of_function_file(node, path);
	return put_path_below_device(node, path) ? node->dev->adapter : NULL;
}

/* This saves making a path for most nodes. */
static bool may_have_rule(const struct node *node)
{
	if (node->dev)
		return node->dev->adapter->file_rules.all.len > 0;
	return node->kind == N_FUNCTION_ATTR;
}

const struct file_rule *node_rule(const struct node *node)
{
	AUTO(text_free) struct text path = { 0 };
	const struct adapter *adapter;

	if (node->call->mode == CALL_INSPECT || !may_have_rule(node))
		return NULL;
	adapter = node_rule_path(node, &path);
	if (!adapter || !path.len)
		return NULL;
	return file_rules_find(&adapter->file_rules, path.data);
}

int node_gate(const struct node *node, enum access_kind kind)
{
	AUTO(text_free) struct text path = { 0 };
	struct fault_point point = { .kind = kind };

	/* To file rules, `device` is the link, and not the directory that it leads to. */
	if (node->kind == N_FUNCTION)
		return 0;
	if (!call_is_recorded(node->call) && !may_have_rule(node))
		return 0;
	point.adapter = node_rule_path(node, &path);
	if (!point.adapter || !path.len || path.failed)
		return 0;
	point.name = path.data;
	return gate(node->call, point);
}
