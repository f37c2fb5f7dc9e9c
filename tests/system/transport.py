"""What the tests of the transports share: clients, and other users and machines to be."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
from contextlib import contextmanager
from pathlib import Path

from support import RDMASIM, ROOT, call, missing, rdmasim

CLIENTS = ROOT / "tests/system/clients"
ENDING = [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT]
NO_LEAK_CHECK = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}  # LeakSanitizer needs ptrace too
TRAP = ["--transport", "trap"]
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]

# What Docker's default profile refuses to a container without added capabilities.
DOCKER_REFUSES = [f"clone3={errno.ENOSYS}"] + [
    f"{name}={errno.EPERM}"
    for name in """unshare setns mount umount2 pivot_root fsopen fsconfig fsmount fspick open_tree
    move_mount mount_setattr pidfd_getfd kcmp process_madvise bpf perf_event_open userfaultfd
    fanotify_init io_uring_setup keyctl add_key request_key open_by_handle_at sethostname
    set_mempolicy mbind get_mempolicy""".split()
]


def python_argv(script):
    prelude = f"import sys; sys.path.insert(0, {str(CLIENTS)!r}); sys.dont_write_bytecode = True\n"
    prelude += "import os, select, signal, socket, struct, subprocess, threading, time\nfrom nl import *\n"
    return [sys.executable, "-c", prelude + textwrap.dedent(script)]


def python(script, *flags, **options):
    """Runs a script under a host, with clients/nl.py at hand. Its assertions are the test's."""
    return rdmasim("run", *flags, "--", *python_argv(script), **options).stdout


def build(folder, name, *libraries):
    call("cc", "-O1", "-o", folder / name, CLIENTS / f"{name}.c", *libraries)
    return folder / name


def need_root():
    if os.geteuid():
        missing("this needs root, to be another user or to stage mounts")


def privately(setup, *argv):
    """A command line that runs @setup in a mount namespace of its own, and then @argv."""
    return ["unshare", "-m", "sh", "-ec", f'{setup}\nexec "$@"', "sh", *map(str, argv)]


class User:
    """An ordinary user, with a folder that holds a copy of the program."""

    def __init__(self, home):
        self.home = home
        self.program = shutil.copy(RDMASIM, home)
        self.env = {**os.environ, "PATH": f"{home}:{os.environ['PATH']}", "HOME": str(home)}

    def argv(self, *argv, fuse_mode="666"):
        if os.geteuid():
            return list(map(str, argv))
        node = f"{self.home}/node"
        return privately(
            f"mkdir -p {node}; mount -t tmpfs none {node}; mknod -m {fuse_mode} {node}/fuse c 10 229\n"
            f"mount --bind {node}/fuse /dev/fuse", *NOBODY, *argv)

    def call(self, *argv, fuse_mode="666", **options):
        return call(*self.argv(*argv, fuse_mode=fuse_mode), cwd=self.home, env=self.env, **options)


@contextmanager
def ordinary_user():
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o777)
        yield User(Path(home))


def take_default_signals():
    for number in ENDING:
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def started(*argv, **options):
    """Starts rdmasim as a terminal would, even if the suite runs in the background or under nohup."""
    options.setdefault("stdin", subprocess.DEVNULL)
    with subprocess.Popen([RDMASIM, *map(str, argv)], preexec_fn=take_default_signals, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def state_of(pid):
    """A process's state letter, or None once it is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None


def has_ended(pid):
    return state_of(pid) in (None, "Z")


def cpu_seconds(pid):
    """The processor time that a process has used so far."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user_ticks, system_ticks = map(int, fields[11:13])
    return (user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK")
