/* The description of what a device offers to programs that use verbs. */
#ifndef MODEL_VERBS_CONFIG_H
#define MODEL_VERBS_CONFIG_H

#include <stddef.h>
#include <stdint.h>

/* The names are those that ibv_devinfo prints. A count of 0 means that there is no such object. */
struct verbs_limits {
	uint64_t max_mr_size;
	uint32_t max_pd, max_mr, max_mw, max_ah;
	uint32_t max_cq, max_cqe, num_comp_vectors;
	uint32_t max_qp, max_qp_wr, max_sge, max_sge_rd, max_inline_data;
	uint32_t max_qp_rd_atom, max_qp_init_rd_atom, atomic_cap;
	uint32_t max_srq, max_srq_wr, max_srq_sge;
	uint32_t max_mcast_grp, max_mcast_qp_attach, max_total_mcast_qp_attach;
	uint32_t max_msg_sz;
};

/* The limits that a host file or an action gives. The rest are those of the device's driver. */
struct verbs_config {
	struct verbs_limits limits;
	uint32_t given; /* bit n stands for the n-th 32 bits of @limits */
};

/* Gives the member of struct verbs_limits at @offset a value, which then outlasts the defaults. */
void verbs_config_give(struct verbs_config *config, size_t offset, const void *value, size_t size);

/* Sets each limit that is not given to what is usual for an enum rdma_driver_id. */
void verbs_config_fill(struct verbs_config *config, uint32_t driver_id);

#endif
