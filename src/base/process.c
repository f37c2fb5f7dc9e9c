/*
 * Looking at a process through /proc, which a stock container allows. Nothing here sends a request
 * to a file that the process has open. The file could be on a mount that this thread serves, and
 * the request would then deadlock.
 */
#include "base/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/textfile.h"

#define PROC_PATH_SIZE 48
#define LINK_TARGET_SIZE 48
#define NET_NAMESPACE_PREFIX "net:["
#define NAMESPACE_IDS_KEY "\nNSpid:\t"

/* Fields of /proc/PID/stat, counted from 1. */
#define STAT_FIELD_NAME 2
#define STAT_FIELD_FLAGS 9
#define STAT_FIELD_THREADS 20
#define STAT_FIELD_START 22
#define STAT_FIELD_CPU 39

#define FLAG_HAS_NOT_EXECUTED 0x40 /* the kernel's PF_FORKNOEXEC */

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

static int read_status(pid_t tid, struct text *status)
{
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	return textfile_read(path, status, NULL);
}

/* Returns the last number on the line that starts with @key, or 0 if there is no such line. */
static uint64_t status_field(const struct text *status, const char *key, int base)
{
	const char *line = strstr(text_string(status), key);
	const char *last_tab;

	if (!line)
		return 0;
	last_tab = memrchr(line, '\t', strchrnul(line + 1, '\n') - line);
	if (!last_tab)
		return 0;
	return strtoull(last_tab, NULL, base);
}

pid_t process_id(pid_t tid)
{
	AUTO(text_free) struct text status = { 0 };

	read_status(tid, &status);
	return (pid_t)status_field(&status, "\nTgid:", 10);
}

pid_t process_own_id(pid_t tid)
{
	AUTO(text_free) struct text status = { 0 };
	pid_t innermost_id;

	read_status(tid, &status);
	innermost_id = (pid_t)status_field(&status, "\nNStgid:", 10);
	if (innermost_id != 0)
		return innermost_id;
	/* A kernel without pid namespaces has no NStgid line. */
	return (pid_t)status_field(&status, "\nTgid:", 10);
}

/* The NSpid line has one id for each namespace, from that of /proc down to our own. */
bool process_ids_match_proc(void)
{
	AUTO(text_free) struct text status = { 0 };
	const char *ids;

	if (textfile_read("/proc/self/status", &status, NULL) < 0)
		return false;
	ids = strstr(text_string(&status), NAMESPACE_IDS_KEY);
	if (!ids)
		return true;
	ids += strlen(NAMESPACE_IDS_KEY);
	return ids[strcspn(ids, "\t\n")] != '\t';
}

static int read_stat(pid_t tid, struct text *stat)
{
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", tid, tid);
	return textfile_read(path, stat, NULL);
}

/* Returns -1 if there is no such field. */
static int64_t stat_field(const struct text *stat, int wanted)
{
	/* The name may hold any character, so the fields are counted from the name's end. */
	const char *field = strrchr(text_string(stat), ')');

	for (int number = STAT_FIELD_NAME; field && number < wanted; number++)
		field = strchr(field + 1, ' ');
	if (!field)
		return -1;
	return strtoll(field, NULL, 10);
}

int process_get_origin(pid_t tid, struct process_origin *origin)
{
	AUTO(text_free) struct text stat = { 0 };
	int ret = read_stat(tid, &stat);

	if (ret < 0)
		return ret;
	*origin = (struct process_origin){
		.started = stat_field(&stat, STAT_FIELD_START) * (NS_PER_S / sysconf(_SC_CLK_TCK)),
		.has_executed = !(stat_field(&stat, STAT_FIELD_FLAGS) & FLAG_HAS_NOT_EXECUTED),
		.thread_count = (unsigned int)stat_field(&stat, STAT_FIELD_THREADS),
	};
	return 0;
}

int process_get_traits(pid_t tid, struct process_traits *traits)
{
	AUTO(text_free) struct text status = { 0 };
	int ret = read_status(tid, &status);

	if (ret < 0)
		return ret;
	*traits = (struct process_traits){
		.process = (pid_t)status_field(&status, "\nTgid:", 10),
		.table_size = (unsigned int)status_field(&status, "\nFDSize:", 10),
		.has_filter = status_field(&status, "\nSeccomp:", 10) != 0,
	};
	return 0;
}

int process_get_user(pid_t tid, uid_t *uid, gid_t *gid)
{
	AUTO(text_free) struct text status = { 0 };
	int ret = read_status(tid, &status);

	if (ret < 0)
		return ret;
	*uid = (uid_t)status_field(&status, "\nUid:", 10);
	*gid = (gid_t)status_field(&status, "\nGid:", 10);
	return 0;
}

bool process_is_our_tracee(pid_t tid)
{
	AUTO(text_free) struct text status = { 0 };

	read_status(tid, &status);
	if (strstr(text_string(&status), "\nState:\tZ"))
		return false;
	return (pid_t)status_field(&status, "\nTracerPid:", 10) == gettid();
}

/* The state is T, or t under a debugger. */
bool process_is_stopped(pid_t tid)
{
	AUTO(text_free) struct text status = { 0 };

	read_status(tid, &status);
	return strcasestr(text_string(&status), "\nState:\tT") != NULL;
}

int process_cpu(pid_t tid)
{
	AUTO(text_free) struct text stat = { 0 };

	read_stat(tid, &stat);
	return (int)stat_field(&stat, STAT_FIELD_CPU);
}

bool process_is_dying(pid_t tid)
{
	const uint64_t harmless_by_default = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) |
		SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGSTOP) |
		SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU);
	AUTO(text_free) struct text status = { 0 };
	uint64_t pending, blocked, ignored, caught;

	if (read_status(tid, &status) < 0)
		return true;
	pending = status_field(&status, "\nSigPnd:", 16) | status_field(&status, "\nShdPnd:", 16);
	blocked = status_field(&status, "\nSigBlk:", 16);
	ignored = status_field(&status, "\nSigIgn:", 16);
	caught = status_field(&status, "\nSigCgt:", 16);
	return (pending & ~(blocked | ignored | caught | harmless_by_default)) != 0;
}

/*
 * A namespace that `ip netns` has named shows in /proc as the path of that name. Only its device
 * number tells it from an ordinary file. Returns 0 with the namespace's inode number, or -EINVAL.
 */
static int identify_named_namespace(const char *path, uint64_t *inode)
{
	struct statx file, known_namespace;

	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO, &file) < 0 ||
	    statx(AT_FDCWD, "/proc/self/ns/net", 0, STATX_INO, &known_namespace) < 0)
		return -EINVAL;
	if (file.stx_dev_major != known_namespace.stx_dev_major ||
	    file.stx_dev_minor != known_namespace.stx_dev_minor)
		return -EINVAL;
	*inode = file.stx_ino;
	return 0;
}

int process_is_own_namespace(pid_t tid, int fd)
{
	char own_path[PROC_PATH_SIZE], own[LINK_TARGET_SIZE] = { 0 };
	char given_path[PROC_PATH_SIZE], given[LINK_TARGET_SIZE] = { 0 };
	uint64_t inode;

	snprintf(own_path, sizeof(own_path), "/proc/%d/ns/net", tid);
	if (readlink(own_path, own, sizeof(own) - 1) < 0)
		return last_error();
	snprintf(given_path, sizeof(given_path), "/proc/%d/fd/%d", tid, fd);
	if (readlink(given_path, given, sizeof(given) - 1) < 0)
		return -EBADF;

	if (after_prefix(given, NET_NAMESPACE_PREFIX))
		return same(given, own);
	if (given[0] != '/' || identify_named_namespace(given_path, &inode) < 0)
		return -EINVAL;
	return inode == strtoull(own + strlen(NET_NAMESPACE_PREFIX), NULL, 10);
}
