/* Management datagrams. Two bytes choose the ports of two umad files; the rest is calls on them. */
#include <rdma/ib_user_mad.h>

#include "core/chardev.h"
#include "fuzz.h"

#define DATAGRAM_MAX 512

enum step { STEP_IOCTL, STEP_WRITE, STEP_READ, STEP_POLL, STEP_ACTION, STEPS };

static void call_ioctl(struct tree_file *file, struct input *input)
{
	static const unsigned int commands[] = {
		IB_USER_MAD_REGISTER_AGENT,   IB_USER_MAD_REGISTER_AGENT2,
		IB_USER_MAD_UNREGISTER_AGENT, IB_USER_MAD_ENABLE_PKEY,
		_IO(IB_IOCTL_MAGIC, 0x7f),
	};
	unsigned int command = commands[take_byte(input) % ARRAY_SIZE(commands)];
	AUTO(free) void *argument = malloc(MAX(_IOC_SIZE(command), 1));

	take_bytes(input, argument, _IOC_SIZE(command));
	REQUIRE(file->ops->ioctl(file, OWN_CALL(CALL_NO_WAIT), command, argument) <= 0);
}

static size_t take_size(struct input *input)
{
	size_t low = take_byte(input);

	return (low | (size_t)take_byte(input) << 8) % DATAGRAM_MAX;
}

static void call_write(struct tree_file *file, struct input *input)
{
	size_t size = take_size(input);
	AUTO(free) void *datagram = malloc(size + !size);
	ssize_t ret;

	take_bytes(input, datagram, size);
	ret = file->ops->write(file, OWN_CALL(CALL_MAY_WAIT), 0, datagram, size);
	REQUIRE(ret < 0 || (size_t)ret == size);
}

static void call_read(struct tree_file *file, struct input *input)
{
	size_t size = take_size(input);
	const void *data = NULL;
	ssize_t ret = file->ops->read(file, OWN_CALL(CALL_MAY_WAIT), 0, size, size & 1, &data);

	REQUIRE(ret <= (ssize_t)size);
	if (ret > 0)
		hash_bytes(data, ret);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	struct rdmasim_host *host = sample_host();
	struct tree_file *files[2];

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct rdmasim_port *port = host->umads.items[take_byte(&input) % host->umads.len];

		REQUIRE(chardev_open(CHARDEV_UMAD, port->dev, port, &files[i]) == 0);
	}
	while (input.left) {
		uint8_t choice = take_byte(&input);
		struct tree_file *file = files[choice >> 7];
		enum step step = (choice & 0x7f) % STEPS;

		if (step == STEP_IOCTL)
			call_ioctl(file, &input);
		else if (step == STEP_WRITE)
			call_write(file, &input);
		else if (step == STEP_READ)
			call_read(file, &input);
		else if (step == STEP_POLL)
			file->ops->poll(file);
		else
			disturb(host, take_byte(&input));
		wait_run_due(&host->world.waiting);
	}
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		files[i]->ops->close(files[i]);
	rdmasim_host_free(host);
	return 0;
}
