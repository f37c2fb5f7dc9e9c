/*
 * The generic driver. It has exactly the counters and features that the host file lists. Any read
 * refreshes a whole stats set, and switching an optional counter leaves its value alone.
 */
#include "drivers/drivers.h"

struct generic {
	uint32_t last_counter_id, live_counters;
};

/* Defines the handlers of a file that exists only if the host file gives its text. */
#define LABEL(name)                                                                \
	static bool has_##name(struct rdmasim_device *dev)                         \
	{                                                                          \
		return rdmasim_device_get_attr(dev)->name != NULL;                 \
	}                                                                          \
	static int show_##name(struct rdmasim_device *dev, char *page)             \
	{                                                                          \
		return driver_show_line(page, rdmasim_device_get_attr(dev)->name); \
	}
LABEL(hca_type)
LABEL(hw_rev)
LABEL(board_id)

static bool has_parent(struct rdmasim_device *dev)
{
	return rdmasim_device_get_attr(dev)->features & RDMASIM_FEATURE_PARENT_FILE;
}

static int show_parent(struct rdmasim_device *dev, char *page)
{
	return driver_show_line(page, rdmasim_port_netdev(rdmasim_device_port(dev, 0)) ?: "");
}

static const struct rdmasim_device_file files[] = {
	{ .name = "hca_type", .show = show_hca_type, .is_visible = has_hca_type },
	{ .name = "hw_rev", .show = show_hw_rev, .is_visible = has_hw_rev },
	{ .name = "board_id", .show = show_board_id, .is_visible = has_board_id },
	{ .name = "parent", .show = show_parent, .is_visible = has_parent },
	{ 0 },
};

static enum rdmasim_mad_result process_mad(struct rdmasim_port *port, const uint8_t *in,
					   uint8_t *out)
{
	return rdmasim_answer_mad(port, NULL, in, out);
}

static int modify_hw_stat(struct rdmasim_port *port, unsigned int index, bool enable)
{
	return 0;
}

static struct generic *state_of(struct rdmasim_counter *counter)
{
	return rdmasim_device_private(rdmasim_port_device(rdmasim_counter_port(counter)));
}

static struct rdmasim_stats *counter_alloc_stats(struct rdmasim_counter *counter)
{
	return rdmasim_alloc_port_stats(rdmasim_counter_port(counter));
}

static int counter_bind_qp(struct rdmasim_counter *counter, struct rdmasim_qp *qp)
{
	if (!rdmasim_counter_id(counter)) {
		rdmasim_counter_set_id(counter, ++state_of(counter)->last_counter_id);
		state_of(counter)->live_counters++;
	}
	return 0;
}

static int counter_unbind_qp(struct rdmasim_counter *counter, struct rdmasim_qp *qp)
{
	return 0;
}

static void counter_dealloc(struct rdmasim_counter *counter)
{
	if (rdmasim_counter_id(counter))
		state_of(counter)->live_counters--;
}

static size_t get_usage(struct rdmasim_device *dev, struct rdmasim_usage *usage, size_t room)
{
	const struct generic *generic = rdmasim_device_private(dev);

	usage[0] = (struct rdmasim_usage){ .name = "qp_counters", .count = generic->live_counters };
	return 1;
}

static const struct rdmasim_device_ops qp_counter_ops = {
	.size = sizeof(qp_counter_ops),
	.counter_alloc_stats = counter_alloc_stats,
	.counter_dealloc = counter_dealloc,
	.counter_bind_qp = counter_bind_qp,
	.counter_unbind_qp = counter_unbind_qp,
	.counter_update_stats = rdmasim_load_qp_counter,
	.get_usage = get_usage,
};

/* Declares the host file's counters, and adds an allocator to @ops at each level that has some. */
static int define_counters(struct rdmasim_device *dev, struct rdmasim_device_ops *ops)
{
	int count = rdmasim_define_listed_counters(dev, 0);

	if (count < 0)
		return count;
	if (count > 0)
		ops->alloc_hw_device_stats = rdmasim_alloc_device_stats;
	each_driver_port(port, dev) {
		/* The one port of a switch has no counters apart from the device's. */
		if (rdmasim_port_number(port) == 0)
			break;
		count = rdmasim_define_listed_counters(dev, rdmasim_port_number(port));
		if (count < 0)
			return count;
		if (count > 0)
			ops->alloc_hw_port_stats = rdmasim_alloc_port_stats;
	}
	return 0;
}

static int probe(struct rdmasim_device *dev, struct rdmasim_error *err)
{
	const struct rdmasim_device_attr *attr = rdmasim_device_get_attr(dev);
	struct rdmasim_device_ops ops = {
		.size = sizeof(ops),
		.device_group = files,
		.get_hw_stats = rdmasim_get_all_stats,
	};
	int ret = define_counters(dev, &ops);

	if (ret < 0)
		return ret;
	each_driver_port(port, dev)
		rdmasim_port_set_unassigned_lid(port, 0);
	if (attr->pma != RDMASIM_PMA_NONE)
		ops.process_mad = process_mad;
	if (attr->features & RDMASIM_FEATURE_MODIFY_DEVICE)
		ops.modify_device = rdmasim_set_node_desc;
	if (attr->features & RDMASIM_FEATURE_MODIFY_HW_STAT)
		ops.modify_hw_stat = modify_hw_stat;
	if (attr->features & RDMASIM_FEATURE_NETNS)
		ops.disassociate_ucontext = driver_disassociate;
	if (attr->features & RDMASIM_FEATURE_QP_COUNTERS)
		rdmasim_device_set_ops(dev, &qp_counter_ops);
	rdmasim_device_set_ops(dev, &ops);
	rdmasim_device_set_ops(dev, rdmasim_hardware_ops());
	return 0;
}

const struct rdmasim_driver generic_driver = {
	.size = sizeof(generic_driver),
	.name = "generic",
	.name_pattern = "generic_%d",
	.private_size = sizeof(struct generic),
	.probe = probe,
};
