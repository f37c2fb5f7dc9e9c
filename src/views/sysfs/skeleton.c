/* The directories above the devices: /sys/class, /sys/devices and /dev/infiniband. */
#include "core/clients.h"
#include "views/sysfs/node.h"

static const struct {
	const char *name;
	uint32_t module, abi;
} classes[CLASS_COUNT] = {
	[CLASS_INFINIBAND] = { "infiniband", 0, 0 },
	[CLASS_MAD] = { "infiniband_mad", MODULE_UMAD, UMAD_ABI },
	[CLASS_VERBS] = { "infiniband_verbs", MODULE_UVERBS, UVERBS_ABI },
	[CLASS_NET] = { "net", 0, 0 },
};

static uint32_t class_count(const struct node *dir)
{
	return CLASS_COUNT;
}

static const char *class_name(const struct node *node, char *buffer)
{
	return classes[node->group].name;
}

static bool module_loaded(const struct node *node, uint32_t module)
{
	return (node->view->host->config->modules & module) == module;
}

static bool class_present(const struct node *node)
{
	return module_loaded(node, classes[node->group].module);
}

static bool class_has_abi(const struct node *node)
{
	return classes[node->group].abi;
}

static int show_class_abi(const struct node *node, bool peek, struct text *out)
{
	return text_printf(out, "%u\n", classes[node->group].abi);
}

static void each_class_link(struct node child, struct walk *walk)
{
	each_member(child, child.group, walk);
}

static struct node class_of_link(const struct node *node)
{
	return plain_node(node->view, N_CLASS, member_class(node));
}

static struct node link_target(const struct node *node)
{
	return node_as(node, N_MEMBER);
}

/* Whether a device without a parent has a netdev, plugged or not: mounts are made only once. */
static bool has_virtual_netdev(const struct host_config *config)
{
	for (uint32_t i = 0; i < config->device_count; i++)
		for (uint32_t j = 0;
		     !config->devices[i].function && j < config->devices[i].port_count; j++)
			if (config->devices[i].ports[j].netdev.name[0])
				return true;
	return false;
}

/* The directory between a parent and its class devices exists while it has any. */
static bool glue_present(const struct node *node)
{
	if (!node->function && node->group == CLASS_NET)
		return has_virtual_netdev(node->view->host->config);
	return node_has_child(node, NULL);
}

static struct node glue_parent(const struct node *node)
{
	struct node parent = plain_node(node->view, node->function ? N_FUNCTION : N_VIRTUAL, 0);

	parent.function = node->function;
	return parent;
}

static void each_chardev(struct node child, struct walk *walk)
{
	each_member(child, CLASS_MAD, walk);
	each_member(child, CLASS_VERBS, walk);
}

/* Only a regular file can be served from user space, so umadN is one; the rest cannot be opened. */
static mode_t chardev_mode(const struct node *node)
{
	if (node->group == MEMBER_UMAD)
		return S_IFREG | 0600;
	return S_IFCHR | (node->group == MEMBER_UVERBS ? 0666 : 0600);
}

static uint32_t no_size(const struct node *node)
{
	return 0;
}

static bool rdma_cm_present(const struct node *node)
{
	return module_loaded(node, MODULE_RDMA_CM);
}

const struct node_type skeleton_types[N_KINDS] = {
	[N_ROOT] = { DIRECTORY, .name = "", .shared = true },
	[N_SYS] = { DIRECTORY, N_ROOT, .name = "sys", .shared = true },
	[N_CLASSES] = { DIRECTORY, N_SYS, .name = "class", .shared = true },
	[N_CLASS] = { DIRECTORY, N_CLASSES, .adds = ADDS_GROUP, .name_of = class_name,
		      .count = class_count, .present = class_present, .shared = true },
	[N_CLASS_ABI] = { FILE_RO, N_CLASS, .name = "abi_version", .present = class_has_abi,
			  .show = show_class_abi },
	[N_CLASS_LINK] = { LINK, N_CLASS, .name_of = member_name, .each = each_class_link,
			   .parent_of = class_of_link, .target = link_target },
	[N_DEVICES] = { DIRECTORY, N_SYS, .name = "devices", .shared = true },
	[N_VIRTUAL] = { DIRECTORY, N_DEVICES, .name = "virtual", .shared = true },
	[N_GLUE] = { DIRECTORY, N_VIRTUAL, N_FUNCTION, .adds = ADDS_GROUP, .name_of = class_name,
		     .count = class_count, .present = glue_present, .parent_of = glue_parent,
		     .shared = true },
	[N_DEV] = { DIRECTORY, N_ROOT, .name = "dev" },
	[N_DEV_INFINIBAND] = { DIRECTORY, N_DEV, .name = "infiniband" },
	[N_CHARDEV] = { FILE_RO, N_DEV_INFINIBAND, .adds = ADDS_OWNER, .name_of = member_name,
			.each = each_chardev, .mode_of = chardev_mode, .size_of = no_size },
	[N_RDMA_CM] = { S_IFCHR | 0666, N_DEV_INFINIBAND, .name = "rdma_cm",
			.present = rdma_cm_present },
};
