/* Checks on names and paths. */
#include "base/path.h"

#include <limits.h>

bool path_is_file_name(const char *name, size_t len)
{
	if (!len || len > NAME_MAX || memchr(name, '/', len) || memchr(name, '\0', len))
		return false;
	return len > 2 || memcmp(name, "..", len) != 0;
}

int path_check_relative(const char *path, struct rdmasim_error *err)
{
	const char *step = path;

	if (strlen(path) > PATH_LENGTH_MAX)
		return error_set(err, -EINVAL, "a path is longer than the limit of %d bytes",
				 PATH_LENGTH_MAX);
	for (int depth = 0; depth < PATH_DEPTH_MAX; depth++) {
		size_t len = strcspn(step, "/");

		if (!path_is_file_name(step, len))
			return error_set(err, -EINVAL,
					 "'%.80s' is not a path below the device: each step must "
					 "be a name of 1 to %d bytes, and not '.' or '..'",
					 path, NAME_MAX);
		if (!step[len])
			return 0;
		step += len + 1;
	}
	return error_set(err, -EINVAL, "'%.80s' is deeper than the limit of %d steps", path,
			 PATH_DEPTH_MAX);
}
