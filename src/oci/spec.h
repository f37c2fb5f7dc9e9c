/* A container's runtime specification, the file config.json of its bundle. */
#ifndef OCI_SPEC_H
#define OCI_SPEC_H

#include "oci/settings.h"
#include "session/container.h"

/* The annotation by which a pod opts out. */
#define SPEC_ANNOTATION "rdmasim/adapters"

/* Returns 1 if the container is to get the adapters, 0 if it is not, or a negative errno. */
int spec_wants_adapters(const struct json_object *spec, const struct runtime_settings *settings,
			struct rdmasim_error *err);

/*
 * Fills in the rights and the mounts of @container, whose mounts.network is -1 at first. The caller
 * closes that descriptor. @rootfs holds the text of mounts.rootfs.
 */
int spec_describe(const struct json_object *spec, const char *bundle, struct container *container,
		  struct file_path *rootfs, struct rdmasim_error *err);

/* Changes @spec for a container whose mounts container_join() makes. Returns 0 or -ENOMEM. */
int spec_rewrite(struct json_object *spec);

#endif
