/*
 * ethtool's requests. The first byte says who asks. Each step then has a byte for its kind, a byte
 * for its length, and that many bytes: an ioctl's buffer, or what follows a netlink header. A step
 * may also be an action. Every reply must be well framed.
 */
#include <linux/sockios.h>

#include "base/nlmsg.h"
#include "fuzz.h"
#include "views/ethtool/ethtool.h"

#define FAMILY_ID 77
#define CLIENT_MEMORY 32768

enum step { STEP_IOCTL, STEP_REQUEST, STEP_DUMP, STEP_ACTION, STEPS };

static uint8_t memory[CLIENT_MEMORY];

static bool is_mapped(const struct client_span *span)
{
	return span->address <= sizeof(memory) && span->len <= sizeof(memory) - span->address;
}

static int read_memory(struct call *call, const struct client_span *spans, size_t count)
{
	if (!is_mapped(spans))
		return -EFAULT;
	memcpy(spans->data, memory + spans->address, spans->len);
	return 0;
}

static int write_memory(struct call *call, const struct client_span *spans, size_t count)
{
	if (!is_mapped(spans))
		return -EFAULT;
	memcpy(memory + spans->address, spans->data, spans->len);
	return 0;
}

static uint16_t find_generic_id(const char *name)
{
	return FAMILY_ID;
}

static void deliver(struct netlink_peer *peer, const void *data, size_t len, bool of_dump)
{
	check_framing(data, len);
}

static void send_ioctl(struct ethtool_view *view, struct call *call, struct input *input)
{
	struct ifreq request = { .ifr_name = "sim0" };
	int ret;

	take_bytes(input, memory, take_byte(input));
	ret = view->ioctls.handle(&view->ioctls, call, SIOCETHTOOL, &request);
	REQUIRE(ret == IFREQ_NOT_OURS || (ret <= 0 && ret > -EWAIT));
}

static void send_message(struct ethtool_view *view, struct call *call, struct input *input,
			 uint16_t flags)
{
	struct netlink_peer peer = { .port_id = 1, .ext_ack = true, .deliver = deliver };
	size_t len = NLMSG_HDRLEN + take_byte(input);
	AUTO(free) struct nlmsghdr *message = malloc(len); /* reading past the end is seen */

	*message = (struct nlmsghdr){ .nlmsg_len = len,
				      .nlmsg_type = FAMILY_ID,
				      .nlmsg_flags = NLM_F_REQUEST | flags };
	take_bytes(input, message + 1, len - NLMSG_HDRLEN);
	send_if_claimed(&view->family, &peer, call, message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct client_ops client = { .read_memory = read_memory,
						  .write_memory = write_memory };
	struct input input = { data, size };
	struct rdmasim_host *host = sample_host();
	const struct caller who = { .admin = take_byte(&input) & 1 };
	struct ethtool_view view;

	memset(memory, 0, sizeof(memory));
	ethtool_view_init(&view, host);
	view.family.find_generic_id = find_generic_id;
	while (input.left) {
		enum step step = take_byte(&input) % STEPS;
		struct call call = { .who = who, .client = &client };

		if (step == STEP_ACTION)
			disturb(host, take_byte(&input));
		else if (step == STEP_IOCTL)
			send_ioctl(&view, &call, &input);
		else
			send_message(&view, &call, &input,
				     step == STEP_DUMP ? NLM_F_DUMP : NLM_F_ACK);
	}
	rdmasim_host_free(host);
	return 0;
}
