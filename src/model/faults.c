/* The table of operations, and the tables of faults. */
#include "model/faults.h"

#include "model/adapter.h"

#define NETLINK_ROW(command, for_what) \
	[OP_NETLINK_##command] = { .name = NETLINK_PREFIX #command, .scope = (for_what) },

const struct operation_info operation_table[OPERATIONS] = {
	[OP_GET_HW_STATS] = { .name = "get_hw_stats", .scope = FOR_PORT, .behind_files = true },
	[OP_MODIFY_HW_STAT] = { .name = "modify_hw_stat", .scope = FOR_PORT },
	[OP_QUERY_PORT] = { .name = "query_port", .scope = FOR_PORT, .behind_files = true },
	[OP_PROCESS_MAD] = { .name = "process_mad", .scope = FOR_PORT, .behind_files = true },
	[OP_ALLOC_HW_PORT_STATS] = { .name = "alloc_hw_port_stats", .scope = FOR_PORT },
	[OP_ALLOC_HW_DEVICE_STATS] = { .name = "alloc_hw_device_stats", .scope = FOR_DEVICE },
	[OP_MODIFY_DEVICE] = { .name = "modify_device", .scope = FOR_DEVICE, .behind_files = true },
	[OP_COUNTER_ALLOC_STATS] = { .name = "counter_alloc_stats", .scope = FOR_PORT },
	[OP_COUNTER_BIND_QP] = { .name = "counter_bind_qp", .scope = FOR_PORT },
	[OP_COUNTER_UNBIND_QP] = { .name = "counter_unbind_qp", .scope = FOR_PORT },
	[OP_COUNTER_UPDATE_STATS] = { .name = "counter_update_stats",
				      .scope = FOR_PORT,
				      .behind_files = true },
	[OP_ADD_SUB_DEV] = { .name = "add_sub_dev", .scope = FOR_DEVICE },
	[OP_FILL_RES_RAW] = { .name = "fill_res_raw", .scope = FOR_DEVICE },
	[OP_OPEN_DEVICE] = { .name = "open_device", .scope = FOR_DEVICE },
	[OP_ALLOC_PD] = { .name = "alloc_pd", .scope = FOR_DEVICE },
	[OP_REG_MR] = { .name = "reg_mr", .scope = FOR_DEVICE },
	[OP_CREATE_CQ] = { .name = "create_cq", .scope = FOR_DEVICE },
	[OP_CREATE_QP] = { .name = "create_qp", .scope = FOR_DEVICE },
	[OP_MODIFY_QP] = { .name = "modify_qp", .scope = FOR_DEVICE },
	[OP_QUERY_DEVICE] = { .name = "query_device", .scope = FOR_DEVICE },
	[OP_GET_PORT_IMMUTABLE] = { .name = "get_port_immutable", .scope = FOR_PORT },
	[OP_QUERY_GID] = { .name = "query_gid", .scope = FOR_PORT, .behind_files = true },
	[OP_QUERY_PKEY] = { .name = "query_pkey", .scope = FOR_PORT, .behind_files = true },
	[OP_GET_LINK_LAYER] = { .name = "get_link_layer", .scope = FOR_PORT, .behind_files = true },
	[OP_GET_DEV_FW_STR] = { .name = "get_dev_fw_str",
				.scope = FOR_DEVICE,
				.behind_files = true },
	[OP_COUNTER_DEALLOC] = { .name = "counter_dealloc", .scope = FOR_PORT },
	[OP_DISASSOCIATE_UCONTEXT] = { .name = "disassociate_ucontext", .scope = FOR_DEVICE },
	[OP_DEL_SUB_DEV] = { .name = "del_sub_dev", .scope = FOR_DEVICE },
	[OP_ETHTOOL_DRIVER] = { .name = ETHTOOL_OPERATION_PREFIX "DRIVER", .scope = FOR_PORT },
	[OP_ETHTOOL_LINK] = { .name = ETHTOOL_OPERATION_PREFIX "LINK", .scope = FOR_PORT },
	[OP_ETHTOOL_PAUSE] = { .name = ETHTOOL_OPERATION_PREFIX "PAUSE", .scope = FOR_PORT },
	[OP_ETHTOOL_STATS] = { .name = ETHTOOL_OPERATION_PREFIX "STATS", .scope = FOR_PORT },
	NETLINK_COMMANDS(NETLINK_ROW)
};

static uint64_t key_of(uint32_t port, enum operation operation)
{
	return (uint64_t)port * OPERATIONS + operation;
}

const struct fault *faults_find(const struct faults *faults, uint32_t port,
				enum operation operation)
{
	return faults ? map_get(&faults->by_operation, key_of(port, operation)) : NULL;
}

struct fault faults_get(const struct adapter *adapter, uint32_t port, enum operation operation)
{
	const struct fault *fault = faults_find(adapter->faults, port, operation);
	struct fault left = { 0 };

	if (fault && fault->error && !trigger_is_spent(fault->error_trigger))
		left.error = fault->error;
	if (fault && fault->delay && !trigger_is_spent(fault->delay_trigger))
		left.delay = fault->delay;
	return left;
}

int faults_make(struct faults **faults)
{
	if (!*faults)
		*faults = calloc(1, sizeof(**faults));
	return *faults ? 0 : -ENOMEM;
}

void faults_free(struct faults *faults)
{
	if (!faults)
		return;
	map_each(slot, &faults->by_operation) {
		struct fault *fault = slot->value;

		trigger_drop(fault->error_trigger);
		trigger_drop(fault->delay_trigger);
	}
	map_free_with_values(&faults->by_operation);
	trigger_drop(faults->unplug_trigger);
	vec_each(plan, &faults->message_plans)
		trigger_drop(plan->trigger);
	vec_free(&faults->message_plans);
	free(faults);
}

int faults_reserve(struct faults **faults, uint32_t port, enum operation operation)
{
	struct fault *fault;

	if (faults_make(faults) < 0)
		return -ENOMEM;
	if (faults_find(*faults, port, operation))
		return 0;
	fault = calloc(1, sizeof(*fault));
	if (!fault || map_put(&(*faults)->by_operation, key_of(port, operation), fault) < 0) {
		free(fault);
		return -ENOMEM;
	}
	return 0;
}

static void replace_trigger(struct trigger **place, struct trigger *trigger)
{
	trigger_hold(trigger);
	trigger_drop(*place);
	*place = trigger;
}

void faults_set_error(struct faults *faults, uint32_t port, enum operation operation,
		      const struct fault *fault)
{
	struct fault *held = map_get(&faults->by_operation, key_of(port, operation));

	held->error = fault->error;
	replace_trigger(&held->error_trigger, fault->error_trigger);
}

void faults_set_delay(struct faults *faults, uint32_t port, enum operation operation,
		      const struct fault *fault)
{
	struct fault *held = map_get(&faults->by_operation, key_of(port, operation));

	held->delay = fault->delay;
	replace_trigger(&held->delay_trigger, fault->delay_trigger);
}

void faults_set_unplug(struct faults *faults, struct trigger *trigger,
		       void (*unplug)(struct adapter *adapter))
{
	replace_trigger(&faults->unplug_trigger, trigger);
	faults->unplug = unplug;
}

void faults_drop_all(struct world *world)
{
	faults_free(TAKE(world->faults));
	vec_each(adapter, &world->adapters)
		faults_free(TAKE((*adapter)->faults));
	hits_restart_described(&world->hits);
	world_emit(world, VALUES_CHANGED);
}

uint64_t faults_total_hits(const struct world *world)
{
	return world->hits.total;
}
