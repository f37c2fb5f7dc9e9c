/* The record of what a mirror has written, in memory and in its tree. */
#ifndef TRANSPORT_PLAIN_MANIFEST_H
#define TRANSPORT_PLAIN_MANIFEST_H

#include "base/error.h"
#include "base/map.h"
#include "base/text.h"

#define MANIFEST_NAME ".rdmasim"

enum written_type {
	WRITTEN_NOTHING = '-',
	WRITTEN_FILE = 'f',
	WRITTEN_LINK = 'l',
	WRITTEN_DIRECTORY = 'd'
};

struct written {
	enum written_type type;
	bool failing;
	bool wanted; /* in the refresh that is under way */
	uint64_t hash; /* of a file's content or a link's target */
	char path[]; /* below the tree's directory */
};

/* The record for @path, which is made if there is none. NULL if memory is short. */
struct written *manifest_entry(struct map *manifest, const char *path);

/* Adds what the file lists. @exact tells whether its hashes still hold: they do after an export. */
int manifest_load(int dir, struct map *manifest, bool *exact, struct rdmasim_error *err);
int manifest_format(const struct map *manifest, bool exact, struct text *out);

#endif
