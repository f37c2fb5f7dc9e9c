/*
 * The statistics commands. They reach the hw_counters of ports, QP counters and memory regions, but
 * never the hw_counters of a device, and never the PMA.
 */
#include "core/qp_counter.h"
#include "core/stats.h"
#include "views/nldev/commands.h"
#include "views/nldev/tables.h"

static void put_value(struct reply *reply, const char *name, uint64_t value)
{
	size_t entry = reply_nest(reply, A_STAT_HWCOUNTER_ENTRY | NLA_F_NESTED);

	reply_string(reply, A_STAT_HWCOUNTER_ENTRY_NAME, name);
	reply_u64(reply, A_STAT_HWCOUNTER_ENTRY_VALUE, value);
	reply_nest_end(reply, entry);
}

/* Appends the enabled counters among the first @count. With a @port, its QP counters are added. */
static void put_values(struct reply *reply, const struct rdmasim_stats *stats, uint32_t count,
		       const struct rdmasim_port *port)
{
	size_t nest = reply_nest(reply, A_STAT_HWCOUNTERS | NLA_F_NESTED);

	for (uint32_t i = 0; i < count; i++) {
		uint64_t value = stats->values[i];

		if (stats->disabled[i])
			continue;
		if (port)
			value += qp_counters_sum(port, i);
		put_value(reply, stats->descs[i].name, value);
	}
	reply_nest_end(reply, nest);
}

static int get_port_values(struct request *request, struct reply *reply)
{
	int count = stats_refresh_port(request->call, request->port);

	if (count < 0)
		return count;
	answer_begin(request, reply);
	answer_port(reply, request->port);
	put_values(reply, request->port->stats, count, request->port);
	return 0;
}

static int get_port_mode(struct request *request, struct reply *reply)
{
	const struct rdmasim_port *port = request->port;

	answer_begin(request, reply);
	answer_port(reply, port);
	reply_u32(reply, A_STAT_MODE, port->qp_counter_mode);
	if (port->qp_counter_mode != QP_COUNTER_AUTO)
		return 0;
	reply_u32(reply, A_STAT_AUTO_MODE_MASK, port->auto_mask);
	/* Linux 6.15 also sends a 0. We leave that out, so that the answer is still 6.12's. */
	if (port->auto_optional)
		reply_u8(reply, A_STAT_OPCOUNTER_ENABLED, 1);
	return 0;
}

static int fill_qp_counter(const struct request *request, struct rdmasim_counter *counter,
			   struct reply *reply)
{
	size_t qps;

	if (request->port && request->port != counter->port)
		return -EAGAIN;
	if (qp_counter_refresh(request->call, counter) < 0)
		return -EWAIT;
	reply_u32(reply, A_PORT_INDEX, counter->port->number);
	reply_u32(reply, A_STAT_COUNTER_ID, counter->id);
	reply_u32(reply, A_STAT_MODE, counter->mode);
	if (counter->mask & AUTO_BY_TYPE)
		reply_u8(reply, A_RES_TYPE, counter->qp_type);
	if (counter->mask & AUTO_BY_PID)
		answer_owner(reply, &counter->owner);

	qps = reply_nest(reply, A_RES_QP | NLA_F_NESTED);
	id_table_each(const struct resource, qp, &counter->qps) {
		size_t entry = reply_nest(reply, A_RES_QP_ENTRY | NLA_F_NESTED);

		reply_u32(reply, A_RES_LQPN, resource_qpn(qp));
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

static const struct object_table qp_counter_table = {
	.table = A_STAT_COUNTER,
	.entry = A_STAT_COUNTER_ENTRY,
	.id = A_STAT_COUNTER_ID,
	.per_port = true,
	.fill_qp_counter = fill_qp_counter,
};

static const struct object_table mr_table = {
	.table = A_RES_MR,
	.entry = A_RES_MR_ENTRY,
	.id = A_RES_MRN,
	.fill_resource = fill_mr,
	.kind = RDMASIM_RES_MR,
};

/* The attribute STAT_RES says what is asked about. Without it, that is the port's hw_counters. */
int nldev_get_statistics(struct request *request, struct reply *reply)
{
	uint32_t subject = request_u32(request, A_STAT_RES);

	if (subject == A_RES_MR)
		return object_table_get(request, &mr_table, reply);
	if (subject == A_RES_QP && request->attrs[A_STAT_COUNTER_ID])
		return object_table_get(request, &qp_counter_table, reply);
	if (request_find_optional_port(request) < 0 || !request->port)
		return -EINVAL;
	if (!request->attrs[A_STAT_RES])
		return get_port_values(request, reply);
	if (subject == A_RES_QP && request->attrs[A_STAT_MODE])
		return get_port_mode(request, reply);
	return -EINVAL;
}

int nldev_dump_statistics(struct request *request, struct reply *reply)
{
	switch (request_u32(request, A_STAT_RES)) {
	case A_RES_QP:
		return object_table_dump(request, &qp_counter_table, reply);
	case A_RES_MR:
		return object_table_dump(request, &mr_table, reply);
	default:
		return -EINVAL;
	}
}

int nldev_get_statistics_status(struct request *request, struct reply *reply)
{
	const struct rdmasim_stats *stats = request->port->stats;
	size_t nest;

	if (!stats)
		return -EINVAL;
	answer_begin(request, reply);
	answer_port(reply, request->port);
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

static int set_auto_mode(struct request *request)
{
	int ret = qp_counter_set_auto_mode(request->port,
					   request_u32(request, A_STAT_AUTO_MODE_MASK),
					   request_u8(request, A_STAT_OPCOUNTER_ENABLED) != 0);

	if (ret == -EBUSY)
		request->frame->complaint.text = "Modifying auto mode is not allowed when there is "
						 "a bound QP";
	return ret;
}

static int bind_qp(struct request *request, struct reply *reply)
{
	uint32_t qpn = request_u32(request, A_RES_LQPN);
	uint32_t id = request_u32(request, A_STAT_COUNTER_ID);
	int ret;

	if (!request->attrs[A_RES_LQPN])
		return -EINVAL;
	if (request->attrs[A_STAT_COUNTER_ID])
		ret = qp_counter_bind(request->call, request->port, qpn, id);
	else
		ret = qp_counter_bind_new(request->call, request->port, qpn, &id);
	reply_u32(reply, A_STAT_COUNTER_ID, id);
	reply_u32(reply, A_RES_LQPN, qpn);
	return ret;
}

static int set_mode(struct request *request, struct reply *reply)
{
	if (request_u32(request, A_STAT_RES) != A_RES_QP)
		return -EINVAL;
	if (request_u32(request, A_STAT_MODE) == QP_COUNTER_AUTO)
		return set_auto_mode(request);
	return bind_qp(request, reply);
}

/* The request lists every optional counter that is to be on. Returns whether the list is valid. */
static bool read_wanted(const struct request *request, bool wanted[COUNTERS_MAX])
{
	const struct rdmasim_stats *stats = request->port->stats;

	if (!stats)
		return false;
	nlattr_each_nested(entry, request->attrs[A_STAT_HWCOUNTERS]) {
		uint32_t index;

		if (nlattr_payload_len(entry) != sizeof(index))
			return false;
		index = nlattr_u32(entry);
		if (index < stats->ordinary || index >= stats->count)
			return false;
		wanted[index] = true;
	}
	return true;
}

/* After a failure, the counters that were switched before it stay switched. */
static int switch_optional(struct request *request, const bool *wanted)
{
	struct call unwaiting = call_without_waiting(request->call);
	const struct rdmasim_stats *stats = request->port->stats;

	for (uint32_t i = stats->ordinary; i < stats->count; i++) {
		int ret = stats_switch(&unwaiting, request->port, i, wanted[i]);

		if (ret < 0)
			return ret;
	}
	return 0;
}

/* A request may set the mode of QP counters, the optional counters, or both in that order. */
int nldev_set_statistics(struct request *request, struct reply *reply)
{
	bool sets_mode = request->attrs[A_STAT_MODE] != NULL;
	bool sets_optional = request->attrs[A_STAT_HWCOUNTERS] != NULL;
	bool wanted[COUNTERS_MAX] = { 0 };
	bool list_is_valid = sets_optional && read_wanted(request, wanted);

	if (!sets_mode && !sets_optional)
		return -EINVAL;
	/*
	 * A request that waits is made again from its start, which would repeat a bind. So the
	 * delays of switching the optional counters are waited for before anything is done.
	 */
	if (list_is_valid && stats_wait_to_switch(request->call, request->port, wanted) < 0)
		return -EWAIT;

	answer_begin(request, reply);
	answer_port(reply, request->port);
	if (sets_mode) {
		int ret = set_mode(request, reply);

		if (ret < 0)
			return ret;
	}
	if (!sets_optional)
		return 0;
	if (!list_is_valid)
		return -EINVAL;
	return switch_optional(request, wanted);
}

/* Linux labels the answer to STAT_DEL as STAT_SET, and so do we. */
int nldev_delete_statistics(struct request *request, struct reply *reply)
{
	uint32_t qpn = request_u32(request, A_RES_LQPN);
	uint32_t id = request_u32(request, A_STAT_COUNTER_ID);

	if (request_u32(request, A_STAT_RES) != A_RES_QP || !request->attrs[A_STAT_COUNTER_ID] ||
	    !request->attrs[A_RES_LQPN])
		return -EINVAL;
	answer_begin_as(request, CMD_STAT_SET, reply);
	answer_port(reply, request->port);
	reply_u32(reply, A_STAT_COUNTER_ID, id);
	reply_u32(reply, A_RES_LQPN, qpn);
	return qp_counter_unbind(request->call, request->port, qpn, id);
}
