library_sources += files(
  'generic.c',
  'mlx4.c',
  'mlx5/counters.c',
  'mlx5/device.c',
  'mlx5/pma.c',
  'mlx5/port.c',
  'mlx5/steering.c',
  'shared.c',
)
