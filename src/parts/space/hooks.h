/* What this part adds to shared tables. Each list ends in a comma. */
#ifndef PARTS_SPACE_HOOKS_H
#define PARTS_SPACE_HOOKS_H

/* clang-format off */
/* Rows of control/actions.c, and the declarations of their functions for control/action.h. */
#define SPACE_ACTION_ROWS
#define SPACE_ACTION_FUNCTIONS

/* Values of enum kind in views/sysfs/node.h; declarations there; and the tables that hold them,
 * as X(first kind, table) for each file, in the order of the kinds, with no commas between. */
#define SPACE_KINDS
#define SPACE_NODE_DECLARATIONS
#define SPACE_NODE_TABLES(X)

/* Values of enum key_section_id; rows of key_sections[]; declarations for keys/rows.h; and those
 * for loader.h. */
#define SPACE_SECTION_IDS KEYS_VPD,
#define SPACE_SECTION_ROWS \
	[KEYS_VPD] = { \
		.name = "vpd", \
		.summary = "the vital product data of a card", \
		.help = "Cards pad some of these texts with blanks. Put a text in quotes to " \
			"keep them.", \
		.keys = keys_of_vpd, \
	},
#define SPACE_KEY_DECLARATIONS extern const struct key keys_of_vpd[];
#define SPACE_LOADER_DECLARATIONS
/* clang-format on */

#endif
