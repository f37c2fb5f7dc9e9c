"""Modelled adapters sit on PCI functions, beside the machine's own, for lspci and hwloc."""

import os
import re
import struct
from xml.etree import ElementTree

import pytest
from support import call, need, shell

ADDRESSES = [f"0000:{0x41 + 2 * i:02x}:00.0" for i in range(8)]
NODE = "--host", "gpu-ib-8"


def read(folder, *names, flags=NODE):
    return shell(f"cd -P {folder}; cat {' '.join(names)}", *flags).splitlines()


def resolve(*paths, flags=NODE):
    return shell(f"realpath -e {' '.join(paths)}", *flags).split()


def config_space(*flags):
    return bytes.fromhex(shell("od -An -v -tx1 mlx5_0/device/config", *flags))


def test_lspci_lists_the_adapters_beside_the_real_devices():
    need("lspci")
    real, seen = set(call("lspci", "-Dn").stdout.splitlines()), set(shell("lspci -Dn", *NODE).splitlines())
    added = sorted(seen - real)
    assert real < seen
    assert added[1::2] == [f"{address} 0207: 15b3:1021" for address in ADDRESSES]
    assert [line.split()[1] for line in added[::2]] == ["0604:"] * 8


def test_lspci_shows_link_node_and_driver():
    need("lspci")
    for option in "-v", "-k":
        assert shell(f"lspci {option} -d 15b3:1021", *NODE).count("Kernel driver in use: mlx5_core") == 8
    details = shell("lspci -vvn -d 15b3:1021", *NODE)
    assert re.findall(r"NUMA node: (\d)", details) == list("00001111")
    assert details.count("Subsystem: 15b3:0023") == 8
    assert details.count("LnkSta:\tSpeed 32GT/s, Width x16\n") == 8
    assert len(set(re.findall(r"Memory at (\w+) \(64-bit, prefetchable\)", details))) == 8


def test_lspci_draws_each_adapter_behind_its_own_root_port():
    need("lspci")
    tree = shell("lspci -t", *NODE)
    for bus in range(0x41, 0x51, 2):
        assert f"[0000:{bus - 1:02x}]---00.0-[{bus:02x}]----00.0\n" in tree


def test_a_degraded_slot_shows_in_lspci_and_in_sysfs(write):
    need("lspci")
    host = write("host.yaml", """
        devices:
          - model: connectx-7
            pci: {address: "0002:81:00.0", current_link_speed: 8.0 GT/s, current_link_width: 4}
        """)
    flags = "--host", host
    assert "Speed 8GT/s (downgraded), Width x4 (downgraded)" in shell("lspci -vv -s 0002:81:00.0", *flags)
    assert read("mlx5_0/device", "*_link_speed", "*_link_width", flags=flags) == [
        "8.0 GT/s PCIe", "32.0 GT/s PCIe", "4", "16",
    ]


def test_lstopo_shows_the_adapters_beside_the_real_cpus_and_devices():
    need("lstopo-no-graphics")
    command = "lstopo-no-graphics --of xml"
    real, seen = (ElementTree.fromstring(text) for text in (call(*command.split()).stdout, shell(command, *NODE)))

    def values(root, kind, key):
        return {each.get(key) for each in root.iterfind(f".//object[@type='{kind}']")}

    assert values(seen, "PU", "os_index") == values(real, "PU", "os_index") != set()
    assert values(seen, "PCIDev", "pci_busid") == values(real, "PCIDev", "pci_busid") | set(ADDRESSES)
    guids = shell("cat */node_guid", *NODE).split()
    for i, address in enumerate(ADDRESSES):
        function = seen.find(f".//object[@type='Bridge']/object[@pci_busid='{address}']")
        info = {each.get("name"): each.get("value") for each in function.find(f"object[@name='mlx5_{i}']")}
        assert (info["NodeGUID"], info["Port1State"]) == (guids[i], "4")
        assert float(function.get("pci_link_speed")) == pytest.approx(32 * 16 / 8 * 128 / 130)


def test_lstopo_puts_a_netdev_with_its_adapter():
    need("lstopo-no-graphics")
    flags = "--host", "gpu-roce-8"
    root = ElementTree.fromstring(shell("lstopo-no-graphics --of xml", *flags))
    netdev = shell("cat mlx5_5/ports/1/gid_attrs/ndevs/0", *flags).strip()
    function = root.find(f".//object[@pci_busid='{ADDRESSES[5]}']")
    assert {each.get("name") for each in function.iterfind("object")} == {netdev, "mlx5_5"}


def test_attributes_agree_with_the_configuration_space():
    names = "vendor", "device", "class", "subsystem_vendor", "subsystem_device"
    assert read("mlx5_0/device", *names) == ["0x15b3", "0x1021", "0x020700", "0x15b3", "0x0023"]
    assert read("mlx5_0/device", "modalias") == ["pci:v000015B3d00001021sv000015B3sd00000023bc02sc07i00"]
    space = config_space(*NODE)
    assert struct.unpack_from("<HH4xI32xHH", space) == (0x15B3, 0x1021, 0x020700 << 8, 0x15B3, 0x0023)
    start, end, _ = (int(word, 16) for word in read("mlx5_0/device", "resource")[0].split())
    assert struct.unpack_from("<Q", space, 0x10)[0] & ~0xF == start < end


def test_an_ordinary_user_reads_only_the_header():
    assert config_space(*NODE, "--unprivileged") == config_space(*NODE)[:64]


def test_local_cpus_are_cpus_of_the_machine():
    mask, cpus = read("mlx5_7/device", "local_cpus", "local_cpulist")
    count = os.sysconf("SC_NPROCESSORS_CONF")
    assert int(mask.replace(",", ""), 16) == 2**count - 1
    assert cpus == (f"0-{count - 1}" if count > 1 else "0")


def test_every_way_to_a_function_leads_to_the_same_directory():
    address = ADDRESSES[3]
    function = f"/sys/devices/pci0000:46/0000:46:00.0/{address}"
    ways = (
        "mlx5_3/device",
        f"/sys/bus/pci/devices/{address}",
        f"/sys/bus/pci/drivers/mlx5_core/{address}",
        f"/sys/class/pci_bus/0000:47/../../{address}",
        "/sys/class/infiniband_verbs/uverbs3/device",
        "/sys/class/infiniband_mad/umad3/device",
    )
    assert resolve(*ways) == [function] * len(ways)
    assert shell("readlink mlx5_3", *NODE) == f"../..{function[4:]}/infiniband/mlx5_3\n"
    assert shell(f"stat -c %F {function}/infiniband/mlx5_3", *NODE) == "directory\n"
    assert resolve(f"{function}/driver", f"{function}/subsystem") == ["/sys/bus/pci/drivers/mlx5_core", "/sys/bus/pci"]
    assert read(f"{function}/..", "max_link_speed", "max_link_width", "numa_node") == ["32.0 GT/s PCIe", "16", "0"]


def test_a_netdev_and_its_function_point_at_each_other():
    flags = "--host", "gpu-roce-8"
    (netdev,) = shell("ls mlx5_2/device/net", *flags).split()
    folder = f"/sys/class/net/{netdev}"
    assert len(set(resolve("mlx5_2/device", f"{folder}/device", flags=flags))) == 1
    assert shell(f"ls {folder}/device/infiniband", *flags) == "mlx5_2\n"
    assert read(folder, "dev_port", "dev_id", "carrier", "addr_len", flags=flags) == ["0", "0x0", "1", "6"]


def test_virtual_functions_come_and_go_with_their_links(serve):
    flags = "--socket", (host := serve("--host", "switchdev")).socket
    physical, first, second = resolve("*/device", flags=flags)
    assert resolve("mlx5_0/device/virtfn*", flags=flags) == [first, second]
    assert resolve("*/device/physfn", flags=flags) == [physical, physical]
    assert read(physical, "sriov_numvfs", flags=flags) == ["2"]
    assert host.shell("echo */device/sriov_totalvfs") == "mlx5_0/device/sriov_totalvfs\n"

    host.ctl("unplug", "mlx5_2")
    assert resolve("mlx5_0/device/virtfn*", flags=flags) == [first]
    assert read(physical, "sriov_numvfs", flags=flags) == ["1"]
    assert os.path.basename(second) not in host.shell("ls /sys/bus/pci/devices")
