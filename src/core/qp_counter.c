/*
 * A QP counter is made by its first bind. It goes with its last unbind, and its values then pass
 * into the port's history. So no bind, unbind or destroy ever lowers a port's total.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/counters.c.
 */
#include "core/qp_counter.h"

#include "core/operations.h"
#include "core/stats.h"
#include "model/gate.h"

struct rdmasim_counter *qp_counter_find(struct rdmasim_device *dev, uint32_t id)
{
	struct rdmasim_counter **found = vec_find(&dev->qp_counters, (*it)->id, id);

	return found ? *found : NULL;
}

int qp_counter_refresh(struct call *call, struct rdmasim_counter *counter)
{
	int ret = driver_counter_update_stats(call, counter);

	if (ret == -EWAIT)
		return ret;
	counter->refreshed = ret == 0;
	return 0;
}

int qp_counters_refresh(struct call *call, struct rdmasim_port *port)
{
	vec_each(counter, &port->qp_counters)
		if (qp_counter_refresh(call, *counter) < 0)
			return -EWAIT;
	return 0;
}

uint64_t qp_counters_sum(const struct rdmasim_port *port, uint32_t index)
{
	uint64_t sum = port->history ? port->history->values[index] : 0;

	vec_each(each, &port->qp_counters) {
		const struct rdmasim_counter *counter = *each;

		if (counter->refreshed && index < counter->stats->count)
			sum += counter->stats->values[index];
	}
	return sum;
}

static void counter_free(struct call *call, struct rdmasim_counter *counter)
{
	if (counter->stats)
		driver_counter_dealloc(call, counter);
	stats_free(counter->stats);
	vec_free(&counter->qps);
	free(counter);
}

/*
 * Adds the values of a counter that has lost its last QP to the port's history, and frees it. The
 * unbind has already happened and cannot be repeated, so delays are skipped here.
 */
static void retire(const struct call *call, struct rdmasim_counter *counter)
{
	struct call unwaiting = call_without_waiting(call);
	struct rdmasim_port *port = counter->port;

	qp_counter_refresh(&unwaiting, counter);
	for (uint32_t i = 0; i < MIN(counter->stats->count, port->history->count); i++)
		port->history->values[i] += counter->stats->values[i];
	vec_remove_value(&port->qp_counters, counter);
	vec_remove_value(&port->dev->qp_counters, counter);
	if (!port->qp_counters.len && port->qp_counter_mode == QP_COUNTER_MANUAL)
		port->qp_counter_mode = QP_COUNTER_NONE;
	counter_free(&unwaiting, counter);
}

static size_t qp_position(const struct rdmasim_counter *counter, const struct resource *qp)
{
	return vec_lower_bound(&counter->qps, (*it)->id, qp->id);
}

static int bind_qp(struct call *call, struct rdmasim_counter *counter, struct resource *qp)
{
	int ret;

	if (qp->qp.counter)
		return -EINVAL;
	if (vec_reserve(&counter->qps, 1) < 0)
		return -ENOMEM;
	ret = driver_counter_bind_qp(call, counter, qp);
	if (ret != 0)
		return ret;
	qp->qp.counter = counter;
	vec_insert(&counter->qps, qp_position(counter, qp), qp);
	device_changed(counter->port->dev);
	return 0;
}

/* The core's half of an unbind, once the driver has been told. */
static void forget_qp(const struct call *call, struct resource *qp)
{
	struct rdmasim_counter *counter = TAKE(qp->qp.counter);
	struct rdmasim_device *dev = counter->port->dev;

	vec_remove(&counter->qps, qp_position(counter, qp));
	if (!counter->qps.len)
		retire(call, counter);
	device_changed(dev);
}

/* Waiting between the two operations would leave a counter half made, so both are awaited first. */
static int wait_to_bind_new(struct call *call, const struct rdmasim_port *port)
{
	struct adapter *adapter = port->dev->adapter;

	if (gate_wait(call, gate_operation(adapter, port->number, OP_COUNTER_ALLOC_STATS)) < 0)
		return -EWAIT;
	return gate_wait(call, gate_operation(adapter, port->number, OP_COUNTER_BIND_QP));
}

static int bind_to_new_counter(struct call *call, struct rdmasim_port *port, struct resource *qp,
			       enum qp_counter_mode mode)
{
	size_t hardware_size = port->hw->counters.count * sizeof(uint64_t);
	struct rdmasim_device *dev = port->dev;
	struct call unwaiting = call_without_waiting(call);
	struct rdmasim_counter *counter;
	int ret;

	if (wait_to_bind_new(call, port) < 0)
		return -EWAIT;
	if (vec_reserve(&port->qp_counters, 1) < 0 || vec_reserve(&dev->qp_counters, 1) < 0)
		return -ENOMEM;
	counter = calloc(1, sizeof(*counter) + hardware_size);
	if (!counter)
		return -ENOMEM;
	counter->port = port;
	counter->mode = mode;
	counter->mask = port->auto_mask;
	counter->qp_type = qp->type;
	counter->owner = qp->owner;

	ret = driver_counter_alloc_stats(&unwaiting, counter);
	if (ret == 0)
		ret = bind_qp(&unwaiting, counter, qp);
	if (ret != 0) {
		counter_free(&unwaiting, counter);
		return ret;
	}
	port->qp_counter_mode = mode;
	vec_push(&port->qp_counters, counter);
	vec_insert(&dev->qp_counters, vec_lower_bound(&dev->qp_counters, (*it)->id, counter->id),
		   counter);
	return 0;
}

int qp_counter_set_auto_mask(struct rdmasim_port *port, uint32_t mask)
{
	if (!port->history)
		return -EOPNOTSUPP;
	if (mask == port->auto_mask)
		return 0;
	if (mask & ~(AUTO_BY_TYPE | AUTO_BY_PID))
		return -EINVAL;
	if (mask && port->qp_counters.len)
		return -EBUSY;

	port->auto_mask = mask;
	if (mask)
		port->qp_counter_mode = QP_COUNTER_AUTO;
	else if (port->qp_counters.len)
		port->qp_counter_mode = QP_COUNTER_MANUAL;
	else
		port->qp_counter_mode = QP_COUNTER_NONE;
	device_changed(port->dev);
	return 0;
}

static bool suits_in_auto_mode(const struct rdmasim_counter *counter, const struct resource *qp)
{
	uint32_t mask = counter->port->auto_mask;

	if ((mask & AUTO_BY_TYPE) && counter->qp_type != qp->type)
		return false;
	return !(mask & AUTO_BY_PID) || counter->owner.pid == qp->owner.pid;
}

void qp_counter_bind_auto(struct call *call, struct rdmasim_port *port, struct resource *qp)
{
	struct call unwaiting = call_without_waiting(call);

	if (qp->owner.kernel || qp->qp.counter || port->qp_counter_mode != QP_COUNTER_AUTO)
		return;
	vec_each(counter, &port->dev->qp_counters) {
		if ((*counter)->port == port && suits_in_auto_mode(*counter, qp)) {
			bind_qp(&unwaiting, *counter, qp);
			return;
		}
	}
	bind_to_new_counter(&unwaiting, port, qp, QP_COUNTER_AUTO);
}

int qp_counter_bind_new(struct call *call, struct rdmasim_port *port, uint32_t qpn, uint32_t *id)
{
	struct resource *qp = resource_find(port->dev, RDMASIM_RES_QP, qpn);
	int ret;

	if (!port->history)
		return -EOPNOTSUPP;
	if (port->qp_counter_mode == QP_COUNTER_AUTO)
		return -EINVAL;
	if (!qp)
		return -ENOENT;
	if (qp->port != port->number)
		return -EINVAL;
	ret = bind_to_new_counter(call, port, qp, QP_COUNTER_MANUAL);
	if (ret == -EWAIT)
		return ret;
	if (ret != 0)
		return -ENOMEM; /* the kernel says this whatever the cause */
	*id = qp->qp.counter->id;
	return 0;
}

int qp_counter_bind(struct call *call, struct rdmasim_port *port, uint32_t qpn, uint32_t id)
{
	struct resource *qp = resource_find(port->dev, RDMASIM_RES_QP, qpn);
	struct rdmasim_counter *counter = qp_counter_find(port->dev, id);

	if (port->qp_counter_mode == QP_COUNTER_AUTO)
		return -EINVAL;
	if (!qp || !counter)
		return -ENOENT;
	if (resource_owner_is_kernel(&counter->owner) != resource_owner_is_kernel(&qp->owner) ||
	    counter->port->number != qp->port)
		return -EINVAL;
	return bind_qp(call, counter, qp);
}

int qp_counter_unbind(struct call *call, struct rdmasim_port *port, uint32_t qpn, uint32_t id)
{
	struct resource *qp = resource_find(port->dev, RDMASIM_RES_QP, qpn);
	int ret;

	if (!qp)
		return -ENOENT;
	if (qp->port != port->number || !qp->qp.counter || qp->qp.counter->id != id ||
	    port->qp_counter_mode != QP_COUNTER_MANUAL)
		return -EINVAL;
	ret = driver_counter_unbind_qp(call, qp->qp.counter, qp);
	if (ret < 0)
		return ret;
	forget_qp(call, qp);
	return 0;
}

void qp_counter_release(struct resource *qp)
{
	struct call *call = OWN_CALL(CALL_PEEK);

	if (!qp->qp.counter)
		return;
	driver_counter_unbind_qp(call, qp->qp.counter, qp);
	forget_qp(call, qp);
}

void qp_counter_add(struct rdmasim_port *port, struct resource *qp, uint32_t index, uint64_t delta)
{
	bool per_qp = !(port->hw->counters.descs[index].flags & RDMASIM_STAT_PORT_ONLY);

	if (per_qp && qp->qp.counter) {
		qp->qp.counter->hardware[index] += delta;
		device_changed(port->dev);
	} else {
		hw_counters_add(port->dev->adapter, port->number, index, delta);
	}
}
