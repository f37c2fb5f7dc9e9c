/*
 * What each of the kernel's drivers takes and refuses. A device is known by the id that its driver
 * gives to libibverbs. Observable behaviour follows Linux 6.12, drivers/infiniband/hw/ and sw/.
 */
#include <rdma/ib_user_ioctl_verbs.h>

#include "core/verbs/devices.h"
#include "core/verbs/parts.h"

#define RC_AND_UD (BIT(IBV_QPT_RC) | BIT(IBV_QPT_UD))
#define RC_UC_AND_UD (RC_AND_UD | BIT(IBV_QPT_UC))
#define ANY_MR_CHANGE \
	(IBV_REREG_MR_CHANGE_TRANSLATION | IBV_REREG_MR_CHANGE_PD | IBV_REREG_MR_CHANGE_ACCESS)

static const struct verbs_rules known_drivers[] = {
	{
		.driver_id = RDMA_DRIVER_MLX5,
		.qp_types = RC_UC_AND_UD,
		.moves_data = true,
		.qp_flags = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB | IBV_QP_CREATE_PCI_WRITE_END_PADDING,
		.cq_flags = IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION |
			IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN,
		.mr_changes = ANY_MR_CHANGE,
	},
	{
		.driver_id = RDMA_DRIVER_MLX4,
		.qp_types = RC_UC_AND_UD,
		.qp_flags = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB,
		.cq_flags = IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION,
		.mr_changes = ANY_MR_CHANGE,
	},
	{
		.driver_id = RDMA_DRIVER_RXE,
		.qp_types = RC_UC_AND_UD,
		.moves_data = true,
		.refused_access = IBV_ACCESS_ZERO_BASED | IBV_ACCESS_HUGETLB,
		.mr_changes = IBV_REREG_MR_CHANGE_PD | IBV_REREG_MR_CHANGE_ACCESS,
		.calls_excess_invalid = true,
		.checks_loosely = true,
		.refuses_empty_srq = true,
		.arms_new_srq = true,
		.windows_hold_qp = true,
	},
	{
		.driver_id = RDMA_DRIVER_EFA,
		.qp_types = BIT(IBV_QPT_UD),
		.has_srd = true,
		.refused_access = IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND |
			IBV_ACCESS_ZERO_BASED | IBV_ACCESS_HUGETLB,
	},
	{
		.driver_id = RDMA_DRIVER_IRDMA,
		.qp_types = RC_AND_UD,
		.spare_requests = 258,
		.mr_changes = ANY_MR_CHANGE,
	},
	{ .driver_id = RDMA_DRIVER_BNXT_RE, .qp_types = RC_AND_UD },
};

const struct verbs_rules *verbs_rules_of(const struct rdmasim_device *dev)
{
	static const struct verbs_rules others = { .qp_types = RC_UC_AND_UD };

	for (size_t i = 0; i < ARRAY_SIZE(known_drivers); i++)
		if (known_drivers[i].driver_id == dev->attr.driver_id)
			return &known_drivers[i];
	return &others;
}

bool verbs_moves_data(const struct rdmasim_device *dev)
{
	return verbs_rules_of(dev)->moves_data;
}
