/* Making attachments: for a `run`, for `serve`'s own directory, and for an export. */
#include "session/attachment.h"

void attachment_free(struct attachment *attachment)
{
	if (attachment->trap)
		trap_free(attachment->trap);
	for (size_t i = 0; i < ARRAY_SIZE(attachment->mounts); i++)
		if (attachment->mounts[i])
			mount_free(attachment->mounts[i]);
	if (attachment->mirror)
		mirror_close(attachment->mirror);
	nldev_release(&attachment->netlink);
	free(attachment);
}
DEFINE_AUTO(attachment_free, struct attachment)

static struct attachment *attachment_new(struct server *server, struct caller caller)
{
	AUTO(attachment_free) struct attachment *attachment = calloc(1, sizeof(*attachment));

	if (!attachment || vec_reserve(&server->attachments, 1) < 0)
		return NULL;
	attachment->who = caller;
	return nldev_init(&attachment->netlink, server->host, caller) < 0 ? NULL : TAKE(attachment);
}

/* Empty GID slots, power/ and write-only files fail on every host, so nobody asked for those. */
static void left_out(void *world, const char *path, int error)
{
	if (!(strstr(path, "/gid_attrs/") && error == -EINVAL) && !strstr(path, "/power/") &&
	    error != -EACCES)
		world_warn(world,
			   "a plain file cannot fail, so sys/%s, which gives %s, is left out", path,
			   errno_name(error));
}

static int open_mirror(struct rdmasim_host *host, struct caller who, const char *dir, bool lasting,
		       struct mirror **mirror, struct rdmasim_error *err)
{
	const struct mirror_options options = { host_files(host), "sys",	lasting,
						left_out,	  &host->world, who };

	return mirror_open(dir, &options, mirror, err);
}

int export_tree(struct rdmasim_host *host, const char *dir, struct rdmasim_error *err)
{
	struct mirror *mirror;
	int ret;

	ret = open_mirror(host, (struct caller){ .admin = true }, dir, true, &mirror, err);
	if (ret == 0)
		mirror_close(mirror);
	return ret;
}

static int serve_mounts(struct server *server, struct attachment *attachment,
			const struct attach *attach, struct message *request,
			struct rdmasim_error *err)
{
	const struct mount_options sys = {
		.tree = host_files(server->host),
		.who = attachment->who,
		.root = "/sys",
		.uid = attach->uid,
		.gid = attach->gid,
		.with_machine = true,
	};
	const struct mount_options dev = {
		.tree = sys.tree,
		.who = sys.who,
		.root = DEVICES_DIR,
		.uid = sys.uid,
		.gid = sys.gid,
		.polled = true,
		.unlisted_dir = OLD_DEV_NAME,
		.unlisted_file = INNER_SOCKET_NAME,
	};
	struct mount **mounts = attachment->mounts;
	int ret = mount_serve(&server->loop, take_fd(&request->fds[ATTACH_SYS]), &sys, &mounts[0],
			      err);

	if (ret < 0)
		return ret;
	return mount_serve(&server->loop, take_fd(&request->fds[ATTACH_DEV]), &dev, &mounts[1],
			   err);
}

int attachment_for_client(struct server *server, struct message *request, struct rdmasim_error *err)
{
	AUTO(attachment_free) struct attachment *attachment = NULL;
	bool plain = request->text.len;
	struct trap_options options;
	struct attach attach;
	int ret;

	if (request->blob.len != sizeof(attach) ||
	    request->fd_count <= (plain ? ATTACH_LISTENER : ATTACH_DEV))
		return error_set(err, -EPROTO,
				 "the server did not get all that a client must hand over");
	memcpy(&attach, request->blob.data, sizeof(attach));
	attachment = attachment_new(server, (struct caller){ attach.admin, attach.compat });
	if (!attachment)
		return error_no_memory(err);

	options = (struct trap_options){ &attachment->netlink.family, attach.reserved,
					 &server->host->world.waiting.changes, attachment->who };
	ret = trap_serve(&server->loop, take_fd(&request->fds[ATTACH_LISTENER]), &options,
			 &attachment->trap, err);
	if (ret == 0)
		ret = plain ? open_mirror(server->host, attachment->who, request->text.data, false,
					  &attachment->mirror, err) :
			      serve_mounts(server, attachment, &attach, request, err);
	if (ret == 0 && request->fd_count > ATTACH_SOCKET &&
	    channel_listen(server->channel, take_fd(&request->fds[ATTACH_SOCKET])) < 0)
		ret = error_no_memory(err);
	return ret ?: vec_push(&server->attachments, TAKE(attachment));
}

int server_show(struct server *server, const char *dir, bool plain, struct rdmasim_error *err)
{
	const struct caller admin = { .admin = true };
	AUTO(attachment_free) struct attachment *attachment = attachment_new(server, admin);
	AUTO(text_free) struct text path = { 0 };
	struct mount_options options = { .root = "/sys", .uid = geteuid(), .gid = getegid() };
	int ret;

	if (!attachment || text_printf(&path, "%s/sys", dir) < 0)
		return error_no_memory(err);
	options.tree = host_files(server->host);
	options.who = admin;
	if (plain)
		ret = open_mirror(server->host, attachment->who, dir, false, &attachment->mirror,
				  err);
	else
		ret = mount_at(&server->loop, path.data, &options, &attachment->mounts[0], err);
	return ret ?: vec_push(&server->attachments, TAKE(attachment));
}
