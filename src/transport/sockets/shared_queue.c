/* The view's datagrams for a socket of a shared family: making batches, and finding their turn. */
#include "base/nlmsg.h"
#include "base/process.h"
#include "transport/sockets/shared_socket.h"

/* Beyond these limits a batch is lost, which the client learns from ENOBUFS. */
#define BATCHES_MAX 16384
#define BATCH_BYTES_MAX (64 << 20)

#define MERGES_MAX 256 /* more dumps than a socket's buffer holds */

/* A peer that delivers into a batch. */
struct collector {
	struct netlink_peer peer;
	struct batch batch;
};

static void add_datagram(struct batch *batch, const void *data, size_t len)
{
	const uint32_t prefix = len;

	text_append(&batch->datagrams, &prefix, sizeof(prefix));
	text_append(&batch->datagrams, data, len);
}

static void collect(struct netlink_peer *peer, const void *data, size_t len, bool of_dump)
{
	add_datagram(&container_of(peer, struct collector, peer)->batch, data, len);
}

static bool has_option(const struct shared_socket *socket, int option)
{
	int value = 0;

	getsockopt(socket->fd, SOL_NETLINK, option, &value, &(socklen_t){ sizeof(value) });
	return value != 0;
}

struct netlink_peer shared_peer_of(const struct shared_socket *socket)
{
	return (struct netlink_peer){
		.port_id = shared_name_of(socket).nl_pid,
		.cap_ack = has_option(socket, NETLINK_CAP_ACK),
		.ext_ack = has_option(socket, NETLINK_EXT_ACK),
		.strict = has_option(socket, NETLINK_GET_STRICT_CHK),
		.longest_receive = socket->longest_receive,
	};
}

/* A dump is made whole at once, so that it shows the host at one moment. */
static void run_request(struct shared_socket *socket, const struct call *call,
			struct collector *collector, const char *datagram, size_t len)
{
	struct netlink_family *family = socket->family;
	struct call own = call_without_waiting(call);
	size_t offset = 0;

	own.who.netns = socket->who.netns;
	collector->peer.deliver = collect;
	family->request(family, &collector->peer, &own, datagram, len, &offset);
	while (collector->peer.dump)
		family->continue_dump(family, &collector->peer, &own);
}

/* If the socket is full, the kernel drops the placeholder and reports that to the client. */
static int send_placeholder(struct shared_socket *socket)
{
	const struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	const struct nlmsghdr nothing = {
		.nlmsg_len = sizeof(nothing),
		.nlmsg_type = NLMSG_NOOP,
		.nlmsg_flags = NLM_F_ACK,
		.nlmsg_seq = ++socket->serial,
		.nlmsg_pid = socket->shared->mark,
	};

	if (sendto(socket->fd, &nothing, sizeof(nothing), MSG_DONTWAIT,
		   (const struct sockaddr *)&kernel, sizeof(kernel)) < 0)
		return last_error();
	return 0;
}

static int queue_batch(struct shared_socket *socket, struct batch batch)
{
	int ret = send_placeholder(socket);

	batch.serial = socket->serial;
	if (ret < 0 || batch.datagrams.failed || socket->batches.len == BATCHES_MAX ||
	    socket->batch_bytes > BATCH_BYTES_MAX || vec_push(&socket->batches, batch) < 0) {
		text_free(&batch.datagrams);
		return ret;
	}
	socket->batch_bytes += batch.datagrams.len;
	return 0;
}

/* Left to itself, the kernel would give the socket the server's process id. */
static void autobind(const struct shared_socket *socket, pid_t tid)
{
	struct sockaddr_nl name = shared_name_of(socket);

	if (name.nl_pid != 0)
		return;
	name.nl_pid = process_own_id(tid);
	if (bind(socket->fd, (struct sockaddr *)&name, sizeof(name)) == 0)
		return;
	name.nl_pid = 0;
	(void)bind(socket->fd, (struct sockaddr *)&name, sizeof(name));
}

int shared_answer(struct shared_socket *socket, struct call *call, const char *datagram, size_t len)
{
	struct collector collector = { 0 };

	autobind(socket, call->who.pid);
	collector.peer = shared_peer_of(socket);
	run_request(socket, call, &collector, datagram, len);
	if (collector.batch.datagrams.len == 0)
		return text_status(&collector.batch.datagrams);
	return queue_batch(socket, collector.batch);
}

void shared_broadcast(struct netlink_family *family, unsigned int group, const void *data,
		      size_t len)
{
	const struct shared *shared = family->transport;

	map_each(slot, &shared->by_inode) {
		struct shared_socket *socket = slot->value;
		struct batch batch = { .group = group };
		struct sockaddr_nl name;

		if (socket->family != family ||
		    (family->reaches && !family->reaches(family, &socket->who)))
			continue;
		name = shared_name_of(socket);
		/* As in the kernel, a socket that has never been bound hears no event. */
		if (name.nl_pid == 0 || !(name.nl_groups & BIT(group - 1)))
			continue;
		add_datagram(&batch, data, len);
		queue_batch(socket, batch);
	}
}

static void drop_merge(struct shared_socket *socket, size_t index)
{
	text_free(&socket->merges.items[index]);
	vec_remove(&socket->merges, index);
}

static const struct nlmsghdr *request_of_merge(const struct shared_socket *socket, size_t index)
{
	return (const void *)socket->merges.items[index].data;
}

/* Returns the index of the oldest merge with the sequence number @seq, or else their count. */
static size_t find_merge(const struct shared_socket *socket, uint32_t seq)
{
	size_t index = 0;

	while (index < socket->merges.len && request_of_merge(socket, index)->nlmsg_seq != seq)
		index++;
	return index;
}

void shared_plan_merge(struct shared_socket *socket, const struct nlmsghdr *request)
{
	const size_t earlier = find_merge(socket, request->nlmsg_seq);
	struct pollfd queue = { .fd = socket->fd, .events = POLLIN };
	struct text copy = { 0 };

	/* If the queue is empty, the earlier send has failed, or its answer has passed unseen. */
	if (earlier < socket->merges.len && poll(&queue, 1, 0) == 0)
		drop_merge(socket, earlier);
	if (socket->merges.len == MERGES_MAX)
		drop_merge(socket, 0);
	if (text_append(&copy, request, request->nlmsg_len) < 0 ||
	    vec_push(&socket->merges, copy) < 0)
		text_free(&copy);
}

/* Returns the NLMSG_DONE in the @len bytes of @datagram, or NULL. */
static const struct nlmsghdr *find_end_of_dump(const char *datagram, int len)
{
	for (const struct nlmsghdr *message = (const void *)datagram; nlmsg_ok(message, len);
	     message = nlmsg_next(message, &len))
		if (message->nlmsg_type == NLMSG_DONE)
			return message;
	return NULL;
}

static bool tells_of_error(const struct nlmsghdr *done)
{
	return nlmsg_payload_len(done) >= sizeof(int) && *(const int *)nlmsg_payload(done) < 0;
}

/*
 * If the queue's first datagram, of @len bytes, ends the dump of the merge @index, makes the
 * current batch from it and from the view's part. The buffer that is offered is no larger than the
 * datagram, since the kernel fills its later datagrams up to the largest buffer that it has seen.
 */
static void merge_at_end(struct shared_socket *socket, struct call *call, size_t index, size_t len)
{
	char *datagram = socket->shared->datagram;
	const struct text *request = &socket->merges.items[index];
	struct collector collector = { 0 };
	const struct nlmsghdr *done;
	size_t before;

	if (len > DATAGRAM_SIZE_MAX || recv(socket->fd, datagram, len, MSG_PEEK | MSG_DONTWAIT) < 0)
		return;
	done = find_end_of_dump(datagram, (int)len);
	if (!done)
		return;
	before = (const char *)done - datagram;
	if (before > 0)
		add_datagram(&collector.batch, datagram, before);
	collector.peer = shared_peer_of(socket);
	collector.peer.merges = true;
	if (!tells_of_error(done))
		run_request(socket, call, &collector, request->data, request->len);
	add_datagram(&collector.batch, done, len - before);
	drop_merge(socket, index);
	if (collector.batch.datagrams.failed)
		text_free(&collector.batch.datagrams);
	else
		socket->current = collector.batch;
}

static void merge_if_due(struct shared_socket *socket, struct call *call,
			 const struct datagram_head *head, size_t len)
{
	const size_t index = find_merge(socket, head->header.nlmsg_seq);

	if (index == socket->merges.len)
		return;
	if (head->header.nlmsg_flags & NLM_F_MULTI)
		merge_at_end(socket, call, index, len);
	else if (head->header.nlmsg_type == NLMSG_ERROR && head->error != 0 &&
		 head->request.nlmsg_type == request_of_merge(socket, index)->nlmsg_type)
		drop_merge(socket, index);
}

static bool is_placeholder(const struct shared_socket *socket, const struct datagram_head *head)
{
	return head->header.nlmsg_type == NLMSG_ERROR && head->request.nlmsg_type == NLMSG_NOOP &&
		head->request.nlmsg_pid == socket->shared->mark;
}

static void drop_current(struct shared_socket *socket)
{
	text_free(&socket->current.datagrams);
	socket->current = (struct batch){ 0 };
}

/* Makes the batch @serial the current one. The placeholders of earlier batches have been lost. */
static bool begin_batch(struct shared_socket *socket, uint32_t serial)
{
	while (socket->batches.len > 0 &&
	       (int32_t)(serial - socket->batches.items[0].serial) >= 0) {
		socket->current = socket->batches.items[0];
		socket->batch_bytes -= socket->current.datagrams.len;
		vec_remove(&socket->batches, 0);
		if (socket->current.serial == serial)
			return true;
		drop_current(socket);
	}
	return false;
}

static void remove_anchor(const struct shared_socket *socket)
{
	recv(socket->fd, NULL, 0, MSG_DONTWAIT);
}

int shared_look_at_queue(struct shared_socket *socket, struct call *call)
{
	struct datagram_head head = { 0 };
	ssize_t len = recv(socket->fd, &head, sizeof(head), MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT);

	if (len < 0)
		return last_error();
	if (socket->current.datagrams.len > 0 && memcmp(&head, &socket->anchor, sizeof(head)) == 0)
		return 1;
	/* If there is a current batch, a receive that no rule traps has taken its anchor. */
	drop_current(socket);
	socket->anchor = head;
	if (!is_placeholder(socket, &head)) {
		merge_if_due(socket, call, &head, len);
		return socket->current.datagrams.len > 0;
	}
	if (begin_batch(socket, head.header.nlmsg_seq))
		return 1;
	remove_anchor(socket);
	return -ENOBUFS;
}

const char *shared_next_datagram(const struct shared_socket *socket, uint32_t *len)
{
	const char *next = socket->current.datagrams.data + socket->current.offset;

	memcpy(len, next, sizeof(*len));
	return next + sizeof(*len);
}

void shared_take_datagram(struct shared_socket *socket)
{
	uint32_t len;

	shared_next_datagram(socket, &len);
	socket->current.offset += sizeof(len) + len;
	if (socket->current.offset < socket->current.datagrams.len)
		return;
	drop_current(socket);
	remove_anchor(socket);
}

void shared_free_queue(struct shared_socket *socket)
{
	drop_current(socket);
	vec_each(batch, &socket->batches)
		text_free(&batch->datagrams);
	vec_free(&socket->batches);
	vec_each(request, &socket->merges)
		text_free(request);
	vec_free(&socket->merges);
}
