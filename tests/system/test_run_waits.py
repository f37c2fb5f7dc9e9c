"""Every wait of rdmasim's own ends on a signal, and no start hangs."""

import fcntl
import os
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from support import CLASS, PATIENCE, RDMASIM, call, rdmasim, wait_for
from transport import ENDING, has_ended, need_root, started, state_of


@contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        wait_for(lambda: state_of(pid) == "T", "the stop")
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def fill_backlog(path):
    """A connection stays in the backlog even after its client has closed it."""
    with pytest.raises(BlockingIOError):
        while True:
            with socket.socket(socket.AF_UNIX) as client:
                client.setblocking(False)
                client.connect(path)


def child_of(pid):
    return int(wait_for(Path(f"/proc/{pid}/task/{pid}/children").read_text, "a child").split()[0])


def wait_until_asleep(pid):
    wait_for(lambda: state_of(pid) in ("S", "D"), "a wait")


@pytest.mark.parametrize("number", ENDING)
@pytest.mark.parametrize("flags", [[], ["--plain", "files"]])
def test_a_run_that_waits_for_a_stopped_server_ends_on_a_signal(serve, tmp_path, number, flags):
    host = serve()
    with stopped(host.process.pid), started("run", "--socket", host.socket, *flags, "--", "true", cwd=tmp_path) as run:
        child = child_of(run.pid)
        wait_until_asleep(child)
        run.send_signal(number)
        assert run.wait(PATIENCE) == -number and has_ended(child)
    assert host.shell("ls").split() == ["mlx4_0", "mlx5_0", "mlx5_1"]


def test_a_child_that_is_not_yet_the_command_dies_with_run(serve):
    host = serve()
    with stopped(host.process.pid), started("run", "--socket", host.socket, "--", "true") as run:
        child = child_of(run.pid)
        run.kill()
        wait_for(lambda: has_ended(child), "the child's end")


def test_a_full_backlog_holds_nobody_against_a_signal(serve):
    host = serve()
    with stopped(host.process.pid):
        fill_backlog(host.socket)
        assert "in use" in rdmasim("serve", "--socket", host.socket, status=1).stderr
        with started("run", "--socket", host.socket, "--", "true") as run:
            wait_until_asleep(child_of(run.pid))
            run.terminate()
            assert run.wait(PATIENCE) == -signal.SIGTERM
        with started("ctl", "--socket", host.socket, "status") as ctl:
            wait_until_asleep(ctl.pid)
            ctl.terminate()
            assert ctl.wait(PATIENCE) == -signal.SIGTERM
    assert host.answers()


@pytest.mark.parametrize("flags", [[], ["--plain", "files"]])
def test_one_signal_ends_a_run_whose_server_has_stopped_since(serve, tmp_path, flags):
    host = serve()
    command = "sh", "-c", "echo; exec sleep 1000"
    with started("run", "--socket", host.socket, *flags, "--", *command, cwd=tmp_path, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        with stopped(host.process.pid):
            run.terminate()
            assert run.wait(PATIENCE) == -signal.SIGTERM


@pytest.mark.parametrize("argv", [
    "run --host ./fifo -- true", "run --scenario fifo -- true", "serve --socket s --host ./fifo",
    "serve --socket s --scenario fifo", "export --host ./fifo files", "check ./fifo", "check --scenario fifo demo",
    "capture --from fifo", "ctl --socket host0.sock replay mlx5_1/1 rx fifo",
])
def test_an_input_that_never_comes_is_given_up_on_a_signal(serve, tmp_path, argv):
    serve()
    os.mkfifo(tmp_path / "fifo")
    with started(*argv.split(), cwd=tmp_path) as process:
        # This returns once the program has opened the other end.
        with open(tmp_path / "fifo", "wb"):
            process.terminate()
            assert process.wait(PATIENCE) == -signal.SIGTERM


def test_a_server_that_is_stuck_on_a_file_system_ends_on_a_signal(tmp_path):
    need_root()
    done = call("unshare", "-m", "sh", "-ec", f"""
        {RDMASIM} serve --socket s --mount tree & first=$!
        trap 'kill -CONT $first; kill $first; wait $first' EXIT
        until test -S s; do sleep 0.01; done
        kill -STOP $first; until grep -q stopped /proc/$first/status; do sleep 0.01; done
        {RDMASIM} serve --socket tree/sys/class/other/s &
        until test -d /proc/$!/task && test $(ls /proc/$!/task | wc -l) = 2; do sleep 0.01; done
        kill $!; wait $! || echo $?""", cwd=tmp_path)
    assert done.stdout == "143\n"


@contextmanager
def full_pipe():
    """Yields the two ends of a pipe that has no room, and how many bytes it holds."""
    with ExitStack() as stack:
        reader, writer = os.pipe()
        stack.callback(os.close, reader)
        stack.callback(os.close, writer)
        size = fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)
        assert os.write(writer, bytes(size)) == size
        yield reader, writer, size


# The step is refused, with a warning, because the test has unplugged the device first.
LATE_STEP = "1s link mlx5_0/1 down\n"


def test_a_warning_that_nobody_reads_holds_up_neither_the_host_nor_its_end(tmp_path, write):
    flags = "--clock", "manual", "--scenario", write("steps", LATE_STEP), "--socket", tmp_path / "s"
    with full_pipe() as (_, writer, _), started("serve", *flags, stderr=writer) as server:
        wait_for((tmp_path / "s").exists)
        for action in "unplug mlx5_0", "advance 2s", "status":
            rdmasim("ctl", "--socket", tmp_path / "s", *action.split())
        server.terminate()
        assert server.wait(PATIENCE) == 0


def test_a_warning_is_kept_until_there_is_room_for_it(write):
    script = f"rdmasim ctl unplug mlx5_0; rdmasim ctl advance 2s; cat {CLASS}/mlx5_1/node_type; read go"
    argv = "run", "--clock", "manual", "--scenario", write("steps", LATE_STEP), "--", "sh", "-c", script
    with full_pipe() as (reader, writer, size):
        with started(*argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=writer) as run:
            assert run.stdout.readline() == b"1: CA\n"
            assert os.read(reader, size) == bytes(size)
            assert os.read(reader, size).startswith(b"rdmasim: warning: ")


@pytest.mark.parametrize("flags", [[], ["--plain", "files"], ["--socket", "host0.sock"]])
@pytest.mark.parametrize("limit, held", [
    *((limit, 3) for limit in range(6, 32)), (64, 24), (64, 56), (256, 120), (1024, 600), (1024, 1010), (4096, 1000),
])
def test_with_few_descriptors_run_works_or_says_why_not(serve, tmp_path, flags, limit, held):
    if "--socket" in flags:
        serve()
    script = f"""for ((fd = 3; fd < {held}; fd++)); do eval "exec $fd</dev/null"; done; ulimit -n {limit}; exec "$@" """
    command = "sh", "-c", "cd $RDMASIM_SYSFS/class/infiniband; echo *"
    done = call("bash", "-c", script, "-", RDMASIM, "run", *flags, "--", *command, cwd=tmp_path, status=None)
    if done.returncode == 125 and limit - held < 28:
        assert "open files" in done.stderr or "ulimit -n" in done.stderr, done.stderr
        assert not (tmp_path / "files").exists()
    else:
        assert (done.returncode, done.stdout, done.stderr) == (0, "mlx4_0 mlx5_0 mlx5_1\n", "")
