/*
 * Changing a QP's state and attributes. Observable behaviour follows Linux 6.12: modify_qp() in
 * drivers/infiniband/core/uverbs_cmd.c, ib_modify_qp_is_ok() in verbs.c, and the drivers.
 */
#include "core/qp_counter.h"
#include "core/verbs/engine.h"
#include "core/verbs/parts.h"

#define STANDARD_ATTRIBUTES ((IBV_QP_DEST_QPN << 1) - 1)
#define CONTROLLED_QKEY 0x80000000U
#define TIMER_MAX 31
#define RETRIES_MAX 7

enum service { RC = BIT(0), UC = BIT(1), UD = BIT(2), SRD = BIT(3) };

#define CONNECTED (RC | UC)
#define DATAGRAM (UD | SRD)
#define PLACE (IBV_QP_PKEY_INDEX | IBV_QP_PORT)
#define PEER (IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN)
#define REQUESTER (IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC)
#define RESPONDER (IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)
#define WHILE_CONNECTED (IBV_QP_ACCESS_FLAGS | IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE)

/* The attributes of a transition are those of all the rows that apply to it. */
static const struct {
	uint32_t from; /* bit n stands for state n */
	enum ibv_qp_state to;
	enum service services;
	uint32_t required, optional;
} transitions[] = {
#define FROM(state) BIT(IBV_QPS_##state)
#define FROM_READY (FROM(RTR) | FROM(RTS) | FROM(SQD))
	{ ~0U, IBV_QPS_RESET, CONNECTED | DATAGRAM, 0, 0 },
	{ ~FROM(RESET), IBV_QPS_ERR, CONNECTED | DATAGRAM, 0, 0 },

	{ FROM(RESET), IBV_QPS_INIT, CONNECTED, PLACE | IBV_QP_ACCESS_FLAGS, 0 },
	{ FROM(RESET), IBV_QPS_INIT, DATAGRAM, PLACE | IBV_QP_QKEY, 0 },
	{ FROM(INIT), IBV_QPS_INIT, CONNECTED, 0, PLACE | IBV_QP_ACCESS_FLAGS },
	{ FROM(INIT), IBV_QPS_INIT, DATAGRAM, 0, PLACE | IBV_QP_QKEY },

	{ FROM(INIT), IBV_QPS_RTR, CONNECTED, PEER,
	  IBV_QP_ALT_PATH | IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX },
	{ FROM(INIT), IBV_QPS_RTR, RC, RESPONDER, 0 },
	{ FROM(INIT), IBV_QPS_RTR, DATAGRAM, 0, IBV_QP_PKEY_INDEX | IBV_QP_QKEY },

	{ FROM(RTR), IBV_QPS_RTS, CONNECTED | DATAGRAM, IBV_QP_SQ_PSN, 0 },
	{ FROM(RTR), IBV_QPS_RTS, RC, REQUESTER, 0 },
	{ FROM(RTR), IBV_QPS_RTS, SRD, 0, IBV_QP_RNR_RETRY },
	{ FROM_READY, IBV_QPS_RTS, CONNECTED, 0, IBV_QP_CUR_STATE | WHILE_CONNECTED },
	{ FROM_READY, IBV_QPS_RTS, RC, 0, IBV_QP_MIN_RNR_TIMER },
	{ FROM_READY | FROM(SQE), IBV_QPS_RTS, DATAGRAM, 0, IBV_QP_CUR_STATE | IBV_QP_QKEY },
	{ FROM(SQE), IBV_QPS_RTS, UC, 0, IBV_QP_CUR_STATE | IBV_QP_ACCESS_FLAGS },

	{ FROM(RTS), IBV_QPS_SQD, CONNECTED | DATAGRAM, 0, IBV_QP_EN_SQD_ASYNC_NOTIFY },
	{ FROM(SQD), IBV_QPS_SQD, CONNECTED, 0, IBV_QP_AV | IBV_QP_PKEY_INDEX | WHILE_CONNECTED },
	{ FROM(SQD), IBV_QPS_SQD, RC, 0, IBV_QP_PORT | REQUESTER | RESPONDER },
	{ FROM(SQD), IBV_QPS_SQD, DATAGRAM, 0, IBV_QP_PKEY_INDEX | IBV_QP_QKEY },
#undef FROM_READY
#undef FROM
};

/* A request to change a QP, as its checks complete it. */
struct modification {
	struct verbs_qp *qp;
	struct rdmasim_device *dev;
	struct ibv_qp_attr attr; /* its qp_state and port_num are always the QP's next */
	uint32_t mask;
};

static enum service service_of(const struct verbs_qp *qp)
{
	switch (qp->type) {
	case IBV_QPT_RC:
		return RC;
	case IBV_QPT_UC:
		return UC;
	case IBV_QPT_UD:
		return UD;
	default:
		return SRD;
	}
}

static bool has(const struct modification *change, uint32_t attribute)
{
	return change->mask & attribute;
}

static bool fits_transition(const struct modification *change)
{
	const struct verbs_qp *qp = change->qp;
	uint32_t required = 0, optional = IBV_QP_STATE;
	bool exists = false;

	for (size_t i = 0; i < ARRAY_SIZE(transitions); i++) {
		if (!(transitions[i].from & BIT(qp->attr.qp_state)) ||
		    transitions[i].to != change->attr.qp_state ||
		    !(transitions[i].services & service_of(qp)))
			continue;
		exists = true;
		required |= transitions[i].required;
		optional |= transitions[i].optional;
	}
	return exists && (change->mask & required) == required &&
		!(change->mask & ~(required | optional));
}

/* What the core checks before it asks the driver. */

static int check_ports(struct modification *change)
{
	struct ibv_qp_attr *attr = &change->attr;

	if (has(change, IBV_QP_PORT) && !device_port(change->dev, attr->port_num))
		return -EINVAL;
	if (has(change, IBV_QP_ALT_PATH) && attr->alt_port_num != attr->alt_ah_attr.port_num)
		return -EINVAL;
	if (!has(change, IBV_QP_AV))
		return 0;
	if (has(change, IBV_QP_STATE) && attr->qp_state == IBV_QPS_RTR)
		return attr->ah_attr.port_num == change->qp->attr.port_num ? 0 : -EINVAL;
	if (has(change, IBV_QP_PORT) && attr->port_num != attr->ah_attr.port_num)
		return -EINVAL;
	/* A later path takes the QP to its port. */
	change->mask |= IBV_QP_PORT;
	attr->port_num = attr->ah_attr.port_num;
	return 0;
}

static bool is_infiniband(struct rdmasim_device *dev, uint32_t number)
{
	const struct rdmasim_port *port = device_port(dev, number);

	return port && protocol_is_infiniband(port->fixed.protocol);
}

static int check_paths(struct modification *change)
{
	struct ibv_qp_attr *attr = &change->attr;
	int ret = 0;

	if (has(change, IBV_QP_AV))
		ret = verbs_check_path(change->dev, &attr->ah_attr);
	if (ret == 0 && has(change, IBV_QP_AV) && (service_of(change->qp) & CONNECTED))
		ret = verbs_resolve_path(change->dev, &attr->ah_attr);
	if (ret < 0 || !has(change, IBV_QP_ALT_PATH))
		return ret;
	ret = verbs_check_path(change->dev, &attr->alt_ah_attr);
	if (ret < 0)
		return ret;
	if (!is_infiniband(change->dev, attr->port_num) ||
	    !is_infiniband(change->dev, attr->alt_port_num))
		return -EINVAL;
	return 0;
}

static int check_as_core(const struct call *call, struct modification *change)
{
	int ret = check_ports(change);

	if (ret < 0)
		return ret;
	if ((unsigned int)change->attr.qp_state > IBV_QPS_ERR)
		return -EINVAL;
	if (has(change, IBV_QP_QKEY) && (change->attr.qkey & CONTROLLED_QKEY) &&
	    !change->dev->host->privileged_qkey && !call->who.admin)
		return -EPERM;
	return check_paths(change);
}

/* What drivers check. */

static bool values_fit(const struct modification *change)
{
	const struct verbs_limits *limits = verbs_limits_of(change->dev);
	const struct ibv_qp_attr *attr = &change->attr;

	if (has(change, IBV_QP_PATH_MTU) &&
	    (attr->path_mtu < IBV_MTU_256 || attr->path_mtu > IBV_MTU_4096))
		return false;
	if (has(change, IBV_QP_MAX_QP_RD_ATOMIC) &&
	    attr->max_rd_atomic > limits->max_qp_init_rd_atom)
		return false;
	return !has(change, IBV_QP_CUR_STATE) || attr->cur_qp_state == change->qp->attr.qp_state;
}

static bool passes_loose_checks(const struct modification *change)
{
	const uint32_t access = ACCESS_KNOWN & ~verbs_rules_of(change->dev)->refused_access;
	const struct ibv_qp_attr *attr = &change->attr;

	if (has(change, IBV_QP_ACCESS_FLAGS) &&
	    (!(service_of(change->qp) & CONNECTED) || (attr->qp_access_flags & ~access)))
		return false;
	if (has(change, IBV_QP_TIMEOUT) && attr->timeout > TIMER_MAX)
		return false;
	return !has(change, IBV_QP_STATE) || fits_transition(change);
}

static bool passes_strict_checks(const struct modification *change)
{
	const struct rdmasim_port *port = device_port(change->dev, change->attr.port_num);
	const struct ibv_qp_attr *attr = &change->attr;

	if (!fits_transition(change))
		return false;
	if (has(change, IBV_QP_PKEY_INDEX) && attr->pkey_index &&
	    !(port && attr->pkey_index < port->fixed.pkey_table_size))
		return false;
	return !has(change, IBV_QP_MAX_DEST_RD_ATOMIC) ||
		attr->max_dest_rd_atomic <= verbs_limits_of(change->dev)->max_qp_rd_atom;
}

static int check_as_driver(const struct modification *change)
{
	const struct ibv_qp_attr *now = &change->qp->attr;
	const enum ibv_qp_state next = change->attr.qp_state;

	if (change->mask & ~STANDARD_ATTRIBUTES)
		return -EOPNOTSUPP;
	if (!values_fit(change))
		return -EINVAL;
	/* iWARP has states of its own, and none of InfiniBand's attributes. */
	if (change->dev->attr.node_type == RDMASIM_NODE_RNIC)
		return 0;
	if (now->qp_state == IBV_QPS_SQD && now->sq_draining && has(change, IBV_QP_STATE) &&
	    next != IBV_QPS_ERR && next != IBV_QPS_RESET)
		return -EINVAL;
	if (verbs_rules_of(change->dev)->checks_loosely)
		return passes_loose_checks(change) ? 0 : -EINVAL;
	return passes_strict_checks(change) ? 0 : -EINVAL;
}

/* Storing. */

#define MEMBER(attribute, name)                                         \
	{                                                               \
		IBV_QP_##attribute, offsetof(struct ibv_qp_attr, name), \
			sizeof((struct ibv_qp_attr){ 0 }.name)          \
	}

static const struct {
	uint32_t attribute;
	size_t offset, size;
} members[] = {
	MEMBER(EN_SQD_ASYNC_NOTIFY, en_sqd_async_notify),
	MEMBER(ACCESS_FLAGS, qp_access_flags),
	MEMBER(PKEY_INDEX, pkey_index),
	MEMBER(PORT, port_num),
	MEMBER(QKEY, qkey),
	MEMBER(AV, ah_attr),
	MEMBER(PATH_MTU, path_mtu),
	MEMBER(TIMEOUT, timeout),
	MEMBER(RETRY_CNT, retry_cnt),
	MEMBER(RNR_RETRY, rnr_retry),
	MEMBER(RQ_PSN, rq_psn),
	MEMBER(MAX_QP_RD_ATOMIC, max_rd_atomic),
	MEMBER(ALT_PATH, alt_ah_attr),
	MEMBER(ALT_PATH, alt_pkey_index),
	MEMBER(ALT_PATH, alt_port_num),
	MEMBER(ALT_PATH, alt_timeout),
	MEMBER(MIN_RNR_TIMER, min_rnr_timer),
	MEMBER(SQ_PSN, sq_psn),
	MEMBER(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic),
	MEMBER(PATH_MIG_STATE, path_mig_state),
	MEMBER(DEST_QPN, dest_qp_num),
};

/* Adapters keep the logarithm of how many reads may be outstanding. */
static uint8_t round_depth(uint8_t depth)
{
	return depth ? MIN(round_up_to_power(depth), UINT8_MAX) : 0;
}

/* An adapter keeps only as many bits of a value as the wire has. */
static void trim_values(struct ibv_qp_attr *attr)
{
	attr->rq_psn &= VERBS_PSN_MASK;
	attr->sq_psn &= VERBS_PSN_MASK;
	attr->dest_qp_num &= QPN_MAX;
	attr->timeout &= TIMER_MAX;
	attr->min_rnr_timer &= TIMER_MAX;
	attr->retry_cnt &= RETRIES_MAX;
	attr->rnr_retry &= RETRIES_MAX;
	attr->max_rd_atomic = round_depth(attr->max_rd_atomic);
	attr->max_dest_rd_atomic = round_depth(attr->max_dest_rd_atomic);
}

static void store(const struct modification *change)
{
	struct verbs_qp *qp = change->qp;

	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		if (has(change, members[i].attribute))
			memcpy((char *)&qp->attr + members[i].offset,
			       (const char *)&change->attr + members[i].offset, members[i].size);
	trim_values(&qp->attr);
	qp->object.resource->port = qp->attr.port_num;
	qp->object.resource->qp.remote = qp->attr.dest_qp_num;
}

int verbs_modify_qp(struct call *call, struct verbs_qp *qp, const struct ibv_qp_attr *attr,
		    uint32_t mask)
{
	struct modification change = { qp, qp->object.context->dev, *attr, mask };
	int ret = driver_permit_verb(call, change.dev, OP_MODIFY_QP);

	if (ret < 0)
		return ret;
	if (!(mask & IBV_QP_STATE))
		change.attr.qp_state = qp->attr.qp_state;
	if (!(mask & IBV_QP_PORT))
		change.attr.port_num = qp->attr.port_num;
	ret = check_as_core(call, &change);
	if (ret == 0)
		ret = check_as_driver(&change);
	if (ret < 0)
		return ret;

	store(&change);
	if ((mask & IBV_QP_PORT) && (mask & IBV_QP_STATE) && attr->qp_state == IBV_QPS_INIT)
		qp_counter_bind_auto(call, verbs_qp_port(qp), qp->object.resource);
	if (mask & IBV_QP_STATE)
		verbs_set_qp_state(qp, change.attr.qp_state);
	else
		device_changed(change.dev);
	return 0;
}

void verbs_set_qp_state(struct verbs_qp *qp, enum ibv_qp_state state)
{
	const enum ibv_qp_state from = qp->attr.qp_state;

	qp->attr.qp_state = state;
	qp->attr.cur_qp_state = state;
	qp->object.resource->state = state;
	device_changed(qp->object.context->dev);
	engine_state_changed(qp, from);
}
