/* The devices service: its rules, and the calls that they catch. */
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "transport/devices/table.h"
#include "transport/permissions.h"
#include "transport/statx.h"

/* RDMA_VERBS_IOCTL. A command of umad differs from it only in its size. */
#define VERBS_IOCTL_HEADER_SIZE 24
#define VERBS_IOCTL ((uint32_t)_IOC(_IOC_READ | _IOC_WRITE, 0x1b, 1, VERBS_IOCTL_HEADER_SIZE))

struct devices {
	struct trap_service service;
	const struct devices_options *options;
};

static const struct devices_options *options_of(struct trap_service *service)
{
	return container_of(service, struct devices, service)->options;
}

static struct device_carrier *find_carrier(struct trap_service *service, uint64_t key)
{
	return map_get(&options_of(service)->table->files, key);
}

/* For a rule that has tested the descriptor. */
static struct device_carrier *carrier_of(struct trap_service *service, const struct call *call)
{
	return find_carrier(service, trap_socket_inode(call));
}

/* A character device that nobody serves cannot be opened, as on a mount with nodev. */
static int open_by_name(const struct devices_options *options, struct call *call, const char *name,
			struct device_file **file)
{
	const int ret = options->opener->open(options->opener, call, name, file);

	return ret == -ENOENT ? -EACCES : ret;
}

int64_t devices_open(const struct devices_options *options, struct call *call,
		     const struct tree_node *node, int flags)
{
	const struct stat status = tree_node_status(node, options->uid, options->gid, time(NULL));
	AUTO(address_space_release) struct address_space *space = NULL;
	AUTO(text_free) struct text path = { 0 };
	struct call peek = { .who = call->who, .mode = CALL_PEEK };
	struct device_file *file;
	int ret = permissions_check_access(options->tree, &peek, node->id, R_OK | W_OK);

	if (ret == 0)
		ret = options->tree->ops->path(options->tree, &peek, node->id, &path);
	/* A client whose memory is out of reach is refused here, where it expects that it may be.
	 */
	if (ret == 0)
		ret = spaces_hold(options->table, call, &space);
	if (ret == 0)
		ret = open_by_name(options, call, strrchr(text_string(&path), '/') + 1, &file);
	return ret != 0 ? ret : files_give(options, call, file, &status, flags);
}

/* The mount answers for every path that is not plainly that of a character device. */
static int64_t on_open(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct devices_options *options = options_of(service);
	const unsigned int position = trap_rule_of(call)->layout.path;
	struct call peek = { .who = call->who, .mode = CALL_PEEK };
	struct tree_node node;
	char path[PATH_MAX];
	const char *rest;

	if (trap_read_path(call, args[position], path) < 0)
		return TRAP_LET_THROUGH;
	rest = after_prefix(path, options->directory);
	if (!rest || rest[0] != '/' || strchr(rest + 1, '/') ||
	    tree_resolve(options->tree, &peek, path, &node) < 0 || !S_ISCHR(node.mode))
		return TRAP_LET_THROUGH;
	return devices_open(options, call, &node, (int)args[position + 1]);
}

static int64_t on_ioctl(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct device_carrier *carrier =
		find_carrier(service, trap_identify_subject(call, (int)args[0]));

	if (!carrier)
		return TRAP_LET_THROUGH;
	if (!carrier->file->ops->ioctl)
		return -ENOTTY;
	trap_restart_after_signals(call);
	return carrier->file->ops->ioctl(carrier->file, call, (uint32_t)args[1], args[2]);
}

/* A write that waits stays with its file, whatever becomes of the descriptor meanwhile. */
struct waiting_write {
	struct trap_progress progress;
	struct trap_service *service;
	uint64_t key, address, len;
};

/* As in the kernel, a close() by another thread does not end the wait. Only a signal does. */
static int64_t retry_write(struct trap_progress *progress, struct call *call)
{
	const struct waiting_write *waiting =
		container_of(progress, struct waiting_write, progress);
	const struct device_carrier *carrier = find_carrier(waiting->service, waiting->key);

	trap_restart_after_signals(call);
	if (carrier)
		return carrier->file->ops->write(carrier->file, call, waiting->address,
						 waiting->len);
	call->retry_at = NEVER;
	call->interruptible = true;
	return -EWAIT;
}

static void free_write(struct trap_progress *progress)
{
	free(container_of(progress, struct waiting_write, progress));
}

static int64_t on_write(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct device_carrier *carrier = carrier_of(service, call);
	struct waiting_write *waiting;
	int64_t result;

	trap_restart_after_signals(call);
	result = carrier->file->ops->write(carrier->file, call, args[1], args[2]);
	if (result != -EWAIT || !call->interruptible)
		return result;
	waiting = malloc(sizeof(*waiting));
	if (!waiting)
		return -ENOMEM;
	*waiting = (struct waiting_write){
		{ retry_write, free_write }, service, carrier->key, args[1], args[2],
	};
	trap_keep_progress(call, &waiting->progress);
	return -EWAIT;
}

/* These devices cannot be read. */
static int64_t on_read(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return -EINVAL;
}

static int64_t put_stat(struct trap_service *service, struct call *call, uint64_t address)
{
	const struct stat *status = &carrier_of(service, call)->status;

	return call_write_memory(call, address, status, sizeof(*status));
}

static int64_t on_fstat(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return put_stat(service, call, args[1]);
}

/* Whether a call that takes a directory and a path is about the descriptor itself. */
static bool has_empty_path(struct call *call, const uint64_t *args, uint64_t flags)
{
	char first = '\0';

	if (!(flags & AT_EMPTY_PATH))
		return false;
	return args[1] == 0 || (call_read_memory(call, args[1], &first, 1) == 0 && first == '\0');
}

static int64_t on_fstatat(struct trap_service *service, struct call *call, const uint64_t *args)
{
	if (!has_empty_path(call, args, args[3]))
		return TRAP_LET_THROUGH;
	return put_stat(service, call, args[2]);
}

static int64_t on_statx(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct statx status = statx_from_stat(&carrier_of(service, call)->status);

	if (!has_empty_path(call, args, args[2]))
		return TRAP_LET_THROUGH;
	return call_write_memory(call, args[4], &status, sizeof(status));
}

/* clang-format off */
#define ON_FILE TRAP_ARG_IS_OWN_FILE(0)
#define AS_RDMA_CORE_OPENS(index) TRAP_ARG_IS_OPEN_FLAGS(index, O_RDWR | O_CLOEXEC)

const struct trap_rule devices_rules[] = {
	{ SYS_write, { ON_FILE }, on_write },
	{ SYS_ioctl, { TRAP_ARG_IS(1, VERBS_IOCTL) }, on_ioctl },
	{ SYS_read, { ON_FILE }, on_read },
	{ SYS_newfstatat, { ON_FILE }, on_fstatat },
	{ SYS_fstat, { ON_FILE }, on_fstat },
	{ SYS_statx, { ON_FILE }, on_statx },
	{ SYS_fcntl, { TRAP_ARG_IS(1, F_DUPFD), ON_FILE }, trap_on_fcntl_dup_file },
	{ SYS_fcntl, { TRAP_ARG_IS(1, F_DUPFD_CLOEXEC), ON_FILE }, trap_on_fcntl_dup_file },
	{ SYS_dup, { ON_FILE }, trap_on_dup_file },
#ifdef SYS_dup2
	{ SYS_dup2, { ON_FILE }, trap_on_dup2_file },
#endif
	{ SYS_dup3, { ON_FILE }, trap_on_dup2_file },
	{ 0 },
};

const struct trap_rule devices_open_rules[] = {
	{ SYS_openat, { AS_RDMA_CORE_OPENS(2) }, on_open, { .path = 1, .has_directory = true } },
#ifdef SYS_open
	{ SYS_open, { AS_RDMA_CORE_OPENS(1) }, on_open, { .path = 0 } },
#endif
	{ 0 },
};
/* clang-format on */

static bool owns_file(struct trap_service *service, uint64_t key)
{
	return find_carrier(service, key) != NULL;
}

static void devices_free(struct trap_service *service)
{
	device_table_collect(options_of(service)->table);
	files_forget_trap(options_of(service));
	free(container_of(service, struct devices, service));
}

int devices_start(const struct devices_options *options, struct trap_service **service,
		  struct rdmasim_error *err)
{
	static const struct trap_service_ops ops = {
		.owns_socket = owns_file,
		.free = devices_free,
	};
	struct devices *devices = malloc(sizeof(*devices));

	if (!devices)
		return error_no_memory(err);
	*devices = (struct devices){ .service.ops = &ops, .options = options };
	*service = &devices->service;
	return 0;
}
