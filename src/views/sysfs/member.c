/*
 * Class devices: an RDMA device, its umad, issm and uverbs devices and its netdevs. This is what
 * the driver model gives them all, and the few files of the character devices.
 */
#include <stdio.h>
#include <sys/sysmacros.h>

#include "core/clients.h"
#include "views/sysfs/node.h"

static const struct {
	enum class_id class_id;
	bool per_port;
	const char *prefix;
	enum chardev chardev;
} members[MEMBER_COUNT] = {
	[MEMBER_DEVICE] = { CLASS_INFINIBAND, false, NULL, 0 },
	[MEMBER_UMAD] = { CLASS_MAD, true, "umad", CHARDEV_UMAD },
	[MEMBER_ISSM] = { CLASS_MAD, true, "issm", CHARDEV_ISSM },
	[MEMBER_UVERBS] = { CLASS_VERBS, false, "uverbs", CHARDEV_UVERBS },
	[MEMBER_NETDEV] = { CLASS_NET, true, NULL, 0 },
};

enum class_id member_class(const struct node *node)
{
	return members[node->group].class_id;
}

static uint32_t member_number(const struct node *node)
{
	return node->group == MEMBER_UVERBS ? node->dev->uverbs : node->port->umad;
}

dev_t member_device_number(const struct node *node)
{
	return chardev_number(members[node->group].chardev, member_number(node));
}

bool member_exists(const struct node *node)
{
	if (node->group == MEMBER_DEVICE)
		return true;
	if (node->group == MEMBER_UVERBS)
		return member_number(node) != NO_NUMBER;
	if (!node->port)
		return false;
	if (node->group == MEMBER_NETDEV)
		return port_netdev(node->port) && !port_netdev(node->port)->borrowed &&
			!node->view->caller.compat;
	return member_number(node) != NO_NUMBER &&
		(node->group != MEMBER_ISSM || port_has_smi(node->port));
}

const char *member_name(const struct node *node, char *buffer)
{
	if (node->group == MEMBER_NETDEV)
		return port_netdev(node->port)->name;
	if (node->group != MEMBER_DEVICE) {
		snprintf(buffer, NODE_NAME_SIZE, "%s%u", members[node->group].prefix,
			 member_number(node));
		return buffer;
	}
	if (!strchr(node->dev->name, '/'))
		return node->dev->name;
	copy_string(buffer, sizeof(node->dev->name), node->dev->name);
	for (char *slash = buffer; (slash = strchr(slash, '/'));)
		*slash = '!';
	return buffer;
}

static void offer_members_of(struct node child, enum class_id class_id, struct walk *walk)
{
	for (child.group = 0; child.group < MEMBER_COUNT; child.group++) {
		bool per_port = members[child.group].per_port;

		if (members[child.group].class_id != class_id)
			continue;
		for (uint32_t i = 0; i < (per_port ? child.dev->port_count : 1); i++) {
			child.port = per_port ? &child.dev->ports[i] : NULL;
			if (member_exists(&child))
				walk_offer(walk, &child);
		}
	}
}

void each_member(struct node child, enum class_id class_id, struct walk *walk)
{
	const struct pci_config *parent = TAKE(child.function);
	struct rdmasim_host *host = child.view->host;

	for (size_t i = 0; i < host->devices.len && !walk->done; i++) {
		child.dev = host->devices.items[i];
		if ((child.kind != N_MEMBER || device_function(child.dev) == parent) &&
		    device_visible(child.dev, child.view->caller))
			offer_members_of(child, class_id, walk);
	}
}

static void each_in_glue(struct node child, struct walk *walk)
{
	each_member(child, child.group, walk);
}

static struct node glue_of(const struct node *node)
{
	struct node glue = plain_node(node->view, N_GLUE, member_class(node));

	glue.function = device_function(node->dev);
	return glue;
}

static int show_ibdev(const struct node *node, struct text *out)
{
	return text_printf(out, "%s\n", node->dev->name);
}

static int show_dev(const struct node *node, struct text *out)
{
	dev_t number = member_device_number(node);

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

#define MAD_MEMBERS (BIT(MEMBER_UMAD) | BIT(MEMBER_ISSM))

static const struct {
	const char *name;
	unsigned int members;
	int (*show)(const struct node *node, struct text *out);
} attrs[] = {
	{ "ibdev", MAD_MEMBERS | BIT(MEMBER_UVERBS), show_ibdev },
	{ "dev", MAD_MEMBERS | BIT(MEMBER_UVERBS), show_dev },
	{ "port", MAD_MEMBERS, show_port },
	{ "abi_version", BIT(MEMBER_UVERBS), show_abi_version },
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
	return attrs[node->item].members & BIT(node->group);
}

static int show_attr(const struct node *node, bool peek, struct text *out)
{
	return attrs[node->item].show(node, out);
}

static int show_uevent(const struct node *node, bool peek, struct text *out)
{
	char buffer[NODE_NAME_SIZE];
	const char *name = member_name(node, buffer);
	dev_t number;

	if (node->group == MEMBER_DEVICE)
		return text_printf(out, "NAME=%s\n", node->dev->name);
	if (node->group == MEMBER_NETDEV)
		return text_printf(out, "INTERFACE=%s\nIFINDEX=%u\n", name,
				   port_netdev(node->port)->index);
	number = member_device_number(node);
	return text_printf(out, "MAJOR=%u\nMINOR=%u\nDEVNAME=infiniband/%s\n%s", major(number),
			   minor(number), name,
			   node->group == MEMBER_UVERBS ? "DEVMODE=0666\n" : "");
}

/* Whether @value starts with one of the space-separated @words. */
static int check_word(const char *value, const char *words)
{
	size_t len = strcspn(value, " \n");

	for (const char *word = words; *word; word += strspn(word, " ")) {
		size_t word_len = strcspn(word, " ");

		if (len == word_len && !strncmp(word, value, len))
			return 0;
		word += word_len;
	}
	return -EINVAL;
}

/* The kernel takes an action and tells udev. There is no udev here to tell. */
static int store_uevent(const struct node *node, const char *value, size_t len)
{
	return check_word(value, "add remove change move online offline bind unbind");
}

static struct node subsystem_target(const struct node *node)
{
	return plain_node(node->view, N_CLASS, member_class(node));
}

static bool has_parent(const struct node *node)
{
	return device_function(node->dev);
}

static struct node parent_target(const struct node *node)
{
	struct node function = plain_node(node->view, N_FUNCTION, 0);

	function.function = device_function(node->dev);
	return function;
}

/* A class device has no power management, so these never change. */
static const struct {
	const char *name, *text, *accepts;
} power_attrs[] = {
	{ "async", "disabled", "enabled disabled" },
	{ "autosuspend_delay_ms", NULL, "" },
	{ "control", "auto", "auto on" },
	{ "runtime_active_kids", "0", NULL },
	{ "runtime_active_time", "0", NULL },
	{ "runtime_enabled", "disabled", NULL },
	{ "runtime_status", "unsupported", NULL },
	{ "runtime_suspended_time", "0", NULL },
	{ "runtime_usage", "0", NULL },
};

static uint32_t power_count(const struct node *dir)
{
	return ARRAY_SIZE(power_attrs);
}

static const char *power_name(const struct node *node, char *buffer)
{
	return power_attrs[node->item].name;
}

static mode_t power_mode(const struct node *node)
{
	return power_attrs[node->item].accepts ? FILE_RW : FILE_RO;
}

static int show_power(const struct node *node, bool peek, struct text *out)
{
	const char *text = power_attrs[node->item].text;

	return text ? text_printf(out, "%s\n", text) : -EIO;
}

static int store_power(const struct node *node, const char *value, size_t len)
{
	const char *accepts = power_attrs[node->item].accepts;

	return accepts && *accepts ? check_word(value, accepts) : -EIO;
}

const struct node_type member_types[N_KINDS] = {
	[N_MEMBER] = { DIRECTORY, N_GLUE, .name_of = member_name, .each = each_in_glue,
		       .parent_of = glue_of },
	[N_MEMBER_ATTR] = { FILE_RO, N_MEMBER, .name_of = attr_name, .count = attr_count,
			    .present = attr_present, .show = show_attr },
	[N_UEVENT] = { FILE_RW, N_MEMBER, .name = "uevent", .show = show_uevent,
		       .store = store_uevent },
	[N_SUBSYSTEM] = { LINK, N_MEMBER, .name = "subsystem", .target = subsystem_target },
	[N_PARENT_LINK] = { LINK, N_MEMBER, .name = "device", .present = has_parent,
			    .target = parent_target },
	[N_POWER] = { DIRECTORY, N_MEMBER, .name = "power" },
	[N_POWER_ATTR] = { FILE_RO, N_POWER, .name_of = power_name, .count = power_count,
			   .mode_of = power_mode, .show = show_power, .store = store_power },
};
