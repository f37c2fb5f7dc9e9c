/* The control channel's addresses: connecting to one, and claiming one. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "transport/channel/channel.h"

/* A socket's path has room for 107 bytes, so a file is reached through a descriptor instead. */
PRINTF(2, 3) static socklen_t set_address(struct sockaddr_un *address, const char *format, ...)
{
	va_list args;
	size_t len;

	va_start(args, format);
	vsnprintf(address->sun_path, sizeof(address->sun_path), format, args);
	va_end(args);
	address->sun_family = AF_UNIX;
	len = strlen(address->sun_path);
	if (address->sun_path[0] == '@')
		address->sun_path[0] = '\0';
	return offsetof(struct sockaddr_un, sun_path) + len;
}

int channel_connect(const char *name)
{
	AUTO(close) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	AUTO(close) int file = *name == '@' ? -1 : open(name, O_PATH | O_CLOEXEC);
	struct sockaddr_un address;
	socklen_t len;

	if (fd < 0 || (*name != '@' && file < 0))
		return last_error();
	len = file < 0 ? set_address(&address, "%s", name) :
			 set_address(&address, "/proc/self/fd/%d", file);
	if (TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, len)) < 0)
		return last_error();
	return take_fd(&fd);
}

int channel_check_address(const char *name, struct rdmasim_error *err)
{
	AUTO(close) int live = channel_connect(name);
	struct stat status;

	if (live >= 0)
		return error_set(err, -EADDRINUSE,
				 "%s is in use: a host is already being served there", name);
	if (*name == '@' || lstat(name, &status) < 0)
		return 0;
	if (!S_ISSOCK(status.st_mode))
		return error_set(err, -EEXIST, "%s is there, and is no socket", name);
	return live == -ECONNREFUSED ? 0 : error_set(err, live, "%s: %s", name, strerror(-live));
}

static int bind_at_path(int fd, const char *name, struct rdmasim_error *err)
{
	const char *slash = strrchr(name, '/');
	AUTO(free) char *parent = slash ? strndup(name, slash - name + 1) : strdup(".");
	AUTO(close) int dir = parent ? open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	struct sockaddr_un address;
	socklen_t len = set_address(&address, "/proc/self/fd/%d/.rdmasim-%d", dir, getpid());
	int ret;

	if (dir < 0 || fchmod(fd, 0600) < 0 || bind(fd, (struct sockaddr *)&address, len) < 0)
		return error_errno(err, "cannot make the socket %s", name);
	ret = listen(fd, SOMAXCONN) < 0 ? error_errno(err, "cannot listen on %s", name) : 0;
	/* A link cannot replace anything, so of two servers that start at once only one wins. */
	if (ret == 0 && link(address.sun_path, name) < 0) {
		ret = channel_check_address(name, err);
		if (ret == 0 && rename(address.sun_path, name) < 0)
			ret = error_errno(err, "cannot make the socket %s", name);
	}
	unlink(address.sun_path);
	return ret;
}

int channel_bind(const char *name, struct rdmasim_error *err)
{
	AUTO(close) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;
	socklen_t len = set_address(&address, "%s", name);

	if (fd >= 0 && *name != '@')
		return bind_at_path(fd, name, err) ?: take_fd(&fd);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, len) < 0 || listen(fd, SOMAXCONN) < 0)
		return error_errno(err, "cannot make the socket %s", name);
	return take_fd(&fd);
}
