/* The commands about the system's modes, and about character devices. */
#include <stdio.h>
#include <sys/sysmacros.h>

#include "core/chardev.h"
#include "views/nldev/commands.h"

#define CHARDEV_NAME_SIZE 32

enum { NETNS_EXCLUSIVE, NETNS_SHARED };

int nldev_get_system(struct request *request, struct reply *reply)
{
	answer_begin(request, reply);
	reply_u8(reply, A_NETNS_MODE, request->host->exclusive ? NETNS_EXCLUSIVE : NETNS_SHARED);
	reply_u8(reply, A_PRIVILEGED_QKEY_MODE, request->host->privileged_qkey);
	reply_u8(reply, A_MONITOR_MODE, 1);
	reply_u8(reply, A_COPY_ON_FORK, 1);
	return 0;
}

/* As in the kernel, a request with both modes sets only the namespace mode. */
int nldev_set_system(struct request *request, struct reply *reply)
{
	uint8_t netns_mode = request_u8(request, A_NETNS_MODE);
	uint8_t qkey_mode = request_u8(request, A_PRIVILEGED_QKEY_MODE);

	if (request->attrs[A_NETNS_MODE]) {
		if (netns_mode > NETNS_SHARED)
			return -EINVAL;
		return host_set_exclusive(request->host, request->call,
					  netns_mode == NETNS_EXCLUSIVE);
	}
	if (!request->attrs[A_PRIVILEGED_QKEY_MODE] || qkey_mode > 1)
		return -EINVAL;
	host_set_privileged_qkey(request->host, qkey_mode == 1);
	return 0;
}

/* The kernel's encoding has the low 8 bits of the minor, 12 bits of major, and the minor's rest. */
static uint64_t encode_device_number(dev_t number)
{
	uint64_t low_minor = minor(number) & 0xff;
	uint64_t high_minor = minor(number) >> 8;

	return high_minor << 20 | major(number) << 8 | low_minor;
}

static void put_chardev(struct reply *reply, dev_t number, uint64_t abi, const char *name)
{
	reply_u64(reply, A_CHARDEV, encode_device_number(number));
	reply_u64(reply, A_CHARDEV_ABI, abi);
	reply_string(reply, A_CHARDEV_NAME, name);
}

static int get_uverbs(const struct request *request, struct reply *reply)
{
	const struct rdmasim_device *dev = request->dev;
	char name[CHARDEV_NAME_SIZE];

	if (dev->uverbs == NO_NUMBER)
		return -EOPNOTSUPP;
	if (request->port)
		return -EINVAL;
	snprintf(name, sizeof(name), "uverbs%u", dev->uverbs);
	reply_u32(reply, A_UVERBS_DRIVER_ID, dev->attr.driver_id);
	put_chardev(reply, chardev_number(CHARDEV_UVERBS, dev->uverbs), dev->attr.uverbs_abi, name);
	return 0;
}

static bool has_umad(const struct rdmasim_device *dev)
{
	each_port(port, dev)
		if (port->umad != NO_NUMBER)
			return true;
	return false;
}

static int get_umad(const struct request *request, struct reply *reply)
{
	const struct rdmasim_port *port = request->port;
	char name[CHARDEV_NAME_SIZE];

	if (!has_umad(request->dev))
		return -EOPNOTSUPP;
	if (!port)
		return -EINVAL;
	if (port->umad == NO_NUMBER)
		return -EOPNOTSUPP;
	snprintf(name, sizeof(name), "umad%u", port->umad);
	put_chardev(reply, chardev_number(CHARDEV_UMAD, port->umad), UMAD_ABI, name);
	return 0;
}

static int get_rdma_cm(const struct request *request, struct reply *reply)
{
	if (!host_has_module(request->host, MODULE_RDMA_CM))
		return -EOPNOTSUPP;
	put_chardev(reply, chardev_number(CHARDEV_RDMA_CM, 0), RDMA_CM_ABI, "rdma_cm");
	return 0;
}

int nldev_get_chardev(struct request *request, struct reply *reply)
{
	char type[CHARDEV_NAME_SIZE];
	int ret;

	if (!request->attrs[A_CHARDEV_TYPE])
		return -EINVAL;
	if (request->attrs[A_DEV_INDEX] || request->attrs[A_PORT_INDEX])
		ret = request_find(request, TARGET_DEVICE);
	else
		ret = request_pass_host_gate(request);
	if (ret == 0)
		ret = request_find_optional_port(request);
	if (ret < 0)
		return ret;
	request_string(request, A_CHARDEV_TYPE, type, sizeof(type));
	answer_begin(request, reply);
	if (request->dev && same(type, "uverbs"))
		return get_uverbs(request, reply);
	if (request->dev && same(type, "umad"))
		return get_umad(request, reply);
	if (!request->dev && same(type, "rdma_cm"))
		return get_rdma_cm(request, reply);
	return -EOPNOTSUPP;
}
