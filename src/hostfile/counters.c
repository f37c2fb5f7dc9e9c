/* The keys about counters: hw_counters, optional_counters, lifespan, counters and moves. */
#include <limits.h>

#include "base/names.h"
#include "base/suggest.h"
#include "hostfile/loader.h"
#include "model/events.h"
#include "model/pma.h"

#define MOVES_MAX 1024 /* on one port */

/* A mapping's keys are unique already, but not a list's, nor across the two keys. */
static int check_unique(struct loader *loader, struct draft *seen, const struct doc *name)
{
	struct doc_pair *first = draft_pair(seen, name);

	if (!first)
		return loader_no_memory(loader);
	if (first->value)
		return error_at(loader->err, name->place,
				"the counter '%.80s' is repeated; it is first on line %u",
				name->text, first->key->place.line);
	first->value = name;
	return 0;
}

static int add_counter(struct loader *loader, struct counters_config *counters, unsigned int flags,
		       const struct doc *name, const struct doc *value)
{
	struct counter_value *slot = &counters->values[counters->count];
	const struct key key = { .name = name->text };

	if (check_name(loader, name, "a counter's name", NAME_MAX) < 0 ||
	    (value && read_u64(loader, &key, value, &slot->value) < 0))
		return -EINVAL;
	if (same(name->text, "lifespan"))
		return error_at(loader->err, name->place,
				"'lifespan' is no counter; write it beside hw_counters, not "
				"inside");
	slot->place = name->place;
	counters->descs[counters->count].flags = flags;
	counters->descs[counters->count].name = arena_string(loader->keep, name->text);
	return counters->descs[counters->count++].name ? 0 : loader_no_memory(loader);
}

/* A mapping of names to values, or a list of names that start at 0. */
static int add_counters(struct loader *loader, struct counters_config *counters, unsigned int flags,
			const struct doc *set, struct draft *seen)
{
	int ret = 0;

	for (uint32_t i = 0; set && ret == 0 && i < set->len; i++) {
		const struct doc *name = set->kind == DOC_LIST ? set->items[i] : set->pairs[i].key;
		const struct doc *value = set->kind == DOC_LIST ? NULL : set->pairs[i].value;

		if (!value || value->kind != DOC_NULL)
			ret = add_counter(loader, counters, flags, name, value) ?:
				check_unique(loader, seen, name);
	}
	return ret;
}

static int add_both(struct loader *loader, struct counters_config *counters,
		    const struct doc *const sets[2], size_t count)
{
	AUTO(free) struct doc_pair *names = calloc(count + 1, sizeof(*names));
	AUTO(draft_free) struct draft seen = { .pairs = names };

	counters->descs = arena_array(loader->keep, struct rdmasim_stat_desc, count);
	counters->values = arena_array(loader->keep, struct counter_value, count);
	if (!names || !counters->descs || !counters->values)
		return loader_no_memory(loader);
	return add_counters(loader, counters, 0, sets[0], &seen) ?:
		add_counters(loader, counters, RDMASIM_STAT_OPTIONAL, sets[1], &seen);
}

int load_counters(struct loader *loader, const struct doc *owner, struct counters_config *counters)
{
	static const struct key lifespan_key = { "lifespan", .max = LIFESPAN_MAX_MS };
	static const char *const keys[] = { "hw_counters", "optional_counters" };
	const struct doc *lifespan = doc_get(owner, "lifespan"), *sets[2];
	size_t count = 0;

	counters->lifespan_ms = 10;
	if (lifespan && read_u32(loader, &lifespan_key, lifespan, &counters->lifespan_ms) < 0)
		return -EINVAL;
	for (int i = 0; i < 2; i++) {
		sets[i] = doc_get(owner, keys[i]);
		if (!sets[i])
			continue;
		if (sets[i]->kind != DOC_LIST && expect(loader, sets[i], DOC_MAP, keys[i]) < 0)
			return -EINVAL;
		count += sets[i]->len;
		if (count > COUNTERS_MAX)
			return error_at(loader->err, sets[i]->place,
					"there are more than the limit of %d counters",
					COUNTERS_MAX);
	}
	return add_both(loader, counters, sets, count);
}

int read_pma_counters(struct loader *loader, const struct key *key, const struct doc *value,
		      void *field)
{
	uint64_t *values = field;

	if (expect(loader, value, DOC_MAP, key->name) < 0)
		return -EINVAL;
	doc_each_pair(pair, value) {
		const struct key counter = { .name = pair->key->text };
		int which = pma_find(counter.name, loader->err);

		if (which < 0)
			return error_locate(loader->err, -EINVAL, pair->key->place);
		if (pair->value->kind != DOC_NULL &&
		    read_u64(loader, &counter, pair->value, &values[which]) < 0)
			return -EINVAL;
	}
	return 0;
}

static int add_move(struct loader *loader, struct port_config *port, uint32_t event,
		    const struct doc *path)
{
	struct move_config *move = &port->moves[port->move_count++];

	if (expect(loader, path, DOC_TEXT, "a counter to move") < 0)
		return -EINVAL;
	if (!after_prefix(path->text, "hw_counters/") && !after_prefix(path->text, "counters/"))
		return error_at(loader->err, path->place,
				"'%.80s' must be hw_counters/NAME or counters/NAME", path->text);
	*move = (struct move_config){ event, arena_string(loader->keep, path->text), path->place };
	return move->path ? 0 : loader_no_memory(loader);
}

static int parse_event(struct loader *loader, const struct doc *key, uint32_t *event)
{
	struct suggestion suggestion = { .typed = key->text };

	if (parse_named(key->text, event_names, event, NULL) == 0)
		return 0;
	for (const struct named *row = event_names; row->name; row++)
		suggestion_offer(&suggestion, row->name);
	return unknown_word(loader, key, "event", &suggestion);
}

/* @field is the whole port. */
int read_moves(struct loader *loader, const struct key *key, const struct doc *value, void *field)
{
	struct port_config *port = field;
	size_t count = 0;
	int ret = 0;

	if (expect(loader, value, DOC_MAP, key->name) < 0)
		return -EINVAL;
	doc_each_pair(pair, value)
		count += pair->value->kind == DOC_LIST ? pair->value->len : 1;
	if (count > MOVES_MAX)
		return error_at(loader->err, value->place,
				"there are more than the limit of %d moves", MOVES_MAX);
	port->moves = arena_array(loader->keep, struct move_config, count);
	if (!port->moves)
		return loader_no_memory(loader);
	doc_each_pair(pair, value) {
		bool list = pair->value->kind == DOC_LIST;
		uint32_t event = 0;

		ret = ret ?: parse_event(loader, pair->key, &event);
		count = list ? pair->value->len : pair->value->kind != DOC_NULL;
		for (size_t i = 0; ret == 0 && i < count; i++)
			ret = add_move(loader, port, event,
				       list ? pair->value->items[i] : pair->value);
	}
	return ret;
}

static bool lists(const struct counters_config *counters, const char *name)
{
	for (uint32_t i = 0; i < counters->count; i++)
		if (same(counters->descs[i].name, name))
			return true;
	return false;
}

void drop_idle_moves(const struct device_config *config, struct port_config *port)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < port->move_count; i++) {
		const struct move_config *move = &port->moves[i];
		const char *name = after_prefix(move->path, "hw_counters/");

		if (!name || move->place.file == config->place.file ||
		    lists(&port->counters, name) || lists(&config->counters, name))
			port->moves[kept++] = *move;
	}
	port->move_count = kept;
}
