/*
 * The tables of resources. Ids count up, and are used again only once they have wrapped. A QP's id
 * is its number. Every port has the two management QPs, numbered 0 and 1, so their ids also hold
 * the port's number. Observable behaviour follows Linux 6.12, drivers/infiniband/core/restrack.c.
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

/* A QP uses its CQ twice: for sends and for receives. */
static uint32_t times_used(const struct resource *user, enum resource_use use)
{
	if (user->of_program)
		return 0;
	return user->kind == RDMASIM_RES_QP && use == USES_CQ ? 2 : 1;
}

/* The next size that is one less than a power of two. */
static uint32_t round_cq(uint32_t entries)
{
	return round_up_to_power((uint64_t)entries + 1) - 1;
}

static bool is_management_qp(const struct resource *res)
{
	return res->kind == RDMASIM_RES_QP && (res->type == QP_SMI || res->type == QP_GSI);
}

/* The id at @position in the cycle of ids. The highest QP number stands for multicast. */
static uint32_t id_at(enum rdmasim_resource_kind kind, uint64_t position)
{
	if (kind == RDMASIM_RES_QP)
		return FIRST_QPN + position % (QPN_MAX - FIRST_QPN);
	return (uint32_t)position;
}

static uint32_t next_id(struct resource_table *table, const struct resource *res)
{
	if (is_management_qp(res))
		return (uint32_t)res->port << QPN_BITS | res->type;
	while (id_table_get(&table->all, id_at(res->kind, table->next_id)))
		table->next_id++;
	return id_at(res->kind, table->next_id);
}

static void unlist(struct resource_table *table, const struct resource *res)
{
	id_table_remove(&table->all, res->id, res);
	if (res->kind == RDMASIM_RES_CTX && !res->of_program)
		multimap_remove(&table->by_owner, res->owner.pid, res->id, res);
	if (res->kind == RDMASIM_RES_QP && res->uses[USES_SRQ])
		id_table_remove(&res->uses[USES_SRQ]->srq.qps, res->id, res);
}

/* Enters @res in every table that it belongs in, or in none. */
static int list(struct resource_table *table, struct resource *res)
{
	int ret = id_table_add(&table->all, res->id, res);

	if (ret == 0 && res->kind == RDMASIM_RES_CTX && !res->of_program)
		ret = multimap_add(&table->by_owner, res->owner.pid, res->id, res);
	if (ret == 0 && res->kind == RDMASIM_RES_QP && res->uses[USES_SRQ])
		ret = id_table_add(&res->uses[USES_SRQ]->srq.qps, res->id, res);
	if (ret < 0)
		unlist(table, res);
	return ret;
}

int resource_add(struct rdmasim_device *dev, const struct resource *wanted, struct resource **added)
{
	struct resource_table *table = &dev->resources[wanted->kind];
	struct resource *res;

	if (table->all.len >= RESOURCES_MAX)
		return -ENOSPC;
	res = malloc(sizeof(*res));
	if (!res)
		return -ENOMEM;

	*res = *wanted;
	res->id = next_id(table, res);
	res->position = table->next_id;
	if (list(table, res) < 0) {
		free(res);
		return -ENOMEM;
	}
	if (!is_management_qp(res))
		table->next_id++;
	if (res->kind == RDMASIM_RES_CQ && (dev->attr.features & RDMASIM_FEATURE_ROUND_CQ))
		res->cq.entries = round_cq(res->cq.entries);
	for (int use = 0; use < RESOURCE_USES; use++)
		if (res->uses[use])
			res->uses[use]->users += times_used(res, use);
	if (resource_is_driver_private(res))
		table->driver_private++;
	device_changed(dev);
	if (added)
		*added = res;
	return 0;
}

/* Traffic that has passed through the QP goes on without it. */
static void release_qp(struct rdmasim_device *dev, struct resource *qp)
{
	qp_counter_release(qp);
	if (!qp->qp.had_traffic)
		return;
	each_port(port, dev->adapter)
		if (port->traffic_qp == qp)
			port->traffic_qp = NULL;
}

void resource_remove(struct rdmasim_device *dev, struct resource *res)
{
	struct resource_table *table = &dev->resources[res->kind];

	if (res->kind == RDMASIM_RES_QP)
		release_qp(dev, res);
	unlist(table, res);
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
	uint64_t position = table->next_id;

	while (count > 0 && position-- > 0) {
		struct resource *res = id_table_get(&table->all, id_at(kind, position));

		/* An id that was passed over belongs to an older resource. */
		if (res && res->position == position) {
			resource_remove(dev, res);
			count--;
		}
	}
}

struct resource *resource_find(struct rdmasim_device *dev, enum rdmasim_resource_kind kind,
			       uint32_t id)
{
	return id_table_get(&dev->resources[kind].all, id);
}

struct resource *resource_find_context(struct rdmasim_device *dev, int64_t pid)
{
	const struct multimap *by_owner = &dev->resources[RDMASIM_RES_CTX].by_owner;

	return id_table_at_most(multimap_get(by_owner, pid), UINT32_MAX);
}

void resources_free(struct rdmasim_device *dev)
{
	id_table_each(struct resource, qp, &dev->resources[RDMASIM_RES_QP].all)
		release_qp(dev, qp);
	id_table_each(struct resource, srq, &dev->resources[RDMASIM_RES_SRQ].all)
		id_table_free(&srq->srq.qps);
	for (int kind = 0; kind < RESOURCE_KINDS; kind++) {
		id_table_each(struct resource, res, &dev->resources[kind].all)
			free(res);
		id_table_free(&dev->resources[kind].all);
		multimap_free(&dev->resources[kind].by_owner);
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
