# InfiniBand and RoCE ConnectX-7 and an old ConnectX-3, with traffic flowing
devices:
  - model: connectx-7
    ports:
      - protocol: ib
        traffic: {tx: 100Gb/s, rx: 80Gb/s}
  - model: connectx-7
    ports:
      - protocol: roce
        traffic: {tx: 40Gb/s, rx: 60Gb/s, ce: 0.1%, cnp: 0.01%}
  - model: connectx-3
    ports:
      - traffic: {tx: 10Gb/s, rx: 10Gb/s}
# List position: 10
