"""Every recording of the real kernel in tests/conformance, one test for each and for each transport."""

import pytest
from support import PATIENCE, RDMASIM, ROOT, call, need

CORPUS = ROOT / "tests/conformance"
CASES = sorted(CORPUS.glob("cases/*.sh")) + sorted(CORPUS.glob("*/cases/*.sh"))
TOOLS = "cc", "rdma", "ibstat", "perfquery", "smpquery", "prometheus-node-exporter", "curl"


@pytest.mark.parametrize("transport", ["fuse", "trap"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parents[1].name}/{case.stem}")
def test_case_prints_what_the_kernel_printed(case, transport, probes, monkeypatch):
    need(*TOOLS)
    monkeypatch.setenv("RDMASIM", RDMASIM)
    monkeypatch.setenv("RDMASIM_TRANSPORT", transport)
    monkeypatch.setenv("PROBES", str(probes))
    monkeypatch.setenv("CASE_SECONDS", str(PATIENCE))
    done = call(CORPUS / "check", "-s", case.parents[1], case.stem, timeout=2 * PATIENCE)
    assert done.stdout == "1 passed, 0 failed\n"


def test_every_recording_has_its_case():
    recordings = {(path.parents[1], path.stem) for path in CORPUS.glob("**/expected/*.txt")}
    assert recordings == {(case.parents[1], case.stem) for case in CASES}


@pytest.mark.qemu
@pytest.mark.slow
@pytest.mark.parametrize(
    "suite, names",
    [(".", ["24-netlink-framing", "36-monitor-rxe"]), ("odd", ["04-many-counters"])],
    ids=["standard", "odd"],
)
def test_the_kernel_still_prints_the_recordings(suite, names):
    need("qemu-system-x86_64", "busybox", "cpio", "gcc-12", "rdma")
    done = call(CORPUS / "record", "-c", "-s", CORPUS / suite, *names, timeout=10 * PATIENCE)
    assert done.stdout.split() == [word for name in names for word in ("same", name)]
