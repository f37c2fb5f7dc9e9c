# Intel E810 (irdma), one 25 Gb/s RoCE v2 port, with no board_id and no counters/
# Seen on hardware: the absence of hca_type and board_id (prometheus/node_exporter#2846); the PCI
#   ids (k8snetworkplumbingwg/sriov-network-operator#789).
# From the Linux 6.12 driver: the counters, the capability flags, cap_mask, the LID, the table sizes
#   on RoCE and iWARP, and the rate of a port that is down.
# Assumed: fw_ver, the rate, the supported widths and speeds (the chip's), what moves each counter,
#   the PCI subsystem and the PCIe link.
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
# List position: 90
