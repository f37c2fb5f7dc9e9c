/*
 * From a datagram to requests, and from their results to answers, acknowledgements and dumps.
 * Observable behaviour follows Linux 6.12, net/netlink/af_netlink.c.
 */
#include "views/netlink/framing.h"

#include <linux/rtnetlink.h>

#define ANSWER_ROOM 3776 /* what the kernel has left of one page on x86-64 */
#define DUMP_ROOM_MAX 32448
/* The room for an acknowledgement, apart from the request that it echoes. */
#define ACKNOWLEDGEMENT_ROOM 256

struct netlink_dump {
	uint32_t position[NETLINK_POSITIONS];
	uint64_t netns; /* of the caller who asked for it */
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

/* Starts @reply afresh in a buffer of the family's large room. Returns that buffer, or NULL. */
static char *enlarge(const struct netlink_family *family, struct reply *reply)
{
	const size_t room = family->handlers->large_room;
	char *buffer = room ? malloc(room) : NULL;

	if (buffer)
		*reply = (struct reply){ .buffer = buffer, .room = room };
	return buffer;
}

static int fill_answer(struct netlink_request *request, struct reply *reply)
{
	int ret = request->family->handlers->answer(request, reply);

	return ret == 0 ? reply_end(reply) : ret;
}

static int answer(struct netlink_request *request)
{
	_Alignas(struct nlmsghdr) char buffer[ANSWER_ROOM];
	struct reply reply = { .buffer = buffer, .room = sizeof(buffer) };
	AUTO(free) char *large = NULL;
	int ret = fill_answer(request, &reply);

	if (ret == -EMSGSIZE)
		large = enlarge(request->family, &reply);
	if (large)
		ret = fill_answer(request, &reply);
	if (ret == 0 && reply.used)
		request->peer->deliver(request->peer, reply.buffer, reply.used, false);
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
		.position = peer->dump->position,
		.is_first_datagram = !peer->dump->begun,
	};
	AUTO(free) char *large = NULL;
	int ret;

	call->who.netns = peer->dump->netns;
	ret = family->handlers->dump(&request, &reply);
	if (ret == -EMSGSIZE)
		large = enlarge(family, &reply);
	if (large)
		ret = family->handlers->dump(&request, &reply);
	if (ret == -EWAIT)
		return ret;
	call_finish_step(call);
	peer->dump->begun = true;
	if (ret < 0 || !reply.used) {
		if (peer->merges) {
			forget_dump(peer);
			return 0;
		}
		netlink_begin_answer(&request, NLMSG_DONE, &reply);
		if (reply.message)
			reply.message->nlmsg_flags |= request.end_flags;
		reply_payload(&reply, &ret, sizeof(ret));
		reply_end(&reply);
		forget_dump(peer);
	}
	peer->deliver(peer, reply.buffer, reply.used, true);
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
	peer->dump->netns = request->call->who.netns;
	memcpy(peer->dump->request, request->header, request->header->nlmsg_len);
	ret = continue_dump(request->family, peer, request->call);
	if (ret == -EWAIT)
		forget_dump(peer);
	return ret;
}

static bool is_for_family(const struct nlmsghdr *message)
{
	return (message->nlmsg_flags & NLM_F_REQUEST) && message->nlmsg_type >= NLMSG_MIN_TYPE;
}

/* The two bits of NLM_F_DUMP also mean NLM_F_REPLACE and NLM_F_EXCL. */
static bool asks_for_dump(const struct netlink_family *family, const struct nlmsghdr *message)
{
	const uint16_t bits = message->nlmsg_flags & NLM_F_DUMP;

	if (family->protocol == NETLINK_GENERIC)
		return bits == NLM_F_DUMP;
	/* The types come in fours: new, delete, get and set. */
	if (family->protocol == NETLINK_ROUTE && message->nlmsg_type % 4 != RTM_GETLINK % 4)
		return false;
	return bits != 0;
}

static enum netlink_claim claim(struct netlink_family *family, struct netlink_peer *peer,
				struct call *call, const struct nlmsghdr *message)
{
	struct netlink_request request = {
		.family = family,
		.peer = peer,
		.call = call,
		.header = message,
	};

	if (!is_for_family(message))
		return CLAIM_KERNEL;
	return family->handlers->claim(&request, asks_for_dump(family, message));
}

/* Returns 0, or -EWAIT with nothing delivered. */
static int take_message(struct netlink_request *request)
{
	uint16_t flags = request->header->nlmsg_flags;
	bool is_request = is_for_family(request->header);
	bool is_dump = is_request && asks_for_dump(request->family, request->header);
	int ret = 0;

	if (is_request)
		ret = request->family->handlers->admit(request, is_dump);
	if (is_request && ret == 0)
		ret = is_dump ? start_dump(request) : answer(request);
	if (ret == -EWAIT)
		return ret;
	/* The kernel's part of a merged dump tells of any error. */
	if (request->peer->merges)
		return 0;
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
		.claim = claim,
		.request = take_datagram,
		.continue_dump = continue_dump,
		.forget = forget_dump,
		.handlers = handlers,
	};
}
