/*
 * A working directory in the tree. The kernel needs a real directory for one, so the server makes
 * an empty one and deletes it at once. Its name, which /proc still shows, holds the node's id.
 * Children inherit it, no table of processes is needed, and nothing is ever left behind.
 */
#include <stdio.h>
#include <sys/syscall.h>

#include "transport/paths/find.h"
#include "transport/paths/open_node.h"

#define NAME_START "/rdmasim-%016" PRIx64 "-"
#define NAME_START_SIZE sizeof("/rdmasim-0123456789abcdef-")
#define DIRECTORY_MODE 0555

bool paths_is_our_directory(const struct paths *paths, const char *target, uint64_t *id)
{
	const char *name = strrchr(target, '/');
	char start[NAME_START_SIZE];

	if (!name || !after_prefix(name, "/rdmasim-"))
		return false;
	snprintf(start, sizeof(start), NAME_START, paths->token);
	name = after_prefix(name, start);
	if (name)
		*id = strtoull(name, NULL, 16);
	return name != NULL;
}

static int make_directory_in(const struct paths *paths, const char *parent, uint64_t id)
{
	char path[PATH_MAX];
	int dir;

	snprintf(path, sizeof(path), "%s" NAME_START "%" PRIx64, parent, paths->token, id);
	if (mkdir(path, S_IRWXU) < 0)
		return -1;
	dir = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	fchmod(dir, DIRECTORY_MODE);
	rmdir(path);
	return dir;
}

/* /dev/shm is writable even in a read-only container. */
static int make_directory(const struct paths *paths, uint64_t id)
{
	const char *const parents[] = { "/dev/shm", getenv("TMPDIR"), "/tmp" };
	int dir = -1;

	for (size_t i = 0; i < ARRAY_SIZE(parents) && dir < 0; i++)
		if (parents[i])
			dir = make_directory_in(paths, parents[i], id);
	return dir;
}

static int64_t enter(struct paths *paths, struct call *call, const struct tree_node *node)
{
	AUTO(close) int dir = -1;

	if (!S_ISDIR(node->mode))
		return -ENOTDIR;
	dir = make_directory(paths, node->id);
	if (dir < 0)
		trap_tell(call, OBSTACLE_NO_PLACE_TO_ENTER);
	else if (!trap_change_directory(call, dir))
		trap_tell(call, OBSTACLE_CANNOT_ENTER);
	return -EACCES; /* the result, unless the tracer has answered */
}

int64_t paths_on_chdir(struct trap_service *service, struct call *call, const uint64_t *args)
{
	AUTO(location_release) struct location place;
	const int64_t ret = find_file(service, call, args, PURPOSE_OTHER, &place);

	return ret != 0 ? ret : enter(paths_of(service), call, &place.node);
}

/* A directory that the machine has too is entered by its path. */
int64_t paths_on_fchdir(struct trap_service *service, struct call *call, const uint64_t *args)
{
	AUTO(location_release) struct location place;
	struct trap_redirection by_path = { .nr = SYS_chdir };
	const int64_t ret = find_open_node(service, call, args, &place);

	if (ret != 0)
		return ret;
	if (place.machine_fd < 0)
		return enter(paths_of(service), call, &place.node);
	copy_string(by_path.path, sizeof(by_path.path), place.path);
	if (!trap_redirect(call, &by_path))
		trap_tell(call, OBSTACLE_CANNOT_ENTER);
	return -EACCES;
}

int64_t paths_on_getcwd(struct trap_service *service, struct call *call, const uint64_t *args)
{
	AUTO(text_free) struct text path = { 0 };
	struct paths *paths = paths_of(service);
	struct call peek = paths_peek(call);
	char target[PATH_MAX];
	uint64_t id;
	int ret;

	if (trap_read_link(call, AT_FDCWD, target) < 0 ||
	    !paths_is_our_directory(paths, target, &id))
		return TRAP_LET_THROUGH;
	ret = paths->tree->ops->path(paths->tree, &peek, id, &path);
	if (ret < 0)
		return ret;
	if (path.len + 1 > args[1])
		return -ERANGE;
	ret = call_write_memory(call, args[0], path.data, path.len + 1);
	return ret < 0 ? ret : (int64_t)path.len + 1;
}
