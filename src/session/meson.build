library_sources += files(
  '../transport/channel/room.c',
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
