# NVIDIA ConnectX-6 Dx, one 100 Gb/s RoCE port
# Seen on hardware: fw_ver, hca_type, board_id and cap_mask (MrBr-github/lshca_regression_data,
#   MrBr-github/lshca#79); hw_rev (NVIDIA/l2fwd-nv#6).
# From the Linux 6.12 driver: the rate of an Ethernet port that is down, the bits of cap_mask2 that
#   each speed needs, and which capability flags Ethernet has.
# Assumed: the rate, which is the card's highest (the link that was seen ran at 25 Gb/sec, 1X EDR);
#   the supported widths and speeds, which are the chip's; the PCI subsystem, node_desc, the
#   capability flags, the PCIe link, sriov_totalvfs, the table sizes and the set of counters. The
#   real card has no InfiniBand.
# The VPD was seen on a card with two ports (leptonai/gpud).
# The limits of verbs are assumed: those of ConnectX-5, but for max_pd, and the lower max_qp that
#   was seen on a ConnectX-5 Ex (ofiwg/libfabric#8256).
driver: mlx5
fw_ver: "22.34.1002"
board_id: MT_0000000356
hw_rev: "0"
node_desc: MT4125 ConnectX6Dx Mellanox Technologies
vendor_id: 0x0002c9
device_cap_flags: 0x0000001421361c36
ethernet_cap_flags: 0x0000001425321c36
firmware:
  cc_query_allowed: ethernet  # InfiniBand ports have no congestion counters
pci:
  driver: mlx5_core
  vendor: 0x15b3
  device: 0x101d
  subsystem_vendor: 0x15b3
  subsystem_device: 0x0016
  numa_node: 0
  max_link_speed: 16.0 GT/s
  max_link_width: 16
  sriov_totalvfs: 16
  sriov_vf_device: 0x101e
  vpd:
    product_name: >-
      ConnectX-6 Dx EN adapter card, 100GbE, Dual-port QSFP56, PCIe 4.0 x16, No Crypto
    part_number: "MCX623106AN-CDAT         "
    engineering_change: AH
    serial_number: "MT####J#####   "
ports:
  - protocol: roce
    pkeys: [0xffff]
    on_infiniband:
      width: 4X
      speed: EDR
      supported_widths: [1X, 2X, 4X]
      supported_speeds: [SDR, DDR, QDR, FDR10, FDR, EDR]
      sm_lid: 1
      cap_mask: 0xa651e848
      cap_mask2: 0x0032
      gid_table_size: 8
      pkey_table_size: 128
    on_ethernet:
      width: 4X
      speed: EDR
      supported_widths: [1X, 2X, 4X]
      supported_speeds: [SDR, DDR, QDR, FDR, EDR, HDR]
      cap_mask: 0x00010000
      gid_table_size: 255
# List position: 40
