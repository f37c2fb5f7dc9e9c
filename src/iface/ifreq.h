/* The ioctls on a socket that carry a struct ifreq, as views offer them and the trap serves them.
 */
#ifndef IFACE_IFREQ_H
#define IFACE_IFREQ_H

#include <net/if.h>

#include "base/text.h"
#include "iface/call.h"

/* This result leaves the ioctl to the kernel, because it names no simulated netdev. */
#define IFREQ_NOT_OURS INT32_MIN

struct ifreq_handler {
	/*
	 * Returns the ioctl's result, a negative errno or IFREQ_NOT_OURS, and never -EWAIT. The
	 * name in @request ends in a NUL. ifr_data is an address for call_read_memory() and
	 * call_write_memory(). If the handler succeeds and has changed @request, the client gets
	 * it.
	 */
	int (*handle)(struct ifreq_handler *handler, struct call *call, unsigned int command,
		      struct ifreq *request);

	/*
	 * For SIOCGIFCONF: appends a struct ifreq for each IPv4 address that the caller sees. Only
	 * the handler of links has this.
	 */
	void (*list)(struct ifreq_handler *handler, struct call *call, struct text *entries);
};

#endif
