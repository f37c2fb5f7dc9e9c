/* What the libFuzzer targets share. A broken invariant aborts, which libFuzzer reports. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "core/host.h"
#include "iface/family.h"

#define REQUIRE(condition)                                                              \
	do {                                                                            \
		if (!(condition)) {                                                     \
			fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
			abort();                                                        \
		}                                                                       \
	} while (0)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The bytes that are still to be used. Past their end come zeros. */
struct input {
	const uint8_t *data;
	size_t left;
};

void take_bytes(struct input *input, void *out, size_t len);
uint8_t take_byte(struct input *input);

/* A fresh host with a manual clock. A target must give the same host file each time. */
struct rdmasim_host *described_host(const char *text);

/* Such a host, with one small device of each driver and protocol. */
struct rdmasim_host *sample_host(void);

/* Carries out one of a few actions that pull the ground from under a client. */
void disturb(struct rdmasim_host *host, uint8_t choice);

/* Lists, looks up and reads the host's tree, up to a few thousand nodes. */
void read_tree(struct rdmasim_host *host);

/* A datagram is one or more whole netlink messages. */
void check_framing(const void *data, size_t len);

/* Gives @message to a family that is shared with the kernel, and takes all of a dump. */
void send_if_claimed(struct netlink_family *family, struct netlink_peer *peer, struct call *call,
		     const struct nlmsghdr *message);

/* A refusal is one line that is safe on a terminal, and starts with @prefix. */
void check_message(const struct rdmasim_error *err, const char *prefix);

#endif
