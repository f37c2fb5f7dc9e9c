program_sources += files(
  'builtins.c',
  'capture.c',
  'check.c',
  'ctl.c',
  'export.c',
  'host.c',
  'keys.c',
  'main.c',
  'progress.c',
  'run.c',
  'serve.c',
  'signals.c',
)
