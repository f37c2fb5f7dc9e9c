devices: [{driver: mlx5}, {driver: mlx4, ports: [{protocol: ib}]}]
