/* A message is sent as a header, its text and its blob. Its descriptors go with the first byte. */
#include "transport/channel/message.h"

#include <sys/socket.h>

#define MAGIC 0x31737272 /* "rrs1"; a program with another protocol has another number */
#define READ_SIZE 32768

struct header {
	uint32_t magic;
	int32_t code;
	uint32_t text_len, blob_len;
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

/* Fills in the reader's message if all of its bytes have arrived. */
static int decode(struct message_reader *reader, size_t limit)
{
	struct message *message = &reader->message;
	struct header header;
	const char *body;
	size_t body_len;

	if (reader->bytes.len < sizeof(header))
		return 0;
	memcpy(&header, reader->bytes.data, sizeof(header));
	body = reader->bytes.data + sizeof(header);
	body_len = (size_t)header.text_len + header.blob_len;
	if (header.magic != MAGIC || body_len > limit)
		return -EPROTO;
	if (reader->bytes.len < sizeof(header) + body_len)
		return 0;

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
	if (text_append(&reader->bytes, block, len) < 0)
		return -ENOMEM;
	return decode(reader, limit);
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
	size_t size = message->fd_count * sizeof(int);

	space->header = (struct cmsghdr){
		.cmsg_len = CMSG_LEN(size),
		.cmsg_level = SOL_SOCKET,
		.cmsg_type = SCM_RIGHTS,
	};
	memcpy(CMSG_DATA(&space->header), message->fds, size);
	outgoing->msg_control = space;
	outgoing->msg_controllen = CMSG_SPACE(size);
}

int message_send(int fd, const struct message *message)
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

		if (sent == 0 && message->fd_count > 0)
			attach_descriptors(message, &space, &outgoing);
		len = TEMP_FAILURE_RETRY(sendmsg(fd, &outgoing, MSG_NOSIGNAL));
		if (len < 0)
			return last_error();
		sent += len;
	}
	return 0;
}
