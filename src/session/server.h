/*
 * A server: one host behind all its transports. A change is answered only once it has settled,
 * that is, once the kernel's caches and any plain files agree with it.
 */
#ifndef SESSION_SERVER_H
#define SESSION_SERVER_H

#include "base/progress.h"
#include "session/host.h"
#include "transport/channel/channel.h"
#include "transport/netlink/netlink.h"

/* Where the mounts of a `run` keep what no listing shows. */
#define DEVICES_DIR "/dev/infiniband"
#define OLD_DEV_NAME ".dev"
#define INNER_SOCKET_NAME ".control"
#define INNER_SOCKET DEVICES_DIR "/" INNER_SOCKET_NAME

/*
 * An action's text is its words, each ending in a NUL; its blob is a struct packet_summary, or
 * empty. An attachment's text is the directory for plain files, or empty; its blob is a struct
 * attach.
 */
enum request_kind { REQUEST_ACTION = 1, REQUEST_ATTACH };
enum { ATTACH_LISTENER, ATTACH_SYS, ATTACH_DEV, ATTACH_SOCKET };

struct attach {
	uint32_t admin, compat, uid, gid;
	struct reserved reserved;
};

struct server {
	struct rdmasim_host *host;
	struct loop loop;
	struct channel *channel;
	struct channel_hooks hooks;
	VEC(struct attachment *) attachments;
	struct observer observer;
	bool changed, reshaped; /* since the transports last caught up */
	uint64_t plain_due, deadline;
};

int server_init(struct server *server, struct rdmasim_host *host, struct rdmasim_error *err);
void server_release(struct server *server);

/* Shows the tree at DIR/sys for as long as the server lasts: mounted, or as plain files. */
int server_show(struct server *server, const char *dir, bool plain, struct rdmasim_error *err);

/* Waits for something to do, if @wait, and does it. */
int server_step(struct server *server, bool wait);

bool server_has_clients(const struct server *server);
bool server_settled(const struct server *server);

/* Writes DIR/sys once. */
int export_tree(struct rdmasim_host *host, const char *dir, struct rdmasim_error *err);

/* client.c: carries out an action on the host at @address. What it prints is appended to @out. */
int client_control(const char *address, const char *const *words, size_t count,
		   struct progress *progress, struct text *out, struct rdmasim_error *err);
int client_connect(const char *address, struct rdmasim_error *err); /* a descriptor, or an errno */
int client_reply(int fd, struct text *out, struct rdmasim_error *err);

#endif
