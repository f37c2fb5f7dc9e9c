/*
 * Class devices: an RDMA device, its umad, issm and uverbs devices, and its netdevs. Here are the
 * entries that the kernel gives to every class device, and the few files of the character devices.
 */
#include <stdio.h>
#include <sys/sysmacros.h>

#include "core/chardev.h"
#include "views/sysfs/regions.h"

static const struct {
	enum class_id class_id;
	bool per_port;
	const char *prefix; /* of a character device's name */
	enum chardev chardev;
} kinds[CLASS_DEVICE_KINDS] = {
	[CLASS_DEVICE_RDMA] = { .class_id = CLASS_INFINIBAND },
	[CLASS_DEVICE_UMAD] = { .class_id = CLASS_MAD,
				.per_port = true,
				.prefix = "umad",
				.chardev = CHARDEV_UMAD },
	[CLASS_DEVICE_ISSM] = { .class_id = CLASS_MAD,
				.per_port = true,
				.prefix = "issm",
				.chardev = CHARDEV_ISSM },
	[CLASS_DEVICE_UVERBS] = { .class_id = CLASS_VERBS,
				  .prefix = "uverbs",
				  .chardev = CHARDEV_UVERBS },
	[CLASS_DEVICE_NETDEV] = { .class_id = CLASS_NET },
};

enum class_id class_device_class(const struct node *node)
{
	return kinds[node->group].class_id;
}

enum chardev class_device_chardev(const struct node *node)
{
	return kinds[node->group].chardev;
}

/* The N of umadN, issmN or uverbsN. A port's umad and issm devices have the same. */
static uint32_t name_number(const struct node *node)
{
	return node->port ? node->port->umad : node->dev->uverbs;
}

dev_t class_device_number(const struct node *node)
{
	return chardev_number(class_device_chardev(node), name_number(node));
}

const char *class_device_name(const struct node *node, char *buffer)
{
	if (node->group == CLASS_DEVICE_NETDEV)
		return node->netdev->config->name;
	if (node->group != CLASS_DEVICE_RDMA) {
		snprintf(buffer, NODE_NAME_SIZE, "%s%u", kinds[node->group].prefix,
			 name_number(node));
		return buffer;
	}
	if (!strchr(node->dev->name, '/'))
		return node->dev->name;
	copy_string(buffer, sizeof(node->dev->name), node->dev->name);
	device_name_to_file_name(buffer);
	return buffer;
}

static bool port_has(const struct node *node)
{
	if (node->group == CLASS_DEVICE_ISSM && !port_has_smi(node->port))
		return false;
	return node->port->umad != NO_NUMBER;
}

/* Which class devices a directory holds. */
struct selection {
	enum class_id class_id;
	bool in_glue; /* only those of @parent; any other directory holds all */
	const struct pci_function *parent;
};

/* Offers the class devices of one kind that child.dev has; only those of child.port, if set. */
static void offer_kind(struct node child, struct walk *walk)
{
	if (!kinds[child.group].per_port) {
		if (child.group == CLASS_DEVICE_RDMA || child.dev->uverbs != NO_NUMBER)
			walk_offer(walk, &child);
	} else if (child.port) {
		if (port_has(&child))
			walk_offer(walk, &child);
	} else {
		each_port(port, child.dev) {
			child.port = port;
			offer_kind(child, walk);
		}
	}
}

void class_devices_offer_own(struct node child, struct walk *walk)
{
	for (child.group = 0; child.group < CLASS_DEVICE_NETDEV; child.group++)
		offer_kind(child, walk);
}

struct node node_of_netdev(const struct node *node, enum kind kind, struct netdev *netdev)
{
	struct node other = node_fresh(node, kind, CLASS_DEVICE_NETDEV);
	const struct hw_port *owner = netdev->owner;

	other.netdev = netdev;
	other.dev = owner->adapter->dev;
	if (other.dev)
		other.port = device_port(other.dev, owner->number);
	else
		other.function = owner->adapter->function;
	return other;
}

bool node_shows_netdev(const struct node *node, const struct netdev *netdev)
{
	if (!netdev || !netdev->is_present)
		return false;
	return node->call->mode == CALL_INSPECT || netdev_is_visible(netdev, &node->call->who);
}

static void offer_netdev(const struct node *child, struct netdev *netdev,
			 const struct selection *selection, struct walk *walk)
{
	struct node node;

	if (!node_shows_netdev(child, netdev))
		return;
	if (selection->in_glue && netdev_function(netdev) != selection->parent)
		return;
	node = node_of_netdev(child, child->kind, netdev);
	walk_offer(walk, &node);
}

static void offer_netdevs_of(const struct node *child, const struct adapter *adapter,
			     const struct selection *selection, struct walk *walk)
{
	each_port(port, adapter)
		if (hw_port_owns_netdev(port))
			offer_netdev(child, port->netdev, selection, walk);
}

void class_devices_offer_netdevs(struct node child, const struct adapter *adapter,
				 struct walk *walk)
{
	const struct selection all = { .class_id = CLASS_NET };
	const struct selection virtual = { .class_id = CLASS_NET, .in_glue = true };

	child.kind = N_CLASS_LINK;
	offer_netdevs_of(&child, adapter, &all, walk);
	child.kind = N_CLASS_DEVICE;
	offer_netdevs_of(&child, adapter, &virtual, walk);
}

static void offer_netdevs(const struct node *child, const struct selection *selection,
			  struct walk *walk)
{
	const struct world *world = &child->host->world;

	if (walk->wanted) {
		id_table_each(struct netdev, netdev, netdevs_called(world, walk->wanted))
			offer_netdev(child, netdev, selection, walk);
	} else if (selection->parent) {
		for (const struct adapter *adapter = selection->parent->adapters; adapter;
		     adapter = adapter->next_on_function)
			offer_netdevs_of(child, adapter, selection, walk);
	} else {
		id_table_each(struct netdev, netdev, &world->netdevs.by_index)
			offer_netdev(child, netdev, selection, walk);
	}
}

static void offer_device(struct node child, const struct selection *selection, struct walk *walk)
{
	if (!child.dev || !device_visible(child.dev, child.call))
		return;
	if (selection->in_glue && child.dev->adapter->function != selection->parent)
		return;
	for (child.group = 0; child.group < CLASS_DEVICE_KINDS; child.group++)
		if (kinds[child.group].class_id == selection->class_id)
			offer_kind(child, walk);
}

/* Sets child->dev and child->port to the only ones whose class device can be called @name. */
static void find_by_name(struct node *child, enum class_id class_id, const char *name)
{
	const struct rdmasim_host *host = child->host;
	unsigned long number = strtoul(name + strcspn(name, "0123456789"), NULL, 10);

	switch (class_id) {
	case CLASS_INFINIBAND:
		child->dev = host_device_by_name(host, name);
		break;
	case CLASS_VERBS:
		if (number < host->uverbs.len)
			child->dev = host->uverbs.items[number];
		break;
	default:
		if (number < host->umads.len)
			child->port = host->umads.items[number];
	}
	if (child->port)
		child->dev = child->port->dev;
}

void class_devices_offer(struct node child, enum class_id class_id, struct walk *walk)
{
	const struct rdmasim_host *host = child.host;
	const struct selection selection = {
		.class_id = class_id,
		.in_glue = child.kind == N_CLASS_DEVICE,
		.parent = TAKE(child.function),
	};

	if (class_id == CLASS_NET) {
		offer_netdevs(&child, &selection, walk);
		return;
	}
	/* A '!' may stand for a '/' in a device's name, so such a name takes a search. */
	if (walk->wanted && !strchr(walk->wanted, '!')) {
		find_by_name(&child, class_id, walk->wanted);
		offer_device(child, &selection, walk);
	} else if (selection.in_glue && selection.parent) {
		id_table_each(struct adapter, adapter,
			      adapters_called(&host->world, selection.parent->config->address)) {
			child.dev = adapter->dev;
			offer_device(child, &selection, walk);
		}
	} else {
		for (size_t i = 0; i < host->devices.len && !walk->done; i++) {
			child.dev = host->devices.items[i];
			offer_device(child, &selection, walk);
		}
	}
}

static void each_in_glue(struct node child, struct walk *walk)
{
	class_devices_offer(child, child.group, walk);
}

static const struct pci_function *parent_function(const struct node *node)
{
	return node->netdev ? netdev_function(node->netdev) : node->dev->adapter->function;
}

static struct node glue_of(const struct node *node)
{
	struct node glue = node_of_function(node, N_GLUE, parent_function(node));

	glue.group = class_device_class(node);
	return glue;
}

static int show_ibdev(const struct node *node, struct text *out)
{
	return text_printf(out, "%s\n", node->dev->name);
}

static int show_dev(const struct node *node, struct text *out)
{
	dev_t number = class_device_number(node);

	return text_printf(out, "%u:%u\n", major(number), minor(number));
}

static int show_port(const struct node *node, struct text *out)
{
	return text_printf(out, "%u\n", node->port->number);
}

static int show_abi_version(const struct node *node, struct text *out)
{
	return text_printf(out, "%u\n", node->dev->attr.uverbs_abi);
}

#define IN_MAD (BIT(CLASS_DEVICE_UMAD) | BIT(CLASS_DEVICE_ISSM))
#define IN_UVERBS BIT(CLASS_DEVICE_UVERBS)

static const struct {
	const char *name;
	unsigned int kinds; /* the kinds of class device that have the file */
	int (*show)(const struct node *node, struct text *out);
} attrs[] = {
	{ "ibdev", IN_MAD | IN_UVERBS, show_ibdev },
	{ "dev", IN_MAD | IN_UVERBS, show_dev },
	{ "port", IN_MAD, show_port },
	{ "abi_version", IN_UVERBS, show_abi_version },
};

static uint32_t attr_count(const struct node *dir)
{
	return ARRAY_SIZE(attrs);
}

static const char *attr_name(const struct node *node, char *buffer)
{
	return attrs[node->item].name;
}

static bool attr_present(const struct node *node)
{
	return attrs[node->item].kinds & BIT(node->group);
}

static int show_attr(const struct node *node, struct text *out)
{
	return attrs[node->item].show(node, out);
}

static int show_uevent(const struct node *node, struct text *out)
{
	char buffer[NODE_NAME_SIZE];
	const char *name = class_device_name(node, buffer);
	dev_t number;

	if (node->group == CLASS_DEVICE_RDMA)
		return text_printf(out, "NAME=%s\n", node->dev->name);
	if (node->group == CLASS_DEVICE_NETDEV)
		return text_printf(out, "%sINTERFACE=%s\nIFINDEX=%u\n",
				   node->netdev->config->is_bond ? "DEVTYPE=bond\n" : "", name,
				   node->netdev->config->index);
	number = class_device_number(node);
	text_printf(out, "MAJOR=%u\nMINOR=%u\nDEVNAME=infiniband/%s\n", major(number),
		    minor(number), name);
	if (node->group == CLASS_DEVICE_UVERBS)
		text_put(out, "DEVMODE=0666\n");
	return text_status(out);
}

/* The kernel checks the event's name and then tells udev. There is no udev here to tell. */
static int store_uevent(const struct node *node, const char *value, size_t len)
{
	static const char *const events[] = { "add",	 "remove", "change", "move", "online",
					      "offline", "bind",   "unbind", NULL };

	return value_check_word(value, events);
}

static struct node subsystem_target(const struct node *node)
{
	return node_fresh(node, N_CLASS, class_device_class(node));
}

static bool has_parent(const struct node *node)
{
	return parent_function(node) != NULL;
}

static struct node parent_target(const struct node *node)
{
	return node_of_function(node, N_FUNCTION, parent_function(node));
}

const struct node_type sysfs_class_device_types[] = {
	{ .kind = N_CLASS_DEVICE,
	  .mode = DIRECTORY,
	  .parent = N_GLUE,
	  .name_of = class_device_name,
	  .each = each_in_glue,
	  .parent_of = glue_of },
	{ .kind = N_CHARDEV_ATTR,
	  .mode = FILE_RO,
	  .parent = N_CLASS_DEVICE,
	  .name_of = attr_name,
	  .count = attr_count,
	  .present = attr_present,
	  .show = show_attr },
	{ .kind = N_UEVENT,
	  .mode = FILE_RW,
	  .parent = N_CLASS_DEVICE,
	  .name = "uevent",
	  .show = show_uevent,
	  .store = store_uevent },
	{ .kind = N_SUBSYSTEM,
	  .mode = LINK,
	  .parent = N_CLASS_DEVICE,
	  .name = "subsystem",
	  .target = subsystem_target },
	{ .kind = N_PARENT_LINK,
	  .mode = LINK,
	  .parent = N_CLASS_DEVICE,
	  .name = "device",
	  .present = has_parent,
	  .target = parent_target },
	{ 0 },
};
