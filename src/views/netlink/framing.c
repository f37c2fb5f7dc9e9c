/*
 * From a datagram to requests, and from their results to answers, acknowledgements and dumps.
 * Observable behaviour follows Linux 6.12, net/netlink/af_netlink.c.
 */
#include "views/netlink/framing.h"

#define ANSWER_ROOM 3776 /* what the kernel has left of one page on x86-64 */
#define DUMP_ROOM_MAX 32448
/* The room for an acknowledgement, apart from the request that it echoes. */
#define ACKNOWLEDGEMENT_ROOM 256

struct netlink_dump {
	uint32_t position;
	bool begun; /* a datagram has been delivered */
	struct nlmsghdr request[]; /* a copy of the whole message */
};

void netlink_begin_answer(const struct netlink_request *request, uint16_t type, struct reply *reply)
{
	uint16_t flags = request->position ? NLM_F_MULTI : 0;

	reply_begin(reply, type, flags, request->header->nlmsg_seq, request->peer->port_id);
}

static void put_complaint(struct reply *reply, const struct netlink_request *request, int error)
{
	const struct complaint *complaint = &request->complaint;
	ptrdiff_t offset;

	reply->message->nlmsg_flags |= NLM_F_ACK_TLVS;
	reply_string(reply, NLMSGERR_ATTR_MSG, complaint->text);
	if (!error || !complaint->attribute)
		return;
	/* A complaint that is left over from an earlier message points before this one. */
	offset = (const char *)complaint->attribute - (const char *)request->header;
	if (offset > 0)
		reply_u32(reply, NLMSGERR_ATTR_OFFS, offset);
	if (complaint->row)
		policy_describe(complaint->row, reply);
}

static void acknowledge(const struct netlink_request *request, int error)
{
	struct netlink_peer *peer = request->peer;
	size_t echoed = request->header->nlmsg_len;
	AUTO(free) char *buffer = NULL;
	struct reply reply = { 0 };
	uint16_t flags = 0;

	if (!error || peer->cap_ack) {
		echoed = sizeof(*request->header);
		flags = NLM_F_CAPPED;
	}
	reply.room = echoed + ACKNOWLEDGEMENT_ROOM;
	buffer = malloc(reply.room);
	if (!buffer)
		return;
	reply.buffer = buffer;
	reply_begin(&reply, NLMSG_ERROR, flags, request->header->nlmsg_seq, peer->port_id);
	reply_payload(&reply, &error, sizeof(error));
	reply_payload(&reply, request->header, echoed);
	if (peer->ext_ack && request->complaint.text)
		put_complaint(&reply, request, error);
	reply_end(&reply);
	peer->deliver(peer, buffer, reply.used, false);
}

static int answer(struct netlink_request *request)
{
	_Alignas(struct nlmsghdr) char buffer[ANSWER_ROOM];
	struct reply reply = { .buffer = buffer, .room = sizeof(buffer) };
	int ret = request->family->handlers->answer(request, &reply);

	if (ret == 0)
		ret = reply_end(&reply);
	if (ret == 0 && reply.used)
		request->peer->deliver(request->peer, buffer, reply.used, false);
	return ret;
}

static void forget_dump(struct netlink_peer *peer)
{
	free(TAKE(peer->dump));
}

static int continue_dump(struct netlink_family *family, struct netlink_peer *peer,
			 struct call *call)
{
	_Alignas(struct nlmsghdr) char buffer[DUMP_ROOM_MAX];
	struct reply reply = {
		.buffer = buffer,
		.room = MIN(MAX(peer->longest_receive, ANSWER_ROOM), sizeof(buffer)),
	};
	struct netlink_request request = {
		.family = family,
		.peer = peer,
		.call = call,
		.header = peer->dump->request,
		.position = &peer->dump->position,
		.is_first_datagram = !peer->dump->begun,
	};
	int ret = family->handlers->dump(&request, &reply);

	if (ret == -EWAIT)
		return ret;
	call_finish_step(call);
	peer->dump->begun = true;
	if (ret < 0 || !reply.used) {
		netlink_begin_answer(&request, NLMSG_DONE, &reply);
		reply_payload(&reply, &ret, sizeof(ret));
		reply_end(&reply);
		forget_dump(peer);
	}
	peer->deliver(peer, buffer, reply.used, true);
	return 0;
}

static int start_dump(struct netlink_request *request)
{
	struct netlink_peer *peer = request->peer;
	int ret;

	if (peer->dump)
		return -EBUSY;
	peer->dump = calloc(1, sizeof(*peer->dump) + request->header->nlmsg_len);
	if (!peer->dump)
		return -ENOBUFS;
	memcpy(peer->dump->request, request->header, request->header->nlmsg_len);
	ret = continue_dump(request->family, peer, request->call);
	if (ret == -EWAIT)
		forget_dump(peer);
	return ret;
}

/* Returns 0, or -EWAIT with nothing delivered. */
static int take_message(struct netlink_request *request)
{
	uint16_t flags = request->header->nlmsg_flags;
	bool is_request = (flags & NLM_F_REQUEST) && request->header->nlmsg_type >= NLMSG_MIN_TYPE;
	bool is_dump = is_request && (flags & NLM_F_DUMP);
	int ret = 0;

	if (is_request)
		ret = request->family->handlers->admit(request, is_dump);
	if (is_request && ret == 0)
		ret = is_dump ? start_dump(request) : answer(request);
	if (ret == -EWAIT)
		return ret;
	/* A dump that has started is never acknowledged. */
	if (ret < 0 || ((flags & NLM_F_ACK) && !is_dump))
		acknowledge(request, ret);
	return 0;
}

static int take_datagram(struct netlink_family *family, struct netlink_peer *peer,
			 struct call *call, const void *data, size_t len, size_t *offset)
{
	/* As in the kernel, a complaint stays for the later messages of the same datagram. */
	struct netlink_request request = {
		.family = family,
		.peer = peer,
		.call = call,
	};

	while (*offset + sizeof(struct nlmsghdr) <= len) {
		const struct nlmsghdr *header = (const void *)((const char *)data + *offset);

		if (header->nlmsg_len < sizeof(*header) || header->nlmsg_len > len - *offset)
			break;
		request.header = header;
		if (take_message(&request) == -EWAIT)
			return -EWAIT;
		*offset += NLMSG_ALIGN(header->nlmsg_len);
		call_finish_step(call);
	}
	return 0;
}

void netlink_family_init(struct netlink_family *family, int protocol, unsigned int groups,
			 const struct netlink_handlers *handlers)
{
	*family = (struct netlink_family){
		.protocol = protocol,
		.groups = groups,
		.request = take_datagram,
		.continue_dump = continue_dump,
		.forget = forget_dump,
		.handlers = handlers,
	};
}
