/* A notice is a reply to no request, whose error field holds its code. */
#include "transport/fuse/notices.h"

#include <linux/fuse.h>
#include <sys/uio.h>

#include "base/base.h"

static bool send_notice(int fd, enum fuse_notify_code code, struct iovec body, struct iovec tail)
{
	struct fuse_out_header header = {
		.len = sizeof(header) + body.iov_len + tail.iov_len,
		.error = code,
	};
	const struct iovec parts[] = { { &header, sizeof(header) }, body, tail };

	return writev(fd, parts, ARRAY_SIZE(parts)) >= 0;
}

void notice_stale_inode(int fd, uint64_t inode)
{
	struct fuse_notify_inval_inode_out body = { .ino = inode };

	send_notice(fd, FUSE_NOTIFY_INVAL_INODE, (struct iovec){ &body, sizeof(body) },
		    (struct iovec){ 0 });
}

void notice_stale_entry(int fd, uint64_t parent, const char *name)
{
	struct fuse_notify_inval_entry_out body = { .parent = parent, .namelen = strlen(name) };

	send_notice(fd, FUSE_NOTIFY_INVAL_ENTRY, (struct iovec){ &body, sizeof(body) },
		    (struct iovec){ (char *)name, body.namelen + 1 });
}
