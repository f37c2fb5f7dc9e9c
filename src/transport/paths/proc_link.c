/* No other file in /proc is ever looked at for a client. */
#include "transport/paths/proc_link.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/path.h"
#include "base/process.h"
#include "transport/paths/machine.h"
#include "transport/trap/client_user.h"

struct proc_link proc_link_of(pid_t tid, int fd)
{
	struct proc_link link = { .tid = tid, .name = "cwd" };

	if (fd != AT_FDCWD)
		snprintf(link.name, sizeof(link.name), "fd/%d", fd);
	return link;
}

/* Returns what follows the first slash in @text, or NULL. */
static const char *after_slash(const char *text)
{
	const char *slash = text ? strchr(text, '/') : NULL;

	return slash ? slash + 1 : NULL;
}

bool proc_link_parse(const char *path, pid_t reader, struct proc_link *link)
{
	const char *thread = after_prefix(path, "/proc/");
	const char *name = after_slash(thread);

	if (name && after_prefix(name, "task/")) {
		thread = after_slash(name);
		name = after_slash(thread);
	}
	if (!name || !(same(name, "cwd") || same(name, "root") || after_prefix(name, "fd/")))
		return false;
	copy_string(link->name, sizeof(link->name), name);
	link->tid = reader;
	if (after_prefix(thread, "self/") || after_prefix(thread, "thread-self/"))
		return true;
	link->tid = process_translate_id(reader, (pid_t)strtol(thread, NULL, 10));
	return process_may_look_at(reader, link->tid);
}

const char *proc_link_below_root(const char *target, pid_t reader)
{
	char root[PATH_MAX];

	if (client_user_read_link(reader, "root", root, sizeof(root)) < 0)
		return NULL;
	if (same(root, "/"))
		return same(target, "/") ? "" : target;
	return path_is_within(target, root) ? target + strlen(root) : NULL;
}

static bool describe(int fd, struct statx *status)
{
	return statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO | STATX_MNT_ID,
		     status) == 0;
}

/* The kernel has a directory in its cache for as long as a process holds it. */
bool proc_link_leads_to(const struct proc_link *link, int root, const char *path)
{
	AUTO(close) int by_link = client_user_open(link->tid, link->name, O_PATH);
	AUTO(close) int by_path = machine_open_cached(root, path);
	struct statx one, other;

	return describe(by_link, &one) && describe(by_path, &other) &&
		one.stx_mnt_id == other.stx_mnt_id && one.stx_ino == other.stx_ino;
}
