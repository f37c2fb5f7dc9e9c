# A RoCE port whose firmware offers no congestion counters in hw_counters/. Marked packets show
# only in the optional counters, which are off until someone switches them on:
#   rdma statistic set link mlx5_0/1 optional-counters cc_rx_ce_pkts,cc_rx_cnp_pkts
devices:
  - model: connectx-7
    firmware: {cc_query_allowed: false}
    ports:
      - protocol: roce
        traffic: {rx: 200Gb/s}
