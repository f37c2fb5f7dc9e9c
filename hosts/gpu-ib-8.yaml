# A GPU node with eight ConnectX-7 on NDR InfiniBand, four on each NUMA node
# It has no IPoIB interfaces; `netdev` on a port adds one.
devices:
  - {model: connectx-7, count: 4, pci: {numa_node: 0}}
  - {model: connectx-7, count: 4, pci: {numa_node: 1}}
# List position: 20
