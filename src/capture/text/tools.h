/* The labels that ibstat, ibstatus and ibv_devinfo print, in all their versions. */
#ifndef CAPTURE_TEXT_TOOLS_H
#define CAPTURE_TEXT_TOOLS_H

#include "capture/text/values.h"

enum label_role {
	LABEL_VALUE,
	LABEL_DEVICE, /* a device's name follows */
	LABEL_PORT, /* a port's number follows, or is part of the label */
	LABEL_NOT_KEPT, /* a host file has no key for the value */
};

struct label {
	const char *text; /* a '#' stands for a number */
	bool (*read)(char *text, struct reading *reading);
	enum fact_id fact;
	enum label_role role;
	uint32_t node_type; /* for LABEL_DEVICE; or 0 */
	bool of_port;
	bool ends_block; /* some version of the tool prints this label last */
};

struct tool {
	const char *name;
	const struct label *labels; /* at most 64, and then a NULL text */
	bool quotes_name, names_port; /* in the first line */
	bool has_other_labels; /* which are not kept */
};

/* The table ends with a NULL name. */
extern const struct tool tools_with_labels[];

#endif
