/*
 * A server: one host behind a list of transports. An action or a trapped call that changes the host
 * is answered only once the change has settled, that is, once every transport shows it.
 */
#ifndef SESSION_SERVER_H
#define SESSION_SERVER_H

#include "session/audience.h"
#include "session/client.h"
#include "session/host.h"
#include "session/namespaces.h"
#include "transport/channel/channel.h"
#include "transport/list.h"

struct server {
	struct rdmasim_host *host;
	struct loop loop;
	uint64_t deadline; /* the real time at which the next step is due: 0 for now, or NEVER */

	struct channel *channel;
	struct channel_handler handler;
	struct transport_list transports;
	struct audience audience; /* of the transports that serve no command */
	struct attachment *own_attachment; /* that of the run which has this server, or NULL */
	unsigned int plain_joiners; /* how many joiners have plain files */

	struct namespaces namespaces;
	struct device_table *devices; /* the files that any command has open for verbs */

	struct observer observer;
	bool changed, reshaped; /* since the transports last caught up */

	/* These limit how often parked calls can wake each other; see postpone_own_wake(). */
	uint64_t wake_at; /* the real time at which to wake the queue, or NEVER */
	uint64_t wake_pause; /* by how long the next such wake-up is postponed */
};

int server_init(struct server *server, struct rdmasim_host *host, struct rdmasim_error *err);
void server_release(struct server *server);

/* Takes @transport, whatever the result, and keeps it until it ends. */
int server_add_transport(struct server *server, struct transport *transport,
			 struct rdmasim_error *err);

/* Waits for something to do, if @wait, and does it. */
int server_step(struct server *server, bool wait);

/* Whether any process of a command is still being served. */
bool server_has_clients(const struct server *server);

/* Whether every transport shows the latest change. */
bool server_settled(const struct server *server);

/*
 * Shows the tree at DIR/sys for as long as the server lasts: mounted, or as plain files. It is in
 * directory.c.
 */
int server_show(struct server *server, const char *dir, bool plain, struct rdmasim_error *err);

#endif
