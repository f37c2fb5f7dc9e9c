/*
 * Class devices: an RDMA device, its umad, issm and uverbs devices, and its netdevs. Here are the
 * entries that the kernel gives to every class device, and the few files of the character devices.
 */
#include <stdio.h>
#include <sys/sysmacros.h>

#include "core/chardev.h"
#include "views/sysfs/node.h"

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
	[CLASS_DEVICE_NETDEV] = { .class_id = CLASS_NET, .per_port = true },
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
		return node->port->hw->netdev->config->name;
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
	if (node->group == CLASS_DEVICE_NETDEV)
		return hw_port_owns_netdev(node->port->hw) && !node->call->who.compat;
	if (node->group == CLASS_DEVICE_ISSM && !port_has_smi(node->port))
		return false;
	return node->port->umad != NO_NUMBER;
}

/* Offers the class devices of one kind that child.dev has. */
static void offer_kind(struct node child, struct walk *walk)
{
	if (!kinds[child.group].per_port) {
		if (child.group == CLASS_DEVICE_RDMA || child.dev->uverbs != NO_NUMBER)
			walk_offer(walk, &child);
		return;
	}
	each_port(port, child.dev) {
		child.port = port;
		if (port_has(&child))
			walk_offer(walk, &child);
	}
}

void class_devices_offer(struct node child, enum class_id class_id, struct walk *walk)
{
	/* A glue directory holds only the devices of its parent. Any other directory holds all. */
	bool in_glue = child.kind == N_CLASS_DEVICE;
	const struct pci_function *parent = TAKE(child.function);

	for (size_t i = 0; i < child.host->devices.len && !walk->done; i++) {
		child.dev = child.host->devices.items[i];
		if (in_glue && child.dev->adapter->function != parent)
			continue;
		if (!device_visible(child.dev, child.call))
			continue;
		for (child.group = 0; child.group < CLASS_DEVICE_KINDS; child.group++)
			if (kinds[child.group].class_id == class_id)
				offer_kind(child, walk);
	}
}

static void each_in_glue(struct node child, struct walk *walk)
{
	class_devices_offer(child, child.group, walk);
}

static struct node glue_of(const struct node *node)
{
	struct node glue = node_of_function(node, N_GLUE, node->dev->adapter->function);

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
		return text_printf(out, "INTERFACE=%s\nIFINDEX=%u\n", name,
				   node->port->hw->netdev->config->index);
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
	return node->dev->adapter->function != NULL;
}

static struct node parent_target(const struct node *node)
{
	return node_of_function(node, N_FUNCTION, node->dev->adapter->function);
}

const struct node_type sysfs_class_device_types[] = {
	[N_CLASS_DEVICE] = { .mode = DIRECTORY,
			     .parent = N_GLUE,
			     .name_of = class_device_name,
			     .each = each_in_glue,
			     .parent_of = glue_of },
	[N_CHARDEV_ATTR] = { .mode = FILE_RO,
			     .parent = N_CLASS_DEVICE,
			     .name_of = attr_name,
			     .count = attr_count,
			     .present = attr_present,
			     .show = show_attr },
	[N_UEVENT] = { .mode = FILE_RW,
		       .parent = N_CLASS_DEVICE,
		       .name = "uevent",
		       .show = show_uevent,
		       .store = store_uevent },
	[N_SUBSYSTEM] = { .mode = LINK,
			  .parent = N_CLASS_DEVICE,
			  .name = "subsystem",
			  .target = subsystem_target },
	[N_PARENT_LINK] = { .mode = LINK,
			    .parent = N_CLASS_DEVICE,
			    .name = "device",
			    .present = has_parent,
			    .target = parent_target },
};
