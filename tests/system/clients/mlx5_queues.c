/*
 * Uses the queues of mlx5_0 in ways that the stock tools do not, through the stock provider. Each
 * QP is connected to itself. It exits with 0 if the case holds.
 *
 *   mlx5_queues CASE
 */
#include <arpa/inet.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition)                                                        \
	do {                                                                    \
		if (!(condition)) {                                             \
			fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
			exit(1);                                                \
		}                                                               \
	} while (0)

#define QKEY 0x1234
#define GRH_BYTES 40
#define RIGHTS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)
#define THREADS 4
#define QPS_PER_THREAD 300

static struct ibv_context *context;
static struct ibv_port_attr port;
static struct ibv_pd *pd;
static struct ibv_mr *mr;
static struct {
	char from[1024], to[1024];
} memory;

static struct ibv_ah_attr path_to_self(void)
{
	struct ibv_ah_attr path = { .dlid = port.lid, .sl = 3, .port_num = 1 };

	if (port.link_layer == IBV_LINK_LAYER_ETHERNET) {
		/* The last GID in use is that of RoCE v2, and for IPv4 if there is an address. */
		struct ibv_gid_entry entry;

		for (int i = 0; ibv_query_gid_ex(context, 1, i, &entry, 0) == 0; i++)
			path.grh = (struct ibv_global_route){ entry.gid, 0, i, 64, 0 };
		path.is_global = 1;
	}
	return path;
}

static void start(struct ibv_qp *qp)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT,
				    .port_num = 1,
				    .qkey = QKEY,
				    .qp_access_flags = RIGHTS,
				    .path_mtu = IBV_MTU_1024,
				    .dest_qp_num = qp->qp_num,
				    .ah_attr = path_to_self(),
				    .max_rd_atomic = 1,
				    .max_dest_rd_atomic = 1,
				    .min_rnr_timer = 1,
				    .rnr_retry = 7,
				    .timeout = 14 };
	int init = IBV_QP_QKEY, receive = 0, send = 0;

	if (qp->qp_type == IBV_QPT_RC) {
		init = IBV_QP_ACCESS_FLAGS;
		receive = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
		send = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			IBV_QP_MAX_QP_RD_ATOMIC;
	}
	CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | init));
	attr.qp_state = IBV_QPS_RTR;
	CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | receive));
	attr.qp_state = IBV_QPS_RTS;
	CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN | send));
}

static struct ibv_qp *new_qp(struct ibv_pd *domain, enum ibv_qp_type type, struct ibv_cq *cq,
			     struct ibv_srq *srq)
{
	struct ibv_qp_init_attr plan = { .send_cq = cq,
					 .recv_cq = cq,
					 .srq = srq,
					 .cap = { 16, 16, 2, 2, 400 },
					 .qp_type = type };
	struct ibv_qp *qp = ibv_create_qp(domain, &plan);

	CHECK(qp);
	start(qp);
	return qp;
}

static struct ibv_cq *new_cq(int entries, struct ibv_comp_channel *channel)
{
	struct ibv_cq *cq = ibv_create_cq(context, entries, NULL, channel, 0);

	CHECK(cq);
	return cq;
}

/* Posts @request with the first @len bytes of memory.from. */
static void post(struct ibv_qp *qp, struct ibv_send_wr request, uint32_t len)
{
	struct ibv_sge sge = { (uintptr_t)memory.from, len, mr->lkey };
	struct ibv_send_wr *bad;

	request.sg_list = &sge;
	request.num_sge = len ? 1 : 0;
	CHECK(!ibv_post_send(qp, &request, &bad));
}

static void post_write(struct ibv_qp *qp, uint64_t id, uint32_t rkey, uint32_t len, int flags)
{
	post(qp,
	     (struct ibv_send_wr){ .wr_id = id,
				   .opcode = IBV_WR_RDMA_WRITE,
				   .send_flags = IBV_SEND_SIGNALED | flags,
				   .wr.rdma = { (uintptr_t)memory.to, rkey } },
	     len);
}

static void post_receive(struct ibv_qp *qp, uint64_t id)
{
	struct ibv_sge sge = { (uintptr_t)memory.to, sizeof(memory.to), mr->lkey };
	struct ibv_recv_wr request = { .wr_id = id, .sg_list = &sge, .num_sge = 1 }, *bad;

	if (qp->srq)
		CHECK(!ibv_post_srq_recv(qp->srq, &request, &bad));
	else
		CHECK(!ibv_post_recv(qp, &request, &bad));
}

static struct ibv_wc next_completion(struct ibv_cq *cq)
{
	struct ibv_wc completion;
	int count;

	while ((count = ibv_poll_cq(cq, 1, &completion)) == 0)
		sched_yield();
	CHECK(count == 1);
	return completion;
}

static struct ibv_wc expect(struct ibv_cq *cq, uint64_t id, enum ibv_wc_status status)
{
	struct ibv_wc completion = next_completion(cq);

	CHECK(completion.status == status);
	CHECK(completion.wr_id == id);
	return completion;
}

/* Returns once all that was posted before has been carried out. */
static void settle(void)
{
	struct ibv_cq *cq = new_cq(1, NULL);
	struct ibv_qp *qp = new_qp(pd, IBV_QPT_RC, cq, NULL);

	post_write(qp, 0, mr->rkey, 0, 0);
	expect(cq, 0, IBV_WC_SUCCESS);
	CHECK(!ibv_destroy_qp(qp) && !ibv_destroy_cq(cq));
}

/* Requests of changing sizes straddle the end of the ring, and pass the end of the counters. */
static void wrap(void)
{
	struct ibv_cq *cq = new_cq(16, NULL);
	struct ibv_qp *qp = new_qp(pd, IBV_QPT_RC, cq, NULL);

	for (uint32_t round = 0; round < 900; round++) {
		uint32_t len = 400 - round % 150;

		memset(memory.from, (int)round, len);
		for (int i = 0; i < 15; i++)
			post_write(qp, i, mr->rkey, len, IBV_SEND_INLINE);
		for (int i = 0; i < 15; i++)
			expect(cq, i, IBV_WC_SUCCESS);
		CHECK(memcmp(memory.from, memory.to, len) == 0);
	}
}

static void *ring_many(void *unused)
{
	struct ibv_cq *cq = new_cq(QPS_PER_THREAD, NULL);
	struct ibv_qp *qps[QPS_PER_THREAD];

	for (int i = 0; i < QPS_PER_THREAD; i++)
		qps[i] = new_qp(pd, IBV_QPT_RC, cq, NULL);
	for (int left = QPS_PER_THREAD; left > QPS_PER_THREAD - 5; left--) {
		for (int i = 0; i < left; i++)
			post_write(qps[i], i, mr->rkey, 0, 0);
		for (int i = 0; i < left; i++)
			CHECK(next_completion(cq).status == IBV_WC_SUCCESS);
		CHECK(!ibv_destroy_qp(qps[0]));
		qps[0] = qps[left - 1];
	}
	return unused;
}

/* More QPs share each register than one poll reads, and the threads overwrite their doorbells. */
static void crowd(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, ring_many, NULL));
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_join(threads[i], NULL));
}

/* A thread domain has a register of its own. */
static void domains(void)
{
	struct ibv_cq *cq = new_cq(1, NULL);

	for (int i = 0; i < 20; i++) {
		struct ibv_td *td = ibv_alloc_td(context, &(struct ibv_td_init_attr){ 0 });
		struct ibv_parent_domain_init_attr plan = { .pd = pd, .td = td };
		struct ibv_pd *parent = ibv_alloc_parent_domain(context, &plan);

		CHECK(td && parent);

		struct ibv_qp *qp = new_qp(parent, IBV_QPT_RC, cq, NULL);

		post_write(qp, i, mr->rkey, 8, 0);
		expect(cq, i, IBV_WC_SUCCESS);
		CHECK(!ibv_destroy_qp(qp) && !ibv_dealloc_pd(parent));
		if (i % 3)
			CHECK(!ibv_dealloc_td(td));
	}
}

static void resize(void)
{
	struct ibv_cq *cq = new_cq(7, NULL);
	struct ibv_qp *qp = new_qp(pd, IBV_QPT_RC, cq, NULL);
	uint64_t posted = 0, taken = 0;

	for (int round = 0; round < 6; round++) {
		while (posted < taken + 7)
			post_write(qp, posted++, mr->rkey, 8, 0);
		settle();
		CHECK(ibv_resize_cq(cq, 3) == EINVAL);
		CHECK(!ibv_resize_cq(cq, 20) && cq->cqe == 31);
		CHECK(!ibv_resize_cq(cq, 7) && cq->cqe == 7);
		for (int i = 0; i <= round; i++)
			expect(cq, taken++, IBV_WC_SUCCESS);
	}
}

static void overrun(void)
{
	struct ibv_cq *cq = new_cq(3, NULL);
	struct ibv_qp *qp = new_qp(pd, IBV_QPT_RC, cq, NULL);
	struct ibv_async_event event;

	for (int i = 0; i < 5; i++)
		post_write(qp, i, mr->rkey, 8, 0);
	CHECK(!ibv_get_async_event(context, &event));
	CHECK(event.event_type == IBV_EVENT_CQ_ERR && event.element.cq == cq);
	expect(cq, 0, IBV_WC_SUCCESS);
}

static int count_events(struct ibv_comp_channel *channel)
{
	struct ibv_cq *cq;
	void *cookie;
	int count = 0;

	settle();
	while (poll(&(struct pollfd){ channel->fd, POLLIN, 0 }, 1, 0) == 1) {
		CHECK(!ibv_get_cq_event(channel, &cq, &cookie));
		ibv_ack_cq_events(cq, 1);
		count++;
	}
	return count;
}

static void post_message(struct ibv_qp *qp, int flags)
{
	post_receive(qp, 0);
	post(qp, (struct ibv_send_wr){ .opcode = IBV_WR_SEND, .send_flags = flags }, 8);
	expect(qp->recv_cq, 0, IBV_WC_SUCCESS);
}

/* It has more rounds than an arming has sequence numbers. */
static void arming(void)
{
	struct ibv_comp_channel *channel = ibv_create_comp_channel(context);
	struct ibv_cq *cq = new_cq(15, channel), *other = new_cq(1, channel);
	struct ibv_qp *qp = new_qp(pd, IBV_QPT_RC, cq, NULL);

	for (int round = 0; round < 3; round++) {
		/* The other CQ's doorbell makes the adapter look, and overwrites this CQ's. */
		CHECK(!ibv_req_notify_cq(other, 0));
		post_message(qp, 0);
		CHECK(count_events(channel) == 0);

		CHECK(!ibv_req_notify_cq(cq, 0) && !ibv_req_notify_cq(other, 0));
		CHECK(count_events(channel) == 0);
		post_message(qp, 0);
		post_message(qp, 0);
		CHECK(count_events(channel) == 1);

		CHECK(!ibv_req_notify_cq(cq, 1));
		post_message(qp, 0);
		CHECK(count_events(channel) == 0);
		post_message(qp, IBV_SEND_SOLICITED);
		CHECK(count_events(channel) == 1);

		/* An entry that slips in before the arming raises the event. */
		post_write(qp, 1, mr->rkey, 8, 0);
		settle();
		CHECK(!ibv_req_notify_cq(cq, 0));
		CHECK(count_events(channel) == 1);
		expect(cq, 1, IBV_WC_SUCCESS);
	}
}

/* The library frees an SRQ's entries in the order of polling, which shuffles its list. */
static void shared(void)
{
	struct ibv_srq *srq =
		ibv_create_srq(pd, &(struct ibv_srq_init_attr){ .attr = { 7, 1, 0 } });
	struct ibv_cq *cqs[] = { new_cq(7, NULL), new_cq(7, NULL) };
	struct ibv_qp *qps[] = { new_qp(pd, IBV_QPT_RC, cqs[0], srq),
				 new_qp(pd, IBV_QPT_RC, cqs[1], srq) };

	for (uint64_t first = 0; first < 120; first += 6) {
		for (int i = 0; i < 6; i++)
			post_receive(qps[0], first + i);
		for (int q = 0; q < 2; q++) {
			for (int i = 0; i < 3; i++)
				post(qps[q],
				     (struct ibv_send_wr){ .opcode = IBV_WR_SEND_WITH_IMM,
							   .imm_data = htonl(i) },
				     8 + q);
			post_write(qps[q], 0, mr->rkey, 0, 0);
			settle();
		}
		for (int q = 1; q >= 0; q--) {
			for (uint32_t i = 0; i < 3; i++) {
				struct ibv_wc got =
					expect(cqs[q], first + 3 * q + i, IBV_WC_SUCCESS);

				CHECK(got.byte_len == 8U + q && ntohl(got.imm_data) == i);
			}
			expect(cqs[q], 0, IBV_WC_SUCCESS);
		}
	}
}

static void datagram(void)
{
	struct ibv_cq *cq = new_cq(3, NULL);
	struct ibv_qp *qp = new_qp(pd, IBV_QPT_UD, cq, NULL);
	struct ibv_ah_attr path = path_to_self(), back;
	struct ibv_ah *ah = ibv_create_ah(pd, &path);

	CHECK(ah);
	strcpy(memory.from, "datagram");
	post_receive(qp, 1);
	post(qp, (struct ibv_send_wr){ .opcode = IBV_WR_SEND, .wr.ud = { ah, qp->qp_num, QKEY } },
	     9);

	struct ibv_wc got = expect(cq, 1, IBV_WC_SUCCESS);

	CHECK(got.byte_len == GRH_BYTES + 9 && strcmp(memory.to + GRH_BYTES, "datagram") == 0);
	CHECK(got.src_qp == qp->qp_num && got.wc_flags == (path.is_global ? IBV_WC_GRH : 0));
	CHECK(!ibv_init_ah_from_wc(context, 1, &got, (struct ibv_grh *)memory.to, &back));
	if (path.is_global)
		CHECK(back.grh.sgid_index == path.grh.sgid_index &&
		      memcmp(&back.grh.dgid, &path.grh.dgid, sizeof(path.grh.dgid)) == 0);
	else
		CHECK(back.dlid == port.lid && back.sl == path.sl && back.src_path_bits == 0);
}

/* A window opens memory until a message invalidates it. The failure flushes, and a reset mends. */
static void window(void)
{
	struct ibv_cq *cq = new_cq(7, NULL);
	struct ibv_qp *qp = new_qp(pd, IBV_QPT_RC, cq, NULL);
	struct ibv_mw *mw = ibv_alloc_mw(pd, IBV_MW_TYPE_2);

	CHECK(mw);

	uint32_t key = ibv_inc_rkey(mw->rkey);
	struct ibv_mw_bind_info range = { mr, (uintptr_t)memory.to, 8, IBV_ACCESS_REMOTE_WRITE };

	post(qp, (struct ibv_send_wr){ .opcode = IBV_WR_BIND_MW, .bind_mw = { mw, key, range } },
	     0);
	post_write(qp, 1, key, 8, 0);
	expect(cq, 1, IBV_WC_SUCCESS);
	post_receive(qp, 2);
	post(qp, (struct ibv_send_wr){ .opcode = IBV_WR_SEND_WITH_INV, .invalidate_rkey = key }, 8);

	struct ibv_wc got = expect(cq, 2, IBV_WC_SUCCESS);

	CHECK(got.wc_flags & IBV_WC_WITH_INV && got.invalidated_rkey == key);
	post_write(qp, 3, key, 8, 0);
	CHECK(next_completion(cq).status != IBV_WC_SUCCESS);
	post_write(qp, 4, mr->rkey, 8, 0);
	expect(cq, 4, IBV_WC_WR_FLUSH_ERR);
	post_receive(qp, 5);
	expect(cq, 5, IBV_WC_WR_FLUSH_ERR);

	CHECK(!ibv_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RESET }, IBV_QP_STATE));
	start(qp);
	post_message(qp, 0);
}

static uint64_t time_of_day(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void timestamp(void)
{
	struct ibv_cq_init_attr_ex plan = {
		.cqe = 1, .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK
	};
	struct ibv_cq_ex *cq = ibv_create_cq_ex(context, &plan);

	CHECK(cq);

	struct ibv_qp *qp = new_qp(pd, IBV_QPT_RC, ibv_cq_ex_to_cq(cq), NULL);
	uint64_t before = time_of_day();

	post_write(qp, 1, mr->rkey, 8, 0);
	while (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){ 0 }) == ENOENT)
		sched_yield();

	uint64_t stamp = ibv_wc_read_completion_wallclock_ns(cq);

	CHECK(before <= stamp && stamp <= time_of_day());
	ibv_end_poll(cq);
}

/* A child makes queues in its parent's context. Both have theirs at the same addresses. */
static void forked(void)
{
	const pid_t child = fork();
	int status;

	CHECK(child >= 0);
	mr = ibv_reg_mr(pd, &memory, sizeof(memory), RIGHTS);
	CHECK(mr);
	if (child == 0) {
		alarm(60);
		arming();
		shared();
		resize();
		exit(0);
	}
	arming();
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	{ "wrap", wrap },	  { "crowd", crowd },	  { "domains", domains },
	{ "resize", resize },	  { "overrun", overrun }, { "arming", arming },
	{ "shared", shared },	  { "window", window },	  { "timestamp", timestamp },
	{ "datagram", datagram }, { "forked", forked },
};

int main(int argc, char **argv)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);

	CHECK(argc == 2 && devices);
	for (struct ibv_device **device = devices; *device; device++)
		if (strcmp(ibv_get_device_name(*device), "mlx5_0") == 0)
			context = ibv_open_device(*device);
	CHECK(context && !ibv_query_port(context, 1, &port));
	pd = ibv_alloc_pd(context);
	CHECK(pd);
	mr = ibv_reg_mr(pd, &memory, sizeof(memory), RIGHTS | IBV_ACCESS_MW_BIND);
	CHECK(mr);
	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			cases[i].run();
			return 0;
		}
	}
	return 2;
}
