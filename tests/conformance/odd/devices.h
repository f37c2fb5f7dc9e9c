/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Devices at the edges of what the core accepts. host.yaml holds the same values. */
/* clang-format off */
#define LINK_LOCAL 0xfe80000000000000
#define TEN(p) { p "0" }, { p "1" }, { p "2" }, { p "3" }, { p "4" }, \
	       { p "5" }, { p "6" }, { p "7" }, { p "8" }, { p "9" }
#define FIFTY(p) TEN(p "a"), TEN(p "b"), TEN(p "c"), TEN(p "d"), TEN(p "e")

/* A port of each protocol, each with its own counters. */
{
	.name = "quad0", .node_type = RDMA_NODE_IB_ROUTER,
	.node_guid = 0xffffffffffffffff, .sys_image_guid = 0,
	.node_desc = "a description that fills all sixty-four bytes and has no NUL....",
	.fw_ver = "1.0 (beta)", .board_id = "",
	.vendor_id = 0xabcdef, .device_id = 0xffff, .cap_flags = 0xffffffffffffffff,
	.uverbs = true, .pma = PMA_NOIETF, .qp_counters = true,
	.stats = { 0, COUNTERS({ "shown", 18446744073709551615ULL }, { "hidden", 2, true }) },
	.port_count = 4,
	.ports = {{
		.protocol = PROTO_IWARP, .state = 1, .phys_state = 3,
		.width = IB_WIDTH_2X, .speed = IB_SPEED_XDR, .lid = 7,
		.gid_slots = 2, .gids = { [1] = { 0x0200000000010000, 0 } },
		.netdev = "odd1", .mac = { 2, 0, 0, 0, 0, 1 },
		.stats = { 1, COUNTERS({ "one", 1 }) },
	}, {
		.protocol = PROTO_IB, .state = 3, .phys_state = 7,
		.width = IB_WIDTH_12X, .speed = IB_SPEED_NDR,
		.lid = 0xbfff, .sm_lid = 0xffff, .lmc = 7, .sm_sl = 15,
		.cap_mask = 0xffffffff, .cap_mask2 = 0xffff,
		.gid_slots = 11, .gids = { { LINK_LOCAL, 0x22 }, [7] = { 0x2001000000000000, 0 } },
		.pkey_slots = 40, .pkeys = { 0x7fff, [7] = 0xffff },
		.stats = { 10000, COUNTERS({ "two", 2 }, { "x", 3, true }, { "y", 4, true }) },
		.pma = { 65536, 256, 255, [PMA_port_xmit_data] = 18446744073709551615ULL },
	}, {
		.protocol = PROTO_ROCE_V2, .state = 2, .phys_state = 4,
		.width = IB_WIDTH_8X, .speed = IB_SPEED_DDR, .lid = 9,
		.gid_slots = 3,
		.netdev = "odd3", .mac = { 2, 0, 0, 0, 0, 3 }, .addresses = { "add 192.0.2.3/24" },
		.stats = { 10, COUNTERS({ "only_optional", 5, true }) },
	}, {
		.protocol = PROTO_ROCE_V1_V2, .state = 5, .phys_state = 0,
		.width = IB_WIDTH_1X, .speed = IB_SPEED_SDR,
		.gid_slots = 2, .pkey_slots = 1, .pkeys = { 0xffff },
		.stats = { 10, COUNTERS({ "four", 4 }, { "z", 6, true }) },
	}},
},

/* InfiniBand with no firmware agents, no tables, and optional counters that cannot be switched. */
{
	.name = "bare-1.x", .node_type = RDMA_NODE_UNSPECIFIED, .node_guid = 2,
	.fixed_node_desc = true, .fixed_optional = true,
	.port_count = 2,
	.ports = {{
		.protocol = PROTO_IB, .state = 4, .phys_state = 5, .lid = 5,
		.gid_slots = 1, .gids = { { LINK_LOCAL, 0x31 } },
		.stats = { 10, COUNTERS({ "plain", 1 }, { "stuck", 2, true }) },
	}, {
		.protocol = PROTO_IB, .state = 9, .phys_state = 9, .width = IB_WIDTH_4X, .lid = 6,
		.stats = { 10, COUNTERS({ "plain", 3 }) },
	}},
},

/* More counters than fit a netlink reply on port 1, and nearly as many on port 2. */
{
	.name = "many0", .node_type = RDMA_NODE_IB_CA, .node_guid = 3,
	.pma = PMA_BASIC, .qp_counters = true,
	.port_count = 2,
	.ports = {{
		.protocol = PROTO_IB, .state = 4, .phys_state = 5,
		.width = IB_WIDTH_4X, .speed = IB_SPEED_QDR, .lid = 0x30,
		.gid_slots = 1, .gids = { { LINK_LOCAL, 0x41 } }, .pkey_slots = 1, .pkeys = { 0xffff },
		.stats = { 10, COUNTERS(FIFTY("counter_a"), FIFTY("counter_b"), FIFTY("counter_c")) },
	}, {
		.protocol = PROTO_IB, .state = 4, .phys_state = 5,
		.width = IB_WIDTH_4X, .speed = IB_SPEED_QDR, .lid = 0x31,
		.gid_slots = 1, .gids = { { LINK_LOCAL, 0x42 } }, .pkey_slots = 1, .pkeys = { 0xffff },
		.stats = { 10, COUNTERS(FIFTY("counter_a"), FIFTY("counter_b"), TEN("counter_ca"),
					{ "counter_x" }, { "counter_y" }, { "counter_z" },
					{ "optional_1", 1, true }, { "optional_2", 2, true },
					{ "optional_3", 3, true }, { "optional_4", 4, true }) },
	}},
},

/* A switch, whose only port is number 0. */
{
	.name = "switch0", .node_type = RDMA_NODE_IB_SWITCH, .node_guid = 4,
	.node_desc = "leaf", .pma = PMA_EXTENDED,
	.stats = { 10, COUNTERS({ "dropped", 8 }) },
	.port_count = 1,
	.ports = {{
		.protocol = PROTO_IB, .state = 4, .phys_state = 5,
		.width = IB_WIDTH_4X, .speed = IB_SPEED_EDR, .lid = 0x40, .sm_lid = 1,
		.gid_slots = 1, .gids = { { LINK_LOCAL, 0x51 } }, .pkey_slots = 1, .pkeys = { 0xffff },
		.pma = { 1, 2, 3 },
	}},
},
