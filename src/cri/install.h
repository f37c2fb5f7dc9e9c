/* Installing the runtime wrapper on a node, for the part of containerd that serves Kubernetes. */
#ifndef CRI_INSTALL_H
#define CRI_INSTALL_H

#include "cri/config.h"
#include "oci/settings.h"

#define CRI_PROGRAM_SIZE_MAX (256 << 20)

struct installation {
	const char *config; /* containerd's file */
	const char *containerd; /* its program */
	const char *const *restart; /* the command that restarts it, up to NULL */
	bool as_default;
	int program; /* this program, open for reading */

	/* As in struct runtime_settings. */
	const char *dir, *socket;
	const char *const *except_namespaces;
	size_t except_count;
};

/* Returns a descriptor to hold while the node is changed, or -EBUSY, or another negative errno. */
int cri_lock(const struct installation *installation, struct rdmasim_error *err);

/*
 * Either may be repeated, or follow a run that was killed, and restarts containerd only if it must.
 * An installation that fails ends by uninstalling.
 */
int cri_install(const struct installation *installation, struct rdmasim_error *err);
int cri_uninstall(const struct installation *installation, struct rdmasim_error *err);

#endif
