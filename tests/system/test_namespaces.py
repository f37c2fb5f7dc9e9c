"""Devices and netdevs that move to another network namespace, as a CNI plugin moves them to a pod."""

import pytest
from support import RDMASIM, call, need
from transport import need_root, privately

HOST = """
devices:
  - model: connectx-7
    count: {count}
    ports: [{{protocol: roce, netdev: {{name: "rail%d", addresses: [192.0.2.10/24]}}}}]
"""
# `on` is the host's namespace, and `pod` is the namespace of that name. `seen` prints one line, with the devices
# in netlink and in sysfs, and the netdevs in netlink, in sysfs and in /proc.
PRELUDE = r"""
    on() { "$@"; }
    pod() { nsenter --net=/run/netns/pod "$@"; }
    names() { grep -o "$1" | xargs; }
    seen() {
        echo "$("$@" rdma dev | names 'mlx5_[0-9]*')|$("$@" ls /sys/class/infiniband | names 'mlx5_.*')|\
$("$@" ip -br link | names 'rail[0-9]*')|$("$@" ls /sys/class/net | names 'rail.*')|\
$("$@" cat /proc/net/dev | names 'rail[0-9]*')"
    }
    no() { ! "$@" 2>&1; }
    until_back() { until [ -e "$1" ]; do sleep 0.02; done; }
"""
EXCLUSIVE = "rdma system set netns exclusive; ip netns add pod"
TRANSPORTS = pytest.mark.parametrize("transport", ["fuse", "trap"])


def view(devices, netdevs):
    return "|".join([devices] * 2 + [netdevs] * 3)


ALL = view("mlx5_0 mlx5_1", "rail0 rail1")


@pytest.fixture
def run(write):
    """run(SCRIPT, TRANSPORT) gives the lines of a script that has a network and a /run/netns of its own."""
    need("ip", "rdma", "nsenter")
    need_root()

    def lines(script, transport="fuse", count=2):
        host = write("host.yaml", HOST.format(count=count))
        argv = RDMASIM, "run", "--host", host, "--transport", transport, "--", "sh", "-ec", PRELUDE + script
        private = privately("mount -t tmpfs none /run", "unshare", "-n", *argv)
        return [line.strip() for line in call(*private).stdout.splitlines()]

    return lines


def test_a_netdev_takes_no_name_of_a_real_interface(run):
    """A CNI plugin leaves the netdev as eth0 when its pod dies."""
    assert run("""
        ip link add eth0 type veth peer name eth1; ip netns add pod
        index=$(cat /sys/class/net/rail1/ifindex)
        ip link set rail1 netns pod name eth0; pod ip link add rail0 type bridge
        no ip link set rail0 netns pod; no rdmasim ctl set rail0 netdev/name eth1
        ip netns delete pod; until_back /sys/class/net/dev$index
        rdmasim ctl unbind mlx5_0; ip link set dev$index name rail0; rdmasim ctl bind mlx5_0
        ls /sys/class/infiniband/mlx5_0/device/net
    """) == [
        "RTNETLINK answers: File exists", "rdmasim: mlx5_0/1: the name eth1 is taken", "eth2"]


def test_routes_are_in_the_namespace_of_their_netdev(run):
    assert run("""
        ip netns add pod; ip link set rail1 netns pod
        pod ip link set rail1 up; pod ip address add 198.51.100.1/24 dev rail1
        for where in on pod; do $where ip route show table all | names 'rail[0-9]*'; done
    """) == ["rail0", "rail1"]


@TRANSPORTS
def test_a_moved_device_is_seen_there_and_comes_back_when_moved_back(run, transport):
    script = f"""{EXCLUSIVE}; ip netns attach host $$; seen on
        rdma dev set mlx5_1 netns pod; seen on; seen pod
        ip link set rail1 netns pod; seen on; seen pod; seen unshare -n
        pod rdma dev set mlx5_1 netns host; pod ip link set rail1 netns host; seen on; seen pod"""
    assert run(script, transport) == [
        ALL,
        view("mlx5_0", "rail0 rail1"), view("mlx5_1", ""),
        view("mlx5_0", "rail0"), view("mlx5_1", "rail1"), view("mlx5_0", "rail0"),
        ALL, view("", ""),
    ]


@TRANSPORTS
def test_what_a_namespace_holds_comes_back_when_it_ends(run, transport):
    script = f"""{EXCLUSIVE}; rdma dev set mlx5_1 netns pod; ip link set rail1 netns pod
        pod ip link set rail1 name rail7; no rdma system set netns shared
        ip netns delete pod; until_back /sys/class/net/rail7; seen on
        rdma system set netns shared"""
    assert run(script, transport) == ["error: Device or resource busy", view("mlx5_0 mlx5_1", "rail0 rail7")]


@TRANSPORTS
def test_a_path_that_one_namespace_has_used_does_not_work_in_the_other(run, transport):
    script = f"""{EXCLUSIVE}; cd /sys/class/infiniband
        files="$PWD/mlx5_1/ports/1/hw_counters/out_of_buffer $(realpath mlx5_1)/fw_ver /dev/infiniband/umad1"
        count() {{ "$@" ls $files 2>/dev/null | wc -l; }}
        count on; rdma dev set mlx5_1 netns pod; count on; count pod; count on; count pod"""
    assert run(script, transport) == ["3", "0", "3", "0", "3"]


@TRANSPORTS
def test_the_pci_function_keeps_empty_directories_for_what_has_moved(run, transport):
    script = f"""{EXCLUSIVE}; cd -P /sys/class/infiniband/mlx5_1/device
        rdma dev set mlx5_1 netns pod; ip link set rail1 netns pod
        ls infiniband net | xargs; pod ls infiniband net | xargs"""
    assert run(script, transport) == ["infiniband: net:", "infiniband: mlx5_1 net: rail1"]


@TRANSPORTS
def test_tools_work_in_the_pod(run, transport):
    need("ibstat")
    script = f"""{EXCLUSIVE}; rdma dev set mlx5_1 netns pod; pod rdma link
        ip link set rail1 netns pod; pod ip link set rail1 name net1 up; pod ip address add 198.51.100.7/24 dev net1
        pod rdma link; pod ibstat -l
        cd /sys/class; pod cat infiniband/mlx5_1/ports/1/gids/2 infiniband/mlx5_1/ports/1/gid_attrs/ndevs/2
        pod rdma statistic show link mlx5_1/1 | grep -c out_of_buffer
        rdma link | cut -d ' ' -f 2"""
    assert run(script, transport) == [
        "link mlx5_1/1 state ACTIVE physical_state LINK_UP",
        "link mlx5_1/1 state ACTIVE physical_state LINK_UP netdev net1",
        "mlx5_1",
        "0000:0000:0000:0000:0000:ffff:c633:6407",
        "net1",
        "1",
        "mlx5_0/1",
    ]


@TRANSPORTS
def test_in_shared_mode_a_pod_with_a_netdev_sees_all_devices_without_counters(run, transport):
    script = """ip netns add pod; no rdma dev set mlx5_1 netns pod
        counters() { "$@" ls -d /sys/class/infiniband/mlx5_1/ports/1/counters 2>/dev/null | wc -l; }
        counters pod; ip link set rail1 netns pod; seen pod; counters pod; counters on; counters pod
        rdma link | names 'rail.'; pod rdma link | names 'rail.'; no rdma system set netns exclusive"""
    assert run(script, transport) == [
        "error: Operation not supported",
        "1", view("mlx5_0 mlx5_1", "rail1"), "0", "1", "0",
        "rail0", "rail1", "error: Device or resource busy",
    ]


def test_a_long_dump_stays_in_the_pod(run):
    script = f"""{EXCLUSIVE}; for n in $(seq 3 39); do rdma dev set mlx5_$n netns pod; done
        pod rdma dev | names 'mlx5_[0-9]*'; rdma dev | wc -l"""
    assert run(script, count=40) == [" ".join(f"mlx5_{n}" for n in range(3, 40)), "3"]


def test_a_listener_hears_only_of_the_devices_of_its_namespace(run, probes):
    script = f"""{EXCLUSIVE}; rdma dev set mlx5_1 netns pod
        renames="nsenter --net=/proc/$$/ns/net rdma dev set mlx5_0 name home; rdma dev set mlx5_1 name away"
        pod nlprobe -m -x "$renames" sys_get | names 'home\\|away'"""
    assert run(script) == ["away"]


def test_a_move_cuts_off_an_open_umad_device(run):
    script = f"""{EXCLUSIVE}; ip netns attach host $$; exec 7<>/dev/infiniband/umad1
        try() {{ dd iflag=nonblock bs=512 count=1 2>&1 | head -n 1 | sed 's/.*: //'; }}
        try <&7; rdma dev set mlx5_1 netns pod; pod rdma dev set mlx5_1 netns host
        try <&7; try </dev/infiniband/umad1"""
    assert run(script) == ["Resource temporarily unavailable", "Input/output error", "Resource temporarily unavailable"]


def test_a_device_that_is_plugged_again_or_reset_is_the_hosts(run):
    script = f"""{EXCLUSIVE}; rdma dev set mlx5_1 netns pod; ip link set rail1 netns pod
        rdmasim ctl unplug mlx5_1; seen pod; rdmasim ctl plug mlx5_1; seen on
        rdma dev set mlx5_1 netns pod; ip link set rail1 netns pod; rdmasim ctl reset; seen on"""
    assert run(script) == [view("", ""), ALL, ALL]


def test_only_a_network_namespace_can_take_a_device(run):
    script = f"""{EXCLUSIVE}; : >/run/netns/file; ln -s /proc/self/ns/mnt /run/netns/mounts
        no rdma dev set mlx5_1 netns file; no rdma dev set mlx5_1 netns mounts; seen on"""
    assert run(script) == ["error: Invalid argument", "error: Invalid argument", ALL]


@pytest.mark.parametrize("transport, in_sysfs", [("trap", "mlx5_1"), ("fuse", "")])
def test_ip_netns_exec_mounts_a_sysfs_that_only_trap_reaches(run, transport, in_sysfs):
    script = f"""{EXCLUSIVE}; rdma dev set mlx5_1 netns pod; seen ip netns exec pod 2>/dev/null"""
    assert run(script, transport) == [f"mlx5_1|{in_sysfs}|||"]


@TRANSPORTS
def test_an_ordinary_user_moves_a_device_to_a_namespace_of_their_own(user, transport):
    need("ip", "rdma", "nsenter")
    (user.home / "host.yaml").write_text(HOST.format(count=2))
    script = f"""mount -t tmpfs none /run; {EXCLUSIVE}; rdma dev set mlx5_1 netns pod; seen on; seen pod
        ip netns delete pod; until_back /sys/class/infiniband/mlx5_1; seen on"""
    argv = "run", "--host", "host.yaml", "--transport", transport, "--", "unshare", "-Urmn", "sh", "-ec", PRELUDE + script
    output = user.call(user.program, *argv).stdout
    assert output.splitlines() == [view("mlx5_0", "rail0 rail1"), view("mlx5_1", ""), ALL]
