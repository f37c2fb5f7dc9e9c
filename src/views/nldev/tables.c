/* Fetching one object of a table, and dumping a table in as many datagrams as it takes. */
#include "views/nldev/tables.h"

#include "core/qp_counter.h"

int object_table_get(struct request *request, const struct object_table *table, struct reply *reply)
{
	uint32_t id = request_u32(request, table->id);
	const struct resource *res;
	bool names_port;

	if (!request->attrs[table->id] || request_find_optional_port(request) < 0)
		return -EINVAL;
	/* To the kernel port 0 means no port, so a switch's objects cannot be fetched by port. */
	names_port = request->port && request->port->number;
	if (names_port != table->per_port)
		return -EINVAL;
	answer_begin(request, reply);
	answer_device(reply, request->dev);

	if (table->fill_qp_counter) {
		struct rdmasim_counter *counter = qp_counter_find(request->dev, id);

		if (!counter)
			return -ENOENT;
		return table->fill_qp_counter(request, counter, reply);
	}
	res = resource_find(request->dev, table->kind, id);
	if (!res)
		return -ENOENT;
	return table->fill_resource(request, res, reply);
}

static const struct id_table *objects_of(const struct rdmasim_device *dev,
					 const struct object_table *table)
{
	if (table->fill_qp_counter)
		return &dev->qp_counters_by_id;
	return &dev->resources[table->kind].all;
}

static bool is_hidden(const struct request *request, const struct object_table *table,
		      const void *object)
{
	if (table->fill_qp_counter || request_u8(request, A_DRIVER_DETAILS))
		return false;
	return resource_is_driver_private(object);
}

/* After a failure, nothing of the entry is left in the reply. */
static int put_entry(struct request *request, const struct object_table *table, void *object,
		     struct reply *reply)
{
	size_t nest = reply_nest(reply, table->entry);
	int ret;

	if (table->fill_qp_counter)
		ret = table->fill_qp_counter(request, object, reply);
	else
		ret = table->fill_resource(request, object, reply);
	if (ret == 0)
		ret = reply_status(reply);
	if (ret < 0)
		reply_nest_cancel(reply, nest);
	else
		reply_nest_end(reply, nest);
	return ret;
}

/* Whether a datagram that stopped at an entry with @error is sent, for the dump to go on later. */
static bool goes_on_after(const struct request *request, int error, bool has_entries)
{
	/* If an entry fits no datagram, the kernel sends empty tables for ever. We end the dump. */
	return error == -EMSGSIZE && (has_entries || request->frame->is_first_datagram);
}

int object_table_dump(struct request *request, const struct object_table *table,
		      struct reply *reply)
{
	uint32_t *position = request->frame->position;
	uint32_t start = *position;
	bool saw_objects = false, has_entries = false;
	struct id_cursor cursor = id_table_seek(objects_of(request->dev, table), start);
	int error = 0;
	size_t nest;

	if (request_find_optional_port(request) < 0)
		return -EINVAL;
	answer_begin(request, reply);
	answer_device(reply, request->dev);
	nest = reply_nest(reply, table->table);
	for (void *object; (object = id_cursor_next(&cursor)); ++*position) {
		int ret;

		if (is_hidden(request, table, object))
			continue;
		saw_objects = true;
		ret = put_entry(request, table, object, reply);
		if (ret == 0) {
			has_entries = true;
		} else if (ret != -EAGAIN) {
			error = ret;
			break;
		}
	}
	if (!saw_objects || (error && !goes_on_after(request, error, has_entries))) {
		/* If the call is to wait, its next attempt starts where this one did. */
		*position = start;
		reply_cancel(reply);
		return error;
	}
	reply_nest_end(reply, nest);
	return reply_end(reply);
}
