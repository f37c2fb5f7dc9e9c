/*
 * The control channel's addresses: connecting to an address, and claiming one. A socket address has
 * room for a path of only 107 bytes, so a file is always reached through /proc/self/fd.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "transport/channel/channel.h"

struct socket_address {
	struct sockaddr_un un;
	socklen_t len;
};

PRINTF(1, 2) static struct socket_address make_address(const char *format, ...)
{
	struct socket_address made = { .un.sun_family = AF_UNIX };
	va_list args;

	va_start(args, format);
	vsnprintf(made.un.sun_path, sizeof(made.un.sun_path), format, args);
	va_end(args);
	made.len = offsetof(struct sockaddr_un, sun_path) + strlen(made.un.sun_path);
	if (channel_is_abstract(made.un.sun_path))
		made.un.sun_path[0] = '\0';
	return made;
}

static int connect_to(struct socket_address target, int socket_flags)
{
	AUTO(close) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | socket_flags, 0);

	if (fd < 0 ||
	    TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&target.un, target.len)) < 0)
		return last_error();
	return take_fd(&fd);
}

static int connect_with(const char *address, int socket_flags)
{
	AUTO(close) int file = -1;

	if (channel_is_abstract(address))
		return connect_to(make_address("%s", address), socket_flags);
	file = open(address, O_PATH | O_CLOEXEC);
	if (file < 0)
		return last_error();
	return connect_to(make_address("/proc/self/fd/%d", file), socket_flags);
}

int channel_connect(const char *address)
{
	return connect_with(address, 0);
}

int channel_get_peer(int fd, struct ucred *peer)
{
	socklen_t len = sizeof(*peer);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &len) < 0)
		return last_error();
	return 0;
}

int channel_check_address(const char *address, struct rdmasim_error *err)
{
	AUTO(close) int fd = connect_with(address, SOCK_NONBLOCK);
	struct stat status;

	/* EAGAIN comes from a server whose backlog is full. */
	if (fd >= 0 || fd == -EAGAIN)
		return error_set(err, -EADDRINUSE,
				 "%s is in use: a host is already being served there", address);
	if (channel_is_abstract(address) || lstat(address, &status) < 0)
		return 0;
	if (!S_ISSOCK(status.st_mode))
		return error_set(err, -EEXIST, "%s is there, and is no socket", address);
	if (fd != -ECONNREFUSED)
		return error_set(err, fd, "%s: %s", address, strerror(-fd));
	return 0;
}

/* Describes the system call that has just failed. */
static int cannot_make(const char *address, struct rdmasim_error *err)
{
	return error_errno(err, "cannot make the socket %s", address);
}

static int open_parent(const char *path)
{
	const char *slash = strrchr(path, '/');
	AUTO(free) char *parent = slash ? strndup(path, slash - path + 1) : strdup(".");

	if (!parent)
		return -1;
	return open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* Listens on @fd, which is bound to the path @temporary, and gives it the path @address too. */
static int publish(int fd, const char *temporary, const char *address, struct rdmasim_error *err)
{
	int ret;

	if (listen(fd, SOMAXCONN) < 0)
		return error_errno(err, "cannot listen on %s", address);
	/* A link cannot replace anything, so of two servers that start at once only one wins. */
	if (link(temporary, address) == 0)
		return 0;
	ret = channel_check_address(address, err);
	if (ret < 0)
		return ret;
	if (rename(temporary, address) < 0)
		return cannot_make(address, err);
	return 0;
}

static int listen_at_path(int fd, const char *address, struct rdmasim_error *err)
{
	AUTO(close) int dir = open_parent(address);
	struct socket_address temporary;
	int ret;

	if (dir < 0)
		return cannot_make(address, err);
	temporary = make_address("/proc/self/fd/%d/.rdmasim-%d", dir, getpid());
	if (fchmod(fd, S_IRUSR | S_IWUSR) < 0 ||
	    bind(fd, (struct sockaddr *)&temporary.un, temporary.len) < 0)
		return cannot_make(address, err);
	ret = publish(fd, temporary.un.sun_path, address, err);
	unlink(temporary.un.sun_path);
	return ret;
}

static int listen_at_abstract_name(int fd, const char *address, struct rdmasim_error *err)
{
	struct socket_address name = make_address("%s", address);

	if (bind(fd, (struct sockaddr *)&name.un, name.len) < 0 || listen(fd, SOMAXCONN) < 0)
		return cannot_make(address, err);
	return 0;
}

int channel_bind(const char *address, struct rdmasim_error *err)
{
	AUTO(close) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	int ret;

	if (fd < 0)
		return cannot_make(address, err);
	if (channel_is_abstract(address))
		ret = listen_at_abstract_name(fd, address, err);
	else
		ret = listen_at_path(fd, address, err);
	if (ret < 0)
		return ret;
	return take_fd(&fd);
}
