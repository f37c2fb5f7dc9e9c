/*
 * The counters that `ethtool -S` shows for mlx5. The names and their order are those of Linux 6.12,
 * in mlx5/core/en_stats.c, ipoib/ipoib.c and en_rep.c, for a kernel without offloads of TLS, IPsec
 * and MACsec.
 *
 * A *group* lists names. The few counters that something moves are in the table of sources.
 */
#include "model/ethtool_drivers.h"

#define ON_ETHERNET BIT(NET_DRIVER_MLX5)
#define ON_IPOIB BIT(NET_DRIVER_MLX5_IPOIB)
#define ON_REPRESENTOR BIT(NET_DRIVER_MLX5_REPRESENTOR)
#define ON_FUNCTION (ON_ETHERNET | ON_IPOIB)

/* What a group is repeated for. The number of each repetition takes the place of %d. */
enum repetition { ONCE, EACH_PRIORITY, EACH_PFC_PRIORITY, IF_GLOBAL_PAUSE, EACH_CHANNEL };

static const char software[] =
	"tx_tso_packets tx_tso_bytes tx_tso_inner_packets tx_tso_inner_bytes "
	"tx_added_vlan_packets tx_nop tx_mpwqe_blks tx_mpwqe_pkts rx_lro_packets rx_lro_bytes "
	"rx_gro_packets rx_gro_bytes rx_gro_skbs rx_gro_large_hds rx_hds_nodata_packets "
	"rx_hds_nodata_bytes rx_hds_nosplit_packets rx_hds_nosplit_bytes rx_ecn_mark "
	"rx_removed_vlan_packets rx_csum_unnecessary rx_csum_none rx_csum_complete "
	"rx_csum_complete_tail rx_csum_complete_tail_slow rx_csum_unnecessary_inner rx_xdp_drop "
	"rx_xdp_redirect rx_xdp_tx_xmit rx_xdp_tx_mpwqe rx_xdp_tx_inlnw rx_xdp_tx_nops "
	"rx_xdp_tx_full rx_xdp_tx_err rx_xdp_tx_cqe tx_csum_none tx_csum_partial "
	"tx_csum_partial_inner tx_queue_stopped tx_queue_dropped tx_xmit_more tx_recover "
	"tx_cqes tx_queue_wake tx_cqe_err tx_xdp_xmit tx_xdp_mpwqe tx_xdp_inlnw tx_xdp_nops "
	"tx_xdp_full tx_xdp_err tx_xdp_cqes rx_wqe_err rx_mpwqe_filler_cqes "
	"rx_mpwqe_filler_strides rx_oversize_pkts_sw_drop rx_buff_alloc_err "
	"rx_cqe_compress_blks rx_cqe_compress_pkts rx_congst_umr rx_arfs_add rx_arfs_request_in "
	"rx_arfs_request_out rx_arfs_expired rx_arfs_err rx_recover rx_pp_alloc_fast "
	"rx_pp_alloc_slow rx_pp_alloc_slow_high_order rx_pp_alloc_empty rx_pp_alloc_refill "
	"rx_pp_alloc_waive rx_pp_recycle_cached rx_pp_recycle_cache_full rx_pp_recycle_ring "
	"rx_pp_recycle_ring_full rx_pp_recycle_released_ref ch_events ch_poll ch_arm "
	"ch_aff_change ch_force_irq ch_eq_rearm rx_xsk_packets rx_xsk_bytes "
	"rx_xsk_csum_complete rx_xsk_csum_unnecessary rx_xsk_csum_unnecessary_inner "
	"rx_xsk_csum_none rx_xsk_ecn_mark rx_xsk_removed_vlan_packets rx_xsk_xdp_drop "
	"rx_xsk_xdp_redirect rx_xsk_wqe_err rx_xsk_mpwqe_filler_cqes "
	"rx_xsk_mpwqe_filler_strides rx_xsk_oversize_pkts_sw_drop rx_xsk_buff_alloc_err "
	"rx_xsk_cqe_compress_blks rx_xsk_cqe_compress_pkts rx_xsk_congst_umr tx_xsk_xmit "
	"tx_xsk_mpwqe tx_xsk_inlnw tx_xsk_full tx_xsk_err tx_xsk_cqes";

static const char receive_queue[] =
	"rx%d_packets rx%d_bytes rx%d_csum_complete rx%d_csum_complete_tail "
	"rx%d_csum_complete_tail_slow rx%d_csum_unnecessary rx%d_csum_unnecessary_inner "
	"rx%d_csum_none rx%d_xdp_drop rx%d_xdp_redirect rx%d_lro_packets rx%d_lro_bytes "
	"rx%d_gro_packets rx%d_gro_bytes rx%d_gro_skbs rx%d_gro_large_hds "
	"rx%d_hds_nodata_packets rx%d_hds_nodata_bytes rx%d_hds_nosplit_packets "
	"rx%d_hds_nosplit_bytes rx%d_ecn_mark rx%d_removed_vlan_packets rx%d_wqe_err "
	"rx%d_mpwqe_filler_cqes rx%d_mpwqe_filler_strides rx%d_oversize_pkts_sw_drop "
	"rx%d_buff_alloc_err rx%d_cqe_compress_blks rx%d_cqe_compress_pkts rx%d_congst_umr "
	"rx%d_arfs_add rx%d_arfs_request_in rx%d_arfs_request_out rx%d_arfs_expired "
	"rx%d_arfs_err rx%d_recover rx%d_pp_alloc_fast rx%d_pp_alloc_slow "
	"rx%d_pp_alloc_slow_high_order rx%d_pp_alloc_empty rx%d_pp_alloc_refill "
	"rx%d_pp_alloc_waive rx%d_pp_recycle_cached rx%d_pp_recycle_cache_full "
	"rx%d_pp_recycle_ring rx%d_pp_recycle_ring_full rx%d_pp_recycle_released_ref "
	"rx%d_xdp_tx_xmit rx%d_xdp_tx_mpwqe rx%d_xdp_tx_inlnw rx%d_xdp_tx_nops rx%d_xdp_tx_full "
	"rx%d_xdp_tx_err rx%d_xdp_tx_cqes";

static const char send_queue[] =
	"tx%d_packets tx%d_bytes tx%d_tso_packets tx%d_tso_bytes tx%d_tso_inner_packets "
	"tx%d_tso_inner_bytes tx%d_csum_partial tx%d_csum_partial_inner tx%d_added_vlan_packets "
	"tx%d_nop tx%d_timestamps tx%d_mpwqe_blks tx%d_mpwqe_pkts tx%d_csum_none tx%d_stopped "
	"tx%d_dropped tx%d_xmit_more tx%d_recover tx%d_cqes tx%d_wake tx%d_cqe_err";

static const struct group {
	unsigned int drivers;
	enum repetition repetition;
	const char *names; /* with a space between them */
} groups[] = {
	{ ON_FUNCTION | ON_REPRESENTOR, ONCE, "rx_packets rx_bytes tx_packets tx_bytes" },
	{ ON_FUNCTION, ONCE, software },
	{ ON_FUNCTION, ONCE,
	  "rx_out_of_buffer rx_if_down_packets rx_steer_missed_packets dev_internal_queue_oob "
	  "rx_oversize_pkts_buffer" },
	{ ON_FUNCTION, ONCE,
	  "rx_vport_unicast_packets rx_vport_unicast_bytes tx_vport_unicast_packets "
	  "tx_vport_unicast_bytes rx_vport_multicast_packets rx_vport_multicast_bytes "
	  "tx_vport_multicast_packets tx_vport_multicast_bytes rx_vport_broadcast_packets "
	  "rx_vport_broadcast_bytes tx_vport_broadcast_packets tx_vport_broadcast_bytes" },
	{ ON_REPRESENTOR, ONCE, "vport_rx_packets vport_rx_bytes vport_tx_packets vport_tx_bytes" },
	{ ON_FUNCTION | ON_REPRESENTOR, ONCE,
	  "rx_vport_rdma_unicast_packets rx_vport_rdma_unicast_bytes "
	  "tx_vport_rdma_unicast_packets tx_vport_rdma_unicast_bytes "
	  "rx_vport_rdma_multicast_packets rx_vport_rdma_multicast_bytes "
	  "tx_vport_rdma_multicast_packets tx_vport_rdma_multicast_bytes vport_loopback_packets "
	  "vport_loopback_bytes" },
	{ ON_FUNCTION, ONCE,
	  "tx_packets_phy rx_packets_phy rx_crc_errors_phy tx_bytes_phy rx_bytes_phy "
	  "tx_multicast_phy tx_broadcast_phy rx_multicast_phy rx_broadcast_phy "
	  "rx_in_range_len_errors_phy rx_out_of_range_len_phy rx_oversize_pkts_phy "
	  "rx_symbol_err_phy tx_mac_control_phy rx_mac_control_phy rx_unsupported_op_phy "
	  "rx_pause_ctrl_phy tx_pause_ctrl_phy rx_discards_phy tx_discards_phy tx_errors_phy" },
	{ ON_FUNCTION, ONCE,
	  "rx_undersize_pkts_phy rx_fragments_phy rx_jabbers_phy rx_64_bytes_phy "
	  "rx_65_to_127_bytes_phy rx_128_to_255_bytes_phy rx_256_to_511_bytes_phy "
	  "rx_512_to_1023_bytes_phy rx_1024_to_1518_bytes_phy rx_1519_to_2047_bytes_phy "
	  "rx_2048_to_4095_bytes_phy rx_4096_to_8191_bytes_phy rx_8192_to_10239_bytes_phy" },
	{ ON_FUNCTION, ONCE,
	  "link_down_events_phy rx_pcs_symbol_err_phy rx_corrected_bits_phy rx_err_lane_0_phy "
	  "rx_err_lane_1_phy rx_err_lane_2_phy rx_err_lane_3_phy" },
	{ ON_ETHERNET, ONCE, "rx_buffer_passed_thres_phy" },
	{ ON_FUNCTION, ONCE,
	  "rx_pci_signal_integrity tx_pci_signal_integrity outbound_pci_buffer_overflow "
	  "outbound_pci_stalled_rd outbound_pci_stalled_wr outbound_pci_stalled_rd_events "
	  "outbound_pci_stalled_wr_events" },
	{ ON_FUNCTION, EACH_PRIORITY,
	  "rx_prio%d_bytes rx_prio%d_packets rx_prio%d_discards tx_prio%d_bytes "
	  "tx_prio%d_packets" },
	{ ON_ETHERNET, EACH_PFC_PRIORITY,
	  "rx_prio%d_pause rx_prio%d_pause_duration tx_prio%d_pause tx_prio%d_pause_duration "
	  "rx_prio%d_pause_transition" },
	{ ON_ETHERNET, IF_GLOBAL_PAUSE,
	  "rx_global_pause rx_global_pause_duration tx_global_pause tx_global_pause_duration "
	  "rx_global_pause_transition" },
	{ ON_ETHERNET, ONCE, "tx_pause_storm_warning_events tx_pause_storm_error_events" },
	{ ON_FUNCTION, ONCE, "module_unplug module_bus_stuck module_high_temp module_bad_shorted" },
	{ ON_FUNCTION, EACH_CHANNEL,
	  "ch%d_events ch%d_poll ch%d_arm ch%d_aff_change ch%d_force_irq ch%d_eq_rearm" },
	{ ON_FUNCTION, EACH_CHANNEL, receive_queue },
	{ ON_FUNCTION, EACH_CHANNEL, send_queue },
	{ ON_FUNCTION, EACH_CHANNEL,
	  "tx%d_xdp_xmit tx%d_xdp_mpwqe tx%d_xdp_inlnw tx%d_xdp_nops tx%d_xdp_full tx%d_xdp_err "
	  "tx%d_xdp_cqes" },
	{ ON_FUNCTION, EACH_PRIORITY,
	  "rx_prio%d_buf_discard rx_prio%d_cong_discard rx_prio%d_marked" },
};

#define SOURCE(what, which_way, which)                                               \
	{                                                                            \
		.measure = MEASURE_##what, .direction = (which_way), .slot = (which) \
	}
#define STATISTIC(member) SOURCE(STATISTIC, 0, STATISTIC_OF(member))
#define BOTH_WAYS(name, what, which)                \
	{ "rx_" name, SOURCE(what, RX, which) },    \
	{                                           \
		"tx_" name, SOURCE(what, TX, which) \
	}

/* In a group for each priority, the priority takes the place of the slot. */
static const struct source_row {
	const char *name;
	struct ethtool_source source;
	bool only_on_ethernet;
} sources[] = {
	{ "rx_packets", STATISTIC(rx_packets) },
	{ "rx_bytes", STATISTIC(rx_bytes) },
	{ "tx_packets", STATISTIC(tx_packets) },
	{ "tx_bytes", STATISTIC(tx_bytes) },
	{ "tx_queue_dropped", STATISTIC(tx_dropped) },
	{ "rx%d_packets", STATISTIC(rx_packets) },
	{ "rx%d_bytes", STATISTIC(rx_bytes) },
	{ "tx%d_packets", STATISTIC(tx_packets) },
	{ "tx%d_bytes", STATISTIC(tx_bytes) },
	{ "tx%d_dropped", STATISTIC(tx_dropped) },
	{ "rx_crc_errors_phy", STATISTIC(rx_crc_errors), true },
	{ "tx_discards_phy", STATISTIC(tx_aborted_errors), true },
	{ "rx_out_of_buffer", SOURCE(OUT_OF_BUFFER, 0, 0) },
	{ "link_down_events_phy", SOURCE(LINK_DOWN, 0, 0) },
	BOTH_WAYS("vport_rdma_unicast_packets", UNICAST, 0),
	BOTH_WAYS("vport_rdma_unicast_bytes", UNICAST_BYTES, 0),
	BOTH_WAYS("vport_rdma_multicast_packets", MULTICAST, 0),
	BOTH_WAYS("vport_rdma_multicast_bytes", MULTICAST_BYTES, 0),
	BOTH_WAYS("packets_phy", FRAMES, WHOLE_LINK),
	BOTH_WAYS("bytes_phy", FRAME_BYTES, WHOLE_LINK),
	BOTH_WAYS("multicast_phy", MULTICAST_FRAMES, 0),
	BOTH_WAYS("mac_control_phy", CONTROL_FRAMES, 0),
	BOTH_WAYS("pause_ctrl_phy", CONTROL_FRAMES, 0),
	BOTH_WAYS("prio%d_packets", FRAMES, 0),
	BOTH_WAYS("prio%d_bytes", FRAME_BYTES, 0),
	BOTH_WAYS("prio%d_pause", PAUSES, 0),
	BOTH_WAYS("prio%d_pause_duration", PAUSE_TIME, 0),
	{ "rx_prio%d_pause_transition", SOURCE(RESUMES, RX, 0) },
	BOTH_WAYS("global_pause", PAUSES, WHOLE_LINK),
	BOTH_WAYS("global_pause_duration", PAUSE_TIME, WHOLE_LINK),
	{ "rx_global_pause_transition", SOURCE(RESUMES, RX, WHOLE_LINK) },
	{ "rx_64_bytes_phy", SOURCE(FRAMES_OF_SIZE, RX, 0) },
	{ "rx_65_to_127_bytes_phy", SOURCE(FRAMES_OF_SIZE, RX, 1) },
	{ "rx_128_to_255_bytes_phy", SOURCE(FRAMES_OF_SIZE, RX, 2) },
	{ "rx_256_to_511_bytes_phy", SOURCE(FRAMES_OF_SIZE, RX, 3) },
	{ "rx_512_to_1023_bytes_phy", SOURCE(FRAMES_OF_SIZE, RX, 4) },
	{ "rx_1024_to_1518_bytes_phy", SOURCE(FRAMES_OF_SIZE, RX, 5) },
	{ "rx_1519_to_2047_bytes_phy", SOURCE(FRAMES_OF_SIZE, RX, 6) },
	{ "rx_2048_to_4095_bytes_phy", SOURCE(FRAMES_OF_SIZE, RX, 7) },
	{ "rx_4096_to_8191_bytes_phy", SOURCE(FRAMES_OF_SIZE, RX, 8) },
	{ "rx_8192_to_10239_bytes_phy", SOURCE(FRAMES_OF_SIZE, RX, 9) },
};

static struct ethtool_source source_of(enum net_driver driver, const struct group *group,
				       const char *pattern, unsigned int number)
{
	/* Software traffic is all on the first channel. */
	if (group->repetition == EACH_CHANNEL && number > 0)
		return (struct ethtool_source){ 0 };
	for (const struct source_row *row = sources; row < sources + ARRAY_SIZE(sources); row++) {
		struct ethtool_source source = row->source;

		if (!same(row->name, pattern) ||
		    (row->only_on_ethernet && driver != NET_DRIVER_MLX5))
			continue;
		if (group->repetition == EACH_PRIORITY || group->repetition == EACH_PFC_PRIORITY)
			source.slot = number;
		return source;
	}
	return (struct ethtool_source){ 0 };
}

static int list_group(enum net_driver driver, const struct group *group, unsigned int number,
		      struct ethtool_list *list)
{
	for (const char *at = group->names; *at; at += strspn(at, " ")) {
		struct ethtool_counter counter = { 0 };
		char pattern[ETHTOOL_TEXT_SIZE];
		size_t len = strcspn(at, " ");

		copy_string(pattern, MIN(len + 1, sizeof(pattern)), at);
		ethtool_put_name(counter.name, pattern, number);
		counter.source = source_of(driver, group, pattern, number);
		if (vec_push(&list->counters, counter) < 0)
			return -ENOMEM;
		at += len;
	}
	return 0;
}

static unsigned int repetitions(const struct group *group, const struct ethtool_config *config)
{
	switch (group->repetition) {
	case EACH_PRIORITY:
	case EACH_PFC_PRIORITY:
		return PRIORITIES;
	case IF_GLOBAL_PAUSE:
		return config->global_pause ? 1 : 0;
	case EACH_CHANNEL:
		return config->channels;
	default:
		return 1;
	}
}

int mlx5_list_counters(enum net_driver driver, const struct ethtool_config *config,
		       struct ethtool_list *list)
{
	for (const struct group *group = groups; group < groups + ARRAY_SIZE(groups); group++) {
		if (!(group->drivers & BIT(driver)))
			continue;
		for (unsigned int number = 0; number < repetitions(group, config); number++) {
			if (group->repetition == EACH_PFC_PRIORITY && !(config->pfc & BIT(number)))
				continue;
			if (list_group(driver, group, number, list) < 0)
				return -ENOMEM;
		}
	}
	return 0;
}
