/*
 * What a program does to a connection. A UD id makes no connection: it asks once for its peer's QP
 * and Q_Key, by SIDR. Observable behaviour follows Linux 6.12, drivers/infiniband/core/cma.c and
 * cm.c.
 */
#include "core/cm/parts.h"

#define RETRY_COUNT_MAX 7

static bool is_datagram(const struct cm_id *id)
{
	return id->qp_type == IBV_QPT_UD;
}

static struct map *ends(struct cm_host *cm, bool is_passive)
{
	return is_passive ? &cm->passive_ends : &cm->active_ends;
}

int cm_begin_connection(struct cm_id *id, uint64_t key, bool is_passive)
{
	if (map_put(ends(id->cm, is_passive), key, id) < 0)
		return -ENOMEM;
	id->connection.key = key;
	id->connection.is_passive = is_passive;
	return 0;
}

struct cm_id *cm_find_end(struct cm_host *cm, uint64_t key, bool is_passive)
{
	return map_get(ends(cm, is_passive), key);
}

/* A request that came again after the id had ended may have given its place to another id. */
static void forget_connection(struct cm_id *id)
{
	struct cm_connection *connection = &id->connection;

	if (cm_find_end(id->cm, connection->key, connection->is_passive) == id)
		map_remove(ends(id->cm, connection->is_passive), connection->key);
}

struct cm_id *cm_spawn(struct cm_id *listener, struct rdmasim_port *port, uint64_t key)
{
	struct cm_id *id = NULL;

	if (listener->backlog > 0 && listener->cm->events < CM_EVENTS_MAX)
		id = cm_create_id(listener->channel, &listener->owner, listener->port_space,
				  listener->qp_type);
	if (!id)
		return NULL;
	if (cm_begin_connection(id, key, true) < 0) {
		cm_destroy_id(id);
		return NULL;
	}
	cm_attach(id, port, listener->source.family == CM_AF_IB ? NULL : port->hw->netdev);
	id->state = ID_CONNECT;
	return id;
}

void cm_show_peer(const struct cm_id *id, struct cm_event *event, size_t offset, size_t len)
{
	const struct cm_terms *peer = &id->connection.peer;
	struct rdma_ucm_conn_param *shown;

	if (!event)
		return;
	shown = &event->body.param.conn;
	*shown = (struct rdma_ucm_conn_param){
		.qp_num = peer->param.qp_num,
		.private_data_len = len,
		.srq = peer->param.srq,
		.responder_resources = peer->param.initiator_depth,
		.initiator_depth = peer->param.responder_resources,
		.flow_control = peer->param.flow_control,
		.retry_count = peer->param.retry_count,
		.rnr_retry_count = peer->param.rnr_retry_count,
	};
	memcpy(shown->private_data, peer->param.private_data + offset, len);
	event->body.ece = peer->ece;
}

/* Keeps only what a message has room for. */
static void store_terms(struct cm_id *id, const struct rdma_ucm_conn_param *param,
			const struct rdma_ucm_ece *ece)
{
	struct rdma_ucm_conn_param *own = &id->connection.own.param;

	*own = *param;
	memset(own->private_data + own->private_data_len, 0,
	       sizeof(own->private_data) - own->private_data_len);
	own->qp_num &= QPN_MAX;
	own->qkey = id->source.family == CM_AF_IB ? param->qkey : 0;
	own->srq = param->srq != 0;
	own->flow_control &= 1;
	own->retry_count = MIN(param->retry_count, RETRY_COUNT_MAX);
	own->rnr_retry_count = MIN(param->rnr_retry_count, RETRY_COUNT_MAX);
	id->connection.own.ece = *ece;
	id->connection.own.ece.vendor_id &= VENDOR_ID_MASK;
}

static void put_ip(uint8_t field[IP_ADDRESS_SIZE], const union cm_address *address)
{
	if (address->family == AF_INET)
		memcpy(field + IP_ADDRESS_SIZE - IPV4_SIZE, &address->ip4.sin_addr, IPV4_SIZE);
	else
		memcpy(field, &address->ip6.sin6_addr, IP_ADDRESS_SIZE);
}

/* Puts the addresses before the program's private data. With AF_IB the program has done so. */
static int add_ip_header(const struct cm_id *id, struct rdma_ucm_conn_param *param, size_t room)
{
	struct ip_header header = {
		.ip_version = id->source.family == AF_INET ? IP_HEADER_V4 : IP_HEADER_V6,
		.source_port = htons(cm_address_port(&id->source)),
	};

	if (id->source.family == CM_AF_IB) {
		param->private_data[offsetof(struct ip_header, version)] = 0;
		return param->private_data_len > room ? -EINVAL : 0;
	}
	if (sizeof(header) + param->private_data_len > room)
		return -EINVAL;
	put_ip(header.source, &id->source);
	put_ip(header.destination, &id->destination);
	memmove(param->private_data + sizeof(header), param->private_data, param->private_data_len);
	memcpy(param->private_data, &header, sizeof(header));
	return 0;
}

static int send_request(struct cm_id *id)
{
	struct cm_message request = cm_message_from(id, is_datagram(id) ? CM_SIDR_REQ : CM_REQ);
	struct ib_uverbs_ah_attr ah;
	int ret;

	if (!is_datagram(id) && id->qp_type != IBV_QPT_RC && id->qp_type != IBV_QPT_UC &&
	    id->qp_type != IBV_QPT_XRC_SEND)
		return -EINVAL;
	ret = add_ip_header(id, &request.terms.param,
			    is_datagram(id) ? SIDR_REQ_DATA_SIZE : REQ_DATA_SIZE);
	if (ret < 0)
		return ret;
	if (cm_make_ah(id, &id->path, &ah) < 0 || cm_find_pkey(id->port, ntohs(id->path.pkey)) < 0)
		return -EINVAL;
	request.service = cm_service_of(id, &id->destination);
	request.qp_type = id->qp_type;
	request.ack_time = cm_ack_timeout(cm_ack_delay(id->port), id->path.packet_life_time);
	id->connection.ack_timeout = id->path.packet_life_time + 1;
	return cm_send_until_answered(id, PHASE_REQ_SENT, &request);
}

int cm_connect(struct cm_id *id, const struct rdma_ucm_conn_param *param,
	       const struct rdma_ucm_ece *ece)
{
	int ret;

	if (id->state != ID_ROUTE_RESOLVED)
		return -EINVAL;
	if (cm_begin_connection(id, ++id->cm->last_key, false) < 0)
		return -ENOMEM;
	store_terms(id, param, ece);
	cm_set_state(id, ID_CONNECT);
	ret = cm_is_iwarp(id->port) ? cm_iwarp_connect(id) : send_request(id);
	if (ret < 0) {
		forget_connection(id);
		cm_set_state(id, ID_ROUTE_RESOLVED);
	}
	return ret;
}

/* Enters @phase, and sends a message that carries nothing and asks for no answer. */
static void send_bare(struct cm_id *id, enum cm_phase phase, enum cm_message_kind kind)
{
	const struct cm_message message = cm_message_from(id, kind);

	cm_set_phase(id, phase);
	cm_send(id, &message);
}

static int send_sidr_reply(struct cm_id *id, enum sidr_status status, const uint8_t *data,
			   uint8_t len)
{
	struct cm_message reply = cm_message_from(id, CM_SIDR_REP);

	if (len > SIDR_REP_DATA_SIZE || id->connection.phase != PHASE_REQ_RECEIVED)
		return -EINVAL;
	reply.status = status;
	cm_set_private_data(&reply.terms.param, data, len);
	if (status == SIDR_SUCCESS) {
		id->qkey = reply.terms.param.qkey ?: cm_default_qkey(id);
		reply.terms.param.qkey = id->qkey;
	}
	cm_set_phase(id, PHASE_OVER);
	cm_send(id, &reply);
	return 0;
}

static int send_rejection(struct cm_id *id, enum cm_reject_reason reason, const uint8_t *data,
			  uint8_t len)
{
	struct cm_message rejection = cm_message_from(id, CM_REJ);
	const enum cm_phase phase = id->connection.phase;

	if (len > REJ_DATA_SIZE || phase < PHASE_REQ_SENT || phase > PHASE_REP_RECEIVED)
		return -EINVAL;
	rejection.status = reason;
	cm_set_private_data(&rejection.terms.param, data, len);
	cm_set_phase(id, phase == PHASE_REP_SENT ? PHASE_TIMEWAIT : PHASE_OVER);
	cm_send(id, &rejection);
	return 0;
}

int cm_reject(struct cm_id *id, enum cm_reject_reason reason, const uint8_t *data, uint8_t len)
{
	cm_deliver_early_request(id);
	if (cm_is_iwarp(id->port))
		return cm_iwarp_reject(id, data, len);
	if (is_datagram(id))
		return send_sidr_reply(id, SIDR_REJECT, data, len);
	return send_rejection(id, reason, data, len);
}

static int send_reply(struct cm_id *id)
{
	struct cm_message reply = cm_message_from(id, CM_REP);

	if (reply.terms.param.private_data_len > REP_DATA_SIZE ||
	    id->connection.phase != PHASE_REQ_RECEIVED)
		return -EINVAL;
	reply.terms.param.retry_count = 0; /* only a request has one */
	reply.ack_time = cm_ack_delay(id->port);
	return cm_send_until_answered(id, PHASE_REP_SENT, &reply);
}

static int send_acceptance(struct cm_id *id, bool has_terms)
{
	const struct rdma_ucm_conn_param *own = &id->connection.own.param;

	if (cm_is_iwarp(id->port))
		return has_terms ? cm_iwarp_accept(id) : -EINVAL;
	if (is_datagram(id))
		return send_sidr_reply(id, SIDR_SUCCESS, own->private_data, own->private_data_len);
	if (has_terms)
		return send_reply(id);
	if (id->connection.phase != PHASE_REP_RECEIVED)
		return -EINVAL;
	send_bare(id, PHASE_ESTABLISHED, CM_RTU);
	return 0;
}

int cm_accept(struct cm_id *id, const struct rdma_ucm_conn_param *param,
	      const struct rdma_ucm_ece *ece)
{
	int ret;

	if (id->state != ID_CONNECT)
		return -EINVAL;
	if (param && id->connection.phase == PHASE_REQ_RECEIVED) {
		store_terms(id, param, ece);
		cm_set_state(id, ID_CONNECT);
	}
	ret = send_acceptance(id, param != NULL);
	if (ret < 0)
		cm_reject(id, REJECT_BY_CONSUMER, NULL, 0);
	return ret;
}

int cm_disconnect(struct cm_id *id)
{
	const struct cm_message request = cm_message_from(id, CM_DREQ);

	if (id->connection.phase == PHASE_NONE)
		return id->state == ID_LISTEN && !cm_is_iwarp(id->port) ? 0 : -EINVAL;
	if (id->connection.phase == PHASE_DREQ_RECEIVED)
		send_bare(id, PHASE_TIMEWAIT, CM_DREP);
	if (id->connection.phase != PHASE_ESTABLISHED)
		return 0;
	if (!cm_is_iwarp(id->port))
		return cm_send_until_answered(id, PHASE_DREQ_SENT, &request);
	cm_iwarp_close(id);
	return 0;
}

/* Data has come before the RTU, which may have been lost. */
int cm_notify(struct cm_id *id, uint32_t qp_event)
{
	if (id->connection.phase == PHASE_NONE)
		return -EINVAL;
	if (cm_is_iwarp(id->port))
		return 0;
	if (qp_event != IBV_EVENT_COMM_EST)
		return -EINVAL;
	if (id->connection.phase != PHASE_REP_SENT)
		return id->connection.phase == PHASE_ESTABLISHED ? -EISCONN : -EINVAL;
	cm_set_phase(id, PHASE_ESTABLISHED);
	cm_post(id, CM_ESTABLISHED, 0);
	return 0;
}

static void take_leave(struct cm_id *id)
{
	const enum cm_phase phase = id->connection.phase;

	if (cm_is_iwarp(id->port))
		cm_iwarp_close(id);
	else if (is_datagram(id))
		send_sidr_reply(id, SIDR_REJECT, NULL, 0);
	else if (phase == PHASE_ESTABLISHED)
		send_bare(id, PHASE_OVER, CM_DREQ);
	else if (phase == PHASE_DREQ_RECEIVED)
		send_bare(id, PHASE_OVER, CM_DREP);
	else
		send_rejection(id, phase == PHASE_REQ_SENT ? REJECT_TIMEOUT : REJECT_BY_CONSUMER,
			       NULL, 0);
}

void cm_end_connection(struct cm_id *id)
{
	cm_deliver_early_request(id);
	if (id->connection.phase > PHASE_OVER) {
		take_leave(id);
		cm_set_phase(id, PHASE_OVER);
	}
	forget_connection(id);
}
