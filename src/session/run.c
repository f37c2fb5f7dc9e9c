/* Running a command against a host. */
#include <sys/syscall.h>
#include <sys/wait.h>

#include "session/host.h"
#include "session/launch.h"

struct child {
	struct watch watch;
	pid_t pid;
	int status;
};

static void child_ended(struct watch *watch, short events)
{
	struct child *child = container_of(watch, struct child, watch);

	TEMP_FAILURE_RETRY(waitpid(child->pid, &child->status, 0));
	close(take_fd(&watch->fd));
}

static int serve_until_all_end(struct server *server, struct child *child,
			       struct rdmasim_error *err)
{
	int ret;

	child->watch =
		(struct watch){ (int)syscall(SYS_pidfd_open, child->pid, 0), POLLIN, child_ended };
	ret = child->watch.fd < 0 ? last_error() : loop_add(&server->loop, &child->watch);
	while (ret == 0 && (child->watch.fd >= 0 || server_has_clients(server)))
		ret = server_step(server, true);
	return ret < 0 ? error_set(err, ret, "cannot serve the command: %s", strerror(-ret)) : 0;
}

int rdmasim_host_run(struct rdmasim_host *host, char *const *argv,
		     const struct rdmasim_run_options *given, int *status,
		     struct rdmasim_error *err)
{
	struct rdmasim_run_options options = { 0 };
	struct launch launch = { .argv = argv };
	struct launch_failure failure;
	struct child child = { 0 };
	struct server server;
	int ret = argv && argv[0] ? host_check_loaded(host, err) :
				    error_set(err, -EINVAL, "no command is given");

	if (given)
		memcpy(&options, given, MIN(given->size, sizeof(options)));
	launch.flags = options.flags;
	launch.plain_dir = options.plain_dir;
	ret = ret ?: server_init(&server, host, err);
	if (ret < 0)
		return ret;
	ret = launch_start(&launch, &server, err);
	child.pid = ret < 0 ? 0 : launch.pid;
	ret = ret ?: serve_until_all_end(&server, &child, err);
	server_release(&server);
	if (ret < 0 && child.pid) {
		kill(child.pid, SIGKILL);
		child_ended(&child.watch, 0);
	}
	if (child.pid && launch_failed(&launch, &failure))
		ret = error_set(err, failure.code, "%s", failure.err.message);
	if (status)
		*status = child.status;
	return ret;
}
