/*
 * QP counters. A counter is made by its first bind and dies with its last unbind, when its values
 * pass into the port's history. So no bind, unbind or destroy ever lowers a port's total.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/counters.c.
 */
#include "core/counter.h"

#include "core/stats.h"

struct rdmasim_port *rdmasim_counter_port(struct rdmasim_counter *counter)
{
	return counter->port;
}

uint32_t rdmasim_counter_id(const struct rdmasim_counter *counter)
{
	return counter->id;
}

void rdmasim_counter_set_id(struct rdmasim_counter *counter, uint32_t id)
{
	counter->id = id;
}

static size_t position_of(const struct rdmasim_device *dev, uint32_t id)
{
	return vec_lower_bound(&dev->counters, (*it)->id, id);
}

struct rdmasim_counter *counter_find(struct rdmasim_device *dev, uint32_t id)
{
	struct rdmasim_counter **found = vec_find(&dev->counters, (*it)->id, id);

	return found ? *found : NULL;
}

int counter_refresh(struct rdmasim_counter *counter)
{
	const struct rdmasim_device_ops *ops = &counter->port->dev->ops;

	return ops->counter_update_stats ? ops->counter_update_stats(counter, counter->stats) :
					   -EINVAL;
}

void counters_refresh(struct rdmasim_port *port)
{
	/* The timestamp of a QP counter's set serves as "the last refresh worked". */
	vec_each(counter, &port->counters)
		(*counter)->stats->timestamp = counter_refresh(*counter) == 0;
}

uint64_t counters_share(const struct rdmasim_port *port, uint32_t index)
{
	uint64_t sum = port->history ? port->history->values[index] : 0;

	vec_each(counter, &port->counters) {
		const struct rdmasim_stats *stats = (*counter)->stats;

		if (stats->timestamp && index < stats->count)
			sum += stats->values[index];
	}
	return sum;
}

static void counter_free(struct rdmasim_counter *counter)
{
	if (counter->stats)
		counter->port->dev->ops.counter_dealloc(counter);
	stats_free(counter->stats);
	vec_free(&counter->qps);
	free(counter);
}
DEFINE_AUTO(counter_free, struct rdmasim_counter)

static void retire(struct rdmasim_counter *counter)
{
	struct rdmasim_port *port = counter->port;

	counter_refresh(counter);
	for (uint32_t i = 0; i < MIN(counter->stats->count, port->history->count); i++)
		port->history->values[i] += counter->stats->values[i];
	vec_remove_value(&port->counters, counter);
	vec_remove_value(&port->dev->counters, counter);
	if (!port->counters.len && port->counter_mode == COUNTER_MODE_MANUAL)
		port->counter_mode = COUNTER_MODE_NONE;
	counter_free(counter);
}

static size_t qp_position(const struct rdmasim_counter *counter, const struct resource *qp)
{
	return vec_lower_bound(&counter->qps, (*it)->id, qp->id);
}

static int bind_qp(struct rdmasim_counter *counter, struct resource *qp)
{
	const struct rdmasim_device_ops *ops = &counter->port->dev->ops;
	int ret;

	if (qp->qp.counter)
		return -EINVAL;
	if (!ops->counter_bind_qp)
		return -EOPNOTSUPP;
	if (vec_reserve(&counter->qps, 1) < 0)
		return -ENOMEM;
	ret = ops->counter_bind_qp(counter, container_of(qp, struct rdmasim_qp, res));
	if (ret == 0) {
		qp->qp.counter = counter;
		vec_insert(&counter->qps, qp_position(counter, qp), qp);
	}
	return ret;
}

static int unbind_qp(struct resource *qp, bool force)
{
	struct rdmasim_counter *counter = qp->qp.counter;
	const struct rdmasim_device_ops *ops = &counter->port->dev->ops;
	int ret = -EOPNOTSUPP;

	if (ops->counter_unbind_qp)
		ret = ops->counter_unbind_qp(counter, container_of(qp, struct rdmasim_qp, res));
	if (ret < 0 && !force)
		return ret;
	qp->qp.counter = NULL;
	vec_remove(&counter->qps, qp_position(counter, qp));
	if (!counter->qps.len)
		retire(counter);
	return 0;
}

static struct rdmasim_counter *new_bound(struct rdmasim_port *port, struct resource *qp,
					 enum counter_mode mode)
{
	struct rdmasim_device *dev = port->dev;
	AUTO(counter_free) struct rdmasim_counter *counter = NULL;

	if (!dev->ops.counter_alloc_stats || !dev->ops.counter_dealloc ||
	    vec_reserve(&port->counters, 1) < 0 || vec_reserve(&dev->counters, 1) < 0)
		return NULL;
	counter = calloc(1, sizeof(*counter) + port->hardware.bank.count * sizeof(uint64_t));
	if (!counter)
		return NULL;
	counter->port = port;
	counter->mode = mode;
	counter->mask = port->auto_mask;
	counter->qp_type = qp->type;
	counter->owner = qp->owner;
	counter->stats = dev->ops.counter_alloc_stats(counter);
	if (!counter->stats || bind_qp(counter, qp) < 0)
		return NULL;

	port->counter_mode = mode;
	vec_push(&port->counters, counter);
	vec_insert(&dev->counters, position_of(dev, counter->id), counter);
	return TAKE(counter);
}

int counter_set_auto_mask(struct rdmasim_port *port, uint32_t mask)
{
	if (!port->history)
		return -EOPNOTSUPP;
	if (mask == port->auto_mask)
		return 0;
	if (mask & ~(AUTO_BY_TYPE | AUTO_BY_PID))
		return -EINVAL;
	if (mask && port->counters.len)
		return -EBUSY;
	port->auto_mask = mask;
	if (mask)
		port->counter_mode = COUNTER_MODE_AUTO;
	else
		port->counter_mode = port->counters.len ? COUNTER_MODE_MANUAL : COUNTER_MODE_NONE;
	return 0;
}

void counter_bind_auto(struct rdmasim_port *port, struct resource *qp)
{
	if (qp->owner.kernel || qp->qp.counter || port->counter_mode != COUNTER_MODE_AUTO)
		return;
	vec_each(each, &port->dev->counters) {
		struct rdmasim_counter *counter = *each;

		if (counter->port == port &&
		    (!(port->auto_mask & AUTO_BY_TYPE) || counter->qp_type == qp->type) &&
		    (!(port->auto_mask & AUTO_BY_PID) || counter->owner.pid == qp->owner.pid)) {
			bind_qp(counter, qp);
			return;
		}
	}
	new_bound(port, qp, COUNTER_MODE_AUTO);
}

int counter_bind_new(struct rdmasim_port *port, uint32_t qpn, uint32_t *id)
{
	struct resource *qp = resource_find(port->dev, RDMASIM_RES_QP, qpn);
	struct rdmasim_counter *counter;

	if (!port->history)
		return -EOPNOTSUPP;
	if (port->counter_mode == COUNTER_MODE_AUTO)
		return -EINVAL;
	if (!qp)
		return -ENOENT;
	if (qp->port != port->number)
		return -EINVAL;
	counter = new_bound(port, qp, COUNTER_MODE_MANUAL);
	if (!counter)
		return -ENOMEM; /* whatever the cause */
	*id = counter->id;
	return 0;
}

int counter_bind(struct rdmasim_port *port, uint32_t qpn, uint32_t id)
{
	struct resource *qp = resource_find(port->dev, RDMASIM_RES_QP, qpn);
	struct rdmasim_counter *counter = counter_find(port->dev, id);

	if (port->counter_mode == COUNTER_MODE_AUTO)
		return -EINVAL;
	if (!qp || !counter)
		return -ENOENT;
	if (!counter->owner.kernel != !qp->owner.kernel || counter->port->number != qp->port)
		return -EINVAL;
	return bind_qp(counter, qp);
}

int counter_unbind(struct rdmasim_port *port, uint32_t qpn, uint32_t id)
{
	struct resource *qp = resource_find(port->dev, RDMASIM_RES_QP, qpn);

	if (!qp)
		return -ENOENT;
	if (qp->port != port->number || !qp->qp.counter || qp->qp.counter->id != id ||
	    port->counter_mode != COUNTER_MODE_MANUAL)
		return -EINVAL;
	return unbind_qp(qp, false);
}

void counter_release_qp(struct resource *qp)
{
	if (qp->qp.counter)
		unbind_qp(qp, true);
}
