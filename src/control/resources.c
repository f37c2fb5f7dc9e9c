/* The actions on a resource that exists: `destroy` of every kind, and `qp add`. */
#include "control/action.h"
#include "core/qp_counter.h"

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
