/*
 * verbs_holder DEVICE: makes one object of each kind, prints "ready RC_QPN KEY", and then prints
 * each asynchronous event. Once the device has gone, it prints what its calls give, and exits. If a
 * verb fails before that, it prints the verb and the reason, and exits with 1.
 *
 * verbs_holder DEVICE flush: also leaves one completion in a CQ until the device has gone.
 */
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char memory[12345];

static void *must(void *made, const char *verb)
{
	if (made)
		return made;
	printf("%s: %s\n", verb, strerror(errno));
	exit(1);
}

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **list = must(ibv_get_device_list(NULL), "get_device_list");

	while (*list && strcmp(ibv_get_device_name(*list), name) != 0)
		list++;
	return must(ibv_open_device(must(*list, name)), "open_device");
}

static struct ibv_ah_attr path_to_self(struct ibv_context *context)
{
	struct ibv_ah_attr path = { .port_num = 1, .is_global = 1, .grh.hop_limit = 1 };
	struct ibv_port_attr port;

	if (ibv_query_port(context, 1, &port) || ibv_query_gid(context, 1, 0, &path.grh.dgid))
		must(NULL, "query_port");
	path.dlid = port.lid;
	return path;
}

static void modify(struct ibv_qp *qp, enum ibv_qp_state state, int mask)
{
	struct ibv_qp_attr attr = {
		.qp_state = state,
		.port_num = 1,
		.ah_attr = path_to_self(qp->context),
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = 77,
		.rq_psn = 11,
		.sq_psn = 22,
	};

	errno = ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask);
	if (errno)
		must(NULL, "modify_qp");
}

/* Makes a UC QP in RESET, a UD QP in INIT, and an RC QP in RTS, which it returns. */
static struct ibv_qp *make_qps(struct ibv_pd *pd, struct ibv_cq *sends, struct ibv_cq *receives)
{
	struct ibv_srq_init_attr shared = { .attr = { .max_wr = 4, .max_sge = 1 } };
	struct ibv_qp_init_attr plan = {
		.send_cq = sends, .recv_cq = receives, .cap = { 4, 4, 1, 1 }, .qp_type = IBV_QPT_UC
	};
	struct ibv_qp *qp;

	must(ibv_create_qp(pd, &plan), "create_qp");
	plan.qp_type = IBV_QPT_UD;
	plan.recv_cq = sends;
	plan.srq = must(ibv_create_srq(pd, &shared), "create_srq");
	qp = must(ibv_create_qp(pd, &plan), "create_qp");
	modify(qp, IBV_QPS_INIT, IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY);

	plan.qp_type = IBV_QPT_RC;
	qp = must(ibv_create_qp(pd, &plan), "create_qp");
	modify(qp, IBV_QPS_INIT, IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS);
	modify(qp, IBV_QPS_RTR,
	       IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
	modify(qp, IBV_QPS_RTS,
	       IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		       IBV_QP_MAX_QP_RD_ATOMIC);
	return qp;
}

static void flush_one_send(struct ibv_qp *qp)
{
	struct ibv_send_wr request = { .wr_id = 7, .opcode = IBV_WR_SEND }, *bad;

	errno = ibv_post_send(qp, &request, &bad);
	if (errno)
		must(NULL, "post_send");
	modify(qp, IBV_QPS_ERR, 0);
}

static void print_completions(struct ibv_cq *cq)
{
	struct ibv_wc completion;

	while (ibv_poll_cq(cq, 1, &completion) == 1)
		printf("completion %d\n", (int)completion.wr_id);
}

static void print_events(struct ibv_context *context)
{
	struct ibv_async_event event;

	do {
		if (ibv_get_async_event(context, &event) != 0)
			must(NULL, "get_async_event");
		puts(ibv_event_type_str(event.event_type));
		ibv_ack_async_event(&event);
	} while (event.event_type != IBV_EVENT_DEVICE_FATAL);
}

int main(int argc, char **argv)
{
	struct ibv_context *context = open_device(argc > 1 ? argv[1] : "");
	struct ibv_pd *pd = must(ibv_alloc_pd(context), "alloc_pd");
	struct ibv_comp_channel *channel = must(ibv_create_comp_channel(context), "create_channel");
	struct ibv_cq *sends = must(ibv_create_cq(context, 100, NULL, channel, 0), "create_cq");
	struct ibv_cq *receives = must(ibv_create_cq(context, 8, NULL, NULL, 0), "create_cq");
	struct ibv_mr *mr =
		must(ibv_reg_mr(pd, memory, sizeof(memory), IBV_ACCESS_REMOTE_READ), "reg_mr");
	struct ibv_ah_attr path = path_to_self(context);
	struct ibv_qp *qp = make_qps(pd, sends, receives);
	void *cookie;

	must(ibv_create_ah(pd, &path), "create_ah");
	setlinebuf(stdout);
	printf("ready %u %u\n", qp->qp_num, mr->rkey);
	if (argc > 2)
		flush_one_send(qp);
	print_events(context);
	print_completions(sends);
	printf("alloc_pd: %s\n", ibv_alloc_pd(context) ? "works" : strerror(errno));
	printf("get_cq_event: %d\n", ibv_get_cq_event(channel, &sends, &cookie));
	return ibv_close_device(context);
}
