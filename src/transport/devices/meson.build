library_sources += files(
  'closings.c',
  'files.c',
  'pipes.c',
  'service.c',
  'spaces.c',
)
