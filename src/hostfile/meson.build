library_sources += files(
  'bond.c',
  'builtin.c',
  'counters.c',
  'counters_ext.c',
  'device.c',
  'doc.c',
  'doc_parse.c',
  'doubts.c',
  'ethtool.c',
  'files.c',
  'firmware.c',
  'host.c',
  'identity.c',
  'key_values.c',
  'keys.c',
  'keys/device.c',
  'keys/ethtool.c',
  'keys/file.c',
  'keys/firmware.c',
  'keys/host.c',
  'keys/link.c',
  'keys/pci.c',
  'keys/pci_space.c',
  'keys/port.c',
  'keys/smi_device.c',
  'keys/topology.c',
  'keys/traffic.c',
  'keys/verbs.c',
  'keys/vf_settings.c',
  'limits.c',
  'link.c',
  'loader.c',
  'modules.c',
  'moves.c',
  'naming.c',
  'netdev.c',
  'pci.c',
  'pci_switches.c',
  'placeholders.c',
  'port.c',
  'read.c',
  'settings.c',
  'smi_device.c',
  'sriov.c',
  'syntax.c',
  'tables.c',
  'topology.c',
  'unknown_key.c',
)

# Only the program describes the keys, so the library is spared these.
program_sources += files(
  'describe/facts.c',
  'describe/list.c',
  'describe/schema.c',
)

embed = files('embed.py')

# Every YAML file in these directories is built in. The depfile tells ninja when they change.
foreach folder : ['models', 'hosts']
  library_sources += custom_target(
    output: 'builtin_@0@.c'.format(folder),
    depfile: 'builtin_@0@.d'.format(folder),
    command: [
      python,
      embed,
      meson.project_source_root() / folder,
      'builtin_' + folder,
      '@OUTPUT@',
      '@DEPFILE@',
    ],
  )
endforeach
