/*
 * The send queue of an mlx5 QP. A request fills one or more blocks of 64 bytes: a control segment,
 * the segments that its opcode needs, and then its data or pointers to it. All is big-endian.
 */
#include "core/verbs/engine.h"
#include "views/uverbs/providers/mlx5.h"

#define INLINE_LENGTH_MASK 0x3ff
#define LONGEST_SGE (UINT32_C(1) << 31) /* a pointer's length of 0 stands for it */
#define ADDRESS_HAS_GRH BIT(30)
#define FLOW_LABEL_MASK 0xfffff

_Static_assert(MLX5_SEND_BYTES_MAX <= WORK_INLINE_MAX, "any inline data fits");
_Static_assert(MLX5_SEND_BYTES_MAX / MLX5_SEGMENT <= WORK_SGES_MAX, "any list of pointers fits");

/* What is left of a request. */
struct segments {
	const uint8_t *next;
	size_t len;
};

static const struct {
	enum work_opcode opcode;
	enum work_extra extra;
} opcodes[] = {
	[MLX5_OPCODE_NOP] = { WORK_NOTHING, EXTRA_NONE },
	[MLX5_OPCODE_SEND] = { WORK_SEND, EXTRA_NONE },
	[MLX5_OPCODE_SEND_IMM] = { WORK_SEND, EXTRA_IMMEDIATE },
	[MLX5_OPCODE_SEND_INVAL] = { WORK_SEND, EXTRA_INVALIDATE },
	[MLX5_OPCODE_RDMA_WRITE] = { WORK_WRITE, EXTRA_NONE },
	[MLX5_OPCODE_RDMA_WRITE_IMM] = { WORK_WRITE, EXTRA_IMMEDIATE },
	[MLX5_OPCODE_RDMA_READ] = { WORK_READ, EXTRA_NONE },
	[MLX5_OPCODE_ATOMIC_CS] = { WORK_COMPARE_SWAP, EXTRA_NONE },
	[MLX5_OPCODE_ATOMIC_FA] = { WORK_FETCH_ADD, EXTRA_NONE },
	[MLX5_OPCODE_UMR] = { WORK_BIND_WINDOW, EXTRA_NONE },
};

static const struct {
	uint8_t native;
	uint32_t access;
} window_rights[] = {
	{ MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_LOCAL_WRITE, IBV_ACCESS_LOCAL_WRITE },
	{ MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_READ, IBV_ACCESS_REMOTE_READ },
	{ MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_WRITE, IBV_ACCESS_REMOTE_WRITE },
	{ MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_ATOMIC, IBV_ACCESS_REMOTE_ATOMIC },
};

/* This, and each function that reads a part of a request, returns false if the part is bad. */
static bool take(struct segments *segments, void *part, size_t len)
{
	if (len > segments->len)
		return false;
	memcpy(part, segments->next, len);
	segments->next += len;
	segments->len -= len;
	return true;
}

static bool is_on_ethernet(const struct verbs_qp *qp)
{
	const struct rdmasim_port *port = verbs_qp_port(qp);

	return port && protocol_is_roce(port->fixed.protocol);
}

/* An address vector has only its first segment, unless that says otherwise. */
static bool read_destination(struct segments *segments, const struct verbs_qp *qp,
			     struct send_work *work)
{
	struct mlx5_wqe_av vector = { 0 };
	struct ibv_ah_attr *path = &work->path;

	if (!take(segments, &vector, MLX5_SEGMENT))
		return false;

	bool is_whole = be32toh(vector.dqp_dct) & MLX5_EXTENDED_UD_AV;

	if (is_whole &&
	    !take(segments, (uint8_t *)&vector + MLX5_SEGMENT, sizeof(vector) - MLX5_SEGMENT))
		return false;

	uint32_t route = be32toh(vector.grh_gid_fl);

	work->remote_qpn = be32toh(vector.dqp_dct) & MLX5_NUMBER_MASK;
	work->remote_qkey = be32toh(vector.key.qkey.qkey);
	path->grh.flow_label = route & FLOW_LABEL_MASK;
	path->grh.sgid_index = route >> 20 & 0xff;
	path->grh.hop_limit = vector.hop_limit;
	path->grh.traffic_class = vector.tclass;
	memcpy(path->grh.dgid.raw, vector.rgid, sizeof(vector.rgid));
	if (is_on_ethernet(qp)) {
		path->is_global = true;
		path->sl = vector.stat_rate_sl >> 1 & 0x7;
		return is_whole;
	}
	path->is_global = (route & ADDRESS_HAS_GRH) != 0;
	path->sl = vector.stat_rate_sl & 0xf;
	path->dlid = be16toh(vector.rlid);
	path->src_path_bits = vector.fl_mlid & 0x7f;
	return true;
}

static bool read_remote_address(struct segments *segments, struct send_work *work)
{
	struct mlx5_wqe_raddr_seg remote;

	if (!take(segments, &remote, sizeof(remote)))
		return false;
	work->remote_address = be64toh(remote.raddr);
	work->rkey = be32toh(remote.rkey);
	return true;
}

static bool read_operands(struct segments *segments, struct send_work *work)
{
	struct mlx5_wqe_atomic_seg operands;

	if (!take(segments, &operands, sizeof(operands)))
		return false;
	if (work->opcode == WORK_FETCH_ADD) {
		work->compare_add = be64toh(operands.swap_add);
	} else {
		work->compare_add = be64toh(operands.compare);
		work->swap = be64toh(operands.swap_add);
	}
	return true;
}

/* Inline data follows its length, and is padded to whole segments. It must precede any pointer. */
static bool read_inline_data(struct segments *segments, uint32_t len, struct send_work *work)
{
	uint8_t padding[MLX5_SEGMENT];

	if (work->sge_count || !take(segments, work->inline_data + work->inline_len, len))
		return false;
	work->inline_len += len;
	return take(segments, padding, segments->len % MLX5_SEGMENT);
}

static bool read_pointer(struct segments *segments, uint32_t len, struct send_work *work)
{
	uint32_t lkey;
	uint64_t address;

	if (!take(segments, &lkey, sizeof(lkey)) || !take(segments, &address, sizeof(address)))
		return false;
	work->sges[work->sge_count++] = (struct ibv_sge){ .addr = be64toh(address),
							  .length = len ? len : LONGEST_SGE,
							  .lkey = be32toh(lkey) };
	return true;
}

static bool read_data(struct segments *segments, struct send_work *work)
{
	bool good = true;
	uint32_t big_endian;

	while (good && take(segments, &big_endian, sizeof(big_endian))) {
		uint32_t len = be32toh(big_endian);

		if (len & MLX5_INLINE_SEG)
			good = read_inline_data(segments, len & INLINE_LENGTH_MASK, work);
		else
			good = read_pointer(segments, len, work);
	}
	return good;
}

/* One opcode rewrites a memory key. The library binds, unbinds and invalidates windows with it. */
static bool read_key_change(struct segments *segments, uint32_t key, struct send_work *work)
{
	struct mlx5_wqe_umr_ctrl_seg change;
	struct mlx5_wqe_mkey_context_seg window;
	struct mlx5_wqe_umr_klm_seg target;
	struct verbs_bind *bind = &work->bind;

	if (!take(segments, &change, sizeof(change)) || !take(segments, &window, sizeof(window)))
		return false;
	bind->mw_key = key;
	bind->new_key = (key & ~0xffU) | (be32toh(window.qpn_mkey) & 0xff);
	if (window.free & MLX5_WQE_MKEY_CONTEXT_FREE) {
		if (change.flags & MLX5_WQE_UMR_CTRL_FLAG_CHECK_QPN) {
			work->opcode = WORK_INVALIDATE;
			work->extra_value = key;
		}
		return true;
	}
	if (!(change.flags & MLX5_WQE_UMR_CTRL_FLAG_INLINE) ||
	    !take(segments, &target, sizeof(target)))
		return false;
	bind->mr_key = be32toh(target.mkey);
	bind->address = be64toh(target.address);
	bind->length = be64toh(window.len);
	for (size_t i = 0; i < ARRAY_SIZE(window_rights); i++)
		if (window.access_flags & window_rights[i].native)
			bind->access |= window_rights[i].access;
	if (window.start_addr == target.address)
		return true;
	bind->access |= IBV_ACCESS_ZERO_BASED;
	return window.start_addr == 0;
}

static bool read_request(struct segments *segments, const struct verbs_qp *qp,
			 struct send_work *work)
{
	struct mlx5_wqe_ctrl_seg control;

	if (!take(segments, &control, sizeof(control)) ||
	    work->native_opcode >= ARRAY_SIZE(opcodes))
		return false;
	work->opcode = opcodes[work->native_opcode].opcode;
	work->extra = opcodes[work->native_opcode].extra;
	work->signaled = control.fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE;
	work->solicited = control.fm_ce_se & MLX5_WQE_CTRL_SOLICITED;
	if (work->extra == EXTRA_IMMEDIATE)
		work->extra_value = control.imm;
	else if (work->extra == EXTRA_INVALIDATE)
		work->extra_value = be32toh(control.imm);

	switch (work->opcode) {
	case WORK_NOTHING:
		return true;
	case WORK_SEND:
		if (qp->type == IBV_QPT_UD && !read_destination(segments, qp, work))
			return false;
		return read_data(segments, work);
	case WORK_WRITE:
	case WORK_READ:
		return read_remote_address(segments, work) && read_data(segments, work);
	case WORK_COMPARE_SWAP:
	case WORK_FETCH_ADD:
		return read_remote_address(segments, work) && read_operands(segments, work) &&
			read_data(segments, work);
	case WORK_BIND_WINDOW:
		return read_key_change(segments, be32toh(control.imm), work);
	default:
		return false;
	}
}

void mlx5_note_sends(struct verbs_qp *qp, uint32_t record)
{
	struct mlx5_qp *rings = qp->object.rings;

	/* The library clears the record only after the QP has entered RESET. */
	if (qp->attr.qp_state == IBV_QPS_RESET || rings->sends.producer == (uint16_t)record)
		return;
	rings->sends.producer = record;
	engine_ring(qp);
}

/* As on an adapter, a request is seen only after a doorbell. So an empty queue costs nothing. */
bool mlx5_peek_send(struct verbs_qp *qp, struct send_work *work)
{
	struct mlx5_qp *rings = qp->object.rings;
	struct mlx5_ring *ring = &rings->sends;
	const void *first_block = mlx5_ring_peek(ring, 1);
	struct mlx5_wqe_ctrl_seg control;

	if (!first_block)
		return false;
	memcpy(&control, first_block, sizeof(control));

	struct segments segments = { .len = (size_t)(be32toh(control.qpn_ds) & 0xff) *
					     MLX5_SEGMENT };
	uint32_t blocks = howmany(segments.len, MLX5_SEND_WQE_BB);

	memset(work, 0, offsetof(struct send_work, sges));
	work->id = ring->consumer;
	work->native_opcode = be32toh(control.opmod_idx_opcode) & 0xff;
	work->slots = MIN(MAX(blocks, 1), mlx5_ring_posted(ring));
	if (segments.len <= MLX5_SEND_BYTES_MAX)
		segments.next = mlx5_ring_peek(ring, blocks);
	if (!segments.next || !read_request(&segments, qp, work))
		work->opcode = WORK_MALFORMED;
	return true;
}

void mlx5_pop_send(struct verbs_qp *qp, const struct send_work *work)
{
	struct mlx5_qp *rings = qp->object.rings;

	mlx5_ring_pop(&rings->sends, work->slots);
}
