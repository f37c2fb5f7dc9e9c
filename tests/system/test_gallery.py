"""Each field failure of examples/gallery, as real tools meet it."""

import contextlib
import json
import re
import signal
import subprocess
import sys
import urllib.request

import pytest
from support import PATIENCE, RDMASIM, ROOT, call, free_port, need, rdmasim, wait_for

GALLERY = ROOT / "examples/gallery"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
COLLECTOR_WORKS = 'node_scrape_collector_success{collector="infiniband"}'


def flags_of(number):
    """The options for entry N, on a manual clock. A scenario alone is for gpu-ib-8."""
    files = {path.suffix: path for path in GALLERY.glob(f"{number:02}-*")}
    scenario = ["--scenario", files[".scenario"]] if ".scenario" in files else []
    return "--clock", "manual", "--host", files.get(".yaml", "gpu-ib-8"), *scenario


@pytest.fixture
def exhibit(serve):
    """exhibit(N) serves entry N."""
    need("rdma", "ibstat", "ibstatus", "perfquery")
    return lambda number: serve(*flags_of(number))


@contextlib.contextmanager
def running(host, *argv, **options):
    need(argv[0])
    process = host.start(*argv, stdin=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(PATIENCE)


def fetch(process, port, path):
    def answer():
        assert process.poll() is None
        with contextlib.suppress(OSError), DIRECT.open(f"http://127.0.0.1:{port}{path}", timeout=PATIENCE) as reply:
            return reply.read().decode()

    return wait_for(answer, path)


def node_exporter(host):
    """One scrape, as {series: value}."""
    port = free_port()
    flags = "--collector.disable-defaults", "--collector.infiniband", f"--web.listen-address=127.0.0.1:{port}"
    with running(host, "prometheus-node-exporter", *flags) as process:
        lines = fetch(process, port, "/metrics").splitlines()
    return {line.rpartition(" ")[0]: float(line.split()[-1]) for line in lines if line.startswith("node_")}


def series(name, device):
    return f'node_infiniband_{name}{{device="{device}",port="1"}}'


def collectd(host, folder):
    """One whole round, as {"DEV:PORT/TYPE": values}."""
    config = folder / "collectd.conf"
    config.write_text(
        f'Hostname "node"\nFQDNLookup false\nBaseDir "{folder}"\nInterval 0.2\nWriteThreads 1\n'
        "LoadPlugin infiniband\nLoadPlugin csv\n"
        f'<Plugin csv>\nDataDir "{folder}/csv"\n</Plugin>\n'
    )

    def rows():
        return {path: path.read_text().splitlines()[1:] for path in folder.glob("csv/node/*/*")}

    with running(host, "collectd", "-f", "-C", config):
        wait_for(lambda: any(len(lines) > 1 for lines in rows().values()), "collectd's second round")
    return {
        f"{path.parent.name.removeprefix('infiniband-')}/{path.name[: -len('-YYYY-MM-DD')]}": [
            float(value) for value in lines[0].split(",")[1:]
        ]
        for path, lines in rows().items()
        if lines
    }


NETDATA_CONFIG = """\
[global]
run as user = root
process scheduling policy = keep
OOM score = keep
[directories]
{directories}
lock = /tmp/lock
[db]
mode = ram
[web]
bind to = 127.0.0.1:{port}
[health]
enabled = no
[registry]
enabled = no
[ml]
enabled = no
[statsd]
enabled = no
[plugins]
enable running new plugins = no
{plugins}
"""


@contextlib.contextmanager
def netdata(host, folder):
    """Gives a function that returns the InfiniBand charts, as {chart: {dimension: value}}.

    Netdata gets the folder as its /tmp, where its command socket has a fixed name, and as each of
    its directories, so it finds no plugin or script to run.
    """
    need("netdata")
    port = free_port()
    directories = "config", "stock config", "log", "web", "cache", "lib", "home", "plugins"
    plugins = "timex", "idlejitter", "netdata monitoring", "tc", "diskspace", "cgroups", "statsd"
    (folder / "lock").mkdir()  # of its own, since netdata empties it
    (folder / ".opt-out-from-anonymous-statistics").touch()
    (folder / "netdata.conf").write_text(
        NETDATA_CONFIG.format(
            port=port,
            directories="\n".join(f"{name} = /tmp" for name in directories),
            plugins="\n".join(f"{name} = no" for name in plugins),
        )
    )
    script = 'mount --bind "$0" /tmp && DO_NOT_TRACK=1 exec netdata -D -c /tmp/netdata.conf'

    def charts():
        everything = json.loads(fetch(process, port, "/api/v1/allmetrics?format=json"))
        return {
            name.removeprefix("Infiniband."): {key: each["value"] for key, each in chart["dimensions"].items()}
            for name, chart in everything.items()
            if name.startswith("Infiniband.")
        }

    with running(host, "unshare", "-rm", "sh", "-c", script, folder) as process:
        yield charts


def rdma(host, words):
    return json.loads(host.shell(f"rdma -j {words}"))


def perfquery(host, device):
    fields = re.findall(r"^(\w+):\.+(\d+)$", host.shell(f"perfquery -C {device} -P 1"), re.M)
    return {name: int(value) for name, value in fields}


def test_the_manual_lists_every_file():
    listed = set(re.findall(r"\.\./examples/gallery/([\w.-]+)", (ROOT / "docs/gallery.md").read_text()))
    assert listed == {path.name for path in GALLERY.iterdir()}
    assert {int(name[:2]) for name in listed} == set(range(1, 13))


def test_strict_passes_a_tool_that_meets_the_faults_and_no_other():
    need("ibstatus")
    statuses = {n: rdmasim("run", "--strict", *flags_of(n), "--", "true", status=None).returncode for n in range(1, 13)}
    assert statuses == {n: 125 if n in (1, 2, 3, 11) else 0 for n in range(1, 13)}
    rdmasim("run", "--strict", *flags_of(1), "--", "ibstatus")


def test_the_pytest_example_fails_a_test_whose_fault_is_never_hit(tmp_path, monkeypatch):
    need("prometheus-node-exporter")
    monkeypatch.setenv("RDMASIM", RDMASIM)
    example = (ROOT / "examples/pytest/test_exporter.py").read_text()
    (tmp_path / "test_copy.py").write_text(
        f'{example}\n\ndef test_idle(node):\n    node.ctl("file mlx5_0/1 pkeys/0 error EIO")\n    node.scrape()\n'
    )
    report = call(sys.executable, "-m", "pytest", "-k", "test_idle", "test_copy.py", cwd=tmp_path, status=1).stdout
    assert "a fault was never hit" in report and "  file mlx5_0/1 pkeys/0 error EIO" in report


def test_one_unreadable_rate_costs_node_exporter_every_adapter(exhibit):
    host = exhibit(1)
    rates = re.findall(r"rate:\s+(.*)", host.shell("ibstatus"))
    assert rates == ["400 Gb/sec (4X NDR)", "unknown", "400 Gb/sec (4X NDR)"]
    assert "'mlx5_1' failed: Invalid argument" in host.shell("! ibstat 2>&1")
    metrics = node_exporter(host)
    assert metrics[COLLECTOR_WORKS] == 0
    assert series("state_id", "mlx5_0") not in metrics

    host.ctl("file", "mlx5_1/1", "rate", "off")
    assert node_exporter(host)[series("rate_bytes_per_second", "mlx5_1")] == 400e9 / 8


def test_counters_without_a_pma_are_left_out(exhibit):
    host = exhibit(2)
    assert host.shell("cat mlx5_0/ports/1/counters/* | sort -u") == "N/A (no PMA)\n"
    metrics = node_exporter(host)
    assert metrics[series("state_id", "mlx5_0")] == 4
    assert series("port_data_received_bytes_total", "mlx5_0") not in metrics
    assert series("port_data_received_bytes_total", "mlx5_1") in metrics


def test_a_restricted_port_has_data_counters_alone(exhibit):
    host = exhibit(3)
    host.ctl("advance", "2s")
    metrics = node_exporter(host)
    assert metrics[series("port_data_transmitted_bytes_total", "mlx5_0")] == 2 * 100e9 / 8
    assert not [name for name in metrics if "error" in name or "downed" in name]


def test_irdma_has_a_state_but_no_counters(exhibit, tmp_path):
    host = exhibit(4)
    values = collectd(host, tmp_path)
    assert values["mlx5_0:1/ib_state"] == values["irdma0:1/ib_state"] == [4]
    assert "mlx5_0:1/ib_octets" in values and "irdma0:1/ib_octets" not in values


def test_irdma_costs_an_old_node_exporter_every_adapter(exhibit):
    host = exhibit(4)
    metrics = node_exporter(host)
    old = any(re.match(r'node_exporter_build_info.*,version="1\.[0-5]\.', name) for name in metrics)
    assert not old or metrics[COLLECTOR_WORKS] == 0
    host.ctl("unplug", "irdma0")
    assert node_exporter(host)[series("state_id", "mlx5_0")] == 4


def test_efa_counts_traffic_only_in_hw_counters(exhibit):
    host = exhibit(5)
    host.ctl("advance", "1s")
    (port,) = rdma(host, "statistic show")
    assert (port["tx_bytes"], port["rx_bytes"]) == (80e9 / 8, 40e9 / 8)
    assert re.search(r"link_layer:\s+Unknown", host.shell("ibstatus"))
    assert host.shell("ibstat") == ""
    assert "counters" not in host.shell("ls efa_0/ports/1").split()


def test_basic_counters_stop_at_their_maximum(exhibit):
    host = exhibit(6)
    host.ctl("advance", "3s")
    assert perfquery(host, "mlx4_0")["PortXmitData"] == 3 * 40e9 / 8 / 4
    host.ctl("advance", "1s")
    host.ctl("add", "mlx4_0/1", "counters/symbol_error", "1")
    counters = perfquery(host, "mlx4_0")
    assert counters["PortXmitData"] == counters["PortRcvData"] == 2**32 - 1
    assert (counters["SymbolErrorCounter"], counters["LinkDownedCounter"]) == (65535, 255)


@pytest.mark.slow
def test_netdata_sees_packets_but_no_bytes_on_a_saturated_port(exhibit, tmp_path):
    host = exhibit(6)
    host.ctl("advance", "4s")

    def charts_with_packets():
        host.ctl("advance", "100ms")
        now = charts()
        return now.get("ib_cntpackets_mlx4_0-1", {}).get("Received") and now

    with netdata(host, tmp_path) as charts:
        assert wait_for(charts_with_packets, "packets")["ib_cntbytes_mlx4_0-1"]["Received"] == 0


def test_the_default_gid_of_a_sparse_table_is_zero(exhibit):
    host = exhibit(7)
    assert re.search(r"default gid:\s+0000(:0000){7}\n", host.shell("ibstatus"))
    assert "Port GUID: 0x0000000000000000" in host.shell("ibstat")
    assert host.shell("cd mlx5_0/ports/1; grep -l c000:0207 gids/*").split() == ["gids/4", "gids/5"]
    assert "Invalid argument" in host.shell("! cat mlx5_0/ports/1/gid_attrs/types/0 2>&1")


def test_only_the_last_of_twelve_ports_is_up(exhibit, tmp_path):
    host = exhibit(8)
    assert [link["state"] for link in rdma(host, "link")] == ["DOWN"] * 11 + ["ACTIVE"]
    values = collectd(host, tmp_path)
    assert (values["mlx5_0:1/ib_state"], values["mlx5_0:12/ib_state"]) == ([1], [4])
    assert "stat of IB device 'mlx5_0' failed" in host.shell("! ibstat 2>&1")


def test_a_flapping_link_comes_back_narrower(exhibit):
    host = exhibit(9)
    states = []
    for _ in range(7):
        host.ctl("advance", "1s")
        states.append(rdma(host, "link show mlx5_3/1")[0]["state"])
    assert states == ["ACTIVE", "DOWN", "ACTIVE", "ACTIVE", "DOWN", "INIT", "ACTIVE"]
    assert "Rate: 100\n" in host.shell("ibstat mlx5_3")
    assert perfquery(host, "mlx5_3")["LinkDownedCounter"] == 2
    assert perfquery(host, "mlx5_4")["LinkDownedCounter"] == 0


def test_a_vanished_adapter_returns_with_a_new_index(exhibit):
    host = exhibit(10)
    sent = series("port_data_transmitted_bytes_total", "mlx5_2")

    def after(duration):
        host.ctl("advance", duration)
        indexes = {dev["ifname"]: dev["ifindex"] for dev in rdma(host, "dev")}
        return indexes.get("mlx5_2"), node_exporter(host).get(sent)

    assert [after("1s"), after("2s"), after("2s")] == [(2, 100e9 / 8), (None, None), (8, 0)]


def test_hung_firmware_holds_only_its_own_reader(exhibit):
    host = exhibit(11)
    with running(host, "rdma", "statistic", "show", "link", "mlx5_5/1") as reader:
        wait_for(lambda: re.search(r"mlx5_5 +netlink:STAT_GET\b", host.ctl("accesses").stdout), "the reader")
        assert rdma(host, "statistic show link mlx5_4/1")[0]["out_of_buffer"] == 0
        assert perfquery(host, "mlx5_4")["SymbolErrorCounter"] == 0
        assert reader.poll() is None
    assert reader.returncode == -signal.SIGTERM


def test_a_congestion_storm_shows_only_in_optional_counters(exhibit):
    host = exhibit(12)
    host.shell("rdma statistic set link mlx5_0/1 optional-counters cc_rx_ce_pkts,cc_rx_cnp_pkts")
    readings = []
    for _ in range(3):
        host.ctl("advance", "5s")
        readings.append(rdma(host, "statistic show link mlx5_0/1")[0])
    before, storm, after = readings
    packets = 5 * 200e9 / 8 / 4096
    assert before["cc_rx_ce_pkts"] == 0
    assert storm["cc_rx_ce_pkts"] == after["cc_rx_ce_pkts"] == pytest.approx(0.3 * packets, abs=1)
    moved = {name for name in before if before[name] != storm[name]}
    assert moved == {"rx_write_requests", "cc_rx_ce_pkts", "cc_rx_cnp_pkts"}
