# Paths start at src/, as in '..' / '..' / 'model/x.c'.
library_sources += files(
  '..' / '..' / 'session/namespaces.c',
  '..' / '..' / 'transport/sockets/ifreqs.c',
  '..' / '..' / 'transport/sockets/outgoing.c',
  '..' / '..' / 'transport/sockets/shared_queue.c',
  '..' / '..' / 'transport/sockets/shared_receive.c',
  '..' / '..' / 'transport/sockets/shared_send.c',
  '..' / '..' / 'transport/sockets/shared_service.c',
  '..' / '..' / 'transport/sockets/shared_table.c',
  '..' / '..' / 'transport/trap/network.c',
  '..' / '..' / 'views/rtnetlink/addresses.c',
  '..' / '..' / 'views/rtnetlink/ioctls.c',
  '..' / '..' / 'views/rtnetlink/link_changes.c',
  '..' / '..' / 'views/rtnetlink/link_message.c',
  '..' / '..' / 'views/rtnetlink/links.c',
  '..' / '..' / 'views/rtnetlink/request.c',
  '..' / '..' / 'views/rtnetlink/rtnetlink.c',
  '..' / '..' / 'views/rtnetlink/virtual_functions.c',
)
program_sources += files(
)
# Names of tests/unit/NAME.c; entries as in tests/fuzz/meson.build.
part_suites += []
part_fuzzers += {}
