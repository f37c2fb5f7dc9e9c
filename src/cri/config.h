/*
 * containerd's configuration. The wrapper's runtimes are copies of the runtime that is the default,
 * here called the base, so that pods keep the node's driver of control groups and the like.
 *
 * They go into the main file. containerd 1 lets an imported file replace all of a plugin's
 * settings, so a file of rdmasim's own would undo the node's.
 */
#ifndef CRI_CONFIG_H
#define CRI_CONFIG_H

#include "base/error.h"
#include "base/text.h"

#define CRI_HANDLER "rdmasim"
#define CRI_DEFAULT_HANDLER "rdmasim-default"

struct config_edit {
	const char *file; /* for messages */
	const char *dir; /* as in oci/files.h; none of its characters needs an escape */
	bool as_default;

	/* config_add_wrapper() sets these. */
	struct text text; /* the new configuration */
	struct text base; /* the base's name, as a TOML key */
	struct text runtime; /* the program that the base runs */
};

void config_edit_free_auto(struct config_edit *edit);

/* @original has no marks (cri/marks.h). It comes back exactly when the edit's marks are undone. */
int config_add_wrapper(struct config_edit *edit, const struct text *original,
		       struct rdmasim_error *err);

/* Checks that the edit takes effect. @dump is what `containerd config dump` prints after it. */
int config_check_dump(const struct config_edit *edit, const char *dump, struct rdmasim_error *err);

/* Refuses a configuration that has one of the wrapper's runtimes, or that is not TOML. */
int config_check_unwrapped(const char *file, const char *text, struct rdmasim_error *err);

#endif
