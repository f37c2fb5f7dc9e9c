/* Each of a container's mounts, and each of its filters, is handed to the server by itself. */
#include "session/container.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>

#include "session/attachment.h"
#include "session/lone_mount.h"
#include "session/stand_by.h"

int container_greet_host(const char *address, struct rdmasim_error *err)
{
	AUTO(close) int fd = client_connect(address, err);
	struct pollfd answer = { .fd = fd, .events = POLLIN };

	if (fd < 0)
		return fd;
	if (message_send(fd, &(struct message){ .code = REQUEST_GREETING }) < 0 ||
	    poll(&answer, 1, CONTAINER_PATIENCE_S * MS_PER_S) != 1)
		return error_set(err, -ETIMEDOUT, "the host at %s does not answer within %d s",
				 address, CONTAINER_PATIENCE_S);
	return 0;
}

static int serve_view(const struct container_mounts *mounts, enum container_view view, int fuse,
		      int netdevs, struct rdmasim_error *err)
{
	const struct container *container = container_of(mounts, struct container, mounts);
	struct stat network = { 0 };
	struct mount_request details = {
		.admin = container->is_root,
		.compat = view == VIEW_OWN_SYS && mounts->network >= 0,
		.is_devices = view == VIEW_DEVICES,
	};
	AUTO(message_free) struct message request = { .code = REQUEST_MOUNT };
	AUTO(message_free) struct message reply = { 0 };
	AUTO(close) int server = client_connect(container->address, err);

	message_put_fd(&request, MOUNT_FUSE, fuse);
	if (server < 0)
		return server;
	if (netdevs >= 0) {
		const int copy = fcntl(netdevs, F_DUPFD_CLOEXEC, 0);

		message_put_fd(&request, MOUNT_NETDEVS, copy);
		if (copy < 0 || fstat(mounts->network, &network) < 0)
			return error_errno(err, "cannot hand over the container's netdevs");
		details.netns = network.st_ino;
	}
	if (text_append(&request.blob, &details, sizeof(details)) < 0)
		return error_no_memory(err);
	return client_ask(server, &request, &reply, err);
}

static int install_filter(const char *address, int stand_by, struct caller who,
			  struct rdmasim_error *err)
{
	AUTO(message_free) struct message request = { .code = REQUEST_ATTACH };
	AUTO(message_free) struct message reply = { 0 };
	struct attach_request details = {
		.admin = who.admin,
		.compat = who.compat,
		.without_files = true,
	};
	const int ret = client_get_traits(address, &details.traits, err);
	int listener;

	if (ret < 0)
		return ret;
	listener = trap_install(attachment_services(&details), stand_by, &details.reserved, err);
	if (listener < 0)
		return listener;
	message_put_fd(&request, ATTACH_LISTENER, listener);
	text_append(&request.blob, &details, sizeof(details));
	return client_ask(stand_by, &request, &reply, err);
}

int container_join_process(const char *address, struct caller who, struct rdmasim_error *err)
{
	AUTO(close) int stand_by = stand_by_start(address, err);

	if (stand_by < 0)
		return stand_by;
	return install_filter(address, stand_by, who, err);
}

int container_join(struct container *container, struct rdmasim_error *err)
{
	AUTO(close) int node_mounts = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
	AUTO(close) int directory = open(".", O_PATH | O_CLOEXEC);
	AUTO(close) int stand_by = -1;
	int ret;

	if (node_mounts < 0 || directory < 0)
		return error_errno(err, "cannot keep hold of the node's mounts");
	/* The stand-by comes first, or it would keep the container's mounts for ever. */
	stand_by = stand_by_start(container->address, err);
	if (stand_by < 0)
		return stand_by;

	container->mounts.devices = DEVICES_DIR;
	container->mounts.serve = serve_view;
	ret = sandbox_mount_container(&container->mounts, err);
	if (ret == 0)
		ret = install_filter(container->address, stand_by, container_caller(container),
				     err);
	if (ret < 0 && (setns(node_mounts, CLONE_NEWNS) < 0 || fchdir(directory) < 0))
		error_prepend(err, "cannot return to the node's mounts (%s)", strerror(errno));
	return ret;
}
