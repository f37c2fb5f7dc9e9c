# An Elastic Fabric Adapter under load. Its traffic shows only in hw_counters/, and its link layer
# is neither InfiniBand nor Ethernet.
devices:
  - model: efa
    ports:
      - traffic: {tx: 80Gb/s, rx: 40Gb/s}
