/*
 * The inode numbers of the files that are open on this process's FUSE mounts. A mapping keeps its
 * file open. The set spans all hosts, since one thread may serve several, and so it has a lock.
 */
#ifndef TRANSPORT_SERVED_FILES_H
#define TRANSPORT_SERVED_FILES_H

#include "base/base.h"

/* Counts one more open of the file. Returns 0 or -ENOMEM. */
int served_files_add(uint64_t inode);
void served_files_remove(uint64_t inode);

bool served_files_exist(void);
bool served_files_has(uint64_t inode);

#endif
