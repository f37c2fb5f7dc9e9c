/* The seccomp filter, made from the rules of all services. */
#ifndef TRANSPORT_TRAP_FILTER_H
#define TRANSPORT_TRAP_FILTER_H

#include <linux/filter.h>

#include "transport/trap/trap.h"

/* A fcntl() or fchdir() with this as its unused fourth argument is the server's own, and is never
 * trapped. */
#define FILTER_PASSWORD 0x72646d61

/* The filter itself fails this operation of seccomp() with this errno, and so can be recognised. */
#define FILTER_GREETING FILTER_PASSWORD
#define FILTER_GREETING_ERRNO EALREADY

/*
 * 32-bit x86 programs are not served. The two calls by which they make a socket are trapped all the
 * same, so that the user can be told. socketcall() keeps the arguments of socket() in memory.
 */
#define I386_SOCKET 359
#define I386_SOCKETCALL 102
#define I386_SOCKETCALL_SOCKET 1

/* The kernel's O_LARGEFILE. On 64-bit machines, glibc defines that name as 0. */
extern const uint32_t filter_large_file_flag;

/* Fills @code, which has room for BPF_MAXINSNS instructions. Returns their number, or -E2BIG. */
int filter_compile(const struct trap_service_type *services, const struct trap_reserved *reserved,
		   struct sock_filter *code);

#endif
