devices:
  - {model: connectx-7, firmware: {switchdev: true}, ports: [{protocol: roce, gid_table_size: 2}]}
  - {model: connectx-3, count: 2, pci: {physfn: mlx5_0}, ports: [{gid_table_size: 1, pkey_table_size: 1}]}
