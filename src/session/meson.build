library_sources += files(
  'attachment.c',
  'client.c',
  'host.c',
  'launch.c',
  'run.c',
  'run_handle.c',
  'server.c',
  'sigchld.c',
  'streams.c',
)
