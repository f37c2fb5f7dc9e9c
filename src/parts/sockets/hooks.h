/* What this part adds to shared tables. Each list ends in a comma. */
#ifndef PARTS_SOCKETS_HOOKS_H
#define PARTS_SOCKETS_HOOKS_H

/* clang-format off */
/* Rows of control/actions.c, and the declarations of their functions for control/action.h. */
#define SOCKETS_ACTION_ROWS
#define SOCKETS_ACTION_FUNCTIONS

/* Values of enum kind in views/sysfs/node.h; declarations there; and the tables that hold them,
 * as X(first kind, table) for each file, in the order of the kinds, with no commas between. */
#define SOCKETS_KINDS
#define SOCKETS_NODE_DECLARATIONS
#define SOCKETS_NODE_TABLES(X)

/* Values of enum key_section_id; rows of key_sections[]; declarations for keys/rows.h; and those
 * for loader.h. */
#define SOCKETS_SECTION_IDS
#define SOCKETS_SECTION_ROWS
#define SOCKETS_KEY_DECLARATIONS
#define SOCKETS_LOADER_DECLARATIONS
/* clang-format on */

#endif
