/* The trees that FUSE mounts serve: the host's, with what a sandbox needs besides. */
#ifndef SESSION_UNIONS_H
#define SESSION_UNIONS_H

#include "base/error.h"
#include "session/client.h"
#include "transport/hidden_names.h"
#include "transport/union.h"

#define SIMULATED_KMSG DEVICES_DIR "/" HIDDEN_KMSG

/* Each prepares @united for union_release(), as a wrapper of the host's @files. */
int unions_make_sys(struct union_tree *united, struct tree *files, struct rdmasim_error *err);
int unions_make_devices(struct union_tree *united, struct tree *files, struct rdmasim_error *err);
int unions_make_pod_devices(struct union_tree *united, struct tree *files,
			    struct rdmasim_error *err);

#endif
