# A virtual function with no performance management agent. Every file of counters/ holds a
# sentence where a number should be.
devices:
  - model: connectx-6
    files:
      ports/1/counters/*: N/A (no PMA)
  - model: connectx-6
