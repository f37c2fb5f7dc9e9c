"""ethtool's counters in node_exporter, and the manual's alert rule in Prometheus."""

import contextlib
import json
import subprocess
import urllib.parse
import urllib.request

import pytest
from support import RDMASIM, ROOT, free_port, need, wait_for

RULES = ROOT / "examples/prometheus/pfc.yml"
PAUSED = "node_ethtool_received_prio3_pause_duration"
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextlib.contextmanager
def server(*argv):
    """Runs a program that takes --web.listen-address. Gives its address, and a function that gets a page."""
    address = f"127.0.0.1:{free_port()}"

    def try_to_get(path):
        assert process.poll() is None
        with contextlib.suppress(OSError), HTTP.open(f"http://{address}{path}") as reply:
            return reply.read().decode()

    with subprocess.Popen([*map(str, argv), f"--web.listen-address={address}"]) as process:
        try:
            yield address, lambda path: wait_for(lambda: try_to_get(path), path)
        finally:
            process.terminate()


def node_exporter(run_flags, *collectors):
    need("prometheus-node-exporter")
    flags = (f"--collector.{name}" for name in ("disable-defaults", *collectors))
    return server(RDMASIM, "run", *run_flags, "--", "prometheus-node-exporter", *flags)


@pytest.mark.parametrize("transport", ["fuse", "trap"])
def test_node_exporters_collectors_agree(transport):
    flags = ["--host", "gpu-node-roce", "--clock", "manual", "--transport", transport]
    for action in (
        "traffic rail1 rx=8Gb/s pause=30%",
        "advance 1s",
        "add rail2 ethtool/rx_crc_errors_phy 4",
        "add rail2 statistics/rx_bytes 900",
        "fail rail3 ethtool:STATS EIO",
        "link ens9f1np1 down",
    ):
        flags += "--do", action
    with node_exporter(flags, "ethtool", "netdev", "bonding", "infiniband") as (_, get):
        lines = [line.rpartition(" ") for line in get("/metrics").splitlines() if line.startswith("node_")]
    metrics = {name: float(value) for name, _, value in lines}

    def value(name, device):
        return metrics.get(f'{name}{{device="{device}"}}')

    assert [value(PAUSED, f"rail{n}") for n in range(4)] == [0, 300_000, 0, None]
    assert value("node_ethtool_received_vport_rdma_unicast_bytes", "rail1") == 1e9
    assert metrics['node_infiniband_port_data_received_bytes_total{device="mlx5_1",port="1"}'] == 1e9
    assert value("node_network_receive_bytes_total", "rail1") == 0
    assert value("node_ethtool_received_bytes_total", "rail2") == 900
    assert value("node_network_receive_bytes_total", "rail2") == 900
    assert value("node_ethtool_received_crc_errors_phy", "rail2") == 4
    assert value("node_network_receive_errs_total", "rail2") == 4
    assert value("node_ethtool_link_down_events_phy", "ens9f1np1") == 1
    assert metrics['node_bonding_active{master="bond0"}'] == 1
    assert any(name.startswith("node_ethtool_info") and '"rail3",driver="mlx5_core"' in name for name in metrics)


def test_the_manual_shows_the_rule():
    assert f"```yaml\n{RULES.read_text()}```" in (ROOT / "docs/ethtool.md").read_text()


@pytest.mark.slow
def test_the_alert_fires_in_a_pfc_storm_and_not_before(serve, tmp_path):
    need("prometheus")
    host = serve("--host", "gpu-node-roce", "--clock", "manual")
    config = tmp_path / "prometheus.yml"
    with node_exporter(["--socket", host.socket], "ethtool") as (exporter, _):
        config.write_text(json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(RULES)],
            "scrape_configs": [{"job_name": "node", "static_configs": [{"targets": [exporter]}]}],
        }))
        with server("prometheus", f"--config.file={config}", f"--storage.tsdb.path={tmp_path / 'data'}") as (_, get):

            def devices(query):
                samples = json.loads(get(f"/api/v1/query?query={urllib.parse.quote(query)}"))["data"]["result"]
                return [sample["metric"]["device"] for sample in samples]

            def last_evaluation():
                return json.loads(get("/api/v1/rules"))["data"]["groups"][0]["lastEvaluation"]

            wait_for(lambda: "rail3" in devices(f"{PAUSED} == 0"), "the first scrape")

            # Some pause is normal. Of two more evaluations, the second begins after the scrape that saw it.
            host.ctl("traffic", "rail*", "tx=80%", "pause=2%")
            host.ctl("advance", "60s")
            wait_for(lambda: len(devices(f"{PAUSED} > 0")) == 8, "a scrape with some pause")
            for _ in range(2):
                before = last_evaluation()
                wait_for(lambda: last_evaluation() != before, "an evaluation")
            assert devices("ALERTS") == []

            host.ctl("traffic", "rail3", "tx=80%", "pause=95%")
            host.ctl("advance", "60s")
            assert wait_for(lambda: devices('ALERTS{alertname="PfcStorm",alertstate="firing"}'), "the alert") == ["rail3"]
