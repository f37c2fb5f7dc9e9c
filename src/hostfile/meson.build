library_sources += files(
  'counters.c',
  'device.c',
  'disguise.c',
  'doc.c',
  'fields.c',
  'files.c',
  'host.c',
  'identity.c',
  'keys.c',
  'keys/device.c',
  'keys/file.c',
  'keys/firmware.c',
  'keys/host.c',
  'keys/link.c',
  'keys/pci.c',
  'keys/port.c',
  'keys/traffic.c',
  'merge.c',
  'pci.c',
  'port.c',
  'settings.c',
  'tables.c',
)

builtins = {
  'models': [
    'connectx-3',
    'connectx-5',
    'connectx-6',
    'connectx-6-dx',
    'connectx-7',
    'connectx-8',
    'bluefield-3',
    'efa',
    'e810',
    'bnxt-re',
    'hfi1',
    'rxe',
    'siw',
  ],
  'hosts': [
    'demo',
    'gpu-ib-8',
    'gpu-roce-8',
    'cloud-efa',
    'mixed-vendors',
    'switchdev',
  ],
}

foreach folder, names : builtins
  inputs = []
  foreach name : names
    inputs += meson.project_source_root() / folder / name + '.yaml'
  endforeach
  library_sources += custom_target(
    input: inputs,
    output: 'builtin_@0@.c'.format(folder),
    command: [python, files('embed.py'), '@OUTPUT@', 'builtin_' + folder, '@INPUT@'],
  )
endforeach
