library_sources += files(
  'tree.c',
  'wait.c',
)
