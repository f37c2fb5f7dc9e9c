/*
 * The new process sets itself up and then becomes the command. It enters its namespaces, mounts,
 * installs the filter, and hands the descriptors to the server over the control channel. A host in
 * the parent process and a host that `serve` keeps are thus joined in just the same way.
 *
 * A process that was refused FUSE may be left in namespaces that it cannot leave. So where the trap
 * may serve instead, the parent waits for that step, and if it fails starts another process. A
 * joiner must first connect, which can wait for ever, so it has a child try the step beforehand.
 *
 * Every wait for the server is the new process's, and a signal ends it as it would end the command.
 */
#include "session/launch.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/random.h"
#include "session/attachment.h"
#include "session/choice.h"
#include "session/host_traits.h"
#include "transport/plain/top.h"
#include "transport/sandbox/sandbox.h"

/* The socket is made here first, because INNER_SOCKET is on a mount that is not served yet. */
#define TEMPORARY_INNER_SOCKET "/dev/" INNER_SOCKET_NAME

/* The exit status of a new process that did not become the command. */
#define EXIT_NOT_LAUNCHED 125

/* How the new process reaches its server. */
struct connection {
	struct text address; /* for $RDMASIM_SOCKET */
	uint32_t traits; /* from host_traits() */
	int client_end;
	int server_end; /* -1 if the server is another process */
	int parent_pipe; /* in the new process, the other end of launch->exec_pipe */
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

static bool has_choice(const struct launch *launch)
{
	return !launch->plain_dir && (launch->flags & CHOICE_AUTO) == CHOICE_AUTO;
}

/* Whether the parent waits to hear of the new process's mounts, and starts another without them. */
static bool may_fall_back(const struct launch *launch)
{
	return has_choice(launch) && !launch->address;
}

/* Enters the sandbox, and adds the descriptors that the server must serve to @request. */
static int begin_sandbox(const struct launch *launch, const struct connection *connection,
			 struct sandbox *sandbox, struct message *request,
			 struct rdmasim_error *err)
{
	int ret = sandbox_enter(sandbox, err);
	int inner_socket;

	if (ret < 0) {
		launch->report->lacks_fuse = !sandbox_is_shortage(ret);
		return ret;
	}
	if (may_fall_back(launch) && write(connection->parent_pipe, "", 1) < 0)
		return error_errno(err, "cannot write to a pipe");
	message_put_fd(request, ATTACH_SYS, sandbox->sys_fuse);
	message_put_fd(request, ATTACH_DEV, sandbox->dev_fuse);
	if (!needs_inner_socket(launch))
		return 0;

	inner_socket = channel_bind(TEMPORARY_INNER_SOCKET, err);
	if (inner_socket < 0)
		return inner_socket;
	message_put_fd(request, ATTACH_SOCKET, inner_socket);
	return 0;
}

/* Puts the mounts in their places, once the server serves them. */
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

/* @plain_dir is empty unless the command has plain files. */
static int set_environment(const char *address, const char *plain_dir, struct rdmasim_error *err)
{
	AUTO(text_free) struct text sysfs = { 0 };

	if (text_printf(&sysfs, "%s/sys", plain_dir) < 0 ||
	    setenv("RDMASIM_SOCKET", address, 1) < 0 ||
	    setenv("RDMASIM_SYSFS", text_string(&sysfs), 1) < 0)
		return error_no_memory(err);
	return 0;
}

/* Installs the filter, and asks the server to attach this process. @request has its files' part. */
static int send_attachment(const struct launch *launch, const struct connection *connection,
			   struct message *request, struct attach_request *details,
			   struct rdmasim_error *err)
{
	int listener;
	int ret = set_environment(text_string(&connection->address), text_string(&request->text),
				  err);

	if (ret < 0)
		return ret;
	listener = attachment_install_filter(details, connection->client_end, err);
	if (listener < 0)
		return listener;
	message_put_fd(request, ATTACH_LISTENER, listener);
	if (launch->address) {
		message_put_fd(request, ATTACH_JOINER, launch->joiner_socket);
		message_put_fd(request, ATTACH_WARNING_PIPE, launch->warning_pipe);
	}
	text_append(&request->blob, details, sizeof(*details));
	return client_send(connection->client_end, request, err);
}

static int await_attachment(const struct connection *connection, struct rdmasim_error *err)
{
	AUTO(message_free) struct message reply = { 0 };

	return client_await_reply(connection->client_end, &reply, err);
}

static int request_attachment(const struct launch *launch, const struct connection *connection,
			      struct message *request, struct attach_request *details,
			      struct rdmasim_error *err)
{
	const int ret = send_attachment(launch, connection, request, details, err);

	return ret < 0 ? ret : await_attachment(connection, err);
}

static int attach_with_mounts(const struct launch *launch, const struct connection *connection,
			      struct attach_request *details, struct rdmasim_error *err)
{
	AUTO(message_free) struct message request = { .code = REQUEST_ATTACH };
	struct sandbox sandbox = {
		.devices = DEVICES_DIR,
		.old_dev_name = OLD_DEV_NAME,
		.has_netdevs = connection->traits & TRAIT_NETDEVS,
	};
	int ret = begin_sandbox(launch, connection, &sandbox, &request, err);
	int refusal;

	if (ret == 0)
		ret = send_attachment(launch, connection, &request, details, err);
	if (ret < 0)
		return ret;
	/*
	 * The sandbox is filled while the server attaches. Its mounts wait for the server, and fail
	 * if that refuses; the refusal is then the better message.
	 */
	ret = complete_sandbox(launch, &sandbox, err);
	refusal = await_attachment(connection, err);
	return refusal < 0 ? refusal : ret;
}

/* Under Yama, the server's tracer may attach only because this process names the server. */
static int attach_with_trap(const struct launch *launch, const struct connection *connection,
			    struct attach_request *details, struct rdmasim_error *err)
{
	AUTO(message_free) struct message request = { .code = REQUEST_ATTACH };
	struct ucred server;

	if (channel_get_peer(connection->client_end, &server) == 0)
		prctl(PR_SET_PTRACER, server.pid);
	details->traps_paths = true;
	return request_attachment(launch, connection, &request, details, err);
}

/* A server that is not root's could not write in a directory that root has made. */
static int give_to_server(const struct top_dir *top, const struct connection *connection,
			  struct rdmasim_error *err)
{
	struct ucred server;

	if (top->made == 0 || geteuid() != 0)
		return 0;
	if (channel_get_peer(connection->client_end, &server) < 0 || server.uid == 0)
		return 0;
	if (fchown(top->fd, server.uid, server.gid) < 0)
		return error_errno(err, "cannot give the directory to the host's owner");
	return 0;
}

/* The directory is opened here, so that its path means what it means to the caller. */
static int attach_with_plain_files(const struct launch *launch, const struct connection *connection,
				   struct attach_request *details, struct rdmasim_error *err)
{
	AUTO(message_free) struct message request = { .code = REQUEST_ATTACH };
	struct top_dir top;
	int ret = put_absolute_path(launch->plain_dir, &request.text, err);

	if (ret < 0)
		return ret;
	ret = top_open(launch->plain_dir, &top, err);
	if (ret < 0)
		return ret;
	message_put_fd(&request, ATTACH_TOP, top.fd);
	details->directories_made = top.made;

	ret = give_to_server(&top, connection, err);
	if (ret == 0)
		ret = request_attachment(launch, connection, &request, details, err);
	if (ret < 0)
		top_unmake(launch->plain_dir, top.made);
	return ret;
}

static int connect_other_server(const char *address, struct connection *connection,
				struct rdmasim_error *err)
{
	int ret = client_get_traits(address, &connection->traits, err);
	int fd = ret < 0 ? ret : client_connect(address, err);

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

/* The child's end sends no signal, which the command could otherwise find pending. */
static bool child_is_refused_fuse(void)
{
	struct sandbox sandbox = { .devices = DEVICES_DIR, .old_dev_name = OLD_DEV_NAME };
	const pid_t child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
	int status = 0;

	if (child == 0) {
		const int ret = sandbox_enter(&sandbox, NULL);

		_exit(ret < 0 && !sandbox_is_shortage(ret) ? EXIT_FAILURE : EXIT_SUCCESS);
	}
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL));
	return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE;
}

static int join_host(const struct launch *launch, struct connection *connection,
		     struct rdmasim_error *err)
{
	struct attach_request details = {
		.admin = (launch->flags & RDMASIM_RUN_UNPRIVILEGED) == 0,
		.compat = (launch->flags & RDMASIM_RUN_COMPAT) != 0,
		.uid = geteuid(),
		.gid = getegid(),
	};

	if (launch->address) {
		int ret = connect_other_server(launch->address, connection, err);

		if (ret < 0)
			return ret;
	} else {
		close(take_fd(&connection->server_end));
	}
	details.traits = connection->traits;
	/* Plain files include no device nodes, and without those the libraries open nothing. */
	if (launch->plain_dir || (launch->flags & RDMASIM_RUN_NO_VERBS))
		details.traits &= ~TRAIT_VERBS;
	if (launch->plain_dir)
		return attach_with_plain_files(launch, connection, &details, err);
	if (!(launch->flags & RDMASIM_RUN_FUSE) ||
	    (launch->address && has_choice(launch) && child_is_refused_fuse()))
		return attach_with_trap(launch, connection, &details, err);
	return attach_with_mounts(launch, connection, &details, err);
}

/* Makes signals act as they will on the command, which has none of the caller's handlers. */
static void take_signals_as_command(const sigset_t *mask)
{
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;

		if (sigaction(number, NULL, &action) < 0)
			continue;
		if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
			signal(number, SIG_DFL);
	}
	sigprocmask(SIG_SETMASK, mask, NULL);
}

static void die_with_parent(pid_t parent)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* A parent in another pid namespace has the id 0. */
	if (getppid() != parent && getppid() != 0)
		_exit(EXIT_NOT_LAUNCHED);
}

static const char *advice_if_not_found(const char *program)
{
	if (!strchr(program, '/') && access(program, F_OK) == 0)
		return ". A program in this directory needs ./ before it, and a host file --host";
	return strchr(program, ' ') ? ". A command line needs sh -c before it" : "";
}

/* This runs in the new process, which has nowhere to return to. */
static _Noreturn void become_command(const struct launch *launch, struct connection *connection)
{
	const char *advice = advice_if_not_found(launch->argv[0]);
	struct launch_failure failure = { 0 };

	failure.code = join_host(launch, connection, &failure.err);
	if (failure.code == 0) {
		if (launch->before_exec)
			launch->before_exec(launch);
		prctl(PR_SET_PDEATHSIG, 0);
		execvp(launch->argv[0], launch->argv);
		failure.at_exec = true;
		failure.code = last_error();
		error_write(&failure.err, "%s: %s%s", launch->argv[0], strerror(-failure.code),
			    failure.code == -ENOENT ? advice : "");
	}
	failure.lacks_fuse = launch->report->lacks_fuse;
	/* Reporting takes no system call, which the filter might trap with nobody to answer it. */
	*launch->report = failure;
	_exit(EXIT_NOT_LAUNCHED);
}

/* The address is abstract, so that nothing is left behind however the server ends. */
static int connect_own_server(struct server *server, struct connection *connection,
			      struct rdmasim_error *err)
{
	int listening, ends[2];

	if (text_printf(&connection->address, "@rdmasim-%016" PRIx64, random_number()) < 0)
		return error_no_memory(err);
	listening = channel_bind(connection->address.data, err);
	if (listening < 0)
		return listening;
	if (channel_listen(server->channel, listening) < 0)
		return error_no_memory(err);

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket");
	connection->traits = host_traits(server->host);
	connection->client_end = ends[0];
	connection->server_end = ends[1];
	return 0;
}

/* Returns 0 or a negative errno. No handler of the caller's can run in the new process. */
static int fork_command(struct launch *launch, struct connection *connection)
{
	const pid_t parent = getpid();
	sigset_t all_signals, callers_mask;
	int ret = 0;

	sigfillset(&all_signals);
	pthread_sigmask(SIG_SETMASK, &all_signals, &callers_mask);
	launch->pid = fork();
	if (launch->pid == 0) {
		die_with_parent(parent);
		take_signals_as_command(launch->signal_mask ? launch->signal_mask : &callers_mask);
		become_command(launch, connection);
	}
	if (launch->pid < 0)
		ret = last_error();
	pthread_sigmask(SIG_SETMASK, &callers_mask, NULL);
	return ret;
}

/* Returns 0 or a negative errno. */
static int start_process(struct launch *launch, struct connection *connection)
{
	AUTO(close) int read_end = -1;
	AUTO(close) int write_end = -1;
	int ends[2];
	int ret;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return last_error();
	read_end = ends[0];
	write_end = ends[1];
	connection->parent_pipe = write_end;
	launch->report = mmap(NULL, sizeof(*launch->report), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (launch->report == MAP_FAILED)
		return last_error();

	ret = fork_command(launch, connection);
	if (ret < 0) {
		munmap(launch->report, sizeof(*launch->report));
		return ret;
	}
	launch->exec_pipe = take_fd(&read_end);
	return 0;
}

/* Waits until the new process has its mounts or has ended, and reaps one that was refused them. */
static bool was_refused_fuse(struct launch *launch)
{
	struct launch_failure failure;
	char byte;

	if (TEMP_FAILURE_RETRY(read(launch->exec_pipe, &byte, 1)) != 0 ||
	    !launch->report->lacks_fuse)
		return false;
	TEMP_FAILURE_RETRY(waitpid(launch->pid, NULL, 0));
	launch_failed(launch, &failure);
	return true;
}

/* Returns 0 or a negative errno. */
static int start_with_best_transport(struct launch *launch, struct connection *connection)
{
	int ret;

	if (has_choice(launch) && access("/dev/fuse", F_OK) < 0)
		launch->flags &= ~RDMASIM_RUN_FUSE;
	ret = start_process(launch, connection);
	if (ret < 0 || !may_fall_back(launch) || !was_refused_fuse(launch))
		return ret;
	launch->flags &= ~RDMASIM_RUN_FUSE;
	return start_process(launch, connection);
}

int launch_start(struct launch *launch, struct server *server, struct rdmasim_error *err)
{
	AUTO(connection_free) struct connection connection = { .client_end = -1, .server_end = -1 };
	int ret = launch->plain_dir ? 0 : choice_complete(&launch->flags, err);

	if (ret < 0)
		return ret;
	if (server) {
		ret = connect_own_server(server, &connection, err);
		if (ret < 0)
			return ret;
	}
	ret = start_with_best_transport(launch, &connection);
	if (ret < 0)
		return error_set(err, ret, "cannot start a process: %s", strerror(-ret));
	/* If this fails, the new process finds the channel closed, and says so. */
	if (server)
		channel_adopt(server->channel, take_fd(&connection.server_end));
	return 0;
}

bool launch_has_begun(const struct launch *launch)
{
	struct pollfd hang_up = { .fd = launch->exec_pipe };

	return poll(&hang_up, 1, 0) == 1 && launch->report->code == 0;
}

bool launch_failed(struct launch *launch, struct launch_failure *failure)
{
	*failure = *launch->report;
	munmap(TAKE(launch->report), sizeof(*failure));
	close(take_fd(&launch->exec_pipe));
	return failure->code < 0;
}
