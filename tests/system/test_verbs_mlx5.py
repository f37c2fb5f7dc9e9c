"""The stock mlx5 provider, and the tools and libraries above it, on InfiniBand and on RoCE."""

import re

import pytest
from pairs import ON_RDMA_CM, isolated, pair, pairs, with_pairs
from support import RDMASIM, call, need, rdmasim
from transport import build

IB = "--host", "gpu-ib-8"
ROCE = "--host", "gpu-roce-8"
ROCE_WITH_ADDRESSES = "--host", "gpu-node-roce"


def slow(value):
    return pytest.param(value, marks=pytest.mark.slow)


def between(tool, server="mlx5_1", client="mlx5_0"):
    """The two commands of a tool that takes its adapter from -d."""
    return f"{tool} -d {server}", f"{tool} -d {client} 127.0.0.1"


@pytest.fixture(scope="module")
def queues(tmp_path_factory):
    return build(tmp_path_factory.mktemp("queues"), "mlx5_queues", "-libverbs", "-pthread")


@pytest.mark.parametrize(
    "case", "wrap crowd domains resize overrun arming shared window timestamp datagram forked".split()
)
def test_queues_keep_their_rules(queues, case):
    rdmasim("run", *IB, "--", queues, case)


@pytest.mark.parametrize("host", [ROCE, ROCE_WITH_ADDRESSES], ids=["ipv6", "ipv4"])
def test_a_datagram_on_roce_shows_the_way_back(queues, host):
    rdmasim("run", *host, "--", queues, "datagram")


@pytest.mark.parametrize("setting", ["MLX5_CQE_SIZE=128", "MLX5_QP_SIGNATURE=1", "MLX5_SHUT_UP_BF=1"])
def test_the_providers_other_formats(queues, setting):
    rdmasim("run", *IB, "--", "env", setting, "sh", "-ec", f"{queues} resize; {queues} arming")


@pytest.mark.parametrize(
    "host, options, server",
    [(IB, "", "mlx5_1"), (IB, "-e -g 0", "mlx5_0"), (ROCE, "-e -g 1", "mlx5_1"), (ROCE, "-g 0", "mlx5_0")],
    ids=["ib", "ib-grh-events-loopback", "roce-v2-events", "roce-v1-loopback"],
)
def test_pingpongs_carry_checked_data(host, options, server):
    need("ibv_rc_pingpong")
    tools = [f"ibv_{kind}_pingpong -c -n 20 -s 1000 {options}" for kind in ("rc", "uc", "ud", "srq")]
    for outputs in pairs([between(tool, server) for tool in tools], *host):
        for output in outputs:
            assert "40000 bytes in" in output and "invalid data" not in output


def perftest_rows(output):
    """The size and the number of iterations of each row of results."""
    return [tuple(map(int, row)) for row in re.findall(r"^ (\d+) +(\d+) +\d+\.\d+", output, re.M)]


def test_ib_write_bw_with_its_defaults():
    need("ib_write_bw")
    assert perftest_rows(pair(*between("ib_write_bw"), *IB).client) == [(65536, 5000)]


def perftest(host, tools):
    need("ib_write_bw")
    commands = [between(f"{tool} -F -n 20") for tool in tools]
    for tool, outputs in zip(tools, pairs(commands, *host), strict=True):
        queue_pairs = 4 if "-q 4" in tool else 1
        assert [count for _, count in perftest_rows(outputs.client)] == [20 * queue_pairs], tool


def test_perftest_on_infiniband():
    perftest(IB, ["ib_read_bw -q 4", "ib_atomic_lat -A CMP_AND_SWAP", "ib_send_lat -e -c UD"])


def test_perftest_on_roce():
    perftest(ROCE_WITH_ADDRESSES, ["ib_write_lat -s 200 -I 200 -c UC", "ib_send_bw --use-srq"])


def test_perftest_connects_through_rdma_cm():
    """perftest listens a second time, and its client does not wait for that. The client makes a QP
    first, which takes a real adapter long enough, so it is delayed here."""
    need("ib_write_bw", "rdma")
    tool = "ib_write_bw -R -F -n 20"
    script = f"""rdmasim ctl delay mlx5_1 create_qp 250ms
    pair '{tool} -d mlx5_1' '{tool} -d mlx5_1 192.0.2.11' '{ON_RDMA_CM}'"""
    assert perftest_rows(with_pairs(script, *ROCE_WITH_ADDRESSES)) == [(65536, 20)] * 2


@pytest.mark.slow
@pytest.mark.parametrize("host", [IB, ROCE, ROCE_WITH_ADDRESSES], ids=lambda host: host[1])
def test_every_perftest(host):
    tools = [f"ib_{verb}_{kind}" for verb in ("write", "read", "send", "atomic") for kind in ("bw", "lat")]
    perftest(host, [*tools, "ib_send_bw -c UD", "ib_send_bw -c UC -e", "ib_write_bw --use_old_post_send -q 4"])


@pytest.mark.parametrize("host", [IB, slow(ROCE)], ids=lambda host: host[1])
def test_ucx_finds_its_transports(host):
    need("ucx_info")
    done = call(*isolated(RDMASIM, "run", *host, "--", "ucx_info", "-d"))
    assert not re.search("ERROR|WARN|failed", done.stdout + done.stderr)
    found = re.findall(r"Transport: (\w+)\n#\s+Device: mlx5_0:1", done.stdout)
    assert sorted(found) == ["rc_mlx5", "rc_verbs", "ud_mlx5", "ud_verbs"]


@pytest.mark.parametrize("host", [IB, slow(ROCE_WITH_ADDRESSES)], ids=lambda host: host[1])
def test_ucx_perftest(host):
    need("ucx_perftest")
    tests = [f"-x {transport} -t am_lat" for transport in ("rc_verbs", "rc_mlx5", "ud_verbs", "ud_mlx5")]
    commands = [
        ("ucx_perftest -d mlx5_1:1", f"ucx_perftest -d mlx5_0:1 {test} -n 20 -w 2 -f 127.0.0.1") for test in tests
    ]
    ucp = "env UCX_TLS=rc_x UCX_NET_DEVICES=mlx5_{}:1 ucx_perftest"
    commands.append((ucp.format(1), ucp.format(0) + " -t tag_bw -s 100000 -n 20 -w 2 -f 127.0.0.1"))
    for outputs in pairs(commands, *host):
        assert re.search(r"^\s+20\s+\d+\.\d+", outputs.client, re.M)
        assert not re.search("ERROR|WARN", "".join(outputs))


@pytest.mark.parametrize("protocol", [slow("ib"), "roce"])
def test_fi_pingpong_carries_checked_data(write, protocol):
    """libfabric needs an IP address for rdm, on InfiniBand too. Its msg and rdm clients name no
    source address, and so use the adapter that has the server's."""
    need("fi_pingpong")
    host = write("host.yaml", f"""
        devices:
          - model: connectx-7
            count: 2
            ports: [{{protocol: {protocol}, netdev: {{name: "rail%d", addresses: [192.0.2.10/24]}}}}]
    """)
    tool = "fi_pingpong -p verbs -c -I 10 -S 1000"
    commands = [
        (f"{tool} -e msg -d mlx5_0", f"{tool} -e msg -d mlx5_0 127.0.0.1"),
        (f"{tool} -e rdm -d mlx5_0", f"{tool} -e rdm -d mlx5_0 127.0.0.1"),
        (f"{tool} -e dgram -d mlx5_1-dgram", f"{tool} -e dgram -d mlx5_0-dgram 127.0.0.1"),
    ]
    for outputs in pairs(commands, "--host", host):
        for output in outputs:
            assert re.search(r"^1000 +10 +=10 ", output, re.M)
