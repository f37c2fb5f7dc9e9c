library_sources += files(
  'container.c',
  'covers.c',
  'devices.c',
  'populate.c',
  'sandbox.c',
)
