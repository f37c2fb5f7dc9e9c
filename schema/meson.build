# The program prints the schema that is installed, so that it names every model that is built in.
if meson.can_run_host_binaries()
  custom_target(
    output: 'host.schema.json',
    command: [rdmasim, 'keys', '--schema'],
    capture: true,
    install: true,
    install_dir: get_option('datadir') / 'rdmasim',
  )
else
  install_data('host.schema.json', install_dir: get_option('datadir') / 'rdmasim')
endif
