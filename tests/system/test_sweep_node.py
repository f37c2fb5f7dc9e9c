"""The sweep on tools that look at the node around the adapters: netdevs, their counters and modules."""

import pytest
from support import free_port, need, rdmasim
from sweeping import cases_with, findings, sweep, verdicts

HOST = """
kernel: {extra_modules: [nvidia_peermem]}
devices: [{model: connectx-7, count: 3, ports: [{protocol: roce, netdev: {name: "rail%d", mtu: 9000}}]}]
"""
UNBIND, RENAME = "unbind mlx5_0", "set rail0 netdev/name enP1p3s0f0np0"

ERRORS = "cat /sys/class/net/$n/statistics/rx_errors"
PAUSES = "ethtool -S $n | awk '/rx_prio3_pause_duration/ { p = $2 } END { print p%s }'"


@pytest.fixture(autouse=True)
def host(write, tmp_path, monkeypatch):
    need("ip", "ethtool")
    write("host.yaml", HOST)
    monkeypatch.chdir(tmp_path)


def for_each_netdev(script):
    return "--", "sh", "-c", f"for n in rail0 rail1 rail2; do {script}; done"


def actions(cases):
    return {case["action"] for case in cases}


def refusal(*argv):
    return rdmasim("sweep", "--host", "host.yaml", "--", *argv, status=125).stderr


@pytest.mark.parametrize("tool", ["ip -br address", "ip -s link", "cat /proc/net/dev", "ls /sys/class/net"])
def test_a_tool_that_only_lists_all_netdevs_is_swept(tool):
    report = sweep("--", *tool.split(), status=0)
    assert verdicts(report) == {"survived"}
    assert {UNBIND, RENAME, "link mlx5_0/1 down"} <= actions(report["cases"])


def test_a_dump_is_an_access_of_the_host():
    done = rdmasim("run", "--host", "host.yaml", "--", "sh", "-c", "ip -br address >/dev/null; rdmasim ctl accesses")
    assert done.stdout == "- rtnetlink:GETADDR 1\n- rtnetlink:GETLINK 1\n"


def test_looking_a_name_up_is_no_use_of_a_netdev():
    lookup = "getent ahosts 127.0.0.1 >/dev/null; rdmasim ctl accesses"
    assert "GETADDR" in rdmasim("run", "--host", "host.yaml", "--", "sh", "-c", lookup).stdout
    assert "has used no RDMA device" in refusal("getent", "ahosts", "127.0.0.1")


@pytest.mark.parametrize("ending, verdict", [("", "reported"), (" || echo gone", "survived")])
def test_a_tool_that_asks_for_a_netdev_which_has_gone_has_met_the_fault(ending, verdict):
    report = sweep("--", "sh", "-c", f"ip link show rail0{ending}", status=0)
    assert {UNBIND, RENAME} <= actions(cases_with(report, verdict))
    assert "not-reached" not in verdicts(report)


@pytest.mark.parametrize("script, fault, counter", [
    (f"{ERRORS} || echo 0", "statistic-einval", "statistics/rx_errors"),
    (PAUSES % " + 0", "ethtool-enodev", "ethtool/rx_prio3_pause_duration"),
], ids=["statistics", "ethtool"])
def test_zero_for_a_netdevs_counter_is_a_false_value(script, fault, counter):
    report = sweep(*for_each_netdev(f"echo $n count $({script})"))
    assert findings(report) == ["false-value"]
    assert {fault, "driver-unbound"} <= {case["fault"] for case in cases_with(report, "false-value")}
    assert f"gives 0 for rail0 {counter}," in report["findings"][0]["evidence"]


def test_a_careful_check_comes_through_the_faults_of_a_gpu_node():
    report = sweep(*for_each_netdev(f"""
        echo $n errors $({ERRORS}) then $({ERRORS})
        echo $n pause $({PAUSES % ""})
        echo $n mtu $(cat /sys/class/net/$n/mtu) config $(cksum </sys/class/net/$n/device/config)
        test -d /sys/module/nvidia_peermem || echo no peermem"""), status=0)
    assert verdicts(report) == {"survived"}
    assert report["remarks"] == []
    assert {case["fault"] for case in report["cases"]} >= {
        "pfc-storm", "pcie-acs-on", "extra-module-missing", "netdev-small-mtu", "crc-errors", "crc-errors-rise"}


def test_healthy_netdevs_that_go_from_the_output_are_lost():
    report = sweep(*for_each_netdev("ethtool -i $n >/dev/null || exit 1; echo $n ok"))
    assert actions(cases_with(report, "lost-devices")) == {UNBIND, RENAME, "fail mlx5_0 ethtool:DRIVER ENODEV"}
    assert report["findings"][0]["evidence"].endswith("output: rail1, rail2")


def test_a_device_and_its_netdev_are_not_two_devices():
    report = sweep("--only", "netdev-down", "--", "sh", "-c", "echo mlx5_0; ip -br link show rail0")
    assert any("does not name two devices" in remark for remark in report["remarks"])


def test_a_look_at_a_modules_directory_gets_that_module_unloaded():
    report = sweep("--", "test", "-d", "/sys/module/nvidia_peermem", status=0)
    assert [(case["action"], case["verdict"]) for case in report["cases"]] == [("module unload nvidia_peermem", "reported")]
    assert "has used no RDMA device" in refusal("true")


def test_a_netdev_that_has_the_small_mtu_already_gives_no_case(write):
    write("host.yaml", HOST.replace("9000", "1500"))
    faults = {case["fault"] for case in sweep("--", "cat", "/sys/class/net/rail0/mtu")["cases"]}
    assert "netdev-down" in faults and "netdev-small-mtu" not in faults


@pytest.mark.slow
def test_a_daemon_that_only_dumps_the_netdevs_is_swept():
    need("curl", "prometheus-node-exporter")
    address = f"127.0.0.1:{free_port()}"
    report = sweep("--timeout", "2s", "--only", "driver-unbound", "--probe", f"curl --noproxy '*' -sf {address}/metrics",
                   "--", "prometheus-node-exporter", "--web.listen-address", address, "--web.disable-exporter-metrics",
                   "--collector.disable-defaults", "--collector.netdev", status=0)
    assert verdicts(report) == {"survived"}
    assert report["remarks"] == []
