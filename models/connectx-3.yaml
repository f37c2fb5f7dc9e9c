# Mellanox ConnectX-3, one 56 Gb/s FDR InfiniBand port
# Seen on hardware: fw_ver, board_id, hw_rev, cap_mask, the PCI values, the counters, the unused
#   GIDs and a port that is down (performancecopilot/pcp); the rate (open-mpi/hwloc); hca_type and
#   the table sizes (both); the InfiniBand widths and speeds (published outputs of ibportstate).
# From the Linux 6.12 driver: the capability flags; on Ethernet cap_mask and the three rates.
# Assumed: node_desc, perfquery's CapMask, and all else on Ethernet, where a port that is down is
#   taken to report no 40 Gb/s. Only a ConnectX-3 Pro really has RoCE v2.
# ethtool's counters on Ethernet are those of the Linux 6.12 driver mlx4_en with PFC on, without
#   those of each ring. What moves them is assumed.
# The VPD is from a published output of lspci.
# The limits of verbs were seen on hardware (claudebarthels/infinity#5), but for num_comp_vectors
#   and max_msg_sz, which are assumed.
driver: mlx4
fw_ver: "2.35.6312"
board_id: ORC1090120019
hw_rev: "1"
node_desc: MT25408 ConnectX Mellanox Technologies
vendor_id: 0x0002c9
device_cap_flags: 0x0000000005361c76
ethernet_cap_flags: 0x0000000005361c66
pma: extended
pci:
  driver: mlx4_core
  vendor: 0x15b3
  device: 0x1003
  subsystem_vendor: 0x15b3
  subsystem_device: 0x0090
  class: 0x0c0600
  numa_node: 0
  max_link_speed: 8.0 GT/s
  max_link_width: 8
  sriov_totalvfs: 64
  sriov_vf_device: 0x1004
  vpd:
    product_name: >-
      CX353A - ConnectX-3 QSFP
    part_number: "MCX353A-FCBT         "
    engineering_change: A3
    serial_number: "MT####X#####   "
ports:
  - protocol: ib
    width: 4X
    supported_widths: [1X, 4X]
    supported_speeds: [SDR, DDR, QDR, FDR10, FDR]
    pkeys: [0xffff]
    gid_table_size: 128
    on_infiniband: {speed: FDR, sm_lid: 1, cap_mask: 0x02594868, pkey_table_size: 128}
    on_ethernet:
      speed: QDR
      cap_mask: 0x00010000
      ethtool:
        driver: mlx4_en
        version: 4.0-0
        counters: [
          rx_packets, tx_packets, rx_bytes, tx_bytes, rx_errors, tx_errors, rx_dropped, tx_dropped,
          multicast, collisions, rx_length_errors, rx_over_errors, rx_crc_errors, rx_frame_errors,
          rx_fifo_errors, rx_missed_errors, tx_aborted_errors, tx_carrier_errors, tx_fifo_errors,
          tx_heartbeat_errors, tx_window_errors, tso_packets, xmit_more, queue_stopped, wake_queue,
          tx_timeout, rx_alloc_pages, rx_csum_good, rx_csum_none, rx_csum_complete,
          tx_chksum_offload, pf_rx_packets, pf_rx_bytes, pf_tx_packets, pf_tx_bytes,
          rx_pause_prio_0, rx_pause_duration_prio_0, rx_pause_transition_prio_0, rx_pause_prio_1,
          rx_pause_duration_prio_1, rx_pause_transition_prio_1, rx_pause_prio_2,
          rx_pause_duration_prio_2, rx_pause_transition_prio_2, rx_pause_prio_3,
          rx_pause_duration_prio_3, rx_pause_transition_prio_3, rx_pause_prio_4,
          rx_pause_duration_prio_4, rx_pause_transition_prio_4, rx_pause_prio_5,
          rx_pause_duration_prio_5, rx_pause_transition_prio_5, rx_pause_prio_6,
          rx_pause_duration_prio_6, rx_pause_transition_prio_6, rx_pause_prio_7,
          rx_pause_duration_prio_7, rx_pause_transition_prio_7, tx_pause_prio_0,
          tx_pause_duration_prio_0, tx_pause_transition_prio_0, tx_pause_prio_1,
          tx_pause_duration_prio_1, tx_pause_transition_prio_1, tx_pause_prio_2,
          tx_pause_duration_prio_2, tx_pause_transition_prio_2, tx_pause_prio_3,
          tx_pause_duration_prio_3, tx_pause_transition_prio_3, tx_pause_prio_4,
          tx_pause_duration_prio_4, tx_pause_transition_prio_4, tx_pause_prio_5,
          tx_pause_duration_prio_5, tx_pause_transition_prio_5, tx_pause_prio_6,
          tx_pause_duration_prio_6, tx_pause_transition_prio_6, tx_pause_prio_7,
          tx_pause_duration_prio_7, tx_pause_transition_prio_7, rx_multicast_packets,
          rx_broadcast_packets, rx_jabbers, rx_in_range_length_error, rx_out_range_length_error,
          tx_multicast_packets, tx_broadcast_packets, rx_prio_0_packets, rx_prio_0_bytes,
          rx_prio_1_packets, rx_prio_1_bytes, rx_prio_2_packets, rx_prio_2_bytes, rx_prio_3_packets,
          rx_prio_3_bytes, rx_prio_4_packets, rx_prio_4_bytes, rx_prio_5_packets, rx_prio_5_bytes,
          rx_prio_6_packets, rx_prio_6_bytes, rx_prio_7_packets, rx_prio_7_bytes, rx_novlan_packets,
          rx_novlan_bytes, tx_prio_0_packets, tx_prio_0_bytes, tx_prio_1_packets, tx_prio_1_bytes,
          tx_prio_2_packets, tx_prio_2_bytes, tx_prio_3_packets, tx_prio_3_bytes, tx_prio_4_packets,
          tx_prio_4_bytes, tx_prio_5_packets, tx_prio_5_bytes, tx_prio_6_packets, tx_prio_6_bytes,
          tx_prio_7_packets, tx_prio_7_bytes, tx_novlan_packets, tx_novlan_bytes, rx_xdp_drop,
          rx_xdp_redirect, rx_xdp_redirect_fail, rx_xdp_tx, rx_xdp_tx_full, rx_packets_phy,
          rx_bytes_phy, tx_packets_phy, tx_bytes_phy]
        moves:
          tx_frames: [tx_packets_phy, tx_prio_%d_packets]
          rx_frames: [rx_packets_phy, rx_prio_%d_packets]
          tx_frame_bytes: [tx_bytes_phy, tx_prio_%d_bytes]
          rx_frame_bytes: [rx_bytes_phy, rx_prio_%d_bytes]
          tx_packets: [pf_tx_packets]
          rx_packets: [pf_rx_packets]
          tx_bytes: [pf_tx_bytes]
          rx_bytes: [pf_rx_bytes]
          tx_multicast: [tx_multicast_packets]
          rx_multicast: [rx_multicast_packets]
          tx_pauses: [tx_pause_prio_%d]
          rx_pauses: [rx_pause_prio_%d]
          tx_pause_time: [tx_pause_duration_prio_%d]
          rx_pause_time: [rx_pause_duration_prio_%d]
          tx_resumes: [tx_pause_transition_prio_%d]
          rx_resumes: [rx_pause_transition_prio_%d]
# List position: 10
