"""What the tests of the sweep share."""

import json
import sys

from support import ROOT, free_port, rdmasim

MONITOR = [sys.executable, "-SE", ROOT / "tests/system/clients/monitor.py"]
THREE_ADAPTERS = "devices: [{model: connectx-7, count: 3}]"
FINDINGS = {"crashed", "hung", "lost-devices", "false-value", "not-recovered", "check-failed"}


def sweep(*argv, status=None, **options):
    """The JSON of a sweep on host.yaml in the current directory."""
    done = rdmasim("sweep", "--json", "--host", "host.yaml", *argv, status=status, **options)
    assert done.returncode in (0, 1), done.stderr
    report = json.loads(done.stdout)
    assert done.returncode == any(not finding["known"] for finding in report["findings"])
    return report


def daemon(*flags):
    """The words that sweep the monitor as a daemon."""
    port = free_port()
    return ["--probe", f"curl --noproxy '*' -sf 127.0.0.1:{port}", "--", *MONITOR, "--serve", port, *flags]


def verdicts(report):
    return {case["verdict"] for case in report["cases"]}


def findings(report):
    return [finding["verdict"] for finding in report["findings"]]


def cases_with(report, verdict):
    return [case for case in report["cases"] if case["verdict"] == verdict]
