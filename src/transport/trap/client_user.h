/*
 * Without CAP_SYS_PTRACE, as in a container, even root may look into a process through /proc only
 * as that process's user. Root can take that user for its own access to files, for a moment.
 */
#ifndef TRANSPORT_TRAP_CLIENT_USER_H
#define TRANSPORT_TRAP_CLIENT_USER_H

#include "base/base.h"

/* What the calling thread had before. It starts as { 0 }. */
struct client_user {
	bool taken;
	uid_t own_uid;
	gid_t own_gid;
	int dumpable, parent_death_signal; /* the kernel resets these at each change of user */
};

/* Returns whether the user was taken, which makes a refused access worth another try. */
bool client_user_begin(struct client_user *user, pid_t tid);

/* For AUTO(client_user_end). */
void client_user_end_auto(const struct client_user *user);

/* Opens /proc/TID/@name as our own user, or else as the client's. Returns it, or an errno. */
int client_user_open(pid_t tid, const char *name, int flags);

/* Reads the link /proc/TID/@name in the same way. Returns 0 or a negative errno. */
int client_user_read_link(pid_t tid, const char *name, char *target, size_t size);

#endif
