/*
 * The wrapper's directory on a node. Everything that rdmasim keeps there is named here.
 *
 * containerd remembers the path of the runtime with which a pod began, and needs it to stop that
 * pod. So an uninstalled wrapper is only marked as "retired", and goes with its last container.
 */
#ifndef OCI_FILES_H
#define OCI_FILES_H

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

#define FILE_PROGRAM "rdmasim"
#define FILE_RUNTIME "runtime" /* for pods that ask for it; see oci/settings.h */
#define FILE_DEFAULT_RUNTIME "default-runtime" /* for all others */
/* See oci/records.h. By this name the directory is known as the wrapper's. */
#define FILE_RECORDS "rdmasim-containers"
#define FILE_IN_USE "in-use" /* containerd's running configuration, if it may have the wrapper */
#define FILE_RETIRED "retired"

/* The directory's path goes into the first line of a script, which has room for 255 bytes. */
#define FILES_DIR_MAX 200

struct file_path {
	char text[PATH_MAX];
};

/* @dir/@name. If that is too long, the path is empty, so that no file has it. */
struct file_path files_path(const char *dir, const char *name);

static inline bool files_has(const char *dir, const char *name)
{
	return access(files_path(dir, name).text, F_OK) == 0;
}

/* The file that files_draft() writes for @path. It is in the same directory. */
struct file_path files_draft_path(const char *path);

/* Writes the draft of @path, and then puts it in the place of @path. A failure leaves no draft. */
int files_draft(const char *path, const struct text *content, mode_t mode,
		struct rdmasim_error *err);
int files_publish(const char *path, struct rdmasim_error *err);
int files_replace(const char *path, const struct text *content, mode_t mode,
		  struct rdmasim_error *err);

/* Writes the file @dir/@name, for its owner alone. */
int files_mark(const char *dir, const char *name, const struct text *content,
	       struct rdmasim_error *err);

/* Makes @dir, or takes a retired one back into use. It refuses a directory of other files. */
int files_claim_dir(const char *dir, struct rdmasim_error *err);

/* Removes @dir if it is retired and no container needs it. */
void files_remove_if_unused(const char *dir);

#endif
