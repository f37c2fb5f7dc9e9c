/*
 * Clients, through /proc and process_vm_readv(), which a stock container allows. Nothing here
 * asks a client's file for anything: it could be on our own mount, and we would deadlock.
 */
#include "base/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/textfile.h"

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

static int transferred(ssize_t done, const struct iovec *spans, size_t count)
{
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += spans[i].iov_len;
	if (done < 0)
		return last_error();
	return (size_t)done == total ? 0 : -EFAULT;
}

int process_read_many(pid_t tid, const struct iovec *local, size_t locals,
		      const struct iovec *remote, size_t remotes)
{
	return transferred(process_vm_readv(tid, local, locals, remote, remotes, 0), local, locals);
}

int process_write_many(pid_t tid, const struct iovec *local, const struct iovec *remote,
		       size_t count)
{
	return transferred(process_vm_writev(tid, local, count, remote, count, 0), local, count);
}

int process_read(pid_t tid, uint64_t address, void *data, size_t len)
{
	struct iovec remote = remote_span(address, len);

	return process_read_many(tid, &(struct iovec){ data, len }, 1, &remote, 1);
}

int process_write(pid_t tid, uint64_t address, const void *data, size_t len)
{
	struct iovec remote = remote_span(address, len);

	return process_write_many(tid, &(struct iovec){ (void *)data, len }, &remote, 1);
}

static bool read_status(pid_t tid, struct text *status)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	return textfile_read(path, status, NULL) == 0;
}

/* The last number on the line that starts with @key. */
static uint64_t status_field(const struct text *status, const char *key, int base)
{
	const char *line = strstr(text_string(status), key);
	const char *end = line ? strchrnul(line + 1, '\n') : NULL;
	const char *tab = line ? memrchr(line, '\t', end - line) : NULL;

	return tab ? strtoull(tab, NULL, base) : 0;
}

pid_t process_own_id(pid_t tid)
{
	AUTO(text_free) struct text status = { 0 };
	pid_t id;

	read_status(tid, &status);
	id = (pid_t)status_field(&status, "\nNStgid:", 10);
	return id ?: (pid_t)status_field(&status, "\nTgid:", 10);
}

int process_cpu(pid_t tid)
{
	AUTO(text_free) struct text stat = { 0 };
	const char *field;
	char path[48];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", tid, tid);
	textfile_read(path, &stat, NULL);
	/* It is field 39, and the name, which may hold anything, is field 2. */
	field = strrchr(text_string(&stat), ')');
	for (int number = 2; field && number < 39; number++)
		field = strchr(field + 1, ' ');
	return field ? (int)strtol(field, NULL, 10) : -1;
}

bool process_is_dying(pid_t tid)
{
	const uint64_t harmless = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) |
		SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) |
		SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU);
	AUTO(text_free) struct text status = { 0 };
	uint64_t pending, spared;

	if (!read_status(tid, &status))
		return true;
	pending = status_field(&status, "\nSigPnd:", 16) | status_field(&status, "\nShdPnd:", 16);
	spared = status_field(&status, "\nSigBlk:", 16) | status_field(&status, "\nSigIgn:", 16) |
		status_field(&status, "\nSigCgt:", 16);
	return pending & ~spared & ~harmless;
}

int process_borrow(pid_t tid, int fd)
{
	AUTO(text_free) struct text status = { 0 };
	AUTO(close) int process = -1;
	long copy;

	read_status(tid, &status);
	process = (int)syscall(SYS_pidfd_open, (pid_t)status_field(&status, "\nTgid:", 10), 0);
	copy = process < 0 ? -1 : syscall(SYS_pidfd_getfd, process, fd, 0);
	return copy < 0 ? last_error() : (int)copy;
}

void descriptors_close(struct descriptors *table)
{
	if (table->dir >= 0)
		close(table->dir);
	*table = (struct descriptors){ 0, -1 };
}

/* For a process that is not dumpable: its /proc/TID/fd is shut even to its namespace's owner. */
static int identify_borrowed(pid_t tid, int fd, uint64_t *inode)
{
	AUTO(close) int copy = process_borrow(tid, fd);
	socklen_t len = sizeof(int);
	struct stat status;
	int domain;

	if (copy < 0)
		return copy == -EBADF ? -EBADF : -EACCES;
	if (getsockopt(copy, SOL_SOCKET, SO_DOMAIN, &domain, &len) < 0 || fstat(copy, &status) < 0)
		return 0;
	*inode = status.st_ino;
	return 1;
}

int descriptors_identify(struct descriptors *table, pid_t tid, int fd, uint64_t *inode)
{
	bool reused = table->tid == tid;
	char text[48];
	ssize_t len;

	if (!reused) {
		descriptors_close(table);
		snprintf(text, sizeof(text), "/proc/%d/fd", tid);
		table->dir = open(text, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (table->dir < 0)
			return last_error();
		table->tid = tid;
	}
	snprintf(text, sizeof(text), "%d", fd);
	len = readlinkat(table->dir, text, text + 16, sizeof(text) - 17);
	if (len >= 0) {
		text[16 + len] = '\0';
		*inode = strtoull(after_prefix(text + 16, "socket:[") ?: "", NULL, 10);
		return after_prefix(text + 16, "socket:[") != NULL;
	}
	if (errno == EACCES || errno == EPERM)
		return identify_borrowed(tid, fd, inode);
	if (!reused)
		return errno == ENOENT ? -EBADF : last_error();
	/* The directory may be that of an earlier thread with the same id. */
	table->tid = 0;
	return descriptors_identify(table, tid, fd, inode);
}

int process_own_namespace(pid_t tid, int fd)
{
	char path[48], given[48] = { 0 }, own[48] = { 0 };
	struct statx status;

	snprintf(path, sizeof(path), "/proc/%d/ns/net", tid);
	if (readlink(path, own, sizeof(own) - 1) < 0)
		return last_error();
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, fd);
	if (readlink(path, given, sizeof(given) - 1) < 0)
		return -EBADF;
	if (after_prefix(given, "net:["))
		return same(given, own);
	/* One that `ip netns` has named shows as that file; only its device gives it away. */
	if (*given == '/' && statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO, &status) == 0) {
		struct statx ours;

		if (statx(AT_FDCWD, "/proc/self/ns/net", 0, STATX_INO, &ours) == 0 &&
		    ours.stx_dev_major == status.stx_dev_major &&
		    ours.stx_dev_minor == status.stx_dev_minor)
			return status.stx_ino == strtoull(own + strlen("net:["), NULL, 10);
	}
	return -EINVAL;
}
