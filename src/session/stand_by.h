/*
 * A stand-by is a small process that keeps a copy of a filter's listener, for as long as any
 * process is under that filter. A filter cannot be removed, and traps some calls that have nothing
 * to do with RDMA. So if the server goes, the stand-by lets every call through to the kernel.
 */
#ifndef SESSION_STAND_BY_H
#define SESSION_STAND_BY_H

#include "base/error.h"

/*
 * Starts a stand-by for the host at @address, and returns a socket to it or a negative errno. The
 * stand-by takes one REQUEST_ATTACH there, passes it on to the server, and passes the reply back.
 * It ends if the socket is closed before that.
 */
int stand_by_start(const char *address, struct rdmasim_error *err);

#endif
