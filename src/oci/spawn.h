/* Running one of the node's programs to its end. */
#ifndef OCI_SPAWN_H
#define OCI_SPAWN_H

#include "base/error.h"
#include "base/text.h"

/*
 * Returns the program's exit status as a shell gives it, or a negative errno. Its standard output
 * is appended to @output, up to TEXTFILE_SIZE_MAX bytes, or is this process's if @output is NULL.
 */
int spawn_and_wait(const char *const *argv, struct text *output, struct rdmasim_error *err);

/* The same, but a status other than 0 is -EIO. The program gives its reason on standard error. */
int spawn_and_check(const char *const *argv, struct text *output, struct rdmasim_error *err);

#endif
