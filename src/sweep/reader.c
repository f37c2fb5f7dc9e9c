/* Of too long an output the start is kept, and the end, where a traceback would be. */
#include "sweep/reader.h"

#include <fcntl.h>

#define PIPE_SIZE (64 << 10)
#define KEPT_START (OUTPUT_SIZE_MAX / 2)
#define KEPT_END (1 << 20)

/* A writer that never pauses must not keep a drain from ending. */
#define DRAINING_READS_MAX 64

/* Returns whether there may be more to read now. */
static bool read_some(struct reader *reader)
{
	struct text *text = &reader->text;
	char buffer[PIPE_SIZE];
	ssize_t len;

	if (reader->watch.fd < 0)
		return false;
	len = read(reader->watch.fd, buffer, sizeof(buffer));
	if (len == 0)
		close(take_fd(&reader->watch.fd));
	if (len <= 0)
		return false;
	text_append(text, buffer, len);
	if (text->len > OUTPUT_SIZE_MAX) {
		memmove(text->data + KEPT_START, text->data + text->len - KEPT_END, KEPT_END);
		text_truncate(text, KEPT_START + KEPT_END);
		reader->cut = true;
	}
	return true;
}

static void pipe_ready(struct watch *watch, short events)
{
	read_some(container_of(watch, struct reader, watch));
}

int reader_open(struct reader *reader, struct loop *loop, struct rdmasim_error *err)
{
	int ends[2];

	text_truncate(&reader->text, 0);
	reader->cut = false;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	reader->watch = (struct watch){ .fd = ends[0], .events = POLLIN, .ready = pipe_ready };
	if (loop_add(loop, &reader->watch) < 0) {
		close(ends[0]);
		close(ends[1]);
		return error_no_memory(err);
	}
	reader->loop = loop;
	return ends[1];
}

void reader_drain(struct reader *reader)
{
	for (int reads = 0; reader->loop && reads < DRAINING_READS_MAX; reads++)
		if (!read_some(reader))
			return;
}

void reader_close(struct reader *reader)
{
	if (!reader->loop)
		return;
	reader_drain(reader);
	if (reader->watch.fd >= 0)
		close(take_fd(&reader->watch.fd));
	loop_remove(TAKE(reader->loop), &reader->watch);
}
