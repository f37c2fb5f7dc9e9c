"""Faults as a program meets them, through the mounts and the filter."""

import signal
import subprocess

import pytest
from support import CLASS, PATIENCE, need, rdmasim, shell, wait_for
from transport import python, python_argv

STATE = f"{CLASS}/mlx5_0/ports/1/state"
CTL = """
        def ctl(line):
            subprocess.run(["rdmasim", "ctl", *line.split()], check=True)
        def read(path):
            with open(path) as file:
                return file.read()
        os.chdir("/sys/class/infiniband")
"""


def test_file_rules_take_effect_at_once_and_can_be_undone():
    python(CTL + """
        rate, counters = "mlx5_0/ports/1/rate", "mlx5_0/ports/1/counters"
        before, names = read(rate), os.listdir(counters)
        ctl("file mlx5_0/1 rate error EINVAL")
        assert failure(os.read, os.open(rate, os.O_RDONLY), 99) == "EINVAL"
        ctl("file mlx5_0/1 rate absent")
        assert not os.path.exists(rate) and "rate" not in os.listdir("mlx5_0/ports/1")
        ctl("file mlx5_0/1 rate off")
        assert read(rate) == before

        ctl("file mlx5_*/* counters/* text N/A (no PMA)")
        assert {read(f"{counters}/{name}") for name in names} == {"N/A (no PMA)\\n"}
        ctl("file mlx5_0/1 counters error EIO")
        assert failure(os.listdir, os.open(counters, os.O_RDONLY)) == "EIO"
        ctl("file mlx5_0/1 counters absent")
        assert not os.path.exists(f"{counters}/symbol_error")

        ctl("file mlx5_0 new/deep/file text hello")
        assert read("mlx5_0/new/deep/file") == "hello\\n" and "new" in os.listdir("mlx5_0")
        ctl("file mlx5_0 new/deep/file off")
        assert not os.path.exists("mlx5_0/new")
        ctl("file mlx5_0 device/numa_node text -1")
        assert read("mlx5_0/device/numa_node") == "-1\\n"
    """)


def test_off_reaches_nested_rules_or_says_that_it_found_none(serve):
    host = serve()
    host.ctl("file", "mlx5_0/1", "rate", "error", "EIO")
    host.ctl("file", "mlx5_0/1", "counters/*", "text", "none")
    assert "no rule and no file" in host.ctl("file", "mlx5_0", "rate", "off", status=1).stderr
    assert "ports/1/counters/*" in host.ctl("file", "mlx5_0/1", "counters/symbol_error", "off", status=1).stderr
    host.ctl("file", "mlx5_0", "*", "off")
    assert host.shell("cd mlx5_0/ports/1; cat rate counters/symbol_error") == "400 Gb/sec (4X NDR)\n0\n"
    host.ctl("file", "mlx5_0/1", "rate", "off")


def test_unplug_and_plug_leave_nothing_stale():
    python(CTL + """
        paths = ["mlx5_1/fw_ver", os.path.realpath("mlx5_1"), os.path.realpath("mlx5_1/device"), "/dev/infiniband/umad1",
                 "/sys/class/net/ens2np0", "/sys/class/infiniband_verbs/uverbs1", "/sys/bus/pci/devices/0000:43:00.0"]
        assert all(map(os.path.exists, paths))
        held = os.open("mlx5_1/ports/1/state", os.O_RDONLY)
        inside = os.open("mlx5_1/ports/1", os.O_RDONLY)
        ctl("unplug mlx5_1")
        assert not any(map(os.path.lexists, paths)) and sorted(os.listdir()) == ["mlx4_0", "mlx5_0"]
        assert failure(lambda: os.stat("state", dir_fd=inside)) == "ENOENT"
        assert failure(os.read, held, 99) == "ENODEV" and os.fstat(held).st_size == 4096
        ctl("plug mlx5_1")
        assert all(map(os.path.exists, paths)) and read("mlx5_1/ports/1/state") == "4: ACTIVE\\n"
        assert failure(os.read, held, 99) == "ENODEV"
    """)


def test_a_rename_keeps_open_files_and_frees_the_old_name():
    python(CTL + """
        guids = {name: read(f"{name}/node_guid") for name in ("mlx5_0", "mlx5_1")}
        held = os.open("mlx5_0/node_guid", os.O_RDONLY)
        for old, new in ("mlx5_0", "spare"), ("mlx5_1", "mlx5_0"), ("spare", "mlx5_1"):
            subprocess.run(["rdma", "dev", "set", old, "name", new], check=True)
            assert not os.path.lexists(old) and os.readlink(new).endswith(f"/{new}")
        assert (read("mlx5_0/node_guid"), read("mlx5_1/node_guid")) == (guids["mlx5_1"], guids["mlx5_0"])
        assert os.read(held, 99).decode() == guids["mlx5_0"]
    """)


def test_a_listing_that_spans_an_unplug_does_not_bring_the_device_back(write):
    python(CTL + """
        listing = os.scandir()
        next(listing)
        ctl("unplug generic_599")
        list(listing)
        assert not os.path.lexists("generic_599")
    """, "--host", write("many.yaml", "devices: [{driver: generic, count: 600}]"))


def waiting(host, what, *argv):
    """Starts a command, and returns once the host has seen it ask for @what."""
    process = host.start(*argv, stdout=subprocess.PIPE, text=True)
    wait_for(lambda: what in host.ctl("accesses").stdout, what)
    return process


WAITERS = [
    ("query_port", "ports/1/state", ["cat", STATE], "ACTIVE"),
    ("query_port", "PORT_GET", ["rdma", "link", "show", "mlx5_0/1"], "ACTIVE"),
    ("get_hw_stats", "STAT_GET", ["rdma", "statistic", "show", "link", "mlx5_0/1"], "out_of_buffer"),
    ("process_mad", "symbol_error", ["cat", f"{CLASS}/mlx5_0/ports/1/counters/symbol_error"], "0"),
    ("process_mad", "umad", ["perfquery", "-C", "mlx5_0", "-t", "100000"], "PortXmitData"),
]


@pytest.mark.parametrize("operation, what, argv, result", WAITERS)
def test_one_reader_waits_while_all_others_are_served(serve, operation, what, argv, result):
    need(argv[0])
    host = serve()
    host.ctl("delay", "mlx5_0", operation, "forever")
    with waiting(host, what, *argv) as reader:
        assert host.shell("cat mlx5_0/node_type mlx5_1/ports/1/state; rdma link show mlx5_1/1 | wc -l") == "1: CA\n4: ACTIVE\n1\n"
        assert reader.poll() is None
        host.ctl("delay", "mlx5_0", operation, "off")
        assert result in reader.communicate(timeout=PATIENCE)[0] and reader.returncode == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGQUIT])
@pytest.mark.parametrize("operation, what, argv, result", WAITERS[:2])
def test_a_waiting_reader_can_be_ended(serve, operation, what, argv, result, number):
    host = serve()
    host.ctl("delay", "mlx5_0", operation, "forever")
    with waiting(host, what, "env", "--default-signal", "sh", "-c", 'ulimit -c 0; exec "$@"', "sh", *argv) as reader:
        reader.send_signal(number)
        assert reader.wait(PATIENCE) == -number


def test_a_handled_signal_does_not_end_the_wait_and_kill_9_still_does(serve):
    host = serve()
    host.ctl("delay", "mlx5_0", "query_port", "forever")
    script = python_argv(f"""
        signal.signal(signal.SIGUSR1, lambda *_: os._exit(1))
        print(os.getpid(), flush=True)
        open("{STATE}").read()
    """)
    with waiting(host, "state", *script) as reader:
        pid = reader.stdout.readline().strip()
        host.shell(f"kill -USR1 {pid}; sleep 0.3; kill -KILL {pid}")
        assert reader.wait(PATIENCE) == -signal.SIGKILL


def test_an_unplug_ends_the_wait(serve):
    host = serve()
    host.ctl("delay", "mlx5_0", "query_port", "forever")
    with waiting(host, "state", "sh", "-c", f"cat {STATE} 2>&1") as reader:
        host.ctl("unplug", "mlx5_0")
        assert "No such device" in reader.communicate(timeout=PATIENCE)[0]


def test_a_delay_lasts_at_least_its_duration_in_real_time():
    python(CTL + """
        def lasts(action):
            start = time.monotonic()
            action()
            return time.monotonic() - start >= 0.2
        ctl("delay mlx5_0 query_port 200ms")
        assert lasts(lambda: read("mlx5_0/ports/1/state"))
        sock = open_socket()
        assert lasts(lambda: sock.send(request(PORT_GET, DUMP, u32(1, 0))) and drain(lambda: sock.recv(4096)))
        ctl("unplug mlx5_0")
        assert lasts(lambda: ctl("plug mlx5_0"))
    """, "--clock", "manual")


def test_a_blocked_read_of_umad_holds_up_neither_a_write_nor_a_signal():
    python("""
        import fcntl
        fd = os.open("/dev/infiniband/umad0", os.O_RDWR)
        fcntl.ioctl(fd, 0xC01C1B01, bytes(28))
        replies = []
        reader = threading.Thread(target=lambda: replies.append(os.read(fd, 1024)))
        reader.start()
        time.sleep(0.1)
        mad = struct.pack(">4BH2BQHHI8xHH", 1, 0x81, 1, 1, 0, 0, 0, 7, 0x10, 0, 0, 0xFFFF, 0xFFFF).ljust(256, b"\\0")
        os.write(fd, struct.pack("4I", 0, 0, 10000, 0).ljust(56, b"\\0") + mad)
        reader.join()
        assert b"ConnectX7" in replies[0]

        select.select([open("/sys/class/infiniband/mlx5_0/fw_ver")], [], [], 0)  # must not end polling
        assert not select.select([fd], [], [], 0)[0]
        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        os.read(fd, 1024)
        assert False
    """)


def test_accesses_show_what_was_read_and_what_never_was():
    lines = shell("cat mlx5_0/fw_ver mlx5_0/fw_ver mlx5_1/ports/1/rate >/dev/null; ls -R mlx4_0/ >/dev/null; rdmasim ctl accesses")
    assert lines.splitlines() == ["mlx5_0 fw_ver 2", "mlx5_1 ports/1/rate 1"]


def test_a_scenario_runs_on_the_real_clock_with_exact_totals(write):
    scenario = write("flap.txt", """
        0s    traffic mlx5_0/1 tx=8Gb/s
        100ms link mlx5_0/1 down
        150ms link mlx5_0/1 init
        200ms link mlx5_0/1 up width=1X
        300ms traffic mlx5_0/1 off
        300ms unplug mlx5_1
    """)
    script = "while test -e mlx5_1; do sleep 0.02; done; cd mlx5_0/ports/1; cat counters/port_xmit_data counters/link_downed rate"
    assert shell(script, "--host", "gpu-ib-8", "--scenario", scenario) == "50000000\n1\n100 Gb/sec (1X NDR)\n"


def test_a_wrong_scenario_keeps_the_command_from_starting(write):
    scenario = write("wrong.txt", "1s link mlx5_0/1 down\n1h link mlx5_0/2 down\n")
    done = rdmasim("run", "--scenario", scenario, "--", "echo", "ran", status=125)
    assert not done.stdout and done.stderr.startswith(f"{scenario}:2: ")
