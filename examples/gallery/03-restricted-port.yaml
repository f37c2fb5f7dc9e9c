# Firmware that hides a port's error counters. They give EINVAL, while the data counters work.
devices:
  - model: connectx-7
    ports:
      - traffic: {tx: 100Gb/s, rx: 100Gb/s}
    files:
      ports/1/counters/*error*: {error: EINVAL}
      ports/1/counters/link_downed: {error: EINVAL}
      ports/1/counters/port_xmit_discards: {error: EINVAL}
      ports/1/counters/VL15_dropped: {error: EINVAL}
