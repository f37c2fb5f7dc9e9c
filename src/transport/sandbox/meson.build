library_sources += files(
  'covers.c',
  'devices.c',
  'populate.c',
  'sandbox.c',
)
