/*
 * The wrapper's settings. containerd gives a runtime no arguments of the user's choice, so the
 * settings are a script: its first line is "#!DIR/rdmasim oci", and the rest is JSON.
 */
#ifndef OCI_SETTINGS_H
#define OCI_SETTINGS_H

#include "oci/files.h"
#include "oci/jsonfile.h"

struct runtime_settings {
	const char *dir; /* as in oci/files.h */
	const char *runtime; /* the real one: a path, or a name on the PATH */
	const char *socket; /* of the host */
	bool required; /* a container that cannot have the adapters does not start */
	bool idle; /* no container gets the adapters */
	const char *const *except_namespaces; /* whose pods get no adapters */
	size_t except_count;

	/* What settings_read() has allocated. */
	struct json_object *document;
	VEC(const char *) namespaces;
};

#define SETTINGS_NAMESPACES_MAX 256

int settings_read(const char *path, struct runtime_settings *settings, struct rdmasim_error *err);
void settings_free_auto(struct runtime_settings *settings);

/* Writes the script @name in settings->dir. */
int settings_write(const struct runtime_settings *settings, const char *name,
		   struct rdmasim_error *err);

#endif
