/*
 * The commands of uverbsN, by ioctl and by write, on a device of each provider. The first byte
 * picks the device, which gets a usual set of objects. The rest is steps. A command is one of those
 * that made the objects, or else all zeros; some bytes of it, and then of its frame, are changed.
 */
#include "endpoint.h"

#define DEVICES 9
#define METHOD_ATTRS_MAX 6
#define NAMESPACE_SHIFT 12 /* of an id of the ioctl; the driver's own ids have a 1 there */

static const char host_text[] = HOST_WITH_DATA_PATHS "- {model: connectx-3, ports: "
						     "[{gid_table_size: 1, pkey_table_size: 1}]}\n"
						     "- model: efa\n"
						     "- model: e810\n"
						     "- model: bnxt-re\n"
						     "- model: hfi1\n"
						     "- model: siw\n";

enum step {
	STEP_INVOKE,
	STEP_WRITE,
	STEP_METHOD,
	STEP_STORE,
	STEP_ENGINE,
	STEP_ACTION,
	STEP_OPEN,
	STEPS
};

static struct request take_request(const struct endpoint *end, struct input *input)
{
	const uint8_t choice = take_byte(input);
	struct request request = { .in_len = 120, .out_words = 80 };

	if (choice < end->logged)
		request = end->log[choice];
	else
		request.number = take_byte(input);
	patch(input, &request, offsetof(struct request, driver_in));
	patch(input, request.driver_in, sizeof(request.driver_in));
	request.in_len = MIN(request.in_len, PART_MAX);
	request.driver_in_len = MIN(request.driver_in_len, PART_MAX);
	return request;
}

static void invoke(const struct endpoint *end, struct input *input)
{
	const struct request request = take_request(end, input);

	patch(input, program_bytes(COMMAND_ADDRESS), frame_invocation(end, &request));
	program_ioctl(end->fd, RDMA_VERBS_IOCTL);
}

static size_t append(size_t at, const void *data, size_t len)
{
	memcpy(program_bytes(COMMAND_ADDRESS + at), data, len);
	return at + len;
}

static size_t frame_headers(const struct request *request)
{
	const struct ib_uverbs_ex_cmd_hdr extension = {
		.response = request->out_words ? RESPONSE_ADDRESS : 0,
		.provider_in_words = request->driver_in_len / sizeof(uint64_t),
		.provider_out_words = request->driver_out_words / 2,
	};
	struct ib_uverbs_cmd_hdr header = { .command = request->number & ~REQUEST_IS_EXTENDED };

	if (request->number & REQUEST_IS_EXTENDED) {
		header.command |= IB_USER_VERBS_CMD_FLAG_EXTENDED;
		header.in_words = request->in_len / sizeof(uint64_t);
		header.out_words = request->out_words / 2;
		return append(append(0, &header, sizeof(header)), &extension, sizeof(extension));
	}
	header.in_words =
		(sizeof(header) + request->in_len + request->driver_in_len) / sizeof(uint32_t);
	header.out_words = request->out_words + request->driver_out_words;
	return append(0, &header, sizeof(header));
}

static void write_command(const struct endpoint *end, struct input *input)
{
	const struct request request = take_request(end, input);
	size_t len = append(frame_headers(&request), request.in, request.in_len);

	len = append(len, request.driver_in, request.driver_in_len);
	patch(input, program_bytes(COMMAND_ADDRESS), len);
	program_write(end->fd, len);
}

static uint16_t take_id(struct input *input)
{
	const uint8_t byte = take_byte(input);

	return (byte >> 7) << NAMESPACE_SHIFT | (byte & 0x7f);
}

/* An attribute is an id, a length and a value. A large value stands for an address. */
static void call_method(const struct endpoint *end, struct input *input)
{
	struct ib_uverbs_ioctl_hdr header = { .driver_id = end->driver_id };

	header.object_id = take_id(input);
	header.method_id = take_id(input);
	header.num_attrs = take_byte(input) % (METHOD_ATTRS_MAX + 1);
	header.length = sizeof(header);
	for (size_t i = 0; i < header.num_attrs; i++) {
		struct ib_uverbs_attr attr = { .attr_id = take_id(input) };

		attr.len = take_byte(input);
		attr.data = take_byte(input);
		if (attr.data > INT8_MAX)
			attr.data = RESPONSE_ADDRESS;
		header.length = append(header.length, &attr, sizeof(attr));
	}
	append(0, &header, sizeof(header));
	patch(input, program_bytes(COMMAND_ADDRESS), header.length);
	program_ioctl(end->fd, RDMA_VERBS_IOCTL);
}

/* Changes the start of some shared pages, or of one of the places for mlx5's queues. */
static void store(struct input *input)
{
	const uint8_t choice = take_byte(input);
	uint8_t *place = program_bytes(FREE_ADDRESS + (uint64_t)(choice % 16) * QUEUE_ROOM);

	if (choice < program.mappings.len)
		place = program.mappings.items[choice].data;
	patch(input, place, GUARD_SIZE);
}

/* The QPs talk to themselves. */
static void open_device(struct endpoint *end, int fd, uint8_t choice)
{
	endpoint_open(end, fd, choice % DEVICES);
	for (size_t qp = 0; qp < QP_KINDS && program.files[fd]; qp++)
		endpoint_connect(end, end, qp);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct endpoint ends[PROGRAM_FILES];
	struct input input = { data, size };

	program_start(host_text);
	open_device(&ends[0], 0, take_byte(&input));
	ends[1] = (struct endpoint){ .fd = 1 };
	while (input.left) {
		const uint8_t choice = take_byte(&input);
		const enum step step = (choice & 0x7f) % STEPS;
		struct endpoint *end = &ends[choice >> 7];

		if (step == STEP_INVOKE)
			invoke(end, &input);
		else if (step == STEP_WRITE)
			write_command(end, &input);
		else if (step == STEP_METHOD)
			call_method(end, &input);
		else if (step == STEP_STORE)
			store(&input);
		else if (step == STEP_ENGINE)
			run_engine(take_byte(&input) * NS_PER_S);
		else if (step == STEP_ACTION)
			program_disturb(take_byte(&input));
		else
			open_device(end, end->fd, take_byte(&input));
	}
	program_end();
	return 0;
}
