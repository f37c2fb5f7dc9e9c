/*
 * Reads that may hang. Firmware can keep a caller in the kernel for good, and no signal frees it,
 * so a child process does each read and each netlink request. One that is late is left behind, and
 * the next request starts another.
 */
#include <fcntl.h>
#include <libmnl/libmnl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "capture/snapshot.h"

#define REPLIES_SIZE_MAX (4 << 20)

enum job { JOB_READ, JOB_NETLINK };

struct request {
	uint32_t job, len;
	char data[PATH_MAX];
};

struct answer {
	int32_t error;
	uint32_t mode, len;
};

static int read_whole(int root, const char *path, uint32_t *mode, struct text *content)
{
	AUTO(close) int fd = -1;
	struct stat status;

	if (fstatat(root, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return last_error();
	*mode = status.st_mode;
	if (!S_ISREG(status.st_mode) || !(status.st_mode & 0444))
		return -EACCES;
	fd = openat(root, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	return fd < 0 ? last_error() : text_read(content, fd, FILE_SIZE_MAX);
}

/* Collects the answer's messages, up to the acknowledgement or the end of the dump. */
static int converse(int fd, const struct request *request, struct text *replies)
{
	static uint32_t block[16384];

	if (send(fd, request->data, request->len, 0) < 0)
		return last_error();
	while (replies->len < REPLIES_SIZE_MAX) {
		int len = recv(fd, block, sizeof(block), 0);

		if (len <= 0)
			return last_error();
		for (const struct nlmsghdr *message = (void *)block; mnl_nlmsg_ok(message, len);
		     message = mnl_nlmsg_next(message, &len)) {
			if (message->nlmsg_type == NLMSG_ERROR)
				return *(int *)mnl_nlmsg_get_payload(message);
			if (message->nlmsg_type == NLMSG_DONE)
				return text_status(replies);
			text_append(replies, message, NLMSG_ALIGN(message->nlmsg_len));
		}
	}
	return -EFBIG;
}

static int ask(const struct request *request, struct text *replies)
{
	AUTO(close) int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);

	return fd < 0 ? last_error() : converse(fd, request, replies);
}

/* It lets go of the standard streams, so that nobody who reads them waits for it. */
static _Noreturn void serve(int root, int peer)
{
	struct text content = { 0 };
	struct request request;

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fd != root && fd != peer)
			close(fd);
	while (recv(peer, &request, sizeof(request), MSG_WAITALL) == sizeof(request)) {
		struct answer answer = { 0 };

		text_truncate(&content, 0);
		answer.error = request.job == JOB_READ ?
			read_whole(root, request.data, &answer.mode, &content) :
			ask(&request, &content);
		answer.len = answer.error ? 0 : content.len;
		send(peer, &answer, sizeof(answer), MSG_NOSIGNAL);
		send(peer, text_string(&content), answer.len, MSG_NOSIGNAL);
	}
	_exit(0);
}

static int start(struct reader *reader)
{
	int pair[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return -ECHILD;
	pid = fork();
	close(pair[pid > 0]);
	if (pid == 0)
		serve(reader->root, pair[1]);
	if (pid < 0) {
		close(pair[1]);
		return -ECHILD;
	}
	reader->pid = pid;
	reader->socket = pair[0];
	return 0;
}

static void end(struct reader *reader, int wait_flags)
{
	if (!reader->pid)
		return;
	kill(reader->pid, SIGKILL);
	waitpid(reader->pid, NULL, wait_flags);
	close(reader->socket);
	reader->pid = 0;
}

void reader_stop(struct reader *reader)
{
	end(reader, 0);
}

static int receive(struct reader *reader, struct answer *answer, struct text *content)
{
	struct pollfd ready = { reader->socket, POLLIN };
	struct timespec patience = { reader->timeout / NS_PER_S, reader->timeout % NS_PER_S };
	char block[4096];

	if (ppoll(&ready, 1, &patience, NULL) == 0)
		return -ETIMEDOUT;
	if (recv(reader->socket, answer, sizeof(*answer), MSG_WAITALL) != sizeof(*answer))
		return -ECHILD;
	for (size_t left = answer->len; left;) {
		ssize_t got = recv(reader->socket, block, MIN(left, sizeof(block)), 0);

		if (got <= 0 || text_append(content, block, got) < 0)
			return -ECHILD;
		left -= got;
	}
	return 0;
}

static int order(struct reader *reader, enum job job, const void *data, size_t len, mode_t *mode,
		 struct text *content)
{
	struct request request = { job, len };
	struct answer answer = { 0 };
	int ret;

	if (len >= sizeof(request.data))
		return -ENAMETOOLONG;
	memcpy(request.data, data, len);
	if (!reader->pid && start(reader) < 0)
		return -ECHILD;
	ret = send(reader->socket, &request, sizeof(request), MSG_NOSIGNAL) < 0 ?
		-ECHILD :
		receive(reader, &answer, content);
	if (ret < 0)
		end(reader, WNOHANG);
	*mode = answer.mode;
	return ret ?: answer.error;
}

int reader_read(struct reader *reader, const char *path, mode_t *mode, struct text *content)
{
	return order(reader, JOB_READ, path, strlen(path), mode, content);
}

int reader_ask_netlink(struct reader *reader, const void *request, size_t len, struct text *replies)
{
	mode_t unused;

	return order(reader, JOB_NETLINK, request, len, &unused, replies);
}
