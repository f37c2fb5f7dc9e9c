"""Test an exporter against faults. Copy this file, and change EXPORTER to start your own."""

import os
import socket
import subprocess
import time
import urllib.request

import pytest

RDMASIM = os.environ.get("RDMASIM", "rdmasim")
EXPORTER = "prometheus-node-exporter --collector.disable-defaults --collector.infiniband --web.listen-address={}"
# --strict judges only a command that exits with 0, so this shell does that when it is told to stop.
UNTIL_STOPPED = ["sh", "-c", '"$@" & trap "kill $!" TERM; wait; wait', "sh"]
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))  # never through a proxy


class Node:
    """A simulated host, and the exporter that runs on it."""

    def __init__(self, control_socket, address):
        self.control_socket, self.address = control_socket, address

    def ctl(self, action):
        """The action has taken effect when this returns, so a test never has to sleep."""
        subprocess.run([RDMASIM, "ctl", "--socket", self.control_socket, *action.split()], check=True)

    def scrape(self):
        with HTTP.open(f"http://{self.address}/metrics", timeout=60) as reply:
            samples = [line.rsplit(" ", 1) for line in reply.read().decode().splitlines() if line[0] != "#"]
        return {series: float(value) for series, value in samples}


def wait_until_ready(process, probe):
    deadline = time.monotonic() + 60
    while True:
        try:
            return probe()
        except OSError:
            assert process.poll() is None and time.monotonic() < deadline, f"{process.args} did not start"
            time.sleep(0.02)


@pytest.fixture
def start():
    """start(ARGV...) starts a process, which is stopped when the test ends."""
    processes = []
    yield lambda *argv: processes.append(subprocess.Popen(argv)) or processes[-1]
    for process in reversed(processes):
        process.terminate()
        process.wait()


@pytest.fixture
def node(start, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        node = Node(tmp_path / "host.sock", f"127.0.0.1:{unused.getsockname()[1]}")

    # On a manual clock, time passes only on `advance`, so every total is exact.
    host = start(RDMASIM, "serve", "--host", "gpu-ib-8", "--clock", "manual", "--socket", node.control_socket)
    wait_until_ready(host, node.control_socket.stat)
    command = [*UNTIL_STOPPED, *EXPORTER.format(node.address).split()]
    exporter = start(RDMASIM, "run", "--strict", "--socket", node.control_socket, "--", *command)
    wait_until_ready(exporter, node.scrape)
    yield node

    # A test whose fault the exporter never met has shown nothing. rdmasim names it on stderr.
    exporter.terminate()
    assert exporter.wait() == 0, "a fault was never hit"


def test_a_link_that_goes_down_is_reported(node):
    node.ctl("link mlx5_3/1 down")
    metrics = node.scrape()
    assert metrics['node_infiniband_state_id{device="mlx5_3",port="1"}'] == 1
    assert metrics['node_infiniband_link_downed_total{device="mlx5_3",port="1"}'] == 1
    assert metrics['node_infiniband_state_id{device="mlx5_4",port="1"}'] == 4


def test_traffic_is_reported_in_bytes(node):
    node.ctl("traffic mlx5_0/1 tx=100Gb/s")
    node.ctl("advance 8s")
    assert node.scrape()['node_infiniband_port_data_transmitted_bytes_total{device="mlx5_0",port="1"}'] == 100e9


def test_a_failed_read_is_admitted_and_recovered_from(node):
    success = 'node_scrape_collector_success{collector="infiniband"}'
    node.ctl("file mlx5_3/1 counters/symbol_error error EIO")
    assert node.scrape()[success] == 0
    node.ctl("file mlx5_3/1 counters/symbol_error off")
    assert node.scrape()[success] == 1


def test_one_bad_read_spoils_only_one_scrape(node):
    node.ctl("file mlx5_3/1 rate error EINVAL after=1 times=1")
    assert [node.scrape()['node_scrape_collector_success{collector="infiniband"}'] for _ in range(3)] == [1, 0, 1]
