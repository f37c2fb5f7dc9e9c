# NVIDIA ConnectX-7, one 400 Gb/s NDR InfiniBand port
# Seen on hardware: fw_ver, hca_type, board_id, the InfiniBand rate and its counters but for two
#   that came with a later kernel (leptonai/gpud); the InfiniBand cap_mask (openucx/ucx#9515);
#   hw_rev, the PCI ids, and on Ethernet cap_mask and the counters (NVIDIA/k8s-test-infra).
# From the Linux 6.12 driver: the rate of an Ethernet port that is down, the bits of cap_mask2 that
#   each speed needs, and which capability flags Ethernet has.
# Assumed: the Ethernet rate, the PCI subsystem, node_desc, the PCIe link, sriov_totalvfs and the
#   supported widths and speeds. The table sizes are those seen on ConnectX-8 and BlueField-3. The
#   capability flags, the other bits of cap_mask2, perfquery's CapMask and an InfiniBand port that
#   is down are as seen on ConnectX-5 and -6.
# The VPD was seen on hardware (leptonai/gpud).
# The limits of verbs are assumed: those of ConnectX-5, but for max_pd, and the lower max_qp that
#   was seen on a ConnectX-5 Ex (ofiwg/libfabric#8256).
driver: mlx5
fw_ver: "28.41.1000"
board_id: MT_0000000838
hw_rev: "0"
node_desc: MT4129 ConnectX7   Mellanox Technologies
vendor_id: 0x0002c9
device_cap_flags: 0x0000001421361c36
ethernet_cap_flags: 0x0000001425321c36
firmware:
  cc_query_allowed: ethernet  # InfiniBand ports have no congestion counters
pci:
  driver: mlx5_core
  vendor: 0x15b3
  device: 0x1021
  subsystem_vendor: 0x15b3
  subsystem_device: 0x0023
  numa_node: 0
  max_link_speed: 32.0 GT/s
  max_link_width: 16
  sriov_totalvfs: 16
  sriov_vf_device: 0x101e
  vpd:
    product_name: >-
      NVIDIA ConnectX-7 HHHL Adapter card, 400GbE / NDR IB (default mode), Single-port OSFP, PCIe
      5.0 x16, Crypto Disabled, Secure Boot Enabled
    part_number: "MCX75310AAS-NEAT         "
    engineering_change: AA
    serial_number: "MT####J#####   "
ports:
  - protocol: ib
    pkeys: [0xffff]
    on_infiniband:
      width: 4X
      speed: NDR
      supported_widths: [1X, 2X, 4X]
      supported_speeds: [SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR]
      sm_lid: 1
      cap_mask: 0xa651e848
      cap_mask2: 0x0432
      gid_table_size: 8
      pkey_table_size: 128
    on_ethernet:
      width: 4X
      speed: NDR
      supported_widths: [1X, 2X, 4X]
      supported_speeds: [SDR, DDR, QDR, FDR, EDR, HDR, NDR]
      cap_mask: 0x00010000
      gid_table_size: 255
# List position: 50
