"""Just enough of nldev for tests that run under a host and need the socket calls themselves."""

import errno
import socket
import struct

GET, SET, PORT_GET, SYS_GET, RES_QP_GET, STAT_GET = (5 << 10 | n for n in (1, 2, 5, 6, 10, 17))
REQUEST, ACK, DUMP = 1, 4, 0x300
ERROR, DONE = 2, 3
KERNEL = (0, 0)


def open_socket():
    return socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 20)


def u32(kind, value):
    return struct.pack("HHI", 8, kind, value)


def string(kind, text):
    data = text.encode() + b"\0"
    return struct.pack("HH", 4 + len(data), kind) + data + bytes(-len(data) % 4)


def request(kind, flags=0, body=b"", seq=1):
    return struct.pack("IHHII", 16 + len(body), kind, REQUEST | flags, seq, 0) + body


def kind_of(datagram):
    return struct.unpack_from("H", datagram, 4)[0]


def port_id_of(datagram):
    return struct.unpack_from("I", datagram, 12)[0]


def works(sock):
    sock.sendto(request(SYS_GET), KERNEL)
    data, sender = sock.recvfrom(4096)
    return (kind_of(data), sender, port_id_of(data)) == (SYS_GET, KERNEL, sock.getsockname()[0])


def drain(receive):
    """The datagrams of a dump, without its end."""
    datagrams = []
    while kind_of(data := receive()) != DONE:
        datagrams.append(data)
    return datagrams


def failure(call, *args):
    try:
        call(*args)
    except OSError as error:
        return errno.errorcode.get(error.errno, "timeout")
    return None
