/* The commands about devices and their ports. */
#include "core/operations.h"
#include "core/register.h"
#include "core/soft_device.h"
#include "views/nldev/commands.h"

#define LINK_TYPE_SIZE 16
#define PORT_MESSAGE_ROOM 256 /* more than a port's message takes */

/* The kernel's numbers for who chose a device's name. */
enum { NAME_ASSIGNED_UNKNOWN, NAME_ASSIGNED_BY_USER };

int nldev_get_device(struct request *request, struct reply *reply)
{
	static const char *const protocols[] = {
		[RDMASIM_PROTOCOL_IB] = "ib",	  [RDMASIM_PROTOCOL_OPA] = "opa",
		[RDMASIM_PROTOCOL_ROCE] = "roce", [RDMASIM_PROTOCOL_ROCE_V2] = "roce",
		[RDMASIM_PROTOCOL_IWARP] = "iw",
	};
	struct rdmasim_device *dev = request->dev;
	const struct adapter *parent = dev->adapter->parent;
	bool named_by_user = parent || dev->adapter->config->link_type;
	uint32_t protocol = dev->ports[0].fixed.protocol;
	char version[RDMASIM_FW_VER_SIZE];

	driver_get_dev_fw_str(request->call, dev, version);
	answer_begin(request, reply);
	answer_device(reply, dev);
	reply_u32(reply, A_PORT_INDEX, dev->ports[dev->port_count - 1].number);
	reply_u64(reply, A_CAP_FLAGS, dev->attr.cap_flags);
	if (version[0])
		reply_string(reply, A_FW_VERSION, version);
	reply_u64(reply, A_NODE_GUID, dev->attr.node_guid);
	reply_u64(reply, A_SYS_IMAGE_GUID, dev->attr.sys_image_guid);
	reply_u8(reply, A_DEV_NODE_TYPE, dev->attr.node_type);
	reply_u8(reply, A_DEV_DIM, dev->dim);
	if (parent) {
		reply_u8(reply, A_DEV_TYPE, RDMASIM_SUB_DEVICE_SMI);
		reply_string(reply, A_PARENT_NAME, parent->name);
	}
	reply_u8(reply, A_NAME_ASSIGN_TYPE,
		 named_by_user ? NAME_ASSIGNED_BY_USER : NAME_ASSIGNED_UNKNOWN);
	/* To the kernel, an SMI sub-device takes datagrams, but speaks no protocol. */
	if (protocol < ARRAY_SIZE(protocols) && !parent)
		reply_string(reply, A_DEV_PROTOCOL, protocols[protocol]);
	return reply_end(reply);
}

int nldev_dump_devices(struct request *request, struct reply *reply)
{
	int found = request_next_device(request);

	if (found <= 0)
		return found;
	return nldev_get_device(request, reply);
}

static int rename_device(struct request *request)
{
	char name[DEVICE_NAME_SIZE];

	request_string(request, A_DEV_NAME, name, sizeof(name));
	if (!name[0])
		return -EINVAL;
	return device_rename(request->dev, name);
}

static int move_device(struct request *request)
{
	struct call *call = request->call;
	uint64_t netns = NETNS_HOST;
	int ret;

	if (!call->client)
		return -EBADF;
	ret = call->client->find_namespace(call, NAMESPACE_BY_DESCRIPTOR,
					   (int)request_u32(request, A_NET_NS_FD), &netns);
	return ret < 0 ? ret : device_move_to_namespace(call, request->dev, netns);
}

/* As in the kernel, only the first of these three settings in a request counts. */
int nldev_set_device(struct request *request, struct reply *reply)
{
	uint8_t dim = request_u8(request, A_DEV_DIM);

	if (request->attrs[A_DEV_NAME])
		return rename_device(request);
	if (request->attrs[A_NET_NS_FD])
		return move_device(request);
	if (dim > 1)
		return -EINVAL;
	if (request->attrs[A_DEV_DIM])
		device_set_dim(request->dev, dim == 1);
	return 0;
}

static int put_port(const struct request *request, struct rdmasim_port *port,
		    enum nldev_command label, struct reply *reply)
{
	const struct netdev *netdev = port_core_netdev(port);
	struct rdmasim_port_attr attr;
	int ret = driver_query_port(request->call, port, &attr);

	if (ret < 0)
		return ret;
	answer_begin_as(request, label, reply);
	answer_port(reply, port);
	if (protocol_is_infiniband(port->fixed.protocol) && !port->dev->adapter->parent) {
		reply_u64(reply, A_CAP_FLAGS, (uint64_t)attr.cap_mask2 << 32 | attr.cap_mask);
		reply_u64(reply, A_SUBNET_PREFIX, attr.subnet_prefix);
		reply_u32(reply, A_LID, attr.lid);
		reply_u32(reply, A_SM_LID, attr.sm_lid);
		reply_u8(reply, A_LMC, attr.lmc);
	}
	reply_u8(reply, A_PORT_STATE, attr.state);
	reply_u8(reply, A_PORT_PHYS_STATE, attr.phys_state);
	if (netdev && netns_has_caller(&request->host->world, netdev->netns, &request->call->who)) {
		reply_u32(reply, A_NDEV_INDEX, netdev->config->index);
		reply_string(reply, A_NDEV_NAME, netdev->config->name);
	}
	return reply_end(reply);
}

/* Linux labels the answer to a single PORT_GET as GET, and so do we. */
int nldev_get_port(struct request *request, struct reply *reply)
{
	return put_port(request, request->port, CMD_GET, reply);
}

/* As in the kernel, a failure ends the dump after the ports so far, and with success. */
int nldev_dump_ports(struct request *request, struct reply *reply)
{
	uint32_t *position = request->frame->position;
	const uint32_t start = *position;

	for (; *position < request->dev->port_count; ++*position) {
		struct rdmasim_port *port = &request->dev->ports[*position];
		int ret;

		/* A port that is put off to the next datagram must not meet its faults twice. */
		if (reply->room - reply->used < PORT_MESSAGE_ROOM)
			break;
		ret = request_pass_port_gate(request, port);
		if (ret == 0)
			ret = put_port(request, port, CMD_PORT_GET, reply);
		if (ret == -EWAIT) {
			*position = start;
			return ret;
		}
		if (ret < 0) {
			*position = request->dev->port_count;
			break;
		}
	}
	return 0;
}

int nldev_new_link(struct request *request, struct reply *reply)
{
	char name[DEVICE_NAME_SIZE], type[LINK_TYPE_SIZE], netdev[NETDEV_NAME_SIZE];

	if (!request->attrs[A_LINK_TYPE] || !request->attrs[A_NDEV_NAME])
		return -EINVAL;
	request_string(request, A_DEV_NAME, name, sizeof(name));
	request_string(request, A_LINK_TYPE, type, sizeof(type));
	request_string(request, A_NDEV_NAME, netdev, sizeof(netdev));
	if (!name[0] || strchr(name, '%'))
		return -EINVAL;
	device_name_to_file_name(name);
	return soft_device_add(request->call, request->host, type, name, netdev);
}

int nldev_delete_link(struct request *request, struct reply *reply)
{
	return soft_device_delete(request->dev);
}

int nldev_new_sub_device(struct request *request, struct reply *reply)
{
	char name[NETDEV_NAME_SIZE]; /* the kernel cuts this name to the size of a netdev's */

	if (!request->attrs[A_DEV_NAME] || !request->attrs[A_DEV_TYPE])
		return -EINVAL;
	request_string(request, A_DEV_NAME, name, sizeof(name));
	/* A driver without sub-devices gives its own errno, whatever the name. */
	if (!name[0] && request->dev->ops.add_sub_dev)
		return -EINVAL;
	return device_add_sub(request->call, request->dev, request_u8(request, A_DEV_TYPE), name);
}

int nldev_delete_sub_device(struct request *request, struct reply *reply)
{
	return device_delete_sub(request->dev);
}
