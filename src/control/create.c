/* The action `create`, for every kind of resource. It prints the id of each that it makes. */
#include "control/create.h"

/* Sets *@found to the resource that an option names. Does nothing if the option is not given. */
static int find_named(struct action *action, struct rdmasim_device *dev,
		      const struct creation *creation, enum create_key key,
		      enum rdmasim_resource_kind kind, struct resource **found)
{
	if (!creation->given[key])
		return 0;
	*found = resource_find(dev, kind, creation->values[key]);
	if (!*found)
		return error_set(action->err, -ENOENT, "it has no %s %" PRIu64,
				 resource_names[kind], creation->values[key]);
	if ((*found)->of_program)
		return error_set(action->err, -ENOENT, "%s %u belongs to a program",
				 resource_names[kind], (*found)->id);
	return 0;
}

static int make_plan(struct action *action, const struct target *target,
		     const struct creation *creation, struct resource_plan *plan)
{
	struct rdmasim_device *dev = target->adapter->dev;
	struct resource **uses = plan->wanted.uses;
	struct resource *qp = NULL;

	*plan = (struct resource_plan){ .wanted = creation->res,
					.owner_exited = creation->for_exited_process };
	plan->wanted.port = target_port_number(target);
	if (find_named(action, dev, creation, KEY_PD, RDMASIM_RES_PD, &uses[USES_PD]) < 0 ||
	    find_named(action, dev, creation, KEY_CQ, RDMASIM_RES_CQ, &uses[USES_CQ]) < 0 ||
	    find_named(action, dev, creation, KEY_SRQ, RDMASIM_RES_SRQ, &uses[USES_SRQ]) < 0 ||
	    find_named(action, dev, creation, KEY_QP, RDMASIM_RES_QP, &qp) < 0)
		return -ENOENT;
	/* A CM id shows the type of its QP. */
	if (qp)
		plan->wanted.type = qp->type;
	return 0;
}

static int check_target(struct action *action, const struct target *target,
			const struct creation *creation)
{
	const struct rdmasim_device *dev = target->adapter->dev;
	struct resource_plan plan;

	if (resource_is_driver_private(&creation->res) &&
	    !(dev->attr.features & RDMASIM_FEATURE_DRIVER_QPS))
		return error_set(action->err, -EOPNOTSUPP, "its driver has no QPs of type %s",
				 creation->res.qp.subtype);
	if (make_plan(action, target, creation, &plan) < 0)
		return -ENOENT;
	if (creation->given[KEY_ODP] && !(dev->attr.features & RDMASIM_FEATURE_ODP))
		return error_set(action->err, -EOPNOTSUPP, "its driver has no on-demand paging");
	/* Each new resource may bring one resource of any other kind along. */
	for (int kind = 0; kind < RESOURCE_KINDS; kind++)
		if (dev->resources[kind].all.len + creation->values[KEY_COUNT] > RESOURCES_MAX)
			return error_set(action->err, -ENOSPC,
					 "that would pass the limit of %d of a kind of resource",
					 RESOURCES_MAX);
	return 0;
}

/* Makes all the resources of one target, or none. */
static int create_on(struct action *action, const struct target *target,
		     const struct creation *creation)
{
	struct rdmasim_device *dev = target->adapter->dev;
	struct resource_plan plan;
	uint64_t count = 0;
	int ret = make_plan(action, target, creation, &plan);

	while (ret == 0 && count < creation->values[KEY_COUNT]) {
		struct resource *made;

		ret = resource_create(action->call, dev, &plan, &made);
		if (ret != 0)
			break;
		count++;
		ret = text_printf(action->out, "%u\n", made->id);
	}
	if (ret == 0)
		return 0;
	resource_remove_newest(dev, creation->res.kind, count);
	return error_set(action->err, ret, "%s", strerror(-ret));
}

static void undo_before(const struct action *action, const struct target *failed,
			const struct creation *creation)
{
	for (const struct target *target = action->targets.items; target < failed; target++)
		resource_remove_newest(target->adapter->dev, creation->res.kind,
				       creation->values[KEY_COUNT]);
}

int action_create(struct action *action)
{
	struct creation creation = { 0 };
	int ret = creation_parse(action, &creation);

	if (ret < 0)
		return ret;
	each_target(target, action) {
		ret = check_target(action, target, &creation);
		if (ret < 0)
			return ret;
	}
	each_target(target, action) {
		ret = create_on(action, target, &creation);
		if (ret < 0) {
			undo_before(action, target, &creation);
			return ret;
		}
	}
	return 0;
}
