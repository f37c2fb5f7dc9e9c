"""The real `ethtool` on simulated netdevs, and on the machine's own."""

import re
import sys

import pytest
from support import RDMASIM, call, need, rdmasim, shell
from transport import need_root

HOST = """
devices:
  - model: connectx-7
    fw_ver: "28.39.2048"
    board_id: MT_0000000838
    ports: [{protocol: roce, netdev: rail0}]
  - {model: connectx-7, ports: [{netdev: ib0}]}
  - {model: connectx-6-dx, bond: {name: bond0, legs: 2}}
  - {model: e810, ports: [{netdev: ice0, ethtool: {global_pause: true}}]}
"""
# Each command's output, errors and exit status, followed by a line of its own.
PRELUDE = """
cd /sys/class/net
read leg0 leg1 <bond0/bonding/slaves
ctl() { rdmasim ctl "$@"; }
try() { status=0; "$@" 2>&1 || status=$?; echo "status: $status"; echo ====; }
rdma_counters() (cd /sys/class/infiniband/$1/ports/1/counters; grep . port_*)
"""
NOT_SUPPORTED = "Operation not supported"


class Answer(dict):
    """The lines "name: value" of one command. Numbers are integers."""

    def __init__(self, text):
        pairs = (map(str.strip, line.split(":", 1)) for line in text.splitlines() if ":" in line)
        super().__init__((name, int(value) if value.isdigit() else value) for name, value in pairs)
        self.text = text

    def of(self, *names):
        return tuple(self[name] for name in names)

    def moved(self):
        return {name: value for name, value in self.items() if value}


@pytest.fixture
def host(write):
    need("ethtool")
    return write("host.yaml", HOST)


@pytest.fixture(params=["fuse", "trap"])
def transport(request):
    return request.param


@pytest.fixture
def ask(host, transport):
    """ask(SCRIPT) gives an Answer for each `try` in the script."""

    def run(script):
        printed = shell(PRELUDE + script, "--host", host, "--transport", transport, "--clock", "manual")
        return [Answer(text) for text in printed.split("====\n")[:-1]]

    return run


def test_settings_follow_the_link(ask):
    rail, ipoib, bond, leg, ice, slow, down, half_bond = ask("""
        for name in rail0 ib0 bond0 $leg0 ice0; do try ethtool $name; done
        ctl link rail0 up width=2X speed=HDR; try ethtool rail0
        ctl link rail0 down; try ethtool rail0
        ctl link $leg1 down; try ethtool bond0
    """)
    link = "Speed", "Port", "Link detected"
    assert rail.of(*link) == ("400000Mb/s", "Direct Attach Copper", "yes")
    assert "400000baseCR4/Full" in rail.text and "400000baseCR4/Full" not in leg.text
    assert ipoib.of(*link) == ("400000Mb/s", "Other", "yes")
    assert bond.of(*link) == ("200000Mb/s", "Other", "yes")
    assert leg.of(*link) == slow.of(*link) == ("100000Mb/s", "Direct Attach Copper", "yes")
    assert ice.of(*link) == ("25000Mb/s", "Direct Attach Copper", "yes")
    assert down.of("Speed", "Link detected") == ("Unknown!", "no")
    assert half_bond.of("Speed", "Link detected") == ("100000Mb/s", "yes")


def test_each_netdev_names_its_driver_and_its_pci_function(ask):
    bond, *others, addresses = ask("""
        names="rail0 ib0 $leg0 $leg1 ice0"
        for name in bond0 $names; do try ethtool -i $name; done
        try sh -c 'for name; do basename $(readlink $name/device); done' sh $names
    """)
    assert [each["driver"] for each in others] == ["mlx5_core", "mlx5_core[ib_ipoib]", "mlx5_core", "mlx5_core", "ice"]
    assert [each["bus-info"] for each in others] == addresses.text.split()[:5]
    assert others[0].of("firmware-version", "supports-statistics") == ("28.39.2048 (MT_0000000838)", "yes")
    assert bond.of("driver", "bus-info", "supports-statistics") == ("bonding", "", "no")


def test_a_leg_keeps_its_permanent_address(ask):
    *answers, bond, files = ask("""
        for name in rail0 ib0 $leg0 $leg1 bond0; do try ethtool -P $name; done
        try cat rail0/address ib0/address $leg0/bonding_slave/perm_hwaddr $leg1/bonding_slave/perm_hwaddr
    """)
    permanent = [each["Permanent address"] for each in answers]
    assert permanent == files.text.split()[:4]
    assert permanent[2] != permanent[3]
    assert bond["Permanent address"] == "not set"


def test_only_an_ethernet_port_has_pause_settings(ask):
    rail, leg, ice, ipoib, bond = ask("for name in rail0 $leg0 ice0 ib0 bond0; do try ethtool -a $name; done")
    assert rail.of("RX", "TX") == leg.of("RX", "TX") == ("off", "off")
    assert ice.of("RX", "TX") == ("on", "on")
    assert NOT_SUPPORTED in ipoib.text and NOT_SUPPORTED in bond.text


def test_other_requests_are_not_supported(ask):
    answers = ask("""
        for option in -g -k -l -m; do try ethtool $option rail0; done
        try ethtool -S rail0 --all-groups
        try ethtool -A rail0 rx on
    """)
    assert [NOT_SUPPORTED in each.text and each["status"] > 0 for each in answers] == [True] * 6


def test_an_ordinary_user_can_ask(user, transport):
    need("ethtool")
    script = "ethtool rail0; ethtool -S rail0"
    flags = "--host", "gpu-node-roce", "--transport", transport, "--do", "add rail0 ethtool/rx_discards_phy 2"
    answer = Answer(user.call(user.program, "run", *flags, "--", "sh", "-ec", script).stdout)
    assert answer.of("Speed", "rx_discards_phy") == ("400000Mb/s", 2)


def test_a_change_needs_privilege(host, transport):
    script = "ethtool -a rail0; ! ethtool -A rail0 rx on 2>&1"
    answer = Answer(shell(script, "--host", host, "--transport", transport, "--unprivileged"))
    assert answer.of("RX", "netlink error") == ("off", "Operation not permitted")


def test_real_interfaces_answer_as_they_do_without_rdmasim(host, transport):
    need_root()
    need("ip", "unshare")
    requests = 'for name in lo near absent; do for option in "" -i -S -a -P -k; do ethtool $option $name; done; done'
    script = f"""
        ip link add near type veth peer name far; ip link set near up
        sh -c '{requests}; true' 2>&1; echo ====
        {RDMASIM} run --host {host} --transport {transport} -- sh -c '{requests}; echo ====; ethtool -i rail0' 2>&1
    """
    without, under, simulated = call("unshare", "-n", "sh", "-ec", script).stdout.split("====\n")
    assert "driver: veth" in without and "peer_ifindex" in without
    assert under == without
    assert "driver: mlx5_core" in simulated


def test_traffic_agrees_with_the_rdma_counters_and_bypasses_the_software_ones(ask):
    rail, rail_rdma, ipoib, ipoib_rdma, leg0, leg1, bond_rdma, bond, ice = ask("""
        ctl traffic rail0,ib0,bond0,ice0 tx=8Gb/s rx=4Gb/s size=1000 priority=5; ctl advance 1s
        try ethtool -S rail0; try rdma_counters mlx5_0
        try ethtool -S ib0; try rdma_counters mlx5_1
        try ethtool -S $leg0; try ethtool -S $leg1; try rdma_counters mlx5_bond_0
        try ethtool -S bond0; try ethtool -S ice0
    """)
    for netdevs, rdma, checksum in ([rail], rail_rdma, 4), ([ipoib], ipoib_rdma, 0), ([leg0, leg1], bond_rdma, 4):
        for way, word, packets in ("tx", "xmit", 10**6), ("rx", "rcv", 10**6 // 2):
            assert rdma.of(f"port_{word}_packets", f"port_{word}_data") == (packets, packets * 1000 // 4)
            share = packets // len(netdevs)
            for counters in netdevs:
                for name in "vport_rdma_unicast_%s", "prio5_%s", "%s_phy":
                    size = 1000 if "rdma" in name else 1000 + checksum
                    assert counters.of(f"{way}_{name % 'packets'}", f"{way}_{name % 'bytes'}") == (share, share * size)
                assert counters.of(f"{way}_packets", f"{way}_prio3_packets") == (0, 0)
    assert "no stats available" in bond.text
    assert ice.of("tx_unicast.nic", "rx_unicast.nic", "tx_unicast") == (10**6, 10**6 // 2, 0)


def test_a_paused_priority_counts_its_pauses_and_sends_less(ask):
    rail, totals, ice = ask("""
        ctl traffic rail0,ice0 tx=100% pause=25% tx_pause=10% priority=4; ctl advance 2s
        try ethtool -S rail0; try ethtool -I -a rail0; try ethtool -S ice0
    """)
    assert rail.of("rx_prio4_pause_duration", "tx_prio4_pause_duration") == (500_000, 200_000)
    assert rail["tx_vport_rdma_unicast_bytes"] == 2 * 50 * 10**9 * 3 // 4
    assert rail["rx_prio4_pause"] == rail["rx_pause_ctrl_phy"] == totals["rx_pause_frames"] > 0
    assert rail["tx_prio4_pause"] == rail["tx_pause_ctrl_phy"] == totals["tx_pause_frames"] > 0
    assert [name for name in rail.moved() if re.search("prio[^4]", name)] == []
    assert ice["link_xoff_rx.nic"] > ice["rx_priority_4_xoff.nic"] == 0


def test_one_leg_can_be_paused_but_has_no_traffic_of_its_own(ask):
    calm, paused, refusal = ask("""
        ctl traffic $leg1 pause=50%; ctl advance 1s
        try ethtool -S $leg0; try ethtool -S $leg1
        try ctl traffic $leg1 tx=1Gb/s
    """)
    assert calm.moved() == {}
    assert paused["rx_prio3_pause_duration"] == 500_000
    assert refusal["status"] and "give tx and rx to bond0" in refusal.text


def test_actions_change_a_counter_wherever_it_shows(ask):
    rail, files, ice, refusal = ask("""
        ctl set rail0 ethtool/rx_discards_phy 18446744073709551610; ctl add rail0 ethtool/rx_discards_phy 5
        ctl add rail0 ethtool/rx_crc_errors_phy 7; ctl add mlx5_0/1 ethtool/rx_out_of_buffer 9
        ctl link rail0 down; ctl link rail0 up; try ethtool -S rail0
        try cat rail0/statistics/rx_crc_errors /sys/class/infiniband/mlx5_0/ports/1/hw_counters/out_of_buffer
        ctl set ice0 ethtool/rx_alloc_fail 3; try ethtool -S ice0
        try ctl set rail0 ethtool/rx_discard_phy 1
    """)
    assert rail.moved() == {
        "rx_discards_phy": 2**64 - 1, "rx_crc_errors_phy": 7, "rx_out_of_buffer": 9, "link_down_events_phy": 1}
    assert files.text.split()[:2] == ["7", "9"]
    assert ice.moved() == {"rx_alloc_fail": 3}
    assert refusal["status"] and "did you mean 'rx_discards_phy'" in refusal.text


@pytest.mark.parametrize("operation, option", [("DRIVER", "-i"), ("LINK", ""), ("PAUSE", "-a"), ("STATS", "-S")])
def test_a_fault_fails_one_request_of_one_netdev(ask, operation, option):
    failed, neighbour, mended = ask(f"""
        ctl fail $leg1 ethtool:{operation} EIO
        try ethtool {option} $leg1; try ethtool {option} $leg0
        ctl fail $leg1 ethtool:{operation} off; try ethtool {option} $leg1
    """)
    assert failed["status"] and "Input/output error" in failed.text
    assert neighbour["status"] == mended["status"] == 0


@pytest.mark.parametrize("fault, fires", [
    ("bond0 ethtool:STATS", False), ("ib0 ethtool:PAUSE", False), ("bond0 ethtool:LINK", True), ("ib0 ethtool:STATS", True),
])
def test_a_fault_on_a_request_that_the_driver_lacks_gets_a_warning(fault, fires):
    said = rdmasim("run", "--host", "gpu-node-ib", "--do", f"fail {fault} EIO", "--", "true").stderr
    assert ("cannot fire" not in said) == fires


def test_an_unplugged_adapter_takes_its_netdev_along(ask):
    *gone, back = ask("""
        ctl add rail0 ethtool/rx_discards_phy 1; ctl unplug mlx5_0
        try ethtool -i rail0; try ethtool -a rail0
        ctl plug mlx5_0; try ethtool -S rail0
    """)
    assert ["No such device" in each.text for each in gone] == [True, True]
    assert back["rx_discards_phy"] == 0


# Priority 3 is paused for 100 microseconds until an XON, and then for 1000 quanta, which expire.
MAKE_CAPTURE = """
import sys
from scapy.contrib.mac_control import MACControlClassBasedFlowControl as PFC
from scapy.contrib.roce import BTH
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Dot1Q, Ether
from scapy.utils import wrpcap

def pfc(microseconds, **fields):
    frame = Ether(src="02:00:00:00:00:02", dst="01:80:c2:00:00:01") / PFC(**fields)
    frame.time = microseconds / 1e6
    return frame

ether = Ether(src="02:00:00:00:00:02", dst="02:00:00:00:00:01")
write = UDP(sport=49152, dport=4791) / BTH(opcode=0x0A, dqpn=0x118) / bytes(1024)
ip = dict(src="192.0.2.1", dst="192.0.2.2")
wrpcap(sys.argv[1], [
    pfc(0, c3_enabled=1, c3_pause_time=65535),
    pfc(100, c3_enabled=1, c3_pause_time=0),
    pfc(1000, c3_enabled=1, c3_pause_time=1000, c6_enabled=1, c6_pause_time=50000),
    *[ether / IP(tos=26 << 2, **ip) / write] * 4,
    *[ether / Dot1Q(prio=5) / IP(**ip) / write] * 2,
])
"""


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    path = tmp_path_factory.mktemp("capture") / "pfc.pcap"
    call(sys.executable, "-c", MAKE_CAPTURE, path)
    return path


def test_a_replay_counts_pfc_frames_and_packets_by_priority(ask, capture):
    summary, rail, rdma, *legs = ask(f"""
        try ctl replay rail0 rx {capture}; try ethtool -S rail0; try rdma_counters mlx5_0
        ctl replay bond0 tx {capture}; try ethtool -S $leg0; try ethtool -S $leg1
    """)
    assert "6 RoCE packets, 3 pause frames, 0 passed over" in summary.text
    assert rail.of("rx_prio3_pause", "rx_prio6_pause", "rx_pause_ctrl_phy") == (3, 1, 3)
    assert rail.of("rx_prio3_packets", "rx_prio5_packets", "rx_packets_phy") == (4, 2, 9)
    assert rail["rx_vport_rdma_unicast_packets"] == rdma["port_rcv_packets"] == 6
    assert rail["rx_vport_rdma_unicast_bytes"] // 4 == rdma["port_rcv_data"] > 6 * 1024 // 4

    # A quantum is the time of 512 bits: 5.12 ns at 100 Gb/s. At 400 Gb/s, the first pause expires before its XON.
    assert rail.of("rx_prio3_pause_duration", "rx_prio6_pause_duration") == (85, 64)
    for leg in legs:
        assert leg.of("tx_prio3_pause_duration", "tx_prio6_pause_duration", "rx_prio3_pause") == (105, 256, 0)
        assert leg["tx_vport_rdma_unicast_packets"] == 3
