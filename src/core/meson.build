library_sources += files(
  'clients.c',
  'counter.c',
  'device.c',
  'host.c',
  'pma.c',
  'port.c',
  'register.c',
  'resource.c',
  'soft_link.c',
  'stats.c',
)
