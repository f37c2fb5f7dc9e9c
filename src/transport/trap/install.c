/* The client's part: installing the filter, or saying why that cannot be done. */
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "transport/trap/filter.h"
#include "transport/trap/reserved.h"

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

/* Returns the listener, or a negative errno. */
static int load_program(const struct sock_fprog *program)
{
	/* Without killable waits a signal restarts a trapped call, and its request runs twice. */
	const unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER |
		SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
	long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, program);

	if (listener < 0)
		return last_error();
	return (int)listener;
}

static bool is_under_our_filter(void)
{
	return syscall(SYS_seccomp, FILTER_GREETING, 0, NULL) < 0 && errno == FILTER_GREETING_ERRNO;
}

static int explain_other_listener(struct rdmasim_error *err)
{
	if (is_under_our_filter())
		return error_set(err, -EBUSY,
				 "a seccomp listener is already in place, and a process can have "
				 "only one. A `run` cannot be nested in another; for a second "
				 "host, start its `run` outside");
	return error_set(err, -EBUSY,
			 "another program's seccomp listener is in place, and a process can have "
			 "only one. WSL2 has one with mirrored networking: set networkingMode=nat "
			 "in .wslconfig. So have containers that intercept system calls. `rdmasim "
			 "export` works without a listener");
}

/* A sandbox's kernel may give any version number, so only one that has listeners is called old. */
static int explain_unknown_flags(struct rdmasim_error *err)
{
	uint32_t action = SECCOMP_RET_USER_NOTIF;
	bool has_listeners = syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action) == 0;
	struct utsname system = { 0 };

	uname(&system);
	if (has_listeners && strverscmp(system.release, "5.19") < 0)
		return error_set(err, -EINVAL,
				 "this kernel (%s) has no seccomp listeners with killable waits; "
				 "rdmasim needs Linux 5.19 or later. `rdmasim export` works "
				 "without them",
				 system.release);
	return error_set(err, -EINVAL,
			 "this system offers no seccomp listeners, and NETLINK_RDMA needs one. A "
			 "sandbox such as gVisor has none: use a runtime that runs on Linux "
			 "itself, "
			 "such as runc. `rdmasim export` works without them");
}

static int explain_refusal(int code, struct rdmasim_error *err)
{
	if (code == -EBUSY)
		return explain_other_listener(err);
	if (code == -EINVAL)
		return explain_unknown_flags(err);
	return error_set(err, code,
			 "seccomp listeners are not allowed here (%s), and NETLINK_RDMA needs one. "
			 "Allow the seccomp system call, or use `rdmasim export` for the files "
			 "alone",
			 strerror(-code));
}

/*
 * Growing a threaded program's descriptor table takes milliseconds, so the table is grown now,
 * while there is only one thread. It keeps its size across exec.
 */
static void grow_descriptor_table(int any_fd, const struct trap_reserved *reserved)
{
	int highest = fcntl(any_fd, F_DUPFD_CLOEXEC, reserved->low.end - 1);

	if (highest >= 0)
		close(highest);
}

int trap_install(const struct trap_service_type *services, int handover,
		 struct trap_reserved *reserved, struct rdmasim_error *err)
{
	struct sock_filter code[BPF_MAXINSNS];
	struct sock_fprog program = { .filter = code };
	int len, listener;

	*reserved = reserved_choose();
	reserved->excepted = handover;
	len = filter_compile(services, reserved, code);
	if (len < 0)
		return error_set(err, len, "the seccomp filter has too many rules");
	program.len = len;

	/* This comes first, since the filter may trap it and nobody could answer yet. */
	grow_descriptor_table(handover, reserved);
	listener = load_program(&program);
	/* no_new_privs disarms set-uid programs, so it is set only if the kernel insists. */
	if (listener == -EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
		listener = load_program(&program);
	if (listener < 0)
		return explain_refusal(listener, err);
	/* The server reads the owner back, and so gets our id as its own pid namespace has it. */
	fcntl(listener, F_SETOWN, getpid());
	return listener;
}
