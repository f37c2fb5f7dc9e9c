/* An open umad device, as its three files share it. */
#ifndef VIEWS_UMAD_FILE_H
#define VIEWS_UMAD_FILE_H

#include <rdma/ib_user_mad.h>

#include "core/pma.h"
#include "views/umad/umad.h"

#define AGENTS_MAX 32
#define QUEUED_MAX 4096 /* sends under way on one file, and datagrams waiting to be read */

struct agent {
	bool used, user_rmpp;
	uint8_t qp, class, version, rmpp, oui[3];
	uint64_t methods[2]; /* the requests that it wants to receive */
	uint32_t tid; /* the high half of its transaction ids */
};

struct packet {
	struct ib_user_mad_hdr header;
	uint32_t len;
	uint8_t mad[RDMASIM_MAD_SIZE];
};

/* A datagram that the firmware has yet to take, or whose response is awaited. */
struct send {
	struct packet packet;
	struct call call;
	bool in_transit;
	uint32_t retries;
	uint64_t deadline; /* real time, or NEVER if no response is awaited */
};

struct umad_file {
	struct tree_file file;
	struct umad_file *next; /* in host->umad_files */
	struct rdmasim_host *host;
	uint32_t device_index, port_number;
	struct call timer;
	bool pkey_header, used;
	struct agent agents[AGENTS_MAX];
	VEC(struct send) sends;
	VEC(struct packet) received;
	uint8_t buffer[sizeof(struct ib_user_mad_hdr) + RDMASIM_MAD_SIZE];
};

/* NULL once the device is gone. */
struct rdmasim_port *umad_port(const struct umad_file *umad);

/* The length of all the headers of a class whose datagrams can come in segments; else 0. */
size_t rmpp_header_size(uint8_t class);

int umad_ioctl(struct tree_file *file, struct call *call, unsigned int command, void *data);

/* The agent on @umad's port that has asked for requests like @mad, and its file; or NULL. */
struct agent *agent_for_request(const struct umad_file *umad, const uint8_t *mad,
				struct umad_file **owner);

int umad_send(struct umad_file *umad, struct packet *packet);

/* Retries and times out what is due. Returns when there is next something to do. */
uint64_t umad_progress(struct umad_file *umad);

static inline bool mad_is_response(const uint8_t *mad)
{
	enum { METHOD_TRAP_REPRESS = 0x07 };

	return (mad[MAD_METHOD] & METHOD_RESPONSE) || mad[MAD_METHOD] == METHOD_TRAP_REPRESS;
}

#endif
