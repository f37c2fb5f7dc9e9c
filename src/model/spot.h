/*
 * A spot (see iface/regions.h) is the entries of one device's directory that match a pattern, with
 * all that is below them, and the directories on the way if the pattern has no '*'. As for
 * file rules, the pattern may lead through the link `device`.
 */
#ifndef MODEL_SPOT_H
#define MODEL_SPOT_H

#include "base/path.h"

struct adapter;

struct spot {
	uint32_t adapter_serial;
	/* The added paths on the way may have gone, and then only their numbers tell their ids. */
	uint32_t added_count;
	uint32_t added_numbers[PATH_DEPTH_MAX];
	char pattern[];
};

/* Both return NULL if memory is short. */
struct spot *spot_new(const struct adapter *adapter, const char *pattern);
struct spot *spot_copy(const struct spot *spot);

/* Announces that the files at the pattern that @format gives have other values, and no others have.
 */
PRINTF(2, 3) void spot_announce_values(const struct adapter *adapter, const char *format, ...);

#endif
