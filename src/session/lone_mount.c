/* Serving a lone mount, as a transport that ends with the mount. */
#include "session/lone_mount.h"

#include <fcntl.h>

#include "session/unions.h"
#include "transport/channel/room.h"
#include "transport/fuse/fuse.h"

struct lone_mount {
	struct transport transport;
	struct loop *loop;
	struct union_tree tree;
	struct transport *fuse;
	struct watch unmounted; /* a copy of /dev/fuse; it gives POLLERR once the mount has gone */
	int netdevs; /* as MOUNT_NETDEVS, or -1 */
	bool has_ended;
};

static struct lone_mount *lone_mount_of(const struct transport *transport)
{
	return container_of(transport, struct lone_mount, transport);
}

static void lone_mount_free(struct lone_mount *mount)
{
	loop_remove(mount->loop, &mount->unmounted);
	close_auto(&mount->unmounted.fd);
	if (mount->fuse)
		mount->fuse->ops->free(mount->fuse);
	close_auto(&mount->netdevs);
	union_release(&mount->tree);
	free(mount);
}
DEFINE_AUTO(lone_mount_free, struct lone_mount)

static void note_end(struct watch *watch, short events)
{
	container_of(watch, struct lone_mount, unmounted)->has_ended = true;
}

static void show_change(struct transport *transport, bool reshaped)
{
	struct transport *fuse = lone_mount_of(transport)->fuse;

	fuse->ops->changed(fuse, reshaped);
}

static bool has_settled(const struct transport *transport)
{
	const struct transport *fuse = lone_mount_of(transport)->fuse;

	return fuse->ops->settled(fuse);
}

static bool has_ended(const struct transport *transport)
{
	return lone_mount_of(transport)->has_ended;
}

static void free_transport(struct transport *transport)
{
	lone_mount_free(lone_mount_of(transport));
}

/* Takes @fd, whatever the result. */
static int serve(struct lone_mount *mount, struct server *server,
		 const struct mount_request *details, int fd, struct rdmasim_error *err)
{
	struct tree *files = host_files(server->host);
	const struct mount_options options = {
		.loop = &server->loop,
		.queue = &server->host->world.waiting,
		.tree = &mount->tree.tree,
		.root = details->is_devices ? DEVICES_DIR : "/sys",
		.who = { .admin = details->admin,
			 .compat = details->compat,
			 .netns = details->netns },
		.has_fixed_network = !details->is_devices,
		.polled = details->is_devices,
	};
	int ret;

	if (details->is_devices)
		ret = unions_make_pod_devices(&mount->tree, files, err);
	else
		ret = unions_make_sys(&mount->tree, files, err);
	if (ret < 0) {
		close(fd);
		return ret;
	}
	if (mount->netdevs >= 0) {
		mount->tree.options.moved_dir = "/sys/class/net";
		mount->tree.options.moved_to = mount->netdevs;
	}
	ret = mount_serve(fd, &options, &mount->fuse, err);
	if (ret < 0)
		return ret;
	mount->unmounted.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (mount->unmounted.fd < 0)
		return error_errno(err, "cannot watch /dev/fuse");
	if (loop_add(mount->loop, &mount->unmounted) < 0)
		return error_no_memory(err);
	return 0;
}

int lone_mount_add(struct server *server, struct message *request, struct rdmasim_error *err)
{
	static const struct transport_ops ops = {
		.changed = show_change,
		.settled = has_settled,
		.ended = has_ended,
		.free = free_transport,
	};
	AUTO(lone_mount_free) struct lone_mount *mount = NULL;
	struct mount_request details;
	int ret;

	if (request->blob.len != sizeof(details) || !message_has_fd(request, MOUNT_FUSE))
		return error_set(err, -EPROTO, "the server did not get the mount to serve");
	if (!room_for_command())
		return error_set(err, -EMFILE, ROOM_LACKING);
	memcpy(&details, request->blob.data, sizeof(details));
	mount = malloc(sizeof(*mount));
	if (!mount)
		return error_no_memory(err);
	*mount = (struct lone_mount){
		.transport.ops = &ops,
		.loop = &server->loop,
		.unmounted = { .fd = -1, .ready = note_end },
		.netdevs = message_take_fd(request, MOUNT_NETDEVS),
	};
	ret = serve(mount, server, &details, message_take_fd(request, MOUNT_FUSE), err);
	if (ret < 0)
		return ret;
	return server_add_transport(server, &TAKE(mount)->transport, err);
}
