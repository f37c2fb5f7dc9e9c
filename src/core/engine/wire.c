/* Between two QPs: finding the one that a slice is for, and whether its reply finds the way back.
 */
#include "core/engine/parts.h"
#include "model/message_plans.h"

#define QKEY_FROM_QP 0x80000000U /* a request with this bit uses its QP's own Q_Key */

static bool receives(const struct verbs_qp *qp)
{
	return qp->attr.qp_state >= IBV_QPS_RTR && qp->attr.qp_state != IBV_QPS_ERR;
}

static bool has_qkey(const struct verbs_qp *qp, const struct slice *slice)
{
	const uint32_t qkey = slice->work->remote_qkey;

	return qp->attr.qkey == (qkey & QKEY_FROM_QP ? slice->sender->attr.qkey : qkey);
}

/* A connected QP takes packets only from the address that it sends to. */
static bool is_from_peer(const struct verbs_qp *qp, const struct slice *slice)
{
	struct route back;

	return route_start(qp, &qp->attr.ah_attr, &back) && route_leads_to(&back, slice->sender);
}

static bool admits(struct verbs_qp *qp, const struct slice *slice)
{
	if (qp->type != slice->sender->type || !receives(qp))
		return false;
	if (!route_shares_partition(&slice->route, qp)) {
		verbs_count_incident(qp, INCIDENT_BAD_PKEY);
		return false;
	}
	if (qp->type != IBV_QPT_UD)
		return is_from_peer(qp, slice);
	if (!has_qkey(qp, slice)) {
		verbs_count_incident(qp, INCIDENT_BAD_QKEY);
		return false;
	}
	return true;
}

static struct verbs_qp *find_addressee(const struct slice *slice)
{
	const uint32_t number = slice->sender->type == IBV_QPT_UD ? slice->work->remote_qpn :
								    slice->sender->attr.dest_qp_num;

	id_table_each(struct verbs_qp, qp, multimap_get(&engine_of(slice->sender)->qps, number))
		if (route_leads_to(&slice->route, qp))
			return qp;
	return NULL;
}

static bool blocks_own_multicast(const struct verbs_qp *qp, const struct slice *slice)
{
	return qp == slice->sender && (qp->create_flags & IBV_QP_CREATE_BLOCK_SELF_MCAST_LB);
}

/* The packet passes a port once, however many of the port's QPs get a copy. */
static void carry_to_members(struct rdmasim_device *dev, const struct slice *slice)
{
	uint8_t counted[PORTS_MAX + 1] = { 0 };

	vec_each(member, &dev->verbs->memberships) {
		struct verbs_qp *qp = member->qp;

		if (!engine_takes_packets(qp) || blocks_own_multicast(qp, slice) ||
		    !route_leads_to_member(&slice->route, member) || !admits(qp, slice))
			continue;
		if (!counted[qp->attr.port_num])
			verbs_count_packets(qp, RX, &slice->run);
		counted[qp->attr.port_num] = true;
		responder_take(qp, slice);
	}
}

static void carry_to_group(const struct slice *slice)
{
	vec_each(dev, &slice->sender->object.context->host->devices)
		if ((*dev)->verbs)
			carry_to_members(*dev, slice);
}

/* Nobody answers an unreliable service, so its packets count whatever becomes of them. */
static void carry_unreliably(const struct slice *slice, struct verbs_qp *qp)
{
	verbs_count_packets(slice->sender, TX, &slice->run);
	if (slice->run.multicast) {
		carry_to_group(slice);
		return;
	}
	if (qp && admits(qp, slice)) {
		verbs_count_packets(qp, RX, &slice->run);
		responder_take(qp, slice);
	}
}

static void count_both_ends(struct verbs_qp *from, struct verbs_qp *to,
			    const struct packet_run *run)
{
	verbs_count_packets(from, TX, run);
	verbs_count_packets(to, RX, run);
}

/* A read or an atomic is one packet without a payload, and its data comes in the response. */
static void count_exchange(const struct slice *slice, struct verbs_qp *responder)
{
	struct packet_run request = slice->run, response = slice->run;

	if (!work_fetches(slice->work)) {
		count_both_ends(slice->sender, responder, &request);
		return;
	}
	request.packets = 1;
	request.bytes = 0;
	request.ends = true;
	if (request.starts)
		count_both_ends(slice->sender, responder, &request);
	response.kind = request.kind == MESSAGE_READ_REQUEST ? MESSAGE_READ_RESPONSE :
							       MESSAGE_ATOMIC_RESPONSE;
	count_both_ends(responder, slice->sender, &response);
}

/* A slice counts once, when the responder accepts it. So no retry changes the totals. */
static struct reply carry_reliably(const struct slice *slice, struct verbs_qp *qp)
{
	struct reply reply;
	uint32_t expected;

	if (!qp || !admits(qp, slice))
		return (struct reply){ .kind = REPLY_NONE };
	expected = qp->attr.rq_psn;
	reply = responder_take(qp, slice);
	if (qp->attr.rq_psn != expected)
		count_exchange(slice, qp);
	if (qp->attr.dest_qp_num != slice->sender->number)
		return (struct reply){ .kind = REPLY_NONE };
	return reply;
}

static struct message_end end_at(const struct verbs_qp *qp)
{
	if (!qp)
		return (struct message_end){ 0 };
	return (struct message_end){ .port = verbs_qp_port(qp)->hw, .qpn = qp->number };
}

/* A message passes the gate once, however often it is tried. */
static bool may_leave(const struct slice *slice, const struct verbs_qp *addressee)
{
	struct requester *requester = &slice->sender->engine->requester;

	if (!slice->run.starts || requester->is_admitted)
		return true;
	requester->is_admitted = message_plans_admit(end_at(slice->sender), end_at(addressee));
	return requester->is_admitted;
}

struct reply wire_carry(struct slice *slice)
{
	struct verbs_qp *sender = slice->sender;
	const struct ibv_ah_attr *path = sender->type == IBV_QPT_UD ? &slice->work->path :
								      &sender->attr.ah_attr;
	struct verbs_qp *addressee;

	if (!route_start(sender, path, &slice->route))
		return (struct reply){ .kind = REPLY_NONE };
	slice->run.header = slice->route.header;
	slice->run.service_level = path->sl;
	slice->run.traffic_class = path->grh.traffic_class;
	addressee = find_addressee(slice);
	if (!may_leave(slice, addressee))
		return (struct reply){ .kind = REPLY_HELD };
	if (sender->type == IBV_QPT_RC)
		return carry_reliably(slice, addressee);
	carry_unreliably(slice, addressee);
	return (struct reply){ .kind = REPLY_NONE };
}
