# A whole GPU node: eight ConnectX-7 on NDR InfiniBand, with IPoIB, and a bonded card
# Each adapter shares a PCIe switch with an H100, and four switches are on each NUMA node.
numa_nodes: 2
kernel: {extra_modules: [nvidia_peermem]}
pci_switches:
  - {name: left, count: 4, numa_node: 0}
  - {name: right, count: 4, numa_node: 1}
pci_functions:
  - &gpu
    count: 4
    switch: left
    vendor: 0x10de
    device: 0x2330
    subsystem_vendor: 0x10de
    subsystem_device: 0x16c1
    class: 0x030200
    revision: 0xa1
    max_link_speed: 32.0 GT/s
    max_link_width: 16
    driver: nvidia
  - {<<: *gpu, switch: right}
devices:
  - model: connectx-7
    count: 4
    features: [shared_guid]
    mac_from_guid: true
    pci: {switch: left}
    ports: [{netdev: "ib%d"}]
  - model: connectx-7
    count: 4
    features: [shared_guid]
    mac_from_guid: true
    pci: {switch: right}
    ports: [{netdev: "ib%d"}]
  - model: connectx-6-dx
    bond: {name: bond0, legs: 2}
    ports: [{netdev: {addresses: [198.51.100.10/24]}}]
# List position: 32
