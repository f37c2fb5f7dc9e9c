/*
 * The mlx5 provider: contexts, QPs and the table of its functions. It is an adapter whose firmware
 * has no DEVX, and it claims none of the offloads that it lacks. The checks follow Linux 6.12,
 * drivers/infiniband/hw/mlx5.
 */
#include "views/uverbs/providers/mlx5.h"

#include "core/verbs/query.h"

#define QP_TABLE_SIZE (1U << 17)
#define FIXED_REGISTERS_MAX 512
#define REGISTERS_PER_UAR 2
#define LOG_UAR_SIZE 12
#define CACHE_LINE 64
#define SEND_BYTES_AHEAD 2048
#define RECEIVE_BYTES_AHEAD 1024

_Static_assert(SEND_BYTES_AHEAD >= MLX5_SEND_BYTES_MAX, "a whole request is copied");
_Static_assert(RECEIVE_BYTES_AHEAD >= MLX5_RECEIVE_BYTES_MAX, "a whole request is copied");

/* Contexts. */

static int check_context_request(const struct driver_data *data, uint32_t registers)
{
	const struct mlx5_ib_alloc_ucontext_req_v2 *in = data->in;

	if (data->in_len != sizeof(struct mlx5_ib_alloc_ucontext_req) &&
	    data->in_len < offsetof(struct mlx5_ib_alloc_ucontext_req_v2, max_cqe_version))
		return -EINVAL;
	if (in->flags & ~MLX5_IB_ALLOC_UCTX_DEVX || in->comp_mask || in->reserved0 ||
	    in->reserved1 || in->reserved2)
		return -EOPNOTSUPP;
	if (in->num_low_latency_bfregs > registers - 1 || in->flags & MLX5_IB_ALLOC_UCTX_DEVX)
		return -EINVAL;
	if (in->lib_caps & MLX5_LIB_CAP_DYN_UAR)
		return 0;
	if (!registers)
		return -EINVAL;
	return registers > FIXED_REGISTERS_MAX ? -ENOMEM : 0;
}

/*
 * Fills the page by which the library turns a completion's timestamp into the time of day. The
 * two are the same here, so the page never changes.
 */
static int share_clock(struct uverbs_file *file)
{
	struct mlx5_state *state = file->state;
	size_t len = sysconf(_SC_PAGESIZE);
	uint64_t offset = (uint64_t)(MLX5_IB_MMAP_CLOCK_INFO << 8 | MLX5_IB_CLOCK_INFO_V1) * len;
	struct mlx5_ib_clock_info *clock = file->file.carrier_ops->map(&file->file, offset, len);

	if (!clock)
		return -ENOMEM;
	*clock = (struct mlx5_ib_clock_info){ .mult = 1,
					      .mask = UINT64_MAX,
					      .overflow_period = INT64_MAX };
	state->clock = (struct shared_pages){ clock, offset, len };
	return 0;
}

static void close_context(struct uverbs_file *file)
{
	struct mlx5_state *state = file->state;

	mlx5_free_uars(file);
	uverbs_unshare(file, &state->clock);
	*state = (struct mlx5_state){ 0 };
}

/* The library rounds an SRQ up to a power of two, and that size less one must be allowed. */
static uint32_t largest_srq(const struct rdmasim_device *dev)
{
	uint64_t entries = (uint64_t)verbs_limits_of(dev)->max_srq_wr + 1;

	return MIN(round_up_to_power(entries + 1) / 2, MLX5_RING_MAX);
}

static int get_context(struct driver_data *data)
{
	const struct mlx5_ib_alloc_ucontext_req_v2 *in = data->in;
	struct mlx5_ib_alloc_ucontext_resp *out = data->out;
	struct uverbs_file *file = data->file;
	struct mlx5_state *state = file->state;
	uint32_t registers = in->total_num_bfregs + in->total_num_bfregs % REGISTERS_PER_UAR;
	int ret = check_context_request(data, registers);

	if (ret < 0)
		return ret;
	if (file->context.memory)
		return -EINVAL;

	close_context(file); /* An earlier try may have failed after this function. */
	ret = share_clock(file);
	if (ret == 0 && !(in->lib_caps & MLX5_LIB_CAP_DYN_UAR))
		ret = mlx5_add_fixed_uar(file);
	if (ret < 0)
		return ret;
	state->cqe_version = MIN(in->max_cqe_version, 1);
	*out = (struct mlx5_ib_alloc_ucontext_resp){
		.qp_tab_size = QP_TABLE_SIZE,
		.bf_reg_size = MLX5_REGISTER_BYTES,
		.tot_bfregs = state->has_fixed_uar ? registers : 0,
		.cache_line_size = CACHE_LINE,
		.max_sq_desc_sz = MLX5_SEND_BYTES_MAX,
		.max_rq_desc_sz = MLX5_RECEIVE_BYTES_MAX,
		.max_send_wqebb = MLX5_RING_MAX,
		.max_recv_wr = MLX5_RING_MAX,
		.max_srq_recv_wr = largest_srq(file->context.dev),
		.num_ports = file->context.dev->port_count,
		.response_length = MIN(data->out_len, sizeof(*out)),
		.cqe_version = state->cqe_version,
		.cmds_supp_uhw = MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE |
			MLX5_USER_CMDS_SUPP_UHW_CREATE_AH,
		.clock_info_versions = BIT(MLX5_IB_CLOCK_INFO_V1),
		.log_uar_size = LOG_UAR_SIZE,
		.num_uars_per_page = 1,
	};
	return 0;
}

static int query_device(struct driver_data *data)
{
	struct mlx5_ib_query_device_resp *out = data->out;

	if (data->out_len && data->out_len < offsetof(struct mlx5_ib_query_device_resp, tso_caps))
		return -EINVAL;
	out->response_length = MIN(data->out_len, sizeof(*out));
	out->flags = MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_PAD;
	return 0;
}

static int alloc_pd(struct driver_data *data, struct verbs_pd *pd)
{
	struct mlx5_ib_alloc_pd_resp *out = data->out;

	out->pdn = mlx5_number_of(&pd->object);
	return 0;
}

/* The library asks only on RoCE, to learn the peer's MAC address. Messages go by GID alone here. */
static int create_ah(struct driver_data *data, struct verbs_ah *ah)
{
	struct mlx5_ib_create_ah_resp *out = data->out;
	const struct rdmasim_port *port = device_port(data->file->context.dev, ah->attr.port_num);
	size_t len = offsetof(struct mlx5_ib_create_ah_resp, reserved);

	if (!port || !protocol_is_roce(port->fixed.protocol))
		return 0;
	if (data->out_len < len)
		return -EINVAL;
	out->response_length = len;
	return 0;
}

/* QPs. */

static bool is_ring_size(uint32_t count)
{
	return count <= MLX5_RING_MAX && (count & (count - 1)) == 0;
}

static int check_qp_request(const struct driver_data *data, const struct verbs_qp *qp)
{
	const struct mlx5_ib_create_qp *in = data->in;
	const struct mlx5_state *state = data->file->state;
	/* Scattering into a completion is the adapter's choice, and this one never chooses it. */
	uint32_t served = MLX5_QP_FLAG_SIGNATURE | MLX5_QP_FLAG_SCATTER_CQE |
		MLX5_QP_FLAG_ALLOW_SCATTER_CQE | MLX5_QP_FLAG_UAR_PAGE_INDEX |
		MLX5_QP_FLAG_BFREG_INDEX;

	if (data->in_len < offsetof(struct mlx5_ib_create_qp, uidx))
		return -EINVAL;
	if (in->flags & ~served)
		return -EOPNOTSUPP;
	/* A context with a fixed UAR is told that it can have no further registers. */
	if (in->flags & MLX5_QP_FLAG_BFREG_INDEX ||
	    (!(in->flags & MLX5_QP_FLAG_UAR_PAGE_INDEX) && !state->has_fixed_uar))
		return -EINVAL;
	if ((state->cqe_version && in->uidx >= MLX5_NUMBER_MASK) || !is_ring_size(in->sq_wqe_count))
		return -EINVAL;
	if (qp->srq || !in->rq_wqe_count)
		return 0;
	if (!is_ring_size(in->rq_wqe_count) || in->rq_wqe_shift >= 32 ||
	    BIT(in->rq_wqe_shift) < MLX5_SEGMENT || BIT(in->rq_wqe_shift) > MLX5_RECEIVE_BYTES_MAX)
		return -EINVAL;
	return 0;
}

/* One buffer holds the receive queue and then the send queue, and their records are likewise. */
static int lay_out_queues(const struct mlx5_ib_create_qp *in, struct verbs_qp *qp)
{
	struct address_space *memory = qp->object.memory;
	struct mlx5_qp *rings = qp->object.rings;
	uint32_t receives = qp->srq ? 0 : in->rq_wqe_count;
	uint32_t stride = receives ? BIT(in->rq_wqe_shift) : 0;
	size_t receive_bytes = (size_t)receives * stride;
	size_t bytes = receive_bytes + (size_t)in->sq_wqe_count * MLX5_SEND_WQE_BB;

	rings->receives = (struct mlx5_ring){ .memory = memory,
					      .buffer = in->buf_addr,
					      .record = in->db_addr,
					      .count = receives,
					      .stride = stride };
	rings->sends = (struct mlx5_ring){ .memory = memory,
					   .buffer = in->buf_addr + receive_bytes,
					   .record = in->db_addr + sizeof(uint32_t),
					   .count = in->sq_wqe_count,
					   .stride = MLX5_SEND_WQE_BB };

	int ret = mlx5_check_memory(memory, (struct memory_range){ in->buf_addr, bytes },
				    in->db_addr);

	if (ret == 0)
		ret = mlx5_ring_init(&rings->receives, RECEIVE_BYTES_AHEAD);
	if (ret == 0)
		ret = mlx5_ring_init(&rings->sends, SEND_BYTES_AHEAD);
	return ret;
}

/* The response stays zero, which gives a QP of a fixed UAR the first register. */
static int create_qp(struct driver_data *data, struct verbs_qp *qp)
{
	const struct mlx5_ib_create_qp *in = data->in;
	int ret = check_qp_request(data, qp);

	if (ret < 0)
		return ret;

	struct mlx5_qp *rings = calloc(1, sizeof(*rings));

	if (!rings)
		return -ENOMEM;
	qp->object.rings = rings;
	rings->user_index = in->uidx;
	rings->has_signatures = in->flags & MLX5_QP_FLAG_SIGNATURE;
	ret = lay_out_queues(in, qp);
	if (ret < 0)
		return ret;

	qp->attr.cap.max_recv_wr = rings->receives.count;
	qp->attr.cap.max_recv_sge = rings->receives.stride / MLX5_SEGMENT;
	if (rings->has_signatures && rings->receives.count)
		qp->attr.cap.max_recv_sge--;

	rings->bell = (struct mlx5_bell){ .object = &qp->object, .record = rings->sends.record };
	return mlx5_attach_bell(&rings->bell,
				in->flags & MLX5_QP_FLAG_UAR_PAGE_INDEX ? in->bfreg_index : 0);
}

static void reset_qp(struct verbs_qp *qp)
{
	struct mlx5_qp *rings = qp->object.rings;

	mlx5_ring_reset(&rings->sends);
	mlx5_ring_reset(&rings->receives);
}

static void release_qp(struct verbs_object *object)
{
	struct mlx5_qp *rings = object->rings;

	mlx5_detach_bell(&rings->bell);
	mlx5_ring_free(&rings->sends);
	mlx5_ring_free(&rings->receives);
}

static void release(struct verbs_object *object)
{
	if (!object->rings)
		return;
	if (object->kind == VERBS_QP)
		release_qp(object);
	else if (object->kind == VERBS_CQ)
		mlx5_release_cq(object);
	else if (object->kind == VERBS_SRQ)
		mlx5_release_srq(object);
	free(TAKE(object->rings));
}

const struct provider mlx5_provider = {
	.driver_id = RDMA_DRIVER_MLX5,
	.state_size = sizeof(struct mlx5_state),
	.rings = {
		.peek_send = mlx5_peek_send,
		.pop_send = mlx5_pop_send,
		.take_receive = mlx5_take_receive,
		.count_receives = mlx5_count_receives,
		.complete = mlx5_complete,
		.poll_doorbells = mlx5_poll_doorbells,
		.reset = reset_qp,
		.release = release,
		.has_send_queue_error = true,
	},
	.methods = mlx5_uar_methods,
	.get_context = get_context,
	.close = close_context,
	.query_device = query_device,
	.alloc_pd = alloc_pd,
	.create_ah = create_ah,
	.create_cq = mlx5_create_cq,
	.create_srq = mlx5_create_srq,
	.create_qp = create_qp,
	.resize_cq = mlx5_resize_cq,
};
