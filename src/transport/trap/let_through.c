/* Answering the calls of processes whose server has gone. */
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/close.h"
#include "transport/trap/listener.h"

static bool is_named(const struct trap_rule *rules, const struct seccomp_data *call)
{
	for (const struct trap_rule *rule = rules; rule->handle; rule++)
		if (rule->nr == call->nr && call->arch != AUDIT_ARCH_I386)
			return true;
	return false;
}

/* Lets through the system calls that the rules in @only name, or all if it is NULL. */
static void answer_until_hang_up(int listener, const struct trap_rule *only)
{
	struct pollfd calls = { .fd = listener, .events = POLLIN };

	while (TEMP_FAILURE_RETRY(poll(&calls, 1, -1)) > 0 && (calls.revents & POLLIN)) {
		struct seccomp_notif notification = { 0 };
		bool passes;

		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notification) < 0)
			continue;
		passes = !only || is_named(only, &notification.data);
		trap_send_answer(listener, notification.id, passes ? TRAP_LET_THROUGH : -ENOSYS);
	}
}

void trap_let_all_through(int listener)
{
	answer_until_hang_up(listener, NULL);
}

/* The child's end sends no signal, and none of the program's handlers for a fork runs. */
static pid_t fork_quietly(void)
{
	return (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
}

/* The stand-by is a grandchild, so nobody has to reap it. It never has the server's files open. */
void trap_leave_stand_by(int listener, const struct trap_rule *left_to_kernel)
{
	const pid_t child = fork_quietly();
	sigset_t all_signals;

	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, __WALL));
	if (child != 0)
		return;
	sigfillset(&all_signals);
	sigprocmask(SIG_SETMASK, &all_signals, NULL);
	close_all_but(listener, listener);
	setsid();
	prctl(PR_SET_NAME, "rdmasim-standby");
	if (chdir("/") == 0 && fork_quietly() == 0)
		answer_until_hang_up(listener, left_to_kernel);
	_exit(0);
}
