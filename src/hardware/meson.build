library_sources += files(
  'adapter.c',
  'counters.c',
  'file_rules.c',
  'firmware.c',
  'hardware.c',
  'operations.c',
  'traffic.c',
)
