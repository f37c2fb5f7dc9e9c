import os
import textwrap

import pytest
from support import ROOT, Served, call


@pytest.fixture
def serve(tmp_path):
    """serve(FLAGS...) starts a host, which must stop cleanly when the test ends."""
    hosts = []

    def start(*flags):
        hosts.append(Served(tmp_path / f"host{len(hosts)}.sock", *flags))
        return hosts[-1]

    yield start
    for host in hosts:
        if host.process.poll() is None:
            assert host.stop() == 0


@pytest.fixture
def write(tmp_path):
    """write(NAME, TEXT) makes a file from indented text and returns its path."""

    def make(name, text):
        path = tmp_path / name
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    return make


@pytest.fixture(scope="session")
def probes(tmp_path_factory):
    """Builds nlprobe and fileprobe, and puts them on PATH."""
    folder = tmp_path_factory.mktemp("probes")
    for name in "nlprobe", "fileprobe":
        call("cc", "-O1", "-o", folder / name, ROOT / f"tests/conformance/{name}.c")
    os.environ["PATH"] += f":{folder}"
    return folder
