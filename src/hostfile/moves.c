/* The key `moves`. A move makes one counter count one event. */
#include "hostfile/loader.h"

int loader_find_event(struct loader *loader, const struct key *key, const struct doc *name,
		      uint32_t *event)
{
	struct suggestion suggestion = { .typed = name->text };

	if (parse_named(name->text, key->names, event, NULL) == 0)
		return 0;
	for (const struct named *row = key->names; row->name; row++)
		suggestion_offer(&suggestion, row->name);
	return loader_unknown_word(loader, name, "event", &suggestion);
}

static int add_move(struct loader *loader, struct port_config *port, uint32_t event,
		    const struct doc *path)
{
	const char *copy;

	if (loader_expect(loader, path, DOC_TEXT, "a counter to move") < 0)
		return -EINVAL;
	if (!after_prefix(path->text, "hw_counters/") && !after_prefix(path->text, "counters/"))
		return loader_error(loader, path->place,
				    "'%.80s' must be hw_counters/NAME or counters/NAME",
				    path->text);
	copy = arena_string(loader->keep, path->text);
	if (!copy)
		return loader_no_memory(loader);
	port->moves[port->move_count++] = (struct move_config){
		.event = event,
		.path = copy,
		.place = path->place,
	};
	return 0;
}

/* @paths is the path of one counter, a list of paths, or null. */
static int add_moves(struct loader *loader, struct port_config *port, uint32_t event,
		     const struct doc *paths)
{
	if (paths->kind == DOC_NULL)
		return 0;
	if (paths->kind != DOC_LIST)
		return add_move(loader, port, event, paths);
	for (uint32_t i = 0; i < paths->len; i++) {
		int ret = add_move(loader, port, event, paths->items[i]);

		if (ret < 0)
			return ret;
	}
	return 0;
}

static size_t count_moves(const struct doc *map)
{
	size_t count = 0;

	doc_each_pair(pair, map) {
		if (pair->value->kind == DOC_LIST)
			count += pair->value->len;
		else
			count++;
	}
	return count;
}

int loader_read_moves(struct loader *loader, const struct key *key, const struct doc *value,
		      void *object)
{
	struct port_config *port = object;
	size_t count;

	if (loader_expect(loader, value, DOC_MAP, key->name) < 0)
		return -EINVAL;
	count = count_moves(value);
	if (count > key->max)
		return loader_error(loader, value->place,
				    "there are more than the limit of %" PRIu64 " moves", key->max);
	port->moves = arena_array(loader->keep, struct move_config, count);
	if (!port->moves)
		return loader_no_memory(loader);
	doc_each_pair(pair, value) {
		uint32_t event = 0;
		int ret = loader_find_event(loader, key, pair->key, &event);

		if (ret < 0)
			return ret;
		ret = add_moves(loader, port, event, pair->value);
		if (ret < 0)
			return ret;
	}
	return 0;
}

static bool has_counter(const struct counters_config *counters, const char *name)
{
	for (uint32_t i = 0; i < counters->count; i++)
		if (same(counters->descs[i].name, name))
			return true;
	return false;
}

/* A move that the host file itself gives is kept, so that a misspelt counter is reported later. */
static bool should_keep(const struct device_config *device, const struct port_config *port,
			const struct move_config *move)
{
	const char *name = after_prefix(move->path, "hw_counters/");

	if (!name || move->place.file == device->place.file)
		return true;
	return has_counter(&port->counters, name) || has_counter(&device->counters, name);
}

void loader_drop_moves_without_counter(const struct device_config *device, struct port_config *port)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < port->move_count; i++)
		if (should_keep(device, port, &port->moves[i]))
			port->moves[kept++] = port->moves[i];
	port->move_count = kept;
}
