/*
 * An open umad device. A program registers agents on it, writes datagrams in an agent's name, and
 * reads the responses, the time-outs, and the requests that its agents have asked to receive.
 */
#ifndef VIEWS_UMAD_FILE_H
#define VIEWS_UMAD_FILE_H

#include <rdma/ib_user_mad.h>

#include "base/list.h"
#include "core/mad.h"
#include "views/umad/umad.h"

#define AGENTS_MAX 32
#define QUEUED_MAX 4096 /* of a file's sends under way, and of its datagrams waiting to be read */
#define OUI_SIZE 3
#define PERMISSIVE_LID 0xffff /* stands where a route is directed, and so uses no LID */

struct agent {
	bool used;
	bool user_rmpp;
	uint8_t qp, class, class_version, rmpp_version;
	uint8_t oui[OUI_SIZE]; /* the vendor, for a vendor's class */
	uint64_t methods[2]; /* a bit for each method whose requests it wants to receive */
	uint32_t tid; /* the high half of its transaction ids */
};

/* A datagram with the header that programs read and write. */
struct packet {
	struct ib_user_mad_hdr header;
	uint32_t len;
	uint8_t mad[RDMASIM_MAD_SIZE];
};

struct received {
	struct packet packet;
	LIST_LINKS(struct received) in_order;
};

/* A datagram that the firmware has not taken yet, or whose response is awaited. It is parked. */
struct send {
	struct umad_file *file;
	uint32_t serial; /* a later send of the file has a higher one */
	struct packet packet;
	struct call call;
	bool delayed; /* the firmware has not taken it yet */
	uint32_t retries_left;
	uint64_t deadline; /* in real time; NEVER if no response is awaited */
};

struct umad_file {
	struct tree_file file;
	struct umad *view;
	uint32_t device_serial, port_number;
	uint32_t device_moves; /* as they were at the open */
	bool pkey_header; /* the program uses the newer, longer header */
	bool has_had_agent;
	struct agent agents[AGENTS_MAX];
	struct id_table sends; /* by serial */
	struct multimap sends_by_tid;
	uint32_t next_serial;
	uint64_t first_deadline; /* no send has an earlier one */
	LIST(, struct received) received; /* the datagrams that wait to be read */
	size_t received_count;
	uint8_t buffer[sizeof(struct ib_user_mad_hdr) + RDMASIM_MAD_SIZE]; /* for the latest read */
};

/* file.c */
/* Returns NULL once the device is gone. */
struct rdmasim_port *umad_port(const struct umad_file *umad);
/* Queues @packet for the program to read, and wakes its readers. A full queue loses it. */
void umad_queue(struct umad_file *umad, const struct packet *packet);

static inline bool umad_same_port(const struct umad_file *a, const struct umad_file *b)
{
	return a->device_serial == b->device_serial && a->port_number == b->port_number;
}

/* agent.c */
int umad_ioctl(struct tree_file *file, struct call *call, unsigned int command, void *data);
/* For a class whose datagrams can come in segments, the size of all its headers. Otherwise 0. */
size_t umad_rmpp_header_size(uint8_t class);
/* The agent on @umad's port that wants requests like @mad, or NULL. Also gives its file. */
struct agent *umad_agent_for(const struct umad_file *umad, const uint8_t *mad,
			     struct umad_file **owner);

/* route.c */
enum route {
	ROUTE_INVALID,
	ROUTE_LOST, /* it leaves the port, and nothing answers */
	ROUTE_DIRECT, /* a directed route that ends at this node, so it never leaves */
	ROUTE_LOOP, /* it is sent to the port's own LID, and comes back in */
};
/* Moves the hop pointer of a directed datagram, as the sending node would. */
enum route umad_route(struct rdmasim_port *port, struct packet *packet);

/* send.c */
int umad_send(struct umad_file *umad, const struct call *call, const struct packet *packet);
/* Retries or times out the sends whose deadline has passed, if the queue has not yet done so. */
void umad_expire_sends(struct umad_file *umad);
/* Forgets the sends of one of the file's agents, or with NULL those of all. */
void umad_drop_sends(struct umad_file *umad, const struct agent *agent);

#endif
