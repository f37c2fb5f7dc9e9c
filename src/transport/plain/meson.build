library_sources += files(
  'manifest.c',
  'plain.c',
)
