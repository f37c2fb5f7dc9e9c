/* What the files of the connection manager offer each other. */
#ifndef CORE_CM_PARTS_H
#define CORE_CM_PARTS_H

#include "core/cm/cm.h"

#define DEFAULT_PKEY 0xffff
#define ROCE_HOP_LIMIT 64
#define VENDOR_ID_MASK 0xffffff

/* How much private data each message has room for. */
#define REQ_DATA_SIZE 92
#define REP_DATA_SIZE 196
#define REJ_DATA_SIZE 148
#define SIDR_REQ_DATA_SIZE 216
#define SIDR_REP_DATA_SIZE 136

enum sidr_status { SIDR_SUCCESS, SIDR_UNSUPPORTED, SIDR_REJECT };

/* The start of a request's private data, unless the sender's address is of AF_IB. */
struct ip_header {
	uint8_t version, ip_version;
	uint16_t source_port;
	uint8_t source[IP_ADDRESS_SIZE], destination[IP_ADDRESS_SIZE]; /* IPv4 is at the end */
};

#define IP_HEADER_V4 0x40
#define IP_HEADER_V6 0x60

struct cm_message {
	enum cm_message_kind kind;
	uint64_t key; /* of the connection */
	bool from_passive;
	uint32_t status; /* an enum cm_reject_reason or an enum sidr_status */
	struct cm_terms terms; /* a REJ uses only its private data */
	struct ib_user_path_rec path; /* as the sender sees it */
	uint64_t service;
	uint8_t qp_type;
	uint8_t ack_time; /* a REQ has the time-out, and a REP has the adapter's delay */
};

static inline bool cm_is_roce(const struct rdmasim_port *port)
{
	return protocol_is_roce(port->fixed.protocol);
}

static inline bool cm_is_infiniband(const struct rdmasim_port *port)
{
	return protocol_is_infiniband(port->fixed.protocol);
}

static inline bool cm_is_iwarp(const struct rdmasim_port *port)
{
	return port->fixed.protocol == RDMASIM_PROTOCOL_IWARP;
}

/* A real interface that is down has a port that is down, which is enough to stop it. */
static inline bool cm_netdev_is_up(const struct netdev *netdev)
{
	return netdev->is_real || netdev->config->up;
}

/* Zeros follow the data. */
static inline void cm_set_private_data(struct rdma_ucm_conn_param *param, const uint8_t *data,
				       uint8_t len)
{
	memset(param->private_data, 0, sizeof(param->private_data));
	if (len)
		memcpy(param->private_data, data, len);
	param->private_data_len = len;
}

/* ids.c */

/* Each gives NULL if the event is lost. The caller may fill in the rest of the body. */
struct cm_event *cm_post(struct cm_id *id, enum cm_event_type type, int status);
struct cm_event *cm_post_request(struct cm_id *listener, struct cm_id *requested);
struct cm_event *cm_post_for_join(struct cm_join *join, enum cm_event_type type, int status);
void cm_withdraw_events_of_join(struct cm_join *join);

/* Stores the state, and shows the id as it is now in `rdma resource`. */
void cm_set_state(struct cm_id *id, enum cm_state state);

/* Shows the id on @dev, if there is room; or no longer shows it there. NULL stands for all. */
void cm_list_on(struct cm_id *id, struct rdmasim_device *dev);
void cm_unlist_from(struct cm_id *id, const struct rdmasim_device *dev);

/* Ends the id's connection, and gives up its service id and its device. */
void cm_shut_id(struct cm_id *id);

/* fabric.c: ports, and how addresses lead to them. */

bool cm_port_is_active(struct rdmasim_port *port);
bool cm_serves_device(const struct rdmasim_device *dev);
bool cm_sees_device(const struct cm_id *id, const struct rdmasim_device *dev);
bool cm_sees_netdev(const struct cm_id *id, const struct netdev *netdev);
bool cm_reaches(struct rdmasim_port *from, struct rdmasim_port *to); /* @to may be NULL */

struct cm_station cm_station_of(const struct rdmasim_port *port); /* @port may be NULL */
struct rdmasim_port *cm_port_at(const struct cm_host *cm, struct cm_station station);

/* An empty slot gives zeros. */
union ibv_gid cm_gid_at(struct rdmasim_port *port, uint32_t index);

/* Each returns the index in the port's table, or -ENOENT. */
int cm_find_gid(struct rdmasim_port *port, const void *gid);
int cm_find_pkey(struct rdmasim_port *port, uint16_t pkey);

/* Each returns NULL if there is none. The first two give only what the id sees. */
struct rdmasim_port *cm_port_with_gid(const struct cm_id *id, const union ibv_gid *gid);
struct netdev *cm_netdev_with(const struct cm_id *id, const union cm_address *address);
struct netdev *cm_netdev_of(const struct cm_id *id);
struct rdmasim_port *cm_port_with_lid(struct rdmasim_port *from, uint16_t lid);

/* The port that @address of @netdev belongs to. */
struct rdmasim_port *cm_port_of_netdev(const struct netdev *netdev,
				       const union cm_address *address);
bool cm_netdev_has(const struct netdev *netdev, const union cm_address *address);

/* Gives the id its device. @netdev may be NULL. */
void cm_attach(struct cm_id *id, struct rdmasim_port *port, const struct netdev *netdev);

/* bind.c */

/* Gives the id the device that has its source address on @netdev. */
int cm_attach_by_netdev(struct cm_id *id, const struct netdev *netdev);
void cm_release_service(struct cm_id *id);

/*
 * The id that listens to @service on @port for the address @local, or NULL. *@is_served says
 * whether any id listens to @service on the device.
 */
struct cm_id *cm_find_listener(struct cm_host *cm, struct rdmasim_port *port, uint64_t service,
			       const union cm_address *local, bool *is_served);

/* Whether the id is to be shown on @dev, as a wildcard listener. */
bool cm_listens_on_all(const struct cm_id *id, const struct rdmasim_device *dev);

/* resolve.c */

/* The id's deadline has passed, in ID_ADDR_QUERY or ID_ROUTE_QUERY. */
void cm_give_up_resolving(struct cm_id *id);

/* connect.c */

/* Enters the id as one end of the connection @key. Returns 0 or -ENOMEM. */
int cm_begin_connection(struct cm_id *id, uint64_t key, bool is_passive);
struct cm_id *cm_find_end(struct cm_host *cm, uint64_t key, bool is_passive);

/* Tells the peer, as its phase asks, that the id is going. */
void cm_end_connection(struct cm_id *id);

/* A new id for a request that @listener takes on @port, or NULL if the backlog is full. */
struct cm_id *cm_spawn(struct cm_id *listener, struct rdmasim_port *port, uint64_t key);

/* Puts the peer's terms, with @len bytes of its private data from @offset, in an event. */
void cm_show_peer(const struct cm_id *id, struct cm_event *event, size_t offset, size_t len);

/* wire.c: sending messages. A message arrives, and is answered, before its send returns. */

/* A message from @id, with its terms and its path. */
struct cm_message cm_message_from(const struct cm_id *id, enum cm_message_kind kind);
void cm_send(struct cm_id *id, const struct cm_message *message);

/* Sends the message again until the phase changes. It fails only if memory is short. */
int cm_send_until_answered(struct cm_id *id, enum cm_phase phase, const struct cm_message *message);

/* The same path, as its other end sees it. */
struct ib_user_path_rec cm_reverse_path(const struct ib_user_path_rec *path);

/* Answers @question, which has come to @port from @asker, in the name of no id. */
void cm_answer(struct rdmasim_port *port, struct rdmasim_port *asker,
	       const struct cm_message *question, enum cm_message_kind kind, uint32_t status);

/* Stops any retries, and starts the timer of PHASE_TIMEWAIT. */
void cm_set_phase(struct cm_id *id, enum cm_phase phase);

/* Lets the id's request arrive now, if it is early. */
void cm_deliver_early_request(struct cm_id *id);

/* Does so for each early request that a listener now awaits. */
void cm_deliver_awaited_requests(struct cm_host *cm);

/* An MRA has come. */
void cm_wait_longer(struct cm_id *id);

/* The id's deadline has passed during its connection. */
void cm_time_out(struct cm_id *id, uint64_t now);

/* receive.c */

void cm_receive(struct rdmasim_port *port, struct rdmasim_port *sender,
		const struct cm_message *message);

/* The id's peer has gone or does not answer: it gets CM_DISCONNECTED, once. */
void cm_report_disconnection(struct cm_id *id, int status);

/* iwarp.c */

int cm_iwarp_connect(struct cm_id *id);
int cm_iwarp_accept(struct cm_id *id);
int cm_iwarp_reject(struct cm_id *id, const uint8_t *data, uint8_t len);
void cm_iwarp_close(struct cm_id *id);

/* attributes.c */

/* The address handle for the id's path. Returns 0, or -ENOENT if its source GID has gone. */
int cm_make_ah(const struct cm_id *id, const struct ib_user_path_rec *path,
	       struct ib_uverbs_ah_attr *ah);
uint32_t cm_default_qkey(const struct cm_id *id);

/* Times are exponents, as in InfiniBand: 4.096 microseconds times a power of two. */
uint8_t cm_ack_delay(struct rdmasim_port *port);
uint8_t cm_ack_timeout(uint8_t ack_delay, uint8_t packet_life);

/* multicast.c */

/* Fails the joins whose InfiniBand port is no longer active. */
void cm_check_joins(struct cm_host *cm);

/* watch.c */

/* Each is called once for a struct cm_host. The first returns 0 or -ENOMEM. */
int cm_start_watching(struct cm_host *cm);
void cm_stop_watching(struct cm_host *cm);

/* NEVER stops the id's timer. */
void cm_set_deadline(struct cm_id *id, uint64_t deadline);

#endif
