/* Stand-ins for what identifies a machine. Equal values get equal ones, and others never do. */
#ifndef CAPTURE_ANONYMIZE_H
#define CAPTURE_ANONYMIZE_H

#include "base/map.h"
#include "base/text.h"

enum alias_kind {
	ALIAS_UNIT,
	ALIAS_MIDDLE,
	ALIAS_PREFIX,
	ALIAS_IP,
	ALIAS_HOST,
	ALIAS_SERIAL,
	ALIASES
};

/* It starts as { 0 }. */
struct aliases {
	struct map numbers[ALIASES];
	bool failed;
};

void aliases_free(struct aliases *aliases);

/* These append to @out, and give 0 or -ENOMEM. A host's name is known once its node_desc is. */
int anonymize_text(struct aliases *aliases, const char *text, struct text *out);
int anonymize_file(struct aliases *aliases, const char *name, const char *data, size_t len,
		   struct text *out);

uint64_t anonymize_prefix(struct aliases *aliases, uint64_t prefix);

#endif
