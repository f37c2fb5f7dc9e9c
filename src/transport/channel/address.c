/*
 * The control channel's addresses: connecting to an address, and claiming one. A socket address has
 * room for a path of only 107 bytes, so a file is always reached through /proc/self/fd.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/path.h"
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

static int connect_to_file(int dir, const char *path, int socket_flags)
{
	AUTO(close) int file = openat(dir, path, O_PATH | O_CLOEXEC);

	if (file < 0)
		return last_error();
	return connect_to(make_address("%s", path_of_descriptor(file).text), socket_flags);
}

int channel_connect(const char *address)
{
	if (channel_is_abstract(address))
		return connect_to(make_address("%s", address), 0);
	return connect_to_file(AT_FDCWD, address, 0);
}

int channel_get_peer(int fd, struct ucred *peer)
{
	socklen_t len = sizeof(*peer);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &len) < 0)
		return last_error();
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

static const char *file_name_of(const struct channel_place *place)
{
	const char *slash = strrchr(place->address, '/');

	return slash ? slash + 1 : place->address;
}

/* Returns 0 if nothing is at the place. */
static ino_t inode_at(const struct channel_place *place, mode_t *mode)
{
	struct stat status;

	if (fstatat(place->dir, file_name_of(place), &status, AT_SYMLINK_NOFOLLOW) < 0)
		return 0;
	if (mode)
		*mode = status.st_mode;
	return status.st_ino;
}

/* Returns 0 if nothing is at the place, or a socket that nobody serves. It never waits. */
static int check_free(const struct channel_place *place, struct rdmasim_error *err)
{
	AUTO(close) int fd = -1;
	mode_t mode = 0;

	if (channel_is_abstract(place->address))
		fd = connect_to(make_address("%s", place->address), SOCK_NONBLOCK);
	else if (inode_at(place, &mode) == 0)
		return 0;
	else
		fd = connect_to_file(place->dir, file_name_of(place), SOCK_NONBLOCK);

	/* EAGAIN comes from a server whose backlog is full. */
	if (fd >= 0 || fd == -EAGAIN)
		return error_set(err, -EADDRINUSE,
				 "%s is in use: a host is already being served there",
				 place->address);
	if (channel_is_abstract(place->address))
		return 0;
	if (!S_ISSOCK(mode))
		return error_set(err, -EEXIST, "%s is there, and is no socket", place->address);
	if (fd != -ECONNREFUSED)
		return error_set(err, fd, "%s: %s", place->address, strerror(-fd));
	return 0;
}

int channel_place_open(struct channel_place *place, const char *address, struct rdmasim_error *err)
{
	*place = (struct channel_place){ .address = address, .dir = -1 };
	if (!channel_is_abstract(address)) {
		place->dir = open_parent(address);
		if (place->dir < 0)
			return cannot_make(address, err);
		if (*file_name_of(place) == '\0')
			return error_set(err, -EEXIST, "%s is there, and is no socket", address);
	}
	return check_free(place, err);
}

void channel_place_close(struct channel_place *place)
{
	/* Another server may have put its own socket there since. */
	if (place->inode != 0 && inode_at(place, NULL) == place->inode)
		unlinkat(place->dir, file_name_of(place), 0);
	close_auto(&place->dir);
}

/* Listens on @fd, which is bound to the name @temporary, and gives it the place's name too. */
static int publish(int fd, const char *temporary, const struct channel_place *place,
		   struct rdmasim_error *err)
{
	int ret;

	if (listen(fd, SOMAXCONN) < 0)
		return error_errno(err, "cannot listen on %s", place->address);
	/* A link cannot replace anything, so of two servers that start at once only one wins. */
	if (linkat(place->dir, temporary, place->dir, file_name_of(place), 0) == 0)
		return 0;
	ret = check_free(place, err);
	if (ret < 0)
		return ret;
	if (renameat(place->dir, temporary, place->dir, file_name_of(place)) < 0)
		return cannot_make(place->address, err);
	return 0;
}

static int listen_at_path(int fd, struct channel_place *place, struct rdmasim_error *err)
{
	/* Process ids repeat in containers, so the time is part of the name. */
	struct socket_address temporary = make_address("%s/.rdmasim-%d-%" PRIx64,
						       path_of_descriptor(place->dir).text,
						       getpid(), real_time());
	const char *temporary_name = basename(temporary.un.sun_path);
	int ret;

	if (fchmod(fd, S_IRUSR | S_IWUSR) < 0 ||
	    bind(fd, (struct sockaddr *)&temporary.un, temporary.len) < 0)
		return cannot_make(place->address, err);
	ret = publish(fd, temporary_name, place, err);
	unlinkat(place->dir, temporary_name, 0);
	if (ret == 0)
		place->inode = inode_at(place, NULL);
	return ret;
}

static int listen_at_abstract_name(int fd, const char *address, struct rdmasim_error *err)
{
	struct socket_address name = make_address("%s", address);

	if (bind(fd, (struct sockaddr *)&name.un, name.len) < 0 || listen(fd, SOMAXCONN) < 0)
		return cannot_make(address, err);
	return 0;
}

int channel_place_bind(struct channel_place *place, struct rdmasim_error *err)
{
	AUTO(close) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	int ret;

	if (fd < 0)
		return cannot_make(place->address, err);
	if (channel_is_abstract(place->address))
		ret = listen_at_abstract_name(fd, place->address, err);
	else
		ret = listen_at_path(fd, place, err);
	if (ret < 0)
		return ret;
	return take_fd(&fd);
}

int channel_bind(const char *address, struct rdmasim_error *err)
{
	struct channel_place place;
	int ret = channel_place_open(&place, address, err);

	if (ret == 0)
		ret = channel_place_bind(&place, err);
	close_auto(&place.dir);
	return ret;
}
