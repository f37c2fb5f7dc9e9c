/*
 * Bursts of requests. When a client and the server are on different CPUs, each CPU halts while it
 * waits for the other. In a virtual machine, waking a CPU costs several times as much as the
 * request itself. So during a burst the server polls without sleeping, but only while the machine
 * has CPUs to spare.
 */
#ifndef BASE_BURST_H
#define BASE_BURST_H

#include <sys/types.h>

#include "base/time.h"

/* It starts as { 0 }. Its times are real times. */
struct burst {
	uint64_t last_request_at;
	uint64_t next_sample_at; /* when to look at the client's CPU and the machine's load again */
	unsigned int length; /* in requests; the count stops once it is high enough for a burst */
	bool worth_polling; /* the last sample found the client on another CPU, and CPUs to spare */
};

/* Call it for each request that has been answered. @client is a thread, or 0 if it is unknown. */
void burst_note(struct burst *burst, pid_t client);

/* Whether the server should still poll without sleeping. */
bool burst_expects_more(const struct burst *burst);

#endif
