/*
 * A QP counter is made by its first bind. It goes with its last unbind, and its values then pass
 * into the port's history. So no bind, unbind or destroy ever lowers a port's total.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/counters.c. Optional counters
 * follow Linux 6.15, which first let QP counters have them.
 *
 * The kernel refreshes all of a port's QP counters for each read of the port. The ready-made
 * firmware only copies the hardware's values, so with it the port keeps a running sum, and a read
 * copies only the stale counters. The gate still counts the refreshes that the kernel would make.
 * Those that a fault fails are neighbours in the port's list, and are left out of that read's sum.
 */
#include "core/qp_counter.h"

#include <limits.h>

#include "core/operations.h"
#include "core/stats.h"
#include "model/gate.h"
#include "model/traffic.h"

#define BINDABLE_MAX 64 /* the bits of a QP's @optional */

struct rdmasim_counter *qp_counter_find(struct rdmasim_device *dev, uint32_t id)
{
	return id_table_get(&dev->qp_counters_by_id, id);
}

/* If memory is short, the port gives up its sums, and each read refreshes every counter. */
static void set_stale(struct rdmasim_counter *counter, bool is_stale)
{
	struct rdmasim_port *port = counter->port;

	if (!port->qp_counter_sums || counter->is_stale == is_stale)
		return;
	counter->is_stale = is_stale;
	if (!is_stale) {
		id_table_remove(&port->stale_counters, counter->position, counter);
	} else if (id_table_add(&port->stale_counters, counter->position, counter) < 0) {
		id_table_free(&port->stale_counters);
		free(TAKE(port->qp_counter_sums));
	}
}

/* A counter is in its port's sums exactly while it is @refreshed. */
static void set_refreshed(struct rdmasim_counter *counter, bool refreshed)
{
	struct rdmasim_port *port = counter->port;
	uint32_t count = MIN(counter->stats->count, port->history->count);

	if (counter->refreshed == refreshed)
		return;
	counter->refreshed = refreshed;
	for (uint32_t i = 0; port->qp_counter_sums && i < count; i++) {
		if (refreshed)
			port->qp_counter_sums[i] += counter->stats->values[i];
		else
			port->qp_counter_sums[i] -= counter->stats->values[i];
	}
}

/* Steady traffic is counted when it is looked at, so it must be before its QP's counter changes. */
static void catch_up_traffic(struct rdmasim_port *port)
{
	if (port->hw->traffic_qp)
		traffic_catch_up(port->hw);
}

int qp_counter_refresh(struct call *call, struct rdmasim_counter *counter)
{
	bool was_refreshed = counter->refreshed;
	const struct resource *with_traffic = counter->port->hw->traffic_qp;
	int ret;

	if (with_traffic && with_traffic->qp.counter == counter)
		catch_up_traffic(counter->port);
	set_refreshed(counter, false);
	ret = driver_counter_update_stats(call, counter);
	if (ret == -EWAIT) {
		set_refreshed(counter, was_refreshed);
		return ret;
	}
	set_refreshed(counter, ret == 0);
	set_stale(counter, ret != 0);
	return 0;
}

static void refresh_stale(struct rdmasim_port *port, uint32_t first, uint32_t end)
{
	struct rdmasim_counter *counter;

	while ((counter = id_table_at_least(&port->stale_counters, first)) &&
	       counter->position < end)
		qp_counter_refresh(OWN_CALL(CALL_INSPECT), counter);
}

static int refresh_in_steps(struct call *call, struct rdmasim_port *port)
{
	struct fault_point point =
		gate_operation(port->dev->adapter, port->number, OP_COUNTER_UPDATE_STATS);
	uint32_t count;

	for (uint32_t first = 0; first < port->qp_counters.len; first += count) {
		int ret;

		count = port->qp_counters.len - first;
		ret = gate_many(call, point, &count);
		if (ret == -EWAIT)
			return ret;
		if (ret >= 0) {
			refresh_stale(port, first, first + count);
			continue;
		}
		if (!port->end_of_failed)
			port->first_failed = first;
		port->end_of_failed = first + count;
	}
	return 0;
}

int qp_counters_refresh(struct call *call, struct rdmasim_port *port)
{
	catch_up_traffic(port);
	port->first_failed = 0;
	port->end_of_failed = 0;
	if (port->qp_counter_sums)
		return refresh_in_steps(call, port);
	vec_each(counter, &port->qp_counters)
		if (qp_counter_refresh(call, *counter) < 0)
			return -EWAIT;
	return 0;
}

/* The sum of the refreshed counters from position @first to before @end. */
static uint64_t sum_between(const struct rdmasim_port *port, uint32_t index, size_t first,
			    size_t end)
{
	uint64_t sum = 0;

	for (size_t position = first; position < end; position++) {
		const struct rdmasim_counter *counter = port->qp_counters.items[position];

		if (counter->refreshed && index < counter->stats->count)
			sum += counter->stats->values[index];
	}
	return sum;
}

uint64_t qp_counters_sum(const struct rdmasim_port *port, uint32_t index)
{
	uint64_t past = port->history ? port->history->values[index] : 0;
	size_t count = port->qp_counters.len;
	size_t first = port->first_failed, end = port->end_of_failed;

	if (port->qp_counter_sums && end - first < count / 2)
		return past + port->qp_counter_sums[index] - sum_between(port, index, first, end);
	return past + sum_between(port, index, 0, first) + sum_between(port, index, end, count);
}

void qp_counters_zero(struct rdmasim_port *port)
{
	catch_up_traffic(port);
	if (port->history)
		memset(port->history->values, 0, port->history->count * sizeof(uint64_t));
	vec_each(each, &port->qp_counters) {
		struct rdmasim_counter *counter = *each;

		set_refreshed(counter, false);
		set_stale(counter, true);
		memset(counter->hardware, 0, port->hw->counters.count * sizeof(uint64_t));
		memset(counter->stats->values, 0, counter->stats->count * sizeof(uint64_t));
	}
}

static void counter_free(struct call *call, struct rdmasim_counter *counter)
{
	if (counter->stats)
		driver_counter_dealloc(call, counter);
	stats_free(counter->stats);
	id_table_free(&counter->qps);
	free(counter);
}

/* QPs with the same key share a counter in auto mode. */
static uint64_t auto_key(uint32_t mask, uint8_t qp_type, const struct resource_owner *owner)
{
	uint64_t key = 0;

	if (mask & AUTO_BY_PID)
		key = (uint64_t)owner->pid << CHAR_BIT;
	if (mask & AUTO_BY_TYPE)
		key |= qp_type;
	return key;
}

static uint64_t auto_key_of(const struct rdmasim_counter *counter)
{
	return auto_key(counter->mask, counter->qp_type, &counter->owner);
}

/* The last counter of the port's list takes the place of @counter. */
static void unlist(struct rdmasim_counter *counter)
{
	struct rdmasim_port *port = counter->port;
	struct rdmasim_counter *last = port->qp_counters.items[--port->qp_counters.len];
	bool last_is_stale = last != counter && last->is_stale;

	set_refreshed(counter, false);
	set_stale(counter, false);
	set_stale(last, false);
	last->position = counter->position;
	port->qp_counters.items[last->position] = last;
	set_stale(last, last_is_stale);
	id_table_remove(&port->dev->qp_counters_by_id, counter->id, counter);
	if (counter->mode == QP_COUNTER_AUTO)
		map_remove(&port->auto_counters, auto_key_of(counter));
	if (!port->auto_counters.len)
		map_free(&port->auto_counters);
}

static int make_sums(struct rdmasim_port *port)
{
	if (port->qp_counter_sums || port->qp_counters.len ||
	    port->dev->ops.counter_update_stats != rdmasim_load_qp_counter)
		return 0;
	port->qp_counter_sums = calloc(port->history->count, sizeof(*port->qp_counter_sums));
	return port->qp_counter_sums ? 0 : -ENOMEM;
}

/* Enters a counter that has its id in every table that it belongs in, or in none. */
static int list(struct rdmasim_counter *counter)
{
	struct rdmasim_port *port = counter->port;
	int ret;

	counter->position = port->qp_counters.len;
	if (make_sums(port) < 0 || vec_push(&port->qp_counters, counter) < 0)
		return -ENOMEM;
	set_stale(counter, true);
	ret = id_table_add(&port->dev->qp_counters_by_id, counter->id, counter);
	if (ret == 0 && counter->mode == QP_COUNTER_AUTO)
		ret = map_put(&port->auto_counters, auto_key_of(counter), counter);
	if (ret < 0)
		unlist(counter);
	return ret;
}

/*
 * Adds the values of a counter that has lost its last QP to the port's history, and frees it. The
 * unbind has already happened and cannot be repeated, so nothing waits here.
 */
static void retire(const struct call *call, struct rdmasim_counter *counter)
{
	struct call unwaiting = call_without_waiting(call);
	struct rdmasim_port *port = counter->port;

	qp_counter_refresh(&unwaiting, counter);
	for (uint32_t i = 0; i < MIN(counter->stats->count, port->history->count); i++)
		port->history->values[i] += counter->stats->values[i];
	unlist(counter);
	if (!port->qp_counters.len && port->qp_counter_mode == QP_COUNTER_MANUAL)
		port->qp_counter_mode = QP_COUNTER_NONE;
	counter_free(&unwaiting, counter);
}

/*
 * The QP's counter gains the optional counters that are enabled on the port now, and keeps them as
 * long as it lives. It counts them for this QP until the unbind, even if the port disables them.
 */
static void bind_optional(struct rdmasim_counter *counter, struct resource *qp)
{
	const struct rdmasim_stats *of_port = counter->port->stats;
	uint32_t end;

	if (!counter->takes_optional || !of_port)
		return;
	end = MIN(counter->stats->count, of_port->ordinary + BINDABLE_MAX);
	for (uint32_t i = of_port->ordinary; i < end; i++) {
		if (rdmasim_stats_enabled(of_port, i) &&
		    (of_port->descs[i].flags & RDMASIM_STAT_BINDABLE)) {
			qp->qp.optional |= UINT64_C(1) << (i - of_port->ordinary);
			counter->stats->disabled[i] = false;
		}
	}
}

static int bind_qp(struct call *call, struct rdmasim_counter *counter, struct resource *qp)
{
	int ret;

	if (qp->qp.counter)
		return -EINVAL;
	if (id_table_add(&counter->qps, qp->id, qp) < 0)
		return -ENOMEM;
	ret = driver_counter_bind_qp(call, counter, qp);
	if (ret != 0) {
		id_table_remove(&counter->qps, qp->id, qp);
		return ret;
	}
	catch_up_traffic(counter->port);
	qp->qp.counter = counter;
	bind_optional(counter, qp);
	device_changed(counter->port->dev);
	return 0;
}

/* The core's half of an unbind, once the driver has been told. */
static void forget_qp(const struct call *call, struct resource *qp)
{
	struct rdmasim_counter *counter = qp->qp.counter;
	struct rdmasim_device *dev = counter->port->dev;

	catch_up_traffic(counter->port);
	qp->qp.counter = NULL;
	qp->qp.optional = 0;
	id_table_remove(&counter->qps, qp->id, qp);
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
	struct call unwaiting = call_without_waiting(call);
	struct rdmasim_counter *counter;
	int ret;

	if (wait_to_bind_new(call, port) < 0)
		return -EWAIT;
	counter = calloc(1, sizeof(*counter) + hardware_size);
	if (!counter)
		return -ENOMEM;
	counter->port = port;
	counter->mode = mode;
	counter->mask = port->auto_mask;
	counter->takes_optional = mode == QP_COUNTER_MANUAL || port->auto_optional;
	counter->qp_type = qp->type;
	counter->owner = qp->owner;

	ret = driver_counter_alloc_stats(&unwaiting, counter);
	if (ret == 0)
		ret = bind_qp(&unwaiting, counter, qp);
	if (ret == 0 && list(counter) < 0) {
		driver_counter_unbind_qp(OWN_CALL(CALL_INSPECT), counter, qp);
		qp->qp.counter = NULL;
		qp->qp.optional = 0;
		ret = -ENOMEM;
	}
	if (ret != 0) {
		counter_free(&unwaiting, counter);
		return ret;
	}
	port->qp_counter_mode = mode;
	return 0;
}

int qp_counter_set_auto_mode(struct rdmasim_port *port, uint32_t mask, bool optional)
{
	if (!port->history)
		return -EOPNOTSUPP;
	if (mask == port->auto_mask && (!mask || optional == port->auto_optional))
		return 0;
	if (mask & ~(AUTO_BY_TYPE | AUTO_BY_PID))
		return -EINVAL;
	if (mask && port->qp_counters.len)
		return -EBUSY;

	port->auto_mask = mask;
	port->auto_optional = optional;
	if (mask)
		port->qp_counter_mode = QP_COUNTER_AUTO;
	else if (port->qp_counters.len)
		port->qp_counter_mode = QP_COUNTER_MANUAL;
	else
		port->qp_counter_mode = QP_COUNTER_NONE;
	device_changed(port->dev);
	return 0;
}

void qp_counter_bind_auto(struct call *call, struct rdmasim_port *port, struct resource *qp)
{
	struct call unwaiting = call_without_waiting(call);
	struct rdmasim_counter *counter;

	if (qp->owner.kernel || qp->qp.counter || port->qp_counter_mode != QP_COUNTER_AUTO)
		return;
	counter = map_get(&port->auto_counters, auto_key(port->auto_mask, qp->type, &qp->owner));
	if (counter)
		bind_qp(&unwaiting, counter, qp);
	else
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

/* The last unbind also refreshes the counter, and nothing can wait between the two operations. */
static int wait_to_unbind(struct call *call, const struct rdmasim_counter *counter)
{
	const struct rdmasim_port *port = counter->port;
	struct adapter *adapter = port->dev->adapter;

	if (gate_wait(call, gate_operation(adapter, port->number, OP_COUNTER_UNBIND_QP)) < 0)
		return -EWAIT;
	if (counter->qps.len > 1)
		return 0;
	return gate_wait(call, gate_operation(adapter, port->number, OP_COUNTER_UPDATE_STATS));
}

int qp_counter_unbind(struct call *call, struct rdmasim_port *port, uint32_t qpn, uint32_t id)
{
	struct resource *qp = resource_find(port->dev, RDMASIM_RES_QP, qpn);
	struct call unwaiting = call_without_waiting(call);
	int ret;

	if (!qp)
		return -ENOENT;
	if (qp->port != port->number || !qp->qp.counter || qp->qp.counter->id != id ||
	    port->qp_counter_mode != QP_COUNTER_MANUAL)
		return -EINVAL;
	if (wait_to_unbind(call, qp->qp.counter) < 0)
		return -EWAIT;
	ret = driver_counter_unbind_qp(&unwaiting, qp->qp.counter, qp);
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

static bool is_counted_per_qp(const struct rdmasim_port *port, const struct resource *qp,
			      uint32_t index)
{
	unsigned int flags = port->hw->counters.descs[index].flags;
	uint32_t bit;

	if (!(flags & RDMASIM_STAT_BINDABLE))
		return !(flags & RDMASIM_STAT_PORT_ONLY);
	if (!qp->qp.optional)
		return false;
	bit = index - port->stats->ordinary;
	return bit < BINDABLE_MAX && (qp->qp.optional & UINT64_C(1) << bit);
}

bool qp_counter_take(struct rdmasim_port *port, struct resource *qp, uint32_t index, uint64_t delta)
{
	struct rdmasim_counter *counter = qp->qp.counter;

	if (!counter || counter->port != port || !is_counted_per_qp(port, qp, index))
		return false;
	counter->hardware[index] += delta;
	set_stale(counter, true);
	return true;
}

void qp_counter_add(struct rdmasim_port *port, struct resource *qp, uint32_t index, uint64_t delta)
{
	if (qp_counter_take(port, qp, index, delta))
		hw_counters_announce(port->dev->adapter, port->number, index);
	else
		hw_counters_add(port->dev->adapter, port->number, index, delta);
}
