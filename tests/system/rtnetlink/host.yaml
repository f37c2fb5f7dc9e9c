# sim0 as `record` makes it on the kernel, where it is a dummy interface.
devices:
  - model: connectx-7
    ports: [{protocol: roce, netdev: {name: sim0, up: false, mtu: 1500}}]
