/*
 * What programs make through verbs. Every object belongs to a context, which is one open uverbs
 * device. Observable behaviour follows Linux 6.12, drivers/infiniband/core/uverbs_cmd.c and
 * verbs.c.
 *
 * When a device goes, its contexts stay until they are closed, with no device and no objects.
 */
#ifndef CORE_VERBS_OBJECTS_H
#define CORE_VERBS_OBJECTS_H

#include <infiniband/verbs.h>

#include "base/list.h"
#include "core/device.h"
#include "iface/address_space.h"
#include "iface/event_pipe.h"

#define VERBS_MULTICAST_QPN 0xffffff
#define VERBS_PSN_MASK 0xffffff

/* An object uses only objects of earlier kinds. */
enum verbs_kind {
	VERBS_PD,
	VERBS_CQ,
	VERBS_SRQ,
	VERBS_MR,
	VERBS_AH,
	VERBS_QP,
	VERBS_MW,
	VERBS_KINDS
};

struct verbs_object {
	enum verbs_kind kind;
	struct verbs_ucontext *context;
	uint32_t handle; /* the context's name for it */
	uint32_t users; /* the objects that keep it from being destroyed */
	struct resource *resource; /* what `rdma resource` shows; NULL for an AH and an MW */
	uint64_t cookie; /* the program's name for it, in events */
	uint32_t async_events; /* how many have been posted */
	void *rings; /* belongs to context->rings */
	struct address_space *memory; /* held; where the rings are that the program keeps itself */
};

struct verbs_pd {
	struct verbs_object object;
};

/* The memory that a key opens: an MR, or the part of one that an MW is bound to. */
struct verbs_region {
	uint32_t key; /* both the local and the remote one */
	bool valid; /* false for an MW that is not bound, and after an invalidation */
	bool is_window; /* so the key is only a remote one */
	struct verbs_pd *pd;
	struct verbs_qp *only_qp; /* an MW of type 2 serves only the QP that bound it */
	struct address_space *memory;
	uint64_t start; /* in @memory */
	uint64_t iova; /* the address by which requests know @start */
	uint64_t length;
	uint32_t access; /* enum ibv_access_flags */
};

struct verbs_mr {
	struct verbs_object object;
	struct verbs_region region;
	bool pinned_for_writing; /* at its registration */
};

struct verbs_mw {
	struct verbs_object object;
	struct verbs_region region;
	enum ibv_mw_type type;
	struct verbs_mr *mr; /* NULL unless it is bound */
};

struct verbs_ah {
	struct verbs_object object;
	struct verbs_pd *pd;
	struct ibv_ah_attr attr;
};

enum verbs_arming { CQ_UNARMED, CQ_ARMED_SOLICITED, CQ_ARMED };

struct verbs_cq {
	struct verbs_object object;
	uint32_t entries;
	struct event_pipe *channel; /* held, or NULL */
	uint32_t completion_events; /* how many have been posted */
	enum verbs_arming arming; /* stays CQ_UNARMED if the provider keeps it in its rings */
	bool ignores_overrun;
	bool overrun; /* it takes no more completions */
};

struct verbs_srq {
	struct verbs_object object;
	struct verbs_pd *pd;
	struct ibv_srq_attr attr; /* srq_limit is 0 unless the limit is armed */
};

struct verbs_qp {
	struct verbs_object object;
	uint32_t number;
	enum ibv_qp_type type;
	struct verbs_pd *pd;
	struct verbs_cq *send_cq, *recv_cq;
	struct verbs_srq *srq; /* or NULL */
	bool signals_all;
	uint32_t create_flags; /* enum ibv_qp_create_flags */
	/* Change qp_state only through verbs_set_qp_state(). The engine advances both PSNs. */
	struct ibv_qp_attr attr;
	struct engine_qp *engine; /* belongs to core/verbs/engine.h */
};

struct verbs_ucontext {
	struct rdmasim_host *host;
	struct rdmasim_device *dev; /* NULL once the device has gone */
	bool has_lost_device; /* is set before its objects go */
	LIST_LINKS(struct verbs_ucontext)
	links; /* in host->verbs->contexts, while it has a device */

	/* The opener sets @rings. The next three are NULL until verbs_start_context(). */
	const struct verbs_rings *rings;
	struct address_space *memory; /* of the process that started it */
	struct event_pipe *async_events;
	struct resource *resource;

	struct id_table objects[VERBS_KINDS]; /* by handle */
	uint32_t next_handle;
	struct id_table remnants; /* by handle: of the objects that went with the device */
};

/* A QP that is attached to a multicast group. */
struct verbs_membership {
	struct verbs_qp *qp;
	union ibv_gid gid;
	uint16_t lid;
};

/* What a device has once it has been opened. It is dev->verbs. */
struct verbs_device {
	struct map qps; /* by number */
	struct map regions; /* by the key without its low byte */
	VEC(struct verbs_membership) memberships;
	uint32_t groups; /* how many GIDs those have among them */
	uint32_t counts[VERBS_KINDS]; /* of all its contexts' objects */
};

/* What a host has once any device has been opened. It is host->verbs. */
struct verbs_host {
	LIST(, struct verbs_ucontext) contexts;
	struct engine *engine;
	uint64_t warned_drivers; /* by driver_id: the user has heard that they move no data */
	uint32_t open_contexts; /* with those whose device has gone */
	uint32_t keys_made;
};

/* The port that the QP is on, or NULL if it has none yet. */
static inline struct rdmasim_port *verbs_qp_port(const struct verbs_qp *qp)
{
	return device_port(qp->object.context->dev, qp->attr.port_num);
}

#endif
