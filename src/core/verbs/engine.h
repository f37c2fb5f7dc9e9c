/*
 * The engine carries out the work requests of all of a host's QPs. It knows no vendor. It works in
 * short steps from the wait queue, so a long copy holds up no other request, and it is parked there
 * only while some QP needs it. Its time-outs follow the real clock, as the programs' own do.
 */
#ifndef CORE_VERBS_ENGINE_H
#define CORE_VERBS_ENGINE_H

#include "core/verbs/objects.h"

/* Returns NULL if memory is short. */
struct engine *engine_new(struct rdmasim_host *host);

/* Every QP must have been removed. */
void engine_free(struct engine *engine);

/* Sets qp->engine. Returns 0 or -ENOMEM. */
int engine_add_qp(struct verbs_qp *qp);

/* Drops the QP's work without completions. */
void engine_remove_qp(struct verbs_qp *qp);

/*
 * The QP has left the state @from for the one in its attr. The engine resets its rings, flushes
 * them, and raises IBV_EVENT_QP_LAST_WQE_REACHED and IBV_EVENT_SQ_DRAINED, as that state asks.
 */
void engine_state_changed(struct verbs_qp *qp, enum ibv_qp_state from);

/* The QP's send queue may hold new requests. They are carried out in the engine's next step. */
void engine_ring(struct verbs_qp *qp);

/* Takes a step now. So a command does not overtake the work that its program has posted before. */
void engine_catch_up(struct verbs_ucontext *context);

/* The adapter fails the QP by itself: it raises IBV_EVENT_QP_FATAL, enters ERR, and flushes. */
void engine_fail_qp(struct verbs_qp *qp);

/*
 * Does a bounded amount of the work that is due at the real time @now. Returns the time of the next
 * step: @now or less for at once, or NEVER. The wait queue calls this, and so may a test.
 */
uint64_t engine_step(struct engine *engine, uint64_t now);

#endif
