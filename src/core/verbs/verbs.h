/*
 * Making, changing and destroying the objects of verbs, with the kernel's checks and errnos. Each
 * function that takes a call passes the gate first, and so may give a fault or -EWAIT. A failure
 * changes nothing. The context of each must have a device.
 *
 * A new object has no rings yet. The caller adds them, and destroys the object if it cannot.
 */
#ifndef CORE_VERBS_VERBS_H
#define CORE_VERBS_VERBS_H

#include "core/verbs/objects.h"

/* Contexts. The caller owns the memory of @context, and has zeroed all of it but its rings. */

/* What open() of the device does. Returns 0 or -ENOMEM. */
int verbs_open_context(struct rdmasim_device *dev, struct verbs_ucontext *context);

/* What the command GET_CONTEXT does; its gate is `open_device`. It holds @memory. */
int verbs_start_context(struct call *call, struct verbs_ucontext *context,
			struct address_space *memory);

/* From now on the context's asynchronous events go to @pipe, which it holds. */
void verbs_set_async_events(struct verbs_ucontext *context, struct event_pipe *pipe);

/* Destroys all that is left in the context. Its device may have gone. */
void verbs_close_context(struct verbs_ucontext *context);

/* Objects. */

/* Returns the struct of that kind, whose first member is its struct verbs_object; or NULL. */
void *verbs_find(const struct verbs_ucontext *context, enum verbs_kind kind, uint32_t handle);

/* A new object has its context's memory. This gives it another, before it gets rings. */
void verbs_set_memory(struct verbs_object *object, struct address_space *memory);

/* How many of an object's events the program has read. It waits to acknowledge that many. */
struct verbs_events_read {
	uint32_t async, completion;
};

/* Gives -EBUSY if the object is in use. @read may be NULL. */
int verbs_destroy(struct verbs_object *object, struct verbs_events_read *read);

/*
 * Once the device has gone, a program may still destroy each of its objects, and so free its own
 * memory. Gives -ENOENT for a handle that it did not have, and -EINVAL for one of another kind.
 */
int verbs_destroy_remnant(struct verbs_ucontext *context, enum verbs_kind kind, uint32_t handle,
			  struct verbs_events_read *read);

int verbs_alloc_pd(struct call *call, struct verbs_ucontext *context, struct verbs_pd **pd);

/* Takes pd, memory, start, iova, length and access from @wanted, and holds the memory. */
int verbs_reg_mr(struct call *call, const struct verbs_region *wanted, struct verbs_mr **mr);

/* @changes is a set of enum ibv_rereg_mr_flags, and says which members of @wanted count. */
int verbs_rereg_mr(struct call *call, struct verbs_mr *mr, uint32_t changes,
		   const struct verbs_region *wanted);
int verbs_alloc_mw(struct verbs_pd *pd, enum ibv_mw_type type, struct verbs_mw **mw);
int verbs_create_ah(struct verbs_pd *pd, const struct ibv_ah_attr *attr, struct verbs_ah **ah);

struct verbs_cq_plan {
	uint64_t cookie;
	uint32_t entries, vector;
	uint32_t flags; /* enum ib_uverbs_ex_create_cq_flags */
	struct event_pipe *channel; /* or NULL */
};

int verbs_create_cq(struct call *call, struct verbs_ucontext *context,
		    const struct verbs_cq_plan *plan, struct verbs_cq **cq);

/* The first only checks the size. The caller then changes the rings, and gives their real size. */
int verbs_check_cq_size(const struct verbs_cq *cq, uint32_t entries);
void verbs_set_cq_size(struct verbs_cq *cq, uint32_t entries);

int verbs_create_srq(struct verbs_pd *pd, uint64_t cookie, const struct ibv_srq_attr *attr,
		     struct verbs_srq **srq);

/* Checks what @mask, of enum ibv_srq_attr_mask, asks for. The caller changes rings and srq->attr.
 */
int verbs_check_srq_change(const struct verbs_srq *srq, const struct ibv_srq_attr *attr,
			   uint32_t mask);

struct verbs_qp_plan {
	uint64_t cookie;
	enum ibv_qp_type type;
	struct verbs_pd *pd;
	struct verbs_cq *send_cq, *recv_cq;
	struct verbs_srq *srq; /* or NULL */
	struct ibv_qp_cap cap; /* the provider may then raise qp->attr.cap to what its rings hold */
	bool signals_all;
	uint32_t create_flags;
};

int verbs_create_qp(struct call *call, const struct verbs_qp_plan *plan, struct verbs_qp **qp);

/* @mask is a set of enum ibv_qp_attr_mask. */
int verbs_modify_qp(struct call *call, struct verbs_qp *qp, const struct ibv_qp_attr *attr,
		    uint32_t mask);

int verbs_attach_multicast(struct verbs_qp *qp, const union ibv_gid *gid, uint16_t lid);
int verbs_detach_multicast(struct verbs_qp *qp, const union ibv_gid *gid, uint16_t lid);

/* What the adapter does by itself, for the engine and for actions. */

/* The QP with that number that a program has made, or NULL. @dev need not have been opened. */
struct verbs_qp *verbs_find_qp(const struct rdmasim_device *dev, uint32_t number);

/* The valid region that has exactly @key, or NULL. */
const struct verbs_region *verbs_find_region(const struct rdmasim_device *dev, uint32_t key);

/* Shows the state in every view, and then tells the engine. It checks nothing, and raises nothing.
 */
void verbs_set_qp_state(struct verbs_qp *qp, enum ibv_qp_state state);

/* A work request that binds a memory window. */
struct verbs_bind {
	uint32_t mw_key, mr_key, new_key, access;
	uint64_t address, length;
};

/* Each returns false if the request is refused. */
bool verbs_bind_window(struct verbs_qp *qp, const struct verbs_bind *bind);
bool verbs_invalidate_key(struct verbs_qp *qp, uint32_t key);

/* Posts an asynchronous event about a CQ, a QP or an SRQ. */
void verbs_raise(struct verbs_object *object, enum ibv_event_type event);

/* Posts a completion event, and disarms the CQ. */
void verbs_notify_cq(struct verbs_cq *cq);

#endif
