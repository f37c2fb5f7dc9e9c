import os
import signal
import tempfile
import textwrap
from pathlib import Path

import pytest
from support import PATIENCE, ROOT, Served, call
from transport import build, ordinary_user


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
    """Builds the conformance probes, and puts them on PATH."""
    folder = tmp_path_factory.mktemp("probes")
    for name in "nlprobe", "fileprobe", "madprobe":
        call("cc", "-O1", "-o", folder / name, ROOT / f"tests/conformance/{name}.c")
    os.environ["PATH"] += f":{folder}"
    return folder


@pytest.fixture
def user():
    with ordinary_user() as someone:
        yield someone


@pytest.fixture(scope="session")
def refuse():
    """The path of clients/refuse.c, built where any user can run it."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield build(Path(folder), "refuse", "-lseccomp")


@pytest.fixture(autouse=True)
def never_hang(request):
    """Fails a test that is stuck, again and again, since its clean-up may be stuck too."""

    def give_up(*_):
        pytest.fail("the test is stuck")

    long = any(request.node.get_closest_marker(name) for name in ("slow", "qemu"))
    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, PATIENCE * (15 if long else 2), 5)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)
