/* The wrapper keeps a record of each container that it has created, for its later commands. */
#ifndef OCI_RECORDS_H
#define OCI_RECORDS_H

#include "base/error.h"
#include "iface/call.h"

struct record {
	uint64_t host; /* tells the host that it has joined from later ones; 0 for none */
	struct caller who; /* the rights and the view of its processes on netlink */
};

/* @dir is as in oci/files.h, and @id is a container's, which must be fit to name a file. */
int records_write(const char *dir, const char *id, const char *bundle, const struct record *record,
		  struct rdmasim_error *err);

/* A container without a record has joined no host. */
struct record records_read(const char *dir, const char *id);

void records_forget(const char *dir, const char *id);

/* Forgets the containers whose bundles have gone, as they do when the node starts again. */
void records_forget_ended(const char *dir);

#endif
