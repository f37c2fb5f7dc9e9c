/*
 * Does one piece of work on a pair of RC QPs, and prints the completions and the events.
 *
 *     work SENDER RECEIVER CASE [COMMAND]
 *
 * COMMAND runs once the QPs are connected, with their numbers in $SENDER_QPN and $RECEIVER_QPN.
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEPTH 8
#define BYTES 2500 /* three packets */
#define REQUESTS 3

struct side {
	struct ibv_context *context;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
};

/* Each posts REQUESTS requests. */
static const struct work {
	const char *name;
	enum ibv_wr_opcode opcode;
	uint32_t receive_bytes; /* with 0, no receive request is posted */
	uint32_t rkey_error, qpn_error;
} cases[] = {
	{ "send", IBV_WR_SEND, .receive_bytes = BYTES },
	{ "immediate", IBV_WR_RDMA_WRITE_WITH_IMM, .receive_bytes = BYTES },
	{ "write", IBV_WR_RDMA_WRITE, .receive_bytes = 0 },
	{ "not-ready", IBV_WR_SEND, .receive_bytes = 0 },
	{ "too-long", IBV_WR_SEND, .receive_bytes = 1 },
	{ "bad-key", IBV_WR_RDMA_WRITE, .rkey_error = 1 },
	{ "no-answer", IBV_WR_RDMA_WRITE, .qpn_error = 1000 },
};

#define need(value) ((value) ?: (err(1, "%s", #value), NULL))
#define check(call)                           \
	do {                                  \
		if (call)                     \
			errx(1, "%s", #call); \
	} while (0)

static struct side open_side(const char *name, const char *variable)
{
	struct ibv_device **device = need(ibv_get_device_list(NULL));
	struct ibv_qp_init_attr wanted = { .qp_type = IBV_QPT_RC,
					   .cap = { DEPTH, DEPTH, 1, 1, 0 },
					   .sq_sig_all = 1 };
	struct side side;
	struct ibv_pd *pd;
	char number[16];

	while (*device && strcmp(ibv_get_device_name(*device), name) != 0)
		device++;
	side.context = need(ibv_open_device(need(*device)));
	pd = need(ibv_alloc_pd(side.context));
	side.mr = need(ibv_reg_mr(pd, calloc(1, BYTES), BYTES,
				  IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE));
	side.cq = need(ibv_create_cq(side.context, DEPTH, NULL, NULL, 0));
	wanted.send_cq = side.cq;
	wanted.recv_cq = side.cq;
	side.qp = need(ibv_create_qp(pd, &wanted));
	snprintf(number, sizeof(number), "%u", side.qp->qp_num);
	setenv(variable, number, 1);
	return side;
}

static void connect_side(const struct side *side, const struct side *peer, uint32_t qpn_error)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp->qp_num + qpn_error,
		.ah_attr = { .port_num = 1, .grh.hop_limit = 1 },
		.timeout = 14,
		.retry_cnt = 2,
		.rnr_retry = 4,
		.min_rnr_timer = 1,
	};
	struct ibv_port_attr port;

	check(ibv_query_port(peer->context, 1, &port));
	check(ibv_query_gid(peer->context, 1, 0, &attr.ah_attr.grh.dgid));
	attr.ah_attr.dlid = port.lid;
	attr.ah_attr.is_global = port.link_layer == IBV_LINK_LAYER_ETHERNET;
	check(ibv_modify_qp(side->qp, &attr,
			    IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	check(ibv_modify_qp(side->qp, &attr,
			    IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				    IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				    IBV_QP_MIN_RNR_TIMER));
	attr.qp_state = IBV_QPS_RTS;
	check(ibv_modify_qp(side->qp, &attr,
			    IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				    IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
}

static void post_receive(const struct side *side, uint32_t bytes)
{
	struct ibv_sge sge = { (uintptr_t)side->mr->addr, bytes, side->mr->lkey };
	struct ibv_recv_wr *bad, receive = { .sg_list = &sge, .num_sge = 1 };

	check(ibv_post_recv(side->qp, &receive, &bad));
}

static void post_send(const struct side *side, const struct side *peer, const struct work *work)
{
	struct ibv_sge sge = { (uintptr_t)side->mr->addr, BYTES, side->mr->lkey };
	struct ibv_send_wr *bad,
		send = {
			.opcode = work->opcode,
			.sg_list = &sge,
			.num_sge = 1,
			.wr.rdma = { (uintptr_t)peer->mr->addr, peer->mr->rkey ^ work->rkey_error },
		};

	check(ibv_post_send(side->qp, &send, &bad));
}

static void print_completion(const struct side *side, const char *who)
{
	struct ibv_wc wc;
	int count;

	while ((count = ibv_poll_cq(side->cq, 1, &wc)) == 0)
		poll(NULL, 0, 1);
	check(count < 0);
	printf("%s: %s\n", who, ibv_wc_status_str(wc.status));
}

static void print_events(const struct side *side, const char *who)
{
	struct pollfd events = { .fd = side->context->async_fd, .events = POLLIN };
	struct ibv_async_event event;

	while (poll(&events, 1, 0) > 0 && ibv_get_async_event(side->context, &event) == 0) {
		printf("%s: event %s\n", who, ibv_event_type_str(event.event_type));
		ibv_ack_async_event(&event);
	}
}

int main(int argc, char **argv)
{
	const struct work *work = cases, *end = cases + sizeof(cases) / sizeof(cases[0]);
	struct side sender, receiver;

	check(argc < 4);
	while (strcmp(work->name, argv[3]) != 0)
		check(++work == end);
	sender = open_side(argv[1], "SENDER_QPN");
	receiver = open_side(argv[2], "RECEIVER_QPN");
	connect_side(&sender, &receiver, work->qpn_error);
	connect_side(&receiver, &sender, 0);
	for (int i = 0; i < REQUESTS && work->receive_bytes; i++)
		post_receive(&receiver, work->receive_bytes);
	check(argc > 4 && system(argv[4]));

	for (int i = 0; i < REQUESTS; i++) {
		post_send(&sender, &receiver, work);
		print_completion(&sender, "sender");
	}
	for (int i = 0; i < REQUESTS && work->receive_bytes; i++)
		print_completion(&receiver, "receiver");
	print_events(&sender, "sender");
	print_events(&receiver, "receiver");
	return 0;
}
