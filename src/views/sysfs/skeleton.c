/* The directories above the devices: /sys/class, /sys/devices and /dev/infiniband. */
#include "core/chardev.h"
#include "model/kernel_modules.h"
#include "views/sysfs/node.h"

static const struct {
	const char *name;
	uint32_t module; /* that the class comes with */
	uint32_t abi; /* what its abi_version says; 0 if it has no such file */
} classes[CLASS_COUNT] = {
	[CLASS_INFINIBAND] = { "infiniband", MOD_IB_CORE, 0 },
	[CLASS_MAD] = { "infiniband_mad", MOD_IB_UMAD, UMAD_ABI },
	[CLASS_VERBS] = { "infiniband_verbs", MOD_IB_UVERBS, UVERBS_ABI },
	[CLASS_NET] = { "net", NO_MODULE, 0 },
};

static uint32_t class_count(const struct node *dir)
{
	return CLASS_COUNT;
}

static const char *class_name(const struct node *node, char *buffer)
{
	return classes[node->group].name;
}

static bool class_present(const struct node *node)
{
	const uint32_t module = classes[node->group].module;

	return module == NO_MODULE || kernel_module_is_loaded(&node->host->world, module);
}

static bool class_has_abi(const struct node *node)
{
	return classes[node->group].abi != 0;
}

static int show_class_abi(const struct node *node, struct text *out)
{
	return text_printf(out, "%u\n", classes[node->group].abi);
}

static void each_class_link(struct node child, struct walk *walk)
{
	class_devices_offer(child, child.group, walk);
}

static struct node class_of_link(const struct node *node)
{
	return node_fresh(node, N_CLASS, class_device_class(node));
}

static struct node link_target(const struct node *node)
{
	return node_as(node, N_CLASS_DEVICE);
}

/* Whether the host file has a bond, or a netdev on a device that is on no PCI function. */
static bool has_virtual_netdev(const struct host_config *config)
{
	for (uint32_t i = 0; i < config->device_count; i++) {
		const struct device_config *device = &config->devices[i];

		for (uint32_t j = 0; j < device->port_count; j++) {
			const struct netdev_config *netdev = &device->ports[j].netdev;

			if (netdev->is_bond || (netdev->name[0] && !device->function))
				return true;
		}
	}
	return false;
}

/* A glue directory exists while it holds a class device. */
static bool glue_present(const struct node *node)
{
	/*
	 * The machine has its own virtual/net, which ours is mounted into. Mounts are made only
	 * once, so ours exists even while its netdevs are unplugged.
	 */
	if (!node->function && node->group == CLASS_NET)
		return has_virtual_netdev(node->host->world.config);
	/* Linux keeps it, empty, while the class device is in another network namespace. */
	if (netns_any_is_separate(&node->host->world) && !node->call->who.compat) {
		struct node anywhere = *node;

		anywhere.call = OWN_CALL(CALL_INSPECT);
		return node_has_child(&anywhere, NULL);
	}
	return node_has_child(node, NULL);
}

static struct node glue_parent(const struct node *node)
{
	if (!node->function)
		return node_fresh(node, N_VIRTUAL, 0);
	return node_of_function(node, N_FUNCTION, node->function);
}

static void each_chardev(struct node child, struct walk *walk)
{
	class_devices_offer(child, CLASS_MAD, walk);
	class_devices_offer(child, CLASS_VERBS, walk);
}

/* Only regular files can be served from user space, so umadN is one. The rest cannot be opened. */
static mode_t chardev_mode(const struct node *node)
{
	if (node->group == CLASS_DEVICE_UMAD)
		return S_IFREG | 0600;
	if (node->group == CLASS_DEVICE_UVERBS)
		return S_IFCHR | 0666;
	return S_IFCHR | 0600;
}

uint32_t node_no_size(const struct node *node)
{
	return 0;
}

static bool rdma_cm_present(const struct node *node)
{
	return host_has_module(node->host, MODULE_RDMA_CM);
}

const struct node_type sysfs_skeleton_types[] = {
	{ .kind = N_ROOT, .mode = DIRECTORY, .name = "", .shared = true },
	{ .kind = N_SYS, .mode = DIRECTORY, .parent = N_ROOT, .name = "sys", .shared = true },
	{ .kind = N_CLASSES, .mode = DIRECTORY, .parent = N_SYS, .name = "class", .shared = true },
	{ .kind = N_CLASS,
	  .mode = DIRECTORY,
	  .parent = N_CLASSES,
	  .adds = ADDS_GROUP,
	  .name_of = class_name,
	  .count = class_count,
	  .present = class_present,
	  .shared = true },
	{ .kind = N_CLASS_ABI,
	  .mode = FILE_RO,
	  .parent = N_CLASS,
	  .name = "abi_version",
	  .present = class_has_abi,
	  .show = show_class_abi },
	{ .kind = N_CLASS_LINK,
	  .mode = LINK,
	  .parent = N_CLASS,
	  .name_of = class_device_name,
	  .each = each_class_link,
	  .parent_of = class_of_link,
	  .target = link_target },
	{ .kind = N_DEVICES,
	  .mode = DIRECTORY,
	  .parent = N_SYS,
	  .name = "devices",
	  .shared = true },
	{ .kind = N_VIRTUAL,
	  .mode = DIRECTORY,
	  .parent = N_DEVICES,
	  .name = "virtual",
	  .shared = true },
	{ .kind = N_GLUE,
	  .mode = DIRECTORY,
	  .parent = N_VIRTUAL,
	  .also_in = N_FUNCTION,
	  .adds = ADDS_GROUP,
	  .name_of = class_name,
	  .count = class_count,
	  .present = glue_present,
	  .parent_of = glue_parent,
	  .shared = true },
	{ .kind = N_DEV, .mode = DIRECTORY, .parent = N_ROOT, .name = "dev", .shared = true },
	{ .kind = N_DEV_INFINIBAND, .mode = DIRECTORY, .parent = N_DEV, .name = "infiniband" },
	{ .kind = N_CHARDEV,
	  .mode = FILE_RO,
	  .parent = N_DEV_INFINIBAND,
	  .adds = ADDS_OWNER,
	  .name_of = class_device_name,
	  .each = each_chardev,
	  .mode_of = chardev_mode,
	  .size_of = node_no_size },
	{ .kind = N_RDMA_CM,
	  .mode = S_IFCHR | 0666,
	  .parent = N_DEV_INFINIBAND,
	  .name = "rdma_cm",
	  .present = rdma_cm_present },
	{ 0 },
};
