"""`stamp` on every built-in model and host: each counter has a value of its own, in every view."""

import json
import re
from collections import defaultdict

import pytest
from support import need, rdmasim

# The files of counters/ that are narrower than 16 bits, and so cannot differ on a large host.
NARROW = {
    "link_error_recovery", "link_downed", "port_xmit_constraint_errors", "port_rcv_constraint_errors",
    "local_link_integrity_errors", "excessive_buffer_overrun_errors",
}
# The fields that perfquery prints, with or without -x, and their files in counters/.
FIELDS = {
    "SymbolErrorCounter": "symbol_error",
    "LinkErrorRecoveryCounter": "link_error_recovery",
    "LinkDownedCounter": "link_downed",
    "PortRcvErrors": "port_rcv_errors",
    "PortRcvRemotePhysicalErrors": "port_rcv_remote_physical_errors",
    "PortRcvSwitchRelayErrors": "port_rcv_switch_relay_errors",
    "PortXmitDiscards": "port_xmit_discards",
    "PortXmitConstraintErrors": "port_xmit_constraint_errors",
    "PortRcvConstraintErrors": "port_rcv_constraint_errors",
    "LocalLinkIntegrityErrors": "local_link_integrity_errors",
    "ExcessiveBufferOverrunErrors": "excessive_buffer_overrun_errors",
    "VL15Dropped": "VL15_dropped",
    "PortXmitData": "port_xmit_data",
    "PortRcvData": "port_rcv_data",
    "PortXmitPkts": "port_xmit_packets",
    "PortRcvPkts": "port_rcv_packets",
    "PortXmitWait": "port_xmit_wait",
    "PortUnicastXmitPkts": "unicast_xmit_packets",
    "PortUnicastRcvPkts": "unicast_rcv_packets",
    "PortMulticastXmitPkts": "multicast_xmit_packets",
    "PortMulticastRcvPkts": "multicast_rcv_packets",
}


def built_in(kind):
    return [(kind, line.split()[0]) for line in rdmasim(kind).stdout.splitlines()]


def from_sysfs(host):
    """The value of each counter's file, by its path below the class directory."""
    listing = host.shell("find -H * -path '*counters*/*' -type f ! -name lifespan -exec grep -H . {} +")
    return {path: int(value) for path, value in (line.split(":") for line in listing.splitlines())}


def from_get(host):
    values = {}
    for pattern in "hw_counters/*", "ports/*/*counters*/*":
        for line in host.ctl("get", "*", pattern, status=None).stdout.splitlines():
            device, path, value = re.fullmatch(r"(\S+) (.+) (\d+)", line).groups()  # hfi1 has blanks in names
            if not path.endswith("/lifespan"):
                values[f"{device}/{path}"] = int(value)
    return values


def from_netlink(host, device, port):
    [values] = json.loads(host.shell(f"rdma -j statistic show link {device}/{port}"))
    del values["ifname"], values["port"]
    return values


def from_umad(host, device, port):
    report = host.shell(f"perfquery -C {device} -P {port}; perfquery -x -C {device} -P {port}")
    return [(FIELDS[field], int(value)) for field, value in re.findall(r"^(\w+):\.+(\d+)$", report, re.M)
            if field in FIELDS]


def below(files, directory):
    return {path.removeprefix(directory): value for path, value in files.items() if path.startswith(directory)}


@pytest.mark.parametrize("kind, name", built_in("models") + built_in("hosts"))
def test_every_reader_gets_each_counters_own_value(serve, write, kind, name):
    need("rdma", "perfquery")
    spec = write("host.yaml", f"devices: [{{model: {name}, count: 2}}]") if kind == "models" else name
    host = serve("--host", spec, "--do", "stamp *")
    if name == "siw":
        assert host.shell("find -H * -name '*counters*'") == ""
        return
    files = from_sysfs(host)
    assert files and files == from_get(host)

    for device in json.loads(host.ctl("status", "--json").stdout)["devices"]:
        for port in device["ports"]:
            at = device["name"], port["port"]
            hardware = below(files, "{}/ports/{}/hw_counters/".format(*at))
            standard = below(files, "{}/ports/{}/counters/".format(*at))
            assert len({*hardware.values(), *standard.values()}) == len(hardware) + len(standard), at
            if hardware:
                assert from_netlink(host, *at) == hardware
            if standard and port["protocol"] == "ib":
                fields = from_umad(host, *at)
                assert fields == [(file, standard[file]) for file, _ in fields]
                assert {file for file, _ in fields} == set(standard)

    # In switchdev mode, mlx5 gives every port the counters/ of the uplink, which is the last.
    if name == "switchdev":
        for port in range(1, 12):
            directory = f"mlx5_0/ports/{port}/counters/"
            shared = {file: files.pop(directory + file) for file in below(files, directory)}
            assert shared == below(files, "mlx5_0/ports/12/counters/")

    paths_by_value = defaultdict(list)
    for path, value in files.items():
        assert value > 1, path
        if "/counters/" not in path or path.rpartition("/")[2] not in NARROW:
            paths_by_value[value].append(path)
    assert [paths for paths in paths_by_value.values() if len(paths) > 1] == []


def test_sysfs_and_ethtool_show_the_stamps_of_netdevs(serve):
    need("ethtool")
    host = serve("--host", "gpu-node-roce", "--do", "stamp *")

    def values(lines):
        return {name: int(value) for name, value in re.findall(r"(\w+):? ?(\d+)$", lines, re.M)}

    statistics = {}
    for netdev in "rail0", "rail7", "ens9f0np0", "ens9f1np1", "bond0":
        statistics[netdev] = values(host.shell(f"cd /sys/class/net/{netdev}/statistics; grep . *"))
        assert len(statistics[netdev]) == 24 and min(statistics[netdev].values()) > 1000
    for netdev in "rail0", "rail7", "ens9f1np1":
        counters = values(host.shell(f"ethtool -S {netdev}"))
        assert len(counters) > 300 and min(counters.values()) > 1000
        assert counters == values(host.ctl("get", netdev, "ethtool/*").stdout)
        assert counters["rx_crc_errors_phy"] == statistics[netdev]["rx_crc_errors"]
        assert counters["rx_out_of_buffer"] == statistics[netdev]["rx_missed_errors"]
    for name, value in statistics["bond0"].items():
        assert value == statistics["ens9f0np0"][name] + statistics["ens9f1np1"][name]
