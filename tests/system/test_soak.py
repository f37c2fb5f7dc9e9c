"""Many things at once, for a bounded time: nothing hangs, grows or leaks into a neighbour."""

import os
import subprocess
from pathlib import Path

import pytest
from support import PATIENCE, RDMASIM, rdmasim
from transport import build, python_argv

CHANGES = int(os.environ.get("SOAK_CHANGES", 10000))

READER = """
    import glob
    rounds = 0
    while not os.path.exists(sys.argv[1]):
        for path in glob.glob("/sys/class/infiniband/*/ports/1/counters/port_*") + ["/sys/class/infiniband/missing"]:
            assert failure(lambda: int(open(path).read())) in (None, "ENOENT", "ENODEV")
        rounds += 1
        time.sleep(0.005)
    assert rounds
"""

NETLINK_CLIENT = """
    rounds = 0
    while not os.path.exists(sys.argv[1]):
        with open_socket() as sock:
            sock.bind((0, 0))
            sock.send(request(GET, DUMP))
            if rounds % 3:  # else it goes away in the middle of its dump
                assert 1 <= len(drain(lambda: sock.recv(4096))) <= 4
        rounds += 1
        time.sleep(0.002)
    assert rounds
"""

# After each change has been answered, its names must already be right.
CHANGER = """
    def ctl(*words):
        subprocess.run(["rdmasim", "ctl", *words], check=True)
    os.chdir("/sys/class/infiniband")
    sock = open_socket()
    def rename(old, new):
        sock.send(request(SET, ACK, u32(1, 0) + string(2, new)))
        assert sock.recv(4096)[16:20] == bytes(4) and not os.path.lexists(old) and os.path.exists(new + "/fw_ver")
    for _ in range(int(sys.argv[1]) // 6 + 1):
        ctl("unplug", "mlx5_1")
        assert not os.path.lexists("mlx5_1")
        rename("mlx5_0", "other")
        ctl("link", "mlx4_0/1", "down")
        ctl("plug", "mlx5_1")
        assert os.path.exists("mlx5_1/fw_ver")
        rename("other", "mlx5_0")
        ctl("link", "mlx4_0/1", "up")
"""


def footprint(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]), len(os.listdir(f"/proc/{pid}/fd"))


@pytest.mark.slow
def test_unplugs_renames_and_flaps_under_load_neither_hang_nor_grow(serve, tmp_path):
    host = serve()
    stop = tmp_path / "stop"
    clients = [host.start(*python_argv(script), stop) for script in (READER, READER, NETLINK_CLIENT, NETLINK_CLIENT)]
    try:
        # The kernel log grows until it has 8,192 lines, and each of these rounds writes four.
        rdmasim("ctl", "--socket", host.socket, "-", input="unplug mlx5_1\nplug mlx5_1\n" * 2048)
        assert host.start(*python_argv(CHANGER), CHANGES // 10).wait(10 * PATIENCE) == 0
        memory, descriptors = footprint(host.process.pid)
        assert host.start(*python_argv(CHANGER), CHANGES).wait(10 * PATIENCE) == 0
        memory_after, descriptors_after = footprint(host.process.pid)
    finally:
        stop.touch()
    assert [client.wait(PATIENCE) for client in clients] == [0] * 4
    print(f"{memory} KiB and {descriptors} descriptors, then {memory_after} KiB and {descriptors_after}")
    # A leak of 32 bytes a change would pass the first; the second allows for what is just in flight.
    assert memory_after <= memory + 300 and descriptors_after <= descriptors + 10


# Programs that end in good order, that are killed with their QPs, and that lose their device first.
VERBS_ROUNDS = """
    for round in $(seq $1); do
        $0 mlx5_0 mlx5_1 send >/dev/null
        $0 mlx5_0 mlx5_1 send 'kill -9 $PPID' || test $? = 137
        $0 mlx5_0 mlx5_1 send 'rdmasim ctl unplug mlx5_1; rdmasim ctl plug mlx5_1; kill -9 $PPID' || test $? = 137
    done 2>/dev/null
    test -z "$(rdma resource show ctx)"
"""


@pytest.mark.slow
def test_programs_that_use_verbs_leave_nothing_behind(serve, tmp_path):
    host = serve("--host", "gpu-ib-8")
    work = build(tmp_path, "work", "-libverbs")

    def footprint_after(rounds):
        assert host.start("sh", "-ec", VERBS_ROUNDS, work, rounds).wait(10 * PATIENCE) == 0
        return footprint(host.process.pid)

    # Each of these rounds writes three lines, and so they fill the kernel log.
    rdmasim("ctl", "--socket", host.socket, "-", input="unplug mlx5_1\nplug mlx5_1\n" * 3072)
    memory, descriptors = footprint_after(CHANGES // 100)
    memory_after, descriptors_after = footprint_after(CHANGES // 100)
    print(f"{memory} KiB and {descriptors} descriptors, then {memory_after} KiB and {descriptors_after}")
    assert memory_after <= memory + 300 and descriptors_after <= descriptors + 10


def test_fifty_runs_side_by_side_do_not_see_one_another():
    script = """rdma dev set mlx5_0 name own$0; rdmasim ctl set mlx5_1/1 counters/symbol_error $0; echo; read x
        cd /sys/class/infiniband; ls -d own*; rdma dev | grep -c own; cat mlx5_1/ports/1/counters/symbol_error"""
    runs = [subprocess.Popen([RDMASIM, "run", "--", "sh", "-ec", script, str(n)], stdin=subprocess.PIPE,
                             stdout=subprocess.PIPE, text=True) for n in range(50)]
    for run in runs:
        assert run.stdout.readline() == "\n"
    assert [run.communicate("\n", PATIENCE)[0] for run in runs] == [f"own{n}\n1\n{n}\n" for n in range(50)]


def test_clients_that_flood_or_die_mid_request_harm_no_other(serve):
    host = serve()
    flooder = python_argv("""
        sock = open_socket()
        print(os.getpid(), flush=True)
        while True:
            sock.send(request(GET, DUMP) * 100)
            os.close(os.open("/sys/class/infiniband/mlx5_0/fw_ver", os.O_RDONLY))
    """)
    for _ in range(5):
        with host.start(*flooder, stdout=subprocess.PIPE) as flood:
            pid = int(flood.stdout.readline())
            try:
                assert host.shell("rdma link | wc -l; cat mlx5_0/node_type") == "3\n1: CA\n"
            finally:
                os.kill(pid, 9)
    assert host.answers()
