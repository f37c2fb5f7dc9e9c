/*
 * Netlink requests. The first byte says who asks, and the rest is steps: a datagram as it is, a
 * request that is framed here, the next part of a dump, or an action. Every reply must be well
 * framed.
 */
#include <libmnl/libmnl.h>

#include "fuzz.h"
#include "views/nldev/nldev.h"
#include "views/nldev/protocol.h"

#define DUMP_PARTS_MAX 10000

enum step { STEP_RAW, STEP_FRAMED, STEP_DUMP, STEP_ACTION, STEPS };

static void check_datagram(const void *data, size_t len)
{
	const struct nlmsghdr *header = data;
	int left = (int)len;

	REQUIRE(len);
	hash_bytes(data, len);
	while (mnl_nlmsg_ok(header, left))
		header = mnl_nlmsg_next(header, &left);
	REQUIRE(left == 0);
}

static void deliver(struct netlink_peer *peer, const void *data, size_t len, bool of_dump)
{
	check_datagram(data, len);
}

static void broadcast(struct netlink_family *family, unsigned int group, const void *data,
		      size_t len)
{
	check_datagram(data, len);
}

/* Descriptor 0 stands for the host's namespace, and 1 for another one. */
static int find_namespace(struct call *call, enum namespace_key key, int fd, uint64_t *netns)
{
	*netns = fd;
	return fd == 0 || fd == 1 ? 0 : -EBADF;
}

static const struct client_ops client = { .find_namespace = find_namespace };
static struct caller caller;

#define CLIENT_CALL (&(struct call){ .who = caller, .client = &client, .mode = CALL_MAY_WAIT })

/* A command, its flags, and attributes as type, length and payload, up to a type of 0. */
static size_t frame(struct input *input, char *buffer, size_t room)
{
	struct nlmsghdr *header = mnl_nlmsg_put_header(buffer);
	uint8_t type, flags;

	header->nlmsg_type = NLDEV_TYPE(take_byte(input) % 32);
	flags = take_byte(input);
	header->nlmsg_flags = NLM_F_REQUEST | (flags & 1 ? NLM_F_DUMP : 0) | (flags & NLM_F_ACK);
	while ((type = take_byte(input))) {
		uint8_t payload[UINT8_MAX], len = take_byte(input);

		take_bytes(input, payload, len);
		mnl_attr_put_check(header, room, (type & 0x7f) | (type & 0x80 ? NLA_F_NESTED : 0),
				   len, payload);
	}
	return header->nlmsg_len;
}

static void send_request(struct nldev *view, struct netlink_peer *peer, struct input *input,
			 bool raw)
{
	_Alignas(struct nlmsghdr) char buffer[2048] = { 0 };
	size_t len = raw ? take_byte(input) : frame(input, buffer, sizeof(buffer)), offset = 0;
	AUTO(free) char *exact = malloc(len + !len); /* so that reading past the end is seen */
	int ret;

	if (raw)
		take_bytes(input, buffer, len);
	memcpy(exact, buffer, len);
	ret = view->family.request(&view->family, peer, CLIENT_CALL, exact, len, &offset);
	REQUIRE(ret == 0 || ret == -EWAIT);
}

static int continue_dump(struct nldev *view, struct netlink_peer *peer)
{
	return peer->dump ? view->family.continue_dump(&view->family, peer, CLIENT_CALL) : -ENOENT;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	struct rdmasim_host *host = sample_host();
	uint8_t who = take_byte(&input);
	struct netlink_peer peer = {
		.port_id = 1,
		.cap_ack = who & 4,
		.ext_ack = who & 8,
		.longest_receive = (size_t)(who >> 4) * 4096,
		.deliver = deliver,
	};
	struct nldev view;

	caller = (struct caller){ .admin = !(who & 1), .compat = who & 2 };
	REQUIRE(nldev_init(&view, host) == 0);
	view.family.broadcast = broadcast;
	while (input.left) {
		enum step step = take_byte(&input) % STEPS;

		if (step == STEP_ACTION)
			disturb(host, take_byte(&input));
		else if (step == STEP_DUMP)
			continue_dump(&view, &peer);
		else
			send_request(&view, &peer, &input, step == STEP_RAW);
	}
	for (int parts = 0; continue_dump(&view, &peer) == 0; parts++)
		REQUIRE(parts < DUMP_PARTS_MAX);
	view.family.forget(&peer);
	nldev_release(&view);
	rdmasim_host_free(host);
	return 0;
}
