/* The control channel's addresses and messages, and a client's use of them. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "transport/channel.h"

#define MAGIC 0x31737272 /* "rrs1"; another version of the program has another */

struct header {
	uint32_t magic;
	int32_t code;
	uint32_t text_len, blob_len;
};

union descriptor_space {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(CHANNEL_FDS_MAX * sizeof(int))];
};

void message_free(struct message *message)
{
	for (size_t i = 0; i < message->fd_count; i++)
		close_auto(&message->fds[i]);
	text_free(&message->text);
	text_free(&message->blob);
	*message = (struct message){ 0 };
}

int message_encode(const struct message *message, struct text *out)
{
	const struct header header = { MAGIC, message->code, message->text.len, message->blob.len };

	text_append(out, &header, sizeof(header));
	text_append(out, message->text.data, message->text.len);
	text_append(out, message->blob.data, message->blob.len);
	return text_status(out) ?: text_status(&message->text) ?: text_status(&message->blob);
}

static void take_descriptors(struct msghdr *received, struct message *message)
{
	for (struct cmsghdr *part = CMSG_FIRSTHDR(received); part;
	     part = CMSG_NXTHDR(received, part)) {
		for (size_t at = 0; part->cmsg_type == SCM_RIGHTS && CMSG_LEN(at) < part->cmsg_len;
		     at += sizeof(int)) {
			int fd;

			memcpy(&fd, CMSG_DATA(part) + at, sizeof(fd));
			if (message->fd_count < CHANNEL_FDS_MAX)
				message->fds[message->fd_count++] = fd;
			else
				close(fd);
		}
	}
}

static int decode(struct incoming *incoming, size_t limit)
{
	struct message *message = &incoming->message;
	const char *body = incoming->bytes.data + sizeof(struct header);
	struct header header;

	if (incoming->bytes.len < sizeof(header))
		return 0;
	memcpy(&header, incoming->bytes.data, sizeof(header));
	if (header.magic != MAGIC || (size_t)header.text_len + header.blob_len > limit)
		return -EPROTO;
	if (incoming->bytes.len < sizeof(header) + header.text_len + header.blob_len)
		return 0;
	message->code = header.code;
	text_append(&message->text, body, header.text_len);
	text_append(&message->blob, body + header.text_len, header.blob_len);
	return text_status(&message->text) ?: text_status(&message->blob) ?: 1;
}

int incoming_read(int fd, struct incoming *incoming, size_t limit, int flags)
{
	union descriptor_space space;
	char block[32768];
	struct msghdr received = {
		.msg_iov = &(struct iovec){ block, sizeof(block) },
		.msg_iovlen = 1,
		.msg_control = &space,
		.msg_controllen = sizeof(space),
	};
	ssize_t got = recvmsg(fd, &received, flags | MSG_CMSG_CLOEXEC);

	if (got <= 0)
		return got == 0				  ? -ECONNRESET :
			errno == EAGAIN || errno == EINTR ? 0 :
							    last_error();
	take_descriptors(&received, &incoming->message);
	return text_append(&incoming->bytes, block, got) ?: decode(incoming, limit);
}

int channel_receive(int fd, struct message *message)
{
	struct incoming incoming = { 0 };
	int ret;

	while ((ret = incoming_read(fd, &incoming, SIZE_MAX, 0)) == 0)
		;
	text_free(&incoming.bytes);
	*message = incoming.message;
	return MIN(ret, 0);
}

int channel_send(int fd, const struct message *message)
{
	AUTO(text_free) struct text bytes = { 0 };
	union descriptor_space space = { 0 };
	size_t fds_len = message->fd_count * sizeof(int);
	struct iovec rest;
	struct msghdr sent = { .msg_iov = &rest,
			       .msg_iovlen = 1,
			       .msg_control = &space,
			       .msg_controllen = fds_len ? CMSG_SPACE(fds_len) : 0 };

	if (message_encode(message, &bytes) < 0)
		return -ENOMEM;
	space.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(fds_len),
					 .cmsg_level = SOL_SOCKET,
					 .cmsg_type = SCM_RIGHTS };
	memcpy(CMSG_DATA(&space.header), message->fds, fds_len);
	for (size_t done = 0; done < bytes.len; sent.msg_controllen = 0) {
		ssize_t len;

		rest = (struct iovec){ bytes.data + done, bytes.len - done };
		len = TEMP_FAILURE_RETRY(sendmsg(fd, &sent, MSG_NOSIGNAL));
		if (len < 0)
			return last_error();
		done += len;
	}
	return 0;
}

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
