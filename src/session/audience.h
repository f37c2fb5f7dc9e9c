/* Who is told of trouble in serving a command or a directory. */
#ifndef SESSION_AUDIENCE_H
#define SESSION_AUDIENCE_H

#include "session/joiner.h"

struct audience {
	struct rdmasim_host *host; /* its user gets the warnings that no joiner takes */
	struct joiner *joiner; /* may be NULL */
};

PRINTF(2, 3) void audience_warn(struct audience *audience, const char *format, ...);

#endif
