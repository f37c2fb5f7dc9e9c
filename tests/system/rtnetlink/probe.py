"""Sends rtnetlink requests and ioctls about sim0, and prints the framing and the errors of the answers.

It prints nothing that depends on the driver, such as the index, the MAC address or a link's list of
attributes. Every request that could change something names sim0.
"""

import errno
import fcntl
import socket
import struct
import sys
from ipaddress import ip_address

NEWLINK, DELLINK, GETLINK, SETLINK, NEWADDR, DELADDR, GETADDR = range(16, 23)
ERROR, DONE, NEWROUTE, GETROUTE, GETSTATS = 2, 3, 24, 26, 94
OUTPUT, TABLE, MAIN, NO_ROUTE = 4, 15, 254, 0x200
REQUEST, ACK, ECHO, REPLACE, EXCL, CREATE, DUMP, CAPPED = 1, 4, 8, 0x100, 0x200, 0x400, 0x300, 0x100
SOL_NETLINK, CAP_ACK, EXT_ACK, STRICT = 270, 10, 11, 12
HARDWARE, BROADCAST, NAME, MTU, MASTER, QUEUE, PID, ALIAS, VFS, FD, MASK, ALT_NAME = 1, 2, 3, 4, 10, 13, 19, 20, 22, 28, 29, 53
ADDRESS, LOCAL, LABEL, LIFETIMES, FLAGS = 1, 2, 3, 6, 8
UP, PROMISCUOUS, NO_DAD = 1, 0x100, 2
V4, V6 = socket.AF_INET, socket.AF_INET6
INDEX = socket.if_nametoindex("sim0")


def attr(kind, data):
    return struct.pack("HH", 4 + len(data), kind) + data + bytes(-len(data) % 4)


def u32(kind, value):
    return attr(kind, struct.pack("I", value))


def text(kind, value):
    return attr(kind, value.encode() + b"\0")


def link(*attrs, index=INDEX, flags=0, change=0, family=0):
    return struct.pack("BxHiII", family, 0, index, flags, change) + b"".join(attrs)


def header(family, prefix=0, scope=0, index=INDEX):
    return struct.pack("BBBBI", family, prefix, NO_DAD if family == V6 and prefix else 0, scope, index)


def address(written, *attrs, scope=0):
    host, prefix = written.split("/")
    packed = ip_address(host).packed
    return header(V6 if ":" in host else V4, int(prefix), scope) + attr(LOCAL, packed) + b"".join(attrs)


def message(kind, flags, body, seq=7):
    return struct.pack("IHHII", 16 + len(body), kind, flags, seq, 0) + body + bytes(-len(body) % 4)


def attrs_of(data):
    while len(data) >= 4:
        size, kind = struct.unpack_from("HH", data)
        yield kind, data[4:size]
        data = data[size + -size % 4:]


def describe_error(flags, body):
    error, request_size = struct.unpack_from("iI", body)
    echoed = 16 if flags & CAPPED else request_size + -request_size % 4
    words = [errno.errorcode.get(-error, "0"), f"echoes {echoed}"]
    for kind, value in attrs_of(body[4 + echoed:]):
        words.append(repr(value.rstrip(b"\0").decode()) if kind == 1 else f"{kind}={value.hex()}")
    return " ".join(words)


def describe_route(body):
    """Returns None for a route of another interface, or of the local table, which is not simulated."""
    attrs = dict(attrs_of(body[12:]))
    if attrs.get(OUTPUT) != struct.pack("I", INDEX) or body[4] != MAIN:
        return None
    return body[:12].hex() + "".join(f" {kind}={'sim0' if kind == OUTPUT else value.hex()}" for kind, value in attrs.items())


def describe(kind, flags, body):
    """Returns None for a message about another interface."""
    if kind == ERROR:
        return describe_error(flags, body)
    if kind == DONE:
        return body.hex()
    if kind == NEWROUTE:
        return describe_route(body)
    if struct.unpack_from("i", body, 4)[0] != INDEX:
        return None
    if kind in (NEWLINK, DELLINK):
        family, hardware, _, state, change = struct.unpack_from("BxHiII", body)
        attrs = dict(attrs_of(body[16:]))
        shown = " ".join(f"{kind}={attrs[kind].hex()}" for kind in (NAME, MTU, ALIAS) if kind in attrs)
        sizes = [len(attrs.get(kind, b"")) for kind in (HARDWARE, BROADCAST, 7, 23)]
        return f"family {family} type {hardware} flags {state & (UP | PROMISCUOUS):#x} change {change:#x} {shown} sizes {sizes}"
    if kind in (NEWADDR, DELADDR):
        attrs = [(kind, value[:8] if kind == LIFETIMES else value) for kind, value in attrs_of(body[8:])]
        return body[:4].hex() + "".join(f" {kind}={value.hex()}" for kind, value in attrs)
    return " ".join(f"{kind}: {len(value)} bytes" for kind, value in attrs_of(body[12:]))


def show(sock):
    port = sock.getsockname()[0]
    while True:
        try:
            data = sock.recv(65536, socket.MSG_DONTWAIT)
        except BlockingIOError:
            return
        while data:
            size, kind, flags, seq, sender = struct.unpack_from("IHHII", data)
            if (words := describe(kind, flags, data[16:size])) is not None:
                whose = "own" if sender == port else "none" if sender == 0 else "other"
                print(f"  type {kind} flags {flags:#x} seq {seq} port {whose}: {words}")
            data = data[size + -size % 4:]


def open_socket(*options, groups=0):
    sock = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 0)
    for option in options:
        sock.setsockopt(SOL_NETLINK, option, 1)
    sock.bind((0, groups))
    return sock


def send(title, datagram, options=(EXT_ACK,)):
    print(title)
    with open_socket(*options) as sock:
        sock.send(datagram)
        show(sock)


def ask(title, kind, body, flags=ACK, options=(EXT_ACK,)):
    send(title, message(kind, REQUEST | flags, body), options)


def ioctl(title, command, data=b"", name="sim0", shown=0):
    with socket.socket(V4, socket.SOCK_DGRAM) as sock:
        try:
            answer = fcntl.ioctl(sock, command, struct.pack("16s24s", name.encode(), data))
            print(f"ioctl {title}: 0 {answer[16:16 + shown].hex()}".rstrip())
        except OSError as error:
            print(f"ioctl {title}: {errno.errorcode[error.errno]}")


def ipv4(host, family=V4):
    return struct.pack("HH", family, 0) + ip_address(host).packed


def framing():
    strict = EXT_ACK, STRICT
    ask("get", GETLINK, link(), 0)
    ask("get, acknowledged", GETLINK, link())
    ask("get by name", GETLINK, link(text(NAME, "sim0"), index=0), 0)
    ask("get by a name without its zero", GETLINK, link(attr(NAME, b"sim0"), index=0), 0)
    ask("get by the alternative name", GETLINK, link(text(ALT_NAME, "sim0"), index=0), 0)
    ask("the index wins over the name", GETLINK, link(text(NAME, "lo")), 0)
    ask("get without statistics", GETLINK, link(u32(MASK, 8)), 0)
    ask("get, with flags", GETLINK, link(flags=UP), 0)
    ask("get strictly, with flags", GETLINK, link(flags=UP), 0, strict)
    ask("get strictly, with an MTU", GETLINK, link(u32(MTU, 1)), 0, strict)
    ask("get strictly, with an unknown attribute", GETLINK, link(u32(999, 1)), 0, strict)
    ask("get strictly, with bytes left over", GETLINK, link(b"\1\0\0\0"), 0, strict)
    ask("get, with an unknown attribute", GETLINK, link(u32(999, 1)), 0)
    ask("get, with bytes left over", GETLINK, link(b"\1\0\0\0"), 0)
    ask("get, with a short header", GETLINK, link()[:12])
    send("not a request", message(GETLINK, ACK, link()))
    send("two requests", message(GETLINK, REQUEST, link(), 1) + message(GETLINK, REQUEST | ACK, link(), 2))
    send("an error, then a request", message(DELADDR, REQUEST, address("192.0.2.9/24"), 1) + message(GETLINK, REQUEST, link(), 2))
    send("a request and half a header", message(GETLINK, REQUEST, link()) + bytes(8))
    for title, options in ("plain", ()), ("capped", (CAP_ACK,)), ("capped and extended", (CAP_ACK, EXT_ACK)):
        ask(f"an error, {title}", DELADDR, address("192.0.2.9/24"), 0, options)
        ask(f"a success, {title}", SETLINK, link(), ACK, options)
    ask("dump", GETLINK, link(index=0), DUMP)
    ask("dump, acknowledged", GETLINK, link(index=0), DUMP | ACK)
    ask("dump with the family alone", GETLINK, bytes(1), DUMP)
    ask("dump for IPv6", GETLINK, link(index=0, family=V6), DUMP)
    ask("dump without a master", GETLINK, link(u32(MASTER, 0xFFFFFFFF), index=0), DUMP)
    ask("dump of a master", GETLINK, link(u32(MASTER, 1), index=0), DUMP)
    ask("dump of a kind", GETLINK, link(attr(18, text(1, "no such kind")), index=0), DUMP)
    ask("dump of a kind that sim0 is not", GETLINK, link(attr(18, text(1, "veth")), index=0), DUMP)
    ask("dump strictly, with an index", GETLINK, link(), DUMP, strict)
    ask("statistics", GETSTATS, struct.pack("III", 0, INDEX, 1), 0)
    ask("statistics without a mask", GETSTATS, struct.pack("III", 0, INDEX, 0), 0)
    ask("dump of statistics", GETSTATS, struct.pack("III", 0, 0, 1), DUMP)


def link_errors():
    for title, body in [
        ("a short MTU", link(attr(MTU, b"\0\5"))),
        ("a negative MTU", link(u32(MTU, 0x80000000))),
        ("a long name", link(text(NAME, "x" * 16))),
        ("a name with a slash", link(text(NAME, "a/b"))),
        ("a name with a space", link(text(NAME, "a b"))),
        ("a name with a colon", link(text(NAME, "a:b"))),
        ("a name of two dots", link(text(NAME, ".."))),
        ("a name with a wrong pattern", link(text(NAME, "a%s"))),
        ("a name that is taken", link(text(NAME, "lo"))),
        ("a short address", link(attr(HARDWARE, b"\2\0\0"))),
        ("a long address", link(attr(HARDWARE, b"\2" * 33))),
        ("a multicast address", link(attr(HARDWARE, b"\1\0\0\0\0\1"))),
        ("an address of zeros", link(attr(HARDWARE, bytes(6)))),
        ("a long alias", link(attr(ALIAS, b"x" * 256))),
        ("a closed descriptor for a namespace", link(u32(FD, 999))),
        ("no such process for a namespace", link(u32(PID, 0x7FFFFFF0))),
        ("two namespaces", link(u32(PID, 0x7FFFFFF0), u32(FD, 999))),
        ("a list of virtual functions with a wrong member", link(attr(VFS, u32(9, 0)))),
    ]:
        ask(f"set {title}", SETLINK, body)
    ask("create it again", NEWLINK, link(text(NAME, "sim0"), index=0), ACK | CREATE | EXCL)
    ask("replace it", NEWLINK, link(), ACK | REPLACE)
    ask("nothing has changed", GETLINK, link(), 0)


def link_changes():
    with open_socket(groups=1) as events:
        for title, body in [
            ("the MTU", link(u32(MTU, 2000))),
            ("the same MTU", link(u32(MTU, 2000))),
            ("the alias", link(attr(ALIAS, b"uplink"))),
            ("no alias", link(attr(ALIAS, b""))),
            ("the address", link(attr(HARDWARE, b"\2\0\0\0\0\1"))),
            ("the queue's length", link(u32(QUEUE, 77))),
            ("a name by a pattern", link(text(NAME, "other%d"))),
            ("the name", link(text(NAME, "sim0"))),
            ("the MTU and a wrong name", link(u32(MTU, 1500), text(NAME, "a/b"))),
        ]:
            ask(f"set {title}", SETLINK, body)
            show(events)
    ask("set up", SETLINK, link(flags=UP | PROMISCUOUS, change=UP | PROMISCUOUS))
    ask("the result", GETLINK, link(), 0)
    with open_socket(groups=1) as events:
        ask("set the alias while up", SETLINK, link(attr(ALIAS, b"uplink")))
        print("  an event has it:", any(b"uplink" in events.recv(65536) for _ in range(5)))


def addresses():
    new = ACK | CREATE | EXCL
    with open_socket(groups=0x10) as events:
        for title, kind, body, flags in [
            ("add", NEWADDR, address("192.0.2.1/24"), new),
            ("add again", NEWADDR, address("192.0.2.1/24"), new),
            ("add a secondary", NEWADDR, address("192.0.2.2/24", text(LABEL, "sim0:1")), new),
            ("add with another scope", NEWADDR, address("192.0.2.3/24", scope=253), new),
            ("add with a link's scope", NEWADDR, address("203.0.113.1/25", scope=253), new),
            ("add with a peer", NEWADDR, address("198.51.100.1/32", attr(ADDRESS, bytes([198, 51, 100, 2]))), new),
            ("add with a long prefix", NEWADDR, address("192.0.2.1/33"), new),
            ("add zeros", NEWADDR, address("0.0.0.0/8"), new),
            ("add nothing", NEWADDR, header(V4, 24), new),
            ("add a short address", NEWADDR, header(V4, 24) + attr(LOCAL, b"\1"), new),
            ("add with a long label", NEWADDR, address("192.0.2.4/24", text(LABEL, "x" * 16)), new),
            ("add with no lifetime", NEWADDR, address("192.0.2.4/24", attr(LIFETIMES, bytes(16))), new),
            ("add in an unknown family", NEWADDR, header(99), new),
            ("get one", GETADDR, address("192.0.2.1/24"), 0),
            ("dump", GETADDR, header(V4, index=0), DUMP),
            ("delete with another prefix", DELADDR, address("192.0.2.1/25", attr(ADDRESS, bytes([192, 0, 2, 1]))), ACK),
            ("delete the primary", DELADDR, address("192.0.2.1/24"), ACK),
            ("delete the first", DELADDR, header(V4), ACK),
            ("delete the last", DELADDR, header(V4), ACK),
            ("delete none", DELADDR, header(V4), ACK),
        ]:
            ask(f"IPv4: {title}", kind, body, flags)
            show(events)
    for title, kind, body, flags in [
        ("add", NEWADDR, address("2001:db8::1/64"), new),
        ("add again", NEWADDR, address("2001:db8::1/48"), new),
        ("add a link-local one", NEWADDR, address("fe80::1/64"), new),
        ("add another", NEWADDR, address("2001:db8::2/64"), new),
        ("add with a long prefix", NEWADDR, address("2001:db8::3/129"), new),
        ("add zeros", NEWADDR, address("::/64"), new),
        ("add the loopback", NEWADDR, address("::1/128"), new),
        ("add a multicast one", NEWADDR, address("ff02::5/64"), new),
        ("add nothing", NEWADDR, header(V6, 64), new),
        ("add a short address", NEWADDR, header(V6, 64) + attr(LOCAL, bytes(4)), new),
        ("get one", GETADDR, address("2001:db8::1/64"), 0),
        ("get a missing one", GETADDR, address("2001:db8::9/64"), 0),
        ("dump", GETADDR, header(V6, index=0), DUMP),
        ("delete with another prefix", DELADDR, address("2001:db8::1/48"), ACK),
        ("delete", DELADDR, address("2001:db8::1/64"), ACK),
    ]:
        ask(f"IPv6: {title}", kind, body, flags)
    for title, body in ("of sim0", header(V6)), ("of sim0 in all families", header(0)), ("with a prefix", header(V4, 8)):
        ask(f"dump strictly {title}", GETADDR, body, DUMP, (EXT_ACK, STRICT))
    ask("set down", SETLINK, link(change=UP))
    ask("IPv6 has gone", GETADDR, header(0, index=0), DUMP)
    ask("IPv6: add while down", NEWADDR, address("2001:db8::1/64"), new)
    ask("set an MTU that is too small for IPv6", SETLINK, link(u32(MTU, 1279)))
    ask("IPv6 has gone with it", GETADDR, header(V6, index=0), DUMP)
    ask("IPv6: add in vain", NEWADDR, address("2001:db8::1/64"), new)
    ask("set the usual MTU", SETLINK, link(u32(MTU, 1500)))


def ioctls():
    get_address, set_address, get_broadcast, get_mask, set_mask = 0x8915, 0x8916, 0x8919, 0x891B, 0x891C
    ioctl("get the MTU", 0x8921, shown=4)
    ioctl("get the MTU by a label", 0x8921, name="sim0:7", shown=4)
    ioctl("set a negative MTU", 0x8922, struct.pack("i", -1))
    ioctl("get the queue's length", 0x8942, shown=4)
    ioctl("set a negative queue's length", 0x8943, struct.pack("i", -1))
    ioctl("get the metric", 0x891D, b"\xff" * 4, shown=4)
    ioctl("get the hardware address", 0x8927, shown=8)
    ioctl("set a hardware address of another type", 0x8924, struct.pack("H", 32) + b"\2\0\0\0\0\2")
    ioctl("set a multicast hardware address", 0x8924, struct.pack("H", 1) + b"\1\0\0\0\0\2")
    ioctl("set a name that is taken", 0x8923, b"lo")
    ioctl("set an empty name", 0x8923)
    ioctl("get no address", get_address)
    ioctl("set a mask without an address", set_mask, ipv4("255.255.0.0"))
    ioctl("set an address of another family", set_address, ipv4("192.0.2.1", V6))
    ioctl("set a multicast address", set_address, ipv4("224.0.0.1"))
    ioctl("set an address", set_address, ipv4("192.0.2.1"))
    ioctl("set a mask with a hole", set_mask, ipv4("255.0.255.0"))
    ioctl("set a mask", set_mask, ipv4("255.255.255.128"))
    for title, command in ("address", get_address), ("mask", get_mask), ("broadcast", get_broadcast), ("peer", 0x8917):
        ioctl(f"get the {title}", command, shown=16)
    ioctl("set the broadcast", 0x891A, ipv4("192.0.2.100"))
    ioctl("set a multicast peer", 0x8918, ipv4("224.0.0.1"))
    ioctl("set the peer", 0x8918, ipv4("192.0.2.2"))
    ioctl("set a labelled address", set_address, ipv4("198.51.100.1"), "sim0:1")
    ask("the addresses", GETADDR, header(V4, index=0), DUMP)
    ioctl("set a missing label down", 0x8914, name="sim0:2")
    ioctl("set a label down", 0x8914, name="sim0:1")
    ioctl("set zeros", set_address, ipv4("0.0.0.0"))
    ask("no addresses", GETADDR, header(V4, index=0), DUMP)


def route(*attrs, family=0, prefix=0, table=0, protocol=0, kind=0, flags=0):
    return struct.pack("BBxxBBxBI", family, prefix, table, protocol, kind, flags) + b"".join(attrs)


def routes():
    strict, on_sim0 = (EXT_ACK, STRICT), u32(OUTPUT, INDEX)
    ask("set down for routes", SETLINK, link(change=UP))
    for written in "192.0.2.1/24", "192.0.2.2/24", "192.0.2.1/25", "192.0.2.200/27", "10.1.2.3/9", "10.0.0.1/32", "10.0.0.2/0":
        ask(f"add {written}", NEWADDR, address(written))
    ask("routes while down", GETROUTE, route(), DUMP)
    ask("set up for routes", SETLINK, link(flags=UP, change=UP))
    for written in "2001:db8::1/64", "2001:db8::2/64", "2001:db8::3/128", "2001:db8::4/33", "2001:db8:1::1/64", "fe80::1/64", "fd00::1/0":
        ask(f"add {written}", NEWADDR, address(written))
    for written, peer in ("172.16.0.1/32", "172.16.1.1"), ("172.17.0.1/24", "172.17.1.1"), ("fd01::1/64", "fd02::1"):
        ask(f"add {written} with a peer", NEWADDR, address(written, attr(ADDRESS, ip_address(peer).packed)))
    for written in "203.0.113.1/24", "fd03::1/64":
        ask(f"add {written} without a route", NEWADDR, address(written, u32(FLAGS, NO_ROUTE | NO_DAD)))
    for title, body in {
        "of all families": route(),
        "of a family without routes": route(family=socket.AF_PACKET),
        "of multicast": route(family=128),
        "with a short header": bytes([V4, 0, 0, 0]),
        "with filters that do not count": route(u32(OUTPUT, 1), family=V6, table=255, protocol=4, flags=0x200),
        "of advertised prefixes": route(flags=0x800),
    }.items():
        ask(f"routes {title}", GETROUTE, body, DUMP)
    for title, body in {
        "of IPv6": route(family=V6),
        "of sim0": route(on_sim0),
        "of lo": route(u32(OUTPUT, 1)),
        "that pass every filter": route(u32(TABLE, MAIN), family=V4, table=255, protocol=2, kind=1),
        "of the local table": route(on_sim0, family=V4, table=255),
        "of another protocol": route(on_sim0, protocol=4),
        "of another type": route(kind=6),
        "of the cache": route(flags=0x200),
        "with a wrong header": route(on_sim0, family=V4, prefix=8),
        "with a wrong attribute": route(u32(1, 0), family=V4),
    }.items():
        ask(f"routes strictly {title}", GETROUTE, body, DUMP, strict)


def unprivileged():
    ask("unprivileged: get", GETLINK, link(), 0)
    ask("unprivileged: set", SETLINK, link(u32(MTU, 2000)))
    ask("unprivileged: set wrongly", SETLINK, link(attr(MTU, b"\0")))
    ask("unprivileged: delete", DELLINK, link())
    ask("unprivileged: add an address", NEWADDR, address("192.0.2.1/24"))
    ioctl("unprivileged: get the MTU", 0x8921, shown=4)
    ioctl("unprivileged: set the MTU", 0x8922, struct.pack("i", 2000))
    ioctl("unprivileged: set an address", 0x8916, ipv4("192.0.2.1"))


if sys.argv[1:] == ["unprivileged"]:
    unprivileged()
else:
    for part in framing, link_errors, link_changes, addresses, ioctls, routes:
        part()
