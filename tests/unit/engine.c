/* The engine: what arrives, what is refused and with which status, and when it gives up. */
#include "core/verbs/engine.h"

#include "plain_rings.h"

#define LONG_BYTES 2000000 /* several slices, and no multiple of a packet */
#define GRH 40
#define ROCE_WITH_ADDRESSES                                                             \
	"{model: connectx-7, count: 2, ports: [{protocol: roce, netdev: {name: 'r%d', " \
	"addresses: [192.0.2.1/24]}}]}"

static const char *failed(const char *queue, enum ibv_wc_status status)
{
	return format("%s:%d:0", queue, status);
}

static bool is_untouched(const struct end *end)
{
	for (size_t i = 0; i < LONG_BYTES; i++)
		if (end->bytes[i])
			return false;
	return true;
}

static uint64_t ack_timeout(void)
{
	return UINT64_C(4096) << near.qp->attr.timeout;
}

static void long_messages_arrive_whole_and_take_many_steps(void **state)
{
	struct send_work work;

	connect_pair(TWO_ON_INFINIBAND, IBV_QPT_RC);
	work = work_of(WORK_SEND, LONG_BYTES);
	work.inline_len = 3;
	memcpy(work.inline_data, "abc", 3);
	post_receive(&far, 0, 2 * LONG_BYTES);
	post_send(&near, work);
	assert_int_equal(step_once(), 0);
	assert_memory_not_equal(far.bytes + LONG_BYTES / 2 + 3, near.bytes + LONG_BYTES / 2, 64);
	assert_string_equal(completions(&near), "send:0:2000003");
	assert_string_equal(completions(&far), "receive:0:2000003");
	assert_memory_equal(far.bytes, "abc", 3);
	assert_memory_equal(far.bytes + 3, near.bytes, LONG_BYTES);

	post_send(&near, work_of(WORK_READ, LONG_BYTES));
	assert_string_equal(completions(&near), "send:0:2000000");
	assert_memory_equal(near.bytes, far.bytes, LONG_BYTES);
	assert_int_equal(step_once(), NEVER);
}

static void atomics_return_the_old_value(void **state)
{
	static const struct {
		enum work_opcode opcode;
		uint64_t compare_add, before, after;
	} steps[] = {
		{ WORK_FETCH_ADD, 5, 0, 5 },
		{ WORK_COMPARE_SWAP, 4, 5, 5 },
		{ WORK_COMPARE_SWAP, 5, 5, 99 },
	};

	connect_pair(TWO_ON_INFINIBAND, IBV_QPT_RC);
	each_row(step, steps) {
		struct send_work work = work_of(step->opcode, 8);

		work.compare_add = step->compare_add;
		work.swap = 99;
		post_send(&near, work);
		assert_string_equal(completions(&near), "send:0:8");
		assert_memory_equal(near.bytes, &step->before, 8);
		assert_memory_equal(far.bytes, &step->after, 8);
	}
}

static void a_bad_remote_access_copies_nothing_and_fails_both_ends(void **state)
{
	static const struct {
		enum work_opcode opcode;
		uint32_t length, rights, key_change;
		int64_t offset;
		enum ibv_wc_status status;
	} cases[] = {
		{ WORK_WRITE, 8, FAKE_ACCESS, 1, 0, IBV_WC_REM_ACCESS_ERR },
		{ WORK_WRITE, 8, FAKE_ACCESS, 0, -1, IBV_WC_REM_ACCESS_ERR },
		{ WORK_WRITE, LONG_BYTES, FAKE_ACCESS, 0, 1, IBV_WC_REM_ACCESS_ERR },
		{ WORK_WRITE, 8, IBV_ACCESS_REMOTE_READ, 0, 0, IBV_WC_REM_ACCESS_ERR },
		{ WORK_READ, 8, IBV_ACCESS_LOCAL_WRITE, 0, 0, IBV_WC_REM_ACCESS_ERR },
		{ WORK_FETCH_ADD, 8, IBV_ACCESS_REMOTE_READ, 0, 0, IBV_WC_REM_ACCESS_ERR },
		{ WORK_FETCH_ADD, 8, FAKE_ACCESS, 0, 4, IBV_WC_REM_INV_REQ_ERR },
	};

	each_row(row, cases) {
		struct send_work work;

		connect_pair(TWO_ON_INFINIBAND, IBV_QPT_RC);
		work = work_of(row->opcode, row->length);
		work.rkey = fake_mr(far.client, 0, LONG_BYTES, row->rights)->region.key;
		work.rkey ^= row->key_change;
		work.remote_address += row->offset;
		work.compare_add = 1;
		post_receive(&far, 0, 8);
		post_send(&near, work);
		post_send(&near, work_of(WORK_WRITE, 8));
		assert_string_equal(completions(&near), format("send:%d:0 send:5:0", row->status));
		assert_string_equal(completions(&far), failed("receive", IBV_WC_WR_FLUSH_ERR));
		assert_string_equal(fake_client_events(far.client),
				    row->status == IBV_WC_REM_ACCESS_ERR ? "QP_ACCESS_ERR:d0" :
									   "QP_REQ_ERR:d0");
		assert_true(is_untouched(&far));
	}
}

static void a_bad_last_key_stops_a_send_before_its_first_byte(void **state)
{
	struct send_work work;

	connect_pair(TWO_ON_INFINIBAND, IBV_QPT_RC);
	work = work_of(WORK_WRITE, LONG_BYTES);
	work.sges[work.sge_count++] = (struct ibv_sge){ FAKE_MEMORY_BASE, 1, 0 };
	post_send(&near, work);
	assert_string_equal(completions(&near), failed("send", IBV_WC_LOC_PROT_ERR));
	assert_true(is_untouched(&far));
	assert_int_equal(far.qp->attr.qp_state, IBV_QPS_RTS);
}

static void a_region_that_goes_ends_the_transfer(void **state)
{
	connect_pair(TWO_ON_INFINIBAND, IBV_QPT_RC);
	post_send(&near, work_of(WORK_WRITE, LONG_BYTES));
	step_once();
	assert_int_equal(verbs_destroy(&far.mr->object, NULL), 0);
	assert_string_equal(completions(&near), failed("send", IBV_WC_REM_ACCESS_ERR));
	assert_int_equal(far.bytes[LONG_BYTES - 1], 0);
}

static void a_short_receive_fails_both_ends(void **state)
{
	connect_pair(TWO_ON_INFINIBAND, IBV_QPT_RC);
	post_receive(&far, 0, 7);
	post_send(&near, work_of(WORK_SEND, 8));
	assert_string_equal(completions(&near), failed("send", IBV_WC_REM_INV_REQ_ERR));
	assert_string_equal(completions(&far), failed("receive", IBV_WC_LOC_LEN_ERR));
	assert_true(is_untouched(&far));
}

static void a_missing_receive_is_waited_for_as_often_as_the_qp_says(void **state)
{
	static const struct {
		uint8_t code;
		uint64_t microseconds;
	} timers[] = { { 1, 10 }, { 3, 30 }, { 12, 640 }, { 31, 491520 }, { 0, 655360 } };

	each_row(timer, timers) {
		connect_pair(TWO_ON_INFINIBAND, IBV_QPT_RC);
		near.qp->attr.rnr_retry = 2;
		far.qp->attr.min_rnr_timer = timer->code;
		post_send(&near, work_of(WORK_SEND, 8));
		pass_time(2 * timer->microseconds * NS_PER_US - 1);
		assert_string_equal(completions(&near), "");
		pass_time(1);
		assert_string_equal(completions(&near), failed("send", IBV_WC_RNR_RETRY_EXC_ERR));
	}

	connect_pair(TWO_ON_INFINIBAND, IBV_QPT_RC);
	near.qp->attr.rnr_retry = 7;
	post_send(&near, work_of(WORK_SEND, 8));
	pass_time(NS_PER_S);
	post_receive(&far, 0, 8);
	pass_time(NS_PER_S);
	assert_string_equal(completions(&near), "send:0:8");
}

static void a_lost_link_fails_the_request_after_its_last_try(void **state)
{
	connect_pair(TWO_ON_INFINIBAND, IBV_QPT_RC);
	near.qp->attr.retry_cnt = 2;
	post_send(&near, work_of(WORK_WRITE, LONG_BYTES));
	step_once();
	ctl("link mlx5_1/1 down");
	pass_time(3 * ack_timeout() - 1);
	assert_string_equal(completions(&near), "");
	pass_time(1);
	assert_string_equal(completions(&near), failed("send", IBV_WC_RETRY_EXC_ERR));

	post_receive(&near, 0, 8);
	pass_time(NS_PER_S);
	assert_string_equal(completions(&near), failed("receive", IBV_WC_WR_FLUSH_ERR));
}

static void a_short_flap_only_delays_the_request(void **state)
{
	connect_pair(TWO_ON_INFINIBAND, IBV_QPT_RC);
	post_send(&near, work_of(WORK_WRITE, LONG_BYTES));
	step_once();
	ctl("link mlx5_0/1 down");
	pass_time(ack_timeout());
	ctl("link mlx5_0/1 up");
	pass_time(ack_timeout());
	assert_string_equal(completions(&near), "send:0:2000000");
	assert_memory_equal(far.bytes, near.bytes, LONG_BYTES);
}

static void a_request_that_is_addressed_wrongly_gets_no_answer(void **state)
{
	enum { LID, GID, QPN, PSN_AHEAD, PSN_BEHIND, PKEY, LIMITED_MEMBERS, WAY_BACK, MISTAKES };

	for (int mistake = LID; mistake < MISTAKES; mistake++) {
		connect_pair(mistake == GID ? ROCE_WITH_ADDRESSES : TWO_ON_INFINIBAND, IBV_QPT_RC);
		if (mistake == LID)
			near.qp->attr.ah_attr.dlid += 100;
		else if (mistake == GID)
			near.qp->attr.ah_attr.grh.dgid.raw[9]++;
		else if (mistake == QPN)
			near.qp->attr.dest_qp_num++;
		else if (mistake == PSN_AHEAD)
			near.qp->attr.sq_psn += 5;
		else if (mistake == PSN_BEHIND)
			far.qp->attr.rq_psn += 5;
		else if (mistake == PKEY)
			ctl("set mlx5_1/1 pkeys/0 0x8001");
		else if (mistake == LIMITED_MEMBERS)
			ctl("set mlx5_*/1 pkeys/0 0x7fff");
		else
			far.qp->attr.ah_attr.dlid += 100;
		post_send(&near, work_of(WORK_WRITE, 8));
		pass_time(8 * ack_timeout());
		assert_string_equal(completions(&near), failed("send", IBV_WC_RETRY_EXC_ERR));
		assert_true(is_untouched(&far));
	}
}

static void a_request_whose_answer_is_lost_is_carried_out_once(void **state)
{
	struct send_work work;

	connect_pair(TWO_ON_INFINIBAND, IBV_QPT_RC);
	far.qp->attr.dest_qp_num++;
	work = work_of(WORK_FETCH_ADD, 8);
	work.compare_add = 1;
	post_send(&near, work);
	pass_time(ack_timeout());
	far.qp->attr.dest_qp_num--;
	pass_time(ack_timeout());
	assert_string_equal(completions(&near), "send:0:8");
	assert_memory_equal(far.bytes, &(uint64_t){ 1 }, 8);
	assert_memory_equal(near.bytes, &(uint64_t){ 0 }, 8);
}

static void an_unreliable_sender_never_learns_of_a_loss(void **state)
{
	struct send_work work;

	connect_pair(TWO_ON_INFINIBAND, IBV_QPT_UC);
	post_send(&near, work_of(WORK_SEND, 8));
	work = work_of(WORK_WRITE, 8);
	work.rkey++;
	post_send(&near, work);
	assert_string_equal(completions(&near), "send:0:8 send:0:8");
	assert_true(is_untouched(&far));

	post_receive(&far, 0, LONG_BYTES);
	post_send(&near, work_of(WORK_SEND, LONG_BYTES));
	step_once();
	ctl("link mlx5_1/1 down");
	step_once();
	ctl("link mlx5_1/1 up");
	post_send(&near, work_of(WORK_SEND, 8));
	assert_string_equal(completions(&near), "send:0:2000000 send:0:8");
	assert_string_equal(completions(&far), "receive:0:8");
}

static void a_datagram_needs_the_qkey_and_must_fit_a_packet(void **state)
{
	struct send_work work;

	connect_pair(TWO_ON_INFINIBAND, IBV_QPT_UD);
	post_receive(&far, 0, 8192);
	work = work_of(WORK_SEND, 8);
	work.remote_qkey++;
	post_send(&near, work);
	post_send(&near, work_of(WORK_SEND, 4096));
	post_send(&near, work_of(WORK_SEND, 4097));
	assert_string_equal(completions(&near), "send:0:8 send:0:4096 send:1:0");
	assert_int_equal(near.qp->attr.qp_state, IBV_QPS_SQE);
	assert_string_equal(completions(&far), "receive:0:4136");
	assert_int_equal(latest_receive.header, HEADER_LRH);
	assert_int_equal(latest_receive.source_lid, fake_path(device("mlx5_0")).dlid);
	assert_memory_equal(far.bytes + GRH, near.bytes, 4096);
}

static void a_datagram_on_ethernet_comes_with_its_addresses(void **state)
{
	struct ibv_grh grh;

	connect_pair(ROCE_WITH_ADDRESSES, IBV_QPT_UD);
	post_receive(&far, 0, GRH + 8);
	post_send(&near, work_of(WORK_SEND, 8));
	assert_string_equal(completions(&far), "receive:0:48");
	memcpy(&grh, far.bytes, sizeof(grh));
	assert_memory_equal(&grh.sgid, fake_path(device("mlx5_0")).grh.dgid.raw, sizeof(grh.sgid));
	assert_memory_equal(&grh.dgid, fake_path(device("mlx5_1")).grh.dgid.raw, sizeof(grh.dgid));
}

static void an_srq_tells_of_its_limit_and_keeps_its_requests_when_a_qp_fails(void **state)
{
	const struct ibv_srq_attr sizes = { .max_wr = 8, .max_sge = 1 };
	struct verbs_qp_plan plan;

	open_pair(TWO_ON_INFINIBAND, IBV_QPT_RC);
	plan = fake_qp_plan(far.client, IBV_QPT_RC);
	assert_int_equal(verbs_create_srq(far.client->pd, 0x50, &sizes, &plan.srq), 0);
	assert_int_equal(verbs_create_qp(NO_WAIT, &plan, &far.qp), 0);
	fake_bring_up(near.qp, fake_attr(near.qp, far.qp), IBV_QPS_RTS);
	fake_bring_up(far.qp, fake_attr(far.qp, near.qp), IBV_QPS_RTS);
	plan.srq->attr.srq_limit = 2;
	post_receive(&far, 0, 8);
	post_receive(&far, 8, 8);
	post_send(&near, work_of(WORK_SEND, 8));
	assert_string_equal(completions(&far), "receive:0:8");
	engine_fail_qp(far.qp);
	assert_string_equal(completions(&far), "");
	assert_string_equal(fake_client_events(far.client),
			    "SRQ_LIMIT_REACHED:50 QP_FATAL:d0 QP_LAST_WQE_REACHED:d0");
}

static void a_full_cq_fails_itself_and_the_qp(void **state)
{
	connect_pair(TWO_ON_INFINIBAND, IBV_QPT_RC);
	for (uint32_t i = 0; i <= near.client->cq->entries; i++)
		post_send(&near, work_of(WORK_WRITE, 8));
	pass_time(0);
	assert_string_equal(fake_client_events(near.client), "CQ_ERR:c0 QP_FATAL:d0");
}

static void a_draining_qp_finishes_one_request_and_starts_no_other(void **state)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = true };

	connect_pair(TWO_ON_INFINIBAND, IBV_QPT_RC);
	post_send(&near, work_of(WORK_WRITE, LONG_BYTES));
	post_send(&near, work_of(WORK_WRITE, 8));
	step_once();
	assert_int_equal(verbs_modify_qp(NO_WAIT, near.qp, &attr,
					 IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY),
			 0);
	assert_string_equal(completions(&near), "send:0:2000000");
	assert_string_equal(fake_client_events(near.client), "SQ_DRAINED:d0");
	attr.qp_state = IBV_QPS_RTS;
	assert_int_equal(verbs_modify_qp(NO_WAIT, near.qp, &attr, IBV_QP_STATE), 0);
	assert_string_equal(completions(&near), "send:0:8");
}

SUITE("engine", PAIR_TEST(long_messages_arrive_whole_and_take_many_steps),
      PAIR_TEST(atomics_return_the_old_value),
      PAIR_TEST(a_bad_remote_access_copies_nothing_and_fails_both_ends),
      PAIR_TEST(a_bad_last_key_stops_a_send_before_its_first_byte),
      PAIR_TEST(a_region_that_goes_ends_the_transfer), PAIR_TEST(a_short_receive_fails_both_ends),
      PAIR_TEST(a_missing_receive_is_waited_for_as_often_as_the_qp_says),
      PAIR_TEST(a_lost_link_fails_the_request_after_its_last_try),
      PAIR_TEST(a_short_flap_only_delays_the_request),
      PAIR_TEST(a_request_that_is_addressed_wrongly_gets_no_answer),
      PAIR_TEST(a_request_whose_answer_is_lost_is_carried_out_once),
      PAIR_TEST(an_unreliable_sender_never_learns_of_a_loss),
      PAIR_TEST(a_datagram_needs_the_qkey_and_must_fit_a_packet),
      PAIR_TEST(a_datagram_on_ethernet_comes_with_its_addresses),
      PAIR_TEST(an_srq_tells_of_its_limit_and_keeps_its_requests_when_a_qp_fails),
      PAIR_TEST(a_full_cq_fails_itself_and_the_qp),
      PAIR_TEST(a_draining_qp_finishes_one_request_and_starts_no_other))
