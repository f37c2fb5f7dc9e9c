/* Collecting facts, and finding those that contradict each other. */
#include "capture/text/facts.h"

#include <stdio.h>

#include "base/bits.h"

#define GID_HALF_BITS 64 /* A GID is a prefix followed by the port's GUID. */

void facts_free(struct facts *facts)
{
	vec_each(port, &facts->all_ports)
		vec_free(&(*port)->gids);
	vec_each(device, &facts->devices)
		vec_free(&(*device)->ports);
	vec_each(function, &facts->functions)
		vec_free(&(*function)->netdevs);
	vec_free(&facts->all_ports);
	vec_free(&facts->devices);
	vec_free(&facts->functions);
	vec_free(&facts->remarks);
	map_free(&facts->devices_by_name);
	map_free(&facts->functions_by_address);
	map_free(&facts->gids);
	map_free(&facts->remarks_by_text);
	catalog_free(&facts->catalog);
}

static void fail_at_limit(struct facts *facts, struct place place, int limit, const char *what)
{
	snapshot_fail(facts->snapshot, -EFBIG, "%.200s:%u: there are more than the limit of %d %s",
		      place.file, place.line, limit, what);
}

static void remember(struct facts *facts, struct map *map, uint64_t key, void *value)
{
	if (map_put(map, key, value) < 0)
		snapshot_no_memory(facts->snapshot);
}

/* Subjects. */

static struct told_device *probe_for_device(const struct facts *facts, const char *name,
					    uint64_t *key)
{
	*key = hash_string(name);
	return map_probe(&facts->devices_by_name, struct told_device, *key,
			 same(it->is.name, name));
}

struct told_device *facts_find_device(const struct facts *facts, const char *name)
{
	uint64_t key;

	return probe_for_device(facts, name, &key);
}

static void name_port(struct facts *facts, const struct told_device *device, struct told_port *port)
{
	char name[2 * DEVICE_NAME_SIZE];

	snprintf(name, sizeof(name), "%s/%u", device->is.name, port->number);
	port->is.name = snapshot_string(facts->snapshot, name);
}

void facts_name_device(struct facts *facts, struct told_device *device, const char *name)
{
	uint64_t key;

	probe_for_device(facts, name, &key);
	device->is.name = snapshot_string(facts->snapshot, name);
	device->unnamed = false;
	remember(facts, &facts->devices_by_name, key, device);
	each_told_port(port, device)
		name_port(facts, device, port);
}

struct told_device *facts_unnamed_device(struct facts *facts, struct place place)
{
	struct told_device *device;

	if (facts->devices.len == DEVICES_MAX)
		fail_at_limit(facts, place, DEVICES_MAX, "devices");
	device = snapshot_alloc(facts->snapshot, sizeof(*device));
	if (facts->snapshot->failure)
		return NULL;
	device->is.name = "the unnamed device";
	device->is.place = place;
	device->unnamed = true;
	snapshot_push(facts->snapshot, &facts->devices, device);
	return facts->snapshot->failure ? NULL : device;
}

struct told_device *facts_device(struct facts *facts, const char *name, struct place place)
{
	struct told_device *device = facts_find_device(facts, name);

	if (device)
		return device;
	device = facts_unnamed_device(facts, place);
	if (device)
		facts_name_device(facts, device, name);
	return device;
}

/* Makes room for port @number. The ports before it count too, because the host will have them. */
static bool grow_ports(struct facts *facts, struct told_device *device, uint64_t number,
		       struct place place)
{
	if (number > PORTS_MAX)
		fail_at_limit(facts, place, PORTS_MAX, "ports on one device");
	while (!facts->snapshot->failure && device->ports.len <= number) {
		if (device->ports.len > 0 && ++facts->port_slots > HOST_PORTS_MAX)
			fail_at_limit(facts, place, HOST_PORTS_MAX, "ports in all");
		snapshot_push(facts->snapshot, &device->ports, NULL);
	}
	return !facts->snapshot->failure;
}

struct told_port *facts_port(struct facts *facts, struct told_device *device, uint64_t number,
			     struct place place)
{
	struct told_port *port;

	if (!device || !grow_ports(facts, device, number, place))
		return NULL;
	if (device->ports.items[number])
		return device->ports.items[number];
	port = snapshot_alloc(facts->snapshot, sizeof(*port));
	if (!port)
		return NULL;
	port->is.place = place;
	port->number = number;
	name_port(facts, device, port);
	snapshot_push(facts->snapshot, &facts->all_ports, port);
	if (facts->snapshot->failure)
		return NULL;
	device->ports.items[number] = port;
	return port;
}

struct told_function *facts_function(struct facts *facts, const char *address, struct place place)
{
	uint64_t key = hash_string(address);
	struct told_function *function = map_probe(&facts->functions_by_address,
						   struct told_function, key,
						   same(it->is.name, address));

	if (function)
		return function;
	if (facts->functions.len == FACTS_FUNCTIONS_MAX)
		fail_at_limit(facts, place, FACTS_FUNCTIONS_MAX, "PCI functions of adapters");
	function = snapshot_alloc(facts->snapshot, sizeof(*function));
	if (facts->snapshot->failure)
		return NULL;
	function->is.name = snapshot_string(facts->snapshot, address);
	function->is.place = place;
	remember(facts, &facts->functions_by_address, key, function);
	snapshot_push(facts->snapshot, &facts->functions, function);
	return facts->snapshot->failure ? NULL : function;
}

/* Facts. */

/* One note is enough for a subject: a link that has changed differs in many facts. */
void facts_contradict(struct facts *facts, struct subject *subject, const char *noun,
		      struct place first, struct place place)
{
	if (subject->contradicted)
		return;
	subject->contradicted = true;
	notes_at(facts, place,
		 "the %s of %s contradicts %s, so the outputs are of different times or machines; "
		 "wherever they differ, the first value is kept",
		 noun, subject->name, notes_place(facts, first));
}

static bool is_same_value(enum fact_id id, const struct fact *first, const struct fact *second)
{
	if (fact_kinds[id].form == FORM_TEXT)
		return same(first->text, second->text);
	return first->number == second->number;
}

static void compare_with_first(struct facts *facts, struct subject *subject, enum fact_id id,
			       const struct fact *value)
{
	const struct fact_kind *kind = &fact_kinds[id];
	const struct fact *first = subject->facts[id];

	if (is_same_value(id, first, value))
		return;
	/* A GUID is zero until it is assigned, so zero identifies nothing. */
	if (kind->identifies && first->number && value->number && !facts->one_machine)
		snapshot_fail(facts->snapshot, -EINVAL,
			      "%.200s:%u: %s has another %s than on line %u, so the text seems to "
			      "be of two machines; give the outputs of one machine at a time",
			      value->place.file, value->place.line, subject->name, kind->noun,
			      first->place.line);
	else
		facts_contradict(facts, subject, kind->noun, first->place, value->place);
}

void facts_tell(struct facts *facts, struct subject *subject, enum fact_id id,
		const struct fact *value)
{
	struct fact *fact;

	if (!subject)
		return;
	if (!facts_fits(id, value)) {
		notes_at(facts, value->place, "a host file cannot hold this %s, so it is left out",
			 fact_kinds[id].noun);
		return;
	}
	if (subject->facts[id]) {
		compare_with_first(facts, subject, id, value);
		return;
	}
	fact = snapshot_alloc(facts->snapshot, sizeof(*fact));
	if (!fact)
		return;
	*fact = *value;
	if (fact_kinds[id].form == FORM_TEXT)
		fact->text = snapshot_string(facts->snapshot, value->text);
	subject->facts[id] = fact;
}

void facts_tell_number(struct facts *facts, struct subject *subject, enum fact_id id,
		       uint64_t number, struct place place)
{
	facts_tell(facts, subject, id,
		   &(struct fact){ .number = number, .text = "", .place = place });
}

void facts_tell_text(struct facts *facts, struct subject *subject, enum fact_id id,
		     const char *text, struct place place)
{
	facts_tell(facts, subject, id, &(struct fact){ .text = text, .place = place });
}

void facts_tell_gid(struct facts *facts, struct told_port *port, const struct told_gid *gid)
{
	uint64_t key = (uintptr_t)port * TABLE_SIZE_MAX + gid->slot;
	struct told_gid *kept = map_get(&facts->gids, key);

	if (gid->slot == 0)
		facts_tell_number(facts, &port->is, FACT_PORT_GUID,
				  bits_get(gid->raw, GID_HALF_BITS, GID_HALF_BITS), gid->place);
	if (kept) {
		if (memcmp(kept->raw, gid->raw, sizeof(gid->raw)) != 0)
			facts_contradict(facts, &port->is, "GID", kept->place, gid->place);
		else if (kept->type == TOLD_GID_UNTYPED)
			kept->type = gid->type;
		return;
	}
	kept = snapshot_alloc(facts->snapshot, sizeof(*kept));
	if (!kept)
		return;
	*kept = *gid;
	remember(facts, &facts->gids, key, kept);
	snapshot_push(facts->snapshot, &port->gids, kept);
}
