/*
 * The new process sets itself up and then becomes the command. It enters its namespaces, mounts,
 * installs the filter, and hands the descriptors to the server over the control channel. A host in
 * the parent process and a host that `serve` keeps are thus joined in just the same way.
 */
#include "session/launch.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/random.h>
#include <sys/socket.h>

#include "session/attachment.h"
#include "transport/sandbox/sandbox.h"

/* The socket is made here first, because INNER_SOCKET is on a mount that is not served yet. */
#define TEMPORARY_INNER_SOCKET "/dev/" INNER_SOCKET_NAME

/* The exit statuses of a new process that did not become the command. */
#define EXIT_FAILURE_REPORTED 125
#define EXIT_FAILURE_UNREPORTED 126

/* How the new process reaches its server. */
struct connection {
	struct text address; /* for $RDMASIM_SOCKET */
	int client_end;
	int server_end; /* -1 if the server is another process */
};

static void connection_free_auto(struct connection *connection)
{
	text_free(&connection->address);
	close_auto(&connection->client_end);
	close_auto(&connection->server_end);
}

/* Appends @path, made absolute and without trailing slashes, to the empty @out. */
static int put_absolute_path(const char *path, struct text *out, struct rdmasim_error *err)
{
	if (path[0] != '/') {
		AUTO(free) char *cwd = getcwd(NULL, 0);

		if (!cwd)
			return error_errno(err, "%s", path);
		text_printf(out, "%s/", cwd);
	}
	if (text_put(out, path) < 0)
		return error_no_memory(err);
	while (out->len > 1 && out->data[out->len - 1] == '/')
		text_truncate(out, out->len - 1);
	return 0;
}

/*
 * A command's own server has an abstract address, which other network namespaces cannot reach. It
 * therefore listens at INNER_SOCKET too.
 */
static bool needs_inner_socket(const struct launch *launch)
{
	return !launch->address;
}

/* Enters the sandbox, and adds the descriptors that the server must serve to @request. */
static int begin_sandbox(const struct launch *launch, struct sandbox *sandbox,
			 struct message *request, struct rdmasim_error *err)
{
	int ret = sandbox_enter(sandbox, err);
	int inner_socket;

	if (ret < 0)
		return ret;
	request->fds[ATTACH_SYS] = sandbox->sys_fuse;
	request->fds[ATTACH_DEV] = sandbox->dev_fuse;
	request->fd_count = ATTACH_DEV + 1;
	if (!needs_inner_socket(launch))
		return 0;

	inner_socket = channel_bind(TEMPORARY_INNER_SOCKET, err);
	if (inner_socket < 0)
		return inner_socket;
	request->fds[ATTACH_SOCKET] = inner_socket;
	request->fd_count = ATTACH_SOCKET + 1;
	return 0;
}

/* Puts the mounts in their places. The server must be serving them. */
static int complete_sandbox(const struct launch *launch, struct sandbox *sandbox,
			    struct rdmasim_error *err)
{
	int ret = sandbox_populate(sandbox, err);

	if (ret < 0)
		return ret;
	if (!needs_inner_socket(launch))
		return 0;
	if (mount(TEMPORARY_INNER_SOCKET, INNER_SOCKET, NULL, MS_BIND, NULL) < 0 ||
	    unlink(TEMPORARY_INNER_SOCKET) < 0)
		return error_errno(err, "cannot put the control socket in place");
	return 0;
}

/* @plain_dir is empty if the command has mounts. */
static int set_environment(const char *address, const char *plain_dir, struct rdmasim_error *err)
{
	AUTO(text_free) struct text sysfs = { 0 };

	if (text_printf(&sysfs, "%s/sys", plain_dir) < 0 ||
	    setenv("RDMASIM_SOCKET", address, 1) < 0 ||
	    setenv("RDMASIM_SYSFS", text_string(&sysfs), 1) < 0)
		return error_no_memory(err);
	return 0;
}

/* Does all that must come before the server's part, and asks the server to attach this process. */
static int request_attachment(const struct launch *launch, const struct connection *connection,
			      struct sandbox *sandbox, struct rdmasim_error *err)
{
	AUTO(message_free) struct message reply = { 0 };
	AUTO(message_free)
	struct message request = {
		.code = REQUEST_ATTACH,
		.fds[ATTACH_LISTENER] = -1,
		.fd_count = ATTACH_LISTENER + 1,
	};
	struct attach_request details = {
		.admin = (launch->flags & RDMASIM_RUN_UNPRIVILEGED) == 0,
		.compat = (launch->flags & RDMASIM_RUN_COMPAT) != 0,
		.uid = geteuid(),
		.gid = getegid(),
	};
	int listener, ret;

	if (launch->plain_dir)
		ret = put_absolute_path(launch->plain_dir, &request.text, err);
	else
		ret = begin_sandbox(launch, sandbox, &request, err);
	if (ret < 0)
		return ret;
	ret = set_environment(text_string(&connection->address), text_string(&request.text), err);
	if (ret < 0)
		return ret;

	listener =
		trap_install(attachment_services, connection->client_end, &details.reserved, err);
	if (listener < 0)
		return listener;
	request.fds[ATTACH_LISTENER] = listener;
	text_append(&request.blob, &details, sizeof(details));

	return client_ask(connection->client_end, &request, &reply, err);
}

static int join_host(const struct launch *launch, const struct connection *connection,
		     struct rdmasim_error *err)
{
	static const char *const covers[] = {
		"/sys/class", "/sys/devices", "/sys/bus/pci/devices", "/sys/bus/pci/drivers", NULL,
	};
	struct sandbox sandbox = {
		.devices = DEVICES_DIR,
		.old_dev_name = OLD_DEV_NAME,
		.covers = covers,
	};
	int ret = request_attachment(launch, connection, &sandbox, err);

	if (ret < 0 || launch->plain_dir)
		return ret;
	return complete_sandbox(launch, &sandbox, err);
}

/* This runs in the new process, which has nowhere to return to. */
static _Noreturn void become_command(const struct launch *launch, struct connection *connection,
				     int report)
{
	struct launch_failure failure = { 0 };

	if (connection->server_end >= 0)
		close(take_fd(&connection->server_end));
	failure.code = join_host(launch, connection, &failure.err);
	if (failure.code == 0) {
		if (launch->before_exec)
			launch->before_exec(launch);
		execvp(launch->argv[0], launch->argv);
		failure.at_exec = true;
		failure.code = error_errno(&failure.err, "%s", launch->argv[0]);
	}
	if (write(report, &failure, sizeof(failure)) < 0)
		_exit(EXIT_FAILURE_UNREPORTED);
	_exit(EXIT_FAILURE_REPORTED);
}

/* The address is abstract, so that nothing is left behind however the server ends. */
static int connect_own_server(struct server *server, struct connection *connection,
			      struct rdmasim_error *err)
{
	uint64_t random = real_time();
	int listening, ends[2];

	if (getrandom(&random, sizeof(random), GRND_NONBLOCK) < 0)
		random += getpid();
	if (text_printf(&connection->address, "@rdmasim-%016" PRIx64, random) < 0)
		return error_no_memory(err);
	listening = channel_bind(connection->address.data, err);
	if (listening < 0)
		return listening;
	if (channel_listen(server->channel, listening) < 0)
		return error_no_memory(err);

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket");
	connection->client_end = ends[0];
	connection->server_end = ends[1];
	return 0;
}

static int connect_other_server(const char *address, struct connection *connection,
				struct rdmasim_error *err)
{
	int fd = client_connect(address, err);

	if (fd < 0)
		return fd;
	connection->client_end = fd;
	/* The command may change its directory before it uses the address. */
	if (!channel_is_abstract(address))
		return put_absolute_path(address, &connection->address, err);
	if (text_put(&connection->address, address) < 0)
		return error_no_memory(err);
	return 0;
}

static int start_process(struct launch *launch, struct connection *connection,
			 struct rdmasim_error *err)
{
	enum { READ_END, WRITE_END };
	int report[2];
	int ret = 0;

	if (pipe2(report, O_CLOEXEC | O_NONBLOCK) < 0)
		return error_errno(err, "cannot start a process");
	launch->pid = fork();
	if (launch->pid == 0)
		become_command(launch, connection, report[WRITE_END]);

	if (launch->pid > 0) {
		launch->report = report[READ_END];
	} else {
		ret = error_errno(err, "cannot start a process");
		close(report[READ_END]);
	}
	close(report[WRITE_END]);
	return ret;
}

int launch_start(struct launch *launch, struct server *server, struct rdmasim_error *err)
{
	AUTO(connection_free) struct connection connection = { .client_end = -1, .server_end = -1 };
	int ret;

	if (server)
		ret = connect_own_server(server, &connection, err);
	else
		ret = connect_other_server(launch->address, &connection, err);
	if (ret < 0)
		return ret;
	ret = start_process(launch, &connection, err);
	if (ret < 0)
		return ret;
	/* If this fails, the new process finds the channel closed, and says so. */
	if (server)
		channel_adopt(server->channel, take_fd(&connection.server_end));
	return 0;
}

bool launch_failed(struct launch *launch, struct launch_failure *failure)
{
	AUTO(close) int report = take_fd(&launch->report);

	return read(report, failure, sizeof(*failure)) == sizeof(*failure);
}
