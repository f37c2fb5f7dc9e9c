/* A list of transports, which owns them. It starts as { 0 }. */
#ifndef TRANSPORT_LIST_H
#define TRANSPORT_LIST_H

#include "base/error.h"
#include "base/vec.h"
#include "iface/transport.h"

struct transport_list {
	VEC(struct transport *) members;
};

/* Takes @transport, whatever the result. */
int transport_list_add(struct transport_list *list, struct transport *transport,
		       struct rdmasim_error *err);

/* Frees the transports in the order in which they were added. */
void transport_list_free(struct transport_list *list);

/* Frees the transports that have ended, and returns whether there were any. */
bool transport_list_drop_ended(struct transport_list *list);

void transport_list_changed(struct transport_list *list, bool reshaped);

/* Whether every transport has settled. */
bool transport_list_settled(const struct transport_list *list);

/* Whether any transport still has clients of its own. */
bool transport_list_has_clients(const struct transport_list *list);

/* Whether any transport shows files that can neither fail nor wait. */
bool transport_list_has_static_files(const struct transport_list *list);

/* Writes each name that a transport has, once, with commas between them. */
void transport_list_get_names(const struct transport_list *list, char *names, size_t size);

#endif
