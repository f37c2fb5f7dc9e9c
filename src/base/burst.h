/*
 * Bursts of requests. Where client and server sit on two CPUs, each CPU halts while it waits for
 * the other, and in a virtual machine waking it costs several times what the request does. So
 * during a burst, and only while the machine has CPUs to spare, the server polls without sleeping.
 */
#ifndef BASE_BURST_H
#define BASE_BURST_H

#include <sys/types.h>

#include "base/time.h"

/* It starts as { 0 }. Times are real ones. */
struct burst {
	uint64_t last, sample_at;
	unsigned int length;
	bool apart; /* the client was on another CPU when last looked at */
};

/* For each request that has been answered. @client is a thread, or 0 if it is not known. */
void burst_note(struct burst *burst, pid_t client);

/* Whether it is still worth polling without sleeping. */
bool burst_expects_more(const struct burst *burst);

#endif
