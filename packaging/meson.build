# What is installed beside the program and the library.
install_data('rdmasim.bash',
  rename: 'rdmasim',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)

scdoc = find_program('scdoc', native: true, required: get_option('man'))
pages = ['rdmasim.1', 'rdmasim-host.5', 'rdmasim-actions.7']
foreach page : scdoc.found() ? pages : []
  custom_target(
    input: meson.project_source_root() / 'man' / page + '.scd',
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
if scdoc.found()
  install_symlink('rdmasim-verbs.7',
    pointing_to: 'rdmasim-actions.7',
    install_dir: get_option('mandir') / 'man7',
  )
endif
