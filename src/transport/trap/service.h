/*
 * A service answers some of the system calls that the trap catches. It says which in a table of
 * rules. Both the seccomp filter and the dispatch are made from that table.
 *
 * A handler reaches the caller's memory and descriptors through call->client. It returns the system
 * call's result, a negative errno, TRAP_LET_THROUGH or -EWAIT. After -EWAIT the trap parks the call
 * and later runs the handler again; only a fatal signal ends that wait. If a call has changed the
 * host, the trap answers it once the change has settled.
 */
#ifndef TRANSPORT_TRAP_SERVICE_H
#define TRANSPORT_TRAP_SERVICE_H

#include <fcntl.h>

#include "iface/call.h"

#define TRAP_ARG_COUNT 6
#define TRAP_CONDITIONS_MAX 2

/* This result makes the kernel carry the call out, as if it had not been trapped. */
#define TRAP_LET_THROUGH INT64_MIN

struct trap_service {
	const struct trap_service_ops *ops;
};

struct trap_service_ops {
	/* Whether this service gave out the socket with @inode. TRAP_TEST_OWN_FD needs it. */
	bool (*owns_socket)(struct trap_service *service, uint64_t inode);
	void (*free)(struct trap_service *service);
};

enum trap_test {
	TRAP_TEST_NONE,
	TRAP_TEST_VALUE, /* the argument equals the condition's value */
	TRAP_TEST_PARAMETER, /* the argument equals the parameter in the list of services */
	TRAP_TEST_OPEN_FLAGS, /* it equals the value but for O_LARGEFILE, which musl adds */
	TRAP_TEST_NOT_ZERO,
	TRAP_TEST_LACKS_BITS, /* the argument has none of the bits of the condition's value */
	TRAP_TEST_OWN_FD, /* the argument is a reserved descriptor that the service gave out */
	TRAP_TEST_OWN_MAIN_FD, /* the same, and its number is not a spare one (trap/reserved.h) */
	TRAP_TEST_OWN_FILE, /* the argument is a file that the service gave out (trap/files.h) */
};

/* A test of the lower 32 bits of an argument. */
struct trap_condition {
	enum trap_test test;
	unsigned int arg; /* counted from 0 */
	uint32_t value;
};

/* clang-format off */
#define TRAP_ARG_IS(index, wanted) { .test = TRAP_TEST_VALUE, .arg = (index), .value = (wanted) }
#define TRAP_ARG_IS_PARAMETER(index) { .test = TRAP_TEST_PARAMETER, .arg = (index) }
#define TRAP_ARG_IS_OPEN_FLAGS(index, flags) \
	{ .test = TRAP_TEST_OPEN_FLAGS, .arg = (index), .value = (flags) }
#define TRAP_ARG_IS_NOT_ZERO(index) { .test = TRAP_TEST_NOT_ZERO, .arg = (index) }
#define TRAP_ARG_LACKS(index, bits) \
	{ .test = TRAP_TEST_LACKS_BITS, .arg = (index), .value = (bits) }
#define TRAP_ARG_IS_OWN_FILE(index) { .test = TRAP_TEST_OWN_FILE, .arg = (index) }
#define TRAP_ARG_IS_OWN_FD(index) { .test = TRAP_TEST_OWN_FD, .arg = (index) }
#define TRAP_ARG_IS_OWN_MAIN_FD(index) { .test = TRAP_TEST_OWN_MAIN_FD, .arg = (index) }
/* clang-format on */

/* Where a call that takes a path has its arguments. */
struct trap_path_layout {
	uint8_t path; /* the position of the path */
	bool has_directory; /* the argument before the path is the directory at which it starts */
	uint8_t flags; /* the position of the AT_* flags, or 0 if the call has none */
	bool keeps_link; /* a symbolic link at the path's end is not followed */
	bool opens; /* the call opens the file, which waits if that is a FIFO */
};

static inline int trap_path_directory(const struct trap_path_layout *layout, const uint64_t *args)
{
	return layout->has_directory ? (int)args[layout->path - 1] : AT_FDCWD;
}

/* A table of rules ends with a NULL handler. The first rule that matches a call gets it. */
struct trap_rule {
	int nr; /* SYS_* */
	struct trap_condition when[TRAP_CONDITIONS_MAX]; /* all of them must hold */
	int64_t (*handle)(struct trap_service *service, struct call *call, const uint64_t *args);
	struct trap_path_layout layout; /* only for a call that takes a path */
	bool kernel_suffices; /* the call works without the service, so a miss gets no warning */
};

/* The rule that the call has matched. */
const struct trap_rule *trap_rule_of(const struct call *call);

/* The inode of the socket for which TRAP_TEST_OWN_FD held. */
uint64_t trap_socket_inode(const struct call *call);

/* The number that the socket has in the client. */
int trap_socket_number(const struct call *call);

/* Returns the inode number for any descriptor of the caller's, as in trap/descriptors.h; or 0. */
uint64_t trap_identify(struct call *call, int fd);

/* The same, for a rule that has not tested the descriptor. The two functions above then apply. */
uint64_t trap_identify_subject(struct call *call, int fd);

/* Whether that socket has a spare number, so that some of the calls on it are never trapped. */
bool trap_socket_is_spare(const struct call *call);

/*
 * Handlers that any service can use for the calls that copy a descriptor. The copy from dup() or
 * fcntl() gets a reserved number too. The user is told of a copy that is left without one.
 */
int64_t trap_on_dup(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t trap_on_dup2(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t trap_on_fcntl_dup(struct trap_service *service, struct call *call, const uint64_t *args);

/*
 * Gives the client a copy of our @fd at its lowest free number, as open() would, and answers the
 * call with that number. Returns the number or a negative errno.
 */
int trap_give_unreserved(struct call *call, int fd, bool close_on_exec);

/* The same, but the copy closes on exec, and the call is not answered. */
int trap_add_descriptor(struct call *call, int fd);

/* Whether the caller still waits. Only then is its thread id sure to be its own. */
bool trap_call_is_waiting(const struct call *call);

/*
 * A handler calls this first, if its waits are as those of a device in the kernel. A signal ends an
 * interruptible wait, and the call is then made again unless a handler lacks SA_RESTART.
 */
void trap_restart_after_signals(struct call *call);

/* Copies with process_vm_readv() or process_vm_writev(). Returns 0 or a negative errno. */
int trap_copy_memory(pid_t tid, bool to_client, const struct client_span *spans, size_t count);

/*
 * A handler calls this before it returns -EWAIT, if the kernel could as well do the waiting. The
 * call is then let through at any signal, and at the server's end.
 */
void trap_wait_for_kernel(struct call *call);

/* What a handler keeps from one attempt to the next, if it cannot simply be run again. */
struct trap_progress {
	/* Runs in the handler's place, and has the same results. */
	int64_t (*retry)(struct trap_progress *progress, struct call *call);
	void (*free)(struct trap_progress *progress);
};

/* A handler calls this before it returns -EWAIT. The trap frees @progress when the call is over. */
void trap_keep_progress(struct call *call, struct trap_progress *progress);

#endif
