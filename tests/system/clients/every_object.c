/*
 * Makes the objects of verbs on a device, and prints what becomes of each.
 *
 *   every_object make DEVICE     makes each kind, takes each type of QP to RTS, and destroys all
 *   every_object send DEVICE     posts requests on a model without a data path, and awaits them
 *   every_object count DEVICE    makes QPs, CQs, MRs and PDs until the device refuses
 *   every_object size DEVICE N   makes a QP with queues of N requests, and a CQ of N entries
 *   every_object gids DEVICE     prints the GID table and the first P_Keys
 */
#include <endian.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEPTH 4
#define ROUNDS 300 /* of DEPTH requests: enough to go twice round any ring that holds DEPTH */
#define COUNT_MAX 100
#define GIDS_MAX 64
#define PATIENCE_MS 60000
#define QKEY 0x1111

static struct ibv_context *context;
static struct ibv_port_attr port;
static struct ibv_pd *pd;
static struct ibv_mr *mr;
static char buffer[4096];

static void check(int error, const char *what)
{
	if (!error)
		return;
	printf("%s: %s\n", what, strerror(error < 0 ? errno : error));
	exit(1);
}

static void *made(void *object, const char *what)
{
	check(object ? 0 : -1, what);
	return object;
}

static void *report(void *object, const char *what)
{
	printf("%s: %s\n", what, object ? "made" : strerror(errno));
	return object;
}

static struct ibv_ah_attr own_path(void)
{
	struct ibv_ah_attr path = { .dlid = port.lid, .port_num = 1 };

	if (port.link_layer != IBV_LINK_LAYER_INFINIBAND) {
		path.is_global = 1;
		path.grh.hop_limit = 1;
		check(ibv_query_gid(context, 1, 0, &path.grh.dgid), "query_gid");
	}
	return path;
}

static struct ibv_qp *new_qp(enum ibv_qp_type type, struct ibv_cq *sends, struct ibv_cq *receives,
			     struct ibv_srq *srq, uint32_t depth)
{
	struct ibv_qp_init_attr plan = {
		.qp_type = type,
		.send_cq = sends,
		.recv_cq = receives,
		.srq = srq,
		.cap = { depth, depth, 1, 1, 0 },
	};

	return ibv_create_qp(pd, &plan);
}

/* Of the models, efa has no RC, and siw nothing else. */
static struct ibv_qp *any_qp(struct ibv_cq *sends, struct ibv_cq *receives, uint32_t depth)
{
	bool has_rc = context->device->node_type != IBV_NODE_UNSPECIFIED;

	return new_qp(has_rc ? IBV_QPT_RC : IBV_QPT_UD, sends, receives, NULL, depth);
}

/* Connects the QP to itself. */
static void take_to_rts(struct ibv_qp *qp)
{
	int init = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT;
	int rtr = IBV_QP_STATE;
	int rts = IBV_QP_STATE | IBV_QP_SQ_PSN;
	struct ibv_qp_init_attr plan;
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qkey = QKEY,
		.path_mtu = port.active_mtu,
		.dest_qp_num = qp->qp_num,
		.ah_attr = own_path(),
		.timeout = 14,
	};

	init |= qp->qp_type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS;
	if (qp->qp_type != IBV_QPT_UD)
		rtr |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	if (qp->qp_type == IBV_QPT_RC) {
		rtr |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
		rts |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			IBV_QP_MAX_QP_RD_ATOMIC;
	}
	attr.qp_state = IBV_QPS_INIT;
	check(ibv_modify_qp(qp, &attr, init), "INIT");
	attr.qp_state = IBV_QPS_RTR;
	check(ibv_modify_qp(qp, &attr, rtr), "RTR");
	attr.qp_state = IBV_QPS_RTS;
	check(ibv_modify_qp(qp, &attr, rts), "RTS");
	check(ibv_query_qp(qp, &attr, IBV_QP_STATE, &plan), "query_qp");
	check(attr.qp_state == IBV_QPS_RTS ? 0 : EPROTO, "the state");
}

static void try_qp(const char *name, enum ibv_qp_type type, struct ibv_cq *cq, struct ibv_srq *srq)
{
	struct ibv_qp *qp = report(new_qp(type, cq, cq, srq, DEPTH), name);
	struct ibv_wc completion;

	if (!qp)
		return;
	take_to_rts(qp);
	check(ibv_poll_cq(cq, 1, &completion) ? EPROTO : 0, "an idle CQ");
	check(ibv_destroy_qp(qp), "destroy_qp");
}

static void make(void)
{
	struct ibv_srq_init_attr srq_plan = { .attr = { .max_wr = DEPTH, .max_sge = 1 } };
	struct ibv_ah_attr path = own_path();
	struct ibv_cq *cq = made(ibv_create_cq(context, DEPTH, NULL, NULL, 0), "cq");
	struct ibv_srq *srq = report(ibv_create_srq(pd, &srq_plan), "srq");
	struct ibv_ah *ah = report(ibv_create_ah(pd, &path), "ah");

	try_qp("rc", IBV_QPT_RC, cq, NULL);
	try_qp("uc", IBV_QPT_UC, cq, NULL);
	try_qp("ud", IBV_QPT_UD, cq, NULL);
	if (srq) {
		try_qp("rc on srq", IBV_QPT_RC, cq, srq);
		check(ibv_destroy_srq(srq), "destroy_srq");
	}
	if (ah)
		check(ibv_destroy_ah(ah), "destroy_ah");
	check(ibv_destroy_cq(cq), "destroy_cq");
}

static int post_send(struct ibv_qp *qp, struct ibv_ah *ah, uint64_t id)
{
	struct ibv_sge sge = { (uintptr_t)buffer, 64, mr->lkey };
	struct ibv_send_wr *refused;
	struct ibv_send_wr request = {
		.wr_id = id,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IBV_WR_SEND,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.ud = { ah, qp->qp_num, QKEY },
	};

	return ibv_post_send(qp, &request, &refused);
}

static int post_receive(struct ibv_qp *qp, uint64_t id)
{
	struct ibv_sge sge = { (uintptr_t)buffer, sizeof(buffer), mr->lkey };
	struct ibv_recv_wr request = { .wr_id = id, .sg_list = &sge, .num_sge = 1 };
	struct ibv_recv_wr *refused;

	return ibv_post_recv(qp, &request, &refused);
}

/* Sleeps on the CQ's channel until the request @id has completed, and returns its status. */
static enum ibv_wc_status await(struct ibv_qp *qp, struct ibv_cq *cq, uint64_t id)
{
	struct pollfd channel = { .fd = cq->channel->fd, .events = POLLIN };
	struct ibv_wc completion;
	void *cookie;

	for (;;) {
		int count;

		check(ibv_req_notify_cq(cq, 0), "req_notify_cq");
		count = ibv_poll_cq(cq, 1, &completion);
		check(count < 0 ? EIO : 0, "poll_cq");
		if (count > 0)
			break;
		check(poll(&channel, 1, PATIENCE_MS) == 1 ? 0 : ETIMEDOUT, "an event");
		check(ibv_get_cq_event(cq->channel, &cq, &cookie), "get_cq_event");
		ibv_ack_cq_events(cq, 1);
	}
	check(completion.wr_id == id && completion.qp_num == qp->qp_num ? 0 : EPROTO, "the ids");
	return completion.status;
}

static struct ibv_cq *cq_with_channel(void)
{
	struct ibv_comp_channel *channel = made(ibv_create_comp_channel(context), "channel");

	return made(ibv_create_cq(context, 2 * DEPTH, NULL, channel, 0), "cq");
}

/* A provider may refuse a request for a QP that it knows to have failed. Any other must flush. */
static void keep_posting(struct ibv_qp *qp, struct ibv_ah *ah)
{
	for (uint64_t round = 0; round < ROUNDS; round++) {
		uint64_t posted = 0;

		while (posted < DEPTH && post_send(qp, ah, round * DEPTH + posted) == 0)
			posted++;
		for (uint64_t i = 0; i < posted; i++)
			if (await(qp, qp->send_cq, round * DEPTH + i) != IBV_WC_WR_FLUSH_ERR)
				check(EPROTO, "a later send");
	}
}

static void fail_to_send(void)
{
	struct ibv_cq *sends = cq_with_channel();
	struct ibv_cq *receives = cq_with_channel();
	struct ibv_ah_attr path = own_path();
	struct ibv_ah *ah = ibv_create_ah(pd, &path);
	struct ibv_qp *qp = made(any_qp(sends, receives, DEPTH), "qp");
	int error;

	take_to_rts(qp);
	check(post_receive(qp, 71), "post_recv");
	check(post_receive(qp, 72), "post_recv");
	error = post_send(qp, ah, 70);
	if (error) {
		printf("send: %s\n", strerror(error));
		check(ibv_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR },
				    IBV_QP_STATE),
		      "ERR");
	} else {
		printf("send: %s\n", ibv_wc_status_str(await(qp, sends, 70)));
	}
	printf("receive: %s\n", ibv_wc_status_str(await(qp, receives, 71)));
	printf("receive: %s\n", ibv_wc_status_str(await(qp, receives, 72)));
	keep_posting(qp, ah);
	check(ibv_destroy_qp(qp), "destroy_qp");
	check(ibv_destroy_cq(sends), "destroy_cq");
	check(ibv_destroy_cq(receives), "destroy_cq");
	if (ah)
		check(ibv_destroy_ah(ah), "destroy_ah");
}

/* Leaves every object to the end of the process. */
static void count(void)
{
	struct ibv_cq *cq = made(ibv_create_cq(context, DEPTH, NULL, NULL, 0), "cq");
	int n;

	for (n = 0; n < COUNT_MAX && new_qp(IBV_QPT_UD, cq, cq, NULL, DEPTH);)
		n++;
	printf("qp: %d, %s\n", n, strerror(errno));
	for (n = 1; n < COUNT_MAX && ibv_create_cq(context, DEPTH, NULL, NULL, 0);)
		n++;
	printf("cq: %d, %s\n", n, strerror(errno));
	for (n = 1; n < COUNT_MAX && ibv_reg_mr(pd, buffer, sizeof(buffer), 0);)
		n++;
	printf("mr: %d, %s\n", n, strerror(errno));
	for (n = 1; n < COUNT_MAX && ibv_alloc_pd(context);)
		n++;
	printf("pd: %d, %s\n", n, strerror(errno));
	exit(0);
}

static void size(int entries)
{
	struct ibv_cq *cq = made(ibv_create_cq(context, DEPTH, NULL, NULL, 0), "cq");

	report(any_qp(cq, cq, entries), "qp");
	report(ibv_create_cq(context, entries, NULL, NULL, 0), "cq");
	exit(0);
}

static void print_tables(void)
{
	struct ibv_gid_entry entries[GIDS_MAX];
	ssize_t found = ibv_query_gid_table(context, entries, GIDS_MAX, 0);

	check(found < 0 ? (int)-found : 0, "query_gid_table");
	for (ssize_t i = 0; i < found; i++) {
		printf("gid %u ", entries[i].gid_index);
		for (size_t byte = 0; byte < sizeof(entries[i].gid.raw); byte++)
			printf("%02x", entries[i].gid.raw[byte]);
		printf(" type %u ifindex %u\n", entries[i].gid_type, entries[i].ndev_ifindex);
	}
	for (int i = 0; i < port.pkey_tbl_len && i < 2; i++) {
		uint16_t pkey;

		check(ibv_query_pkey(context, 1, i, &pkey), "query_pkey");
		printf("pkey %d 0x%04x\n", i, be16toh(pkey));
	}
	printf("grh %s\n", port.flags & IBV_QPF_GRH_REQUIRED ? "required" : "optional");
}

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **devices = made(ibv_get_device_list(NULL), "get_device_list");
	struct ibv_context *opened = NULL;

	errno = ENODEV;
	for (size_t i = 0; devices[i]; i++)
		if (strcmp(ibv_get_device_name(devices[i]), name) == 0)
			opened = ibv_open_device(devices[i]);
	made(opened, "open_device");
	ibv_free_device_list(devices);
	return opened;
}

int main(int argc, char **argv)
{
	check(argc < 3 ? EINVAL : 0, "the arguments");
	context = open_device(argv[2]);
	check(ibv_query_port(context, 1, &port), "query_port");
	pd = made(ibv_alloc_pd(context), "pd");
	mr = made(ibv_reg_mr(pd, buffer, sizeof(buffer), IBV_ACCESS_LOCAL_WRITE), "mr");

	if (strcmp(argv[1], "make") == 0)
		make();
	else if (strcmp(argv[1], "send") == 0)
		fail_to_send();
	else if (strcmp(argv[1], "count") == 0)
		count();
	else if (strcmp(argv[1], "size") == 0 && argc > 3)
		size((int)strtol(argv[3], NULL, 10));
	else
		print_tables();

	check(ibv_dereg_mr(mr), "dereg_mr");
	check(ibv_dealloc_pd(pd), "dealloc_pd");
	check(ibv_close_device(context), "close_device");
	return 0;
}
