/* Commands about devices, ports, links and the system. */
#include <stdio.h>
#include <sys/sysmacros.h>

#include "core/clients.h"
#include "hardware/adapter.h"
#include "views/nldev/commands.h"

static void put_device(struct rdmasim_device *dev, struct reply *reply)
{
	static const char *const protocols[] = {
		[RDMASIM_PROTOCOL_IB] = "ib",	  [RDMASIM_PROTOCOL_OPA] = "opa",
		[RDMASIM_PROTOCOL_ROCE] = "roce", [RDMASIM_PROTOCOL_ROCE_V2] = "roce",
		[RDMASIM_PROTOCOL_IWARP] = "iw",
	};
	uint32_t protocol = dev->ports[0].fixed.protocol;
	const struct rdmasim_device *parent = dev->adapter->parent;
	char version[RDMASIM_FW_VER_SIZE];

	device_fw_ver(dev, version);
	reply_handle(reply, dev);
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
	reply_u8(reply, A_NAME_ASSIGN_TYPE, parent || dev->config->link_type);
	if (protocol < ARRAY_SIZE(protocols))
		reply_string(reply, A_DEV_PROTOCOL, protocols[protocol]);
}

int get_device(struct request *request, struct reply *reply)
{
	reply_answer(reply, request, 0);
	put_device(request->dev, reply);
	return reply_end(reply);
}

/* The position counts devices, as the kernel's does: one that goes meanwhile shifts the rest. */
bool dump_next_device(struct request *request)
{
	const struct rdmasim_host *host = request->view->host;

	while (*request->position < host->devices.len) {
		request->dev = host->devices.items[(*request->position)++];
		if (device_visible(request->dev, request->view->caller)) {
			request_note_access(request, request->dev);
			return true;
		}
	}
	return false;
}

int dump_devices(struct request *request, struct reply *reply)
{
	return dump_next_device(request) ? get_device(request, reply) : 0;
}

int set_device(struct request *request, struct reply *reply)
{
	char name[DEVICE_NAME_SIZE];
	int own;

	if (request->attrs[A_DEV_NAME]) {
		attr_string(request, A_DEV_NAME, name, sizeof(name));
		return name[0] ? device_rename(request->dev, name) : -EINVAL;
	}
	if (request->attrs[A_NET_NS_FD]) {
		own = request->view->host->call->client->is_own_namespace(
			request->view->host->call, (int)attr_u32(request, A_NET_NS_FD));
		return own < 0 ? own : device_move_away(request->dev, own);
	}
	if (attr_u8(request, A_DEV_DIM) > 1)
		return -EINVAL;
	if (request->attrs[A_DEV_DIM])
		request->dev->dim = attr_u8(request, A_DEV_DIM);
	return 0;
}

static int put_port(const struct request *request, struct rdmasim_port *port, enum nldev_command as,
		    struct reply *reply)
{
	const struct netdev_config *netdev = port_netdev(port);
	struct rdmasim_port_attr attr;
	int ret = port_query(port, &attr);

	if (ret < 0)
		return ret;
	reply_answer(reply, request, as);
	reply_port_handle(reply, port);
	if (protocol_is_infiniband(port->fixed.protocol)) {
		reply_u64(reply, A_CAP_FLAGS, (uint64_t)attr.cap_mask2 << 32 | attr.cap_mask);
		reply_u64(reply, A_SUBNET_PREFIX, attr.subnet_prefix);
		reply_u32(reply, A_LID, attr.lid);
		reply_u32(reply, A_SM_LID, attr.sm_lid);
		reply_u8(reply, A_LMC, attr.lmc);
	}
	reply_u8(reply, A_PORT_STATE, attr.state);
	reply_u8(reply, A_PORT_PHYS_STATE, attr.phys_state);
	if (netdev && !request->view->caller.compat) {
		reply_u32(reply, A_NDEV_INDEX, netdev->index);
		reply_string(reply, A_NDEV_NAME, netdev->name);
	}
	return reply_end(reply);
}

/* Linux labels the answer to a single PORT_GET as GET, and so do we. */
int get_port(struct request *request, struct reply *reply)
{
	return put_port(request, request->port, CMD_GET, reply);
}

/* A port that fails its query ends the dump early, and with success. */
int dump_ports(struct request *request, struct reply *reply)
{
	for (; *request->position < request->dev->port_count; ++*request->position) {
		int ret = put_port(request, &request->dev->ports[*request->position], 0, reply);

		if (ret < 0)
			return ret == -EWAIT && !reply->used ? ret : 0;
	}
	return 0;
}

int new_link(struct request *request, struct reply *reply)
{
	struct rdmasim_host *host = request->view->host;
	char name[DEVICE_NAME_SIZE], type[16], netdev[NETDEV_NAME_SIZE];

	attr_string(request, A_DEV_NAME, name, sizeof(name));
	attr_string(request, A_LINK_TYPE, type, sizeof(type));
	attr_string(request, A_NDEV_NAME, netdev, sizeof(netdev));
	if (!name[0] || strchr(name, '%') || !request->attrs[A_LINK_TYPE] ||
	    !request->attrs[A_NDEV_NAME])
		return -EINVAL;
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '!';
	return soft_link_add(host, type, name, netdev);
}

int delete_link(struct request *request, struct reply *reply)
{
	return device_delete_link(request->dev);
}

int new_sub_device(struct request *request, struct reply *reply)
{
	char name[NETDEV_NAME_SIZE];

	if (!request->attrs[A_DEV_NAME] || !request->attrs[A_DEV_TYPE])
		return -EINVAL;
	attr_string(request, A_DEV_NAME, name, sizeof(name));
	if (!name[0] && request->dev->ops.add_sub_dev)
		return -EINVAL;
	return device_add_sub(request->dev, attr_u8(request, A_DEV_TYPE), name);
}

int delete_sub_device(struct request *request, struct reply *reply)
{
	return device_delete_sub(request->dev);
}

int get_system(struct request *request, struct reply *reply)
{
	reply_answer(reply, request, 0);
	reply_u8(reply, A_NETNS_MODE, !request->view->host->exclusive);
	reply_u8(reply, A_PRIVILEGED_QKEY_MODE, request->view->host->privileged_qkey);
	reply_u8(reply, A_MONITOR_MODE, 1);
	reply_u8(reply, A_COPY_ON_FORK, 1);
	return 0;
}

/* A second namespace exists if the caller is in one, or a device was sent to one. */
static bool has_second_namespace(const struct nldev *view)
{
	vec_each(dev, &view->host->devices)
		if ((*dev)->moved)
			return true;
	return view->caller.compat;
}

int set_system(struct request *request, struct reply *reply)
{
	enum nldev_attribute which = request->attrs[A_NETNS_MODE] ? A_NETNS_MODE :
								    A_PRIVILEGED_QKEY_MODE;
	struct rdmasim_host *host = request->view->host;
	uint8_t value = attr_u8(request, which);

	if (!request->attrs[which] || value > 1)
		return -EINVAL;
	if (which == A_PRIVILEGED_QKEY_MODE) {
		host->privileged_qkey = value;
	} else if (host->exclusive != !value) {
		if (has_second_namespace(request->view))
			return -EBUSY;
		host->exclusive = !value;
		host_changed(host, CHANGE_LAYOUT);
	}
	return 0;
}

static void put_chardev(struct reply *reply, enum chardev type, uint32_t n, uint64_t abi,
			const char *prefix)
{
	dev_t number = chardev_number(type, n);
	char name[32];

	snprintf(name, sizeof(name), "%s%u", prefix, n);
	reply_u64(reply, A_CHARDEV,
		  (minor(number) & 0xff) | major(number) << 8 |
			  (uint64_t)(minor(number) & ~0xffU) << 12);
	reply_u64(reply, A_CHARDEV_ABI, abi);
	reply_string(reply, A_CHARDEV_NAME, type == CHARDEV_RDMA_CM ? prefix : name);
}

static bool has_umad(struct rdmasim_device *dev)
{
	each_port(port, dev)
		if (port->umad != NO_NUMBER)
			return true;
	return false;
}

int get_chardev(struct request *request, struct reply *reply)
{
	bool named = request->attrs[A_DEV_INDEX] || request->attrs[A_PORT_INDEX];
	struct rdmasim_device *dev;
	char type[32];

	if (!request->attrs[A_CHARDEV_TYPE] ||
	    (named &&
	     (request_find(request, TARGET_DEVICE) || request_find_optional_port(request))))
		return -EINVAL;
	dev = request->dev;
	attr_string(request, A_CHARDEV_TYPE, type, sizeof(type));
	reply_answer(reply, request, 0);

	if (dev && same(type, "uverbs") && dev->uverbs != NO_NUMBER) {
		reply_u32(reply, A_UVERBS_DRIVER_ID, dev->attr.driver_id);
		put_chardev(reply, CHARDEV_UVERBS, dev->uverbs, dev->attr.uverbs_abi, type);
		return request->port ? -EINVAL : 0;
	}
	if (dev && same(type, "umad") && has_umad(dev)) {
		if (!request->port)
			return -EINVAL;
		if (request->port->umad == NO_NUMBER)
			return -EOPNOTSUPP;
		put_chardev(reply, CHARDEV_UMAD, request->port->umad, UMAD_ABI, type);
		return 0;
	}
	if (!dev && same(type, "rdma_cm") &&
	    (request->view->host->config->modules & MODULE_RDMA_CM)) {
		put_chardev(reply, CHARDEV_RDMA_CM, 0, RDMA_CM_ABI, type);
		return 0;
	}
	return -EOPNOTSUPP;
}
