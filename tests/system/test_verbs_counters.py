"""What real programs send counts exactly, in every view."""

import json
import re

import pytest
from pairs import with_pairs
from support import CLASS, need, shell, wait_for
from transport import build

ROCE = "devices: [{model: connectx-7, count: 2, firmware: {rdma_counters: true}, ports: [{protocol: roce}]}]"
RXE = "devices: [{model: rxe, count: 2}]"
PLANES = "devices: [{model: connectx-8, smi_device: smi0}]"
MARK = "==== counters"


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return build(tmp_path_factory.mktemp("work"), "work", "-libverbs")


@pytest.fixture
def host(tmp_path):
    def write(text):
        (tmp_path / "host.yaml").write_text(text)
        return "--host", tmp_path / "host.yaml"

    return write


def show(*folders):
    """A script that prints the counters in those folders of the class directory."""
    return f"\necho '{MARK}'; cd {CLASS}; grep -rH '' {' '.join(folders)}\n"


def moved(output):
    """The counters that show() has printed and that are not 0, by device and name."""
    found = re.findall(r"^(\w+)/\S*/(\w+):(\d+)$", output.split(MARK)[1], re.M)
    return {(device, name): int(value) for device, name, value in found if int(value) and name != "lifespan"}


def one_way(sender, receiver, packets, size):
    return {
        (sender, "port_xmit_data"): size // 4,
        (sender, "port_xmit_packets"): packets,
        (sender, "unicast_xmit_packets"): packets,
        (receiver, "port_rcv_data"): size // 4,
        (receiver, "port_rcv_packets"): packets,
        (receiver, "unicast_rcv_packets"): packets,
    }


def perftest(tool, flags):
    need(tool)
    return f"pair '{tool} -F -d mlx5_1 {flags}' '{tool} -F -d mlx5_0 {flags} 127.0.0.1'\n"


BOTH = show("mlx5_[01]/ports/1/counters", "mlx5_[01]/ports/1/hw_counters")


@pytest.mark.parametrize("clock", ["real", "manual"])
def test_writes_count_their_bytes_their_packets_and_once_as_requests(clock):
    need("perfquery")
    script = perftest("ib_write_bw", "-n 20 -s 600000 -m 2048") + "perfquery -x -C mlx5_1" + BOTH
    output = with_pairs(script, "--host", "gpu-ib-8", "--clock", clock)
    assert moved(output) == one_way("mlx5_0", "mlx5_1", 20 * 293, 20 * 600000) | {("mlx5_1", "rx_write_requests"): 20}
    assert re.search(r"^PortRcvData:\.+3000000$", output, re.M)


@pytest.mark.parametrize(
    "tool, flags, counter, packets, size",
    [("ib_read_bw", "-s 5000 -m 1024", "rx_read_requests", 5, 5000), ("ib_atomic_bw", "", "rx_atomic_requests", 1, 8)],
)
def test_what_a_request_fetches_counts_in_the_other_direction(tool, flags, counter, packets, size):
    output = with_pairs(perftest(tool, f"-n 30 {flags}") + BOTH, "--host", "gpu-ib-8")
    expected = one_way("mlx5_0", "mlx5_1", 30, 0) | one_way("mlx5_1", "mlx5_0", 30 * packets, 30 * size)
    assert moved(output) == {key: value for key, value in expected.items() if value} | {("mlx5_1", counter): 30}


def test_datagrams_count_both_ways():
    need("ibv_ud_pingpong")
    tool = "ibv_ud_pingpong -e -n 25 -s 1000"
    output = with_pairs(f"pair '{tool} -d mlx5_1' '{tool} -d mlx5_0 127.0.0.1'" + BOTH, "--host", "gpu-ib-8")
    assert moved(output) == one_way("mlx5_0", "mlx5_1", 25, 25000) | one_way("mlx5_1", "mlx5_0", 25, 25000)


def test_ethtool_the_optional_counters_and_the_qp_s_own_counter_follow(work, host):
    need("rdma", "ethtool")
    script = f"""
        rdma statistic set link mlx5_1/1 optional-counters rdma_rx_packets,rdma_rx_bytes
        {work} mlx5_0 mlx5_1 write >/dev/null
        {work} mlx5_0 mlx5_1 write 'rdma statistic qp bind link mlx5_1/1 lqpn $RECEIVER_QPN &&
            rdmasim ctl qp create mlx5_1/1 RC:user >$TMPDIR/qpn &&
            rdma statistic qp bind link mlx5_1/1 lqpn $(cat $TMPDIR/qpn) cntn 2' >/dev/null
        rdma -j statistic qp show link mlx5_1/1
        rdma -j statistic show link mlx5_1/1
        ethtool -S $(ls mlx5_1/device/net)
    """
    flags = host(ROCE)
    of_qp, of_port, ethtool = shell(f"export TMPDIR={flags[1].parent}" + script, *flags).split("\n", 2)
    names = "rx_write_requests", "rdma_rx_packets", "rdma_rx_bytes"
    assert [json.loads(of_qp)[0][name] for name in names] == [3, 9, 7500]
    assert [json.loads(of_port)[0][name] for name in names] == [6, 18, 15000]
    statistics = {name: int(value) for name, value in re.findall(r"(\w+): (\d+)", ethtool)}
    assert statistics["rx_vport_rdma_unicast_bytes"] == 15000
    assert statistics["rx_packets_phy"] == statistics["rx_prio0_packets"] == 18
    assert statistics["rx_bytes_phy"] == 15000 + 18 * 4


def test_a_bond_deals_a_program_s_packets_to_its_legs(work):
    script = f"""
        {work} mlx5_bond_0 mlx5_bond_0 write >/dev/null
        for leg in $(cat /sys/class/net/bond0/bonding/slaves); do rdmasim ctl get $leg ethtool/rx_packets_phy; done
    """
    assert sorted(shell(script, "--host", "gpu-node-roce").split()) == ["4", "5"]


def test_planes_share_a_program_s_packets(work, host):
    script = f"{work} mlx5_0 mlx5_0 write >/dev/null; rdmasim ctl get 'smi*/*' counters/port_rcv_packets"
    assert sorted(re.findall(r" (\d+)$", shell(script, *host(PLANES)), re.M)) == ["2", "2", "2", "3"]


def test_each_try_with_a_wrong_p_key_is_a_violation(work):
    need("ibv_devinfo", "smpquery")
    script = f"{work} mlx5_0 mlx5_1 write; ibv_devinfo -v -d mlx5_1; smpquery -C mlx5_1 -D portinfo 0"
    output = shell(script, "--host", "gpu-ib-8", "--do", "set mlx5_1/1 pkeys/0 0x8001")
    assert re.search(r"bad_pkey_cntr:\s+0x3$", output, re.M)
    assert re.search(r"PkeyViolations:\.+3$", output, re.M)


FLUSHED = {("mlx5_0", "req_cqe_error"): 3, ("mlx5_0", "req_cqe_flush_error"): 2}
ON_MLX5 = {
    "not-ready": {
        ("mlx5_1", "out_of_buffer"): 5,
        ("mlx5_0", "rnr_nak_retry_err"): 5,
        ("mlx5_0", "req_rnr_retries_exceeded"): 1,
    },
    "no-answer": {("mlx5_0", "local_ack_timeout_err"): 2, ("mlx5_0", "req_transport_retries_exceeded"): 1},
    "bad-key": {("mlx5_0", "req_remote_access_errors"): 1, ("mlx5_1", "resp_remote_access_errors"): 1},
    "too-long": {
        ("mlx5_0", "req_remote_invalid_request"): 1,
        ("mlx5_1", "resp_local_length_error"): 1,
        ("mlx5_1", "resp_cqe_error"): 3,
        ("mlx5_1", "resp_cqe_flush_error"): 2,
    },
}


@pytest.mark.parametrize("case", ON_MLX5)
def test_an_error_moves_the_counters_of_mlx5(work, case):
    assert moved(shell(f"{work} mlx5_0 mlx5_1 {case}" + BOTH, "--host", "gpu-ib-8")) == FLUSHED | ON_MLX5[case]


# Linux 6.12 gives these numbers too. It also counts acknowledgements, and what is sent in vain.
PACKETS = {("rxe0", "sent_pkts"): 9, ("rxe1", "rcvd_pkts"): 9}
ON_RXE = {
    "send": PACKETS | {("rxe0", "rdma_sends"): 3, ("rxe1", "rdma_recvs"): 3},
    "immediate": PACKETS | {("rxe1", "rdma_recvs"): 3},
    "not-ready": {("rxe0", "rcvd_rnr_err"): 5, ("rxe1", "send_rnr_err"): 5, ("rxe0", "retry_rnr_exceeded_err"): 1},
    "no-answer": {("rxe0", "completer_retry_err"): 2, ("rxe0", "retry_exceeded_err"): 1},
}


@pytest.mark.parametrize("case", ON_RXE)
def test_the_counters_of_rxe(work, host, case):
    assert moved(shell(f"{work} rxe0 rxe1 {case}" + show("*/ports/1/hw_counters"), *host(RXE))) == ON_RXE[case]


def test_plain_files_catch_up(work, serve, tmp_path):
    served = serve("--host", "gpu-ib-8", "--plain", tmp_path / "plain")
    counter = tmp_path / "plain/sys/class/infiniband/mlx5_1/ports/1/counters/port_rcv_packets"
    served.shell(f"{work} mlx5_0 mlx5_1 write")
    wait_for(lambda: counter.read_text() == "9\n", "the plain file")


@pytest.mark.slow
def test_a_reader_is_served_in_the_middle_of_a_message():
    need("ib_write_bw")
    size = 64 << 20
    tool = f"ib_write_bw -F -s {size} -n 10 -t 1"
    script = f"""
        while :; do cat /sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data; done & reader=$!
        pair '{tool} -d mlx5_1' '{tool} -d mlx5_0 127.0.0.1' >/dev/null
        kill $reader
    """
    sent = [4 * int(words) for words in with_pairs(script, "--host", "gpu-ib-8").split()]
    assert any(count % size for count in sent)
