"""SMI sub-devices, from a host file and from netlink, beside what a real ConnectX-8 host shows."""

import json
import re

import pytest
from support import need, rdmasim, shell

TWO_CARDS = "devices: [{model: connectx-8, count: 2, smi_device: 'smi%d'}, {model: bluefield-3}]"
OWNERS = "cd /sys/class/infiniband_mad; for node in $(ls -dv {0}*); do echo $(cat $node/ibdev)/$(cat $node/port); done"
PLANES = [f"smi{card}/{plane}" for card in range(2) for plane in range(1, 5)]


def test_sub_devices_come_last_and_alone_take_subnet_management(write):
    host = "--host", write("host.yaml", TWO_CARDS)
    assert shell(OWNERS.format("umad"), *host).split() == ["mlx5_0/1", "mlx5_1/1", "mlx5_2/1", *PLANES]
    assert shell(OWNERS.format("issm"), *host).split() == PLANES
    assert shell("cat ../infiniband_verbs/*/ibdev", *host).split() == ["mlx5_0", "mlx5_1", "mlx5_2"]


def test_a_sub_device_has_its_parent_s_identity_and_a_plane_s_link(write):
    look = "readlink -f device; cat node_guid fw_ver board_id ports/1/lid ports/1/gids/*; cd ports/1; cat rate cap_mask"
    parent, sub = (shell(f"cd {name}; {look}", "--host", write("host.yaml", TWO_CARDS)).splitlines()
                   for name in ("mlx5_1", "smi1"))
    assert sub[:-2] == parent[:-2]
    assert parent[-2:] == ["800 Gb/sec (4X XDR)", "0xa751ec48"]
    assert sub[-2:] == ["200 Gb/sec (1X XDR)", "0xa750e848"]


def test_netlink_gives_a_sub_device_no_lid(write):
    need("rdma")
    links = json.loads(shell("rdma -j link", "--host", write("host.yaml", TWO_CARDS)))
    assert {link["ifname"] for link in links if "lid" in link} == {"mlx5_0", "mlx5_1"}
    assert [link["state"] for link in links] == ["ACTIVE"] * 11


def test_perfquery_reads_a_plane_s_share_of_the_traffic(write):
    need("perfquery")
    script = "rdmasim ctl traffic mlx5_0/1 tx=4Gb/s; rdmasim ctl advance 1s; perfquery -C smi0 -P 3"
    shown = shell(script, "--host", write("host.yaml", TWO_CARDS), "--clock", "manual")
    assert re.findall(r"(?:PortSelect|PortXmitData):\.+(\d+)", shown) == ["3", "31250000"]


def test_the_sub_device_comes_back_with_its_parent_as_the_file_describes_it(write):
    host = write("host.yaml", """
        devices:
          - model: connectx-8
            smi_device:
              name: planes
              node_desc: node-a planes
              files: {ports/2/has_smi: 1}
              planes: [{}, {counters: {port_rcv_data: 7}}]
    """)
    look = "cat planes/node_desc planes/ports/2/has_smi planes/ports/2/counters/port_rcv_data"
    script = f"{look}; rdmasim ctl unplug mlx5_0; ls; rdmasim ctl plug mlx5_0; {look}"
    assert shell(script, "--host", host).splitlines() == ["node-a planes", "1", "7"] * 2


@pytest.fixture
def on_a_card(write):
    """Runs a script, in which `c` is `rdmasim ctl`, on one ConnectX-8 with smi0. Gives its lines."""
    host = write("host.yaml", "devices: [{model: connectx-8, smi_device: smi0}]")

    def run(script):
        return shell(f'c() {{ rdmasim ctl "$@" 2>&1; }}\n{script}', "--host", host, "--clock", "manual").splitlines()

    return run


@pytest.mark.parametrize("gone, back", [("mlx5_0", "mlx5_0"), ("smi0", "smi0"), ("'*'", "'*'")])
def test_the_sub_device_keeps_its_faults_and_rules_while_it_is_unplugged(on_a_card, gone, back):
    pinned, failed = on_a_card(f"""
        c file smi0 fw_ver text pinned; c fail smi0/2 process_mad EIO
        c unplug {gone}; test ! -e smi0; c plug {back}
        cat smi0/fw_ver; ! cat smi0/ports/2/counters/symbol_error 2>&1
    """)
    assert pinned == "pinned" and failed.startswith("cat: ")


def test_the_sub_device_comes_back_as_its_parent_is_now(on_a_card):
    script = """
        c unplug smi0; c set mlx5_0 fw_ver 1.2.3; c set mlx5_0/1 lid 9; c link mlx5_0/1 down; c plug smi0
        cat smi0/fw_ver smi0/ports/4/lid smi0/ports/4/state
    """
    assert on_a_card(script) == ["1.2.3", "0x9", "1: DOWN"]
    assert "smi0 is a sub-device of mlx5_0, which is unplugged" in on_a_card("c unplug mlx5_0; ! c plug smi0")[0]


def test_a_plane_is_never_further_up_than_its_port(on_a_card):
    for action, state in ("down", "1: DOWN"), ("init", "2: INIT"):
        warning, shown = on_a_card(f"c link mlx5_0/1 {action}; c link smi0/1 up; cat smi0/ports/1/state")
        assert f"smi0/1: the port stays {state[3:]}" in warning and shown == state


def test_traffic_goes_to_the_port_and_not_to_a_plane(on_a_card):
    assert "write mlx5_0/1" in on_a_card("! c traffic smi0/1 tx=4Gb/s")[0]
    script = "c traffic '*/1' tx=4Gb/s; c advance 1s; cat */ports/1/counters/port_xmit_data"
    assert on_a_card(script) == ["125000000", "31250000"]


def test_a_fault_in_adding_the_sub_device_is_reported_as_that(on_a_card):
    [refusal] = on_a_card("c unplug mlx5_0; c fail mlx5_0 add_sub_dev EOPNOTSUPP; ! c plug mlx5_0; ls")
    assert "smi0: registration failed with EOPNOTSUPP" in refusal


@pytest.mark.parametrize("devices, message", [
    ("{model: connectx-7, smi_device: smi0}", "1:43: mlx5_0 can have no SMI sub-device"),
    ("{model: connectx-8, smi_device: mlx5_0, name: mlx5_0}", "1:43: the name 'mlx5_0' is taken"),
    ("{model: connectx-8, smi_device: smi0, count: 2}", "1:43: with count, a name needs a %d"),
    ("{model: connectx-8, smi_device: {planes: [{}, {}, {}, {}, {}]}}", "1:43: smi0 has only 4 planes"),
    ("{model: connectx-8, smi_device: a/b}", "1:43: a device's name 'a/b' cannot be a file's name"),
])
def test_a_sub_device_that_cannot_be_is_refused(write, devices, message):
    assert message in rdmasim("check", write("host.yaml", f"devices: [{devices}]"), status=1).stderr
