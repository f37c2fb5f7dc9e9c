/*
 * Creating a resource together with what it needs. A process has one context on each device, which
 * all its resources use.
 */
#include "core/qp_counter.h"

static bool needs_context(const struct resource *res)
{
	return !resource_owner_is_kernel(&res->owner) && res->kind != RDMASIM_RES_CTX &&
		res->kind != RDMASIM_RES_CM_ID;
}

static bool needs_pd(const struct resource *res)
{
	return res->kind == RDMASIM_RES_QP || res->kind == RDMASIM_RES_SRQ ||
		res->kind == RDMASIM_RES_MR;
}

static bool needs_cq(const struct resource *res)
{
	return res->kind == RDMASIM_RES_QP ||
		(res->kind == RDMASIM_RES_SRQ && res->type != SRQ_BASIC);
}

static int find_or_add_context(struct rdmasim_device *dev, struct resource_plan *plan)
{
	const struct resource context = {
		.kind = RDMASIM_RES_CTX,
		.owner = plan->wanted.owner,
		.implied = true,
	};

	plan->context = resource_find_context(dev, context.owner.pid);
	if (plan->context)
		return 0;
	return resource_add(dev, &context, &plan->context);
}

static int add_implied(struct rdmasim_device *dev, struct resource *res)
{
	struct resource pd = {
		.kind = RDMASIM_RES_PD,
		.owner = res->owner,
		.uses[USES_CTX] = res->uses[USES_CTX],
		.implied = true,
	};
	struct resource cq = pd;

	cq.kind = RDMASIM_RES_CQ;
	cq.cq.entries = CQ_DEFAULT_ENTRIES;
	cq.cq.poll_context = CQ_POLL_DIRECT;

	if (needs_pd(res) && !res->uses[USES_PD]) {
		int ret = resource_add(dev, &pd, &res->uses[USES_PD]);

		if (ret < 0)
			return ret;
	}
	if (needs_cq(res) && !res->uses[USES_CQ])
		return resource_add(dev, &cq, &res->uses[USES_CQ]);
	return 0;
}

/* The context is looked at first: removing a PD or a CQ may remove the context along with it. */
static void remove_unused_implied(struct rdmasim_device *dev, const struct resource *res)
{
	for (int use = USES_CTX; use < RESOURCE_USES; use++) {
		struct resource *used = res->uses[use];

		if (used && used->implied && !used->users)
			resource_remove(dev, used);
	}
}

/* A QP is made in RESET. It is bound, if at all, as it leaves that state. */
static void bring_qp_to_state(struct call *call, struct rdmasim_device *dev, struct resource *qp,
			      enum qp_state state)
{
	if (state != QP_RESET)
		qp_counter_bind_auto(call, device_port(dev, qp->port), qp);
	qp->state = state;
}

int resource_create(struct call *call, struct rdmasim_device *dev, struct resource_plan *plan,
		    struct resource **made)
{
	struct resource res = plan->wanted;
	int ret;

	if (needs_context(&res) && !plan->context) {
		ret = find_or_add_context(dev, plan);
		if (ret < 0)
			return ret;
	}
	res.uses[USES_CTX] = plan->context;
	ret = add_implied(dev, &res);
	if (plan->owner_exited)
		res.owner = (struct resource_owner){ .pid = --dev->host->last_exited_pid };
	if (res.kind == RDMASIM_RES_QP)
		res.state = QP_RESET;
	if (ret == 0)
		ret = resource_add(dev, &res, made);
	if (ret != 0) {
		remove_unused_implied(dev, &res);
		return ret;
	}
	if (res.kind == RDMASIM_RES_QP)
		bring_qp_to_state(call, dev, *made, plan->wanted.state);
	return 0;
}
