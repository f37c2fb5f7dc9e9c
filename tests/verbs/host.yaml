# The oracle's Soft-RoCE device (see ../oracle/soft-roce), and a ConnectX-7 of each link layer
devices:
  - model: rxe
    ports: [{netdev: {name: eth7, mtu: 4200, addresses: [192.0.2.7/24]}}]
  - model: connectx-7
  - model: connectx-7
    ports: [{protocol: roce, netdev: {name: eth8, mtu: 4200, addresses: [198.51.100.7/24]}}]
