"""What a wrong host file or action is told about netdevs, bonds, PCI functions and modules."""

import re
from pathlib import Path

import pytest
from support import rdmasim, shell

NODE = "--host", "gpu-node-roce"


def card(keys):
    return f"devices: [{{model: connectx-7, {keys}}}]"


def port(keys):
    return card(f"ports: [{{protocol: roce, {keys}}}]")


def bond(keys, port_keys=""):
    return card(f"bond: {{{keys}}}, ports: [{{protocol: roce, {port_keys}}}]")


def check(write, text, at, status):
    """Returns the only message, which must point to where `at` first is in the text."""
    lines = rdmasim("check", write("host.yaml", text), status=status).stderr.splitlines()
    assert len(lines) == 1 and f"host.yaml:1:{text.index(at) + 1}: " in lines[0], lines
    return lines[0]


DOUBTED = [
    (card("count: 3, ports: [{protocol: roce, netdev: rail0}]"), "rail0", "share the one netdev rail0"),
    (port("count: 3, netdev: {name: rail0}"), "rail0", "put %d in the name"),
    (port("netdev: {name: lo}"), "lo}", "lo is the loopback interface"),
    (port("netdev: 'a b'"), "'a b'", "the kernel would refuse 'a b'"),
    (bond("name: lo"), "lo}", "lo is the loopback interface"),
    (bond("netdevs: [a, lo]"), "lo]", "lo is the loopback interface"),
    (port("netdev: {mtu: 9979}"), "9979", "refuses an MTU of 9979; it takes at most 9978"),
    (bond("", "netdev: {mtu: 20000}"), "20000", "it takes at most 9978"),
    (card("ports: [{netdev: {mtu: 65521}}]"), "65521", "it takes at most 65520"),
    (card("count: 2, ports: [{ethtool: {pfc: [3]}}]"), "{pfc", "no effect on a port without a netdev"),
    ("{numa_nodes: 2, " + card("count: 2, pci: {numa_node: 2}") + "}", "2}", "no NUMA node 2: numa_nodes is 2"),
    ("{numa_nodes: 2, devices: [], pci_functions: [{numa_node: 5}]}", "5", "no NUMA node 5"),
    ("{numa_nodes: 2, devices: [], pci_switches: [{name: s, numa_node: 5}]}", "5", "no NUMA node 5"),
    ("{devices: [], pci_functions: [{count: 2, class: 0x0302}]}", "0x0302", "such as 0x030200"),
    (card("pci: {class: 0x207}"), "0x207", "makes an unclassified device"),
]


@pytest.mark.parametrize("text, at, said", DOUBTED)
def test_a_likely_mistake_gets_one_warning_with_its_place(write, text, at, said):
    assert said in check(write, text, at, 0)


def test_a_doubted_file_keeps_its_values(write):
    text = card("count: 2, pci: {class: 0x0207}, ports: [{protocol: roce, netdev: {name: rail0, mtu: 20000}}]")
    script = "cat mlx5_*/ports/1/gid_attrs/ndevs/0 mlx5_0/device/net/rail0/mtu mlx5_1/device/class"
    assert shell(script, "--host", write("host.yaml", text)).split() == ["rail0", "rail0", "20000", "0x000207"]


@pytest.mark.parametrize("text", [
    card("count: 2, ports: [{protocol: roce, netdev: {name: 'rail%d', mtu: 9978}}]"),
    card("ports: [{protocol: roce, netdev: shared}, {protocol: roce, netdev: shared}]"),
    card("ports: [{netdev: {mtu: 65520}, ethtool: {version: '1'}}]"),
    card("pci: {numa_node: 7, class: 0x00ff00}"),
    "{numa_nodes: 2, " + card("pci: {numa_node: 1}") + ", pci_functions: [{numa_node: -1}]}",
    bond("name: b", "netdev: b"),
    "devices: [{model: rxe, count: 2, ports: [{netdev: {name: lo, mtu: 65536}}]}]",
    "devices: [{model: e810, ports: [{netdev: null}]}]",
])
def test_what_may_well_be_meant_loads_in_silence(write, text):
    assert rdmasim("check", write("host.yaml", text)).stderr == ""


REFUSED = [
    (bond("name: bond0", "netdev: foo"), "bond0", "its port's netdev, which is called foo"),
    (card("bond: {name: bond0, legs: 2}"), "{name", "'ports: [{protocol: roce}]'"),
    (bond("legs: [a, b]"), "[a, b]", "their names go in 'netdevs'"),
    (bond("slaves: [a, b]"), "slaves", "did you mean 'netdevs'?"),
    (port("netdev: {ip: 192.0.2.1/24}"), "ip:", "did you mean 'addresses'?"),
    (port("netdev: {mac: '02:00:00:00:00:01'}"), "mac", "did you mean 'address'?"),
    (port("mac: '02:00:00:00:00:01'"), "mac", "write 'address' in a port's 'netdev'"),
    (port("netdev: {address: 192.0.2.1/24}"), "192", "IP addresses go in 'addresses'"),
    (port("ethtool: {rx_discards_phy: 3}"), "rx_", "it belongs in 'counters'"),
    (port("ethtool: {chanel: 3}"), "chanel", "did you mean 'channels'?"),
    (port("netdev: {rx_dropped: 3}"), "rx_", "it belongs in 'statistics'"),
    (port("symbol_error: 3"), "symbol", "it belongs in 'counters'"),
    (card("netdev: eth0"), "netdev", "it belongs in an entry of a device's 'ports'"),
    (card("sriov_numvfs: 2"), "sriov", "it belongs in a device's 'pci'"),
    (card("acs: true"), "acs", "it belongs in a device's 'pci'"),
    (port("mtu: 9000"), "mtu", "it belongs in a port's 'netdev'"),
    (port("driver: x"), "driver", "in an entry of 'devices', or in a port's 'ethtool'"),
    (card("numa_nodes: 2"), "numa", "it belongs in the top level of the file"),
    ("{devices: [], extra_modules: []}", "extra", "it belongs in 'kernel'"),
    ("{device: []}", "device", "did you mean 'devices'?"),
    ("{devices: [], kernel: {modules: [nvidia_peermem]}}", "nvidia", "goes in 'extra_modules'"),
]


@pytest.mark.parametrize("text, at, said", REFUSED)
def test_a_refusal_says_what_to_write(write, text, at, said):
    assert said in check(write, text, at, 1)


# Each row has its actions, the status of the last, and what that is told.
ACTIONS = [
    (["set rail0 mtu 4200"], 1, "write netdev/mtu"),
    (["set ens9f0np0 up false"], 1, "write netdev/up"),
    (["set rail0 name x"], 1, "or else netdev/name"),
    (["set mlx5_0 pci/numa_node 2"], 1, "no NUMA node 2: numa_nodes is 2"),
    (["set mlx5_0 pci/max_paylod 256"], 1, "did you mean 'max_payload'?"),
    (["set mlx5_0 pci/class 0x0207"], 0, "makes an unclassified device"),
    (["unplug 84:00.0"], 1, "0000:84:00.0 is no adapter, but one of pci_functions"),
    (["unbind 0000:81:00.0"], 1, "is no adapter, but a bridge"),
    (["module load gdrdrv"], 1, "'extra_modules'"),
    (["module unload bonding"], 1, "in use by: bond0"),
    (["set rail2 netdev/up false", "link rail2 up"], 0, "while rail2 is set down"),
    (["set ens9f* netdev/up false", "link bond0 up"], 0, "ens9f0np0 is set down"),
]


def test_a_wrong_action_says_what_to_do(serve):
    host = serve(*NODE)
    for actions, status, said in ACTIONS:
        for action in actions[:-1]:
            host.ctl(*action.split())
        assert said in host.ctl(*actions[-1].split(), status=status).stderr
    assert host.ctl("get", "mlx5_0", "pci/numa_node").stdout == "0\n"


def test_the_help_and_the_manual_list_the_keys_of_a_function_that_set_takes():
    listed = set(re.findall(r"pci/(\w+)", rdmasim("ctl", "--help").stdout))
    manual = (Path(__file__).parents[2] / "man/rdmasim-actions.7.scd").read_text()
    assert {"acs", "max_payload", "max_read_request"} <= listed and "iommu" not in listed
    assert listed == set(re.findall(r"\*(\w+)\*", manual.split("*pci/* and then")[1].split("\n\n")[0]))


@pytest.mark.parametrize("key, limits, has_lifespan", [
    ("ethtool counters", ["31"], False),
    ("port hw_counters", ["255"], True),
    ("netdev statistics", [], False),
    ("leg statistics", [], False),
])
def test_a_set_of_counters_states_only_its_own_limit(key, limits, has_lifespan):
    text = " ".join(rdmasim("keys", *key.split()).stdout.split())
    assert re.findall(r"at most (\d+) bytes", text) == limits
    assert ("lifespan" in text) == has_lifespan
