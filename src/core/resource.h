/* Tracked resources: PDs, CQs, QPs, CM ids, MRs, contexts and SRQs. They carry no data. */
#ifndef CORE_RESOURCE_H
#define CORE_RESOURCE_H

#include <netinet/in.h>
#include <rdmasim/driver.h>

#include "base/vec.h"

#define RESOURCE_KINDS (RDMASIM_RES_SRQ + 1)
#define RESOURCES_MAX 1000000 /* of one kind on one device */

enum qp_type {
	QP_SMI,
	QP_GSI,
	QP_RC,
	QP_UC,
	QP_UD,
	QP_RAW_PACKET = 8,
	QP_XRC_INI,
	QP_XRC_TGT,
	QP_DRIVER = 255
};
enum qp_state { QP_RESET, QP_INIT, QP_RTR, QP_RTS };
enum srq_type { SRQ_BASIC, SRQ_XRC, SRQ_TM };
enum { USES_CTX, USES_PD, USES_CQ, USES_SRQ, USES_COUNT };

struct owner {
	const char *kernel; /* a module's name, or NULL for a process */
	int64_t pid; /* negative: a distinct process that has exited */
};

struct resource {
	enum rdmasim_resource_kind kind;
	uint32_t id;
	struct owner owner;
	struct resource *uses[USES_COUNT]; /* each may be NULL */
	uint32_t users;
	uint16_t port; /* of a QP or CM id */
	uint8_t type, state;
	bool permanent; /* the core's own, which goes only with the device */
	bool implied; /* made for another resource, and goes with its last user */
	union {
		struct {
			struct rdmasim_counter *counter;
			const char *subtype; /* of a driver-private QP */
			uint32_t remote;
		} qp;
		struct {
			uint32_t entries, poll_context;
			bool dim;
		} cq;
		struct {
			uint64_t length, page_faults, page_invalidations, page_prefetch;
			const char *odp; /* "implicit", "explicit" or NULL */
		} mr;
		struct {
			struct sockaddr_in6 source, destination; /* may hold a sockaddr_in */
			uint32_t port_space, qpn; /* qpn 0: none */
		} cm;
	};
};

struct rdmasim_qp {
	struct resource res;
};

struct resource_table {
	VEC(struct resource *) all; /* in order of id */
	uint32_t next_id, driver_private;
};

extern const char *const resource_names[RESOURCE_KINDS];

/* Adds a copy of @wanted, with a new id, as a user of what it uses. @added may be NULL. */
int resource_add(struct rdmasim_device *dev, const struct resource *wanted,
		 struct resource **added);

/* Unbinds it, and takes along what was implied for it alone. It must have no users. */
void resource_remove(struct rdmasim_device *dev, struct resource *res);

struct resource *resource_find(struct rdmasim_device *dev, enum rdmasim_resource_kind kind,
			       uint32_t id);
void resources_free(struct rdmasim_device *dev);

/* The owner's process id while it lives, else 0. */
pid_t owner_pid(const struct owner *owner);

static inline uint32_t qp_number(const struct resource *qp)
{
	return qp->id & 0xffffff;
}

static inline bool resource_is_driver_private(const struct resource *res)
{
	return res->kind == RDMASIM_RES_QP && res->type == QP_DRIVER;
}

#endif
