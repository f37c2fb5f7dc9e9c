# NVIDIA ConnectX-8, one 800 Gb/s XDR InfiniBand port with four planes
# Seen on hardware: fw_ver, hca_type, board_id, hw_rev, the PCI ids, the InfiniBand rate, the
#   cap_mask of each link layer, the InfiniBand table sizes, the unused GIDs, the counters and the
#   SMI sub-device (NVIDIA/k8s-test-infra).
# From the Linux 6.12 driver: the rate of an Ethernet port that is down, the bits of cap_mask2 that
#   each speed needs, which capability flags Ethernet has, and how the sub-device follows its
#   parent.
# Assumed: the Ethernet rate (the link that was seen ran at 200 Gb/sec, 2X NDR), node_desc, the PCIe
#   link, sriov_totalvfs, the supported widths and speeds, that XDR reads as NDR in
#   LinkSpeedExtActive, and that the planes share traffic evenly. The capability flags, the other
#   bits of cap_mask2, perfquery's CapMask and a port that is down are as seen on ConnectX-5 and -6.
# A real port takes no subnet management datagrams, and leaves them to the SMI sub-device. Here it
#   takes them while there is no sub-device, so that perfquery 44 works. `smi_device: smi%d` gives
#   the host that was seen.
# The VPD is assumed.
# The limits of verbs are assumed: those of ConnectX-5, but for max_pd, and the lower max_qp that
#   was seen on a ConnectX-5 Ex (ofiwg/libfabric#8256).
driver: mlx5
fw_ver: "40.47.3576"
board_id: MT_0000001513
hw_rev: "0"
node_desc: MT4131 ConnectX8   Mellanox Technologies
vendor_id: 0x0002c9
device_cap_flags: 0x0000001421361c36
ethernet_cap_flags: 0x0000001425321c36
firmware:
  cc_query_allowed: ethernet  # InfiniBand ports have no congestion counters
  multiplane: true
pci:
  driver: mlx5_core
  vendor: 0x15b3
  device: 0x1023
  subsystem_vendor: 0x15b3
  subsystem_device: 0x0208
  numa_node: 0
  max_link_speed: 64.0 GT/s
  max_link_width: 16
  sriov_totalvfs: 16
  sriov_vf_device: 0x101e
  vpd:
    product_name: >-
      NVIDIA ConnectX-8 C8180 HHHL SuperNIC, 800Gbs XDR IB (default mode) / 2x400GbE, Single-cage
      OSFP
    part_number: "900-9X81E-00EX-ST0       "
    engineering_change: A1
    serial_number: "MT####X#####   "
ports:
  - protocol: ib
    pkeys: [0xffff]
    on_infiniband:
      width: 4X
      speed: XDR
      supported_widths: [1X, 2X, 4X]
      supported_speeds: [SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR, XDR]
      sm_lid: 1
      cap_mask: 0xa751ec48
      cap_mask2: 0x1c32
      gid_table_size: 8
      pkey_table_size: 128
    on_ethernet:
      width: 4X
      speed: NDR
      supported_widths: [1X, 2X, 4X, 8X]
      supported_speeds: [SDR, DDR, QDR, FDR, EDR, HDR, NDR]
      cap_mask: 0x00010000
      gid_table_size: 255
# List position: 60
