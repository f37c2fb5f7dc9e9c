"""The sweep as people and CI meet it: reports, baselines, mistakes, and the processes that it starts."""

import json
import os
import pty
import signal
import subprocess
import uuid
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import CLASS, PATIENCE, RDMASIM, call, need, rdmasim, wait_for
from sweeping import MONITOR, THREE_ADAPTERS, daemon, findings, sweep
from transport import started

BUGGY = "--only", "counter-absent", "--", *MONITOR, "says-zero"
RATES = f"cat {CLASS}/*/ports/1/rate"


@pytest.fixture(autouse=True)
def host(write, tmp_path, monkeypatch):
    write("host.yaml", THREE_ADAPTERS)
    monkeypatch.chdir(tmp_path)


def report_of(*argv, status):
    return rdmasim("sweep", "--host", "host.yaml", *argv, status=status).stdout


def test_people_get_each_finding_once_with_a_line_to_paste():
    text = report_of(*BUGGY, status=1)
    assert text.count("false-value, in 2 cases") == 1
    assert text.endswith("2 false-value.\n1 finding.\n")
    pasted = text.partition("reproduce it:\n")[2].splitlines()[0]
    assert "mlx5_0 counters/port_xmit_data 0\n" in call("sh", "-c", pasted).stdout


def test_the_report_says_what_could_not_be_judged():
    argv = "--only", "mad-fails", "--junit", "junit.xml", "--", "sh", "-c", f"wc -l {CLASS}/mlx5_0/ports/1/counters/*"
    remarks = sweep(*argv)["remarks"]
    assert [remark.partition(",")[0] for remark in remarks] == ["Not judged: lost-devices", "Not judged: false-value"]
    assert "\n".join(remarks) in report_of(*argv, status=0)
    assert ElementTree.parse("junit.xml").find("testsuite/system-out").text.splitlines() == remarks


def test_a_terminal_gets_a_progress_line_that_is_wiped():
    ours, theirs = pty.openpty()
    argv = [RDMASIM, "sweep", "--only", "rate-einval", "--", "sh", "-c", f"sleep 0.2; {RATES}"]
    assert subprocess.run(argv, stdout=subprocess.DEVNULL, stderr=theirs, timeout=PATIENCE).returncode == 0
    shown = os.read(ours, 65536)
    assert b"\rsweep: 1 of 2 cases" in shown
    assert shown.endswith(b"\r\033[K")


def test_junit_has_a_test_for_each_case():
    report = sweep("--junit", "junit.xml", "--", *MONITOR, "says-zero")
    suite = ElementTree.parse("junit.xml").find("testsuite")
    assert [test.get("name") for test in suite] == [case["action"] for case in report["cases"]]
    failures = [test.find("failure") for test in suite if test.find("failure") is not None]
    assert [failure.text.splitlines()[-1] for failure in failures] == [
        case["reproduce"] for case in report["cases"] if case["finding"]]
    assert (int(suite.get("tests")), int(suite.get("failures"))) == (len(report["cases"]), len(failures))


@pytest.mark.parametrize("word", ["'\"<&>]]> $(touch x) `touch x` \\ %s !", "-\033[31m\t\x7f\udcff\ufffe", "two\nlines\n\n", ""])
def test_the_users_text_stays_text_everywhere(word):
    script = f'{RATES} >/dev/null || {{ printf %s "$1" >word; printf "%s\\n" "$1" >&2; exit 1; }}'
    argv = "--only", "rate-einval", "--check", "true", "--junit", "junit.xml", "--", "sh", "-c", script, "sh", word
    report = sweep(*argv)
    ElementTree.parse("junit.xml")
    assert all(character.isprintable() or character in "\n\ufffe" for character in report_of(*argv, status=0))
    for shell in "sh", "bash":
        os.remove("word")
        call(shell, "-c", report["cases"][0]["reproduce"], status=1)
        assert Path("word").read_bytes() == os.fsencode(word)
    assert not Path("x").exists()


def test_only_findings_that_the_baseline_lacks_count(write):
    earlier = sweep(*BUGGY, status=1)
    write("baseline.json", json.dumps(earlier))
    assert findings(sweep("--baseline", "baseline.json", "--junit", "junit.xml", *BUGGY, status=0)) == ["false-value"]
    assert ElementTree.parse("junit.xml").find("testsuite").get("failures") == "0"
    assert report_of("--baseline", "baseline.json", *BUGGY, status=0).endswith("the baseline has the other 1.\n")

    assert findings(sweep("--baseline", "baseline.json", *BUGGY, "aborts", status=1)) == ["crashed"]
    new_case = earlier["cases"].pop()
    write("baseline.json", json.dumps(earlier))
    text = report_of("--baseline", "baseline.json", *BUGGY, status=1)
    assert "false-value, in 1 new case" in text and new_case["reproduce"] in text


@pytest.mark.parametrize("argv, message", [
    (["--", "sh", "-c", f"{RATES}; echo no licence >&2; exit 3"], "healthy host, the command exited with 3: no licence"),
    (["--", "sh", "-c", f"{RATES}; kill -SEGV $$"], "healthy host, the command was killed by signal 11"),
    (["--timeout", "200ms", "--", "sleep", "60"], "did not end within 0.2 s. If it is a daemon, give --probe"),
    (["--check", "false", "--", "sh", "-c", RATES], "healthy host, the check exited with 1"),
    (["--probe", "false", "--", "sh", "-c", "echo port in use >&2; exit 2"], "the daemon exited with 2: port in use"),
    (["--", "sh", "-c", f"{RATES}; echo done; exit 3"], "exited with 3, and its last line was: done"),
    (["--", "ibstat | grep State"], "needs sh -c"),
    (["--only", "hung", "--", "true"], "sweep --list"),
    (["--", "absent-program"], "absent-program: No such file"),
    (["--", "true"], "has used no RDMA device"),
    (["--only", "rate-einvl", "--", "sh", "-c", RATES], "did you mean 'rate-einval'"),
    (["--only", "pkey-eio", "--", "sh", "-c", RATES], "does not touch"),
    (["--baseline", "absent.json", "--", "true"], "absent.json: No such file"),
    (["--baseline", "host.yaml", "--", "true"], "host.yaml:1:1: "),
    (["--junit", "absent/junit.xml", "--", "true"], "absent/junit.xml: No such file"),
    (["--host", "absent.yaml", "--", "true"], "absent.yaml: No such file"),
    (["--jobs", "0", "--", "true"], "--jobs is a number from 1 to 256"),
    (["--timeout", "5", "--", "true"], "--timeout: "),
    (["--timeout", "0", "--", "true"], "--timeout is from 1ms to 24h"),
    (["--list", "true"], "--list takes no command"),
    (["--only", "link-down", "--only", "mad-fails", "--", "true"], "--only may be given only once"),
    ([], "no command is given"),
])
def test_a_command_that_cannot_be_swept_gives_125_and_the_cause(argv, message):
    done = rdmasim("sweep", *argv, status=125)
    assert message in done.stderr
    assert done.stdout == ""


def test_a_sweep_that_fails_leaves_the_reports_as_they_were(write):
    earlier = write("earlier.xml", "earlier")
    for path in earlier, "new.xml":
        rdmasim("sweep", "--junit", path, "--", "true", status=125)
    assert earlier.read_text() == "earlier"
    assert not Path("new.xml").exists()


class Marked:
    """Finds the processes of one test by a variable in their environment."""

    def __init__(self):
        self.mark = uuid.uuid4().hex
        self.env = {**os.environ, "SWEEP_TEST": self.mark}

    def commands(self):
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if self.mark.encode() in (process / "environ").read_bytes():
                    found.append((process / "comm").read_text().strip())
            except OSError:
                pass
        return found


# It ignores SIGTERM, and leaves a grandchild in a session of its own.
STUBBORN = "sh", "-c", 'trap "" TERM INT HUP; (setsid sleep 600 &); exec "$@"', "sh"


def test_a_time_out_leaves_no_process():
    marked = Marked()
    report = sweep("--timeout", "2s", "--only", "mad-hang", "--", *STUBBORN, *MONITOR, "waits", env=marked.env)
    assert findings(report) == ["hung"]
    assert marked.commands() == []


def test_a_daemon_that_will_not_die_leaves_no_process():
    need("curl")
    marked = Marked()
    probe, url, dashes, *command = daemon()
    sweep("--only", "link-down", probe, f"(setsid sleep 600 &); {url}", dashes, *STUBBORN, *command, env=marked.env, status=0)
    assert marked.commands() == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_a_signal_ends_the_sweep_and_leaves_no_process(number):
    marked = Marked()
    script = f"{RATES} || exec tail -f /dev/null"
    argv = "sweep", "--timeout", "10m", "--", *STUBBORN, "sh", "-c", script
    with started(*argv, env=marked.env, start_new_session=True, stdout=subprocess.PIPE) as process:
        wait_for(lambda: marked.commands().count("tail") > 2, "cases that hang")
        os.killpg(process.pid, number)
        assert process.wait(PATIENCE) == -number
        if number == signal.SIGKILL:
            wait_for(lambda: not marked.commands(), "the trials to end")
        assert marked.commands() == []
        assert process.stdout.read() == b""


def test_an_interrupted_daemon_can_remove_its_pid_file():
    with started("sweep", "--probe", "false", "--timeout", "10m", "--",
                 *MONITOR, "--pid-file", "pid", "--write", "metrics", "--every", "1") as process:
        wait_for(Path("metrics").exists, "the daemon")
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT
    assert not Path("pid").exists()


def test_cases_that_wait_overlap_even_with_one_job():
    """Each case that meets its fault waits until two more have."""
    script = f'{RATES} 2>&1 || {{ touch "met.$$"; until [ "$(ls met.* | wc -l)" -ge 3 ]; do sleep 0.1; done; }}'
    report = sweep("--jobs", 1, "--timeout", "5s", "--", "sh", "-c", script)
    assert [case["verdict"] for case in report["cases"] if case["fault"] == "rate-einval"] == ["survived"]
    assert not any("earlier run" in case["evidence"] for case in report["cases"])


def test_serial_never_runs_two_copies():
    script = f"mkdir lock || touch overlapped; {RATES} || sleep 0.5; rmdir lock"
    sweep("--serial", "--jobs", 4, "--only", "file-absent", "--", "sh", "-c", script, status=0)
    assert not Path("overlapped").exists()


def test_a_flood_of_output_is_cut_and_its_end_is_still_judged():
    script = f"{RATES} || {{ head -c 40M /dev/zero; {MONITOR[0]} -c 1/0 2>&1; }}"
    report = sweep("--only", "rate-einval", "--", "sh", "-c", script)
    assert "ZeroDivisionError" in report["findings"][0]["evidence"]
    done = rdmasim("sweep", "--", "sh", "-c", f"{RATES}; head -c 17M /dev/zero", status=125)
    assert "limit of 16 MiB" in done.stderr
