/* Collecting what a process writes to a pipe. */
#ifndef SWEEP_READER_H
#define SWEEP_READER_H

#include "base/error.h"
#include "base/loop.h"
#include "base/text.h"

#define OUTPUT_SIZE_MAX (16 << 20)

/* It starts as { 0 }, and must not move while it is open. */
struct reader {
	struct watch watch;
	struct loop *loop; /* NULL unless it is open */
	struct text text;
	bool cut; /* there was more than the limit, so the middle is missing */
};

/* Forgets any earlier text. Returns the pipe's end for the writer, which the caller closes. */
int reader_open(struct reader *reader, struct loop *loop, struct rdmasim_error *err);

/* Takes what has been written so far. */
void reader_drain(struct reader *reader);

/* Whether any process may still write. */
static inline bool reader_is_open(const struct reader *reader)
{
	return reader->loop && reader->watch.fd >= 0;
}

/* Drains the pipe and closes it. The text stays. */
void reader_close(struct reader *reader);

#endif
