/* Joining views to transports, for one command. */
#include "session/attachment.h"

#include <linux/netlink.h>

#include "control/unseen.h"
#include "session/directory.h"
#include "session/host_traits.h"
#include "session/kernel_calls.h"
#include "session/unions.h"
#include "transport/channel/room.h"
#include "transport/devices/devices.h"
#include "transport/fuse/fuse.h"
#include "transport/memory_policy.h"
#include "transport/paths/paths.h"
#include "transport/sockets/ifreqs.h"
#include "transport/sockets/shared.h"
#include "transport/sockets/sockets.h"
#include "transport/terminals.h"
#include "transport/trap/debuggers.h"
#include "views/ethtool/ethtool.h"
#include "views/nldev/nldev.h"
#include "views/rtnetlink/rtnetlink.h"
#include "views/ucma/ucma.h"
#include "views/uverbs/uverbs.h"

#define SERVICES_ROOM 12

struct attachment {
	struct transport transport;
	struct server *server;
	struct caller who;
	struct paths_options paths;
	struct devices_options devices;
	bool has_joined; /* the command is not that of the server's own run */
	struct joiner joiner;

	struct transport_list parts;
	struct transport *plain_files; /* one of the parts, or NULL */
	struct audience audience;
	struct trap_options trap_options;
	struct trap_service_type services[SERVICES_ROOM];

	/* What the parts serve. */
	struct nldev nldev;
	struct rtnetlink rtnetlink;
	struct ethtool_view ethtool;
	struct device_opener opener;
	struct union_tree sys_tree, dev_tree;
};

static int start_nldev(const struct trap_options *options, struct trap_service **service,
		       struct rdmasim_error *err)
{
	struct attachment *attachment = container_of(options, struct attachment, trap_options);

	if (nldev_init(&attachment->nldev, attachment->server->host) < 0)
		return error_no_memory(err);
	return sockets_start(options, &attachment->nldev.family, service, err);
}

static int start_terminals(const struct trap_options *options, struct trap_service **service,
			   struct rdmasim_error *err)
{
	return terminals_start(DEVICES_DIR "/" OLD_DEV_NAME "/ptmx", service, err);
}

static int start_paths(const struct trap_options *options, struct trap_service **service,
		       struct rdmasim_error *err)
{
	const struct attachment *attachment =
		container_of(options, struct attachment, trap_options);

	return paths_start(options, &attachment->paths, service, err);
}

/* The views of netdevs start here, and the next service uses them too. */
static int start_shared(const struct trap_options *options, struct trap_service **service,
			struct rdmasim_error *err)
{
	struct attachment *attachment = container_of(options, struct attachment, trap_options);
	const struct shared_families families = {
		.route = &attachment->rtnetlink.family,
		.generic = &attachment->ethtool.family,
	};

	ethtool_view_init(&attachment->ethtool, attachment->server->host);
	if (rtnetlink_init(&attachment->rtnetlink, &attachment->server->host->world) < 0)
		return error_no_memory(err);
	return shared_start(options, families, service, err);
}

static int start_ifreqs(const struct trap_options *options, struct trap_service **service,
			struct rdmasim_error *err)
{
	struct attachment *attachment = container_of(options, struct attachment, trap_options);
	const struct ifreq_handlers handlers = {
		.links = &attachment->rtnetlink.ioctls,
		.ethtool = &attachment->ethtool.ioctls,
	};

	return ifreqs_start(handlers, service, err);
}

static int start_memory_policy(const struct trap_options *options, struct trap_service **service,
			       struct rdmasim_error *err)
{
	const struct attachment *attachment =
		container_of(options, struct attachment, trap_options);

	return memory_policy_start(attachment->server->host->world.config->numa.node_count, service,
				   err);
}

static int start_kernel_calls(const struct trap_options *options, struct trap_service **service,
			      struct rdmasim_error *err)
{
	const struct attachment *attachment =
		container_of(options, struct attachment, trap_options);

	return kernel_calls_start(attachment->server->host, service, err);
}

/* An open file does not need its view. */
static int open_in_any_view(struct device_opener *opener, struct call *call, const char *name,
			    struct device_file **file)
{
	struct rdmasim_host *host = container_of(opener, struct attachment, opener)->server->host;
	struct uverbs_view uverbs;
	struct ucma_view ucma;
	int ret;

	uverbs_view_init(&uverbs, host);
	ret = uverbs.opener.open(&uverbs.opener, call, name, file);
	if (ret != -ENOENT)
		return ret;
	ucma_view_init(&ucma, host);
	return ucma.opener.open(&ucma.opener, call, name, file);
}

static int64_t open_device(const struct paths_options *options, struct call *call,
			   const struct tree_node *node, int flags)
{
	return devices_open(&container_of(options, struct attachment, paths)->devices, call, node,
			    flags);
}

/* Where the paths service sees every open, it passes those of devices on. */
static int start_devices(const struct trap_options *options, struct trap_service **service,
			 struct rdmasim_error *err)
{
	struct attachment *attachment = container_of(options, struct attachment, trap_options);

	attachment->opener.open = open_in_any_view;
	attachment->devices = (struct devices_options){
		.table = attachment->server->devices,
		.opener = &attachment->opener,
		.tree = attachment->paths.tree,
		.directory = DEVICES_DIR,
		.uid = attachment->paths.uid,
		.gid = attachment->paths.gid,
	};
	attachment->paths.open_device = open_device;
	return devices_start(&attachment->devices, service, err);
}

static const struct {
	struct trap_service_type type;
	enum { ALWAYS, WITH_PATHS, WITHOUT_PATHS } when;
	uint32_t traits; /* that the host must have */
} all_services[] = {
	{ { .rules = paths_rules, .start = start_paths }, WITH_PATHS },
	{ { .rules = sockets_rules, .parameter = NETLINK_RDMA, .start = start_nldev }, ALWAYS },
	{ { .rules = shared_rules, .start = start_shared }, ALWAYS, TRAIT_NETDEVS },
	{ { .rules = ifreqs_rules, .start = start_ifreqs }, ALWAYS, TRAIT_NETDEVS },
	{ { .rules = memory_policy_rules, .start = start_memory_policy },
	  ALWAYS,
	  TRAIT_NUMA_NODES },
	{ { .rules = devices_rules, .start = start_devices }, ALWAYS, TRAIT_VERBS },
	{ { .rules = devices_open_rules, .start = start_devices }, WITHOUT_PATHS, TRAIT_VERBS },
	{ { .rules = kernel_calls_rules, .start = start_kernel_calls }, ALWAYS },
	{ { .rules = terminals_rules, .start = start_terminals }, WITHOUT_PATHS },
	{ { .rules = debuggers_rules, .start = debuggers_start }, WITH_PATHS },
};
_Static_assert(ARRAY_SIZE(all_services) < SERVICES_ROOM, "a list of services needs more room");

/* A command's filter and the server's dispatch both follow this list. */
static void list_services(const struct attach_request *details,
			  struct trap_service_type list[SERVICES_ROOM])
{
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(all_services); i++)
		if (all_services[i].when != (details->traps_paths ? WITHOUT_PATHS : WITH_PATHS) &&
		    (all_services[i].traits & ~details->traits) == 0)
			list[count++] = all_services[i].type;
	list[count] = (struct trap_service_type){ 0 };
}

const struct trap_service_type *attachment_services(const struct attach_request *details)
{
	static struct trap_service_type services[SERVICES_ROOM];

	list_services(details, services);
	return services;
}

int attachment_install_filter(struct attach_request *details, int handover,
			      struct rdmasim_error *err)
{
	struct trap_service_type services[SERVICES_ROOM];

	list_services(details, services);
	return trap_install(services, handover, &details->reserved, err);
}

static struct attachment *attachment_of(const struct transport *transport)
{
	return container_of(transport, struct attachment, transport);
}

static void attachment_free(struct attachment *attachment)
{
	struct server *server = attachment->server;

	if (server->own_attachment == attachment)
		server->own_attachment = NULL;
	if (attachment->has_joined && attachment->plain_files)
		server->plain_joiners--;
	transport_list_free(&attachment->parts);
	/* This lets the joiner's `run` return, so it comes after the removal of the files. */
	joiner_close(&attachment->joiner);
	union_release(&attachment->sys_tree);
	union_release(&attachment->dev_tree);
	nldev_release(&attachment->nldev);
	rtnetlink_release(&attachment->rtnetlink);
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

	audience_warn(&attachment->audience, "%s", message);
}

static struct namespaces *namespaces_of(const struct trap_options *options)
{
	return &container_of(options, struct attachment, trap_options)->server->namespaces;
}

static uint64_t namespace_of_client(const struct trap_options *options, pid_t tid)
{
	return namespaces_of_thread(namespaces_of(options), tid);
}

static int admit_namespace(const struct trap_options *options, const struct caller *who, int fd,
			   uint64_t *netns)
{
	return namespaces_admit(namespaces_of(options), who, fd, netns);
}

static void collect_closed_devices(const struct trap_options *options)
{
	device_table_collect(
		container_of(options, struct attachment, trap_options)->server->devices);
}

/* Takes @listener, whatever the result. */
static int add_trap(struct attachment *attachment, int listener,
		    const struct attach_request *details, struct rdmasim_error *err)
{
	struct transport *trap;
	int ret;

	list_services(details, attachment->services);
	attachment->trap_options = (struct trap_options){
		.loop = &attachment->server->loop,
		.queue = &attachment->server->host->world.waiting,
		.services = attachment->services,
		.reserved = details->reserved,
		.serves_paths = details->traps_paths,
		.who = attachment->who,
		.namespace_of = namespace_of_client,
		.admit_namespace = admit_namespace,
		.before_call = collect_closed_devices,
		.warn = warn_of_client,
	};
	/* Any program makes such opens. A container has a stand-by of its own. */
	if (attachment->has_joined && (details->traits & TRAIT_VERBS) && !details->without_files &&
	    !details->traps_paths)
		attachment->trap_options.left_to_kernel = devices_open_rules;
	ret = trap_serve(listener, &attachment->trap_options, &trap, err);
	if (ret < 0)
		return ret;
	return transport_list_add(&attachment->parts, trap, err);
}

/* A fault that is set from now on gets its warning from the action. */
static void warn_of_earlier_faults(struct attachment *attachment)
{
	const char *action = unseen_in_plain_files(&attachment->server->host->world);

	if (action)
		audience_warn(&attachment->audience,
			      "a plain file cannot wait or count its reads, so the files will not "
			      "follow `%.200s`",
			      action);
}

static int add_plain_files(struct attachment *attachment, const struct attach_request *details,
			   struct message *request, struct rdmasim_error *err)
{
	const struct mirror_serve_options options =
		directory_plain_options(&attachment->audience, attachment->who);
	const struct top_dir top = {
		.fd = message_take_fd(request, ATTACH_TOP),
		.made = details->directories_made,
	};
	struct transport *files;
	int ret = mirror_serve_at(top, request->text.data, &options, &files, err);

	if (ret < 0)
		return ret;
	attachment->plain_files = files;
	if (attachment->has_joined) {
		attachment->server->plain_joiners++;
		warn_of_earlier_faults(attachment);
	}
	return transport_list_add(&attachment->parts, files, err);
}

static int make_unions(struct attachment *attachment, struct rdmasim_error *err)
{
	struct tree *files = host_files(attachment->server->host);
	int ret = unions_make_sys(&attachment->sys_tree, files, err);

	return ret < 0 ? ret : unions_make_devices(&attachment->dev_tree, files, err);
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
	ret = add_mount(attachment, message_take_fd(request, ATTACH_SYS), &sys, err);
	if (ret < 0)
		return ret;
	dev.tree = &attachment->dev_tree.tree;
	dev.root = DEVICES_DIR;
	dev.polled = true;
	return add_mount(attachment, message_take_fd(request, ATTACH_DEV), &dev, err);
}

void attachment_command_ended(struct attachment *attachment)
{
	/* If no process is left, the server is about to free the attachment. */
	if (clients_have_gone(&attachment->transport))
		return;
	if (attachment->plain_files)
		mirror_serve_yield(attachment->plain_files);
	joiner_close(&attachment->joiner);
}

static void joiner_has_left(struct joiner *joiner)
{
	attachment_command_ended(container_of(joiner, struct attachment, joiner));
}

static bool is_complete(const struct message *request)
{
	const struct attach_request *details = (const void *)request->blob.data;

	if (request->blob.len != sizeof(struct attach_request) ||
	    !message_has_fd(request, ATTACH_LISTENER))
		return false;
	if (details->without_files || details->traps_paths)
		return true;
	if (request->text.len > 0)
		return message_has_fd(request, ATTACH_TOP);
	return message_has_fd(request, ATTACH_SYS) && message_has_fd(request, ATTACH_DEV);
}

static int add_parts(struct attachment *attachment, const struct attach_request *details,
		     struct message *request, struct rdmasim_error *err)
{
	struct server *server = attachment->server;
	int ret;

	ret = add_trap(attachment, message_take_fd(request, ATTACH_LISTENER), details, err);
	if (ret < 0)
		return ret;
	/* The loop calls watches in order, and must hear of the trap's end before the joiner's. */
	if (attachment->has_joined) {
		ret = joiner_open(&attachment->joiner, &server->loop,
				  message_take_fd(request, ATTACH_JOINER),
				  message_take_fd(request, ATTACH_WARNING_PIPE), err);
		if (ret < 0)
			return ret;
	}
	if (details->without_files || details->traps_paths)
		return 0;
	if (request->text.len > 0)
		return add_plain_files(attachment, details, request, err);

	ret = add_mounts(attachment, details, request, err);
	if (ret < 0)
		return ret;
	if (message_has_fd(request, ATTACH_SOCKET) &&
	    channel_listen(server->channel, message_take_fd(request, ATTACH_SOCKET)) < 0)
		return error_no_memory(err);
	return 0;
}

static const char *name_transport(const struct attachment *attachment)
{
	if (attachment->plain_files)
		return "plain";
	return attachment->trap_options.serves_paths ? "trap" : "fuse";
}

int attachment_add(struct server *server, struct message *request, struct rdmasim_error *err)
{
	AUTO(attachment_free) struct attachment *attachment = NULL;
	struct attach_request details;
	int ret;

	if (!is_complete(request))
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
		.paths = { .tree = host_files(server->host),
			   .uid = details.uid,
			   .gid = details.gid },
		.has_joined = message_has_fd(request, ATTACH_JOINER),
		.joiner.command_ended = joiner_has_left,
		.audience = { .host = server->host, .joiner = &attachment->joiner },
	};
	ret = add_parts(attachment, &details, request, err);
	if (ret < 0)
		return ret;

	attachment->transport.name = name_transport(attachment);
	/* A joiner shares the host with others, so its plain files must not forbid any fault. */
	if (!attachment->has_joined) {
		attachment->transport.static_files = attachment->plain_files != NULL;
		server->own_attachment = attachment;
	}
	return server_add_transport(server, &TAKE(attachment)->transport, err);
}
