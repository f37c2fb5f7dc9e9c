/*
 * The commands that read an id's addresses, path and attributes, or set its options.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/ucma.c.
 */
#include <endian.h>

#include "views/ucma/commands.h"

#define OPTION_SIZE_MAX 4096
#define PRIMARY_PATH (IB_PATH_GMP | IB_PATH_PRIMARY | IB_PATH_BIDIRECTIONAL)

/* A path record as the subnet administrator sends it, in network order. */
struct packed_path {
	uint64_t service;
	uint8_t dgid[16], sgid[16];
	uint16_t dlid, slid;
	uint32_t flow_and_hops; /* a flow label above 8 bits of hop limit */
	uint8_t traffic_class;
	uint8_t reversible_and_count;
	uint16_t pkey, sl;
	uint8_t mtu, rate, packet_life; /* each has a selector above 6 bits of value */
	uint8_t preference, reserved[6];
};

#define REVERSIBLE 0x80
#define SELECTOR_SHIFT 6
#define VALUE_MASK 0x3f
#define HOP_BITS 8
#define FLOW_MASK 0xfffff
#define SL_MASK 0xf

static struct packed_path pack_path(const struct ib_user_path_rec *path, uint64_t service)
{
	struct packed_path packed = {
		.service = htobe64(service),
		.dlid = path->dlid,
		.slid = path->slid,
		.flow_and_hops = htonl(ntohl(path->flow_label) << HOP_BITS | path->hop_limit),
		.traffic_class = path->traffic_class,
		.reversible_and_count = path->reversible ? REVERSIBLE : 0,
		.pkey = path->pkey,
		.sl = htons(path->sl),
		.mtu = path->mtu_selector << SELECTOR_SHIFT | path->mtu,
		.rate = path->rate_selector << SELECTOR_SHIFT | path->rate,
		.packet_life = path->packet_life_time_selector << SELECTOR_SHIFT |
			(path->packet_life_time & VALUE_MASK),
		.preference = path->preference,
	};

	memcpy(packed.dgid, path->dgid, sizeof(packed.dgid));
	memcpy(packed.sgid, path->sgid, sizeof(packed.sgid));
	return packed;
}

static struct ib_user_path_rec unpack_path(const struct packed_path *packed)
{
	struct ib_user_path_rec path = {
		.dlid = packed->dlid,
		.slid = packed->slid,
		.flow_label = htonl(ntohl(packed->flow_and_hops) >> HOP_BITS & FLOW_MASK),
		.hop_limit = (uint8_t)ntohl(packed->flow_and_hops),
		.traffic_class = packed->traffic_class,
		.reversible = (packed->reversible_and_count & REVERSIBLE) != 0,
		.pkey = packed->pkey,
		.sl = ntohs(packed->sl) & SL_MASK,
		.mtu_selector = packed->mtu >> SELECTOR_SHIFT,
		.mtu = packed->mtu & VALUE_MASK,
		.rate_selector = packed->rate >> SELECTOR_SHIFT,
		.rate = packed->rate & VALUE_MASK,
		.packet_life_time_selector = packed->packet_life >> SELECTOR_SHIFT,
		.packet_life_time = packed->packet_life & VALUE_MASK,
		.preference = packed->preference,
	};

	memcpy(path.dgid, packed->dgid, sizeof(path.dgid));
	memcpy(path.sgid, packed->sgid, sizeof(path.sgid));
	return path;
}

int ucma_query_route(struct ucma_request *request)
{
	const struct cm_id *id = request->id;
	struct rdma_ucm_query_route_resp response = {
		.src_addr = id->source.ip6,
		.dst_addr = id->destination.ip6,
	};
	struct ib_user_path_rec *path = &response.ib_route[0];
	union ibv_gid source, destination;

	if (id->port) {
		response.node_guid = htobe64(id->port->dev->attr.node_guid);
		response.ibdev_index = id->port->dev->index;
		response.port_num = id->port->number;
		cm_read_gids(id, &source, &destination);
		memcpy(path->sgid, source.raw, sizeof(path->sgid));
		memcpy(path->dgid, destination.raw, sizeof(path->dgid));
		if (port_has_mad(id->port))
			path->pkey = htons(id->pkey);
	}
	if (id->has_path) {
		response.num_paths = 1;
		*path = id->path;
	}
	return ucma_respond(request, request->body.query.response, &response, sizeof(response));
}

static int respond_with_addresses(const struct ucma_request *request,
				  const union cm_address *source,
				  const union cm_address *destination)
{
	const struct cm_id *id = request->id;
	struct rdma_ucm_query_addr_resp response = {
		.src_size = cm_address_size(source),
		.dst_size = cm_address_size(destination),
	};

	if (request->room < offsetof(struct rdma_ucm_query_addr_resp, ibdev_index))
		return -ENOSPC;
	memcpy(&response.src_addr, source, response.src_size);
	memcpy(&response.dst_addr, destination, response.dst_size);
	if (id->port) {
		response.node_guid = htobe64(id->port->dev->attr.node_guid);
		response.ibdev_index = id->port->dev->index;
		response.port_num = id->port->number;
		response.pkey = htons(id->pkey);
	}
	return ucma_respond(request, request->body.query.response, &response, sizeof(response));
}

static union cm_address as_ib_address(const struct cm_id *id, const union cm_address *address,
				      const union ibv_gid *gid)
{
	if (address->family == CM_AF_IB)
		return *address;
	return (union cm_address){ .ib = { .family = CM_AF_IB,
					   .pkey = id->port ? htons(id->pkey) : 0,
					   .gid = *gid,
					   .service = htobe64(cm_service_of(id, address)) } };
}

static int query_gids(const struct ucma_request *request)
{
	const struct cm_id *id = request->id;
	union ibv_gid source_gid, destination_gid;
	union cm_address source, destination;

	cm_read_gids(id, &source_gid, &destination_gid);
	source = as_ib_address(id, &id->source, &source_gid);
	destination = as_ib_address(id, &id->destination, &destination_gid);
	return respond_with_addresses(request, &source, &destination);
}

static int query_path(const struct ucma_request *request)
{
	const struct cm_id *id = request->id;
	struct {
		uint32_t count, reserved;
		struct ib_path_rec_data data;
	} response = { .count = id->has_path ? 1 : 0, .data.flags = PRIMARY_PATH };
	const union cm_address *served = id->connection.is_passive ? &id->source : &id->destination;
	const struct packed_path packed = pack_path(&id->path, cm_service_of(id, served));
	size_t size = sizeof(struct rdma_ucm_query_path_resp);

	if (request->room < size)
		return -ENOSPC;
	memcpy(response.data.path_rec, &packed, sizeof(response.data.path_rec));
	if (id->has_path && request->room >= sizeof(response))
		size = sizeof(response);
	return ucma_respond(request, request->body.query.response, &response, size);
}

int ucma_query(struct ucma_request *request)
{
	switch (request->body.query.option) {
	case RDMA_USER_CM_QUERY_ADDR:
		return respond_with_addresses(request, &request->id->source,
					      &request->id->destination);
	case RDMA_USER_CM_QUERY_PATH:
		return query_path(request);
	case RDMA_USER_CM_QUERY_GID:
		return query_gids(request);
	default:
		return -ENOSYS;
	}
}

int ucma_init_qp_attr(struct ucma_request *request)
{
	const struct rdma_ucm_init_qp_attr *command = &request->body.init_qp_attr;
	struct ib_uverbs_qp_attr attr;
	int ret;

	if (command->qp_state > IBV_QPS_ERR)
		return -EINVAL;
	ret = cm_get_qp_attributes(request->id, command->qp_state, &attr);
	if (ret < 0)
		return ret;
	return ucma_respond(request, command->response, &attr, sizeof(attr));
}

union option_value {
	uint8_t bytes[OPTION_SIZE_MAX];
	int flag;
	struct ib_path_rec_data paths[OPTION_SIZE_MAX / sizeof(struct ib_path_rec_data)];
};

static int set_path(struct cm_id *id, const union option_value *value, size_t len)
{
	if (len % sizeof(value->paths[0]))
		return -EINVAL;
	for (size_t i = 0; i < len / sizeof(value->paths[0]); i++) {
		struct ib_user_path_rec path;
		struct packed_path packed;

		if (value->paths[i].flags != PRIMARY_PATH)
			continue;
		memcpy(&packed, value->paths[i].path_rec, sizeof(packed));
		path = unpack_path(&packed);
		return cm_set_path(id, &path);
	}
	return -EINVAL;
}

static int set_id_option(struct cm_id *id, uint32_t name, const union option_value *value,
			 size_t len)
{
	switch (name) {
	case RDMA_OPTION_ID_TOS:
		if (len != 1)
			return -EINVAL;
		id->tos = value->bytes[0];
		return 0;
	case RDMA_OPTION_ID_REUSEADDR:
		if (len != sizeof(int) || id->state == ID_LISTEN ||
		    (!value->flag && id->state != ID_IDLE))
			return -EINVAL;
		id->reuses_address = value->flag != 0;
		return 0;
	case RDMA_OPTION_ID_AFONLY:
		if (len != sizeof(int) || (id->state != ID_IDLE && id->state != ID_ADDR_BOUND))
			return -EINVAL;
		id->one_family = value->flag != 0;
		id->family_is_chosen = true;
		return 0;
	case RDMA_OPTION_ID_ACK_TIMEOUT:
		if (len != 1 || (id->qp_type != IBV_QPT_RC && id->qp_type != IBV_QPT_XRC_SEND))
			return -EINVAL;
		id->ack_timeout = value->bytes[0];
		id->has_ack_timeout = true;
		return 0;
	default:
		return -ENOSYS;
	}
}

int ucma_set_option(struct ucma_request *request)
{
	const struct rdma_ucm_set_option *command = &request->body.set_option;
	union option_value value = { 0 };
	int ret = 0;

	if (command->optlen > sizeof(value))
		return -EINVAL;
	if (command->optlen)
		ret = call_read_memory(request->call, command->optval, &value, command->optlen);
	if (ret < 0)
		return ret;
	if (command->level == RDMA_OPTION_ID)
		return set_id_option(request->id, command->optname, &value, command->optlen);
	if (command->level == RDMA_OPTION_IB && command->optname == RDMA_OPTION_IB_PATH)
		return set_path(request->id, &value, command->optlen);
	return -ENOSYS;
}
