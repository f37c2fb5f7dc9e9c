/*
 * Seeking in a stream of records. The kernel keeps a FUSE file's offset by itself, and passes on
 * only SEEK_DATA and SEEK_HOLE. The other two seeks are known by their effects. For SEEK_END the
 * kernel asks for the open file's size, which it does for no other reason. After SEEK_SET the next
 * read is at offset 0 again. So that this can be told, every other seek ends at offset 1.
 */
#include "transport/fuse/mount.h"

#define OFFSET_AFTER_SEEK 1

static int seek(struct open_file *open, int whence)
{
	const int ret = open->file->ops->seek(open->file, whence);

	if (ret == 0)
		open->has_moved = whence != SEEK_SET;
	mount_update_poller(open);
	return ret;
}

/* To sysfs any other file is all data, up to its size. */
static off_t find_data_or_hole(fuse_req_t req, fuse_ino_t inode, off_t offset, int whence)
{
	struct tree_node node;

	if (mount_recall_entry(mount_of(req), inode, &node) < 0 || (uint64_t)offset >= node.size)
		return -ENXIO;
	return whence == SEEK_DATA ? offset : node.size;
}

void mount_on_lseek(fuse_req_t req, fuse_ino_t inode, off_t offset, int whence,
		    struct fuse_file_info *info)
{
	struct open_file *open = mount_open_file(req, info);
	off_t result;

	if (!open->file->ops->seek)
		result = find_data_or_hole(req, inode, offset, whence);
	else if (offset != 0)
		result = -ESPIPE;
	else
		result = seek(open, whence) ?: OFFSET_AFTER_SEEK;
	if (result < 0)
		fuse_reply_err(req, (int)-result);
	else
		fuse_reply_lseek(req, result);
}

void mount_notice_rewind(struct open_file *open, uint64_t offset)
{
	if (open->file->ops->seek && open->has_moved && offset == 0)
		seek(open, SEEK_SET);
}

bool mount_answer_seek_to_end(fuse_req_t req, const struct fuse_file_info *info, struct stat status)
{
	struct open_file *open = info ? mount_open_file(req, info) : NULL;

	if (!open || !open->file->ops->seek || seek(open, SEEK_END) < 0)
		return false;
	status.st_size = OFFSET_AFTER_SEEK;
	fuse_reply_attr(req, &status, 0);
	return true;
}
