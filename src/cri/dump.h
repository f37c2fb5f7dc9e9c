/* Asking containerd what it would make of a configuration that is not yet in its place. */
#ifndef CRI_DUMP_H
#define CRI_DUMP_H

#include "base/error.h"
#include "base/text.h"

/* Appends what `containerd config dump` would print if the file @config held what @draft holds. */
int dump_draft(const char *containerd, const char *config, const char *draft, struct text *dump,
	       struct rdmasim_error *err);

#endif
