/*
 * Learning that a client has closed a file. The client gets an open file of its own for a memfd or
 * a pipe, and inotify tells when the kernel releases that: with the last descriptor and the last
 * mapping, in whatever process, and however that process ends.
 */
#ifndef TRANSPORT_DEVICES_CLOSINGS_H
#define TRANSPORT_DEVICES_CLOSINGS_H

#include "base/loop.h"
#include "base/map.h"
#include "iface/call.h"

/* Each makes two events, and by default inotify queues 16384. */
#define CLOSINGS_MAX 8000

struct closing {
	void (*closed)(struct closing *closing);
};

struct closings {
	struct loop *loop;
	struct watch inotify; /* its fd is -1 until it is needed, since a user may have only few */
	struct map awaited; /* each struct closing, by inotify's number for it */
};

void closings_init(struct closings *closings, struct loop *loop);

/* Treats every file that is still open as closed. */
void closings_release(struct closings *closings);

/*
 * Opens our @fd once more with @flags, and returns the new descriptor. closing->closed() will be
 * called once, when that and all its copies have gone. Or returns a negative errno.
 */
int closings_reopen(struct closings *closings, struct closing *closing, int fd, int flags);

/* Tells the user if the errno @code is that of a limit on watches. Returns the errno for @call. */
int closings_explain(const struct call *call, int code);

/* Makes the calls that are due. */
void closings_collect(struct closings *closings);

#endif
