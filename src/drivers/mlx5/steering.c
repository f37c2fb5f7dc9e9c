/*
 * mlx5: optional counters. Each is a flow counter behind steering rules. A type's rules live in
 * one table, which the device's ports share and which exists only while it has rules. The first
 * rule that matches a packet ends the search. An enable that fails undoes all that it did.
 */
#include "drivers/mlx5/mlx5.h"

#define RULES_PER_PORT 2
#define ANY (-1)

struct match {
	int ip_version, ce, opcode;
};

static const struct {
	bool transmit;
	unsigned int rule_count;
	struct match matches[RULES_PER_PORT];
	const char *needs; /* a capability without which the rules cannot be made */
} types[FLOW_TYPES] = {
	[FLOW_RX_CE] = { false, 2, { { 4, true, ANY }, { 6, true, ANY } }, "outer_ip_version" },
	[FLOW_RX_CNP] = { false, 1, { { ANY, ANY, RDMASIM_OPCODE_CNP } }, NULL },
	[FLOW_RX_ALL] = { false, 1, { { ANY, ANY, ANY } }, NULL },
	[FLOW_TX_CNP] = { true, 1, { { ANY, ANY, RDMASIM_OPCODE_CNP } }, NULL },
	[FLOW_TX_ALL] = { true, 1, { { ANY, ANY, ANY } }, NULL },
};

static const struct optional {
	const char *name;
	enum mlx5_flow_type type;
	bool bytes;
	const char *needs[2]; /* capabilities without which it is not listed */
} optionals[] = {
	{ "cc_rx_ce_pkts", FLOW_RX_CE, false, { NULL } },
	{ "cc_rx_cnp_pkts", FLOW_RX_CNP, false, { "bth_opcode", "rx_bth_opcode" } },
	{ "cc_tx_cnp_pkts", FLOW_TX_CNP, false, { "bth_opcode", "tx_bth_opcode" } },
	{ "rdma_tx_packets", FLOW_TX_ALL, false, { "rdma_counters" } },
	{ "rdma_tx_bytes", FLOW_TX_ALL, true, { "rdma_counters" } },
	{ "rdma_rx_packets", FLOW_RX_ALL, false, { "rdma_counters" } },
	{ "rdma_rx_bytes", FLOW_RX_ALL, true, { "rdma_counters" } },
};

/* One flow counter serves a packet counter and its byte counter: [0] and [1] here. */
struct flow_counter {
	bool enabled[2];
	uint64_t *registers[2];
};

/* A port's share of a table. Its rules are those of the table's type. */
struct flow_slot {
	struct flow_counter *counter; /* NULL: no rules */
};

struct mlx5_flow_table {
	uint32_t used;
	struct flow_slot slots[]; /* by port number */
};

void mlx5_add_optional(struct rdmasim_device *dev, struct mlx5_layout *layout)
{
	for (size_t i = 0; i < ARRAY_SIZE(optionals); i++) {
		bool listed = true;

		for (size_t j = 0; j < 2 && optionals[i].needs[j]; j++)
			listed &= rdmasim_device_firmware(dev, optionals[i].needs[j]);
		if (listed)
			layout->descs[layout->count++] = (struct rdmasim_stat_desc){
				optionals[i].name, RDMASIM_STAT_OPTIONAL | RDMASIM_STAT_PORT_ONLY
			};
	}
}

static struct flow_counter *live_counter(const struct mlx5_dev *mlx5, enum mlx5_flow_type type,
					 uint32_t port)
{
	return mlx5->tables[type] ? mlx5->tables[type]->slots[port].counter : NULL;
}

static int create_flow(struct rdmasim_port *port, enum mlx5_flow_type type)
{
	struct rdmasim_device *dev = rdmasim_port_device(port);
	struct mlx5_dev *mlx5 = mlx5_of(port);
	uint32_t number = rdmasim_port_number(port);
	size_t slots_size = (rdmasim_device_port_count(dev) + 1) * sizeof(struct flow_slot);
	AUTO(free) struct flow_counter *counter = calloc(1, sizeof(*counter));

	if (!counter)
		return -ENOMEM;
	if ((types[type].needs && !rdmasim_device_firmware(dev, types[type].needs)) ||
	    (mlx5->multi_port && !rdmasim_device_firmware(dev, "source_vhca_port")))
		return -EOPNOTSUPP;
	if (!mlx5->tables[type])
		mlx5->tables[type] = calloc(1, sizeof(struct mlx5_flow_table) + slots_size);
	if (!mlx5->tables[type])
		return -ENOMEM;

	for (size_t i = 0; i < ARRAY_SIZE(optionals); i++) {
		uint64_t *value = rdmasim_counter_named(dev, number, optionals[i].name);

		if (optionals[i].type == type && value) {
			counter->registers[optionals[i].bytes] = value;
			*value = 0;
		}
	}
	mlx5->tables[type]->slots[number].counter = TAKE(counter);
	mlx5->tables[type]->used++;
	mlx5->flow_counters++;
	mlx5->rules += types[type].rule_count;
	return 0;
}

static void destroy_flow(struct mlx5_dev *mlx5, enum mlx5_flow_type type, uint32_t port)
{
	free(TAKE(mlx5->tables[type]->slots[port].counter));
	mlx5->rules -= types[type].rule_count;
	mlx5->flow_counters--;
	if (--mlx5->tables[type]->used == 0)
		free(TAKE(mlx5->tables[type]));
}

static const struct optional *optional_at(const struct mlx5_layout *layout, unsigned int index)
{
	for (size_t i = 0; index < layout->count && i < ARRAY_SIZE(optionals); i++)
		if (layout->descs[index].name == optionals[i].name)
			return &optionals[i];
	return NULL;
}

int mlx5_modify_hw_stat(struct rdmasim_port *port, unsigned int index, bool enable)
{
	struct mlx5_dev *mlx5 = mlx5_of(port);
	const struct optional *optional = optional_at(&mlx5->own, index);
	uint32_t number = rdmasim_port_number(port);
	struct flow_counter *counter;

	if (!optional)
		return -EINVAL;
	counter = live_counter(mlx5, optional->type, number);
	if ((counter && counter->enabled[optional->bytes]) == enable)
		return enable ? -EEXIST : -EINVAL;
	if (!counter) {
		int ret = create_flow(port, optional->type);

		if (ret < 0)
			return ret;
		counter = mlx5->tables[optional->type]->slots[number].counter;
	}
	counter->enabled[optional->bytes] = enable;
	if (!counter->enabled[0] && !counter->enabled[1])
		destroy_flow(mlx5, optional->type, number);
	return 0;
}

static bool matches(enum mlx5_flow_type type, const struct rdmasim_packets *packets)
{
	for (unsigned int i = 0; i < types[type].rule_count; i++) {
		const struct match *match = &types[type].matches[i];

		if ((match->ip_version == ANY || match->ip_version == packets->ip_version) &&
		    (match->ce == ANY || match->ce == packets->ce) &&
		    (match->opcode == ANY || match->opcode == packets->opcode))
			return true;
	}
	return false;
}

static void count(struct flow_counter *counter, bool bytes, uint64_t amount)
{
	if (counter->registers[bytes])
		*counter->registers[bytes] += amount;
}

void mlx5_steer(struct rdmasim_port *port, const struct rdmasim_packets *packets)
{
	for (int type = 0; type < FLOW_TYPES; type++) {
		struct flow_counter *counter =
			live_counter(mlx5_of(port), type, rdmasim_port_number(port));

		if (counter && types[type].transmit == packets->transmit &&
		    matches(type, packets)) {
			count(counter, false, packets->count);
			count(counter, true, packets->bytes);
			return;
		}
	}
}

void mlx5_destroy_steering(struct rdmasim_device *dev)
{
	struct mlx5_dev *mlx5 = rdmasim_device_private(dev);

	for (int type = 0; type < FLOW_TYPES; type++)
		for (uint32_t port = 0; port <= rdmasim_device_port_count(dev); port++)
			if (live_counter(mlx5, type, port))
				destroy_flow(mlx5, type, port);
}
