# Intel E810 (irdma), one 25 Gb/s RoCE v2 port, with no board_id and no counters/
# Seen on hardware: the absence of hca_type and board_id (prometheus/node_exporter#2846); the PCI
#   ids (k8snetworkplumbingwg/sriov-network-operator#789).
# From the Linux 6.12 driver: the counters, the capability flags, cap_mask, the LID, the table sizes
#   on RoCE and iWARP, and the rate of a port that is down.
# Assumed: fw_ver, the rate, the supported widths and speeds (the chip's), what moves each counter,
#   the PCI subsystem and the PCIe link.
# ethtool's counters are those of the Linux 6.12 driver ice, with one queue.
# The counts of objects for verbs, max_mr_size and max_cqe were seen on hardware
#   (deepseek-ai/3FS#192). The sizes of a QP are from the Linux 6.12 driver. num_comp_vectors is
#   assumed.
driver: generic
name: irdma%d
fw_ver: "1.72"
vendor_id: 0x8086
device_cap_flags: 0x0000000000221000
iwarp_cap_flags: 0x0000000000220000
driver_id: 9
uverbs_abi: 5
features: [uverbs, netns, mac_guid]
pci:
  driver: ice
  vendor: 0x8086
  device: 0x1599
  subsystem_vendor: 0x8086
  numa_node: 0
  max_link_speed: 16.0 GT/s
  max_link_width: 8
ports:
  - protocol: roce-v2
    width: 1X
    speed: EDR
    supported_widths: [1X, 2X, 4X]
    supported_speeds: [SDR, DDR, QDR, FDR10, FDR, EDR]
    down_rate: 2.5 Gb/sec (1X SDR)
    lid: 1
    cap_mask: 0x00050000
    on_ethernet: {gid_table_size: 32, pkeys: [0xffff]}
    on_iwarp: {gid_table_size: 1}
    hw_counters: {
      ip4InDiscards: 0, ip4InTruncatedPkts: 0, ip4OutNoRoutes: 0, ip6InDiscards: 0,
      ip6InTruncatedPkts: 0, ip6OutNoRoutes: 0, tcpRetransSegs: 0, tcpInOptErrors: 0,
      tcpInProtoErrors: 0, rxVlanErrors: 0, ip4InOctets: 0, ip4InPkts: 0, ip4InReasmRqd: 0,
      ip4InMcastPkts: 0, ip4OutOctets: 0, ip4OutPkts: 0, ip4OutSegRqd: 0, ip4OutMcastPkts: 0,
      ip6InOctets: 0, ip6InPkts: 0, ip6InReasmRqd: 0, ip6InMcastPkts: 0, ip6OutOctets: 0,
      ip6OutPkts: 0, ip6OutSegRqd: 0, ip6OutMcastPkts: 0, tcpInSegs: 0, tcpOutSegs: 0,
      iwInRdmaReads: 0, iwInRdmaSends: 0, iwInRdmaWrites: 0, iwOutRdmaReads: 0, iwOutRdmaSends: 0,
      iwOutRdmaWrites: 0, iwRdmaBnd: 0, iwRdmaInv: 0, ip4InMcastOctets: 0, ip4OutMcastOctets: 0,
      ip6InMcastOctets: 0, ip6OutMcastOctets: 0, RxUDP: 0, TxUDP: 0, RxECNMrkd: 0, cnpHandled: 0,
      cnpIgnored: 0, cnpSent: 0}
    moves:
      tx_ip4_bytes: [hw_counters/ip4OutOctets]
      rx_ip4_bytes: [hw_counters/ip4InOctets]
      tx_ip4_packets: [hw_counters/ip4OutPkts]
      rx_ip4_packets: [hw_counters/ip4InPkts]
      tx_ip6_bytes: [hw_counters/ip6OutOctets]
      rx_ip6_bytes: [hw_counters/ip6InOctets]
      tx_ip6_packets: [hw_counters/ip6OutPkts]
      rx_ip6_packets: [hw_counters/ip6InPkts]
      tx_packets: [hw_counters/TxUDP]
      rx_packets: [hw_counters/RxUDP]
      tx_write: [hw_counters/iwOutRdmaWrites]
      rx_write: [hw_counters/iwInRdmaWrites]
      tx_read: [hw_counters/iwOutRdmaReads]
      rx_read: [hw_counters/iwInRdmaReads]
      tx_send: [hw_counters/iwOutRdmaSends]
      rx_send: [hw_counters/iwInRdmaSends]
      rx_ce: [hw_counters/RxECNMrkd]
      tx_cnp: [hw_counters/cnpSent]
      rx_cnp: [hw_counters/cnpHandled]
      loss: [hw_counters/ip4InDiscards]
    ethtool:
      counters: [
        rx_unicast, tx_unicast, rx_multicast, tx_multicast, rx_broadcast, tx_broadcast, rx_bytes,
        tx_bytes, rx_dropped, rx_unknown_protocol, rx_alloc_fail, rx_pg_alloc_fail, tx_errors,
        tx_linearize, tx_busy, tx_restart, tx_queue_0_packets, tx_queue_0_bytes, rx_queue_0_packets,
        rx_queue_0_bytes, rx_bytes.nic, tx_bytes.nic, rx_unicast.nic, tx_unicast.nic,
        rx_multicast.nic, tx_multicast.nic, rx_broadcast.nic, tx_broadcast.nic, tx_errors.nic,
        tx_timeout.nic, rx_size_64.nic, tx_size_64.nic, rx_size_127.nic, tx_size_127.nic,
        rx_size_255.nic, tx_size_255.nic, rx_size_511.nic, tx_size_511.nic, rx_size_1023.nic,
        tx_size_1023.nic, rx_size_1522.nic, tx_size_1522.nic, rx_size_big.nic, tx_size_big.nic,
        link_xon_rx.nic, link_xon_tx.nic, link_xoff_rx.nic, link_xoff_tx.nic,
        tx_dropped_link_down.nic, rx_undersize.nic, rx_fragments.nic, rx_oversize.nic,
        rx_jabber.nic, rx_csum_bad.nic, rx_eipe_error.nic, rx_dropped.nic, rx_crc_errors.nic,
        illegal_bytes.nic, mac_local_faults.nic, mac_remote_faults.nic, fdir_sb_match.nic,
        fdir_sb_status.nic, tx_hwtstamp_skipped, tx_hwtstamp_timeouts, tx_hwtstamp_flushed,
        tx_hwtstamp_discarded, late_cached_phc_updates, tx_priority_0_xon.nic,
        tx_priority_0_xoff.nic, tx_priority_1_xon.nic, tx_priority_1_xoff.nic,
        tx_priority_2_xon.nic, tx_priority_2_xoff.nic, tx_priority_3_xon.nic,
        tx_priority_3_xoff.nic, tx_priority_4_xon.nic, tx_priority_4_xoff.nic,
        tx_priority_5_xon.nic, tx_priority_5_xoff.nic, tx_priority_6_xon.nic,
        tx_priority_6_xoff.nic, tx_priority_7_xon.nic, tx_priority_7_xoff.nic,
        rx_priority_0_xon.nic, rx_priority_0_xoff.nic, rx_priority_1_xon.nic,
        rx_priority_1_xoff.nic, rx_priority_2_xon.nic, rx_priority_2_xoff.nic,
        rx_priority_3_xon.nic, rx_priority_3_xoff.nic, rx_priority_4_xon.nic,
        rx_priority_4_xoff.nic, rx_priority_5_xon.nic, rx_priority_5_xoff.nic,
        rx_priority_6_xon.nic, rx_priority_6_xoff.nic, rx_priority_7_xon.nic,
        rx_priority_7_xoff.nic]
      moves:
        tx_unicast: [tx_unicast.nic]
        rx_unicast: [rx_unicast.nic]
        tx_multicast: [tx_multicast.nic]
        rx_multicast: [rx_multicast.nic]
        tx_frame_bytes: [tx_bytes.nic]
        rx_frame_bytes: [rx_bytes.nic]
        tx_xon: [link_xon_tx.nic, tx_priority_%d_xon.nic]
        rx_xon: [link_xon_rx.nic, rx_priority_%d_xon.nic]
        tx_xoff: [link_xoff_tx.nic, tx_priority_%d_xoff.nic]
        rx_xoff: [link_xoff_rx.nic, rx_priority_%d_xoff.nic]
# List position: 90
