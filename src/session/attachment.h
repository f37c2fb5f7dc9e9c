/*
 * An attachment is everything that serves one command and its descendants: their views of the host,
 * and the transports that carry those views. To the server it is a single transport, which ends
 * when the last of those processes has gone.
 */
#ifndef SESSION_ATTACHMENT_H
#define SESSION_ATTACHMENT_H

#include "session/server.h"
#include "transport/trap/trap.h"

/*
 * The blob of a REQUEST_ATTACH. The request's text names the directory for plain files in
 * messages, and is otherwise empty.
 */
struct attach_request {
	uint32_t admin, compat; /* as in struct caller */
	uint32_t uid, gid; /* the owner of the mounts' files */
	uint32_t directories_made; /* as in struct top_dir */
	uint32_t without_files; /* only the trap is served; see session/container.h */
	uint32_t traps_paths; /* the trap serves the files too, and there are no mounts */
	uint32_t traits; /* from host_traits(); the filter has been made for these */
	struct trap_reserved reserved;
};

/* The positions of the request's descriptors. */
enum {
	ATTACH_LISTENER,

	/* With mounts: */
	ATTACH_SYS, /* the /dev/fuse of the mount for /sys */
	ATTACH_DEV, /* the /dev/fuse of the mount at DEVICES_DIR */
	ATTACH_SOCKET, /* optional: the listening INNER_SOCKET */

	/* With plain files: */
	ATTACH_TOP, /* as in struct top_dir */

	/* From a joiner (session/joiner.h): */
	ATTACH_JOINER,
	ATTACH_WARNING_PIPE, /* optional */
};

/* Runs in the client: trap_install() for the services that @details asks for. */
int attachment_install_filter(struct attach_request *details, int handover,
			      struct rdmasim_error *err);

/* The services for a container. */
const struct trap_service_type *attachment_services(const struct attach_request *details);

/* Serves the command that has sent @request, and takes the descriptors that it needs from it. */
int attachment_add(struct server *server, struct message *request, struct rdmasim_error *err);

/* Says that the command has ended, though processes that it started may not have. */
void attachment_command_ended(struct attachment *attachment);

/* Writes the host's tree to DIR/sys once, as plain files that stay. */
int attachment_export(struct rdmasim_host *host, const char *dir, struct rdmasim_error *err);

#endif
