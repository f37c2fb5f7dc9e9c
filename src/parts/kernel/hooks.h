/* What this part adds to shared tables. Each list ends in a comma. */
#ifndef PARTS_KERNEL_HOOKS_H
#define PARTS_KERNEL_HOOKS_H

/* clang-format off */
/* Rows of control/actions.c, and the declarations of their functions for control/action.h. */
#define KERNEL_ACTION_ROWS \
	{ .name = "module", .second = "load", .usage = "NAME", \
	  .least = 1, .most = 1, .run = action_module_load }, \
	{ .name = "module", .second = "unload", .usage = "NAME", \
	  .least = 1, .most = 1, .run = action_module_unload }, \
	{ .name = "log", .usage = "TEXT|DEV EVENT", .least = 1, .most = MANY, .run = action_log },
#define KERNEL_ACTION_FUNCTIONS \
	int action_module_load(struct action *action); /* module.c */ \
	int action_module_unload(struct action *action); /* module.c */ \
	int action_log(struct action *action); /* log.c */

/* Values of enum kind in views/sysfs/node.h; declarations there; and the tables that hold them,
 * as X(first kind, table) for each file, in the order of the kinds, with no commas between. */
#define KERNEL_KINDS \
	/* modules.c */ \
	N_MODULES, N_MODULE, N_MODULE_ATTR, N_HOLDERS, N_HOLDER, N_MODULE_DRIVERS, \
	N_MODULE_DRIVER, N_DRIVER_MODULE, \
	/* proc.c */ \
	N_PROC, N_PROC_MODULES, N_PROC_NET, N_PROC_NET_DEV, \
	/* proc_bonding.c */ \
	N_PROC_BONDS, N_PROC_BOND, \
	/* kmsg.c */ \
	N_KMSG,
#define KERNEL_NODE_DECLARATIONS \
	extern const struct node_type sysfs_module_types[], sysfs_proc_types[]; \
	extern const struct node_type sysfs_proc_bonding_types[], sysfs_kmsg_types[]; \
	/* skeleton.c: as size_of(), for a file whose size is 0. */ \
	uint32_t node_no_size(const struct node *node); \
	/* modules.c: as hides() in struct tree_ops. */ \
	bool modules_hide_machines(const struct node *dir, const char *name); \
	/* kmsg.c */ \
	int kmsg_open(const struct node *node, int flags, struct tree_file **file);
#define KERNEL_NODE_TABLES(X) \
	X(N_MODULES, sysfs_module_types) X(N_PROC, sysfs_proc_types) \
	X(N_PROC_BONDS, sysfs_proc_bonding_types) X(N_KMSG, sysfs_kmsg_types)

/* Values of enum key_section_id; rows of key_sections[]; declarations for keys/rows.h; and those
 * for loader.h. */
#define KERNEL_SECTION_IDS
#define KERNEL_SECTION_ROWS
#define KERNEL_KEY_DECLARATIONS
#define KERNEL_LOADER_DECLARATIONS loader_read_fn loader_read_extra_modules;
/* clang-format on */

#endif
