"""`serve`: one host for many commands, its socket and its mount."""

import os
import platform
import re
import socket
import subprocess
from pathlib import Path

import pytest
from support import CLASS, PATIENCE, RDMASIM, Served, call, rdmasim, wait_for
from transport import NOBODY, need_root, python

LINUX = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
NODE_DESC = f"{CLASS}/mlx5_0/node_desc"


def test_commands_share_one_host_each_with_its_own_rights(serve):
    host = serve("--clock", "manual")
    host.shell("rdma dev set mlx5_0 name first; rdmasim ctl link first/1 down")
    assert host.shell("cat first/ports/1/state") == "1: DOWN\n"
    assert "not permitted" in host.shell("rdma dev set first name x 2>&1 || :", "--unprivileged")
    assert "counters" not in host.shell("ls first/ports/1", "--compat")
    assert "counters" in host.shell("ls first/ports/1")


def test_a_change_by_one_command_is_not_stale_for_another(serve):
    host = serve()
    script = "cd /sys/class/infiniband; cat mlx5_1/node_type; read x; test -e mlx5_1"
    with host.start("sh", "-c", script, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        host.shell("rdma dev set mlx5_1 name moved")
        other.communicate(b"\n", PATIENCE)
        assert other.returncode == 1


def test_an_ordinary_user_can_serve_and_join(user):
    done = user.call("sh", "-ec", """rdmasim serve --socket s & until test -S s; do sleep 0.01; done
        rdmasim run --socket s -- sh -c 'cd /; rdmasim ctl unplug mlx5_1; rdma dev | wc -l; ls /sys/class/infiniband'
        kill $!; wait $!""")
    assert done.stdout.split() == ["2", "mlx4_0", "mlx5_0"]


def test_only_the_owner_and_root_may_use_the_socket(user):
    need_root()
    host = Served(user.home / "s")
    try:
        for mode in 0o600, 0o666:
            assert os.stat(host.socket).st_mode & 0o777 == 0o600
            os.chmod(host.socket, mode)
            done = call(*NOBODY, user.program, "ctl", "--socket", host.socket, "unplug", "mlx5_0", status=1)
            assert "owner and root" in done.stderr
        assert "unplugged" not in host.ctl("status").stdout
    finally:
        assert host.stop() == 0


def test_a_live_socket_is_kept_and_a_stale_one_replaced(serve):
    first = serve()
    assert "in use" in rdmasim("serve", "--socket", first.socket, status=1).stderr
    assert first.answers()
    first.process.kill()
    first.process.wait()
    assert os.path.exists(first.socket)
    second = Served(first.socket)
    assert second.stop() == 0 and not os.path.exists(first.socket)


def test_a_file_at_the_sockets_path_is_left_alone(write):
    path = write("notes", "mine")
    assert "no socket" in rdmasim("serve", "--socket", path, status=1).stderr
    assert path.read_text() == "mine"


def test_a_socket_path_may_be_long(tmp_path):
    (tmp_path / ("d" * 200)).mkdir()
    host = Served(tmp_path / ("d" * 200) / "socket")
    assert host.shell("rdmasim ctl unplug 'mlx5_*'; ls") == "mlx4_0\n"
    assert host.stop() == 0


def test_clients_that_stall_or_talk_nonsense_harm_nobody(serve):
    host = serve()
    stalled = [socket.socket(socket.AF_UNIX) for _ in range(600)]
    for each in stalled:
        each.connect(host.socket)
    stalled[-1].send(b"rrs")
    stalled[-2].send(b"GET / HTTP/1.1\r\n\r\n")
    assert host.answers() and b"another version" in stalled[-2].recv(999)
    for each in stalled:
        each.close()


def test_stopping_the_host_does_not_hang_its_commands(serve):
    host = serve()
    host.ctl("delay", "mlx5_0", "query_port", "forever")
    with host.start("cat", "/sys/class/infiniband/mlx5_0/ports/1/state", stderr=subprocess.DEVNULL) as reader:
        wait_for(lambda: host.ctl("accesses").stdout)
        assert host.stop() == 0 and reader.wait(PATIENCE) == 1


def writes_to_node_desc(host):
    """How many writes have reached the host, whether or not they have ended."""
    found = re.search(r"write:node_desc (\d+)", host.ctl("accesses", "--all").stdout)
    return int(found[1]) if found else 0


def is_stuck(task):
    """Whether the task, a directory in /proc, is in an uninterruptible sleep."""
    return (task / "stat").read_text().rpartition(") ")[2].startswith("D")


@pytest.mark.skipif(LINUX < (6, 2), reason="FUSE lets only one write to a file through")
def test_a_second_delayed_writer_of_a_file_can_be_killed(serve):
    host = serve()
    host.ctl("delay", "mlx5_0", "modify_device", "forever")
    # One command makes both writes, since each command has its own mount and so its own locks.
    script = f"""echo first 1<>{NODE_DESC} & read go
        echo second 1<>{NODE_DESC} & read go
        kill $!; wait $! 2>/dev/null; echo $?; wait"""
    command = host.start("sh", "-c", script, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    for count in 1, 2:
        wait_for(lambda: writes_to_node_desc(host) == count, f"write {count}")
        command.stdin.write(b"\n")
    assert command.stdout.readline() == b"143\n"
    host.ctl("delay", "mlx5_0", "modify_device", "off")
    command.communicate(timeout=PATIENCE)
    assert host.shell(f"head -1 {NODE_DESC}") == "first\n"


def test_a_host_stops_while_a_delayed_write_keeps_a_directory_locked(serve):
    host = serve()
    host.ctl("delay", "mlx5_0", "modify_device", "forever")
    # rm takes the directory's lock, and then waits for the file's lock, which the write holds.
    script = f"""cat {CLASS}/mlx5_0/node_guid >/dev/null; echo new >{NODE_DESC} &
        read go; rm -f {NODE_DESC} & echo $!; wait"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    command = host.start("sh", "-c", script, **pipes)
    wait_for(lambda: writes_to_node_desc(host) == 1, "the write")
    command.stdin.close()
    remover = Path(f"/proc/{int(command.stdout.readline())}")
    wait_for(lambda: (remover / "comm").read_text() == "rm\n" and is_stuck(remover), "rm")

    # To make the kernel forget a name in that directory, another thread of the server needs the lock.
    threads = len(os.listdir(f"/proc/{host.process.pid}/task"))
    action = subprocess.Popen([RDMASIM, "ctl", "--socket", host.socket, "file", "mlx5_0", "node_guid", "absent"])
    try:
        wait_for(lambda: len(os.listdir(f"/proc/{host.process.pid}/task")) > threads, "that thread")
        assert host.stop() == 0
    finally:
        if remover.exists():
            host.process.kill()
    action.wait(PATIENCE)
    command.wait(PATIENCE)
    command.stdout.close()


def test_an_edge_triggered_poller_learns_of_every_reply_and_time_out():
    python("""
        import fcntl
        fd = os.open("/dev/infiniband/umad0", os.O_RDWR | os.O_NONBLOCK)
        fcntl.ioctl(fd, 0xC01C1B01, bytes(28))
        poller = select.epoll()
        poller.register(fd, select.EPOLLIN | select.EPOLLET)
        for number, hops in enumerate([0, 0, 1, 0]):  # nothing answers beyond the port
            assert not poller.poll(0)
            mad = struct.pack(">4BH2BQHHI8xHH", 1, 0x81, 1, 1, 0, 0, hops, number, 0x10, 0, 0, 0xFFFF, 0xFFFF)
            mad = (mad.ljust(128, b"\\0") + bytes([0, 1])).ljust(256, b"\\0")
            os.write(fd, struct.pack("4I", 0, 0, 50, 0).ljust(56, b"\\0") + mad)
            assert poller.poll(30)
            assert (b"ConnectX7" in os.read(fd, 1024)) == (hops == 0)
    """)


def test_the_mount_is_live_and_goes_however_the_host_ends(tmp_path):
    need_root()
    done = call("unshare", "-m", "sh", "-ec", f"""
        for signal in TERM KILL; do
            {RDMASIM} serve --socket s --mount tree & until test -S s; do sleep 0.01; done
            {RDMASIM} ctl --socket s unplug mlx5_1
            ls tree/sys/class/infiniband; cat tree/sys/class/infiniband/mlx5_0/device/vendor
            kill -$signal $!; wait $! || echo killed
            while grep -q rdmasim /proc/self/mountinfo; do sleep 0.01; done
            ls -A . tree | xargs
        done""", cwd=tmp_path)
    tree = "mlx4_0\nmlx5_0\n0x15b3\n"
    assert done.stdout == f"{tree}.: tree tree:\n{tree}killed\n.: s tree tree: sys\n"
