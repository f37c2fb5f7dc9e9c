# Paths start at src/, as in '..' / '..' / 'model/x.c'.
library_sources += files(
  '..' / '..' / 'base/cpuset.c',
  '..' / '..' / 'model/numa.c',
  '..' / '..' / 'model/numa_machine.c',
  '..' / '..' / 'model/pci_space.c',
  '..' / '..' / 'model/pci_space_layout.c',
  '..' / '..' / 'model/pci_space_vpd.c',
  '..' / '..' / 'transport/memory_policy.c',
)
program_sources += files(
)
# Names of tests/unit/NAME.c; entries as in tests/fuzz/meson.build.
part_suites += ['numa']
part_fuzzers += {'pci_space': {}}
