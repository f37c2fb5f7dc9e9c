/* Joining the tree to a directory: as plain files, or as the mount of `serve`. */
#include "session/directory.h"

#include "drivers/drivers.h"
#include "session/attachment.h"
#include "transport/fuse/fuse.h"
#include "views/sysfs/sysfs.h"

static const struct caller administrator = { .admin = true };

/*
 * Empty GID slots, power/, write-only files and the ids that a netdev's driver lacks fail on every
 * host, so they get no warning.
 */
static bool fails_on_every_host(const char *path, int error)
{
	if (strstr(path, "/gid_attrs/") && error == -EINVAL)
		return true;
	if (strstr(path, "/phys_") && strstr(path, "/net/") && error == -EOPNOTSUPP)
		return true;
	return strstr(path, "/power/") || error == -EACCES;
}

static void warn_left_out(void *audience, const char *path, int error)
{
	if (!fails_on_every_host(path, error))
		audience_warn(audience,
			      "a plain file cannot fail, so sys/%s, which gives %s, is left out",
			      path, errno_name(error));
}

static void warn_out_of_date(void *audience, const char *reason)
{
	audience_warn(audience, "the plain files are out of date: %s", reason);
}

static bool counters_move(void *data)
{
	struct audience *audience = data;

	return world_counters_move(&audience->host->world);
}

static int list_entrances(void *data, struct call *call, uint32_t region, struct text *paths)
{
	struct audience *audience = data;

	return sysfs_list_entrances(audience->host, call, region, paths);
}

/* Any other driver may share state between its devices, or change them without saying so. */
static bool has_only_built_in_drivers(const struct rdmasim_host *host)
{
	vec_each(driver, &host->drivers)
		if ((*driver)->probe != generic_driver.probe &&
		    (*driver)->probe != mlx4_driver.probe && (*driver)->probe != mlx5_driver.probe)
			return false;
	return true;
}

struct mirror_serve_options directory_plain_options(struct audience *audience, struct caller who)
{
	return (struct mirror_serve_options){
		.files = {
			.tree = host_files(audience->host),
			.root = "sys",
			.left_out = warn_left_out,
			.list_entrances = has_only_built_in_drivers(audience->host) ? list_entrances : NULL,
			.data = audience,
			.who = who,
		},
		.queue = &audience->host->world.waiting,
		.watches = &audience->host->world.watches,
		.values_move = counters_move,
		.out_of_date = warn_out_of_date,
	};
}

int attachment_export(struct rdmasim_host *host, const char *dir, struct rdmasim_error *err)
{
	struct audience audience = { .host = host };
	struct mirror_options options = directory_plain_options(&audience, administrator).files;
	struct mirror *mirror;
	int ret;

	options.is_export = true;
	options.list_entrances = NULL;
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
		.has_fixed_network = true,
		.uid = geteuid(),
		.gid = getegid(),
	};

	if (text_printf(&path, "%s/sys", dir) < 0)
		return error_no_memory(err);
	return mount_at(path.data, &options, transport, err);
}

int server_show(struct server *server, const char *dir, bool plain, struct rdmasim_error *err)
{
	const struct mirror_serve_options options =
		directory_plain_options(&server->audience, administrator);
	struct transport *transport;
	int ret;

	if (plain)
		ret = mirror_serve(dir, &options, &transport, err);
	else
		ret = mount_visibly(server, dir, &transport, err);
	if (ret < 0)
		return ret;
	return server_add_transport(server, transport, err);
}
