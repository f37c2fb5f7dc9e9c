# Mellanox ConnectX-3, one 56 Gb/s FDR InfiniBand port
# Seen on hardware: fw_ver, board_id, hw_rev, cap_mask, the PCI values, the counters, the unused
#   GIDs and a port that is down (performancecopilot/pcp); the rate (open-mpi/hwloc); hca_type and
#   the table sizes (both); the InfiniBand widths and speeds (published outputs of ibportstate).
# From the Linux 6.12 driver: the capability flags; on Ethernet cap_mask and the three rates.
# Assumed: node_desc, perfquery's CapMask, and all else on Ethernet, where a port that is down is
#   taken to report no 40 Gb/s. Only a ConnectX-3 Pro really has RoCE v2.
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
ports:
  - protocol: ib
    width: 4X
    supported_widths: [1X, 4X]
    supported_speeds: [SDR, DDR, QDR, FDR10, FDR]
    pkeys: [0xffff]
    gid_table_size: 128
    on_infiniband: {speed: FDR, sm_lid: 1, cap_mask: 0x02594868, pkey_table_size: 128}
    on_ethernet: {speed: QDR, cap_mask: 0x00010000}
# List position: 10
