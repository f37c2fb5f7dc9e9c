# libFuzzer targets. ./run sets up a build in which the library is instrumented too.
program_sources = files('program.c', '../unit/fake_process.c')
fuzzers = {
  'hostfile': {},
  'actions': {'link_args': ['-Wl,--wrap=replay_read,--wrap=kill']},
  'netlink': {'dependencies': [dependency('libmnl')]},
  'mad': {},
  'uverbs': {'sources': [program_sources, 'endpoint.c']},
  'rings': {'sources': [program_sources, 'endpoint.c']},
  'rdma_cm': {'sources': program_sources},
  'packets': {},
  'ethtool': {},
  'rtnetlink': {},
  'pci_space': {},
  'capture': {'sources': capture_sources},
  'scan': {'sources': capture_sources},
  'transcript': {'sources': capture_sources},
  'baseline': {'sources': sweep_sources},
  'output': {'sources': sweep_sources},
  'containerd': {'sources': cri_config_sources},
}

foreach name, extra : fuzzers
  executable('fuzz-' + name, name + '.c', 'fuzz.c', extra.get('sources', []),
    dependencies: [internal_dependency] + extra.get('dependencies', []),
    link_args: ['-fsanitize=fuzzer'] + extra.get('link_args', []),
  )
endforeach
