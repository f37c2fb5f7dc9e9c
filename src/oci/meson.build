program_sources += files(
  'arguments.c',
  'files.c',
  'jsonfile.c',
  'records.c',
  'settings.c',
  'spawn.c',
  'spec.c',
  'wrap.c',
)
