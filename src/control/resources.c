/* The actions on a resource that exists: `destroy` of every kind, `qp add` and `qp error`. */
#include "control/faults.h"
#include "core/qp_counter.h"
#include "core/verbs/engine.h"
#include "core/verbs/verbs.h"

static int parse_id(struct action *action, uint64_t *id)
{
	if (parse_number(action->args[0], UINT32_MAX, id, action->err) < 0)
		return -ENOENT;
	return 0;
}

/* Returns NULL, with the reason in action->err, unless an action has made such a resource. */
static struct resource *find_resource(struct action *action, const struct target *target,
				      uint64_t id)
{
	enum rdmasim_resource_kind kind = action->type->kind;
	struct resource *res = resource_find(target->adapter->dev, kind, id);

	if (res && !res->permanent)
		return res;
	error_write(action->err, "it has no %s %" PRIu64 " that an action made",
		    resource_names[kind], id);
	return NULL;
}

int action_destroy(struct action *action)
{
	uint64_t id;

	if (parse_id(action, &id) < 0)
		return -ENOENT;
	each_target(target, action) {
		const struct resource *res = find_resource(action, target, id);

		if (!res)
			return -ENOENT;
		if (res->of_program)
			return error_set(action->err, -EBUSY, "%s %u belongs to a program",
					 resource_names[res->kind], res->id);
		if (res->users)
			return error_set(action->err, -EBUSY, "%s %u is in use",
					 resource_names[res->kind], res->id);
	}
	each_target(target, action)
		resource_remove(target->adapter->dev, find_resource(action, target, id));
	return 0;
}

/* Where a QP counts: its port, and the index of the counter among that port's. */
struct qp_counting {
	struct resource *qp;
	struct rdmasim_port *port;
	int index;
};

static int find_counting(struct action *action, const struct target *target, uint64_t qpn,
			 struct qp_counting *counting)
{
	const char *name = after_prefix(action->args[1], "hw_counters/") ?: action->args[1];

	counting->qp = find_resource(action, target, qpn);
	if (!counting->qp)
		return -ENOENT;
	counting->port = device_port(target->adapter->dev, counting->qp->port);
	if (!counting->port)
		return error_set(action->err, -EINVAL, "qp %" PRIu64 " is on no port yet", qpn);
	counting->index = hw_counters_find(&counting->port->hw->counters, name, action->err);
	return MIN(counting->index, 0);
}

int action_qp_add(struct action *action)
{
	struct qp_counting counting;
	uint64_t qpn, delta;

	if (parse_id(action, &qpn) < 0)
		return -ENOENT;
	if (parse_number(action->args[2], UINT64_MAX, &delta, action->err) < 0)
		return -EINVAL;
	each_target(target, action) {
		int ret = find_counting(action, target, qpn, &counting);

		if (ret < 0)
			return ret;
	}
	each_target(target, action)
		if (find_counting(action, target, qpn, &counting) == 0)
			qp_counter_add(counting.port, counting.qp, counting.index, delta);
	return 0;
}

static void fail_qp(struct rdmasim_device *dev, uint32_t qpn)
{
	struct resource *res = resource_find(dev, RDMASIM_RES_QP, qpn);
	struct verbs_qp *of_program = verbs_find_qp(dev, qpn);

	if (of_program) {
		engine_fail_qp(of_program);
	} else if (res && !res->permanent) {
		res->state = QP_ERR;
		device_changed(dev);
	}
}

static void fail_in_flight(struct adapter *adapter, const struct message_plan *plan, uint32_t qpn)
{
	fail_qp(adapter->dev, qpn);
}

/* A plan may name a QP that does not exist yet. */
static int plan_qp_error(struct action *action)
{
	uint64_t qpn = 0;

	if (!same_word(action->args[0], "any")) {
		if (parse_number(action->args[0], QPN_MAX, &qpn, action->err) < 0)
			return -EINVAL;
		if (qpn <= QP_GSI)
			return error_set(action->err, -EINVAL, "qp %" PRIu64 " is the kernel's own",
					 qpn);
	}
	return action_plan_for_messages(
		action, 1, (struct message_plan){ .strike = fail_in_flight, .qpn = qpn });
}

int action_qp_error(struct action *action)
{
	uint64_t qpn;

	if (action_waits_for_messages(action) && action->arg_count > 1)
		return plan_qp_error(action);
	if (action->arg_count > 1)
		return action_usage_error(action);
	if (same_word(action->args[0], "any"))
		return error_set(action->err, -EINVAL,
				 "'any' is the QP of a later message, so it needs "
				 "after_messages=N");
	if (parse_id(action, &qpn) < 0)
		return -ENOENT;
	if (action->control->is_rehearsal)
		return 0;
	each_target(target, action) {
		const struct resource *res =
			resource_find(target->adapter->dev, RDMASIM_RES_QP, qpn);

		if (!verbs_find_qp(target->adapter->dev, qpn) && (!res || res->permanent))
			return error_set(action->err, -ENOENT,
					 "it has no qp %" PRIu64 " of a program or an action", qpn);
	}
	each_target(target, action)
		fail_qp(target->adapter->dev, qpn);
	return 0;
}
