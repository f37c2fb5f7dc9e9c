/*
 * Nearly every path has nothing to do with the tree, and must cost as little as possible. Such a
 * path is remembered for a moment. A client's own symlink() or rename() ends that at once.
 */
#include "transport/paths/find.h"

#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/statfs.h>

#include "base/process.h"
#include "base/time.h"
#include "transport/paths/proc_link.h"
#include "transport/trap/client_user.h"

#define UNRELATED_FOR_NS (100 * NS_PER_MS)
#define LINK_IS_MADE_NS (20 * NS_PER_MS)

struct find_request find_request_of(const struct call *call, const uint64_t *args,
				    enum purpose purpose)
{
	const struct trap_rule *rule = trap_rule_of(call);
	const uint64_t flags = rule->layout.flags ? args[rule->layout.flags] : 0;
	struct find_request request = {
		.layout = rule->layout,
		.purpose = purpose,
		.takes_empty_path = flags & AT_EMPTY_PATH,
		.nr = rule->nr,
		.args = args,
	};

	if (flags & AT_SYMLINK_NOFOLLOW)
		request.layout.keeps_link = true;
	return request;
}

/* The kernel makes the link only after we have answered, so nothing is remembered for a while. */
void find_forget_paths(struct paths *paths)
{
	paths->links_change_until = real_time() + LINK_IS_MADE_NS;
}

/* Whether the absolute @path could reach the tree, or /proc, even if the machine had no links. */
static bool looks_related(const char *path)
{
	const char *first = path + strspn(path, "/.");

	return after_prefix(first, "sys") || after_prefix(first, "dev") ||
		after_prefix(first, "proc") || strstr(path, "..");
}

static bool is_plainly_unrelated(const struct walk_request *request)
{
	char whole[2 * PATH_MAX];
	const char *path = request->path;

	if (request->start) {
		snprintf(whole, sizeof(whole), "%s/%s", request->start, request->path);
		path = whole;
	}
	return !looks_related(path) && !machine_meets_link(path, request->keeps_link);
}

static uint64_t hash_request(const struct walk_request *request)
{
	const uint64_t of_start = request->start ? hash_string(request->start) : 0;

	return hash_number(of_start + request->resolve) + hash_string(request->path) +
		(request->keeps_link ? 1 : 0);
}

/* Whether the walk has come to something that the kernel would not find by itself. */
static bool is_our_business(const struct location *place)
{
	return place->left_machine || place->kind != PLACE_MACHINE;
}

static void start_again(struct location *place)
{
	location_release_auto(place);
	location_init(place);
	place->concerns_tree = true;
}

/* A way into the tree through the machine's directories counts only if the client may take it. */
static int walk_with_clients_rights(struct paths *paths, struct call *call,
				    const struct walk_request *request, struct location *place)
{
	AUTO(client_user_end) struct client_user user = { 0 };
	const int ret = walk_path(paths, call, request, place);

	if (!place->came_from_elsewhere || !is_our_business(place) ||
	    process_has_our_rights(call->who.pid) || !client_user_begin(&user, call->who.pid))
		return ret;
	start_again(place);
	return walk_path(paths, call, request, place);
}

/* For a path that is absolute, or that starts at the machine's directory @dir. */
static int walk_from_machine(struct paths *paths, struct call *call, struct walk_request request,
			     int dir, struct location *place)
{
	const struct proc_link link = proc_link_of(call->who.pid, dir);
	int ret;

	if (request.start) {
		request.start = proc_link_below_root(request.start, call->who.pid);
		if (!request.start)
			return 0;
	}
	if (is_plainly_unrelated(&request))
		return 0;
	ret = walk_with_clients_rights(paths, call, &request, place);
	if (!request.start || !is_our_business(place))
		return ret;
	if (walk_find_root(paths, call, place) &&
	    proc_link_leads_to(&link, place->root, request.start))
		return ret;
	start_again(place);
	return 0;
}

/* As walk_path(), but it leaves @place as it is for a path that is known to be unrelated. */
static int walk_if_related(struct paths *paths, struct call *call,
			   const struct walk_request *request, int dir, struct location *place)
{
	const uint64_t hash = hash_request(request), now = real_time();
	struct unrelated_path *known = &paths->unrelated[hash % UNRELATED_PATHS];
	int ret;

	if (request->start && walk_starts_in_tree(paths, request->start))
		return walk_path(paths, call, request, place);
	if (request->start && request->start[0] != '/')
		return 0;
	if (known->hash == hash && known->found_at > paths->links_change_until &&
	    now < known->found_at + UNRELATED_FOR_NS)
		return 0;
	ret = walk_from_machine(paths, call, *request, dir, place);
	if (!place->concerns_tree)
		*known = (struct unrelated_path){ .hash = hash, .found_at = now };
	return ret;
}

/* A path that cannot be read is left to the kernel, which knows the errno for it. */
static int walk_argument(struct paths *paths, struct call *call, const struct find_request *request,
			 struct location *place)
{
	const struct trap_path_layout *layout = &request->layout;
	const uint64_t address = request->args[layout->path];
	const int dir = trap_path_directory(layout, request->args);
	char path[PATH_MAX], start[PATH_MAX];
	struct walk_request walk = {
		.path = path,
		.keeps_link = layout->keeps_link,
		.resolve = request->resolve,
	};

	path[0] = '\0';
	if (address != 0 && trap_read_path(call, address, path) < 0)
		return 0;
	if (path[0] == '\0' && !request->takes_empty_path)
		return 0;
	if (path[0] != '/' || (request->resolve & (RESOLVE_IN_ROOT | RESOLVE_BENEATH))) {
		if (trap_read_link(call, dir, start) < 0)
			return 0;
		walk.start = start;
	}
	if (path[0] == '\0' && !walk_starts_in_tree(paths, start))
		return 0;
	return walk_if_related(paths, call, &walk, dir, place);
}

static bool redirect(struct call *call, const struct find_request *request, const char *path)
{
	struct trap_redirection redirection = { .nr = request->nr,
						.path_arg = request->layout.path };

	memcpy(redirection.args, request->args, sizeof(redirection.args));
	copy_string(redirection.path, sizeof(redirection.path), path[0] ? path : "/");
	return trap_redirect(call, &redirection);
}

/* In /proc the server would find its own files, and the client's are none of its business. */
static bool may_stand_in(int fd, enum purpose purpose)
{
	struct statfs status;

	if (fstatfs(fd, &status) < 0 || status.f_type == PROC_SUPER_MAGIC)
		return false;
	return purpose != PURPOSE_LIST || status.f_type == SYSFS_MAGIC;
}

/*
 * Under a debugger nobody can make the client go there by itself. The server then looks in its
 * place, or opens a file of sysfs for reading, but only if both have the same rights.
 */
static int64_t stand_in_for_client(struct paths *paths, struct call *call,
				   const struct find_request *request, struct location *place)
{
	if (request->purpose != PURPOSE_OTHER && machine_is_in_sys_or_dev(place->path) &&
	    process_has_our_rights(call->who.pid)) {
		walk_find_root(paths, call, place);
		place->machine_fd = machine_open(place->root, place->path,
						 request->layout.keeps_link ? O_NOFOLLOW : 0);
		if (place->machine_fd < 0)
			return place->machine_fd;
		if (may_stand_in(place->machine_fd, request->purpose))
			return 0;
	}
	trap_tell(call, OBSTACLE_CANNOT_LEAVE);
	return -EACCES;
}

/* The server lists a directory of the machine only if anybody may. */
static bool is_public(int dir)
{
	const mode_t needed = S_IROTH | S_IXOTH;
	struct stat status;

	return fstat(dir, &status) == 0 && (status.st_mode & needed) == needed;
}

/* Whether the answer is the machine's, for a directory that it has too. */
static bool is_machines_business(const struct find_request *request, const struct location *place)
{
	if (request->purpose == PURPOSE_LIST)
		return !is_public(place->machine_fd);
	return request->purpose != PURPOSE_LOOK || !place->left_machine;
}

int64_t find_place(struct paths *paths, struct call *call, const struct find_request *request,
		   struct location *place)
{
	int ret;

	location_init(place);
	ret = walk_argument(paths, call, request, place);
	if (ret < 0)
		return place->left_machine ? ret : TRAP_LET_THROUGH;
	if (place->kind == PLACE_NODE && place->node.id == paths->tree->root)
		place->kind = PLACE_MACHINE;
	if (walk_find_machines_directory(paths, call, place) &&
	    is_machines_business(request, place)) {
		close(take_fd(&place->machine_fd));
		place->kind = PLACE_MACHINE;
	}
	if (place->kind != PLACE_MACHINE)
		return 0;
	if (!place->left_machine)
		return TRAP_LET_THROUGH;
	if (redirect(call, request, place->path))
		return -EINPROGRESS;
	return stand_in_for_client(paths, call, request, place);
}

int64_t find_file(struct trap_service *service, struct call *call, const uint64_t *args,
		  enum purpose purpose, struct location *place)
{
	const struct find_request request = find_request_of(call, args, purpose);
	const int64_t ret = find_place(paths_of(service), call, &request, place);

	if (ret == 0 && place->kind == PLACE_PROC_LINK)
		return TRAP_LET_THROUGH;
	return ret == 0 && place->kind == PLACE_MISSING ? -ENOENT : ret;
}

int64_t find_open_node(struct trap_service *service, struct call *call, const uint64_t *args,
		       struct location *place)
{
	const uint64_t with_empty_path[TRAP_ARG_COUNT] = { args[0] };
	const struct find_request request = {
		.layout = { .path = 1, .has_directory = true },
		.purpose = PURPOSE_LOOK,
		.takes_empty_path = true,
		.args = with_empty_path,
	};

	return find_place(paths_of(service), call, &request, place);
}
