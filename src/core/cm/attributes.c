/*
 * The attributes that librdmacm gives an id's QP at each change of its state.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/cm.c, cma.c and iwcm.c.
 */
#include "core/cm/parts.h"
#include "core/verbs/query.h"

#define UDP_QKEY 0x01234567
#define IPOIB_QKEY 0x0b1b /* that of the broadcast group, as OpenSM makes it */
#define ACK_TIMEOUT_MAX 31

uint32_t cm_default_qkey(const struct cm_id *id)
{
	return id->port_space == RDMA_PS_IPOIB ? IPOIB_QKEY : UDP_QKEY;
}

uint8_t cm_ack_delay(struct rdmasim_port *port)
{
	struct ib_uverbs_ex_query_device_resp device = { 0 };

	if (verbs_query_device(OWN_CALL(CALL_INSPECT), port->dev, &device) < 0)
		return 0;
	return device.base.local_ca_ack_delay;
}

/* The sum of a round trip and the delay. It is rounded up if the two are within a factor of 2. */
uint8_t cm_ack_timeout(uint8_t ack_delay, uint8_t packet_life)
{
	const int round_trip = packet_life + 1;
	int sum = MAX(round_trip, ack_delay);

	if (abs(round_trip - ack_delay) <= 1)
		sum++;
	return MIN(sum, ACK_TIMEOUT_MAX);
}

int cm_make_ah(const struct cm_id *id, const struct ib_user_path_rec *path,
	       struct ib_uverbs_ah_attr *ah)
{
	int index;

	*ah = (struct ib_uverbs_ah_attr){
		.sl = path->sl,
		.static_rate = path->rate,
		.port_num = id->port->number,
	};
	if (cm_is_infiniband(id->port)) {
		ah->dlid = ntohs(path->dlid);
		ah->src_path_bits = ntohs(path->slid) & (BIT(hw_port_link(id->port->hw).lmc) - 1);
		if (!path->hop_limit)
			return 0;
	}
	index = cm_find_gid(id->port, path->sgid);
	if (index < 0)
		return index;
	ah->is_global = 1;
	memcpy(ah->grh.dgid, path->dgid, sizeof(ah->grh.dgid));
	ah->grh.flow_label = ntohl(path->flow_label);
	ah->grh.sgid_index = index;
	ah->grh.hop_limit = path->hop_limit;
	ah->grh.traffic_class = path->traffic_class;
	return 0;
}

static bool is_connecting_or_connected(const struct cm_id *id)
{
	return id->connection.phase >= PHASE_REQ_SENT && id->connection.phase <= PHASE_ESTABLISHED;
}

static int get_iwarp_attributes(const struct cm_id *id, struct ib_uverbs_qp_attr *attr)
{
	attr->port_num = id->port->number;
	attr->qp_attr_mask = IBV_QP_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_PORT;
	if (id->connection.phase == PHASE_NONE)
		return 0;
	if (attr->qp_state == IBV_QPS_INIT || attr->qp_state == IBV_QPS_RTR)
		attr->qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
	else if (attr->qp_state == IBV_QPS_RTS)
		attr->qp_attr_mask = IBV_QP_PORT;
	else
		return -EINVAL;
	return 0;
}

/* Once the passive end has replied, its reply settles the depths for both ends. */
static uint8_t responder_resources(const struct cm_connection *connection)
{
	if (connection->phase == PHASE_REQ_SENT ||
	    (connection->is_passive && connection->phase != PHASE_REQ_RECEIVED))
		return connection->own.param.responder_resources;
	return connection->peer.param.initiator_depth;
}

static uint8_t initiator_depth(const struct cm_connection *connection)
{
	if (connection->is_passive && connection->phase != PHASE_REQ_RECEIVED)
		return connection->own.param.initiator_depth;
	return connection->peer.param.responder_resources;
}

static int get_init_attributes(struct cm_id *id, struct ib_uverbs_qp_attr *attr)
{
	const int index = cm_find_pkey(id->port, id->pkey);

	if (index < 0)
		return index;
	attr->pkey_index = index;
	attr->port_num = id->port->number;
	attr->qp_attr_mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT;
	if (id->qp_type == IBV_QPT_UD) {
		id->qkey = cm_default_qkey(id);
		attr->qkey = id->qkey;
		attr->qp_attr_mask |= IBV_QP_QKEY;
		return 0;
	}
	attr->qp_attr_mask |= IBV_QP_ACCESS_FLAGS;
	if (id->connection.phase == PHASE_NONE)
		return 0;
	attr->qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
	if (responder_resources(&id->connection))
		attr->qp_access_flags |= IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
	return 0;
}

static int get_rtr_attributes(const struct cm_id *id, struct ib_uverbs_qp_attr *attr)
{
	attr->qp_attr_mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
		IBV_QP_RQ_PSN;
	attr->path_mtu = id->path.mtu;
	attr->dest_qp_num = id->connection.peer.param.qp_num;
	if (id->qp_type == IBV_QPT_RC || id->qp_type == IBV_QPT_XRC_RECV) {
		attr->qp_attr_mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
		attr->max_dest_rd_atomic = responder_resources(&id->connection);
	}
	return cm_make_ah(id, &id->path, &attr->ah_attr);
}

static void get_rts_attributes(const struct cm_id *id, struct ib_uverbs_qp_attr *attr)
{
	const struct cm_connection *connection = &id->connection;
	const struct cm_terms *active = connection->is_passive ? &connection->peer :
								 &connection->own;

	attr->qp_attr_mask = IBV_QP_STATE | IBV_QP_SQ_PSN;
	attr->sq_psn = connection->peer.psn;
	if (id->qp_type == IBV_QPT_UC)
		return;
	attr->qp_attr_mask |= IBV_QP_TIMEOUT;
	attr->timeout = id->has_ack_timeout ? id->ack_timeout : connection->ack_timeout;
	if (id->qp_type == IBV_QPT_XRC_RECV)
		return;
	attr->qp_attr_mask |= IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
	attr->retry_cnt = active->param.retry_count;
	attr->rnr_retry = connection->peer.param.rnr_retry_count;
	attr->max_rd_atomic = initiator_depth(connection);
}

int cm_get_qp_attributes(struct cm_id *id, enum ibv_qp_state state, struct ib_uverbs_qp_attr *attr)
{
	*attr = (struct ib_uverbs_qp_attr){ .qp_state = state };
	if (cm_is_iwarp(id->port))
		return get_iwarp_attributes(id, attr);
	if (state == IBV_QPS_RTR)
		attr->rq_psn = id->connection.own.psn;
	if (id->qp_type == IBV_QPT_UD || id->connection.phase == PHASE_NONE)
		return get_init_attributes(id, attr);
	if (!is_connecting_or_connected(id))
		return -EINVAL;
	if (state == IBV_QPS_INIT)
		return get_init_attributes(id, attr);
	if (id->connection.phase == PHASE_REQ_SENT)
		return -EINVAL;
	if (state == IBV_QPS_RTR)
		return get_rtr_attributes(id, attr);
	if (state != IBV_QPS_RTS)
		return -EINVAL;
	get_rts_attributes(id, attr);
	return 0;
}
