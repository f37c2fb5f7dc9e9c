# Reading `rate` gives EINVAL on one adapter among healthy ones. The kernel does that when the
# driver reports a link width that it does not know, as some do for a port with no cable.
devices:
  - model: connectx-7
  - model: connectx-7
    files:
      ports/1/rate: {error: EINVAL}
  - model: connectx-7
