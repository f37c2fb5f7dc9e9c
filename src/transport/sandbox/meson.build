library_sources += files(
  'covers.c',
  'devices.c',
  'sandbox.c',
)
