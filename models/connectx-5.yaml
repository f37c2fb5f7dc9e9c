# NVIDIA ConnectX-5, one 100 Gb/s EDR InfiniBand port
# Seen on hardware: fw_ver, hca_type, board_id, the rate, and an InfiniBand port that is down
#   (MrBr-github/lshca_regression_data); hw_rev and the low 32 capability flags of each link layer,
#   as far as Linux 6.12 still has them (rapidsai/ucx-py#361, openucx/ucx#9830); cap_mask, the
#   InfiniBand widths and speeds, and perfquery's CapMask (published outputs).
# From the Linux 6.12 driver: the rate of an Ethernet port that is down, the bits of cap_mask2 that
#   each speed needs, and which capability flags Ethernet has.
# Assumed: all else: the PCI subsystem, node_desc, the high capability flags, the PCIe link,
#   sriov_totalvfs, cap_mask2, the widths and speeds of Ethernet, the table sizes and the set of
#   counters.
# The VPD is that of a ConnectX-5 Ex, from a published output of lspci.
# The limits of verbs from max_mr_size to atomic_cap were seen on hardware (open-mpi/ompi#6137). The
#   rest are assumed.
driver: mlx5
fw_ver: "16.33.1048"
board_id: MT_0000000008
hw_rev: "0"
node_desc: MT4119 ConnectX5   Mellanox Technologies
vendor_id: 0x0002c9
device_cap_flags: 0x0000001421361c36
ethernet_cap_flags: 0x0000001425321c36
verbs: {max_qp: 262144, max_pd: 16777216}
firmware:
  cc_query_allowed: ethernet  # InfiniBand ports have no congestion counters
pci:
  driver: mlx5_core
  vendor: 0x15b3
  device: 0x1017
  subsystem_vendor: 0x15b3
  subsystem_device: 0x0007
  numa_node: 0
  max_link_speed: 8.0 GT/s
  max_link_width: 16
  sriov_totalvfs: 16
  sriov_vf_device: 0x1018
  vpd:
    product_name: >-
      CX556A - ConnectX-5 QSFP28
    part_number: "MCX556A-EDAT         "
    engineering_change: AA
    serial_number: "MT####X#####   "
ports:
  - protocol: ib
    pkeys: [0xffff]
    on_infiniband:
      width: 4X
      speed: EDR
      supported_widths: [1X, 4X]
      supported_speeds: [SDR, DDR, QDR, FDR10, FDR, EDR]
      sm_lid: 1
      cap_mask: 0x2651e848
      cap_mask2: 0x0002
      gid_table_size: 8
      pkey_table_size: 128
    on_ethernet:
      width: 4X
      speed: EDR
      supported_widths: [1X, 2X, 4X]
      supported_speeds: [SDR, DDR, QDR, FDR, EDR]
      cap_mask: 0x00010000
      gid_table_size: 255
# List position: 20
