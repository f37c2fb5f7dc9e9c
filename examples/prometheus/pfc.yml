groups:
  - name: roce
    rules:
      # The counter is in microseconds, so this is the share of time for which priority 3 is paused.
      - alert: PfcStorm
        expr: rate(node_ethtool_received_prio3_pause_duration[1m]) / 1e6 > 0.5
        annotations:
          summary: "{{ $labels.device }} is paused for more than half of the time"
