"""Netdevs in /sys/class/net, as shell scripts and node_exporter meet them."""

import pytest
from support import free_port, need, rdmasim, shell

HOST = """
devices:
  - model: connectx-7
    count: 2
    ports: [{protocol: roce, netdev: {name: "rail%d", addresses: [192.0.2.10/24], statistics: {rx_dropped: 3}}}]
  - {model: connectx-7, ports: [{netdev: {name: ib0, up: false}}]}
  - {model: connectx-6-dx, bond: {name: bond0, legs: 2}}
"""
TRANSPORTS = pytest.mark.parametrize("transport", ["fuse", "trap"])


@pytest.fixture
def host(write):
    return write("host.yaml", HOST)


def lines(script, host, *flags):
    return shell(f"cd /sys/class/net\n{script}", "--host", host, *flags).splitlines()


def metrics(host, actions, *collectors):
    need("prometheus-node-exporter", "curl")
    address = f"127.0.0.1:{free_port()}"
    flags = " ".join(f"--collector.{name}" for name in collectors)
    script = f"""
        {actions}
        prometheus-node-exporter --web.listen-address {address} --collector.disable-defaults {flags} 2>/dev/null &
        curl -s --retry 60 --retry-connrefused --retry-delay 1 {address}/metrics
        kill $!
    """
    found = (line.rpartition(" ") for line in lines(script, host) if not line.startswith("#"))
    return {name: float(value) for name, _, value in found}


@TRANSPORTS
def test_a_write_to_flags_takes_the_rdma_port_down_and_up(host, transport):
    script = """
        state=/sys/class/infiniband/mlx5_0/ports/1/state
        echo 0x1002 >rail0/flags; cat $state rail0/operstate
        echo 0x1003 >rail0/flags; cat $state rail0/carrier_changes
    """
    assert lines(script, host, "--transport", transport) == ["1: DOWN", "down", "4: ACTIVE", "3"]


@pytest.mark.parametrize(
    "path, value, error",
    [
        ("rail0/mtu", "abc", "Invalid argument"),
        ("rail0/mtu", "9979", "Invalid argument"),
        ("rail0/tx_queue_len", "-1", "Invalid argument"),
        ("rail0/tx_queue_len", "4294967296", "Numerical result out of range"),
        ("rail0/carrier", "0", "Operation not supported"),
        ("ib0/mode", "connected", "Invalid argument"),
        ("bond0/mtu", "10000", "Invalid argument"),
    ],
)
def test_a_wrong_write_gets_the_kernels_errno_and_changes_nothing(host, path, value, error):
    before, message, after = lines(f"cat {path}; ! /bin/echo {value} 2>&1 >{path}; cat {path}", host)
    assert message.endswith(error)
    assert after == before


def test_a_bond_hands_its_mtu_and_address_to_its_legs(host):
    script = "echo 9000 >bond0/mtu; cat bond0/lower_*/mtu; cat bond0/address bond0/lower_*/address | uniq | wc -l"
    assert lines(script, host) == ["9000", "9000", "1"]


@TRANSPORTS
def test_a_bond_is_up_until_its_last_leg_is_down(host, transport):
    script = """
        show() { echo $(cat bond0/speed bond0/bonding/mii_status /sys/class/infiniband/mlx5_bond_0/ports/1/state); }
        show
        for leg in $(cat bond0/bonding/slaves); do rdmasim ctl link $leg down; show; done
        rdmasim ctl link mlx5_bond_0/1 up; show
        cat $leg/master/lower_$leg/bonding_slave/link_failure_count
    """
    assert lines(script, host, "--transport", transport) == [
        "200000 up 4: ACTIVE",
        "100000 up 4: ACTIVE",
        "-1 down 1: DOWN",
        "200000 up 4: ACTIVE",
        "1",
    ]


def test_ipoib_on_mlx5_is_not_named_in_rdma_link(host):
    need("rdma")
    links = rdmasim("run", "--host", host, "--", "rdma", "link").stdout
    assert "netdev rail1" in links
    assert "ib0" not in links


def test_node_exporter_reports_netdevs_and_bonds(host):
    actions = "rdmasim ctl link $(cut -d' ' -f1 bond0/bonding/slaves) down; rdmasim ctl add rail1 statistics/rx_dropped 4"
    values = metrics(host, actions, "netdev", "netdev.device-exclude=", "netclass", "bonding")
    assert values['node_network_receive_drop_total{device="rail0"}'] == 3
    assert values['node_network_receive_drop_total{device="rail1"}'] == 7
    assert 'node_network_receive_drop_total{device="lo"}' in values
    assert values['node_network_up{device="ib0"}'] == 0
    assert values['node_network_speed_bytes{device="rail0"}'] == 50e9
    assert values['node_bonding_slaves{master="bond0"}'] == 2
    assert values['node_bonding_active{master="bond0"}'] == 1


def test_get_shows_the_keys_that_set_takes(host):
    script = """
        rdmasim ctl set rail1 netdev/mtu 4200; rdmasim ctl get 'rail*' netdev/mtu
        rdmasim ctl get ib0 netdev/up; rdmasim ctl get mlx5_0/1 netdev/name
    """
    assert lines(script, host) == ["rail0 1500", "rail1 4200", "false", "rail0"]
