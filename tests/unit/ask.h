/* Asking each view about a port as a program would, and drawing random actions. */
#ifndef TESTS_ASK_H
#define TESTS_ASK_H

#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>

#include "base/text.h"
#include "support.h"

/* Says in a failure's message how far the test had got. */
extern const char *where;

#define assert_agree(a, b)                                                                        \
	do {                                                                                      \
		uint64_t a_ = (a), b_ = (b);                                                      \
		if (a_ != b_)                                                                     \
			fail_msg("%s: %s is %" PRIu64 ", %s is %" PRIu64, where, #a, a_, #b, b_); \
	} while (0)

/* One of @patterns, with each '@' replaced by @name and each '#' by a random digit. */
const char *draw_action(const char *const *patterns, size_t count, uint64_t *seed,
			const char *name);

/* The number at the start of a file below the port's directory. */
uint64_t file_value(const struct rdmasim_port *port, const char *path);

/* Starts a netlink request about a port. It lasts until the next one is started. */
struct nlmsghdr *start_request(const struct rdmasim_port *port, int command, uint16_t flags);

/* Sends @request, follows a dump to its end, and appends all answers. Returns 0 or -EWAIT. */
int send_request(struct call *call, const struct nlmsghdr *request, struct text *answers);

/* Sends a query that must succeed. answered() then finds an attribute of its answer. */
void ask_netlink(const struct rdmasim_port *port, int command);
const struct nlattr *answered(int type);

/* A field of an attribute, by a Get through the port's umad device. */
uint64_t ask_umad(struct rdmasim_port *port, uint8_t class, uint8_t attribute, unsigned int bit,
		  unsigned int width);

#endif
