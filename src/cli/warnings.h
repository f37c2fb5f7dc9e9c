/*
 * A host's warnings, on standard error. A process that serves must not wait for whoever reads
 * them, so between warnings_begin() and warnings_end() those that do not fit are kept for later.
 */
#ifndef CLI_WARNINGS_H
#define CLI_WARNINGS_H

#include "base/error.h"
#include "base/loop.h"

/* It has the form that rdmasim_host_on_warning() takes. */
void warnings_print(void *unused, const char *message);

int warnings_begin(struct loop *loop, struct rdmasim_error *err);

/* Writes the warnings that were kept, for as long as their reader makes progress. */
void warnings_flush(void);

/* Flushes, and lets standard error take messages again if it was let go of. */
void warnings_end(void);

/* An O_PATH descriptor of standard error if that is a pipe which can be opened again, or -1. */
int warnings_pipe(void);

/* Closes standard error. It is opened again for each warning, if that can be done. */
void warnings_let_go(void);

#endif
