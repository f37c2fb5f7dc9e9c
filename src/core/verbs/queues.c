/* Making CQs, SRQs and QPs, within the sizes that the device holds. */
#include "core/verbs/engine.h"
#include "core/verbs/parts.h"

/* CQs. */

static int check_entries(const struct rdmasim_device *dev, uint32_t entries)
{
	if (!entries || entries > verbs_limits_of(dev)->max_cqe || entries > INT32_MAX)
		return -EINVAL;
	return 0;
}

static int check_cq_plan(struct call *call, struct rdmasim_device *dev,
			 const struct verbs_cq_plan *plan)
{
	int ret = driver_permit_verb(call, dev, OP_CREATE_CQ);

	if (ret < 0)
		return ret;
	if (plan->vector >= verbs_limits_of(dev)->num_comp_vectors)
		return -EINVAL;
	if (plan->flags & ~verbs_rules_of(dev)->cq_flags)
		return -EOPNOTSUPP;
	return check_entries(dev, plan->entries);
}

int verbs_create_cq(struct call *call, struct verbs_ucontext *context,
		    const struct verbs_cq_plan *plan, struct verbs_cq **cq)
{
	const struct resource shown = { .kind = RDMASIM_RES_CQ, .cq.entries = plan->entries };
	struct verbs_object *object;
	struct verbs_cq *made;
	int ret = check_cq_plan(call, context->dev, plan);

	if (ret < 0)
		return ret;
	ret = verbs_add_object(context, VERBS_CQ, sizeof(*made), &shown, &object);
	if (ret != 0)
		return ret;
	made = container_of(object, struct verbs_cq, object);
	object->cookie = plan->cookie;
	made->ignores_overrun = plan->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	if (plan->channel)
		made->channel = event_pipe_hold(plan->channel);
	verbs_set_cq_size(made, plan->entries);
	*cq = made;
	return 0;
}

int verbs_check_cq_size(const struct verbs_cq *cq, uint32_t entries)
{
	return check_entries(cq->object.context->dev, entries);
}

void verbs_set_cq_size(struct verbs_cq *cq, uint32_t entries)
{
	cq->entries = entries;
	cq->object.resource->cq.entries = entries;
	device_changed(cq->object.context->dev);
}

/* SRQs. */

int verbs_create_srq(struct verbs_pd *pd, uint64_t cookie, const struct ibv_srq_attr *attr,
		     struct verbs_srq **srq)
{
	const struct resource shown = { .kind = RDMASIM_RES_SRQ,
					.type = SRQ_BASIC,
					.uses[USES_PD] = pd->object.resource };
	struct verbs_ucontext *context = pd->object.context;
	const struct verbs_limits *limits = verbs_limits_of(context->dev);
	struct verbs_object *object;
	struct verbs_srq *made;
	int ret;

	if (!limits->max_srq)
		return -EOPNOTSUPP;
	if (!attr->max_wr && verbs_rules_of(context->dev)->refuses_empty_srq)
		return -EINVAL;
	if (attr->max_wr > limits->max_srq_wr || attr->max_sge > limits->max_srq_sge)
		return -EINVAL;
	ret = verbs_add_object(context, VERBS_SRQ, sizeof(*made), &shown, &object);
	if (ret != 0)
		return ret;
	made = container_of(object, struct verbs_srq, object);
	object->cookie = cookie;
	made->pd = pd;
	made->attr.max_wr = attr->max_wr;
	made->attr.max_sge = MAX(attr->max_sge, 1);
	if (verbs_rules_of(context->dev)->arms_new_srq)
		made->attr.srq_limit = attr->srq_limit;
	verbs_hold(&pd->object);
	*srq = made;
	return 0;
}

int verbs_check_srq_change(const struct verbs_srq *srq, const struct ibv_srq_attr *attr,
			   uint32_t mask)
{
	const struct rdmasim_device *dev = srq->object.context->dev;

	if (mask & IBV_SRQ_MAX_WR) {
		if (!(dev->attr.cap_flags & IBV_DEVICE_SRQ_RESIZE))
			return -EINVAL;
		if (!attr->max_wr || attr->max_wr > verbs_limits_of(dev)->max_srq_wr ||
		    attr->max_wr < srq->attr.srq_limit)
			return -EINVAL;
	}
	if ((mask & IBV_SRQ_LIMIT) && attr->srq_limit > srq->attr.max_wr)
		return -EINVAL;
	return 0;
}

/* QPs. */

static int check_type(const struct call *call, const struct rdmasim_device *dev,
		      enum ibv_qp_type type)
{
	const struct verbs_rules *rules = verbs_rules_of(dev);

	switch (type) {
	case IBV_QPT_RC:
	case IBV_QPT_UC:
	case IBV_QPT_UD:
		if (dev->attr.node_type == RDMASIM_NODE_RNIC && type != IBV_QPT_RC)
			return -EOPNOTSUPP;
		return rules->qp_types & BIT(type) ? 0 : -EOPNOTSUPP;
	case IBV_QPT_DRIVER:
		return rules->has_srd ? 0 : -EOPNOTSUPP;
	case IBV_QPT_RAW_PACKET:
		return call->who.admin ? -EOPNOTSUPP : -EPERM;
	case IBV_QPT_XRC_SEND:
	case IBV_QPT_XRC_RECV:
		return -EOPNOTSUPP;
	default:
		return -EINVAL;
	}
}

static bool sizes_fit(const struct rdmasim_device *dev, const struct verbs_qp_plan *plan)
{
	const struct verbs_limits *limits = verbs_limits_of(dev);
	const uint32_t spare = verbs_rules_of(dev)->spare_requests;
	const uint32_t requests = spare ? 2 * (limits->max_qp_wr + spare) : limits->max_qp_wr;
	const struct ibv_qp_cap *cap = &plan->cap;

	if (cap->max_send_wr > requests || cap->max_send_sge > limits->max_sge ||
	    cap->max_inline_data > limits->max_inline_data)
		return false;
	return plan->srq || (cap->max_recv_wr <= requests && cap->max_recv_sge <= limits->max_sge);
}

static int check_qp_plan(struct call *call, struct rdmasim_device *dev,
			 const struct verbs_qp_plan *plan)
{
	int ret = driver_permit_verb(call, dev, OP_CREATE_QP);

	if (ret < 0)
		return ret;
	ret = check_type(call, dev, plan->type);
	if (ret < 0)
		return ret;
	if (plan->create_flags & ~verbs_rules_of(dev)->qp_flags)
		return -EOPNOTSUPP;
	if (!plan->send_cq || !plan->recv_cq || !sizes_fit(dev, plan))
		return -EINVAL;
	return 0;
}

static void follow_plan(struct verbs_qp *qp, const struct verbs_qp_plan *plan)
{
	qp->object.cookie = plan->cookie;
	qp->number = resource_qpn(qp->object.resource);
	qp->type = plan->type;
	qp->pd = plan->pd;
	qp->send_cq = plan->send_cq;
	qp->recv_cq = plan->recv_cq;
	qp->srq = plan->srq;
	qp->signals_all = plan->signals_all;
	qp->create_flags = plan->create_flags;
	qp->attr.path_mtu = IBV_MTU_256;
	qp->attr.cap = plan->cap;
	if (plan->srq) {
		qp->attr.cap.max_recv_wr = 0;
		qp->attr.cap.max_recv_sge = 0;
	}
}

static void each_used(struct verbs_qp *qp, void (*count)(struct verbs_object *))
{
	count(&qp->pd->object);
	count(&qp->send_cq->object);
	count(&qp->recv_cq->object);
	if (qp->srq)
		count(&qp->srq->object);
}

int verbs_create_qp(struct call *call, const struct verbs_qp_plan *plan, struct verbs_qp **qp)
{
	const struct resource shown = {
		.kind = RDMASIM_RES_QP,
		.type = plan->type,
		.uses[USES_PD] = plan->pd->object.resource,
		.uses[USES_SRQ] = plan->srq ? plan->srq->object.resource : NULL,
	};
	struct verbs_ucontext *context = plan->pd->object.context;
	struct map *qps = &context->dev->verbs->qps;
	struct verbs_object *object;
	struct verbs_qp *made;
	int ret = check_qp_plan(call, context->dev, plan);

	if (ret < 0)
		return ret;
	ret = verbs_add_object(context, VERBS_QP, sizeof(*made), &shown, &object);
	if (ret != 0)
		return ret;
	made = container_of(object, struct verbs_qp, object);
	follow_plan(made, plan);
	if (map_put(qps, made->number, made) < 0 || engine_add_qp(made) < 0) {
		map_remove(qps, made->number);
		verbs_free_object(object);
		return -ENOMEM;
	}
	each_used(made, verbs_hold);
	*qp = made;
	return 0;
}

void verbs_release_qp(struct verbs_object *object)
{
	struct verbs_qp *qp = container_of(object, struct verbs_qp, object);

	engine_remove_qp(qp);
	verbs_leave_all_groups(qp);
	verbs_unbind_windows(qp);
	map_remove(&object->context->dev->verbs->qps, qp->number);
	each_used(qp, verbs_drop);
}

struct verbs_qp *verbs_find_qp(const struct rdmasim_device *dev, uint32_t number)
{
	return dev->verbs ? map_get(&dev->verbs->qps, number) : NULL;
}
