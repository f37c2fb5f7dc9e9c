/* The cpuset control group, which says which NUMA nodes a process may use. */
#ifndef BASE_CPUSET_H
#define BASE_CPUSET_H

#include <limits.h>

/* Finds the file in which this process's cpuset lists its nodes. Returns 0 or -ENOENT. */
int cpuset_find_mems_file(char path[PATH_MAX]);

#endif
