/* What this part adds to shared tables. Each list ends in a comma. */
#ifndef PARTS_ETHTOOL_HOOKS_H
#define PARTS_ETHTOOL_HOOKS_H

/* clang-format off */
/* Rows of control/actions.c, and the declarations of their functions for control/action.h. */
#define ETHTOOL_ACTION_ROWS
#define ETHTOOL_ACTION_FUNCTIONS

/* Values of enum kind in views/sysfs/node.h; declarations there; and the tables that hold them,
 * as X(first kind, table) for each file, in the order of the kinds, with no commas between. */
#define ETHTOOL_KINDS
#define ETHTOOL_NODE_DECLARATIONS
#define ETHTOOL_NODE_TABLES(X)

/* Values of enum key_section_id; rows of key_sections[]; declarations for keys/rows.h; and those
 * for loader.h. */
#define ETHTOOL_PORT_KEYS \
	{ \
		.name = "ethtool", \
		.type = KEY_MAPPING, \
		.section = KEYS_ETHTOOL, \
		.help = "What `ethtool` shows about the port's netdev.", \
	},
#define ETHTOOL_SECTION_IDS KEYS_ETHTOOL,
#define ETHTOOL_SECTION_ROWS \
	[KEYS_ETHTOOL] = { \
		.name = "ethtool", \
		.summary = "the driver and the counters of a port's netdev", \
		.keys = keys_of_ethtool, \
	},
#define ETHTOOL_KEY_DECLARATIONS extern const struct key keys_of_ethtool[];
#define ETHTOOL_LOADER_DECLARATIONS \
	/* ethtool.c: @doc is the whole port, whose protocol and netdev must be loaded first. */ \
	int loader_load_ethtool(struct loader *loader, const struct device_config *device, \
				const struct doc *doc, struct port_config *port); \
	/* moves.c: reads @name as one of the events that @key names. */ \
	int loader_find_event(struct loader *loader, const struct key *key, const struct doc *name, \
			      uint32_t *event);
/* clang-format on */

#endif
