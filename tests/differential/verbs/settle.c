/*
 * The operation `settle` waits until the adapter has nothing left to do, and prints what it did:
 * completions, events, the QPs' states and a checksum of the arena. It waits for the completions
 * that must come, and not for a time. Only the real kernel needs a pause as well, since it delivers
 * an unreliable message after the sender's completion.
 */
#include <time.h>
#include <unistd.h>

#include "executor.h"

#define NAP_US 200
#define GRH_SIZE 40
#define IPV4_HEADER_SIZE 20

static void poll_cqs(void)
{
	for (unsigned int slot = 1; slot < SLOTS; slot++) {
		struct ibv_cq *cq = scene.objects[KIND_CQ][slot];
		struct ibv_wc wc;

		while (cq && ibv_poll_cq(cq, 1, &wc) == 1) {
			struct work *work = &scene.works[wc.wr_id % WORKS_MAX];

			if (!work->pending)
				printf("  a completion for no request: work=%llu status=%d\n",
				       (unsigned long long)wc.wr_id, wc.status);
			work->pending = false;
			work->has_new_wc = true;
			work->wc = wc;
		}
	}
}

static bool must_complete(const struct work *work, enum ibv_qp_state state)
{
	if (work->is_receive)
		return state == IBV_QPS_ERR;
	return work->signaled &&
		(state == IBV_QPS_RTS || state == IBV_QPS_SQE || state == IBV_QPS_ERR);
}

static bool is_quiet(void)
{
	for (unsigned int slot = 1; slot < SLOTS; slot++) {
		enum ibv_qp_state state;

		if (!scene.objects[KIND_QP][slot])
			continue;
		state = state_of(scene.objects[KIND_QP][slot]);
		for (size_t i = 0; i < scene.work_count; i++) {
			const struct work *work = &scene.works[i];

			if (work->pending && work->qp == slot && must_complete(work, state))
				return false;
		}
	}
	return true;
}

static void wait_until_quiet(void)
{
	const time_t deadline = time(NULL) + patience_s;

	for (poll_cqs(); !is_quiet(); poll_cqs()) {
		if (time(NULL) > deadline) {
			printf("  a completion does not come\n");
			for (unsigned int slot = 1; slot < SLOTS; slot++)
				forget_work(slot);
		}
		usleep(NAP_US);
	}
}

static void wipe(const struct work *work)
{
	for (size_t i = 0; i < work->span_count && !work->guarded; i++)
		memset(arena + work->spans[i].at, 0, work->spans[i].len);
}

/* An IPv4 header's identification and checksum vary, so this prints the rest and then wipes it. */
static void print_datagram_header(const struct work *work)
{
	uint8_t *header = arena + work->spans[0].at;
	const uint8_t *ip = header + GRH_SIZE - IPV4_HEADER_SIZE;

	printf("  header ");
	for (size_t i = 0; i < IPV4_HEADER_SIZE; i++) {
		const bool varies = i == 4 || i == 5 || i == 10 || i == 11;

		printf("%02x", varies ? 0 : ip[i]);
	}
	printf("\n");
	memset(header, 0, GRH_SIZE);
}

/* Prints only the fields that verbs define for such a completion. */
static void print_completion(const struct work *work)
{
	const struct ibv_wc *wc = &work->wc;
	const unsigned int slot = slot_of_qp(wc->qp_num);
	const struct ibv_qp *qp = scene.objects[KIND_QP][slot];
	const bool is_datagram = work->is_receive && qp && qp->qp_type == IBV_QPT_UD;

	printf("  %s work=%zu qp=%u: %s", work->is_receive ? "recv" : "send",
	       (size_t)(work - scene.works), slot, ibv_wc_status_str(wc->status));
	if (wc->status != IBV_WC_SUCCESS) {
		printf("\n");
		return;
	}
	printf(" op=%d", wc->opcode);
	if (work->is_receive || wc->opcode == IBV_WC_RDMA_READ)
		printf(" len=%u", wc->byte_len);
	if (work->is_receive && (wc->wc_flags & IBV_WC_WITH_IMM))
		printf(" imm=%#x", wc->imm_data);
	if (work->is_receive && (wc->wc_flags & IBV_WC_WITH_INV))
		printf(" invalidated");
	if (is_datagram)
		printf(" from=%u grh=%d", slot_of_qp(wc->src_qp), !!(wc->wc_flags & IBV_WC_GRH));
	printf("\n");
	if (is_datagram)
		print_datagram_header(work);
}

/* The buffers of a receive request hold nothing defined unless it has succeeded. */
static void print_completions(void)
{
	for (size_t i = 0; i < scene.work_count; i++) {
		struct work *work = &scene.works[i];
		const bool failed = work->has_new_wc && work->wc.status != IBV_WC_SUCCESS;

		if (work->has_new_wc)
			print_completion(work);
		if (work->is_receive && (work->pending || failed))
			wipe(work);
		work->has_new_wc = false;
	}
}

static unsigned int slot_of(const void *object)
{
	for (size_t kind = 0; kind < KINDS; kind++) {
		for (unsigned int slot = 1; slot < SLOTS; slot++) {
			if (scene.objects[kind][slot] == object)
				return slot;
		}
	}
	return 0;
}

/* The order of the events of different objects is not defined, so they are sorted. */
static void print_events(void)
{
	unsigned int async[IBV_EVENT_WQ_FATAL + 1][SLOTS] = { 0 }, notified[SLOTS] = { 0 };
	struct ibv_async_event event;
	struct ibv_cq *cq;
	void *cq_context;

	while (ibv_get_async_event(scene.context, &event) == 0) {
		const unsigned int slot = slot_of(event.element.qp);

		ibv_ack_async_event(&event);
		/* rxe repeats this event for each packet that comes to the failed QP. */
		if (event.event_type == IBV_EVENT_QP_LAST_WQE_REACHED) {
			if (scene.reported_last_wqe[slot])
				continue;
			scene.reported_last_wqe[slot] = true;
		}
		async[event.event_type][slot]++;
	}
	while (ibv_get_cq_event(scene.channel, &cq, &cq_context) == 0) {
		ibv_ack_cq_events(cq, 1);
		notified[slot_of(cq)]++;
	}
	for (unsigned int slot = 0; slot < SLOTS; slot++) {
		for (int type = 0; type <= IBV_EVENT_WQ_FATAL; type++) {
			if (async[type][slot])
				printf("  event id=%u count=%u: %s\n", slot, async[type][slot],
				       ibv_event_type_str(type));
		}
		if (notified[slot])
			printf("  notified cq=%u count=%u\n", slot, notified[slot]);
	}
}

static void print_states(void)
{
	printf("  states");
	for (unsigned int slot = 1; slot < SLOTS; slot++) {
		if (scene.objects[KIND_QP][slot])
			printf(" %u:%d", slot, state_of(scene.objects[KIND_QP][slot]));
	}
	printf("\n");
}

static void print_checksum(void)
{
	const uint64_t *words = (const uint64_t *)arena;
	uint64_t sum = 0;

	for (size_t i = 0; i < ARENA_SIZE / sizeof(*words); i++)
		sum = ((sum << 5 | sum >> 59) ^ words[i]) * 0x100000001b3;
	printf("  checksum %016llx\n", (unsigned long long)sum);
}

void settle(void)
{
	wait_until_quiet();
	usleep(pause_us);
	/* A failure may have reached the other QP only now, which then flushes too. */
	wait_until_quiet();
	poll_cqs();
	print_completions();
	print_events();
	print_states();
	print_checksum();
}
