library_sources += files(
  'container.c',
  'covers.c',
  'devices.c',
  'grafts.c',
  'populate.c',
  'sandbox.c',
)
