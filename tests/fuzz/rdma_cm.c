/*
 * The commands of rdma_cm, on two channels. A command is a byte for its number, one for its id and
 * one for its addresses or values. That makes a well-formed write, of which some bytes are changed.
 */
#include <arpa/inet.h>

#include "program.h"
#include "views/ucma/commands.h"
#include "views/ucma/ucma.h"

#define OPTION_ADDRESS FREE_ADDRESS
#define OPTION_SIZE 72 /* of a path record with its flags, which is the largest */
#define COMMANDS (RDMA_USER_CM_CMD_JOIN_MCAST + 1)
#define TIMEOUT_MS 60000

enum { STEP_TIME = COMMANDS, STEP_ACTION, STEP_REOPEN, STEPS };

static const char host_text[] = "devices:\n"
				"- model: connectx-7\n"
				"  ports: [{gid_table_size: 2, pkey_table_size: 2,\n"
				"           netdev: {name: sim0, addresses: [192.0.2.1/28]}}]\n"
				"- model: connectx-7\n"
				"  ports: [{protocol: roce, gid_table_size: 8,\n"
				"           netdev: {name: sim1, addresses: [198.51.100.1/24, "
				"'2001:db8::1/64']}}]\n"
				"- model: rxe\n"
				"  ports: [{gid_table_size: 4, netdev: {name: sim2, addresses: "
				"[198.51.100.2/24]}}]\n"
				"- {model: siw, ports: [{netdev: {name: sim3, addresses: "
				"[203.0.113.1/24]}}]}\n";

/* The low bits pick an address, and the high bits a port. */
static struct sockaddr_in6 address_for(uint8_t choice)
{
	static const char *const texts[] = {
		"0.0.0.0",     "192.0.2.1",    "198.51.100.1", "198.51.100.2",
		"203.0.113.1", "198.51.100.9", "2001:db8::1",  "::",
		"127.0.0.1",   "230.1.2.3",    "ff0e::1",      "",
	};
	const char *text = texts[(choice & 0xf) % ARRAY_SIZE(texts)];
	const in_port_t port = htons((choice >> 4) * 1000);
	struct sockaddr_in ip4 = { .sin_family = AF_INET, .sin_port = port };
	struct sockaddr_in6 ip6 = { .sin6_family = AF_INET6, .sin6_port = port };

	if (inet_pton(AF_INET, text, &ip4.sin_addr) == 1)
		memcpy(&ip6, &ip4, sizeof(ip4));
	else if (inet_pton(AF_INET6, text, &ip6.sin6_addr) != 1)
		ip6.sin6_family = AF_UNSPEC;
	return ip6;
}

/* Returns the size that goes with the address. */
static uint16_t store_address(struct __kernel_sockaddr_storage *to, uint8_t choice)
{
	const struct sockaddr_in6 address = address_for(choice);

	memcpy(to, &address, sizeof(address));
	return address.sin6_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(address);
}

static struct rdma_ucm_conn_param parameters_for(uint8_t value)
{
	return (struct rdma_ucm_conn_param){ .qp_num = 100,
					     .private_data_len = value,
					     .valid = value != UINT8_MAX };
}

#define FILL(member, ...) \
	(body->member = (__typeof__(body->member)){ __VA_ARGS__ }, sizeof(body->member))

/* Each of these two returns the size of the body, or 0 for a command that it does not know. */

static size_t fill_addressing(union ucma_body *body, uint32_t command, uint32_t id, uint8_t value)
{
	switch (command) {
	case RDMA_USER_CM_CMD_BIND_IP:
		return FILL(bind_ip, .id = id, .addr = address_for(value));
	case RDMA_USER_CM_CMD_RESOLVE_IP:
		return FILL(resolve_ip, .id = id, .dst_addr = address_for(value),
			    .timeout_ms = TIMEOUT_MS);
	case RDMA_USER_CM_CMD_JOIN_IP_MCAST:
		return FILL(join_ip_mcast, RESPONSE_ADDRESS, .id = id, .addr = address_for(value));
	case RDMA_USER_CM_CMD_BIND:
		body->bind.id = id;
		body->bind.addr_size = store_address(&body->bind.addr, value);
		return sizeof(body->bind);
	case RDMA_USER_CM_CMD_RESOLVE_ADDR:
		body->resolve_addr.id = id;
		body->resolve_addr.timeout_ms = TIMEOUT_MS;
		body->resolve_addr.dst_size = store_address(&body->resolve_addr.dst_addr, value);
		return sizeof(body->resolve_addr);
	case RDMA_USER_CM_CMD_JOIN_MCAST:
		body->join_mcast.response = RESPONSE_ADDRESS;
		body->join_mcast.id = id;
		body->join_mcast.addr_size = store_address(&body->join_mcast.addr, value);
		return sizeof(body->join_mcast);
	default:
		return 0;
	}
}

static size_t fill_body(union ucma_body *body, uint32_t command, uint32_t id, uint8_t value)
{
	static const uint16_t spaces[] = { RDMA_PS_TCP, RDMA_PS_UDP, RDMA_PS_IB, RDMA_PS_IPOIB };

	switch (command) {
	case RDMA_USER_CM_CMD_CREATE_ID:
		return FILL(create_id, .uid = 1, .response = RESPONSE_ADDRESS,
			    .ps = spaces[value % ARRAY_SIZE(spaces)], .qp_type = value >> 2);
	case RDMA_USER_CM_CMD_DESTROY_ID:
	case RDMA_USER_CM_CMD_LEAVE_MCAST:
		return FILL(destroy_id, RESPONSE_ADDRESS, id);
	case RDMA_USER_CM_CMD_RESOLVE_ROUTE:
		return FILL(resolve_route, id, TIMEOUT_MS);
	case RDMA_USER_CM_CMD_QUERY_ROUTE:
	case RDMA_USER_CM_CMD_QUERY:
		return FILL(query, RESPONSE_ADDRESS, id, value);
	case RDMA_USER_CM_CMD_CONNECT:
		return FILL(connect, parameters_for(value), id);
	case RDMA_USER_CM_CMD_LISTEN:
		return FILL(listen, id, value);
	case RDMA_USER_CM_CMD_ACCEPT:
		return FILL(accept, .uid = 1, .conn_param = parameters_for(value), .id = id);
	case RDMA_USER_CM_CMD_REJECT:
		return FILL(reject, id, value);
	case RDMA_USER_CM_CMD_DISCONNECT:
		return FILL(disconnect, id);
	case RDMA_USER_CM_CMD_INIT_QP_ATTR:
		return FILL(init_qp_attr, RESPONSE_ADDRESS, id, value);
	case RDMA_USER_CM_CMD_GET_EVENT:
		return FILL(get_event, RESPONSE_ADDRESS);
	case RDMA_USER_CM_CMD_SET_OPTION:
		return FILL(set_option, OPTION_ADDRESS, id, value >> 7, value & 7,
			    value >> 3 & 0xf);
	case RDMA_USER_CM_CMD_NOTIFY:
		return FILL(notify, id, value);
	case RDMA_USER_CM_CMD_MIGRATE_ID:
		return FILL(migrate_id, RESPONSE_ADDRESS, id, value);
	default:
		return fill_addressing(body, command, id, value);
	}
}

static void write_command(int fd, uint32_t command, struct input *input)
{
	struct rdma_ucm_cmd_hdr header = { .cmd = command, .out = 1024 };
	const uint8_t id = take_byte(input), value = take_byte(input);
	union ucma_body body = { 0 };

	header.in = fill_body(&body, command, id, value);
	memcpy(program_bytes(COMMAND_ADDRESS), &header, sizeof(header));
	memcpy(program_bytes(COMMAND_ADDRESS + sizeof(header)), &body, sizeof(body));
	patch(input, program_bytes(COMMAND_ADDRESS), sizeof(header) + header.in);
	if (command == RDMA_USER_CM_CMD_SET_OPTION)
		patch(input, program_bytes(OPTION_ADDRESS), OPTION_SIZE);
	program_write(fd, sizeof(header) + header.in);
}

static void open_channel(int fd)
{
	struct ucma_view view;

	ucma_view_init(&view, program.host);
	program_open(fd, &view.opener, "rdma_cm");
	REQUIRE(program.files[fd]);
}

static void pass_time(uint8_t seconds)
{
	struct ucma_file *file = container_of(program.files[0], struct ucma_file, file);

	cm_expire(file->channel.cm, real_time() + seconds * NS_PER_S);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, size };

	program_start(host_text);
	for (int fd = 0; fd < PROGRAM_FILES; fd++)
		open_channel(fd);
	while (input.left) {
		const uint8_t choice = take_byte(&input);
		const uint32_t step = (choice & 0x7f) % STEPS;
		const int fd = choice >> 7;

		if (step == STEP_TIME)
			pass_time(take_byte(&input));
		else if (step == STEP_ACTION)
			program_disturb(take_byte(&input));
		else if (step == STEP_REOPEN)
			open_channel(fd);
		else
			write_command(fd, step, &input);
		wait_run_due(&program.host->world.waiting);
	}
	program_end();
	return 0;
}
