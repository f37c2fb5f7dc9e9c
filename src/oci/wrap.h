/* What the wrapper does before it becomes the real runtime. */
#ifndef OCI_WRAP_H
#define OCI_WRAP_H

#include "oci/arguments.h"
#include "oci/settings.h"

/*
 * For `create` and `run`: gives the container the adapters, if it is to have them. Returns 0, or
 * else why it cannot have them. The runtime can then still start it as it would without the
 * wrapper.
 */
int wrap_create(const struct runtime_settings *settings, const struct runtime_arguments *arguments,
		struct rdmasim_error *err);

/* For `exec`: gives the new process what its container has. After a failure it can still run. */
int wrap_exec(const struct runtime_settings *settings, const struct runtime_arguments *arguments,
	      struct rdmasim_error *err);

#endif
