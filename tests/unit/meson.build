# The suites share one program, which keeps a build with link-time optimisation short.
suites = [
  'actions',
  'agreement',
  'base',
  'counting',
  'devices',
  'engine',
  'cm',
  'ethtool',
  'ethtool_view',
  'file_rules',
  'gate',
  'get',
  'hits',
  'kernel',
  'lifecycle',
  'loop',
  'mlx4',
  'mlx5',
  'mlx5_rings',
  'netdevs',
  'numa',
  'packets',
  'properties',
  'regions',
  'registration',
  'reset',
  'scenarios',
  'setters',
  'stamp',
  'stats',
  'steering',
  'sweep',
  'sweep_crash',
  'sweep_values',
  'targets',
  'traffic',
  'transport',
  'verbs_objects',
  'uverbs',
]
test_dependencies = [internal_dependency, cmocka, libmnl]
support = files('support.c', 'scripted.c')

suite_sources = []
foreach suite : suites
  suite_sources += suite + '.c'
endforeach
unit = executable('unit', support, 'ask.c', 'fake_client.c', 'fake_process.c',
  'plain_rings.c', suite_sources, sweep_sources,
  dependencies: test_dependencies,
  build_by_default: false,
)
foreach suite : suites
  test(suite, unit, args: suite, suite: 'unit', timeout: 300,
    workdir: meson.project_source_root(),
  )
endforeach

# Only this one has its allocations go through the test.
allocation = executable('allocation', support, 'allocation.c', 'fake_client.c', 'fake_process.c',
  dependencies: test_dependencies,
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=strndup',
  build_by_default: false,
)
test('allocation', allocation, suite: 'unit', timeout: 300)
