/* Finding the node that takes the place of one of the machine's files. */
#include "transport/paths/graft.h"

#include <linux/magic.h>
#include <stdio.h>
#include <sys/statfs.h>

#include "base/cpuset.h"
#include "base/process.h"

/* Skips "self/", "thread-self/", "PID/" or "PID/task/TID/". Sets *@id to the last number. */
static const char *skip_process(const char *path, pid_t *id)
{
	const char *rest = after_prefix(path, "self/") ?: after_prefix(path, "thread-self/");
	char *end;

	if (!rest && path[0] >= '1' && path[0] <= '9') {
		*id = (pid_t)MIN(strtol(path, &end, 10), INT_MAX);
		rest = after_prefix(end, "/");
	}
	if (!rest)
		return path;
	return after_prefix(rest, "task/") ? skip_process(rest + strlen("task/"), id) : rest;
}

/* Each network namespace has an inode of its own for this file. Returns 0 if there is none. */
static ino_t identify_network(pid_t tid)
{
	char path[sizeof("/proc/-2147483648/net/dev")];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d/net/dev", tid);
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* Sets place->subject for the process that the client knows as @id, if the client may see it. */
static bool find_subject(const struct call *call, pid_t id, struct location *place)
{
	const pid_t subject = process_translate_id(call->who.pid, id);
	const ino_t network = identify_network(subject);

	if (network == 0)
		return false;
	if (network == identify_network(call->who.pid))
		return true;
	if (!process_may_look_at(call->who.pid, subject))
		return false;
	place->subject = subject;
	return true;
}

static bool has_proc(struct paths *paths, struct call *call, struct location *place)
{
	AUTO(close) int proc = -1;
	struct statfs status;

	if (!walk_find_root(paths, call, place))
		return false;
	proc = machine_open_directory(place->root, "/proc");
	return fstatfs(proc, &status) == 0 && status.f_type == PROC_SUPER_MAGIC;
}

/* The server reads the real file, which shows ids as the reader's namespaces count them. */
static bool find_own_status(struct paths *paths, struct call *call, struct location *place,
			    struct tree_node *node)
{
	struct call peek = paths_peek(call);
	const pid_t tid = call->who.pid;

	if (tree_resolve(paths->tree, &peek, "/proc/status", node) < 0 ||
	    !has_proc(paths, call, place) || !process_counts_ids_as_we_do(tid))
		return false;
	place->subject = process_id(tid);
	return true;
}

static bool find_in_proc(struct paths *paths, struct call *call, struct location *place,
			 struct tree_node *node)
{
	const char *below_proc = place->path + strlen("/proc/");
	struct call peek = paths_peek(call);
	char path[sizeof("/proc/") + PATH_MAX];
	pid_t id = 0;
	const char *rest = skip_process(below_proc, &id);

	if (!after_prefix(rest, "net/") && !same(below_proc, "modules"))
		return false;
	snprintf(path, sizeof(path), "/proc/%s", rest);
	if (tree_resolve(paths->tree, &peek, path, node) < 0 || !has_proc(paths, call, place))
		return false;
	return id == 0 || find_subject(call, id, place);
}

/* hwloc drops each NUMA node that the process's cpuset does not allow. */
static bool find_cpuset(struct paths *paths, struct call *call, struct location *place,
			struct tree_node *node)
{
	struct call peek = paths_peek(call);
	char cpuset[PATH_MAX];

	return after_prefix(basename(place->path), "cpuset.mems") &&
		tree_resolve(paths->tree, &peek, "/sys/devices/system/node/online", node) == 0 &&
		cpuset_find_mems_file(cpuset) == 0 && same(cpuset, place->path);
}

bool graft_find(struct paths *paths, struct call *call, struct location *place,
		struct tree_node *node)
{
	if (same(place->path, "/proc/self/status"))
		return find_own_status(paths, call, place, node);
	if (after_prefix(place->path, "/proc/"))
		return find_in_proc(paths, call, place, node);
	return after_prefix(place->path, "/sys/") && find_cpuset(paths, call, place, node);
}
