"""The sweep's verdicts on a small tool with one bug planted at a time, and on a careful one."""

import json
import re
import shlex
import signal
import subprocess

import pytest
from support import call, need, rdmasim
from sweeping import FINDINGS, MONITOR, THREE_ADAPTERS, cases_with, daemon, findings, sweep, verdicts

SHORT = "--timeout", "3s"  # the monitor's own is 2 s


@pytest.fixture(autouse=True)
def host(write, tmp_path, monkeypatch):
    write("host.yaml", THREE_ADAPTERS)
    monkeypatch.chdir(tmp_path)


def reproduce(case, **options):
    assert "\n" not in case["reproduce"]
    return call("sh", "-c", case["reproduce"], status=None, **options)


def test_a_careful_tool_gets_no_finding():
    report = sweep("--", *MONITOR, status=0)
    assert verdicts(report) == {"survived"}
    kinds = {case["action"].split()[0] for case in report["cases"]}
    assert kinds == {"file", "link", "set", "fail", "delay", "unplug"}


def test_only_one_device_of_each_model_gets_faults(write):
    write("host.yaml", "devices: [{model: connectx-7, count: 2}, {model: connectx-3, count: 2}]")
    report = sweep("--only", "link-down", "--", *MONITOR)
    assert [case["action"] for case in report["cases"]] == ["link mlx5_0/1 down", "link mlx4_0/1 down"]


def test_another_link_layer_of_a_model_gets_the_faults_of_what_only_it_is_asked(write):
    write("host.yaml", "devices: [{model: connectx-7}, {model: connectx-7, ports: [{protocol: roce}]}]")
    script = "for port in /sys/class/infiniband/*/ports/1; do grep -q Ethernet $port/link_layer && cat $port/gids/0; done"
    report = sweep("--only", "file-enodev", "--", "sh", "-c", script)
    assert [case["action"].split()[1:3] for case in report["cases"]] == [["mlx5_0/1", "link_layer"], ["mlx5_1/1", "gids/0"]]


def test_output_that_a_filter_passes_on_after_the_tool_has_ended_is_judged():
    script = 'exec > >(sleep 0.2; cat); exec "$@"'
    report = sweep("--only", "mad-fails", "--", "bash", "-c", script, "bash", *MONITOR, "says-zero")
    assert findings(report) == ["false-value"]


def test_only_what_the_tool_touches_gets_faults_and_tables_are_sampled():
    report = sweep("--", "sh", "-c", "cat /sys/class/infiniband/mlx5_1/ports/1/pkeys/* 2>&1 || :")
    files = {case["action"].split()[2] for case in report["cases"] if case["action"].startswith("file mlx5_1/1")}
    assert files == {"pkeys", "pkeys/0", "pkeys/127"}
    assert all("mlx5_1" in case["action"] for case in report["cases"])


def test_a_tool_that_is_quicker_than_the_cache_still_reaches_the_driver():
    path = "/sys/class/infiniband/mlx5_0/ports/1/hw_counters/out_of_buffer"
    assert verdicts(sweep("--only", "hw-stats-eio", "--", "cat", path)) == {"reported"}


def test_a_traceback_is_a_crash_and_each_cause_is_one_finding():
    report = sweep("--", *MONITOR, "raises")
    assert findings(report) == ["crashed", "crashed"]
    assert {re.search(r"in (\w+)\)$", one["evidence"])[1] for one in report["findings"]} == {"add_up", "is_up"}
    assert len(cases_with(report, "crashed")) > 10
    for case in cases_with(report, "crashed"):
        assert "Traceback" in reproduce(case).stderr


def test_a_signal_is_a_crash():
    report = sweep("--only", "counter-absent", "--", *MONITOR, "aborts")
    assert findings(report) == ["crashed"]
    for case in report["cases"]:
        assert "signal 6" in case["evidence"]
        assert reproduce(case).returncode in (-signal.SIGABRT, 128 + signal.SIGABRT)


def hangs(case):
    with subprocess.Popen(["sh", "-c", f"exec {case['reproduce']}"], stdout=subprocess.DEVNULL) as run:
        try:
            run.wait(3)
        except subprocess.TimeoutExpired:
            run.terminate()
            return True
    return False


@pytest.mark.slow
def test_a_wait_and_a_loop_that_never_end_are_two_findings():
    report = sweep("--timeout", "2s", "--", *MONITOR, "waits", "retries")
    assert findings(report) == ["hung", "hung"]
    assert [one["action"].split()[0] for one in report["findings"]] == ["file", "delay"]
    assert all(map(hangs, report["findings"]))


def test_healthy_devices_that_go_from_the_output_are_lost():
    report = sweep("--", *MONITOR, "all-or-nothing")
    assert findings(report) == ["lost-devices"]
    assert report["findings"][0]["evidence"].endswith("mlx5_1, mlx5_2")
    for case in cases_with(report, "lost-devices"):
        if "forever" not in case["action"]:
            assert "mlx5_1" not in reproduce(case).stdout


@pytest.mark.parametrize("habits", [[], ["minds-errors", "exits"]], ids=["exporter", "health check"])
def test_zero_for_a_counter_that_cannot_be_read_is_a_false_value(habits):
    report = sweep("--", *MONITOR, "says-zero", *habits)
    assert findings(report) == ["false-value"]
    assert {"counter-einval", "hw-stats-eio", "counter-empty"} <= {
        case["fault"] for case in cases_with(report, "false-value")}
    for case in cases_with(report, "false-value"):
        path = re.search(r"gives 0 for mlx5_0/1 (\S+),", case["evidence"])[1]
        assert f"mlx5_0 {path} 0\n" in reproduce(case).stdout


def test_an_exit_status_is_reported_and_is_no_finding():
    report = sweep("--only", "counter-absent", "--", *MONITOR, "exits", status=0)
    assert verdicts(report) == {"reported"}
    assert [reproduce(case).returncode for case in report["cases"]] == [1, 1]


def test_the_users_check_is_a_judge():
    check = 'case $RDMASIM_ACTION in link*down) ! grep "state 1$" ;; esac'
    report = sweep("--check", check, "--only", "link-down", "--", *MONITOR)
    assert findings(report) == ["check-failed"]
    assert report["findings"][0]["evidence"].endswith("mlx5_0 state 1")
    assert reproduce(report["findings"][0]).returncode == 1
    assert verdicts(sweep("--check", check, "--only", "link-disabled", "--", *MONITOR)) == {"survived"}


@pytest.mark.parametrize("flags, verdict", [([], "check-failed"), (["exits"], "reported")])
def test_the_check_knows_the_faults_name_and_the_tools_status(flags, verdict):
    check = 'case $RDMASIM_FAULT in mad-fails) test "$RDMASIM_STATUS" = 1 ;; esac'
    report = sweep("--check", check, "--only", "mad-fails", "--", *MONITOR, *flags)
    assert verdicts(report) == {verdict}
    for finding in report["findings"]:
        assert reproduce(finding).returncode == 1
        mended = {"reproduce": finding["reproduce"].replace("monitor.py", "monitor.py exits")}
        assert reproduce(mended).returncode == 0


@pytest.mark.parametrize("keep", ["{} >metrics", "{} >new.$$; mv new.$$ metrics"], ids=["in place", "renamed"])
def test_a_tool_whose_output_passes_through_a_shared_file_is_judged(keep):
    script = keep.format(shlex.join(map(str, MONITOR)) + " says-zero") + "; sleep 0.5; cat metrics"
    report = sweep("--only", "mad-fails", "--", "sh", "-c", script)
    assert findings(report) == ["false-value"]
    assert any("one at a time" in remark for remark in report["remarks"])


@pytest.mark.parametrize("flags, remarks", [([], 0), (["lists-once"], 1)])
def test_a_daemon_that_misses_a_late_device_gets_a_remark(flags, remarks):
    need("curl")
    report = sweep(*SHORT, "--only", "device-gone", *daemon(*flags), status=0)
    assert sum("came after the daemon's start" in remark for remark in report["remarks"]) == remarks


def test_a_fault_that_is_never_hit_is_not_reached():
    """The tool has a cache on disk, so only its first run reads the device."""
    script = "[ -e rate ] || cat /sys/class/infiniband/mlx5_0/ports/1/rate >rate; cat rate"
    assert verdicts(sweep("--", "sh", "-c", script, status=0)) == {"not-reached"}


def test_a_finding_that_is_not_repeated_is_not_reported():
    report = sweep("--only", "counter-absent", "--jobs", 1, "--", *MONITOR, "aborts-once", status=0)
    assert verdicts(report) == {"survived"}
    assert "an earlier run gave crashed" in report["cases"][0]["evidence"]


def test_a_tool_that_allows_one_copy_of_itself_gets_no_finding():
    script = 'mkdir lock || exit 3; sleep 0.1; "$@"; rmdir lock'
    report = sweep("--only", "file-absent", "--jobs", 4, "--", "sh", "-c", script, "sh", *MONITOR, status=0)
    assert verdicts(report) == {"survived"}


def test_a_tool_that_moves_on_to_the_next_device_gives_no_false_value():
    need("perfquery")
    assert verdicts(sweep("--only", "device-gone", "--", "perfquery")) == {"survived"}


def test_a_scenario_starts_anew_in_each_run(write):
    write("scenario", "60s unplug mlx5_1\n0s unplug mlx5_2\n")
    report = sweep("--scenario", "scenario", "--clock", "manual", "--only", "mad-fails", "--", *MONITOR, "all-or-nothing")
    assert report["findings"][0]["evidence"].endswith("output: mlx5_1")
    assert "--scenario scenario --clock manual" in report["findings"][0]["reproduce"]


def test_an_ordinary_user_can_sweep_a_daemon(user):
    need("curl")
    words = daemon("all-or-nothing")
    words[words.index(MONITOR[-1])] = script = user.home / "monitor.py"
    script.write_text(MONITOR[-1].read_text())
    done = user.call(user.program, "sweep", "--host", "gpu-ib-8", "--only", "mad-fails", *words, status=1)
    assert "lost-devices, in 1 case" in done.stdout
    assert "one at a time" not in done.stdout


PACES = pytest.mark.parametrize("pace", [[], ["--every", "0.1"]], ids=["on demand", "periodic"])


@pytest.mark.slow
@PACES
def test_a_careful_daemon_gets_no_finding(pace):
    need("curl")
    assert verdicts(sweep(*daemon(*pace), status=0)) == {"survived"}


@pytest.mark.parametrize("bug, pace, fault, verdict, seen", [
    ("raises", [], "mad-fails", "crashed", "TypeError"),
    ("aborts", ["--every", "0.1"], "mad-fails", "crashed", "signal 6"),
    ("waits", [], "mad-hang", "hung", "the probe did not end within 3 s"),
    ("all-or-nothing", ["--every", "0.1"], "mad-fails", "lost-devices", "mlx5_1, mlx5_2"),
    ("says-zero", [], "hw-stats-eio", "false-value", "gives 0 for mlx5_0/1 hw_counters/out_of_buffer"),
    ("keeps-old-values", ["--every", "0.1"], "mad-fails", "false-value", "gives the old value"),
    ("aborts", ["--background"], "mad-fails", "crashed", "signal 6"),
    ("trusts-its-start", [], "counters-absent", "crashed", "started with the fault"),
    ("waits", ["--every", "0.1"], "query-port-hang", "hung", "reading of the devices"),
    ("gives-up", [], "mad-fails", "not-recovered", "mlx5_0"),
])
@pytest.mark.slow
def test_a_daemons_bug_is_found_and_reproduced(bug, pace, fault, verdict, seen):
    need("curl")
    report = sweep(*SHORT, "--only", fault, *daemon(bug, *pace))
    assert findings(report) == [verdict]
    assert seen in report["findings"][0]["evidence"]
    again = reproduce(report["findings"][0])
    assert again.returncode == 1
    assert f"\n{verdict}, in 1 case\n" in f"\n{again.stdout}"


@pytest.mark.slow
def test_a_careful_daemon_is_not_blamed_for_the_file_that_an_earlier_copy_wrote():
    report = sweep(*SHORT, "--only", "hw-stats-hang", "--probe", "cat metrics", "--", *MONITOR, "--write", "metrics", "--every", "0.1")
    assert verdicts(report) == {"survived"}


def test_a_daemon_behind_a_wrapper_is_asked_to_end():
    need("curl")
    probe, url, dashes, *command = daemon("--pid-file", "pid")
    report = sweep("--only", "link-down", probe, url, dashes, "sh", "-c", 'setsid "$@"; :', "sh", *command)
    assert verdicts(report) == {"survived"}


def test_a_crash_is_not_lost_because_its_lock_keeps_it_from_being_repeated():
    script = 'rate=$(cat /sys/class/infiniband/mlx5_0/ports/1/rate); mkdir lock || exit 1; [ "$rate" ] || kill -SEGV $$; rmdir lock'
    done = rdmasim("sweep", "--serial", "--only", "file mlx5_0/1 rate absent", "--", "sh", "-c", script, status=125)
    assert "gave the verdict crashed" in done.stderr


def test_a_daemon_in_the_background_is_asked_to_end():
    need("curl")
    assert verdicts(sweep("--only", "link-down", *daemon("--background", "--pid-file", "pid"))) == {"survived"}


def test_a_crash_that_leaves_a_pid_file_is_named_and_ends_the_sweep():
    need("curl")
    done = rdmasim("sweep", "--host", "host.yaml", "--only", "mad-fails", *daemon("aborts", "--pid-file", "pid"), status=125)
    assert "`fail mlx5_0/1 process_mad EIO` gave the verdict crashed" in done.stderr
    assert "already running" in done.stderr


@pytest.mark.slow
def test_a_daemon_that_reads_by_itself_has_time_to_satisfy_the_check():
    need("curl")
    check = 'case $RDMASIM_ACTION in delay*) grep "state unknown" ;; esac'
    assert verdicts(sweep(*SHORT, "--check", check, "--only", "query-port-hang", *daemon("--every", "0.1"))) == {"survived"}


def test_the_check_sees_a_daemons_output_during_the_fault():
    need("curl")
    report = sweep("--check", "! grep unknown", "--only", "mad-fails", *daemon())
    assert findings(report) == ["check-failed"]
    assert " mlx5_0 counters/port_xmit_data unknown\n" in reproduce(report["findings"][0]).stdout.partition("\n\n")[0]


@pytest.mark.slow
def test_a_daemon_that_is_probed_through_a_file_runs_one_case_at_a_time():
    done = rdmasim("sweep", "--host", "host.yaml", "--only", "counter-absent", "--probe", "cat metrics", "--",
                   *MONITOR, "--write", "metrics", "--every", "0.1", "says-zero", status=1)
    assert "false-value, in 2 cases" in done.stdout
    assert "one at a time" in done.stdout


def test_what_a_daemon_reads_only_at_its_start_fails_before_the_start():
    need("curl")
    probe, url, dashes, *command = daemon()
    script = 'cat /sys/class/infiniband/mlx5_0/board_id && exec "$@"'
    report = sweep("--only", "identity-absent", probe, url, dashes, "sh", "-c", script, "sh", *command)
    assert findings(report) == ["lost-devices"]


@pytest.mark.slow
def test_ibstat_needs_few_cases():
    need("ibstat")
    report = json.loads(rdmasim("sweep", "--host", "gpu-ib-8", "--json", "--timeout", "2s", "--", "ibstat", status=1).stdout)
    assert 40 < len(report["cases"]) < 150
    assert verdicts(report) & FINDINGS == {"hung", "lost-devices"}
