/* The help for the keys of `firmware`. Each driver has its capabilities and their defaults. */
#include "hostfile/keys/rows.h"

const struct key keys_of_firmware[] = {
	{
		.name = "diag_per_port",
		.type = KEY_CAPABILITY,
		.help = "Each port has hw_counters too, and not only the device.",
	},
	{
		.name = "vf",
		.type = KEY_CAPABILITY,
		.help = "The device is a virtual function, which has no hw_counters.",
	},
	{
		.name = "max_qp_cnt",
		.type = KEY_CAPABILITY,
		.help = "Without this, there are no hw_counters at all.",
	},
	{
		.name = "out_of_seq_cnt",
		.type = KEY_CAPABILITY,
		.help = "Adds out_of_sequence to hw_counters.",
	},
	{
		.name = "retransmission_q_counters",
		.type = KEY_CAPABILITY,
		.help = "Adds duplicate_request, packet_seq_err and the other retransmission "
			"counters to hw_counters.",
	},
	{
		.name = "enhanced_error_q_counters",
		.type = KEY_CAPABILITY,
		.help = "Adds the error counters req_* and resp_* to hw_counters.",
	},
	{
		.name = "roce_accl",
		.type = KEY_CAPABILITY,
		.help = "Adds roce_adp_* and roce_slow_restart* to hw_counters.",
	},
	{
		.name = "cc_query_allowed",
		.type = KEY_CAPABILITY,
		.help = "Adds the congestion counters rp_* and np_* to hw_counters.",
	},
	{
		.name = "rx_icrc_encapsulated_counter",
		.type = KEY_CAPABILITY,
		.help = "Adds rx_icrc_encapsulated to hw_counters.",
	},
	{
		.name = "bth_opcode",
		.type = KEY_CAPABILITY,
		.help = "The optional counters cc_rx_cnp_pkts and cc_tx_cnp_pkts need this.",
	},
	{
		.name = "rx_bth_opcode",
		.type = KEY_CAPABILITY,
		.help = "With `bth_opcode`, the optional counter cc_rx_cnp_pkts is listed.",
	},
	{
		.name = "tx_bth_opcode",
		.type = KEY_CAPABILITY,
		.help = "With `bth_opcode`, the optional counter cc_tx_cnp_pkts is listed.",
	},
	{
		.name = "outer_ip_version",
		.type = KEY_CAPABILITY,
		.help = "The optional counter cc_rx_ce_pkts can be switched on.",
	},
	{
		.name = "source_vhca_port",
		.type = KEY_CAPABILITY,
		.help = "A device with `multi_port` needs this to switch optional counters on.",
	},
	{
		.name = "rts2rts_qp_counters_set_id",
		.type = KEY_CAPABILITY,
		.help = "A running queue pair can be bound to a counter.",
	},
	{
		.name = "vport_counters",
		.type = KEY_CAPABILITY,
		.help = "The driver answers the queries behind counters/, instead of the firmware, "
			"and always with extended counters.",
	},
	{
		.name = "q_counter_other_vport",
		.type = KEY_CAPABILITY,
		.help = "With `q_counter_aggregation`, representor ports have their own counters.",
	},
	{
		.name = "q_counter_aggregation",
		.type = KEY_CAPABILITY,
		.help = "With `q_counter_other_vport`, representor ports have their own counters.",
	},
	{
		.name = "roce",
		.type = KEY_CAPABILITY,
		.help = "Ethernet ports do RoCE.",
	},
	{
		.name = "rdma_counters",
		.type = KEY_CAPABILITY,
		.help = "Adds the optional counters rdma_tx_* and rdma_rx_*, such as rdma_tx_bytes "
			"and rdma_rx_packets.",
	},
	{
		.name = "switchdev",
		.type = KEY_CAPABILITY,
		.help = "The ports are representors, and the last port is the uplink.",
	},
	{
		.name = "multi_port",
		.type = KEY_CAPABILITY,
		.help = "One device spans several ports.",
	},
	{
		.name = "peers_joined",
		.type = KEY_CAPABILITY,
		.help = "With `multi_port`, the ports after the first are present.",
	},
	{
		.name = "bond",
		.type = KEY_CAPABILITY,
		.help = "The default name of the device is mlx5_bond_%d.",
	},
	{
		.name = "multiplane",
		.type = KEY_CAPABILITY,
		.help = "An SMI sub-device can be added, over netlink or by `smi_device`.",
	},
	{ 0 },
};
