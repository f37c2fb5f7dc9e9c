/*
 * The RDMA connection manager: ids, which programs bind to addresses and connect, and the channels
 * on which their events wait. Functions give the kernel's errnos. Time-outs follow the real clock,
 * as the programs' own do. Observable behaviour follows Linux 6.12, drivers/infiniband/core/ucma.c,
 * cma.c and cm.c.
 */
#ifndef CORE_CM_CM_H
#define CORE_CM_CM_H

#include "base/list.h"
#include "core/cm/address.h"
#include "core/device.h"

/* This must follow <netinet/in.h>, or it would define the socket addresses again. */
#include <rdma/rdma_user_cm.h>

/* The first three are for a whole host. */
#define CM_IDS_MAX 65536
#define CM_EVENTS_MAX 262144 /* unread ones; any more are lost */
#define CM_JOINS_MAX 65536
#define CM_BACKLOG_MAX 1024

/* The numbers of these three are the kernel's. */
enum cm_state {
	ID_IDLE,
	ID_ADDR_QUERY,
	ID_ADDR_RESOLVED,
	ID_ROUTE_QUERY,
	ID_ROUTE_RESOLVED,
	ID_CONNECT,
	ID_DISCONNECT,
	ID_ADDR_BOUND,
	ID_LISTEN,
	ID_DEVICE_REMOVAL, /* it can only be destroyed */
};

enum cm_event_type {
	CM_ADDR_RESOLVED,
	CM_ADDR_ERROR,
	CM_ROUTE_RESOLVED,
	CM_ROUTE_ERROR,
	CM_CONNECT_REQUEST,
	CM_CONNECT_RESPONSE,
	CM_CONNECT_ERROR,
	CM_UNREACHABLE,
	CM_REJECTED,
	CM_ESTABLISHED,
	CM_DISCONNECTED,
	CM_DEVICE_REMOVAL,
	CM_MULTICAST_JOIN,
	CM_MULTICAST_ERROR,
	CM_ADDR_CHANGE,
	CM_TIMEWAIT_EXIT,
};

enum cm_reject_reason {
	REJECT_TIMEOUT = 4,
	REJECT_INVALID_SERVICE = 8,
	REJECT_BY_CONSUMER = 28,
	REJECT_VENDOR_OPTION = 35,
};

/* How far an id's exchange of messages has got. A UD id has only the first four. */
enum cm_phase {
	PHASE_NONE, /* it has neither connected nor come from a request */
	PHASE_OVER,
	PHASE_REQ_SENT,
	PHASE_REQ_RECEIVED,
	PHASE_REP_SENT,
	PHASE_REP_RECEIVED,
	PHASE_ESTABLISHED,
	PHASE_DREQ_SENT,
	PHASE_DREQ_RECEIVED,
	PHASE_TIMEWAIT,
};

/* Names a port, which may go and come back. */
struct cm_station {
	bool is_known;
	uint32_t adapter, port; /* a serial number, and the port's number */
};

/* One end's terms, as it has given them in its request or its reply. */
struct cm_terms {
	struct rdma_ucm_conn_param param;
	struct rdma_ucm_ece ece;
	uint32_t psn; /* the first that it expects */
};

struct cm_connection {
	enum cm_phase phase;
	uint64_t key; /* both ends have the same, and no other connection has it */
	bool is_passive;
	struct cm_terms own, peer;
	uint8_t ack_timeout;

	/* The message that waits for an answer, or NULL. */
	struct cm_message *unanswered;
	uint32_t retries;
	bool answer_is_promised; /* an MRA has come */
	bool is_early; /* it is a request that has yet to arrive, as nothing listens to it */
};

/* A wildcard listener shows as one resource on each device. */
struct cm_listing {
	struct rdmasim_device *dev;
	struct resource *resource;
};

struct cm_id {
	struct cm_host *cm;
	struct cm_channel *channel;
	LIST_LINKS(struct cm_id) in_channel, in_timers;
	uint32_t number;
	uint64_t cookie; /* the program's name for it; without one it gets no events */
	struct caller owner;
	uint16_t port_space;
	uint8_t qp_type; /* enum ibv_qp_type */
	enum cm_state state;
	uint32_t events_read;
	LIST(, struct cm_event) events; /* the unread ones */
	struct cm_event *request; /* the unread event that has brought it, or NULL */
	uint64_t deadline; /* in real time, or NEVER */

	bool reuses_address, one_family, family_is_chosen, has_ack_timeout;
	uint8_t tos, ack_timeout;
	uint32_t backlog; /* how many more requests may wait unread */

	union cm_address source, destination;
	uint32_t bound_service; /* the service id that it holds, or 0 */
	struct rdmasim_port *port; /* NULL until it has a device */
	uint32_t netdev; /* the index of the netdev that it is bound to, or 0 */
	uint8_t netdev_address[NETDEV_ADDRESS_SIZE]; /* as it was then */
	union ibv_gid source_gid, destination_gid; /* on iWARP, they hold MAC addresses */
	uint16_t pkey;
	uint32_t qkey;
	struct cm_station peer;
	bool has_path;
	struct ib_user_path_rec path;
	struct cm_connection connection;

	VEC(struct cm_listing) listings;
	LIST(, struct cm_join) joins;
};

/* An id's membership of a multicast group. */
struct cm_join {
	struct cm_id *id;
	LIST_LINKS(struct cm_join) in_id;
	uint32_t number, events_read;
	uint64_t cookie;
	bool is_registered; /* with the subnet manager, which forgets it when the link drops */
};

struct cm_event {
	LIST_LINKS(struct cm_event) in_channel, in_id;
	struct cm_id *id; /* for a request, the listener */
	struct cm_id *requested; /* the new id of a request, or NULL */
	struct cm_join *join; /* or NULL */
	struct rdma_ucm_event_resp body;
};

struct cm_channel {
	struct cm_host *cm;
	LIST(, struct cm_id) ids;
	LIST(, struct cm_event) events;
	/* The opener sets this. It is called when the queue of events fills or empties. */
	void (*show_readable)(struct cm_channel *channel, bool readable);
};

/* What a host has while any channel is open. It is host->cm. */
struct cm_host {
	struct rdmasim_host *host;
	uint32_t channels, events;

	VEC(struct cm_id *) ids; /* by number; NULL where a number is free */
	uint32_t ids_taken; /* no number below this is free */
	struct map joins; /* by number */
	uint32_t last_join, registered_joins;
	struct multimap bound; /* ids, by their service id */
	struct map active_ends, passive_ends; /* ids, by the key of their connection */
	uint64_t last_key;

	LIST(, struct cm_id) timers; /* the ids that have a deadline */
	uint64_t earliest; /* no deadline is earlier */
	struct call alarm;
	uint64_t changes_seen;
	struct observer observer;
};

/* ids.c */

/* @channel starts as zeros, but for its function. Returns 0 or -ENOMEM. */
int cm_open_channel(struct rdmasim_host *host, struct cm_channel *channel);
void cm_close_channel(struct cm_channel *channel);

/* The program has read the channel's first event. */
void cm_take_event(struct cm_channel *channel);

/* Returns NULL at the limit, or if memory is short. */
struct cm_id *cm_create_id(struct cm_channel *channel, const struct caller *owner,
			   uint16_t port_space, uint8_t qp_type);
void cm_destroy_id(struct cm_id *id);
struct cm_id *cm_find_id(const struct cm_host *cm, uint32_t number);

/* Its unread events go along. */
void cm_migrate_id(struct cm_id *id, struct cm_channel *to);

/* bind.c */

int cm_bind(struct cm_id *id, const union cm_address *address);
int cm_listen(struct cm_id *id, uint32_t backlog);

/* resolve.c. An event tells the outcome of each that returns 0. */

/* @source may have no family. */
int cm_resolve_address(struct cm_id *id, const union cm_address *source,
		       const union cm_address *destination, uint32_t timeout_ms);
int cm_resolve_route(struct cm_id *id, uint32_t timeout_ms);
int cm_set_path(struct cm_id *id, const struct ib_user_path_rec *path);

/* The GIDs of the two ends, as a query gives them. The id may have no device. */
void cm_read_gids(const struct cm_id *id, union ibv_gid *source, union ibv_gid *destination);

/* The service id of one of the id's addresses. */
uint64_t cm_service_of(const struct cm_id *id, const union cm_address *address);

/* connect.c and attributes.c. The id must have a device. */

int cm_connect(struct cm_id *id, const struct rdma_ucm_conn_param *param,
	       const struct rdma_ucm_ece *ece);

/* The active end gives no @param, to confirm the reply. */
int cm_accept(struct cm_id *id, const struct rdma_ucm_conn_param *param,
	      const struct rdma_ucm_ece *ece);
int cm_reject(struct cm_id *id, enum cm_reject_reason reason, const uint8_t *data, uint8_t len);
int cm_disconnect(struct cm_id *id);
int cm_notify(struct cm_id *id, uint32_t qp_event);

/* What the id's QP needs to enter @state. */
int cm_get_qp_attributes(struct cm_id *id, enum ibv_qp_state state, struct ib_uverbs_qp_attr *attr);

/* multicast.c */

int cm_join(struct cm_id *id, const union cm_address *group, uint64_t cookie,
	    struct cm_join **join);
void cm_leave(struct cm_join *join);

/* watch.c. The host need not have a channel for the first two. */

void cm_add_device(struct rdmasim_device *dev);
void cm_remove_device(struct rdmasim_device *dev);

/* Does what is due by the real time @now. The wait queue calls this, and so may a test. */
void cm_expire(struct cm_host *cm, uint64_t now);

#endif
