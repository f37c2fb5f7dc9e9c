groups:
  - name: infiniband
    rules:
      # A flap can fall between two scrapes, so this watches the counter and not the state.
      - alert: InfinibandLinkFlapping
        expr: node_infiniband_link_downed_total - min_over_time(node_infiniband_link_downed_total[10m]) >= 2
        annotations:
          summary: "{{ $labels.device }} port {{ $labels.port }} went down {{ $value }} times in 10 minutes"
