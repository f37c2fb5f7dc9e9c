/*
 * The connection manager where a real kernel cannot judge it, or would take minutes: two ports,
 * links that drop, time-outs, limits and arbitrary commands. tests/system/cm/ has the rest.
 */
#include <arpa/inet.h>

#include "core/cm/cm.h"
#include "core/modules.h"
#include "model/netdev_addresses.h"
#include "model/netdev_settings.h"
#include "support.h"
#include "views/ucma/ucma.h"

#define ROCE_PAIR                                                                          \
	"{model: connectx-7, count: 2, ports: [{protocol: roce, netdev: {name: 'rail%d', " \
	"addresses: [192.0.2.10/24]}}]}"
#define IB_PAIR "{model: connectx-7, count: 2, ports: [{netdev: {addresses: [192.0.2.10/24]}}]}"
#define NEAR "192.0.2.10"
#define FAR "192.0.2.11"
#define SERVICE 7000
#define TIMEOUT_MS 600000 /* only time_out() lets it pass */
#define TRIES 16

static const char *const pairs[] = { ROCE_PAIR, IB_PAIR };
static const struct rdma_ucm_conn_param terms = { .qp_num = 100, .valid = 1 };
static const struct rdma_ucm_ece no_ece;
static struct cm_channel near, far;
static uint64_t later;

static void ignore_readable(struct cm_channel *channel, bool readable)
{
}

static void close_channels(void)
{
	if (near.cm)
		cm_close_channel(&near);
	if (far.cm)
		cm_close_channel(&far);
	near = far = (struct cm_channel){ .show_readable = ignore_readable };
}

static int end_cm_test(void **state)
{
	close_channels();
	return end_test(state);
}

#define CM_TEST(function) cmocka_unit_test_teardown(function, end_cm_test)

static void start(const char *devices)
{
	close_channels();
	load(devices);
	assert_int_equal(cm_open_channel(host, &near), 0);
	assert_int_equal(cm_open_channel(host, &far), 0);
	later = real_time();
}

/* Lets each timer that runs now run out once. */
static void time_out(unsigned int times)
{
	for (unsigned int i = 0; i < times; i++) {
		later += 3600 * NS_PER_S;
		cm_expire(host->cm, later);
	}
}

static union cm_address ip(const char *text, uint16_t port)
{
	union cm_address address = { 0 };

	if (!text)
		return address;
	address.family = AF_INET;
	assert_int_equal(inet_pton(AF_INET, text, &address.ip4.sin_addr), 1);
	cm_address_set_port(&address, port);
	return address;
}

static struct cm_id *new_id(struct cm_channel *channel, uint16_t port_space)
{
	struct cm_id *id = cm_create_id(channel, &(struct caller){ .pid = getpid() }, port_space,
					port_space == RDMA_PS_UDP ? IBV_QPT_UD : IBV_QPT_RC);

	assert_non_null(id);
	id->cookie = 1;
	return id;
}

static struct rdma_ucm_event_resp expect(struct cm_channel *channel, enum cm_event_type type,
					 int status)
{
	struct rdma_ucm_event_resp body = { .event = UINT32_MAX };

	if (channel->events.first) {
		body = channel->events.first->body;
		cm_take_event(channel);
	}
	assert_int_equal(body.event, type);
	assert_int_equal((int)body.status, status);
	return body;
}

static struct cm_id *listen_on(const char *text, uint32_t backlog)
{
	const union cm_address address = ip(text, SERVICE);
	struct cm_id *id = new_id(&far, RDMA_PS_TCP);

	assert_int_equal(cm_bind(id, &address), 0);
	assert_int_equal(cm_listen(id, backlog), 0);
	return id;
}

static struct cm_id *resolve(uint16_t port_space, const char *from, const char *to)
{
	const union cm_address source = ip(from, 0), destination = ip(to, SERVICE);
	struct cm_id *id = new_id(&near, port_space);

	assert_int_equal(cm_resolve_address(id, &source, &destination, TIMEOUT_MS), 0);
	return id;
}

static struct cm_id *route(const char *from, const char *to)
{
	struct cm_id *id = resolve(RDMA_PS_TCP, from, to);

	expect(&near, CM_ADDR_RESOLVED, 0);
	assert_int_equal(cm_resolve_route(id, TIMEOUT_MS), 0);
	expect(&near, CM_ROUTE_RESOLVED, 0);
	return id;
}

static struct cm_id *take_request(void)
{
	return cm_find_id(host->cm, expect(&far, CM_CONNECT_REQUEST, 0).id);
}

static struct cm_id *accept_request(void)
{
	struct cm_id *passive = take_request();

	passive->cookie = 1;
	assert_int_equal(cm_accept(passive, &terms, &no_ece), 0);
	expect(&near, CM_CONNECT_RESPONSE, 0);
	return passive;
}

struct ends {
	struct cm_id *active, *passive;
};

static struct ends establish(void)
{
	struct ends ends = { .active = route(NEAR, FAR) };

	listen_on("0.0.0.0", 0);
	assert_int_equal(cm_connect(ends.active, &terms, &no_ece), 0);
	ends.passive = accept_request();
	assert_int_equal(cm_accept(ends.active, NULL, &no_ece), 0);
	expect(&far, CM_ESTABLISHED, 0);
	return ends;
}

static uint64_t counter(const char *dev, const char *file)
{
	return number(format("%s/ports/1/%s", dev, file));
}

static void each_port_counts_its_own_messages(void **state)
{
	each_row(devices, pairs) {
		start(*devices);
		establish();
		assert_int_equal(counter("mlx5_0", "cm_tx_msgs/req"), 1);
		assert_int_equal(counter("mlx5_0", "cm_rx_msgs/rep"), 1);
		assert_int_equal(counter("mlx5_0", "cm_tx_msgs/rtu"), 1);
		assert_int_equal(counter("mlx5_0", "cm_rx_msgs/req"), 0);
		assert_int_equal(counter("mlx5_1", "cm_rx_msgs/req"), 1);
		assert_int_equal(counter("mlx5_1", "cm_tx_msgs/rep"), 1);
		assert_int_equal(counter("mlx5_1", "cm_rx_msgs/rtu"), 1);
		assert_int_equal(counter("mlx5_0", "counters/port_xmit_packets"), 2);
		assert_int_equal(counter("mlx5_1", "counters/port_xmit_packets"), 1);
		assert_int_equal(counter("mlx5_1", "counters/port_rcv_packets"), 2);
		assert_int_equal(host->cm->timers.first, NULL);
	}
}

static void infiniband_paths_name_both_lids(void **state)
{
	struct ib_uverbs_qp_attr attr;
	struct ends ends;

	start(IB_PAIR);
	ends = establish();
	assert_int_equal(cm_get_qp_attributes(ends.active, IBV_QPS_RTR, &attr), 0);
	assert_int_equal(attr.ah_attr.dlid, hw_port_link(port_of("mlx5_1", 1)->hw).lid);
	assert_int_equal(attr.ah_attr.is_global, 0);
	assert_int_equal(attr.path_mtu, IBV_MTU_4096);
	assert_int_equal(cm_get_qp_attributes(ends.passive, IBV_QPS_RTR, &attr), 0);
	assert_int_equal(attr.ah_attr.dlid, hw_port_link(port_of("mlx5_0", 1)->hw).lid);
}

static void a_local_destination_is_its_own_source(void **state)
{
	start(ROCE_PAIR);
	assert_ptr_equal(route(NULL, FAR)->port, port_of("mlx5_1", 1));
	assert_ptr_equal(route(NEAR, FAR)->port, port_of("mlx5_0", 1));
}

static void addresses_that_nobody_has_fail(void **state)
{
	start(ROCE_PAIR);
	resolve(RDMA_PS_TCP, NULL, "203.0.113.1");
	expect(&near, CM_ADDR_ERROR, -ENODEV);
	resolve(RDMA_PS_TCP, NULL, "192.0.2.99");
	ctl("link mlx5_1/1 down");
	resolve(RDMA_PS_TCP, NEAR, FAR);
	assert_null(near.events.first);
	time_out(1);
	expect(&near, CM_ADDR_ERROR, -ETIMEDOUT);
	expect(&near, CM_ADDR_ERROR, -ETIMEDOUT);
}

static void infiniband_has_no_route_to_a_link_that_is_down(void **state)
{
	struct cm_id *id;

	start(IB_PAIR);
	id = resolve(RDMA_PS_TCP, NEAR, FAR);
	expect(&near, CM_ADDR_RESOLVED, 0);
	ctl("link mlx5_1/1 down");
	assert_int_equal(cm_resolve_route(id, TIMEOUT_MS), 0);
	expect(&near, CM_ROUTE_ERROR, -EINVAL);
	ctl("link mlx5_0/1 down");
	assert_int_equal(cm_resolve_route(id, TIMEOUT_MS), 0);
	time_out(1);
	expect(&near, CM_ROUTE_ERROR, -ETIMEDOUT);
}

static void a_loopback_request_is_rejected_on_infiniband(void **state)
{
	struct cm_id *id;

	start(IB_PAIR);
	ctl("link mlx5_0/1 down");
	listen_on("0.0.0.0", 0);
	id = route(NULL, "127.0.0.1");
	assert_ptr_equal(id->port, port_of("mlx5_1", 1));
	assert_int_equal(cm_connect(id, &terms, &no_ece), 0);
	expect(&near, CM_REJECTED, REJECT_BY_CONSUMER);
}

static void a_request_is_tried_16_times(void **state)
{
	struct cm_id *id;

	start(ROCE_PAIR);
	listen_on(FAR, 0);
	id = route(NEAR, FAR);
	ctl("link mlx5_1/1 down");
	assert_int_equal(cm_connect(id, &terms, &no_ece), 0);
	time_out(TRIES - 1);
	assert_null(near.events.first);
	time_out(1);
	expect(&near, CM_UNREACHABLE, -ETIMEDOUT);
	assert_int_equal(counter("mlx5_0", "cm_tx_msgs/req"), TRIES);
	assert_int_equal(counter("mlx5_0", "cm_tx_retries/req"), TRIES - 1);
	assert_int_equal(counter("mlx5_1", "cm_rx_msgs/req"), 0);
}

static void a_request_waits_a_moment_for_its_listener(void **state)
{
	start(ROCE_PAIR);
	assert_int_equal(cm_connect(route(NEAR, FAR), &terms, &no_ece), 0);
	time_out(1);
	expect(&near, CM_REJECTED, REJECT_INVALID_SERVICE);
	assert_int_equal(cm_connect(route(NEAR, FAR), &terms, &no_ece), 0);
	listen_on(FAR, 0);
	accept_request();
	assert_int_equal(counter("mlx5_0", "cm_tx_msgs/req"), 2);
	assert_int_equal(counter("mlx5_1", "cm_rx_msgs/req"), 2);
}

static void a_listener_on_another_device_does_not_end_that_moment(void **state)
{
	start(ROCE_PAIR);
	assert_int_equal(cm_connect(route(NEAR, FAR), &terms, &no_ece), 0);
	listen_on(NEAR, 0);
	assert_null(near.events.first);
	listen_on(FAR, 0);
	accept_request();
}

static void a_request_outlasts_a_full_backlog(void **state)
{
	start(ROCE_PAIR);
	listen_on(FAR, 1);
	for (int i = 0; i < 2; i++)
		assert_int_equal(cm_connect(route(NEAR, FAR), &terms, &no_ece), 0);
	take_request();
	assert_null(far.events.first);
	time_out(1);
	take_request();

	/* The first request has come again, and an MRA has asked for patience. */
	assert_int_equal(counter("mlx5_1", "cm_rx_duplicates/req"), 1);
	assert_int_equal(counter("mlx5_1", "cm_tx_msgs/mra"), 2);
	assert_int_equal(counter("mlx5_1", "cm_tx_retries/mra"), 1);
	assert_int_equal(counter("mlx5_0", "cm_rx_msgs/mra"), 1);
}

static void a_lost_rtu_is_sent_again(void **state)
{
	struct cm_id *active;

	start(ROCE_PAIR);
	listen_on(FAR, 0);
	active = route(NEAR, FAR);
	assert_int_equal(cm_connect(active, &terms, &no_ece), 0);
	accept_request();
	ctl("link mlx5_1/1 down");
	assert_int_equal(cm_accept(active, NULL, &no_ece), 0);
	assert_null(far.events.first);
	ctl("link mlx5_1/1 up");
	time_out(1);
	expect(&far, CM_ESTABLISHED, 0);
	assert_int_equal(counter("mlx5_0", "cm_rx_duplicates/rep"), 1);
}

static void a_disconnection_ends_without_an_answer(void **state)
{
	struct ends ends;

	start(ROCE_PAIR);
	ends = establish();
	ctl("link mlx5_1/1 down");
	assert_int_equal(cm_disconnect(ends.active), 0);
	time_out(TRIES);
	expect(&near, CM_DISCONNECTED, -ETIMEDOUT);
	time_out(1);
	expect(&near, CM_TIMEWAIT_EXIT, 0);
	assert_null(far.events.first);
}

static void remove_addresses(const char *dev)
{
	netdev_remove_ips(port_of(dev, 1)->hw->netdev, AF_INET);
}

static void a_roce_message_needs_the_addresses_of_both_ends(void **state)
{
	static const char *const losers[] = { "mlx5_0", "mlx5_1" };

	each_row(dev, losers) {
		struct ends ends;

		start(ROCE_PAIR);
		ends = establish();
		remove_addresses(*dev);
		assert_int_equal(cm_disconnect(ends.active), 0);
		time_out(TRIES);
		assert_null(far.events.first);
		expect(&near, CM_DISCONNECTED, -ETIMEDOUT);
		assert_int_equal(counter("mlx5_1", "cm_rx_msgs/dreq"), 0);
	}
}

static void a_source_address_that_has_gone_has_no_routes(void **state)
{
	const union cm_address source = ip(NEAR, 0), destination = ip(FAR, SERVICE);

	each_row(devices, pairs) {
		struct cm_id *id;

		start(*devices);
		id = new_id(&near, RDMA_PS_TCP);
		assert_int_equal(cm_bind(id, &source), 0);
		remove_addresses("mlx5_0");
		assert_int_equal(cm_resolve_address(id, &source, &destination, TIMEOUT_MS),
				 -ENETUNREACH);
	}
}

static void a_device_that_goes_takes_its_ids_and_tells_their_peers(void **state)
{
	struct ends ends;

	start(ROCE_PAIR);
	ends = establish();
	ctl("unplug mlx5_1");
	expect(&far, CM_DEVICE_REMOVAL, 0);
	expect(&near, CM_DISCONNECTED, 0);
	assert_null(far.events.first);
	assert_null(ends.passive->port);

	/* The wildcard listener serves the device again once it is back. */
	ctl("plug mlx5_1");
	assert_int_equal(device("mlx5_1")->resources[RDMASIM_RES_CM_ID].all.len, 1);
	assert_int_equal(cm_connect(route(NEAR, FAR), &terms, &no_ece), 0);
	take_request();

	/* The devices go one after another, the newest first. */
	ctl("reset");
	expect(&near, CM_REJECTED, REJECT_BY_CONSUMER);
	expect(&near, CM_DEVICE_REMOVAL, 0);
	assert_int_equal(device("mlx5_0")->resources[RDMASIM_RES_CM_ID].all.len, 1);
	assert_int_equal(counter("mlx5_0", "cm_tx_msgs/req"), 0);
}

static void an_action_cannot_destroy_an_id(void **state)
{
	start(ROCE_PAIR);
	listen_on(NEAR, 0);
	assert_int_not_equal(try_ctl("cm_id destroy mlx5_0 0"), 0);
	assert_contains(last.message, "that an action made");
	assert_int_equal(device("mlx5_0")->resources[RDMASIM_RES_CM_ID].all.len, 1);
}

static void a_namespace_has_its_own_addresses_and_ports(void **state)
{
	const union cm_address any = ip("0.0.0.0", SERVICE), own = ip(NEAR, 0);
	const uint64_t netns = 4026532000;
	struct cm_id *inside;

	start(ROCE_PAIR);
	listen_on("0.0.0.0", 0);
	assert_int_equal(netdev_move(port_of("mlx5_1", 1)->hw->netdev, netns, NULL), 0);
	inside = new_id(&far, RDMA_PS_TCP);
	inside->owner.netns = netns;
	assert_int_equal(cm_bind(inside, &own), -EADDRNOTAVAIL);
	assert_int_equal(cm_bind(inside, &any), 0);
	assert_int_equal(cm_bind(new_id(&far, RDMA_PS_TCP), &any), -EADDRNOTAVAIL);
}

static void a_bond_that_fails_over_with_a_new_address_says_so(void **state)
{
	static const uint8_t mac[NETDEV_ADDRESS_SIZE] = { 2, 0, 0, 0, 0, 9 };
	struct netdev *bond;

	start("{model: connectx-6-dx, bond: {name: bond0, legs: 2}, "
	      "ports: [{netdev: {addresses: [192.0.2.10/24]}}]}");
	listen_on(NEAR, 0);
	bond = port_of("mlx5_bond_0", 1)->hw->netdev;
	assert_int_equal(netdev_set_address(bond, mac), 0);
	assert_null(far.events.first);
	netdev_set_flags(bond->legs.items[0], 0);
	expect(&far, CM_ADDR_CHANGE, 0);
}

static void an_infiniband_group_is_lost_with_the_link(void **state)
{
	const union cm_address group = ip("239.1.2.3", 0);
	struct rdma_ucm_event_resp joined;
	char text[INET6_ADDRSTRLEN];
	struct cm_join *join;
	struct cm_id *id;

	start(IB_PAIR);
	id = resolve(RDMA_PS_UDP, NEAR, "239.1.2.3");
	expect(&near, CM_ADDR_RESOLVED, 0);
	assert_int_equal(cm_join(id, &group, 1, &join), 0);
	joined = expect(&near, CM_MULTICAST_JOIN, 0);
	assert_string_equal(inet_ntop(AF_INET6, joined.param.ud.ah_attr.grh.dgid, text,
				      sizeof(text)),
			    "ff12:4001:ffff::f01:203");
	assert_in_range(joined.param.ud.ah_attr.dlid, 0xc000, 0xfffe);
	ctl("link mlx5_0/1 down");
	wait_run_due(&host->world.waiting);
	expect(&near, CM_MULTICAST_ERROR, -ENETRESET);
}

static void an_open_channel_holds_the_module_and_needs_no_time(void **state)
{
	start(ROCE_PAIR);
	establish();
	time_out(1);
	wait_run_due(&host->world.waiting);
	assert_int_equal(host->cm->alarm.retry_at, NEVER);
	assert_int_equal(modules_unload(host, MOD_RDMA_UCM), -EWOULDBLOCK);
	close_channels();
	assert_null(host->cm);
	assert_int_equal(modules_unload(host, MOD_RDMA_UCM), 0);
}

static void ids_and_events_have_limits(void **state)
{
	const union cm_address none = ip(NULL, 0), nowhere = ip("203.0.113.1", SERVICE);
	struct cm_id *id;

	start(ROCE_PAIR);
	id = new_id(&near, RDMA_PS_TCP);
	for (uint32_t i = 1; i < CM_IDS_MAX; i++)
		new_id(&far, RDMA_PS_TCP);
	assert_null(cm_create_id(&far, &id->owner, RDMA_PS_TCP, IBV_QPT_RC));
	for (uint32_t i = 0; i <= CM_EVENTS_MAX; i++)
		assert_int_equal(cm_resolve_address(id, &none, &nowhere, TIMEOUT_MS), 0);
	assert_int_equal(host->cm->events, CM_EVENTS_MAX);
	cm_destroy_id(id);
	assert_int_equal(host->cm->events, 0);
	assert_int_equal(new_id(&near, RDMA_PS_TCP)->number, 0);
}

/* A search of the channel for each event would take minutes. */
static void events_move_and_go_past_those_of_other_ids(void **state)
{
	const union cm_address none = ip(NULL, 0), nowhere = ip("203.0.113.1", SERVICE);
	struct cm_id *ids[2];

	start(ROCE_PAIR);
	each_row(id, ids) {
		*id = new_id(&near, RDMA_PS_TCP);
		for (uint32_t i = 0; i < CM_EVENTS_MAX / 2; i++)
			cm_resolve_address(*id, &none, &nowhere, TIMEOUT_MS);
	}
	cm_migrate_id(ids[1], &far);
	assert_ptr_equal(near.events.last->id, ids[0]);
	cm_migrate_id(ids[1], &near);
	assert_null(far.events.first);
	cm_destroy_id(ids[1]);
	assert_ptr_equal(near.events.last->id, ids[0]);
	assert_int_equal(host->cm->events, CM_EVENTS_MAX / 2);
}

/* A client whose memory is one command at address 0. What is written to it is dropped. */
static struct {
	struct rdma_ucm_cmd_hdr header;
	union {
		uint8_t bytes[512];
		struct rdma_ucm_create_id create;
		struct rdma_ucm_bind_ip bind;
		struct rdma_ucm_resolve_ip resolve;
		struct rdma_ucm_connect connect;
		struct rdma_ucm_accept accept;
		struct rdma_ucm_join_ip_mcast join;
	};
} command;
static bool is_readable;

static int read_command(struct call *call, const struct client_span *span, size_t count)
{
	if (span->address > sizeof(command) || span->len > sizeof(command) - span->address)
		return -EFAULT;
	memcpy(span->data, (char *)&command + span->address, span->len);
	return 0;
}

static int drop_response(struct call *call, const struct client_span *span, size_t count)
{
	return span->address < 4 ? 0 : -EFAULT;
}

static struct device_file *find_same_file(struct device_file *file, struct call *call, int fd)
{
	return fd == 0 ? file : NULL;
}

static void note_readable(struct device_file *file, bool readable)
{
	assert_int_not_equal(readable, is_readable);
	is_readable = readable;
}

/* Most words are small, so that they name ids that exist, and most addresses are the host's. */
static void make_command(uint64_t *seed)
{
	static const char *const hosts[] = { NEAR, FAR, FAR, "0.0.0.0", "127.0.0.1", "239.1.2.3" };
	const struct sockaddr_in6 address = ip(hosts[next_random(seed) % 6], SERVICE).ip6;

	command.header = (struct rdma_ucm_cmd_hdr){ next_random(seed) % 24, 400, 400 };
	for (size_t i = 0; i < sizeof(command.bytes); i += sizeof(uint32_t)) {
		const uint64_t dice = next_random(seed);
		uint32_t word = dice % 64 ? (dice >> 8) % 6 : dice >> 16;

		if (i == 4 && command.header.cmd != RDMA_USER_CM_CMD_RESOLVE_ROUTE)
			word = 0;
		memcpy(command.bytes + i, &word, sizeof(word));
	}
	switch (command.header.cmd) {
	case RDMA_USER_CM_CMD_CREATE_ID:
		command.create.response = 0;
		command.create.ps = next_random(seed) % 3 ? RDMA_PS_TCP : RDMA_PS_UDP;
		break;
	case RDMA_USER_CM_CMD_BIND_IP:
		command.bind.addr = address;
		break;
	case RDMA_USER_CM_CMD_RESOLVE_IP:
		command.resolve.src_addr.sin6_family = 0;
		command.resolve.dst_addr = address;
		break;
	case RDMA_USER_CM_CMD_CONNECT:
		command.connect.conn_param.valid = 1;
		break;
	case RDMA_USER_CM_CMD_ACCEPT:
		command.accept.conn_param.valid = next_random(seed) % 2;
		break;
	case RDMA_USER_CM_CMD_JOIN_IP_MCAST:
		command.join.addr = address;
		break;
	default:
		break;
	}
}

static void write_arbitrary_commands(uint64_t *seed)
{
	static const char *const actions[] = { "link mlx5_1/1 down", "link mlx5_1/1 up",
					       "unplug mlx5_1", "plug mlx5_1" };
	static const struct client_ops client = { .read_memory = read_command,
						  .write_memory = drop_response };
	static const struct device_carrier_ops carrier = { .find_file = find_same_file,
							   .show_readable = note_readable };
	struct call call = { .client = &client };
	struct device_file *file;
	struct ucma_view view;

	ucma_view_init(&view, host);
	assert_int_equal(view.opener.open(&view.opener, &call, "rdma_cm", &file), 0);
	file->carrier_ops = &carrier;
	is_readable = false;
	for (int i = 0; i < 1000; i++) {
		int64_t result;

		make_command(seed);
		result = file->ops->write(file, &call, 0, sizeof(command));
		assert_true(result == sizeof(command) || (result < 0 && result > -EWAIT));
		if (next_random(seed) % 100 == 0)
			time_out(1);
	}
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++) {
		ctl(actions[i]);
		time_out(TRIES / 2);
	}
	file->ops->close(file);
}

static void arbitrary_commands_leave_nothing_behind(void **state)
{
	uint64_t seed = 1;

	each_row(devices, pairs) {
		start(*devices);
		for (int round = 0; round < 50; round++)
			write_arbitrary_commands(&seed);
		assert_true(counter("mlx5_0", "cm_tx_msgs/req") > 0);
		assert_int_equal(host->cm->events, 0);
		assert_int_equal(host->cm->joins.len, 0);
		assert_int_equal(host->cm->active_ends.len + host->cm->passive_ends.len, 0);
		assert_null(host->cm->timers.first);
		assert_int_equal(device("mlx5_0")->resources[RDMASIM_RES_CM_ID].all.len, 0);
	}
}

SUITE("cm", CM_TEST(each_port_counts_its_own_messages), CM_TEST(infiniband_paths_name_both_lids),
      CM_TEST(a_local_destination_is_its_own_source), CM_TEST(addresses_that_nobody_has_fail),
      CM_TEST(infiniband_has_no_route_to_a_link_that_is_down),
      CM_TEST(a_loopback_request_is_rejected_on_infiniband), CM_TEST(a_request_is_tried_16_times),
      CM_TEST(a_request_waits_a_moment_for_its_listener),
      CM_TEST(a_listener_on_another_device_does_not_end_that_moment),
      CM_TEST(a_request_outlasts_a_full_backlog), CM_TEST(a_lost_rtu_is_sent_again),
      CM_TEST(a_disconnection_ends_without_an_answer),
      CM_TEST(a_roce_message_needs_the_addresses_of_both_ends),
      CM_TEST(a_source_address_that_has_gone_has_no_routes),
      CM_TEST(a_device_that_goes_takes_its_ids_and_tells_their_peers),
      CM_TEST(an_action_cannot_destroy_an_id), CM_TEST(a_namespace_has_its_own_addresses_and_ports),
      CM_TEST(a_bond_that_fails_over_with_a_new_address_says_so),
      CM_TEST(an_infiniband_group_is_lost_with_the_link),
      CM_TEST(an_open_channel_holds_the_module_and_needs_no_time),
      CM_TEST(ids_and_events_have_limits), CM_TEST(events_move_and_go_past_those_of_other_ids),
      CM_TEST(arbitrary_commands_leave_nothing_behind))
