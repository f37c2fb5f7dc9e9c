# A cloud instance with four Elastic Fabric Adapters
devices:
  - {model: efa, count: 2, pci: {numa_node: 0}}
  - {model: efa, count: 2, pci: {numa_node: 1}}
# List position: 40
