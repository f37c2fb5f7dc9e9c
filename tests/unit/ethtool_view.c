/* The corners of ethtool's two interfaces that the ethtool program does not reach. */
#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>
#include <linux/sockios.h>

#include "base/nlmsg.h"
#include "support.h"
#include "views/ethtool/driver.h"
#include "views/ethtool/ethtool.h"

#define RAILS "{model: connectx-7, count: 40, ports: [{protocol: roce, netdev: \"rail%d\"}]}"
#define FAMILY_ID 77

static struct ethtool_view view;
static struct call call;
static int last_errno, messages;

/* The client is this process. */
static void *place_of(const struct client_span *span)
{
	return (void *)(uintptr_t)span->address; /* NOLINT(performance-no-int-to-ptr) */
}

static int read_memory(struct call *of, const struct client_span *spans, size_t count)
{
	if (!spans->address)
		return -EFAULT;
	memcpy(spans->data, place_of(spans), spans->len);
	return 0;
}

static int write_memory(struct call *of, const struct client_span *spans, size_t count)
{
	memcpy(place_of(spans), spans->data, spans->len);
	return 0;
}

static uint16_t find_generic_id(const char *name)
{
	return FAMILY_ID;
}

static void start(void)
{
	static const struct client_ops client = { .read_memory = read_memory,
						  .write_memory = write_memory };

	load(RAILS);
	ethtool_view_init(&view, host);
	view.family.find_generic_id = find_generic_id;
	call = (struct call){ .who.admin = true, .client = &client };
}

static int ask(const char *name, void *buffer)
{
	struct ifreq request = { .ifr_data = buffer };

	copy_string(request.ifr_name, sizeof(request.ifr_name), name);
	return view.ioctls.handle(&view.ioctls, &call, SIOCETHTOOL, &request);
}

static void an_ioctl_gets_the_kernels_errno(void **state)
{
	struct ethtool_perm_addr address = { .cmd = ETHTOOL_GPERMADDR, .size = 5 };

	start();
	assert_int_equal(ask("eth0", NULL), IFREQ_NOT_OURS);
	assert_int_equal(ask("rail0", NULL), -EFAULT);
	assert_int_equal(ask("rail0", &address), -525);
	assert_int_equal(ask("rail0:1", &(struct ethtool_value){ ETHTOOL_GLINK }), 0);
	assert_int_equal(ask("rail0", &(struct ethtool_value){ ETHTOOL_SMSGLVL }), -EOPNOTSUPP);
	call.who.admin = false;
	assert_int_equal(ask("rail0", &(struct ethtool_value){ ETHTOOL_SMSGLVL }), -EPERM);
	assert_int_equal(ask("rail0", &(struct ethtool_value){ ETHTOOL_GMSGLVL }), -EOPNOTSUPP);
}

/* Each buffer has room for its header alone, so the sanitizers would see one more byte. */
static void a_client_that_expects_another_size_is_told_so(void **state)
{
	struct ethtool_link_settings settings = { .cmd = ETHTOOL_GLINKSETTINGS };
	struct ethtool_gstrings names = { ETHTOOL_GSTRINGS, ETH_SS_STATS, 3 };
	struct ethtool_stats values = { ETHTOOL_GSTATS, 3 };

	start();
	assert_int_equal(ask("rail0", &settings), 0);
	assert_int_equal(settings.link_mode_masks_nwords, -4);
	assert_int_equal(ask("rail0", &names), 0);
	assert_int_equal(names.len, 0);
	assert_int_equal(ask("rail0", &values), 0);
	assert_int_equal(values.n_stats, 0);
}

static void a_request_that_unplugs_the_device_finds_it_gone(void **state)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };

	start();
	ctl("unplug mlx5_0 after=1");
	assert_int_equal(ask("rail0", &info), 0);
	assert_int_equal(ask("rail0", &info), -ENODEV);
	assert_int_equal(ask("rail0", &info), IFREQ_NOT_OURS);
}

static void deliver(struct netlink_peer *peer, const void *data, size_t len, bool of_dump)
{
	int left = (int)len;

	for (const struct nlmsghdr *each = data; nlmsg_ok(each, left);
	     each = nlmsg_next(each, &left)) {
		if (each->nlmsg_type == FAMILY_ID)
			messages++;
		else
			last_errno = *(const int *)nlmsg_payload(each);
	}
}

struct question {
	uint8_t command;
	const char *name, *index_of;
	uint32_t flags;
	bool is_dump;
};

static enum netlink_claim send_question(struct question question)
{
	_Alignas(struct nlmsghdr) char buffer[256], inner[128];
	struct nlmsghdr *message = nlmsg_start(buffer), *header = nlmsg_start(inner);
	struct netlink_peer peer = { .deliver = deliver };
	enum netlink_claim claim;
	size_t offset = 0;

	message->nlmsg_type = FAMILY_ID;
	message->nlmsg_flags = NLM_F_REQUEST | (question.is_dump ? NLM_F_DUMP : NLM_F_ACK);
	nlmsg_append(message, &(struct genlmsghdr){ .cmd = question.command }, GENL_HDRLEN);
	if (question.name)
		nlmsg_append_attr(header, ETHTOOL_A_HEADER_DEV_NAME, question.name,
				  strlen(question.name) + 1);
	if (question.index_of)
		nlmsg_append_attr(header, ETHTOOL_A_HEADER_DEV_INDEX,
				  &netdev_find(&host->world, question.index_of)->config->index, 4);
	nlmsg_append_attr(header, ETHTOOL_A_HEADER_FLAGS, &question.flags, 4);
	nlmsg_append_attr(message, 1 | NLA_F_NESTED, nlmsg_payload(header),
			  nlmsg_payload_len(header));

	messages = 0;
	last_errno = 0;
	claim = view.family.claim(&view.family, &peer, &call, message);
	if (claim != CLAIM_KERNEL)
		view.family.request(&view.family, &peer, &call, message, message->nlmsg_len,
				    &offset);
	while (peer.dump)
		view.family.continue_dump(&view.family, &peer, &call);
	return claim;
}

static void netlink_takes_only_what_names_a_simulated_netdev(void **state)
{
	enum { MODES = ETHTOOL_MSG_LINKMODES_GET, RINGS = ETHTOOL_MSG_RINGS_GET };
	static const struct {
		struct question question;
		enum netlink_claim claim;
		int error, messages;
	} cases[] = {
		{ { MODES, .name = "eth0" }, CLAIM_KERNEL },
		{ { MODES }, CLAIM_KERNEL },
		{ { RINGS, .is_dump = true }, CLAIM_KERNEL },
		{ { MODES, .is_dump = true }, CLAIM_MERGED, 0, 40 },
		{ { MODES, .name = "rail1" }, CLAIM_OURS, 0, 1 },
		{ { MODES, .index_of = "rail1", .flags = ETHTOOL_FLAG_COMPACT_BITSETS },
		  CLAIM_OURS,
		  0,
		  1 },
		{ { MODES, .name = "rail1", .index_of = "rail2" }, CLAIM_OURS, -ENODEV },
		{ { MODES, .name = "rail1", .flags = ETHTOOL_FLAG_STATS }, CLAIM_OURS, -EINVAL },
		{ { RINGS, .name = "rail1" }, CLAIM_OURS, -EOPNOTSUPP },
		{ { ETHTOOL_MSG_PAUSE_SET, .name = "rail1" }, CLAIM_OURS, -EPERM },
	};

	start();
	call.who.admin = false;
	each_row(row, cases) {
		assert_int_equal(send_question(row->question), row->claim);
		assert_int_equal(last_errno, row->error);
		assert_int_equal(messages, row->messages);
	}
}

SUITE("ethtool_view", TEST(an_ioctl_gets_the_kernels_errno),
      TEST(a_client_that_expects_another_size_is_told_so),
      TEST(a_request_that_unplugs_the_device_finds_it_gone),
      TEST(netlink_takes_only_what_names_a_simulated_netdev))
