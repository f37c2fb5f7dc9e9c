library_sources += files(
  'address.c',
  'codes.c',
  'events.c',
  'link.c',
  'packets.c',
  'pma.c',
)
