"""Netdevs as `ip`, ifconfig, libc and Go meet them. Each test has a network namespace of its own."""

import json
import os
import re
import shlex

import pytest
from support import RDMASIM, call, missing, need
from transport import CLIENTS, build, need_root, python_argv

HOST = """
devices:
  - model: connectx-7
    pci: {sriov_numvfs: 2}
    ports: [{protocol: roce, netdev: {name: rail0, addresses: [192.0.2.10/24], statistics: {rx_dropped: 3}}}]
  - model: connectx-7
    pci: {sriov_numvfs: 1}
    ports: [{netdev: ib0}]
  - {model: connectx-6-dx, bond: {name: bond0, legs: 2}, ports: [{netdev: {addresses: [198.51.100.10/24]}}]}
"""
NAMES = "lo rail0 ib0 bond0 ens3f0np0 ens3f1np1 rail0v0 rail0v1 ib0v0".split()
TRANSPORTS = pytest.mark.parametrize("transport", ["fuse", "trap"])


@pytest.fixture
def transport():
    return "fuse"


@pytest.fixture
def run(write, transport, tmp_path):
    """run(SCRIPT, FLAGS...) returns the lines that the script prints."""
    need_root()
    need("ip")
    host = write("host.yaml", HOST)

    def lines(script, *flags):
        argv = RDMASIM, "run", "--host", host, "--transport", transport, *flags, "--", "sh", "-ec", script
        return call("unshare", "-n", *argv, cwd=tmp_path).stdout.splitlines()

    return lines


def by_name(line):
    return {link["ifname"]: link for link in json.loads(line)}


def part(whole, *keys):
    return [whole.get(key) for key in keys]


@TRANSPORTS
def test_ip_shows_what_sysfs_shows(run):
    files = "ifindex address broadcast mtu tx_queue_len operstate statistics/rx_dropped"
    script = f"ip -j -d -s address; for name in {' '.join(NAMES[1:])}; do cd /sys/class/net/$name; echo $(cat {files}); done"
    listing, *from_files = run(script)
    links = by_name(listing)
    assert list(links) == NAMES
    for name, line in zip(NAMES[1:], from_files, strict=True):
        link = links[name]
        shown = part(link, "ifindex", "address", "broadcast", "mtu", "txqlen", "operstate")
        assert line.split() == [str(word).lower() for word in (*shown, link["stats64"]["rx"]["dropped"])]

    assert part(links["rail0"], "link_type", "parentbus", "parentdev") == ["ether", "pci", "0000:41:00.0"]
    assert links["rail0"]["stats64"]["rx"]["dropped"] == 3
    assert [part(each, "local", "prefixlen") for each in links["rail0"]["addr_info"]] == [["192.0.2.10", 24]]
    assert links["ib0"]["link_type"] == "infiniband"
    assert part(links["ib0"]["linkinfo"]["info_data"], "key", "mode") == ["0xffff", "datagram"]
    assert links["bond0"]["linkinfo"]["info_data"]["mode"] == "802.3ad"
    assert links["ens3f1np1"]["master"] == "bond0"
    assert links["ens3f1np1"]["linkinfo"]["info_slave_data"]["mii_status"] == "UP"


def test_ip_filters_its_listings(run):
    filters = "dev ib0", "master bond0", "type bond_slave", "type ipoib", "type veth"
    script = "".join(f"echo $(ip -br link show {words} | cut -d' ' -f1);" for words in filters)
    script += "ip -o address show dev bond0 | wc -l; ip -o -4 address | wc -l"
    assert run(script) == ["ib0", "ens3f0np0 ens3f1np1", "ens3f0np0 ens3f1np1", "ib0 ib0v0", "", "1", "2"]


def test_addresses_make_routes_beside_the_machines(run):
    printed = run(f"""
        ip link set lo up; ip route add 203.0.113.0/24 dev lo
        ip address add 2001:db8::1/64 dev rail0
        ip route; ip -6 route show dev rail0
        {RDMASIM} ctl link rail0 down; ip link set bond0 down; ip route show proto kernel
        for net in $(seq 200); do echo address add 10.0.$net.1/24 dev rail0; done | ip -batch -
        ip route show root 10/8 | uniq | wc -l
    """)
    assert [line.rstrip() for line in printed] == [
        "203.0.113.0/24 dev lo scope link",
        "192.0.2.0/24 dev rail0 proto kernel scope link src 192.0.2.10",
        "198.51.100.0/24 dev bond0 proto kernel scope link src 198.51.100.10",
        "2001:db8::/64 proto kernel metric 256 pref medium",
        "192.0.2.0/24 dev rail0 scope link src 192.0.2.10 linkdown",
        "200",
    ]


@TRANSPORTS
def test_ip_changes_a_link_and_the_rdma_port_follows(run):
    assert run("""
        port=/sys/class/infiniband/mlx5_0/ports/1
        ip link set rail0 down
        echo $(cat /sys/class/net/rail0/operstate $port/state)
        ip link set rail0 name net1 mtu 4200 address 02:00:00:00:00:09 alias uplink txqueuelen 77 up
        test ! -e /sys/class/net/rail0
        cd /sys/class/net/net1
        echo $(cat operstate mtu address ifalias tx_queue_len)
        echo $(cat $port/state $port/gid_attrs/ndevs/0 $port/gids/0)
        ip link set ib0 down
        cat /sys/class/infiniband/mlx5_1/ports/1/state
    """) == [
        "down 1: DOWN",
        "up 4200 02:00:00:00:00:09 uplink 77",
        "4: ACTIVE net1 fe80:0000:0000:0000:0000:00ff:fe00:0009",
        "4: ACTIVE",
    ]


@TRANSPORTS
def test_gids_follow_the_addresses(run):
    first, second = "0000:0000:0000:0000:0000:ffff:c000:020a", "0000:0000:0000:0000:0000:ffff:cb00:7105"
    third, hole = "2001:0db8:0000:0000:0000:0000:0000:0001", ":".join(["0000"] * 8)
    assert [line.split() for line in run("""
        gids() { (cd /sys/class/infiniband/mlx5_0/ports/1/gids; echo $(cat 2 3 4 5 6 7)); }
        ip address add 203.0.113.5/24 dev rail0; ip address add 2001:db8::1/64 dev rail0; gids
        ip address del 192.0.2.10/24 dev rail0; gids
        ip address flush dev rail0; gids
    """)] == [[first] * 2 + [second] * 2 + [third] * 2, [hole] * 2 + [second] * 2 + [third] * 2, [hole] * 6]


@TRANSPORTS
def test_ip_monitor_hears_actions_and_the_machine_in_their_order(run):
    lines = run("""
        ip -o monitor link address >heard &
        mark() { until grep -q "mtu $1" heard; do ip link set lo mtu 1999; ip link set lo mtu $1; sleep 0.02; done; }
        mark 2000
        rdmasim ctl link ens3f1np1 down
        ip link set lo mtu 3000
        rdmasim ctl set ib0 netdev/mtu 1500
        ip address add 2001:db8::1/64 dev rail0
        rdmasim ctl unplug mlx5_bond_0
        mark 4000
        kill $!
        grep -Ev 'lo: .* mtu (1999|2000|4000)' heard
    """)
    wanted = [
        r"\d+: ens3f1np1: <NO-CARRIER,.* state DOWN",
        r"1: lo: .* mtu 3000",
        r"\d+: ib0: .* mtu 1500",
        r"\d+: rail0 +inet6 2001:db8::1/64",
        r"Deleted \d+: bond0 +inet 198.51.100.10/24",
        r"Deleted \d+: bond0: ",
        r"Deleted \d+: ens3f0np0: ",
    ]
    rest = iter(lines)
    for pattern in wanted:
        assert any(re.match(pattern, line) for line in rest), (pattern, lines)


@TRANSPORTS
def test_ip_configures_virtual_functions(run):
    listing, *rest = run("""
        ip link set rail0 vf 1 mac 02:00:00:00:00:07 vlan 5 qos 1 spoofchk on trust on max_tx_rate 100
        ip link set rail0 vf 0 state disable
        ip link set ib0 vf 0 node_guid 00:11:22:33:44:55:66:77 port_guid 00:11:22:33:44:55:66:78
        ip -j link
        cat /sys/class/net/rail0v0/operstate
        for name in rail0v1 ib0v0; do
            address=$(basename $(readlink /sys/class/net/$name/device))
            echo $address >/sys/bus/pci/drivers/mlx5_core/unbind
            echo $address >/sys/bus/pci/drivers/mlx5_core/bind
        done
        cat /sys/class/net/rail0v1/address /sys/class/net/ib0v0/device/infiniband/*/node_guid
        tail -c 24 /sys/class/net/ib0v0/address
    """)
    links = by_name(listing)
    first, second = links["rail0"]["vfinfo_list"]
    assert part(first, "vf", "link_state", "spoofchk") == [0, "disable", False]
    assert part(second, "address", "vlan_list", "spoofchk", "trust", "tx_rate") == [
        "02:00:00:00:00:07", [{"vlan": 5, "qos": 1}], True, True, 100]
    assert part(links["ib0"]["vfinfo_list"][0], "node guid", "port guid") == [
        "00:11:22:33:44:55:66:77", "00:11:22:33:44:55:66:78"]
    assert rest == ["down", "02:00:00:00:00:07", "0011:2233:4455:6677", "00:11:22:33:44:55:66:78"]


WRONG = {
    "link set rail0 mtu 10000": "mtu greater than device maximum",
    "link set rail0 mtu 67": "mtu less than device minimum",
    "link set ib0 mtu 5000": "Invalid argument",
    "link set bond0 mtu 20000": "Invalid argument",
    "link set rail0 name ib0": "File exists",
    "link set rail0 name lo": "File exists",
    "link set rail0 address 01:00:00:00:00:01": "Cannot assign requested address",
    "link set rail0 master bond0": "keeps the master",
    "link set rail0 mtu 2000 gso_max_size 1000": "does not have this setting",
    "link set rail0 vf 2 mac 02:00:00:00:00:07": "Invalid argument",
    "link set rail0 vf 0 mac 01:00:00:00:00:07": "Invalid argument",
    "link set rail0 vf 0 node_guid 00:11:22:33:44:55:66:77": "Operation not supported",
    "link set bond0 vf 0 state enable": "Operation not supported",
    "link del rail0": "Operation not supported",
    "link add rail0 type veth": "File exists",
    "link add link rail0 name tagged type vlan id 3": "No link can be made",
    "address add 192.0.2.10/24 dev rail0": "Address already assigned",
    "address del 192.0.2.11/24 dev rail0": "Address not found",
    "route add 203.0.113.0/24 dev rail0": "has no routes",
}


def refusals(run, commands, *flags):
    """The complaint about each command. Together they must leave every interface as it was."""
    script = "".join(f"if {command} 2>&1; then echo accepted; fi\n" for command in commands)
    before, *complaints, after = run(f"ip -j -d address\n{script}ip -j -d address", *flags)
    assert before == after
    return complaints


def test_a_wrong_request_is_refused_and_changes_nothing(run):
    complaints = refusals(run, [f"ip {words}" for words in WRONG])
    for (words, wanted), complaint in zip(WRONG.items(), complaints, strict=True):
        assert wanted in complaint, words


@TRANSPORTS
def test_an_unprivileged_command_changes_nothing(run):
    commands = ["ip link set rail0 down", "ip address add 203.0.113.5/24 dev rail0",
                "ip link set rail0 vf 0 state disable", "busybox ifconfig rail0 mtu 2000"]
    need("busybox")
    assert ["not permitted" in line for line in refusals(run, commands, "--unprivileged")] == [True] * 4


@TRANSPORTS
def test_ifconfig_shows_ipv6_addresses_beside_the_machines(run):
    need("busybox")
    printed = run("""
        ip link set lo up; ip address add 2001:db8::1/64 dev rail0; ip address add fe80::7/64 dev rail0
        busybox ifconfig rail0; busybox ifconfig lo
    """)
    for address in "2001:db8::1/64 Scope:Global", "fe80::7/64 Scope:Link", "::1/128 Scope:Host":
        assert f"inet6 addr: {address}" in map(str.strip, printed)


def test_ifconfig_sets_and_shows_an_address(run):
    need("busybox")
    *shown, listing = run("""
        busybox ifconfig rail0 203.0.113.5 netmask 255.255.255.128 broadcast 203.0.113.99 mtu 2000
        busybox ifconfig rail0
        ip -j address show rail0
    """)
    assert "inet addr:203.0.113.5  Bcast:203.0.113.99  Mask:255.255.255.128" in shown[1]
    link = by_name(listing)["rail0"]
    assert link["mtu"] == 2000
    assert [part(each, "local", "prefixlen", "broadcast") for each in link["addr_info"]] == [
        ["203.0.113.5", 25, "203.0.113.99"]]


@TRANSPORTS
def test_libc_and_the_ioctls_see_netdevs_after_the_machines(run, tmp_path):
    lines = run(f"""
        ip link set lo up; ip address add fe80::5/64 dev rail0; rdmasim ctl link ib0 down
        {build(tmp_path, "interfaces")}
    """)
    assert [line.split()[1] for line in lines if line.startswith("ioctl")] == NAMES
    assert [line for line in lines if line.startswith("configured")] == [
        "configured lo 127.0.0.1", "configured rail0 192.0.2.10", "configured bond0 198.51.100.10"]
    assert set(lines) >= {
        "link rail0 type 1 length 6 dropped 3",
        "link ib0 type 32 length 20 dropped 0",
        "address lo 127.0.0.1",
        "address rail0 192.0.2.10",
        "address rail0 fe80::5%rail0",
        "ioctl lo mtu 65536 running 1 type 772",
        "ioctl rail0 mtu 1500 running 1 type 1",
        "ioctl ib0 mtu 2044 running 0 type 32",
    }


@pytest.fixture(scope="module")
def go_client(tmp_path_factory):
    need("go")
    if not os.path.isdir("/usr/share/gocode/src/github.com/vishvananda/netlink"):
        missing("Debian's Go netlink libraries are not installed; scripts/setup --tests installs them")
    program = tmp_path_factory.mktemp("go") / "links"
    env = {**os.environ, "GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "CGO_ENABLED": "0", "GOFLAGS": ""}
    call("go", "build", "-o", program, CLIENTS / "links/main.go", env=env, timeout=600)
    return program


@pytest.mark.slow
@TRANSPORTS
def test_go_lists_and_configures_netdevs(run, go_client):
    lines = run(str(go_client))
    assert [line.split()[1] for line in lines if line.startswith("net:")] == NAMES
    assert lines[1:3] == ["net: rail0 1500 6 true [192.0.2.10/24]", "net: ib0 2044 20 true []"]
    assert lines[len(NAMES):] == [
        "link: lo device loopback down 65536 0 0",
        "link: rail0 device ether up 1500 3 2",
        "link: ib0 ipoib infiniband up 2044 0 1",
        "link: bond0 bond ether up 1500 0 0",
        "event: rail0 4200",
        "configured: [192.0.2.10/24 net1 203.0.113.5/24 net1] 02:00:00:00:00:07",
        "errors: Link not found / file exists / invalid argument",
    ]


def python(script):
    """A shell command that runs the script, with `link(NAME)` as a request and `route()` as a socket."""
    prelude = """
        def link(name, seq=1):
            return request(18, body=bytes(16) + string(3, name), seq=seq)
        def route(groups=0):
            sock = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 0)
            sock.bind((0, groups))
            return sock
    """
    return shlex.join(python_argv(prelude.rstrip() + script))


@TRANSPORTS
def test_answers_of_both_kinds_keep_their_order_and_can_be_polled(run):
    run(python("""
        sock, names = route(), ["rail0", "lo", "ib0", "ib0", "lo", "bond0"]
        for seq, name in enumerate(names):
            sock.send(link(name, seq))
        for seq, name in enumerate(names):
            assert select.select([sock], [], [], 0)[0]
            size = sock.recv_into(bytearray(1), 1, socket.MSG_PEEK | socket.MSG_TRUNC)
            data, sender = sock.recvfrom(size)
            assert struct.unpack_from("IHHII", data) == (size, 16, 0, seq, os.getpid())
            assert sender == KERNEL and string(3, name) in data
        assert not select.select([sock], [], [], 0)[0]
    """))


@TRANSPORTS
def test_a_listener_that_falls_behind_gets_enobufs_and_then_hears_again(run):
    run(python("""
        sock = route(groups=1)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        change = lambda *mtus: subprocess.run(
            ["rdmasim", "ctl", "-"], input="".join(f"set rail0 netdev/mtu {mtu}\\n" for mtu in mtus), text=True, check=True)
        change(*range(2000, 2200))
        assert failure(sock.recv, 8192) == "ENOBUFS"
        assert u32(4, 2000) in sock.recv(8192)
        while select.select([sock], [], [], 0)[0]:
            assert kind_of(sock.recv(8192)) == 16
        change(3000)
        assert u32(4, 3000) in sock.recv(8192)
    """))


@TRANSPORTS
def test_a_child_keeps_a_socket_that_its_parent_closes(run):
    run(python("""
        sock = route()
        wait, go = os.pipe()
        if os.fork() == 0:
            os.read(wait, 1)
            sock.send(link("rail0"))
            os._exit(kind_of(sock.recv(8192)))
        sock.close()
        route().close()
        os.write(go, b"!")
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 16
    """))


def test_a_datagram_that_also_names_a_real_interface_is_the_kernels(run):
    run(python("""
        sock = route()
        sock.send(link("lo") + link("rail0"))
        assert [kind_of(sock.recv(8192)) for _ in range(2)] == [16, ERROR]
    """))
