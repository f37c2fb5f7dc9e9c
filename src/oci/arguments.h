/* What the wrapper must know of a command line that is meant for runc or crun. */
#ifndef OCI_ARGUMENTS_H
#define OCI_ARGUMENTS_H

#include "base/base.h"

struct runtime_arguments {
	const char *command; /* such as "create"; empty if there is none */
	const char *id; /* the container's; NULL if there is none, or if it could name no file */
	const char *bundle;
	const char *log; /* the file in which the caller looks for errors, or NULL */
	bool log_is_json;
};

/* @words follow the program's name, and end with NULL. Judging them is left to the runtime. */
struct runtime_arguments arguments_read(char *const *words);

#endif
