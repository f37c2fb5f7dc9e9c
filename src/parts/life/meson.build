# Paths start at src/, as in '..' / '..' / 'model/x.c'.
library_sources += files(
  '..' / '..' / 'core/lifecycle.c',
  '..' / '..' / 'hostfile/bond.c',
  '..' / '..' / 'hostfile/pci_switches.c',
  '..' / '..' / 'hostfile/sriov.c',
  '..' / '..' / 'hostfile/keys/topology.c',
  '..' / '..' / 'model/sriov.c',
  '..' / '..' / 'model/sriov_make.c',
  '..' / '..' / 'views/sysfs/pci_control.c',
)
program_sources += files(
)
# Names of tests/unit/NAME.c; entries as in tests/fuzz/meson.build.
part_suites += ['lifecycle']
part_fuzzers += {}
