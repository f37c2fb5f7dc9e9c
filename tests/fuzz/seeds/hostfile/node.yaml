numa_nodes: 2
kernel: {extra_modules: [nvidia_peermem]}
pci_switches: [{name: left, count: 2, numa_node: 1, downstream_max_link_speed: 16 GT/s}]
pci_functions:
  - {count: 2, switch: left, vendor: 0x10de, device: 0x2330, class: 0x030200, driver: nvidia}
  - {address: "10:01.0", secondary_bus: 0x11}
devices:
  - model: connectx-7
    count: 2
    pci: {switch: left, sriov_numvfs: 2, acs: true, iommu: true, vpd: {serial_number: "MT####"}}
    ports: [{protocol: roce, netdev: {name: "rail%d", addresses: [192.0.2.10/24, "2001:db8::1/64"]}}]
  - {model: connectx-7, pci: {address: "11:00.0", bound: false}, ports: [{netdev: {name: ib0, up: false}}]}
  - {model: connectx-6-dx, bond: {name: bond0, netdevs: [one, {name: two, carrier: false}]}}
