"""No client of the control socket can harm the host, and a command that joins keeps what is its own."""

import os
import resource
import socket
import struct
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from support import CLASS, PATIENCE, RDMASIM, call, rdmasim, wait_for
from transport import NOBODY, need_root, privately, state_of

ACTION = 1


def request(*words):
    text = b"".join(word.encode() + b"\0" for word in words)
    return b"rrs2" + struct.pack("=iIII", ACTION, len(text), 0, 0) + text


@contextmanager
def clients(host, count, first_words=b"", descriptors=()):
    with ExitStack() as stack:
        made = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(count)]
        for client in made:
            client.connect(host.socket)
            if first_words:
                socket.send_fds(client, [first_words], descriptors)
        yield made


def descriptors_of(host):
    return len(os.listdir(f"/proc/{host.process.pid}/fd"))


def limit_descriptors(host, count):
    hard = resource.prlimit(host.process.pid, resource.RLIMIT_NOFILE)[1]
    resource.prlimit(host.process.pid, resource.RLIMIT_NOFILE, (count, hard))


def test_another_user_is_turned_away_before_saying_anything(serve):
    need_root()
    host = serve()
    before = descriptors_of(host)
    os.chmod(host.socket, 0o666)
    script = """if 1:
        import os, socket, sys
        path = f"/proc/self/fd/{os.open(sys.argv[1], os.O_PATH)}"
        os.seteuid(65534)
        kept = [socket.socket(socket.AF_UNIX) for _ in range(600)]
        for client in kept:
            client.connect(path)
        for client in kept:
            assert b"owner and root" in client.recv(999) and client.recv(999) == b""
        """
    call(sys.executable, "-c", script, host.socket)
    assert descriptors_of(host) == before


def test_another_user_cannot_join_a_runs_host(user):
    need_root()
    argv = RDMASIM, "run", "--", "sh", "-c", "echo $RDMASIM_SOCKET; cat"
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as owner:
        joiner = user.program, "run", "--socket", owner.stdout.readline().strip(), "--plain", "files", "--", "true"
        assert "owner and root" in call(*NOBODY, *joiner, cwd=user.home, status=125).stderr
    assert not (user.home / "files").exists()


@pytest.mark.parametrize("first_words, passes_descriptors", [
    (b"", False), (request("status")[:-2], False), (request("status")[:-2], True), (request("status"), True),
], ids=["silent", "half a request", "descriptors with half a request", "descriptors with an action"])
def test_stalled_clients_leave_the_host_its_descriptors(serve, first_words, passes_descriptors):
    host = serve()
    limit_descriptors(host, 64)
    script = "ls /sys/class/net | grep -x lo; rdma dev | wc -l"
    with clients(host, 100, first_words, [0, 0, 0] if passes_descriptors else []):
        assert host.shell(script).split() == ["lo", "3"]
        assert descriptors_of(host) < 40


def test_clients_that_never_read_their_answers_make_way(serve, write):
    host = serve("--host", write("big.yaml", "devices: [{model: connectx-7, count: 1000}]"))
    limit_descriptors(host, 32)
    with clients(host, 12, request("status", "--json")):
        assert len(host.ctl("status", "--json").stdout) > int(Path("/proc/sys/net/core/wmem_default").read_text())


def test_more_clients_than_connections_are_all_answered(serve):
    host = serve()
    limit_descriptors(host, 32)
    with clients(host, 100, request("status")) as made:
        assert all(b"mlx5_0" in client.recv(9999) for client in made)


def test_waiting_actions_leave_room_for_the_one_that_frees_them(serve):
    host = serve()
    limit_descriptors(host, 64)
    host.ctl("delay", "mlx5_0", "query_port", "forever")
    host.ctl("unplug", "mlx5_0")
    with clients(host, 40, request("plug", "mlx5_0")) as made:
        assert b"too many actions are waiting" in made[-1].recv(999)
        host.ctl("delay", "mlx5_0", "query_port", "off")
        assert made[0].recv(999)[4:8] == bytes(4)


def test_a_server_without_descriptors_sleeps_and_recovers(serve):
    host = serve()
    wait_for(lambda: state_of(host.process.pid) == "S")
    limit_descriptors(host, descriptors_of(host))

    def sleeps():
        status = Path(f"/proc/{host.process.pid}/status").read_text()
        return int(status.split("\nvoluntary_ctxt_switches:")[1].split()[0])

    with clients(host, 1, request("status")) as (client,):
        before = sleeps()
        wait_for(lambda: sleeps() > before + 5, "the server to sleep")
        limit_descriptors(host, 64)
        assert b"mlx5_0" in client.recv(9999)


def test_a_command_too_many_is_refused_and_the_others_are_still_served(serve):
    host = serve()
    limit_descriptors(host, 40)
    script = "echo; read go; ls /sys/class/net | grep -x lo; rdma dev | wc -l"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    commands = []
    while not commands or commands[-1].stdout.readline():
        commands.append(host.start("sh", "-c", script, **pipes))
    *served, refused = commands
    assert "ulimit -n" in refused.communicate(timeout=PATIENCE)[1] and refused.returncode == 125
    assert len(served) > 1 and host.answers()
    for command in served:
        assert command.communicate("\n", PATIENCE) == ("lo\n3\n", "")


def test_a_socket_that_the_mount_would_hide_is_refused(tmp_path):
    done = rdmasim("serve", "--mount", "tree", "--socket", "tree/sys/s", cwd=tmp_path, status=1)
    assert "would hide the socket" in done.stderr and not os.listdir(tmp_path)


def test_a_socket_may_be_named_by_way_of_the_mount_point(tmp_path):
    need_root()
    call(*privately(f"""{RDMASIM} serve --mount tree --socket tree/sys/../s & until test -S tree/s; do sleep 0.01; done
        {RDMASIM} ctl --socket tree/s status; kill $!; wait $!""", "test", "!", "-e", "tree/s"), cwd=tmp_path)


def test_a_joiners_directory_is_the_one_in_its_own_namespace(serve, tmp_path):
    need_root()
    host = serve()
    (tmp_path / "private").mkdir()
    joiner = RDMASIM, "run", "--socket", host.socket, "--plain", "private", "--"
    script = f"ls $RDMASIM_SYSFS/class/infiniband; ls -A /proc/{os.getpid()}/root$PWD/private"
    done = call(*privately("mount -t tmpfs none private", *joiner, "sh", "-c", script), cwd=tmp_path)
    assert done.stdout.split() == ["mlx4_0", "mlx5_0", "mlx5_1"]


def test_root_can_have_plain_files_from_an_ordinary_users_host(user):
    need_root()
    with subprocess.Popen([*NOBODY, user.program, "serve", "--socket", "s"], cwd=user.home) as server:
        try:
            wait_for((user.home / "s").exists)
            done = rdmasim("run", "--socket", "s", "--plain", "files", "--", "ls", f"files{CLASS}", cwd=user.home)
        finally:
            server.terminate()
    assert done.stdout.split() == ["mlx4_0", "mlx5_0", "mlx5_1"]


def test_a_joiner_gets_its_warnings_and_its_files_are_gone_when_it_returns(serve, tmp_path, capfd):
    host = serve()
    host.ctl("file", "mlx5_0/1", "rate", "error", "EINVAL")
    for _ in range(10):
        done = rdmasim("run", "--socket", host.socket, "--plain", "files", "--", "true", cwd=tmp_path)
        assert not (tmp_path / "files/sys").exists()
        assert done.stderr.count("rate, which gives EINVAL, is left out") == 1
    assert capfd.readouterr().err == ""


def test_a_joiners_last_warning_arrives_though_run_has_let_go_of_the_pipe(serve, tmp_path):
    host = serve()
    script = """while test -p /proc/$PPID/fd/2; do sleep 0.01; done
        exec rdmasim ctl file mlx5_0/1 rate error EINVAL"""
    done = rdmasim("run", "--socket", host.socket, "--plain", "files", "--", "sh", "-c", script, cwd=tmp_path)
    assert "rate, which gives EINVAL, is left out" in done.stderr


def test_a_joiners_plain_files_forbid_no_fault(serve, tmp_path):
    host = serve()
    argv = RDMASIM, "run", "--socket", host.socket, "--plain", "files", "--", "sh", "-c", "echo; cat"
    with subprocess.Popen(argv, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as joiner:
        joiner.stdout.readline()
        assert "--plain" in host.ctl("fail", "mlx5_0", "query_port", "EIO").stderr
        assert "Input/output error" in host.shell("cat mlx5_0/ports/1/state 2>&1 || :")
    assert host.ctl("fail", "mlx5_1", "query_port", "EIO").stderr == ""
