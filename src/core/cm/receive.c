/*
 * What each message does when it arrives. No id is freed here, other than a new one that cannot be
 * announced. Observable behaviour follows Linux 6.12, drivers/infiniband/core/cm.c and cma.c.
 */
#include <endian.h>

#include "core/cm/parts.h"

struct arrival {
	struct rdmasim_port *port, *sender;
	const struct cm_message *message;
	struct cm_id *id; /* this end of the connection, or NULL */
	enum cm_phase phase; /* that of @id, or PHASE_NONE */
};

static void count_duplicate(const struct arrival *at)
{
	at->port->cm_counters[CM_DUPLICATES][at->message->kind]++;
}

static void answer(const struct arrival *at, enum cm_message_kind kind, uint32_t status)
{
	cm_answer(at->port, at->sender, at->message, kind, status);
}

static void refuse_request(const struct arrival *at, bool is_served)
{
	if (at->message->kind == CM_SIDR_REQ)
		answer(at, CM_SIDR_REP, is_served ? SIDR_REJECT : SIDR_UNSUPPORTED);
	else
		answer(at, CM_REJ, is_served ? REJECT_BY_CONSUMER : REJECT_INVALID_SERVICE);
}

static union cm_address read_ip(const struct arrival *at, uint8_t version, const uint8_t *bytes,
				uint16_t port)
{
	union cm_address address = { .ib.family = version == IP_HEADER_V4 ? AF_INET : AF_INET6 };
	const struct netdev *netdev = at->port->hw->netdev;
	union ibv_gid gid;

	memcpy(gid.raw, bytes, sizeof(gid.raw));
	cm_address_set_gid(&address, &gid);
	cm_address_set_port(&address, port);
	if (cm_address_is_link_local(&address) && netdev)
		address.ip6.sin6_scope_id = netdev->config->index;
	return address;
}

/*
 * Leaves both addresses without a family unless the request names IP addresses that can have come
 * over the port's netdev. A loopback address cannot.
 */
static void read_addresses(const struct arrival *at, union cm_address *local,
			   union cm_address *remote)
{
	const struct netdev *netdev = at->port->hw->netdev;
	struct ip_header header;

	memcpy(&header, at->message->terms.param.private_data, sizeof(header));
	if (header.ip_version != IP_HEADER_V4 && header.ip_version != IP_HEADER_V6)
		return;
	*local = read_ip(at, header.ip_version, header.destination, (uint16_t)at->message->service);
	*remote = read_ip(at, header.ip_version, header.source, ntohs(header.source_port));
	if (!netdev || !cm_netdev_is_up(netdev) || cm_address_is_any(local) ||
	    cm_address_is_any(remote))
		local->family = 0;
}

static union cm_address ib_address_on(const struct ib_user_path_rec *path, const union ibv_gid *gid)
{
	return (union cm_address){ .ib = { .family = CM_AF_IB,
					   .pkey = path->pkey,
					   .flow_info = path->flow_label,
					   .gid = *gid } };
}

static void adopt_request(struct cm_id *id, const struct arrival *at)
{
	const struct cm_message *request = at->message;

	id->qp_type = request->qp_type == IBV_QPT_XRC_SEND ? IBV_QPT_XRC_RECV : request->qp_type;
	id->peer = cm_station_of(at->sender);
	id->path = cm_reverse_path(&request->path);
	id->path.packet_life_time = request->ack_time > 0 ? request->ack_time - 1 : 0;
	id->has_path = request->kind == CM_REQ;
	memcpy(id->source_gid.raw, id->path.sgid, sizeof(id->source_gid.raw));
	memcpy(id->destination_gid.raw, id->path.dgid, sizeof(id->destination_gid.raw));
	id->pkey = ntohs(id->path.pkey);
	id->connection.peer = request->terms;
	id->connection.ack_timeout = id->path.packet_life_time + 1;
}

static bool announce_request(struct cm_id *listener, struct cm_id *id)
{
	const size_t offset = id->source.family == CM_AF_IB ? 0 : sizeof(struct ip_header);
	struct cm_event *event = cm_post_request(listener, id);
	struct rdma_ucm_ud_param *shown;

	if (!event)
		return false;
	cm_set_phase(id, PHASE_REQ_RECEIVED);
	cm_list_on(id, id->port->dev);
	if (id->qp_type != IBV_QPT_UD) {
		cm_show_peer(id, event, offset, REQ_DATA_SIZE - offset);
		return true;
	}
	shown = &event->body.param.ud;
	shown->private_data_len = SIDR_REQ_DATA_SIZE - offset;
	memcpy(shown->private_data, id->connection.peer.param.private_data + offset,
	       shown->private_data_len);
	return true;
}

/* Returns false if there is no room for the request. */
static bool take_request(const struct arrival *at, struct cm_id *listener,
			 const union cm_address *local, const union cm_address *remote)
{
	struct cm_id *id = cm_spawn(listener, at->port, at->message->key);

	if (!id)
		return false;
	adopt_request(id, at);
	if (listener->source.family == CM_AF_IB) {
		id->source = ib_address_on(&id->path, &id->source_gid);
		id->source.ib.service = htobe64(at->message->service);
		id->source.ib.service_mask = UINT64_MAX;
		id->destination = ib_address_on(&id->path, &id->destination_gid);
	} else {
		id->source = *local;
		id->destination = *remote;
	}
	if (announce_request(listener, id))
		return true;
	cm_destroy_id(id);
	return false;
}

static bool takes_qp_type(const struct cm_id *listener, uint8_t asked)
{
	const uint8_t own = asked == IBV_QPT_XRC_SEND ? IBV_QPT_XRC_RECV : asked;

	return !listener->qp_type || listener->qp_type == own;
}

static void receive_request(const struct arrival *at)
{
	const struct cm_message *request = at->message;
	union cm_address local = { 0 }, remote = { 0 };
	struct cm_id *listener;
	bool is_served;

	if (at->phase > PHASE_OVER && at->phase != PHASE_TIMEWAIT) {
		count_duplicate(at);
		if (request->kind == CM_REQ && at->phase == PHASE_REQ_RECEIVED)
			answer(at, CM_MRA, 0);
		return;
	}
	read_addresses(at, &local, &remote);
	listener = cm_find_listener(at->port->dev->host->cm, at->port, request->service, &local,
				    &is_served);
	if (!listener || !takes_qp_type(listener, request->qp_type)) {
		refuse_request(at, is_served);
		return;
	}
	/* A REQ that finds the backlog full gets no answer, so that its sender tries again. */
	if (!take_request(at, listener, &local, &remote) && request->kind == CM_SIDR_REQ)
		refuse_request(at, true);
}

static void receive_mra(const struct arrival *at)
{
	if (at->phase != PHASE_REQ_SENT && at->phase != PHASE_REP_SENT)
		return;
	if (at->id->connection.answer_is_promised)
		count_duplicate(at);
	else
		cm_wait_longer(at->id);
}

static void receive_rejection(const struct arrival *at)
{
	struct cm_event *event = NULL;

	if (at->phase < PHASE_REQ_SENT || at->phase > PHASE_DREQ_SENT)
		return;
	cm_set_phase(at->id, at->phase <= PHASE_REP_SENT ? PHASE_OVER : PHASE_TIMEWAIT);
	if (at->id->state == ID_CONNECT)
		event = cm_post(at->id, CM_REJECTED, (int)at->message->status);
	if (event)
		cm_set_private_data(&event->body.param.conn, at->message->terms.param.private_data,
				    REJ_DATA_SIZE);
}

static void receive_reply(const struct arrival *at)
{
	struct cm_id *id = at->id;

	if (at->phase == PHASE_REQ_SENT) {
		id->connection.peer = at->message->terms;
		id->connection.ack_timeout =
			cm_ack_timeout(at->message->ack_time, id->path.packet_life_time);
		cm_set_phase(id, PHASE_REP_RECEIVED);
		cm_show_peer(id, cm_post(id, CM_CONNECT_RESPONSE, 0), 0, REP_DATA_SIZE);
		return;
	}
	if (at->phase < PHASE_REP_RECEIVED)
		return;
	count_duplicate(at);
	if (at->phase == PHASE_REP_RECEIVED)
		answer(at, CM_MRA, 0);
	else if (at->phase == PHASE_ESTABLISHED)
		answer(at, CM_RTU, 0);
}

static void receive_rtu(const struct arrival *at)
{
	if (at->phase == PHASE_REP_SENT) {
		cm_set_phase(at->id, PHASE_ESTABLISHED);
		cm_post(at->id, CM_ESTABLISHED, 0);
	} else if (at->id) {
		count_duplicate(at);
	}
}

void cm_report_disconnection(struct cm_id *id, int status)
{
	if (id->state != ID_CONNECT)
		return;
	cm_set_state(id, ID_DISCONNECT);
	cm_post(id, CM_DISCONNECTED, status);
}

static void receive_dreq(const struct arrival *at)
{
	switch (at->phase) {
	case PHASE_REP_SENT:
	case PHASE_ESTABLISHED:
	case PHASE_DREQ_SENT:
		cm_set_phase(at->id, PHASE_DREQ_RECEIVED);
		cm_report_disconnection(at->id, 0);
		break;
	case PHASE_DREQ_RECEIVED:
		count_duplicate(at);
		break;
	case PHASE_NONE:
	case PHASE_TIMEWAIT:
		count_duplicate(at);
		answer(at, CM_DREP, 0);
		break;
	default:
		break;
	}
}

static void receive_drep(const struct arrival *at)
{
	if (at->phase != PHASE_DREQ_SENT && at->phase != PHASE_DREQ_RECEIVED)
		return;
	cm_set_phase(at->id, PHASE_TIMEWAIT);
	cm_report_disconnection(at->id, 0);
}

static struct cm_event *post_sidr_outcome(struct cm_id *id, const struct cm_message *reply)
{
	const struct rdma_ucm_conn_param *given = &reply->terms.param;
	struct cm_event *event;

	if (reply->status != SIDR_SUCCESS)
		return cm_post(id, CM_UNREACHABLE, (int)reply->status);
	if (id->qkey && id->qkey != given->qkey)
		return cm_post(id, CM_ADDR_ERROR, -EINVAL);
	id->qkey = given->qkey;
	event = cm_post(id, CM_ESTABLISHED, 0);
	if (event) {
		event->body.param.ud.qp_num = given->qp_num;
		event->body.param.ud.qkey = given->qkey;
		cm_make_ah(id, &id->path, &event->body.param.ud.ah_attr);
	}
	return event;
}

static void receive_sidr_reply(const struct arrival *at)
{
	struct cm_event *event;

	if (at->phase != PHASE_REQ_SENT)
		return;
	cm_set_phase(at->id, PHASE_OVER);
	event = post_sidr_outcome(at->id, at->message);
	if (!event)
		return;
	event->body.param.ud.private_data_len = SIDR_REP_DATA_SIZE;
	memcpy(event->body.param.ud.private_data, at->message->terms.param.private_data,
	       SIDR_REP_DATA_SIZE);
}

void cm_receive(struct rdmasim_port *port, struct rdmasim_port *sender,
		const struct cm_message *message)
{
	static void (*const handlers[])(const struct arrival *at) = {
		[CM_REQ] = receive_request,
		[CM_MRA] = receive_mra,
		[CM_REJ] = receive_rejection,
		[CM_REP] = receive_reply,
		[CM_RTU] = receive_rtu,
		[CM_DREQ] = receive_dreq,
		[CM_DREP] = receive_drep,
		[CM_SIDR_REQ] = receive_request,
		[CM_SIDR_REP] = receive_sidr_reply,
	};
	struct arrival at = { .port = port, .sender = sender, .message = message };

	at.id = cm_find_end(port->dev->host->cm, message->key, !message->from_passive);
	if (at.id)
		at.phase = at.id->connection.phase;
	handlers[message->kind](&at);
}
