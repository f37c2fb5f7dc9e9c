#!/usr/bin/python3
"""Writes commands to rdma_cm, and prints what comes back: dialogue.py [SECONDS]

It expects rxe0 on eth7 with 192.0.2.7/24 and 2001:db8::7/64. A real kernel raises events in the
background, so there it needs some SECONDS to wait before each look.
"""

import ctypes
import errno
import json
import os
import select
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

COMMANDS = """create destroy bind_ip resolve_ip resolve_route query_route connect listen accept reject disconnect
    qp_attr get_event get_option set_option notify join_ip leave migrate query bind resolve_addr join""".split()
EVENTS = """ADDR_RESOLVED ADDR_ERROR ROUTE_RESOLVED ROUTE_ERROR CONNECT_REQUEST CONNECT_RESPONSE CONNECT_ERROR
    UNREACHABLE REJECTED ESTABLISHED DISCONNECTED DEVICE_REMOVAL MULTICAST_JOIN MULTICAST_ERROR ADDR_CHANGE
    TIMEWAIT_EXIT""".split()
TCP, UDP, IPOIB, IB = 0x106, 0x111, 0x2, 0x13F
TOS, REUSEADDR, AFONLY, ACK_TIMEOUT = range(4)
INIT, RTR, RTS = 1, 2, 3
OWN, OWN6 = "192.0.2.7", "2001:db8::7"
PORT = Path("/sys/class/infiniband/rxe0/ports/1")
SETTLE = float(sys.argv[1]) if len(sys.argv) > 1 else 0

response = ctypes.create_string_buffer(1024)
BACK = ctypes.addressof(response)


def address(host: str | None, port: int = 0) -> bytes:
    if host is None:
        return bytes(28)
    if ":" in host:
        return struct.pack("=H2s4x16s4x", socket.AF_INET6, port.to_bytes(2), socket.inet_pton(socket.AF_INET6, host))
    return struct.pack("=H2s4s20x", socket.AF_INET, port.to_bytes(2), socket.inet_aton(host))


def port_text(port: int) -> str:
    return "ephemeral" if port >= 32768 else str(port)


def address_text(raw: bytes) -> str:
    family = int.from_bytes(raw[:2], sys.byteorder)
    if family not in (socket.AF_INET, socket.AF_INET6):
        return f"family {family}"
    host = socket.inet_ntop(family, raw[4:8] if family == socket.AF_INET else raw[8:24])
    return f"{host} {port_text(int.from_bytes(raw[2:4]))}"


def ah_text(raw: bytes) -> str:
    gid, _flow, *rest = struct.unpack("=16sIBBBxHBBBBBx", raw[:32])
    return f"{socket.inet_ntop(socket.AF_INET6, gid)} {rest}"


def terms(qpn: int, data: bytes = b"", depths: tuple[int, int] = (3, 5), retries: tuple[int, int] = (9, 6)) -> bytes:
    return struct.pack("=II256s8B", qpn, 0, data, len(data), 0, *depths, 1, *retries, 1)


class Channel:
    def __init__(self) -> None:
        self.fd = os.open("/dev/infiniband/rdma_cm", os.O_RDWR | os.O_CLOEXEC)
        os.set_blocking(self.fd, False)

    def write(self, name: str, body: bytes, room: int = 1024) -> str:
        ctypes.memset(response, 0, len(response))
        try:
            os.write(self.fd, struct.pack("=IHH", COMMANDS.index(name), len(body), room) + body)
        except OSError as error:
            return errno.errorcode.get(error.errno or 0, str(error.errno))
        return "ok"

    def create(self, name: str, space: int = TCP) -> "Id":
        assert self.write("create", struct.pack("=QQHB5x", 1, BACK, space, 0)) == "ok"
        return Id(self, name, struct.unpack_from("=I", response)[0], space)

    def show_event(self) -> "Id | None":
        _, number, kind, status = struct.unpack_from("=QIIi", response)
        raw = response.raw[20:]
        known = ids.get(number)
        space = known.space if known else ids[max(ids, key=lambda n: ids[n].listens)].space
        if EVENTS[kind].startswith("MULTICAST") or space == UDP:
            detail = f"{struct.unpack_from('=II', raw)} {ah_text(raw[8:])} {raw[296]} {raw[40:296].rstrip(bytes(1))!r}"
        else:
            detail = f"{struct.unpack_from('=II', raw)} {list(raw[264:272])} {raw[8:264].rstrip(bytes(1))!r}"
        owner = known.name if known and not EVENTS[kind].startswith("MULTICAST") else "-"
        print(f"  {owner}: {EVENTS[kind]} {status} {detail} ece {struct.unpack_from('=II', response, 328)}")
        return Id(self, "passive", number, space) if EVENTS[kind] == "CONNECT_REQUEST" else None

    def events(self) -> list["Id"]:
        """Shows the events that wait, but for those of a timer. Returns the ids of the requests."""
        time.sleep(SETTLE)
        requested = []
        while self.write("get_event", struct.pack("=Q", BACK)) == "ok":
            if EVENTS[struct.unpack_from("=I", response, 12)[0]] != "TIMEWAIT_EXIT":
                requested.append(self.show_event())
        return [each for each in requested if each]

    def wait_for_event(self) -> None:
        assert select.select([self.fd], [], [], 60)[0]
        assert self.write("get_event", struct.pack("=Q", BACK)) == "ok"
        self.show_event()


ids: dict[int, "Id"] = {}


class Id:
    def __init__(self, channel: Channel, name: str, number: int, space: int) -> None:
        self.channel, self.name, self.number, self.space = channel, name, number, space
        self.listens = False
        ids[number] = self

    def do(self, name: str, layout: str, *values: object, note: object = "") -> bool:
        result = self.channel.write(name, struct.pack("=" + layout, *values))
        print(f"{self.name}: {name} {note} -> {result}")
        return result == "ok"

    def bind(self, host: str, port: int = 0) -> None:
        self.do("bind_ip", "Q28sI", 0, address(host, port), self.number, note=f"{host} {port}")

    def listen(self, backlog: int = 0) -> None:
        self.listens = self.do("listen", "II", self.number, backlog)

    def option(self, name: int, value: bytes) -> None:
        buffer = ctypes.create_string_buffer(value)
        self.do("set_option", "QIIII", ctypes.addressof(buffer), self.number, 0, name, len(value), note=name)

    def resolve(self, host: str, port: int = 0, source: str | None = None) -> None:
        self.do("resolve_ip", "28s28sII", address(source), address(host, port), self.number, 50, note=host)

    def route(self) -> None:
        self.do("resolve_route", "II", self.number, 2000)
        self.channel.events()

    def reach(self, host: str, port: int) -> "Id":
        self.resolve(host, port)
        self.channel.events()
        self.route()
        return self

    def connect(self, qpn: int, data: bytes = b"") -> None:
        self.do("connect", "272sI4xII", terms(qpn, data), self.number, 0x15B3, 7, note=len(data))

    def accept(self, qpn: int, data: bytes = b"") -> None:
        self.do("accept", "Q272sI4xII", 1, terms(qpn, data, (4, 2), (1, 2)), self.number, 0x15B3, 5, note=len(data))

    def confirm(self) -> None:
        self.do("accept", "Q272sI12x", 0, b"", self.number)

    def reject(self, data: bytes, reason: int = 0) -> None:
        self.do("reject", "IBB2x256s", self.number, len(data), reason, data, note=f"{len(data)} {reason}")

    def disconnect(self) -> None:
        self.do("disconnect", "I", self.number)

    def destroy(self) -> None:
        self.do("destroy", "QI4x", BACK, self.number)
        del ids[self.number]

    def query(self) -> None:
        if not self.do("query_route", "QII", BACK, self.number, 0):
            return
        guid, dgid, sgid, *path = struct.unpack_from("=8s16s16sHHI4xIIH10B", response)
        gids = [socket.inet_ntop(socket.AF_INET6, gid) for gid in (sgid, dgid)]
        ends = [address_text(response.raw[at:]) for at in (136, 164)]
        print(f"  {guid.hex()} {ends} {gids} {path} {struct.unpack_from('=IB', response, 192)}")

    def attributes(self, state: int) -> tuple[int, int]:
        """Returns the two PSNs, which are random."""
        if not self.do("qp_attr", "QII", BACK, self.number, state, note=state):
            return 0, 0
        mask, _, _, mtu, _, qkey, receive_psn, send_psn, qpn, access = struct.unpack_from("=10I", response)
        rest = struct.unpack_from("=HH11B", response, 124)
        print(f"  {mask:#x} mtu {mtu} qkey {qkey:#x} qpn {qpn} access {access & 15} {ah_text(response.raw[40:])} {rest}")
        return receive_psn, send_psn


def read_counters() -> dict[str, int]:
    files = [*PORT.glob("cm_*/*"), PORT / "hw_counters/sent_pkts", PORT / "hw_counters/rcvd_pkts"]
    return {str(file.relative_to(PORT)): int(file.read_text()) for file in sorted(files)}


def show_resources() -> None:
    listing = subprocess.run(["rdma", "-j", "resource", "show", "cm_id"], capture_output=True, check=True)
    for entry in json.loads(listing.stdout):
        assert entry.pop("pid") == os.getpid()
        for key in "src-addr", "dst-addr":
            host, _, port = entry.pop(key, ":0").rpartition(":")
            entry[key] = f"{host} {port_text(int(port))}"
        print(" ", {key: value for key, value in entry.items() if key not in ("cm-idn", "comm", "ifindex")})


def listener(channel: Channel, host: str, space: int = TCP, backlog: int = 0) -> Id:
    made = channel.create("listener", space)
    made.bind(host, 7000)
    made.listen(backlog)
    return made


def requested(near: Channel, far: Channel, host: str = OWN, space: int = TCP) -> tuple[Id, Id]:
    active = near.create("active", space).reach(host, 7000)
    active.connect(100, b"hello")
    [passive] = far.events()
    return active, passive


def established(near: Channel, far: Channel) -> tuple[Id, Id]:
    listener(far, OWN)
    active, passive = requested(near, far)
    passive.accept(200)
    near.events()
    active.confirm()
    far.events()
    return active, passive


def binding(near: Channel, _: Channel) -> None:
    for host, port in [(OWN, 7000), (OWN, 7000), ("0.0.0.0", 7000), ("::", 7000), (OWN6, 7000), ("192.0.2.99", 0),
                       ("127.0.0.1", 7001), (OWN, 7001), (OWN, 0), ("fe80::1", 0), ("0.0.0.0", 7002), ("::1", 7002)]:
        each = near.create("id")
        each.bind(host, port)
        each.query()
    near.create("udp", UDP).bind(OWN, 7000)
    near.create("ipoib", IPOIB).bind(OWN, 7000)
    first, second = near.create("first"), near.create("second")
    for each in first, second:
        each.option(REUSEADDR, struct.pack("=i", 1))
        each.bind(OWN, 7003)
    first.bind(OWN, 7004)
    first.listen()
    second.destroy()
    first.listen()
    first.listen()
    first.option(REUSEADDR, struct.pack("=i", 1))
    first.disconnect()
    only6 = near.create("only6")
    only6.option(AFONLY, struct.pack("=i", 1))
    only6.bind("::", 7003)
    unbound = near.create("unbound")
    unbound.listen()
    unbound.query()
    show_resources()


def resolving(near: Channel, _: Channel) -> None:
    for host in OWN, OWN6, "127.0.0.1", "0.0.0.0", "::1":
        each = near.create("id")
        each.resolve(host, 7000)
        near.events()
        each.query()
        each.attributes(INIT)
        each.route()
        each.query()
    each = near.create("mixed")
    each.resolve(OWN6, 7000, OWN)
    each.route()
    each.connect(1)


def connecting(near: Channel, far: Channel) -> None:
    listener(far, "::")
    for host in OWN, OWN6:
        active = near.create("active")
        if host == OWN6:
            active.option(TOS, bytes([96]))
            active.option(ACK_TIMEOUT, bytes([15]))
        active.reach(host, 7000)
        active.connect(100, b"x" * 57)
        active.connect(100, b"x" * 56)
        for state in INIT, RTR:
            active.attributes(state)
        [passive] = far.events()
        passive.query()
        passive.attributes(INIT)
        expected = passive.attributes(RTR)[0]
        sent = passive.attributes(RTS)[1]
        passive.accept(200, b"y" * 196)
        near.events()
        print("  PSNs match:", (active.attributes(RTR)[0], active.attributes(RTS)[1]) == (sent, expected))
        active.confirm()
        far.events()
        passive.attributes(RTR)
        passive.attributes(RTS)
        show_resources()
        active.disconnect()
        far.events()
        near.events()
        passive.disconnect()
        near.events()
        active.attributes(RTS)
        active.disconnect()
        active.destroy()
        passive.destroy()


def rejecting(near: Channel, far: Channel) -> None:
    near.create("active").reach(OWN, 7000).connect(100)
    near.wait_for_event()
    listener(far, OWN)
    near.create("other family").reach(OWN6, 7000).connect(100)
    near.events()
    _, passive = requested(near, far)
    passive.reject(b"z" * 149)
    passive.reject(b"", 1)
    passive.reject(b"no", 35)
    passive.reject(b"again")
    near.events()
    requested(near, far)[1].destroy()
    near.events()
    requested(near, far)[1].accept(200, b"y" * 197)
    near.events()
    active, passive = requested(near, far)
    active.destroy()
    far.events()
    passive.accept(200)
    active, passive = requested(near, far)
    passive.accept(200)
    near.events()
    active.reject(b"changed my mind")
    far.events()


def notifying(near: Channel, far: Channel) -> None:
    listener(far, OWN)
    active, passive = requested(near, far)
    passive.do("notify", "II", passive.number, 4)
    passive.accept(200)
    near.events()
    for event in 0, 4, 4:
        passive.do("notify", "II", passive.number, event, note=event)
    far.events()
    active.confirm()
    far.events()
    passive.destroy()
    near.events()
    active.disconnect()


def waiting_out(near: Channel, far: Channel) -> None:
    active, passive = established(near, far)
    active.disconnect()
    far.wait_for_event()
    passive.disconnect()
    for channel in near, near, far:
        channel.wait_for_event()


def unread_requests(near: Channel, far: Channel) -> None:
    server = listener(far, OWN, backlog=1)
    for qpn in 100, 101:
        near.create(f"active {qpn}").reach(OWN, 7000).connect(qpn)
    far.create("bystander")
    time.sleep(SETTLE)
    server.destroy()
    far.events()
    near.events()


def migrating(near: Channel, far: Channel) -> None:
    each = near.create("id")
    each.resolve(OWN, 7000)
    near.events()
    each.do("resolve_route", "II", each.number, 2000)
    time.sleep(SETTLE)
    for source in far, near:
        print(far.write("migrate", struct.pack("=QII", BACK, each.number, source.fd)), response.raw[0])
    near.events()
    each.query()
    each.channel = far
    far.events()
    each.destroy()
    print("  events read:", response.raw[0])


def datagrams(near: Channel, far: Channel) -> None:
    near.create("active", UDP).reach(OWN, 7000).connect(100)
    near.wait_for_event()
    listener(far, "0.0.0.0", UDP)
    active, passive = requested(near, far, space=UDP)
    passive.query()
    passive.attributes(INIT)
    passive.accept(200, b"y" * 136)
    near.events()
    far.events()
    active.disconnect()
    requested(near, far, space=UDP)[1].reject(b"no")
    near.events()
    requested(near, far, space=UDP)[1].destroy()
    near.events()
    near.create("long", UDP).reach(OWN, 7000).connect(100, b"x" * 181)


def groups(near: Channel, _: Channel) -> None:
    for space, own, group in (TCP, OWN, "239.1.2.3"), (UDP, OWN, "0.0.0.0"), (UDP, OWN6, "ff0e::1"), (UDP, OWN, "239.1.2.3"):
        each = near.create("member", space)
        each.resolve(group if group == "239.1.2.3" else own, 0, own)
        near.events()
        each.do("join_ip", "QQ28sI", BACK, 1, address(group), each.number, note=group)
    join = response.raw[:4]
    near.events()
    for _attempt in range(2):
        each.do("leave", "Q4s4x", BACK, join)
        print("  events read:", response.raw[0])


def bad_commands(near: Channel, _: Channel) -> None:
    each = near.create("id")
    for data in b"", bytes(7), struct.pack("=IHH", 23, 0, 0), struct.pack("=IHH", 0, 24, 4):
        try:
            print(os.write(near.fd, data))
        except OSError as error:
            print(error.strerror)
    print(near.write("get_option", bytes(24)))
    print(near.write("create", struct.pack("=QQHB5x", 1, BACK, 9, 0)))
    print(near.write("create", struct.pack("=QQHB5x", 1, BACK, TCP, 0), room=3))
    print(near.write("create", struct.pack("=QQHB5x", 1, 8, TCP, 0)))
    print(near.write("listen", struct.pack("=II", 9999, 0)))
    print(near.write("connect", bytes(100)))
    print(near.write("get_event", struct.pack("=Q", BACK), room=100))
    each.do("bind_ip", "Q28sI", 0, struct.pack("=H", socket.AF_UNIX), each.number)
    each.do("bind", "IHH128s", each.number, 28, 0, address(OWN))
    each.do("query", "QII", BACK, each.number, 3)
    each.option(TOS, bytes(4))
    each.option(9, bytes(4))
    each.attributes(INIT)
    each.disconnect()
    each.do("bind", "IHH128s", each.number, 16, 0, address(OWN))
    each.attributes(7)
    each.disconnect()
    each.confirm()
    each.reject(b"")


def removal(near: Channel, far: Channel) -> None:
    wildcard = near.create("wildcard", UDP)
    wildcard.listen()
    bound = listener(far, OWN)
    subprocess.run(["rdma", "link", "delete", "rxe0"], check=True)
    near.events()
    far.events()
    bound.query()
    bound.destroy()
    wildcard.query()


def main() -> None:
    (PORT / "hw_counters/lifespan").write_text("0")
    for scenario in (binding, resolving, connecting, rejecting, notifying, waiting_out, unread_requests, migrating,
                     datagrams, groups, bad_commands, removal):
        print(f"== {scenario.__name__}")
        before = read_counters()
        channels = Channel(), Channel()
        scenario(*channels)
        for each in sorted(ids.values(), key=lambda each: each.number):
            each.channel.write("destroy", struct.pack("=QI4x", BACK, each.number))
            time.sleep(SETTLE / 4)
        ids.clear()
        for channel in channels:
            os.close(channel.fd)
        if scenario != removal:
            print({name: count - before[name] for name, count in read_counters().items() if count != before[name]})


main()
