/*
 * Telling the kernel to forget what it has cached. libfuse has functions for this, but they print
 * an error if the mount has just gone, as it does when a command ends right after a change.
 */
#ifndef TRANSPORT_FUSE_NOTICES_H
#define TRANSPORT_FUSE_NOTICES_H

#include <stdint.h>

/* @fd is the mount's /dev/fuse. A notice fails only if there is nothing to forget. */
void notice_stale_inode(int fd, uint64_t inode);
void notice_stale_entry(int fd, uint64_t parent, const char *name);

#endif
