/* Signals as events of a loop: they are blocked, and read from a signalfd. */
#include <sys/signalfd.h>

#include "cli/cli.h"

static void signals_ready(struct watch *watch, short events)
{
	struct signals *signals = container_of(watch, struct signals, watch);
	struct signalfd_siginfo info;
	struct caught_signal received;

	if (read(watch->fd, &info, sizeof(info)) != sizeof(info))
		return;
	received = (struct caught_signal){
		.number = (int)info.ssi_signo,
		.from_process = info.ssi_code <= SI_USER, /* the kernel's own codes are higher */
		.sender = (pid_t)info.ssi_pid,
	};
	signals->handle(signals, &received);
}

int signals_catch(struct signals *signals, struct loop *loop, struct rdmasim_error *err)
{
	sigprocmask(SIG_BLOCK, &signals->caught, &signals->original_mask);
	signals->watch = (struct watch){
		.fd = signalfd(-1, &signals->caught, SFD_NONBLOCK | SFD_CLOEXEC),
		.events = POLLIN,
		.ready = signals_ready,
	};
	if (signals->watch.fd < 0)
		return error_errno(err, "cannot catch signals");
	if (loop_add(loop, &signals->watch) < 0)
		return error_no_memory(err);
	return 0;
}
