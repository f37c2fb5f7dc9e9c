library_sources += files(
  'actions.c',
  'counters.c',
  'faults.c',
  'links.c',
  'replay.c',
  'report.c',
  'resources.c',
  'scenario.c',
  'words.c',
)
