/* The calls that would change the tree. transport/permissions.c decides what comes of them. */
#include "transport/paths/find.h"
#include "transport/paths/open_node.h"
#include "transport/permissions.h"

static int64_t create(struct trap_service *service, struct call *call, const uint64_t *args,
		      enum entry_change change)
{
	const struct find_request request = find_request_of(call, args, PURPOSE_OTHER);
	AUTO(location_release) struct location place;
	const int64_t ret = find_place(paths_of(service), call, &request, &place);

	if (ret != 0)
		return ret;
	return place.kind == PLACE_MISSING ? permissions_refuse_entry_change(call, change) :
					     -EEXIST;
}

int64_t paths_on_mkdir(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return create(service, call, args, ENTRY_CREATE_OTHER);
}

int64_t paths_on_mknod(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const mode_t type = find_later_args(call, args)[0] & S_IFMT;

	return create(service, call, args,
		      type == 0 || type == S_IFREG ? ENTRY_CREATE_FILE : ENTRY_CREATE_OTHER);
}

int64_t paths_on_symlink(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const int64_t ret = create(service, call, args, ENTRY_CREATE_OTHER);

	find_forget_paths(paths_of(service));
	return ret;
}

/* For the calls with an old path and a new one, which follows it and has the same layout. */
static int64_t change_name(struct trap_service *service, struct call *call, const uint64_t *args,
			   enum entry_change change)
{
	struct find_request request = find_request_of(call, args, PURPOSE_OTHER);
	AUTO(location_release) struct location old;
	AUTO(location_release) struct location new;
	const int64_t of_old = find_file(service, call, args, PURPOSE_OTHER, &old);
	int64_t of_new;

	location_init(&new);
	if (of_old != 0 && of_old != TRAP_LET_THROUGH)
		return of_old;
	request.layout.path += request.layout.has_directory ? 2 : 1;
	of_new = find_place(paths_of(service), call, &request, &new);
	find_forget_paths(paths_of(service));
	if (of_new != 0 && of_new != TRAP_LET_THROUGH)
		return of_new;
	if (change == ENTRY_HARD_LINK && of_new == 0 && new.kind != PLACE_MISSING)
		return -EEXIST;
	if (of_old != of_new)
		return -EXDEV;
	return of_old != 0 ? of_old : permissions_refuse_entry_change(call, change);
}

int64_t paths_on_link(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return change_name(service, call, args, ENTRY_HARD_LINK);
}

int64_t paths_on_rename(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return change_name(service, call, args, ENTRY_RENAME);
}

static int64_t remove_entry(struct trap_service *service, struct call *call, const uint64_t *args,
			    bool is_for_directory)
{
	AUTO(location_release) struct location place;
	const int64_t ret = find_file(service, call, args, PURPOSE_OTHER, &place);

	if (ret != 0)
		return ret;
	if (call->who.admin && S_ISDIR(place.node.mode) != is_for_directory)
		return is_for_directory ? -ENOTDIR : -EISDIR;
	return permissions_refuse_entry_change(call, ENTRY_REMOVE);
}

int64_t paths_on_unlink(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return remove_entry(service, call, args, false);
}

int64_t paths_on_rmdir(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return remove_entry(service, call, args, true);
}

int64_t paths_on_unlinkat(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return remove_entry(service, call, args, args[2] & AT_REMOVEDIR);
}

static int64_t change_file(struct trap_service *service, struct call *call, const uint64_t *args,
			   const struct attribute_change *change)
{
	AUTO(location_release) struct location place;
	const int64_t ret = find_file(service, call, args, PURPOSE_OTHER, &place);

	if (ret != 0)
		return ret;
	return permissions_change_attributes(paths_of(service)->tree, call, place.node.id, change);
}

static int64_t change_open_file(struct trap_service *service, struct call *call,
				const struct attribute_change *change)
{
	const struct open_node *open = open_node_of(service, call);

	if (open->flags & O_PATH)
		return -EBADF;
	return permissions_change_attributes(paths_of(service)->tree, call, open->node.id, change);
}

int64_t paths_on_chmod(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct attribute_change change = { .sets_mode = true,
						 .mode = find_later_args(call, args)[0] };

	return change_file(service, call, args, &change);
}

int64_t paths_on_fchmod(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return change_open_file(service, call,
				&(struct attribute_change){ .sets_mode = true, .mode = args[1] });
}

int64_t paths_on_chown(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return change_file(service, call, args, &(struct attribute_change){ 0 });
}

int64_t paths_on_fchown(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return change_open_file(service, call, &(struct attribute_change){ 0 });
}

int64_t paths_on_utimes(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct attribute_change change = { .needs_write_access = args[2] == 0 };

	if (args[1] == 0)
		return change_open_file(service, call, &change);
	return change_file(service, call, args, &change);
}

int64_t paths_on_truncate(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return change_file(service, call, args,
			   &(struct attribute_change){ .needs_write_access = true });
}

int64_t paths_on_ftruncate(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct open_node *open = open_node_of(service, call);

	if (!(open->flags & O_PATH) && (!open_node_may(open, O_WRONLY) || (int64_t)args[1] < 0))
		return -EINVAL;
	return change_open_file(service, call, &(struct attribute_change){ .on_open_file = true });
}

int64_t paths_on_setxattr(struct trap_service *service, struct call *call, const uint64_t *args)
{
	AUTO(location_release) struct location place;
	const int64_t ret = find_file(service, call, args, PURPOSE_OTHER, &place);

	return ret != 0 ? ret : -EOPNOTSUPP;
}
