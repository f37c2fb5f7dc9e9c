/*
 * Rings that are plain arrays, and two programs whose QPs the engine serves through them. The test
 * sets the engine's time.
 */
#ifndef TESTS_PLAIN_RINGS_H
#define TESTS_PLAIN_RINGS_H

#include "fake_client.h"

struct end {
	struct fake_client *client;
	struct verbs_mr *mr; /* all of its memory, with every right */
	struct verbs_qp *qp;
	uint8_t *bytes;
};

/* On mlx5_0 and mlx5_1. */
extern struct end near, far;

#define TWO_ON_INFINIBAND "{model: connectx-7, count: 2}"
#define PAIR_TEST(function) cmocka_unit_test_teardown(function, end_pair_test)
int end_pair_test(void **state);

/* Each replaces the host and both ends. The first leaves the QPs in RESET. */
void open_pair(const char *devices, enum ibv_qp_type type);
void connect_pair(const char *devices, enum ibv_qp_type type);

/* A signaled request for bytes at the start of both ends' memory. */
struct send_work work_of(enum work_opcode opcode, uint32_t length);
void post_send(struct end *end, struct send_work work);
void post_receive(struct end *end, uint64_t offset, uint32_t length);

/* Moves the engine's time on by @ns, and lets it do all that falls due. */
void pass_time(uint64_t ns);
/* Takes one step, and returns how long the engine would then wait. */
uint64_t step_once(void);

/* Lets the engine work, and takes the end's completions, as in "send:0:8 receive:5:0". */
const char *completions(struct end *end);
extern struct completion latest_receive;

#endif
