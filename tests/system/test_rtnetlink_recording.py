"""rtnetlink's framing and errors, against what Linux 6.12 answered about a dummy interface."""

import sys

import pytest
from pairs import isolated
from support import RDMASIM, ROOT, call
from transport import need_root

FOLDER = ROOT / "tests/system/rtnetlink"


@pytest.mark.parametrize("transport", ["fuse", "trap"])
@pytest.mark.parametrize("rights, flags", [("privileged", []), ("unprivileged", ["--unprivileged"])])
def test_the_probe_prints_what_it_printed_on_the_kernel(rights, flags, transport):
    need_root()
    run = RDMASIM, "run", "--host", FOLDER / "host.yaml", "--transport", transport, *flags
    printed = call(*isolated(*run, "--", sys.executable, FOLDER / "probe.py", rights)).stdout
    recorded = (FOLDER / f"{rights}.txt").read_text()
    assert printed.splitlines() == recorded.splitlines()
