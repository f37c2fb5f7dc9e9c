/* Joining views to transports: for a command, for the directory of `serve`, and for an export. */
#include "session/attachment.h"

#include <linux/netlink.h>

#include "transport/channel/room.h"
#include "transport/fuse/fuse.h"
#include "transport/mirror.h"
#include "transport/sockets/sockets.h"
#include "transport/union.h"
#include "views/nldev/nldev.h"

struct attachment {
	struct transport transport;
	struct server *server;
	struct caller who;

	struct transport_list parts;
	struct transport *plain_files; /* one of the parts, or NULL */
	struct trap_options trap_options;

	/* What the parts serve. */
	struct nldev nldev;
	struct union_tree sys_tree, dev_tree;
};

static const struct caller administrator = { .admin = true };

static int start_nldev(const struct trap_options *options, struct trap_service **service,
		       struct rdmasim_error *err)
{
	struct attachment *attachment = container_of(options, struct attachment, trap_options);

	if (nldev_init(&attachment->nldev, attachment->server->host, attachment->who) < 0)
		return error_no_memory(err);
	return sockets_start(options, &attachment->nldev.family, service, err);
}

const struct trap_service_type attachment_services[] = {
	{ .rules = sockets_rules, .parameter = NETLINK_RDMA, .start = start_nldev },
	{ 0 },
};

/* Empty GID slots, power/ and write-only files fail on every host, so they get no warning. */
static bool fails_on_every_host(const char *path, int error)
{
	if (strstr(path, "/gid_attrs/") && error == -EINVAL)
		return true;
	return strstr(path, "/power/") || error == -EACCES;
}

static void warn_left_out(void *world, const char *path, int error)
{
	if (!fails_on_every_host(path, error))
		world_warn(world,
			   "a plain file cannot fail, so sys/%s, which gives %s, is left out", path,
			   errno_name(error));
}

static void warn_out_of_date(void *world, const char *reason)
{
	world_warn(world, "the plain files are out of date: %s", reason);
}

static bool counters_move(void *world)
{
	return world_counters_move(world);
}

static struct mirror_options plain_options(struct rdmasim_host *host, struct caller who)
{
	return (struct mirror_options){
		.tree = host_files(host),
		.root = "sys",
		.left_out = warn_left_out,
		.data = &host->world,
		.who = who,
	};
}

static int serve_plain_files(struct rdmasim_host *host, struct caller who, const char *dir,
			     struct transport **transport, struct rdmasim_error *err)
{
	const struct mirror_serve_options options = {
		.files = plain_options(host, who),
		.queue = &host->world.waiting,
		.values_move = counters_move,
		.out_of_date = warn_out_of_date,
	};

	return mirror_serve(dir, &options, transport, err);
}

int attachment_export(struct rdmasim_host *host, const char *dir, struct rdmasim_error *err)
{
	struct mirror_options options = plain_options(host, administrator);
	struct mirror *mirror;
	int ret;

	options.is_export = true;
	ret = mirror_open(dir, &options, &mirror, err);
	if (ret < 0)
		return ret;
	mirror_close(mirror);
	return 0;
}

static int mount_visibly(struct server *server, const char *dir, struct transport **transport,
			 struct rdmasim_error *err)
{
	AUTO(text_free) struct text path = { 0 };
	const struct mount_options options = {
		.loop = &server->loop,
		.queue = &server->host->world.waiting,
		.tree = host_files(server->host),
		.root = "/sys",
		.who = administrator,
		.uid = geteuid(),
		.gid = getegid(),
	};

	if (text_printf(&path, "%s/sys", dir) < 0)
		return error_no_memory(err);
	return mount_at(path.data, &options, transport, err);
}

int server_show(struct server *server, const char *dir, bool plain, struct rdmasim_error *err)
{
	struct transport *transport;
	int ret;

	if (plain)
		ret = serve_plain_files(server->host, administrator, dir, &transport, err);
	else
		ret = mount_visibly(server, dir, &transport, err);
	if (ret < 0)
		return ret;
	return server_add_transport(server, transport, err);
}

static struct attachment *attachment_of(const struct transport *transport)
{
	return container_of(transport, struct attachment, transport);
}

static void attachment_free(struct attachment *attachment)
{
	transport_list_free(&attachment->parts);
	union_release(&attachment->sys_tree);
	union_release(&attachment->dev_tree);
	nldev_release(&attachment->nldev);
	free(attachment);
}
DEFINE_AUTO(attachment_free, struct attachment)

static void pass_change_on(struct transport *transport, bool reshaped)
{
	transport_list_changed(&attachment_of(transport)->parts, reshaped);
}

static bool parts_have_settled(const struct transport *transport)
{
	return transport_list_settled(&attachment_of(transport)->parts);
}

static int check_plain_files(const struct transport *transport, struct rdmasim_error *err)
{
	const struct transport *files = attachment_of(transport)->plain_files;

	return files ? files->ops->check(files, err) : 0;
}

static bool clients_have_gone(const struct transport *transport)
{
	return !transport_list_has_clients(&attachment_of(transport)->parts);
}

static void free_transport(struct transport *transport)
{
	attachment_free(attachment_of(transport));
}

static const struct transport_ops attachment_ops = {
	.changed = pass_change_on,
	.settled = parts_have_settled,
	.check = check_plain_files,
	.ended = clients_have_gone,
	.free = free_transport,
};

static void warn_of_client(const struct trap_options *options, const char *message)
{
	struct attachment *attachment = container_of(options, struct attachment, trap_options);

	world_warn(&attachment->server->host->world, "%s", message);
}

/* Takes @listener, whatever the result. */
static int add_trap(struct attachment *attachment, int listener,
		    const struct trap_reserved *reserved, struct rdmasim_error *err)
{
	struct transport *trap;
	int ret;

	attachment->trap_options = (struct trap_options){
		.loop = &attachment->server->loop,
		.queue = &attachment->server->host->world.waiting,
		.services = attachment_services,
		.reserved = *reserved,
		.who = attachment->who,
		.warn = warn_of_client,
	};
	ret = trap_serve(listener, &attachment->trap_options, &trap, err);
	if (ret < 0)
		return ret;
	return transport_list_add(&attachment->parts, trap, err);
}

static int add_plain_files(struct attachment *attachment, const char *dir,
			   struct rdmasim_error *err)
{
	struct transport *files;
	int ret = serve_plain_files(attachment->server->host, attachment->who, dir, &files, err);

	if (ret < 0)
		return ret;
	attachment->plain_files = files;
	return transport_list_add(&attachment->parts, files, err);
}

/* /sys gains the machine's own entries, and DEVICES_DIR gains the places for two bind mounts. */
static int make_unions(struct attachment *attachment, struct rdmasim_error *err)
{
	static const struct union_unlisted mount_points[] = {
		{ .name = OLD_DEV_NAME, .type = S_IFDIR },
		{ .name = INNER_SOCKET_NAME, .type = S_IFREG },
		{ 0 },
	};
	struct tree *files = host_files(attachment->server->host);
	const struct union_options sys = { .inner = files, .with_machine = true };
	struct union_options dev = { .inner = files, .unlisted = mount_points };
	struct call call = { .who = attachment->who, .mode = CALL_PEEK };
	struct tree_node devices;

	if (tree_resolve(files, &call, DEVICES_DIR, &devices) < 0)
		return error_set(err, -ENOENT, "the tree has no %s", DEVICES_DIR);
	dev.unlisted_dir = devices.id;
	union_init(&attachment->sys_tree, &sys);
	union_init(&attachment->dev_tree, &dev);
	return 0;
}

/* Takes @fd, whatever the result. */
static int add_mount(struct attachment *attachment, int fd, const struct mount_options *options,
		     struct rdmasim_error *err)
{
	struct transport *mount;
	int ret = mount_serve(fd, options, &mount, err);

	if (ret < 0)
		return ret;
	return transport_list_add(&attachment->parts, mount, err);
}

static int add_mounts(struct attachment *attachment, const struct attach_request *details,
		      struct message *request, struct rdmasim_error *err)
{
	const struct mount_options sys = {
		.loop = &attachment->server->loop,
		.queue = &attachment->server->host->world.waiting,
		.tree = &attachment->sys_tree.tree,
		.root = "/sys",
		.who = attachment->who,
		.uid = details->uid,
		.gid = details->gid,
	};
	struct mount_options dev = sys;
	int ret = make_unions(attachment, err);

	if (ret < 0)
		return ret;
	ret = add_mount(attachment, take_fd(&request->fds[ATTACH_SYS]), &sys, err);
	if (ret < 0)
		return ret;
	dev.tree = &attachment->dev_tree.tree;
	dev.root = DEVICES_DIR;
	dev.polled = true;
	return add_mount(attachment, take_fd(&request->fds[ATTACH_DEV]), &dev, err);
}

int attachment_add(struct server *server, struct message *request, struct rdmasim_error *err)
{
	AUTO(attachment_free) struct attachment *attachment = NULL;
	const bool plain = request->text.len > 0;
	const size_t last_needed_fd = plain ? ATTACH_LISTENER : ATTACH_DEV;
	struct attach_request details;
	int ret;

	if (request->blob.len != sizeof(details) || request->fd_count <= last_needed_fd)
		return error_set(err, -EPROTO,
				 "the server did not get all that a client must hand over");
	if (!room_for_command())
		return error_set(err, -EMFILE, ROOM_LACKING);
	memcpy(&details, request->blob.data, sizeof(details));
	attachment = malloc(sizeof(*attachment));
	if (!attachment)
		return error_no_memory(err);
	*attachment = (struct attachment){
		.transport.ops = &attachment_ops,
		.server = server,
		.who = { .admin = details.admin, .compat = details.compat },
	};

	ret = add_trap(attachment, take_fd(&request->fds[ATTACH_LISTENER]), &details.reserved, err);
	if (ret < 0)
		return ret;
	if (plain)
		ret = add_plain_files(attachment, request->text.data, err);
	else
		ret = add_mounts(attachment, &details, request, err);
	if (ret < 0)
		return ret;
	if (request->fd_count > ATTACH_SOCKET &&
	    channel_listen(server->channel, take_fd(&request->fds[ATTACH_SOCKET])) < 0)
		return error_no_memory(err);

	attachment->transport.static_files = transport_list_has_static_files(&attachment->parts);
	return server_add_transport(server, &TAKE(attachment)->transport, err);
}
