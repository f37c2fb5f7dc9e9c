# Broadcom NetXtreme-E (bnxt_re), one 100 Gb/s RoCE port, with no counters/
# Seen on hardware: fw_ver, hca_type, hw_rev, the rate, cap_mask and the table sizes
#   (openucx/ucx#11048).
# From the Linux 6.12 driver: the counters, node_desc, the capability flags and the rate of a port
#   that is down.
# Assumed: the lanes, the supported widths and speeds (the chip's), what moves each counter, and the
#   PCI values but for the vendor.
# ethtool's counters are those of the Linux 6.12 driver bnxt_en, without those of each ring.
# The limits of verbs are assumed, but for max_mr_size and max_msg_sz, which are from the Linux 6.12
#   driver.
driver: generic
name: bnxt_re%d
fw_ver: "231.0.154.0"
hca_type: Broadcom NetXtreme-C/E RoCE Driver HCA
hw_rev: "0x14e4"
node_desc: Broadcom NetXtreme-C/E RoCE Driver HCA
vendor_id: 0x14e4
device_cap_flags: 0x0000000001225d81
driver_id: 6
features: [uverbs, netns, mac_guid]
pci:
  driver: bnxt_en
  vendor: 0x14e4
  device: 0x1750
  subsystem_vendor: 0x14e4
  numa_node: 0
  max_link_speed: 16.0 GT/s
  max_link_width: 16
ports:
  - protocol: roce
    width: 4X
    speed: EDR
    supported_widths: [1X, 2X, 4X]
    supported_speeds: [SDR, DDR, QDR, FDR10, FDR, EDR, HDR]
    down_rate: 2.5 Gb/sec (1X SDR)
    cap_mask: 0x001d0000
    gid_table_size: 256
    pkeys: [0xffff]
    hw_counters: {
      active_pds: 0, active_ahs: 0, active_qps: 0, active_rc_qps: 0, active_ud_qps: 0,
      active_srqs: 0, active_cqs: 0, active_mrs: 0, active_mws: 0, watermark_pds: 0,
      watermark_ahs: 0, watermark_qps: 0, watermark_rc_qps: 0, watermark_ud_qps: 0,
      watermark_srqs: 0, watermark_cqs: 0, watermark_mrs: 0, watermark_mws: 0, resize_cq_cnt: 0,
      rx_pkts: 0, rx_bytes: 0, tx_pkts: 0, tx_bytes: 0, recoverable_errors: 0, tx_roce_errors: 0,
      tx_roce_discards: 0, rx_roce_errors: 0, rx_roce_discards: 0, to_retransmits: 0,
      seq_err_naks_rcvd: 0, max_retry_exceeded: 0, rnr_naks_rcvd: 0, missing_resp: 0,
      unrecoverable_err: 0, bad_resp_err: 0, local_qp_op_err: 0, local_protection_err: 0,
      mem_mgmt_op_err: 0, remote_invalid_req_err: 0, remote_access_err: 0, remote_op_err: 0,
      dup_req: 0, res_exceed_max: 0, res_length_mismatch: 0, res_exceeds_wqe: 0, res_opcode_err: 0,
      res_rx_invalid_rkey: 0, res_rx_domain_err: 0, res_rx_no_perm: 0, res_rx_range_err: 0,
      res_tx_invalid_rkey: 0, res_tx_domain_err: 0, res_tx_no_perm: 0, res_tx_range_err: 0,
      res_irrq_oflow: 0, res_unsup_opcode: 0, res_unaligned_atomic: 0, res_rem_inv_err: 0,
      res_mem_err: 0, res_srq_err: 0, res_cmp_err: 0, res_invalid_dup_rkey: 0,
      res_wqe_format_err: 0, res_cq_load_err: 0, res_srq_load_err: 0, res_tx_pci_err: 0,
      res_rx_pci_err: 0, oos_drop_count: 0, tx_atomic_req: 0, tx_read_req: 0, tx_read_resp: 0,
      tx_write_req: 0, tx_send_req: 0, tx_roce_only_pkts: 0, tx_roce_only_bytes: 0,
      rx_atomic_req: 0, rx_read_req: 0, rx_read_resp: 0, rx_write_req: 0, rx_send_req: 0,
      rx_roce_only_pkts: 0, rx_roce_only_bytes: 0, rx_roce_good_pkts: 0, rx_roce_good_bytes: 0,
      rx_out_of_buffer: 0, tx_cnp_pkts: 0, rx_cnp_pkts: 0, rx_ecn_marked_pkts: 0,
      pacing_reschedule: 0, pacing_complete: 0, pacing_alerts: 0, db_fifo_register: 0}
    moves:
      tx_bytes: [hw_counters/tx_bytes, hw_counters/tx_roce_only_bytes]
      rx_bytes: [hw_counters/rx_bytes, hw_counters/rx_roce_only_bytes, hw_counters/rx_roce_good_bytes]
      tx_packets: [hw_counters/tx_pkts, hw_counters/tx_roce_only_pkts]
      rx_packets: [hw_counters/rx_pkts, hw_counters/rx_roce_only_pkts, hw_counters/rx_roce_good_pkts]
      tx_write: [hw_counters/tx_write_req]
      rx_write: [hw_counters/rx_write_req]
      tx_read: [hw_counters/tx_read_req]
      rx_read: [hw_counters/rx_read_req]
      tx_send: [hw_counters/tx_send_req]
      rx_send: [hw_counters/rx_send_req]
      tx_atomic: [hw_counters/tx_atomic_req]
      rx_atomic: [hw_counters/rx_atomic_req]
      tx_read_response: [hw_counters/tx_read_resp]
      rx_read_response: [hw_counters/rx_read_resp]
      rx_ce: [hw_counters/rx_ecn_marked_pkts]
      tx_cnp: [hw_counters/tx_cnp_pkts]
      rx_cnp: [hw_counters/rx_cnp_pkts]
      loss: [hw_counters/oos_drop_count]
      duplicate: [hw_counters/dup_req]
      rx_sequence_nak: [hw_counters/seq_err_naks_rcvd]
      tx_rnr_nak: [hw_counters/rx_out_of_buffer]
      rx_rnr_nak: [hw_counters/rnr_naks_rcvd]
    ethtool:
      counters: [
        rx_total_l4_csum_errors, rx_total_resets, rx_total_buf_errors, rx_total_oom_discards,
        rx_total_netpoll_discards, rx_total_ring_discards, tx_total_resets, tx_total_ring_discards,
        total_missed_irqs, rx_64b_frames, rx_65b_127b_frames, rx_128b_255b_frames,
        rx_256b_511b_frames, rx_512b_1023b_frames, rx_1024b_1518b_frames, rx_good_vlan_frames,
        rx_1519b_2047b_frames, rx_2048b_4095b_frames, rx_4096b_9216b_frames, rx_9217b_16383b_frames,
        rx_total_frames, rx_ucast_frames, rx_mcast_frames, rx_bcast_frames, rx_fcs_err_frames,
        rx_ctrl_frames, rx_pause_frames, rx_pfc_frames, rx_align_err_frames, rx_ovrsz_frames,
        rx_jbr_frames, rx_mtu_err_frames, rx_tagged_frames, rx_double_tagged_frames, rx_good_frames,
        rx_pfc_ena_frames_pri0, rx_pfc_ena_frames_pri1, rx_pfc_ena_frames_pri2,
        rx_pfc_ena_frames_pri3, rx_pfc_ena_frames_pri4, rx_pfc_ena_frames_pri5,
        rx_pfc_ena_frames_pri6, rx_pfc_ena_frames_pri7, rx_undrsz_frames, rx_eee_lpi_events,
        rx_eee_lpi_duration, rx_bytes, rx_runt_bytes, rx_runt_frames, rx_stat_discard, rx_stat_err,
        tx_64b_frames, tx_65b_127b_frames, tx_128b_255b_frames, tx_256b_511b_frames,
        tx_512b_1023b_frames, tx_1024b_1518b_frames, tx_good_vlan_frames, tx_1519b_2047b_frames,
        tx_2048b_4095b_frames, tx_4096b_9216b_frames, tx_9217b_16383b_frames, tx_good_frames,
        tx_total_frames, tx_ucast_frames, tx_mcast_frames, tx_bcast_frames, tx_pause_frames,
        tx_pfc_frames, tx_jabber_frames, tx_fcs_err_frames, tx_err, tx_fifo_underruns,
        tx_pfc_ena_frames_pri0, tx_pfc_ena_frames_pri1, tx_pfc_ena_frames_pri2,
        tx_pfc_ena_frames_pri3, tx_pfc_ena_frames_pri4, tx_pfc_ena_frames_pri5,
        tx_pfc_ena_frames_pri6, tx_pfc_ena_frames_pri7, tx_eee_lpi_events, tx_eee_lpi_duration,
        tx_total_collisions, tx_bytes, tx_xthol_frames, tx_stat_discard, tx_stat_error,
        link_down_events, continuous_pause_events, resume_pause_events,
        continuous_roce_pause_events, resume_roce_pause_events, rx_bytes_cos0, rx_packets_cos0,
        rx_bytes_cos1, rx_packets_cos1, rx_bytes_cos2, rx_packets_cos2, rx_bytes_cos3,
        rx_packets_cos3, rx_bytes_cos4, rx_packets_cos4, rx_bytes_cos5, rx_packets_cos5,
        rx_bytes_cos6, rx_packets_cos6, rx_bytes_cos7, rx_packets_cos7, pfc_pri0_rx_duration_us,
        pfc_pri0_rx_transitions, pfc_pri1_rx_duration_us, pfc_pri1_rx_transitions,
        pfc_pri2_rx_duration_us, pfc_pri2_rx_transitions, pfc_pri3_rx_duration_us,
        pfc_pri3_rx_transitions, pfc_pri4_rx_duration_us, pfc_pri4_rx_transitions,
        pfc_pri5_rx_duration_us, pfc_pri5_rx_transitions, pfc_pri6_rx_duration_us,
        pfc_pri6_rx_transitions, pfc_pri7_rx_duration_us, pfc_pri7_rx_transitions, rx_bits,
        rx_buffer_passed_threshold, rx_pcs_symbol_err, rx_corrected_bits, rx_discard_bytes_cos0,
        rx_discard_packets_cos0, rx_discard_bytes_cos1, rx_discard_packets_cos1,
        rx_discard_bytes_cos2, rx_discard_packets_cos2, rx_discard_bytes_cos3,
        rx_discard_packets_cos3, rx_discard_bytes_cos4, rx_discard_packets_cos4,
        rx_discard_bytes_cos5, rx_discard_packets_cos5, rx_discard_bytes_cos6,
        rx_discard_packets_cos6, rx_discard_bytes_cos7, rx_discard_packets_cos7,
        rx_fec_corrected_blocks, rx_fec_uncorrectable_blocks, rx_filter_miss, tx_bytes_cos0,
        tx_packets_cos0, tx_bytes_cos1, tx_packets_cos1, tx_bytes_cos2, tx_packets_cos2,
        tx_bytes_cos3, tx_packets_cos3, tx_bytes_cos4, tx_packets_cos4, tx_bytes_cos5,
        tx_packets_cos5, tx_bytes_cos6, tx_packets_cos6, tx_bytes_cos7, tx_packets_cos7,
        pfc_pri0_tx_duration_us, pfc_pri0_tx_transitions, pfc_pri1_tx_duration_us,
        pfc_pri1_tx_transitions, pfc_pri2_tx_duration_us, pfc_pri2_tx_transitions,
        pfc_pri3_tx_duration_us, pfc_pri3_tx_transitions, pfc_pri4_tx_duration_us,
        pfc_pri4_tx_transitions, pfc_pri5_tx_duration_us, pfc_pri5_tx_transitions,
        pfc_pri6_tx_duration_us, pfc_pri6_tx_transitions, pfc_pri7_tx_duration_us,
        pfc_pri7_tx_transitions, rx_bytes_pri0, rx_bytes_pri1, rx_bytes_pri2, rx_bytes_pri3,
        rx_bytes_pri4, rx_bytes_pri5, rx_bytes_pri6, rx_bytes_pri7, rx_packets_pri0,
        rx_packets_pri1, rx_packets_pri2, rx_packets_pri3, rx_packets_pri4, rx_packets_pri5,
        rx_packets_pri6, rx_packets_pri7, tx_bytes_pri0, tx_bytes_pri1, tx_bytes_pri2,
        tx_bytes_pri3, tx_bytes_pri4, tx_bytes_pri5, tx_bytes_pri6, tx_bytes_pri7, tx_packets_pri0,
        tx_packets_pri1, tx_packets_pri2, tx_packets_pri3, tx_packets_pri4, tx_packets_pri5,
        tx_packets_pri6, tx_packets_pri7]
      moves:
        tx_frames: [tx_total_frames, tx_good_frames, tx_packets_cos%d, tx_packets_pri%d]
        rx_frames: [rx_total_frames, rx_good_frames, rx_packets_cos%d, rx_packets_pri%d]
        tx_frame_bytes: [tx_bytes, tx_bytes_cos%d, tx_bytes_pri%d]
        rx_frame_bytes: [rx_bytes, rx_bytes_cos%d, rx_bytes_pri%d]
        tx_unicast: [tx_ucast_frames]
        rx_unicast: [rx_ucast_frames]
        tx_multicast: [tx_mcast_frames]
        rx_multicast: [rx_mcast_frames]
        rx_control_frames: [rx_ctrl_frames]
        tx_pfc_frames: [tx_pfc_frames]
        rx_pfc_frames: [rx_pfc_frames]
        tx_pauses: [tx_pause_frames, tx_pfc_ena_frames_pri%d]
        rx_pauses: [rx_pause_frames, rx_pfc_ena_frames_pri%d]
        tx_pause_time: [pfc_pri%d_tx_duration_us]
        rx_pause_time: [pfc_pri%d_rx_duration_us]
        tx_resumes: [pfc_pri%d_tx_transitions]
        rx_resumes: [pfc_pri%d_rx_transitions]
        link_down: [link_down_events]
# List position: 100
