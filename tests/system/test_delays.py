"""Under a delay on any operation, through any view, everyone else is served and the server sleeps."""

import re
import subprocess
import time

import pytest
from support import CLASS, PATIENCE, RDMASIM, need, rdmasim, wait_for
from transport import cpu_seconds, python_argv

HOST = """
    devices:
      - {model: connectx-8, name: slow}
      - {model: connectx-7, name: fast, ports: [{protocol: roce}]}
      - {model: connectx-3, name: slow_spare}
"""
PORT = f"{CLASS}/slow/ports/1"
OPTIONAL = "rdma statistic set link slow/1 optional-counters cc_rx_ce_pkts,cc_rx_cnp_pkts,cc_tx_cnp_pkts"
PLUG = f"{RDMASIM} ctl plug slow_spare"

# This iproute2 has no `rdma dev add`.
ADD_SUB_DEVICE = python_argv("""
    NEWDEV, DEV_INDEX, DEV_NAME, DEV_TYPE = 5 << 10 | 26, 1, 2, 99
    sock = open_socket()
    sock.send(request(NEWDEV, ACK, u32(DEV_INDEX, 0) + string(DEV_NAME, "smi") + struct.pack("HHB3x", 5, DEV_TYPE, 1)))
    assert struct.unpack_from("i", sock.recv(4096), 16) == (0,)
""")

USE_VERBS = python_argv("""
    from pyverbs import cq, device, mr, pd, qp
    context = device.Context(name="slow")
    domain, queue = pd.PD(context), cq.CQ(context, 1)
    region = mr.MR(domain, 8, 0)
    qp.QP(domain, qp.QPInitAttr(scq=queue, rcq=queue), qp.QPAttr())
""")

# An operation, and a command that needs it.
WAYS = [
    ("query_port", f"cat {PORT}/state"),
    ("query_port", "rdma link show slow/1"),
    ("query_port", "rdma link"),
    ("query_port", "ibstat slow"),
    ("query_port", PLUG),
    ("get_hw_stats", f"cat {PORT}/hw_counters/out_of_buffer"),
    ("get_hw_stats", "rdma statistic show link slow/1"),
    ("process_mad", f"cat {PORT}/counters/symbol_error"),
    ("process_mad", "perfquery -C slow -t 900000"),
    ("modify_hw_stat", OPTIONAL),
    ("modify_device", f"echo renamed >{CLASS}/slow/node_desc"),
    ("counter_alloc_stats", "rdma statistic qp bind link slow/1 lqpn 101"),
    ("counter_bind_qp", "rdma statistic qp bind link slow/1 lqpn 101"),
    ("counter_unbind_qp", "rdma statistic qp unbind link slow/1 cntn 2 lqpn 100"),
    ("counter_update_stats", "rdma statistic qp show link slow/1"),
    ("counter_update_stats", f"cat {PORT}/hw_counters/out_of_buffer"),
    ("fill_res_raw", "rdma -r resource show qp link slow/1"),
    ("add_sub_dev", ADD_SUB_DEVICE),
    ("alloc_hw_port_stats", PLUG),
    ("alloc_hw_device_stats", PLUG),
    ("open_device", "ibv_devinfo -d slow"),
    *((verb, USE_VERBS) for verb in ("alloc_pd", "reg_mr", "create_cq", "create_qp", "modify_qp")),
]

EVERYONE_ELSE = f"""
    cat slow/node_desc slow/fw_ver fast/ports/1/state fast/ports/1/counters/symbol_error
    cat fast/ports/1/hw_counters/out_of_buffer
    echo other >fast/node_desc
    rdma link show fast/1
    rdma statistic set link fast/1 optional-counters cc_rx_ce_pkts
    rdma dev set fast name faster && ls faster/ && rdma dev set faster name fast
    {RDMASIM} ctl link fast/1 down
    {RDMASIM} ctl status
"""


@pytest.fixture
def host(serve, write):
    need("rdma", "ibstat", "perfquery", "ibv_devinfo")
    served = serve("--host", write("host.yaml", HOST))
    served.ctl("unplug", "slow_spare")
    served.ctl("qp", "create", "slow/1", "RC", "count=2")
    served.ctl("set", "slow/1", "lifespan", "0")
    served.shell("rdma statistic qp bind link slow/1 lqpn 100")
    served.ctl("accesses", "--reset")
    return served


def start(host, command):
    argv = ["sh", "-c", command] if isinstance(command, str) else command
    return host.start(*argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def busy_share(host):
    """The share of some time in which the server runs. One that spins takes most of it."""
    started, used = time.monotonic(), cpu_seconds(host.process.pid)
    time.sleep(0.3)
    return (cpu_seconds(host.process.pid) - used) / (time.monotonic() - started)


def test_every_operation_that_takes_a_fault_has_a_way_here():
    listed = rdmasim("ctl", "--help").stdout.partition("(OP):")[2].partition("\n\n")[0].split()
    of_drivers = {name for name in listed if not name.startswith(("netlink:", "ethtool:"))}  # the others are in test_hits.py
    assert of_drivers == {operation for operation, _ in WAYS}


@pytest.mark.parametrize("operation, command", WAYS, ids=[f"{way[0]}-{i}" for i, way in enumerate(WAYS)])
def test_everyone_else_is_served_and_the_server_sleeps(host, operation, command):
    host.ctl("delay", "slow*", operation, "forever")
    with start(host, command) as waiter:
        try:
            wait_for(lambda: f"driver:{operation}" in host.ctl("accesses", "--all").stdout, operation)
            assert "4: ACTIVE" in host.shell(EVERYONE_ELSE)
            assert busy_share(host) < 0.2
            assert waiter.poll() is None, waiter.stdout.read()
        finally:
            host.ctl("delay", "slow*", operation, "off")
        output = waiter.communicate(timeout=PATIENCE)[0]
    assert waiter.returncode == 0, output
    assert re.search(f"driver:{operation} [1-9]", host.ctl("accesses", "--all").stdout)


def test_three_optional_counters_wait_three_delays(host):
    host.ctl("delay", "slow", "modify_hw_stat", "200ms")
    script = f"start=$(date +%s%N); {OPTIONAL}; echo $(($(date +%s%N) - start)); rdma statistic mode link slow/1"
    nanoseconds, mode = host.shell(script).splitlines()
    assert int(nanoseconds) >= 600_000_000
    assert mode.split()[-1] == "cc_rx_ce_pkts,cc_rx_cnp_pkts,cc_tx_cnp_pkts"


@pytest.mark.parametrize("operation, command, calls", [
    ("counter_update_stats", "rdma statistic qp show link slow/1", 3),
    ("counter_update_stats", "rdma statistic show link slow/1", 3),
    ("counter_update_stats", f"cat {PORT}/hw_counters/out_of_buffer", 3),
    ("counter_update_stats", "rdma statistic qp unbind link slow/1 cntn 2 lqpn 100", 1),
    ("fill_res_raw", "rdma -r resource show qp link slow/1", 5),
    ("alloc_hw_port_stats", PLUG, 2),
])
def test_each_call_of_an_operation_waits_its_own_delay(host, operation, command, calls):
    host.ctl("qp", "create", "slow/1", "RC")
    host.shell("for qp in 101 102; do rdma statistic qp bind link slow/1 lqpn $qp; done")
    host.ctl("delay", "slow*", operation, "100ms")
    script = f"start=$(date +%s%N); {command} >/dev/null; echo $(($(date +%s%N) - start))"
    assert int(host.shell(script)) >= calls * 100_000_000


def test_a_delayed_write_changes_nothing_and_its_writer_can_be_killed(host):
    before = host.shell("cat slow/node_desc")
    host.ctl("delay", "slow", "modify_device", "forever")
    with host.start("sh", "-c", f"echo renamed >{CLASS}/slow/node_desc") as writer:
        wait_for(lambda: "write:node_desc" in host.ctl("accesses", "--all").stdout)
        writer.terminate()
        assert writer.wait(PATIENCE) != 0
    host.ctl("delay", "slow", "modify_device", "off")
    assert host.shell("cat slow/node_desc") == before


@pytest.mark.parametrize("operation, command, message", [
    ("modify_device", f"echo renamed | tee {CLASS}/slow/node_desc", "Input/output error"),
    ("counter_alloc_stats", "rdma statistic qp bind link slow/1 lqpn 101", "Cannot allocate memory"),
    ("counter_bind_qp", "rdma statistic qp bind link slow/1 lqpn 101", "Cannot allocate memory"),
    ("counter_bind_qp", "rdma statistic qp bind link slow/1 lqpn 101 cntn 2", "Input/output error"),
    ("counter_unbind_qp", "rdma statistic qp unbind link slow/1 cntn 2 lqpn 100", "Input/output error"),
    ("fill_res_raw", "rdma -r resource show qp link slow/1", "Input/output error"),
])
def test_a_failed_operation_gives_the_errno_that_the_manual_says(host, operation, command, message):
    host.ctl("fail", "slow", operation, "EIO")
    assert message in host.shell(f"{{ {command}; }} 2>&1 || true")


def test_a_qp_counter_that_cannot_be_read_is_left_out_of_its_ports_total(host):
    host.ctl("qp", "add", "slow", "100", "out_of_buffer", "7")
    assert host.shell(f"cat {PORT}/hw_counters/out_of_buffer") == "7\n"
    host.ctl("fail", "slow", "counter_update_stats", "EIO")
    assert host.shell(f"cat {PORT}/hw_counters/out_of_buffer") == "0\n"
    assert "out_of_buffer 7" in host.shell("rdma statistic qp show link slow/1")


def test_a_datagram_that_is_delayed_past_its_time_out_comes_back_to_be_sent_again(host):
    host.ctl("delay", "slow", "process_mad", "forever")
    output = host.shell("perfquery -C slow -t 50 2>&1 || true")
    assert "_do_madrpc failed" in output and "recv failed" not in output
    assert "slow umad 3\n" in host.ctl("accesses").stdout
