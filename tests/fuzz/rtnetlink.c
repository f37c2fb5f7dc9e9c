/*
 * rtnetlink's requests, and the ioctls about interfaces. The first byte says who asks, and sets the
 * socket's options. Each step then has a byte for its kind, and:
 *
 *   a request   its type, the high byte of its flags, a length, and that many bytes
 *   an ioctl    the low byte of its number, a length, and that many bytes of a struct ifreq
 *   an action   a byte to choose it
 *
 * Every reply and every event must be well framed, and a caller without rights changes nothing.
 */
#include <linux/rtnetlink.h>
#include <linux/sockios.h>

#include "base/nlmsg.h"
#include "fuzz.h"
#include "views/rtnetlink/rtnetlink.h"

#define SOCKET_IOCTLS (SIOCGIFNAME & ~0xff)
#define OTHER_NAMESPACE 4711

enum step { STEP_REQUEST, STEP_IOCTL, STEP_ACTION, STEPS };
enum { AS_ADMIN = BIT(0), STRICTLY = BIT(1), WITH_CAPPED_ACKS = BIT(2) };

static const char description[] = "devices:\n"
				  "- model: connectx-7\n"
				  "  pci: {sriov_numvfs: 2}\n"
				  "  ports:\n"
				  "  - protocol: roce\n"
				  "    gid_table_size: 8\n"
				  "    netdev: {name: sim0, addresses: [192.0.2.1/24, "
				  "'2001:db8::1/64']}\n"
				  "- {model: connectx-7, pci: {sriov_numvfs: 1}, ports: "
				  "[{gid_table_size: 2, netdev: ib0}]}\n"
				  "- {model: connectx-6-dx, bond: {name: bond0, legs: 2}, ports: "
				  "[{gid_table_size: 4}]}\n";

static const char *const actions[] = {
	"unplug mlx5_0", "unplug *",	  "plug *", "link */* down",
	"link */* up",	 "unbind mlx5_0", "reset",  "traffic */* tx=50% rx=50%",
	"advance 1s",
};

static size_t events;

static struct rdmasim_host *new_host(void)
{
	static struct rdmasim_host *first; /* it lends its description, which is slow to load */
	struct rdmasim_host *host = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);

	if (!first) {
		first = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
		REQUIRE(rdmasim_host_load_text(first, "netdevs", description, strlen(description),
					       NULL) == 0);
	}
	REQUIRE(host_adopt(host, first->world.config, NULL) == 0);
	return host;
}

static int find_namespace(struct call *call, enum namespace_key key, int number, uint64_t *netns)
{
	if (number != 1)
		return -EBADF;
	*netns = OTHER_NAMESPACE;
	return 0;
}

static void deliver(struct netlink_peer *peer, const void *data, size_t len, bool of_dump)
{
	check_framing(data, len);
}

static void broadcast(struct netlink_family *family, unsigned int group, const void *data,
		      size_t len)
{
	check_framing(data, len);
	events++;
}

static void send_ioctl(struct rtnetlink *view, struct call *call, struct input *input)
{
	const unsigned int command = SOCKET_IOCTLS | take_byte(input);
	const size_t len = take_byte(input);
	AUTO(text_free) struct text entries = { 0 };
	struct ifreq request;
	int ret;

	memset(&request, 0, sizeof(request));
	take_bytes(input, &request, MIN(len, sizeof(request)));
	request.ifr_name[IFNAMSIZ - 1] = '\0';
	if (command == SIOCGIFCONF) {
		view->ioctls.list(&view->ioctls, call, &entries);
		REQUIRE(entries.len % sizeof(request) == 0);
		return;
	}
	ret = view->ioctls.handle(&view->ioctls, call, command, &request);
	REQUIRE(ret == IFREQ_NOT_OURS || (ret <= 0 && ret > -EWAIT));
}

static void send_request(struct rtnetlink *view, struct call *call, struct input *input,
			 uint8_t options)
{
	const uint16_t type = take_byte(input);
	const uint16_t flags = NLM_F_REQUEST | NLM_F_ACK | take_byte(input) << 8;
	size_t len = NLMSG_HDRLEN + take_byte(input);
	AUTO(free) struct nlmsghdr *message = malloc(len); /* reading past the end is seen */
	struct netlink_peer peer = {
		.port_id = 1,
		.ext_ack = true,
		.strict = options & STRICTLY,
		.cap_ack = options & WITH_CAPPED_ACKS,
		.deliver = deliver,
	};

	*message = (struct nlmsghdr){ .nlmsg_len = len, .nlmsg_type = type, .nlmsg_flags = flags };
	take_bytes(input, message + 1, len - NLMSG_HDRLEN);
	send_if_claimed(&view->family, &peer, call, message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct client_ops client = { .find_namespace = find_namespace };
	struct input input = { data, size };
	struct rdmasim_host *host = new_host();
	const uint8_t options = take_byte(&input);
	struct rtnetlink view;

	REQUIRE(rtnetlink_init(&view, &host->world) == 0);
	view.family.broadcast = broadcast;
	while (input.left) {
		const enum step step = take_byte(&input) % STEPS;
		struct call call = { .who.admin = options & AS_ADMIN, .client = &client };

		events = 0;
		if (step == STEP_ACTION)
			rdmasim_host_control(host, actions[take_byte(&input) % ARRAY_SIZE(actions)],
					     NULL, NULL);
		else if (step == STEP_IOCTL)
			send_ioctl(&view, &call, &input);
		else
			send_request(&view, &call, &input, options);
		REQUIRE(step == STEP_ACTION || call.who.admin || events == 0);
	}
	rtnetlink_release(&view);
	rdmasim_host_free(host);
	return 0;
}
