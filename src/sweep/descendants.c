/*
 * Only children are looked for: the id of a child cannot pass to a stranger before it is reaped. As
 * each child dies, its own children are adopted, and the next pass finds them.
 */
#include "sweep/descendants.h"

#include <sys/wait.h>

#include "base/parse.h"

static bool is_child(idtype_t kind, pid_t pid)
{
	siginfo_t info;

	return waitid(kind, pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* If memory is short, it finds only some. */
static void find_children(struct pids *children)
{
	AUTO(closedir) DIR *proc = opendir("/proc");
	const struct dirent *entry;
	uint64_t pid;

	while (proc && (entry = readdir(proc)))
		if (parse_number(entry->d_name, INT32_MAX, &pid, NULL) == 0 &&
		    is_child(P_PID, (pid_t)pid) && vec_push(&children->list, (pid_t)pid) < 0)
			return;
}

static bool is_among(const struct pids *pids, pid_t wanted)
{
	vec_each(pid, &pids->list)
		if (*pid == wanted)
			return true;
	return false;
}

/* A trial has a session of its own, so no stranger can be in the group of a child. */
void descendants_ask_to_end(struct pids *asked)
{
	AUTO(pids_free) struct pids children = { 0 };

	find_children(&children);
	vec_each(child, &children.list) {
		pid_t group = getpgid(*child);

		if (group > 1 && group != getpgrp() && !is_among(asked, group) &&
		    vec_push(&asked->list, group) == 0)
			kill(-group, SIGTERM);
	}
}

/* Returns whether it has killed any. A child that has become another user's cannot be killed. */
static bool kill_children(void)
{
	AUTO(pids_free) struct pids children = { 0 };
	size_t killed = 0;

	find_children(&children);
	vec_each(child, &children.list)
		if (kill(*child, SIGKILL) == 0)
			children.list.items[killed++] = *child;
	for (size_t i = 0; i < killed; i++)
		waitpid(children.list.items[i], NULL, 0);
	return killed > 0;
}

void descendants_kill(void)
{
	while (is_child(P_ALL, 0) && kill_children())
		continue;
}
