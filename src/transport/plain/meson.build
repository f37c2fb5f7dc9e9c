library_sources += files(
  'claim.c',
  'disk.c',
  'entries.c',
  'manifest.c',
  'plain.c',
  'plan.c',
  'status.c',
  'top.c',
  'write.c',
)
