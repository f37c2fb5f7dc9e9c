/*
 * The limits of each driver's adapters, for a device whose description leaves them out. The head of
 * each model says where its values are from.
 *
 * Only mlx5 and rxe have memory windows here, and no device claims IBV_ATOMIC_GLOB.
 */
#include "model/verbs_config.h"

#include <rdma/ib_user_ioctl_verbs.h>

#include "base/base.h"

#define KI (1U << 10)
#define MI (1U << 20)
#define GI (1U << 30)
#define WORD sizeof(uint32_t)
#define ATOMIC_HCA 1

_Static_assert(sizeof(struct verbs_limits) / WORD <= 32, "a bit of `given` for each word");

/* clang-format off */
static const struct verbs_limits mlx5_limits = {
	.max_mr_size = UINT64_MAX, .max_pd = 8 * MI, .max_mr = 16 * MI, .max_mw = 16 * MI,
	.max_ah = INT32_MAX,
	.max_cq = 16 * MI, .max_cqe = 4 * MI - 1, .num_comp_vectors = 63,
	.max_qp = 128 * KI, .max_qp_wr = 32 * KI, .max_sge = 30, .max_sge_rd = 30,
	.max_inline_data = 1024,
	.max_qp_rd_atom = 16, .max_qp_init_rd_atom = 16, .atomic_cap = ATOMIC_HCA,
	.max_srq = 8 * MI, .max_srq_wr = 32 * KI - 1, .max_srq_sge = 31,
	.max_mcast_grp = 2 * MI, .max_mcast_qp_attach = 240,
	.max_total_mcast_qp_attach = 240 * 2 * MI,
	.max_msg_sz = GI,
};

static const struct verbs_limits mlx4_limits = {
	.max_mr_size = UINT64_MAX, .max_pd = 32764, .max_mr = 524032, .max_ah = INT32_MAX,
	.max_cq = 65408, .max_cqe = 4 * MI - 1, .num_comp_vectors = 16,
	.max_qp = 131000, .max_qp_wr = 16351, .max_sge = 32, .max_sge_rd = 30,
	.max_inline_data = 1024,
	.max_qp_rd_atom = 16, .max_qp_init_rd_atom = 128, .atomic_cap = ATOMIC_HCA,
	.max_srq = 65472, .max_srq_wr = 16383, .max_srq_sge = 31,
	.max_mcast_grp = 8 * KI, .max_mcast_qp_attach = 248,
	.max_total_mcast_qp_attach = 248 * 8 * KI,
	.max_msg_sz = GI,
};

static const struct verbs_limits bnxt_re_limits = {
	.max_mr_size = UINT64_C(1) << 39, .max_pd = 64 * KI, .max_mr = 256 * KI, .max_ah = 64 * KI,
	.max_cq = 64 * KI, .max_cqe = MI - 1, .num_comp_vectors = 8,
	.max_qp = 64 * KI, .max_qp_wr = 65407, .max_sge = 6, .max_sge_rd = 6,
	.max_inline_data = 96,
	.max_qp_rd_atom = 126, .max_qp_init_rd_atom = 126,
	.max_srq = 8 * KI, .max_srq_wr = 65534, .max_srq_sge = 6,
	.max_msg_sz = GI,
};

static const struct verbs_limits irdma_limits = {
	.max_mr_size = UINT64_C(1) << 45, .max_pd = 262141, .max_mr = 4194301, .max_ah = 128 * KI,
	.max_cq = 8189, .max_cqe = 1048574, .num_comp_vectors = 8,
	.max_qp = 4092, .max_qp_wr = 4063, .max_sge = 13, .max_sge_rd = 13,
	.max_inline_data = 101,
	.max_qp_rd_atom = 127, .max_qp_init_rd_atom = 255,
	.max_mcast_grp = 4 * KI, .max_mcast_qp_attach = 8, .max_total_mcast_qp_attach = 32 * KI,
	.max_msg_sz = INT32_MAX,
};

static const struct verbs_limits efa_limits = {
	.max_mr_size = UINT64_C(96) * GI, .max_pd = 256, .max_mr = 256 * KI, .max_ah = 16 * KI,
	.max_cq = 512, .max_cqe = 32 * KI, .num_comp_vectors = 32,
	.max_qp = 256, .max_qp_wr = 4 * KI, .max_sge = 2, .max_sge_rd = 1,
	.max_inline_data = 32,
	.max_msg_sz = 8928,
};

static const struct verbs_limits hfi1_limits = {
	.max_mr_size = UINT64_MAX, .max_pd = 0xffff, .max_mr = 64 * KI, .max_ah = 0xffff,
	.max_cq = 0x1ffff, .max_cqe = 0x2fffff, .num_comp_vectors = 8,
	.max_qp = 32 * KI, .max_qp_wr = 0x3fff, .max_sge = 96, .max_sge_rd = 96,
	.max_inline_data = 1024,
	.max_qp_rd_atom = 16, .max_qp_init_rd_atom = 255, .atomic_cap = ATOMIC_HCA,
	.max_srq = KI, .max_srq_wr = 0x1ffff, .max_srq_sge = 128,
	.max_mcast_grp = 16 * KI, .max_mcast_qp_attach = 16, .max_total_mcast_qp_attach = 256 * KI,
	.max_msg_sz = 2 * GI,
};

static const struct verbs_limits rxe_limits = {
	.max_mr_size = UINT64_MAX, .max_pd = MI, .max_mr = 524287, .max_mw = 524287,
	.max_ah = 32767,
	.max_cq = MI, .max_cqe = 32767, .num_comp_vectors = 1,
	.max_qp = 1048560, .max_qp_wr = MI, .max_sge = 32, .max_sge_rd = 32,
	.max_inline_data = 512,
	.max_qp_rd_atom = 128, .max_qp_init_rd_atom = 128, .atomic_cap = ATOMIC_HCA,
	.max_srq = 917503, .max_srq_wr = MI, .max_srq_sge = 27,
	.max_mcast_grp = 8 * KI, .max_mcast_qp_attach = 56,
	.max_total_mcast_qp_attach = 56 * 8 * KI,
	.max_msg_sz = 2 * GI,
};

static const struct verbs_limits siw_limits = {
	.max_mr_size = UINT64_MAX, .max_pd = 100 * KI, .max_mr = 1000 * KI,
	.max_cq = 100 * KI, .max_cqe = 3200 * KI, .num_comp_vectors = 1,
	.max_qp = 100 * KI, .max_qp_wr = 32 * KI, .max_sge = 6, .max_sge_rd = 1,
	.max_inline_data = 80,
	.max_qp_rd_atom = 128, .max_qp_init_rd_atom = 128,
	.max_srq = 100 * KI, .max_srq_wr = 320 * KI, .max_srq_sge = 6,
	.max_msg_sz = UINT32_MAX,
};
/* clang-format on */

/* A driver that is not listed gets the limits of mlx5. */
static const struct verbs_limits *const limits_by_driver[] = {
	[RDMA_DRIVER_MLX4] = &mlx4_limits,   [RDMA_DRIVER_BNXT_RE] = &bnxt_re_limits,
	[RDMA_DRIVER_IRDMA] = &irdma_limits, [RDMA_DRIVER_EFA] = &efa_limits,
	[RDMA_DRIVER_HFI1] = &hfi1_limits,   [RDMA_DRIVER_RXE] = &rxe_limits,
	[RDMA_DRIVER_SIW] = &siw_limits,
};

void verbs_config_give(struct verbs_config *config, size_t offset, const void *value, size_t size)
{
	memcpy((char *)&config->limits + offset, value, size);
	for (size_t at = offset; at < offset + size; at += WORD)
		config->given |= BIT(at / WORD);
}

void verbs_config_fill(struct verbs_config *config, uint32_t driver_id)
{
	const struct verbs_limits *usual = &mlx5_limits;

	if (driver_id < ARRAY_SIZE(limits_by_driver) && limits_by_driver[driver_id])
		usual = limits_by_driver[driver_id];
	for (size_t at = 0; at < sizeof(*usual); at += WORD)
		if (!(config->given & BIT(at / WORD)))
			memcpy((char *)&config->limits + at, (const char *)usual + at, WORD);
}
