# Paths start at src/, as in '..' / '..' / 'model/x.c'.
library_sources += files(
  '..' / '..' / 'control/netdev_counters.c',
  '..' / '..' / 'hostfile/ethtool.c',
  '..' / '..' / 'hostfile/keys/ethtool.c',
  '..' / '..' / 'model/ethtool.c',
  '..' / '..' / 'model/ethtool_drivers.c',
  '..' / '..' / 'model/ethtool_feed.c',
  '..' / '..' / 'model/ethtool_measures.c',
  '..' / '..' / 'model/ethtool_mlx5.c',
  '..' / '..' / 'model/frames.c',
  '..' / '..' / 'model/packets_pause.c',
  '..' / '..' / 'views/ethtool/driver.c',
  '..' / '..' / 'views/ethtool/ioctl.c',
  '..' / '..' / 'views/ethtool/netlink.c',
)
program_sources += files(
)
# Names of tests/unit/NAME.c; entries as in tests/fuzz/meson.build.
part_suites += ['ethtool', 'ethtool_view']
part_fuzzers += {'ethtool': {}}
