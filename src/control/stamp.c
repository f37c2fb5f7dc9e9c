/*
 * The action `stamp`, which gives each counter a value of its own.
 *
 * Counters fall into classes, and each class has a series of values that no other class uses. A
 * series is cut into one part for each round, and each part into one cell for each of the host's
 * counters of that class, in the order of the description. A hash picks the value within the cell.
 *
 * Packets are unicast plus multicast. Both parts leave 1 when divided by 4, so a total leaves 2 and
 * is in no series. No value is a multiple of 4, so none is another's count of bytes.
 *
 * The counters of netdevs have a series above all others. Its values leave 1 too, so the totals of
 * errors, which have two or three parts, are not in it.
 */
#include "control/action.h"
#include "core/operations.h"
#include "core/pma.h"
#include "core/qp_counter.h"
#include "core/stats.h"
#include "model/ethtool_drivers.h"
#include "model/faults.h"
#include "model/pma.h"
#include "model/traffic.h"

#define ROUNDS 3

/* Tools print four times a value, and some keep only six digits. */
#define SMALL_ENOUGH 250000
#define SIX_DIGITS 1000000

enum counter_class { BITS_4, BITS_8, BITS_16, PACKET_PART, WIDE, OF_NETDEV, CLASSES };

static const struct series {
	uint32_t first, step, end;
	bool may_pass_end; /* on a large host; the other series start again */
	uint32_t spare_cells; /* for the devices that are made while the host runs */
} series_of[CLASSES] = {
	[BITS_4] = { .first = 3, .step = 2, .end = 15 },
	[BITS_8] = { .first = 17, .step = 2, .end = UINT8_MAX },
	[BITS_16] = { .first = 1001, .step = 2, .end = UINT16_MAX, .spare_cells = 96 },
	[PACKET_PART] = { .first = 65537,
			  .step = 4,
			  .end = SMALL_ENOUGH / 2,
			  .may_pass_end = true,
			  .spare_cells = 64 },
	[WIDE] = { .first = 65539,
		   .step = 4,
		   .end = SMALL_ENOUGH,
		   .may_pass_end = true,
		   .spare_cells = 256 },
	[OF_NETDEV] = { .first = SMALL_ENOUGH + 1,
			.step = 4,
			.end = SIX_DIGITS,
			.may_pass_end = true },
};

/* A number of counters for each class. */
struct cells {
	uint64_t of[CLASSES];
	uint64_t per_netdev; /* in an adapter's first cells: how many each of its ports takes */
};

/* Where each adapter's cells begin. */
struct stamp_plan {
	uint64_t reshapes; /* how many the world's log had when this was made */
	struct cells described;
	struct cells first[]; /* by the adapters' positions in the world */
};

struct stamper {
	uint64_t round;
	struct cells described; /* how many counters the devices of the host file have */
	struct cells next; /* how many counters come before the one at hand */
};

static bool is_packet_total(enum rdmasim_pma_counter which)
{
	return which == RDMASIM_PMA_XMIT_PACKETS || which == RDMASIM_PMA_RCV_PACKETS;
}

static enum counter_class class_of(enum rdmasim_pma_counter which)
{
	switch (pma_fields[which].width) {
	case 0:
		return PACKET_PART;
	case 4:
		return BITS_4;
	case 8:
		return BITS_8;
	case 16:
		return BITS_16;
	default:
		return WIDE;
	}
}

/* counters_ext/ shows the counters of traffic again, and gets values of its own for them. */
static bool takes_cell(enum rdmasim_pma_counter which, bool in_ext)
{
	return !is_packet_total(which) && (!in_ext || pma_counts_traffic(which));
}

static bool has_pma(const struct adapter *adapter)
{
	return adapter->callable & BIT(OP_PROCESS_MAD);
}

static void count_pma(struct cells *cells, const struct hw_port *port)
{
	for (int which = 0; which < RDMASIM_PMA_COUNTERS; which++) {
		if (has_pma(port->adapter) && takes_cell(which, false))
			cells->of[class_of(which)]++;
		if (port->config->counters_ext.present && takes_cell(which, true))
			cells->of[class_of(which)]++;
	}
}

static void count_adapter(struct cells *cells, const struct rdmasim_host *host,
			  const struct adapter *adapter)
{
	cells->of[WIDE] += host_hw_counter_total(host, adapter);
	each_port(port, adapter)
		count_pma(cells, port);
}

/* This goes by the description, so that a netdev which has gone keeps its cells. */
static int count_netdevs(const struct adapter *adapter, uint64_t *per_netdev)
{
	AUTO(ethtool_list_free) struct ethtool_list list = { 0 };

	*per_netdev = 0;
	each_port(port, adapter) {
		const struct ethtool_config *config = &port->config->ethtool;
		enum net_driver driver = net_driver_of_port(adapter->config, port->config);

		if (!port->netdev)
			continue;
		list.counters.len = 0;
		if (net_driver_list_counters(driver, config, &list) < 0)
			return -ENOMEM;
		*per_netdev = MAX(*per_netdev,
				  NETDEV_STATISTICS + list.counters.len + config->counter_count);
	}
	return 0;
}

static uint64_t scatter(uint64_t number)
{
	uint64_t mixed = (number + 1) * HASH_GOLDEN_RATIO;

	return ((mixed ^ (mixed >> 32)) * HASH_GOLDEN_RATIO) >> 32;
}

static uint64_t next_value(struct stamper *stamper, enum counter_class class)
{
	const struct series *series = &series_of[class];
	uint64_t length = howmany(series->end - series->first, series->step);
	uint64_t cells = MAX(stamper->described.of[class] + series->spare_cells, 1);
	uint64_t cell = stamper->next.of[class]++;
	uint64_t part_size = length / ROUNDS;
	uint64_t cell_size = MAX(part_size / cells, 1);
	uint64_t position;

	if (series->may_pass_end)
		part_size = MAX(part_size, cells);
	if (series->may_pass_end && cell >= cells)
		position = ROUNDS * part_size + ROUNDS * (cell - cells) + stamper->round;
	else
		position = stamper->round * part_size + cell * cell_size +
			scatter(cell * ROUNDS + stamper->round) % cell_size;
	if (!series->may_pass_end)
		position %= length;
	return series->first + position * series->step;
}

static void next_pma_values(struct stamper *stamper, bool in_ext,
			    uint64_t values[RDMASIM_PMA_COUNTERS])
{
	for (int which = 0; which < RDMASIM_PMA_COUNTERS; which++)
		values[which] = takes_cell(which, in_ext) ? next_value(stamper, class_of(which)) :
							    0;
	for (int direction = TX; direction <= RX; direction++)
		values[RDMASIM_PMA_XMIT_PACKETS + direction] =
			values[RDMASIM_PMA_UNICAST_XMIT_PACKETS + direction] +
			values[RDMASIM_PMA_MULTICAST_XMIT_PACKETS + direction];
}

static void stamp_pma(struct stamper *stamper, struct rdmasim_port *port)
{
	uint64_t values[RDMASIM_PMA_COUNTERS];

	next_pma_values(stamper, false, values);
	for (int which = 0; which < RDMASIM_PMA_COUNTERS; which++) {
		uint64_t delta = values[which] - hw_counters_pma(port->hw)[which];

		hw_counters_add_pma(port->hw, which, delta);
		driver_pma_changed(port, which, delta);
	}
}

/* A file of counters_ext/ is its counter plus an offset, and the driver says what the counter is.
 */
static void stamp_pma_ext(struct stamper *stamper, struct rdmasim_port *port)
{
	uint64_t values[RDMASIM_PMA_COUNTERS];

	next_pma_values(stamper, true, values);
	for (uint32_t file = 0; file < COUNTERS_EXT_FILES; file++) {
		uint64_t shown;

		if (pma_read_ext(OWN_CALL(CALL_INSPECT), port, file, &shown) == 0)
			port->hw->ext_offsets[file] += values[pma_ext_files[file].counter] - shown;
	}
}

static void stamp_hw_counters(struct stamper *stamper, struct hw_counters *counters,
			      struct rdmasim_stats *stats)
{
	for (uint32_t i = 0; i < counters->count; i++)
		counters->values[i] = next_value(stamper, WIDE);
	if (stats)
		stats->expired = true;
}

static void stamp_port(struct stamper *stamper, struct rdmasim_port *port)
{
	if (has_pma(port->dev->adapter))
		stamp_pma(stamper, port);
	if (port->hw->config->counters_ext.present)
		stamp_pma_ext(stamper, port);
	stamp_hw_counters(stamper, &port->hw->counters, port->stats);
	/* What QP counters have counted is part of their port's values. */
	qp_counters_zero(port);
}

/* On a large host the other series pass their ends, and that of netdevs moves up to make room. */
static uint64_t next_netdev_value(struct stamper *stamper)
{
	const struct series *wide = &series_of[WIDE];
	uint64_t cells = MAX(stamper->described.of[WIDE], stamper->described.of[PACKET_PART]);
	uint64_t end = wide->first + (cells + wide->spare_cells) * ROUNDS * wide->step;
	uint64_t shift = end > SMALL_ENOUGH ? roundup(end - SMALL_ENOUGH, wide->step) : 0;

	return next_value(stamper, OF_NETDEV) + shift;
}

/* A counter that shows a statistic, or a counter of the RDMA device, has its value from there. */
static void stamp_ethtool(struct stamper *stamper, struct netdev *netdev)
{
	vec_each(counter, &ethtool_counters(netdev)->counters) {
		uint64_t value = next_netdev_value(stamper), counted;

		if (counter->source.measure == MEASURE_STATISTIC)
			continue;
		counter->offset = 0;
		counted = ethtool_value(netdev, counter);
		if (counter->source.measure != MEASURE_OUT_OF_BUFFER || counted == 0)
			counter->offset = value - counted;
	}
}

static void stamp_statistics(struct stamper *stamper, struct netdev *netdev)
{
	for (unsigned int which = 0; which < NETDEV_STATISTICS; which++) {
		bool is_total = which == STATISTIC_OF(rx_errors) ||
			which == STATISTIC_OF(tx_errors);
		uint64_t value = next_netdev_value(stamper);

		if (!is_total && ethtool_statistic_extra(netdev, which) == 0)
			ethtool_add_to_statistic(netdev->statistics, which, value);
	}
}

/* A bond counts nothing itself, and shows the sums of its legs. */
static void stamp_netdev(const struct stamp_plan *plan, uint64_t round, struct netdev *netdev)
{
	const struct hw_port *port = netdev->owner;
	struct stamper stamper = { .round = round,
				   .described = plan->described,
				   .next = plan->first[world_position_of_adapter(port->adapter)] };

	stamper.next.of[OF_NETDEV] += (port - port->adapter->ports) * stamper.next.per_netdev;
	ethtool_catch_up(netdev);
	memset(netdev->statistics, 0, sizeof(netdev->statistics));
	if (netdev->legs.len == 0) {
		stamp_ethtool(&stamper, netdev);
		stamp_statistics(&stamper, netdev);
	}
	netdev_emit_values(netdev);
}

static bool is_meant(const struct target *target, const struct hw_port *port)
{
	return !target->port || target->port == port;
}

/*
 * The targets from @first up to @end are one adapter's, in order. The last port takes the first
 * cells, since in switchdev mode the other ports show its counters.
 */
static void stamp_adapter(struct stamper stamper, const struct target *first,
			  const struct target *end)
{
	struct rdmasim_device *dev = first->adapter->dev;
	const struct target *last = end - 1;

	for (uint32_t i = dev->port_count; i-- > 0;) {
		struct rdmasim_port *port = &dev->ports[i];

		while (last > first && last->port > port->hw)
			last--;
		if (is_meant(first, port->hw) || is_meant(last, port->hw)) {
			stamp_port(&stamper, port);
		} else {
			count_pma(&stamper.next, port->hw);
			stamper.next.of[WIDE] += port->hw->counters.count;
		}
	}
	if (!first->port)
		stamp_hw_counters(&stamper, &dev->adapter->counters, dev->stats);
}

/* A plane has a share of its whole port's traffic. */
static void stop_traffic(const struct target *target)
{
	struct hw_port *first = target->port ?: target->adapter->ports;
	uint32_t count = target->port ? 1 : target->adapter->port_count;

	for (struct hw_port *port = first; port < first + count; port++)
		traffic_set(port->whole ?: port, &TRAFFIC_NONE);
}

static int plan_adapters(struct stamp_plan *plan, const struct rdmasim_host *host, bool temporary,
			 struct cells *next)
{
	for (size_t i = 0; i < host->world.adapters.len; i++) {
		const struct adapter *adapter = host->world.adapters.items[i];

		if (adapter->temporary != temporary)
			continue;
		plan->first[i] = *next;
		count_adapter(next, host, adapter);
		if (count_netdevs(adapter, &plan->first[i].per_netdev) < 0)
			return -ENOMEM;
		next->of[OF_NETDEV] += plan->first[i].per_netdev * adapter->port_count;
	}
	return 0;
}

/* The plan is kept, so that stamping each device in turn does not count the whole host each time.
 */
static int update_plan(struct control *control)
{
	const struct world *world = &control->host->world;
	AUTO(free) struct stamp_plan *plan = NULL;
	struct cells next = { 0 };

	if (control->stamp_plan && control->stamp_plan->reshapes == world->reshapes.count)
		return 0;
	plan = malloc(sizeof(*plan) + world->adapters.len * sizeof(plan->first[0]));
	if (!plan || plan_adapters(plan, control->host, false, &next) < 0)
		return -ENOMEM;
	plan->reshapes = world->reshapes.count;
	plan->described = next;
	if (plan_adapters(plan, control->host, true, &next) < 0)
		return -ENOMEM;
	free(control->stamp_plan);
	control->stamp_plan = TAKE(plan);
	return 0;
}

struct netdev_list {
	VEC(struct netdev *) list;
};

static void netdev_list_free_auto(struct netdev_list *netdevs)
{
	vec_free(&netdevs->list);
}

/* Its list of counters is made here, so that the stamping cannot fail. */
static int add_netdev(struct netdev_list *netdevs, struct netdev *netdev)
{
	if (!netdev->is_present)
		return 0;
	return ethtool_counters(netdev) ? vec_push(&netdevs->list, netdev) : -ENOMEM;
}

static int find_netdevs(struct netdev_list *netdevs, const struct target *target)
{
	each_port(port, target->adapter) {
		if (!is_meant(target, port) || !hw_port_owns_netdev(port))
			continue;
		vec_each(leg, &port->netdev->legs)
			if (add_netdev(netdevs, *leg) < 0)
				return -ENOMEM;
		if (add_netdev(netdevs, port->netdev) < 0)
			return -ENOMEM;
	}
	return 0;
}

static void stamp_targets(const struct action *action, uint64_t round)
{
	const struct stamp_plan *plan = action->control->stamp_plan;
	struct world *world = &action->control->host->world;
	const struct target *target = action->targets.items;
	const struct target *end = target + action->targets.len;

	while (target < end) {
		const struct target *first = target;
		size_t position = world_position_of_adapter(first->adapter);
		const struct stamper stamper = { .round = round,
						 .described = plan->described,
						 .next = plan->first[position] };

		while (target < end && target->adapter == first->adapter)
			target++;
		stamp_adapter(stamper, first, target);
		world_emit(world, VALUES_CHANGED_OF(first->adapter));
	}
}

int action_stamp(struct action *action)
{
	AUTO(netdev_list_free) struct netdev_list netdevs = { 0 };
	uint64_t round = 0;

	if (action->arg_count && parse_number(action->args[0], ROUNDS - 1, &round, NULL) < 0)
		return error_set(action->err, -EINVAL, "the round is 0, 1 or 2, not '%.60s'",
				 action->args[0]);
	if (update_plan(action->control) < 0)
		return error_no_memory(action->err);
	each_target(target, action)
		if (find_netdevs(&netdevs, target) < 0)
			return error_no_memory(action->err);

	each_target(target, action)
		stop_traffic(target);
	/* A leg may be paused by itself. */
	vec_each(netdev, &netdevs.list)
		if (netdev_master(*netdev))
			traffic_set((*netdev)->owner, &TRAFFIC_NONE);
	stamp_targets(action, round);
	vec_each(netdev, &netdevs.list)
		stamp_netdev(action->control->stamp_plan, round, *netdev);
	return 0;
}
