/* Recording which files of an adapter a change concerns. */
#include "model/spot.h"

#include <stdio.h>

#include "model/adapter.h"

struct spot *spot_new(const struct adapter *adapter, const char *pattern)
{
	const struct added_path *added = file_rules_added(adapter, pattern);
	size_t size = strlen(pattern) + 1;
	AUTO(free) struct spot *spot = calloc(1, sizeof(*spot) + size);

	if (!spot)
		return NULL;
	spot->adapter_serial = adapter->serial;
	memcpy(spot->pattern, pattern, size);
	for (; added; added = added->parent) {
		if (spot->added_count == ARRAY_SIZE(spot->added_numbers))
			return NULL;
		spot->added_numbers[spot->added_count++] = added->number;
	}
	return TAKE(spot);
}

struct spot *spot_copy(const struct spot *spot)
{
	size_t size = sizeof(*spot) + strlen(spot->pattern) + 1;
	struct spot *copy = malloc(size);

	return copy ? memcpy(copy, spot, size) : NULL;
}

void spot_announce_values(const struct adapter *adapter, const char *format, ...)
{
	AUTO(free) struct spot *spot = NULL;
	char pattern[PATH_LENGTH_MAX + 1];
	va_list args;

	va_start(args, format);
	vsnprintf(pattern, sizeof(pattern), format, args);
	va_end(args);
	spot = spot_new(adapter, pattern);
	world_emit(adapter->world,
		   &(struct change){ .kind = CHANGE_VALUES, .adapter = adapter, .spot = spot });
}
