/* The helpers of ask.h. */
#include "ask.h"

#include <arpa/inet.h>
#include <rdma/ib_user_mad.h>

#include "base/bits.h"
#include "core/chardev.h"
#include "views/nldev/nldev.h"

const char *where;

static uint32_t answer[8192];

const char *draw_action(const char *const *patterns, size_t count, uint64_t *seed, const char *name)
{
	const char *line = "";

	for (const char *at = patterns[next_random(seed) % count]; *at; at++) {
		if (*at == '#')
			line = format("%s%" PRIu64, line, next_random(seed) % 10);
		else if (*at == '@')
			line = format("%s%s", line, name);
		else
			line = format("%s%c", line, *at);
	}
	return line;
}

uint64_t file_value(const struct rdmasim_port *port, const char *path)
{
	return strtoull(cat(format("%s/ports/%u/%s", port->dev->name, port->number, path)), NULL,
			0);
}

struct nlmsghdr *start_request(const struct rdmasim_port *port, int command, uint16_t flags)
{
	static uint32_t buffer[64];
	struct nlmsghdr *request;

	memset(buffer, 0, sizeof(buffer));
	request = mnl_nlmsg_put_header(buffer);
	request->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command);
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, port->dev->index);
	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_PORT_INDEX, port->number);
	return request;
}

struct receiver {
	struct netlink_peer peer;
	struct text *answers;
};

static void deliver(struct netlink_peer *peer, const void *data, size_t len, bool of_dump)
{
	assert_int_equal(text_append(container_of(peer, struct receiver, peer)->answers, data, len),
			 0);
}

int send_request(struct call *call, const struct nlmsghdr *request, struct text *answers)
{
	struct receiver receiver = { .peer = { .port_id = 1, .deliver = deliver },
				     .answers = answers };
	struct netlink_peer *peer = &receiver.peer;
	struct nldev view;
	size_t offset = 0;
	int ret;

	assert_int_equal(nldev_init(&view, host), 0);
	ret = view.family.request(&view.family, peer, call, request, request->nlmsg_len, &offset);
	while (ret == 0 && peer->dump)
		ret = view.family.continue_dump(&view.family, peer, call);
	view.family.forget(peer);
	nldev_release(&view);
	return ret;
}

void ask_netlink(const struct rdmasim_port *port, int command)
{
	AUTO(text_free) struct text answers = { 0 };

	assert_int_equal(send_request(NO_WAIT, start_request(port, command, 0), &answers), 0);
	assert_in_range(answers.len, sizeof(struct nlmsghdr), sizeof(answer));
	memcpy(answer, text_string(&answers), answers.len);
	assert_int_not_equal(((struct nlmsghdr *)answer)->nlmsg_type, NLMSG_ERROR);
}

const struct nlattr *answered(int type)
{
	const struct nlmsghdr *message = (const void *)answer;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, 0)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	fail_msg("%s: no attribute %d", where, type);
	return NULL;
}

uint64_t ask_umad(struct rdmasim_port *port, uint8_t class, uint8_t attribute, unsigned int bit,
		  unsigned int width)
{
	struct ib_user_mad_reg_req2 agent = { .qpn = class != 0x81 };
	struct {
		struct ib_user_mad_hdr header;
		uint8_t mad[RDMASIM_MAD_SIZE];
	} packet = { .mad = { 1, class, 1, 1, [17] = attribute, [32] = 255, 255, 255, 255 } };
	struct tree_file *file;
	const void *data;

	packet.mad[65] = port->number;
	packet.header.qpn = htonl(agent.qpn);
	packet.header.lid = htons(file_value(port, "lid"));
	packet.header.timeout_ms = 600000;
	assert_int_equal(chardev_open(CHARDEV_UMAD, port->dev, port, &file), 0);
	assert_int_equal(file->ops->ioctl(file, NO_WAIT, IB_USER_MAD_REGISTER_AGENT2, &agent), 0);
	assert_int_equal(file->ops->write(file, NO_WAIT, 0, &packet, sizeof(packet)),
			 sizeof(packet));
	assert_int_equal(file->ops->read(file, NO_WAIT, 0, sizeof(packet), true, &data),
			 sizeof(packet));
	memcpy(&packet, data, sizeof(packet));
	file->ops->close(file);
	return bits_get(packet.mad + 64, bit, width);
}
