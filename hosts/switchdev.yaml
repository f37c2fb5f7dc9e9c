# A ConnectX-8 in switchdev mode, with a port for each representor, and two virtual functions
devices:
  - model: connectx-8
    firmware: {switchdev: true}
    ports:
      - {protocol: raw-ethernet, rate: 200 Gb/sec (2X NDR), netdev: ens1r%d, count: 2}
      - {protocol: raw-ethernet, rate: 200 Gb/sec (2X NDR), netdev: null, state: DOWN, count: 9}
      - {protocol: raw-ethernet, rate: 200 Gb/sec (2X NDR), netdev: ens1np0}  # the uplink is last
  - model: connectx-8
    count: 2
    firmware: {cc_query_allowed: false, roce_accl: false, rx_icrc_encapsulated_counter: false}
    pci: {device: 0x101e, physfn: mlx5_0}
    ports:
      - {protocol: roce, rate: 200 Gb/sec (2X NDR), netdev: ens1v%d}
# List position: 60
