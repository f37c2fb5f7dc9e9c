/* A FUSE session: making it, taking its requests in the loop, and ending it. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>

#include "transport/fuse/mount.h"

/* libfuse tells a request's thread only to its handler. It is the header's ninth word. */
static pid_t caller_of(const char *request)
{
	uint32_t tid;

	memcpy(&tid, request + 8 * sizeof(tid), sizeof(tid));
	return (pid_t)tid;
}

static void requests_ready(struct watch *watch, short events)
{
	struct mount *mount = container_of(watch, struct mount, requests);
	ssize_t len = read(watch->fd, mount->buffer, sizeof(mount->buffer));

	if (len > 0) {
		fuse_session_process_buf(mount->session,
					 &(struct fuse_buf){ .size = len, .mem = mount->buffer });
		loop_note_request(mount->loop, watch, caller_of(mount->buffer));
	} else if (len == 0 || errno == ENODEV || errno == ECONNABORTED || errno == EPERM) {
		watch->fd = -1; /* unmounted */
	}
}

static void discard_log(enum fuse_log_level level, const char *format, va_list args)
{
}

int mount_new(struct loop *loop, const struct mount_options *options, const char *mount_flags,
	      struct mount **result, struct rdmasim_error *err)
{
	char *argv[] = { "rdmasim", "-o", (char *)mount_flags, NULL };
	struct fuse_args args = FUSE_ARGS_INIT(mount_flags ? 3 : 1, argv);
	struct tree_node root;
	struct mount *mount;

	if (tree_resolve(options->tree, &(struct call){ .who = options->who }, options->root,
			 &root) < 0)
		return error_set(err, -ENOENT, "the tree has no %s", options->root);
	mount = calloc(1, sizeof(*mount));
	if (!mount)
		return error_no_memory(err);
	mount->loop = loop;
	mount->options = *options;
	mount->call.who = options->who;
	mount->root = root.id;
	mount->started = time(NULL);
	mount->guard = -1;
	mount->requests = (struct watch){ -1, POLLIN, requests_ready };
	mount->finished = (struct watch){ -1, POLLIN, entries_finished };
	fuse_set_log_func(discard_log);
	mount->session =
		fuse_session_new(&args, &mount_operations, sizeof(mount_operations), mount);
	fuse_opt_free_args(&args);
	if (!mount->session) {
		free(mount);
		return error_no_memory(err);
	}
	*result = mount;
	return 0;
}

int mount_watch(struct mount *mount, struct rdmasim_error *err)
{
	mount->requests.fd = fuse_session_fd(mount->session);
	if (fcntl(mount->requests.fd, F_SETFL, O_NONBLOCK) < 0)
		return error_errno(err, "cannot use /dev/fuse");
	if (loop_add(mount->loop, &mount->requests) < 0 ||
	    loop_add(mount->loop, &mount->finished) < 0)
		return error_no_memory(err);
	return 0;
}

int mount_serve(struct loop *loop, int fd, const struct mount_options *options,
		struct mount **result, struct rdmasim_error *err)
{
	AUTO(close) int device = fd;
	struct mount *mount = NULL;
	int ret = mount_new(loop, options, NULL, &mount, err);
	char path[32];

	if (ret < 0)
		return ret;
	snprintf(path, sizeof(path), "/dev/fd/%d", fd);
	if (fuse_session_mount(mount->session, path) < 0) {
		ret = error_set(err, -EIO,
				"libfuse does not take a mounted descriptor; it needs version 3.3");
	} else {
		take_fd(&device);
		ret = mount_watch(mount, err);
	}
	if (ret < 0)
		mount_free(mount);
	else
		*result = mount;
	return ret;
}

/* The second thread may be waiting for a lock that a client holds until it is served. */
static void finish_invalidating(struct mount *mount)
{
	while (mount->thread_runs) {
		struct pollfd fds[] = { { mount->requests.fd, POLLIN, 0 },
					{ mount->finished.fd, POLLIN, 0 } };

		poll(fds, ARRAY_SIZE(fds), -1);
		if (fds[0].revents)
			requests_ready(&mount->requests, fds[0].revents);
		if (fds[1].revents)
			entries_finished(&mount->finished, fds[1].revents);
	}
}

void mount_free(struct mount *mount)
{
	finish_invalidating(mount);
	loop_remove(mount->loop, &mount->requests);
	loop_remove(mount->loop, &mount->finished);
	files_free(mount);
	listings_free(mount);
	entries_free(mount);
	map_free_with_values(&mount->stand_ins);
	if (mount->guard >= 0) {
		fuse_session_unmount(mount->session);
		kill(mount->guard_pid, SIGKILL);
		close(mount->guard);
		TEMP_FAILURE_RETRY(waitpid(mount->guard_pid, NULL, 0));
	}
	fuse_session_destroy(mount->session);
	free(mount);
}
