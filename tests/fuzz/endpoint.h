/* What a provider would do first: an open uverbs device with an object of each kind, and its QPs.
 */
#ifndef FUZZ_ENDPOINT_H
#define FUZZ_ENDPOINT_H

#include <infiniband/verbs.h>
#include <netinet/in.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "program.h"

#define PART_MAX 160 /* bytes of a request, or of the driver's part of it */
#define QUEUE_ENTRIES 16
#define QUEUE_SGES 4
#define ENDPOINT_QKEY 0x1234

/* Each endpoint has room for its mlx5 queues. A queue's doorbell records come before it. */
#define QUEUE_ROOM 0x2000
#define RECORDS_SIZE 64
#define QUEUES_SIZE 0x10000

/* All endpoints register these two regions. The first has every right, and the second none. */
#define REGION_SIZE 0x48000 /* holds more than one slice of the engine */
#define GUARD_SIZE 0x1000 /* before the first region, and of the second, which follows it */
#define REGION_ADDRESS (FREE_ADDRESS + (uint64_t)PROGRAM_FILES * QUEUES_SIZE + GUARD_SIZE)
#define READ_ONLY_ADDRESS (REGION_ADDRESS + REGION_SIZE)

/* The start of a host file, with the three devices that move data. */
#define HOST_WITH_DATA_PATHS                                                                \
	"devices:\n"                                                                        \
	"- model: rxe\n"                                                                    \
	"  ports: [{gid_table_size: 4, netdev: {name: sim0, addresses: [192.0.2.1/24]}}]\n" \
	"- {model: connectx-7, ports: [{gid_table_size: 2, pkey_table_size: 2}]}\n"         \
	"- model: connectx-7\n"                                                             \
	"  ports: [{protocol: roce, gid_table_size: 4,\n"                                   \
	"           netdev: {name: sim1, addresses: [192.0.2.2/24]}}]\n"

/* A classic or an extended command. */
struct request {
	uint8_t number; /* with IB_USER_VERBS_CMD_FLAG_EXTENDED's place taken by the top bit */
	uint8_t in_len, driver_in_len;
	uint8_t out_words, driver_out_words; /* of 4 bytes */
	uint8_t in[PART_MAX], driver_in[PART_MAX];
};

#define REQUEST_IS_EXTENDED 0x80

/* A work queue, or a CQ. */
struct queue {
	uint8_t *entries; /* for rxe, its header */
	uint32_t *record; /* for mlx5, which has the program count what it posts or takes */
};

enum { RELIABLE, UNRELIABLE, DATAGRAM, WITH_SRQ, QP_KINDS };

struct endpoint_qp {
	uint32_t handle, number;
	enum ibv_qp_type type;
	struct queue sends, receives;
};

struct endpoint {
	int fd;
	uint32_t driver_id;
	struct ib_uverbs_qp_dest address; /* of its port */
	uint32_t pd, cq, srq, ah;
	uint32_t key, read_only_key, window_key;
	struct queue completions, shared_receives;
	struct endpoint_qp qps[QP_KINDS];
	uint64_t free_queue;

	struct request log[40]; /* the commands so far, as far as they fit */
	size_t logged;
};

/* Each returns false if a command has failed. The later ones are tried all the same. */
bool endpoint_open(struct endpoint *end, int fd, size_t device);
bool endpoint_connect(struct endpoint *end, const struct endpoint *peer, size_t qp);

bool endpoint_set_state(struct endpoint *end, size_t qp, enum ibv_qp_state state);

/* Frames @request as the method INVOKE_WRITE at COMMAND_ADDRESS, and returns the frame's length. */
size_t frame_invocation(const struct endpoint *end, const struct request *request);
/* Runs a command that has no driver's part and no response, or one that nobody reads. */
bool endpoint_command(struct endpoint *end, uint8_t number, const void *in, size_t len);

/* Gives the engine a step, at a time @ahead of the real one. */
void run_engine(uint64_t ahead);

#endif
