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
	struct region_watches *watches; /* those in this list learn which regions change */
	/* Whether what the files show moves by itself, without any announced change. */
	bool (*values_move)(void *data);
	/* Called when rewriting the files begins to fail. */
	void (*out_of_date)(void *data, const char *reason);
};

/* Writes the files below @dir. Freeing the transport removes them. */
int mirror_serve(const char *dir, const struct mirror_serve_options *options,
		 struct transport **transport, struct rdmasim_error *err);

/* The same for a top directory that is open already. Takes its descriptor. @dir is only for
 * messages. */
int mirror_serve_at(struct top_dir top, const char *dir, const struct mirror_serve_options *options,
		    struct transport **transport, struct rdmasim_error *err);

/*
 * Says that the command for which @transport keeps its files has ended. The files are still kept,
 * for the processes that the command has left, but only until another mirror wants the directory.
 */
void mirror_serve_yield(struct transport *transport);

#endif
