/*
 * A program that uses verbs, inside the test's own process: its memory, its pipes of events, and a
 * context with a PD and a CQ. Close each client before the test ends.
 */
#ifndef TESTS_FAKE_CLIENT_H
#define TESTS_FAKE_CLIENT_H

#include "core/verbs/rings.h"
#include "fake_process.h"
#include "support.h"

#define FAKE_CQ_COOKIE 0xc0
#define FAKE_QP_COOKIE 0xd0
#define FAKE_QKEY 0x11111111
#define FAKE_ACCESS                                                                  \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
	 IBV_ACCESS_REMOTE_ATOMIC)

struct fake_client {
	struct verbs_ucontext context;
	struct fake_memory *memory;
	struct fake_pipe *async, *channel;
	struct verbs_pd *pd;
	struct verbs_cq *cq; /* its events go to @channel */
};

/* @rings may be NULL, for a provider without a data path. */
struct fake_client *fake_client_open(const char *device_name, const struct verbs_rings *rings);
void fake_client_close(struct fake_client *client);
DEFINE_AUTO(fake_client_close, struct fake_client)

/* Reads all its asynchronous events, and gives them as in "PORT_ERR:1 QP_FATAL:d0". */
const char *fake_client_events(struct fake_client *client);

/* A region of the client's memory, whose iova is its address. */
struct verbs_region fake_region(struct fake_client *client, uint64_t offset, uint64_t length,
				uint32_t access);
struct verbs_mr *fake_mr(struct fake_client *client, uint64_t offset, uint64_t length,
			 uint32_t access);

/* A small QP on the client's PD and CQ. */
struct verbs_qp_plan fake_qp_plan(struct fake_client *client, enum ibv_qp_type type);
struct verbs_qp *fake_qp(struct fake_client *client, enum ibv_qp_type type);

/* The path to port 1 of @to, from port 1 of a device like it. On RoCE it uses GID 0 of both. */
struct ibv_ah_attr fake_path(struct rdmasim_device *to);

/* Usual values for all that @qp needs on its way to RTS, with @peer at its other end. */
struct ibv_qp_attr fake_attr(const struct verbs_qp *qp, const struct verbs_qp *peer);

/* The attributes that the step to INIT, RTR or RTS requires, with IBV_QP_STATE. */
uint32_t fake_required(const struct verbs_qp *qp, enum ibv_qp_state state);

/* Takes @qp from RESET up to @state, which is at most RTS. */
void fake_bring_up(struct verbs_qp *qp, struct ibv_qp_attr attr, enum ibv_qp_state state);

#endif
