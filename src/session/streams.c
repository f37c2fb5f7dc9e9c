/* A command's standard descriptors. */
#include "session/streams.h"

#include <fcntl.h>

#include "base/path.h"

static bool is_open(int fd)
{
	return fcntl(fd, F_GETFD) >= 0;
}

static int open_stream(struct streams *streams, int standard_fd, int given_fd)
{
	streams->sources[standard_fd] = fcntl(given_fd, F_DUPFD_CLOEXEC, STREAM_COUNT);
	if (streams->sources[standard_fd] < 0)
		return last_error();
	if (is_open(standard_fd))
		return 0;
	streams->placeholders[standard_fd] = fcntl(given_fd, F_DUPFD_CLOEXEC, standard_fd);
	if (streams->placeholders[standard_fd] < 0)
		return last_error();
	return 0;
}

int streams_open(struct streams *streams, const struct rdmasim_run_options *options,
		 struct rdmasim_error *err)
{
	const struct {
		const char *option;
		int fd; /* 0: the command inherits the stream */
	} given[STREAM_COUNT] = {
		[STDIN_FILENO] = { .option = "input_fd", .fd = options->input_fd },
		[STDOUT_FILENO] = { .option = "output_fd", .fd = options->output_fd },
		[STDERR_FILENO] = { .option = "error_fd", .fd = options->error_fd },
	};

	/* All are checked before any is copied, since a copy could take a closed one's number. */
	for (int i = 0; i < STREAM_COUNT; i++) {
		streams->sources[i] = -1;
		streams->placeholders[i] = -1;
		if (given[i].fd != 0 && !is_open(given[i].fd))
			return error_set(err, -EBADF, "%s is %d, which is not an open descriptor",
					 given[i].option, given[i].fd);
	}
	for (int i = 0; i < STREAM_COUNT; i++) {
		int ret;

		if (given[i].fd == 0)
			continue;
		ret = open_stream(streams, i, given[i].fd);
		if (ret < 0) {
			streams_close(streams);
			return error_set(err, ret, "cannot copy %s: %s", given[i].option,
					 strerror(-ret));
		}
	}
	return 0;
}

void streams_install(const struct streams *streams)
{
	for (int i = 0; i < STREAM_COUNT; i++)
		if (streams->sources[i] >= 0)
			dup2(streams->sources[i], i);
}

void streams_close(struct streams *streams)
{
	for (int i = 0; i < STREAM_COUNT; i++) {
		if (streams->sources[i] >= 0)
			close(take_fd(&streams->sources[i]));
		if (streams->placeholders[i] >= 0)
			close(take_fd(&streams->placeholders[i]));
	}
}

int streams_reopen(int fd)
{
	return open(path_of_descriptor(fd).text,
		    O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}
