"""librdmacm's own tools on simulated adapters, and a dialogue with rdma_cm that Linux has recorded."""

import sys
from shlex import quote

import pytest
from pairs import ON_RDMA_CM, PAIR_FUNCTION, isolated, pair, pairs, with_pairs
from support import CLASS, RDMASIM, ROOT, call, need, rdmasim
from transport import python

CM = ROOT / "tests/system/cm"
NEAR, FAR = "192.0.2.10", "192.0.2.11"
GIVE_IPOIB_ADDRESSES = f"ip address add {NEAR}/24 dev ib0; ip address add {FAR}/24 dev ib1\n"

# The host, what prepares it, the client's address, and the server's address and device.
FABRICS = {
    "rxe": (CM / "host.yaml", "", "192.0.2.7", "192.0.2.7", "rxe0"),
    "roce": ("gpu-node-roce", "", NEAR, FAR, "mlx5_1"),
    "infiniband": ("gpu-node-ib", GIVE_IPOIB_ADDRESSES, NEAR, FAR, "mlx5_1"),
}


@pytest.fixture(autouse=True)
def tools():
    need("rping", "rdma", "ip", "ib_write_bw")


def pair_line(server, client, ready=ON_RDMA_CM):
    return f"pair {quote(server)} {quote(client)} {quote(ready)}\n"


def test_commands_events_and_counters_are_those_of_the_real_kernel():
    printed = rdmasim("run", "--host", CM / "host.yaml", "--", sys.executable, CM / "dialogue.py").stdout
    assert printed.splitlines() == (CM / "rxe.txt").read_text().splitlines()


@pytest.mark.parametrize("fabric", FABRICS)
def test_tools_connect_by_address_and_move_data(fabric):
    host, prepare, near, far, device = FABRICS[fabric]
    printed = with_pairs(
        prepare
        + pair_line(f"rping -s -a {far} -C 3 -V", f"rping -c -I {near} -a {far} -C 3 -V -v")
        + pair_line("ucmatose -c 2 -C 2 -m", f"ucmatose -c 2 -C 2 -m -b {near} -s {far}")
        + pair_line("udaddy -C 2", f"udaddy -C 2 -b {near} -s {far}")
        + pair_line("rdma_server", f"rdma_client -s {far}"),
        "--host",
        host,
    )
    assert "ping data: rdma-ping-2: " in printed
    assert printed.count("return status 0") == 4
    assert "rdma_client: end 0" in printed and "rdma_server: end 0" in printed


@pytest.mark.slow
@pytest.mark.parametrize("fabric", FABRICS)
def test_multicast_and_perftest(fabric):
    host, prepare, near, far, device = FABRICS[fabric]
    perftest = f"ib_write_bw -F -R -n 5 -d {device}"
    printed = with_pairs(
        prepare
        + pair_line(f"mckey -m 239.1.1.1 -b {far}", f"mckey -s -m 239.1.1.1 -b {near}", "rdma resource show qp | grep -q mckey")
        # The client does not wait for the second listen of the server, but makes a QP first.
        + f"rdmasim ctl delay {device} create_qp 250ms\n"
        + pair_line(perftest, f"{perftest} {far}"),
        "--host",
        host,
    )
    assert printed.count("return status 0") == 2
    assert printed.count("BW average") == 2


@pytest.mark.slow
def test_perftest_goes_from_one_adapter_to_another_through_a_namespace():
    """perftest binds no source address, so in one namespace the server's adapter would serve both ends."""
    need("unshare", "nsenter")
    perftest = "ib_write_bw -F -R -n 5"
    printed = with_pairs(
        f"""
        unshare -n sleep infinity >/dev/null 2>&1 & holder=$!
        trap 'kill $holder' EXIT
        until [ $(cat /proc/$holder/comm) = sleep ]; do sleep 0.01; done
        ip link set rail0 netns $holder
        nsenter -t $holder -n sh -ec 'ip address add {NEAR}/24 dev rail0; ip link set rail0 up'
        rdmasim ctl delay mlx5_0 create_qp 250ms
        pair "{perftest} -d mlx5_1" "nsenter -t $holder -n {perftest} -d mlx5_0 {FAR}" "{ON_RDMA_CM}"
        cd {CLASS}
        grep . mlx5_[01]/ports/1/cm_?x_msgs/req mlx5_[01]/ports/1/hw_counters/rx_write_requests
        """,
        "--host",
        "gpu-node-roce",
    )
    assert [line for line in printed.splitlines() if "/ports/1/" in line and not line.endswith(":0")] == [
        "mlx5_0/ports/1/cm_tx_msgs/req:2",
        "mlx5_1/ports/1/cm_rx_msgs/req:2",
        "mlx5_1/ports/1/hw_counters/rx_write_requests:5",
    ]


def test_a_persistent_server_outlives_a_killed_client():
    printed = with_pairs(
        f"""
        port=/sys/class/infiniband/mlx5_1/ports/1
        ids() {{ rdma resource show cm_id link mlx5_1/1; }}
        rping -s -P -a {FAR} >/dev/null 2>&1 & server=$!
        trap 'kill $server' EXIT
        until {ON_RDMA_CM}; do sleep 0.01; done
        rping -c -I {NEAR} -a {FAR} >/dev/null 2>&1 & client=$!
        until [ $(cat $port/cm_rx_msgs/rtu) = 1 ]; do sleep 0.01; done
        rdma resource show cm_id | sed "s/ pid $client / pid CLIENT /"
        rdmasim ctl module unload rdma_ucm 2>&1 || true
        kill -KILL $client
        while ids | grep -q 'state CONNECT'; do sleep 0.01; done
        echo dreq $(cat $port/cm_rx_msgs/dreq)
        rping -c -I {NEAR} -a {FAR} -C 1 -V -v
        echo req $(cat $port/cm_rx_msgs/req)
        """,
        "--host",
        "gpu-node-roce",
    )
    [client] = [line for line in printed.splitlines() if "pid CLIENT" in line]
    for part in "link mlx5_0/1 ", " lqpn ", " state CONNECT ", f" src-addr {NEAR}:", f" dst-addr {FAR}:7174":
        assert part in client
    for part in "in use", "dreq 1\n", "rdma-ping-0", "req 2\n":
        assert part in printed


def test_a_wait_for_an_event_outlasts_a_close_by_another_thread():
    """rping ends like this, and would fail if its other thread got an error."""
    python("""
        from ibv import FLAGS, RDMA_CM, create_event_channel, wait_for_cm_event

        channel = create_event_channel()
        waiter = threading.Thread(target=wait_for_cm_event, args=[channel], daemon=True)
        waiter.start()
        while "seccomp" not in open(f"/proc/self/task/{waiter.native_id}/wchan").read():
            time.sleep(0.01)
        # The server takes calls in order, so each open comes after all that went before it.
        os.close(os.open("/dev/null", FLAGS))
        os.close(channel[0])
        for _ in range(3):
            os.close(os.open(RDMA_CM, FLAGS))
        waiter.join(0.1)
        assert waiter.is_alive()
        """)


def test_gids_serve_as_addresses():
    server, client = (f"ucmatose -f gid -P ib -C 2 {flag} $(cat {CLASS}/mlx5_1/ports/1/gids/0)" for flag in ("-b", "-s"))
    # rdma lists no id that has such an address, but counts it.
    outputs = pair(server, client, "--host", "gpu-node-ib", ready="rdma resource show | grep -q 'cm_id [1-9]'")
    assert "return status 0" in outputs.server and "return status 0" in outputs.client


def test_ipv6_and_a_bond():
    script = "ip address add 2001:db8::1/64 dev bond0\n"
    for address in "2001:db8::1", "198.51.100.10":
        script += pair_line("rping -s -a :: -C 1", f"rping -c -a {address} -C 1 -V -v")
    assert with_pairs(script, "--host", "gpu-node-roce").count("rdma-ping-0") == 2


def test_soft_roce_on_an_interface_of_the_machine():
    script = "ip address add 192.0.2.7/32 dev lo; exec \"$@\""
    inner = "rdma link add rxe0 type rxe netdev lo\n" + pair_line("rping -s -C 1", "rping -c -a 192.0.2.7 -C 1 -V -v")
    argv = isolated("sh", "-ec", script, "sh", RDMASIM, "run", "--", "sh", "-ec", PAIR_FUNCTION + inner)
    assert "rdma-ping-0" in call(*argv).stdout


def test_iwarp_connects_by_its_address_and_by_loopback(write):
    host = write("host.yaml", f"devices: [{{model: siw, ports: [{{netdev: {{addresses: [{NEAR}/24]}}}}]}}]")
    commands = [("ucmatose -C 0", f"ucmatose -C 0 -s {address}") for address in (NEAR, "127.0.0.1")]
    for outputs in pairs(commands, "--host", host, ready=ON_RDMA_CM):
        assert "return status 0" in outputs.server and "return status 0" in outputs.client


# The suite looks for an address in a device's PCI function, which a software device does not have.
SUITE_WITH_ADDRESS = """
import sys, unittest
folder = sys.argv.pop(1)
sys.path[:0] = [folder, f"{folder}/tests"]
import tests, tests.base
tests.parser.parse_args()
tests.base.RDMATestCase._get_ip_mac = lambda self, *where: self.args.append([*where, "192.0.2.7", None])
unittest.main("tests.test_rdmacm", argv=["suite"])
"""


@pytest.mark.slow
@pytest.mark.parametrize("device", ["rxe0", "mlx5_0"])
def test_rdma_cores_own_tests(device, write, tmp_path):
    port = "{protocol: roce, netdev: {addresses: [192.0.2.7/24]}}"
    host = CM / "host.yaml" if device == "rxe0" else write("host.yaml", f"devices: [{{model: connectx-7, ports: [{port}]}}]")
    call("/usr/bin/python3", ROOT / "tests/verbs/suite.py", "unpack", tmp_path)
    suite = ["/usr/bin/python3", "-c", SUITE_WITH_ADDRESS, tmp_path, "--dev", device]
    summary = rdmasim("run", "--host", host, "--", *suite).stderr
    assert "Ran 10 tests" in summary and summary.endswith("\nOK\n")
