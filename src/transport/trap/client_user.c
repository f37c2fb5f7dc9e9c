/* Taking a client's user for access to files. Only the calling thread is affected. */
#include "transport/trap/client_user.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>

#include "base/process.h"

#define PROC_PATH_SIZE 48

bool client_user_begin(struct client_user *user, pid_t tid)
{
	uid_t uid;
	gid_t gid;

	if (geteuid() != 0 || process_get_user(tid, &uid, &gid) < 0)
		return false;
	user->taken = true;
	user->dumpable = prctl(PR_GET_DUMPABLE);
	prctl(PR_GET_PDEATHSIG, &user->parent_death_signal);
	user->own_gid = setfsgid(gid);
	user->own_uid = setfsuid(uid);
	return true;
}

void client_user_end_auto(const struct client_user *user)
{
	if (!user->taken)
		return;
	setfsuid(user->own_uid);
	setfsgid(user->own_gid);
	prctl(PR_SET_DUMPABLE, user->dumpable);
	prctl(PR_SET_PDEATHSIG, user->parent_death_signal);
}

int client_user_open(pid_t tid, const char *name, int flags)
{
	AUTO(client_user_end) struct client_user user = { 0 };
	char path[PROC_PATH_SIZE];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	fd = open(path, flags | O_CLOEXEC);
	if (fd < 0 && errno == EACCES && client_user_begin(&user, tid))
		fd = open(path, flags | O_CLOEXEC);
	if (fd < 0)
		return last_error();
	return fd;
}

int client_user_read_link(pid_t tid, const char *name, char *target, size_t size)
{
	AUTO(client_user_end) struct client_user user = { 0 };
	char path[PROC_PATH_SIZE];
	ssize_t len;

	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	len = readlink(path, target, size - 1);
	if (len < 0 && errno == EACCES && client_user_begin(&user, tid))
		len = readlink(path, target, size - 1);
	if (len < 0)
		return last_error();
	target[len] = '\0';
	return 0;
}
