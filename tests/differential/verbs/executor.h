/* What the parts of the executor share. A line is an operation's name, and then KEY=NUMBER words.
 */
#ifndef EXECUTOR_H
#define EXECUTOR_H

#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SLOTS 16 /* of each kind of object; slot 0 stays empty, and stands for none */
#define WORKS_MAX 1024 /* work requests of one context */
#define SGES_MAX 8
#define PAGE 4096
#define ARENA_SIZE ((size_t)96 * PAGE) /* a read-only page follows it, and then a forbidden one */

enum kind { KIND_PD, KIND_CQ, KIND_SRQ, KIND_MR, KIND_AH, KIND_QP, KIND_MW, KINDS };

/* How requests name a region. It outlives the region, so that a stale key can be tried. */
struct region_name {
	uint32_t lkey, rkey;
	uint64_t origin; /* the address by which the region knows the arena's first byte */
};

struct span {
	size_t at, len; /* in the arena */
};

/* A work request. Its wr_id is its index. */
struct work {
	unsigned int qp, srq; /* slots */
	bool is_receive, signaled, pending;
	bool guarded; /* it has a bad key, so its buffers must stay as they are */
	struct span spans[SGES_MAX];
	size_t span_count;
	struct ibv_wc wc;
	bool has_new_wc;
};

/* An open device. */
struct scene {
	struct ibv_context *context;
	struct ibv_comp_channel *channel;
	union ibv_gid gid;
	uint16_t lid;

	void *objects[KINDS][SLOTS];
	struct region_name regions[SLOTS];
	uint32_t qp_numbers[SLOTS], window_keys[SLOTS];
	bool reported_last_wqe[SLOTS];

	struct work works[WORKS_MAX];
	size_t work_count;
};

extern struct scene scene;
extern uint8_t *arena;
extern int gid_index;
extern unsigned int pause_us, patience_s;

/* The number after KEY= in the current line, or 0. */
uint64_t arg(const char *key);
/* What follows the @nth KEY= in the current line, or NULL. */
const char *arg_text(const char *key, size_t nth);
/* The object in the slot that KEY= names, or NULL. */
void *object_arg(enum kind kind, const char *key);
/* The slot of the QP that has or had @number, or 0. */
unsigned int slot_of_qp(uint32_t number);

void print_result(int error);
_Noreturn void give_up(const char *why);

/* The operations. */
void alloc_pd(void);
void create_cq(void);
void resize_cq(void);
void arm_cq(void);
void create_srq(void);
void modify_srq(void);
void reg_mr(void);
void alloc_mw(void);
void create_ah(void);
void create_qp(void);
void modify_qp(void);
void query_qp(void);
void attach(void);
void detach(void);
void destroy(void);
void post_receive(void);
void post_send(void);
void settle(void);

/* Returns 0 or an errno. */
int destroy_slot(enum kind kind, unsigned int slot);
/* The QP has been reset or destroyed, so its work requests will never complete. */
void forget_work(unsigned int qp);
enum ibv_qp_state state_of(struct ibv_qp *qp);

#endif
