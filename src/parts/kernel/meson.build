# Paths start at src/, as in '..' / '..' / 'model/x.c'.
library_sources += files(
  '..' / '..' / 'hostfile/modules.c',
  '..' / '..' / 'model/kernel_log.c',
  '..' / '..' / 'model/kernel_mlx5.c',
  '..' / '..' / 'model/kernel_modules.c',
  '..' / '..' / 'core/modules.c',
  '..' / '..' / 'control/log.c',
  '..' / '..' / 'control/module.c',
  '..' / '..' / 'views/sysfs/kmsg.c',
  '..' / '..' / 'views/sysfs/modules.c',
  '..' / '..' / 'views/sysfs/proc.c',
  '..' / '..' / 'views/sysfs/proc_bonding.c',
  '..' / '..' / 'session/kernel_calls.c',
  '..' / '..' / 'session/unions.c',
  '..' / '..' / 'transport/fuse/seeks.c',
  '..' / '..' / 'transport/paths/graft.c',
  '..' / '..' / 'transport/sandbox/grafts.c',
)
program_sources += files(
)
# Names of tests/unit/NAME.c; entries as in tests/fuzz/meson.build.
part_suites += []
part_fuzzers += {}
