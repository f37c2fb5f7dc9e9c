/* A message is sent as a header, its text and its blob. Its descriptors go with the first byte. */
#include "transport/channel/message.h"

#include <sys/socket.h>

#define MAGIC 0x32737272 /* "rrs2"; a program with another protocol has another number */
#define READ_SIZE 32768

struct header {
	uint32_t magic;
	int32_t code;
	uint32_t text_len, blob_len;
	uint32_t fd_positions; /* has a bit for each descriptor that is sent */
};

union descriptor_space {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(MESSAGE_FDS_MAX * sizeof(int))];
};

void message_free(struct message *message)
{
	for (size_t i = 0; i < message->fd_count; i++)
		close_auto(&message->fds[i]);
	text_free(&message->text);
	text_free(&message->blob);
	*message = (struct message){ 0 };
}

void message_reader_free(struct message_reader *reader)
{
	message_free(&reader->message);
	text_free(&reader->bytes);
	reader->complete = false;
}

void message_put_fd(struct message *message, size_t position, int fd)
{
	while (message->fd_count <= position)
		message->fds[message->fd_count++] = -1;
	message->fds[position] = fd;
}

int message_take_fd(struct message *message, size_t position)
{
	if (position >= message->fd_count)
		return -1;
	return take_fd(&message->fds[position]);
}

void message_set_refusal(struct message *reply, int code, const char *reason)
{
	message_free(reply);
	reply->code = code;
	text_put(&reply->text, reason);
}

static uint32_t fd_positions_of(const struct message *message)
{
	uint32_t positions = 0;

	for (size_t i = 0; i < message->fd_count; i++)
		if (message->fds[i] >= 0)
			positions |= BIT(i);
	return positions;
}

/* Returns -ENOMEM if a part of the message's text or blob has been lost, and otherwise 0. */
static int message_status(const struct message *message)
{
	if (text_status(&message->text) < 0 || text_status(&message->blob) < 0)
		return -ENOMEM;
	return 0;
}

int message_encode(const struct message *message, struct text *out)
{
	const struct header header = {
		.magic = MAGIC,
		.code = message->code,
		.text_len = message->text.len,
		.blob_len = message->blob.len,
		.fd_positions = fd_positions_of(message),
	};

	if (message_status(message) < 0)
		return -ENOMEM;
	text_append(out, &header, sizeof(header));
	text_append(out, message->text.data, message->text.len);
	text_append(out, message->blob.data, message->blob.len);
	return text_status(out);
}

/* Moves the descriptors of one SCM_RIGHTS part into @message, and closes any that are too many. */
static void take_descriptors(const struct cmsghdr *part, struct message *message)
{
	for (size_t offset = 0; CMSG_LEN(offset) < part->cmsg_len; offset += sizeof(int)) {
		int fd;

		memcpy(&fd, CMSG_DATA(part) + offset, sizeof(fd));
		if (message->fd_count < MESSAGE_FDS_MAX)
			message->fds[message->fd_count++] = fd;
		else
			close(fd);
	}
}

/* Moves the descriptors, which have arrived side by side, to the @positions that they had. */
static int spread_descriptors(struct message *message, uint32_t positions)
{
	int arrived[MESSAGE_FDS_MAX];
	size_t next = 0;

	if (positions >= BIT(MESSAGE_FDS_MAX) ||
	    (size_t)__builtin_popcount(positions) != message->fd_count)
		return -EPROTO;
	memcpy(arrived, message->fds, sizeof(arrived));
	message->fd_count = 0;
	for (size_t i = 0; i < MESSAGE_FDS_MAX; i++)
		if (positions & BIT(i))
			message_put_fd(message, i, arrived[next++]);
	return 0;
}

/* Fills in the reader's message if all of its bytes have arrived. */
static int decode(struct message_reader *reader, size_t limit)
{
	struct message *message = &reader->message;
	struct header header;
	const char *body;
	size_t body_len;

	if (reader->bytes.len < sizeof(header.magic))
		return 0;
	memcpy(&header, reader->bytes.data, MIN(reader->bytes.len, sizeof(header)));
	if (header.magic != MAGIC)
		return -EPROTO;
	if (reader->bytes.len < sizeof(header))
		return 0;
	body = reader->bytes.data + sizeof(header);
	body_len = (size_t)header.text_len + header.blob_len;
	if (body_len > limit)
		return -EPROTO;
	if (reader->bytes.len < sizeof(header) + body_len)
		return 0;

	if (spread_descriptors(message, header.fd_positions) < 0)
		return -EPROTO;
	message->code = header.code;
	text_append(&message->text, body, header.text_len);
	text_append(&message->blob, body + header.text_len, header.blob_len);
	reader->complete = true;
	return message_status(message);
}

int message_read_part(struct message_reader *reader, int fd, size_t limit, int flags)
{
	union descriptor_space space;
	char block[READ_SIZE];
	struct iovec room = { .iov_base = block, .iov_len = sizeof(block) };
	struct msghdr received = {
		.msg_iov = &room,
		.msg_iovlen = 1,
		.msg_control = &space,
		.msg_controllen = sizeof(space),
	};
	ssize_t len = recvmsg(fd, &received, flags | MSG_CMSG_CLOEXEC);
	int ret;

	if (len == 0)
		return -ECONNRESET;
	if (len < 0 && (errno == EAGAIN || errno == EINTR))
		return 0;
	if (len < 0)
		return last_error();

	for (struct cmsghdr *part = CMSG_FIRSTHDR(&received); part;
	     part = CMSG_NXTHDR(&received, part))
		if (part->cmsg_type == SCM_RIGHTS)
			take_descriptors(part, &reader->message);
	if (received.msg_flags & MSG_CTRUNC)
		return reader->message.fd_count < MESSAGE_FDS_MAX ? -EMFILE : -EPROTO;
	if (text_append(&reader->bytes, block, len) < 0)
		return -ENOMEM;
	ret = decode(reader, limit);
	if (ret == 0 && !reader->complete && reader->message.fd_count > 0)
		return -EPROTO;
	return ret;
}

int message_receive(int fd, struct message *message)
{
	struct message_reader reader = { 0 };
	int ret = 0;

	while (ret == 0 && !reader.complete)
		ret = message_read_part(&reader, fd, SIZE_MAX, 0);
	text_free(&reader.bytes);
	*message = reader.message;
	return ret;
}

static void attach_descriptors(const struct message *message, union descriptor_space *space,
			       struct msghdr *outgoing)
{
	int fds[MESSAGE_FDS_MAX];
	size_t count = 0, size;

	for (size_t i = 0; i < message->fd_count; i++)
		if (message->fds[i] >= 0)
			fds[count++] = message->fds[i];
	if (count == 0)
		return;
	size = count * sizeof(int);
	space->header = (struct cmsghdr){
		.cmsg_len = CMSG_LEN(size),
		.cmsg_level = SOL_SOCKET,
		.cmsg_type = SCM_RIGHTS,
	};
	memcpy(CMSG_DATA(&space->header), fds, size);
	outgoing->msg_control = space;
	outgoing->msg_controllen = CMSG_SPACE(size);
}

static int send_with(int fd, const struct message *message, int flags)
{
	AUTO(text_free) struct text bytes = { 0 };
	union descriptor_space space = { .bytes = { 0 } };
	size_t sent = 0;

	if (message_encode(message, &bytes) < 0)
		return -ENOMEM;
	while (sent < bytes.len) {
		struct iovec rest = { .iov_base = bytes.data + sent, .iov_len = bytes.len - sent };
		struct msghdr outgoing = { .msg_iov = &rest, .msg_iovlen = 1 };
		ssize_t len;

		if (sent == 0)
			attach_descriptors(message, &space, &outgoing);
		len = TEMP_FAILURE_RETRY(sendmsg(fd, &outgoing, flags | MSG_NOSIGNAL));
		if (len < 0)
			return last_error();
		sent += len;
	}
	return 0;
}

int message_send(int fd, const struct message *message)
{
	return send_with(fd, message, 0);
}

int message_offer(int fd, const struct message *message)
{
	return send_with(fd, message, MSG_DONTWAIT);
}
