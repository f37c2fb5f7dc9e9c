/* A FUSE session as a transport: making it, taking its requests in the loop, and ending it. */
#include <fcntl.h>
#include <stdio.h>

#include "transport/fuse/mount.h"

/* The offset of pid in the kernel's struct fuse_in_header. */
#define REQUEST_THREAD_OFFSET 32

/* libfuse tells only a request's handler which thread has made the request. */
static pid_t thread_of(const char *request)
{
	uint32_t tid;

	memcpy(&tid, request + REQUEST_THREAD_OFFSET, sizeof(tid));
	return (pid_t)tid;
}

static void requests_ready(struct watch *watch, short events)
{
	struct mount *mount = container_of(watch, struct mount, requests);
	ssize_t len = read(watch->fd, mount->buffer, sizeof(mount->buffer));

	if (len > 0) {
		const struct fuse_buf request = { .size = len, .mem = mount->buffer };

		fuse_session_process_buf(mount->session, &request);
		loop_note_request(mount->options.loop, watch, thread_of(mount->buffer));
	} else if (len == 0 || errno == ENODEV || errno == ECONNABORTED || errno == EPERM) {
		/* The file system has been unmounted. The session closes the descriptor later. */
		watch->fd = -1;
	}
}

/*
 * The second thread may be waiting for a directory's lock. The client that holds the lock may in
 * turn be waiting to be served, or for a parked write to end.
 */
static void finish_invalidating(struct mount *mount)
{
	while (mount->thread_runs) {
		enum { REQUESTS, FINISHED };
		struct pollfd fds[] = {
			[REQUESTS] = { .fd = mount->requests.fd, .events = POLLIN },
			[FINISHED] = { .fd = mount->thread_finished.fd, .events = POLLIN },
		};

		mount_fail_transfers(mount);
		poll(fds, ARRAY_SIZE(fds), -1);
		if (fds[REQUESTS].revents)
			requests_ready(&mount->requests, fds[REQUESTS].revents);
		if (fds[FINISHED].revents)
			mount_thread_finished(&mount->thread_finished, fds[FINISHED].revents);
	}
}

void mount_free(struct mount *mount)
{
	finish_invalidating(mount);
	loop_remove(mount->options.loop, &mount->requests);
	loop_remove(mount->options.loop, &mount->thread_finished);
	mount_fail_transfers(mount);
	mount_free_files(mount);
	mount_free_listings(mount);
	mount_free_entries(mount);
	if (mount->guard_pipe >= 0)
		mount_unmount(mount);
	fuse_session_destroy(mount->session);
	free(mount);
}

/* The kernel caches no file's content, so only a change of layout concerns it. */
static void on_change(struct transport *transport, bool reshaped)
{
	if (reshaped)
		mount_revalidate(container_of(transport, struct mount, transport));
}

static bool is_settled(const struct transport *transport)
{
	return !container_of(transport, struct mount, transport)->thread_runs;
}

static void free_transport(struct transport *transport)
{
	mount_free(container_of(transport, struct mount, transport));
}

static void discard_log(enum fuse_log_level level, const char *format, va_list args)
{
}

static struct fuse_session *new_session(struct mount *mount, const char *mount_flags)
{
	char *argv[] = { "rdmasim", "-o", (char *)mount_flags, NULL };
	struct fuse_args args = { .argc = 1, .argv = argv };
	struct fuse_session *session;

	if (mount_flags)
		args.argc = ARRAY_SIZE(argv) - 1;
	fuse_set_log_func(discard_log);
	session = fuse_session_new(&args, &mount_operations, sizeof(mount_operations), mount);
	fuse_opt_free_args(&args);
	return session;
}

int mount_new(const struct mount_options *options, const char *mount_flags, struct mount **result,
	      struct rdmasim_error *err)
{
	static const struct transport_ops ops = {
		.changed = on_change,
		.settled = is_settled,
		.free = free_transport,
	};
	struct call call = { .who = options->who, .mode = CALL_PEEK };
	struct tree_node root;
	struct mount *mount;

	if (tree_resolve(options->tree, &call, options->root, &root) < 0)
		return error_set(err, -ENOENT, "the tree has no %s", options->root);
	mount = calloc(1, sizeof(*mount));
	if (!mount)
		return error_no_memory(err);
	mount->transport.ops = &ops;
	mount->options = *options;
	mount->root = root.id;
	mount->started = time(NULL);
	mount->guard_pipe = -1;
	mount->requests = (struct watch){ .fd = -1, .events = POLLIN, .ready = requests_ready };
	mount->thread_finished =
		(struct watch){ .fd = -1, .events = POLLIN, .ready = mount_thread_finished };

	mount->session = new_session(mount, mount_flags);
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
	if (loop_add(mount->options.loop, &mount->requests) < 0 ||
	    loop_add(mount->options.loop, &mount->thread_finished) < 0)
		return error_no_memory(err);
	return 0;
}

int mount_serve(int fd, const struct mount_options *options, struct transport **transport,
		struct rdmasim_error *err)
{
	AUTO(close) int device = fd;
	AUTO(mount_free) struct mount *mount = NULL;
	char path[sizeof("/dev/fd/-2147483648")];
	int ret = mount_new(options, NULL, &mount, err);

	if (ret < 0)
		return ret;
	/* Given such a path, libfuse mounts nothing, and the session takes the descriptor. */
	snprintf(path, sizeof(path), "/dev/fd/%d", fd);
	if (fuse_session_mount(mount->session, path) < 0)
		return error_set(err, -EIO,
				 "libfuse does not take a mounted descriptor; "
				 "it needs version 3.3");
	take_fd(&device);

	ret = mount_watch(mount, err);
	if (ret < 0)
		return ret;
	*transport = &TAKE(mount)->transport;
	return 0;
}
