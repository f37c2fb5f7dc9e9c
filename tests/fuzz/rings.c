/*
 * The rings of rxe and mlx5, through the engine. Two bytes pick the devices of two endpoints, whose
 * QPs are connected. The rest is steps, which post good requests with some bytes changed. Whatever
 * the rings hold, no byte may change beside the region that has the right to be written.
 */
#include <infiniband/mlx5dv.h>
#include <netinet/in.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/rdma_user_rxe.h>

#include "endpoint.h"
#include "views/uverbs/provider.h"

#define DEVICES 3
#define MLX5_SEND_REGISTER 0x800
#define GRH_SIZE 40

static const char host_text[] = HOST_WITH_DATA_PATHS;

enum step {
	STEP_SEND,
	STEP_RECEIVE,
	STEP_ENGINE,
	STEP_POLL,
	STEP_ARM,
	STEP_SCRIBBLE,
	STEP_STATE,
	STEP_RECONNECT,
	STEP_ACTION,
	STEPS
};

/* What a step works on. */
struct side {
	struct endpoint *end;
	const struct endpoint *peer;
	size_t kind;
	struct endpoint_qp *qp;
};

static bool is_rxe(const struct side *side)
{
	return side->end->driver_id == RDMA_DRIVER_RXE;
}

static uint32_t take_length(struct input *input)
{
	static const uint32_t lengths[] = {
		8, 0, 1, 1000, 1025, 5000, REGION_SIZE - GRH_SIZE, REGION_SIZE
	};

	return lengths[take_byte(input) % ARRAY_SIZE(lengths)];
}

/* rxe. The fuzzer may have changed the header, so the sizes of slots are not read from it. */

static void post_to_rxe(const struct queue *queue, const void *request, size_t len,
			size_t slot_size)
{
	struct rxe_queue_buf *header = (struct rxe_queue_buf *)queue->entries;
	const uint32_t index = header->producer_index % QUEUE_ENTRIES;

	memcpy(header->data + index * slot_size, request, len);
	header->producer_index = (index + 1) % QUEUE_ENTRIES;
}

static void aim_rxe_request(const struct side *side, struct rxe_send_wr *wr)
{
	if (side->kind == DATAGRAM) {
		wr->wr.ud.remote_qpn = side->peer->qps[DATAGRAM].number;
		wr->wr.ud.remote_qkey = ENDPOINT_QKEY;
		wr->wr.ud.av.grh.sgid_index = side->end->address.sgid_index;
		memcpy(wr->wr.ud.av.grh.dgid.raw, side->peer->address.dgid, sizeof(union ibv_gid));
	} else if (wr->opcode == IBV_WR_BIND_MW) {
		wr->wr.mw.addr = REGION_ADDRESS;
		wr->wr.mw.length = REGION_SIZE;
		wr->wr.mw.mr_lkey = side->end->key;
		wr->wr.mw.mw_rkey = side->end->window_key;
		wr->wr.mw.rkey = side->end->window_key;
		wr->wr.mw.access = IBV_ACCESS_REMOTE_WRITE;
	} else {
		wr->wr.atomic.remote_addr = REGION_ADDRESS;
		wr->wr.atomic.rkey = side->peer->key;
		wr->wr.rdma.rkey = side->peer->key;
	}
}

static void send_on_rxe(const struct side *side, struct input *input)
{
	const struct ib_uverbs_post_send doorbell = {
		.qp_handle = side->qp->handle, .wqe_size = sizeof(struct ib_uverbs_send_wr)
	};
	struct rxe_send_wqe wqe = { .wr.opcode = take_byte(input) % 16,
				    .wr.send_flags = IBV_SEND_SIGNALED,
				    .wr.ex.invalidate_rkey = side->end->window_key,
				    .dma.num_sge = 1 };
	const struct rxe_sge sge = { REGION_ADDRESS, take_length(input), side->end->key };
	uint8_t slot[256] = { 0 };

	wqe.dma.length = sge.length;
	aim_rxe_request(side, &wqe.wr);
	memcpy(slot, &wqe, sizeof(wqe));
	memcpy(slot + sizeof(wqe), &sge, sizeof(sge));
	patch(input, slot, sizeof(slot));
	post_to_rxe(&side->qp->sends, slot, sizeof(slot), sizeof(slot));
	endpoint_command(side->end, IB_USER_VERBS_CMD_POST_SEND, &doorbell, sizeof(doorbell));
}

static void receive_on_rxe(const struct side *side, struct input *input)
{
	const struct rxe_sge sge = { REGION_ADDRESS, take_length(input), side->end->key };
	const struct rxe_recv_wqe wqe = { .dma.num_sge = 1 };
	uint8_t slot[128] = { 0 };

	memcpy(slot, &wqe, sizeof(wqe));
	memcpy(slot + sizeof(wqe), &sge, sizeof(sge));
	patch(input, slot, sizeof(slot));
	post_to_rxe(&side->qp->receives, slot, sizeof(slot), sizeof(slot));
}

/* mlx5. Every queue has entries of one block. */

struct segments {
	uint8_t bytes[4 * MLX5_SEND_WQE_BB];
	size_t len;
};

#define ADD(segments, type, ...) add(segments, &(struct type){ __VA_ARGS__ }, sizeof(struct type))

static void add(struct segments *segments, const void *segment, size_t len)
{
	memcpy(segments->bytes + segments->len, segment, len);
	segments->len += len;
}

static void add_pointer(struct segments *segments, const struct side *side, struct input *input)
{
	ADD(segments, mlx5_wqe_data_seg, htobe32(take_length(input)), htobe32(side->end->key),
	    htobe64(REGION_ADDRESS));
}

static void post_to_mlx5(const struct queue *queue, const struct segments *segments)
{
	uint32_t count = be32toh(*queue->record);

	for (size_t at = 0; at < segments->len; at += MLX5_SEND_WQE_BB)
		memcpy(queue->entries + (size_t)(count++ % QUEUE_ENTRIES) * MLX5_SEND_WQE_BB,
		       segments->bytes + at, MLX5_SEND_WQE_BB);
	*queue->record = htobe32(count);
}

static void ring_mlx5(const struct side *side, size_t offset)
{
	uint64_t *registers = program_pages(side->end->fd, 0);

	registers[offset / sizeof(*registers)] = htobe64((uint64_t)side->qp->number << 8);
}

static void add_destination(struct segments *segments, const struct side *side)
{
	struct mlx5_wqe_av vector = {
		.key.qkey.qkey = htobe32(ENDPOINT_QKEY),
		.dqp_dct = htobe32(side->peer->qps[DATAGRAM].number | MLX5_EXTENDED_UD_AV),
		.grh_gid_fl = htobe32((uint32_t)side->end->address.sgid_index << 20),
		.rlid = htobe16(side->peer->address.dlid),
	};

	memcpy(vector.rgid, side->peer->address.dgid, sizeof(vector.rgid));
	add(segments, &vector, sizeof(vector));
}

static void add_operands(struct segments *segments, const struct side *side, uint8_t opcode)
{
	if (side->kind == DATAGRAM) {
		add_destination(segments, side);
	} else if (opcode == MLX5_OPCODE_UMR) {
		ADD(segments, mlx5_wqe_umr_ctrl_seg, .flags = MLX5_WQE_UMR_CTRL_FLAG_INLINE);
		ADD(segments, mlx5_wqe_mkey_context_seg, .len = htobe64(REGION_SIZE));
	} else if (opcode < MLX5_OPCODE_SEND || opcode >= MLX5_OPCODE_RDMA_READ) {
		ADD(segments, mlx5_wqe_raddr_seg, htobe64(REGION_ADDRESS),
		    htobe32(side->peer->key));
	}
	if (opcode == MLX5_OPCODE_ATOMIC_CS || opcode == MLX5_OPCODE_ATOMIC_FA)
		ADD(segments, mlx5_wqe_atomic_seg, .swap_add = htobe64(1));
}

static void send_on_mlx5(const struct side *side, struct input *input)
{
	static const uint8_t opcodes[] = {
		MLX5_OPCODE_RDMA_WRITE, MLX5_OPCODE_RDMA_WRITE_IMM,
		MLX5_OPCODE_SEND,	MLX5_OPCODE_SEND_IMM,
		MLX5_OPCODE_RDMA_READ,	MLX5_OPCODE_ATOMIC_CS,
		MLX5_OPCODE_ATOMIC_FA,	MLX5_OPCODE_NOP,
		MLX5_OPCODE_UMR,
	};
	const uint8_t opcode = opcodes[take_byte(input) % ARRAY_SIZE(opcodes)];
	struct mlx5_wqe_ctrl_seg control = { .opmod_idx_opcode = htobe32(opcode),
					     .fm_ce_se = MLX5_WQE_CTRL_CQ_UPDATE,
					     .imm = htobe32(side->end->window_key) };
	struct segments segments = { .len = sizeof(control) };

	add_operands(&segments, side, opcode);
	add_pointer(&segments, side, input);
	control.qpn_ds = htobe32(side->qp->number << 8 | segments.len / sizeof(control));
	memcpy(segments.bytes, &control, sizeof(control));
	patch(input, segments.bytes, segments.len);
	post_to_mlx5(&side->qp->sends, &segments);
	ring_mlx5(side, MLX5_SEND_REGISTER);
}

static void receive_on_mlx5(const struct side *side, struct input *input)
{
	const uint16_t next = be32toh(*side->qp->receives.record) + 1;
	struct segments segments = { 0 };

	if (side->kind == WITH_SRQ)
		ADD(&segments, mlx5_wqe_srq_next_seg, .next_wqe_index = htobe16(next));
	add_pointer(&segments, side, input);
	ADD(&segments, mlx5_wqe_data_seg, .lkey = htobe32(MLX5_INVALID_LKEY));
	patch(input, segments.bytes, MLX5_SEND_WQE_BB);
	post_to_mlx5(&side->qp->receives, &segments);
}

/* Steps. */

static void post_send(const struct side *side, struct input *input)
{
	if (is_rxe(side))
		send_on_rxe(side, input);
	else
		send_on_mlx5(side, input);
}

static void post_receive(const struct side *side, struct input *input)
{
	if (is_rxe(side))
		receive_on_rxe(side, input);
	else
		receive_on_mlx5(side, input);
}

static void poll_cq(const struct side *side, struct input *input)
{
	const struct queue *cq = &side->end->completions;

	if (is_rxe(side))
		((struct rxe_queue_buf *)cq->entries)->consumer_index += take_byte(input);
	else
		*cq->record = htobe32(be32toh(*cq->record) + take_byte(input));
}

static void arm(const struct side *side, struct input *input)
{
	const struct ib_uverbs_req_notify_cq request = { side->end->cq, take_byte(input) };

	if (is_rxe(side)) {
		endpoint_command(side->end, IB_USER_VERBS_CMD_REQ_NOTIFY_CQ, &request,
				 sizeof(request));
		return;
	}
	side->end->completions.record[1] = *side->end->completions.record ^
		htobe32(request.solicited_only << 24);
	ring_mlx5(side, MLX5_CQ_DOORBELL);
}

/* Changes the indices of a queue, or its first entries. */
static void scribble(const struct side *side, struct input *input)
{
	const struct queue queues[] = { side->qp->sends, side->qp->receives,
					side->end->completions };
	const struct queue *queue = &queues[take_byte(input) % ARRAY_SIZE(queues)];

	patch(input, queue->record, sizeof(*queue->record));
	patch(input, queue->entries, (size_t)QUEUE_ENTRIES * MLX5_SEND_WQE_BB);
}

static void change_state(const struct side *side, struct input *input)
{
	endpoint_set_state(side->end, side->kind, take_byte(input) % (IBV_QPS_ERR + 1));
}

static void reconnect(const struct side *side, struct input *input)
{
	endpoint_set_state(side->end, side->kind, IBV_QPS_RESET);
	*side->qp->sends.record = 0;
	endpoint_connect(side->end, side->peer, side->kind);
}

static void step_engine(const struct side *side, struct input *input)
{
	run_engine(take_byte(input) * NS_PER_S);
}

static void act(const struct side *side, struct input *input)
{
	program_disturb(take_byte(input));
}

static void (*const steps[STEPS])(const struct side *side, struct input *input) = {
	[STEP_SEND] = post_send,
	[STEP_RECEIVE] = post_receive,
	[STEP_ENGINE] = step_engine,
	[STEP_POLL] = poll_cq,
	[STEP_ARM] = arm,
	[STEP_SCRIBBLE] = scribble,
	[STEP_STATE] = change_state,
	[STEP_RECONNECT] = reconnect,
	[STEP_ACTION] = act,
};

/* The pages of rxe's rings go with their device. */
static bool has_rings(const struct side *side)
{
	const struct uverbs_file *file =
		container_of(program.files[side->end->fd], struct uverbs_file, file);

	return file->context.dev;
}

static void check_untouched(uint64_t address, size_t len)
{
	static const uint8_t zeros[2 * GUARD_SIZE];

	REQUIRE(memcmp(program_bytes(address), zeros, len) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct endpoint ends[PROGRAM_FILES];
	struct input input = { data, size };

	program_start(host_text);
	memset(program_bytes(REGION_ADDRESS), 0x55, REGION_SIZE);
	for (int fd = 0; fd < PROGRAM_FILES; fd++)
		REQUIRE(endpoint_open(&ends[fd], fd, take_byte(&input) % DEVICES));
	for (size_t kind = 0; kind < QP_KINDS; kind++) {
		bool connected = endpoint_connect(&ends[0], &ends[1], kind);

		connected &= endpoint_connect(&ends[1], &ends[0], kind);
		REQUIRE(connected || ends[0].address.is_global != ends[1].address.is_global);
	}
	while (input.left) {
		const uint8_t choice = take_byte(&input);
		const size_t fd = choice >> 7, kind = choice >> 5 & 3;
		const struct side side = { &ends[fd], &ends[1 - fd], kind, &ends[fd].qps[kind] };

		if (has_rings(&side))
			steps[(choice & 0x1f) % STEPS](&side, &input);
	}
	run_engine(0);
	check_untouched(REGION_ADDRESS - GUARD_SIZE, GUARD_SIZE);
	check_untouched(READ_ONLY_ADDRESS, (size_t)2 * GUARD_SIZE);
	program_end();
	return 0;
}
