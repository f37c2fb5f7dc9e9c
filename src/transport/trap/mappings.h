/*
 * FUSE cannot refuse a private mmap() of a file, as sysfs does. If the server touched such a page
 * before the client had, it would wait for its own answer to the read that fills the page.
 */
#ifndef TRANSPORT_TRAP_MAPPINGS_H
#define TRANSPORT_TRAP_MAPPINGS_H

#include "iface/call.h"

/* Whether any of the spans lies in such a mapping, and is not in memory yet. */
bool mappings_would_deadlock(pid_t tid, const struct client_span *spans, size_t count);

#endif
