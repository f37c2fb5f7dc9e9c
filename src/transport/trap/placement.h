/* What the methods of trap/inject.h share. */
#ifndef TRANSPORT_TRAP_PLACEMENT_H
#define TRANSPORT_TRAP_PLACEMENT_H

#include "transport/trap/inject.h"

#define LOWEST_FREE_NUMBER (-1)

/* A search for a number, through the reserved ranges. */
struct placement {
	struct injection *injection;
	/* Returns a number, -EMFILE for a full range, or -EBADF for one above the soft limit. */
	int (*try_range)(struct placement *placement, struct trap_range range);
	bool limit_is_lifted;
};

/* Whether the number is reserved, and high enough. */
bool placement_is_usable(const struct injection *injection, int number);

/* Returns 1 if the client has no descriptor with that number, 0 if it has, or a negative errno. */
int placement_is_free(const struct injection *injection, int number);

/* Gives the client a copy of our @fd. With @answer, its number is the call's result. */
int placement_add(struct injection *injection, int fd, int number, bool close_on_exec, bool answer);

/* Tries each range in turn. With @may_lift, it lifts the client's soft limit where it must. */
int placement_try_ranges(struct placement *placement, bool may_lift);

#endif
