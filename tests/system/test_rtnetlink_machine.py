"""The machine's own interfaces behave as they do without rdmasim.

Each script runs twice, with and without `rdmasim run`, in a new network namespace that stands for the machine.
"""

import json
import shlex

import pytest
from support import PATIENCE, RDMASIM, call, need
from transport import NOBODY, need_root, python_argv

HOST = "devices: [{model: connectx-7, ports: [{protocol: roce, netdev: {name: rail0, addresses: [192.0.2.10/24]}}]}]"
TRANSPORTS = pytest.mark.parametrize("transport", ["fuse", "trap"])

MACHINE = """
    ip link set lo up
    ip link add one address 02:00:00:00:00:01 type veth peer name two address 02:00:00:00:00:02
    ip address add 203.0.113.1/24 dev one
"""

# The script goes on after an error, and prints each exit status.
CHANGES = """
    try() { "$@" 2>&1; echo "$* gave $?"; }
    try ip link set one mtu 1400 alias first addrgenmode none up
    try ip link set one mtu 70000
    try ip link set two name other
    try ip link set missing up
    try ip address add 203.0.113.2/24 dev one
    try ip address add 203.0.113.2/24 dev one
    try ip route add 198.51.100.0/24 dev one
    try busybox ifconfig one txqueuelen 77
    try busybox ifconfig missing mtu 1400
    try ip link add three address 02:00:00:00:00:03 type veth peer name four address 02:00:00:00:00:04
    try ip -d link show type veth
    try ip link del three
    try ip -4 -d -s address show one
    try ip route show root 198.51.100.0/24
    try ip route show root 203.0.113.0/24
"""


@pytest.fixture
def transport():
    return "fuse"


@pytest.fixture
def host(write):
    need_root()
    need("ip", "busybox")
    return write("host.yaml", HOST)


def on_a_machine(*argv):
    return call("unshare", "-n", "sh", "-ec", f'{MACHINE}\nexec "$@"', "sh", *argv, cwd="/").stdout


@pytest.fixture
def both(host, transport):
    """both(ARGV...) returns what the command prints, which must be the same under `run`."""

    def compare(*argv, flags=()):
        bare = on_a_machine(*argv)
        assert on_a_machine(RDMASIM, "run", "--host", host, "--transport", transport, *flags, "--", *argv) == bare
        return bare

    return compare


@TRANSPORTS
def test_changes_and_errors_are_the_kernels(both):
    printed = both("sh", "-c", CHANGES)
    assert "mtu 1400" in printed and "qlen 77" in printed and "ip link del three gave 0" in printed


def test_the_flag_unprivileged_takes_no_right_to_the_machine_away(both):
    assert "ip link del three gave 0" in both("sh", "-c", CHANGES, flags=["--unprivileged"])


@pytest.mark.parametrize(
    "client",
    [NOBODY, ["setpriv", "--bounding-set=-net_admin", "--inh-caps=-net_admin"], ["unshare", "-Ur"]],
    ids=["another user", "root without the capability", "root of a user namespace"],
)
@TRANSPORTS
def test_a_client_is_not_lent_the_servers_rights(both, client):
    printed = both(*client, "sh", "-c", CHANGES)
    assert printed.count("not permitted") >= 8 and "mtu 1500" in printed


@pytest.mark.parametrize("client", [["unshare", "-n"], [*NOBODY, "unshare", "-Urn"]], ids=["root", "another user"])
@TRANSPORTS
def test_a_client_works_in_its_own_namespace(both, client):
    inner = shlex.join([*client, "sh", "-c", f"{MACHINE}\n{CHANGES}"])
    printed = both("sh", "-c", f"{inner}; ip -o link show one")
    assert "ip link del three gave 0" in printed and "mtu 1500" in printed.splitlines()[-1]


@TRANSPORTS
def test_an_ordinary_users_host_gives_no_right_to_the_machine(host, user, transport):
    (user.home / "host.yaml").write_text(HOST)
    run = user.program, "run", "--host", user.home / "host.yaml", "--transport", transport, "--"
    bare = on_a_machine(*NOBODY, "sh", "-c", CHANGES)
    script = f"ip link set rail0 mtu 4200; cat /sys/class/net/rail0/mtu\n{CHANGES}"
    assert on_a_machine(*user.argv(*run, "sh", "-c", script)) == f"4200\n{bare}"


@TRANSPORTS
def test_a_dump_begins_with_the_machines_interfaces(host, transport):
    listing = "ip", "-j", "-d", "-s", "address"
    *real, simulated = json.loads(on_a_machine(RDMASIM, "run", "--host", host, "--transport", transport, "--", *listing))
    assert real == json.loads(on_a_machine(*listing)) and simulated["ifname"] == "rail0"


def test_long_dumps_lose_nothing(write, host):
    many = write("many.yaml", 'devices: [{model: connectx-7, count: 150, ports: [{netdev: "ib%d"}]}]')
    script = "seq 75 | sed 's/.*/link add a& type veth peer name b&/' | ip -batch -; ip -br link; busybox ip -o link | wc -l"
    *lines, count = on_a_machine(RDMASIM, "run", "--host", many, "--", "sh", "-ec", script).splitlines()
    assert len({line.split()[0] for line in lines}) == len(lines) == int(count) == 3 + 150 + 150


@TRANSPORTS
def test_an_interface_that_comes_later_is_in_sysfs_beside_a_bond(transport):
    script = """
        ip link add late mtu 1300 type veth peer name later; ip link set one name renamed
        cd /sys/class/net
        cat late/mtu renamed/address; readlink late; readlink -f lo late/subsystem
        ip link del late; test ! -e /sys/devices/virtual/net/late
    """
    own_sysfs = "unshare", "-m", "sh", "-ec", 'mount -t sysfs sysfs /sys; exec "$@"', "sh"
    run = RDMASIM, "run", "--host", "gpu-node-roce", "--transport", transport, "--"
    bare = on_a_machine(*own_sysfs, "sh", "-ec", script)
    assert on_a_machine(*own_sysfs, *run, "sh", "-ec", script) == bare and bare.startswith("1300\n")


@TRANSPORTS
def test_netdevs_keep_clear_of_the_machines_indexes(host, transport):
    script = """
        ip link set high mtu 1400; ip link set rail0 mtu 4200
        ip -o link | grep -e high@ -e rail0 | cut -d' ' -f1,5; cat /sys/class/net/rail0/ifindex
    """
    first = "sh", "-ec", 'ip link add high index 10001 type veth peer name other; exec "$@"', "sh"
    printed = on_a_machine(*first, RDMASIM, "run", "--host", host, "--transport", transport, "--", "sh", "-ec", script)
    assert printed.split() == ["10001:", "1400", "1000000001:", "4200", "1000000001"]


def test_a_netdev_that_hides_a_real_interface_gets_a_warning(write):
    host = write("own.yaml", HOST.replace("rail0", "one"))
    said = on_a_machine("sh", "-c", '"$@" 2>&1', "sh", RDMASIM, "run", "--host", host, "--", "true")
    assert "the netdev one hides this machine's interface" in said


@TRANSPORTS
def test_getaddrinfo_is_unharmed(both):
    printed = both(*python_argv("""
        for name in "localhost", "203.0.113.1", None:
            for flags in 0, socket.AI_ADDRCONFIG, socket.AI_PASSIVE:
                print(socket.getaddrinfo(name, 80, flags=flags))
    """))
    assert "127.0.0.1" in printed


@TRANSPORTS
def test_a_socket_keeps_the_kernels_habits(both):
    both(*python_argv("""
        link = request(18, body=struct.pack("IiII", 0, 1, 0, 0))
        sock = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 0)
        assert failure(sock.recv, 64, socket.MSG_DONTWAIT) == "EAGAIN"
        sock.send(link)
        assert sock.getsockname() == (os.getpid(), 0) and select.select([sock], [], [], 0)[0]
        print(sock.recv(8, socket.MSG_PEEK), sock.recvmsg(8)[1:])
        assert not select.select([sock], [], [], 0)[0]
        copy = sock.dup()
        sock.close()
        os.write(copy.fileno(), link)
        print(len(os.read(copy.fileno(), 8192)))
        copy.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 0, 20000))
        assert failure(copy.recv, 64) == "EAGAIN"
        copy.close()
        socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 0).bind((os.getpid(), 0))
        assert failure(socket.socket, socket.AF_NETLINK, socket.SOCK_STREAM, 0) == "ESOCKTNOSUPPORT"
    """))


@pytest.mark.parametrize("netdev, trapped", [("null", False), ("rail0", True)])
@TRANSPORTS
def test_only_a_host_with_a_netdev_traps_these_calls(write, host, transport, netdev, trapped):
    """While the server is stopped, a trapped call cannot end."""
    described = write("own.yaml", f"devices: [{{model: connectx-7, ports: [{{protocol: roce, netdev: {netdev}}}]}}]")
    printed = on_a_machine(RDMASIM, "run", "--host", described, "--transport", transport, "--", *python_argv(f"""
        import fcntl
        inet, stopped = socket.socket(), threading.Event()
        calls = [
            lambda: socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 0).send(request(18, DUMP, bytes(16))),
            lambda: fcntl.ioctl(inet, 0x8933, b"lo".ljust(40, bytes(1))),
        ]
        threads = [threading.Thread(target=lambda call=call: stopped.wait() and call()) for call in calls]
        for thread in threads:
            thread.start()
        state = os.open(f"/proc/{{os.getppid()}}/stat", os.O_RDONLY)
        os.kill(os.getppid(), signal.SIGSTOP)
        while b") T " not in os.pread(state, 200, 0):
            time.sleep(0.001)
        stopped.set()
        for thread in threads:
            thread.join({0.1 if trapped else PATIENCE / 4})
        waiting = [thread.is_alive() for thread in threads]
        os.kill(os.getppid(), signal.SIGCONT)
        print(waiting)
    """))
    assert printed == f"{[trapped] * 2}\n"
