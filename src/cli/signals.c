/* Signals as events of the loop. */
#include <sys/signalfd.h>

#include "cli/cli.h"

static void signals_ready(struct watch *watch, short events)
{
	struct signals *signals = container_of(watch, struct signals, watch);
	struct signalfd_siginfo info;

	if (read(watch->fd, &info, sizeof(info)) == sizeof(info))
		signals->handle(signals, (int)info.ssi_signo, info.ssi_code <= 0,
				(pid_t)info.ssi_pid);
}

int signals_catch(struct signals *signals, struct loop *loop, struct rdmasim_error *err)
{
	sigprocmask(SIG_BLOCK, &signals->caught, &signals->before);
	signals->watch = (struct watch){ signalfd(-1, &signals->caught, SFD_NONBLOCK | SFD_CLOEXEC),
					 POLLIN, signals_ready };
	if (signals->watch.fd < 0)
		return error_errno(err, "cannot catch signals");
	return loop_add(loop, &signals->watch) < 0 ? error_no_memory(err) : 0;
}
