/* Making unique names from patterns, in which "%d" stands for the lowest free number. */
#ifndef HOSTFILE_NAMING_H
#define HOSTFILE_NAMING_H

#include "hostfile/loader.h"

/* The names of one kind of thing. Both maps are keyed by the hash of a string. */
struct naming {
	struct map owners; /* from each name in use to what has that name */
	struct map next_numbers; /* from each pattern to the next number to try */
};

static inline bool naming_is_pattern(const char *name)
{
	return strstr(name, "%d") != NULL;
}

/* Returns what has @name, or NULL if the name is free. */
void *naming_owner(const struct naming *naming, const char *name);

/* Gives @name to @owner, even if it was in use. */
int naming_take(struct loader *loader, struct naming *naming, const char *name, void *owner);

/* Writes a free name that fits @pattern into @name. A name that is too long is blamed on @place. */
int naming_expand(struct loader *loader, struct naming *naming, const char *pattern,
		  struct place place, char *name, size_t size);

static inline void naming_free(struct naming *naming)
{
	map_free(&naming->owners);
	map_free(&naming->next_numbers);
}

static inline void naming_free_auto(struct naming *naming)
{
	naming_free(naming);
}

#endif
