/* An adapter's table of faults. Most adapters have no fault, so the table is made on demand. */
#include "model/faults.h"

#include "model/adapter.h"

const struct operation_info operation_table[OPERATIONS] = {
	[OP_GET_HW_STATS] = { .name = "get_hw_stats", .behind_files = true },
	[OP_MODIFY_HW_STAT] = { .name = "modify_hw_stat" },
	[OP_QUERY_PORT] = { .name = "query_port", .behind_files = true },
	[OP_PROCESS_MAD] = { .name = "process_mad", .behind_files = true },
	[OP_ALLOC_HW_PORT_STATS] = { .name = "alloc_hw_port_stats" },
	[OP_ALLOC_HW_DEVICE_STATS] = { .name = "alloc_hw_device_stats", .of_device = true },
	[OP_MODIFY_DEVICE] = { .name = "modify_device", .of_device = true, .behind_files = true },
	[OP_COUNTER_ALLOC_STATS] = { .name = "counter_alloc_stats" },
	[OP_COUNTER_BIND_QP] = { .name = "counter_bind_qp" },
	[OP_COUNTER_UNBIND_QP] = { .name = "counter_unbind_qp" },
	[OP_COUNTER_UPDATE_STATS] = { .name = "counter_update_stats", .behind_files = true },
	[OP_ADD_SUB_DEV] = { .name = "add_sub_dev", .of_device = true },
	[OP_FILL_RES_RAW] = { .name = "fill_res_raw", .of_device = true },
	[OP_QUERY_DEVICE] = { .name = "query_device", .of_device = true },
	[OP_GET_PORT_IMMUTABLE] = { .name = "get_port_immutable" },
	[OP_QUERY_GID] = { .name = "query_gid", .behind_files = true },
	[OP_QUERY_PKEY] = { .name = "query_pkey", .behind_files = true },
	[OP_GET_LINK_LAYER] = { .name = "get_link_layer", .behind_files = true },
	[OP_GET_DEV_FW_STR] = { .name = "get_dev_fw_str", .of_device = true, .behind_files = true },
	[OP_COUNTER_DEALLOC] = { .name = "counter_dealloc" },
	[OP_DISASSOCIATE_UCONTEXT] = { .name = "disassociate_ucontext", .of_device = true },
	[OP_DEL_SUB_DEV] = { .name = "del_sub_dev", .of_device = true },
};

struct fault faults_get(const struct adapter *adapter, uint32_t port, enum operation operation)
{
	if (!adapter->faults || operation >= FAULTY_OPERATIONS)
		return (struct fault){ 0 };
	return adapter->faults[port].of[operation];
}

void faults_free(struct faults *faults)
{
	free(faults);
}

int faults_reserve(struct adapter *adapter)
{
	if (!adapter->faults)
		adapter->faults = calloc(adapter->port_count + 1, sizeof(*adapter->faults));
	return adapter->faults ? 0 : -ENOMEM;
}

void faults_set(struct adapter *adapter, uint32_t port, enum operation operation,
		struct fault fault)
{
	adapter->faults[port].of[operation] = fault;
	world_emit(adapter->world, VALUES_CHANGED);
}
