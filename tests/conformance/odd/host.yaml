# The devices of devices.h.
version: 1
kernel: {hz: 250, modules: [ib_umad, ib_uverbs]}
devices:
  - name: quad0
    driver: generic
    node_type: router
    node_guid: "ffff:ffff:ffff:ffff"
    sys_image_guid: "0000:0000:0000:0000"
    node_desc: a description that fills all sixty-four bytes and has no NUL....
    fw_ver: 1.0 (beta)
    vendor_id: 0xabcdef
    device_id: 0xffff
    device_cap_flags: 0xffffffffffffffff
    pma: no-ietf
    features: [modify_device, modify_hw_stat, qp_counters, uverbs]
    files: {board_id: ""}
    lifespan: 0
    hw_counters: {shown: 18446744073709551615}
    optional_counters: {hidden: 2}
    ports:
      - protocol: iwarp
        state: DOWN
        phys_state: Disabled
        width: 2X
        speed: XDR
        lid: 7
        netdev: {name: odd1, address: "02:00:00:00:00:01"}
        gid_table_size: 2
        gids: {0: "::", 1: "200:0:1::"}
        pkeys: []
        lifespan: 1
        hw_counters: {one: 1}
      - protocol: ib
        state: ARMED
        phys_state: 7
        width: 12X
        speed: NDR
        lid: 0xbfff
        sm_lid: 0xffff
        lid_mask_count: 7
        sm_sl: 15
        cap_mask: 0xffffffff
        cap_mask2: 0xffff
        gid_table_size: 11
        gids: {0: "fe80::22", 7: "2001::"}
        pkey_table_size: 40
        pkeys: [0x7fff, 0, 0, 0, 0, 0, 0, 0xffff]
        lifespan: 10000
        hw_counters: {two: 2}
        optional_counters: {x: 3, y: 4}
        counters:
          symbol_error: 65536
          link_error_recovery: 256
          link_downed: 255
          port_xmit_data: 18446744073709551615
      - protocol: roce-v2
        state: INIT
        phys_state: 4
        width: 8X
        speed: DDR
        lid: 9
        netdev: {name: odd3, address: "02:00:00:00:00:03"}
        gid_table_size: 3
        gids:
          0: {gid: "fe80::ff:fe00:3", type: RoCE v2}
          1: {gid: "::ffff:192.0.2.3", type: RoCE v2}
        pkeys: []
        optional_counters: {only_optional: 5}
      - protocol: roce
        state: 5
        phys_state: 0
        width: 1X
        speed: SDR
        netdev: null
        gid_table_size: 2
        gids: {0: "::", 1: "::"}
        pkeys: [0xffff]
        hw_counters: {four: 4}
        optional_counters: {z: 6}

  - name: bare-1.x
    driver: generic
    node_type: 7
    node_guid: "0000:0000:0000:0002"
    sys_image_guid: "0000:0000:0000:0000"
    node_desc: ""
    pma: none
    features: []
    ports:
      - protocol: ib
        width: invalid
        speed: invalid
        lid: 5
        gid_table_size: 1
        gids: {0: "fe80::31"}
        pkeys: []
        hw_counters: {plain: 1}
        optional_counters: {stuck: 2}
      - protocol: ib
        state: 9
        phys_state: 9
        width: 4X
        speed: invalid
        lid: 6
        subnet_prefix: "0000:0000:0000:0000"
        gid_table_size: 0
        pkeys: []
        hw_counters: {plain: 3}

  - name: many0
    driver: generic
    node_type: CA
    node_guid: "0000:0000:0000:0003"
    sys_image_guid: "0000:0000:0000:0000"
    node_desc: ""
    pma: basic
    features: [modify_device, modify_hw_stat, qp_counters]
    ports:
      - protocol: ib
        width: 4X
        speed: QDR
        lid: 0x30
        gid_table_size: 1
        gids: {0: "fe80::41"}
        pkeys: [0xffff]
        hw_counters: {
          counter_aa0: 0, counter_aa1: 0, counter_aa2: 0, counter_aa3: 0, counter_aa4: 0,
          counter_aa5: 0, counter_aa6: 0, counter_aa7: 0, counter_aa8: 0, counter_aa9: 0,
          counter_ab0: 0, counter_ab1: 0, counter_ab2: 0, counter_ab3: 0, counter_ab4: 0,
          counter_ab5: 0, counter_ab6: 0, counter_ab7: 0, counter_ab8: 0, counter_ab9: 0,
          counter_ac0: 0, counter_ac1: 0, counter_ac2: 0, counter_ac3: 0, counter_ac4: 0,
          counter_ac5: 0, counter_ac6: 0, counter_ac7: 0, counter_ac8: 0, counter_ac9: 0,
          counter_ad0: 0, counter_ad1: 0, counter_ad2: 0, counter_ad3: 0, counter_ad4: 0,
          counter_ad5: 0, counter_ad6: 0, counter_ad7: 0, counter_ad8: 0, counter_ad9: 0,
          counter_ae0: 0, counter_ae1: 0, counter_ae2: 0, counter_ae3: 0, counter_ae4: 0,
          counter_ae5: 0, counter_ae6: 0, counter_ae7: 0, counter_ae8: 0, counter_ae9: 0,
          counter_ba0: 0, counter_ba1: 0, counter_ba2: 0, counter_ba3: 0, counter_ba4: 0,
          counter_ba5: 0, counter_ba6: 0, counter_ba7: 0, counter_ba8: 0, counter_ba9: 0,
          counter_bb0: 0, counter_bb1: 0, counter_bb2: 0, counter_bb3: 0, counter_bb4: 0,
          counter_bb5: 0, counter_bb6: 0, counter_bb7: 0, counter_bb8: 0, counter_bb9: 0,
          counter_bc0: 0, counter_bc1: 0, counter_bc2: 0, counter_bc3: 0, counter_bc4: 0,
          counter_bc5: 0, counter_bc6: 0, counter_bc7: 0, counter_bc8: 0, counter_bc9: 0,
          counter_bd0: 0, counter_bd1: 0, counter_bd2: 0, counter_bd3: 0, counter_bd4: 0,
          counter_bd5: 0, counter_bd6: 0, counter_bd7: 0, counter_bd8: 0, counter_bd9: 0,
          counter_be0: 0, counter_be1: 0, counter_be2: 0, counter_be3: 0, counter_be4: 0,
          counter_be5: 0, counter_be6: 0, counter_be7: 0, counter_be8: 0, counter_be9: 0,
          counter_ca0: 0, counter_ca1: 0, counter_ca2: 0, counter_ca3: 0, counter_ca4: 0,
          counter_ca5: 0, counter_ca6: 0, counter_ca7: 0, counter_ca8: 0, counter_ca9: 0,
          counter_cb0: 0, counter_cb1: 0, counter_cb2: 0, counter_cb3: 0, counter_cb4: 0,
          counter_cb5: 0, counter_cb6: 0, counter_cb7: 0, counter_cb8: 0, counter_cb9: 0,
          counter_cc0: 0, counter_cc1: 0, counter_cc2: 0, counter_cc3: 0, counter_cc4: 0,
          counter_cc5: 0, counter_cc6: 0, counter_cc7: 0, counter_cc8: 0, counter_cc9: 0,
          counter_cd0: 0, counter_cd1: 0, counter_cd2: 0, counter_cd3: 0, counter_cd4: 0,
          counter_cd5: 0, counter_cd6: 0, counter_cd7: 0, counter_cd8: 0, counter_cd9: 0,
          counter_ce0: 0, counter_ce1: 0, counter_ce2: 0, counter_ce3: 0, counter_ce4: 0,
          counter_ce5: 0, counter_ce6: 0, counter_ce7: 0, counter_ce8: 0, counter_ce9: 0}
      - protocol: ib
        width: 4X
        speed: QDR
        lid: 0x31
        gid_table_size: 1
        gids: {0: "fe80::42"}
        pkeys: [0xffff]
        hw_counters: {
          counter_aa0: 0, counter_aa1: 0, counter_aa2: 0, counter_aa3: 0, counter_aa4: 0,
          counter_aa5: 0, counter_aa6: 0, counter_aa7: 0, counter_aa8: 0, counter_aa9: 0,
          counter_ab0: 0, counter_ab1: 0, counter_ab2: 0, counter_ab3: 0, counter_ab4: 0,
          counter_ab5: 0, counter_ab6: 0, counter_ab7: 0, counter_ab8: 0, counter_ab9: 0,
          counter_ac0: 0, counter_ac1: 0, counter_ac2: 0, counter_ac3: 0, counter_ac4: 0,
          counter_ac5: 0, counter_ac6: 0, counter_ac7: 0, counter_ac8: 0, counter_ac9: 0,
          counter_ad0: 0, counter_ad1: 0, counter_ad2: 0, counter_ad3: 0, counter_ad4: 0,
          counter_ad5: 0, counter_ad6: 0, counter_ad7: 0, counter_ad8: 0, counter_ad9: 0,
          counter_ae0: 0, counter_ae1: 0, counter_ae2: 0, counter_ae3: 0, counter_ae4: 0,
          counter_ae5: 0, counter_ae6: 0, counter_ae7: 0, counter_ae8: 0, counter_ae9: 0,
          counter_ba0: 0, counter_ba1: 0, counter_ba2: 0, counter_ba3: 0, counter_ba4: 0,
          counter_ba5: 0, counter_ba6: 0, counter_ba7: 0, counter_ba8: 0, counter_ba9: 0,
          counter_bb0: 0, counter_bb1: 0, counter_bb2: 0, counter_bb3: 0, counter_bb4: 0,
          counter_bb5: 0, counter_bb6: 0, counter_bb7: 0, counter_bb8: 0, counter_bb9: 0,
          counter_bc0: 0, counter_bc1: 0, counter_bc2: 0, counter_bc3: 0, counter_bc4: 0,
          counter_bc5: 0, counter_bc6: 0, counter_bc7: 0, counter_bc8: 0, counter_bc9: 0,
          counter_bd0: 0, counter_bd1: 0, counter_bd2: 0, counter_bd3: 0, counter_bd4: 0,
          counter_bd5: 0, counter_bd6: 0, counter_bd7: 0, counter_bd8: 0, counter_bd9: 0,
          counter_be0: 0, counter_be1: 0, counter_be2: 0, counter_be3: 0, counter_be4: 0,
          counter_be5: 0, counter_be6: 0, counter_be7: 0, counter_be8: 0, counter_be9: 0,
          counter_ca0: 0, counter_ca1: 0, counter_ca2: 0, counter_ca3: 0, counter_ca4: 0,
          counter_ca5: 0, counter_ca6: 0, counter_ca7: 0, counter_ca8: 0, counter_ca9: 0,
          counter_x: 0, counter_y: 0, counter_z: 0}
        optional_counters: {optional_1: 1, optional_2: 2, optional_3: 3, optional_4: 4}

  - name: switch0
    driver: generic
    node_type: switch
    node_guid: "0000:0000:0000:0004"
    sys_image_guid: "0000:0000:0000:0000"
    node_desc: leaf
    pma: extended
    features: [modify_device]
    hw_counters: {dropped: 8}
    ports:
      - protocol: ib
        width: 4X
        speed: EDR
        lid: 0x40
        gid_table_size: 1
        gids: {0: "fe80::51"}
        pkeys: [0xffff]
        sm_lid: 1
        counters: {symbol_error: 1, link_error_recovery: 2, link_downed: 3}
