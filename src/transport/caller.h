/* What any transport can find out about a caller, from the thread id in the call alone. */
#ifndef TRANSPORT_CALLER_H
#define TRANSPORT_CALLER_H

#include "iface/call.h"

int caller_is_own_namespace(struct call *call, int fd);

/* Returns a new call by the thread @pid, which has the rights of @who. @pid may be 0. */
struct call caller_make_call(struct caller who, pid_t pid, enum call_mode mode);

#endif
