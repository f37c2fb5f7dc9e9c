# Two adapters with the names that udev gives. Netdata reads hw_counters/ only if a name starts with
# "mlx", so its sweep has far fewer cases here than on gpu-ib-8.
devices:
  - {model: connectx-7, name: ibp26s0}
  - {model: connectx-7, name: ibp60s0}
