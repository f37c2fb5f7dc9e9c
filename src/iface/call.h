/*
 * A call is one request to a host: a read of a file, a netlink message, an action. It is passed
 * down as an argument, and says who asks and whether they can wait.
 *
 * Nothing sleeps. A function that would have to wait returns -EWAIT instead, before it has changed
 * anything. Whoever made the call then parks it (iface/wait.h), and later makes the same request
 * again with the same struct call.
 */
#ifndef IFACE_CALL_H
#define IFACE_CALL_H

#include <sys/types.h>

#include "base/time.h"

#define EWAIT 4000 /* larger than any errno */

struct call;
struct wait_queue;

/* Who makes a call. */
struct caller {
	bool admin; /* counts as root on the simulated host */
	bool compat; /* is in another network namespace, as a container is */
	pid_t pid; /* the calling thread, or 0 if it is not known */
	uint64_t netns; /* the inode number of its network namespace, or 0 if it is not known */
};

/* A range of the client's memory, and the server's buffer for it. */
struct client_span {
	uint64_t address;
	void *data;
	size_t len;
};

enum namespace_key { NAMESPACE_BY_DESCRIPTOR, NAMESPACE_BY_PROCESS };

/*
 * What a transport can find out about, or do to, the process that made a call. Only a trapped
 * system call has them. Any other call's client is NULL.
 */
struct client_ops {
	/*
	 * Finds the network namespace that the client names by @number, for something to be moved
	 * there. *@netns becomes its inode number, or 0 if it is the host's. Returns 0 or an errno.
	 */
	int (*find_namespace)(struct call *call, enum namespace_key key, int number,
			      uint64_t *netns);

	/* Whether the machine has an interface called @name in the client's network namespace. */
	bool (*has_interface)(struct call *call, const char *name);

	/* Each copies up to IOV_MAX spans. Returns 0, -EFAULT, or why the client is unreachable. */
	int (*read_memory)(struct call *call, const struct client_span *spans, size_t count);
	int (*write_memory)(struct call *call, const struct client_span *spans, size_t count);

	/*
	 * Gives the client a copy of our @fd. Returns its number there, or a negative errno. Either
	 * must become the call's result, for the client may have been told it already.
	 */
	int (*give_descriptor)(struct call *call, int fd, bool close_on_exec);
};

enum call_mode {
	CALL_NO_WAIT, /* delays are skipped */
	CALL_MAY_WAIT, /* a delay gives -EWAIT */
	CALL_PEEK, /* as CALL_NO_WAIT, and the call is not recorded and bypasses caches */
	CALL_INSPECT, /* as CALL_PEEK, and no fault applies and no namespace hides a device */
};

#define CALL_TRIGGERS_MAX 6 /* the uses of any others are kept in the host's log of hits */

/* A call's uses of one fault, which count from 0. Those that were hits follow one another. */
struct call_uses {
	uint64_t trigger; /* the serial number of a trigger in model/hits.h, or 0 */
	uint32_t reached; /* how many uses the current attempt has made */
	uint32_t counted; /* how many uses any attempt has made */
	uint32_t first_hit, end_of_hits;
};

/* What a call remembers from one attempt to the next. It starts as zeros. */
struct call_attempts {
	uint64_t first_wait; /* the real time at which the call first met a delay, or 0 */
	uint64_t delays; /* the sum of the delays that the current attempt has met */
	uint32_t gates; /* how many gates the current attempt has reached */
	uint32_t gates_recorded; /* how many gates earlier attempts reached, and so recorded */
	uint32_t retries; /* how many attempts came before the current one */
	struct call_uses uses[CALL_TRIGGERS_MAX];
	uint64_t overflow; /* the id of the call's struct overflow in model/hits.h, or 0 */
};

struct call {
	struct caller who;
	const struct client_ops *client; /* NULL if no process stands behind the call */
	enum call_mode mode;

	/* Whatever returns -EWAIT sets these. */
	uint64_t retry_at; /* the real time at which to try again, or NEVER */
	bool interruptible; /* any signal ends the wait, and not only a fatal one */
	bool retry_when_settled; /* the call has changed the host; this replaces @retry_at, once */

	struct call_attempts attempts;

	/* These belong to iface/wait.c. */
	struct wait_queue *queue; /* NULL unless the call is parked */
	struct call *previous, *next;
	void (*resume)(struct call *call);
	bool awaits_settling;
	uint64_t parked_in_round;
};

/* A call that rdmasim makes for its own purposes, with an administrator's rights. */
#define OWN_CALL(call_mode) (&(struct call){ .who.admin = true, .mode = (call_mode) })

/* Whether the call is recorded and may use caches, as a program's own request is. */
static inline bool call_is_recorded(const struct call *call)
{
	return call->mode == CALL_NO_WAIT || call->mode == CALL_MAY_WAIT;
}

/* Marks the work so far as done for good. Delays that the call meets later start afresh. */
static inline void call_finish_step(struct call *call)
{
	call->attempts = (struct call_attempts){ 0 };
}

/* A copy of @call for work that must run to its end, because it could not be repeated. */
static inline struct call call_without_waiting(const struct call *call)
{
	struct call copy = { .who = call->who, .client = call->client, .mode = call->mode };

	if (copy.mode == CALL_MAY_WAIT)
		copy.mode = CALL_NO_WAIT;
	return copy;
}

/* A new call by the thread @pid, which has the rights of @who. @pid may be 0. */
static inline struct call call_by_thread(struct caller who, pid_t pid, enum call_mode mode)
{
	who.pid = pid;
	return (struct call){ .who = who, .mode = mode };
}

/* Copies @len bytes from @address in the client's memory. */
static inline int call_read_memory(struct call *call, uint64_t address, void *data, size_t len)
{
	const struct client_span span = { .address = address, .data = data, .len = len };

	return call->client->read_memory(call, &span, 1);
}

/* Copies @len bytes to @address in the client's memory. */
static inline int call_write_memory(struct call *call, uint64_t address, const void *data,
				    size_t len)
{
	const struct client_span span = { .address = address, .data = (void *)data, .len = len };

	return call->client->write_memory(call, &span, 1);
}

#endif
