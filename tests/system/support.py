"""What the system tests share. $RDMASIM names the program under test."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RDMASIM = str(Path(os.environ.get("RDMASIM", ROOT / "build/rdmasim")).resolve())
CONFORMANCE_HOST = ROOT / "tests/conformance/host.yaml"
CLASS = "/sys/class/infiniband"
PATIENCE = float(os.environ.get("TEST_SECONDS", 120))

os.environ["PATH"] = f"{Path(RDMASIM).parent}:{os.environ['PATH']}:/usr/sbin:/sbin"
os.environ["LC_ALL"] = "C"


def need(*programs):
    """Skips the test unless the programs are installed. In CI that is a failure."""
    for program in programs:
        if not shutil.which(program):
            missing(f"{program} is not installed; scripts/setup --tests installs it")


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def call(*argv, status=0, **options):
    """Runs a program, and checks its exit status unless that is None."""
    options.setdefault("timeout", PATIENCE)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        [str(word) for word in argv], capture_output=True, text=True, errors="replace", **options
    )
    assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def rdmasim(*argv, **options):
    return call(RDMASIM, *argv, **options)


def shell(script, *flags, **options):
    """What `sh -e` prints for the script under `rdmasim run FLAGS`, from the class directory."""
    return rdmasim("run", *flags, "--", "sh", "-ec", f"cd {CLASS}\n{script}", **options).stdout


def wait_for(condition, what="the condition"):
    """Returns the first true result of condition()."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Served:
    """A host that `rdmasim serve` keeps."""

    def __init__(self, path, *flags):
        self.socket = str(path)
        self.process = subprocess.Popen([RDMASIM, "serve", "--socket", self.socket, *map(str, flags)])
        wait_for(lambda: self.process.poll() is not None or self.answers(), "the host")
        assert self.process.poll() is None

    def answers(self):
        return self.ctl("status", status=None).returncode == 0

    def ctl(self, *words, **options):
        return rdmasim("ctl", "--socket", self.socket, *words, **options)

    def shell(self, script, *flags, **options):
        return shell(script, "--socket", self.socket, *flags, **options)

    def start(self, *argv, **options):
        """Starts a command under the host, and does not wait for it."""
        return subprocess.Popen([RDMASIM, "run", "--socket", self.socket, "--", *map(str, argv)], **options)

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)
