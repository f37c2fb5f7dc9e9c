"""Drivers bind and unbind, and virtual functions, bonds and switches come and go, as real tools see it."""

import errno
import json
import re
from xml.etree import ElementTree

import pytest
from support import call, need, rdmasim, shell

DEVICES = "/sys/bus/pci/devices"
DRIVER = "/sys/bus/pci/drivers/mlx5_core"
FIRST, SECOND = "0000:41:00.0", "0000:43:00.0"
TWO_CARDS = """
    devices:
      - {model: connectx-7, ports: [{protocol: roce, netdev: rail0}]}
      - {model: connectx-7, pci: {bound: false}, ports: [{protocol: roce, netdev: rail1}]}
    """
GPU_NODE = """
    pci_switches:
      - {name: left, count: 2, numa_node: 0}
      - {name: right, numa_node: 1, downstream_max_link_speed: 16 GT/s}
    pci_functions:
      - {count: 2, switch: left, vendor: 0x10de, device: 0x2330, class: 0x030200, driver: nvidia,
         max_link_speed: 32 GT/s, max_link_width: 16}
    devices:
      - {model: connectx-7, count: 2, pci: {switch: left}}
      - {model: connectx-7, pci: {switch: right}}
    """
# Writes TEXT to PATH for each pair of arguments, and prints each errno.
WRITER = """/usr/bin/python3 -S -c '
import os, sys
for text, path in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        os.write(os.open(path, os.O_WRONLY), text.encode() + b"\\n")
        print(0)
    except OSError as error:
        print(error.errno)
'"""


@pytest.fixture(params=["fuse", "trap"])
def transport(request):
    return "--transport", request.param


def errnos(host, *pairs, flags=()):
    words = " ".join(f"'{text}' {path}" for text, path in pairs)
    return [int(line) for line in host.shell(f"{WRITER} {words}", *flags).split()]


def names(host):
    """The RDMA devices, and the simulated netdevs."""
    real = set(call("ls", "/sys/class/net").stdout.split())
    return set(host.shell("ls . /sys/class/net/ | grep -v :").split()) - real - {"bonding_masters"}


def test_a_card_without_a_driver_is_in_lspci_and_not_in_ibstat(write):
    need("lspci", "ibstat")
    flags = "--host", write("host.yaml", TWO_CARDS)
    assert shell("ibstat -l", *flags) == "mlx5_0\n"
    bound, unbound = (shell(f"lspci -k -s {address}", *flags) for address in (FIRST, SECOND))
    assert "Kernel driver in use: mlx5_core" in bound
    assert unbound.startswith("43:00.0 ") and "in use" not in unbound


def test_the_files_of_a_driver_bind_and_unbind_at_once(write, transport):
    script = f"""
        show() {{ echo $(ls) $(ls /sys/class/net | grep rail) $(ls {DRIVER} | grep 0000:4); }}
        show; echo {SECOND} > {DRIVER}/bind
        show; printf {FIRST} > {DRIVER}/unbind
        show; cat {DEVICES}/{FIRST}/vendor; test ! -e {DEVICES}/{FIRST}/driver
        """
    assert shell(script, "--host", write("host.yaml", TWO_CARDS), *transport).splitlines() == [
        f"mlx5_0 rail0 {FIRST}",
        f"mlx5_0 mlx5_1 rail0 rail1 {FIRST} {SECOND}",
        f"mlx5_1 rail1 {SECOND}",
        "0x15b3",
    ]


def test_wrong_binds_get_the_kernels_errnos(write, serve):
    host = serve("--host", write("host.yaml", TWO_CARDS))
    override = f"{DEVICES}/{SECOND}/driver_override"
    cases = [
        (FIRST, f"{DRIVER}/bind", errno.EBUSY),
        (SECOND, f"{DRIVER}/unbind", errno.ENODEV),
        ("43:00.0", f"{DRIVER}/bind", errno.ENODEV),
        ("0000:40:00.0", f"{DRIVER}/unbind", errno.ENODEV),
        ("vfio-pci", override, 0),
        (SECOND, f"{DRIVER}/bind", errno.ENODEV),
    ]
    assert errnos(host, *(case[:2] for case in cases)) == [case[2] for case in cases]
    assert host.shell(f"ls; cat {override}; echo > {override}; cat {override}") == "mlx5_0\nvfio-pci\n(null)\n"
    assert errnos(host, (SECOND, f"{DRIVER}/bind"), flags=["--unprivileged"]) == [errno.EACCES]
    host.ctl("fail", "mlx5_1", "query_port", "EIO")
    assert errnos(host, (SECOND, f"{DRIVER}/bind")) == [errno.EIO]
    assert names(host) == {"mlx5_0", "rail0"}


def test_drivers_probe_binds_what_has_a_driver(write):
    probe = "/sys/bus/pci/drivers_probe"
    # The first line makes sure that the file is the simulated one, and not the machine's.
    script = f"""
        test "$(stat -c %d {probe})" != {call("stat", "-c", "%d", "/sys/bus/pci").stdout.strip()} ||
            test "$(stat -c %i {probe})" != {call("stat", "-c", "%i", probe).stdout.strip()}
        echo {FIRST} > {probe}; ls; echo {SECOND} > {probe}; ls
        """
    flags = "--host", write("host.yaml", TWO_CARDS), "--transport", "trap"
    assert shell(script, *flags).split() == ["mlx5_0", "mlx5_0", "mlx5_1"]


def test_status_tells_the_states_apart(write, serve):
    host = serve("--host", write("host.yaml", TWO_CARDS + "  - {model: connectx-6-dx, rdma: false}\n"))

    def states():
        devices = json.loads(host.ctl("status", "--json").stdout)["devices"]
        return {each["name"]: each["plugged"] + each["bound"] + each["registered"] for each in devices}

    assert states() == {"mlx5_0": 3, "mlx5_1": 1, "nic0": 2}
    assert re.search(r"mlx5_1/1 .* unbound", host.ctl("status").stdout)
    host.ctl("bind", "43:00.0")
    host.ctl("unbind", "nic0")
    host.ctl("unplug", "mlx5_0")
    assert states() == {"mlx5_0": 0, "mlx5_1": 3, "nic0": 1}
    host.ctl("reset")
    assert states() == {"mlx5_0": 3, "mlx5_1": 1, "nic0": 2}


def test_writing_sriov_numvfs_makes_and_removes_virtual_functions(write, transport):
    need("lspci", "ibstat")
    script = """
        cd mlx5_0/device
        echo 2 > sriov_numvfs
        echo $(cat sriov_numvfs sriov_offset sriov_stride sriov_vf_device) $(ibstat -l) $(ls virtfn*/net/ | grep -v :)
        lspci -n -s 41: | cut -d' ' -f1,3
        echo 0 > sriov_numvfs
        echo $(ibstat -l) $(ls | grep virtfn) $(lspci -n -s 41: | wc -l)
        """
    assert shell(script, "--host", write("host.yaml", TWO_CARDS), *transport).splitlines() == [
        "2 1 1 101e mlx5_0 mlx5_2 mlx5_3 rail0v0 rail0v1",
        "41:00.0 15b3:1021",
        "41:00.1 15b3:101e",
        "41:00.2 15b3:101e",
        "mlx5_0 1",
    ]


def test_wrong_counts_get_the_kernels_errnos(write, serve):
    host = serve("--host", write("host.yaml", TWO_CARDS))
    bound, unbound = (f"{DEVICES}/{address}/sriov_numvfs" for address in (FIRST, SECOND))
    cases = [
        ("17", bound, errno.ERANGE),
        ("65536", bound, errno.EINVAL),
        ("-1", bound, errno.EINVAL),
        ("08", bound, errno.EINVAL),
        ("1", unbound, errno.ENOENT),
        ("0", unbound, 0),
        ("0x2", bound, 0),
        ("2", bound, 0),
        ("3", bound, errno.EBUSY),
        ("maybe", f"{DEVICES}/{FIRST}/sriov_drivers_autoprobe", errno.EINVAL),
    ]
    assert errnos(host, *(case[:2] for case in cases)) == [case[2] for case in cases]
    assert host.shell(f"cat {bound} {unbound}") == "2\n0\n"


def test_a_bond_has_a_function_and_a_netdev_for_each_leg(write, serve):
    need("lspci")
    host = serve("--host", write("host.yaml", "devices: [{model: connectx-6-dx, bond: {name: bond0, legs: 2}}]"))
    whole = {"mlx5_bond_0", "bond0", "ens1f0np0", "ens1f1np1"}
    assert names(host) == whole
    assert host.shell("lspci -n -s 41: | cut -d' ' -f1,3") == "41:00.0 15b3:101d\n41:00.1 15b3:101d\n"
    assert host.shell(f"ls {DEVICES}/0000:41:00.1/net; ls mlx5_bond_0/device/net") == "ens1f1np1\nens1f0np0\n"

    host.ctl("unbind", "0000:41:00.1")
    assert names(host) == {"bond0", "ens1f0np0"}
    host.ctl("bind", "0000:41:00.1")
    assert names(host) == whole
    host.ctl("unplug", "mlx5_bond_0")
    assert names(host) == set() and host.shell("lspci -s 41:") == ""
    host.ctl("plug", "mlx5_bond_0")
    assert names(host) == whole


def test_lspci_draws_each_adapter_beside_a_gpu_behind_a_switch(write):
    need("lspci")
    flags = "--host", write("host.yaml", GPU_NODE)
    assert shell("lspci -n -PP -d 15b3: | cut -d' ' -f1; lspci -n -PP -d 10de:2330 | cut -d' ' -f1", *flags).split() == [
        "80:00.0/81:00.0/82:00.0/83:00.0",
        "85:00.0/86:00.0/87:00.0/88:00.0",
        "8a:00.0/8b:00.0/8c:00.0/8d:00.0",
        "80:00.0/81:00.0/82:01.0/84:00.0",
        "85:00.0/86:00.0/87:01.0/89:00.0",
    ]
    files = "{.,..,../..}/max_link_speed {.,..,../..}/current_link_speed numa_node"
    assert shell(f"cd -P mlx5_2/device; bash -c 'cut -d. -f1 {files}'", *flags).split() == [
        "32", "16", "32", "16", "16", "32", "1",
    ]


def test_lstopo_puts_an_adapter_and_its_gpu_under_one_bridge(write):
    need("lstopo-no-graphics")
    root = ElementTree.fromstring(shell("lstopo-no-graphics --of xml", "--host", write("host.yaml", GPU_NODE)))
    switch = root.find(".//object[@pci_busid='0000:86:00.0']")
    found = {each.get("pci_busid") for each in switch.iterfind(".//object[@type='PCIDev']")}
    assert found == {"0000:88:00.0", "0000:89:00.0"}
    assert switch.find(".//object[@name='mlx5_1']") is not None


def test_a_mistake_in_the_topology_is_reported_with_its_place(write):
    host = write("host.yaml", GPU_NODE.replace("switch: right}", "switch: rihgt}"))
    message = rdmasim("run", "--host", host, "--", "true", status=None).stderr
    assert re.search(r"host.yaml:9:\d+: .*rihgt.*right", message)
