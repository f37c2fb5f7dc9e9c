capture_sources = files(
  'anonymize.c',
  'archive.c',
  'capture.c',
  'device.c',
  'document.c',
  'drivers.c',
  'netlink.c',
  'port.c',
  'reader.c',
  'remainder.c',
  'snapshot.c',
  'survey.c',
)
