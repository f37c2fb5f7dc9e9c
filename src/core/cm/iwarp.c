/*
 * Connections on iWARP, which are TCP's: no management datagram is sent or counted, private data
 * keeps its length, statuses are errnos, and the driver moves the QPs from state to state.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/iwcm.c and sw/siw/siw_cm.c.
 */
#include "core/cm/parts.h"
#include "core/verbs/verbs.h"

static struct verbs_qp *qp_of(const struct cm_id *id)
{
	return verbs_find_qp(id->port->dev, id->connection.own.param.qp_num);
}

/* Returns NULL if the other end has gone. */
static struct cm_id *peer_of(const struct cm_id *id)
{
	return cm_find_end(id->cm, id->connection.key, !id->connection.is_passive);
}

/* The event has the peer's private data if @with_data, and its depths, but nothing of its QP. */
static void show_peer(const struct cm_id *id, struct cm_event *event, bool with_data)
{
	const struct rdma_ucm_conn_param *peer = &id->connection.peer.param;

	if (!event)
		return;
	event->body.param.conn.initiator_depth = peer->responder_resources;
	event->body.param.conn.responder_resources = peer->initiator_depth;
	if (with_data)
		cm_set_private_data(&event->body.param.conn, peer->private_data,
				    peer->private_data_len);
}

static struct cm_event *fail(struct cm_id *id, enum cm_event_type type, int status)
{
	cm_set_phase(id, PHASE_OVER);
	return cm_post(id, type, status);
}

static bool request(struct cm_id *id, struct rdmasim_port *port)
{
	const uint64_t service = cm_service_of(id, &id->destination);
	struct cm_id *listener, *passive = NULL;
	struct cm_event *event;
	bool is_served;

	listener = cm_find_listener(id->cm, port, service, &id->destination, &is_served);
	if (listener)
		passive = cm_spawn(listener, port, id->connection.key);
	if (!passive)
		return false;
	event = cm_post_request(listener, passive);
	if (!event) {
		cm_destroy_id(passive);
		return false;
	}
	passive->source = id->destination;
	passive->destination = id->source;
	passive->destination_gid = id->source_gid;
	passive->connection.peer = id->connection.own;
	cm_set_phase(passive, PHASE_REQ_RECEIVED);
	cm_list_on(passive, port->dev);
	show_peer(passive, event, true);
	return true;
}

int cm_iwarp_connect(struct cm_id *id)
{
	struct rdmasim_port *port = cm_port_at(id->cm, id->peer);

	if (!qp_of(id))
		return -EINVAL;
	cm_set_phase(id, PHASE_REQ_SENT);
	if (port && !cm_reaches(id->port, port))
		fail(id, CM_UNREACHABLE, -ETIMEDOUT);
	else if (!port || !cm_is_iwarp(port) || !request(id, port))
		fail(id, CM_REJECTED, -ECONNREFUSED);
	return 0;
}

static void establish(struct cm_id *id)
{
	struct verbs_qp *qp = qp_of(id);

	if (qp && qp->attr.qp_state < IBV_QPS_RTS)
		verbs_set_qp_state(qp, IBV_QPS_RTS);
	cm_set_phase(id, PHASE_ESTABLISHED);
	show_peer(id, cm_post(id, CM_ESTABLISHED, 0), !id->connection.is_passive);
}

int cm_iwarp_accept(struct cm_id *id)
{
	struct cm_id *active = peer_of(id);

	if (id->connection.phase != PHASE_REQ_RECEIVED || !qp_of(id))
		return -EINVAL;
	if (!active || !cm_reaches(id->port, active->port))
		return -ECONNRESET;
	active->connection.peer = id->connection.own;
	establish(id);
	establish(active);
	return 0;
}

int cm_iwarp_reject(struct cm_id *id, const uint8_t *data, uint8_t len)
{
	struct cm_id *active = peer_of(id);
	struct cm_event *event = NULL;

	if (id->connection.phase != PHASE_REQ_RECEIVED)
		return -EINVAL;
	cm_set_phase(id, PHASE_OVER);
	if (active && active->state == ID_CONNECT)
		event = fail(active, CM_REJECTED, -ECONNRESET);
	if (event)
		cm_set_private_data(&event->body.param.conn, data, len);
	return 0;
}

static void close_end(struct cm_id *id)
{
	struct verbs_qp *qp = qp_of(id);

	if (qp && qp->attr.qp_state != IBV_QPS_ERR)
		verbs_set_qp_state(qp, IBV_QPS_ERR);
	cm_set_phase(id, PHASE_OVER);
	if (id->state == ID_CONNECT)
		cm_post(id, CM_DISCONNECTED, 0);
}

void cm_iwarp_close(struct cm_id *id)
{
	struct cm_id *peer = peer_of(id);

	if (id->connection.phase != PHASE_ESTABLISHED) {
		cm_iwarp_reject(id, NULL, 0);
		return;
	}
	close_end(id);
	if (peer)
		close_end(peer);
}
