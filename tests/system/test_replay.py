"""`replay`, on generated captures, as the real `rdma` shows it and as tcpdump counts them."""

import json
import os
import random
import struct
import subprocess
from dataclasses import dataclass

import pytest
from support import PATIENCE, RDMASIM, ROOT, call, need, shell

REAL_CNP = ROOT.parent / "shared/real-hosts/rocev2-cnp-cx4lx.pcap"
ETHERNET, COOKED, COOKED_V2, RAW_IP, ERF, INFINIBAND = 1, 113, 276, 101, 197, 247
WRITE, READ, ATOMIC, CNP = 0x0A, 0x0C, 0x13, 0x81
OPTIONAL = "cc_rx_ce_pkts,cc_rx_cnp_pkts,cc_tx_cnp_pkts"

# tcpdump's udp[] does not reach into IPv6, so that is counted from the IP header.
IS_ROCE_V2 = "udp dst port 4791"
IS_CE = "((ip and ip[1] & 3 = 3) or (ip6 and ip6[1] & 0x30 = 0x30))"
IS_CNP = "((ip and udp[8] = 0x81) or (ip6 and ip6[48] = 0x81))"


@dataclass
class Packet:
    opcode: int = WRITE
    ip: int = 4  # 4, 6, or 0 for RoCE v1
    ecn: int = 0
    vlan: bool = False
    port: int = 4791
    psn: int = 0
    size: int = 16

    @property
    def roce(self):
        return self.port == 4791 or not self.ip

    @property
    def marked(self):
        return self.ecn == 3 and self.ip != 0

    def network(self):
        """The EtherType and what follows it."""
        body = struct.pack("!BBHII", self.opcode, 0, 0xFFFF, 0x118, self.psn) + bytes(self.size + 4)
        if self.ip:
            body = struct.pack("!4H", 49152, self.port, 8 + len(body), 0) + body
        if self.ip == 4:
            header = struct.pack("!BBHIBBH", 0x45, 0x68 | self.ecn, 20 + len(body), 0x4000, 64, 17, 0)
            return 0x0800, header + bytes([192, 0, 2, 1, 192, 0, 2, 2]) + body
        header = struct.pack("!IHBB", 6 << 28 | self.ecn << 20, len(body), 17 if self.ip else 27, 64)
        return 0x86DD if self.ip else 0x8915, header + bytes(range(32)) + body

    def frame(self, link=ETHERNET):
        kind, rest = self.network()
        if self.vlan:
            kind, rest = 0x8100, struct.pack("!HH", 0x6005, kind) + rest
        return {
            ETHERNET: b"\2\0\0\0\0\1\2\0\0\0\0\2" + struct.pack("!H", kind),
            COOKED: struct.pack("!HHH8xH", 0, 1, 6, kind),
            COOKED_V2: struct.pack("!HHIHBB8x", kind, 0, 2, 1, 0, 6),
            RAW_IP: b"",
        }[link] + rest


@dataclass
class Native:
    """An InfiniBand packet, from the start of its transport header up to its checksums."""

    body: bytes
    source: int = 4
    destination: int = 1

    def frame(self, link):
        multicast = 0xC000 <= self.destination < 0xFFFF
        rest = bytes(40 if multicast else 0) + self.body + bytes(4)
        packet = struct.pack("!BB3H", 0, 3 if multicast else 2, self.destination, 2 + len(rest) // 4, self.source)
        packet += rest + bytes(2)
        if link == ERF:  # as ibdump writes it
            return struct.pack("!8xBB3H", 21, 4, 16 + len(packet), 0, len(packet)) + packet
        return packet


def transport(opcode, qp, psn):
    return struct.pack("!BBHII", opcode, 0, 0xFFFF, qp, psn)


def connect_reply(qp, psn):
    header = struct.pack("!II4B12xH6x", 0x80010000, 1, 1, 7, 2, 3, 0x13)
    return transport(0x64, 1, 0) + header + struct.pack("!6I", psn, 2, 0, qp << 8, 0, psn << 8).ljust(232, b"\0")


def pcap(packets, link=ETHERNET, snap=65535):
    frames = (packet.frame(link) for packet in packets)
    records = (struct.pack("<4I", 0, 0, len(f[:snap]), len(f)) + f[:snap] for f in frames)
    return struct.pack("<IHH4I", 0xA1B2C3D4, 2, 4, 0, 0, snap, link) + b"".join(records)


def pcapng(packets, link=ETHERNET, snap=65535):
    def block(kind, body):
        body += bytes(-len(body) % 4)
        return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)

    frames = (packet.frame(link) for packet in packets)
    return (
        block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1))
        + block(1, struct.pack("<HHI", link, 0, snap))
        + b"".join(block(6, struct.pack("<5I", 0, 0, 0, len(f[:snap]), len(f)) + f[:snap]) for f in frames)
    )


def mixture(link):
    """RoCE of every kind that the link type can carry, among other UDP."""
    draw = random.Random(link)
    return [
        Packet(
            opcode=draw.choice([WRITE, WRITE, 0x06, 0x07, READ, ATOMIC, 0x04, 0x11, CNP]),
            ip=draw.choice([4, 6] if link == RAW_IP else [4, 4, 6, 0]),
            ecn=draw.randrange(4),
            vlan=link == ETHERNET and draw.random() < 0.3,
            port=draw.choice([4791] * 4 + [4789]),
            size=4 * draw.randrange(4, 256),
        )
        for _ in range(500)
    ]


def tcpdump(path, expression, link):
    if link == ETHERNET:
        expression = f"({expression}) or (vlan and ({expression}))"
    with path.open("rb") as capture:
        return int(call("tcpdump", "-r", "-", "--count", expression, stdin=capture).stdout.split()[0])


class Port:
    """The RoCE port of a host with no traffic."""

    def __init__(self, host):
        self.host = host

    def enable(self, names):
        self.host.shell(f"rdma statistic set link mlx5_0/1 optional-counters {names}")

    def replay(self, path, direction="rx", **options):
        return self.host.ctl("replay", "mlx5_0/1", direction, path, **options)

    def counters(self):
        """Those that are not 0."""
        listing, *files = self.host.shell(
            "rdma -j statistic show link mlx5_0/1; cd mlx5_0/ports/1/counters; grep . port_*"
        ).splitlines()
        values = json.loads(listing)[0] | dict(line.split(":") for line in files)
        del values["ifname"], values["port"]
        return {name: int(value) for name, value in values.items() if int(value)}


@pytest.fixture
def port(serve, write):
    need("rdma")
    return Port(serve("--host", write("host.yaml", "devices: [{model: connectx-6-dx}]"), "--clock", "manual"))


@pytest.mark.parametrize(
    "form, link, snap",
    [
        (pcap, ETHERNET, 65535),
        (pcapng, ETHERNET, 65535),
        (pcap, ETHERNET, 67),  # ends with the opcode of tagged IPv6
        (pcapng, COOKED, 96),
        (pcap, COOKED_V2, 65535),
        (pcap, RAW_IP, 64),
    ],
)
def test_counters_show_exactly_the_packets_that_match(port, tmp_path, form, link, snap):
    need("tcpdump")
    packets = mixture(link)
    roce = [packet for packet in packets if packet.roce]
    path = tmp_path / "capture"
    path.write_bytes(form(packets, link, snap))
    port.enable(OPTIONAL)

    printed = port.replay(path).stdout
    seen = port.counters()

    def having(*opcodes):
        return [packet for packet in roce if packet.opcode in opcodes]

    assert printed == f"{len(roce)} RoCE packets, {len(packets) - len(roce)} passed over\n"
    assert seen["port_rcv_packets"] == len(roce)
    assert seen["port_rcv_data"] == sum(len(packet.frame()) for packet in roce) // 4
    assert seen["cc_rx_ce_pkts"] == seen["np_ecn_marked_roce_packets"] == sum(p.marked for p in roce)
    assert seen["cc_rx_cnp_pkts"] == sum(not packet.marked for packet in having(CNP))
    assert seen["rp_cnp_handled"] == len(having(CNP))
    assert seen["rx_write_requests"] == len(having(WRITE, 0x06))
    assert seen["rx_read_requests"] == len(having(READ))
    assert seen["rx_atomic_requests"] == len(having(ATOMIC))
    assert not {"cc_tx_cnp_pkts", "np_cnp_sent", "port_xmit_packets"} & set(seen)

    version_1 = [packet for packet in roce if not packet.ip]
    assert tcpdump(path, IS_ROCE_V2, link) == seen["port_rcv_packets"] - len(version_1)
    assert tcpdump(path, f"{IS_ROCE_V2} and {IS_CE}", link) == seen["cc_rx_ce_pkts"]
    assert tcpdump(path, f"{IS_ROCE_V2} and {IS_CNP} and not {IS_CE}", link) == (
        seen["cc_rx_cnp_pkts"] - sum(packet.opcode == CNP for packet in version_1)
    )


def test_only_an_enabled_counter_in_that_direction_counts(port, tmp_path):
    path = tmp_path / "cnps.pcap"
    path.write_bytes(pcap([Packet(CNP, ecn=3)] * 3))
    port.replay(path)
    port.enable("cc_rx_cnp_pkts,cc_tx_cnp_pkts")
    port.replay(path)
    with path.open("rb") as capture:
        port.replay("-", "tx", stdin=capture)
    port.replay(path, "tx")
    seen = port.counters()
    assert (seen["cc_rx_cnp_pkts"], seen["rp_cnp_handled"]) == (3, 6)
    assert (seen["cc_tx_cnp_pkts"], seen["np_cnp_sent"]) == (6, 6)


def test_a_gap_and_a_repeat_are_sequence_errors(port, tmp_path):
    path = tmp_path / "loss.pcap"
    path.write_bytes(pcap(Packet(psn=psn) for psn in [1, 2, 4, 5, 3, 4, 5, 5, 5, 6]))
    port.replay(path)
    seen = port.counters()
    assert (seen["out_of_sequence"], seen["duplicate_request"]) == (1, 2)


@pytest.mark.parametrize("form, link", [(pcap, ERF), (pcapng, ERF), (pcap, INFINIBAND)])
def test_native_infiniband_counts_on_an_infiniband_port(serve, write, tmp_path, form, link):
    need("rdma")
    port = Port(serve("--host", write("ib.yaml", "devices: [{model: connectx-7}]"), "--clock", "manual"))
    packets = [Native(transport(0x64, 0xFFFFFF, 0) + bytes(100), destination=0xC000)]
    for first in 5000, 1000:  # two connections use one QP number, and each repeats a packet
        packets.append(Native(connect_reply(0x20, first), source=1, destination=4))
        packets += [Native(transport(WRITE, 0x20, first + step) + bytes(32)) for step in (0, 1, 1, 2)]
    path = tmp_path / "sniffer.pcap"
    path.write_bytes(form(packets, link))

    assert port.replay(path).stdout == "11 InfiniBand packets, 0 passed over\n"
    assert port.counters() == {
        "port_rcv_packets": 11,
        "port_rcv_data": sum(len(packet.frame(INFINIBAND)) - 2 for packet in packets) // 4,
        "rx_write_requests": 8,
        "duplicate_request": 2,
    }
    assert port.host.shell("cat mlx5_0/ports/1/counters/multicast_rcv_packets") == "1\n"


def test_native_infiniband_cannot_pass_an_ethernet_port(port, tmp_path):
    path = tmp_path / "sniffer.pcap"
    path.write_bytes(pcap([Native(transport(WRITE, 0x20, 0))], ERF))
    assert "no InfiniBand port" in port.replay(path, status=1).stderr
    assert port.counters() == {}


@pytest.mark.parametrize(
    "content, cause",
    [
        (pcap([Packet()] * 7)[:-5], "packet 7 is damaged"),
        (pcapng([Packet()] * 7)[:-5], "packet 7 is damaged"),
        (pcap([Packet()] * 2) + b"\xff" * 99, "packet 3 is damaged"),
        (pcap([], link=105), "link type is IEEE802_11"),
        (b"some text, which is no capture\n", "no pcap or pcapng file"),
        (b"", "no pcap or pcapng file"),
    ],
    ids=["short", "short-ng", "bad-length", "wireless", "text", "empty"],
)
def test_a_bad_file_is_refused_and_changes_nothing(port, tmp_path, content, cause):
    path = tmp_path / "bad.pcap"
    path.write_bytes(content)
    message = port.replay(path, status=1).stderr
    assert cause in message and str(path) in message
    assert port.counters() == {}


def test_nothing_passes_a_link_that_is_down(port, tmp_path):
    path = tmp_path / "one.pcap"
    path.write_bytes(pcap([Packet()]))
    port.host.ctl("link", "mlx5_0/1", "down")
    assert "the link is not up" in port.replay(path, status=1).stderr
    assert port.counters() == {}


def test_others_are_served_while_a_fifo_is_read(port, tmp_path):
    path = tmp_path / "fifo"
    os.mkfifo(path)
    content = pcap([Packet(CNP)] * 20000)
    words = [RDMASIM, "ctl", "--socket", port.host.socket, "replay", "mlx5_0/1", "rx", path]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as replay:
        with path.open("wb") as fifo:
            fifo.write(content[:-10])  # more than a pipe holds, so it is being read
            fifo.flush()
            assert port.counters() == {}
            fifo.write(content[-10:])
        assert replay.communicate(timeout=PATIENCE)[0] == "20000 RoCE packets, 0 passed over\n"
    assert port.counters()["rp_cnp_handled"] == 20000


def test_a_scenario_finds_its_capture_beside_it(write, tmp_path):
    (tmp_path / "two.pcap").write_bytes(pcap([Packet()] * 2))
    plan = write("plan", "1s replay mlx5_0/1 rx two.pcap")
    read = "cat mlx5_0/ports/1/counters/port_rcv_packets"
    flags = "--host", "gpu-roce-8", "--clock", "manual", "--scenario", plan
    assert shell(f"{read}; rdmasim ctl advance 1s; {read}", *flags).split() == ["0", "2"]


if REAL_CNP.exists():  # its licence keeps it out of the repository

    def test_a_cnp_from_real_hardware(port):
        port.enable(OPTIONAL)
        assert port.replay(REAL_CNP).stdout == "1 RoCE packets, 0 passed over\n"
        expected = {"cc_rx_cnp_pkts": 1, "rp_cnp_handled": 1, "port_rcv_packets": 1, "port_rcv_data": 74 // 4}
        assert port.counters() == expected
