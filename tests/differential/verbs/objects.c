/* The operations that make, change and destroy objects. One that lacks an object does nothing. */
#include "executor.h"

#define UNUSED_QP_NUMBER 0xabcde
#define MULTICAST_LID 0xc001

static bool lacks(const void *object)
{
	if (!object)
		printf("  absent\n");
	return !object;
}

static unsigned int slot_arg(void)
{
	return arg("id") % SLOTS;
}

/* Puts a new object in the slot id=, or says why there is none. */
static bool keep(enum kind kind, void *object)
{
	print_result(object ? 0 : errno);
	scene.objects[kind][slot_arg()] = object;
	return object;
}

void alloc_pd(void)
{
	keep(KIND_PD, ibv_alloc_pd(scene.context));
}

void create_cq(void)
{
	struct ibv_comp_channel *channel = arg("channel") ? scene.channel : NULL;
	struct ibv_cq *cq = ibv_create_cq(scene.context, (int)arg("entries"), NULL, channel,
					  (int)arg("vector"));

	if (keep(KIND_CQ, cq))
		printf("  entries=%d\n", cq->cqe);
}

void resize_cq(void)
{
	struct ibv_cq *cq = object_arg(KIND_CQ, "id");

	if (lacks(cq))
		return;
	print_result(ibv_resize_cq(cq, (int)arg("entries")));
	printf("  entries=%d\n", cq->cqe);
}

void arm_cq(void)
{
	struct ibv_cq *cq = object_arg(KIND_CQ, "id");

	if (!lacks(cq))
		print_result(ibv_req_notify_cq(cq, (int)arg("solicited")));
}

static void print_srq(struct ibv_srq *srq)
{
	struct ibv_srq_attr attr = { 0 };

	print_result(ibv_query_srq(srq, &attr));
	printf("  wr=%u sge=%u limit=%u\n", attr.max_wr, attr.max_sge, attr.srq_limit);
}

void create_srq(void)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = arg("wr"), .max_sge = arg("sge") } };
	struct ibv_pd *pd = object_arg(KIND_PD, "pd");

	if (!lacks(pd) && keep(KIND_SRQ, ibv_create_srq(pd, &init)))
		print_srq(object_arg(KIND_SRQ, "id"));
}

void modify_srq(void)
{
	struct ibv_srq_attr attr = { .max_wr = arg("wr"), .srq_limit = arg("limit") };
	struct ibv_srq *srq = object_arg(KIND_SRQ, "id");

	if (lacks(srq))
		return;
	print_result(ibv_modify_srq(srq, &attr, (int)arg("mask")));
	print_srq(srq);
}

void reg_mr(void)
{
	const uint64_t origin = (uintptr_t)arena + arg("shift");
	struct ibv_pd *pd = object_arg(KIND_PD, "pd");
	struct ibv_mr *mr;

	if (lacks(pd))
		return;
	mr = ibv_reg_mr_iova2(pd, arena + arg("at"), arg("len"), origin + arg("at"), arg("access"));
	if (keep(KIND_MR, mr))
		scene.regions[slot_arg()] = (struct region_name){ mr->lkey, mr->rkey, origin };
}

void alloc_mw(void)
{
	struct ibv_pd *pd = object_arg(KIND_PD, "pd");
	struct ibv_mw *mw;

	if (lacks(pd))
		return;
	mw = ibv_alloc_mw(pd, arg("type"));
	if (keep(KIND_MW, mw))
		scene.window_keys[slot_arg()] = mw->rkey;
}

static union ibv_gid group_gid(uint8_t group)
{
	return (union ibv_gid){ .raw = { 0xff, 0x0e, [15] = group } };
}

/* The path to our own port, but for what the line spoils. */
static struct ibv_ah_attr path_arg(void)
{
	return (struct ibv_ah_attr){
		.is_global = !arg("no_grh"),
		.grh = { .dgid = scene.gid,
			 .sgid_index = arg_text("sgid", 0) ? arg("sgid") : (uint64_t)gid_index,
			 .hop_limit = 64,
			 .traffic_class = arg("class") },
		.dlid = scene.lid,
		.port_num = arg_text("path_port", 0) ? arg("path_port") : 1,
	};
}

void create_ah(void)
{
	struct ibv_pd *pd = object_arg(KIND_PD, "pd");
	struct ibv_ah_attr path = path_arg();

	if (!lacks(pd))
		keep(KIND_AH, ibv_create_ah(pd, &path));
}

static void print_cap(const struct ibv_qp_cap *cap)
{
	printf("  send=%ux%u recv=%ux%u inline=%u\n", cap->max_send_wr, cap->max_send_sge,
	       cap->max_recv_wr, cap->max_recv_sge, cap->max_inline_data);
}

void create_qp(void)
{
	struct ibv_qp_init_attr init = {
		.send_cq = object_arg(KIND_CQ, "send_cq"),
		.recv_cq = object_arg(KIND_CQ, "recv_cq"),
		.srq = object_arg(KIND_SRQ, "srq"),
		.cap = { .max_send_wr = arg("send_wr"),
			 .max_recv_wr = arg("recv_wr"),
			 .max_send_sge = arg("send_sge"),
			 .max_recv_sge = arg("recv_sge"),
			 .max_inline_data = arg("inline") },
		.qp_type = arg("type"),
		.sq_sig_all = (int)arg("signal_all"),
	};
	struct ibv_pd *pd = object_arg(KIND_PD, "pd");
	struct ibv_qp *qp;

	if (lacks(pd) || lacks(init.send_cq) || lacks(init.recv_cq))
		return;
	qp = ibv_create_qp(pd, &init);
	if (!keep(KIND_QP, qp))
		return;
	scene.qp_numbers[slot_arg()] = qp->qp_num;
	print_cap(&init.cap);
}

void modify_qp(void)
{
	const uint32_t peer = scene.qp_numbers[arg("peer") % SLOTS];
	struct ibv_qp_attr attr = {
		.qp_state = arg("state"),
		.path_mtu = arg("mtu"),
		.qkey = arg("qkey"),
		.rq_psn = arg("rq_psn"),
		.sq_psn = arg("sq_psn"),
		.dest_qp_num = peer ? peer : UNUSED_QP_NUMBER,
		.qp_access_flags = arg("access"),
		.ah_attr = path_arg(),
		.alt_ah_attr = path_arg(),
		.alt_port_num = 1,
		.pkey_index = arg("pkey"),
		.en_sqd_async_notify = 1,
		.max_rd_atomic = arg("reads"),
		.max_dest_rd_atomic = arg("dest_reads"),
		.min_rnr_timer = arg("rnr_timer"),
		.port_num = arg("port"),
		.timeout = arg("timeout"),
		.retry_cnt = arg("retries"),
		.rnr_retry = arg("rnr_retries"),
	};
	struct ibv_qp *qp = object_arg(KIND_QP, "id");
	int error;

	if (lacks(qp))
		return;
	error = ibv_modify_qp(qp, &attr, (int)arg("mask"));
	print_result(error);
	if (!error && (arg("mask") & IBV_QP_STATE) && attr.qp_state == IBV_QPS_RESET)
		forget_work(slot_arg());
}

enum ibv_qp_state state_of(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	if (ibv_query_qp(qp, &attr, IBV_QP_STATE, &init))
		give_up("a QP cannot be queried");
	return attr.qp_state;
}

void query_qp(void)
{
	struct ibv_qp *qp = object_arg(KIND_QP, "id");
	struct ibv_qp_init_attr init = { 0 };
	struct ibv_qp_attr attr = { 0 };

	if (lacks(qp))
		return;
	print_result(ibv_query_qp(qp, &attr, IBV_QP_STATE | IBV_QP_CAP, &init));
	printf("  state=%d signal_all=%d\n", attr.qp_state, init.sq_sig_all);
	print_cap(&attr.cap);
	printf("  port=%u pkey=%u qkey=%#x access=%#x mtu=%d peer=%u\n", attr.port_num,
	       attr.pkey_index, attr.qkey, attr.qp_access_flags, attr.path_mtu,
	       attr.dest_qp_num ? slot_of_qp(attr.dest_qp_num) : 0);
	printf("  reads=%u dest_reads=%u rnr_timer=%u timeout=%u retries=%u rnr_retries=%u\n",
	       attr.max_rd_atomic, attr.max_dest_rd_atomic, attr.min_rnr_timer, attr.timeout,
	       attr.retry_cnt, attr.rnr_retry);
	if (arg("psns"))
		printf("  sq_psn=%#x rq_psn=%#x\n", attr.sq_psn, attr.rq_psn);
}

void attach(void)
{
	const union ibv_gid gid = group_gid(arg("group"));
	struct ibv_qp *qp = object_arg(KIND_QP, "id");

	if (!lacks(qp))
		print_result(ibv_attach_mcast(qp, &gid, MULTICAST_LID));
}

void detach(void)
{
	const union ibv_gid gid = group_gid(arg("group"));
	struct ibv_qp *qp = object_arg(KIND_QP, "id");

	if (!lacks(qp))
		print_result(ibv_detach_mcast(qp, &gid, MULTICAST_LID));
}

static int destroy_object(enum kind kind, void *object)
{
	switch (kind) {
	case KIND_PD:
		return ibv_dealloc_pd(object);
	case KIND_CQ:
		return ibv_destroy_cq(object);
	case KIND_SRQ:
		return ibv_destroy_srq(object);
	case KIND_MR:
		return ibv_dereg_mr(object);
	case KIND_AH:
		return ibv_destroy_ah(object);
	case KIND_QP:
		return ibv_destroy_qp(object);
	default:
		return ibv_dealloc_mw(object);
	}
}

int destroy_slot(enum kind kind, unsigned int slot)
{
	int error = destroy_object(kind, scene.objects[kind][slot]);

	if (error)
		return error;
	scene.objects[kind][slot] = NULL;
	if (kind == KIND_QP)
		forget_work(slot);
	return 0;
}

void destroy(void)
{
	const enum kind kind = arg("kind") % KINDS;

	if (!lacks(object_arg(kind, "id")))
		print_result(destroy_slot(kind, slot_arg()));
}
