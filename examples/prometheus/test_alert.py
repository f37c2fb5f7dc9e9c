"""Test an alert rule from end to end: simulated host, node_exporter, Prometheus, rules.yml."""

import contextlib
import json
import os
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from pathlib import Path

HERE = Path(__file__).parent
RDMASIM = os.environ.get("RDMASIM", "rdmasim")
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))  # never through a proxy


@contextlib.contextmanager
def running(*argv):
    with subprocess.Popen(argv) as process:
        try:
            yield
        finally:
            process.terminate()


def eventually(condition):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):  # the server is still starting
            if result := condition():
                return result
        time.sleep(0.1)
    raise TimeoutError("gave up waiting")


def two_free_addresses():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return [f"127.0.0.1:{each.getsockname()[1]}" for each in (one, other)]


def test_the_alert_fires_for_the_flapping_link_alone(tmp_path):
    exporter, prometheus = two_free_addresses()
    host, config = tmp_path / "host.sock", tmp_path / "prometheus.yml"
    config.write_text(json.dumps({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(HERE / "rules.yml")],
        "scrape_configs": [{"job_name": "node", "static_configs": [{"targets": [exporter]}]}],
    }))

    def query(expression):
        with HTTP.open(f"http://{prometheus}/api/v1/query?query={urllib.parse.quote(expression)}") as reply:
            return [sample["metric"] for sample in json.load(reply)["data"]["result"]]

    with contextlib.ExitStack() as stack:
        stack.enter_context(running(
            RDMASIM, "serve", "--socket", host,
            "--host", "gpu-ib-8", "--clock", "manual", "--scenario", HERE / "flap.scenario"))
        eventually(host.exists)
        stack.enter_context(running(
            RDMASIM, "run", "--socket", host, "--", "prometheus-node-exporter",
            "--collector.disable-defaults", "--collector.infiniband", f"--web.listen-address={exporter}"))
        stack.enter_context(running(
            "prometheus", f"--config.file={config}", f"--storage.tsdb.path={tmp_path / 'data'}",
            f"--web.listen-address={prometheus}"))

        # The scenario waits for the manual clock, so Prometheus sees the healthy host first.
        eventually(lambda: len(query("node_infiniband_link_downed_total == 0")) == 8)
        assert query("ALERTS") == []

        subprocess.run([RDMASIM, "ctl", "--socket", host, "advance", "60s"], check=True)
        alerts = eventually(lambda: query('ALERTS{alertstate="firing"}'))
        assert [(alert["alertname"], alert["device"]) for alert in alerts] == [("InfinibandLinkFlapping", "mlx5_3")]
