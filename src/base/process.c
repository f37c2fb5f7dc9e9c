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

/* Sets of a thread's signals. */
struct signal_sets {
	uint64_t deliverable; /* pending, and not blocked */
	uint64_t directed; /* pending for this thread, and not for its process */
	uint64_t blocked;
	uint64_t ignored; /* on request, or by default */
	uint64_t caught;
};

static int get_signals(pid_t tid, struct signal_sets *sets)
{
	const uint64_t ignored_by_default = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) |
		SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH);
	AUTO(text_free) struct text status = { 0 };
	int ret = read_status(tid, &status);

	if (ret < 0)
		return ret;
	sets->directed = status_field(&status, "\nSigPnd:", 16);
	sets->blocked = status_field(&status, "\nSigBlk:", 16);
	sets->deliverable = (sets->directed | status_field(&status, "\nShdPnd:", 16)) &
		~sets->blocked;
	sets->caught = status_field(&status, "\nSigCgt:", 16);
	sets->ignored = status_field(&status, "\nSigIgn:", 16) |
		(ignored_by_default & ~sets->caught);
	return 0;
}

bool process_is_dying(pid_t tid)
{
	const uint64_t stopping = SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) |
		SIGNAL_BIT(SIGTTOU);
	struct signal_sets sets;

	return get_signals(tid, &sets) < 0 ||
		(sets.deliverable & ~(sets.ignored | sets.caught | stopping)) != 0;
}

bool process_has_signal(pid_t tid)
{
	struct signal_sets sets;

	return get_signals(tid, &sets) < 0 || (sets.deliverable & ~sets.ignored) != 0;
}

bool process_must_take_signal(pid_t tid)
{
	AUTO(closedir) DIR *threads = NULL;
	char path[PROC_PATH_SIZE];
	struct signal_sets sets, others;
	uint64_t pending;

	if (get_signals(tid, &sets) < 0)
		return false;
	pending = sets.deliverable & ~sets.ignored;
	if (pending & sets.directed)
		return true;
	snprintf(path, sizeof(path), "/proc/%d/task", tid);
	threads = opendir(path);
	for (pid_t id = process_next_id(threads); id != 0 && pending; id = process_next_id(threads))
		if (id != tid && get_signals(id, &others) == 0)
			pending &= others.blocked;
	return threads && pending != 0;
}

bool process_ignores_signal(pid_t tid, int number)
{
	struct signal_sets sets;

	return get_signals(tid, &sets) == 0 && (sets.ignored & SIGNAL_BIT(number)) != 0;
}

/* Whether the links /proc/@one/@name and /proc/@other/@name have the same target. */
static bool have_same_link(pid_t one, pid_t other, const char *name)
{
	char path[PROC_PATH_SIZE], targets[2][LINK_TARGET_SIZE] = { { 0 } };

	snprintf(path, sizeof(path), "/proc/%d/%s", one, name);
	if (readlink(path, targets[0], LINK_TARGET_SIZE - 1) < 0)
		return false;
	snprintf(path, sizeof(path), "/proc/%d/%s", other, name);
	return readlink(path, targets[1], LINK_TARGET_SIZE - 1) > 0 && same(targets[0], targets[1]);
}

static pid_t innermost_thread_id(pid_t tid)
{
	AUTO(text_free) struct text status = { 0 };

	read_status(tid, &status);
	return (pid_t)status_field(&status, "\nNSpid:", 10);
}

static pid_t find_thread(pid_t process, pid_t innermost_id)
{
	AUTO(closedir) DIR *threads = NULL;
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/task", process);
	threads = opendir(path);
	for (pid_t tid = process_next_id(threads); tid != 0; tid = process_next_id(threads))
		if (innermost_thread_id(tid) == innermost_id)
			return tid;
	return 0;
}

pid_t process_next_id(DIR *listing)
{
	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		if (id > 0)
			return id;
	}
	return 0;
}

pid_t process_translate_id(pid_t tid, pid_t id_there)
{
	const pid_t own_id_there = innermost_thread_id(tid);
	AUTO(closedir) DIR *processes = NULL;
	pid_t found = 0;

	if (own_id_there == 0 || own_id_there == tid)
		return id_there;
	processes = opendir("/proc");
	for (pid_t id = process_next_id(processes); id != 0 && found == 0;
	     id = process_next_id(processes))
		if (have_same_link(id, tid, "ns/pid"))
			found = find_thread(id, id_there);
	return found;
}

bool process_may_look_at(pid_t reader, pid_t tid)
{
	uid_t readers_uid, uid;
	gid_t gid;

	return process_get_user(reader, &readers_uid, &gid) == 0 &&
		process_get_user(tid, &uid, &gid) == 0 && (readers_uid == 0 || readers_uid == uid);
}

static bool have_same_line(const struct text *one, const struct text *other, const char *key)
{
	const char *first = strstr(text_string(one), key);
	const char *second = strstr(text_string(other), key);

	return first && second && strncmp(first, second, strcspn(first + 1, "\n") + 2) == 0;
}

bool process_has_our_rights(pid_t tid)
{
	static const char *const keys[] = { "\nUid:", "\nGid:", "\nGroups:", "\nCapEff:" };
	AUTO(text_free) struct text ours = { 0 };
	AUTO(text_free) struct text theirs = { 0 };

	read_status(getpid(), &ours);
	read_status(tid, &theirs);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!have_same_line(&ours, &theirs, keys[i]))
			return false;
	return have_same_link(getpid(), tid, "ns/user");
}

bool process_counts_ids_as_we_do(pid_t tid)
{
	return have_same_link(getpid(), tid, "ns/user") && have_same_link(getpid(), tid, "ns/pid");
}

void process_read_children(pid_t tid, struct text *ids)
{
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", tid, tid);
	textfile_read(path, ids, NULL);
}

pid_t process_take_id(const char **ids)
{
	char *rest;
	const long id = strtol(*ids, &rest, 10);

	*ids = rest;
	return (pid_t)MAX(id, 0);
}
