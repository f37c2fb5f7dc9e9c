# A RoCE port as a container sees it. The first slots of the GID table are empty, so a tool that
# takes slot 0, or stops at the first gap, finds no address.
devices:
  - model: connectx-6-dx
    ports:
      - netdev: net1
        gids:
          0: ""
          4: {gid: "::ffff:192.0.2.7", type: v1}
          5: {gid: "::ffff:192.0.2.7", type: v2}
