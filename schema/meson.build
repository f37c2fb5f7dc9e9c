install_data('host.schema.json', install_dir: get_option('datadir') / 'rdmasim')
