/*
 * A transport carries a host's views to programs: a FUSE mount, a seccomp trap, a set of plain
 * files. It takes its requests from the event loop and parks them in the wait queue by itself.
 * This interface is all that the server knows of it.
 */
#ifndef IFACE_TRANSPORT_H
#define IFACE_TRANSPORT_H

#include "base/error.h"

struct transport {
	const struct transport_ops *ops;
	const char *name; /* for `status`, if it serves a command; or NULL */
	bool static_files; /* it shows files in a way that can neither fail nor wait */
};

/* Only @free is required. */
struct transport_ops {
	/*
	 * The host has changed since the last call, and @reshaped says that files may have come,
	 * gone or got another mode. The change is complete, so the transport may read the host.
	 */
	void (*changed)(struct transport *transport, bool reshaped);
	/* Whether programs now see all that changed() announced. NULL means always. */
	bool (*settled)(const struct transport *transport);
	/* Returns 0, or the reason why the transport has failed to show the latest change. */
	int (*check)(const struct transport *transport, struct rdmasim_error *err);
	/*
	 * Whether the transport's last client has gone, so that it can be freed. It is NULL for a
	 * transport that has no clients of its own, and lasts as long as its owner.
	 */
	bool (*ended)(const struct transport *transport);
	/* Cancels the transport's parked calls too. */
	void (*free)(struct transport *transport);
};

#endif
