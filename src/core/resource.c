/*
 * Resource tracking. Ids count up and are not reused. A QP's id is its number, but for the two
 * management QPs, which every port has and which therefore add port x 2^24.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/restrack.c.
 */
#include "core/resource.h"

#include <signal.h>

#include "core/counter.h"
#include "core/device.h"

#define FIRST_QPN 100
#define QPN_LIMIT (1U << 24)

const char *const resource_names[RESOURCE_KINDS] = {
	"pd", "cq", "qp", "cm_id", "mr", "ctx", "srq"
};

static size_t position_of(const struct resource_table *table, uint32_t id)
{
	return vec_lower_bound(&table->all, (*it)->id, id);
}

/* A QP uses its CQ twice: for sends and for receives. */
static uint32_t weight(const struct resource *user, int used)
{
	return user->kind == RDMASIM_RES_QP && used == USES_CQ ? 2 : 1;
}

static uint32_t round_cq(uint32_t entries)
{
	uint32_t size = 1;

	while (size <= entries)
		size *= 2;
	return size - 1;
}

int resource_add(struct rdmasim_device *dev, const struct resource *wanted, struct resource **added)
{
	struct resource_table *table = &dev->resources[wanted->kind];
	bool qp = wanted->kind == RDMASIM_RES_QP, management = qp && wanted->type <= QP_GSI;
	struct resource *res;

	if (table->all.len >= RESOURCES_MAX || (qp && table->next_id + FIRST_QPN >= QPN_LIMIT))
		return -ENOSPC;
	if (vec_reserve(&table->all, 1) < 0)
		return -ENOMEM;
	res = malloc(sizeof(*res));
	if (!res)
		return -ENOMEM;

	*res = *wanted;
	if (management)
		res->id = (uint32_t)res->port << 24 | res->type;
	else
		res->id = table->next_id++ + (qp ? FIRST_QPN : 0);
	if (res->kind == RDMASIM_RES_CQ && (dev->attr.features & RDMASIM_FEATURE_ROUND_CQ))
		res->cq.entries = round_cq(res->cq.entries);
	for (int i = 0; i < USES_COUNT; i++)
		if (res->uses[i])
			res->uses[i]->users += weight(res, i);
	table->driver_private += resource_is_driver_private(res);
	vec_insert(&table->all, position_of(table, res->id), res);
	if (added)
		*added = res;
	return 0;
}

void resource_remove(struct rdmasim_device *dev, struct resource *res)
{
	struct resource_table *table = &dev->resources[res->kind];

	if (res->kind == RDMASIM_RES_QP)
		counter_release_qp(res);
	vec_remove(&table->all, position_of(table, res->id));
	table->driver_private -= resource_is_driver_private(res);
	for (int i = USES_COUNT; i--;) {
		struct resource *used = res->uses[i];

		if (!used)
			continue;
		used->users -= weight(res, i);
		if (used->implied && !used->users)
			resource_remove(dev, used);
	}
	free(res);
}

struct resource *resource_find(struct rdmasim_device *dev, enum rdmasim_resource_kind kind,
			       uint32_t id)
{
	struct resource **found = vec_find(&dev->resources[kind].all, (*it)->id, id);

	return found ? *found : NULL;
}

void resources_free(struct rdmasim_device *dev)
{
	/* Newest first, so that a counter's list only ever loses its last entry. */
	for (size_t i = dev->resources[RDMASIM_RES_QP].all.len; i--;)
		counter_release_qp(dev->resources[RDMASIM_RES_QP].all.items[i]);
	for (int kind = 0; kind < RESOURCE_KINDS; kind++) {
		vec_each(res, &dev->resources[kind].all)
			free(*res);
		vec_free(&dev->resources[kind].all);
	}
}

pid_t owner_pid(const struct owner *owner)
{
	if (owner->kernel || owner->pid <= 0)
		return 0;
	return kill((pid_t)owner->pid, 0) == 0 || errno == EPERM ? (pid_t)owner->pid : 0;
}

bool rdmasim_qp_in_reset(const struct rdmasim_qp *qp)
{
	return qp->res.state == QP_RESET;
}
