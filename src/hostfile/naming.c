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

/* The name that the file gives a device or a sub-device, and where it does. */
struct wanted_name {
	const char *pattern;
	struct place place;
};

static int name_as_written(struct loader *loader, struct naming *naming, struct wanted_name wanted,
			   struct device_config *device)
{
	const struct device_config *other = naming_owner(naming, wanted.pattern);

	if (other)
		return loader_error(loader, wanted.place,
				    "the name '%s' is taken by the device on line %u (ENFILE)",
				    wanted.pattern, other->place.line);
	copy_string(device->name, sizeof(device->name), wanted.pattern);
	return naming_take(loader, naming, device->name, device);
}

enum round { WRITTEN_OUT, PATTERNS, ROUND_COUNT };

static int name_in_round(struct loader *loader, struct naming *naming, enum round round,
			 struct wanted_name wanted, struct device_config *device)
{
	int ret;

	if (!naming_is_pattern(wanted.pattern))
		return round == WRITTEN_OUT ? name_as_written(loader, naming, wanted, device) : 0;
	if (round != PATTERNS)
		return 0;
	ret = naming_expand(loader, naming, wanted.pattern, device->place, device->name,
			    sizeof(device->name));
	if (ret < 0)
		return ret;
	return naming_take(loader, naming, device->name, device);
}

static int name_with_sub_device(struct loader *loader, struct naming *naming, enum round round,
				const struct device_entry *entry, struct device_config *device)
{
	const struct doc *blamed = doc_get(entry->doc, "name") ?: entry->doc;
	const struct device_config *sub = entry->config.smi_device;
	struct wanted_name wanted = { .pattern = entry->name_pattern, .place = blamed->place };
	int ret = name_in_round(loader, naming, round, wanted, device);

	if (ret < 0 || !sub)
		return ret;
	wanted = (struct wanted_name){ .pattern = sub->name, .place = sub->place };
	return name_in_round(loader, naming, round, wanted, device->smi_device);
}

int loader_name_devices(struct loader *loader, struct host_config *config,
			const struct device_entry **entries)
{
	AUTO(naming_free) struct naming naming = { 0 };

	/* Names that are written out go first, so that no pattern takes a later device's name. */
	for (enum round round = WRITTEN_OUT; round < ROUND_COUNT; round++) {
		for (uint32_t i = 0; i < config->device_count; i++) {
			int ret = name_with_sub_device(loader, &naming, round, entries[i],
						       &config->devices[i]);

			if (ret < 0)
				return ret;
		}
	}
	return 0;
}
