/* The status of a file, from statx(), or from fstatat() where statx() is missing or denied. */
#include "transport/plain/status.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

#define LOOKUP_FLAGS (AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_EMPTY_PATH)

#define NANOSECONDS(time) ((uint64_t)(time).tv_sec * NS_PER_S + (time).tv_nsec)

static enum entry_type type_of(mode_t mode)
{
	switch (mode & S_IFMT) {
	case S_IFREG:
		return ENTRY_FILE;
	case S_IFLNK:
		return ENTRY_LINK;
	case S_IFDIR:
		return ENTRY_DIRECTORY;
	default:
		return ENTRY_OTHER;
	}
}

static int get_without_statx(int dir, const char *name, struct file_status *status)
{
	struct stat found;

	if (fstatat(dir, name, &found, LOOKUP_FLAGS) < 0)
		return last_error();
	*status = (struct file_status){
		.type = type_of(found.st_mode),
		.permissions = found.st_mode & ALLPERMS,
		.owner = found.st_uid,
		.size = found.st_size,
		.device = found.st_dev,
		.inode = found.st_ino,
		.modified = NANOSECONDS(found.st_mtim),
		.changed = NANOSECONDS(found.st_ctim),
	};
	return 0;
}

int status_get(int dir, const char *name, struct file_status *status)
{
	const unsigned int wanted = STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID;
	struct statx found;

	*status = (struct file_status){ .type = ENTRY_NONE };
	if (statx(dir, name, LOOKUP_FLAGS | AT_STATX_DONT_SYNC, wanted, &found) < 0) {
		/* The C library turns ENOSYS into EINVAL, since it cannot emulate these flags. */
		if (errno == EPERM || errno == ENOSYS || errno == EINVAL)
			return get_without_statx(dir, name, status);
		return last_error();
	}
	*status = (struct file_status){
		.type = type_of(found.stx_mode),
		.permissions = found.stx_mode & ALLPERMS,
		.owner = found.stx_uid,
		.size = found.stx_size,
		.mount = (found.stx_mask & STATX_MNT_ID) ? found.stx_mnt_id : 0,
		.device = makedev(found.stx_dev_major, found.stx_dev_minor),
		.inode = found.stx_ino,
		.born = (found.stx_mask & STATX_BTIME) ? NANOSECONDS(found.stx_btime) : 0,
		.modified = NANOSECONDS(found.stx_mtime),
		.changed = NANOSECONDS(found.stx_ctime),
	};
	return 0;
}

bool status_same_mount(const struct file_status *a, const struct file_status *b)
{
	if (a->mount != 0 && b->mount != 0)
		return a->mount == b->mount;
	/* On overlayfs, only directories are sure to have the device number of their mount. */
	if (a->type != ENTRY_DIRECTORY || b->type != ENTRY_DIRECTORY)
		return true;
	return a->device == b->device;
}

bool status_same_inode(const struct file_status *a, const struct file_status *b)
{
	/* A network file system may learn the time of birth only after it was first asked. */
	if (a->born != 0 && b->born != 0 && a->born != b->born)
		return false;
	return a->type == b->type && a->device == b->device && a->inode == b->inode;
}
