/* Only the basic fields are filled. */
#include "transport/statx.h"

#include <sys/sysmacros.h>

static struct statx_timestamp to_timestamp(struct timespec time)
{
	return (struct statx_timestamp){ .tv_sec = time.tv_sec, .tv_nsec = time.tv_nsec };
}

struct statx statx_from_stat(const struct stat *status)
{
	return (struct statx){
		.stx_mask = STATX_BASIC_STATS,
		.stx_blksize = status->st_blksize,
		.stx_nlink = status->st_nlink,
		.stx_uid = status->st_uid,
		.stx_gid = status->st_gid,
		.stx_mode = status->st_mode,
		.stx_ino = status->st_ino,
		.stx_size = status->st_size,
		.stx_blocks = status->st_blocks,
		.stx_atime = to_timestamp(status->st_atim),
		.stx_ctime = to_timestamp(status->st_ctim),
		.stx_mtime = to_timestamp(status->st_mtim),
		.stx_rdev_major = major(status->st_rdev),
		.stx_rdev_minor = minor(status->st_rdev),
		.stx_dev_major = major(status->st_dev),
		.stx_dev_minor = minor(status->st_dev),
	};
}
