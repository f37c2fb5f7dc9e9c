# Soft-RoCE (rxe) on an interface of unknown speed; it counts packets, but no bytes
# Seen on Linux 6.12: every file, the netlink attributes and the counters.
# From the Linux 6.12 driver: the physical state and the rate of a port without a carrier.
# Assumed: what moves each counter.
# The limits of verbs were seen on Linux 6.12, with one CPU.
driver: generic
name: rxe%d
link_type: rxe
node_desc: rxe
vendor_id: 0xffffff
device_cap_flags: 0x000001c001223c76
driver_id: 14
uverbs_abi: 2
features: [uverbs, modify_device, mac_guid, parent_file, round_cq]
ports:
  - protocol: roce-v2
    width: 1X
    speed: SDR
    down_rate: 2.5 Gb/sec (1X SDR)
    down_phys_state: Polling
    cap_mask: 0x00010000
    gid_table_size: 1024
    pkeys: [0xffff]
    hw_counters: {
      sent_pkts: 0, rcvd_pkts: 0, duplicate_request: 0, out_of_seq_request: 0, rcvd_rnr_err: 0,
      send_rnr_err: 0, rcvd_seq_err: 0, ack_deferred: 0, retry_exceeded_err: 0,
      retry_rnr_exceeded_err: 0, completer_retry_err: 0, send_err: 0, link_downed: 0,
      rdma_sends: 0, rdma_recvs: 0}
    moves:
      tx_packets: [hw_counters/sent_pkts]
      rx_packets: [hw_counters/rcvd_pkts]
      tx_send: [hw_counters/rdma_sends]
      rx_send: [hw_counters/rdma_recvs]
      loss: [hw_counters/out_of_seq_request]
      duplicate: [hw_counters/duplicate_request]
      rx_sequence_nak: [hw_counters/rcvd_seq_err]
      tx_rnr_nak: [hw_counters/send_rnr_err]
      rx_rnr_nak: [hw_counters/rcvd_rnr_err]
      rx_write_immediate: [hw_counters/rdma_recvs]
      ack_timeout: [hw_counters/completer_retry_err]
      retries_exceeded: [hw_counters/retry_exceeded_err]
      rnr_retries_exceeded: [hw_counters/retry_rnr_exceeded_err]
      link_down: [hw_counters/link_downed]
# List position: 120
