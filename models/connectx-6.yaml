# NVIDIA ConnectX-6, one 200 Gb/s HDR InfiniBand port
# Seen on hardware: fw_ver, hca_type, board_id, the rate, and an InfiniBand port that is down
#   (MrBr-github/lshca_regression_data); hw_rev and cap_mask (DDNStorage/LustrePerfMon#27); on
#   InfiniBand cap_mask2, the table sizes and the low 32 capability flags (a published ibv_devinfo).
# From the Linux 6.12 driver: the rate of an Ethernet port that is down, the bits of cap_mask2 that
#   each speed needs, and which capability flags Ethernet has.
# Assumed: all else: the PCI subsystem, node_desc, the high capability flags, the PCIe link,
#   sriov_totalvfs, the supported widths and speeds, perfquery's CapMask and the set of counters.
# The VPD is assumed.
# Of the limits of verbs, max_mr_size, max_qp and max_qp_wr were seen on hardware
#   (openucx/ucx#8229). The rest are those of ConnectX-5.
driver: mlx5
fw_ver: "20.33.1048"
board_id: MT_0000000228
hw_rev: "0"
node_desc: MT4123 ConnectX6   Mellanox Technologies
vendor_id: 0x0002c9
device_cap_flags: 0x0000001421361c36
ethernet_cap_flags: 0x0000001425321c36
verbs: {max_qp: 262144, max_pd: 16777216}
firmware:
  cc_query_allowed: ethernet  # InfiniBand ports have no congestion counters
pci:
  driver: mlx5_core
  vendor: 0x15b3
  device: 0x101b
  subsystem_vendor: 0x15b3
  subsystem_device: 0x0007
  numa_node: 0
  max_link_speed: 16.0 GT/s
  max_link_width: 16
  sriov_totalvfs: 16
  sriov_vf_device: 0x101c
  vpd:
    product_name: >-
      ConnectX-6 VPI adapter card, HDR IB (200Gb/s) and 200GbE, single-port QSFP56
    part_number: "MCX653105A-HDAT          "
    engineering_change: A1
    serial_number: "MT####X#####   "
ports:
  - protocol: ib
    pkeys: [0xffff]
    on_infiniband:
      width: 4X
      speed: HDR
      supported_widths: [1X, 2X, 4X]
      supported_speeds: [SDR, DDR, QDR, FDR10, FDR, EDR, HDR]
      sm_lid: 1
      cap_mask: 0x2651e848
      cap_mask2: 0x0032
      gid_table_size: 8
      pkey_table_size: 128
    on_ethernet:
      width: 4X
      speed: HDR
      supported_widths: [1X, 2X, 4X]
      supported_speeds: [SDR, DDR, QDR, FDR, EDR, HDR]
      cap_mask: 0x00010000
      gid_table_size: 255
# List position: 30
