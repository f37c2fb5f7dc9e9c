/* What this part adds to shared tables. Each list ends in a comma. */
#ifndef PARTS_LIFE_HOOKS_H
#define PARTS_LIFE_HOOKS_H

/* clang-format off */
/* Rows of control/actions.c, and the declarations of their functions for control/action.h. */
#define LIFE_ACTION_ROWS \
	{ .name = "unbind", .usage = "DEV", \
	  .flags = DEVICE | WHEN_UNBOUND | WITHOUT_DEVICE, .run = action_unbind }, \
	{ .name = "bind", .usage = "DEV", \
	  .flags = DEVICE | WHEN_UNBOUND | WITHOUT_DEVICE, .run = action_bind },
#define LIFE_ACTION_FUNCTIONS \
int action_unbind(struct action *action); /* plug.c */ \
int action_bind(struct action *action); /* plug.c */

/* Values of enum kind in views/sysfs/node.h; declarations there; and the tables that hold them,
 * as X(first kind, table) for each file, in the order of the kinds, with no commas between. */
#define LIFE_KINDS /* pci_control.c */ N_FUNCTION_CONTROL, N_PCI_BIND, N_PCI_UNBIND, N_PCI_PROBE,
#define LIFE_NODE_DECLARATIONS extern const struct node_type sysfs_pci_control_types[];
#define LIFE_NODE_TABLES(X) X(N_FUNCTION_CONTROL, sysfs_pci_control_types)

/* Values of enum key_section_id; rows of key_sections[]; declarations for keys/rows.h; and those
 * for loader.h. */
#define LIFE_SECTION_IDS KEYS_BOND, KEYS_PCI_SWITCH, KEYS_PCI_FUNCTION,
#define LIFE_SECTION_ROWS \
	[KEYS_BOND] = { \
		.name = "bond", \
		.summary = "the bond of a device", \
		.keys = keys_of_bond, \
	}, \
	[KEYS_PCI_SWITCH] = { \
		.name = "pci_switch", \
		.summary = "an entry of pci_switches", \
		.help = "The keys of `pci` describe the switch's upstream port, but for those of " \
			"addresses, drivers and SR-IOV. By default the switch has 16 lanes at " \
			"32 GT/s, and the ids of a Broadcom PEX890xx.", \
		.keys = keys_of_pci_switch, \
		.includes = KEYS_PCI, \
	}, \
	[KEYS_PCI_FUNCTION] = { \
		.name = "pci_function", \
		.summary = "an entry of pci_functions", \
		.help = "The keys of `pci` describe the function, but for `physfn` and " \
			"`sriov_numvfs`.", \
		.keys = keys_of_pci_function, \
		.includes = KEYS_PCI, \
	},
#define LIFE_KEY_DECLARATIONS \
extern const struct key keys_of_bond[], keys_of_pci_switch[], keys_of_pci_function[]; \
extern const struct key key_of_pci_switch, key_of_pci_function; \
extern const struct named key_pci_speeds[];
#define LIFE_LOADER_DECLARATIONS
/* clang-format on */

#endif
