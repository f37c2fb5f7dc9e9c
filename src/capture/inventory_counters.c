/* The hardware counters of the devices and their ports, and what their lifespans tell about hz. */
#include "capture/inventory.h"
#include "capture/mapping.h"
#include "capture/valid.h"

#define COARSE_HZ 250 /* the only rate of ticks, besides the default, that is recognised */

/* What the lifespans that have been read so far say about the kernel's rate of ticks. */
struct hz_evidence {
	bool for_coarse; /* some lifespan is the default, rounded up to coarse ticks */
	bool against_coarse; /* some lifespan is not a whole number of coarse ticks */
};

struct found_counter *inventory_find_counter(const struct found_counters *counters,
					     const char *name)
{
	vec_each(counter, &counters->list)
		if (same(counter->name, name))
			return counter;
	return NULL;
}

static void drop_private_counters(struct snapshot *snapshot, struct found_counters *counters)
{
	size_t kept = 0;

	vec_each(counter, &counters->list)
		if (same(inventory_public_name(snapshot, counter->name), counter->name))
			counters->list.items[kept++] = *counter;
	counters->list.len = kept;
}

void inventory_drop_private_counters(struct snapshot *snapshot, struct found_device *device)
{
	if (!snapshot->anonymizer || device->driver)
		return;
	drop_private_counters(snapshot, &device->counters);
	each_found_port(port, device)
		drop_private_counters(snapshot, &port->counters);
}

const struct found_counters *inventory_port_counters(const struct found_device *device)
{
	each_found_port(port, device)
		if (port->counters.list.len)
			return &port->counters;
	return &device->ports[0].counters;
}

bool inventory_lifespan(struct snapshot *snapshot, const struct found_counters *counters,
			uint64_t *ms)
{
	uint64_t max = mapping_key(KEYS_PORT, "lifespan")->max;

	return item_number(snapshot, counters->dir, "lifespan", max, ms);
}

uint64_t inventory_default_lifespan(uint32_t hz)
{
	uint64_t ms = mapping_key(KEYS_PORT, "lifespan")->default_value;
	uint64_t ticks = howmany(ms * hz, MS_PER_S);

	return howmany(ticks * MS_PER_S, hz);
}

/* Without netlink's list, a counter is any file that holds a number, or whose read has failed. */
static void list_counter_files(struct snapshot *snapshot, struct found_counters *counters)
{
	each_item(file, snapshot, counters->dir) {
		struct found_counter counter = { .name = file->name };
		bool holds_number, read_failed;

		if (same(file->name, "lifespan") || !valid_file_name(file->name))
			continue;
		if (!item_read(snapshot, file) || counters->list.len == COUNTERS_MAX)
			continue;
		holds_number = item_number(snapshot, counters->dir, file->name, UINT64_MAX,
					   &counter.value);
		read_failed = file->error && file->error != -EACCES;
		if (holds_number || read_failed)
			snapshot_push(snapshot, &counters->list, counter);
	}
}

/* @owner is the directory of a device or of a port. */
static void read_counters(struct snapshot *snapshot, struct item *owner,
			  struct found_counters *counters, struct hz_evidence *evidence)
{
	uint64_t lifespan;

	counters->dir = item_child(snapshot, owner, "hw_counters");
	if (counters->from_netlink) {
		vec_each(counter, &counters->list)
			item_number(snapshot, counters->dir, counter->name, UINT64_MAX,
				    &counter->value);
	} else {
		list_counter_files(snapshot, counters);
	}

	if (!inventory_lifespan(snapshot, counters, &lifespan))
		return;
	if (lifespan == inventory_default_lifespan(COARSE_HZ))
		evidence->for_coarse = true;
	if (lifespan % (MS_PER_S / COARSE_HZ) != 0)
		evidence->against_coarse = true;
}

void inventory_take_counters(struct inventory *inventory)
{
	struct hz_evidence evidence = { 0 };

	vec_each(device, &inventory->devices) {
		read_counters(inventory->snapshot, device->dir, &device->counters, &evidence);
		each_found_port(port, device)
			read_counters(inventory->snapshot, port->dir, &port->counters, &evidence);
	}
	if (evidence.for_coarse && !evidence.against_coarse)
		inventory->hz = COARSE_HZ;
	else
		inventory->hz = mapping_key(KEYS_KERNEL, "hz")->default_value;
}
