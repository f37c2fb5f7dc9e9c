# AWS Elastic Fabric Adapter, 100 Gb/s, with traffic only in hw_counters
# Seen on hardware: the PCI ids and link_layer (linux-rdma/rdma-core#884).
# From the Linux 6.12 driver: the counters, node_type, the rate, the LMC, and that fw_ver,
#   sys_image_guid and the capability flags are empty.
# Assumed: what moves each counter, the PCI subsystem and the PCIe link. The real driver always
#   reports an ACTIVE port at this rate, so what `link` does to it never shows on a real host.
# The limits of verbs are assumed.
driver: generic
name: efa_%d
node_type: unspecified
sys_image_guid: 0000:0000:0000:0000
driver_id: 17
features: [uverbs]
pci:
  driver: efa
  vendor: 0x1d0f
  device: 0xefa0
  subsystem_vendor: 0x1d0f
  subsystem_device: 0xefa0
  numa_node: 0
  max_link_speed: 16.0 GT/s
  max_link_width: 16
hw_counters: {
  submitted_cmds: 0, completed_cmds: 0, cmds_err: 0, no_completion_cmds: 0, keep_alive_rcvd: 0,
  alloc_pd_err: 0, create_qp_err: 0, create_cq_err: 0, reg_mr_err: 0, alloc_ucontext_err: 0,
  create_ah_err: 0, mmap_err: 0}
ports:
  - protocol: unknown
    width: 4X
    speed: EDR
    lid_mask_count: 1
    pkeys: [0xffff]
    hw_counters: {
      tx_bytes: 0, tx_pkts: 0, rx_bytes: 0, rx_pkts: 0, rx_drops: 0, send_bytes: 0, send_wrs: 0,
      recv_bytes: 0, recv_wrs: 0, rdma_read_wrs: 0, rdma_read_bytes: 0, rdma_read_wr_err: 0,
      rdma_read_resp_bytes: 0, rdma_write_wrs: 0, rdma_write_bytes: 0, rdma_write_wr_err: 0,
      rdma_write_recv_bytes: 0}
    moves:
      tx_bytes: [hw_counters/tx_bytes, hw_counters/rdma_write_bytes]
      rx_bytes: [hw_counters/rx_bytes, hw_counters/rdma_write_recv_bytes]
      tx_packets: [hw_counters/tx_pkts]
      rx_packets: [hw_counters/rx_pkts]
      tx_write: [hw_counters/rdma_write_wrs]
      tx_read: [hw_counters/rdma_read_wrs]
      tx_send: [hw_counters/send_wrs]
      rx_send: [hw_counters/recv_wrs]
      loss: [hw_counters/rx_drops]
# List position: 80
