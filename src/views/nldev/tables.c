/* Fetching one object of a table, and dumping a table in as many datagrams as it takes. */
#include "core/counter.h"
#include "views/nldev/commands.h"

void reply_owner(struct reply *reply, const struct owner *owner)
{
	pid_t pid = owner_pid(owner);

	if (owner->kernel)
		reply_string(reply, A_RES_KERN_NAME, owner->kernel);
	else if (pid)
		reply_u32(reply, A_RES_PID, pid);
}

int table_get(struct request *request, const struct table *table, struct reply *reply)
{
	uint32_t id = attr_u32(request, table->id);
	struct rdmasim_counter *counter;
	const struct resource *res;

	/* The kernel takes port 0 for "none", so a switch's per-port objects cannot be fetched. */
	if (!request->attrs[table->id] || request_find_optional_port(request) < 0 ||
	    table->per_port != (request->port && request->port->number))
		return -EINVAL;
	reply_answer(reply, request, 0);
	reply_handle(reply, request->dev);
	if (table->of_counters) {
		counter = counter_find(request->dev, id);
		return counter ? table->fill_counter(request, counter, reply) : -ENOENT;
	}
	res = resource_find(request->dev, table->kind, id);
	return res ? table->fill(request, res, reply) : -ENOENT;
}

/* Returns -ENOENT for an object that dumps leave out. */
static int fill_entry(struct request *request, const struct table *table, struct reply *reply)
{
	struct rdmasim_device *dev = request->dev;
	const struct resource *res = NULL;
	size_t nest;
	int ret;

	if (!table->of_counters) {
		res = dev->resources[table->kind].all.items[*request->position];
		if (resource_is_driver_private(res) && !attr_u8(request, A_DRIVER_DETAILS))
			return -ENOENT;
	}
	nest = reply_nest(reply, table->entry);
	ret = res ? table->fill(request, res, reply) :
		    table->fill_counter(request, dev->counters.items[*request->position], reply);
	ret = ret ?: reply_status(reply);
	if (ret < 0)
		reply_nest_cancel(reply, nest);
	else
		reply_nest_end(reply, nest);
	return ret;
}

int table_dump(struct request *request, const struct table *table, struct reply *reply)
{
	struct rdmasim_device *dev = request->dev;
	size_t count = table->of_counters ? dev->counters.len : dev->resources[table->kind].all.len;
	bool seen = false, listed = false;
	size_t nest;
	int ret = 0;

	if (request_find_optional_port(request) < 0)
		return -EINVAL;
	reply_answer(reply, request, 0);
	reply_handle(reply, dev);
	nest = reply_nest(reply, table->table);
	for (; *request->position < count; ++*request->position) {
		ret = fill_entry(request, table, reply);
		seen |= ret != -ENOENT;
		listed |= ret == 0;
		if (ret < 0 && ret != -ENOENT && ret != -EAGAIN)
			break;
		ret = 0;
	}
	/* The kernel would repeat an empty table for ever if an entry fits no datagram. */
	if (!seen || (ret < 0 && !(ret == -EMSGSIZE && (listed || request->may_grow)))) {
		reply_cancel(reply);
		return ret;
	}
	reply_nest_end(reply, nest);
	return reply_end(reply);
}
