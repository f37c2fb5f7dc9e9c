/*
 * The new process sets itself up and then becomes the command: it enters its namespaces, mounts,
 * installs the filter, and hands the descriptors to the server over the control channel. So a host
 * in the parent and one that `serve` keeps are joined in just the same way.
 */
#include "session/launch.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/random.h>
#include <sys/socket.h>

#include "base/time.h"
#include "transport/sandbox/sandbox.h"

#define FIRST_INNER_SOCKET "/dev/" INNER_SOCKET_NAME

static int absolute(const char *path, struct text *out, struct rdmasim_error *err)
{
	AUTO(free) char *cwd = *path == '/' ? NULL : getcwd(NULL, 0);

	if (*path != '/' && !cwd)
		return error_errno(err, "%s", path);
	if (text_printf(out, "%s%s%s", cwd ?: "", cwd ? "/" : "", path) < 0)
		return error_no_memory(err);
	while (out->len > 1 && out->data[out->len - 1] == '/')
		text_truncate(out, out->len - 1);
	return 0;
}

static int enter_sandbox(struct sandbox *sandbox, bool with_socket, struct message *request,
			 struct rdmasim_error *err)
{
	int ret = sandbox_enter(sandbox, err);

	if (ret < 0)
		return ret;
	request->fds[ATTACH_SYS] = sandbox->sys_fuse;
	request->fds[ATTACH_DEV] = sandbox->dev_fuse;
	request->fd_count = ATTACH_DEV + 1;
	if (with_socket)
		ret = request->fds[request->fd_count++] = channel_bind(FIRST_INNER_SOCKET, err);
	return MIN(ret, 0);
}

static int furnish_sandbox(struct sandbox *sandbox, bool with_socket, struct rdmasim_error *err)
{
	int ret = sandbox_furnish(sandbox, err);

	if (ret < 0 || !with_socket)
		return ret;
	if (mount(FIRST_INNER_SOCKET, INNER_SOCKET, NULL, MS_BIND, NULL) < 0 ||
	    unlink(FIRST_INNER_SOCKET) < 0)
		return error_errno(err, "cannot put the control socket in place");
	return 0;
}

static int set_environment(const char *address, const struct text *plain_dir,
			   struct rdmasim_error *err)
{
	AUTO(text_free) struct text sysfs = { 0 };

	if (text_printf(&sysfs, "%s/sys", text_string(plain_dir)) < 0 ||
	    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a host has an address */
	    setenv("RDMASIM_SOCKET", address, 1) < 0 || setenv("RDMASIM_SYSFS", sysfs.data, 1) < 0)
		return error_no_memory(err);
	return 0;
}

static int join(const struct launch *launch, int channel, const char *address,
		struct rdmasim_error *err)
{
	static const char *const covers[] = { "/sys/class", "/sys/devices", "/sys/bus/pci/devices",
					      "/sys/bus/pci/drivers", NULL };
	struct sandbox sandbox = { .devices = DEVICES_DIR,
				   .old_dev_name = OLD_DEV_NAME,
				   .covers = covers };
	AUTO(message_free) struct message request = { REQUEST_ATTACH, .fds[0] = -1, .fd_count = 1 };
	struct attach attach = {
		.admin = !(launch->flags & RDMASIM_RUN_UNPRIVILEGED),
		.compat = !!(launch->flags & RDMASIM_RUN_COMPAT),
		.uid = geteuid(),
		.gid = getegid(),
	};
	bool plain = launch->plain_dir, with_socket = !launch->address;
	int ret = plain ? absolute(launch->plain_dir, &request.text, err) :
			  enter_sandbox(&sandbox, with_socket, &request, err);

	ret = ret ?: set_environment(address, &request.text, err);
	if (ret == 0)
		ret = request.fds[ATTACH_LISTENER] =
			filter_install(NETLINK_RDMA, &attach.reserved, err);
	if (ret < 0)
		return ret;
	text_append(&request.blob, &attach, sizeof(attach));
	ret = channel_send(channel, &request);
	if (ret < 0)
		return error_set(err, ret, "cannot reach the host: %s", strerror(-ret));

	/* With our copies closed, a mount whose server has gone fails instead of hanging. */
	message_free(&request);
	ret = plain ? 0 : furnish_sandbox(&sandbox, with_socket, err);
	return client_reply(channel, NULL, err) ?: ret;
}

static _Noreturn void become_command(const struct launch *launch, int channel, const char *address,
				     int report)
{
	struct launch_failure failure = { 0 };

	failure.code = join(launch, channel, address, &failure.err);
	if (failure.code == 0) {
		if (launch->before_exec)
			launch->before_exec(launch);
		execvp(launch->argv[0], launch->argv);
		failure.at_exec = true;
		failure.code = error_errno(&failure.err, "%s", launch->argv[0]);
	}
	/* This is the new process, which has nowhere to return to. */
	_exit(write(report, &failure, sizeof(failure)) < 0 ? 126 : 125);
}

/* The address is abstract, so that nothing is left behind however the server ends. */
static int connect_own(struct server *server, struct text *address, int ends[2],
		       struct rdmasim_error *err)
{
	uint64_t random = real_time();
	int fd;

	if (getrandom(&random, sizeof(random), GRND_NONBLOCK) < 0)
		random += getpid();
	if (text_printf(address, "@rdmasim-%016" PRIx64, random) < 0)
		return error_no_memory(err);
	fd = channel_bind(address->data, err);
	if (fd < 0 || channel_listen(server->channel, fd) < 0)
		return fd < 0 ? fd : error_no_memory(err);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket");
	return 0;
}

static int connect_other(const char *given, struct text *address, int ends[2],
			 struct rdmasim_error *err)
{
	ends[0] = client_connect(given, err);
	if (ends[0] < 0)
		return ends[0];
	if (*given != '@')
		return absolute(given, address, err);
	return text_put(address, given) < 0 ? error_no_memory(err) : 0;
}

int launch_start(struct launch *launch, struct server *server, struct rdmasim_error *err)
{
	AUTO(text_free) struct text address = { 0 };
	int ends[2] = { -1, -1 }, report[2] = { -1, -1 };
	int ret = server ? connect_own(server, &address, ends, err) :
			   connect_other(launch->address, &address, ends, err);

	if (ret == 0 && (pipe2(report, O_CLOEXEC | O_NONBLOCK) < 0 || (launch->pid = fork()) < 0))
		ret = error_errno(err, "cannot start a process");
	if (ret == 0 && launch->pid == 0) {
		close_auto(&ends[1]);
		become_command(launch, ends[0], address.data, report[1]);
	}
	close_auto(&ends[0]);
	close_auto(&report[1]);
	if (ret < 0) {
		close_auto(&ends[1]);
		close_auto(&report[0]);
		return ret;
	}
	launch->report = report[0];
	/* If this fails, the new process finds the channel closed, and says so. */
	if (server)
		channel_adopt(server->channel, ends[1]);
	return 0;
}

bool launch_failed(struct launch *launch, struct launch_failure *failure)
{
	AUTO(close) int report = take_fd(&launch->report);

	return read(report, failure, sizeof(*failure)) == sizeof(*failure);
}
