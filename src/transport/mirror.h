/* Plain files as a transport: a mirror (plain/plain.h) that is kept up to date. */
#ifndef TRANSPORT_MIRROR_H
#define TRANSPORT_MIRROR_H

#include "iface/transport.h"
#include "iface/wait.h"
#include "transport/plain/plain.h"

/* Both functions are passed files.data. */
struct mirror_serve_options {
	struct mirror_options files;
	struct wait_queue *queue;
	/* Whether what the files show moves by itself, without any announced change. */
	bool (*values_move)(void *data);
	/* Called when rewriting the files begins to fail. */
	void (*out_of_date)(void *data, const char *reason);
};

/* Writes the files below @dir. Freeing the transport removes them. */
int mirror_serve(const char *dir, const struct mirror_serve_options *options,
		 struct transport **transport, struct rdmasim_error *err);

#endif
