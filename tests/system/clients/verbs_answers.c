/*
 * Prints what a Soft-RoCE device answers to verbs whose results depend on its driver: the sizes of
 * its queues, and the fields and statuses of its completions.
 *
 *     verbs_answers DEVICE GID_INDEX
 */
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ALL_ACCESS                                                                   \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
	 IBV_ACCESS_REMOTE_ATOMIC)
#define QKEY 0x1111
#define HALF 4096

#define need(call) checked(call, #call)
#define must(call) checked((call) ? NULL : "", #call)
#define show(call) printf("%s: %s\n", #call, strerror(call))
#define show_made(call) printf("%s: %s\n", #call, strerror((call) ? 0 : errno))

static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_mr *mr;
static struct ibv_cq *send_cq, *recv_cq;
static struct ibv_ah_attr path = { .is_global = 1, .port_num = 1, .grh.hop_limit = 9, .sl = 1 };
static uint32_t window_key; /* of the latest window that was bound */
static _Alignas(8) char memory[2 * HALF];

static void *checked(void *result, const char *call)
{
	if (!result) {
		perror(call);
		exit(1);
	}
	return result;
}

static struct ibv_qp *new_qp(enum ibv_qp_type type, struct ibv_srq *srq, struct ibv_qp_cap cap)
{
	struct ibv_qp_init_attr init = {
		.send_cq = send_cq, .recv_cq = recv_cq, .srq = srq, .cap = cap, .qp_type = type
	};

	return need(ibv_create_qp(pd, &init));
}

/* Brings a QP to RTS. */
static void start(struct ibv_qp *qp, uint32_t peer)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qkey = QKEY,
		.path_mtu = IBV_MTU_1024,
		.qp_access_flags = ALL_ACCESS,
		.ah_attr = path,
		.dest_qp_num = peer,
		.max_rd_atomic = 3,
		.max_dest_rd_atomic = 3,
		.min_rnr_timer = 1,
		.rnr_retry = 7,
		.retry_cnt = 7,
		.timeout = 18,
	};
	int init = IBV_QP_QKEY, rtr = 0, rts = 0;

	if (qp->qp_type == IBV_QPT_RC) {
		init = IBV_QP_ACCESS_FLAGS;
		rtr = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
		rts = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			IBV_QP_MAX_QP_RD_ATOMIC;
	}
	must(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | init));
	attr.qp_state = IBV_QPS_RTR;
	must(ibv_modify_qp(qp, &attr, IBV_QP_STATE | rtr));
	attr.qp_state = IBV_QPS_RTS;
	must(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN | rts));
}

static void show_qp(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	must(ibv_query_qp(qp, &attr, IBV_QP_STATE, &init));
	printf("qp: state %d/%d mtu %d psn %u/%u wr %u/%u sge %u/%u inline %u rd_atomic %d/%d "
	       "global %d/%d sl %d hops %d\n",
	       attr.qp_state, attr.cur_qp_state, attr.path_mtu, attr.sq_psn, attr.rq_psn,
	       init.cap.max_send_wr, init.cap.max_recv_wr, init.cap.max_send_sge,
	       init.cap.max_recv_sge, init.cap.max_inline_data, attr.max_rd_atomic,
	       attr.max_dest_rd_atomic, attr.ah_attr.is_global, attr.alt_ah_attr.is_global,
	       attr.ah_attr.sl, attr.ah_attr.grh.hop_limit);
}

static void show_completion(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	while (ibv_poll_cq(cq, 1, &wc) == 0)
		continue;
	printf("  %s: id %d status %d opcode %d length %u flags %#x source %s pkey %d slid %d",
	       cq == send_cq ? "sent" : "received", (int)wc.wr_id, wc.status, wc.opcode,
	       wc.byte_len, wc.wc_flags, wc.src_qp ? "given" : "0", wc.pkey_index, wc.slid);
	if (wc.wc_flags & IBV_WC_WITH_IMM)
		printf(" immediate %#x", wc.imm_data);
	else if (wc.invalidated_rkey)
		printf(" key %s", wc.invalidated_rkey == window_key ? "of the window" : "unknown");
	putchar('\n');
}

static void post_receive(struct ibv_qp *qp, int id, uint32_t length, uint32_t key)
{
	struct ibv_sge sge = { (uintptr_t)memory + HALF, length, key };
	struct ibv_recv_wr wr = { .wr_id = id, .sg_list = &sge, .num_sge = 1 }, *bad;

	must(qp->srq ? ibv_post_srq_recv(qp->srq, &wr, &bad) : ibv_post_recv(qp, &wr, &bad));
}

static struct ibv_send_wr request(enum ibv_wr_opcode opcode, uint32_t length)
{
	static struct ibv_sge sge;
	struct ibv_send_wr wr = {
		.wr_id = opcode,
		.opcode = opcode,
		.sg_list = &sge,
		.num_sge = length ? 1 : 0,
		.send_flags = IBV_SEND_SIGNALED,
		.imm_data = opcode == IBV_WR_BIND_MW ? 0 : 0x1234,
		.wr.rdma = { (uintptr_t)memory + HALF, mr->rkey },
	};

	sge = (struct ibv_sge){ (uintptr_t)memory, length, mr->lkey };
	if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		wr.wr.atomic.rkey = mr->rkey;
	return wr;
}

static void post(const char *title, struct ibv_qp *qp, struct ibv_send_wr wr, int receives)
{
	struct ibv_send_wr *bad;

	puts(title);
	must(ibv_post_send(qp, &wr, &bad));
	show_completion(send_cq);
	while (receives--)
		show_completion(recv_cq);
}

static struct ibv_qp *connect_pair(struct ibv_srq *srq, struct ibv_qp **receiver)
{
	struct ibv_qp *sender = new_qp(IBV_QPT_RC, NULL, (struct ibv_qp_cap){ 5, 8, 3, 2, 20 });

	*receiver = new_qp(IBV_QPT_RC, srq, (struct ibv_qp_cap){ 1, 5, 1, 1, 100 });
	start(sender, (*receiver)->qp_num);
	start(*receiver, sender->qp_num);
	return sender;
}

static void try_opcodes(void)
{
	struct ibv_qp *receiver, *sender = connect_pair(NULL, &receiver);
	struct ibv_send_wr wr = request(IBV_WR_SEND, 48);

	for (int id = 1; id <= 4; id++)
		post_receive(receiver, id, HALF, mr->lkey);
	wr.send_flags |= IBV_SEND_INLINE;
	post("inline send", sender, wr, 1);
	post("send with immediate", sender, request(IBV_WR_SEND_WITH_IMM, 3000), 1);
	post("empty send", sender, request(IBV_WR_SEND, 0), 1);
	post("write", sender, request(IBV_WR_RDMA_WRITE, 100), 0);
	post("write with immediate", sender, request(IBV_WR_RDMA_WRITE_WITH_IMM, 2000), 1);
	post("read", sender, request(IBV_WR_RDMA_READ, 2500), 0);
	post("compare and swap", sender, request(IBV_WR_ATOMIC_CMP_AND_SWP, 8), 0);
	post("fetch and add", sender, request(IBV_WR_ATOMIC_FETCH_AND_ADD, 8), 0);
	show_qp(sender);
	show_qp(receiver);
}

static uint32_t bind_window(struct ibv_qp *qp, size_t length)
{
	struct ibv_mw *mw = need(ibv_alloc_mw(pd, IBV_MW_TYPE_2));
	struct ibv_send_wr wr = request(IBV_WR_BIND_MW, 0);

	wr.bind_mw.mw = mw;
	wr.bind_mw.rkey = ibv_inc_rkey(mw->rkey);
	wr.bind_mw.bind_info =
		(struct ibv_mw_bind_info){ mr, (uintptr_t)memory, length, IBV_ACCESS_REMOTE_READ };
	post("bind", qp, wr, 0);
	window_key = wr.bind_mw.rkey;
	return window_key;
}

static void try_windows(void)
{
	struct ibv_qp *receiver, *sender = connect_pair(NULL, &receiver);
	struct ibv_send_wr wr = request(IBV_WR_LOCAL_INV, 0);

	wr.invalidate_rkey = bind_window(receiver, 64);
	post("invalidate", receiver, wr, 0);
	post_receive(receiver, 1, HALF, mr->lkey);
	post_receive(receiver, 2, HALF, mr->lkey);
	wr.invalidate_rkey = bind_window(receiver, 64);
	wr.opcode = IBV_WR_SEND_WITH_INV;
	post("send with invalidate", sender, wr, 1);
	wr.invalidate_rkey = bind_window(receiver, 64) ^ 1;
	post("send with a bad key to invalidate", sender, wr, 1);
}

static void try_failures(void)
{
	struct ibv_qp *receiver, *sender = connect_pair(NULL, &receiver);
	struct ibv_send_wr wr, *bad;

	post_receive(receiver, 1, 10, mr->lkey);
	post("short receive", sender, request(IBV_WR_SEND, 100), 1);
	post("send in ERR", sender, request(IBV_WR_SEND, 100), 0);
	sender = connect_pair(NULL, &receiver);
	post_receive(receiver, 1, 100, mr->lkey ^ 1);
	post("bad key in a receive", sender, request(IBV_WR_SEND, 100), 1);
	sender = connect_pair(NULL, &receiver);
	post_receive(receiver, 1, 100, mr->lkey);
	wr = request(IBV_WR_RDMA_WRITE_WITH_IMM, 8);
	wr.wr.rdma.rkey ^= 1;
	post("bad remote key", sender, wr, 1);
	wr = request(IBV_WR_SEND, 8);
	wr.sg_list->lkey ^= 1;
	post("bad local key in a send", connect_pair(NULL, &receiver), wr, 0);
	wr.opcode = IBV_WR_RDMA_READ;
	post("bad local key in a read", connect_pair(NULL, &receiver), wr, 0);
	wr = request(IBV_WR_LOCAL_INV, 0);
	post("bad key to invalidate", connect_pair(NULL, &receiver), wr, 0);
	bind_window(connect_pair(NULL, &receiver), sizeof(memory) + 1);
	post("unknown opcode", connect_pair(NULL, &receiver), request(IBV_WR_TSO, 8), 0);
	sender = new_qp(IBV_QPT_RC, NULL, (struct ibv_qp_cap){ 1, 0, 1, 0, 0 });
	show_qp(sender);
	show(ibv_post_send(sender, &wr, &bad));
}

static void try_datagram(void)
{
	struct ibv_qp *qp = new_qp(IBV_QPT_UD, NULL, (struct ibv_qp_cap){ 1, 1, 1, 1, 0 });
	struct ibv_send_wr wr = request(IBV_WR_SEND_WITH_IMM, 100);

	start(qp, 0);
	post_receive(qp, 1, HALF, mr->lkey);
	wr.wr.ud.ah = need(ibv_create_ah(pd, &path));
	wr.wr.ud.remote_qpn = qp->qp_num;
	wr.wr.ud.remote_qkey = QKEY;
	post("datagram", qp, wr, 1);
}

/* What is in a queue stays there, in order, when the queue is resized. */
static void try_resizing(void)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 2, .max_sge = 0 } };
	struct ibv_srq *srq = need(ibv_create_srq(pd, &init));
	struct ibv_qp *receiver, *sender = connect_pair(srq, &receiver);

	printf("srq: wr %u sge %u\n", init.attr.max_wr, init.attr.max_sge);
	for (int id = 1; id <= 3; id++)
		post_receive(receiver, id, HALF, mr->lkey);
	show(ibv_modify_srq(srq, &(struct ibv_srq_attr){ .max_wr = 1 }, IBV_SRQ_MAX_WR));
	show(ibv_modify_srq(srq, &(struct ibv_srq_attr){ .max_wr = 20 }, IBV_SRQ_MAX_WR));
	show(ibv_modify_srq(srq, &(struct ibv_srq_attr){ .srq_limit = 32 }, IBV_SRQ_LIMIT));
	must(ibv_query_srq(srq, &init.attr));
	printf("srq: wr %u limit %u\n", init.attr.max_wr, init.attr.srq_limit);
	for (int id = 1; id <= 3; id++)
		post("send to an SRQ", sender, request(IBV_WR_SEND, id), 0);
	show(ibv_resize_cq(recv_cq, 2));
	show(ibv_resize_cq(recv_cq, 100));
	printf("cq: %d\n", recv_cq->cqe);
	for (int id = 1; id <= 3; id++)
		show_completion(recv_cq);
}

int main(int argc, char **argv)
{
	struct ibv_device **device = need(ibv_get_device_list(NULL));

	if (argc != 3)
		return 2;
	setvbuf(stdout, NULL, _IOLBF, 0);
	while (strcmp(ibv_get_device_name(need(*device)), argv[1]) != 0)
		device++;
	context = need(ibv_open_device(*device));
	path.grh.sgid_index = strtol(argv[2], NULL, 10);
	must(ibv_query_gid(context, 1, path.grh.sgid_index, &path.grh.dgid));
	pd = need(ibv_alloc_pd(context));
	mr = need(ibv_reg_mr(pd, memory, sizeof(memory), ALL_ACCESS | IBV_ACCESS_MW_BIND));
	send_cq = need(ibv_create_cq(context, 8, NULL, NULL, 0));
	recv_cq = need(ibv_create_cq(context, 7, NULL, NULL, 0));
	printf("cq: %d %d\n", send_cq->cqe, recv_cq->cqe);
	try_opcodes();
	try_windows();
	try_failures();
	try_datagram();
	try_resizing();
	return 0;
}
