"""Capture keeps the node around the adapters: real tools print the same on a host and its replay."""

import re
import shutil

import pytest
import yaml
from support import RDMASIM, need, rdmasim, shell
from test_capture import capture, capture_under, devices, write_files
from test_capture_whole import export, notes_of

# A replay numbers its netdevs, counts its links' failures and places virtual functions' memory by itself.
TOOLS = r"""
export PATH=$PATH:/usr/sbin
for name in $(ls /sys/class/net); do
    [ "$(cat /sys/class/net/$name/ifindex)" -gt 10000 ] || continue
    ip -d -s addr show dev $name | sed -E 's/^[0-9]+: //; s/link_failure_count [0-9]+//'
    for option in '' -i -a -P -S; do ethtool $option $name 2>&1 || true; done
done
lspci -vvvnnD 2>/dev/null | grep -v 'Region 0.*virtual'
lspci -t; lsmod | sort; numactl -H | grep -E 'available|cpus'
rdma link | sort; grep -r . */ports/1/gids/[0-7]
"""

SMALL_NODE = """
    kernel: {extra_modules: [nvidia_peermem, gdrdrv], mlx5_version: 24.10-1.1.4}
    pci_switches: [{name: s, downstream_max_link_speed: 16 GT/s}]
    devices:
      - model: connectx-7
        pci: {switch: s, acs: true, max_read_request: 512, max_payload: 512, sriov_numvfs: 2,
              vpd: {serial_number: MT2219X01234}}
        ports:
          - protocol: roce
            netdev: {name: rail0, address: "b8:3f:d2:a7:c1:e4", tx_queue_len: 5000,
                     addresses: [10.77.66.5/16, "2a01:4f8:beef::5/64"], statistics: {rx_dropped: 3}}
            ethtool: {pfc: [3], channels: 2, counters: {rx_prio3_pause: 44, rx_crc_errors_phy: 9}}
            hw_counters: {out_of_buffer: 12}
      - {model: connectx-7, ports: [{netdev: {name: ib0, up: false, addresses: [10.77.67.5/24]}}]}
      - model: connectx-6-dx
        ports: [{netdev: old0, ethtool: {global_pause: true, only_listed: true, counters: {rx_bytes_phy: 5, own: 6}}}]
      - {model: bnxt-re, ports: [{netdev: bnxt0}]}
      - {model: connectx-6-dx, rdma: false, ports: [{netdev: plain0}]}
      - {model: connectx-7, pci: {bound: false}}
"""


@pytest.fixture(autouse=True)
def tools():
    need("ip", "rdma", "lspci", "numactl")


def assert_replays(write, *flags):
    """Returns the replay's path. Only the transport trap has /proc/modules on every machine."""
    common = "--clock", "manual", "--transport", "trap"
    text = rdmasim("run", *flags, *common, "--", RDMASIM, "capture").stdout
    replay = write("replay.yaml", text)
    wanted = shell(TOOLS, *flags, *common)
    assert "NIC statistics" in wanted and "MaxReadReq" in wanted and "mlx5_ib" in wanted
    assert shell(TOOLS, "--host", replay, *common).splitlines() == wanted.splitlines()
    return replay


@pytest.mark.slow
@pytest.mark.parametrize("host", ["gpu-node-ib", "gpu-node-roce"])
def test_tools_print_the_same_on_a_gpu_node_and_its_replay(write, host):
    replay = assert_replays(write, "--host", host)
    assert not any("files" in device for device in devices(replay.read_text()).values())


def test_tools_print_the_same_for_every_kind_of_card(write):
    host = write("host.yaml", SMALL_NODE)
    assert_replays(write, "--host", host)


def test_changes_by_actions_are_kept(write):
    host = write("host.yaml", "devices: [{model: connectx-6-dx, count: 2, ports: [{netdev: 'rail%d'}]}]")
    actions = [
        "set rail0 netdev/mtu 4200",
        "add rail0 statistics/rx_dropped 5",
        "add rail0 ethtool/rx_prio3_pause 7",
        "set mlx5_0 pci/current_link_width 4",
        "set mlx5_1 pci/sriov_numvfs 2",
    ]
    assert_replays(write, "--host", host, *(word for action in actions for word in ("--do", action)))


VF_HOST = """
    devices:
      - {model: connectx-6-dx, pci: {sriov_numvfs: 2}, ports: [{netdev: rail0}]}
      - {model: connectx-7, pci: {sriov_numvfs: 1}, ports: [{netdev: ib0}]}
      - {model: connectx-6-dx, bond: {name: b7, netdevs: [left, right]}}
"""
SET_VFS = """
    ip link set rail0 vf 0 mac b8:3f:d2:a7:c1:e4 vlan 7 qos 3 state disable
    ip link set rail0 vf 1 min_tx_rate 10 max_tx_rate 900 spoofchk on trust on state enable
    ip link set ib0 vf 0 node_guid b8:3f:d2:03:00:5a:6b:7c port_guid b8:3f:d2:03:00:5a:6b:7d
    echo 1 > /sys/class/net/right/device/sriov_numvfs; ip link set right vf 0 vlan 9
    ip link set rail0 alias 'to rack: "tokyo" #4'; ip link set left alias tokyo
"""


def test_settings_of_virtual_functions_and_aliases_are_kept(write, tmp_path):
    show = r"""
        show() { for name in rail0 rail0v0 ib0 ib0v0 left right; do ip link show $name; done | sed -E 's/^[0-9]+: //'; }
        show; grep . */ports/1/state */node_guid
        for name in rail0v0 ib0v0; do
            address=$(basename $(readlink /sys/class/net/$name/device))
            for step in unbind bind; do echo $address > /sys/bus/pci/drivers/mlx5_core/$step; done
        done
        ip link set rail0 vf 0 state auto; ip link set rail0 alias other
        show; grep . */ports/1/state */node_guid /sys/class/net/rail0/ifalias
    """
    replay = tmp_path / "replay.yaml"
    wanted = shell(f"{SET_VFS} {RDMASIM} capture > {replay}; {show}", "--host", write("host.yaml", VF_HOST))
    assert "vlan 7, qos 3" in wanted and "vlan 9" in wanted and '"tokyo" #4' in wanted
    assert shell(show, "--host", replay).splitlines() == wanted.splitlines()
    assert shell("rdmasim ctl reset;" + show, "--host", replay) == wanted
    assert not any("files" in device for device in devices(replay.read_text()).values())


def test_anonymize_covers_virtual_functions_and_aliases(write):
    text = shell(f"{SET_VFS} {RDMASIM} capture --anonymize", "--host", write("host.yaml", VF_HOST))
    assert not re.search("a7.?c1.?e4|5a.?6b|tokyo", text, re.I)
    assert all(f"{key}: " in text for key in ("mac", "port_guid")) and "vlan: 7" in text
    assert any("rail0" in note and "ifalias" in note for note in notes_of(text))


def test_the_settings_of_a_skipped_virtual_function_are_noted(write):
    script = f"{SET_VFS} {RDMASIM} capture --skip $(ls /sys/class/net/rail0v0/device/infiniband)"
    text = shell(script, "--host", write("host.yaml", VF_HOST))
    assert "netdev rail0: the settings of vf 0 are left out" in notes_of(text)


@pytest.mark.parametrize(
    "pci",
    [
        "vf_settings: {vlan: 1}",
        "physfn: mlx5_0, vf_settings: {vlan: 4096}",
        "physfn: mlx5_0, vf_settings: {mac: '01:00:00:00:00:01'}",
        "physfn: mlx5_0, vf_settings: {mac: '02:00'}",
        "physfn: mlx5_0, vf_settings: {min_tx_rate: 2, max_tx_rate: 1}",
    ],
)
def test_bad_settings_of_a_virtual_function_are_refused_with_their_line(write, pci):
    host = write("host.yaml", f"devices:\n- model: connectx-6-dx\n- {{model: connectx-6-dx, pci: {{{pci}}}}}")
    assert "host.yaml:3:" in rdmasim("check", host, status=1).stderr


def test_link_modes_that_the_model_lacks_are_kept(write):
    port = "{rate: 100 Gb/sec (4X EDR), supported_widths: [1X, 4X], supported_speeds: [QDR, EDR]}"
    replay = assert_replays(write, "--host", write("host.yaml", f"devices: [{{model: connectx-6-dx, ports: [{port}]}}]"))
    assert devices(replay.read_text())["mlx5_0"]["ports"][0]["supported_speeds"] == ["QDR", "EDR"]


def test_a_virtual_function_without_a_driver_is_kept(write):
    host = write("host.yaml", "devices: [{model: connectx-6-dx, pci: {sriov_numvfs: 2}}]")
    assert_replays(write, "--host", host, "--do", "unbind mlx5_2")


def test_each_leg_of_a_bond_keeps_its_link_and_its_counters(write):
    host = write("host.yaml", "devices: [{model: connectx-6-dx, bond: {name: b7, netdevs: [left, right]}}]")
    actions = ["link right down", "add left statistics/rx_dropped 5", "add right ethtool/rx_prio3_pause 7"]
    replay = assert_replays(write, "--host", host, *(word for action in actions for word in ("--do", action)))
    script = "cat /sys/class/net/b7/speed; rdmasim ctl link right up; cat /sys/class/net/b7/speed"
    assert shell(script, "--host", replay).split() == ["100000", "200000"]


@pytest.mark.parametrize("leg", ["{colour: red}", "{carrier: maybe}", "{statistics: {rx: 1}}", "{ethtool: {counters: {x: 1}}}"])
def test_a_bad_leg_is_refused_with_its_line(write, leg):
    host = write("host.yaml", f"devices:\n- model: connectx-6-dx\n  bond: {{netdevs: [left, {leg}]}}")
    assert "host.yaml:3:" in rdmasim("check", host, status=1).stderr


def test_the_replay_is_alive(write):
    replay = write("replay.yaml", capture_under(write("host.yaml", SMALL_NODE)))
    script = """
        export PATH=$PATH:/usr/sbin
        rdmasim ctl traffic rail0,bnxt0 rx=8Gb/s; rdmasim ctl advance 1s
        ethtool -S rail0 | grep -c 'rx_vport_rdma_unicast_bytes: [1-9]'
        ethtool -S bnxt0 | grep -c 'rx_total_frames: [1-9]'
        ip addr del 10.77.66.5/16 dev rail0; grep -l ffff:0a4d:4205 mlx5_0/ports/1/gids/* | wc -l
        before=$(ls | wc -l)
        rdmasim ctl bind "$(lspci -Dd 15b3:1021 | cut -d' ' -f1 | while read -r address; do
            [ -e /sys/bus/pci/devices/$address/driver ] || echo $address; done)"
        echo $(($(ls | wc -l) - before))
    """
    assert shell(script, "--host", replay, "--clock", "manual").split() == ["1", "1", "0", "1"]


def test_a_bond_comes_back_from_an_archive_and_outlives_a_leg(write, tmp_path):
    host = write("host.yaml", "devices: [{model: connectx-6-dx, bond: {name: b7, netdevs: [left, right]}}]")
    text = capture("--from", shutil.make_archive(tmp_path / "a", "tar", export(host, tmp_path)))
    assert notes_of(text) == []
    script = "rdmasim ctl link left down; cat /sys/class/net/b7/bonding/slaves /sys/class/net/b7/speed */ports/1/state"
    assert shell(script, "--host", write("replay.yaml", text)) == "left right\n100000\n4: ACTIVE\n"


def test_what_only_root_may_read_is_noted(write):
    text = capture_under(write("host.yaml", SMALL_NODE), run=["--unprivileged"])
    device = devices(text)["mlx5_0"]
    assert device["pci"]["vpd"] == {"serial_number": ""} and device["ports"][0]["netdev"]["addresses"]
    assert device["ports"][0]["ethtool"]["counters"]["rx_prio3_pause"] == 44
    assert "0000:83:00.0/vpd: this user may not read it" in notes_of(text)
    assert any("MaxReadReq" in note for note in notes_of(text))
    assert "EACCES" not in text
    assert int(shell("wc -c < mlx5_0/device/vpd", "--host", write("replay.yaml", text))) > 0


def test_anonymize_covers_addresses_and_vpd(write):
    text = capture_under(write("host.yaml", SMALL_NODE), "--anonymize")
    serial_in_hex = b"2219X".hex()
    assert not re.search(f"77\\.6|0a4d|4f8|beef|a7.?c1.?e4|2219X|{serial_in_hex}", text, re.I)
    script = "ip -br addr show rail0; cat mlx5_0/ports/1/gids/2; lspci -vvd 15b3:1021 | grep -m1 -F '[SN]'"
    addresses, gid, serial = shell(script, "--host", write("replay.yaml", text)).splitlines()
    number = int(re.search(r" 198\.18\.0\.(\d+)/16 fd00:.*/64", addresses)[1])
    assert gid.endswith(f"ffff:c612:{number:04x}") and re.search(r"SN\d{8}", serial)
    assert "files" not in devices(text)["mlx5_0"]


def test_a_vpd_with_more_fields_is_kept_whole_unless_it_is_anonymized(write, tmp_path):
    root = export(write("host.yaml", "devices: [{model: connectx-7}]"), tmp_path)
    fields = b"PN\x03ABCSN\x0cMT2219X01234V3\x10f00dfeedf00dfeed"
    vpd = b"\x82\x04\x00Card\x90" + bytes([len(fields), 0]) + fields + b"\x78"
    (root / "sys/class/infiniband/mlx5_0/device/vpd").unlink()
    write_files(root / "sys/class/infiniband/mlx5_0/device", {"vpd": vpd})
    replay = write("replay.yaml", capture("--from", root))
    assert bytes.fromhex(shell("od -An -v -tx1 mlx5_0/device/vpd", "--host", replay)) == vpd
    text = capture("--from", root, "--anonymize")
    assert not re.search("2219X|f00d|hex:", text) and "part_number: ABC" in text
    assert notes_of(text) == ["PCI function 0000:41:00.0: the replay differs in vpd"]


def test_modules_that_use_the_core_are_kept_and_missing_ones_are_noted(write, tmp_path):
    root = export(write("host.yaml", "devices: [{model: connectx-7}]"), tmp_path)
    (root / "proc/modules").unlink(missing_ok=True)
    lines = ["ext4 9 1 - Live 0x0", "rpcrdma 9 0 - Live 0x0", "ib_core 9 2 rpcrdma,mlx5_ib, Live 0x0"]
    write_files(root, {"proc/modules": "\n".join(lines) + "\n"})
    text = capture("--from", root)
    assert yaml.safe_load(text)["kernel"]["extra_modules"] == ["rpcrdma"]
    assert any(re.fullmatch("only the replay has the modules .*ib_ipoib.*", note) for note in notes_of(text))


def test_modules_come_from_sysfs_where_proc_has_no_list(write, tmp_path):
    host = write("host.yaml", "{kernel: {extra_modules: [nvidia_peermem, gdrdrv]}, devices: [{model: connectx-7}]}")
    root = export(host, tmp_path)
    (root / "proc/modules").unlink(missing_ok=True)
    write_files(root, {"sys/module/knem/parameters/built_in": "1\n"})
    archive = shutil.make_archive(tmp_path / "a", "tar", root)
    for text in capture_under(host), capture("--from", root), capture("--from", archive):
        assert yaml.safe_load(text)["kernel"]["extra_modules"] == ["nvidia_peermem", "gdrdrv"]
        assert notes_of(text) == []


def test_a_tree_that_no_host_file_can_hold_is_left_out_with_a_note(write, tmp_path):
    root = export(write("host.yaml", "{pci_switches: [{name: s}], devices: [{model: connectx-7, pci: {switch: s}}]}"), tmp_path)
    port = (root / "sys/class/infiniband/mlx5_0/device").resolve().parent
    twin = {"vendor": "0x1000\n", "secondary_bus_number": f"{0x83}\n"}
    write_files(port.parent / "0000:82:09.0", twin)
    text = capture("--from", root)
    assert list(devices(text)) == ["mlx5_0"] and "pci_functions" not in yaml.safe_load(text)
    assert any("bus 83 is behind" in note for note in notes_of(text))


# An earlier release wrote this capture, and printed these values on its replay.
OLD_CAPTURE = """\
# Made by `rdmasim capture`. Replay it with `rdmasim run --host FILE -- COMMAND`.
version: 1
devices:
- name: mlx5_0
  driver: mlx5
  node_guid: "0002:c903:0000:1000"
  node_desc: MT4125 ConnectX6Dx Mellanox Technologies
  fw_ver: "22.34.1002"
  hca_type: MT4125
  hw_rev: "0"
  board_id: MT_0000000356
  vendor_id: 0x0002c9
  device_cap_flags: 0x1425321c36
  pci: {address: "0000:41:00.0", driver: mlx5_core, vendor: 0x15b3, device: 0x101d,
    subsystem_vendor: 0x15b3, subsystem_device: 0x0016, class: 0x020000, sriov_totalvfs: 16,
    max_link_width: 16, current_link_width: 16, numa_node: 0, max_link_speed: 16.0,
    current_link_speed: 16.0}
  ports:
  - protocol: roce
    rate: 100 Gb/sec (4X EDR)
    cap_mask: 0x10000
    netdev: {name: rail0, address: "02:5e:00:01:00:01"}
    gid_table_size: 255
    gids:
      0: "fe80::5e:ff:fe01:1"
      1: {gid: "fe80::5e:ff:fe01:1", type: RoCE v2}
    pkeys: [0xffff]
    hw_counters: {out_of_buffer: 12}
  files:
    ports/1/counters/symbol_error: {error: EINVAL}
    device/net/rail0/speed: "25000"
"""
OLD_VALUES = {
    "node_guid": "0002:c903:0000:1000",
    "sys_image_guid": "0002:c903:0000:1000",
    "ports/1/rate": "100 Gb/sec (4X EDR)",
    "ports/1/gids/1": "fe80:0000:0000:0000:005e:00ff:fe01:0001",
    "ports/1/gid_attrs/ndevs/1": "rail0",
    "ports/1/hw_counters/out_of_buffer": "12",
    "ports/1/counters/symbol_error": "fails",
    "device/resource": "0x0000200002000000 0x0000200003ffffff 0x000000000014220c",
    "device/current_link_speed": "16.0 GT/s PCIe",
    "device/net/rail0/address": "02:5e:00:01:00:01",
    "device/net/rail0/ifindex": "10001",
    "device/net/rail0/speed": "25000",
}


def test_a_capture_of_an_earlier_version_replays_with_the_same_values(write):
    script = f"cd mlx5_0; for file in {' '.join(OLD_VALUES)}; do head -n 1 $file 2>/dev/null || echo fails; done"
    values = shell(script, "--host", write("replay.yaml", OLD_CAPTURE)).splitlines()
    assert dict(zip(OLD_VALUES, values)) == OLD_VALUES
