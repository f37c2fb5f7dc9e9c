/*
 * Only children are killed: the id of a child cannot pass to a stranger before it is reaped. As
 * each child dies, its own children are adopted, and the next pass finds them.
 */
#include <sys/wait.h>

#include "base/parse.h"
#include "sweep/keeper.h"

static bool is_child(idtype_t kind, pid_t pid)
{
	siginfo_t info;

	return waitid(kind, pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Returns whether it has killed any. A child that has become another user's cannot be killed. */
static bool kill_children(void)
{
	AUTO(closedir) DIR *proc = opendir("/proc");
	VEC(pid_t) killed = { 0 };
	const struct dirent *entry;
	bool any;

	while (proc && (entry = readdir(proc))) {
		uint64_t pid;

		if (parse_number(entry->d_name, INT32_MAX, &pid, NULL) < 0 ||
		    !is_child(P_PID, (pid_t)pid) || kill((pid_t)pid, SIGKILL) < 0)
			continue;
		if (vec_push(&killed, (pid_t)pid) < 0)
			waitpid((pid_t)pid, NULL, 0);
	}
	vec_each(pid, &killed)
		waitpid(*pid, NULL, 0);
	any = killed.len > 0;
	vec_free(&killed);
	return any;
}

void descendants_kill(void)
{
	while (is_child(P_ALL, 0) && kill_children())
		continue;
}
