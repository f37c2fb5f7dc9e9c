/*
 * mlx5: optional counters. Each is read from a flow counter, which counts the packets that some
 * steering rules match. The rules of one type are in one table, which the device's ports share and
 * which exists only while it has rules. The first rule that matches a packet ends the search.
 */
#include "drivers/mlx5/mlx5.h"

#define RULES_PER_TYPE 2
#define CAPABILITIES_PER_COUNTER 2

/* A rule matches a packet that has all of what it asks for. It may ask for nothing. */
struct rule {
	uint8_t ip_version; /* 0 for any */
	bool needs_ce, needs_cnp;
};

static const struct flow_type {
	bool transmit;
	unsigned int rule_count;
	struct rule rules[RULES_PER_TYPE];
	const char *capability; /* without which the rules cannot be made, or NULL */
} flow_types[FLOW_TYPES] = {
	[FLOW_RX_CE] = { .rule_count = 2,
			 .rules = { { .ip_version = 4, .needs_ce = true },
				    { .ip_version = 6, .needs_ce = true } },
			 .capability = "outer_ip_version" },
	[FLOW_RX_CNP] = { .rule_count = 1, .rules = { { .needs_cnp = true } } },
	[FLOW_RX_ALL] = { .rule_count = 1 },
	[FLOW_TX_CNP] = { .transmit = true, .rule_count = 1, .rules = { { .needs_cnp = true } } },
	[FLOW_TX_ALL] = { .transmit = true, .rule_count = 1 },
};

enum unit { PACKETS, BYTES, UNITS };

static const struct optional {
	const char *name;
	enum mlx5_flow_type type;
	enum unit unit;
	const char *capabilities[CAPABILITIES_PER_COUNTER]; /* without which it is not listed */
} optionals[] = {
	{ "cc_rx_ce_pkts", FLOW_RX_CE, PACKETS, { NULL } },
	{ "cc_rx_cnp_pkts", FLOW_RX_CNP, PACKETS, { "bth_opcode", "rx_bth_opcode" } },
	{ "cc_tx_cnp_pkts", FLOW_TX_CNP, PACKETS, { "bth_opcode", "tx_bth_opcode" } },
	{ "rdma_tx_packets", FLOW_TX_ALL, PACKETS, { "rdma_counters" } },
	{ "rdma_tx_bytes", FLOW_TX_ALL, BYTES, { "rdma_counters" } },
	{ "rdma_rx_packets", FLOW_RX_ALL, PACKETS, { "rdma_counters" } },
	{ "rdma_rx_bytes", FLOW_RX_ALL, BYTES, { "rdma_counters" } },
};

/* A flow counter counts both units, and exists while either of its optional counters is enabled. */
struct flow_counter {
	bool enabled[UNITS];
	int index[UNITS]; /* among the port's counters; negative if it has no such counter */
};

struct mlx5_flow_table {
	uint32_t ports_using;
	struct flow_counter *counters[]; /* by port number; NULL where the port has no rules */
};

static bool is_listed(struct rdmasim_device *dev, const struct optional *optional)
{
	for (size_t i = 0; i < CAPABILITIES_PER_COUNTER; i++) {
		const char *capability = optional->capabilities[i];

		if (capability && !rdmasim_device_firmware(dev, capability))
			return false;
	}
	return true;
}

void mlx5_add_optional_counters(struct rdmasim_device *dev, struct mlx5_counter_list *list)
{
	for (size_t i = 0; i < ARRAY_SIZE(optionals); i++) {
		if (!is_listed(dev, &optionals[i]))
			continue;
		list->descs[list->count++] = (struct rdmasim_stat_desc){
			.name = optionals[i].name,
			.flags = RDMASIM_STAT_OPTIONAL | RDMASIM_STAT_BINDABLE,
		};
	}
}

static struct flow_counter *find_flow(const struct mlx5_dev *mlx5, enum mlx5_flow_type type,
				      uint32_t port)
{
	return mlx5->tables[type] ? mlx5->tables[type]->counters[port] : NULL;
}

static bool can_make_rules(struct rdmasim_port *port, enum mlx5_flow_type type)
{
	struct rdmasim_device *dev = rdmasim_port_device(port);
	const char *capability = flow_types[type].capability;

	if (capability && !rdmasim_device_firmware(dev, capability))
		return false;
	return !mlx5_of(port)->multi_port || rdmasim_device_firmware(dev, "source_vhca_port");
}

/* A new flow counter starts its optional counters at 0. */
static void start_counting(struct rdmasim_port *port, enum mlx5_flow_type type,
			   struct flow_counter *counter)
{
	struct rdmasim_device *dev = rdmasim_port_device(port);
	uint32_t number = rdmasim_port_number(port);

	counter->index[PACKETS] = -ENOENT;
	counter->index[BYTES] = -ENOENT;
	for (size_t i = 0; i < ARRAY_SIZE(optionals); i++) {
		int index = rdmasim_hw_counter_find(dev, number, optionals[i].name);

		if (optionals[i].type == type && index >= 0) {
			counter->index[optionals[i].unit] = index;
			rdmasim_hw_counter_set(dev, number, index, 0);
		}
	}
}

/* A failure leaves nothing behind. */
static int create_flow(struct rdmasim_port *port, enum mlx5_flow_type type,
		       struct flow_counter **created)
{
	struct mlx5_dev *mlx5 = mlx5_of(port);
	size_t slots = rdmasim_device_port_count(rdmasim_port_device(port)) + 1;
	AUTO(free) struct flow_counter *counter = calloc(1, sizeof(*counter));

	if (!counter)
		return -ENOMEM;
	if (!can_make_rules(port, type))
		return -EOPNOTSUPP;
	if (!mlx5->tables[type])
		mlx5->tables[type] =
			calloc(1, sizeof(struct mlx5_flow_table) + slots * sizeof(counter));
	if (!mlx5->tables[type])
		return -ENOMEM;

	start_counting(port, type, counter);
	mlx5->tables[type]->counters[rdmasim_port_number(port)] = counter;
	mlx5->tables[type]->ports_using++;
	mlx5->flow_counters++;
	mlx5->rules += flow_types[type].rule_count;
	*created = TAKE(counter);
	return 0;
}

static void destroy_flow(struct mlx5_dev *mlx5, enum mlx5_flow_type type, uint32_t port)
{
	struct mlx5_flow_table *table = mlx5->tables[type];

	free(TAKE(table->counters[port]));
	mlx5->rules -= flow_types[type].rule_count;
	mlx5->flow_counters--;
	table->ports_using--;
	if (!table->ports_using)
		free(TAKE(mlx5->tables[type]));
}

static const struct optional *optional_at(const struct mlx5_counter_list *list, unsigned int index)
{
	if (index >= list->count)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(optionals); i++)
		if (same(list->descs[index].name, optionals[i].name))
			return &optionals[i];
	return NULL;
}

static int enable_optional(struct rdmasim_port *port, const struct optional *optional)
{
	struct flow_counter *counter =
		find_flow(mlx5_of(port), optional->type, rdmasim_port_number(port));

	if (!counter) {
		int ret = create_flow(port, optional->type, &counter);

		if (ret < 0)
			return ret;
	}
	if (counter->enabled[optional->unit])
		return -EEXIST;
	counter->enabled[optional->unit] = true;
	return 0;
}

static int disable_optional(struct rdmasim_port *port, const struct optional *optional)
{
	uint32_t number = rdmasim_port_number(port);
	struct flow_counter *counter = find_flow(mlx5_of(port), optional->type, number);

	if (!counter || !counter->enabled[optional->unit])
		return -EINVAL;
	counter->enabled[optional->unit] = false;
	if (!counter->enabled[PACKETS] && !counter->enabled[BYTES])
		destroy_flow(mlx5_of(port), optional->type, number);
	return 0;
}

int mlx5_modify_hw_stat(struct rdmasim_port *port, unsigned int index, bool enable)
{
	const struct optional *optional = optional_at(&mlx5_of(port)->function_counters, index);

	if (!optional)
		return -EINVAL;
	if (enable)
		return enable_optional(port, optional);
	return disable_optional(port, optional);
}

static bool rule_matches(const struct rule *rule, const struct rdmasim_packets *packets)
{
	if (rule->ip_version && rule->ip_version != packets->ip_version)
		return false;
	if (rule->needs_ce && !packets->ce)
		return false;
	return !rule->needs_cnp || packets->opcode == RDMASIM_OPCODE_CNP;
}

static bool type_matches(const struct flow_type *type, const struct rdmasim_packets *packets)
{
	if (type->transmit != packets->transmit)
		return false;
	for (unsigned int i = 0; i < type->rule_count; i++)
		if (rule_matches(&type->rules[i], packets))
			return true;
	return false;
}

void mlx5_steer(struct rdmasim_port *port, const struct rdmasim_packets *packets)
{
	const uint64_t amounts[UNITS] = { [PACKETS] = packets->count, [BYTES] = packets->bytes };
	struct rdmasim_device *dev = rdmasim_port_device(port);
	uint32_t number = rdmasim_port_number(port);

	for (int type = 0; type < FLOW_TYPES; type++) {
		const struct flow_counter *counter = find_flow(mlx5_of(port), type, number);

		if (!counter || !type_matches(&flow_types[type], packets))
			continue;
		for (int unit = 0; unit < UNITS; unit++)
			if (counter->index[unit] >= 0)
				rdmasim_hw_counter_add(dev, number, counter->index[unit],
						       amounts[unit]);
		return;
	}
}

void mlx5_destroy_steering(struct rdmasim_device *dev)
{
	struct mlx5_dev *mlx5 = rdmasim_device_private(dev);

	for (int type = 0; type < FLOW_TYPES; type++)
		for (uint32_t port = 0; port <= rdmasim_device_port_count(dev); port++)
			if (find_flow(mlx5, type, port))
				destroy_flow(mlx5, type, port);
}
