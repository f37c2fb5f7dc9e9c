# An adapter in switchdev mode has a port for each representor. Port 1 is down by design, and the
# uplink is port 12. A check of port 1 alone raises a false alarm.
devices:
  - model: connectx-8
    firmware: {switchdev: true}
    ports:
      - {protocol: raw-ethernet, netdev: null, state: DOWN, count: 11}
      - {protocol: raw-ethernet, netdev: ens1np0}
