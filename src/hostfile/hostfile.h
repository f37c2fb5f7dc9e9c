/* Host files: from YAML to a host's description. */
#ifndef HOSTFILE_HOSTFILE_H
#define HOSTFILE_HOSTFILE_H

#include "core/host.h"

#define HOSTFILE_VERSION 1

/* A model or a host that is built into the program. A table of these ends with a NULL name. */
struct builtin {
	const char *name;
	const char *file; /* what messages call it */
	const char *text;
};

extern const struct builtin builtin_models[], builtin_hosts[];

/* Returns NULL, with a suggestion in @err, if no row has @name. @what is "model" or "host". */
const struct builtin *builtin_find(const struct builtin *table, const char *what, const char *name,
				   struct rdmasim_error *err);

/*
 * @host supplies the drivers. @node, unless it is NULL, replaces the file's key `node`. The caller
 * frees the result with host_config_free().
 */
int hostfile_parse(const struct rdmasim_host *host, const char *node, const char *name,
		   const char *data, size_t len, struct host_config **config,
		   struct rdmasim_error *err);

/*
 * Describes @model, with nothing laid over it, as the first device of @result. The device's name is
 * left as its pattern, such as "rxe%d". The result has only devices and PCI functions, so no host
 * can adopt it. The caller frees it with host_config_free().
 */
int hostfile_load_model(const struct rdmasim_host *host, const struct builtin *model,
			struct host_config **result, struct rdmasim_error *err);

/* Describes, in @arena, the devices that `rdma link add` makes of @type. -EINVAL or -ENOMEM. */
int hostfile_load_link_model(const struct rdmasim_host *host, const char *type, struct arena *arena,
			     const struct device_config **result);

#endif
