/*
 * The status of a file, taken from what the kernel has cached. That matters at a mount point: to
 * ask the file system could be to ask this very process, which would then wait for itself.
 */
#ifndef TRANSPORT_PLAIN_STATUS_H
#define TRANSPORT_PLAIN_STATUS_H

#include <sys/stat.h>

#include "base/base.h"

/* The values are the letters that stand for the types in a manifest's file. */
enum entry_type {
	ENTRY_NONE = '-',
	ENTRY_FILE = 'f',
	ENTRY_LINK = 'l',
	ENTRY_DIRECTORY = 'd',
	ENTRY_OTHER = '?', /* a FIFO, a socket or a device */
};

/* Times are in nanoseconds. */
struct file_status {
	enum entry_type type;
	mode_t permissions;
	uid_t owner;
	uint64_t size;
	uint64_t mount; /* 0 if the kernel does not say */
	dev_t device;
	uint64_t inode;
	uint64_t born; /* 0 if the file system does not say */
	uint64_t modified, changed;
};

/* Describes @name in @dir, or @dir itself if @name is empty. It follows no link. */
int status_get(int dir, const char *name, struct file_status *status);

bool status_same_mount(const struct file_status *a, const struct file_status *b);
bool status_same_inode(const struct file_status *a, const struct file_status *b);

#endif
