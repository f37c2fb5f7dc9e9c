/*
 * What happens to ids without a program's command: time passes, devices come and go, and bonds
 * fail over. One call stays in the wait queue, and is due only at the earliest deadline or when the
 * host changes. Observable behaviour follows Linux 6.12, drivers/infiniband/core/cma.c.
 */
#include "core/cm/parts.h"

static void on_alarm(struct call *call);

static void set_alarm(struct cm_host *cm)
{
	wait_cancel(&cm->alarm);
	cm->alarm.retry_at = cm->earliest;
	wait_park(&cm->host->world.waiting, &cm->alarm, on_alarm);
}

static void on_alarm(struct call *call)
{
	struct cm_host *cm = container_of(call, struct cm_host, alarm);
	const uint64_t changes = cm->host->world.waiting.changes;

	if (changes != cm->changes_seen)
		cm_check_joins(cm);
	cm->changes_seen = changes;
	cm_expire(cm, real_time());
}

void cm_set_deadline(struct cm_id *id, uint64_t deadline)
{
	struct cm_host *cm = id->cm;

	if (id->deadline != NEVER)
		list_remove(&cm->timers, id, in_timers);
	id->deadline = deadline;
	if (deadline != NEVER)
		list_append(&cm->timers, id, in_timers);
	if (deadline < cm->earliest) {
		cm->earliest = deadline;
		set_alarm(cm);
	}
}

static void expire_id(struct cm_id *id, uint64_t now)
{
	cm_set_deadline(id, NEVER);
	if (id->state == ID_ADDR_QUERY || id->state == ID_ROUTE_QUERY)
		cm_give_up_resolving(id);
	else
		cm_time_out(id, now);
}

/* A time-out can change any other id's deadline, so the ids are visited by number. */
void cm_expire(struct cm_host *cm, uint64_t now)
{
	if (now >= cm->earliest) {
		for (size_t i = 0; i < cm->ids.len; i++)
			if (cm->ids.items[i] && cm->ids.items[i]->deadline <= now)
				expire_id(cm->ids.items[i], now);
		cm->earliest = NEVER;
		list_each(id, &cm->timers, in_timers)
			cm->earliest = MIN(cm->earliest, id->deadline);
	}
	set_alarm(cm);
}

/* The kernel tells of a changed hardware address only for a bond, and only when it fails over. */
static void on_change(struct observer *observer, const struct change *change)
{
	struct cm_host *cm = container_of(observer, struct cm_host, observer);
	const struct netdev_event *event = change->netdev_event;
	const struct netdev *bond = NULL;

	if (event && event->kind == NETDEV_CARRIER_CHANGED)
		bond = netdev_master(event->netdev);
	if (!bond)
		return;
	vec_each(slot, &cm->ids) {
		struct cm_id *id = *slot;

		if (id && id->port && id->netdev == bond->config->index &&
		    memcmp(id->netdev_address, bond->config->address, bond->config->address_len) !=
			    0)
			cm_post(id, CM_ADDR_CHANGE, 0);
	}
}

int cm_start_watching(struct cm_host *cm)
{
	cm->observer.changed = on_change;
	if (world_observe(&cm->host->world, &cm->observer) < 0)
		return -ENOMEM;
	cm->earliest = NEVER;
	set_alarm(cm);
	return 0;
}

void cm_stop_watching(struct cm_host *cm)
{
	wait_cancel(&cm->alarm);
	world_unobserve(&cm->host->world, &cm->observer);
}

void cm_add_device(struct rdmasim_device *dev)
{
	if (!dev->host->cm)
		return;
	vec_each(slot, &dev->host->cm->ids)
		if (*slot && cm_listens_on_all(*slot, dev))
			cm_list_on(*slot, dev);
}

static bool is_on_device(const struct cm_id *id, const struct rdmasim_device *dev)
{
	return id && id->port && id->port->dev == dev;
}

/* Every id hears of the removal before any says goodbye, so none hears that from another first. */
void cm_remove_device(struct rdmasim_device *dev)
{
	struct cm_host *cm = dev->host->cm;

	if (!cm)
		return;
	vec_each(slot, &cm->ids) {
		if (is_on_device(*slot, dev)) {
			(*slot)->state = ID_DEVICE_REMOVAL;
			cm_post(*slot, CM_DEVICE_REMOVAL, 0);
		}
	}
	vec_each(slot, &cm->ids) {
		if (is_on_device(*slot, dev))
			cm_shut_id(*slot);
		else if (*slot)
			cm_unlist_from(*slot, dev);
	}
}
