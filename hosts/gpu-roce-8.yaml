# A GPU node with eight ConnectX-7 on 400 Gb/s RoCE, four on each NUMA node
devices:
  - {model: connectx-7, count: 4, pci: {numa_node: 0}, ports: [{protocol: roce}]}
  - {model: connectx-7, count: 4, pci: {numa_node: 1}, ports: [{protocol: roce}]}
# List position: 30
