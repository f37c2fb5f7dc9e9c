/*
 * The nodes of the tree. No node is stored. A node is a kind and a few numbers, which pack into its
 * id. Each kind has a table row that says where it occurs, what it is called and what it holds.
 *
 * Two words are the kernel's. A class device is what /sys/class links to: an RDMA device, a umadN
 * or a netdev. A glue directory is named after a class, and holds the class devices of one parent,
 * as 0000:81:00.0/infiniband does.
 */
#ifndef VIEWS_SYSFS_NODE_H
#define VIEWS_SYSFS_NODE_H

#include "core/device.h"
#include "model/gate.h"
#include "model/pci.h"
#include "views/sysfs/sysfs.h"

#define NODE_NAME_SIZE 80
#define SYSFS_RESERVED "infiniband" /* as in struct tree */
#define READ_BITS 0444
#define WRITE_BITS 0222
#define FILE_RO (S_IFREG | 0444)
#define FILE_RW (S_IFREG | 0644)
#define DIRECTORY (S_IFDIR | 0755)
#define LINK (S_IFLNK | 0777)

/* The kinds of one file stand together. A directory lists its entries in this order. */
enum kind {
	N_NONE,
	/* skeleton.c */
	N_ROOT,
	N_SYS,
	N_CLASSES,
	N_DEVICES,
	N_VIRTUAL,
	N_DEV,
	N_DEV_INFINIBAND,
	N_CHARDEV,
	N_RDMA_CM,
	N_CLASS,
	N_CLASS_ABI,
	N_CLASS_LINK,
	N_GLUE,
	/* class_device.c */
	N_CLASS_DEVICE,
	N_CHARDEV_ATTR,
	N_UEVENT,
	N_SUBSYSTEM,
	N_PARENT_LINK,
	/* power.c */
	N_POWER,
	N_POWER_ATTR,
	/* netdev.c */
	N_NET_ATTR,
	N_NET_STATS,
	N_NET_STAT,
	/* bond.c */
	N_BOND,
	N_BOND_ATTR,
	N_BOND_MASTER,
	N_BOND_RELATIVE,
	N_BOND_MASTERS,
	/* device.c */
	N_DEVICE_ATTR,
	N_DRIVER_ATTR,
	/* hw_counters.c */
	N_DEVICE_STATS,
	N_DEVICE_STAT,
	N_DEVICE_LIFESPAN,
	N_PORT_STATS,
	N_PORT_STAT,
	N_PORT_LIFESPAN,
	/* port.c */
	N_PORTS,
	N_PORT,
	N_PORT_ATTR,
	N_LINK_LAYER,
	N_GIDS,
	N_GID,
	N_GID_ATTRS,
	N_GID_TYPES,
	N_GID_TYPE,
	N_GID_NDEVS,
	N_GID_NDEV,
	N_PKEYS,
	N_PKEY,
	N_PMA,
	N_PMA_COUNTER,
	N_CM_GROUP,
	N_CM_COUNTER,
	N_PORT_GROUP,
	N_PORT_GROUP_FILE,
	/* pci.c */
	N_BUSES,
	N_PCI,
	N_PCI_DEVICES,
	N_PCI_DEVICE_LINK,
	N_PCI_DRIVERS,
	N_PCI_DRIVER,
	N_PCI_DRIVER_LINK,
	N_PCI_ROOT,
	N_FUNCTION,
	N_FUNCTION_ATTR,
	N_FUNCTION_LINK,
	N_VIRTFN,
	N_PCI_BUSES,
	N_PCI_BUS,
	N_PCI_BUS_ATTR,
	N_PCI_BUS_PARENT,
	N_PCI_BUS_CLASS,
	N_PCI_BUS_LINK,
	/* pci_control.c */
	N_FUNCTION_CONTROL,
	N_PCI_BIND,
	N_PCI_UNBIND,
	N_PCI_PROBE,
	/* pci_iommu.c */
	N_KERNEL,
	N_IOMMU_GROUPS,
	N_IOMMU_GROUP,
	N_IOMMU_TYPE,
	N_IOMMU_MEMBERS,
	N_IOMMU_MEMBER,
	N_IOMMU_LINK,
	/* numa.c */
	N_SYSTEM,
	N_NUMA_NODES,
	N_NUMA_LIST,
	N_NUMA_NODE,
	N_NUMA_ATTR,
	N_NUMA_CPU,
	N_MACHINE_CPUS,
	N_MACHINE_CPU,
	N_NUMA_BUS,
	N_NUMA_BUS_DEVICES,
	N_NUMA_BUS_LINK,
	N_PROC_STATUS,
	/* modules.c */
	N_MODULES,
	N_MODULE,
	N_MODULE_ATTR,
	N_HOLDERS,
	N_HOLDER,
	N_MODULE_DRIVERS,
	N_MODULE_DRIVER,
	N_DRIVER_MODULE,
	/* proc.c */
	N_PROC,
	N_PROC_MODULES,
	N_PROC_NET,
	N_PROC_NET_DEV,
	N_PROC_NET_IPV6,
	/* proc_bonding.c */
	N_PROC_BONDS,
	N_PROC_BOND,
	/* kmsg.c */
	N_KMSG,
	/* added.c */
	N_ADDED_FILE,
	N_ADDED_DIRECTORY,
};

/* The @group of N_CLASS and N_GLUE. */
enum class_id { CLASS_INFINIBAND, CLASS_MAD, CLASS_VERBS, CLASS_NET, CLASS_COUNT };

/* The @group of N_CLASS_DEVICE and of the nodes below it. */
enum class_device_kind {
	CLASS_DEVICE_RDMA,
	CLASS_DEVICE_UMAD,
	CLASS_DEVICE_ISSM,
	CLASS_DEVICE_UVERBS,
	CLASS_DEVICE_NETDEV,
	CLASS_DEVICE_KINDS
};

/* A node, as one call sees it. It inherits the fields of the directory that it is in. */
struct node {
	struct rdmasim_host *host;
	struct call *call;
	enum kind kind;
	uint32_t group; /* tells apart directories of one kind, such as the classes */
	uint32_t item; /* tells apart the files of one kind in a directory, such as the counters */

	/* What it belongs to. Each may be NULL. */
	struct rdmasim_device *dev;
	struct rdmasim_port *port;
	const struct pci_function *function;
	struct netdev *netdev; /* see node_of_netdev() */
};

/* A pass over a directory, for a listing or to look up one name. */
struct walk {
	const char *wanted; /* the name to look up, or NULL for all */
	const char *pattern; /* as in struct tree_visitor */
	bool without_rules; /* show the directory as it would be with no file rules */
	uint64_t use; /* from node_begin_use(), if a program has asked for the walk; otherwise 0 */
	/* A result other than 0 ends the walk. */
	int (*visit)(struct walk *walk, const char *name, const struct node *node);

	/* node_walk() sets these. */
	enum kind dir_kind;
	bool done;
	int result;
	uint64_t hidden_id; /* of the last node that a rule has kept out of it, or 0 */
};

/* The fields that a node sets and its parent does not. The owner is its device or function. */
enum { ADDS_GROUP = BIT(0), ADDS_PORT = BIT(1), ADDS_OWNER = BIT(2) };

/* The row of one kind. Every member is optional, except for @mode and a parent. */
struct node_type {
	enum kind kind;
	mode_t mode;
	enum kind parent, also_in; /* the kinds of directory that it occurs in */
	unsigned int adds; /* ADDS_* */
	bool shared; /* as in struct tree_node */

	/* Its name is fixed, or computed, or else its @item in decimal. */
	const char *name;
	const char *(*name_of)(const struct node *node, char *buffer);

	/*
	 * A directory holds one node of this kind; or count() of them, numbered by @item, or by
	 * @group with ADDS_GROUP; or those that each() offers. present() may then leave some out.
	 */
	uint32_t (*count)(const struct node *dir);
	void (*each)(struct node child, struct walk *walk);
	bool (*present)(const struct node *node);
	/*
	 * With count(), where there may be many: the one @item that can have @name, or the count.
	 */
	uint32_t (*find)(const struct node *dir, const char *name);
	/* Likewise: offers those that may match walk->pattern, or returns false to have all tried.
	 */
	bool (*search)(struct node child, struct walk *walk);

	struct node (*parent_of)(const struct node *node); /* if @parent and @adds are not enough */
	mode_t (*mode_of)(const struct node *node); /* in place of @mode */
	uint32_t (*size_of)(const struct node *node); /* in place of one page */
	int (*show)(const struct node *node, struct text *out);
	int (*store)(const struct node *node, const char *value, size_t len);
	/* In place of @store, for a binary file. Returns how many bytes it has taken. */
	int (*store_at)(const struct node *node, uint64_t offset, const void *data, size_t len);
	struct node (*target)(const struct node *node); /* of a link */
};

/* Each file has a table with the rows of its kinds, and a row of zeros at the end. */
extern const struct node_type sysfs_skeleton_types[], sysfs_class_device_types[];
extern const struct node_type sysfs_power_types[], sysfs_netdev_types[], sysfs_device_types[];
extern const struct node_type sysfs_hw_counter_types[], sysfs_port_types[], sysfs_pci_types[];
extern const struct node_type sysfs_bond_types[], sysfs_added_types[];
extern const struct node_type sysfs_pci_control_types[], sysfs_module_types[], sysfs_proc_types[];
extern const struct node_type sysfs_proc_bonding_types[], sysfs_kmsg_types[], sysfs_numa_types[];
extern const struct node_type sysfs_pci_iommu_types[];

/* skeleton.c: as size_of(), for a file whose size is 0. */
uint32_t node_no_size(const struct node *node);

/* modules.c: as hides() in struct tree_ops. */
bool modules_hide_machines(const struct node *dir, const char *name);

/* kmsg.c */
int kmsg_open(const struct node *node, int flags, struct tree_file **file);

/* node.c */
void node_prepare_kinds(void); /* before any other function of this file */
const struct node_type *node_type_of(enum kind kind);

/* The first kind after @after that occurs in directories of the kind @dir, or N_NONE. */
enum kind node_next_kind_in(enum kind dir, enum kind after);
uint64_t node_id(const struct node *node);
/* Gives -ENOENT once the node is gone. */
int node_from_id(struct rdmasim_host *host, struct call *call, uint64_t id, struct node *node);
const char *node_name(const struct node *node, char buffer[NODE_NAME_SIZE]);
struct node node_parent(const struct node *node);
mode_t node_mode(const struct node *node);
/* Appends the path from the root, starting with '/'. */
void node_path(const struct node *node, struct text *out);

/* rules.c */
/* Appends the path by which file rules know @node, and returns their adapter; or returns NULL. */
struct adapter *node_rule_path(const struct node *node, struct text *path);
/* False if no rule can apply to @node, or add to it. This saves making a path for most nodes. */
bool node_is_near_rules(const struct node *node);
/* The description's rule for @node, or NULL. Only these give a mode, which actions leave as it is.
 */
const struct file_rule *node_described_rule(const struct node *node);
/* Counts a hit for that rule if it gives a mode, since the mode has decided about a request. */
void node_use_mode(const struct node *node);
/* A number for a lookup or a listing of @dir, by which rules count it once; 0 if it is no use. */
uint64_t node_begin_use(const struct node *dir);
/* Whether a file rule makes @node absent. The rules count the @walk's use. */
bool node_is_hidden(const struct node *node, const struct walk *walk);
/* Whether each lookup of @node counts for a rule. */
bool node_counts_lookups(const struct node *node);
/* Whether a rule makes @node or a directory above it absent. A reader may still hold the node. */
bool node_is_cut_off(const struct node *node);
/* As file_rules_use_coming_absence(), for @node and the directories above it. */
bool node_goes_at_read(const struct node *node, uint64_t triggers_met);
/* As node_from_id(), for a request that then fails, and so is a hit for a rule that hides it. */
int node_for_use(struct rdmasim_host *host, struct call *call, uint64_t id, struct node *node);
/* Passes the gate before a read, a write or a listing. *@rule is set if a rule decides about it. */
int node_gate(const struct node *node, enum access_kind kind, const struct file_rule **rule);
/* Waits at the gate for a listing of @dir, which may follow. */
int node_wait_to_list(const struct node *dir);
/* Records that @name was looked up in @dir in vain. */
void node_record_missing(const struct node *dir, const char *name);

/* walk.c */
int node_walk(const struct node *dir, struct walk *walk);
void walk_offer(struct walk *walk, const struct node *child);
/* Whether @dir would have an entry called @name, or any entry for NULL, with no file rules. */
bool node_has_child(const struct node *dir, const char *name);

/* added.c */
/* Offers the entries that file rules add to @dir. */
void walk_added(const struct node *dir, struct walk *walk);
/* An added node's path below its device, or NULL once no rule adds it. */
const char *node_added_path(const struct node *node);

/* spot.c: as list_spot() in struct tree_ops. */
int spot_list_nodes(struct rdmasim_host *host, struct call *call, const struct spot *spot,
		    struct spot_nodes *out);

/* file.c */
int node_open(const struct node *node, int flags, struct tree_file **file);
int node_read(const struct node *node, struct text *out);

/* class_device.c */
/* Offers a node like @child for each class device of one class. */
void class_devices_offer(struct node child, enum class_id class_id, struct walk *walk);
enum class_id class_device_class(const struct node *node);
const char *class_device_name(const struct node *node, char *buffer);
/*
 * A node in the directory of a present netdev. It also belongs to the netdev's RDMA device and
 * port; or, if there is no such device, to the PCI function that the netdev's port is on.
 */
struct node node_of_netdev(const struct node *node, enum kind kind, struct netdev *netdev);
/* Whether the node's netdev is there for its caller. */
bool node_shows_netdev(const struct node *node, const struct netdev *netdev);
/* These two are only for umadN, issmN and uverbsN. */
enum chardev class_device_chardev(const struct node *node);
dev_t class_device_number(const struct node *node);

/* values.c: what several kinds of file share. */
/* Ends a value with a newline, unless @status says that there is no value. */
int value_end_line(struct text *out, int status);
/* Returns 0 if a written @value starts with one of @words, which NULL ends, or else -EINVAL. */
int value_check_word(const char *value, const char *const *words);
/* Reads a written decimal number as the kernel's kstrtoint() does. */
int value_parse_int(const char *text, int32_t *number);
/* For a driver's file: its mode, and the content that its show() has left in @page. */
mode_t value_driver_mode(bool can_show, bool can_store);
int value_put_page(struct text *out, const char page[RDMASIM_PAGE_SIZE], int len);

/* A node of another kind, with the same fields. */
static inline struct node node_as(const struct node *node, enum kind kind)
{
	struct node other = *node;

	other.kind = kind;
	return other;
}

/* A node for the same call as @node, which belongs to no device, port or function. */
static inline struct node node_fresh(const struct node *node, enum kind kind, uint32_t group)
{
	return (struct node){
		.host = node->host, .call = node->call, .kind = kind, .group = group
	};
}

static inline struct node node_of_function(const struct node *node, enum kind kind,
					   const struct pci_function *function)
{
	struct node other = node_fresh(node, kind, 0);

	other.function = function;
	return other;
}

static inline bool node_is_added(const struct node *node)
{
	return node->kind == N_ADDED_FILE || node->kind == N_ADDED_DIRECTORY;
}

/* No rule hides this directory or adds to it: the devices in it come and go by being plugged. */
static inline bool node_holds_rdma_devices(const struct node *node)
{
	return node->kind == N_GLUE && node->group == CLASS_INFINIBAND;
}

/* Outside a device's own network namespace, it has no counters, and no port groups of any kind. */
static inline bool node_shows_counters(const struct node *node)
{
	if (node->call->mode == CALL_INSPECT)
		return !node->call->who.compat;
	return netns_has_caller(&node->host->world, node->dev->netns, &node->call->who);
}

#endif
