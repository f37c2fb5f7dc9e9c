/* Names and paths. */
#include "base/path.h"

#include <limits.h>
#include <stdio.h>

static bool is_dot_or_dot_dot(const char *name, size_t len)
{
	if (len == 1)
		return name[0] == '.';
	return len == 2 && name[0] == '.' && name[1] == '.';
}

bool path_is_file_name(const char *name, size_t len)
{
	if (len == 0 || len > NAME_MAX)
		return false;
	if (memchr(name, '/', len) || memchr(name, '\0', len))
		return false;
	return !is_dot_or_dot_dot(name, len);
}

int path_check_relative(const char *path, struct rdmasim_error *err)
{
	const char *step = path;

	if (strlen(path) > PATH_LENGTH_MAX)
		return error_set(err, -EINVAL, "a path is longer than the limit of %d bytes",
				 PATH_LENGTH_MAX);
	if (path[0] == '/')
		return error_set(err, -EINVAL,
				 "'%.80s' is not a path below the device: "
				 "leave out the directories above, as in ports/1/state",
				 path);
	for (int depth = 0; depth < PATH_DEPTH_MAX; depth++) {
		size_t len = strcspn(step, "/");

		if (!path_is_file_name(step, len))
			return error_set(err, -EINVAL,
					 "'%.80s' is not a path below the device: each step must "
					 "be a name of 1 to %d bytes, and not '.' or '..'",
					 path, NAME_MAX);
		if (step[len] == '\0')
			return 0;
		step += len + 1;
	}
	return error_set(err, -EINVAL, "'%.80s' is deeper than the limit of %d steps", path,
			 PATH_DEPTH_MAX);
}

bool path_is_within(const char *path, const char *dir)
{
	const char *rest = after_prefix(path, dir);

	return rest && (rest[0] == '\0' || rest[0] == '/');
}

struct descriptor_path path_of_descriptor(int fd)
{
	struct descriptor_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}
