# NVIDIA BlueField-3, one 400 Gb/s RoCE port
# Seen on hardware: fw_ver, hca_type, board_id, hw_rev, the PCI ids, and on Ethernet the rate,
#   cap_mask, the table sizes and the counters (NVIDIA/k8s-test-infra).
# From the Linux 6.12 driver: the rate of an Ethernet port that is down, the bits of cap_mask2 that
#   each speed needs, which capability flags Ethernet has, and that the PCI revision is hw_rev.
# Assumed: node_desc, the capability flags, the PCIe link, sriov_totalvfs, the supported widths and
#   speeds, and everything on InfiniBand.
# The VPD is assumed.
# The limits of verbs are assumed: those of ConnectX-5, but for max_pd, and the lower max_qp that
#   was seen on a ConnectX-5 Ex (ofiwg/libfabric#8256).
driver: mlx5
fw_ver: "32.47.3576"
board_id: MT_0000001188
hw_rev: "1"
node_desc: MT41692 BlueField3  Mellanox Technologies
vendor_id: 0x0002c9
device_cap_flags: 0x0000001421361c36
ethernet_cap_flags: 0x0000001425321c36
firmware:
  cc_query_allowed: ethernet  # InfiniBand ports have no congestion counters
pci:
  driver: mlx5_core
  vendor: 0x15b3
  device: 0xa2dc
  subsystem_vendor: 0x15b3
  subsystem_device: 0x0041
  revision: 0x01
  numa_node: 0
  max_link_speed: 32.0 GT/s
  max_link_width: 16
  sriov_totalvfs: 16
  sriov_vf_device: 0x101e
  vpd:
    product_name: >-
      NVIDIA BlueField-3 B3140H E-series HHHL SuperNIC, 400GbE (default mode) / NDR IB, Single-port
      QSFP112
    part_number: "900-9D3D4-00EN-HA0       "
    engineering_change: A1
    serial_number: "MT####X#####   "
ports:
  - protocol: roce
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
# List position: 70
