/* Writing warnings without waiting, and without holding standard error open. */
#include "cli/warnings.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cli/inherited.h"
#include "session/streams.h"

#define PREFIX "rdmasim: warning: "
#define KEPT_SIZE_MAX (1 << 20)
#define FLUSH_PATIENCE_MS 500

static void output_ready(struct watch *watch, short events);

static struct {
	bool queueing;
	struct text kept; /* whole lines */
	size_t written; /* how much of @kept */
	struct watch output; /* its fd is -1 while nothing is kept */
	int path; /* an O_PATH descriptor of standard error, or -1 */
	bool let_go;
} warnings = {
	.output = { .fd = -1, .events = POLLOUT, .ready = output_ready },
	.path = -1,
};

static void discard_kept(void)
{
	int fd = take_fd(&warnings.output.fd);

	if (fd > STDERR_FILENO)
		close(fd);
	text_free(&warnings.kept);
	warnings.written = 0;
}

/* A line is shorter than PIPE_BUF, so a pipe that has any room takes all of it. */
static void write_kept(int patience_ms)
{
	struct pollfd room = { .fd = warnings.output.fd, .events = POLLOUT };

	while (warnings.written < warnings.kept.len) {
		const char *line = warnings.kept.data + warnings.written;
		ssize_t len;

		if (poll(&room, 1, patience_ms) != 1)
			return;
		len = write(room.fd, line, strcspn(line, "\n") + 1);
		if (len < 0 && errno == EAGAIN)
			return;
		if (len <= 0)
			break;
		warnings.written += len;
	}
	discard_kept();
}

static void output_ready(struct watch *watch, short events)
{
	write_kept(0);
}

void warnings_print(void *unused, const char *message)
{
	if (!warnings.queueing) {
		fprintf(stderr, PREFIX "%s\n", message);
		return;
	}
	if (warnings.output.fd < 0)
		warnings.output.fd = warnings.let_go ? streams_reopen(warnings.path) :
						       STDERR_FILENO;
	if (warnings.output.fd < 0 || warnings.kept.len >= KEPT_SIZE_MAX)
		return;
	text_printf(&warnings.kept, PREFIX "%s\n", message);
	if (warnings.kept.len >= KEPT_SIZE_MAX)
		text_put(&warnings.kept,
			 PREFIX "standard error was not read, so further warnings were dropped\n");
	write_kept(0);
}

int warnings_begin(struct loop *loop, struct rdmasim_error *err)
{
	if (loop_add(loop, &warnings.output) < 0)
		return error_no_memory(err);
	warnings.queueing = true;
	return 0;
}

void warnings_flush(void)
{
	write_kept(FLUSH_PATIENCE_MS);
	discard_kept();
}

void warnings_end(void)
{
	AUTO(close) int reopened = -1;

	warnings_flush();
	warnings.queueing = false;
	if (warnings.let_go)
		reopened = streams_reopen(warnings.path);
	if (reopened >= 0)
		dup2(reopened, STDERR_FILENO);
}

static void find_path(void)
{
	if (warnings.path < 0 && !warnings.let_go)
		warnings.path = open("/proc/self/fd/2", O_PATH | O_CLOEXEC);
}

int warnings_pipe(void)
{
	AUTO(close) int trial = -1;
	struct stat status;

	if (fstat(STDERR_FILENO, &status) < 0 || !S_ISFIFO(status.st_mode))
		return -1;
	find_path();
	/* A pipe that another user has made cannot be opened. */
	trial = streams_reopen(warnings.path);
	return trial >= 0 ? warnings.path : -1;
}

void warnings_let_go(void)
{
	find_path();
	warnings.let_go = true;
	if (warnings.output.fd == STDERR_FILENO)
		warnings.output.fd = streams_reopen(warnings.path);
	if (warnings.output.fd < 0)
		discard_kept();
	inherited_close(STDERR_FILENO);
}
