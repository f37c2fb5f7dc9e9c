/* The calls that only look at a file: at its attributes, its file system, or a link's target. */
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#include "base/path.h"
#include "transport/paths/find.h"
#include "transport/paths/open_node.h"
#include "transport/permissions.h"
#include "transport/statx.h"

#define FLAGS_ARE_VALID 0x20 /* the kernel's ST_VALID */

static dev_t device_of(const struct machine *machine, const struct location *place)
{
	if (path_is_within(place->path, "/proc"))
		return machine->proc_device;
	return path_is_within(place->path, "/dev") ? machine->dev_device : machine->sys_device;
}

static long file_system_of(const struct location *place)
{
	if (path_is_within(place->path, "/proc"))
		return PROC_SUPER_MAGIC;
	return path_is_within(place->path, "/dev") ? TMPFS_MAGIC : SYSFS_MAGIC;
}

static int describe(const struct paths *paths, const struct location *place, struct stat *status)
{
	if (place->machine_fd >= 0)
		return fstat(place->machine_fd, status) < 0 ? last_error() : 0;
	*status = tree_node_status(&place->node, paths->uid, paths->gid, paths->started);
	status->st_dev = device_of(&paths->machine, place);
	status->st_ino = paths_inode_of(&place->node);
	return 0;
}

/* On 64-bit machines the C library's struct stat is the kernel's. */
static int64_t put_stat(struct trap_service *service, struct call *call,
			const struct location *place, uint64_t address)
{
	struct stat status;
	int ret = describe(paths_of(service), place, &status);

	return ret < 0 ? ret : call_write_memory(call, address, &status, sizeof(status));
}

int64_t paths_on_stat(struct trap_service *service, struct call *call, const uint64_t *args)
{
	AUTO(location_release) struct location place;
	const int64_t ret = find_file(service, call, args, PURPOSE_LOOK, &place);

	return ret != 0 ? ret : put_stat(service, call, &place, find_later_args(call, args)[0]);
}

int64_t paths_on_fstat(struct trap_service *service, struct call *call, const uint64_t *args)
{
	AUTO(location_release) struct location place;
	const int64_t ret = find_open_node(service, call, args, &place);

	return ret != 0 ? ret : put_stat(service, call, &place, args[1]);
}

int64_t paths_on_statx(struct trap_service *service, struct call *call, const uint64_t *args)
{
	AUTO(location_release) struct location place;
	int64_t ret = find_file(service, call, args, PURPOSE_LOOK, &place);
	struct statx extended;
	struct stat status;

	if (ret == 0)
		ret = describe(paths_of(service), &place, &status);
	if (ret != 0)
		return ret;
	extended = statx_from_stat(&status);
	if (place.machine_fd >= 0 &&
	    statx(place.machine_fd, "", AT_EMPTY_PATH, args[3], &extended) < 0)
		return last_error();
	return call_write_memory(call, args[4], &extended, sizeof(extended));
}

static int64_t put_statfs(struct call *call, const struct location *place, uint64_t address)
{
	struct statfs status = {
		.f_type = file_system_of(place),
		.f_bsize = TREE_BLOCK_BYTES,
		.f_frsize = TREE_BLOCK_BYTES,
		.f_namelen = NAME_MAX,
		.f_flags = FLAGS_ARE_VALID | ST_NOSUID | ST_NOEXEC,
	};

	if (place->machine_fd >= 0 && fstatfs(place->machine_fd, &status) < 0)
		return last_error();
	return call_write_memory(call, address, &status, sizeof(status));
}

int64_t paths_on_statfs(struct trap_service *service, struct call *call, const uint64_t *args)
{
	AUTO(location_release) struct location place;
	const int64_t ret = find_file(service, call, args, PURPOSE_LOOK, &place);

	return ret != 0 ? ret : put_statfs(call, &place, args[1]);
}

int64_t paths_on_fstatfs(struct trap_service *service, struct call *call, const uint64_t *args)
{
	AUTO(location_release) struct location place;
	const int64_t ret = find_open_node(service, call, args, &place);

	return ret != 0 ? ret : put_statfs(call, &place, args[1]);
}

int64_t paths_on_access(struct trap_service *service, struct call *call, const uint64_t *args)
{
	AUTO(location_release) struct location place;
	const int wanted = (int)find_later_args(call, args)[0];
	const int64_t ret = find_file(service, call, args, PURPOSE_ASK, &place);

	if (ret != 0)
		return ret;
	if (wanted & ~(R_OK | W_OK | X_OK))
		return -EINVAL;
	if (place.machine_fd < 0)
		return permissions_check_access(paths_of(service)->tree, call, place.node.id,
						wanted);
	return access(path_of_descriptor(place.machine_fd).text, wanted) < 0 ? last_error() : 0;
}

static int get_target(struct paths *paths, struct call *call, const struct location *place,
		      struct text *target)
{
	char machines[PATH_MAX];
	int ret;

	if (place->kind == PLACE_MISSING)
		return -ENOENT;
	if (place->kind == PLACE_PROC_LINK)
		return text_put(target, place->is_gone ? "/sys (deleted)" : place->path);
	if (place->kind == PLACE_NODE && !S_ISLNK(place->node.mode))
		return -EINVAL;
	if (place->kind == PLACE_NODE)
		return paths->tree->ops->readlink(paths->tree, call, place->node.id, target);
	/* With an empty path, the kernel's errno for a file that is no link is ENOENT. */
	ret = machine_read_link_at(place->machine_fd, "", machines);
	return ret < 0 ? -EINVAL : text_put(target, machines);
}

int64_t paths_on_readlink(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct find_request request = find_request_of(call, args, PURPOSE_LOOK);
	AUTO(text_free) struct text target = { 0 };
	const uint64_t *later = find_later_args(call, args);
	const int room = (int)later[1];
	AUTO(location_release) struct location place;
	int64_t ret;

	request.takes_empty_path = request.layout.has_directory;
	ret = find_place(paths_of(service), call, &request, &place);
	if (ret == 0)
		ret = room > 0 ? get_target(paths_of(service), call, &place, &target) : -EINVAL;
	if (ret != 0)
		return ret;
	text_truncate(&target, room);
	ret = call_write_memory(call, later[0], target.data, target.len);
	return ret < 0 ? ret : (int64_t)target.len;
}

int64_t paths_on_getxattr(struct trap_service *service, struct call *call, const uint64_t *args)
{
	AUTO(location_release) struct location place;
	const int64_t ret = find_file(service, call, args, PURPOSE_ASK, &place);

	return ret != 0 ? ret : -ENODATA;
}

int64_t paths_on_listxattr(struct trap_service *service, struct call *call, const uint64_t *args)
{
	AUTO(location_release) struct location place;

	return find_file(service, call, args, PURPOSE_ASK, &place);
}
