devices:
  - model: connectx-7
    ports:
      - protocol: roce
        traffic: {tx: 50%, pause: 10%, tx_pause: 1%, priority: 4}
        ethtool: {pfc: [3, 4], channels: 2, firmware: "1.2", counters: {rx_crc_errors_phy: 3}}
  - driver: generic
    ports:
      - protocol: roce-v2
        ethtool:
          global_pause: true
          counters: [rx_bytes, all, prio0, prio1]
          moves: {rx_frames: [all, prio%d]}
