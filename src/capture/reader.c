/*
 * Reads that may hang. Firmware can keep a caller in the kernel for good, and no signal frees the
 * caller, so a child process does each read and each request. A child that is late is left
 * behind, and the next job starts another child.
 */
#include "capture/reader.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/nlmsg.h"
#include "base/time.h"
#include "model/config.h"

#define REPLIES_SIZE_MAX (4 << 20)
#define DATAGRAM_SIZE_MAX 65536
#define CHUNK_SIZE 4096
#define ANY_READ_PERMISSION (S_IRUSR | S_IRGRP | S_IROTH)

enum job_kind { JOB_READ, JOB_NETLINK, JOB_RTNETLINK, JOB_ETHTOOL };

/* What the parent sends to the child. */
struct job {
	enum job_kind kind;
	uint32_t len;
	char data[PATH_MAX]; /* a path, a netlink message or a question for ethtool */
};

/* What the child sends back. @len bytes of content follow. */
struct outcome {
	int error;
	mode_t mode;
	uint32_t len;
};

/* The child's side. */

static int read_whole_file(int root, const char *path, mode_t *mode, struct text *content)
{
	AUTO(close) int fd = -1;
	struct stat status;

	if (fstatat(root, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return last_error();
	*mode = status.st_mode;
	if (!S_ISREG(status.st_mode) || !(status.st_mode & ANY_READ_PERMISSION))
		return -EACCES;
	fd = openat(root, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return last_error();
	return text_read(content, fd, FILE_SIZE_MAX);
}

/* Collects the kernel's messages, up to the acknowledgement or the end of the dump. */
static int collect_replies(int fd, struct text *replies)
{
	static uint32_t datagram[DATAGRAM_SIZE_MAX / sizeof(uint32_t)];

	while (replies->len < REPLIES_SIZE_MAX) {
		const struct nlmsghdr *message = (const struct nlmsghdr *)datagram;
		int left = recv(fd, datagram, sizeof(datagram), 0);

		if (left <= 0)
			return last_error();
		for (; nlmsg_ok(message, left); message = nlmsg_next(message, &left)) {
			if (message->nlmsg_type == NLMSG_ERROR) {
				const struct nlmsgerr *ack = nlmsg_payload(message);

				return ack->error;
			}
			if (message->nlmsg_type == NLMSG_DONE)
				return text_status(replies);
			text_append(replies, message, NLMSG_ALIGN(message->nlmsg_len));
		}
	}
	return -EFBIG;
}

static int ask_kernel(const struct job *job, int protocol, struct text *replies)
{
	AUTO(close) int fd = socket(AF_NETLINK, SOCK_RAW, protocol);

	if (fd < 0 || send(fd, job->data, job->len, 0) < 0)
		return last_error();
	return collect_replies(fd, replies);
}

/* The kernel writes as many counters as there are by now, so the buffer has room to spare. */
static int ask_ethtool(const struct job *job, struct text *reply)
{
	AUTO(close) int fd = socket(AF_INET, SOCK_DGRAM, 0);
	AUTO(free) char *buffer = NULL;
	struct ethtool_question question;
	struct ifreq request = { 0 };

	if (fd < 0)
		return last_error();
	memcpy(&question, job->data, sizeof(question));
	if (question.size > REPLIES_SIZE_MAX / 2)
		return -EFBIG;
	buffer = calloc(1, REPLIES_SIZE_MAX);
	if (!buffer)
		return -ENOMEM;
	memcpy(buffer, question.words, sizeof(question.words));
	copy_string(request.ifr_name, sizeof(request.ifr_name), question.netdev);
	request.ifr_data = buffer;
	if (ioctl(fd, SIOCETHTOOL, &request) < 0)
		return last_error();
	return text_append(reply, buffer, question.size);
}

static _Noreturn void serve_jobs(int root, int parent)
{
	struct text content = { 0 };
	struct job job;

	/* A child that hangs must not keep the program's standard streams open. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fd != root && fd != parent)
			close(fd);
	while (recv(parent, &job, sizeof(job), MSG_WAITALL) == sizeof(job)) {
		struct outcome outcome = { 0 };

		text_truncate(&content, 0);
		if (job.kind == JOB_READ)
			outcome.error = read_whole_file(root, job.data, &outcome.mode, &content);
		else if (job.kind == JOB_NETLINK)
			outcome.error = ask_kernel(&job, NETLINK_RDMA, &content);
		else if (job.kind == JOB_RTNETLINK)
			outcome.error = ask_kernel(&job, NETLINK_ROUTE, &content);
		else
			outcome.error = ask_ethtool(&job, &content);
		if (!outcome.error)
			outcome.len = content.len;
		send(parent, &outcome, sizeof(outcome), MSG_NOSIGNAL);
		send(parent, text_string(&content), outcome.len, MSG_NOSIGNAL);
	}
	_exit(0);
}

/* The parent's side. */

static int start_child(struct reader *reader)
{
	enum { PARENT_END, CHILD_END };
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -ECHILD;
	pid = fork();
	if (pid == 0) {
		close(ends[PARENT_END]);
		serve_jobs(reader->root, ends[CHILD_END]);
	}
	close(ends[CHILD_END]);
	if (pid < 0) {
		close(ends[PARENT_END]);
		return -ECHILD;
	}
	reader->pid = pid;
	reader->socket = ends[PARENT_END];
	return 0;
}

static void kill_child(struct reader *reader, int wait_flags)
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
	kill_child(reader, 0);
}

static int exchange_with_child(struct reader *reader, const struct job *job,
			       struct outcome *outcome, struct text *content)
{
	struct pollfd ready = { .fd = reader->socket, .events = POLLIN };
	const struct timespec timeout = timespec_from_ns(reader->timeout_ns);
	size_t left;

	if (send(reader->socket, job, sizeof(*job), MSG_NOSIGNAL) < 0)
		return -ECHILD;
	if (ppoll(&ready, 1, &timeout, NULL) == 0)
		return -ETIMEDOUT;
	if (recv(reader->socket, outcome, sizeof(*outcome), MSG_WAITALL) != sizeof(*outcome))
		return -ECHILD;

	left = outcome->len;
	while (left) {
		char chunk[CHUNK_SIZE];
		ssize_t received = recv(reader->socket, chunk, MIN(left, sizeof(chunk)), 0);

		if (received <= 0 || text_append(content, chunk, received) < 0)
			return -ECHILD;
		left -= received;
	}
	return 0;
}

static int run_job(struct reader *reader, enum job_kind kind, const void *data, size_t len,
		   struct outcome *outcome, struct text *content)
{
	struct job job = { .kind = kind, .len = len };
	int ret;

	if (len >= sizeof(job.data))
		return -ENAMETOOLONG;
	memcpy(job.data, data, len);
	if (!reader->pid && start_child(reader) < 0)
		return -ECHILD;
	ret = exchange_with_child(reader, &job, outcome, content);
	if (ret < 0) {
		/* The child may be stuck in the kernel, so it is not waited for. */
		kill_child(reader, WNOHANG);
		return ret;
	}
	return outcome->error;
}

int reader_read(struct reader *reader, const char *path, mode_t *mode, struct text *content)
{
	struct outcome outcome = { 0 };
	int ret = run_job(reader, JOB_READ, path, strlen(path), &outcome, content);

	*mode = outcome.mode;
	return ret;
}

int reader_ask_netlink(struct reader *reader, const void *message, size_t len, struct text *replies)
{
	struct outcome outcome = { 0 };

	return run_job(reader, JOB_NETLINK, message, len, &outcome, replies);
}

int reader_ask_rtnetlink(struct reader *reader, const void *message, size_t len,
			 struct text *replies)
{
	struct outcome outcome = { 0 };

	return run_job(reader, JOB_RTNETLINK, message, len, &outcome, replies);
}

int reader_ask_ethtool(struct reader *reader, const struct ethtool_question *question,
		       struct text *reply)
{
	struct outcome outcome = { 0 };

	return run_job(reader, JOB_ETHTOOL, question, sizeof(*question), &outcome, reply);
}
