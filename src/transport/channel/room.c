/* The limits on the control channel's clients. */
#include "transport/channel/room.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#define CONNECTIONS_MAX 512

/* Connections may take one descriptor in so many. */
#define DESCRIPTORS_PER_CONNECTION 4

/* So many descriptors are kept free. */
#define SPARE_DESCRIPTORS 8

static size_t connection_limit(void)
{
	struct rlimit limit = { .rlim_cur = RLIM_INFINITY };

	getrlimit(RLIMIT_NOFILE, &limit);
	return MIN(limit.rlim_cur / DESCRIPTORS_PER_CONNECTION, CONNECTIONS_MAX);
}

/* The kernel does not tell how many descriptors are free, so they are taken and given back. */
static bool has_spare_descriptors(void)
{
	int taken[SPARE_DESCRIPTORS];
	size_t count;

	for (count = 0; count < SPARE_DESCRIPTORS; count++) {
		if (count == 0)
			taken[count] = eventfd(0, EFD_CLOEXEC);
		else
			taken[count] = fcntl(taken[0], F_DUPFD_CLOEXEC, 0);
		if (taken[count] < 0)
			break;
	}
	for (size_t i = 0; i < count; i++)
		close(taken[i]);
	return count == SPARE_DESCRIPTORS;
}

bool room_for_connection(size_t open)
{
	return open < connection_limit() && has_spare_descriptors();
}

bool room_for_delayed(size_t delayed)
{
	return delayed < connection_limit() / 2 && has_spare_descriptors();
}

bool room_for_command(void)
{
	return has_spare_descriptors();
}
