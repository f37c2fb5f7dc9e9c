# An adapter with only the basic counters, which stop at their maximum. At 40 Gb/s the 32-bit data
# counters get there in 3.4 seconds. Two error counters got there long ago.
devices:
  - model: connectx-3
    pma: basic
    ports:
      - traffic: {tx: 40Gb/s, rx: 40Gb/s}
        counters: {symbol_error: 65535, link_downed: 255}
