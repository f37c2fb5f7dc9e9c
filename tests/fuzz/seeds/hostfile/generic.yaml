version: 1
kernel: {hz: 250, netns: exclusive, modules: [ib_umad, ib_uverbs, ib_cm]}
x-port: &port {protocol: roce, state: "4: ACTIVE", rate: 100 Gb/sec (4X EDR)}
devices:
  - driver: generic
    name: odd%d
    node_guid: 0002:c903:00a1:b2c0
    features: [uverbs, modify_hw_stat]
    hw_counters: [whole]
    pci: {address: "0000:81:00.0", numa_node: 1, max_link_speed: 16.0 GT/s, driver: odd}
    files: {board_id: null, ports/*/lid: {raw: ""}, a/b: {hex: 00ff, mode: "0644"}, c: {directory: true}, fw_ver: {error: EIO}}
    ports:
      - <<: *port
        netdev: {name: sim0, address: 02:00:00:d4:e5:f0, mtu: 9000}
        gids: {0: {gid: fe80::1, type: RoCE v2}, 2: 192.0.2.10}
        pkeys: [0xffff]
        hw_counters: {out: 1}
        optional_counters: [extra]
        counters: {symbol_error: 2}
        moves: {tx_bytes: [hw_counters/out], link_down: counters/link_downed}
        traffic: {tx: 50%, rx: 1GB/s, size: 64, ce: 1%}
