# The devices' numbers are not in the order of their addresses.
devices:
  - {model: connectx-7, pci: {address: "0000:c1:00.0"}}
  - {model: connectx-7, pci: {address: "0000:81:00.0"}}
