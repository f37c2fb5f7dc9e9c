project('rdmasim', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DRDMASIM_VERSION="@0@"'.format(meson.project_version()),
  # Table rows share their handlers' signatures, and leave out the members that they do not need.
  '-Wno-unused-parameter',
  '-Wno-missing-field-initializers',
  '-Werror=incompatible-pointer-types',
  cc.get_supported_arguments('-Wshadow=local', '-Wmissing-prototypes', '-Wcast-function-type'),
  language: 'c',
)

static = get_option('static')
dependencies = [
  dependency('fuse3', version: '>= 3.7', static: static),
  dependency('json-c', version: '>= 0.14', static: static),
  dependency('yaml-0.1', static: static),
  dependency('threads'),
  dependency('libpcap').partial_dependency(compile_args: true, includes: true),
  dependency('libarchive').partial_dependency(compile_args: true, includes: true),
]
if static
  add_project_arguments('-DRDMASIM_STATIC', language: 'c')
  # pkg-config would also name libraries that only unused parts need, and that Debian has only as
  # shared ones.
  foreach name : ['pcap', 'archive', 'nettle', 'zstd', 'lzma', 'bz2', 'z']
    dependencies += cc.find_library(name, static: true)
  endforeach
else
  # libpcap and libarchive are loaded on first use, which keeps them off the start of every run.
  dependencies += cc.find_library('dl', required: false)
endif
includes = include_directories('include', 'src')
python = find_program('python3')

subdir('src')
if static
  # glibc warns of each function that would load a shared library, so warnings are fatal.
  executable('rdmasim', program_sources, 'packaging/static.c',
    dependencies: internal_dependency,
    link_args: ['-static-pie', '-Wl,--fatal-warnings,--gc-sections,--wrap=iconv_open'],
    install: true,
  )
  subdir_done()
endif

install_headers('include/rdmasim/rdmasim.h', 'include/rdmasim/driver.h', subdir: 'rdmasim')
import('pkgconfig').generate(
  name: 'rdmasim',
  description: 'Simulated RDMA hosts for unmodified programs',
  libraries: ['-L${libdir}', '-lrdmasim'],
)

# With lazy binding, each forked process would look the same symbols up again.
rdmasim = executable(
  'rdmasim',
  program_sources,
  dependencies: internal_dependency,
  link_args: '-Wl,-z,now',
  install: true,
)

subdir('packaging')
subdir('schema')
cmocka = dependency('cmocka', required: get_option('tests'))
libmnl = dependency('libmnl', required: get_option('tests'))
if cmocka.found() and libmnl.found()
  subdir('tests/unit')
endif
if get_option('fuzzers')
  subdir('tests/fuzz')
endif
