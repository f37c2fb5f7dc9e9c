/* An attachment: one caller's views of the host, and the transports that carry them. */
#ifndef SESSION_ATTACHMENT_H
#define SESSION_ATTACHMENT_H

#include "session/server.h"
#include "transport/fuse/fuse.h"
#include "transport/plain/plain.h"
#include "views/nldev/nldev.h"

struct attachment {
	struct caller who;
	struct nldev netlink;
	struct trap *trap; /* each of these may be NULL */
	struct mount *mounts[2];
	struct mirror *mirror;
	bool mirror_fails;
};

/* For a `run`: takes the descriptors that it needs from @request. */
int attachment_for_client(struct server *server, struct message *request,
			  struct rdmasim_error *err);
void attachment_free(struct attachment *attachment);

#endif
