/*
 * The tables of resources. Ids count up and are not used again. A QP's id is its number. Every port
 * has the two management QPs, numbered 0 and 1, so their ids also hold the port's number.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/restrack.c.
 */
#include "core/resource.h"

#include <signal.h>

#include "core/qp_counter.h"

#define FIRST_QPN 100
#define QPN_BITS 24

const char *const resource_names[RESOURCE_KINDS] = {
	[RDMASIM_RES_PD] = "pd",       [RDMASIM_RES_CQ] = "cq", [RDMASIM_RES_QP] = "qp",
	[RDMASIM_RES_CM_ID] = "cm_id", [RDMASIM_RES_MR] = "mr", [RDMASIM_RES_CTX] = "ctx",
	[RDMASIM_RES_SRQ] = "srq",
};

static size_t position_of(const struct resource_table *table, uint32_t id)
{
	return vec_lower_bound(&table->all, (*it)->id, id);
}

/* A QP uses its CQ twice: for sends and for receives. */
static uint32_t times_used(const struct resource *user, enum resource_use use)
{
	return user->kind == RDMASIM_RES_QP && use == USES_CQ ? 2 : 1;
}

/* The next size that is one less than a power of two. */
static uint32_t round_cq(uint32_t entries)
{
	uint32_t size = 1;

	while (size <= entries)
		size *= 2;
	return size - 1;
}

static uint32_t take_id(struct resource_table *table, const struct resource *res)
{
	if (res->kind != RDMASIM_RES_QP)
		return table->next_id++;
	if (res->type == QP_SMI || res->type == QP_GSI)
		return (uint32_t)res->port << QPN_BITS | res->type;
	return FIRST_QPN + table->next_id++;
}

int resource_add(struct rdmasim_device *dev, const struct resource *wanted, struct resource **added)
{
	struct resource_table *table = &dev->resources[wanted->kind];
	struct resource *res;

	if (table->all.len >= RESOURCES_MAX)
		return -ENOSPC;
	if (wanted->kind == RDMASIM_RES_QP && FIRST_QPN + table->next_id > QPN_MAX)
		return -ENOSPC;
	if (vec_reserve(&table->all, 1) < 0)
		return -ENOMEM;
	res = malloc(sizeof(*res));
	if (!res)
		return -ENOMEM;

	*res = *wanted;
	res->id = take_id(table, res);
	if (res->kind == RDMASIM_RES_CQ && (dev->attr.features & RDMASIM_FEATURE_ROUND_CQ))
		res->cq.entries = round_cq(res->cq.entries);
	for (int use = 0; use < RESOURCE_USES; use++)
		if (res->uses[use])
			res->uses[use]->users += times_used(res, use);
	if (resource_is_driver_private(res))
		table->driver_private++;
	vec_insert(&table->all, position_of(table, res->id), res);
	device_changed(dev);
	if (added)
		*added = res;
	return 0;
}

void resource_remove(struct rdmasim_device *dev, struct resource *res)
{
	struct resource_table *table = &dev->resources[res->kind];

	if (res->kind == RDMASIM_RES_QP)
		qp_counter_release(res);
	vec_remove(&table->all, position_of(table, res->id));
	if (resource_is_driver_private(res))
		table->driver_private--;

	/* The context comes last, since the other resources use it too. */
	for (int use = RESOURCE_USES - 1; use >= USES_CTX; use--) {
		struct resource *used = res->uses[use];

		if (!used)
			continue;
		used->users -= times_used(res, use);
		if (used->implied && !used->users)
			resource_remove(dev, used);
	}
	free(res);
	device_changed(dev);
}

void resource_remove_newest(struct rdmasim_device *dev, enum rdmasim_resource_kind kind,
			    uint64_t count)
{
	const struct resource_table *table = &dev->resources[kind];

	for (size_t i = table->all.len; count > 0 && i > 0; i--) {
		struct resource *res = table->all.items[i - 1];

		if (!res->permanent) {
			resource_remove(dev, res);
			count--;
		}
	}
}

struct resource *resource_find(struct rdmasim_device *dev, enum rdmasim_resource_kind kind,
			       uint32_t id)
{
	struct resource **found = vec_find(&dev->resources[kind].all, (*it)->id, id);

	return found ? *found : NULL;
}

void resources_free(struct rdmasim_device *dev)
{
	const struct resource_table *qps = &dev->resources[RDMASIM_RES_QP];

	/* The newest QP goes first, so that a QP counter's list only ever loses its last entry. */
	for (size_t i = qps->all.len; i > 0; i--)
		qp_counter_release(qps->all.items[i - 1]);
	for (int kind = 0; kind < RESOURCE_KINDS; kind++) {
		vec_each(res, &dev->resources[kind].all)
			free(*res);
		vec_free(&dev->resources[kind].all);
	}
}

pid_t resource_owner_pid(const struct resource_owner *owner)
{
	pid_t pid = (pid_t)owner->pid;

	if (owner->kernel || owner->pid <= 0)
		return 0;
	if (kill(pid, 0) < 0 && errno != EPERM)
		return 0;
	return pid;
}
