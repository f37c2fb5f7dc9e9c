/* Checks on names and paths that users give, and the paths of our own descriptors. */
#ifndef BASE_PATH_H
#define BASE_PATH_H

#include "base/error.h"

#define PATH_DEPTH_MAX 16
#define PATH_LENGTH_MAX 1023

/* Whether @name can name an entry of a directory: it has no slash, and is not "." or "..". */
bool path_is_file_name(const char *name, size_t len);

/* Returns 0 if @path consists of file names and is within the limits above, or else -EINVAL. */
int path_check_relative(const char *path, struct rdmasim_error *err);

/* Whether @path is @dir, or is below it. Only the texts are compared. */
bool path_is_within(const char *path, const char *dir);

struct descriptor_path {
	char text[sizeof("/proc/self/fd/-2147483648")];
};

/* A path that leads to the file that @fd has open, even if that file is covered or has no name. */
struct descriptor_path path_of_descriptor(int fd);

#endif
