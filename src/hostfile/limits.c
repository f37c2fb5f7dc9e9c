/*
 * The limits on a host as a whole. They are checked while the file loads, so a host that is too
 * large is refused before it has cost the memory and the time.
 */
#include "hostfile/topology.h"

#define DESCRIPTION_SIZE_MAX (48 << 20) /* bytes of memory for what one host file describes */
#define HOST_VALUES_MAX 2000000 /* listed counters, moves, table slots and files, in all */
#define PLANES_COUNTED 4 /* the ports of a sub-device, whose real number only its driver knows */

/* A value is what one counter costs at run time. These convert other things into values. */
#define BYTES_PER_VALUE 16
#define PKEYS_PER_VALUE 8
#define VALUES_PER_FILE 8
#define BYTES_PER_DIRECTORY 32

/* Each file is searched for among the files, and each move among the counters. */
#define SEARCHED_FILES_PER_VALUE 64
#define SEARCHED_COUNTERS_PER_VALUE 32

int loader_check_memory(struct loader *loader, struct place place)
{
	if (loader->keep->total + loader->scratch.total <= DESCRIPTION_SIZE_MAX)
		return 0;
	return loader_error(loader, place, "the host's description passes the limit of %d MiB here",
			    DESCRIPTION_SIZE_MAX >> 20);
}

int loader_check_device_count(struct loader *loader, size_t count, struct place place)
{
	uint64_t max = key_find(KEYS_HOST, "devices")->max;

	if (count <= max)
		return 0;
	return loader_error(loader, place,
			    "the host has more than the limit of %" PRIu64 " devices", max);
}

/* Each device keeps a copy of the file's content, and of the path of each directory above it. */
static size_t values_of_file(const struct file_rule *rule)
{
	size_t bytes = rule->len + strlen(rule->pattern);

	for (size_t i = 0; rule->pattern[i]; i++)
		if (rule->pattern[i] == '/')
			bytes += BYTES_PER_DIRECTORY + i;
	return VALUES_PER_FILE + bytes / BYTES_PER_VALUE;
}

static size_t values_of_port(const struct port_config *port)
{
	size_t values_per_move = 1 + port->counters.count / SEARCHED_COUNTERS_PER_VALUE;

	return port->counters.count + port->gid_count + port->pkey_count / PKEYS_PER_VALUE +
		port->move_count * values_per_move;
}

static size_t values_of_device(const struct device_config *device)
{
	size_t search_of_files = device->file_count / SEARCHED_FILES_PER_VALUE;
	size_t values = device->counters.count;

	for (uint32_t i = 0; i < device->file_count; i++)
		values += values_of_file(&device->files[i]) + search_of_files;
	for (uint32_t i = 0; i < device->port_count; i++)
		values += values_of_port(&device->ports[i]);
	return values;
}

int loader_add_to_totals(struct loader *loader, const struct device_entry *entry,
			 struct host_totals *totals)
{
	const struct doc *count = doc_get(entry->doc, "count");
	struct place place = count ? count->place : entry->config.place;
	size_t legs = bond_leg_count(loader, entry);
	size_t vfs = MAX(legs, 1) * sriov_count_of_entry(loader, entry);

	if (entry->config.smi_device) {
		totals->sub_devices += entry->count;
		totals->ports += (size_t)entry->count * PLANES_COUNTED;
		totals->values += entry->count * values_of_device(entry->config.smi_device);
	}
	/* Like sub-devices, virtual functions are made later, and are not in the description. */
	totals->sub_devices += entry->count * vfs;
	totals->devices += entry->count * (1 + legs);
	totals->ports += entry->count * (entry->config.port_count + legs + vfs);
	totals->values += entry->count * (1 + vfs) * values_of_device(&entry->config);
	if (loader_check_device_count(loader, totals->devices + totals->sub_devices, place) < 0)
		return -EINVAL;
	if (totals->ports > HOST_PORTS_MAX)
		return loader_error(loader, place, "the host has more than the limit of %d ports",
				    HOST_PORTS_MAX);
	if (totals->values > HOST_VALUES_MAX)
		return loader_error(loader, place,
				    "the host's counters, tables and files pass the limit of %d "
				    "values",
				    HOST_VALUES_MAX);
	return 0;
}
