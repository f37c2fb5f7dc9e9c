/*
 * What the trap offers to a service that serves paths and files. Most of it needs the tracer
 * (trap/tracer.h), which such a trap has where tracing is possible.
 *
 * A file is a socket, pipe or memfd that a service gives out in place of one. Its rules test it
 * with TRAP_TEST_OWN_FILE, which holds at any number in a traced client.
 */
#ifndef TRANSPORT_TRAP_FILES_H
#define TRANSPORT_TRAP_FILES_H

#include <limits.h>

#include "transport/trap/service.h"

/* What the trap and its tracer have been told of a file. It starts as { 0 }. */
struct trap_file {
	_Atomic uint64_t *cell;
	struct trap *polling_under; /* see trap_expect_polling() */
};

/* Makes the file with @inode known to the tracer. Returns 0 or -ENFILE. */
int trap_add_file(const struct call *call, uint64_t inode, struct trap_file *file);

/* Says that clients may poll memory, and so keep their CPUs busy, until the file is removed. */
void trap_expect_polling(const struct call *call, struct trap_file *file);

/* This must come before the trap's end. */
void trap_remove_file(struct trap_file *file);

/* As client_ops.give_descriptor(), but the file gets an unreserved number if it must. */
int trap_give_file(struct call *call, int fd, bool close_on_exec);

/* The same, but it has no last resort of a number at which no call would be trapped. */
int trap_give_device(struct call *call, int fd, bool close_on_exec);

/* Handlers for the calls that copy a file. */
int64_t trap_on_dup_file(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t trap_on_dup2_file(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t trap_on_fcntl_dup_file(struct trap_service *service, struct call *call,
			       const uint64_t *args);

/*
 * Reads a path of the caller's into @path, which has PATH_MAX bytes. Returns 0 or a negative errno.
 * If the caller has just been killed, the path may be another process's.
 */
int trap_read_path(struct call *call, uint64_t address, char *path);

/*
 * Reads where /proc says that the caller's @fd leads, or with AT_FDCWD its working directory.
 * @target has PATH_MAX bytes. Returns 0 or a negative errno.
 */
int trap_read_link(struct call *call, int fd, char *target);

/* Says that /proc has refused us the caller, which therefore sees the machine alone. */
void trap_note_unreadable(const struct call *call);

/* A system call that the caller makes, with its own rights, in place of the trapped one. */
struct trap_redirection {
	int nr;
	uint64_t args[TRAP_ARG_COUNT];
	unsigned int path_arg; /* this argument will point to a copy of @path */
	char path[PATH_MAX];
};

/* Each answers the call and returns true, or returns false if the caller is not traced. */
bool trap_redirect(struct call *call, const struct trap_redirection *redirection);
bool trap_change_directory(struct call *call, int our_directory);

#endif
