library_sources += files(
  'attachment.c',
  'audience.c',
  'client.c',
  'directory.c',
  'host.c',
  'joiner.c',
  'launch.c',
  'run.c',
  'run_handle.c',
  'server.c',
  'sigchld.c',
  'streams.c',
)
