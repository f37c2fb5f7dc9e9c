/* Tracked resources: PDs, CQs, QPs, CM ids, MRs, contexts and SRQs. They carry no data. */
#ifndef CORE_RESOURCE_H
#define CORE_RESOURCE_H

#include <netinet/in.h>
#include <rdmasim/driver.h>

#include "base/multimap.h"
#include "iface/call.h"

#define RESOURCE_KINDS (RDMASIM_RES_SRQ + 1)
#define RESOURCES_MAX 1000000 /* of one kind on one device */
#define QPN_MAX 0xffffff
#define CQ_DEFAULT_ENTRIES 16

/* The numbers of these four are the kernel's. */
enum qp_type {
	QP_SMI,
	QP_GSI,
	QP_RC,
	QP_UC,
	QP_UD,
	QP_RAW_PACKET = 8,
	QP_XRC_INI,
	QP_XRC_TGT,
	QP_DRIVER = 255,
};
enum qp_state { QP_RESET, QP_INIT, QP_RTR, QP_RTS, QP_SQD, QP_SQE, QP_ERR };
enum srq_type { SRQ_BASIC, SRQ_XRC, SRQ_TM };
enum cq_poll_context { CQ_POLL_UNBOUND_WORKQUEUE = 2, CQ_POLL_DIRECT = 3 };

/* The other resources that a resource can use. */
enum resource_use { USES_CTX, USES_PD, USES_CQ, USES_SRQ, RESOURCE_USES };

struct resource_owner {
	const char *kernel; /* a module's name, or NULL for a process */
	int64_t pid; /* each negative number stands for another process that has exited */
};

struct resource {
	enum rdmasim_resource_kind kind;
	uint32_t id;
	uint64_t position; /* its table's next_id when it was added */
	struct resource_owner owner;
	struct resource *uses[RESOURCE_USES]; /* each may be NULL */
	uint32_t users;
	uint16_t port; /* the number of a QP's or CM id's port */
	uint8_t type, state;
	bool permanent; /* the core made it, and it goes only with the device */
	bool of_program; /* a program made it through verbs, which also count its users */
	bool implied; /* it was made for another resource, and goes with its last user */
	union {
		struct {
			struct rdmasim_counter *counter;
			const char *subtype; /* of a driver-private QP */
			uint32_t remote;
			bool had_traffic; /* it may be the traffic_qp of a port */
			uint64_t optional; /* bit n: @counter counts the port's nth optional counter
					    */
		} qp;
		struct {
			struct id_table qps; /* that use it */
		} srq;
		struct {
			uint32_t entries, poll_context;
			bool dim;
		} cq;
		struct {
			uint64_t length, page_faults, page_invalidations, page_prefetch;
			const char *odp; /* "implicit", "explicit" or NULL */
			uint32_t key; /* 0 unless a program made it */
		} mr;
		struct {
			struct sockaddr_in6 source, destination; /* each may hold a sockaddr_in */
			uint32_t port_space;
			uint32_t qpn; /* 0 if it has no QP */
		} cm;
	};
};

/* What a driver sees of a QP. */
struct rdmasim_qp {
	struct resource res;
};

/* The resources of one kind on one device. */
struct resource_table {
	struct id_table all;
	struct multimap by_owner; /* by pid; only for the contexts that actions made */
	uint64_t next_id; /* counts on when the ids wrap */
	uint32_t driver_private; /* how many of them resource_is_driver_private() */
};

extern const char *const resource_names[RESOURCE_KINDS];

/* Adds a copy of @wanted with a new id, and counts it as a user. @added may be NULL. */
int resource_add(struct rdmasim_device *dev, const struct resource *wanted,
		 struct resource **added);

/* What resource_create() is to make. One of these can serve for many resources. */
struct resource_plan {
	struct resource wanted; /* its @uses may be left out */
	bool owner_exited; /* each resource gets a process of its own that has exited */
	struct resource *context; /* starts as NULL; it remembers the owner's context */
};

/*
 * Makes a resource as a program or a module would. Any context, PD or CQ that it needs and was not
 * given is made too, and goes when it goes. A QP that leaves RESET is bound in auto mode.
 */
int resource_create(struct call *call, struct rdmasim_device *dev, struct resource_plan *plan,
		    struct resource **made);

/* Removes a resource that has no users, and whatever was implied for it alone. */
void resource_remove(struct rdmasim_device *dev, struct resource *res);

/* Removes the @count resources of a kind that have just been added. */
void resource_remove_newest(struct rdmasim_device *dev, enum rdmasim_resource_kind kind,
			    uint64_t count);

struct resource *resource_find(struct rdmasim_device *dev, enum rdmasim_resource_kind kind,
			       uint32_t id);

/* The newest context that an action has made for the process on the device, or NULL. */
struct resource *resource_find_context(struct rdmasim_device *dev, int64_t pid);
void resources_free(struct rdmasim_device *dev);

/* The owner's process id if that process is alive, and otherwise 0. */
pid_t resource_owner_pid(const struct resource_owner *owner);

static inline bool resource_owner_is_kernel(const struct resource_owner *owner)
{
	return owner->kernel != NULL;
}

static inline uint32_t resource_qpn(const struct resource *qp)
{
	return qp->id & QPN_MAX;
}

/* Such a resource is listed only if the request asks for driver details. */
static inline bool resource_is_driver_private(const struct resource *res)
{
	return res->kind == RDMASIM_RES_QP && res->type == QP_DRIVER;
}

#endif
