/*
 * The statistics commands. They reach port sets, QP counters and memory regions, never a device's
 * set or the PMA. The status of counters is a command of its own: nothing in a STAT_GET request
 * changes the form of its answer to that.
 */
#include "core/counter.h"
#include "core/stats.h"
#include "hardware/adapter.h"
#include "views/nldev/commands.h"

static void put_value(struct reply *reply, const char *name, uint64_t value)
{
	size_t entry = reply_nest(reply, A_STAT_HWCOUNTER_ENTRY | NLA_F_NESTED);

	reply_string(reply, A_STAT_HWCOUNTER_ENTRY_NAME, name);
	reply_u64(reply, A_STAT_HWCOUNTER_ENTRY_VALUE, value);
	reply_nest_end(reply, entry);
}

/* The first @count values, but for the disabled. For a @port they are its totals. */
static void put_values(struct reply *reply, const struct rdmasim_stats *stats, uint32_t count,
		       const struct rdmasim_port *port)
{
	size_t nest = reply_nest(reply, A_STAT_HWCOUNTERS | NLA_F_NESTED);

	for (uint32_t i = 0; i < count; i++)
		if (!stats->disabled[i])
			put_value(reply, stats->descs[i].name,
				  stats->values[i] + (port ? counters_share(port, i) : 0));
	reply_nest_end(reply, nest);
}

static int get_port_values(struct request *request, struct reply *reply)
{
	int count = port_stats_refresh(request->port);

	if (count < 0)
		return count;
	reply_answer(reply, request, 0);
	reply_port_handle(reply, request->port);
	put_values(reply, request->port->stats, count, request->port);
	return 0;
}

static int get_port_mode(struct request *request, struct reply *reply)
{
	const struct rdmasim_port *port = request->port;

	reply_answer(reply, request, 0);
	reply_port_handle(reply, port);
	reply_u32(reply, A_STAT_MODE, port->counter_mode);
	if (port->counter_mode == COUNTER_MODE_AUTO)
		reply_u32(reply, A_STAT_AUTO_MODE_MASK, port->auto_mask);
	return 0;
}

static int fill_counter(const struct request *request, struct rdmasim_counter *counter,
			struct reply *reply)
{
	size_t qps;

	if (request->port && request->port != counter->port)
		return -EAGAIN;
	counter_refresh(counter); /* if that fails, its last values are shown */
	reply_u32(reply, A_PORT_INDEX, counter->port->number);
	reply_u32(reply, A_STAT_COUNTER_ID, counter->id);
	reply_u32(reply, A_STAT_MODE, counter->mode);
	if (counter->mask & AUTO_BY_TYPE)
		reply_u8(reply, A_RES_TYPE, counter->qp_type);
	if (counter->mask & AUTO_BY_PID)
		reply_owner(reply, &counter->owner);

	qps = reply_nest(reply, A_RES_QP | NLA_F_NESTED);
	vec_each(qp, &counter->qps) {
		size_t entry = reply_nest(reply, A_RES_QP_ENTRY | NLA_F_NESTED);

		reply_u32(reply, A_RES_LQPN, qp_number(*qp));
		reply_nest_end(reply, entry);
	}
	reply_nest_end(reply, qps);
	put_values(reply, counter->stats, counter->stats->count, NULL);
	return 0;
}

static int fill_mr(const struct request *request, const struct resource *mr, struct reply *reply)
{
	reply_u32(reply, A_RES_MRN, mr->id);
	if (mr->mr.odp) {
		size_t nest = reply_nest(reply, A_STAT_HWCOUNTERS | NLA_F_NESTED);

		put_value(reply, "page_faults", mr->mr.page_faults);
		put_value(reply, "page_invalidations", mr->mr.page_invalidations);
		put_value(reply, "page_prefetch", mr->mr.page_prefetch);
		reply_nest_end(reply, nest);
	}
	return 0;
}

/* The table that STAT_RES names, or NULL. */
static const struct table *table_for(const struct request *request)
{
	static const struct table counters = {
		A_STAT_COUNTER, A_STAT_COUNTER_ENTRY, A_STAT_COUNTER_ID,
		true,		.of_counters = true,  .fill_counter = fill_counter,
	};
	static const struct table regions = {
		A_RES_MR, A_RES_MR_ENTRY, A_RES_MRN, .kind = RDMASIM_RES_MR, .fill = fill_mr,
	};
	uint32_t res = attr_u32(request, A_STAT_RES);

	return res == A_RES_QP ? &counters : res == A_RES_MR ? &regions : NULL;
}

int get_statistics(struct request *request, struct reply *reply)
{
	const struct table *table = table_for(request);

	if (table && (!table->of_counters || request->attrs[A_STAT_COUNTER_ID]))
		return table_get(request, table, reply);
	if (request_find_optional_port(request) < 0 || !request->port)
		return -EINVAL;
	if (!request->attrs[A_STAT_RES])
		return get_port_values(request, reply);
	return table && request->attrs[A_STAT_MODE] ? get_port_mode(request, reply) : -EINVAL;
}

int dump_statistics(struct request *request, struct reply *reply)
{
	return table_for(request) ? table_dump(request, table_for(request), reply) : -EINVAL;
}

int get_statistics_status(struct request *request, struct reply *reply)
{
	const struct rdmasim_stats *stats = request->port->stats;
	size_t nest;

	if (!stats)
		return -EINVAL;
	reply_answer(reply, request, 0);
	reply_port_handle(reply, request->port);
	nest = reply_nest(reply, A_STAT_HWCOUNTERS | NLA_F_NESTED);
	for (uint32_t i = 0; i < stats->count; i++) {
		size_t entry = reply_nest(reply, A_STAT_HWCOUNTER_ENTRY | NLA_F_NESTED);

		reply_string(reply, A_STAT_HWCOUNTER_ENTRY_NAME, stats->descs[i].name);
		reply_u32(reply, A_STAT_HWCOUNTER_INDEX, i);
		if (i >= stats->ordinary)
			reply_u8(reply, A_STAT_HWCOUNTER_DYNAMIC, !stats->disabled[i]);
		reply_nest_end(reply, entry);
	}
	reply_nest_end(reply, nest);
	return 0;
}

static int set_mode(struct request *request, struct reply *reply)
{
	uint32_t qpn = attr_u32(request, A_RES_LQPN), id = attr_u32(request, A_STAT_COUNTER_ID);
	int ret;

	if (attr_u32(request, A_STAT_RES) != A_RES_QP)
		return -EINVAL;
	if (attr_u32(request, A_STAT_MODE) == COUNTER_MODE_AUTO) {
		ret = counter_set_auto_mask(request->port,
					    attr_u32(request, A_STAT_AUTO_MODE_MASK));
		if (ret == -EBUSY)
			request->complaint.text = "Modifying auto mode is not allowed when there "
						  "is a bound QP";
		return ret;
	}
	if (!request->attrs[A_RES_LQPN])
		return -EINVAL;
	ret = request->attrs[A_STAT_COUNTER_ID] ? counter_bind(request->port, qpn, id) :
						  counter_bind_new(request->port, qpn, &id);
	reply_u32(reply, A_STAT_COUNTER_ID, id);
	reply_u32(reply, A_RES_LQPN, qpn);
	return ret;
}

/* The nest names all that are wanted. After a failure, the earlier switches stay. */
static int set_optional(struct request *request)
{
	const struct nlattr *nest = request->attrs[A_STAT_HWCOUNTERS];
	const struct rdmasim_stats *stats = request->port->stats;
	bool wanted[COUNTERS_MAX] = { 0 };
	const struct nlattr *entry;

	if (!stats)
		return -EINVAL;
	mnl_attr_for_each_nested(entry, nest) {
		uint32_t index = mnl_attr_get_payload_len(entry) == 4 ? mnl_attr_get_u32(entry) :
									UINT32_MAX;

		if (index < stats->ordinary || index >= stats->count)
			return -EINVAL;
		wanted[index] = true;
	}
	for (uint32_t i = stats->ordinary; i < stats->count; i++) {
		int ret = port_stat_switch(request->port, i, wanted[i]);

		if (ret < 0)
			return ret;
	}
	return 0;
}

int set_statistics(struct request *request, struct reply *reply)
{
	bool mode = request->attrs[A_STAT_MODE], optional = request->attrs[A_STAT_HWCOUNTERS];
	int ret = mode || optional ? 0 : -EINVAL;

	/* A bind must not be repeated, so all the waiting is done before it. */
	if (mode && optional) {
		ret = fault_wait(request->dev->adapter, request->port->number, OP_MODIFY_HW_STAT);
		request->view->host->call = NULL;
	}
	reply_answer(reply, request, 0);
	reply_port_handle(reply, request->port);
	if (ret == 0 && mode)
		ret = set_mode(request, reply);
	return ret == 0 && optional ? set_optional(request) : ret;
}

/* Linux labels the answer to STAT_DEL as STAT_SET, and so do we. */
int delete_statistics(struct request *request, struct reply *reply)
{
	uint32_t qpn = attr_u32(request, A_RES_LQPN), id = attr_u32(request, A_STAT_COUNTER_ID);

	if (attr_u32(request, A_STAT_RES) != A_RES_QP || !request->attrs[A_STAT_COUNTER_ID] ||
	    !request->attrs[A_RES_LQPN])
		return -EINVAL;
	reply_answer(reply, request, CMD_STAT_SET);
	reply_port_handle(reply, request->port);
	reply_u32(reply, A_STAT_COUNTER_ID, id);
	reply_u32(reply, A_RES_LQPN, qpn);
	return counter_unbind(request->port, qpn, id);
}
