/*
 * Nodes of the tree. None is stored: a node is a kind and a few numbers, which pack into its id,
 * and a kind is a table row that says where it occurs, what it is called and what it holds.
 */
#ifndef VIEWS_SYSFS_NODE_H
#define VIEWS_SYSFS_NODE_H

#include "core/device.h"
#include "views/sysfs/sysfs.h"

#define NODE_NAME_SIZE 80
#define FILE_RO (S_IFREG | 0444)
#define FILE_RW (S_IFREG | 0644)
#define DIRECTORY (S_IFDIR | 0755)
#define LINK (S_IFLNK | 0777)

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
	/* member.c */
	N_MEMBER,
	N_MEMBER_ATTR,
	N_UEVENT,
	N_SUBSYSTEM,
	N_PARENT_LINK,
	N_POWER,
	N_POWER_ATTR,
	/* netdev.c */
	N_NET_ATTR,
	N_NET_STATS,
	N_NET_STAT,
	/* device.c */
	N_DEVICE_ATTR,
	N_DRIVER_ATTR,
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
	/* added.c */
	N_ADDED_FILE,
	N_ADDED_DIRECTORY,
	N_KINDS
};

/* The group of N_CLASS and N_GLUE. */
enum class_id { CLASS_INFINIBAND, CLASS_MAD, CLASS_VERBS, CLASS_NET, CLASS_COUNT };

/* The group of N_MEMBER: what sort of class device it is. */
enum member { MEMBER_DEVICE, MEMBER_UMAD, MEMBER_ISSM, MEMBER_UVERBS, MEMBER_NETDEV, MEMBER_COUNT };

struct node {
	struct sysfs *view;
	enum kind kind;
	uint32_t group, item;
	struct rdmasim_device *dev; /* each of these three may be NULL */
	struct rdmasim_port *port;
	const struct pci_config *function;
};

/* A pass over a directory, for a listing or for one name. */
struct walk {
	const char *wanted; /* or NULL for all */
	bool ignore_rules, done;
	enum kind dir_kind; /* set by node_walk() */
	int (*visit)(struct walk *walk, const char *name, const struct node *node);
	int result;
};

enum { ADDS_ITEM = BIT(0), ADDS_GROUP = BIT(1), ADDS_PORT = BIT(2), ADDS_OWNER = BIT(3) };

struct node_type {
	mode_t mode;
	enum kind parent, also_in;
	unsigned int adds; /* the fields that it has and its parent has not */
	bool shared; /* see struct tree_node */

	/* Its name: fixed, computed, or else its item in decimal. */
	const char *name;
	const char *(*name_of)(const struct node *node, char *buffer);

	/* Which there are: one, @count items, or those that @each offers; then those @present. */
	uint32_t (*count)(const struct node *dir);
	void (*each)(struct node child, struct walk *walk);
	bool (*present)(const struct node *node);

	struct node (*parent_of)(const struct node *node); /* where @parent does not say it all */
	mode_t (*mode_of)(const struct node *node);
	uint32_t (*size_of)(const struct node *node);
	int (*show)(const struct node *node, bool peek, struct text *out);
	int (*store)(const struct node *node, const char *value, size_t len);
	struct node (*target)(const struct node *node);
};

/* Each file's rows, by kind; the rest of each table is empty. */
extern const struct node_type skeleton_types[N_KINDS], member_types[N_KINDS], netdev_types[N_KINDS];
extern const struct node_type device_types[N_KINDS], port_types[N_KINDS], pci_types[N_KINDS];
extern const struct node_type added_types[N_KINDS];

const struct node_type *type_of(enum kind kind);
uint64_t node_id(const struct node *node);
int node_from_id(struct sysfs *view, uint64_t id, struct node *node); /* -ENOENT once it is gone */
const char *node_name(const struct node *node, char buffer[NODE_NAME_SIZE]);
struct node node_parent(const struct node *node);
mode_t node_mode(const struct node *node);

/* Appends the path from the root, with a leading '/'. */
void node_path(const struct node *node, struct text *out);

/* The adapter whose file rules govern @node, with the path that they see; or NULL. */
struct adapter *node_rule_path(const struct node *node, struct text *path);
const struct file_rule *node_rule(const struct node *node);

int node_walk(const struct node *dir, struct walk *walk);
void walk_offer(struct walk *walk, const struct node *child);
void walk_added(const struct node *dir, struct walk *walk);

/* One of that name, or any for NULL; its file rules aside. */
bool node_has_child(const struct node *dir, const char *name);

int sysfs_open(const struct node *node, int flags, struct tree_file **file);
int node_show(const struct node *node, bool peek, struct text *out);

/* member.c: offers the class devices of one class as nodes like @child. */
void each_member(struct node child, enum class_id class_id, struct walk *walk);
bool member_exists(const struct node *node);
enum class_id member_class(const struct node *node);
const char *member_name(const struct node *node, char *buffer);
dev_t member_device_number(const struct node *node);

const struct pci_config *device_function(const struct rdmasim_device *dev); /* or NULL */

static inline struct node node_as(const struct node *node, enum kind kind)
{
	struct node other = *node;

	other.kind = kind;
	return other;
}

static inline struct node plain_node(struct sysfs *view, enum kind kind, uint32_t group)
{
	return (struct node){ .view = view, .kind = kind, .group = group };
}

/* Whether the caller sees more than a container does. */
static inline bool sees_counters(const struct node *node)
{
	return !node->view->caller.compat;
}

static inline int end_line(struct text *out, int status)
{
	return status < 0 ? status : text_put(out, "\n");
}

#endif
