"""The README's examples print what it says, and the manual's links lead somewhere."""

import re

import pytest
from pairs import ON_RDMA_CM, ON_TCP, isolated
from support import ROOT, call, free_port, need

EXAMPLES = [
    example
    for page in ("README.md", "docs/ci.md", "docs/limits.md", "docs/sweep.md", "docs/verbs.md")
    for example in re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.S)
]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def pattern_of(shown):
    """A line of three dots stands for any lines, and three dots within a line for a number."""
    return "".join(
        r"(?:.*\n)*" if line == "..." else re.escape(line).replace(r"\.\.\.", r"[\d.]+") + r"\n" for line in shown)


def test_there_are_examples():
    assert len(EXAMPLES) >= 3


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_prints_what_is_shown(example, tmp_path, monkeypatch):
    need("rdma", "ip", "dmesg", "ibstat", "curl", "prometheus-node-exporter")
    monkeypatch.setenv("no_proxy", "*")
    lines = example.replace("19100", str(free_port())).splitlines()
    typed = [line[2:] for line in lines if line[:2] in ("$ ", "> ")]
    shown = [line for line in lines if line[:2] not in ("$ ", "> ")]
    # A sweep exits with 1 for its findings.
    status = 1 if re.fullmatch(r"\d+ findings?\.", shown[-1]) else 0
    command = ["sh", "-ec", "\n".join(typed)]
    # These servers listen on every address, and their clients wait a second rather than for the server.
    if re.search("ib_write_bw|pingpong|rping", example):
        need("ib_write_bw", "ibv_rc_pingpong", "rping")
        listens = ON_RDMA_CM if "rping" in example else ON_TCP
        command[-1] = command[-1].replace("sleep 1", "until %s; do sleep 0.01; done" % listens.replace("'", '"'))
        command = isolated(*command)
    printed = call(*command, cwd=tmp_path, status=status).stdout
    assert re.fullmatch(pattern_of(shown), re.sub(r" +$", "", printed, flags=re.M)), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
