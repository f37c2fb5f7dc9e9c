library_sources = []
program_sources = []

subdir('base')
subdir('iface')
subdir('model')
subdir('core')
subdir('drivers')
subdir('views')
subdir('hostfile')
subdir('control')
subdir('transport')
subdir('session')
subdir('cli')
subdir('capture')
subdir('sweep')
subdir('oci')
subdir('cri')
program_sources += capture_sources + sweep_sources

# The program links this in, so that it runs from any prefix; so do the tests.
internal = static_library('internal', library_sources,
  include_directories: includes,
  dependencies: dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
internal_dependency = declare_dependency(
  link_with: internal,
  include_directories: includes,
  dependencies: dependencies,
)
if static
  subdir_done()
endif

version_script = meson.current_source_dir() / 'librdmasim.map'
librdmasim = shared_library('rdmasim',
  link_whole: internal,
  dependencies: dependencies,
  link_args: '-Wl,--version-script=' + version_script,
  link_depends: version_script,
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
