"""The README's examples print what it says, and the manual's links lead somewhere."""

import re

import pytest
from support import ROOT, call, free_port, need

EXAMPLES = re.findall(r"```console\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
EXAMPLES += re.findall(r"```console\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.S)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_there_are_examples():
    assert len(EXAMPLES) >= 3


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_prints_what_is_shown(example, tmp_path, monkeypatch):
    need("rdma", "curl", "prometheus-node-exporter")
    monkeypatch.setenv("no_proxy", "*")
    lines = example.replace("19100", str(free_port())).splitlines()
    typed = [line[2:] for line in lines if line[:2] in ("$ ", "> ")]
    shown = [line for line in lines if line[:2] not in ("$ ", "> ")]
    printed = call("sh", "-ec", "\n".join(typed), cwd=tmp_path).stdout
    assert [line.rstrip() for line in printed.splitlines()] == shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
