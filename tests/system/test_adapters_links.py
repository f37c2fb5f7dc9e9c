"""What each model shows of its link: down, disabled, degraded, and over management datagrams."""

import json
import re

import pytest
from support import need, rdmasim, shell

INFINIBAND_MLX5 = ["connectx-5", "connectx-6", "connectx-7", "connectx-8"]
SDR_4X = "10 Gb/sec (4X SDR)"
SDR_1X = "2.5 Gb/sec (1X SDR)"
QDR_4X = "40 Gb/sec (4X QDR)"


@pytest.fixture
def on(write):
    """Runs a script in the directory of port 1 of `dev`, which has the given keys. Gives its lines."""

    def run(device, script):
        host = write("host.yaml", f"devices: [{{name: dev, {device}}}]")
        return shell(f"cd dev/ports/1\n{script}", "--host", host, "--clock", "manual").splitlines()

    return run


def fields(lines):
    """The `Name:....value` lines of the InfiniBand tools."""
    return dict(re.findall(r"^(\w+):\.+(.*)$", "\n".join(lines), re.M))


@pytest.mark.parametrize("model, port, down", [
    *[(model, "protocol: ib", SDR_4X) for model in [*INFINIBAND_MLX5, "bluefield-3", "connectx-3"]],
    *[(model, "protocol: roce", QDR_4X) for model in [*INFINIBAND_MLX5, "bluefield-3", "connectx-6-dx"]],
    ("connectx-3", "protocol: roce", "10 Gb/sec (1X QDR)"),
    ("e810", "protocol: roce-v2", SDR_1X),
    ("e810", "protocol: iwarp", SDR_1X),
    ("bnxt-re", "protocol: roce", SDR_1X),
])
def test_a_link_that_is_down_has_no_rate_until_it_returns(on, model, port, down):
    flap = "rdmasim ctl link dev/1 down; cat rate; rdmasim ctl status --json; rdmasim ctl link dev/1 up; cat rate"
    full, lost, status, back = on(f"model: {model}, ports: [{{{port}}}]", f"cat rate; {flap}")
    assert (lost, back) == (down, full) and full != down
    assert json.loads(status)["devices"][0]["ports"][0]["rate"] == down

    never_up = f"model: {model}, ports: [{{{port}, state: DOWN}}]"
    assert on(never_up, "cat rate; rdmasim ctl link dev/1 up; cat rate") == [down, full]


@pytest.mark.parametrize("model, rate, down", [
    ("rxe", "100G", SDR_1X), ("siw", "100G", SDR_1X), ("hfi1", "25G", "100 Gb/sec (4X EDR)"),
])
def test_the_rate_without_a_link_does_not_depend_on_the_rate_before(on, model, rate, down):
    assert on(f"model: {model}, ports: [{{rate: {rate}}}]", "rdmasim ctl link dev/1 down; cat rate") == [down]


@pytest.mark.parametrize("state", ["DOWN", "INIT"])
@pytest.mark.parametrize("model, lid", [("connectx-6", "0xffff"), ("connectx-3", "0x0"), ("hfi1", "0x0")])
def test_a_port_gets_its_lids_from_the_subnet_manager_and_keeps_them(on, model, lid, state):
    script = "for state in init up down; do cat lid sm_lid; rdmasim ctl link dev/1 $state; done; cat lid sm_lid"
    shown = on(f"model: {model}, ports: [{{state: {state}}}]", script)
    assert shown == [lid, "0x0", lid, "0x0", "0x2", "0x1", "0x2", "0x1"]


def test_what_the_file_or_an_action_gives_a_port_that_is_down_is_shown(on):
    given = "model: connectx-6, ports: [{state: DOWN, rate: 100G, lid: 7, sm_lid: 3}]"
    flap = "cat rate lid sm_lid; rdmasim ctl link dev/1 up; rdmasim ctl link dev/1 down; cat rate lid sm_lid"
    assert on(given, flap) == ["100 Gb/sec (4X EDR)", "0x7", "0x3", SDR_4X, "0x7", "0x3"]

    script = "rdmasim ctl set dev/1 lid 9; cat lid; rdmasim ctl link dev/1 up; cat lid"
    assert on("model: connectx-6, ports: [{state: DOWN}]", script) == ["0x9", "0x9"]


def test_a_port_that_is_down_moves_no_other_port_s_lid(on):
    assert on("model: connectx-3, ports: [{state: DOWN}, {}]", "cat ../2/lid") == ["0x3"]


@pytest.mark.parametrize("model", ["connectx-7", "connectx-6-dx", "connectx-3", "e810"])
def test_a_capture_of_a_port_that_is_down_replays_as_it_was(on, tmp_path, model):
    look = "cat state phys_state rate lid sm_lid gids/0 gids/2"
    captured = tmp_path / "captured.yaml"
    before = on(f"model: {model}", f"rdmasim ctl link dev/1 down; {look}; rdmasim capture >{captured}")
    assert shell(f"cd dev/ports/1; {look}", "--host", captured).splitlines() == before


def test_only_the_uplink_of_a_switchdev_device_has_a_link_to_lose():
    script = "rdmasim ctl link 'mlx5_0/*' down; cat mlx5_0/ports/1/rate mlx5_0/ports/12/rate"
    assert shell(script, "--host", "switchdev").splitlines() == ["200 Gb/sec (2X NDR)", QDR_4X]


def test_a_disabled_port_is_so_in_every_view(on):
    need("rdma", "ibstat", "smpquery")
    look = "cat phys_state; rdma link; ibstat; smpquery -C dev -P 1 -D portinfo 0 1; rdmasim ctl status --json"
    for action, name in ("down", "Polling"), ("disabled", "Disabled"):
        sysfs, netlink, *tools, status = on("model: connectx-7", f"rdmasim ctl link dev/1 {action}; {look}")
        assert sysfs.endswith(name) and f"state DOWN physical_state {name.upper()}" in netlink
        assert f"\t\tPhysical state: {name}" in tools and "\t\tRate: 10" in tools
        assert (fields(tools)["LinkState"], fields(tools)["PhysLinkState"]) == ("Down", name)
        assert json.loads(status)["devices"][0]["ports"][0]["phys_state"] == name

    script = "for state in disabled down up; do rdmasim ctl link dev/1 $state; done; cat state counters/link_downed"
    assert on("model: connectx-7", script) == ["4: ACTIVE", "1"]


@pytest.mark.parametrize("model", ["connectx-6-dx", "e810", "bnxt-re", "rxe", "siw"])
@pytest.mark.parametrize("action, name", [("link dev/1 init", "INIT"), ("set dev/1 state ARMED", "ARMED")])
def test_an_ethernet_port_has_no_state_between_down_and_active(on, model, action, name):
    refusal, state = on(f"model: {model}", f"! rdmasim ctl {action} 2>&1; cat state")
    assert f"dev/1: a real Ethernet port is never {name}" in refusal and state == "4: ACTIVE"


@pytest.mark.parametrize("action", ["link 'dev/*' init", "set 'dev/*' state INIT"])
def test_a_pattern_for_init_passes_over_ethernet_ports(on, action):
    mixed = "model: connectx-3, ports: [{protocol: roce}, {protocol: ib}]"
    warning, *states = on(mixed, f"rdmasim ctl {action} 2>&1; cat state ../2/state")
    assert "the Ethernet ports are passed over" in warning and states == ["4: ACTIVE", "2: INIT"]
    assert "is never INIT" in on("model: e810", f"! rdmasim ctl {action} 2>&1")[0]


def test_an_ethernet_port_of_no_known_hardware_takes_any_state(on):
    script = "for action in 'link dev/1 init' 'set dev/1 state NOP'; do rdmasim ctl $action 2>&1; cat state; done"
    assert on("driver: generic, ports: [{protocol: roce}]", script) == ["2: INIT", "0: NOP"]


def test_soft_roce_polls_while_its_netdev_is_up_without_a_carrier(on):
    script = "for state in down disabled; do rdmasim ctl link dev/1 $state; cat phys_state; done"
    assert on("model: rxe", script) == ["2: Polling", "3: Disabled"]


def test_an_iwarp_port_of_another_driver_can_be_init(on):
    shown = on("driver: generic, ports: [{protocol: iwarp}]", "rdmasim ctl link dev/1 init; cat state phys_state")
    assert shown == ["2: INIT", "4: PortConfigurationTraining"]


def test_files_that_make_an_ethernet_port_init_still_load(write):
    host = write("host.yaml", "devices:\n- model: e810\n  ports: [{state: INIT}]")
    done = rdmasim("run", "--host", host, "--", "cat", "/sys/class/infiniband/irdma0/ports/1/state")
    assert done.stdout == "2: INIT\n"
    assert f"warning: {host}:3:19: a real Ethernet port is never INIT" in done.stderr

    rdmasim("check", "--scenario", write("init.scenario", "1s link mlx5_1/1 init\n"), "demo")


@pytest.mark.parametrize("model, widths, speeds", [
    ("connectx-3", "1X or 4X", "14.0625 Gbps"),
    ("connectx-5", "1X or 4X", "14.0625 Gbps or 25.78125 Gbps"),
    ("connectx-6", "1X or 4X or 2X", "14.0625 Gbps or 25.78125 Gbps or 53.125 Gbps"),
    ("connectx-7", "1X or 4X or 2X", "14.0625 Gbps or 25.78125 Gbps or 53.125 Gbps or 106.25 Gbps"),
])
@pytest.mark.parametrize("tool", ["smpquery -D portinfo 0 1", "ibportstate -D 0 1"])
def test_a_degraded_link_still_supports_what_the_model_does(on, model, widths, speeds, tool):
    need(tool.split()[0])
    by_action = on(f"model: {model}", f"rdmasim ctl link dev/1 up width=1X speed=DDR; {tool}")
    assert by_action == on(f"model: {model}, ports: [{{width: 1X, speed: DDR}}]", tool)

    shown = fields(line for line in by_action if ".0x" not in line)
    assert (shown["LinkWidthActive"], shown["LinkSpeedActive"]) == ("1X", "5.0 Gbps")
    assert shown["LinkSpeedExtActive"] == "No Extended Speed"
    for kind in "Supported", "Enabled":
        assert shown[f"LinkWidth{kind}"] == widths
        assert shown[f"LinkSpeed{kind}"] == "2.5 Gbps or 5.0 Gbps or 10.0 Gbps"
        assert shown[f"LinkSpeedExt{kind}"] == speeds


def test_a_rate_beyond_the_model_s_is_taken_with_a_warning(on, write):
    warning, rate = on("model: connectx-7", "rdmasim ctl link dev/1 up width=12X speed=XDR 2>&1; cat rate")
    assert "no width 12X; it supports 1X, 2X, 4X" in warning and rate == "2400 Gb/sec (12X XDR)"
    assert on("model: connectx-7", "rdmasim ctl link dev/1 up width=2X speed=HDR 2>&1") == []
    assert "shows only once it is up" in on("model: connectx-7", "rdmasim ctl link dev/1 down width=2X 2>&1")[0]

    host = write("host.yaml", "devices: [{model: connectx-5, ports: [{rate: 400G}]}]")
    assert f"{host}:1:46: the real adapter has no speed NDR" in rdmasim("check", host).stderr


def speed_as_the_kernel_reads_it(info):
    """What mlx5_query_mad_ifc_port() makes of PortInfo."""
    mask, mask2 = int.from_bytes(info[20:24], "big"), int.from_bytes(info[60:62], "big")
    if not mask & 1 << 15:
        mask2 = 0
    if mask2 & 1 << 11 and mask2 & 1 << 12 and info[56] >> 4 & 6 == 2:
        return "XDR"
    extended = {1: "FDR", 2: "EDR", 4: mask2 & 1 << 5 and "HDR", 8: mask2 & 1 << 10 and "NDR"}
    return mask & 1 << 14 and extended.get(info[62] >> 4) or {1: "SDR", 2: "DDR", 4: "QDR"}[info[35] >> 4]


@pytest.mark.parametrize("model", ["connectx-3", *INFINIBAND_MLX5])
def test_port_info_gives_the_speed_that_sysfs_shows(on, model):
    need("smpdump")
    rate, *dump = on(f"model: {model}", "cat rate; smpdump -D 0 0x15 1")
    info = bytes.fromhex("".join(line for line in dump if "status" not in line))
    assert rate.endswith(f" {speed_as_the_kernel_reads_it(info)})")


@pytest.mark.parametrize("model", ["connectx-3", "connectx-7", "hfi1"])
def test_an_unused_gid_slot_on_infiniband_has_the_subnet_prefix(on, model):
    shown = on(f"model: {model}, ports: [{{subnet_prefix: 'fec0::'}}]", "cat gids/4 gid_attrs/types/4")
    assert shown == ["fec0" + ":0000" * 7, "IB/RoCE v1"]


@pytest.mark.parametrize("model", ["connectx-3", "connectx-7"])
def test_an_unused_gid_slot_on_ethernet_is_empty(on, model):
    gid, kind = on(f"model: {model}, ports: [{{protocol: roce}}]", "cat gids/4; ! cat gid_attrs/types/4 2>&1")
    assert gid == "0000" + ":0000" * 7 and "Invalid argument" in kind


def test_each_driver_has_its_own_way_with_guids_and_tables(on):
    guid, gid = on("model: hfi1", "cat ../../node_guid gids/0")
    assert gid == f"fe80:0000:0000:0000:{guid}"
    assert on("model: efa", "cat ../../sys_image_guid") == ["0000:0000:0000:0000"]
    iwarp = "model: e810, ports: [{protocol: iwarp, netdev: {address: '02:00:00:00:00:09'}}]"
    shown = on(iwarp, "test ! -e pkeys; cat ../../node_type gids/*")
    assert shown == ["4: RNIC", "0200:0000:0009" + ":0000" * 5]


TRAFFIC = "rdmasim ctl traffic dev/1 tx=1Gb/s size=1000; rdmasim ctl advance 1s\n"


@pytest.mark.parametrize("model", INFINIBAND_MLX5)
@pytest.mark.parametrize("flags", ["", "-x", "-a", "-r", "2", "2 1", "-a 2"])
def test_perfquery_shows_traffic_on_mlx5(on, model, flags):
    need("perfquery")
    title, *lines = on(f"model: {model}", f"{TRAFFIC} perfquery {flags}")
    assert "(CapMask: 0x5A00" in title
    assert (fields(lines)["PortXmitData"], fields(lines)["PortXmitPkts"]) == ("31250000", "125000")
    assert fields(lines)["PortSelect"] == ("255" if flags == "-a 2" else "1")


def test_the_32_bit_counters_of_mlx5_saturate(on):
    need("perfquery")
    script = f"{TRAFFIC} rdmasim ctl advance 199s; perfquery | grep XmitData; perfquery -x | grep XmitData"
    assert [line.split(".")[-1] for line in on("model: connectx-7", script)] == ["4294967295", "6250000000"]


@pytest.mark.parametrize("model", ["connectx-3", "connectx-7"])
@pytest.mark.parametrize("reset, left", [
    ("-R", (0, 0)), ("-r", (0, 0)), ("-x -R", (0, 0)), ("-R 2 1 0x1000", (125000, 5)), ("-x -R 2 1 0x10", (0, 5)),
])
def test_after_a_reset_packets_are_unicast_plus_multicast(on, model, reset, left):
    need("perfquery")
    device = f"model: {model}, ports: [{{counters: {{port_xmit_packets: 5, multicast_xmit_packets: 5}}}}]"
    look = "cd counters; cat unicast_xmit_packets multicast_xmit_packets port_xmit_packets"
    shown = on(device, f"{TRAFFIC} perfquery {reset} >/dev/null; {look}")
    assert tuple(map(int, shown)) == (*left, sum(left))


def test_counters_ext_counts_on_from_the_numbers_in_files(on):
    need("perfquery")
    files = "ports/1/counters_ext/port_xmit_data_64: 7, ports/1/counters_ext/port_rcv_data_64: N/A"
    look = "grep . counters_ext/*"
    assert on(f"model: connectx-5, files: {{{files}}}", f"{TRAFFIC} {look}; perfquery -R; {look}") == [
        "counters_ext/port_rcv_data_64:N/A", "counters_ext/port_xmit_data_64:31250007",
        "counters_ext/port_rcv_data_64:N/A", "counters_ext/port_xmit_data_64:0",
    ]


@pytest.mark.parametrize("device", ["model: connectx-3", "model: connectx-3, pma: basic", "driver: generic"])
def test_counters_ext_has_64_bits_whatever_counters_has(on, device):
    script = f"{TRAFFIC} rdmasim ctl advance 199s; ls counters_ext | wc -l; cat counters_ext/*xmit*"
    assert on(f"{device}, ports: [{{counters_ext: true}}]", script) == ["8", "0", "25000000", "6250000000", "25000000"]


def test_counters_ext_takes_faults(on):
    script = """
        rdmasim ctl file dev/1 counters_ext/port_rcv_data_64 text 5; cat counters_ext/port_rcv_data_64
        rdmasim ctl fail dev/1 process_mad EIO; ! cat counters_ext/port_xmit_data_64 2>&1
    """
    pinned, failed = on("model: connectx-3, ports: [{counters_ext: true}]", script)
    assert pinned == "5" and failed.endswith("Invalid argument")


def test_counters_ext_moves_in_a_capture(on, tmp_path):
    captured = tmp_path / "captured.yaml"
    on("model: connectx-3, ports: [{counters_ext: true}]", f"{TRAFFIC} rdmasim capture >{captured}")
    script = f"cd dev/ports/1; {TRAFFIC} cat counters/port_xmit_data counters_ext/port_xmit_data_64"
    assert shell(script, "--host", captured, "--clock", "manual").split() == ["62500000"] * 2


@pytest.mark.parametrize("pci, shown", [
    ("current_link_speed: 16", ["16.0", "32.0", "16.0", "16", "16", "16"]),
    ("current_link_width: 8", ["32.0", "32.0", "32.0", "8", "16", "16"]),
    ("root_port_max_link_speed: 8, root_port_max_link_width: 4", ["8.0", "32.0", "8.0", "4", "16", "4"]),
    ("root_port_max_link_speed: 64, current_link_speed: 16", ["16.0", "32.0", "64.0", "16", "16", "16"]),
])
def test_the_pcie_link_and_the_limits_of_its_two_ends(on, pci, shown):
    look = "cd -P ../../device; for what in speed width; do cat current_link_$what max_link_$what ../max_link_$what; done"
    assert [line.split()[0] for line in on(f"model: connectx-7, pci: {{{pci}}}", look)] == shown


RXE_ON_A_PORT = """
    devices:
      - {model: connectx-6-dx, ports: [{netdev: ens1, rate: 100G}]}
      - {model: rxe, ports: [{netdev: ens1}]}
"""


@pytest.mark.parametrize("action", ["link {} up", "set {} state ACTIVE"])
def test_a_port_that_is_held_down_says_so(on, write, action):
    unjoined = "model: connectx-6-dx, firmware: {multi_port: true, peers_joined: false}, ports: [{}, {}]"
    warning, state = on(unjoined, f"rdmasim ctl {action.format('dev/2')} 2>&1; cat ../2/state")
    assert "dev/2: the port stays DOWN" in warning and state == "1: DOWN"

    script = f"rdmasim ctl link ens1 down; rdmasim ctl {action.format('rxe0/1')} 2>&1"
    host = "--host", write("host.yaml", RXE_ON_A_PORT)
    assert "rxe0/1: the port stays DOWN" in shell(script, *host)
    assert shell("rdmasim ctl link ens1 down; rdmasim ctl link '*/1' up 2>&1", *host) == ""


def test_a_rate_that_a_file_rule_hides_gets_a_warning(on):
    script = "rdmasim ctl file dev/1 rate text x; rdmasim ctl link dev/1 up 2>&1; rdmasim ctl link dev/1 up rate=25G 2>&1"
    [warning] = on("model: connectx-6-dx", script)
    assert "a file rule for 'ports/1/rate'" in warning


def test_a_software_device_follows_the_speed_of_its_netdev(write):
    need("rdma")
    script = """
        look() { cat rxe0/ports/1/rate siw0/ports/1/rate; }
        rdma link add siw0 type siw netdev ens1; look
        rdmasim ctl link ens1 up rate=25G; look
        rdmasim ctl link ens1 down; rdmasim ctl link ens1 up rate=40G; look
    """
    rates = ["100 Gb/sec (4X EDR)", "25 Gb/sec (1X EDR)", "40 Gb/sec (4X FDR10)"]
    shown = shell(script, "--host", write("host.yaml", RXE_ON_A_PORT)).splitlines()
    assert shown[0::2] == shown[1::2] == rates


def test_a_software_device_keeps_the_rate_that_the_file_gives_it(write):
    host = write("host.yaml", RXE_ON_A_PORT.replace("{netdev: ens1}", "{netdev: ens1, rate: 10G}"))
    assert shell("rdmasim ctl link ens1 up rate=25G; cat rxe0/ports/1/rate", "--host", host) == "10 Gb/sec (1X QDR)\n"


def test_a_software_device_is_down_while_its_netdev_is_gone(write):
    script = """
        c() { rdmasim ctl "$@" >/dev/null 2>&1; }
        look() { cat rxe0/ports/1/state rxe0/ports/1/rate; }
        c unplug mlx5_0; c plug rxe0; c link rxe0/1 up; look
        c fail mlx5_0 query_port EIO; ! c plug mlx5_0; look
        c fail mlx5_0 query_port off; c plug mlx5_0; look
    """
    shown = shell(script, "--host", write("host.yaml", RXE_ON_A_PORT)).splitlines()
    assert shown == ["1: DOWN", SDR_1X] * 2 + ["4: ACTIVE", "100 Gb/sec (4X EDR)"]


def test_a_new_subnet_prefix_shows_in_every_gid(on):
    script = "cat gids/0; rdmasim ctl set dev/1 subnet_prefix 0xfe80000000000001; cat gids/0 gids/4"
    old, new, unused = on("model: connectx-7", script)
    assert (new, unused) == ("fe80:0000:0000:0001" + old[19:], "fe80:0000:0000:0001" + ":0000" * 4)
    old, new, _ = on("model: connectx-6-dx", script)
    assert new == old


def test_node_info_has_the_hardware_revision(on):
    need("smpquery")
    script = "smpquery -D nodeinfo 0 | grep Revision; rdmasim ctl set dev hw_rev a0; smpquery -D nodeinfo 0 | grep Revision"
    assert [line.split(".")[-1] for line in on("model: connectx-3", script)] == ["0x00000001", "0x000000a0"]


@pytest.mark.parametrize("model", [*INFINIBAND_MLX5, "connectx-6-dx", "bluefield-3"])
def test_the_hardware_revision_of_mlx5_is_its_pci_revision(on, model):
    hw_rev, revision = on(f"model: {model}", "cat ../../hw_rev ../../device/revision")
    assert int(hw_rev, 16) == int(revision, 16)
