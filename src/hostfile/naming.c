/* Making unique names from patterns, and naming the devices with them. */
#include "hostfile/naming.h"

#include <stdio.h>

#include "base/text.h"

void *naming_owner(const struct naming *naming, const char *name)
{
	return map_get(&naming->owners, hash_string(name));
}

int naming_take(struct loader *loader, struct naming *naming, const char *name, void *owner)
{
	if (map_put(&naming->owners, hash_string(name), owner) < 0)
		return loader_no_memory(loader);
	return 0;
}

/* Returns where the next number of @pattern is kept, or NULL if memory is short. */
static uint32_t *next_number_of(struct loader *loader, struct naming *naming, const char *pattern)
{
	uint32_t *next = map_get(&naming->next_numbers, hash_string(pattern));

	if (next)
		return next;
	next = arena_alloc(&loader->scratch, sizeof(*next));
	if (!next || map_put(&naming->next_numbers, hash_string(pattern), next) < 0)
		return NULL;
	return next;
}

int naming_expand(struct loader *loader, struct naming *naming, const char *pattern,
		  struct place place, char *name, size_t size)
{
	uint32_t *next = next_number_of(loader, naming, pattern);
	const char *mark = strstr(pattern, "%d");
	const char *suffix = mark + strlen("%d");
	int prefix_len = mark - pattern;
	char candidate[2 * DEVICE_NAME_SIZE];

	if (!next)
		return loader_no_memory(loader);
	do {
		snprintf(candidate, sizeof(candidate), "%.*s%u%s", prefix_len, pattern, *next,
			 suffix);
		(*next)++;
	} while (naming_owner(naming, candidate));
	if (strlen(candidate) >= size)
		return loader_error(loader, place,
				    "the name '%s' is too long once it has its number", pattern);
	copy_string(name, size, candidate);
	return 0;
}

static int name_as_written(struct loader *loader, struct naming *naming,
			   const struct device_entry *entry, struct device_config *device)
{
	const struct device_config *other;

	copy_string(device->name, sizeof(device->name), entry->name_pattern);
	other = naming_owner(naming, device->name);
	if (other) {
		const struct doc *blamed = doc_get(entry->doc, "name") ?: entry->doc;

		return loader_error(loader, blamed->place,
				    "the name '%s' is taken by the device on line %u (ENFILE)",
				    device->name, other->place.line);
	}
	return naming_take(loader, naming, device->name, device);
}

static int name_by_pattern(struct loader *loader, struct naming *naming,
			   const struct device_entry *entry, struct device_config *device)
{
	int ret = naming_expand(loader, naming, entry->name_pattern, device->place, device->name,
				sizeof(device->name));

	if (ret < 0)
		return ret;
	return naming_take(loader, naming, device->name, device);
}

int loader_name_devices(struct loader *loader, struct host_config *config,
			const struct device_entry **entries)
{
	AUTO(naming_free) struct naming naming = { 0 };
	int ret;

	/* Names that are written out go first, so that no pattern takes a later device's name. */
	for (uint32_t i = 0; i < config->device_count; i++) {
		if (naming_is_pattern(entries[i]->name_pattern))
			continue;
		ret = name_as_written(loader, &naming, entries[i], &config->devices[i]);
		if (ret < 0)
			return ret;
	}
	for (uint32_t i = 0; i < config->device_count; i++) {
		if (!naming_is_pattern(entries[i]->name_pattern))
			continue;
		ret = name_by_pattern(loader, &naming, entries[i], &config->devices[i]);
		if (ret < 0)
			return ret;
	}
	return 0;
}
