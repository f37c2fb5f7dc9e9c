library_sources += files(
  'attachment.c',
  'client.c',
  'host.c',
  'launch.c',
  'run.c',
  'server.c',
)
