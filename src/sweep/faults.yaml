# The faults that `rdmasim sweep` tries. Each one happens on real hosts, and its `sources` show that.
#
# The sweep runs the tool on the healthy host and notes what it touches, as `ctl accesses --all`
# prints it. A row becomes cases on a device where the tool touched something that the row names.
# What belongs to the node as a whole, such as /proc/modules, counts as touched on every device.
# Each of the host's extra modules is the access module:NAME, with NAME as its {what}.
# A finding is shown by its earliest case, so the rows with the most telling reproducers come first.
#
# A careful tool must come through every row. Careful means that it handles an error or a text that
# is no number on any file, one device at a time, and that it has a time-out. So no row may keep a
# tool from the other devices, as a failed dump of netlink's GET would.
#
#   name            Unique; lower case with hyphens.
#   summary         One sentence on what happens and why.
#   touches         Patterns for the accesses that make the row apply. `*` does not cross a '/'.
#                   `**` matches every file that was read, and no other kind of access.
#   except          Patterns for accesses that do not count.
#   action          The fault, as one action of rdmasim-actions(7). Where the host refuses it, the
#                   row gives no case, nor where it is the same as `lift`. Rows that give the same
#                   action give one case, the first's.
#   lift            The action that ends the fault. Without it, a daemon's recovery is not judged.
#   sample          Which of the accesses get a case: `one` (the first, and the default), `ends`
#                   (the first and the last) or `all`. Of files whose names are numbers, such as
#                   pkeys/N, `all` takes only the first and the last.
#   hides_counters  true if some counters cannot be read. The sweep then looks for false values.
#   link_layer      InfiniBand or Ethernet: only on such a port.
#   min_uses        Only for an access that the healthy run made at least so often.
#   when            `daemon`: only with --probe. `once`: only without.
#   sources         Public reports, or functions of Linux as "Linux 6.12, FILE, FUNCTION()".
#
# In `action` and `lift`:
#
#   {device}        The device's name.
#   {port}          DEV/PORT: the access's port, or else the first port that fits `link_layer`.
#   {netdev}        The netdev of that port, if it has one that is up.
#   {leg}           The first leg of that netdev, if it is a bond.
#   {target}        {port} if the access belongs to a port, and else {device}.
#   {what}          The access without `list:`, `driver:` and `ports/N/`.
#   {rate}          The port's healthy rate, quoted.
#   {mtu}           The healthy MTU of {netdev}.
#   {half}          Half of the healthy run's uses of the access, and at least 1.
#   {half_of_device}, {all_but_one_of_device}
#                   Half of its uses of the device, and all of them but one.
faults:
  # Failures that real hosts have shown.

  - name: rate-einval
    summary: A port with no cable has a width that the kernel cannot print, so reading its rate fails.
    touches: [ports/*/rate]
    action: file {target} {what} error EINVAL
    lift: file {target} {what} off
    sources:
      - https://github.com/linux-rdma/rdma-core/pull/239
      - https://github.com/prometheus/node_exporter/issues/3810  # the same error on Azure's MANA
      - Linux 6.12, drivers/infiniband/core/sysfs.c, rate_show()

  - name: counter-einval
    summary: A restricted port's firmware refuses to give some counters, so reading them fails.
    touches: [ports/*/counters/*]
    action: file {target} {what} error EINVAL
    lift: file {target} {what} off
    sample: ends
    hides_counters: true
    sources:
      - https://github.com/prometheus/node_exporter/issues/3265
      - https://github.com/prometheus/node_exporter/issues/3823
      - https://github.com/DataDog/integrations-core/pull/22158
      - Linux 6.12, drivers/infiniband/core/sysfs.c, get_perf_mad()

  - name: counters-no-pma
    summary: On older kernels, every counter of a port with no performance agent holds a sentence.
    touches: [ports/*/counters/*]
    action: file {target} counters/* text "N/A (no PMA)"
    lift: file {target} counters/* off
    hides_counters: true
    sources:
      - https://github.com/prometheus/node_exporter/issues/966
      - https://github.com/prometheus/node_exporter/issues/1130

  - name: counters-absent
    summary: A port has no counters/ if its driver is irdma or bnxt_re, or when seen from a container.
    touches: [ports/*/counters/*, "list:ports/*/counters"]
    action: file {target} counters absent
    lift: file {target} counters off
    hides_counters: true
    sources:
      - https://github.com/prometheus/procfs/pull/605
      - https://github.com/prometheus/procfs/pull/687
      - https://github.com/influxdata/telegraf/pull/14049
      - https://github.com/nebius/soperator/issues/403
      - Linux 6.12, drivers/infiniband/core/sysfs.c, setup_port()

  - name: hw-counters-absent
    summary: A port has no hw_counters/ when seen from a container, or if its driver keeps none.
    touches: [ports/*/hw_counters/*, "list:ports/*/hw_counters"]
    action: file {target} hw_counters absent
    lift: file {target} hw_counters off
    hides_counters: true
    sources:
      - https://github.com/k8snetworkplumbingwg/sriov-network-device-plugin/issues/345
      - Linux 6.12, drivers/infiniband/core/sysfs.c, setup_port()

  - name: identity-absent
    summary: Only some drivers add board_id, hca_type and hw_rev; irdma and efa do not.
    touches: [board_id, hca_type, hw_rev]
    action: file {target} {what} absent
    lift: file {target} {what} off
    sample: all
    sources:
      - https://github.com/prometheus/node_exporter/issues/2769
      - https://github.com/prometheus/node_exporter/issues/2846
      - Linux 6.12, drivers/infiniband/core/device.c, ib_register_device()

  - name: fw-ver-absent
    summary: On older kernels, an adapter whose driver is qib has no fw_ver.
    touches: [fw_ver]
    action: file {target} {what} absent
    lift: file {target} {what} off
    sources:
      - &qib-host https://github.com/open-mpi/hwloc/blob/3b37b024aa3fe368dd82008eea7e1ad9dca97d2c/tests/hwloc/linux/40intel64-2g2n4c+pcilocality.tar.bz2

  # Links.

  - name: link-down
    summary: A link is lost, and the port looks for its peer.
    touches: &port-state [ports/*/state, ports/*/phys_state, ports/*/rate, "driver:query_port", umad]
    action: link {port} down
    lift: link {port} up
    sources:
      - https://github.com/leptonai/gpud/pull/482

  - name: link-disabled
    summary: A port is switched off.
    touches: *port-state
    action: link {port} disabled
    lift: link {port} up
    sources:
      - https://github.com/leptonai/gpud/pull/99
      - https://github.com/linux-rdma/rdma-core/pull/847

  - name: link-no-manager
    summary: A link is up, but no subnet manager makes the port active.
    touches: *port-state
    link_layer: InfiniBand
    action: link {port} init
    lift: link {port} up
    sources:
      - https://github.com/Mellanox/network-operator/issues/1366

  - name: link-virtual-down
    summary: A virtual function's port stays DOWN on a link that is up, until the subnet manager takes it.
    touches: *port-state
    link_layer: InfiniBand
    action: set {port} state DOWN
    lift: link {port} up
    sources:
      - https://github.com/Mellanox/network-operator/issues/249
      - https://github.com/k8snetworkplumbingwg/sriov-network-device-plugin/issues/269

  - name: link-armed
    summary: The subnet manager has armed a port, and has not yet made it active.
    touches: *port-state
    link_layer: InfiniBand
    action: set {port} state ARMED
    lift: link {port} up
    sources:
      - Linux 6.12, drivers/infiniband/hw/qib/qib_iba7322.c, qib_7322_iblink_state()
      - Linux 6.12, drivers/infiniband/core/sysfs.c, state_show()

  - name: link-recovering
    summary: A link retrains after errors, so its physical state is LinkErrorRecovery.
    touches: *port-state
    link_layer: InfiniBand
    action: set {port} phys_state LinkErrorRecovery
    lift: set {port} phys_state LinkUp
    sources:
      - Linux 6.12, drivers/infiniband/hw/qib/qib_iba7322.c, qib_7322_phys_portstate()
      - Linux 6.12, drivers/infiniband/core/sysfs.c, phys_state_to_str()

  - name: link-one-lane
    summary: A link comes up on one lane, and is active at a part of its rate.
    touches: *port-state
    link_layer: InfiniBand
    action: link {port} up width=1X
    lift: link {port} up rate={rate}
    sources:
      - Linux 6.12, drivers/infiniband/hw/mlx5/main.c, translate_active_width()

  - name: link-two-lanes
    summary: A link has two lanes, as on a split cable, and older tables of widths lack 2X.
    touches: *port-state
    link_layer: InfiniBand
    action: link {port} up width=2X
    lift: link {port} up rate={rate}
    sources:
      - https://github.com/openucx/ucx/issues/4556
      - https://github.com/openucx/ucx/pull/6553

  - name: link-slowest
    summary: The lowest rate, which a port of unknown speed shows too, is 2.5 Gb/sec and so no integer.
    touches: *port-state
    action: link {port} up width=1X speed=SDR
    lift: link {port} up rate={rate}
    sources:
      - https://github.com/MrBr-github/lshca/issues/79
      - Linux 6.12, drivers/infiniband/core/sysfs.c, rate_show()
      - Linux 6.12, drivers/infiniband/core/verbs.c, ib_get_eth_speed()

  - name: lid-unassigned
    summary: A port that the subnet manager has given no address shows the LID 65535.
    touches: [ports/*/lid, "netlink:PORT_GET"]
    link_layer: InfiniBand
    action: set {port} lid 65535
    sources:
      - https://github.com/openshift/sriov-network-operator/issues/635
      - https://github.com/Mellanox/network-operator/issues/1646

  # Driver operations and netlink commands that fail.

  - name: query-port-eio
    summary: The firmware has an internal error, so a port's state, rate and LID cannot be read.
    touches: ["driver:query_port"]
    action: fail {target} {what} EIO
    lift: fail {target} {what} off
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/cmd.c, cmd_status_to_err()
      - Linux 6.12, drivers/infiniband/core/sysfs.c, state_show()

  - name: query-port-enolink
    summary: After a PCI error, mlx5 ends every query of a port with ENOLINK until it has recovered.
    touches: ["driver:query_port"]
    action: fail {target} {what} ENOLINK
    lift: fail {target} {what} off
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/cmd.c, mlx5_internal_err_ret_value()
      - Linux 6.12, drivers/infiniband/hw/mlx5/main.c, mlx5_query_hca_port()

  - name: query-port-etimedout
    summary: The firmware has not answered a query of a port, and mlx5 has given up waiting.
    touches: ["driver:query_port"]
    action: fail {target} {what} ETIMEDOUT
    lift: fail {target} {what} off
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/cmd.c, wait_func()
      - Linux 6.12, drivers/infiniband/hw/mlx5/main.c, mlx5_query_hca_port()

  - name: hw-stats-eio
    summary: The firmware has an internal error, so none of the driver's counters can be read.
    touches: ["driver:get_hw_stats"]
    action: fail {target} {what} EIO
    lift: fail {target} {what} off
    sample: ends
    hides_counters: true
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/cmd.c, cmd_status_to_err()
      - Linux 6.12, drivers/infiniband/core/sysfs.c, update_hw_stats()

  - name: hw-stats-einval
    summary: The firmware refuses the query behind the driver's counters.
    touches: ["driver:get_hw_stats"]
    action: fail {target} {what} EINVAL
    lift: fail {target} {what} off
    hides_counters: true
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/cmd.c, cmd_status_to_err()
      - Linux 6.12, drivers/infiniband/hw/mlx5/counters.c, do_get_hw_stats()

  - name: mad-fails
    summary: The port's agent fails, so all of counters/ gives EINVAL and management datagrams fail.
    touches: ["driver:process_mad"]
    action: fail {target} {what} EIO
    lift: fail {target} {what} off
    hides_counters: true
    sources:
      - Linux 6.12, drivers/infiniband/hw/mlx5/mad.c, process_pma_cmd()
      - Linux 6.12, drivers/infiniband/core/sysfs.c, get_perf_mad()

  - name: pkey-eio
    summary: Reading a P_Key asks the firmware, and fails when the firmware does.
    touches: [ports/*/pkeys/*]
    action: file {target} {what} error EIO
    lift: file {target} {what} off
    sources:
      - Linux 6.12, drivers/infiniband/core/sysfs.c, show_port_pkey()
      - Linux 6.12, drivers/infiniband/hw/mlx5/main.c, mlx5_query_hca_nic_pkey()

  - name: netlink-einval
    summary: A netlink command gives EINVAL for a device that has gone since it was listed.
    touches: ["netlink:*"]
    except: ["netlink:GET"]
    action: fail {device} {what} EINVAL
    lift: fail {device} {what} off
    sample: all
    hides_counters: true
    sources:
      - Linux 6.12, drivers/infiniband/core/nldev.c, nldev_port_get_doit()
      - Linux 6.12, drivers/infiniband/core/nldev.c, stat_get_doit_default_counter()
      - Linux 6.12, drivers/infiniband/core/nldev.c, res_get_common_dumpit()

  - name: netlink-enomem
    summary: The kernel has no memory for the answer to a netlink command.
    touches: ["netlink:PORT_GET", "netlink:STAT_GET", "netlink:RES_GET", "netlink:GET_CHARDEV"]
    action: fail {device} {what} ENOMEM
    lift: fail {device} {what} off
    hides_counters: true
    sources:
      - Linux 6.12, drivers/infiniband/core/nldev.c, nldev_port_get_doit()
      - Linux 6.12, drivers/infiniband/core/nldev.c, nldev_get_chardev()

  # Verbs that fail, and work that is cut off. The access driver:message counts a port's messages.

  - name: memlock-exceeded
    summary: A region would pass the limit on locked memory, which is small in a stock container.
    touches: ["driver:reg_mr"]
    action: fail {device} {what} ENOMEM
    lift: fail {device} {what} off
    sources:
      - Linux 6.12, drivers/infiniband/core/umem.c, ib_umem_get()

  - name: region-not-pinned
    summary: The kernel cannot pin a region's pages, as with a GPU's memory and no peer memory module.
    touches: ["driver:reg_mr"]
    action: fail {device} {what} EFAULT
    lift: fail {device} {what} off
    sources:
      - Linux 6.12, drivers/infiniband/core/umem.c, ib_umem_get()

  - name: verbs-enomem
    summary: The kernel or the adapter has no room for another object.
    touches: ["driver:open_device", "driver:alloc_pd", "driver:create_cq", "driver:create_qp"]
    action: fail {device} {what} ENOMEM
    lift: fail {device} {what} off
    sample: all
    sources:
      - Linux 6.12, drivers/infiniband/core/uverbs_cmd.c, ib_alloc_ucontext()
      - Linux 6.12, drivers/infiniband/core/rdma_core.c, alloc_uobj()

  - name: verbs-run-out
    summary: A cgroup's limit on RDMA objects is reached when a program has made half of those it needs.
    touches: ["driver:alloc_pd", "driver:reg_mr", "driver:create_cq", "driver:create_qp"]
    min_uses: 2
    when: once
    action: fail {device} {what} EAGAIN after={half}
    sample: all
    sources:
      - Linux 6.12, drivers/infiniband/core/cgroup.c, ib_rdmacg_try_charge()
      - Linux 6.12, drivers/infiniband/core/rdma_core.c, alloc_begin_idr_uobject()

  - name: verbs-eio
    summary: The firmware has an internal error, so it makes and changes no object.
    touches: &verbs
      ["driver:open_device", "driver:alloc_pd", "driver:reg_mr", "driver:create_cq", "driver:create_qp",
       "driver:modify_qp"]
    action: fail {device} {what} EIO
    lift: fail {device} {what} off
    sample: all
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/cmd.c, cmd_status_to_err()
      - Linux 6.12, drivers/infiniband/hw/mlx5/main.c, mlx5_ib_alloc_pd()
      - Linux 6.12, drivers/infiniband/hw/mlx5/qpc.c, mlx5_core_qp_modify()

  - name: peer-not-resolved
    summary: On RoCE the peer's MAC address is not found, so a QP that has reached INIT gets no further.
    touches: ["driver:modify_qp"]
    link_layer: Ethernet
    min_uses: 2
    when: once
    action: fail {device} {what} ETIMEDOUT after=1
    sources:
      - Linux 6.12, drivers/infiniband/core/addr.c, process_one_req()
      - Linux 6.12, drivers/infiniband/core/verbs.c, ib_resolve_unicast_gid_dmac()

  - name: link-drops-in-flight
    summary: A link is lost in the middle of a transfer, so retries run out and the rest is flushed.
    touches: ["driver:message"]
    min_uses: 2
    when: once
    action: link {port} down after_messages={half}
    sources:
      - Linux 6.12, drivers/infiniband/hw/mlx5/main.c, handle_port_change()
      - Linux 6.12, drivers/infiniband/sw/rxe/rxe_comp.c, rxe_completer()

  - name: qp-fails-in-flight
    summary: The adapter meets a fatal error on one QP in the middle of a transfer, and flushes its work.
    touches: ["driver:message"]
    min_uses: 2
    when: once
    action: qp error {device} any after_messages={half}
    sources:
      - Linux 6.12, drivers/infiniband/hw/mlx5/qp.c, mlx5_ib_handle_qp_event()

  - name: device-goes-in-flight
    summary: An adapter is reset in the middle of a transfer, and its open contexts lose their device.
    touches: ["driver:message"]
    min_uses: 2
    when: once
    action: unplug {device} after_messages={half}
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/fw_reset.c, mlx5_fw_reset_complete_reload()
      - Linux 6.12, drivers/infiniband/core/uverbs_main.c, ib_uverbs_remove_one()

  # A device that goes. A firmware reset and the recovery from a fatal error both unregister it.

  - name: device-gone
    summary: An adapter is gone during a firmware reset, and comes back with its counters at zero.
    touches: &anything ["**", "list:ports", "netlink:*", umad]
    action: unplug {device}
    lift: plug {device}
    hides_counters: true
    sources: &reset
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/fw_reset.c, mlx5_fw_reset_complete_reload()
      - Linux 6.12, drivers/infiniband/core/device.c, __ib_unregister_device()

  - name: device-goes-early
    summary: An adapter goes just after a tool has begun to read it.
    touches: *anything
    when: once
    action: unplug {device} after=1
    hides_counters: true
    sources: *reset

  - name: device-goes-midway
    summary: An adapter goes when a tool has read half of it.
    touches: *anything
    when: once
    action: unplug {device} after={half_of_device}
    hides_counters: true
    sources: *reset

  - name: device-goes-late
    summary: An adapter goes just before a tool's last read of it.
    touches: *anything
    when: once
    action: unplug {device} after={all_but_one_of_device}
    hides_counters: true
    sources: *reset

  - name: ports-absent
    summary: A device is listed a moment before it has ports/, and a moment after it has lost it.
    touches: ["list:ports", ports/*/*, ports/*/*/*]
    action: file {device} ports absent
    lift: file {device} ports off
    hides_counters: true
    sources:
      - Linux 6.12, drivers/infiniband/core/device.c, ib_register_device()
      - Linux 6.12, drivers/infiniband/core/device.c, __ib_unregister_device()

  - name: ports-empty
    summary: The directory ports/ is empty for a moment while a device comes or goes.
    touches: ["list:ports"]
    action: file {device} ports/* absent
    lift: file {device} ports/* off
    hides_counters: true
    sources:
      - Linux 6.12, drivers/infiniband/core/sysfs.c, ib_free_port_attrs()

  - name: counter-enodev
    summary: A counter that is open when its device is removed gives ENODEV.
    touches: &counters
      [ports/*/counters/*, ports/*/counters_ext/*, ports/*/hw_counters/*, hw_counters/*, device/net/*/statistics/*]
    except: &lifespan [ports/*/hw_counters/lifespan, hw_counters/lifespan]
    action: file {target} {what} error ENODEV
    lift: file {target} {what} off
    sample: all
    hides_counters: true
    sources: &removed-while-open
      - Linux 6.12, fs/kernfs/file.c, kernfs_seq_start()
      - Linux 6.12, drivers/infiniband/core/sysfs.c, destroy_port()

  - name: counter-absent
    summary: Which counters a port has depends on its driver and firmware, and all go with the device.
    touches: *counters
    except: *lifespan
    action: file {target} {what} absent
    lift: file {target} {what} off
    sample: all
    hides_counters: true
    sources:
      - https://github.com/prometheus/node_exporter/pull/505
      - Linux 6.12, drivers/infiniband/core/sysfs.c, get_counter_table()
      - Linux 6.12, drivers/infiniband/hw/mlx5/counters.c, mlx5_ib_fill_counters()

  - name: file-enodev
    summary: Any file that is open when its device is removed gives ENODEV.
    touches: ["**"]
    action: file {target} {what} error ENODEV
    lift: file {target} {what} off
    sample: all
    sources: *removed-while-open

  # Files and directories that some devices lack.

  - name: gids-empty
    summary: A port that is no RDMA endpoint, such as a representor, has no file in gids/.
    touches: [ports/*/gids/*, "list:ports/*/gids"]
    action: file {target} gids/* absent
    lift: file {target} gids/* off
    sources:
      - https://github.com/linux-rdma/rdma-core/pull/1722
      - Linux 6.12, drivers/infiniband/hw/mlx5/main.c, mlx5_query_port_roce()

  - name: pkeys-absent
    summary: A port with no P_Key table, as on iWARP, has no pkeys/.
    touches: [ports/*/pkeys/*, "list:ports/*/pkeys"]
    action: file {target} pkeys absent
    lift: file {target} pkeys off
    sources:
      - Linux 6.12, drivers/infiniband/core/sysfs.c, setup_port()

  - name: umad-absent
    summary: A device that takes no management datagrams has no infiniband_mad/.
    touches: ["list:device/infiniband_mad", device/infiniband_mad/*/*]
    action: file {device} device/infiniband_mad absent
    lift: file {device} device/infiniband_mad off
    sources:
      - Linux 6.12, drivers/infiniband/core/user_mad.c, ib_umad_add_one()

  - name: netdev-elsewhere
    summary: An adapter whose netdev was moved to another network namespace has an empty net/.
    touches: ["list:device/net"]
    action: file {device} device/net/* absent
    lift: file {device} device/net/* off
    sources:
      - Linux 6.12, fs/kernfs/dir.c, kernfs_dir_pos()

  - name: pcie-link-absent
    summary: Some hosts have no files for the speed and width of an adapter's PCIe link.
    touches: [device/current_link_*, device/max_link_*]
    action: file {device} device/*_link_* absent
    lift: file {device} device/*_link_* off
    sources:
      - https://github.com/mej/nhc/pull/90
      - Linux 6.12, drivers/pci/pci-sysfs.c, pcie_dev_attrs_are_visible()

  - name: file-absent
    summary: While a device is removed its files go one by one, so any of them can be missing.
    touches: ["**"]
    action: file {target} {what} absent
    lift: file {target} {what} off
    sample: all
    sources:
      - Linux 6.12, drivers/infiniband/core/sysfs.c, destroy_port()
      - Linux 6.12, drivers/infiniband/core/device.c, __ib_unregister_device()

  # Firmware that stops answering. On mlx5 each command then holds its caller for a minute or more.

  - name: hw-stats-hang
    summary: The firmware stops answering, so a read of the driver's counters waits.
    touches: ["driver:get_hw_stats"]
    action: delay {target} {what} forever
    lift: delay {target} {what} off
    hides_counters: true
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/cmd.c, wait_func()
      - Linux 6.12, drivers/infiniband/hw/mlx5/counters.c, mlx5_ib_query_q_counters()

  - name: mad-hang
    summary: The firmware stops answering, so a read of counters/ or a management datagram waits.
    touches: ["driver:process_mad"]
    action: delay {target} {what} forever
    lift: delay {target} {what} off
    hides_counters: true
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/cmd.c, wait_func()
      - Linux 6.12, drivers/infiniband/hw/mlx5/mad.c, process_pma_cmd()

  - name: query-port-hang
    summary: The firmware stops answering, so a read of a port's state, rate or LID waits.
    touches: ["driver:query_port"]
    action: delay {target} {what} forever
    lift: delay {target} {what} off
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/cmd.c, wait_func()
      - Linux 6.12, drivers/infiniband/hw/mlx5/main.c, mlx5_query_hca_port()

  - name: verbs-hang
    summary: The firmware stops answering, so a verb that makes or changes an object waits.
    touches: *verbs
    action: delay {device} {what} forever
    lift: delay {device} {what} off
    sample: all
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/cmd.c, wait_func()
      - Linux 6.12, drivers/infiniband/hw/mlx5/main.c, mlx5_ib_alloc_ucontext()

  - name: netlink-hang
    summary: A netlink command on a port's counters waits for the lock that a stuck reader holds.
    touches: ["netlink:STAT_GET", "netlink:STAT_GET_STATUS"]
    action: delay {device} {what} forever
    lift: delay {device} {what} off
    hides_counters: true
    sources:
      - Linux 6.12, drivers/infiniband/core/nldev.c, stat_get_doit_default_counter()
      - Linux 6.12, drivers/infiniband/core/sysfs.c, show_hw_stats()

  # Counters that stop, wrap or start again.

  - name: data-counter-saturated
    summary: On an adapter with 32-bit counters, those of data and packets stop at their maximum.
    touches: [ports/*/counters/port_*_data, ports/*/counters/port_*_packets]
    action: file {target} {what} text 4294967295
    lift: file {target} {what} off
    sample: ends
    sources:
      - *qib-host
      - Linux 6.12, drivers/infiniband/hw/qib/qib_mad.c, pma_get_portcounters()

  - name: error-counter-saturated
    summary: The 16-bit count of symbol errors stops at its maximum.
    touches: [ports/*/counters/symbol_error, umad]
    action: set {port} counters/symbol_error 65535
    sources:
      - Linux 6.12, drivers/infiniband/hw/qib/qib_mad.c, pma_get_portcounters()

  - name: link-downed-saturated
    summary: The 8-bit count of lost links stops at its maximum.
    touches: [ports/*/counters/link_downed, umad]
    action: set {port} counters/link_downed 255
    sources:
      - https://github.com/leptonai/gpud/pull/943
      - Linux 6.12, drivers/infiniband/hw/qib/qib_mad.c, pma_get_portcounters()

  - name: wait-counter-saturated
    summary: The count of ticks spent waiting to send has 32 bits even beside 64-bit data, and stops.
    touches: [ports/*/counters/port_xmit_wait]
    action: set {port} counters/port_xmit_wait 4294967295
    sources:
      - https://github.com/leptonai/gpud/pull/943

  - name: counter-all-ones
    summary: A 64-bit counter of hfi1 stops at 2^64 - 1, which no signed integer holds.
    touches: [ports/*/counters/port_*_data, ports/*/hw_counters/*, hw_counters/*]
    except: *lifespan
    action: file {target} {what} text 18446744073709551615
    lift: file {target} {what} off
    sample: ends
    sources:
      - Linux 6.12, drivers/infiniband/hw/hfi1/chip.c, read_dev_port_cntr()

  - name: counter-wraps
    summary: A 32-bit counter of mlx5 or mlx4 wraps between two reads.
    touches: [ports/*/hw_counters/*]
    except: *lifespan
    min_uses: 2
    when: once
    action: file {target} {what} text 4294967290 times={half}
    sample: ends
    sources: &wrap
      - Linux 6.12, drivers/infiniband/hw/mlx5/counters.c, mlx5_ib_query_q_counters()
      - Linux 6.12, drivers/infiniband/hw/mlx4/main.c, mlx4_ib_get_hw_stats()

  - name: counter-wraps-later
    summary: A 32-bit counter of mlx5 or mlx4 reaches its maximum, and then wraps.
    touches: [ports/*/hw_counters/*]
    except: *lifespan
    when: daemon
    action: set {target} {what} 4294967295
    lift: add {target} {what} 10
    sources: *wrap

  - name: netlink-counter-wraps
    summary: A 32-bit counter of mlx5 reaches its maximum in netlink's statistics, and then wraps.
    touches: ["netlink:STAT_GET"]
    action: set {port} hw_counters/out_of_buffer 4294967295
    lift: add {port} hw_counters/out_of_buffer 10
    sources:
      - Linux 6.12, drivers/infiniband/hw/mlx5/counters.c, mlx5_ib_query_q_counters()

  - name: counter-cleared
    summary: Someone clears a port's counters, as perfquery -R does, between two reads.
    touches: [ports/*/counters/*]
    min_uses: 2
    when: once
    action: file {target} {what} text 0 after={half}
    sample: ends
    sources: &clear
      - Linux 6.12, drivers/infiniband/hw/qib/qib_mad.c, pma_set_portcounters()

  - name: counter-cleared-later
    summary: Someone clears a port's counters, as perfquery -R does, while a daemon watches them.
    touches: [ports/*/counters/port_*_data]
    when: daemon
    action: set {target} {what} 0
    sources: *clear

  # Blank values.

  - name: fw-ver-empty
    summary: A driver that knows no firmware version, such as efa or rxe, leaves fw_ver blank.
    touches: [fw_ver, "netlink:GET"]
    action: set {device} fw_ver ""
    sources:
      - Linux 6.12, drivers/infiniband/core/device.c, ib_get_device_fw_str()

  - name: node-desc-empty
    summary: A driver that sets no description, such as efa, leaves node_desc blank.
    touches: [node_desc]
    action: file {target} {what} text ""
    lift: file {target} {what} off
    sources:
      - Linux 6.12, drivers/infiniband/hw/efa/efa_main.c, efa_ib_device_add()
      - Linux 6.12, drivers/infiniband/core/sysfs.c, node_desc_show()

  # Odd values.

  - name: rate-zero
    summary: With the vendor's driver, a port with an empty cage has the rate "0 GB/sec".
    touches: [ports/*/rate]
    action: file {target} {what} text "0 GB/sec"
    lift: file {target} {what} off
    sources:
      - https://github.com/prometheus/procfs/issues/361

  - name: rate-without-speed
    summary: On older kernels, the lowest speed has no name in a port's rate.
    touches: [ports/*/rate]
    action: file {target} {what} text "10 Gb/sec (4X)"
    lift: file {target} {what} off
    sources:
      - https://github.com/prometheus/node_exporter/blob/a7dcc3a01545180d4f2087db70994cbc3abfed13/collector/fixtures/sys.ttar

  - name: link-layer-unknown
    summary: The link layer of efa is neither InfiniBand nor Ethernet.
    touches: [ports/*/link_layer]
    action: file {target} {what} text Unknown
    lift: file {target} {what} off
    sources:
      - Linux 6.12, drivers/infiniband/hw/efa/efa_verbs.c, efa_port_link_layer()
      - Linux 6.12, drivers/infiniband/core/sysfs.c, link_layer_show()

  - name: node-type-unspecified
    summary: The node type of efa is none of those that InfiniBand defines.
    touches: [node_type]
    action: 'file {target} {what} text "7: unspecified"'
    lift: file {target} {what} off
    sources:
      - Linux 6.12, drivers/infiniband/hw/efa/efa_main.c, efa_ib_device_add()
      - Linux 6.12, drivers/infiniband/core/sysfs.c, node_type_string()

  - name: node-guid-zero
    summary: A virtual function has a GUID of zero until someone gives it one.
    touches: [node_guid, "netlink:GET"]
    action: set {device} node_guid 0000:0000:0000:0000
    sources:
      - https://github.com/k8snetworkplumbingwg/sriov-network-operator/issues/267
      - https://github.com/openshift/sriov-network-device-plugin/issues/20

  - name: gid-zero
    summary: In a container, the first slots of a RoCE port's GID table read as zeros.
    touches: [ports/*/gids/0]
    link_layer: Ethernet
    action: set {port} gids/0 off
    sources:
      - https://github.com/NVIDIA/nccl/issues/1573
      - Linux 6.12, drivers/infiniband/core/sysfs.c, show_port_gid()

  - name: gid-attribute-einval
    summary: The type and the netdev of a GID give EINVAL where its slot is empty or hidden.
    touches: [ports/*/gid_attrs/*/*]
    action: file {target} gid_attrs/*/* error EINVAL
    lift: file {target} gid_attrs/*/* off
    sources:
      - https://github.com/NVIDIA/nccl/issues/1573
      - https://github.com/NVIDIA/nccl/pull/1427
      - Linux 6.12, drivers/infiniband/core/sysfs.c, _show_port_gid_attr()

  - name: identity-with-blanks
    summary: The hca_type of bnxt_re is a phrase with blanks and a slash.
    touches: [hca_type, node_desc]
    action: file {target} {what} text "Broadcom NetXtreme-C/E RoCE Driver HCA"
    lift: file {target} {what} off
    sample: all
    sources:
      - Linux 6.12, drivers/infiniband/hw/bnxt_re/main.c, bnxt_re_register_ib()
      - Linux 6.12, drivers/infiniband/hw/bnxt_re/main.c, hca_type_show()

  - name: board-id-with-blanks
    summary: The board_id of i40iw is a phrase with blanks.
    touches: [board_id]
    action: file {target} {what} text "I40IW Board ID"
    lift: file {target} {what} off
    sources:
      - https://github.com/prometheus/node_exporter/issues/2769

  - name: node-desc-two-lines
    summary: A description that was written with echo keeps its newline, and the kernel adds another.
    touches: [node_desc]
    action: file {target} {what} text "node01 HCA-1\n"
    lift: file {target} {what} off
    sources:
      - Linux 6.12, drivers/infiniband/core/sysfs.c, node_desc_store()

  - name: counter-odd-name
    summary: The 32-bit counters of hfi1 have a comma in their names.
    touches: ["list:ports/*/hw_counters"]
    action: file {target} "hw_counters/SwLinkUp,32" text 1
    lift: file {target} "hw_counters/SwLinkUp,32" off
    sources:
      - https://github.com/prometheus/node_exporter/issues/2023
      - Linux 6.12, drivers/infiniband/hw/hfi1/chip.c, init_cntrs()

  - name: device-renamed
    summary: udev names an adapter after its place, so that the name has no driver and no index in it.
    touches: *anything
    action: set {device} name ibp0s9
    lift: set ibp0s9 name {device}
    sources:
      - https://github.com/linux-rdma/rdma-core/pull/487
      - https://github.com/cornelisnetworks/opa-psm2/issues/43
      - Linux 6.12, drivers/infiniband/core/device.c, ib_device_rename()

  # The PCI function.

  - name: numa-node-none
    summary: In a virtual machine, an adapter often belongs to no NUMA node, which reads as -1.
    touches: [device/numa_node]
    action: set {device} pci/numa_node -1
    sources:
      - https://github.com/Mellanox/ngc_multinode_perf/pull/6
      - Linux 6.12, drivers/pci/pci-sysfs.c, numa_node_show()

  - name: pcie-narrow
    summary: A PCIe link trains to fewer lanes than the adapter has.
    touches: [device/current_link_width, device/config]
    action: set {device} pci/current_link_width 1
    sources:
      - https://github.com/geerlingguy/raspberry-pi-pcie-devices/issues/143

  - name: pcie-slow
    summary: A PCIe link trains to a lower speed than the adapter has.
    touches: [device/current_link_speed, device/config]
    action: set {device} pci/current_link_speed "5.0 GT/s"
    sources:
      - https://github.com/geerlingguy/raspberry-pi-pcie-devices/issues/143

  - name: pcie-speed-unknown
    summary: A function whose registers name no PCIe speed shows the word Unknown.
    touches: [device/*_link_speed]
    action: file {target} {what} text Unknown
    lift: file {target} {what} off
    sample: all
    sources:
      - Linux 6.12, drivers/pci/probe.c, pci_speed_string()

  - name: pcie-width-unknown
    summary: A function whose registers name no PCIe width shows a maximum of 255 lanes.
    touches: [device/max_link_width]
    action: file {target} {what} text 255
    lift: file {target} {what} off
    sources:
      - Linux 6.12, drivers/pci/pci.c, pcie_get_width_cap()

  - name: pcie-link-einval
    summary: When a function's registers cannot be read, its link's speed and width give EINVAL.
    touches: [device/current_link_*]
    action: file {device} device/current_link_* error EINVAL
    lift: file {device} device/current_link_* off
    sources:
      - Linux 6.12, drivers/pci/pci-sysfs.c, current_link_speed_show()
      - Linux 6.12, drivers/pci/pci-sysfs.c, current_link_width_show()

  - name: pcie-small-reads
    summary: Firmware or the kernel has lowered the size of an adapter's PCIe read requests.
    touches: [device/config]
    action: set {device} pci/max_read_request 512
    sources:
      - Linux 6.12, drivers/pci/pci.c, pcie_set_readrq()

  - name: pcie-acs-on
    summary: The bridges above an adapter have ACS on, and send its traffic with a GPU through the CPU.
    touches: [device/config]
    action: set {device} pci/acs true
    sources:
      - https://github.com/NVIDIA/nccl/issues/304
      - Linux 6.12, drivers/pci/pci.c, pci_std_enable_acs()

  - name: vpd-timeout
    summary: A card does not hand over its vital product data in time.
    touches: [device/vpd]
    action: file {device} device/vpd error ETIMEDOUT
    lift: file {device} device/vpd off
    sources:
      - Linux 6.12, drivers/pci/vpd.c, pci_vpd_wait()

  - name: driver-unbound
    summary: A card is on the bus, but has no driver, and so no RDMA device and no netdev.
    touches:
      [device/config, device/vendor, "list:device/net", "list:device/infiniband", device/net/*/*,
       device/net/*/statistics/*, /sys/devices/virtual/net/*/*, /sys/devices/virtual/net/*/statistics/*,
       "list:/sys/class/net", /proc/net/dev, "rtnetlink:*", "ioctl:*", "ethtool:*"]
    action: unbind {device}
    lift: bind {device}
    hides_counters: true
    sources:
      - Linux 6.12, drivers/base/bus.c, unbind_store()

  # Netdevs, modules and the kernel log.

  - name: netdev-down
    summary: A netdev is down, as IPoIB's often is, so reading its carrier or speed gives EINVAL.
    touches: &netdev
      [device/net/*/*, device/net/*/statistics/*, /sys/devices/virtual/net/*/*,
       /sys/devices/virtual/net/*/statistics/*, "list:/sys/class/net", /proc/net/dev, "rtnetlink:*",
       "ioctl:*", "ethtool:*"]
    action: set {netdev} netdev/up false
    lift: set {netdev} netdev/up true
    sources:
      - Linux 6.12, net/core/net-sysfs.c, carrier_show()
      - Linux 6.12, net/core/net-sysfs.c, speed_show()

  - name: netdev-no-carrier
    summary: A netdev has lost its carrier, and its speed reads as -1.
    touches: *netdev
    action: link {port} down
    lift: link {port} up
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/en_main.c, mlx5e_update_carrier()

  - name: netdev-renamed
    summary: udev or a CNI plugin gives a netdev a name that says nothing of its adapter.
    touches: *netdev
    action: set {netdev} netdev/name enP1p3s0f0np0
    lift: set enP1p3s0f0np0 netdev/name {netdev}
    hides_counters: true
    sources:
      - Linux 6.12, net/core/dev.c, dev_change_name()

  - name: netdev-small-mtu
    summary: Nothing has set a netdev's MTU, so it has Ethernet's default among netdevs with jumbo frames.
    touches: [device/net/*/mtu, /sys/devices/virtual/net/*/mtu, "rtnetlink:GETLINK", "ioctl:*"]
    link_layer: Ethernet
    action: set {netdev} netdev/mtu 1500
    lift: set {netdev} netdev/mtu {mtu}
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/en_main.c, mlx5e_change_mtu()
      - Linux 6.12, drivers/infiniband/hw/mlx5/main.c, mlx5_query_port_roce()

  - name: statistic-einval
    summary: The statistics of a netdev that is being removed give EINVAL.
    touches: [device/net/*/statistics/*]
    action: file {target} {what} error EINVAL
    lift: file {target} {what} off
    sample: ends
    hides_counters: true
    sources:
      - Linux 6.12, net/core/net-sysfs.c, netstat_show()

  - name: crc-errors
    summary: A bad cable has damaged frames, which count as CRC errors and in the total of errors.
    touches:
      [device/net/*/statistics/rx_crc_errors, device/net/*/statistics/rx_errors, /proc/net/dev,
       "rtnetlink:GETLINK", "rtnetlink:GETSTATS", "ethtool:STATS"]
    link_layer: Ethernet
    action: add {netdev} ethtool/rx_crc_errors_phy 100000
    sources: &crc
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/en_main.c, mlx5e_get_stats()

  - name: crc-errors-rise
    summary: A bad cable damages frames between two reads of a netdev's errors.
    touches: [device/net/*/statistics/rx_crc_errors, device/net/*/statistics/rx_errors]
    min_uses: 2
    when: once
    action: file {target} {what} text 100000 after={half}
    sample: all
    sources: *crc

  - name: pfc-storm
    summary: The switch pauses a port's lossless priority nearly all the time, while the link stays up.
    touches: ["ethtool:STATS"]
    link_layer: Ethernet
    action: traffic {port} pause=95%
    lift: traffic {port} off
    sources:
      - https://github.com/NVIDIA/daqiri/issues/250  # the same with global pause
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/en_stats.c, mlx5e_grp_per_prio_pfc_fill_stats()

  - name: bond-leg-down
    summary: One leg of a bond has lost its link, and the RDMA port stays active.
    touches: [/sys/devices/virtual/net/*/bonding/*, device/net/*/bonding_slave/*, /proc/net/bonding/*, "rtnetlink:*"]
    action: link {leg} down
    lift: link {leg} up
    sources:
      - Linux 6.12, drivers/net/bonding/bond_main.c, bond_miimon_commit()

  - name: ethtool-enodev
    summary: ethtool's requests give ENODEV for a netdev that its driver has detached during a reset.
    touches: ["ethtool:*"]
    action: fail {device} {what} ENODEV
    lift: fail {device} {what} off
    sample: all
    hides_counters: true
    sources:
      - Linux 6.12, net/ethtool/ioctl.c, __dev_ethtool()
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/en_main.c, mlx5e_nic_disable()

  - name: module-missing
    summary: Nothing has loaded rdma_ucm, which no driver needs, so /dev/infiniband/rdma_cm is missing.
    touches: [/proc/modules, /sys/module/*/*, /sys/module/*/*/*]
    action: module unload rdma_ucm
    lift: module load rdma_ucm
    sources:
      - Linux 6.12, drivers/infiniband/core/ucma.c, ucma_init()

  - name: extra-module-missing
    summary: A module from outside the kernel, such as nvidia_peermem, has not been loaded since a reboot.
    touches: ["module:*"]
    action: module unload {what}
    lift: module load {what}
    sample: all
    sources:
      - https://github.com/Mellanox/nv_peer_memory/issues/46
      - https://github.com/NVIDIA/gpu-operator/issues/2868

  - name: log-health
    summary: The driver finds that the firmware's health is compromised, and reports it in many lines.
    touches: &log [/dev/kmsg, syslog]
    action: log {device} health-compromised
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/health.c, print_health_info()

  - name: log-cable-unplugged
    summary: The driver reports that a cable has been pulled.
    touches: *log
    action: log {device} cable-unplugged
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/events.c, port_module()

  - name: log-low-power
    summary: The driver reports that the card's slot has too little power.
    touches: *log
    action: log {device} insufficient-power
    sources:
      - Linux 6.12, drivers/net/ethernet/mellanox/mlx5/core/events.c, mlx5_pcie_event()

  # Copies of /sys, such as support archives, in which a read that failed has left an empty file.
  # The archive below has such files in gid_attrs/. The reports show that the other reads fail too.

  - name: file-empty
    summary: A copy of /sys has an empty file where a read failed, as that of a rate or of a GID's netdev can.
    touches: [ports/*/rate, ports/*/gid_attrs/*/*]
    action: file {target} {what} raw ""
    lift: file {target} {what} off
    sample: ends
    sources:
      - &archive https://github.com/performancecopilot/pcp/blob/918d12b68beca9b2d33e7ff9553aa0fb2fda618d/qa/linux/meminfo-root-008.tgz
      - https://github.com/prometheus/node_exporter/issues/3810

  - name: counter-empty
    summary: A copy of /sys has an empty file where a read failed, as that of a counter can.
    touches: *counters
    except: *lifespan
    action: file {target} {what} raw ""
    lift: file {target} {what} off
    sample: ends
    hides_counters: true
    sources:
      - *archive
      - https://github.com/prometheus/node_exporter/issues/3265
