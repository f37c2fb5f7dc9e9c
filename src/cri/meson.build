cri_config_sources = files(
  'config.c',
  'marks.c',
  'toml.c',
)
program_sources += cri_config_sources + files('dump.c', 'install.c')
