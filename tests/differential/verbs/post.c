/* The operations that post work requests. An SGE is written sge=MR,AT,LEN,BITS_TO_FLIP_IN_KEY. */
#include "executor.h"

#define CHAIN_MAX 16

/* Sends that say more=1 wait here, to be posted in one call with the next. */
static struct ibv_send_wr chain[CHAIN_MAX];
static struct ibv_sge chain_sges[CHAIN_MAX][SGES_MAX];
static size_t chain_len;

void forget_work(unsigned int qp)
{
	for (size_t i = 0; i < scene.work_count; i++) {
		if (scene.works[i].qp == qp)
			scene.works[i].pending = false;
	}
	scene.reported_last_wqe[qp] = false;
}

static uint64_t take_number(const char **text)
{
	char *end;
	uint64_t number = strtoull(*text, &end, 0);

	*text = *end == ',' ? end + 1 : end;
	return number;
}

static struct work *new_work(struct ibv_sge *sges)
{
	struct work *work = &scene.works[scene.work_count];

	if (scene.work_count++ == WORKS_MAX)
		give_up("too many work requests");
	work->qp = arg("qp") % SLOTS;
	for (size_t i = 0; i < SGES_MAX && arg_text("sge", i); i++) {
		const char *text = arg_text("sge", i);
		const struct region_name *region = &scene.regions[take_number(&text) % SLOTS];

		work->spans[i].at = take_number(&text);
		work->spans[i].len = take_number(&text);
		work->span_count++;
		sges[i] = (struct ibv_sge){ .addr = region->origin + work->spans[i].at,
					    .length = work->spans[i].len,
					    .lkey = region->lkey ^ take_number(&text) };
	}
	return work;
}

void post_receive(void)
{
	struct ibv_srq *srq = object_arg(KIND_SRQ, "srq");
	struct ibv_qp *qp = object_arg(KIND_QP, "qp");
	struct ibv_recv_wr wr = { .wr_id = scene.work_count }, *bad;
	struct ibv_sge sges[SGES_MAX];
	struct work *work = new_work(sges);
	int error;

	/* Such a request rings no doorbell, so rxe flushes it only at its next piece of work. */
	if (!srq && (!qp || state_of(qp) == IBV_QPS_ERR)) {
		printf("  not posted\n");
		return;
	}
	wr.sg_list = sges;
	wr.num_sge = (int)work->span_count;
	error = srq ? ibv_post_srq_recv(srq, &wr, &bad) : ibv_post_recv(qp, &wr, &bad);
	work->srq = arg("srq") % SLOTS;
	work->is_receive = true;
	work->guarded = arg("guarded");
	work->pending = !error;
	print_result(error);
}

static uint32_t remote_key(void)
{
	const unsigned int window = arg("window") % SLOTS;
	const uint32_t key = window ? scene.window_keys[window] :
				      scene.regions[arg("remote") % SLOTS].rkey;

	return key ^ arg("flip");
}

static void fill_bind(struct ibv_send_wr *wr, uint64_t address)
{
	const unsigned int window = arg("window") % SLOTS;

	wr->bind_mw.mw = object_arg(KIND_MW, "window");
	wr->bind_mw.rkey = ibv_inc_rkey(scene.window_keys[window]);
	wr->bind_mw.bind_info = (struct ibv_mw_bind_info){ .mr = object_arg(KIND_MR, "remote"),
							   .addr = address,
							   .length = arg("len"),
							   .mw_access_flags = arg("access") };
	if (!wr->bind_mw.mw || !wr->bind_mw.bind_info.mr)
		give_up("a bind lacks its window or its region");
	scene.window_keys[window] = wr->bind_mw.rkey;
}

static void fill_target(struct ibv_send_wr *wr)
{
	const uint64_t address = scene.regions[arg("remote") % SLOTS].origin + arg("at");

	if (arg("ah")) {
		wr->wr.ud.ah = object_arg(KIND_AH, "ah");
		wr->wr.ud.remote_qpn = scene.qp_numbers[arg("peer") % SLOTS];
		wr->wr.ud.remote_qkey = arg("qkey");
	} else if (wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
		   wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr->wr.atomic.remote_addr = address;
		wr->wr.atomic.rkey = remote_key();
		wr->wr.atomic.compare_add = arg("operand");
		wr->wr.atomic.swap = ~arg("operand");
		if (arg("equal"))
			memcpy(&wr->wr.atomic.compare_add, arena + arg("at"), sizeof(uint64_t));
	} else if (wr->opcode == IBV_WR_BIND_MW) {
		fill_bind(wr, address);
	} else if (wr->opcode == IBV_WR_LOCAL_INV || wr->opcode == IBV_WR_SEND_WITH_INV) {
		wr->invalidate_rkey = remote_key();
	} else {
		wr->wr.rdma.remote_addr = address;
		wr->wr.rdma.rkey = remote_key();
	}
}

static void post_chain(struct ibv_qp *qp)
{
	struct ibv_send_wr *bad = NULL;
	int error = ibv_post_send(qp, chain, &bad);

	print_result(error);
	if (error && bad)
		printf("  refused work=%llu\n", (unsigned long long)bad->wr_id);
	for (const struct ibv_send_wr *wr = chain; wr && !(error && wr == bad); wr = wr->next)
		scene.works[wr->wr_id].pending = true;
}

void post_send(void)
{
	struct ibv_qp *qp = object_arg(KIND_QP, "qp");
	struct ibv_send_wr *wr = &chain[chain_len];
	struct work *work;

	if (!qp || chain_len == CHAIN_MAX)
		give_up("a send lacks its QP, or its chain is too long");
	*wr = (struct ibv_send_wr){ .wr_id = scene.work_count,
				    .sg_list = chain_sges[chain_len],
				    .opcode = arg("op"),
				    .send_flags = arg("flags"),
				    .imm_data = arg("imm") };
	work = new_work(wr->sg_list);
	work->signaled = wr->send_flags & IBV_SEND_SIGNALED;
	wr->num_sge = (int)work->span_count;
	fill_target(wr);
	if (chain_len++)
		wr[-1].next = wr;
	if (arg("more"))
		return;
	post_chain(qp);
	chain_len = 0;
}
