"""The netlink transport: a socket of the host behaves as one of the kernel's."""

import os

import pytest
from support import RDMASIM, call, missing, need, rdmasim, shell
from transport import CLIENTS, build, python, python_argv


@pytest.mark.slow
def test_static_go_clients_work(tmp_path):
    need("go")
    if not os.path.isdir("/usr/share/gocode/src/github.com/mdlayher/netlink"):
        missing("Debian's Go netlink libraries are not installed; scripts/setup --tests installs them")
    env = {**os.environ, "GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "CGO_ENABLED": "0", "GOFLAGS": ""}
    call("go", "build", "-o", tmp_path / "client", CLIENTS / "go/main.go", env=env, timeout=600)
    assert "not a dynamic" in call("ldd", tmp_path / "client", status=1).stderr
    assert rdmasim("run", "--", tmp_path / "client").stdout == "mlx5_0 mlx5_1 mlx4_0\nrenamed mlx5_1 mlx4_0\n"


def test_a_request_runs_exactly_once_under_a_storm_of_signals(tmp_path):
    assert int(rdmasim("run", "--", build(tmp_path, "storm"), 20000).stdout) > 100


def test_port_ids_are_chosen_as_by_the_kernel():
    python("""
        first, second, third = open_socket(), open_socket(), open_socket()
        assert first.getsockname() == (0, 0)
        first.bind((0, 0))
        assert first.getsockname() == (os.getpid(), 0) and works(first)
        assert failure(second.bind, (os.getpid(), 0)) == "EADDRINUSE"
        second.bind((4242, 0))
        assert second.getsockname() == (4242, 0) and works(second)
        assert failure(second.bind, (4243, 0)) == "EINVAL"
        assert works(third) and third.getsockname()[0] not in (0, 4242, os.getpid())
        second.close()
        open_socket().bind((4242, 0))
        assert failure(socket.socket, socket.AF_NETLINK, socket.SOCK_STREAM, 20) == "ESOCKTNOSUPPORT"
    """)


def test_every_way_to_send_and_receive_works():
    python("""
        import ctypes
        sock, message = open_socket(), request(SYS_GET)
        fd = sock.fileno()
        senders = [sock.send, lambda data: os.write(fd, data), lambda data: os.writev(fd, [data[:5], data[5:]]),
                   lambda data: sock.sendmsg([data[:5], data[5:]]), lambda data: sock.sendmsg([data], [], 0, KERNEL)]
        for send in senders:
            assert send(message) == 16
            assert sock.recv_into(bytearray(1), 1, socket.MSG_PEEK | socket.MSG_TRUNC) == 48
            assert sock.recvmsg(4096, 0, socket.MSG_PEEK)[3] == KERNEL
            assert kind_of(os.read(fd, 4096)) == SYS_GET
        sock.connect(KERNEL)
        assert works(sock) and failure(sock.send, b"") == "ENODATA"
        assert failure(sock.send, bytes(300000)) == "EMSGSIZE"

        libc, buffer = ctypes.CDLL(None, use_errno=True), ctypes.create_string_buffer(message)
        assert (libc.send(fd, 8, 16, 0), ctypes.get_errno()) == (-1, errno.EFAULT)
        vector = ctypes.create_string_buffer(struct.pack("PN", ctypes.addressof(buffer), 16))
        headers = ctypes.create_string_buffer(struct.pack("PIPNPNi4xI4x", 0, 0, ctypes.addressof(vector), 1, 0, 0, 0, 0) * 3)
        assert libc.sendmmsg(fd, headers, 3, 0) == 3 and libc.recvmmsg(fd, headers, 3, 0, None) == 3
    """)


def test_waiting_is_the_kernels_own():
    python("""
        sock = open_socket()
        assert failure(sock.recvfrom, 4096, socket.MSG_DONTWAIT) == "EAGAIN"
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 0, 20000))
        assert failure(sock.recvmsg, 4096) == "EAGAIN"
        poller = select.epoll()
        poller.register(sock, select.EPOLLIN)
        assert not poller.poll(0)
        sock.send(request(SYS_GET))
        assert poller.poll(0) and select.select([sock], [], [], 0)[0]

        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        open_socket().recv(1)
        assert False
    """)


def test_copies_of_a_socket_work():
    python("""
        sock = open_socket()
        assert works(sock.dup())
        if not os.fork():
            os._exit(not works(sock))
        assert os.wait()[1] == 0

        os.dup2(sock.fileno(), 40)  # not a reserved number: only write and read work
        os.write(40, request(GET, DUMP))
        assert len(drain(lambda: os.read(40, 4096))) == 3
    """)


def test_threads_can_open_sockets_at_once():
    python("""
        from concurrent.futures import ThreadPoolExecutor
        def use(_):
            with open_socket() as sock:
                return works(sock)
        assert all(ThreadPoolExecutor(4).map(use, range(1000)))
    """)


def test_a_descriptor_at_a_reserved_number_is_left_alone():
    python("""
        with open_socket() as sock:
            number = sock.fileno()
        near, far = socket.socketpair()
        os.dup2(near.fileno(), number)
        sock = open_socket()
        assert sock.fileno() != number and works(sock)
        os.write(number, b"there")
        assert far.recv(9) == b"there"
        far.send(b"back")
        assert os.read(number, 9) == b"back"
    """)


def test_other_sockets_are_untouched():
    """On a host with netdevs, a NETLINK_ROUTE socket gets a reserved number."""
    script = python_argv("""
        route = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)
        route.sendto(request(18, DUMP, bytes(16)), KERNEL)
        server = socket.create_server(("127.0.0.1", 0))
        socket.create_connection(server.getsockname()).send(b"tcp")
        print(route.fileno(), kind_of(route.recv(65536)), server.fileno(), server.accept()[0].recv(9))
    """)
    bare = call(*script).stdout
    assert rdmasim("run", "--host", "gpu-ib-8", "--", *script).stdout == bare
    assert rdmasim("run", "--", *script).stdout.split()[1::2] == bare.split()[1::2]


@pytest.mark.parametrize("limit", ["-Sn 64", "-n 256"])
def test_a_low_limit_on_descriptors_is_no_obstacle(limit):
    done = call("sh", "-c", f"ulimit {limit}; {RDMASIM} run -- sh -c 'rdma link | wc -l; ulimit -Sn'")
    assert done.stdout.split() == ["3", limit.split()[1]]


def test_rdma_can_leave_a_socket_open_for_each_port(write):
    host = write("many.yaml", "devices: [{model: connectx-7, count: 400}]")
    assert shell("rdma link | wc -l", "--host", host) == "400\n"


def test_a_full_range_gives_emfile():
    script = python_argv("""
        held = []
        assert failure(lambda: [held.append(open_socket()) for _ in range(300)]) == "EMFILE"
        held.pop(len(held) // 3).close()
        assert works(open_socket())
    """)
    call("sh", "-c", 'ulimit -n 256; exec "$@"', "sh", RDMASIM, "run", "--", *script)


@pytest.mark.parametrize("receive", ["sock.recv(4096)", "os.read(sock.fileno(), 4096)",
                                     "select.select([sock], [], []) and sock.recv(4096, socket.MSG_PEEK) and sock.recv(4096)"])
def test_a_dump_longer_than_the_receive_buffer_arrives_whole(write, receive):
    python(f"""
        sock = open_socket()
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        sock.send(request(GET, DUMP))
        assert len(drain(lambda: {receive})) == 600
    """, "--host", write("many.yaml", "devices: [{driver: generic, count: 600}]"))


def test_a_client_that_never_reads_loses_replies_and_harms_nobody():
    python("""
        deaf = open_socket()
        for _ in range(3000):
            deaf.send(request(SYS_GET))
        assert works(open_socket())
        assert failure(deaf.recv, 4096) == "ENOBUFS" and kind_of(deaf.recv(4096)) == SYS_GET
    """)


def test_an_ordinary_user_can_subscribe_to_events(user):
    (user.home / "nl.py").write_text((CLIENTS / "nl.py").read_text())
    argv = python_argv("""
        by_bind, by_option, neither = open_socket(), open_socket(), open_socket()
        by_bind.bind((0, 8))
        by_option.setsockopt(270, 1, 4)
        open_socket().bind((0, 8))  # one that has gone by then
        subprocess.run(["rdmasim", "ctl", "unplug", "mlx4_0"], check=True)
        for sock in by_bind, by_option:
            data, sender = sock.recvfrom(4096)
            assert b"mlx4_0" in data and sender == (0, 8)
        assert failure(neither.recv, 4096, socket.MSG_DONTWAIT) == "EAGAIN"
    """)
    user.call("rdmasim", "run", "--unprivileged", "--", *argv)


def test_nobody_else_can_send_to_a_client_or_be_served():
    python("""
        sock = open_socket()
        os.dup2(sock.fileno(), 40)
        bare = socket.socket(fileno=40)
        stranger = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_USERSOCK)
        assert failure(stranger.sendto, request(SYS_GET), bare.getsockname()) == "ECONNREFUSED"
        stranger.sendto(request(SET, ACK, u32(1, 0) + string(2, "stolen")), bare.getpeername())
        assert works(sock) and works(sock) and "mlx5_0" in os.listdir("/sys/class/infiniband")
    """)


def test_a_process_that_is_not_dumpable_is_served(user):
    (user.home / "nl.py").write_text((CLIENTS / "nl.py").read_text())
    user.call("rdmasim", "run", "--", *python_argv("""
        import ctypes
        assert ctypes.CDLL(None).prctl(4, 0, 0, 0, 0) == 0
        held = [open_socket(), open_socket()]
        assert all(map(works, held))
    """))


def test_a_delay_in_the_middle_of_a_dump_only_holds_the_dump_up():
    python("""
        sock = open_socket()
        sock.send(request(PORT_GET, DUMP, u32(1, 2)))
        whole = drain(lambda: sock.recv(4096))
        sock.send(request(PORT_GET, DUMP, u32(1, 2)))
        subprocess.run(["rdmasim", "ctl", "delay", "mlx4_0", "query_port", "50ms"], check=True)
        assert works(open_socket()) and drain(lambda: sock.recv(4096)) == whole
    """, "--clock", "manual")


def test_a_delayed_datagram_is_kept_while_other_requests_are_served():
    python("""
        def ctl(*words):
            return subprocess.run(["rdmasim", "ctl", *words], check=True, capture_output=True, text=True).stdout
        ctl("delay", "mlx5_0", "query_port", "forever")
        sock = open_socket()
        datagram = request(SYS_GET) + request(PORT_GET, 0, u32(1, 0) + u32(3, 1), seq=2) + request(SYS_GET, seq=3)
        sender = threading.Thread(target=sock.send, args=[datagram])
        sender.start()
        replies = [sock.recv(4096)]
        assert works(open_socket()) and failure(sock.recv, 4096, socket.MSG_DONTWAIT) == "EAGAIN"
        ctl("delay", "mlx5_0", "query_port", "off")
        sender.join()
        replies += [sock.recv(4096), sock.recv(4096)]
        assert [struct.unpack_from("I", reply, 8)[0] for reply in replies] == [1, 2, 3]
        assert failure(sock.recv, 4096, socket.MSG_DONTWAIT) == "EAGAIN"
    """)
