/* What this part adds to shared tables. Each list ends in a comma. */
#ifndef PARTS_LIFE_HOOKS_H
#define PARTS_LIFE_HOOKS_H

/* clang-format off */
/* Rows of control/actions.c, and the declarations of their functions for control/action.h. */
#define LIFE_ACTION_ROWS
#define LIFE_ACTION_FUNCTIONS

/* Values of enum kind in views/sysfs/node.h; declarations there; and the tables that hold them,
 * as X(first kind, table) for each file, in the order of the kinds, with no commas between. */
#define LIFE_KINDS
#define LIFE_NODE_DECLARATIONS
#define LIFE_NODE_TABLES(X)

/* Values of enum key_section_id; rows of key_sections[]; declarations for keys/rows.h; and those
 * for loader.h. */
#define LIFE_SECTION_IDS
#define LIFE_SECTION_ROWS
#define LIFE_KEY_DECLARATIONS
#define LIFE_LOADER_DECLARATIONS
/* clang-format on */

#endif
