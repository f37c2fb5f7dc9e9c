/* What the server and its tracer (trap/tracer.h) tell each other. */
#ifndef TRANSPORT_TRAP_ERRAND_H
#define TRANSPORT_TRAP_ERRAND_H

#include <stdatomic.h>

#include "transport/trap/files.h"
#include "transport/trap/trap.h"

enum errand_kind {
	ERRAND_INJECT, /* give the caller a descriptor, as in struct injection */
	ERRAND_CHANGE_DIRECTORY, /* to the directory that comes with the errand */
	ERRAND_REDIRECT, /* make the call @redirection in place of the trapped one */
	ERRAND_WATCH, /* let the call through; it copies a file to an unreserved number */
	ERRAND_LET_GO, /* stop tracing @other, and then let the call through */
	ERRAND_DECLARE_SERVER, /* let @other pass Yama's check, and then call again */
};

/* It is the blob of a message. The reply has the result as its code, and @id as its blob. */
struct errand {
	enum errand_kind kind;
	uint64_t id; /* of the caller's notification */
	pid_t tid;
	uint64_t awaited_until; /* the real time after which the server may have gone on */

	pid_t other;
	int client_fd;
	bool close_on_exec, is_file;
	uint32_t least;
	struct trap_redirection redirection;
};

#define BOARD_ROWS 16384
#define BOARD_COLUMNS 8

/* Memory that both processes share. */
struct tracer_board {
	/* The tracer writes these. */
	_Atomic uint64_t generation; /* counts the threads' beginnings, ends and execs */
	_Atomic bool has_let_go;

	/* The server sets this thread, and the tracer clears it at its exec (trap/unreadable.h). */
	_Atomic pid_t unreadable;

	/* The server has answered every call before the oldest, and taken none after the latest. */
	_Atomic uint64_t oldest_call, latest_call;

	/* The server writes the inodes of the open files here, each in the row that it gives. */
	_Atomic uint64_t files[BOARD_ROWS][BOARD_COLUMNS];
};

/* Returns the cell that holds @wanted, in the row of @inode, or NULL. A free cell holds 0. */
static inline _Atomic uint64_t *board_find(struct tracer_board *board, uint64_t inode,
					   uint64_t wanted)
{
	for (size_t i = 0; i < BOARD_COLUMNS; i++)
		if (board->files[inode % BOARD_ROWS][i] == wanted)
			return &board->files[inode % BOARD_ROWS][i];
	return NULL;
}

/* tracer_loop.c: all that the tracer's process does. Its first message says whether it traces. */
_Noreturn void tracer_main(const struct trap_options *options, struct tracer_board *board,
			   int listener, int socket, pid_t first_client);

#endif
