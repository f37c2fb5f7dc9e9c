/* The calls that open a path. */
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "base/path.h"
#include "transport/paths/find.h"
#include "transport/paths/open_node.h"
#include "transport/permissions.h"

#define FLAGS_THAT_COUNT_WITH_O_PATH (O_PATH | O_CLOEXEC | O_DIRECTORY | O_NOFOLLOW)
#define KNOWN_RESOLVE_FLAGS                                                                \
	(RESOLVE_NO_XDEV | RESOLVE_NO_MAGICLINKS | RESOLVE_NO_SYMLINKS | RESOLVE_BENEATH | \
	 RESOLVE_IN_ROOT | RESOLVE_CACHED)

static bool only_reads(int flags)
{
	return (flags & O_ACCMODE) == O_RDONLY && !(flags & (O_CREAT | O_TRUNC));
}

static bool must_be_new(int flags)
{
	return (flags & O_CREAT) && (flags & O_EXCL);
}

static int check_type(const struct tree_node *node, int flags)
{
	if (must_be_new(flags))
		return -EEXIST;
	if ((flags & O_DIRECTORY) && !S_ISDIR(node->mode))
		return -ENOTDIR;
	if (flags & O_PATH)
		return 0;
	if ((flags & O_TMPFILE) == O_TMPFILE)
		return -EOPNOTSUPP;
	if (S_ISLNK(node->mode))
		return -ELOOP;
	if (S_ISDIR(node->mode))
		return only_reads(flags) ? 0 : -EISDIR;
	return S_ISREG(node->mode) || S_ISCHR(node->mode) ? 0 : -EACCES;
}

static int64_t open_device(const struct paths *paths, struct call *call,
			   const struct tree_node *node, int flags)
{
	if (!paths->options->open_device || (flags & O_ACCMODE) != O_RDWR)
		return -EACCES;
	return paths->options->open_device(paths->options, call, node, flags);
}

/* For find.c's stand-in for a client. The kernel gives no O_PATH descriptor to a client. */
static int open_machines_file(struct call *call, const struct location *place, int flags)
{
	AUTO(close)
	int fd = open(path_of_descriptor(place->machine_fd).text,
		      O_RDONLY | O_CLOEXEC | (flags & (O_DIRECTORY | O_NONBLOCK)));

	if (fd < 0)
		return last_error();
	return trap_give_unreserved(call, fd, flags & O_CLOEXEC);
}

/* The opening of a slow directory. Its path is not followed again, since each lookup counts. */
struct slow_opening {
	struct trap_progress progress;
	struct paths *paths;
	struct tree_node node;
	int flags;
};

static int64_t try_opening(struct trap_progress *progress, struct call *call)
{
	const struct slow_opening *opening = container_of(progress, struct slow_opening, progress);
	struct tree *tree = opening->paths->tree;
	int ret = tree->ops->open_directory(tree, call, opening->node.id);

	if (ret < 0)
		return ret;
	return open_node_give(opening->paths, call, &opening->node, opening->flags, 0);
}

static void free_opening(struct trap_progress *progress)
{
	free(container_of(progress, struct slow_opening, progress));
}

static int64_t open_directory(struct paths *paths, struct call *call, const struct tree_node *node,
			      int flags)
{
	struct slow_opening *opening = malloc(sizeof(*opening));

	if (!opening)
		return -ENOMEM;
	*opening = (struct slow_opening){
		.progress = { .retry = try_opening, .free = free_opening },
		.paths = paths,
		.node = *node,
		.flags = flags,
	};
	trap_keep_progress(call, &opening->progress);
	call_finish_step(call);
	return try_opening(&opening->progress, call);
}

static int64_t open_path(struct paths *paths, struct call *call, struct find_request *request,
			 int flags)
{
	AUTO(location_release) struct location place;
	int64_t ret;

	if (flags & O_PATH)
		flags &= FLAGS_THAT_COUNT_WITH_O_PATH;
	request->layout.keeps_link = (flags & O_NOFOLLOW) || must_be_new(flags);
	request->purpose = only_reads(flags) && !(flags & O_PATH) ? PURPOSE_LIST : PURPOSE_OTHER;
	ret = find_place(paths, call, request, &place);
	if (ret != 0)
		return ret;
	if (place.kind == PLACE_PROC_LINK)
		return TRAP_LET_THROUGH;
	if (place.kind == PLACE_MACHINE)
		return open_machines_file(call, &place, flags);
	if (place.kind == PLACE_MISSING && (flags & O_CREAT))
		return permissions_refuse_entry_change(call, ENTRY_CREATE_FILE);
	if (place.kind == PLACE_MISSING)
		return -ENOENT;

	ret = check_type(&place.node, flags);
	if (ret == 0 && S_ISDIR(place.node.mode) && !(flags & O_PATH))
		return open_directory(paths, call, &place.node, flags);
	if (ret == 0 && S_ISCHR(place.node.mode) && !(flags & O_PATH))
		return open_device(paths, call, &place.node, flags);
	return ret < 0 ? ret : open_node_give(paths, call, &place.node, flags, place.subject);
}

int64_t paths_on_open(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct find_request request = find_request_of(call, args, PURPOSE_OTHER);

	return open_path(paths_of(service), call, &request, (int)find_later_args(call, args)[0]);
}

int64_t paths_on_creat(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct find_request request = find_request_of(call, args, PURPOSE_OTHER);

	return open_path(paths_of(service), call, &request, O_CREAT | O_WRONLY | O_TRUNC);
}

/* The walk honours the RESOLVE_* flags, so a plain openat() can take the path from its end. */
int64_t paths_on_openat2(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct find_request request = find_request_of(call, args, PURPOSE_OTHER);
	uint64_t plain_args[TRAP_ARG_COUNT] = { args[0], args[1] };
	struct open_how how;

	if (args[3] < sizeof(how) || call_read_memory(call, args[2], &how, sizeof(how)) < 0 ||
	    (how.resolve & ~KNOWN_RESOLVE_FLAGS) || how.flags > INT_MAX)
		return TRAP_LET_THROUGH;
	plain_args[2] = how.flags;
	plain_args[3] = how.mode;
	request.nr = SYS_openat;
	request.args = plain_args;
	request.resolve = how.resolve;
	return open_path(paths_of(service), call, &request, (int)how.flags);
}
