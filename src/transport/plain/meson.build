library_sources += files(
  'disk.c',
  'manifest.c',
  'plain.c',
  'plan.c',
  'top.c',
  'write.c',
)
