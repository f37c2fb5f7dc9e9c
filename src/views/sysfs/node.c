/* Nodes: ids, names, paths and the walk over a directory, all driven by the rows of each kind. */
#include "views/sysfs/node.h"

#include <stdio.h>

#include "base/names.h"
#include "base/path.h"
#include "hardware/adapter.h"

/* An id, from the top: kind 7, group 6, owner 24, port 10, item 16. */
enum { PORT_SHIFT = 16, OWNER_SHIFT = 26, GROUP_SHIFT = 50, KIND_SHIFT = 56 };
#define FIRST_FUNCTION_OWNER (REGISTRATIONS_MAX + 1)

const struct node_type *type_of(enum kind kind)
{
	if (kind < N_MEMBER)
		return &skeleton_types[kind];
	if (kind < N_NET_ATTR)
		return &member_types[kind];
	if (kind < N_DEVICE_ATTR)
		return &netdev_types[kind];
	if (kind < N_PORTS)
		return &device_types[kind];
	if (kind < N_BUSES)
		return &port_types[kind];
	return kind < N_ADDED_FILE ? &pci_types[kind] : &added_types[kind];
}

uint64_t node_id(const struct node *node)
{
	uint64_t port = node->port ? node->port - node->dev->ports + 1 : 0, owner = 0;

	if (node->dev)
		owner = node->dev->index + 1;
	else if (node->function)
		owner = FIRST_FUNCTION_OWNER +
			(node->function - node->view->host->config->functions);
	return (uint64_t)node->kind << KIND_SHIFT | (uint64_t)node->group << GROUP_SHIFT |
		owner << OWNER_SHIFT | port << PORT_SHIFT | node->item;
}

int node_from_id(struct sysfs *view, uint64_t id, struct node *node)
{
	uint32_t owner = id >> OWNER_SHIFT & 0xffffff, port = id >> PORT_SHIFT & 0x3ff;
	const struct node_type *type;

	*node = plain_node(view, id >> KIND_SHIFT, id >> GROUP_SHIFT & 0x3f);
	node->item = id & 0xffff;
	if (owner >= FIRST_FUNCTION_OWNER) {
		node->function = &view->host->config->functions[owner - FIRST_FUNCTION_OWNER];
		if (!node->function->secondary_bus &&
		    !view->host->function_users[owner - FIRST_FUNCTION_OWNER + 1] &&
		    (node->kind == N_FUNCTION || node->kind == N_FUNCTION_ATTR))
			return -ENOENT;
	} else if (owner) {
		node->dev = host_device_by_index(view->host, owner - 1);
		if (!node->dev || !device_visible(node->dev, view->caller))
			return -ENOENT;
		node->port = port ? &node->dev->ports[port - 1] : NULL;
	}
	type = type_of(node->kind);
	/* Only what a rule added can go while its device stays. */
	return node->kind >= N_ADDED_FILE && !type->present(node) ? -ENOENT : 0;
}

const char *node_name(const struct node *node, char buffer[NODE_NAME_SIZE])
{
	const struct node_type *type = type_of(node->kind);

	if (type->name)
		return type->name;
	if (type->name_of)
		return type->name_of(node, buffer);
	snprintf(buffer, NODE_NAME_SIZE, "%u", node->item);
	return buffer;
}

struct node node_parent(const struct node *node)
{
	const struct node_type *type = type_of(node->kind);
	struct node parent = node_as(node, type->parent);

	if (type->parent_of)
		return type->parent_of(node);
	parent.item = 0;
	if (type->adds & ADDS_GROUP)
		parent.group = 0;
	if (type->adds & ADDS_PORT)
		parent.port = NULL;
	if (type->adds & ADDS_OWNER)
		parent = plain_node(node->view, type->parent, 0);
	return parent;
}

mode_t node_mode(const struct node *node)
{
	const struct node_type *type = type_of(node->kind);
	mode_t mode = type->mode_of ? type->mode_of(node) : type->mode;
	const struct file_rule *rule = node_rule(node);

	if (rule && rule->mode && S_ISREG(mode))
		mode = S_IFREG | rule->mode;
	if (node->dev) {
		vec_each(changed, &node->dev->modes)
			if (changed->key == node_id(node))
				mode = (mode & S_IFMT) | changed->mode;
	}
	return mode;
}

static void put_name(const struct node *node, struct text *out)
{
	char buffer[NODE_NAME_SIZE];

	text_put(out, node_name(node, buffer));
}

void node_path(const struct node *node, struct text *out)
{
	struct node parent;

	if (node->kind == N_ROOT)
		return;
	parent = node_parent(node);
	node_path(&parent, out);
	text_put(out, "/");
	if (node->dev && node->kind >= N_ADDED_FILE)
		text_put(out, node->dev->adapter->added_paths.items[node->item]);
	else
		put_name(node, out);
}

/* Appends the path below the device's own directory. False if @node is not in there. */
static bool path_below_device(const struct node *node, struct text *out)
{
	struct node parent;

	if (!node->dev || node->kind == N_MEMBER)
		return node->dev && node->group == MEMBER_DEVICE;
	parent = node_parent(node);
	if (!path_below_device(&parent, out))
		return false;
	if (out->len)
		text_put(out, "/");
	put_name(node, out);
	return true;
}

struct adapter *node_rule_path(const struct node *node, struct text *path)
{
	if (node->kind >= N_ADDED_FILE) {
		text_put(path, node->dev->adapter->added_paths.items[node->item]);
		return node->dev->adapter;
	}
	if (node->kind != N_FUNCTION && node->kind != N_FUNCTION_ATTR)
		return path_below_device(node, path) ? node->dev->adapter : NULL;

	/* A PCI function's files are below its first device too, through the link `device`. */
	vec_each(dev, &node->view->host->devices) {
		if (device_function(*dev) != node->function)
			continue;
		text_put(path, node->kind == N_FUNCTION ? "device" : "device/");
		if (node->kind == N_FUNCTION_ATTR)
			put_name(node, path);
		return (*dev)->adapter;
	}
	return NULL;
}

const struct file_rule *node_rule(const struct node *node)
{
	AUTO(text_free) struct text path = { 0 };
	const struct adapter *adapter;

	if (node->dev ? !node->dev->adapter->files.len : node->kind != N_FUNCTION_ATTR)
		return NULL;
	adapter = node_rule_path(node, &path);
	return adapter && path.len ? adapter_file_rule(adapter, path.data) : NULL;
}

void walk_offer(struct walk *walk, const struct node *child)
{
	const struct node_type *type = type_of(child->kind);
	const struct file_rule *rule;
	char buffer[NODE_NAME_SIZE];
	const char *name;

	if (walk->done || (type->present && !walk->wanted && !type->present(child)))
		return;
	name = node_name(child, buffer);
	if (walk->wanted && (!same(name, walk->wanted) || (type->present && !type->present(child))))
		return;
	/* The kernel takes "." and ".." as device names, but no path leads to them. */
	if (name[0] == '.' && !path_is_file_name(name, strlen(name)))
		return;
	rule = walk->ignore_rules ? NULL : node_rule(child);
	if (!rule || rule->effect != FILE_ABSENT)
		walk->result = walk->visit(walk, name, child);
	walk->done = walk->wanted || walk->result;
}

static void walk_kind(const struct node *dir, enum kind kind, struct walk *walk)
{
	const struct node_type *type = type_of(kind);
	struct node child = node_as(dir, kind);
	uint32_t first = 0, end;

	if (type->name && walk->wanted && !same(type->name, walk->wanted))
		return;
	if (type->each) {
		type->each(child, walk);
		return;
	}
	end = type->count ? type->count(dir) : 1;
	if (walk->wanted && !type->name && !type->name_of) {
		first = MIN(strtoul(walk->wanted, NULL, 10), end);
		end = MIN(first + 1, end);
	}
	for (uint32_t i = first; i < end && !walk->done; i++) {
		if (type->adds & ADDS_GROUP)
			child.group = i;
		else
			child.item = i;
		walk_offer(walk, &child);
	}
}

int node_walk(const struct node *dir, struct walk *walk)
{
	walk->dir_kind = dir->kind;
	for (enum kind kind = N_SYS; kind < N_ADDED_FILE && !walk->done; kind++)
		if (type_of(kind)->parent == dir->kind || type_of(kind)->also_in == dir->kind)
			walk_kind(dir, kind, walk);
	if (!walk->done && !walk->ignore_rules)
		walk_added(dir, walk);
	return walk->result;
}

static int found(struct walk *walk, const char *name, const struct node *node)
{
	return 1;
}

bool node_has_child(const struct node *dir, const char *name)
{
	struct walk walk = { .wanted = name, .ignore_rules = true, .visit = found };

	return node_walk(dir, &walk) == 1;
}
